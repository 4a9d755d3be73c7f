/* Field by field, in the order of manifest/schemas.c. An empty list is written as null. */
#include "manifest/entry_encoder.h"

#include "avro/datum.h"

/* Version 1 requires block_size_in_bytes, which nothing reads. */
#define DEFAULT_BLOCK_SIZE (INT64_C(64) << 20)

static bool start_optional_array(buffer *out, size_t count)
{
    if (!avro_append_presence(out, count > 0))
        return false;
    buffer_append_zigzag(out, (int64_t)count);
    return true;
}

static bool is_in_map(const column_metrics *column, metrics_map_kind map)
{
    return map < MAP_LOWER_BOUNDS ? column_metrics_count(column, map) >= 0
                                  : column_metrics_bound(column, map).data != NULL;
}

static void append_map(buffer *out, const data_file *file, metrics_map_kind map)
{
    size_t known = 0;
    for (size_t i = 0; i < file->metric_count; i++)
        known += is_in_map(&file->metrics[i], map);
    if (!avro_append_presence(out, known > 0 || (file->written_maps >> map & 1)))
        return;
    if (known > 0)
        buffer_append_zigzag(out, (int64_t)known);
    for (size_t i = 0; i < file->metric_count; i++) {
        const column_metrics *column = &file->metrics[i];
        if (!is_in_map(column, map))
            continue;
        buffer_append_zigzag(out, column->field_id);
        if (map < MAP_LOWER_BOUNDS)
            buffer_append_zigzag(out, column_metrics_count(column, map));
        else
            avro_append_bytes(out, column_metrics_bound(column, map));
    }
    buffer_append_byte(out, 0);
}

static void append_split_offsets(buffer *out, const data_file *file)
{
    if (!start_optional_array(out, file->split_offset_count))
        return;
    for (size_t i = 0; i < file->split_offset_count; i++)
        buffer_append_zigzag(out, file->split_offsets[i]);
    buffer_append_byte(out, 0);
}

static void append_equality_ids(buffer *out, const data_file *file)
{
    if (!start_optional_array(out, file->equality_id_count))
        return;
    for (size_t i = 0; i < file->equality_id_count; i++)
        buffer_append_zigzag(out, file->equality_ids[i]);
    buffer_append_byte(out, 0);
}

static void append_data_file(buffer *out, int32_t version, const data_type *partition_type, const data_file *file)
{
    if (version >= 2)
        buffer_append_zigzag(out, file->content);
    avro_append_bytes(out, slice_from_string(file->file_path));
    avro_append_bytes(out, slice_from_string(file_format_name(file->file_format)));
    for (size_t i = 0; i < partition_type->field_count; i++)
        avro_append_value(out, &partition_type->fields[i], &file->partition[i]);
    buffer_append_zigzag(out, file->record_count);
    buffer_append_zigzag(out, file->file_size_in_bytes);
    if (version == 1)
        buffer_append_zigzag(out, DEFAULT_BLOCK_SIZE);

    for (metrics_map_kind map = 0; map < METRICS_MAP_COUNT; map++)
        append_map(out, file, map);
    avro_append_optional_bytes(out, file->key_metadata);
    append_split_offsets(out, file);
    if (version >= 2)
        append_equality_ids(out, file);
    avro_append_optional_count(out, file->sort_order_id);
    if (version >= 3)
        avro_append_optional_count(out, file->first_row_id);
    if (version >= 2 && avro_append_presence(out, file->referenced_data_file != NULL))
        avro_append_bytes(out, slice_from_string(file->referenced_data_file));
    if (version >= 3) {
        avro_append_optional_count(out, file->content_offset);
        avro_append_optional_count(out, file->content_size_in_bytes);
    }
}

void manifest_entry_append(buffer *out, int32_t format_version, const data_type *partition_type,
                           const manifest_entry *entry)
{
    buffer_append_zigzag(out, entry->status);
    if (format_version == 1 || avro_append_presence(out, entry->snapshot_id != MANIFEST_NULL))
        buffer_append_zigzag(out, entry->snapshot_id);
    if (format_version >= 2) {
        avro_append_optional_count(out, entry->sequence_number);
        avro_append_optional_count(out, entry->file_sequence_number);
    }
    append_data_file(out, format_version, partition_type, &entry->file);
}
