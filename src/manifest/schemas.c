/* The fields of manifests and manifest lists, with the format versions that have each. The writers encode them in the
 * order given here. */
#include "manifest/schemas.h"

#define REQUIRED(id, name, type)                                                                                       \
    {                                                                                                                  \
        (id), (name), (type), true                                                                                     \
    }
#define OPTIONAL(id, name, type)                                                                                       \
    {                                                                                                                  \
        (id), (name), (type), false                                                                                    \
    }
#define NESTED(kind_, ...)                                                                                             \
    (&(const data_type){.kind = (kind_),                                                                               \
                        .fields = (const field[]){__VA_ARGS__},                                                        \
                        .field_count = COUNT_OF(((const field[]){__VA_ARGS__}))})
#define LIST_OF(id, type) NESTED(TYPE_LIST, REQUIRED(id, "element", type))
#define MAP_OF(key_id, type) NESTED(TYPE_MAP, REQUIRED(key_id, "key", &int_type), REQUIRED((key_id) + 1, "value", type))
#define LAST METADATA_TABLE_LAYOUT

static const data_type boolean_type = {TYPE_BOOLEAN};
static const data_type int_type = {TYPE_INT};
static const data_type long_type = {TYPE_LONG};
static const data_type string_type = {TYPE_STRING};
static const data_type binary_type = {TYPE_BINARY};

/* A field with no type takes the struct that the caller gives. */
typedef struct versioned_field {
    int32_t first_version;
    int32_t last_version;
    field field;
} versioned_field;

static const versioned_field data_file_fields[] = {
    {2, LAST, REQUIRED(134, "content", &int_type)},
    {1, LAST, REQUIRED(100, "file_path", &string_type)},
    {1, LAST, REQUIRED(101, "file_format", &string_type)},
    {LAST, LAST, OPTIONAL(141, "spec_id", &int_type)},
    {1, LAST, REQUIRED(102, "partition", NULL)},
    {1, LAST, REQUIRED(103, "record_count", &long_type)},
    {1, LAST, REQUIRED(104, "file_size_in_bytes", &long_type)},
    {1, 1, REQUIRED(105, "block_size_in_bytes", &long_type)},
    {1, LAST, OPTIONAL(108, "column_sizes", MAP_OF(117, &long_type))},
    {1, LAST, OPTIONAL(109, "value_counts", MAP_OF(119, &long_type))},
    {1, LAST, OPTIONAL(110, "null_value_counts", MAP_OF(121, &long_type))},
    {1, LAST, OPTIONAL(137, "nan_value_counts", MAP_OF(138, &long_type))},
    {1, LAST, OPTIONAL(125, "lower_bounds", MAP_OF(126, &binary_type))},
    {1, LAST, OPTIONAL(128, "upper_bounds", MAP_OF(129, &binary_type))},
    {1, LAST, OPTIONAL(131, "key_metadata", &binary_type)},
    {1, LAST, OPTIONAL(132, "split_offsets", LIST_OF(133, &long_type))},
    {2, LAST, OPTIONAL(135, "equality_ids", LIST_OF(136, &int_type))},
    {1, LAST, OPTIONAL(140, "sort_order_id", &int_type)},
    {3, LAST, OPTIONAL(142, "first_row_id", &long_type)},
    {2, LAST, OPTIONAL(143, "referenced_data_file", &string_type)},
    {3, LAST, OPTIONAL(144, "content_offset", &long_type)},
    {3, LAST, OPTIONAL(145, "content_size_in_bytes", &long_type)},
};

static const versioned_field manifest_entry_fields[] = {
    {1, LAST, REQUIRED(0, "status", &int_type)},
    {1, 1, REQUIRED(1, "snapshot_id", &long_type)},
    {2, LAST, OPTIONAL(1, "snapshot_id", &long_type)},
    {2, LAST, OPTIONAL(3, "sequence_number", &long_type)},
    {2, LAST, OPTIONAL(4, "file_sequence_number", &long_type)},
    {1, LAST, REQUIRED(2, "data_file", NULL)},
};

static const field field_summary_fields[] = {
    REQUIRED(509, "contains_null", &boolean_type),
    OPTIONAL(518, "contains_nan", &boolean_type),
    OPTIONAL(510, "lower_bound", &binary_type),
    OPTIONAL(511, "upper_bound", &binary_type),
};

static const data_type field_summary_type = {
    .kind = TYPE_STRUCT, .fields = field_summary_fields, .field_count = COUNT_OF(field_summary_fields)};

static const versioned_field manifest_file_fields[] = {
    {1, LAST, REQUIRED(500, "manifest_path", &string_type)},
    {1, LAST, REQUIRED(501, "manifest_length", &long_type)},
    {1, LAST, REQUIRED(502, "partition_spec_id", &int_type)},
    {2, LAST, REQUIRED(517, "content", &int_type)},
    {2, LAST, REQUIRED(515, "sequence_number", &long_type)},
    {2, LAST, REQUIRED(516, "min_sequence_number", &long_type)},
    {1, LAST, REQUIRED(503, "added_snapshot_id", &long_type)},
    {1, 1, OPTIONAL(504, "added_files_count", &int_type)},
    {1, 1, OPTIONAL(505, "existing_files_count", &int_type)},
    {1, 1, OPTIONAL(506, "deleted_files_count", &int_type)},
    {1, 1, OPTIONAL(512, "added_rows_count", &long_type)},
    {1, 1, OPTIONAL(513, "existing_rows_count", &long_type)},
    {1, 1, OPTIONAL(514, "deleted_rows_count", &long_type)},
    {2, LAST, REQUIRED(504, "added_files_count", &int_type)},
    {2, LAST, REQUIRED(505, "existing_files_count", &int_type)},
    {2, LAST, REQUIRED(506, "deleted_files_count", &int_type)},
    {2, LAST, REQUIRED(512, "added_rows_count", &long_type)},
    {2, LAST, REQUIRED(513, "existing_rows_count", &long_type)},
    {2, LAST, REQUIRED(514, "deleted_rows_count", &long_type)},
    {1, LAST, OPTIONAL(507, "partitions", LIST_OF(508, &field_summary_type))},
    {1, LAST, OPTIONAL(519, "key_metadata", &binary_type)},
    {3, LAST, OPTIONAL(520, "first_row_id", &long_type)},
};

static const data_type *struct_of(arena *arena, const versioned_field *all, size_t count, int32_t version,
                                  const data_type *given)
{
    field *fields = arena_new(arena, field, count);
    if (!fields)
        return NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        field member = all[i].field;
        member.type = member.type ? member.type : given;
        if (member.type && all[i].first_version <= version && version <= all[i].last_version)
            fields[kept++] = member;
    }
    return type_nested(arena, TYPE_STRUCT, fields, kept);
}

const data_type *data_file_type(arena *arena, int32_t format_version, const data_type *partition_type)
{
    bool hidden = format_version == METADATA_TABLE_LAYOUT && partition_type->field_count == 0;
    return struct_of(arena, data_file_fields, COUNT_OF(data_file_fields), format_version,
                     hidden ? NULL : partition_type);
}

const data_type *manifest_entry_type(arena *arena, int32_t format_version, const data_type *partition_type)
{
    const data_type *file = data_file_type(arena, format_version, partition_type);
    return file ? struct_of(arena, manifest_entry_fields, COUNT_OF(manifest_entry_fields), format_version, file) : NULL;
}

const data_type *manifest_file_type(arena *arena, int32_t format_version)
{
    return struct_of(arena, manifest_file_fields, COUNT_OF(manifest_file_fields), format_version, NULL);
}
