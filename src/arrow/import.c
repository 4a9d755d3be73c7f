/* Arrow arrays and streams as vectors. */
#include "arrow/import.h"

#include <nanoarrow/nanoarrow.h>

#include "arrow/batch_size.h"
#include "arrow/builder.h"
#include "base/calendar.h"
#include "base/memory.h"
#include "base/text.h"

/* An array that has been validated, with its schema. Rows count from the array's own offset. */
typedef struct source {
    const struct ArrowSchema *schema;
    const struct ArrowArrayView *view;
} source;

static serac_status append_rows(builder *out, source from, size_t start, size_t count, serac_error *error);

static source child_of(source from, size_t index)
{
    return (source){from.schema->children[index], from.view->children[index]};
}

static size_t position_of(source from, size_t row)
{
    return (size_t)from.view->offset + row;
}

static bool is_null(source from, size_t row)
{
    return ArrowArrayViewIsNull(from.view, (int64_t)row);
}

static void end_rows(builder *out, source from, size_t start, size_t count)
{
    const uint8_t *validity = from.view->null_count != 0 ? from.view->buffer_views[0].data.as_uint8 : NULL;
    builder_end_rows(out, validity, position_of(from, start), count);
}

/* How stored integers become the type's: multiplied by `numerator`, and divided without remainder. */
typedef struct unit_ratio {
    int64_t numerator;
    int64_t denominator;
} unit_ratio;

static unit_ratio ratio_of(const struct ArrowSchema *schema, type_kind kind)
{
    if (strcmp(schema->format, "tdm") == 0)
        return (unit_ratio){1, MICROS_PER_DAY / 1000};
    if (kind != TYPE_TIME && kind != TYPE_TIMESTAMP && kind != TYPE_TIMESTAMPTZ)
        return (unit_ratio){1, 1};
    char unit = schema->format[2];
    return (unit_ratio){unit == 's' ? MICROS_PER_SECOND : unit == 'm' ? 1000 : 1, unit == 'n' ? 1000 : 1};
}

static int128 read_decimal(source from, size_t row)
{
    const union ArrowBufferViewData data = from.view->buffer_views[1].data;
    size_t position = position_of(from, row);
    int128 unscaled;
    switch (from.view->storage_type) {
    case NANOARROW_TYPE_UINT64:
        return data.as_uint64[position];
    case NANOARROW_TYPE_DECIMAL32:
        return data.as_int32[position];
    case NANOARROW_TYPE_DECIMAL64:
        return data.as_int64[position];
    default:
        /* The low half of 256 bits holds all of 38 digits. */
        memcpy(&unscaled, data.as_uint8 + position * 32, sizeof unscaled);
        return unscaled;
    }
}

static serac_status read_primitive(const builder *out, source from, size_t row, value *item, serac_error *error)
{
    if (out->layout == LAYOUT_FLOAT) {
        *item = VALUE_REAL(ArrowArrayViewGetDoubleUnsafe(from.view, (int64_t)row));
    } else if (out->layout == LAYOUT_DECIMAL) {
        *item = VALUE_DECIMAL(read_decimal(from, row));
    } else if (out->layout == LAYOUT_BYTES) {
        struct ArrowBufferView bytes = ArrowArrayViewGetBytesUnsafe(from.view, (int64_t)row);
        *item = VALUE_BYTES(slice_of(bytes.data.data, (size_t)bytes.size_bytes));
    } else {
        int64_t stored = ArrowArrayViewGetIntUnsafe(from.view, (int64_t)row);
        unit_ratio ratio = ratio_of(from.schema, out->type->kind);
        *item = VALUE_INTEGER(0);
        if (stored % ratio.denominator != 0 ||
            __builtin_mul_overflow(stored / ratio.denominator, ratio.numerator, &item->integer) ||
            (out->layout == LAYOUT_INT32 && item->integer != (int32_t)item->integer))
            return fail(error, SERAC_INVALID, "%" PRId64 " of Arrow's format '%s' does not fit in %s", stored,
                        from.schema->format, type_text(out->type).text);
    }
    return SERAC_OK;
}

