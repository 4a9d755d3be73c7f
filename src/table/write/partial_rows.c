#include "table/write/partial_rows.h"

#include "arrow/select.h"

static serac_status check_whole(const data_type *given, const field *column, serac_error *error)
{
    if (given->kind != TYPE_STRUCT || column->type->kind != TYPE_STRUCT)
        return SERAC_OK;
    for (size_t i = 0; i < column->type->field_count; i++) {
        const field *member = &column->type->fields[i];
        ptrdiff_t position = type_find_name(given, member->name);
        if (position < 0)
            return fail(
                error, SERAC_INVALID,
                "an upsert replaces the struct %s whole, and the rows lack its field %s: add that, or use MERGE",
                column->name, member->name);
        TRY(check_whole(given->fields[position].type, member, error));
    }
    return SERAC_OK;
}

serac_status partial_rows_prepare(arena *arena, const data_type *given, const data_type *table, partial_rows *partial,
                                  serac_error *error)
{
    field *columns;
    *partial = (partial_rows){0};
    TRY_ALLOC(columns = arena_copy(arena, table->fields, table->field_count * sizeof *columns), error);
    for (field *column = columns; column < columns + table->field_count; column++) {
        ptrdiff_t position = type_find_name(given, column->name);
        if (position >= 0) {
            TRY(check_whole(given->fields[position].type, column, error));
            continue;
        }
        if (column->required && !column->write_default)
            partial->needed = column->name;
        column->required = false;
        TRY_ALLOC(list_push(arena, &partial->kept, column->id), error);
    }
    TRY_ALLOC(partial->type = type_nested(arena, TYPE_STRUCT, columns, table->field_count), error);
    return SERAC_OK;
}

bool partial_rows_lack(const partial_rows *partial, const schema_column *column)
{
    while (column->parent)
        column = column->parent;
    for (size_t i = 0; i < partial->kept.count; i++) {
        if (partial->kept.items[i] == column->field->id)
            return true;
    }
    return false;
}

serac_status partial_rows_update(const partial_rows *partial, const vector *given, const uint32_t *sources,
                                 const vector *old, const data_type *old_type, vector **updated, serac_error *error)
{
    vector *rows;
    TRY_ALLOC(rows = vector_new_batch(given->child_count, old->length), error);
    for (size_t i = 0; i < partial->kept.count; i++) {
        int32_t id = partial->kept.items[i];
        rows->children[type_find_id(partial->type, id)] = vector_retain(old->children[type_find_id(old_type, id)]);
    }
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < rows->child_count && status == SERAC_OK; i++) {
        if (!rows->children[i])
            status = vector_take(given->children[i], sources, old->length, &rows->children[i], error);
    }
    if (status == SERAC_OK)
        *updated = rows;
    else
        vector_release(rows);
    return status;
}

serac_status partial_rows_check_insert(const partial_rows *partial, serac_error *error)
{
    if (!partial->needed)
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "a row to upsert has a new key, and lacks the required column %s",
                partial->needed);
}
