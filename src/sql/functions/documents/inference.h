/* Finding a type that holds all the values of a document, for schema_of_json and its like. TYPE_UNKNOWN holds only
 * nulls, and a struct's fields are in the order of their names. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_INFERENCE_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_INFERENCE_H

#include "sql/functions/documents/document.h"

typedef LIST(field) inferred_fields;

serac_status inferred_add_field(arena *arena, inferred_fields *fields, slice name, const data_type *type,
                                serac_error *error);
/* Sorts the fields. */
serac_status inferred_struct(arena *arena, inferred_fields *fields, const data_type **type, serac_error *error);
/* Widens `*type` to hold `other` too. Types that have nothing in common give `fallback`. */
serac_status inferred_merge(arena *arena, const data_type **type, const data_type *other, type_kind fallback,
                            serac_error *error);
/* The type of a number's digits; TYPE_DOUBLE if they have an exponent above 0, or are too many. */
serac_status inferred_decimal(arena *arena, slice digits, const data_type **type, serac_error *error);
/* The first of `kinds`, which end with TYPE_STRING, as which the text of a field or an element reads. */
serac_status inferred_from_text(const document_options *options, arena *arena, slice text, const type_kind *kinds,
                                const data_type **type, serac_error *error);
/* Makes what held only nulls a string, and drops the structs that have no fields. `*type` may become NULL. */
serac_status inferred_settle(arena *arena, const data_type **type, bool drops_unknown, serac_error *error);

/* As in "STRUCT<a: BIGINT>", where `record` is the word for a struct. */
void inferred_append(buffer *out, const data_type *type, const char *record);

/* Checks that the first argument of a schema_of function is a constant string. */
serac_status inferred_check_example(const sql_builder *in, const sql_expr *call, serac_error *error);

#endif
