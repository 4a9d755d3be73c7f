#include "replicate/mirror_schema.h"

#include "metadata/evolve.h"
#include "types/type_rules.h"

serac_status mirror_schema_new(arena *arena, const source_table *source, const schema **result, serac_error *error)
{
    size_t count = source->columns.count;
    field *fields = arena_new(arena, field, count);
    int32_t *key_ids = arena_new(arena, int32_t, count);
    TRY_ALLOC(fields && key_ids, error);
    for (size_t i = 0; i < count; i++) {
        const source_column *column = &source->columns.items[i];
        fields[i] = (field){FIELD_NO_ID, column->name, column->type, column->is_key};
    }
    const data_type *type;
    TRY(type_assign_ids(arena, &(data_type){TYPE_STRUCT, .fields = fields, .field_count = count}, NULL, &(int32_t){0},
                        &type, error));
    size_t key_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (fields[i].required)
            key_ids[key_count++] = type->fields[i].id;
    }
    return schema_new(arena, 0, type, key_ids, key_count, result, error);
}

/* Goes down through the lists that both types have, and gives how many those are. */
static size_t enter_lists(const data_type **a, const data_type **b)
{
    size_t depth = 0;
    for (; (*a)->kind == TYPE_LIST && (*b)->kind == TYPE_LIST; depth++) {
        *a = (*a)->fields[0].type;
        *b = (*b)->fields[0].type;
    }
    return depth;
}

bool mirror_schema_fits(const schema *current, const source_table *source)
{
    bool fits = current->type->field_count == source->columns.count;
    for (size_t i = 0; fits && i < source->columns.count; i++) {
        const data_type *has = current->type->fields[i].type;
        const data_type *wanted = source->columns.items[i].type;
        enter_lists(&has, &wanted);
        fits = type_equal(has, wanted) && strcmp(current->type->fields[i].name, source->columns.items[i].name) == 0;
    }
    return fits;
}

typedef struct edit_list {
    arena *arena;
    LIST(column_change) edits;
    bool failed;
} edit_list;

static void edit(edit_list *list, column_change change)
{
    list->failed |= !list_push(list->arena, &list->edits, change);
}

/* The source's column that a field of the table becomes, or NULL. */
static const source_column *successor(const schema_move *move, const schema *current, size_t position)
{
    if (move->from && move->from->oid == move->to->oid)
        return source_table_column(move->to, move->from->columns.items[position].number);
    for (size_t i = 0; i < move->to->columns.count; i++) {
        if (strcmp(move->to->columns.items[i].name, current->type->fields[position].name) == 0)
            return &move->to->columns.items[i];
    }
    return NULL;
}

static serac_status promote(edit_list *list, const table_metadata *base, const field *old, const source_column *column,
                            serac_error *error)
{
    const data_type *has = old->type;
    const data_type *wanted = column->type;
    const char *path = old->name;
    for (size_t depth = enter_lists(&has, &wanted); depth > 0; depth--)
        TRY_ALLOC(path = arena_printf(list->arena, "%s.element", path), error);
    if (!type_can_promote(has, wanted, base->format_version))
        return fail(error, SERAC_INVALID, "Iceberg cannot change the column %s from %s to %s", column->name,
                    type_text(old->type).text, type_text(column->type).text);
    if (!type_equal(has, wanted))
        edit(list, (column_change){COLUMN_SET_TYPE, path, .type = wanted});
    return SERAC_OK;
}

/* An old table cannot be given required columns, so a mirror whose key changes goes on without identifier fields. */
static void release_changed_key(edit_list *list, const schema_move *move, const schema *current)
{
    size_t key_count = 0;
    size_t kept_count = 0;
    for (size_t i = 0; i < move->to->columns.count; i++)
        key_count += move->to->columns.items[i].is_key;
    for (size_t i = 0; i < current->type->field_count; i++) {
        const source_column *column = successor(move, current, i);
        kept_count += column && column->is_key && schema_is_identifier(current, current->type->fields[i].id);
    }
    if (kept_count == key_count && kept_count == current->identifier_count)
        return;
    edit(list, (column_change){COLUMN_SET_IDENTIFIERS});
    for (size_t i = 0; i < current->type->field_count; i++) {
        if (current->type->fields[i].required)
            edit(list, (column_change){COLUMN_MAKE_OPTIONAL, current->type->fields[i].name});
    }
}

/* A column that loses its name first takes a spare one, since another column may take that name. */
serac_status mirror_schema_follow(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                  serac_error *error)
{
    const schema_move *move = argument;
    const data_type *row = base->schema->type;
    edit_list list = {arena};
    string_list dropped = {0};
    const char **present_names;
    TRY_ALLOC(present_names = arena_new(arena, const char *, move->to->columns.count), error);
    release_changed_key(&list, move, base->schema);
    for (size_t i = 0; i < row->field_count; i++) {
        const source_column *column = successor(move, base->schema, i);
        const char *name = row->fields[i].name;
        if (column)
            TRY(promote(&list, base, &row->fields[i], column, error));
        if (!column || strcmp(column->name, name) != 0) {
            TRY_ALLOC(name = arena_printf(arena, "serac replicate %zu", i), error);
            edit(&list, (column_change){COLUMN_RENAME, row->fields[i].name, .text = name});
        }
        if (column)
            present_names[column - move->to->columns.items] = name;
        else
            TRY_ALLOC(list_push(arena, &dropped, name), error);
    }
    for (size_t i = 0; i < move->to->columns.count; i++) {
        const source_column *column = &move->to->columns.items[i];
        if (present_names[i]) {
            edit(&list, (column_change){COLUMN_RENAME, present_names[i], .text = column->name});
            edit(&list, (column_change){COLUMN_MOVE, column->name, .place = PLACE_LAST});
        } else {
            edit(&list, (column_change){COLUMN_ADD, .added = {FIELD_NO_ID, column->name, column->type}});
        }
    }
    for (size_t i = 0; i < dropped.count; i++)
        edit(&list, (column_change){COLUMN_DROP, dropped.items[i]});
    TRY_ALLOC(!list.failed, error);
    return evolve_schema(arena, base, list.edits.items, list.edits.count, changes, error);
}
