/* Types as SQL spells them. */
#ifndef SERAC_SQL_TYPES_H
#define SERAC_SQL_TYPES_H

#include "arrow/data_type.h"
#include "sql/syntax/parser.h"

/* Spark's names, Iceberg's and DuckDB's common ones. Nested fields have no ids. In Spark's dialect TIMESTAMP has a
 * zone, and TINYINT, SMALLINT and intervals have refinements. */
serac_status sql_parse_type(sql_parser *in, const data_type **type, serac_error *error);
/* The same from a text that holds nothing else, and need not outlive the call. */
serac_status sql_type_from_text(arena *arena, const char *text, bool is_spark, const data_type **type,
                                serac_error *error);
/* The type in which a table or a view stores such values: tinyint and smallint become int. An interval is refused. */
serac_status sql_stored_type(arena *arena, const data_type *type, const data_type **stored, serac_error *error);

/* As sql_parse_type() reads it with `dialect`: "array<bigint>". `exact` adds the NOT NULL and COMMENT of nested fields.
 */
void sql_append_type(buffer *out, const sql_parser *dialect, const data_type *type, bool exact);
/* The type in which values cross to and from DuckDB: "BIGINT[]". A variant crosses as its two byte strings. */
void sql_append_duckdb_type(buffer *out, const data_type *type);

#endif
