/* Encodes batches into the streams of a stripe. */
#include "arrow/select.h"
#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/memory.h"
#include "orc/protobuf.h"
#include "orc/runs.h"
#include "orc/writer.h"

typedef struct stream_output {
    bool used;
    buffer plain; /* not yet compressed */
    buffer stored;
} stream_output;

/* Bits, the highest of a byte first, which become runs when the stripe ends. */
typedef struct bit_output {
    buffer bytes;
    size_t count;
} bit_output;

typedef struct column_output {
    stream_output streams[ORC_STREAM_KINDS];
    bit_output present;
    bit_output booleans;
    orc_column_totals totals;
} column_output;

struct orc_encoder {
    const orc_write_plan *plan;
    codec_state codecs;
    buffer numbers; /* scratch */
    column_output columns[];
};

static buffer *open_stream(column_output *output, orc_stream_kind kind)
{
    output->streams[kind].used = true;
    return &output->streams[kind].plain;
}

/* A NULL bitmap has every bit set. */
static void append_bits(bit_output *out, const uint8_t *bitmap, size_t count)
{
    size_t missing = (out->count + count + 7) / 8 - out->bytes.size;
    uint8_t *added = buffer_extend(&out->bytes, missing);
    if (!added)
        return;
    memset(added, 0, missing);
    for (size_t i = 0; i < count; i++, out->count++)
        out->bytes.data[out->count / 8] |= (uint8_t)((!bitmap || bitmap_get(bitmap, i)) << (7 - out->count % 8));
}

/* Two or more zeros at the end are cut, and counted, less one, in the low three bits. */
static int64_t encode_nanoseconds(int64_t nanoseconds)
{
    if (nanoseconds == 0 || nanoseconds % 100 != 0)
        return nanoseconds << 3;
    int64_t zeros = 1;
    for (nanoseconds /= 100; nanoseconds % 10 == 0 && zeros < 7; nanoseconds /= 10)
        zeros++;
    return nanoseconds << 3 | zeros;
}

/* Before 1970 ORC rounds the seconds towards zero, unless the fraction is under a millisecond. */
static serac_status encode_timestamps(column_output *output, const data_type *type, const vector *values,
                                      int64_t *numbers, serac_error *error)
{
    const int64_t *ticks = values->data;
    int64_t per_second = type_ticks_per_second(type);
    for (size_t i = 0; i < values->length; i++) {
        int64_t seconds = floor_divide(ticks[i], per_second);
        bool rounds_up = seconds < 0 && floor_modulo(ticks[i], per_second) >= per_second / 1000;
        if (rounds_up && seconds == -1)
            return fail(error, SERAC_UNSUPPORTED, "ORC cannot store %s: it would be read as a second later",
                        value_text(type, &VALUE_INTEGER(ticks[i])).text);
        numbers[i] = seconds + rounds_up - ORC_EPOCH_SECONDS;
    }
    orc_append_number_runs(open_stream(output, ORC_DATA), numbers, values->length, true);
    for (size_t i = 0; i < values->length; i++)
        numbers[i] = encode_nanoseconds(floor_modulo(ticks[i], per_second) * (1000000000 / per_second));
    orc_append_number_runs(open_stream(output, ORC_SECONDARY), numbers, values->length, false);
    return SERAC_OK;
}

static void encode_decimals(column_output *output, const data_type *type, const vector *values, int64_t *numbers)
{
    buffer *data = open_stream(output, ORC_DATA);
    for (size_t i = 0; i < values->length; i++) {
        int128 unscaled = ((const int128 *)values->data)[i];
        uint128 bits = (uint128)unscaled << 1 ^ (uint128)(unscaled >> 127);
        for (; bits >> 64; bits >>= 7)
            buffer_append_byte(data, (uint8_t)(bits | 0x80));
        buffer_append_varint(data, (uint64_t)bits);
        numbers[i] = type->scale;
    }
    orc_append_number_runs(open_stream(output, ORC_SECONDARY), numbers, values->length, true);
}

