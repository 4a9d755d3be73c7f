/* What the functions on JSON, CSV and XML share: their options and schemas, and values to and from text. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_DOCUMENT_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_DOCUMENT_H

#include "sql/functions/text/characters.h"
#include "sql/functions/time/temporal.h"

typedef struct document_options {
    value given;                 /* the map */
    sql_environment environment; /* with the zone of the option timeZone */
    /* For a date, a timestamp and a timestamp without a zone. One that is NULL reads what a cast does. */
    const date_pattern *patterns[3];
    bool fails_fast;
    slice corrupt_name;      /* of the field that gets a malformed document */
    ptrdiff_t corrupt_field; /* its position, or -1 */
} document_options;

/* Reads the map at `position`, if the call has it. Spark ignores the options that it does not know. Those among
 * `unsupported`, which have a space after each, are refused. A reading call must have its type by now. */
serac_status document_options_read(sql_builder *in, const sql_expr *call, size_t position, bool for_parsing,
                                   const char *unsupported, document_options *options, serac_error *error);
/* The text has no data when the option is absent and `fallback` is NULL. */
slice document_option(const document_options *options, const char *name, const char *fallback);
serac_status document_flag(const document_options *options, const char *name, bool fallback, bool *flag,
                           serac_error *error);

/* Sets the call's type from the schema that is its second argument, and checks that the first is a string. */
serac_status document_schema_read(sql_builder *in, sql_expr *call, serac_error *error);
/* Reads a type, or the fields of a struct as in "a INT, b STRING". */
serac_status document_type_from_text(arena *arena, slice text, const data_type **type, serac_error *error);
/* Fails if the type holds one that Spark's readers and writers do not know. */
serac_status document_check_type(const sql_builder *in, const data_type *type, serac_error *error);
/* Fails if the type holds a map whose keys are not strings. */
serac_status document_check_keys(const sql_builder *in, const data_type *type, serac_error *error);

/* Spark lets a decimal have commas anywhere among its digits. */
serac_status document_drop_commas(arena *arena, slice *text, serac_error *error);
/* Reads a value that is not nested, as the text of a CSV field or an XML element. Bad text is SERAC_INVALID. */
serac_status document_parse_value(const document_options *options, arena *arena, const data_type *type, slice text,
                                  value *result, serac_error *error);
/* Appends such a value, which is not null or binary. */
serac_status document_append_value(buffer *out, const document_options *options, const data_type *type,
                                   const value *item, serac_error *error);

/* A struct whose fields are all null. */
serac_status document_empty_record(arena *arena, const data_type *type, value **fields, serac_error *error);
/* Ends a kernel that met a malformed document, for which `error` gives the reason. `*result` is what could be read. */
serac_status document_malformed(const sql_row *row, const document_options *options, slice text, value *result,
                                serac_error *error);

#endif
