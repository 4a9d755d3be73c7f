#include "sql/functions/aggregates/aggregate.h"

#include "sql/analyze/analyzer.h"
#include "sql/functions/operators/operands.h"

serac_status sql_copy_clauses(const sql_builder *in, sql_builder *copy, sql_aggregation **clauses, serac_error *error)
{
    *copy = *in;
    TRY_ALLOC(copy->aggregation = *clauses = arena_new(in->arena, sql_aggregation, 1), error);
    if (in->aggregation)
        **clauses = *in->aggregation;
    return SERAC_OK;
}

serac_status sql_need_whole_partition(const sql_builder *in, serac_error *error)
{
    const sql_window *window = in->aggregation ? in->aggregation->window : NULL;
    if (!window ||
        (window->order.count == 0 && (window->unit == FRAME_NONE || (window->edges[0] == FRAME_UNBOUNDED_PRECEDING &&
                                                                     window->edges[1] == FRAME_UNBOUNDED_FOLLOWING))))
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "the window of %s() takes neither ORDER BY nor a frame", in->called);
}

serac_status sql_gather(sql_builder *in, const sql_expr *operand, const sql_expr **list, serac_error *error)
{
    sql_builder filtered;
    sql_aggregation *clauses;
    const data_type *type;
    const sql_expr *is_present;
    TRY(sql_copy_clauses(in, &filtered, &clauses, error));
    TRY_ALLOC(type = sql_type_array(in->arena, operand->type), error);
    /* A filter would compute the operand again. */
    if (operand->holds & HOLDS_VOLATILE || sql_expr_may_fail(operand)) {
        TRY(sql_aggregate(in, "list($1)", type, &operand, 1, list, error));
        return sql_wrap(in, "CASE WHEN list_count($1) > 0 THEN list_filter($1, lambda item: item IS NOT NULL) END",
                        type, *list, list, error);
    }
    TRY(SQL_CALL(in, "isnotnull", &is_present, error, operand));
    if (clauses->filter)
        TRY(SQL_CALL(in, "and", &is_present, error, clauses->filter, is_present));
    clauses->filter = is_present;
    return sql_aggregate(&filtered, "list($1)", type, &operand, 1, list, error);
}

serac_status sql_wrap(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr *operand,
                      const sql_expr **result, serac_error *error)
{
    *result = operand;
    return wrap_in_template(in, duckdb, type, result, error);
}

serac_status sql_become_call(sql_builder *in, sql_expr *call, sql_expr model, serac_error *error)
{
    const sql_expr *built;
    model.kind = EXPR_CALL;
    model.name = call->name;
    model.type = call->type;
    TRY(sql_build_call(in, &model, &built, error));
    return sql_become(call, built);
}
