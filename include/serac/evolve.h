/* Changing a table's definition. Each call is one commit that touches no data, or joins the handle's open transaction.
 * For the other forms of ALTER TABLE, and for branches, tags and rollbacks, run SQL through serac/sql.h. */
#ifndef SERAC_EVOLVE_H
#define SERAC_EVOLVE_H

#include "serac/table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Evolves the table's schema so that it can hold rows of `schema`, an Arrow struct that the caller still owns. Fields
 * match by name at any depth. Missing fields are added as optional, and narrower types are widened. */
SERAC_API serac_status serac_table_evolve_schema(serac_table *table, const struct ArrowSchema *schema,
                                                 serac_error *error);

/* Sets the partitioning of new files, as in "month(shipped), bucket(8, id)". Pass "" for none. */
SERAC_API serac_status serac_table_set_partitioning(serac_table *table, const char *partition_by, serac_error *error);
/* Sets the sort order of new files, as in "shipped DESC NULLS LAST, id". Pass "" for none. */
SERAC_API serac_status serac_table_set_sort_order(serac_table *table, const char *sort_by, serac_error *error);

/* Sets and removes table properties. `set` alternates keys and values, and `removed` lists keys. Each list ends with
 * NULL, and either may itself be NULL. */
SERAC_API serac_status serac_table_set_properties(serac_table *table, const char *const *set,
                                                  const char *const *removed, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
