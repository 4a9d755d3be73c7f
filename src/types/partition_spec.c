/* Partition specs: binding, checking, paths and JSON. */
#include "types/partition_spec.h"

/* File systems allow 255 bytes in one name. */
#define FOLDER_NAME_BYTES 240

const char *partition_field_default_name(arena *arena, transform function, const char *column, bool with_parameter)
{
    if (function.kind == TRANSFORM_IDENTITY)
        return arena_strdup(arena, column);
    const char *suffix = transform_kind_name(function.kind);
    if (function.kind == TRANSFORM_TRUNCATE)
        suffix = "trunc";
    if (function.kind == TRANSFORM_VOID)
        suffix = "null";
    if (with_parameter && transform_has_parameter(function.kind))
        return arena_printf(arena, "%s_%s_%d", column, suffix, function.parameter);
    return arena_printf(arena, "%s_%s", column, suffix);
}

static bool is_time_transform(transform function)
{
    return function.kind >= TRANSFORM_YEAR && function.kind <= TRANSFORM_HOUR;
}

serac_status partition_fields_check_redundancy(const partition_field *a, const partition_field *b, serac_error *error)
{
    bool overlap = (a->transform.kind != TRANSFORM_VOID && transform_equal(a->transform, b->transform)) ||
                   (is_time_transform(a->transform) && is_time_transform(b->transform));
    if (a->source_id == b->source_id && overlap)
        return fail(error, SERAC_INVALID, "the partition field %s is redundant beside %s", b->name, a->name);
    return SERAC_OK;
}

serac_status partition_spec_bind(arena *arena, const term_list *terms, const schema *schema,
                                 const partition_spec **spec, serac_error *error)
{
    partition_field *fields = arena_new(arena, partition_field, terms->count);
    partition_spec *bound = arena_new(arena, partition_spec, 1);
    TRY_ALLOC(fields && bound, error);
    for (size_t i = 0; i < terms->count; i++) {
        const term *unbound = &terms->items[i];
        const schema_column *source;
        TRY(term_bind(unbound, schema, &source, error));
        fields[i] = (partition_field){source->field->id, PARTITION_FIRST_FIELD_ID + (int32_t)i, unbound->name,
                                      unbound->transform};
        if (!unbound->name)
            fields[i].name = partition_field_default_name(arena, unbound->transform, source->path, false);
        TRY_ALLOC(fields[i].name, error);
        for (size_t earlier = 0; earlier < i; earlier++)
            TRY(partition_fields_check_redundancy(&fields[earlier], &fields[i], error));
    }
    *bound = (partition_spec){0, fields, terms->count};
    *spec = bound;
    return partition_spec_check(bound, schema, error);
}

const partition_spec *partition_spec_copy(arena *arena, const partition_spec *from, int32_t id)
{
    partition_field *fields = arena_copy(arena, from->fields, from->field_count * sizeof *fields);
    if (!fields)
        return NULL;
    for (size_t i = 0; i < from->field_count; i++) {
        fields[i].name = arena_strdup(arena, fields[i].name);
        if (!fields[i].name || !transform_copy(arena, &fields[i].transform))
            return NULL;
    }
    partition_spec copy = {id, fields, from->field_count};
    if (from->json && id == from->id) {
        copy.json = arena_strdup(arena, from->json);
        if (!copy.json)
            return NULL;
    }
    return arena_copy(arena, &copy, sizeof copy);
}

static serac_status check_field(const partition_field *checked, const schema *schema, serac_error *error)
{
    if (!*checked->name)
        return fail(error, SERAC_INVALID, "a partition field has an empty name");
    if (checked->transform.kind == TRANSFORM_VOID)
        return SERAC_OK;
    const schema_column *source = schema_find_id(schema, checked->source_id);
    if (!source)
        return fail(error, SERAC_INVALID,
                    "the partition field %s needs the column with id %d, which is not in the schema", checked->name,
                    checked->source_id);
    const schema_column *namesake = schema_find_name(schema, checked->name);
    if (namesake && namesake != source && strcmp(namesake->path, checked->name) == 0)
        return fail(error, SERAC_INVALID, "the partition field %s has the name of another column", checked->name);
    return term_check_source(checked->transform, source, error);
}

serac_status partition_spec_check(const partition_spec *spec, const schema *schema, serac_error *error)
{
    if (spec->field_count > LIMIT_TERMS)
        return fail(error, SERAC_LIMIT, "a partition spec has more than %d fields", LIMIT_TERMS);
    for (size_t i = 0; i < spec->field_count; i++) {
        const partition_field *checked = &spec->fields[i];
        TRY(check_field(checked, schema, error));
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(spec->fields[earlier].name, checked->name) == 0)
                return fail(error, SERAC_INVALID, "two partition fields are named %s", checked->name);
            if (spec->fields[earlier].field_id == checked->field_id)
                return fail(error, SERAC_INVALID, "two partition fields have the id %d", checked->field_id);
        }
    }
    return SERAC_OK;
}

serac_status partition_spec_check_writable(const partition_spec *spec, serac_error *error)
{
    for (size_t i = 0; i < spec->field_count; i++)
        if (spec->fields[i].transform.kind == TRANSFORM_UNKNOWN)
            return fail(error, SERAC_UNSUPPORTED, "cannot write with the unknown transform %s of partition field %s",
                        spec->fields[i].transform.unknown_name, spec->fields[i].name);
    return SERAC_OK;
}

