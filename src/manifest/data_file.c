/* Lookups, copies and keys of data files. */
#include "manifest/data_file.h"

#include "base/text.h"
#include "types/metadata_columns.h"

static const char *const format_names[] = {
    [FORMAT_PARQUET] = "PARQUET",
    [FORMAT_ORC] = "ORC",
    [FORMAT_AVRO] = "AVRO",
    [FORMAT_PUFFIN] = "PUFFIN",
};

const char *file_format_name(file_format format)
{
    return format_names[format];
}

bool file_format_parse(slice name, file_format *format)
{
    for (size_t i = 0; i < COUNT_OF(format_names); i++) {
        if (text_is_word(name, format_names[i])) {
            *format = (file_format)i;
            return true;
        }
    }
    return false;
}

const column_metrics *data_file_metrics(const data_file *file, int32_t field_id)
{
    /* Columns are usually numbered from 1 and listed in order. */
    size_t likely = (size_t)field_id - 1;
    if (likely < file->metric_count && file->metrics[likely].field_id == field_id)
        return &file->metrics[likely];
    for (size_t i = 0; i < file->metric_count; i++) {
        if (file->metrics[i].field_id == field_id)
            return &file->metrics[i];
    }
    return NULL;
}

slice data_file_delete_target(const data_file *file)
{
    if (file->content != CONTENT_POSITION_DELETES)
        return (slice){0};
    if (file->referenced_data_file)
        return slice_from_string(file->referenced_data_file);
    const column_metrics *paths = data_file_metrics(file, FIELD_ID_DELETE_FILE_PATH);
    if (paths && paths->upper_bound.data && slice_equal(paths->lower_bound, paths->upper_bound))
        return paths->lower_bound;
    return (slice){0};
}

/* A value of unknown type is held as the bytes that encode it. */
static const data_type *held_type(const data_type *partition_type, size_t position)
{
    const data_type *type = partition_type->fields[position].type;
    return type->kind == TYPE_UNKNOWN ? type_of(TYPE_BINARY) : type;
}

bool slice_copy_optional(arena *arena, slice *bytes)
{
    if (!bytes->data)
        return true;
    bytes->data = arena_copy(arena, bytes->data, bytes->size);
    return bytes->data != NULL;
}

static bool copy_partition(arena *arena, const data_type *partition_type, data_file *file)
{
    value *tuple = arena_alloc(arena, file->partition_count * sizeof *tuple);
    for (size_t i = 0; tuple && i < file->partition_count; i++) {
        if (!value_copy(arena, held_type(partition_type, i), &file->partition[i], &tuple[i]))
            return false;
    }
    file->partition = tuple;
    return tuple != NULL;
}

static bool copy_metrics(arena *arena, data_file *file)
{
    column_metrics *metrics = arena_copy(arena, file->metrics, file->metric_count * sizeof *metrics);
    for (size_t i = 0; metrics && i < file->metric_count; i++) {
        if (!slice_copy_optional(arena, &metrics[i].lower_bound) ||
            !slice_copy_optional(arena, &metrics[i].upper_bound))
            return false;
    }
    file->metrics = metrics;
    return metrics != NULL;
}

bool data_file_copy(arena *arena, const data_type *partition_type, const data_file *from, data_file *to)
{
    data_file copy = *from;
    copy.file_path = arena_strdup(arena, from->file_path);
    copy.split_offsets = arena_copy(arena, from->split_offsets, from->split_offset_count * sizeof(int64_t));
    copy.equality_ids = arena_copy(arena, from->equality_ids, from->equality_id_count * sizeof(int32_t));
    if (from->referenced_data_file) {
        copy.referenced_data_file = arena_strdup(arena, from->referenced_data_file);
        if (!copy.referenced_data_file)
            return false;
    }
    if (!copy.file_path || !copy.split_offsets || !copy.equality_ids || !copy_partition(arena, partition_type, &copy) ||
        !copy_metrics(arena, &copy) || !slice_copy_optional(arena, &copy.key_metadata))
        return false;
    *to = copy;
    return true;
}

void data_file_append_partition_key(buffer *out, const data_type *partition_type, const data_file *file)
{
    buffer_append(out, &file->spec_id, sizeof file->spec_id);
    for (size_t i = 0; i < file->partition_count; i++)
        value_append_key(out, held_type(partition_type, i), &file->partition[i]);
}

void data_file_append_identity_key(buffer *out, const data_file *file)
{
    buffer_append_string(out, file->file_path);
    if (data_file_is_deletion_vector(file)) {
        buffer_append_byte(out, 0);
        buffer_append(out, &file->content_offset, sizeof file->content_offset);
    }
}
