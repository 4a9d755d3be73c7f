/* The targets of a manifest's decode program, and the checks on what it gives. */
#include "manifest/entry_decoder.h"

#include "base/memory.h"
#include "manifest/metrics_decoder.h"

/* How one field of the written partition struct is read. */
typedef struct partition_step {
    const avro_type *written;
    int null_branch;
    const data_type *type;
    value *into; /* NULL for a field that the spec lacks */
} partition_step;

typedef struct partition_reader {
    partition_step *steps;
    value *tuple;
    bool has_plain_fixed;
    bool fixed_has_length;
    arena scratch;
} partition_reader;

typedef struct number_list {
    buffer items;
    bool is_int32;
} number_list;

/* The members that are set afresh for each entry. */
typedef struct plain_fields {
    manifest_entry entry;
    int32_t status;
    int32_t content;
    slice file_path;
    slice file_format;
    slice referenced_data_file;
} plain_fields;

struct entry_decoder {
    plain_fields plain;
    partition_reader partition;
    number_list split_offsets;
    number_list equality_ids;
    metrics_map maps[METRICS_MAP_COUNT];
    metrics_table metrics;
    buffer paths;

    const typed_spec *spec; /* NULL until a schema is compiled */
    slice schema;
    avro_program program;
    arena program_memory;
};

static bool is_record(const avro_type *type)
{
    return type->kind == AVRO_RECORD;
}

static bool is_plain_fixed(const avro_type *type)
{
    return type->kind == AVRO_FIXED && !type->logical_type[0];
}

static bool decode_partition_value(partition_reader *reader, const partition_step *step, cursor *in)
{
    bool is_null;
    if (!avro_read_is_null(in, step->null_branch, &is_null))
        return false;
    int64_t length;
    if (!is_null && reader->fixed_has_length && is_plain_fixed(step->written) &&
        (!avro_read_long(in, &length) || length != step->written->size))
        return false;
    if (!step->into)
        return is_null || avro_skip(in, step->written);
    if (is_null || step->written->kind == AVRO_NULL) {
        *step->into = VALUE_NULL;
        return true;
    }
    if (step->type->kind != TYPE_UNKNOWN)
        return avro_read_primitive(&reader->scratch, in, step->written, step->type, step->into);
    const uint8_t *start = in->at;
    bool whole = avro_skip(in, step->written);
    *step->into = VALUE_BYTES(slice_of(start, (size_t)(in->at - start)));
    return whole;
}

static bool decode_partition(cursor *in, const avro_type *type, void *member)
{
    partition_reader *reader = member;
    if (reader->scratch.size > 0)
        arena_reset(&reader->scratch);
    for (size_t i = 0; i < type->field_count; i++) {
        if (!decode_partition_value(reader, &reader->steps[i], in))
            return false;
    }
    return true;
}

static bool is_number_list(const avro_type *type)
{
    int null_branch;
    return type->kind == AVRO_ARRAY &&
           avro_int64_decoder.accepts(avro_unwrap_optional(type->fields[0].type, &null_branch));
}

static bool decode_numbers(cursor *in, const avro_type *type, void *member)
{
    number_list *list = member;
    int null_branch;
    size_t count;
    avro_unwrap_optional(type->fields[0].type, &null_branch);
    do {
        if (!avro_read_item_count(in, &count))
            return false;
        for (size_t i = 0; i < count; i++) {
            bool is_null;
            int64_t number;
            if (!avro_read_is_null(in, null_branch, &is_null) || is_null || !avro_read_long(in, &number))
                return false;
            if (list->is_int32)
                buffer_append(&list->items, &(int32_t){(int32_t)number}, sizeof(int32_t));
            else
                buffer_append(&list->items, &number, sizeof number);
        }
    } while (count > 0);
    return true;
}

static const avro_decoder partition_decoder = {is_record, decode_partition};
static const avro_decoder number_list_decoder = {is_number_list, decode_numbers};

#define AT(member) offsetof(entry_decoder, member)
#define AT_FILE(member) AT(plain.entry.file.member)

