/* Places a literal among the values of a field's type, so that comparing with it never rounds. */
#ifndef SERAC_EXPR_LITERAL_H
#define SERAC_EXPR_LITERAL_H

#include "expr/expression.h"

typedef enum literal_place {
    LITERAL_EXACT,
    LITERAL_BETWEEN, /* above `floor`, and below the next value of the type */
    LITERAL_BELOW_ALL,
    LITERAL_ABOVE_ALL,
    LITERAL_NAN,
    LITERAL_NULL,
} literal_place;

typedef struct placed_literal {
    literal_place place;
    value floor; /* of the first two; its bytes are in the arena */
} placed_literal;

/* SERAC_INVALID when the two types cannot be compared. */
serac_status literal_convert(arena *arena, literal given, const data_type *type, placed_literal *placed,
                             serac_error *error);

#endif
