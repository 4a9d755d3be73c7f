/* Resolves the name that a write goes to. A reader takes db.t.branch_audit, db.t.tag_v1 and db.t.files to mean a
 * branch, a tag and a metadata table of db.t, unless a table has exactly that name. So a writer must never create a
 * table with such a name, which would hide them. */
#ifndef SERAC_TABLE_WRITE_DESTINATION_H
#define SERAC_TABLE_WRITE_DESTINATION_H

#include "catalog/catalog.h"

#define BRANCH_PREFIX "branch_"

/* The prefix by which `suffix` chooses a version of a table, such as "tag_" or "snapshot_id_"; NULL for none. */
const char *version_prefix_of(const char *suffix);

/* When `*name` stands for a branch of a table, changes it to the table's name and gives the branch. Otherwise `*branch`
 * is NULL. */
serac_status destination_resolve(arena *arena, serac_catalog *catalog, table_name *name, const char **branch,
                                 serac_error *error);

/* Refuses a name for a new table or view that would hide a branch, a tag, a snapshot or a metadata table. */
serac_status destination_check_new(arena *arena, serac_catalog *catalog, table_name name, serac_error *error);

#endif
