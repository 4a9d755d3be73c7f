/* Clauses that several DDL statements share. */
#ifndef SERAC_SQL_DDL_CLAUSES_H
#define SERAC_SQL_DDL_CLAUSES_H

#include "sql/statement.h"
#include "types/term.h"

serac_status sql_parse_stored_type(sql_parser *in, const data_type **type, serac_error *error);
/* What follows a column's name: its type, then NOT NULL, DEFAULT and COMMENT in any order. DEFAULT gives the write
 * default. */
serac_status sql_parse_column(sql_statement *statement, field *column, serac_error *error);
/* A constant of `type`, up to the next clause of a column; NULL for NULL. */
serac_status sql_parse_default(sql_statement *statement, const data_type *type, const value **constant,
                               serac_error *error);

/* Partition or sort fields, up to one of `stops`. */
serac_status sql_parse_partition_terms(sql_parser *in, const char *stops, term_list *terms, serac_error *error);
serac_status sql_parse_sort_terms(sql_parser *in, const char *stops, term_list *terms, serac_error *error);

/* "[IF EXISTS] ('key', ...)" */
serac_status sql_parse_keys(sql_parser *in, string_list *keys, serac_error *error);
/* A string, as the value of the property `key`. */
serac_status sql_parse_property(sql_parser *in, const char *key, properties *settings, serac_error *error);

/* Parses the rest of RENAME TO, and renames. A name of one part stays in the namespace of `from`. */
serac_status sql_rename(sql_statement *statement, const sql_name *from, entry_kind kind, serac_error *error);

#endif
