#include "table/load/schema_changes.h"

static bool holds_unknown(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (holds_unknown(type->fields[i].type))
            return true;
    }
    return type->kind == TYPE_UNKNOWN;
}

/* The type that `other` has for field `index` of `type`, or NULL. */
static const data_type *counterpart(const data_type *other, const data_type *type, size_t index)
{
    if (!other || other->kind != type->kind)
        return NULL;
    ptrdiff_t position = type->kind == TYPE_STRUCT ? type_find_name(other, type->fields[index].name) : (ptrdiff_t)index;
    return position < 0 ? NULL : other->fields[position].type;
}

serac_status schema_fill_unknown(arena *arena, const data_type *const *others, size_t count, const data_type **type,
                                 load_result *result, serac_error *error)
{
    const data_type *own = *type;
    if (!holds_unknown(own))
        return SERAC_OK;
    field *fields = arena_copy(arena, own->fields, own->field_count * sizeof *fields);
    const data_type **inner = arena_new(arena, const data_type *, count);
    TRY_ALLOC(fields && inner && (*type = type_nested(arena, own->kind, fields, own->field_count)), error);
    for (size_t i = 0; i < own->field_count; i++) {
        if (!holds_unknown(fields[i].type))
            continue;
        for (size_t k = 0; k < count; k++) {
            inner[k] = counterpart(others[k], own, i);
            if (fields[i].type->kind == TYPE_UNKNOWN && inner[k])
                fields[i].type = inner[k];
        }
        if (fields[i].type->kind != TYPE_UNKNOWN) {
            TRY(schema_fill_unknown(arena, inner, count, &fields[i].type, result, error));
            continue;
        }
        fields[i].type = type_of(TYPE_STRING);
        const char *note =
            arena_printf(&result->arena, "Column %s is a string, because it has no values", fields[i].name);
        TRY_ALLOC(note && list_push(&result->arena, &result->notes, note), error);
    }
    return SERAC_OK;
}

serac_status schema_list_changes(const schema *before, const schema *after, load_result *result, serac_error *error)
{
    arena *arena = &result->arena;
    for (const schema_column *column = after->columns; column < after->columns + after->column_count; column++) {
        const schema_column *earlier = before ? schema_find_id(before, column->field->id) : NULL;
        const data_type *type = column->field->type;
        bool is_inside_new = column->parent && !(before && schema_find_id(before, column->parent->field->id));
        if (is_inside_new || (earlier && (type_is_nested(type) || type_equal(earlier->field->type, type))))
            continue;
        schema_change change = {arena_strdup(arena, column->path),
                                earlier ? type_copy(arena, earlier->field->type) : NULL, type_copy(arena, type)};
        TRY_ALLOC(change.path && change.after && (change.before || !earlier) &&
                      list_push(arena, &result->schema_changes, change),
                  error);
    }
    return SERAC_OK;
}
