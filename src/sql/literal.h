/* Constants: numbers, strings, typed literals such as DATE '2024-06-15', and array(), map() and structs of them. */
#ifndef SERAC_SQL_LITERAL_H
#define SERAC_SQL_LITERAL_H

#include "arrow/value.h"
#include "sql/syntax/parser.h"

typedef struct sql_literal {
    type_kind kind;
    const sql_token *token; /* where it starts */
    /* A primitive: NULL has the type unknown, and 1.50 is a decimal. A nested literal has no type. */
    const data_type *type;
    value item;
    /* A list's elements, a map's keys and values in turn, or a struct's fields, which may have no names. */
    LIST(struct sql_literal) items;
    string_list names;
} sql_literal;

/* Passes a literal or a bound parameter, if one comes next and serac can read it without DuckDB. `utc` says whether a
 * timestamp without an offset is in UTC. */
serac_status sql_accept_literal(sql_parser *in, bool utc, sql_literal *literal, bool *found, serac_error *error);

/* The literal as a value of `type`, if that takes no rounding and no guess: `*exact` says so. What is not exact is left
 * to DuckDB, so the two never disagree. */
serac_status sql_literal_as(arena *arena, const sql_literal *literal, const data_type *type, bool utc, value *item,
                            bool *exact, serac_error *error);

/* Whether the text of a timestamp ends in "Z" or an offset. */
bool sql_text_has_offset(slice text);

/* Appends a primitive that is not null as a user would write it for a column of its type. */
void sql_append_literal(buffer *out, const sql_parser *dialect, const data_type *type, const value *item);
/* Appends a primitive as an expression of DuckDB, with its type. */
void sql_append_constant(buffer *out, const data_type *type, const value *item);

#endif
