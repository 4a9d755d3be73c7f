#include "sql/analyze/evaluate.h"

#include "arrow/builder.h"
#include "base/memory.h"

void call_evaluator_free(call_evaluator *evaluator)
{
    if (evaluator->local && evaluator->call->free_local)
        evaluator->call->free_local(evaluator->local);
    buffer_free(&evaluator->text);
    arena_free(&evaluator->arena);
}

static sql_row row_of(call_evaluator *evaluator)
{
    return (sql_row){evaluator->call, evaluator->environment, &evaluator->arena, &evaluator->text, &evaluator->local};
}

static serac_status evaluate_row(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    *result = VALUE_NULL;
    for (size_t i = 0; !(call->flags & SQL_SEES_NULLS) && i < call->count; i++) {
        if (args[i].is_null)
            return SERAC_OK;
    }
    row->text->size = 0;
    serac_status status = call->kernel(row, args, result, error);
    TRY(buffer_check(row->text, error));
    if (status != SERAC_INVALID || !(call->flags & SQL_TRIES))
        return status;
    *result = VALUE_NULL;
    return SERAC_OK;
}

static serac_status build_rows(call_evaluator *evaluator, vector *const *columns, size_t count, value *args,
                               builder *out, serac_error *error)
{
    const sql_expr *call = evaluator->call;
    sql_row row = row_of(evaluator);
    for (size_t k = 0; k < call->count; k++)
        args[k] = call->args[k]->constant;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < call->count; k++) {
            const vector *column = columns[k];
            if (column && vector_is_null(column, i))
                args[k] = VALUE_NULL;
            else if (column && column->layout < LAYOUT_STRUCT)
                args[k] = vector_load(column, column->layout, i);
            else if (column)
                TRY_ALLOC(vector_value(row.arena, column, i, &args[k]), error);
        }
        value result = call->constant;
        if (call->kind != EXPR_CONSTANT)
            TRY(evaluate_row(&row, args, &result, error));
        builder_append(out, result);
        if (row.arena->size > 0)
            arena_reset(row.arena);
    }
    return SERAC_OK;
}

static bool is_integer(type_layout layout)
{
    return layout == LAYOUT_INT32 || layout == LAYOUT_INT64;
}

/* The position of the one argument that varies, if it and the result are integers, as for most functions of dates and
 * timestamps; else -1. */
static ptrdiff_t find_sole_integer(const sql_expr *call, vector *const *columns)
{
    ptrdiff_t found = -1;
    if (call->flags & (SQL_SEES_NULLS | SQL_TRIES | SQL_VOLATILE) || !is_integer(type_kind_layout(call->type->kind)))
        return -1;
    for (size_t k = 0; k < call->count; k++) {
        if (columns[k] ? found >= 0 || !is_integer(columns[k]->layout) : call->args[k]->constant.is_null)
            return -1;
        found = columns[k] ? (ptrdiff_t)k : found;
    }
    return found;
}

/* It writes straight into the vector, and computes a run of equal arguments once. */
static serac_status map_integers(call_evaluator *evaluator, const vector *column, size_t position, value *args,
                                 vector *out, serac_error *error)
{
    const sql_expr *call = evaluator->call;
    sql_row row = row_of(evaluator);
    value result = VALUE_NULL;
    for (size_t k = 0; k < call->count; k++)
        args[k] = k == position ? VALUE_NULL : call->args[k]->constant;
    arena_reset(row.arena);
    for (size_t i = 0; i < out->length; i++) {
        bool is_null = vector_is_null(column, i);
        int64_t number = column->width == 8 ? ((const int64_t *)column->data)[i] : ((const int32_t *)column->data)[i];
        if (!is_null && (args[position].is_null || args[position].integer != number)) {
            args[position] = VALUE_INTEGER(number);
            result.is_null = true;
            row.text->size = 0;
            TRY(call->kernel(&row, args, &result, error));
        }
        if (out->width == 8)
            ((int64_t *)out->data)[i] = result.integer;
        else
            ((int32_t *)out->data)[i] = (int32_t)result.integer;
        if (is_null || result.is_null) {
            TRY_ALLOC(out->validity || vector_add_validity(out), error);
            bitmap_set(out->validity, i, false);
        }
    }
    vector_count_nulls(out);
    return buffer_check(row.text, error);
}

serac_status call_evaluate_batch(call_evaluator *evaluator, vector *const *args, size_t count, vector **result,
                                 serac_error *error)
{
    const sql_expr *call = evaluator->call;
    if (call->batch_kernel) {
        sql_row row = row_of(evaluator);
        arena_reset(row.arena);
        row.text->size = 0;
        return call->batch_kernel(&row, args, count, result, error);
    }
    value *values;
    builder out;
    TRY_ALLOC(values = memory_new(value, call->count + 1), error);
    ptrdiff_t position = find_sole_integer(call, args);
    if (position >= 0) {
        vector *mapped = vector_new(call->type, count, 0);
        serac_status status = mapped ? map_integers(evaluator, args[position], (size_t)position, values, mapped, error)
                                     : fail_no_memory(error);
        memory_free(values);
        return vector_hand_over(status, mapped, result);
    }
    serac_status status = builder_init(&out, call->type, error);
    if (status == SERAC_OK)
        status = build_rows(evaluator, args, count, values, &out, error);
    if (status == SERAC_OK)
        status = builder_finish(&out, result, error);
    builder_free(&out);
    memory_free(values);
    return status;
}

static serac_status evaluate_constant(call_evaluator *evaluator, arena *arena, vector **column, value *result,
                                      serac_error *error)
{
    const sql_expr *call = evaluator->call;
    sql_row row = row_of(evaluator);
    value item;
    if (call->kernel) {
        value *args;
        TRY_ALLOC(args = arena_new(row.arena, value, call->count), error);
        for (size_t k = 0; k < call->count; k++)
            args[k] = call->args[k]->constant;
        TRY(evaluate_row(&row, args, &item, error));
    } else {
        vector **none;
        TRY_ALLOC(none = arena_new(row.arena, vector *, call->count), error);
        TRY(call->batch_kernel(&row, none, 1, column, error));
        TRY_ALLOC(vector_value(row.arena, *column, 0, &item), error);
    }
    TRY_ALLOC(value_copy(arena, call->type, &item, result), error);
    return SERAC_OK;
}

serac_status call_evaluate_constant(const sql_expr *call, const sql_environment *environment, arena *arena,
                                    value *result, serac_error *error)
{
    call_evaluator evaluator = {call, environment};
    vector *column = NULL;
    serac_status status = evaluate_constant(&evaluator, arena, &column, result, error);
    vector_release(column);
    call_evaluator_free(&evaluator);
    return status;
}
