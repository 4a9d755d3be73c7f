/* Cuts batches into row groups, and puts a stripe together from its columns' indexes and streams. */
#include "arrow/select.h"
#include "base/memory.h"
#include "orc/protobuf.h"
#include "orc/row_index.h"

struct orc_encoder {
    const orc_write_plan *plan;
    orc_encoding_scratch scratch;
    size_t row_count; /* of the stripe */
    orc_column_encoder columns[];
};

serac_status orc_encoder_new(const orc_write_plan *plan, orc_encoder **encoder, serac_error *error)
{
    TRY_ALLOC(*encoder = memory_zeroed(1, sizeof **encoder + plan->columns.count * sizeof(orc_column_encoder)), error);
    (*encoder)->plan = plan;
    (*encoder)->scratch.compression = &plan->compression;
    return SERAC_OK;
}

static serac_status encode_column(orc_encoder *encoder, size_t index, vector *rows, serac_error *error)
{
    const orc_column *columns = encoder->plan->columns.items;
    const field *described = columns[index].field;
    vector *values = NULL;
    if (rows->validity)
        TRY(vector_filter(rows, rows->validity, &values, error));
    else
        values = vector_retain(rows);
    serac_status status =
        orc_column_add(&encoder->columns[index], &encoder->scratch, described->type, rows, values, error);
    status = error_prefix(error, status, "column %s", described->name);
    for (size_t child = index + 1; status == SERAC_OK && child < columns[index].end; child = columns[child].end)
        status = encode_column(encoder, child, values->children[columns[child].position], error);
    vector_release(values);
    return status;
}

/* The rows lie in one row group. */
static serac_status encode_rows(orc_encoder *encoder, vector *batch, size_t start, size_t count, serac_error *error)
{
    for (size_t i = 0; encoder->row_count % ORC_ROW_GROUP_ROWS == 0 && i < encoder->plan->columns.count; i++)
        TRY(orc_column_start_group(&encoder->columns[i], error));
    encoder->row_count += count;
    vector *rows;
    vector *flat = NULL;
    TRY(vector_slice(batch, start, count, &rows, error));
    serac_status status = vector_flatten(rows, &flat, error);
    if (status == SERAC_OK)
        status = encode_column(encoder, 0, flat, error);
    vector_release(flat);
    vector_release(rows);
    return status;
}

serac_status orc_encoder_add(orc_encoder *encoder, vector *batch, size_t start, size_t count, serac_error *error)
{
    for (size_t end = start + count; start < end; start += count) {
        count = MIN(end - start, ORC_ROW_GROUP_ROWS - encoder->row_count % ORC_ROW_GROUP_ROWS);
        TRY(encode_rows(encoder, batch, start, count, error));
    }
    return SERAC_OK;
}

size_t orc_encoder_size(const orc_encoder *encoder)
{
    size_t size = 0;
    for (size_t i = 0; i < encoder->plan->columns.count; i++)
        size += orc_column_size(&encoder->columns[i]);
    return size;
}

static void describe_stream(buffer *footer, size_t kind, size_t column, size_t size)
{
    buffer message = {0};
    proto_append_number(&message, STREAM_KIND, kind);
    proto_append_number(&message, STREAM_COLUMN, column);
    proto_append_number(&message, STREAM_LENGTH, size);
    proto_append_message(footer, STRIPE_FOOTER_STREAMS, &message);
}

static serac_status append_index(orc_encoder *encoder, size_t index, orc_encoded_stripe *stripe, buffer *footer,
                                 serac_error *error)
{
    const orc_write_plan *plan = encoder->plan;
    TRY(orc_column_finish(&encoder->columns[index], &encoder->scratch, error));
    buffer message = {0};
    size_t start = stripe->bytes.size;
    orc_row_index_append(&message, &plan->columns.items[index], &encoder->columns[index], &plan->compression);
    serac_status status = buffer_check(&message, error);
    if (status == SERAC_OK)
        status =
            orc_compress(&plan->compression, &encoder->scratch.codecs, buffer_slice(&message), &stripe->bytes, error);
    buffer_free(&message);
    describe_stream(footer, ORC_ROW_INDEX, index, stripe->bytes.size - start);
    return status;
}

static void describe_encoding(buffer *footer, orc_kind kind, size_t dictionary_size)
{
    buffer message = {0};
    bool has_numbers = kind != ORC_BOOLEAN && kind != ORC_FLOAT && kind != ORC_DOUBLE && kind != ORC_STRUCT;
    orc_encoding direct = has_numbers ? ORC_DIRECT_V2 : ORC_DIRECT;
    proto_append_number(&message, ENCODING_KIND, dictionary_size > 0 ? ORC_DICTIONARY_V2 : direct);
    if (dictionary_size > 0)
        proto_append_number(&message, ENCODING_DICTIONARY_SIZE, dictionary_size);
    proto_append_message(footer, STRIPE_FOOTER_COLUMNS, &message);
}

/* Moves a column's streams and totals into the stripe, and describes them in its footer. */
static serac_status append_column(orc_encoder *encoder, size_t index, orc_encoded_stripe *stripe, buffer *footer,
                                  serac_error *error)
{
    const orc_column *column = &encoder->plan->columns.items[index];
    orc_column_encoder *encoded = &encoder->columns[index];
    orc_column_totals *totals = &stripe->totals[index];
    for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++) {
        const buffer *stored = &encoded->streams[kind].stored;
        if (!encoded->streams[kind].used)
            continue;
        buffer_append(&stripe->bytes, stored->data, stored->size);
        totals->size += (int64_t)stored->size;
        describe_stream(footer, kind, index, stored->size);
    }
    describe_encoding(footer, column->kind, encoded->dictionary.entries.count);
    totals->has_nulls = encoded->has_nulls;
    for (size_t i = 0; i < encoded->groups.count; i++)
        TRY(column_summary_merge(&totals->summary, column->field->type, &encoded->groups.items[i].totals.summary,
                                 error));
    orc_column_clear(encoded);
    return SERAC_OK;
}

static serac_status finish_stripe(orc_encoder *encoder, orc_encoded_stripe *stripe, buffer *footer, serac_error *error)
{
    stripe->plan = encoder->plan;
    stripe->row_count = (int64_t)encoder->row_count;
    encoder->row_count = 0;
    for (size_t i = 0; i < encoder->plan->columns.count; i++)
        TRY(append_index(encoder, i, stripe, footer, error));
    stripe->index_length = stripe->bytes.size;
    TRY_ALLOC(buffer_reserve(&stripe->bytes, orc_encoder_size(encoder)), error);
    for (size_t i = 0; i < encoder->plan->columns.count; i++)
        TRY(append_column(encoder, i, stripe, footer, error));
    stripe->data_length = stripe->bytes.size - stripe->index_length;
    proto_append_bytes(footer, STRIPE_FOOTER_TIME_ZONE, slice_from_string("UTC"));
    TRY(buffer_check(footer, error));
    return orc_compress(&encoder->plan->compression, &encoder->scratch.codecs, buffer_slice(footer), &stripe->bytes,
                        error);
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
        orc_column_clear(&encoder->columns[i]);
    buffer_free(&encoder->scratch.numbers);
    codec_state_free(&encoder->scratch.codecs);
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