/* The metrics come last, so that a reader that wants fewer of them compiles a prefix of this table. */
static const avro_target targets[] = {
    {0, "status", &avro_int32_decoder, AT(plain.status), true},
    {1, "snapshot_id", &avro_int64_decoder, AT(plain.entry.snapshot_id)},
    {3, "sequence_number", &avro_int64_decoder, AT(plain.entry.sequence_number)},
    {4, "file_sequence_number", &avro_int64_decoder, AT(plain.entry.file_sequence_number)},
    {2, "data_file", NULL, 0, true},
    {134, "content", &avro_int32_decoder, AT(plain.content)},
    {100, "file_path", &avro_bytes_decoder, AT(plain.file_path), true},
    {101, "file_format", &avro_bytes_decoder, AT(plain.file_format), true},
    {102, "partition", &partition_decoder, AT(partition)},
    {103, "record_count", &avro_int64_decoder, AT_FILE(record_count), true},
    {104, "file_size_in_bytes", &avro_int64_decoder, AT_FILE(file_size_in_bytes), true},
    {131, "key_metadata", &avro_bytes_decoder, AT_FILE(key_metadata)},
    {132, "split_offsets", &number_list_decoder, AT(split_offsets)},
    {135, "equality_ids", &number_list_decoder, AT(equality_ids)},
    {140, "sort_order_id", &avro_int32_decoder, AT_FILE(sort_order_id)},
    {142, "first_row_id", &avro_int64_decoder, AT_FILE(first_row_id)},
    {143, "referenced_data_file", &avro_bytes_decoder, AT(plain.referenced_data_file)},
    {144, "content_offset", &avro_int64_decoder, AT_FILE(content_offset)},
    {145, "content_size_in_bytes", &avro_int64_decoder, AT_FILE(content_size_in_bytes)},
    {109, "value_counts", &count_map_decoder, AT(maps[MAP_VALUE_COUNTS])},
    {110, "null_value_counts", &count_map_decoder, AT(maps[MAP_NULL_COUNTS])},
    {137, "nan_value_counts", &count_map_decoder, AT(maps[MAP_NAN_COUNTS])},
    {125, "lower_bounds", &bound_map_decoder, AT(maps[MAP_LOWER_BOUNDS])},
    {128, "upper_bounds", &bound_map_decoder, AT(maps[MAP_UPPER_BOUNDS])},
    {108, "column_sizes", &count_map_decoder, AT(maps[MAP_COLUMN_SIZES])},
};

static size_t target_count(const metrics_table *metrics)
{
    if (!metrics->is_selective)
        return COUNT_OF(targets);
    return COUNT_OF(targets) - (metrics->wanted_count > 0 ? 1 : METRICS_MAP_COUNT);
}

serac_status entry_decoder_new(const manifest_read_options *options, entry_decoder **result, serac_error *error)
{
    entry_decoder *decoder = memory_new(entry_decoder, 1);
    TRY_ALLOC(decoder, error);
    metrics_table *table = &decoder->metrics;
    decoder->equality_ids.is_int32 = true;
    decoder->maps[MAP_COLUMN_SIZES] = (metrics_map){table, offsetof(column_metrics, size)};
    decoder->maps[MAP_VALUE_COUNTS] = (metrics_map){table, offsetof(column_metrics, value_count)};
    decoder->maps[MAP_NULL_COUNTS] = (metrics_map){table, offsetof(column_metrics, null_count)};
    decoder->maps[MAP_NAN_COUNTS] = (metrics_map){table, offsetof(column_metrics, nan_count)};
    decoder->maps[MAP_LOWER_BOUNDS] = (metrics_map){table, offsetof(column_metrics, lower_bound)};
    decoder->maps[MAP_UPPER_BOUNDS] = (metrics_map){table, offsetof(column_metrics, upper_bound)};

    serac_status status = SERAC_OK;
    if (options->select_metrics)
        status = metrics_table_select(table, options->metric_ids, options->metric_id_count, error);
    if (status == SERAC_OK)
        *result = decoder;
    else
        entry_decoder_free(decoder);
    return status;
}

