/* Builds flat vectors a value or a range of rows at a time. Like a buffer, a builder remembers a failure until it is
 * finished. */
#ifndef SERAC_ARROW_BUILDER_H
#define SERAC_ARROW_BUILDER_H

#include "arrow/vector.h"

typedef struct builder {
    const data_type *type; /* must outlive the builder */
    type_layout layout;
    int32_t width;
    size_t length;
    size_t null_count;
    buffer validity; /* empty until the first null */
    buffer offsets;
    buffer data;
    struct builder *children;
    size_t child_count;
} builder;

/* Call builder_free() even when this fails. */
serac_status builder_init(builder *out, const data_type *type, serac_error *error);
void builder_free(builder *out);

void builder_append(builder *out, value item);
void builder_append_null(builder *out);
/* Ends a row of a struct, variant, list or map after its items were appended to `out->children`. */
void builder_end_row(builder *out);
/* Ends `count` rows whose data and offsets the caller appended. Their validity is the bits from `start` of `validity`,
 * or NULL when none is null. */
void builder_end_rows(builder *out, const uint8_t *validity, size_t start, size_t count);
/* Appends the offsets of `count` rows that lie between `offsets[0]` and `offsets[count]` of some other data, which the
 * caller appends next. */
void builder_append_offsets(builder *out, const int32_t *offsets, size_t count);
/* Appends `count` rows, from `start`, of a vector of the same type. */
void builder_append_range(builder *out, const vector *from, size_t start, size_t count);

/* Bytes held, with children. */
size_t builder_memory(const builder *out);

/* Moves the rows into a vector and leaves the builder empty, ready for more. */
serac_status builder_finish(builder *out, vector **column, serac_error *error);

/* A whole vector from values, in one call. */
serac_status vector_of_values(const data_type *type, const value *items, size_t count, vector **column,
                              serac_error *error);

#endif