/* The elements of a row of any kind of list, or of a map. */
static void find_elements(source from, size_t row, size_t *first, size_t *count)
{
    const struct ArrowBufferView *buffers = from.view->buffer_views;
    size_t at = position_of(from, row);
    enum ArrowType type = from.view->storage_type;
    if (type == NANOARROW_TYPE_FIXED_SIZE_LIST) {
        *count = (size_t)from.view->layout.child_size_elements;
        *first = at * *count;
    } else if (type == NANOARROW_TYPE_LARGE_LIST || type == NANOARROW_TYPE_LARGE_LIST_VIEW) {
        const int64_t *offsets = buffers[1].data.as_int64;
        *first = (size_t)offsets[at];
        *count =
            (size_t)(type == NANOARROW_TYPE_LARGE_LIST ? offsets[at + 1] - offsets[at] : buffers[2].data.as_int64[at]);
    } else {
        const int32_t *offsets = buffers[1].data.as_int32;
        *first = (size_t)offsets[at];
        *count =
            (size_t)(type == NANOARROW_TYPE_LIST_VIEW ? buffers[2].data.as_int32[at] : offsets[at + 1] - offsets[at]);
    }
}

static serac_status append_children(builder *out, source from, size_t first, size_t count, serac_error *error)
{
    if (out->type->kind == TYPE_MAP) {
        from = child_of(from, 0);
        first = position_of(from, first);
    }
    for (size_t i = 0; i < out->child_count; i++) {
        serac_status status = append_rows(&out->children[i], child_of(from, i), first, count, error);
        TRY(error_prefix(error, status, "column %s", type_storage(out->type)->fields[i].name));
    }
    return SERAC_OK;
}

/* The general way, for every layout that differs from a vector's. */
static serac_status append_row(builder *out, source from, size_t row, serac_error *error)
{
    if (is_null(from, row)) {
        builder_append_null(out);
    } else if (from.view->dictionary) {
        int64_t code = ArrowArrayViewGetIntUnsafe(from.view, (int64_t)row);
        if (code < 0 || code >= from.view->dictionary->length)
            return fail(error, SERAC_INVALID, "code %" PRId64 " is outside its dictionary", code);
        return append_rows(out, (source){from.schema->dictionary, from.view->dictionary}, (size_t)code, 1, error);
    } else if (out->layout == LAYOUT_LIST) {
        size_t first;
        size_t count;
        find_elements(from, row, &first, &count);
        TRY(append_children(out, from, first, count, error));
        builder_end_row(out);
    } else {
        value item;
        TRY(read_primitive(out, from, row, &item, error));
        builder_append(out, item);
    }
    return SERAC_OK;
}

static bool has_same_width(const builder *out, source from)
{
    unit_ratio ratio = ratio_of(from.schema, out->type->kind);
    return out->width > 0 && from.view->layout.element_size_bits[1] == (int64_t)out->width * 8 &&
           ratio.numerator == ratio.denominator;
}

/* Copies whole ranges where Arrow's layout is a vector's; `*copied` is false where it is not. */
static serac_status copy_rows(builder *out, source from, size_t start, size_t count, bool *copied, serac_error *error)
{
    const struct ArrowBufferView *buffers = from.view->buffer_views;
    enum ArrowType type = from.view->storage_type;
    size_t at = position_of(from, start);
    *copied = true;
    if (out->layout == LAYOUT_STRUCT) {
        TRY(append_children(out, from, at, count, error));
    } else if (has_same_width(out, from)) {
        buffer_append(&out->data, buffers[1].data.as_uint8 + at * (size_t)out->width, count * (size_t)out->width);
    } else if (type == NANOARROW_TYPE_STRING || type == NANOARROW_TYPE_BINARY) {
        const int32_t *offsets = buffers[1].data.as_int32 + at;
        builder_append_offsets(out, offsets, count);
        if (offsets[count] > offsets[0])
            buffer_append(&out->data, buffers[2].data.as_uint8 + offsets[0], (size_t)(offsets[count] - offsets[0]));
    } else if ((type == NANOARROW_TYPE_LIST || type == NANOARROW_TYPE_MAP) && from.view->null_count == 0) {
        const int32_t *offsets = buffers[1].data.as_int32 + at;
        builder_append_offsets(out, offsets, count);
        TRY(append_children(out, from, (size_t)offsets[0], (size_t)(offsets[count] - offsets[0]), error));
    } else {
        *copied = false;
        return SERAC_OK;
    }
    end_rows(out, from, start, count);
    return SERAC_OK;
}

