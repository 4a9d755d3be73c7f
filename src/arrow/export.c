#include "arrow/export.h"

#include <errno.h>
#include <stdio.h>

#include <nanoarrow/nanoarrow.h>

#include "arrow/select.h"
#include "base/json.h"
#include "base/memory.h"

/* ---- Types. nanoarrow's builders fail only for want of memory, so these functions give false for that. */

static const struct {
    const char *format;
    const char *extension;
} arrow_types[] = {
    [TYPE_UNKNOWN] = {"n"},
    [TYPE_BOOLEAN] = {"b"},
    [TYPE_INT] = {"i"},
    [TYPE_LONG] = {"l"},
    [TYPE_FLOAT] = {"f"},
    [TYPE_DOUBLE] = {"g"},
    [TYPE_DATE] = {"tdD"},
    [TYPE_TIME] = {"ttu"},
    [TYPE_TIMESTAMP] = {"tsu:"},
    [TYPE_TIMESTAMPTZ] = {"tsu:UTC"},
    [TYPE_TIMESTAMP_NS] = {"tsn:"},
    [TYPE_TIMESTAMPTZ_NS] = {"tsn:UTC"},
    [TYPE_STRING] = {"u"},
    [TYPE_UUID] = {"w:16", "arrow.uuid"},
    [TYPE_BINARY] = {"z"},
    [TYPE_GEOMETRY] = {"z", "geoarrow.wkb"},
    [TYPE_GEOGRAPHY] = {"z", "geoarrow.wkb"},
    [TYPE_VARIANT] = {"+s", "arrow.parquet.variant"},
    [TYPE_STRUCT] = {"+s"},
    [TYPE_LIST] = {"+l"},
    [TYPE_MAP] = {"+m"},
};

static bool set_format(struct ArrowSchema *schema, const data_type *type)
{
    char format[32];
    if (arrow_narrow_width(type))
        snprintf(format, sizeof format, "%s", type->refinement == REFINED_TINYINT ? "c" : "s");
    else if (type->refinement == REFINED_DAY_TIME)
        snprintf(format, sizeof format, "tDu");
    else if (type->kind == TYPE_DECIMAL)
        snprintf(format, sizeof format, "d:%d,%d", type->precision, type->scale);
    else if (type->kind == TYPE_FIXED)
        snprintf(format, sizeof format, "w:%d", type->length);
    else
        snprintf(format, sizeof format, "%s", arrow_types[type->kind].format);
    return ArrowSchemaSetFormat(schema, format) == 0;
}

static void append_extension_metadata(buffer *out, const data_type *type)
{
    if (type->kind != TYPE_GEOMETRY && type->kind != TYPE_GEOGRAPHY)
        return;
    json_t *object = json_pack("{ss}", "crs", type->crs ? type->crs : "OGC:CRS84");
    if (type->kind == TYPE_GEOGRAPHY)
        json_put(&object, "edges", json_string(type->algorithm ? type->algorithm : "spherical"));
    json_append(out, object);
    json_decref(object);
}

static bool put_metadata(struct ArrowBuffer *metadata, const char *key, const char *text)
{
    return text && ArrowMetadataBuilderAppend(metadata, ArrowCharView(key), ArrowCharView(text)) == 0;
}

static bool set_metadata(struct ArrowSchema *schema, const field *column)
{
    char id[16];
    snprintf(id, sizeof id, "%d", column->id);
    const char *extension = arrow_types[column->type->kind].extension;
    buffer details = {0};
    append_extension_metadata(&details, column->type);

    struct ArrowBuffer metadata;
    ArrowBufferInit(&metadata);
    bool done = (column->id < 0 || put_metadata(&metadata, "PARQUET:field_id", id)) &&
                (!column->doc || put_metadata(&metadata, "doc", column->doc)) &&
                (!extension || (put_metadata(&metadata, "ARROW:extension:name", extension) &&
                                put_metadata(&metadata, "ARROW:extension:metadata", buffer_string(&details)))) &&
                ArrowSchemaSetMetadata(schema, (const char *)metadata.data) == 0;
    ArrowBufferReset(&metadata);
    buffer_free(&details);
    return done;
}

static bool describe(struct ArrowSchema *schema, const field *column)
{
    ArrowSchemaInit(schema);
    schema->flags = column->required && column->type->kind != TYPE_UNKNOWN ? 0 : ARROW_FLAG_NULLABLE;
    if (!set_format(schema, column->type) || ArrowSchemaSetName(schema, column->name ? column->name : "") != 0 ||
        !set_metadata(schema, column))
        return false;

    const data_type *type = type_storage(column->type);
    if (type->kind == TYPE_MAP) {
        field pair[] = {type->fields[0], type->fields[1]};
        pair[0].required = true;
        data_type entry = {.kind = TYPE_STRUCT, .fields = pair, .field_count = COUNT_OF(pair)};
        return ArrowSchemaAllocateChildren(schema, 1) == 0 &&
               describe(schema->children[0], &(field){FIELD_NO_ID, "entries", &entry, true});
    }
    bool done = ArrowSchemaAllocateChildren(schema, (int64_t)type->field_count) == 0;
    for (size_t i = 0; done && i < type->field_count; i++)
        done = describe(schema->children[i], &type->fields[i]);
    return done;
}

serac_status arrow_export_type(const data_type *type, struct ArrowSchema *schema, serac_error *error)
{
    if (describe(schema, &(field){FIELD_NO_ID, "", type, type->kind == TYPE_STRUCT}))
        return SERAC_OK;
    ArrowSchemaRelease(schema);
    return fail_no_memory(error);
}

