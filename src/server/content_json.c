#include "server/content_json.h"

#include "types/schema_json.h"
#include "types/single_value.h"

static const char *const content_names[] = {"data", "position-deletes", "equality-deletes"};
static const char *const format_names[] = {
    [FORMAT_PARQUET] = "parquet", [FORMAT_ORC] = "orc", [FORMAT_AVRO] = "avro", [FORMAT_PUFFIN] = "puffin"};
static const char *const map_names[METRICS_MAP_COUNT] = {"column-sizes",     "value-counts", "null-value-counts",
                                                         "nan-value-counts", "lower-bounds", "upper-bounds"};

static json_t *partition_to_json(const table_metadata *metadata, const data_file *file)
{
    const partition_spec *spec = table_metadata_spec(metadata, file->spec_id);
    json_t *tuple = json_array();
    for (size_t i = 0; spec && i < file->partition_count && i < spec->field_count; i++) {
        const partition_field *member = &spec->fields[i];
        const data_type *type =
            partition_field_result(member, table_metadata_find_column(metadata, member->source_id)).type;
        json_push(&tuple, type->kind == TYPE_UNKNOWN ? json_null() : single_value_to_json(type, &file->partition[i]));
    }
    return tuple;
}

/* As in Java, a bound is the hexadecimal of its bytes. */
static void put_metrics(json_t **json, const data_file *file, const id_list *ids, metrics_map_kind map)
{
    json_t *keys = json_array();
    json_t *values = json_array();
    for (size_t i = 0; i < ids->count; i++) {
        const column_metrics *metrics = data_file_metrics(file, (int32_t)ids->items[i]);
        bool is_bound = map >= MAP_LOWER_BOUNDS;
        if (!metrics || (is_bound ? !column_metrics_bound(metrics, map).data : column_metrics_count(metrics, map) < 0))
            continue;
        json_push(&keys, json_integer(ids->items[i]));
        json_push(&values, is_bound ? single_value_to_json(type_of(TYPE_BINARY),
                                                           &VALUE_BYTES(column_metrics_bound(metrics, map)))
                                    : json_integer(column_metrics_count(metrics, map)));
    }
    json_put(json, map_names[map], json_pack("{so so}", "keys", keys, "values", values));
}

static void put_unless_null(json_t **json, const char *key, int64_t number)
{
    if (number != MANIFEST_NULL)
        json_put(json, key, json_integer(number));
}

json_t *content_file_to_json(const table_metadata *metadata, const data_file *file, const id_list *stats_fields)
{
    json_t *json = json_pack("{ss ss ss si so sI sI}", "content", content_names[file->content], "file-path",
                             file->file_path, "file-format", format_names[file->file_format], "spec-id", file->spec_id,
                             "partition", partition_to_json(metadata, file), "file-size-in-bytes",
                             (json_int_t)file->file_size_in_bytes, "record-count", (json_int_t)file->record_count);
    put_unless_null(&json, "sort-order-id", file->sort_order_id);
    put_unless_null(&json, "first-row-id", file->first_row_id);
    put_unless_null(&json, "content-offset", file->content_offset);
    put_unless_null(&json, "content-size-in-bytes", file->content_size_in_bytes);
    if (file->referenced_data_file)
        json_put(&json, "referenced-data-file", json_string(file->referenced_data_file));
    if (file->equality_id_count)
        json_put(&json, "equality-ids", field_ids_to_json(file->equality_ids, file->equality_id_count));
    if (file->split_offset_count) {
        json_t *offsets = json_array();
        for (size_t i = 0; i < file->split_offset_count; i++)
            json_push(&offsets, json_integer(file->split_offsets[i]));
        json_put(&json, "split-offsets", offsets);
    }
    for (metrics_map_kind map = 0; stats_fields && stats_fields->count && map < METRICS_MAP_COUNT; map++)
        put_metrics(&json, file, stats_fields, map);
    return json;
}