/* `values` has no nulls, and `numbers` has room for one number for each. */
static serac_status encode_values(column_output *output, const data_type *type, const vector *values, int64_t *numbers,
                                  serac_error *error)
{
    size_t count = values->length;
    if (values->offsets || values->layout == LAYOUT_FIXED) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = values->offsets ? values->offsets[i + 1] - values->offsets[i] : values->width;
        orc_append_number_runs(open_stream(output, ORC_LENGTH), numbers, count, false);
    }
    if (type_is_timestamp(type))
        return encode_timestamps(output, type, values, numbers, error);
    if (values->layout == LAYOUT_BITS) {
        open_stream(output, ORC_DATA);
        append_bits(&output->booleans, values->data, count);
    } else if (values->layout == LAYOUT_INT32) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = ((const int32_t *)values->data)[i];
        orc_append_number_runs(open_stream(output, ORC_DATA), numbers, count, true);
    } else if (values->layout == LAYOUT_INT64) {
        orc_append_number_runs(open_stream(output, ORC_DATA), values->data, count, true);
    } else if (values->layout == LAYOUT_DECIMAL) {
        encode_decimals(output, type, values, numbers);
    } else if (values->layout < LAYOUT_STRUCT) {
        size_t size = values->offsets ? (size_t)values->offsets[count] : count * (size_t)values->width;
        buffer_append(open_stream(output, ORC_DATA), values->data, size);
    }
    return SERAC_OK;
}

/* Compresses the whole blocks of each stream, or everything at the end of the stripe. */
static serac_status compress_streams(orc_encoder *encoder, column_output *output, bool everything, serac_error *error)
{
    const orc_compression *compression = &encoder->plan->compression;
    for (stream_output *stream = output->streams; stream < output->streams + ORC_STREAM_KINDS; stream++) {
        TRY(buffer_check(&stream->plain, error));
        size_t left = everything ? 0 : stream->plain.size % compression->block_size;
        slice ready = slice_of(stream->plain.data, stream->plain.size - left);
        if (ready.size == 0)
            continue;
        TRY(orc_compress(compression, &encoder->codecs, ready, &stream->stored, error));
        memmove(stream->plain.data, ready.data + ready.size, left);
        stream->plain.size = left;
    }
    return SERAC_OK;
}

static serac_status encode_column(orc_encoder *encoder, size_t index, vector *rows, serac_error *error);

static serac_status encode_present(orc_encoder *encoder, size_t index, const vector *values, serac_error *error)
{
    const orc_column *columns = encoder->plan->columns.items;
    const field *described = columns[index].field;
    column_output *output = &encoder->columns[index];
    TRY(column_summary_add(&output->totals.summary, described->type, values, error));
    TRY_ALLOC(buffer_reserve(&encoder->numbers, values->length * sizeof(int64_t)), error);
    TRY(error_prefix(error, encode_values(output, described->type, values, (int64_t *)encoder->numbers.data, error),
                     "column %s", described->name));
    TRY(compress_streams(encoder, output, false, error));
    for (size_t child = index + 1; child < columns[index].end; child = columns[child].end)
        TRY(encode_column(encoder, child, values->children[columns[child].position], error));
    return SERAC_OK;
}

static serac_status encode_column(orc_encoder *encoder, size_t index, vector *rows, serac_error *error)
{
    append_bits(&encoder->columns[index].present, rows->validity, rows->length);
    if (!rows->validity)
        return encode_present(encoder, index, rows, error);
    encoder->columns[index].totals.has_nulls = true;
    vector *values;
    TRY(vector_filter(rows, rows->validity, &values, error));
    serac_status status = encode_present(encoder, index, values, error);
    vector_release(values);
    return status;
}

serac_status orc_encoder_new(const orc_write_plan *plan, orc_encoder **encoder, serac_error *error)
{
    TRY_ALLOC(*encoder = memory_zeroed(1, sizeof **encoder + plan->columns.count * sizeof(column_output)), error);
    (*encoder)->plan = plan;
    return SERAC_OK;
}

serac_status orc_encoder_add(orc_encoder *encoder, vector *batch, serac_error *error)
{
    return encode_column(encoder, 0, batch, error);
}

size_t orc_encoder_size(const orc_encoder *encoder)
{
    size_t size = 0;
    for (size_t i = 0; i < encoder->plan->columns.count; i++) {
        const column_output *output = &encoder->columns[i];
        size += output->booleans.bytes.size + (output->totals.has_nulls ? output->present.bytes.size : 0);
        for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++)
            size += output->streams[kind].plain.size + output->streams[kind].stored.size;
    }
    return size;
}

