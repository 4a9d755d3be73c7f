#include "arrow/vector.h"

#include "base/limits.h"
#include "base/memory.h"

/* The children's pointers follow the struct in one allocation. */
static vector *new_header(type_kind kind, int32_t width, size_t child_count, size_t length)
{
    vector *column = length > LIMIT_BLOCK_BYTES ? NULL : memory_alloc(sizeof *column + child_count * sizeof(vector *));
    if (!column)
        return NULL;
    *column = (vector){.references = 1,
                       .kind = kind,
                       .layout = type_kind_layout(kind),
                       .width = width,
                       .length = length,
                       .null_count = kind == TYPE_UNKNOWN ? length : 0,
                       .children = (vector **)(column + 1),
                       .child_count = child_count};
    memset(column->children, 0, child_count * sizeof(vector *));
    return column;
}

static vector *add_buffers(vector *column, size_t byte_count)
{
    if (!column || column->layout == LAYOUT_NULL || column->layout == LAYOUT_STRUCT)
        return column;
    bool whole = true;
    if (column->layout == LAYOUT_BYTES || column->layout == LAYOUT_LIST) {
        column->offsets = memory_alloc((column->length + 1) * sizeof(int32_t) + BUFFER_PADDING);
        whole = column->offsets != NULL;
        if (whole)
            column->offsets[0] = 0;
    }
    if (whole && column->layout != LAYOUT_LIST) {
        if (column->layout != LAYOUT_BYTES)
            byte_count = column->width ? column->length * (size_t)column->width : bitmap_size(column->length);
        column->data = memory_alloc(byte_count + BUFFER_PADDING);
        whole = column->data != NULL;
    }
    if (whole)
        return column;
    vector_release(column);
    return NULL;
}

vector *vector_new_empty(const data_type *type, size_t length)
{
    return new_header(type->kind, type_width(type), type_storage(type)->field_count, length);
}

vector *vector_new(const data_type *type, size_t length, size_t byte_count)
{
    return add_buffers(vector_new_empty(type, length), byte_count);
}

vector *vector_new_like(const vector *model, size_t length, size_t byte_count)
{
    return add_buffers(new_header(model->kind, model->width, model->child_count, length), byte_count);
}

vector *vector_new_encoded(vector *dictionary, size_t length)
{
    vector *column = new_header(dictionary->kind, dictionary->width, 0, length);
    if (!column)
        return NULL;
    column->dictionary = vector_retain(dictionary);
    column->data = memory_alloc(length * sizeof(int32_t) + BUFFER_PADDING);
    if (column->data)
        return column;
    vector_release(column);
    return NULL;
}

vector *vector_new_batch(size_t column_count, size_t length)
{
    return new_header(TYPE_STRUCT, 0, column_count, length);
}

vector *vector_new_parent(const vector *model, const data_type *type)
{
    vector *column = type ? vector_new(type, model->length, 0) : vector_new_like(model, model->length, 0);
    if (!column || !vector_copy_validity(column, model, 0)) {
        vector_release(column);
        return NULL;
    }
    if (column->offsets)
        memcpy(column->offsets, model->offsets, (model->length + 1) * sizeof(int32_t));
    return column;
}

bool vector_add_validity(vector *column)
{
    if (!column->validity)
        column->validity = memory_alloc(bitmap_size(column->length) + BUFFER_PADDING);
    if (column->validity)
        memset(column->validity, 0xff, bitmap_size(column->length));
    return column->validity != NULL;
}

bool vector_copy_validity(vector *column, const vector *from, size_t start)
{
    if (!from->validity)
        return true;
    if (!vector_add_validity(column))
        return false;
    bitmap_copy(column->validity, 0, from->validity, start, column->length);
    vector_count_nulls(column);
    return true;
}

void vector_count_nulls(vector *column)
{
    column->null_count = column->validity ? column->length - bitmap_count(column->validity, column->length) : 0;
    if (column->null_count == 0 || column->layout == LAYOUT_NULL) {
        memory_free(column->validity);
        column->validity = NULL;
    }
    if (column->layout == LAYOUT_NULL)
        column->null_count = column->length;
}

vector *vector_retain(vector *column)
{
    atomic_fetch_add_explicit(&column->references, 1, memory_order_relaxed);
    return column;
}

void vector_release(vector *column)
{
    if (!column || atomic_fetch_sub_explicit(&column->references, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < column->child_count; i++)
        vector_release(column->children[i]);
    vector_release(column->dictionary);
    memory_free(column->validity);
    memory_free(column->offsets);
    memory_free(column->data);
    memory_free(column);
}

serac_status vector_hand_over(serac_status status, vector *column, vector **result)
{
    if (status == SERAC_OK)
        *result = column;
    else
        vector_release(column);
    return status;
}

size_t vector_memory(const vector *column)
{
    size_t bytes = sizeof *column + (size_t)2 * BUFFER_PADDING;
    if (column->validity)
        bytes += bitmap_size(column->length);
    if (column->offsets)
        bytes += column->length * sizeof(int32_t);
    if (column->dictionary)
        bytes += column->length * sizeof(int32_t);
    else if (column->layout == LAYOUT_BYTES)
        bytes += (size_t)column->offsets[column->length];
    else if (column->layout == LAYOUT_BITS)
        bytes += bitmap_size(column->length);
    else
        bytes += column->length * (size_t)column->width;
    for (size_t i = 0; i < column->child_count; i++)
        bytes += vector_memory(column->children[i]);
    return bytes;
}

value vector_primitive(const vector *column, size_t row)
{
    if (vector_is_null(column, row))
        return VALUE_NULL;
    if (column->dictionary)
        return vector_primitive(column->dictionary, (size_t)((const int32_t *)column->data)[row]);
    return vector_load(column, column->layout, row);
}

bool vector_value(arena *arena, const vector *column, size_t row, value *item)
{
    if (column->layout < LAYOUT_STRUCT || vector_is_null(column, row)) {
        *item = vector_primitive(column, row);
        return true;
    }
    size_t start = column->offsets ? (size_t)column->offsets[row] : row;
    size_t end = column->offsets ? (size_t)column->offsets[row + 1] : row + 1;
    size_t count = (end - start) * column->child_count;
    value *items = arena_new(arena, value, count);
    for (size_t i = 0; items && i < count; i++) {
        if (!vector_value(arena, column->children[i % column->child_count], start + i / column->child_count, &items[i]))
            return false;
    }
    *item = VALUE_NESTED(items, count);
    return items != NULL;
}
