/* Avro behind the interface of write_format.h, with the write.avro.* properties. A segment is a run of blocks. */
#include "arrow/select.h"
#include "avro/container.h"
#include "avro/datum.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/formats/summary_metrics.h"
#include "data/formats/write_format.h"
#include "metadata/table_properties.h"

#define SEGMENT_BYTES ((size_t)8 << 20)

typedef struct avro_plan {
    field row;
    avro_writer_options options;
    uint8_t sync[AVRO_SYNC_SIZE];
    LIST(const field *) measured; /* the primitives that are in no list or map, depth first */
} avro_plan;

/* An encoder, a segment and a file are each some rows with their summaries. */
typedef struct avro_rows {
    const avro_plan *plan;
    avro_writer blocks;  /* of an encoder or a segment */
    output_file *output; /* of a file */
    int64_t row_count;
    column_summary *summaries;
} avro_rows;

static bool list_measured(arena *arena, const field *column, avro_plan *plan)
{
    if (!type_is_nested(column->type))
        return list_push(arena, &plan->measured, column);
    for (size_t i = 0; column->type->kind == TYPE_STRUCT && i < column->type->field_count; i++) {
        if (!list_measured(arena, &column->type->fields[i], plan))
            return false;
    }
    return true;
}

static serac_status prepare_header(arena *arena, const format_request *request, avro_writer_options *options,
                                   serac_error *error)
{
    avro_metadata *metadata = arena_new(arena, avro_metadata, request->metadata.count);
    TRY_ALLOC(metadata, error);
    for (size_t i = 0; i < request->metadata.count; i++)
        metadata[i] =
            (avro_metadata){request->metadata.items[i].key, slice_from_string(request->metadata.items[i].value)};
    options->metadata = metadata;
    options->metadata_count = request->metadata.count;
    buffer schema = {0};
    avro_schema_append(&schema, request->type, "table");
    const char *text = buffer_finish(&schema, arena);
    TRY_ALLOC(text, error);
    options->schema = slice_from_string(text);
    return SERAC_OK;
}

static serac_status prepare(arena *arena, const format_request *request, format_plan *plan, serac_error *error)
{
    avro_plan *prepared = arena_new(arena, avro_plan, 1);
    TRY_ALLOC(prepared, error);
    *plan = (format_plan){prepared, SEGMENT_BYTES};
    prepared->row = (field){FIELD_NO_ID, "", request->type, true};
    TRY_ALLOC(list_measured(arena, &prepared->row, prepared), error);
    int64_t level;
    TRY(properties_get_integer(request->properties, "write.avro.compression-level", CODEC_DEFAULT_LEVEL, &level,
                               error));
    prepared->options.level = (int)MAX(MIN(level, INT32_MAX), INT32_MIN);
    slice codec = slice_from_string(table_property_text(request->properties, PROPERTY_AVRO_COMPRESSION));
    TRY(avro_codec_parse(codec, &prepared->options.codec, error));
    TRY(prepare_header(arena, request, &prepared->options, error));
    return random_bytes(prepared->sync, AVRO_SYNC_SIZE, error);
}

static void rows_free(void *state)
{
    avro_rows *rows = state;
    if (!rows)
        return;
    for (size_t i = 0; rows->summaries && i < rows->plan->measured.count; i++)
        column_summary_free(&rows->summaries[i]);
    memory_free(rows->summaries);
    avro_writer_free(&rows->blocks);
    memory_free(rows);
}

static avro_rows *rows_new(const avro_plan *plan)
{
    avro_rows *rows = memory_new(avro_rows, 1);
    if (!rows)
        return NULL;
    rows->plan = plan;
    avro_writer_init(&rows->blocks, &plan->options, plan->sync);
    rows->summaries = memory_new(column_summary, plan->measured.count);
    if (rows->summaries)
        return rows;
    rows_free(rows);
    return NULL;
}

static serac_status encoder_new(const format_plan *plan, void **encoder, serac_error *error)
{
    TRY_ALLOC(*encoder = rows_new(plan->state), error);
    return SERAC_OK;
}

