/* Choosing fields by id, and giving fields new ids. */
#include <stdlib.h>

#include "arrow/value.h"
#include "base/limits.h"
#include "types/metadata_columns.h"
#include "types/schema.h"

typedef struct selection {
    arena *arena;
    const int32_t *ids; /* ascending */
    size_t id_count;
} selection;

static int compare_ids(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left;
    int32_t b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

static bool is_named(const selection *wanted, const field *candidate)
{
    return bsearch(&candidate->id, wanted->ids, wanted->id_count, sizeof(int32_t), compare_ids) != NULL;
}

static bool is_needed(const selection *wanted, const field *candidate)
{
    for (size_t i = 0; i < candidate->type->field_count; i++)
        if (is_needed(wanted, &candidate->type->fields[i]))
            return true;
    return is_named(wanted, candidate);
}

static bool keeps(const selection *wanted, const data_type *parent, const field *child)
{
    return parent->kind != TYPE_STRUCT || is_needed(wanted, child);
}

static bool keeps_whole(const selection *wanted, const data_type *parent, size_t position)
{
    const field *child = &parent->fields[position];
    return is_named(wanted, child) || !is_needed(wanted, child) || (parent->kind == TYPE_MAP && position == 0);
}

/* A default of `type`, cut down as select_type() cuts the type. */
static bool select_value(const selection *wanted, const data_type *type, const value *from, value *to)
{
    *to = *from;
    if (from->is_null)
        return true;
    value *items = arena_new(wanted->arena, value, from->nested.count);
    if (!items)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < from->nested.count; i++) {
        size_t position = i % type->field_count;
        const field *child = &type->fields[position];
        if (!keeps(wanted, type, child))
            continue;
        value *item = &items[count++];
        if (keeps_whole(wanted, type, position))
            *item = from->nested.items[i];
        else if (!select_value(wanted, child->type, &from->nested.items[i], item))
            return false;
    }
    *to = VALUE_NESTED(items, count);
    return true;
}

static bool select_default(const selection *wanted, const data_type *type, const value **item)
{
    if (!*item)
        return true;
    value *selected = arena_new(wanted->arena, value, 1);
    if (!selected || !select_value(wanted, type, *item, selected))
        return false;
    *item = selected;
    return true;
}

static const data_type *select_type(const selection *wanted, const data_type *type)
{
    field *fields = arena_new(wanted->arena, field, type->field_count);
    if (!fields)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const field *child = &type->fields[i];
        if (!keeps(wanted, type, child))
            continue;
        field *kept = &fields[count++];
        *kept = *child;
        if (keeps_whole(wanted, type, i))
            continue;
        kept->type = select_type(wanted, child->type);
        if (!kept->type || !select_default(wanted, child->type, &kept->initial_default) ||
            !select_default(wanted, child->type, &kept->write_default))
            return NULL;
    }
    return type_nested(wanted->arena, type->kind, fields, count);
}

serac_status type_select(arena *arena, const data_type *type, const int32_t *ids, size_t id_count,
                         const data_type **selected, serac_error *error)
{
    int32_t *sorted = arena_copy(arena, ids, id_count * sizeof *ids);
    TRY_ALLOC(sorted, error);
    qsort(sorted, id_count, sizeof *sorted, compare_ids);
    TRY_ALLOC(*selected = select_type(&(selection){arena, sorted, id_count}, type), error);
    return SERAC_OK;
}

/* The field of `previous` that stands where field `position` of `type` does, or NULL. */
static const field *counterpart(const data_type *previous, const data_type *type, size_t position)
{
    if (!previous || previous->kind != type->kind)
        return NULL;
    if (type->kind != TYPE_STRUCT)
        return &previous->fields[position];
    for (size_t i = 0; i < previous->field_count; i++) {
        const field *candidate = &previous->fields[(position + i) % previous->field_count];
        if (strcmp(candidate->name, type->fields[position].name) == 0)
            return candidate;
    }
    return NULL;
}

static serac_status assign_ids(arena *arena, const data_type *type, const data_type *previous, size_t depth,
                               int32_t *last_id, const data_type **result, serac_error *error)
{
    *result = type;
    if (!type_is_nested(type))
        return SERAC_OK;
    if (depth >= LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "a type is nested more than %d levels deep", LIMIT_NESTING);
    field *fields = arena_copy(arena, type->fields, type->field_count * sizeof *fields);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < type->field_count; i++) {
        const field *same = counterpart(previous, type, i);
        if (!same && *last_id >= FIELD_ID_LAST_UNRESERVED)
            return fail(error, SERAC_LIMIT, "the table has run out of field ids");
        fields[i].id = same ? same->id : ++*last_id;
    }
    if (type->kind == TYPE_LIST)
        fields[0].name = "element";
    if (type->kind == TYPE_MAP) {
        fields[0].name = "key";
        fields[0].required = true;
        fields[1].name = "value";
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const field *same = counterpart(previous, type, i);
        TRY(assign_ids(arena, type->fields[i].type, same ? same->type : NULL, depth + 1, last_id, &fields[i].type,
                       error));
    }
    TRY_ALLOC(*result = type_nested(arena, type->kind, fields, type->field_count), error);
    return SERAC_OK;
}

serac_status type_assign_ids(arena *arena, const data_type *type, const schema *reuse, int32_t *last_id,
                             const data_type **result, serac_error *error)
{
    return assign_ids(arena, type, reuse ? reuse->type : NULL, 0, last_id, result, error);
}
