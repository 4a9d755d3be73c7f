/* A column of values in Arrow's layout. A batch of rows is a struct vector with no nulls of its own. A "flat" vector is
 * one that is not dictionary-encoded.
 *
 * A vector is filled by the code that creates it, and is immutable once shared. It is reference-counted, from any
 * thread. Each buffer comes from base/memory.h, starts at row 0, and is followed by BUFFER_PADDING bytes that may be
 * read. The value in a null slot is unspecified but safe to use: offsets still ascend, and codes stay inside the
 * dictionary. */
#ifndef SERAC_ARROW_VECTOR_H
#define SERAC_ARROW_VECTOR_H

#include <stdatomic.h>

#include "arrow/value.h"
#include "base/bitmap.h"

/* The rows that a producer aims for in one batch. Consumers accept any number. */
#define BATCH_ROWS 8192

typedef struct vector {
    atomic_int references;
    type_kind kind;
    type_layout layout;
    int32_t width; /* type_width() */
    size_t length;
    size_t null_count;
    uint8_t *validity; /* NULL when no row is null, and for LAYOUT_NULL */
    int32_t *offsets;  /* LAYOUT_BYTES and LAYOUT_LIST: length + 1 of them, from 0 */
    void *data;        /* the values, the bits or the bytes */
    /* When set, `data` holds one int32_t code for each row and there are no offsets. A dictionary is flat, is not empty
     * and has no nulls. Only primitives other than boolean are encoded. An encoded vector goes only to a consumer that
     * asked for one, or that uses the functions of this layer, which all accept them. */
    struct vector *dictionary;
    struct vector **children;
    size_t child_count;
} vector;

/* A vector of `length` rows with no nulls. Values of a fixed width and offsets are allocated and uninitialised, but for
 * offsets[0]. LAYOUT_BYTES gets `byte_count` bytes. Children are NULL for the caller to set. NULL when memory ran out.
 */
vector *vector_new(const data_type *type, size_t length, size_t byte_count);
/* The same, of the type of an existing vector. */
vector *vector_new_like(const vector *model, size_t length, size_t byte_count);
/* A vector with no buffers, for a maker that has its own to put in. */
vector *vector_new_empty(const data_type *type, size_t length);
/* A nested vector with the nulls and offsets of `model`, and NULL children. Its type is `type`, or else the model's. */
vector *vector_new_parent(const vector *model, const data_type *type);
/* `length` uninitialised codes into `dictionary`, which is retained. */
vector *vector_new_encoded(vector *dictionary, size_t length);
/* A batch of `length` rows whose `column_count` children are NULL for the caller to set. */
vector *vector_new_batch(size_t column_count, size_t length);

/* Gives the vector a validity bitmap with every row valid; false when memory ran out. After clearing bits, call
 * vector_count_nulls(), which sets `null_count` and drops a bitmap that has no nulls. */
bool vector_add_validity(vector *column);
void vector_count_nulls(vector *column);
/* Gives the vector the nulls of the rows from `start` of another; false when memory ran out. */
bool vector_copy_validity(vector *column, const vector *from, size_t start);

vector *vector_retain(vector *column);
/* Accepts NULL, and NULL children. */
void vector_release(vector *column);
/* Finishes building a vector. If `status` is SERAC_OK it stores the vector in `*result`, and otherwise releases it.
 * Returns `status`. */
serac_status vector_hand_over(serac_status status, vector *column, vector **result);

/* Bytes held, with children and without dictionaries, which many vectors share. */
size_t vector_memory(const vector *column);

static inline bool vector_is_null(const vector *column, size_t row)
{
    return column->validity ? !bitmap_get(column->validity, row) : column->layout == LAYOUT_NULL;
}

/* The bytes of a row of LAYOUT_BYTES, or of any fixed width. */
static inline slice vector_bytes(const vector *column, size_t row)
{
    if (column->dictionary) {
        row = (size_t)((const int32_t *)column->data)[row];
        column = column->dictionary;
    }
    const uint8_t *data = column->data;
    if (column->layout == LAYOUT_BYTES)
        return slice_of(data + column->offsets[row], (size_t)(column->offsets[row + 1] - column->offsets[row]));
    return slice_of(data + row * (size_t)column->width, (size_t)column->width);
}

/* A row that is not null, flat or encoded. A loop that passes a constant `layout` is compiled for that one alone. */
static inline __attribute__((always_inline)) value vector_load(const vector *column, type_layout layout, size_t row)
{
    if (layout == LAYOUT_BYTES || layout == LAYOUT_FIXED)
        return VALUE_BYTES(vector_bytes(column, row));
    if (column->dictionary) {
        row = (size_t)((const int32_t *)column->data)[row];
        column = column->dictionary;
    }
    switch (layout) {
    case LAYOUT_INT32:
        return VALUE_INTEGER(((const int32_t *)column->data)[row]);
    case LAYOUT_INT64:
        return VALUE_INTEGER(((const int64_t *)column->data)[row]);
    case LAYOUT_FLOAT:
        return VALUE_REAL(((const float *)column->data)[row]);
    case LAYOUT_DOUBLE:
        return VALUE_REAL(((const double *)column->data)[row]);
    case LAYOUT_DECIMAL:
        return VALUE_DECIMAL(((const int128 *)column->data)[row]);
    default:
        return VALUE_INTEGER(bitmap_get(column->data, row));
    }
}

/* A row of a primitive vector. Its bytes refer to the vector. */
value vector_primitive(const vector *column, size_t row);
/* A row of any vector, with nested items in `arena`; false when memory ran out. */
bool vector_value(arena *arena, const vector *column, size_t row, value *item);

#endif