static serac_status append_rows(builder *out, source from, size_t start, size_t count, serac_error *error)
{
    bool copied = false;
    if (count > 0 && !from.view->dictionary)
        TRY(copy_rows(out, from, start, count, &copied, error));
    for (size_t i = 0; !copied && i < count; i++)
        TRY(append_row(out, from, start + i, error));
    return SERAC_OK;
}

/* What Arrow's layouts cannot enforce, and other engines could not read back. */
static serac_status check_values(const data_type *type, const vector *column, serac_error *error)
{
    if (type->kind == TYPE_STRING && !utf8_is_valid(slice_of(column->data, (size_t)column->offsets[column->length]))) {
        for (size_t row = 0; row < column->length; row++) {
            if (!vector_is_null(column, row) && !utf8_is_valid(vector_bytes(column, row)))
                return fail(error, SERAC_INVALID, "a string is not UTF-8");
        }
    }
    int128 bound = decimal_power_of_ten(type->precision);
    for (size_t row = 0; type->kind == TYPE_DECIMAL && row < column->length; row++) {
        int128 unscaled = ((const int128 *)column->data)[row];
        if ((unscaled >= bound || unscaled <= -bound) && !vector_is_null(column, row))
            return fail(error, SERAC_INVALID, "a value has too many digits for %s", type_text(type).text);
    }
    for (size_t i = 0; i < type->field_count; i++)
        TRY(error_prefix(error, check_values(type->fields[i].type, column->children[i], error), "column %s",
                         type->fields[i].name));
    return SERAC_OK;
}

static serac_status import_range(source from, const data_type *type, size_t start, size_t count, vector **column,
                                 serac_error *error)
{
    builder rows;
    vector *made = NULL;
    serac_status status = builder_init(&rows, type, error);
    if (status == SERAC_OK)
        status = append_rows(&rows, from, start, count, error);
    if (status == SERAC_OK)
        status = builder_finish(&rows, &made, error);
    if (status == SERAC_OK)
        status = check_values(type, made, error);
    builder_free(&rows);
    return vector_hand_over(status, made, column);
}

/* Polars gives an array of the null type a buffer, which holds nothing and which nanoarrow refuses. */
static void drop_buffers_of_nulls(const struct ArrowSchema *schema, const struct ArrowArray *parent)
{
    for (int64_t i = 0; i < MIN(schema->n_children, parent->n_children) && parent->children && parent->children[i];
         i++) {
        if (strcmp(schema->children[i]->format, "n") == 0)
            parent->children[i]->n_buffers = 0;
        drop_buffers_of_nulls(schema->children[i], parent->children[i]);
    }
}

/* The caller resets `view`, even on failure. */
static serac_status view_array(const struct ArrowSchema *schema, const struct ArrowArray *array,
                               struct ArrowArrayView *view, serac_error *error)
{
    struct ArrowError problem = {""};
    drop_buffers_of_nulls(schema, array);
    ArrowArrayViewInitFromType(view, NANOARROW_TYPE_UNINITIALIZED);
    if (ArrowArrayViewInitFromSchema(view, schema, &problem) != 0 ||
        ArrowArrayViewSetArray(view, array, &problem) != 0 ||
        ArrowArrayViewValidate(view, NANOARROW_VALIDATION_LEVEL_FULL, &problem) != 0)
        return fail(error, SERAC_INVALID, "invalid Arrow array: %s", problem.message);
    return SERAC_OK;
}

serac_status arrow_import_vector(const struct ArrowSchema *schema, const data_type *type,
                                 const struct ArrowArray *array, vector **column, serac_error *error)
{
    struct ArrowArrayView view;
    serac_status status = view_array(schema, array, &view, error);
    if (status == SERAC_OK)
        status = import_range((source){schema, &view}, type, 0, (size_t)array->length, column, error);
    ArrowArrayViewReset(&view);
    return status;
}