bool partition_spec_is_unpartitioned(const partition_spec *spec)
{
    for (size_t i = 0; i < spec->field_count; i++)
        if (spec->fields[i].transform.kind != TRANSFORM_VOID)
            return false;
    return true;
}

bool partition_spec_equivalent(const partition_spec *a, const partition_spec *b)
{
    if (a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const partition_field *left = &a->fields[i];
        const partition_field *right = &b->fields[i];
        if (left->source_id != right->source_id || !transform_equal(left->transform, right->transform) ||
            strcmp(left->name, right->name) != 0)
            return false;
    }
    return true;
}

int32_t partition_spec_last_field_id(const partition_spec *spec)
{
    int32_t last = PARTITION_FIRST_FIELD_ID - 1;
    for (size_t i = 0; i < spec->field_count; i++)
        last = MAX(last, spec->fields[i].field_id);
    return last;
}

field partition_field_result(const partition_field *member, const schema_column *source)
{
    return (field){member->field_id, member->name,
                   transform_result_type(member->transform, source ? source->field->type : NULL)};
}

/* Escapes as HTML forms do, which is what Java does here, and stops when `out` has grown to `limit`. */
static void append_escaped(buffer *out, slice text, size_t limit)
{
    for (size_t i = 0; i < text.size && out->size < limit; i++) {
        uint8_t byte = text.data[i];
        bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        if (is_letter || (byte && strchr("0123456789.-*_", byte)))
            buffer_append_byte(out, byte);
        else if (byte == ' ')
            buffer_append_byte(out, '+');
        else
            buffer_printf(out, "%%%02X", byte);
    }
}

void partition_spec_append_path(buffer *out, const partition_spec *spec, const data_type *partition_type,
                                const value *tuple)
{
    buffer human = {0};
    for (size_t i = 0; i < spec->field_count; i++) {
        if (i > 0)
            buffer_append_byte(out, '/');
        size_t limit = out->size + FOLDER_NAME_BYTES;
        append_escaped(out, slice_from_string(spec->fields[i].name), limit);
        buffer_append_byte(out, '=');
        human.size = 0;
        transform_append_human(&human, spec->fields[i].transform, partition_type->fields[i].type, &tuple[i]);
        append_escaped(out, buffer_slice(&human), limit);
    }
    out->failed |= human.failed;
    buffer_free(&human);
}

void partition_spec_append_text(buffer *out, const partition_spec *spec, const schema *schema)
{
    const char *separator = "";
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind == TRANSFORM_VOID)
            continue;
        buffer_append_string(out, separator);
        term_append_text(out, spec->fields[i].transform, schema, spec->fields[i].source_id);
        separator = ", ";
    }
}

serac_status partition_spec_from_json(arena *arena, const json_t *json, const partition_spec **spec, serac_error *error)
{
    partition_spec *parsed = arena_new(arena, partition_spec, 1);
    TRY_ALLOC(*spec = parsed, error);
    json_t *members = (json_t *)json;
    if (!json_is_array(json)) {
        TRY(json_get_array(json, "fields", JSON_REQUIRED, &members, error));
        TRY(json_get_int32(json, "spec-id", JSON_OPTIONAL, &parsed->id, error));
    }
    parsed->field_count = json_array_size(members);
    if (parsed->field_count > LIMIT_TERMS)
        return fail(error, SERAC_LIMIT, "a partition spec has more than %d fields", LIMIT_TERMS);
    partition_field *fields = arena_new(arena, partition_field, parsed->field_count);
    TRY_ALLOC(parsed->fields = fields, error);
    for (size_t i = 0; i < parsed->field_count; i++) {
        const json_t *member = json_array_get(members, i);
        fields[i].field_id = PARTITION_FIRST_FIELD_ID + (int32_t)i;
        TRY(json_get_string(member, "name", JSON_REQUIRED, arena, &fields[i].name, error));
        TRY(json_get_int32(member, "field-id", JSON_OPTIONAL, &fields[i].field_id, error));
        TRY(term_from_json(arena, member, &fields[i].transform, &fields[i].source_id, error));
    }
    return SERAC_OK;
}

json_t *partition_fields_to_json(const partition_spec *spec)
{
    if (spec->json) {
        json_t *stored = json_loads(spec->json, 0, NULL);
        json_t *fields = json_incref(json_object_get(stored, "fields"));
        json_decref(stored);
        return fields;
    }
    json_t *fields = json_array();
    for (size_t i = 0; i < spec->field_count; i++) {
        const partition_field *member = &spec->fields[i];
        json_push(&fields,
                  json_pack("{ss ss si si}", "name", member->name, "transform", transform_text(member->transform).text,
                            "source-id", member->source_id, "field-id", member->field_id));
    }
    return fields;
}

json_t *partition_spec_to_json(const partition_spec *spec)
{
    if (spec->json)
        return json_loads(spec->json, 0, NULL);
    return json_pack("{si so}", "spec-id", spec->id, "fields", partition_fields_to_json(spec));
}
