/* sequence(start, stop[, step]) of integers, dates or timestamps. */
#include "sql/functions/collections/elements.h"
#include "sql/functions/time/intervals.h"

static serac_status count_steps(int64_t start, int64_t stop, int128 step, uint128 *count, serac_error *error)
{
    int128 span = (int128)stop - start;
    if (span != 0 && (step == 0 || (span < 0) != (step < 0)))
        return fail(error, SERAC_INVALID, "the step of sequence() never leads from its start to its end");
    *count = span == 0 ? 1 : (uint128)(span / step) + 1;
    return SERAC_OK;
}

static serac_status step_evenly(const sql_row *row, const value *args, int64_t step, value *result, serac_error *error)
{
    uint128 count;
    value *items;
    TRY(count_steps(args[0].integer, args[1].integer, step, &count, error));
    TRY(new_items(row, count, &items, result, error));
    for (size_t i = 0; i < result->nested.count; i++)
        items[i] = VALUE_INTEGER((int64_t)((uint64_t)args[0].integer + i * (uint64_t)step));
    return SERAC_OK;
}

/* Each element is the start plus a multiple of the step, so that 31 January leads to 31 March. */
static serac_status step_on_calendar(const sql_row *row, const value *args, calendar_interval step, value *result,
                                     serac_error *error)
{
    const data_type *type = element_type(row->call);
    const time_zone *zone = type->kind == TYPE_TIMESTAMP ? NULL : row->environment->zone;
    int64_t ends[] = {args[0].integer, args[1].integer};
    for (size_t i = 0; type->kind == TYPE_DATE && i < 2; i++)
        TRY(day_start(zone, ends[i], &ends[i], error));
    int128 shortest = wall_time_total((wall_time){(int64_t)step.months * 28 + step.days, step.micros});
    uint128 most;
    value *items;
    TRY(count_steps(ends[0], ends[1], shortest, &most, error));
    most += shortest == 0 ? 0 : 2; /* for days that a change of the clocks shortens */
    TRY(new_items(row, most, &items, result, error));
    int64_t count = 0;
    for (int64_t at = ends[0]; (uint128)count < most && (shortest > 0 ? at <= ends[1] : at >= ends[1]);) {
        items[count++] = VALUE_INTEGER(type->kind == TYPE_DATE ? wall_time_at(zone, at).day : at);
        int64_t micros;
        if (__builtin_mul_overflow(count, step.micros, &micros))
            return fail_out_of_range(error, "an interval");
        TRY(instant_add(zone, ends[0], count * step.months, count * step.days, micros, &at, error));
    }
    result->nested.count = (size_t)count;
    return SERAC_OK;
}

static serac_status sequence(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = element_type(row->call);
    bool has_step = row->call->count == 3;
    int32_t direction = args[0].integer <= args[1].integer ? 1 : -1;
    if (!type_is_dated(type))
        return step_evenly(row, args, has_step ? args[2].integer : direction, result, error);
    calendar_interval step =
        has_step ? interval_parts(row->call->args[2]->type, &args[2]) : (calendar_interval){.days = direction};
    if (type->kind == TYPE_DATE && step.months == 0 && step.days == 0)
        return fail(error, SERAC_INVALID, "the step of a sequence of dates must be a day or more");
    if (step.months == 0 && (type->kind == TYPE_DATE ? step.micros : step.days) == 0)
        return step_evenly(row, args, step.days + step.micros, result, error);
    return step_on_calendar(row, args, step, result, error);
}

static serac_status resolve_sequence(sql_builder *in, sql_expr *call, serac_error *error)
{
    bool has_interval = call->count == 3 && sql_type_is_interval(call->args[2]->type);
    TRY(sql_unify(in, call->args, has_interval ? 2 : call->count, "the arguments of sequence()", error));
    const data_type *type = sql_type_in_spark(call->args[0]->type);
    if (type_is_dated(type) ? call->count == 3 && !has_interval : has_interval || !sql_type_is_integral(type))
        return fail(error, SERAC_INVALID, "sequence() takes integers, or two dates or timestamps and an interval");
    TRY(sql_coerce(in, &call->args[0], type, error));
    TRY(sql_coerce(in, &call->args[1], type, error));
    TRY_ALLOC(call->type = sql_type_array(in->arena, type), error);
    return SERAC_OK;
}

const sql_function sql_sequence_functions[] = {
    {"sequence", "any, any, any?", .kernel = sequence, .resolve = resolve_sequence},
    {0},
};
