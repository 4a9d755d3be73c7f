#include "orc/row_index.h"

#include "base/calendar.h"
#include "orc/protobuf.h"
#include "orc/statistics.h"

enum {
    INDEX_ENTRIES = 1,
    ENTRY_POSITIONS = 1,
    ENTRY_STATISTICS = 2
};

/* 1582-10-16, as a day. Java's reader shifts earlier bounds to another calendar, but not Iceberg's values. */
#define AFTER_CALENDAR_REFORM (-141426)

typedef enum stream_form {
    FORM_BYTES,
    FORM_RUNS, /* its position also counts the values to skip in a run */
    FORM_BITS, /* and then the bits to skip in a byte */
} stream_form;

static stream_form form_of(const orc_column *column, const orc_column_encoder *encoded, orc_stream_kind stream)
{
    if (stream == ORC_PRESENT || column->kind == ORC_BOOLEAN)
        return FORM_BITS;
    if (stream != ORC_DATA || encoded->dictionary.entries.count > 0)
        return FORM_RUNS;
    type_layout layout = type_kind_layout(column->field->type->kind);
    return layout == LAYOUT_INT32 || layout == LAYOUT_INT64 ? FORM_RUNS : FORM_BYTES;
}

static void append_position(buffer *positions, const orc_compression *compression, const orc_stream_output *stream,
                            orc_stream_mark mark, stream_form form)
{
    /* Readers cannot seek to the end of a stream. A group that starts there reads nothing, so the last byte will do. */
    size_t offset = MIN(mark.byte, MAX(stream->compressed_size, 1) - 1);
    if (compression->codec != CODEC_NONE) {
        buffer_append_varint(positions,
                             orc_chunk_start(buffer_slice(&stream->stored), offset / compression->block_size));
        offset %= compression->block_size;
    }
    buffer_append_varint(positions, offset);
    if (form >= FORM_RUNS)
        buffer_append_varint(positions, 0);
    if (form == FORM_BITS)
        buffer_append_varint(positions, mark.bit % 8);
}

static bool reaches_old_calendar(const data_type *type, const column_summary *summary)
{
    if (!summary->has_bounds || (type->kind != TYPE_DATE && !type_is_timestamp(type)))
        return false;
    int64_t ticks_per_day =
        type->kind == TYPE_DATE ? 1 : type_ticks_per_second(type) * (MICROS_PER_DAY / MICROS_PER_SECOND);
    return floor_divide(summary->lower.integer, ticks_per_day) < AFTER_CALENDAR_REFORM;
}

void orc_row_index_append(buffer *message, const orc_column *column, const orc_column_encoder *encoded,
                          const orc_compression *compression)
{
    /* In the order of their positions. A dictionary is read whole, so its lengths have none. */
    static const orc_stream_kind kinds[] = {ORC_PRESENT, ORC_DATA, ORC_LENGTH, ORC_SECONDARY};
    size_t kind_count = encoded->dictionary.entries.count > 0 ? 2 : COUNT_OF(kinds);
    for (size_t i = 0; i < encoded->groups.count; i++) {
        const orc_row_group *group = &encoded->groups.items[i];
        buffer entry = {0};
        buffer part = {0};
        for (const orc_stream_kind *kind = kinds; kind < kinds + kind_count; kind++) {
            if (encoded->streams[*kind].used)
                append_position(&part, compression, &encoded->streams[*kind], group->starts[*kind],
                                form_of(column, encoded, *kind));
        }
        proto_append_message(&entry, ENTRY_POSITIONS, &part);
        column_summary summary = group->totals.summary;
        summary.has_bounds &= !reaches_old_calendar(column->field->type, &summary);
        orc_statistics_append(&part, column, &summary, group->totals.has_nulls);
        proto_append_message(&entry, ENTRY_STATISTICS, &part);
        proto_append_message(message, INDEX_ENTRIES, &entry);
    }
}
