/* From serac's vectors to DuckDB's. Every row that a query scans passes through here. */
#include "sql/duckdb/vectors.h"

/* DuckDB keeps a string of up to this many bytes inside its 16-byte cell, with zeros after it. */
#define INLINE_BYTES 12

/* A dictionary goes to DuckDB anew with each chunk, so it must be this much shorter than the chunk. */
#define ROWS_PER_ENTRY 4

/* Rows of a primitive vector: row i is at codes[i] of `values`, or at start + i when there are no codes. */
typedef struct row_range {
    const vector *values;
    const int32_t *codes;
    size_t start;
    size_t count;
} row_range;

#define COPY_ROWS(to_type, from_type, out, rows)                                                                       \
    do {                                                                                                               \
        __typeof__(to_type) *restrict into = (out);                                                                    \
        const from_type *restrict source = (rows).values->data;                                                        \
        if ((rows).codes) {                                                                                            \
            for (size_t i = 0; i < (rows).count; i++)                                                                  \
                into[i] = (to_type)source[(rows).codes[i]];                                                            \
        } else {                                                                                                       \
            for (size_t i = 0; i < (rows).count; i++)                                                                  \
                into[i] = (to_type)source[(rows).start + i];                                                           \
        }                                                                                                              \
    } while (0)

static void write_numbers(row_range rows, void *out)
{
    size_t width = (size_t)rows.values->width;
    if (!rows.codes)
        memcpy(out, (const uint8_t *)rows.values->data + rows.start * width, rows.count * width);
    else if (width == 4)
        COPY_ROWS(uint32_t, uint32_t, out, rows);
    else if (width == 8)
        COPY_ROWS(uint64_t, uint64_t, out, rows);
    else
        COPY_ROWS(int128, int128, out, rows);
}

static void write_decimals(const data_type *type, row_range rows, void *out)
{
    size_t width = duckdb_decimal_width(type);
    if (width == 2)
        COPY_ROWS(int16_t, int128, out, rows);
    else if (width == 4)
        COPY_ROWS(int32_t, int128, out, rows);
    else if (width == 8)
        COPY_ROWS(int64_t, int128, out, rows);
    else
        write_numbers(rows, out);
}

static inline slice row_bytes(const row_range *rows, size_t i)
{
    size_t row = rows->codes ? (size_t)rows->codes[i] : rows->start + i;
    const int32_t *offsets = rows->values->offsets;
    const uint8_t *data = rows->values->data;
    if (!offsets)
        return slice_of(data + row * (size_t)rows->values->width, (size_t)rows->values->width);
    return slice_of(data + offsets[row], (size_t)(offsets[row + 1] - offsets[row]));
}

static void write_uuids(row_range rows, duckdb_v2_hugeint_t *out)
{
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t halves[2];
        memcpy(halves, row_bytes(&rows, i).data, sizeof halves);
        out[i].upper = (int64_t)(__builtin_bswap64(halves[0]) ^ (UINT64_C(1) << 63));
        out[i].lower = __builtin_bswap64(halves[1]);
    }
}

/* Gives each cell its length and its first 12 bytes, and counts the bytes of the strings that are longer. */
static size_t write_cells(row_range rows, duckdb_v2_bytes *restrict out)
{
    /* Twelve bytes from INLINE_BYTES - n are n ones and then zeros. Reading past a string stays in the padding. */
    static const uint8_t masks[2 * INLINE_BYTES] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    size_t long_bytes = 0;
    for (size_t i = 0; i < rows.count; i++) {
        slice bytes = row_bytes(&rows, i);
        const uint8_t *mask = masks + INLINE_BYTES - MIN(bytes.size, INLINE_BYTES);
        uint32_t head;
        uint32_t head_mask;
        uint64_t tail;
        uint64_t tail_mask;
        memcpy(&head, bytes.data, sizeof head);
        memcpy(&head_mask, mask, sizeof head_mask);
        memcpy(&tail, bytes.data + sizeof head, sizeof tail);
        memcpy(&tail_mask, mask + sizeof head, sizeof tail_mask);
        uint64_t cell[2] = {bytes.size | (uint64_t)(head & head_mask) << 32, tail & tail_mask};
        memcpy(&out[i], cell, sizeof cell);
        long_bytes += bytes.size > INLINE_BYTES ? bytes.size : 0;
    }
    return long_bytes;
}

static serac_status write_strings(row_range rows, duckdb_v2_vector_handle to, duckdb_v2_bytes *out, serac_error *error)
{
    size_t long_bytes = write_cells(rows, out);
    if (long_bytes == 0)
        return SERAC_OK;

    /* One copy serves all rows, unless they are a few of a large dictionary. */
    const uint8_t *first = row_bytes(&(row_range){rows.values}, rows.codes ? 0 : rows.start).data;
    slice last = row_bytes(&(row_range){rows.values}, (rows.codes ? rows.values->length : rows.start + rows.count) - 1);
    size_t span = (size_t)(last.data + last.size - first);
    bool at_once = span / 4 <= long_bytes;

    duckdb_v2_arena_handle heap;
    uint8_t *copy;
    TRY(DUCKDB(error, vector_get_arena, to, &heap));
    TRY(DUCKDB(error, arena_allocate, heap, at_once ? span : long_bytes, &copy));
    if (at_once)
        memcpy(copy, first, span);
    for (size_t i = 0; i < rows.count; i++) {
        slice bytes = row_bytes(&rows, i);
        if (bytes.size <= INLINE_BYTES)
            continue;
        if (at_once) {
            out[i].value.pointer.ptr = (char *)copy + (bytes.data - first);
        } else {
            out[i].value.pointer.ptr = memcpy(copy, bytes.data, bytes.size);
            copy += bytes.size;
        }
    }
    return SERAC_OK;
}

