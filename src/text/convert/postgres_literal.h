/* Arrays and rows as PostgreSQL writes them: {1,"a b",NULL} and (1,"a b",). */
#ifndef SERAC_TEXT_CONVERT_POSTGRES_LITERAL_H
#define SERAC_TEXT_CONVERT_POSTGRES_LITERAL_H

#include "arrow/data_type.h"

/* Whether trimmed text for a column of `type` is such a literal rather than JSON. */
bool postgres_literal_is_for(const data_type *type, slice text);

/* Appends the literal as JSON in which every value is a string or null; false when it is malformed. */
bool postgres_literal_to_json(const data_type *type, slice text, buffer *json);

#endif
