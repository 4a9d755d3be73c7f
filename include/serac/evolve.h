/* Changing a table's definition. Each call is one commit that touches no data, or joins the handle's open transaction.
 * The other forms of ALTER TABLE, and branches, tags and rollbacks, are statements for serac/sql.h. */
#ifndef SERAC_EVOLVE_H
#define SERAC_EVOLVE_H

#include "serac/table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the table hold rows of an Arrow struct, which stays the caller's. Fields match by name at any depth: missing
 * ones are added as optional, and narrower ones are widened. */
SERAC_API serac_status serac_table_evolve_schema(serac_table *table, const struct ArrowSchema *schema,
                                                 serac_error *error);

/* For new files: "month(shipped), bucket(8, id)", or "" for none. */
SERAC_API serac_status serac_table_set_partitioning(serac_table *table, const char *partition_by, serac_error *error);
/* For new files: "shipped DESC NULLS LAST, id", or "" for none. */
SERAC_API serac_status serac_table_set_sort_order(serac_table *table, const char *sort_by, serac_error *error);

/* `set` is key, value, ..., NULL, and `removed` is key, ..., NULL. Either may be NULL. */
SERAC_API serac_status serac_table_set_properties(serac_table *table, const char *const *set,
                                                  const char *const *removed, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
