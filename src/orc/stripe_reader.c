/* Finds and fetches a stripe's streams. column_reader.c decodes them. */
#include "orc/stripe_reader.h"

#include "orc/protobuf.h"

typedef struct stripe_plan {
    const orc_stripe *stripe;
    int64_t next_offset; /* within the stripe */
    size_t next_encoding;
    LIST(read_range) ranges;
    LIST(orc_input *) inputs; /* of each range */
} stripe_plan;

/* The first three fields of a Stream or a ColumnEncoding. */
static serac_status read_numbers(slice message, uint64_t numbers[4], serac_error *error)
{
    memset(numbers, 0, 4 * sizeof *numbers);
    proto_reader in = proto_open(message);
    while (proto_next(&in)) {
        if (in.field < 4)
            numbers[in.field] = in.number;
    }
    return proto_check(&in, "stripe footer", error);
}

static serac_status plan_stream(orc_stripe_reader *reader, stripe_plan *plan, slice message, serac_error *error)
{
    uint64_t stream[4];
    TRY(read_numbers(message, stream, error));
    if (stream[STREAM_LENGTH] > (uint64_t)(plan->stripe->streams_length - plan->next_offset))
        return fail(error, SERAC_CORRUPT, "a stream runs past the end of its stripe");
    read_range range = {plan->stripe->offset + plan->next_offset, stream[STREAM_LENGTH], NULL};
    plan->next_offset += (int64_t)range.size;
    if (stream[STREAM_KIND] >= ORC_STREAM_KINDS || stream[STREAM_COLUMN] >= reader->file->columns.count ||
        range.size == 0 || !reader->columns[stream[STREAM_COLUMN]].wanted)
        return SERAC_OK;
    orc_column_state *column = &reader->columns[stream[STREAM_COLUMN]];
    column->has_present |= stream[STREAM_KIND] == ORC_PRESENT;
    TRY_ALLOC(list_push(&reader->arena, &plan->ranges, range), error);
    TRY_ALLOC(list_push(&reader->arena, &plan->inputs, &column->streams[stream[STREAM_KIND]].input), error);
    return SERAC_OK;
}

static serac_status plan_encoding(orc_stripe_reader *reader, stripe_plan *plan, slice message, serac_error *error)
{
    uint64_t encoding[4];
    TRY(read_numbers(message, encoding, error));
    if (encoding[ENCODING_KIND] > ORC_DICTIONARY_V2)
        return fail(error, SERAC_UNSUPPORTED, "ORC encoding %" PRIu64 " is not supported", encoding[ENCODING_KIND]);
    if (plan->next_encoding < reader->file->columns.count) {
        reader->columns[plan->next_encoding].encoding = (orc_encoding)encoding[ENCODING_KIND];
        reader->columns[plan->next_encoding++].dictionary_size = encoding[ENCODING_DICTIONARY_SIZE];
    }
    return SERAC_OK;
}

static serac_status read_footer(orc_stripe_reader *reader, stripe_plan *plan, serac_error *error)
{
    size_t size = (size_t)plan->stripe->footer_length;
    uint8_t *stored = arena_alloc(&reader->arena, size);
    TRY_ALLOC(stored, error);
    TRY(input_read(reader->file->input, plan->stripe->offset + plan->stripe->streams_length, size, stored, error));
    slice message;
    TRY(orc_file_unpack(reader->file, slice_of(stored, size), &reader->arena, &message, error));
    proto_reader in = proto_open(message);
    while (proto_next(&in)) {
        if (in.field == STRIPE_FOOTER_STREAMS)
            TRY(plan_stream(reader, plan, in.bytes, error));
        else if (in.field == STRIPE_FOOTER_COLUMNS)
            TRY(plan_encoding(reader, plan, in.bytes, error));
        else if (in.field == STRIPE_FOOTER_TIME_ZONE)
            TRY_ALLOC(reader->zone_name = arena_string(&reader->arena, in.bytes), error);
    }
    in.malformed |= plan->next_encoding < reader->file->columns.count;
    return proto_check(&in, "stripe footer", error);
}

/* Streams that touch are fetched as one range. */
static serac_status fetch_streams(orc_stripe_reader *reader, stripe_plan *plan, serac_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < plan->ranges.count; i++)
        total += plan->ranges.items[i].size;
    uint8_t *next = arena_alloc(&reader->arena, total + BUFFER_PADDING);
    TRY_ALLOC(next, error);
    read_range *merged = plan->ranges.items;
    size_t count = 0;
    for (size_t i = 0; i < plan->ranges.count; i++) {
        read_range range = {plan->ranges.items[i].offset, plan->ranges.items[i].size, next};
        plan->inputs.items[i]->stored = cursor_of(slice_of(next, range.size));
        next += range.size;
        if (count > 0 && merged[count - 1].offset + (int64_t)merged[count - 1].size == range.offset)
            merged[count - 1].size += range.size;
        else
            merged[count++] = range;
    }
    read_batch *batch;
    TRY(input_submit(reader->file->input, merged, count, &batch, error));
    return input_wait(batch, error);
}

static void prepare_streams(orc_stripe_reader *reader, orc_column_state *column, orc_kind kind)
{
    bool is_text = kind == ORC_STRING || kind == ORC_VARCHAR || kind == ORC_CHAR;
    for (orc_run_reader *stream = column->streams; stream < column->streams + ORC_STREAM_KINDS; stream++) {
        stream->input.compression = &reader->file->compression;
        stream->input.codecs = &reader->codecs;
        stream->kind = column->encoding >= ORC_DIRECT_V2 ? ORC_RUNS_V2 : ORC_RUNS_V1;
    }
    column->streams[ORC_PRESENT].kind = ORC_RUNS_OF_BYTES;
    if (kind == ORC_BOOLEAN || kind == ORC_BYTE)
        column->streams[ORC_DATA].kind = ORC_RUNS_OF_BYTES;
    column->streams[ORC_DATA].is_signed = !is_text;
    column->streams[ORC_SECONDARY].is_signed = kind == ORC_DECIMAL;
}

serac_status orc_stripe_open(orc_stripe_reader *reader, const orc_file *file, size_t stripe, const bool *wanted,
                             serac_error *error)
{
    *reader = (orc_stripe_reader){.file = file, .zone_name = ""};
    TRY_ALLOC(reader->columns = arena_new(&reader->arena, orc_column_state, file->columns.count), error);
    for (size_t i = 0; i < file->columns.count; i++)
        reader->columns[i].wanted = wanted[i];
    stripe_plan plan = {.stripe = &file->stripes.items[stripe]};
    TRY(read_footer(reader, &plan, error));
    bool needs_zone = false;
    for (size_t i = 0; i < file->columns.count; i++) {
        prepare_streams(reader, &reader->columns[i], file->columns.items[i].kind);
        needs_zone |= wanted[i] && file->columns.items[i].kind == ORC_TIMESTAMP;
    }
    if (needs_zone)
        TRY(error_prefix(error,
                         time_zone_load(&reader->arena, io_context(file->io), reader->zone_name, &reader->zone, error),
                         "the writer's time zone"));
    return fetch_streams(reader, &plan, error);
}

void orc_stripe_close(orc_stripe_reader *reader)
{
    for (size_t i = 0; reader->columns && i < reader->file->columns.count; i++) {
        vector_release(reader->columns[i].dictionary);
        for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++)
            orc_run_reader_free(&reader->columns[i].streams[kind]);
    }
    buffer_free(&reader->numbers);
    codec_state_free(&reader->codecs);
    arena_free(&reader->arena);
}
