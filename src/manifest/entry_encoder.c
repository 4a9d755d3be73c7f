/* Field by field, in the order of manifest/schemas.c. An empty map or list is written as null. */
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

static int64_t count_at(const column_metrics *column, size_t offset)
{
    return *(const int64_t *)((const char *)column + offset);
}

static slice bound_at(const column_metrics *column, size_t offset)
{
    return *(const slice *)((const char *)column + offset);
}

static void append_counts(buffer *out, const data_file *file, size_t offset)
{
    size_t known = 0;
    for (size_t i = 0; i < file->metric_count; i++)
        known += count_at(&file->metrics[i], offset) >= 0;
    if (!start_optional_array(out, known))
        return;
    for (size_t i = 0; i < file->metric_count; i++) {
        int64_t count = count_at(&file->metrics[i], offset);
        if (count >= 0) {
            buffer_append_zigzag(out, file->metrics[i].field_id);
            buffer_append_zigzag(out, count);
        }
    }
    buffer_append_byte(out, 0);
}

static void append_bounds(buffer *out, const data_file *file, size_t offset)
{
    size_t known = 0;
    for (size_t i = 0; i < file->metric_count; i++)
        known += bound_at(&file->metrics[i], offset).data != NULL;
    if (!start_optional_array(out, known))
        return;
    for (size_t i = 0; i < file->metric_count; i++) {
        slice bound = bound_at(&file->metrics[i], offset);
        if (bound.data) {
            buffer_append_zigzag(out, file->metrics[i].field_id);
            avro_append_bytes(out, bound);
        }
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

    append_counts(out, file, offsetof(column_metrics, size));
    append_counts(out, file, offsetof(column_metrics, value_count));
    append_counts(out, file, offsetof(column_metrics, null_count));
    append_counts(out, file, offsetof(column_metrics, nan_count));
    append_bounds(out, file, offsetof(column_metrics, lower_bound));
    append_bounds(out, file, offsetof(column_metrics, upper_bound));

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
