/* The parts of ALTER TABLE. Each is called just past its keywords, with the table open. */
#ifndef SERAC_SQL_DDL_ALTER_TABLE_H
#define SERAC_SQL_DDL_ALTER_TABLE_H

#include "sql/statement.h"

typedef serac_status table_alteration(sql_statement *statement, serac_table *table, serac_error *error);

/* sql/ddl/alter_columns.c */
table_alteration sql_add_columns, sql_drop_columns, sql_rename_column, sql_alter_columns, sql_alter_identifiers;
/* sql/ddl/alter_refs.c */
table_alteration sql_set_ref, sql_drop_ref;

#endif
