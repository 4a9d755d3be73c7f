/* Appends stripes to a file, and ends it with the statistics, the footer and the postscript. */
#include "orc/writer.h"

#include "base/memory.h"
#include "base/version.h"
#include "orc/protobuf.h"
#include "orc/statistics.h"

/* The id of a writer that ORC has not registered, and the first version that such a writer may claim. */
#define UNKNOWN_WRITER INT32_MAX
#define WRITER_VERSION 6

serac_status orc_writer_new(const orc_write_plan *plan, output_file *output, orc_writer **writer, serac_error *error)
{
    TRY(output_write(output, slice_from_string(ORC_MAGIC), error));
    TRY_ALLOC(*writer = memory_zeroed(1, sizeof **writer + plan->columns.count * sizeof(orc_column_totals)), error);
    (*writer)->plan = plan;
    (*writer)->output = output;
    return SERAC_OK;
}

static void append_statistics(buffer *out, uint32_t field, const orc_write_plan *plan, const orc_column_totals *totals)
{
    for (size_t i = 0; i < plan->columns.count; i++) {
        buffer message = {0};
        orc_statistics_append(&message, &plan->columns.items[i], &totals[i].summary, totals[i].has_nulls);
        proto_append_message(out, field, &message);
    }
}

serac_status orc_writer_append(orc_writer *writer, const orc_encoded_stripe *stripe, serac_error *error)
{
    int64_t offset = output_position(writer->output);
    TRY_ALLOC(list_push(NULL, &writer->stripe_offsets, offset), error);
    buffer message = {0};
    proto_append_number(&message, STRIPE_OFFSET, (uint64_t)offset);
    proto_append_number(&message, STRIPE_INDEX_LENGTH, stripe->index_length);
    proto_append_number(&message, STRIPE_DATA_LENGTH, stripe->data_length);
    proto_append_number(&message, STRIPE_FOOTER_LENGTH,
                        stripe->bytes.size - stripe->index_length - stripe->data_length);
    proto_append_number(&message, STRIPE_ROWS, (uint64_t)stripe->row_count);
    proto_append_message(&writer->stripes, FOOTER_STRIPES, &message);
    append_statistics(&message, STRIPE_STATISTICS_COLUMNS, writer->plan, stripe->totals);
    proto_append_message(&writer->statistics, METADATA_STRIPES, &message);

    writer->row_count += stripe->row_count;
    for (size_t i = 0; i < writer->plan->columns.count; i++) {
        const data_type *type = writer->plan->columns.items[i].field->type;
        TRY(column_summary_merge(&writer->totals[i].summary, type, &stripe->totals[i].summary, error));
        writer->totals[i].has_nulls |= stripe->totals[i].has_nulls;
        writer->totals[i].size += stripe->totals[i].size;
    }
    return output_write(writer->output, buffer_slice(&stripe->bytes), error);
}

/* The calendar is left unstated: Java Iceberg's reader would shift the old dates of a file marked proleptic. */
static void complete_footer(const orc_writer *writer, buffer *footer)
{
    const orc_write_plan *plan = writer->plan;
    buffer message = {0};
    proto_append_number(footer, FOOTER_HEADER_LENGTH, strlen(ORC_MAGIC));
    proto_append_number(footer, FOOTER_CONTENT_LENGTH, (uint64_t)output_position(writer->output));
    orc_schema_append(footer, &plan->columns);
    for (size_t i = 0; i < plan->metadata.count; i++) {
        proto_append_bytes(&message, PAIR_KEY, slice_from_string(plan->metadata.items[i].key));
        proto_append_bytes(&message, PAIR_VALUE, slice_from_string(plan->metadata.items[i].value));
        proto_append_message(footer, FOOTER_METADATA, &message);
    }
    proto_append_number(footer, FOOTER_ROWS, (uint64_t)writer->row_count);
    append_statistics(footer, FOOTER_STATISTICS, plan, writer->totals);
    proto_append_number(footer, FOOTER_ROW_INDEX_STRIDE, ORC_ROW_GROUP_ROWS);
    proto_append_number(footer, FOOTER_WRITER, UNKNOWN_WRITER);
    buffer_printf(&message, "serac %s", library_version());
    proto_append_message(footer, FOOTER_SOFTWARE_VERSION, &message);
}

static serac_status encode_tail(orc_writer *writer, codec_state *codecs, buffer *tail, serac_error *error)
{
    static const uint8_t version[] = {0, 12};
    const orc_compression *compression = &writer->plan->compression;
    buffer *footer = &writer->stripes;
    complete_footer(writer, footer);
    TRY(buffer_check(&writer->statistics, error));
    TRY(buffer_check(footer, error));
    TRY(orc_compress(compression, codecs, buffer_slice(&writer->statistics), tail, error));
    size_t footer_start = tail->size;
    TRY(orc_compress(compression, codecs, buffer_slice(footer), tail, error));

    size_t postscript_start = tail->size;
    proto_append_number(tail, POSTSCRIPT_FOOTER_LENGTH, postscript_start - footer_start);
    proto_append_number(tail, POSTSCRIPT_COMPRESSION, orc_compression_number(compression->codec));
    proto_append_number(tail, POSTSCRIPT_BLOCK_SIZE, compression->block_size);
    proto_append_bytes(tail, POSTSCRIPT_VERSION, slice_of(version, sizeof version));
    proto_append_number(tail, POSTSCRIPT_METADATA_LENGTH, footer_start);
    proto_append_number(tail, POSTSCRIPT_WRITER_VERSION, WRITER_VERSION);
    proto_append_bytes(tail, POSTSCRIPT_MAGIC, slice_from_string(ORC_MAGIC));
    buffer_append_byte(tail, (uint8_t)(tail->size - postscript_start));
    return buffer_check(tail, error);
}

serac_status orc_writer_finish(orc_writer *writer, serac_error *error)
{
    codec_state codecs = {0};
    buffer tail = {0};
    serac_status status = encode_tail(writer, &codecs, &tail, error);
    if (status == SERAC_OK)
        status = output_write(writer->output, buffer_slice(&tail), error);
    buffer_free(&tail);
    codec_state_free(&codecs);
    return status;
}

void orc_writer_free(orc_writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < writer->plan->columns.count; i++)
        column_summary_free(&writer->totals[i].summary);
    memory_free(writer->stripe_offsets.items);
    buffer_free(&writer->stripes);
    buffer_free(&writer->statistics);
    memory_free(writer);
}