/* ---- Arrays. Each has its own reference, because a consumer may move a child out and release its parent. */

typedef struct exported_array {
    vector *column;
    void *narrowed; /* or NULL */
    const void *buffers[3];
    struct ArrowArray children[]; /* followed by a pointer to each */
} exported_array;

static void release_array(struct ArrowArray *array)
{
    exported_array *held = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) {
        if (held->children[i].release)
            ArrowArrayRelease(&held->children[i]);
    }
    vector_release(held->column);
    memory_free(held->narrowed);
    memory_free(held);
    array->release = NULL;
}

void arrow_narrow(const vector *column, size_t width, void *out)
{
    for (size_t i = 0; i < column->length; i++)
        memcpy((uint8_t *)out + i * width, (const int32_t *)column->data + i, width);
}

/* Arrow has a struct of entries between a map and its keys and values, which `as_entries` asks for. `type` may be NULL,
 * and then has no refinements. */
static bool share(vector *column, const data_type *type, bool as_entries, struct ArrowArray *array)
{
    bool is_map = column->kind == TYPE_MAP && !as_entries;
    size_t child_count = is_map ? 1 : column->child_count;
    exported_array *held = memory_zeroed(1, sizeof *held + child_count * (sizeof(struct ArrowArray) + sizeof(void *)));
    if (!held)
        return false;
    held->column = vector_retain(column);
    *array = (struct ArrowArray){.length = (int64_t)(as_entries ? column->children[0] : column)->length,
                                 .null_count = as_entries ? 0 : (int64_t)column->null_count,
                                 .n_buffers = column->layout == LAYOUT_NULL ? 0 : 1,
                                 .buffers = held->buffers,
                                 .n_children = (int64_t)child_count,
                                 .children = (struct ArrowArray **)(held->children + child_count),
                                 .release = release_array,
                                 .private_data = held};
    held->buffers[0] = as_entries ? NULL : column->validity;
    if (column->offsets && !as_entries)
        held->buffers[array->n_buffers++] = column->offsets;
    if (column->layout != LAYOUT_NULL && column->layout < LAYOUT_STRUCT)
        held->buffers[array->n_buffers++] = column->data;
    size_t width = type ? arrow_narrow_width(type) : 0;
    if (width) {
        held->buffers[1] = held->narrowed = memory_alloc(column->length * width + 1);
        if (!held->narrowed) {
            release_array(array);
            return false;
        }
        arrow_narrow(column, width, held->narrowed);
    }

    for (size_t i = 0; i < child_count; i++) {
        array->children[i] = &held->children[i];
        const data_type *inner = is_map || !type ? type : type_storage(type)->fields[i].type;
        if (!share(is_map ? column : column->children[i], inner, is_map, &held->children[i])) {
            release_array(array);
            return false;
        }
    }
    return true;
}

static serac_status export_typed(vector *column, const data_type *type, struct ArrowArray *array, serac_error *error)
{
    vector *flat;
    TRY(vector_flatten(column, &flat, error));
    bool shared = share(flat, type, false, array);
    vector_release(flat);
    return shared ? SERAC_OK : fail_no_memory(error);
}

serac_status arrow_export_vector(vector *column, struct ArrowArray *array, serac_error *error)
{
    return export_typed(column, NULL, array, error);
}

/* ---- Streams. */

typedef struct exported_stream {
    batch_stream *batches;
    serac_error failure; /* kept, so that a failed stream never seems to have ended */
} exported_stream;

static int errno_of(serac_status status)
{
    switch (status) {
    case SERAC_OK:
        return 0;
    case SERAC_NO_MEMORY:
        return ENOMEM;
    case SERAC_INVALID:
        return EINVAL;
    case SERAC_CANCELLED:
        return ECANCELED;
    default:
        return EIO;
    }
}

static int stream_get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    exported_stream *held = stream->private_data;
    return errno_of(arrow_export_type(held->batches->type, schema, &held->failure));
}

static int stream_get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    exported_stream *held = stream->private_data;
    vector *batch = NULL;
    array->release = NULL;
    if (held->failure.status == SERAC_OK)
        held->failure.status = stream_next(held->batches, &batch, &held->failure);
    if (held->failure.status == SERAC_OK && batch)
        held->failure.status = export_typed(batch, held->batches->type, array, &held->failure);
    vector_release(batch);
    return errno_of(held->failure.status);
}

static const char *stream_get_last_error(struct ArrowArrayStream *stream)
{
    const exported_stream *held = stream->private_data;
    return held->failure.status == SERAC_OK ? NULL : held->failure.message;
}

static void stream_release(struct ArrowArrayStream *stream)
{
    exported_stream *held = stream->private_data;
    stream_close(held->batches);
    memory_free(held);
    stream->release = NULL;
}

serac_status arrow_export_stream(batch_stream *stream, struct ArrowArrayStream *exported, serac_error *error)
{
    exported_stream *held = memory_new(exported_stream, 1);
    if (!held) {
        stream_close(stream);
        return fail_no_memory(error);
    }
    held->batches = stream;
    *exported =
        (struct ArrowArrayStream){stream_get_schema, stream_get_next, stream_get_last_error, stream_release, held};
    return SERAC_OK;
}

batch_stream *arrow_unexport_stream(struct ArrowArrayStream *exported)
{
    exported_stream *held = exported->private_data;
    batch_stream *batches = held->batches;
    held->batches = NULL;
    stream_release(exported);
    return batches;
}
