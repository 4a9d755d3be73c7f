/* Converts a literal to a field's type, and records whether it falls on or between that type's values, so that a
 * comparison never rounds. */
#ifndef SERAC_EXPR_LITERAL_H
#define SERAC_EXPR_LITERAL_H

#include "expr/expression.h"

typedef enum literal_place {
    LITERAL_EXACT,
    LITERAL_BETWEEN, /* above `floor`, and below the next value of the type */
    LITERAL_RANGE,   /* a double, which every value from `floor` to `last` converts to, and so equals */
    LITERAL_BELOW_ALL,
    LITERAL_ABOVE_ALL,
    LITERAL_NAN,
    LITERAL_NULL,
} literal_place;

typedef struct placed_literal {
    literal_place place;
    value floor; /* of the first three; its bytes are in the arena */
    value last;
} placed_literal;

/* The zone of dates and times that have no offset. Where one is asked for, NULL means UTC. */
typedef struct literal_zone {
    serac_status (*to_instant)(void *argument, int64_t local_micros, int64_t *instant, serac_error *error);
    void *argument;
} literal_zone;

/* SERAC_INVALID when the two types cannot be compared. SERAC_UNSUPPORTED for an instant and a field without a zone,
 * outside UTC: when the clocks change, local times are not in the order of their instants. */
serac_status literal_convert(arena *arena, literal given, const data_type *type, const literal_zone *zone,
                             placed_literal *placed, serac_error *error);

/* Reads a string as the long or the decimal that has all of its digits, or else as a double. */
serac_status literal_read_number(arena *arena, slice text, literal *number, serac_error *error);

/* Makes a double of a number, or of a string that spells one. */
serac_status literal_to_double(arena *arena, literal *given, serac_error *error);

/* Reads a string as SQL casts it to a date or a timestamp of `type`, which drops what the type cannot hold: a time of
 * day, an offset, or nanoseconds. For a type with a zone, a string without an offset gives a literal without one. */
serac_status literal_read_time(arena *arena, slice text, const data_type *type, literal *time, serac_error *error);

/* Like expression_bind(), which reads times as UTC, but in the given zone. */
serac_status expression_bind_in_zone(arena *arena, const expression *filter, const data_type *row_type,
                                     const literal_zone *zone, const expression **bound, serac_error *error);

#endif
