#include "sql/analyze/threshold.h"

#include "io/time_zone.h"
#include "sql/analyze/evaluate.h"

/* The search covers the years from about -6000 to 10000. */
#define DAYS_SEARCHED INT64_C(3000000)
#define QUARTER_HOURS_PER_DAY 96

typedef struct search {
    const sql_environment *environment;
    sql_expr call; /* with `point` in place of the argument that varies */
    sql_expr point;
    int64_t bound;
} search;

/* 1 when the result at `point` is at least the bound, 0 when it is less, and -1 when there is none. */
static int reaches(search *in, int64_t point)
{
    arena scratch = {0};
    value result;
    in->point.constant = VALUE_INTEGER(point);
    serac_status status = call_evaluate_constant(&in->call, in->environment, &scratch, &result, NULL);
    arena_free(&scratch);
    return status != SERAC_OK || result.is_null ? -1 : result.integer >= in->bound;
}

/* Where the clocks change, some results come a second time, later by the size of the change. That is nearly always a
 * number of quarter hours, so those are the distances at which to look. */
static bool is_crossed_once(search *in, int64_t threshold, int64_t ticks_per_day)
{
    const time_zone *zone = in->environment->zone;
    int64_t day = floor_divide(threshold, ticks_per_day);
    if ((time_zone_offset(zone, (day - 2) * 86400) - time_zone_offset(zone, (day + 3) * 86400)) % 900 != 0)
        return false;
    for (int64_t i = -QUARTER_HOURS_PER_DAY; i <= QUARTER_HOURS_PER_DAY; i++) {
        if (reaches(in, threshold + i * (ticks_per_day / QUARTER_HOURS_PER_DAY)) != (i >= 0))
            return false;
    }
    return true;
}

bool call_find_threshold(const sql_expr *call, const sql_environment *environment, int64_t *bound,
                         const data_type **type)
{
    const sql_expr *args[3];
    search in = {environment, *call, {EXPR_CONSTANT}, *bound};
    if (!(call->flags & SQL_NEVER_FALLS) || call->count > COUNT_OF(args))
        return false;
    for (size_t i = 0; i < call->count; i++) {
        args[i] = call->args[i]->kind == EXPR_CONSTANT ? call->args[i] : &in.point;
        if (args[i] == &in.point)
            *type = in.point.type = call->args[i]->type;
    }
    if (!in.point.type || !type_is_dated(in.point.type))
        return false;
    in.call.args = args;
    int64_t ticks_per_day = MICROS_PER_DAY * 1000 / type_nanos_per_tick(*type);
    int64_t high = MIN(DAYS_SEARCHED, INT64_MAX / ticks_per_day - 2) * ticks_per_day;
    int64_t low = -high;
    if (reaches(&in, low) != 0 || reaches(&in, high) != 1)
        return false;
    while (low + 1 < high) {
        int64_t middle = (int64_t)(((int128)low + high) / 2);
        int outcome = reaches(&in, middle);
        if (outcome < 0)
            return false;
        *(outcome ? &high : &low) = middle;
    }
    *bound = high;
    return !environment->zone || (*type)->kind == TYPE_DATE || is_crossed_once(&in, high, ticks_per_day);
}