/* About what the whole array takes once it is imported, which decodes its dictionaries. */
static double flat_size(const struct ArrowArrayView *view)
{
    double bytes = 0;
    for (size_t i = 0; i < COUNT_OF(view->buffer_views); i++)
        bytes += (double)view->buffer_views[i].size_bytes;
    for (int32_t i = 0; i < view->n_variadic_buffers; i++)
        bytes += (double)view->variadic_buffer_sizes[i];
    for (int64_t i = 0; i < view->n_children; i++)
        bytes += flat_size(view->children[i]);
    if (view->dictionary)
        bytes += flat_size(view->dictionary) * (double)view->length / (double)MAX(view->dictionary->length, 1);
    return bytes * (double)view->length / (double)MAX(view->offset + view->length, 1);
}

serac_status arrow_import_next_batch(const struct ArrowSchema *schema, const struct ArrowArrayView *view,
                                     const data_type *type, size_t *next_row, vector **batch, serac_error *error)
{
    size_t start = *next_row;
    size_t left = (size_t)view->length - start;
    size_t target = MAX(BATCH_TARGET_BYTES, BATCH_COLUMN_BYTES * type->field_count);
    size_t usual = batch_rows_by_average(target, flat_size(view), view->length);
    size_t count = left > 2 * usual ? usual : left; /* a little more than is usual is not worth cutting */
    *next_row += count;
    vector *made;
    TRY(import_range((source){schema, view}, type, start, count, &made, error));
    serac_status status = made->null_count ? fail(error, SERAC_INVALID, "a whole row of the input is null") : SERAC_OK;
    return vector_hand_over(status, made, batch);
}

typedef struct imported_stream {
    batch_stream base;
    arena arena;
    struct ArrowArrayStream arrays;
    struct ArrowSchema schema;
    struct ArrowArray array;
    struct ArrowArrayView view;
    size_t next_row;
    bool ended;
} imported_stream;

static serac_status fail_stream(imported_stream *stream, int number, serac_error *error)
{
    const char *message = stream->arrays.get_last_error(&stream->arrays);
    return fail(error, SERAC_INVALID, "the Arrow stream failed: %s", message && *message ? message : strerror(number));
}

static void drop_array(imported_stream *stream)
{
    ArrowArrayViewReset(&stream->view);
    if (stream->array.release)
        ArrowArrayRelease(&stream->array);
    stream->array.length = 0;
    stream->next_row = 0;
}

static serac_status imported_next(batch_stream *base, vector **batch, serac_error *error)
{
    imported_stream *stream = (imported_stream *)base;
    while (!stream->ended && stream->next_row >= (size_t)stream->array.length) {
        drop_array(stream);
        int number = stream->arrays.get_next(&stream->arrays, &stream->array);
        if (number != 0)
            return fail_stream(stream, number, error);
        stream->ended = !stream->array.release;
        if (!stream->ended)
            TRY(view_array(&stream->schema, &stream->array, &stream->view, error));
    }
    if (stream->ended)
        return SERAC_OK;
    return arrow_import_next_batch(&stream->schema, &stream->view, base->type, &stream->next_row, batch, error);
}

static void imported_close(batch_stream *base)
{
    imported_stream *stream = (imported_stream *)base;
    drop_array(stream);
    if (stream->schema.release)
        ArrowSchemaRelease(&stream->schema);
    ArrowArrayStreamRelease(&stream->arrays);
    arena_free(&stream->arena);
    memory_free(stream);
}

static serac_status read_schema(imported_stream *stream, serac_error *error)
{
    int number = stream->arrays.get_schema(&stream->arrays, &stream->schema);
    if (number != 0)
        return fail_stream(stream, number, error);
    TRY(arrow_import_type(&stream->arena, &stream->schema, &stream->base.type, error));
    if (stream->base.type->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "the Arrow stream holds %s values, not rows",
                    type_text(stream->base.type).text);
    return SERAC_OK;
}

serac_status arrow_import_stream(struct ArrowArrayStream *source, batch_stream **stream, serac_error *error)
{
    if (!source || !source->release)
        return fail(error, SERAC_INVALID, "the Arrow stream is missing or already released");
    imported_stream *made = memory_new(imported_stream, 1);
    if (!made) {
        ArrowArrayStreamRelease(source);
        return fail_no_memory(error);
    }
    made->base = (batch_stream){.next = imported_next, .close = imported_close};
    ArrowArrayStreamMove(source, &made->arrays);
    serac_status status = read_schema(made, error);
    if (status == SERAC_OK)
        *stream = &made->base;
    else
        imported_close(&made->base);
    return status;
}
