#include "orc/file.h"

#include "base/limits.h"
#include "base/text.h"
#include "orc/protobuf.h"

#define FIRST_TAIL_BYTES ((size_t)64 << 10)
#define DEFAULT_BLOCK_SIZE ((size_t)256 << 10)

typedef struct postscript {
    uint64_t length; /* its own, with the last byte */
    uint64_t footer_length;
    uint64_t metadata_length;
} postscript;

serac_status orc_file_unpack(const orc_file *file, slice stored, arena *arena, slice *message, serac_error *error)
{
    codec_state codecs = {0};
    buffer bytes = {0};
    serac_status status = orc_decompress(&file->compression, &codecs, stored, &bytes, error);
    codec_state_free(&codecs);
    message->size = bytes.size;
    message->data = (const uint8_t *)buffer_finish(&bytes, arena);
    return status == SERAC_OK && !message->data ? fail_no_memory(error) : status;
}

static serac_status parse_postscript(orc_file *file, slice tail, postscript *found, serac_error *error)
{
    found->length = tail.size > 0 ? tail.data[tail.size - 1] + 1U : 0;
    if (found->length < 2 || found->length > tail.size)
        return fail(error, SERAC_CORRUPT, "not an ORC file, or truncated");
    uint64_t compression = 0;
    file->compression.block_size = DEFAULT_BLOCK_SIZE;
    proto_reader in = proto_open(slice_of(tail.data + tail.size - found->length, found->length - 1));
    while (proto_next(&in)) {
        if (in.field == POSTSCRIPT_FOOTER_LENGTH)
            found->footer_length = in.number;
        else if (in.field == POSTSCRIPT_METADATA_LENGTH)
            found->metadata_length = in.number;
        else if (in.field == POSTSCRIPT_COMPRESSION)
            compression = in.number;
        else if (in.field == POSTSCRIPT_BLOCK_SIZE)
            file->compression.block_size = MIN(in.number, ORC_LARGEST_BLOCK);
        else if (in.field == POSTSCRIPT_WRITER_VERSION)
            file->writer_version = in.number;
        else if (in.field == POSTSCRIPT_MAGIC)
            in.malformed = !text_is_word(in.bytes, ORC_MAGIC);
        else if (in.field == POSTSCRIPT_VERSION && in.bytes.size > 0 && in.bytes.data[0] > 1)
            return fail(error, SERAC_UNSUPPORTED, "ORC version %d is not supported", in.bytes.data[0]);
    }
    uint64_t room = MIN((uint64_t)file->size - found->length, LIMIT_BLOCK_BYTES);
    if (in.malformed || found->footer_length == 0 || found->footer_length > room ||
        found->metadata_length > room - found->footer_length)
        return fail(error, SERAC_CORRUPT, "not an ORC file, or truncated");
    return orc_compression_codec(compression, &file->compression.codec, error);
}

static serac_status parse_stripe(orc_file *file, slice message, serac_error *error)
{
    uint64_t numbers[STRIPE_ROWS + 1] = {0};
    proto_reader in = proto_open(message);
    while (proto_next(&in)) {
        if (in.field <= STRIPE_ROWS)
            numbers[in.field] = in.number;
    }
    TRY(proto_check(&in, "list of stripes", error));
    uint64_t room = (uint64_t)file->size;
    for (size_t part = STRIPE_OFFSET; part <= STRIPE_FOOTER_LENGTH; part++) {
        if (numbers[part] > room)
            return fail(error, SERAC_CORRUPT, "stripe %zu runs past the end of the file", file->stripes.count);
        room -= numbers[part];
    }
    orc_stripe stripe = {.offset = (int64_t)numbers[STRIPE_OFFSET],
                         .streams_length = (int64_t)(numbers[STRIPE_INDEX_LENGTH] + numbers[STRIPE_DATA_LENGTH]),
                         .footer_length = (int64_t)numbers[STRIPE_FOOTER_LENGTH],
                         .first_row = file->row_count,
                         .row_count = (int64_t)numbers[STRIPE_ROWS]};
    if (__builtin_add_overflow(file->row_count, numbers[STRIPE_ROWS], &file->row_count))
        return fail(error, SERAC_CORRUPT, "stripe %zu has an impossible number of rows", file->stripes.count);
    TRY_ALLOC(list_push(&file->arena, &file->stripes, stripe), error);
    return SERAC_OK;
}