static serac_status write_primitives(const data_type *type, row_range rows, duckdb_v2_vector_handle to,
                                     serac_error *error)
{
    void *out;
    TRY(DUCKDB(error, vector_get_data_mutable, to, &out));
    if (type->kind == TYPE_BOOLEAN) {
        for (size_t i = 0; i < rows.count; i++)
            ((bool *)out)[i] = bitmap_get(rows.values->data, rows.start + i);
    } else if (type->kind == TYPE_DECIMAL) {
        write_decimals(type, rows, out);
    } else if (type->kind == TYPE_UUID) {
        write_uuids(rows, out);
    } else if (rows.values->layout == LAYOUT_BYTES || rows.values->layout == LAYOUT_FIXED) {
        return write_strings(rows, to, out, error);
    } else if (type->kind != TYPE_UNKNOWN) {
        write_numbers(rows, out);
    }
    return SERAC_OK;
}

static serac_status write_children(const data_type *type, const vector *from, size_t start, size_t count,
                                   duckdb_v2_vector_handle to, serac_error *error)
{
    for (size_t i = 0; i < from->child_count; i++) {
        duckdb_v2_vector_handle child;
        TRY(DUCKDB(error, vector_get_child, to, i, &child));
        TRY(duckdb_vector_write(value_item_type(type, i), from->children[i], start, count, child, error));
    }
    return SERAC_OK;
}

static serac_status write_lists(const data_type *type, const vector *from, size_t start, size_t count,
                                duckdb_v2_vector_handle to, serac_error *error)
{
    const int32_t *offsets = from->offsets + start;
    size_t items = (size_t)(offsets[count] - offsets[0]);
    void *out;
    TRY(DUCKDB(error, vector_get_data_mutable, to, &out));
    for (size_t i = 0; i < count; i++) {
        ((duckdb_v2_list_entry *)out)[i] =
            (duckdb_v2_list_entry){(idx_t)(offsets[i] - offsets[0]), (idx_t)(offsets[i + 1] - offsets[i])};
    }
    /* A map's keys and values lie in a struct of entries. */
    if (type->kind == TYPE_MAP) {
        TRY(DUCKDB(error, vector_get_child, to, 0, &to));
        TRY(DUCKDB(error, vector_set_size, to, items));
    }
    return write_children(type, from, (size_t)offsets[0], items, to, error);
}

static serac_status write_nulls(const vector *from, size_t start, size_t count, duckdb_v2_vector_handle to,
                                serac_error *error)
{
    if (from->layout == LAYOUT_STRUCT) {
        /* DuckDB wants the fields of a null struct to be null too. */
        for (size_t i = 0; i < count; i++) {
            if (vector_is_null(from, start + i))
                TRY(DUCKDB(error, vector_set_null, to, i));
        }
        return SERAC_OK;
    }
    uint64_t *validity;
    TRY(DUCKDB(error, vector_flat_get_validity_mutable, to, &validity));
    if (from->validity)
        bitmap_copy((uint8_t *)validity, 0, from->validity, start, count);
    else
        bitmap_fill((uint8_t *)validity, 0, count, false);
    return SERAC_OK;
}

serac_status duckdb_vector_write(const data_type *type, const vector *from, size_t start, size_t count,
                                 duckdb_v2_vector_handle to, serac_error *error)
{
    TRY(DUCKDB(error, vector_set_size, to, count));
    if (count == 0)
        return SERAC_OK;
    if (from->layout == LAYOUT_STRUCT)
        TRY(write_children(type, from, start, count, to, error));
    else if (from->layout == LAYOUT_LIST)
        TRY(write_lists(type, from, start, count, to, error));
    else if (from->dictionary)
        TRY(write_primitives(type, (row_range){from->dictionary, (int32_t *)from->data + start, 0, count}, to, error));
    else
        TRY(write_primitives(type, (row_range){from, NULL, start, count}, to, error));
    return from->validity || from->layout == LAYOUT_NULL ? write_nulls(from, start, count, to, error) : SERAC_OK;
}

serac_status duckdb_column_write(const data_type *type, const vector *from, size_t start, size_t count,
                                 duckdb_v2_vector_handle to, serac_error *error)
{
    const vector *entries = from->dictionary;
    if (!entries || from->layout != LAYOUT_BYTES || entries->length >= count / ROWS_PER_ENTRY)
        return duckdb_vector_write(type, from, start, count, to, error);
    /* A null is one more entry. */
    TRY(duckdb_vector_write(type, entries, 0, entries->length, to, error));
    if (from->validity) {
        TRY(DUCKDB(error, vector_set_size, to, entries->length + 1));
        TRY(DUCKDB(error, vector_set_null, to, entries->length));
    }
    duckdb_selection_vector selection;
    TRY_ALLOC(selection = duckdb.duckdb_create_selection_vector(count), error);
    uint32_t *codes = duckdb.duckdb_selection_vector_get_data_ptr(selection);
    memcpy(codes, (const int32_t *)from->data + start, count * sizeof *codes);
    for (size_t i = 0; from->validity && i < count; i++)
        codes[i] = bitmap_get(from->validity, start + i) ? codes[i] : (uint32_t)entries->length;
    duckdb.duckdb_slice_vector(to, selection, count);
    duckdb.duckdb_destroy_selection_vector(selection);
    return SERAC_OK;
}
