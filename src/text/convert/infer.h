/* Chooses each column's type and style from its profile. A type is chosen only if it can hold every value that was seen
 * without loss. A column that no type suits is a string. */
#ifndef SERAC_TEXT_CONVERT_INFER_H
#define SERAC_TEXT_CONVERT_INFER_H

#include "text/convert/column.h"

typedef struct inference {
    arena *arena;
    const text_options *options;
    /* The profiles cover the whole input. Only then is an ambiguous column an error, and are notes made. */
    bool is_final;
    bool commas_delimit; /* so a comma in a number is no decimal one, unless some column proves it */

    bool changed;      /* a type or a style */
    string_list notes; /* on what the user may not expect */
} inference;

/* Afterwards the root's type is the row type, which may have no fields. */
serac_status infer_types(inference *state, text_column *root, serac_error *error);

/* The widest type that a table's column may be promoted to, or NULL. `room` may hold it. */
const data_type *infer_widest(const data_type *type, data_type *room);

#endif
