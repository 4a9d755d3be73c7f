/* Name mappings: their JSON, their upkeep and their use. */
#include "types/name_mapping.h"

#include "base/limits.h"
#include "base/text.h"

static serac_status read_fields(arena *arena, const json_t *array, size_t depth, name_mapping *parent,
                                serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "nested more than %d levels deep", LIMIT_NESTING);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *json = json_array_get(array, i);
        name_mapping mapped = {FIELD_NO_ID};
        json_t *children = NULL;
        TRY(json_get_strings(json, "names", JSON_REQUIRED, arena, &mapped.names, error));
        TRY(json_get_int32(json, "field-id", JSON_OPTIONAL, &mapped.field_id, error));
        TRY(json_get_array(json, "fields", JSON_OPTIONAL, &children, error));
        TRY(read_fields(arena, children, depth + 1, &mapped, error));
        TRY_ALLOC(list_push(arena, &parent->fields, mapped), error);
    }
    return SERAC_OK;
}

serac_status name_mapping_parse(arena *arena, const char *text, const name_mapping **mapping, serac_error *error)
{
    name_mapping *root = arena_new(arena, name_mapping, 1);
    TRY_ALLOC(*mapping = root, error);
    root->field_id = FIELD_NO_ID;
    json_t *json = NULL;
    serac_status status = json_parse(slice_from_string(text), &json, error);
    if (status == SERAC_OK)
        status = json_is_array(json) ? read_fields(arena, json, 0, root, error)
                                     : fail(error, SERAC_CORRUPT, "not a JSON array");
    json_decref(json);
    return error_prefix(error, status, "name mapping");
}

static json_t *fields_to_json(const name_mapping *parent)
{
    json_t *array = json_array();
    for (size_t i = 0; i < parent->fields.count; i++) {
        const name_mapping *mapped = &parent->fields.items[i];
        json_t *json = json_object();
        if (mapped->field_id != FIELD_NO_ID)
            json_put(&json, "field-id", json_integer(mapped->field_id));
        json_put(&json, "names", json_from_strings(mapped->names.items, mapped->names.count));
        if (mapped->fields.count)
            json_put(&json, "fields", fields_to_json(mapped));
        json_push(&array, json);
    }
    return array;
}

void name_mapping_append_json(buffer *out, const name_mapping *mapping)
{
    json_t *json = fields_to_json(mapping);
    json_append(out, json);
    json_decref(json);
}

static bool has_name(const name_mapping *mapped, const char *name)
{
    return text_is_among(name, mapped->names.items, mapped->names.count);
}

static bool is_taken(const data_type *type, const char *name, int32_t by_other_than)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].id != by_other_than && strcmp(type->fields[i].name, name) == 0)
            return true;
    return false;
}

/* Copies the fields of `previous` into `updated`, less the names that other fields of `type` have now. */
static bool keep_fields(arena *arena, const name_mapping *previous, const data_type *type, name_mapping *updated)
{
    for (size_t i = 0; i < previous->fields.count; i++) {
        const name_mapping *old = &previous->fields.items[i];
        name_mapping kept = {old->field_id, .fields = old->fields};
        for (size_t j = 0; j < old->names.count; j++)
            if (!is_taken(type, old->names.items[j], old->field_id) &&
                !list_push(arena, &kept.names, old->names.items[j]))
                return false;
        if (!list_push(arena, &updated->fields, kept))
            return false;
    }
    return true;
}

/* Replaces the fields of `mapped` by a new list; the old list is left as it was. */
static bool update_fields(arena *arena, const data_type *type, name_mapping *mapped)
{
    name_mapping updated = {mapped->field_id, mapped->names};
    if (!keep_fields(arena, mapped, type, &updated))
        return false;
    size_t kept_count = updated.fields.count;
    for (size_t i = 0; i < type->field_count; i++) {
        const field *member = &type->fields[i];
        size_t at = 0;
        while (at < kept_count && updated.fields.items[at].field_id != member->id)
            at++;
        if (at == kept_count) {
            at = updated.fields.count;
            if (!list_push(arena, &updated.fields, (name_mapping){member->id}))
                return false;
        }
        name_mapping *child = &updated.fields.items[at];
        if (!has_name(child, member->name) && !list_push(arena, &child->names, member->name))
            return false;
        if (!update_fields(arena, member->type, child))
            return false;
    }
    *mapped = updated;
    return true;
}

serac_status name_mapping_update(arena *arena, const name_mapping *previous, const data_type *type,
                                 const name_mapping **mapping, serac_error *error)
{
    name_mapping *root = arena_new(arena, name_mapping, 1);
    TRY_ALLOC(*mapping = root, error);
    *root = previous ? *previous : (name_mapping){FIELD_NO_ID};
    TRY_ALLOC(update_fields(arena, type, root), error);
    return SERAC_OK;
}

const name_mapping *name_mapping_find(const name_mapping *parent, const char *name)
{
    for (size_t i = 0; parent && i < parent->fields.count; i++)
        if (has_name(&parent->fields.items[i], name))
            return &parent->fields.items[i];
    return NULL;
}

serac_status name_mapping_apply(arena *arena, const name_mapping *mapping, const data_type *file_type,
                                const data_type **mapped, serac_error *error)
{
    *mapped = file_type;
    if (!type_is_nested(file_type))
        return SERAC_OK;
    field *fields = arena_copy(arena, file_type->fields, file_type->field_count * sizeof *fields);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < file_type->field_count; i++) {
        const char *name = fields[i].name;
        if (file_type->kind == TYPE_LIST)
            name = "element";
        if (file_type->kind == TYPE_MAP)
            name = i ? "value" : "key";
        const name_mapping *found = name_mapping_find(mapping, name);
        fields[i].id = found ? found->field_id : FIELD_NO_ID;
        TRY(name_mapping_apply(arena, found, file_type->fields[i].type, &fields[i].type, error));
    }
    TRY_ALLOC(*mapped = type_nested(arena, file_type->kind, fields, file_type->field_count), error);
    return SERAC_OK;
}
