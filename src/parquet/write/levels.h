/* Turns rows of a batch into the definition levels, repetition levels and values of one leaf column. */
#ifndef SERAC_PARQUET_WRITE_LEVELS_H
#define SERAC_PARQUET_WRITE_LEVELS_H

#include "parquet/write/write_plan.h"

typedef struct leaf_levels {
    size_t row_count;
    size_t level_count;          /* one for each value, null or empty list */
    const uint32_t *definitions; /* NULL when every level has a value */
    const uint32_t *repetitions; /* NULL outside lists */
    const vector *leaf;
    size_t value_count;
    const uint32_t *positions; /* of the values in `leaf`; NULL when they are consecutive from `start` */
    size_t start;
} leaf_levels;

/* Reusable memory. A zeroed struct is ready to use. */
typedef struct level_buffers {
    buffer definitions;
    buffer repetitions;
    buffer positions;
} level_buffers;

static inline size_t leaf_position(const leaf_levels *rows, size_t index)
{
    return rows->positions ? rows->positions[index] : rows->start + index;
}

const vector *levels_find_leaf(const leaf_plan *plan, const vector *batch);

/* The result is valid until the level_buffers is used again. */
serac_status levels_compute(level_buffers *memory, const leaf_plan *plan, const vector *batch, size_t start,
                            size_t count, leaf_levels *rows, serac_error *error);
void level_buffers_free(level_buffers *memory);

#endif