void entry_decoder_free(entry_decoder *decoder)
{
    if (!decoder)
        return;
    arena_free(&decoder->partition.scratch);
    buffer_free(&decoder->split_offsets.items);
    buffer_free(&decoder->equality_ids.items);
    metrics_table_free(&decoder->metrics);
    buffer_free(&decoder->paths);
    arena_free(&decoder->program_memory);
    memory_free(decoder);
}

/* Fields are matched by id. Some version 1 writers gave none, or others than the spec's: position decides then. */
static bool matches_by_id(const avro_type *written, const data_type *type)
{
    for (size_t i = 0; i < written->field_count; i++) {
        if (type_find_id(type, written->fields[i].id) < 0)
            return written->field_count != type->field_count;
    }
    return true;
}

static const avro_type *written_partition(const avro_program *program)
{
    static const avro_type no_fields = {.kind = AVRO_RECORD};
    for (size_t i = 0; i < program->count; i++) {
        if (program->items[i].decode == decode_partition)
            return program->items[i].type;
    }
    return &no_fields;
}

static serac_status compile_partition(entry_decoder *decoder, const typed_spec *spec, serac_error *error)
{
    const avro_type *written = written_partition(&decoder->program);
    const data_type *type = spec->type;
    partition_reader *reader = &decoder->partition;
    TRY_ALLOC(reader->steps = arena_new(&decoder->program_memory, partition_step, written->field_count), error);
    TRY_ALLOC(reader->tuple = arena_new(&decoder->program_memory, value, type->field_count), error);

    bool by_id = matches_by_id(written, type);
    reader->has_plain_fixed = false;
    for (size_t i = 0; i < written->field_count; i++) {
        partition_step *step = &reader->steps[i];
        step->written = avro_unwrap_optional(written->fields[i].type, &step->null_branch);
        reader->has_plain_fixed |= is_plain_fixed(step->written);
        ptrdiff_t position = by_id ? type_find_id(type, written->fields[i].id) : (ptrdiff_t)i;
        if (position < 0 || spec->spec->fields[position].transform.kind == TRANSFORM_VOID)
            continue;
        step->type = type->fields[position].type;
        step->into = &reader->tuple[position];
        if (!avro_reads_as(step->written, step->type))
            return fail(error, SERAC_CORRUPT, "the partition field %s is an Avro %s, which cannot be read as %s",
                        type->fields[position].name, avro_kind_name(step->written->kind), type_text(step->type).text);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        reader->tuple[i] = VALUE_NULL;
        bool found = spec->spec->fields[i].transform.kind == TRANSFORM_VOID;
        for (size_t j = 0; j < written->field_count; j++)
            found |= reader->steps[j].into == &reader->tuple[i];
        if (!found)
            return fail(error, SERAC_CORRUPT, "the Avro schema lacks the partition field %s", type->fields[i].name);
    }
    return SERAC_OK;
}

serac_status entry_decoder_prepare(entry_decoder *decoder, slice schema, const typed_spec *spec, serac_error *error)
{
    if (decoder->spec == spec && slice_equal(decoder->schema, schema))
        return SERAC_OK;
    arena *memory = &decoder->program_memory;
    decoder->spec = NULL;
    arena_reset(memory);

    const avro_type *record;
    TRY(avro_schema_parse(memory, schema, &record, error));
    TRY(avro_program_compile(memory, record, targets, target_count(&decoder->metrics), &decoder->program, error));
    TRY(compile_partition(decoder, spec, error));
    TRY_ALLOC(slice_copy_optional(memory, &schema), error);
    decoder->schema = schema;
    decoder->spec = spec;
    return SERAC_OK;
}

