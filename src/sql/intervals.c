#include "sql/intervals.h"

#include "arrow/builder.h"
#include "sql/analyze/types.h"

typedef struct spelled_rows {
    batch_stream base;
    batch_stream *source;
    const sql_environment *environment;
    arena scratch;
} spelled_rows;

/* `type` itself when nothing in it changes; NULL when memory ran out. */
static const data_type *spelled_type(arena *arena, const data_type *type, bool durations_too)
{
    if (sql_type_is_interval(type))
        return durations_too || type->refinement != REFINED_DAY_TIME ? type_of(TYPE_STRING) : type;
    field *fields = NULL;
    for (size_t i = 0; i < type->field_count; i++) {
        const data_type *inner = spelled_type(arena, type->fields[i].type, durations_too);
        if (inner == type->fields[i].type)
            continue;
        if (!inner || (!fields && !(fields = arena_copy(arena, type->fields, type->field_count * sizeof *fields))))
            return NULL;
        fields[i].type = inner;
    }
    return fields ? type_nested(arena, type->kind, fields, type->field_count) : type;
}

/* False when memory ran out. */
static bool spell_value(spelled_rows *rows, const data_type *from, const data_type *to, value *item)
{
    if (item->is_null || from == to)
        return true;
    if (to->kind == TYPE_STRING) {
        buffer text = {0};
        sql_append_as_string(&text, rows->environment, from, item);
        const char *spelled = buffer_finish(&text, &rows->scratch);
        *item = value_from_string(spelled);
        return spelled != NULL;
    }
    size_t count = item->nested.count;
    value *items = arena_copy(&rows->scratch, item->nested.items, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        if (!spell_value(rows, value_item_type(from, i), value_item_type(to, i), &items[i]))
            return false;
    }
    *item = VALUE_NESTED(items, count);
    return items != NULL;
}

static serac_status spell_column(spelled_rows *rows, size_t position, vector *column, vector **spelled,
                                 serac_error *error)
{
    const data_type *from = rows->source->type->fields[position].type;
    const data_type *to = rows->base.type->fields[position].type;
    if (from == to) {
        *spelled = vector_retain(column);
        return SERAC_OK;
    }
    value *items;
    arena_reset(&rows->scratch);
    TRY_ALLOC(items = arena_new(&rows->scratch, value, column->length), error);
    for (size_t i = 0; i < column->length; i++)
        TRY_ALLOC(vector_value(&rows->scratch, column, i, &items[i]) && spell_value(rows, from, to, &items[i]), error);
    return vector_of_values(to, items, column->length, spelled, error);
}

static serac_status next_spelled(batch_stream *stream, vector **batch, serac_error *error)
{
    spelled_rows *rows = (spelled_rows *)stream;
    vector *given;
    TRY(stream_next(rows->source, &given, error));
    if (!given)
        return SERAC_OK;
    vector *spelled = vector_new_batch(given->child_count, given->length);
    serac_status status = spelled ? SERAC_OK : fail_no_memory(error);
    for (size_t i = 0; i < given->child_count && status == SERAC_OK; i++)
        status = spell_column(rows, i, given->children[i], &spelled->children[i], error);
    vector_release(given);
    if (status == SERAC_OK)
        *batch = spelled;
    else
        vector_release(spelled);
    return status;
}

static void close_spelled(batch_stream *stream)
{
    spelled_rows *rows = (spelled_rows *)stream;
    stream_close(rows->source);
    arena_free(&rows->scratch);
}

serac_status sql_spell_intervals(sql_statement *statement, bool durations_too, serac_error *error)
{
    const data_type *type;
    spelled_rows *rows;
    TRY_ALLOC(type = spelled_type(statement->arena, statement->rows->type, durations_too), error);
    if (type == statement->rows->type)
        return SERAC_OK;
    TRY_ALLOC(rows = arena_new(statement->arena, spelled_rows, 1), error);
    *rows = (spelled_rows){{type, next_spelled, close_spelled}, statement->rows, statement->environment};
    statement->rows = &rows->base;
    return SERAC_OK;
}
