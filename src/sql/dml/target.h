/* Where INSERT, DELETE, UPDATE and MERGE write. */
#ifndef SERAC_SQL_DML_TARGET_H
#define SERAC_SQL_DML_TARGET_H

#include "sql/statement.h"

typedef struct sql_target {
    serac_table *table;
    write_target write; /* from t.branch_NAME, and from the settings of write-audit-publish */
} sql_target;

serac_status sql_open_target(sql_statement *statement, const sql_name *name, sql_target *target, serac_error *error);
/* Passes the TABLE of INSERT INTO TABLE t, but not a table that is called so. */
void sql_skip_table_keyword(sql_parser *in);

#endif