/* A zero byte would cut a path short, and so make it name another file. */
static serac_status take_paths(entry_decoder *decoder, data_file *file, serac_error *error)
{
    slice path = decoder->plain.file_path;
    slice referenced = decoder->plain.referenced_data_file;
    buffer *paths = &decoder->paths;
    paths->size = 0;
    buffer_append(paths, path.data, path.size);
    buffer_append_byte(paths, 0);
    buffer_append(paths, referenced.data, referenced.size);
    buffer_append_byte(paths, 0);
    TRY(buffer_check(paths, error));

    file->file_path = (const char *)paths->data;
    file->referenced_data_file = referenced.data ? file->file_path + path.size + 1 : NULL;
    if (path.size == 0 || strlen(file->file_path) != path.size ||
        (referenced.data && strlen(file->referenced_data_file) != referenced.size))
        return fail(error, SERAC_CORRUPT, "a path is empty or holds a zero byte");
    return SERAC_OK;
}

static serac_status finish_entry(entry_decoder *decoder, serac_error *error)
{
    plain_fields *plain = &decoder->plain;
    data_file *file = &plain->entry.file;
    if (plain->status < ENTRY_EXISTING || plain->status > ENTRY_DELETED)
        return fail(error, SERAC_CORRUPT, "%" PRId32 " is not a status", plain->status);
    if (plain->content < CONTENT_DATA || plain->content > CONTENT_EQUALITY_DELETES)
        return fail(error, SERAC_CORRUPT, "%" PRId32 " is not a kind of content", plain->content);
    if (!file_format_parse(plain->file_format, &file->file_format))
        return fail(error, SERAC_UNSUPPORTED, "the file format \"%.*s\" is not supported",
                    SLICE_ARGS(plain->file_format));
    plain->entry.status = (entry_status)plain->status;
    file->content = (file_content)plain->content;
    file->spec_id = decoder->spec->spec->id;
    file->partition = decoder->partition.tuple;
    file->partition_count = decoder->spec->type->field_count;
    file->metrics = decoder->metrics.columns.items;
    file->metric_count = decoder->metrics.columns.count;
    for (metrics_map_kind map = 0; map < METRICS_MAP_COUNT; map++)
        file->written_maps |= (uint8_t)(decoder->maps[map].was_written << map);
    file->split_offsets = (const int64_t *)decoder->split_offsets.items.data;
    file->split_offset_count = decoder->split_offsets.items.size / sizeof(int64_t);
    file->equality_ids = (const int32_t *)decoder->equality_ids.items.data;
    file->equality_id_count = decoder->equality_ids.items.size / sizeof(int32_t);
    return take_paths(decoder, file, error);
}

serac_status entry_decoder_read(entry_decoder *decoder, cursor *in, manifest_entry **entry, serac_error *error)
{
    decoder->plain = (plain_fields){
        .entry = {ENTRY_EXISTING, MANIFEST_NULL, MANIFEST_NULL, MANIFEST_NULL, DATA_FILE_EMPTY},
        .file_format = slice_from_string(""),
    };
    decoder->split_offsets.items.size = 0;
    decoder->equality_ids.items.size = 0;
    metrics_table_start_entry(&decoder->metrics);
    for (metrics_map_kind map = 0; map < METRICS_MAP_COUNT; map++)
        decoder->maps[map].was_written = false;

    bool whole = avro_program_run(&decoder->program, in, decoder);
    if (decoder->metrics.out_of_memory || decoder->split_offsets.items.failed || decoder->equality_ids.items.failed)
        return fail_no_memory(error);
    if (!whole)
        return fail(error, SERAC_CORRUPT, "it is cut short or damaged");
    *entry = &decoder->plain.entry;
    return finish_entry(decoder, error);
}

static bool decodes_whole(entry_decoder *decoder, cursor block, int64_t count)
{
    manifest_entry *entry;
    for (; count > 0; count--) {
        if (entry_decoder_read(decoder, &block, &entry, NULL) != SERAC_OK)
            return false;
    }
    return cursor_remaining(&block) == 0;
}

/* Java Iceberg 1.12 puts a length before the value of a fixed partition field, against the schema that it writes.
 * Nothing in the header tells, so a block that makes no sense without the lengths is read with them. */
void entry_decoder_start_block(entry_decoder *decoder, const cursor *block, int64_t count)
{
    decoder->partition.fixed_has_length = false;
    if (decoder->partition.has_plain_fixed)
        decoder->partition.fixed_has_length = !decodes_whole(decoder, *block, count);
}
