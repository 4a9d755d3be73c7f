/* From DuckDB's vectors to serac's. */
#include "sql/duckdb/vectors.h"

#include "arrow/select.h"
#include "base/limits.h"
#include "base/memory.h"
#include "sql/duckdb/logical_type.h"

static bool is_valid(const duckdb_v2_vector_view *view, size_t row)
{
    return !view->validity || bitmap_get((const uint8_t *)view->validity, row);
}

static slice string_at(const duckdb_v2_vector_view *view, size_t row)
{
    const duckdb_v2_bytes *cell = (const duckdb_v2_bytes *)view->data + row;
    if (!is_valid(view, row))
        return slice_from_string("");
    uint32_t length = cell->value.inlined.length;
    bool inlined = length <= sizeof cell->value.inlined.inlined;
    return slice_of(inlined ? cell->value.inlined.inlined : cell->value.pointer.ptr, length);
}

static serac_status read_strings(const data_type *type, const duckdb_v2_vector_view *view, size_t count,
                                 vector **column, serac_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += string_at(view, i).size;
    if (total > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "%zu values of one column hold more than 2 GB", count);
    TRY_ALLOC(*column = vector_new(type, count, total), error);
    int32_t *offsets = (*column)->offsets;
    for (size_t i = 0; i < count; i++) {
        slice bytes = string_at(view, i);
        memcpy((uint8_t *)(*column)->data + offsets[i], bytes.data, bytes.size);
        offsets[i + 1] = offsets[i] + (int32_t)bytes.size;
    }
    return SERAC_OK;
}

static serac_status read_fixed(const duckdb_v2_vector_view *view, vector *column, serac_error *error)
{
    size_t width = (size_t)column->width;
    memset(column->data, 0, column->length * width);
    for (size_t i = 0; i < column->length; i++) {
        slice bytes = string_at(view, i);
        if (is_valid(view, i) && bytes.size != width)
            return fail(error, SERAC_INVALID, "%zu bytes do not fit a fixed(%zu)", bytes.size, width);
        memcpy((uint8_t *)column->data + i * width, bytes.data, bytes.size);
    }
    return SERAC_OK;
}

void duckdb_uuid_to_bytes(duckdb_v2_hugeint_t number, uint8_t bytes[16])
{
    uint64_t halves[2] = {__builtin_bswap64((uint64_t)number.upper ^ (UINT64_C(1) << 63)),
                          __builtin_bswap64(number.lower)};
    memcpy(bytes, halves, sizeof halves);
}

static void read_decimals(size_t width, const void *from, size_t count, int128 *out)
{
    for (size_t i = 0; i < count; i++) {
        if (width == 8)
            out[i] = ((const int64_t *)from)[i];
        else
            out[i] = width == 4 ? ((const int32_t *)from)[i] : ((const int16_t *)from)[i];
    }
}

static void read_numbers(const data_type *type, const void *from, vector *column)
{
    size_t count = column->length;
    if (type->kind == TYPE_BOOLEAN) {
        memset(column->data, 0, bitmap_size(count));
        for (size_t i = 0; i < count; i++)
            bitmap_set(column->data, i, ((const uint8_t *)from)[i] != 0);
    } else if (type->kind == TYPE_UUID) {
        for (size_t i = 0; i < count; i++)
            duckdb_uuid_to_bytes(((const duckdb_v2_hugeint_t *)from)[i], (uint8_t *)column->data + 16 * i);
    } else if (type->kind == TYPE_DECIMAL && duckdb_decimal_width(type) < sizeof(int128)) {
        read_decimals(duckdb_decimal_width(type), from, count, column->data);
    } else if (count > 0) {
        memcpy(column->data, from, count * (size_t)column->width);
    }
}

static serac_status read_children(const data_type *type, duckdb_v2_vector_handle from, size_t count, vector *column,
                                  serac_error *error)
{
    for (size_t i = 0; i < column->child_count; i++) {
        duckdb_v2_vector_handle child;
        TRY(DUCKDB(error, vector_get_child, from, i, &child));
        TRY(duckdb_vector_read(value_item_type(type, i), child, count, &column->children[i], error));
    }
    return SERAC_OK;
}

/* DuckDB's lists may lie anywhere among their items, and may share them. Arrow's lie end to end. */
static serac_status gather_items(const duckdb_v2_list_entry *entries, vector *column, serac_error *error)
{
    size_t total = (size_t)column->offsets[column->length];
    uint32_t *rows;
    TRY_ALLOC(rows = memory_new(uint32_t, total), error);
    for (size_t i = 0; i < column->length; i++) {
        for (int32_t item = column->offsets[i]; item < column->offsets[i + 1]; item++)
            rows[item] = (uint32_t)(entries[i].offset + (idx_t)(item - column->offsets[i]));
    }
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < column->child_count && status == SERAC_OK; i++) {
        vector *all = column->children[i];
        column->children[i] = NULL;
        status = vector_take(all, rows, total, &column->children[i], error);
        vector_release(all);
    }
    memory_free(rows);
    return status;
}