static serac_status parse_footer(orc_file *file, slice message, serac_error *error)
{
    LIST(slice) types = {0};
    proto_reader in = proto_open(message);
    while (proto_next(&in)) {
        if (in.field == FOOTER_STRIPES)
            TRY(parse_stripe(file, in.bytes, error));
        else if (in.field == FOOTER_TYPES)
            TRY_ALLOC(list_push(&file->arena, &types, in.bytes), error);
        else if (in.field == FOOTER_STATISTICS)
            TRY_ALLOC(list_push(&file->arena, &file->statistics, in.bytes), error);
        else if (in.field == FOOTER_WRITER)
            file->writer = in.number;
        else if (in.field == FOOTER_ENCRYPTION)
            return fail(error, SERAC_UNSUPPORTED, "encrypted ORC files are not supported");
    }
    TRY(proto_check(&in, "footer", error));
    return orc_schema_parse(&file->arena, types.items, types.count, &file->columns, error);
}

static serac_status parse_stripe_statistics(orc_file *file, slice message, serac_error *error)
{
    size_t stripe = 0;
    proto_reader in = proto_open(message);
    while (stripe < file->stripes.count && proto_next(&in)) {
        if (in.field != METADATA_STRIPES)
            continue;
        proto_reader columns = proto_open(in.bytes);
        while (proto_next(&columns)) {
            if (columns.field == STRIPE_STATISTICS_COLUMNS)
                TRY_ALLOC(list_push(&file->arena, &file->stripes.items[stripe].statistics, columns.bytes), error);
        }
        in.malformed = columns.malformed;
        stripe++;
    }
    return proto_check(&in, "statistics", error);
}

static serac_status parse_tail(orc_file *file, slice tail, const postscript *lengths, serac_error *error)
{
    const uint8_t *footer = tail.data + tail.size - lengths->length - lengths->footer_length;
    slice message;
    TRY(orc_file_unpack(file, slice_of(footer, lengths->footer_length), &file->arena, &message, error));
    TRY(parse_footer(file, message, error));
    slice metadata = slice_of(footer - lengths->metadata_length, lengths->metadata_length);
    TRY(orc_file_unpack(file, metadata, &file->arena, &message, error));
    return parse_stripe_statistics(file, message, error);
}

static serac_status read_tail(orc_file *file, int64_t size_hint, buffer *tail, serac_error *error)
{
    const char *location = input_location(file->input);
    postscript lengths = {0};
    TRY(input_read_tail(file->input, size_hint, FIRST_TAIL_BYTES, tail, &file->size, error));
    TRY(error_prefix(error, parse_postscript(file, buffer_slice(tail), &lengths, error), "%s", location));
    size_t needed = lengths.length + lengths.footer_length + lengths.metadata_length;
    if (needed > tail->size) {
        tail->size = 0;
        TRY_ALLOC(buffer_extend(tail, needed), error);
        TRY(input_read(file->input, file->size - (int64_t)needed, needed, tail->data, error));
    }
    return error_prefix(error, parse_tail(file, buffer_slice(tail), &lengths, error), "%s", location);
}

serac_status orc_file_open(orc_file *file, file_io *io, const char *location, int64_t size_hint, serac_error *error)
{
    *file = (orc_file){.io = io};
    TRY(io_open(io, location, &file->input, error));
    buffer tail = {0};
    serac_status status = read_tail(file, size_hint, &tail, error);
    buffer_free(&tail);
    return status;
}

void orc_file_close(orc_file *file)
{
    input_close(file->input);
    arena_free(&file->arena);
}
