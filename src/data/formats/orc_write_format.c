/* ORC behind the interface of write_format.h, with the write.orc.* properties. */
#include "base/limits.h"
#include "base/text.h"
#include "data/formats/summary_metrics.h"
#include "data/formats/write_format.h"
#include "orc/writer.h"

#define DEFAULT_STRIPE_BYTES (64 << 20)
#define COMPRESSION_BLOCK_BYTES (256 << 10)

static const struct {
    const char *name;
    codec_kind codec;
} codec_names[] = {
    {"zlib", CODEC_DEFLATE}, {"zstd", CODEC_ZSTD}, {"snappy", CODEC_SNAPPY}, {"lz4", CODEC_LZ4}, {"none", CODEC_NONE},
};

static serac_status read_compression(const properties *settings, orc_compression *compression, serac_error *error)
{
    static const char key[] = "write.orc.compression-codec";
    const char *strategy = properties_get(settings, "write.orc.compression-strategy", "speed");
    const char *name = properties_get(settings, key, "zlib");
    int level = text_is_word(slice_from_string(strategy), "speed") ? 1 : CODEC_DEFAULT_LEVEL;
    for (size_t i = 0; i < COUNT_OF(codec_names); i++) {
        *compression = (orc_compression){codec_names[i].codec, level, COMPRESSION_BLOCK_BYTES};
        if (text_is_word(slice_from_string(name), codec_names[i].name))
            return SERAC_OK;
    }
    return fail(error, SERAC_UNSUPPORTED, "%s is '%s', but must be zlib, zstd, snappy, lz4 or none", key, name);
}

static serac_status prepare(arena *arena, const format_request *request, format_plan *plan, serac_error *error)
{
    static const char stripe_key[] = "write.orc.stripe-size-bytes";
    static const char bloom_key[] = "write.orc.bloom.filter.columns";
    int64_t stripe_size;
    TRY(properties_get_integer(request->properties, stripe_key, DEFAULT_STRIPE_BYTES, &stripe_size, error));
    if (stripe_size <= 0)
        return fail(error, SERAC_INVALID, "%s must be more than 0", stripe_key);
    if (*properties_get(request->properties, bloom_key, ""))
        return fail(error, SERAC_UNSUPPORTED, "%s is set, but serac writes no ORC bloom filters", bloom_key);
    orc_write_plan *prepared = arena_new(arena, orc_write_plan, 1);
    TRY_ALLOC(prepared, error);
    prepared->metadata = request->metadata;
    *plan = (format_plan){prepared, (size_t)MIN(stripe_size, LIMIT_BLOCK_BYTES / 2)};
    TRY(read_compression(request->properties, &prepared->compression, error));
    return orc_schema_plan(arena, request->type, &prepared->columns, error);
}

static serac_status encoder_new(const format_plan *plan, void **encoder, serac_error *error)
{
    orc_encoder *made;
    TRY(orc_encoder_new(plan->state, &made, error));
    *encoder = made;
    return SERAC_OK;
}

static serac_status encoder_add(void *encoder, vector *batch, size_t start, size_t count, size_t expected_rows,
                                serac_error *error)
{
    (void)expected_rows;
    return orc_encoder_add(encoder, batch, start, count, error);
}

static size_t encoder_size(const void *encoder)
{
    return orc_encoder_size(encoder);
}

static serac_status encoder_finish(void *encoder, format_segment *segment, serac_error *error)
{
    orc_encoded_stripe *stripe;
    TRY(orc_encoder_finish(encoder, &stripe, error));
    *segment = (format_segment){stripe, stripe->bytes.size};
    return SERAC_OK;
}

static void encoder_free(void *encoder)
{
    orc_encoder_free(encoder);
}

static void segment_free(void *segment)
{
    orc_encoded_stripe_free(segment);
}

static serac_status file_new(const format_plan *plan, output_file *output, void **file, serac_error *error)
{
    orc_writer *made;
    TRY(orc_writer_new(plan->state, output, &made, error));
    *file = made;
    return SERAC_OK;
}

static serac_status file_append(void *file, const void *segment, serac_error *error)
{
    return orc_writer_append(file, segment, error);
}

static serac_status file_finish(void *file, arena *arena, data_file *described, serac_error *error)
{
    orc_writer *writer = file;
    TRY(orc_writer_finish(writer, error));
    column_metrics_list metrics = {0};
    for (size_t i = 0; i < writer->plan->columns.count; i++) {
        const orc_column *column = &writer->plan->columns.items[i];
        if (!column->repeated && !type_is_nested(column->field->type) && column->field->id != FIELD_NO_ID)
            TRY(metrics_add_summary(arena, &metrics, column->field, &writer->totals[i].summary, writer->row_count,
                                    writer->totals[i].size, error));
    }
    described->metrics = metrics.items;
    described->metric_count = metrics.count;
    described->split_offset_count = writer->stripe_offsets.count;
    described->split_offsets =
        arena_copy(arena, writer->stripe_offsets.items, writer->stripe_offsets.count * sizeof(int64_t));
    TRY_ALLOC(described->split_offsets, error);
    return SERAC_OK;
}

static void file_free(void *file)
{
    orc_writer_free(file);
}

const write_format orc_write_format = {
    .extension = "orc",
    .prepare = prepare,
    .encoder_new = encoder_new,
    .encoder_add = encoder_add,
    .encoder_size = encoder_size,
    .encoder_finish = encoder_finish,
    .encoder_free = encoder_free,
    .segment_free = segment_free,
    .file_new = file_new,
    .file_append = file_append,
    .file_finish = file_finish,
    .file_free = file_free,
};