/* `*next` steps through the summaries as list_measured() did through the fields. */
static serac_status measure(const data_type *type, vector *column, column_summary **next, serac_error *error)
{
    if (!type_is_nested(type))
        return column_summary_add((*next)++, type, column, error);
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && type->kind == TYPE_STRUCT && i < type->field_count; i++) {
        vector *child;
        TRY(vector_descend(column, &i, 1, &child, error));
        status = measure(type->fields[i].type, child, next, error);
        vector_release(child);
    }
    return status;
}

static serac_status encode_rows(avro_rows *encoder, vector *rows, arena *scratch, serac_error *error)
{
    for (size_t row = 0; row < rows->length; row++, arena_reset(scratch)) {
        value record;
        TRY_ALLOC(vector_value(scratch, rows, row, &record), error);
        avro_append_value(&encoder->blocks.records, &encoder->plan->row, &record);
        TRY(avro_writer_end_record(&encoder->blocks, error));
    }
    encoder->row_count += (int64_t)rows->length;
    return measure(encoder->plan->row.type, rows, &(column_summary *){encoder->summaries}, error);
}

static serac_status encoder_add(void *encoder, vector *batch, size_t start, size_t count, size_t expected_rows,
                                serac_error *error)
{
    (void)expected_rows;
    vector *rows;
    TRY(vector_slice(batch, start, count, &rows, error));
    arena scratch = {0};
    serac_status status = encode_rows(encoder, rows, &scratch, error);
    arena_free(&scratch);
    vector_release(rows);
    return status;
}

static size_t encoder_size(const void *encoder)
{
    const avro_writer *blocks = &((const avro_rows *)encoder)->blocks;
    return blocks->pending.size + blocks->records.size;
}

/* The segment and the encoder trade their contents. */
static serac_status encoder_finish(void *state, format_segment *segment, serac_error *error)
{
    avro_rows *encoder = state;
    TRY(avro_writer_end_block(&encoder->blocks, error));
    avro_rows *finished = rows_new(encoder->plan);
    TRY_ALLOC(finished, error);
    avro_rows empty = *finished;
    *finished = *encoder;
    *encoder = empty;
    *segment = (format_segment){finished, finished->blocks.pending.size};
    return SERAC_OK;
}

static serac_status file_new(const format_plan *plan, output_file *output, void **file, serac_error *error)
{
    const avro_plan *prepared = plan->state;
    buffer header = {0};
    avro_append_header(&header, &prepared->options, prepared->sync);
    serac_status status = header.failed ? fail_no_memory(error) : output_write(output, buffer_slice(&header), error);
    buffer_free(&header);
    TRY(status);
    avro_rows *rows = rows_new(prepared);
    TRY_ALLOC(rows, error);
    rows->output = output;
    *file = rows;
    return SERAC_OK;
}

static serac_status file_append(void *state, const void *segment, serac_error *error)
{
    avro_rows *file = state;
    const avro_rows *rows = segment;
    file->row_count += rows->row_count;
    for (size_t i = 0; i < file->plan->measured.count; i++)
        TRY(column_summary_merge(&file->summaries[i], file->plan->measured.items[i]->type, &rows->summaries[i], error));
    return output_write(file->output, buffer_slice(&rows->blocks.pending), error);
}

static serac_status file_finish(void *state, arena *arena, data_file *described, serac_error *error)
{
    const avro_rows *file = state;
    column_metrics_list metrics = {0};
    for (size_t i = 0; i < file->plan->measured.count; i++)
        TRY(metrics_add_summary(arena, &metrics, file->plan->measured.items[i], &file->summaries[i], file->row_count,
                                MANIFEST_NULL, error));
    described->metrics = metrics.items;
    described->metric_count = metrics.count;
    return SERAC_OK;
}

const write_format avro_write_format = {
    .extension = "avro",
    .prepare = prepare,
    .encoder_new = encoder_new,
    .encoder_add = encoder_add,
    .encoder_size = encoder_size,
    .encoder_finish = encoder_finish,
    .encoder_free = rows_free,
    .segment_free = rows_free,
    .file_new = file_new,
    .file_append = file_append,
    .file_finish = file_finish,
    .file_free = rows_free,
};