static void clear_column(column_output *output)
{
    for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++) {
        buffer_free(&output->streams[kind].plain);
        buffer_free(&output->streams[kind].stored);
    }
    buffer_free(&output->present.bytes);
    buffer_free(&output->booleans.bytes);
    column_summary_free(&output->totals.summary);
    *output = (column_output){0};
}

/* Moves a column's streams into the stripe, and describes them in its footer. */
static serac_status finish_column(orc_encoder *encoder, size_t index, orc_encoded_stripe *stripe, buffer *footer,
                                  serac_error *error)
{
    column_output *output = &encoder->columns[index];
    TRY(buffer_check(&output->present.bytes, error));
    TRY(buffer_check(&output->booleans.bytes, error));
    if (output->totals.has_nulls)
        orc_append_byte_runs(open_stream(output, ORC_PRESENT), buffer_slice(&output->present.bytes));
    orc_append_byte_runs(&output->streams[ORC_DATA].plain, buffer_slice(&output->booleans.bytes));
    TRY(compress_streams(encoder, output, true, error));

    buffer message = {0};
    for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++) {
        const buffer *stored = &output->streams[kind].stored;
        if (!output->streams[kind].used)
            continue;
        buffer_append(&stripe->bytes, stored->data, stored->size);
        output->totals.size += (int64_t)stored->size;
        proto_append_number(&message, STREAM_KIND, kind);
        proto_append_number(&message, STREAM_COLUMN, index);
        proto_append_number(&message, STREAM_LENGTH, stored->size);
        proto_append_message(footer, STRIPE_FOOTER_STREAMS, &message);
    }
    orc_kind kind = encoder->plan->columns.items[index].kind;
    bool has_numbers = kind != ORC_BOOLEAN && kind != ORC_FLOAT && kind != ORC_DOUBLE && kind != ORC_STRUCT;
    proto_append_number(&message, ENCODING_KIND, has_numbers ? ORC_DIRECT_V2 : ORC_DIRECT);
    proto_append_message(footer, STRIPE_FOOTER_COLUMNS, &message);

    stripe->totals[index] = output->totals;
    output->totals = (orc_column_totals){0};
    clear_column(output);
    return SERAC_OK;
}

static serac_status finish_stripe(orc_encoder *encoder, orc_encoded_stripe *stripe, buffer *footer, serac_error *error)
{
    stripe->plan = encoder->plan;
    stripe->row_count = encoder->columns[0].totals.summary.value_count;
    TRY_ALLOC(buffer_reserve(&stripe->bytes, orc_encoder_size(encoder)), error);
    for (size_t i = 0; i < encoder->plan->columns.count; i++)
        TRY(finish_column(encoder, i, stripe, footer, error));
    stripe->data_length = stripe->bytes.size;
    proto_append_bytes(footer, STRIPE_FOOTER_TIME_ZONE, slice_from_string("UTC"));
    TRY(buffer_check(footer, error));
    return orc_compress(&encoder->plan->compression, &encoder->codecs, buffer_slice(footer), &stripe->bytes, error);
}

serac_status orc_encoder_finish(orc_encoder *encoder, orc_encoded_stripe **stripe, serac_error *error)
{
    orc_encoded_stripe *made = memory_zeroed(1, sizeof *made + encoder->plan->columns.count * sizeof made->totals[0]);
    TRY_ALLOC(made, error);
    buffer footer = {0};
    serac_status status = finish_stripe(encoder, made, &footer, error);
    buffer_free(&footer);
    if (status == SERAC_OK)
        *stripe = made;
    else
        orc_encoded_stripe_free(made);
    return status;
}

void orc_encoder_free(orc_encoder *encoder)
{
    if (!encoder)
        return;
    for (size_t i = 0; i < encoder->plan->columns.count; i++)
        clear_column(&encoder->columns[i]);
    buffer_free(&encoder->numbers);
    codec_state_free(&encoder->codecs);
    memory_free(encoder);
}

void orc_encoded_stripe_free(orc_encoded_stripe *stripe)
{
    if (!stripe)
        return;
    for (size_t i = 0; i < stripe->plan->columns.count; i++)
        column_summary_free(&stripe->totals[i].summary);
    buffer_free(&stripe->bytes);
    memory_free(stripe);
}