static serac_status read_lists(const data_type *type, duckdb_v2_vector_handle from, const duckdb_v2_vector_view *view,
                               vector *column, serac_error *error)
{
    const duckdb_v2_list_entry *entries = view->data;
    size_t total = 0;
    size_t end = 0;
    bool in_order = true;
    for (size_t i = 0; i < column->length; i++) {
        if (is_valid(view, i) && entries[i].length > 0) {
            in_order = in_order && entries[i].offset == total;
            total += entries[i].length;
            end = MAX(end, entries[i].offset + entries[i].length);
        }
        if (MAX(total, end) > LIMIT_BLOCK_BYTES)
            return fail(error, SERAC_LIMIT, "%zu lists of one column hold too many items", column->length);
        column->offsets[i + 1] = (int32_t)total;
    }
    if (type->kind == TYPE_MAP) {
        TRY(DUCKDB(error, vector_get_child, from, 0, &from));
        TRY(DUCKDB(error, vector_flatten, from));
    }
    TRY(read_children(type, from, end, column, error));
    return in_order ? SERAC_OK : gather_items(entries, column, error);
}

static serac_status read_rows(const data_type *type, duckdb_v2_vector_handle from, size_t count, vector **column,
                              serac_error *error)
{
    duckdb_v2_vector_view view;
    TRY(DUCKDB(error, vector_flatten, from));
    TRY(DUCKDB(error, vector_get_view, from, &view));
    type_layout layout = type_kind_layout(type->kind);
    if (layout == LAYOUT_BYTES)
        TRY(read_strings(type, &view, count, column, error));
    else
        TRY_ALLOC(*column = vector_new(type, count, 0), error);

    if (layout == LAYOUT_NULL)
        return SERAC_OK;
    if (layout == LAYOUT_STRUCT)
        TRY(read_children(type, from, count, *column, error));
    else if (layout == LAYOUT_LIST)
        TRY(read_lists(type, from, &view, *column, error));
    else if (type->kind == TYPE_FIXED)
        TRY(read_fixed(&view, *column, error));
    else if (layout != LAYOUT_BYTES)
        read_numbers(type, view.data, *column);

    if (view.validity && count > 0) {
        TRY_ALLOC(vector_add_validity(*column), error);
        bitmap_copy((*column)->validity, 0, (const uint8_t *)view.validity, 0, count);
        vector_count_nulls(*column);
    }
    return SERAC_OK;
}

serac_status duckdb_vector_read(const data_type *type, duckdb_v2_vector_handle from, size_t count, vector **column,
                                serac_error *error)
{
    *column = NULL;
    serac_status status = read_rows(type, from, count, column, error);
    if (status != SERAC_OK) {
        vector_release(*column);
        *column = NULL;
    }
    return status;
}

serac_status duckdb_vector_convert_to(duckdb_v2_factory_handle factory, const data_type *type,
                                      duckdb_v2_logical_type_handle logical, duckdb_v2_vector_handle from, size_t count,
                                      vector **column, serac_error *error)
{
    duckdb_v2_logical_type_handle actual;
    bool equal = false;
    TRY(DUCKDB(error, vector_get_logical_type, from, &actual));
    serac_status status = DUCKDB(error, logical_type_is_equal, actual, logical, &equal);
    DUCKDB_DESTROY(logical_type, &actual);
    TRY(status);
    if (equal)
        return duckdb_vector_read(type, from, count, column, error);

    duckdb_v2_data_chunk_handle scratch;
    duckdb_v2_vector_handle cast;
    bool converted;
    TRY(DUCKDB(error, data_chunk_create, factory, &logical, 1, &scratch));
    status = DUCKDB(error, data_chunk_get_vector, scratch, 0, &cast);
    if (status == SERAC_OK)
        status = DUCKDB(error, vector_cast, factory, from, cast, DUCKDB_V2_CAST_MODE_NORMAL, &converted, NULL);
    if (status == SERAC_OK)
        status = duckdb_vector_read(type, cast, count, column, error);
    DUCKDB_DESTROY(data_chunk, &scratch);
    return status;
}

serac_status duckdb_vector_convert(duckdb_v2_factory_handle factory, const data_type *type,
                                   duckdb_v2_vector_handle from, size_t count, vector **column, serac_error *error)
{
    duckdb_v2_logical_type_handle logical;
    TRY(duckdb_type_create(factory, type, &logical, error));
    serac_status status = duckdb_vector_convert_to(factory, type, logical, from, count, column, error);
    DUCKDB_DESTROY(logical_type, &logical);
    return status;
}
