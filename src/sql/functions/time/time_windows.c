/* The windows of time that hold a timestamp, for window(). The analyser makes a row of each. */
#include "sql/functions/collections/elements.h"
#include "sql/functions/time/intervals.h"

/* In microseconds. Windows start at `offset` from 1970, and at every `slide` from there. */
typedef struct window_shape {
    int64_t length;
    int64_t slide;
    int64_t offset;
} window_shape;

static serac_status find_windows(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const window_shape *shape = row->call->state;
    int64_t into = floor_modulo((int64_t)(((int128)args[0].integer - shape->offset) % shape->slide), shape->slide);
    size_t count = (size_t)((shape->length - into - 1) / shape->slide + 1);
    value *ends;
    value *windows;
    TRY(new_items(row, (uint128)count * 2, &ends, result, error));
    TRY(new_items(row, count, &windows, result, error));
    for (size_t i = 0; i < count; i++) {
        int128 start = (int128)args[0].integer - into - (int128)i * shape->slide;
        TRY(return_timestamp(start, &ends[2 * i], error));
        TRY(return_timestamp(start + shape->length, &ends[2 * i + 1], error));
        windows[i] = VALUE_NESTED(&ends[2 * i], 2);
    }
    return SERAC_OK;
}

static serac_status read_duration(const sql_expr *given, int64_t *micros, serac_error *error)
{
    if (given->constant.is_null)
        return fail(error, SERAC_INVALID, "a duration of window() cannot be null");
    value duration = given->constant;
    if (given->type->kind == TYPE_STRING) {
        calendar_interval parts;
        unsigned units;
        TRY(interval_parse_units(given->constant.bytes, &parts, &units, error));
        if (parts.months != 0)
            return fail(error, SERAC_INVALID, "a duration of window() cannot have months or years");
        TRY(return_interval(type_of(TYPE_LONG), wall_time_total((wall_time){parts.days, parts.micros}), &duration,
                            error));
    }
    *micros = duration.integer;
    return SERAC_OK;
}

static serac_status resolve_windows(sql_builder *in, sql_expr *call, serac_error *error)
{
    window_shape *shape;
    TRY_ALLOC(call->state = shape = arena_new(in->arena, window_shape, 1), error);
    TRY(read_duration(call->args[1], &shape->length, error));
    TRY(read_duration(call->args[call->count > 2 ? 2 : 1], &shape->slide, error));
    if (call->count > 3)
        TRY(read_duration(call->args[3], &shape->offset, error));
    if (shape->slide <= 0 || shape->slide > shape->length || shape->offset >= shape->slide ||
        shape->offset <= -shape->slide)
        return fail(error, SERAC_INVALID,
                    "the slide of window() must be above 0, at most its length, and more than its start time");
    const data_type *ends[] = {call->args[0]->type, call->args[0]->type};
    TRY_ALLOC(call->type =
                  sql_type_array(in->arena, struct_type_of(in->arena, (const char *[]){"start", "end"}, ends, 2)),
              error);
    return SERAC_OK;
}

static serac_status last_moment(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    const value *end = &args[0].nested.items[1];
    return end->is_null ? SERAC_OK : return_timestamp((int128)end->integer - 1, result, error);
}

static serac_status resolve_last_moment(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    const data_type *window = call->args[0]->type;
    if (window->field_count != 2 || type_find_name(window, "end") != 1 ||
        !type_is_micro_timestamp(window->fields[1].type))
        return fail(error, SERAC_INVALID, "window_time() takes a result of window(), not %s",
                    sql_type_text(window).text);
    call->type = window->fields[1].type;
    return SERAC_OK;
}

const sql_function sql_time_window_functions[] = {
    {"time_windows", "anytimestamp, const string/integral...", .kernel = find_windows, .resolve = resolve_windows,
     .flags = SQL_INTERNAL},
    {"window_time", "struct", .kernel = last_moment, .resolve = resolve_last_moment},
    {0},
};
