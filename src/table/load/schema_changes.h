/* What a load does to a table's columns. Both functions add to the result's lists. */
#ifndef SERAC_TABLE_LOAD_SCHEMA_CHANGES_H
#define SERAC_TABLE_LOAD_SCHEMA_CHANGES_H

#include "table/load/load.h"

/* Replaces each unknown type inside `*type` with the type at the same place in the first of `others` that has one.
 * Failing that, it becomes a string, and a note for the user is added. Any of `others` may be NULL. */
serac_status schema_fill_unknown(arena *arena, const data_type *const *others, size_t count, const data_type **type,
                                 load_result *result, serac_error *error);

/* Lists the columns that were added or widened. `before` is NULL for a new table. */
serac_status schema_list_changes(const schema *before, const schema *after, load_result *result, serac_error *error);

#endif
