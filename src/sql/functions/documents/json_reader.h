/* Reads JSON as Spark does, which text/json_tape.h cannot: what follows the first value is ignored, and several
 * departures from the standard may each be allowed or not. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_JSON_READER_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_JSON_READER_H

#include "arrow/value.h"
#include "text/json_tape.h"

enum {
    JSON_SINGLE_QUOTES = 1 << 0,
    JSON_CONTROL_CHARACTERS = 1 << 1, /* unescaped, in a string */
    JSON_NON_FINITE = 1 << 2,         /* NaN, Infinity, -INF and the like */
    JSON_COMMENTS = 1 << 3,
    JSON_BARE_KEYS = 1 << 4,
    JSON_LEADING_ZEROS = 1 << 5,
    JSON_ANY_ESCAPE = 1 << 6,
};

/* `*root` is NULL when there is only white space. Malformed JSON is SERAC_INVALID. The nodes refer to `text` and to
 * `arena`, and have no short form of a number. */
serac_status json_read(arena *arena, slice text, unsigned allowed, const tape_node **root, serac_error *error);

/* The double that a number stands for, or the nearest float. */
double json_node_real(const tape_node *number, bool single_precision);
/* Appends a node as compact JSON, with each fraction as Java prints its double. */
void json_append_node(buffer *out, const tape_node *node, bool escapes_pairs);

/* The same as a string in `arena`, with pairs escaped. */
serac_status json_node_text(arena *arena, const tape_node *node, value *text, serac_error *error);

#define FOR_EACH_ITEM(item, container)                                                                                 \
    for (const tape_node *item = (container) + 1; item < tape_after(container); item = tape_after(item))

#endif
