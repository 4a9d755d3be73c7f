/* A table's changelog, as something that a query can read. */
#ifndef SERAC_SQL_CHANGES_H
#define SERAC_SQL_CHANGES_H

#include "sql/relation.h"
#include "table/read/changelog.h"
#include "table/table.h"

/* Of the table as it is now. `request` is copied, and the caller releases `*changes`. */
serac_status sql_changes_new(const serac_table *table, const changelog_request *request, sql_relation **changes,
                             serac_error *error);

#endif
