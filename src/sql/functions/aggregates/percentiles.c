/* Percentiles, exact and approximate. Spark computes each on doubles, whatever the type of the values. */
#include <math.h>
#include <stdlib.h>

#include "sql/functions/aggregates/aggregate.h"
#include "sql/functions/aggregates/samples.h"

typedef enum percentile_kind {
    CONTINUOUS,
    DISCRETE,
    APPROXIMATE,
} percentile_kind;

static int compare_reals(const void *a, const void *b)
{
    double x = *(const double *)a;
    double y = *(const double *)b;
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
}

/* A group's values in order, and for each how many come no later. Without `ranks`, each counts once. */
typedef struct ranking {
    double *values;
    int64_t *ranks;
    size_t count;
    int64_t total;
} ranking;

/* `rank` counts from 1. */
static double value_at(const ranking *sorted, int64_t rank)
{
    size_t low = sorted->ranks ? 0 : (size_t)MAX(rank, 1) - 1;
    for (size_t high = sorted->count - 1; sorted->ranks && low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted->ranks[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return sorted->values[low];
}

static double interpolate(const ranking *sorted, double fraction)
{
    double position = (double)(sorted->total - 1) * fraction;
    double below = value_at(sorted, (int64_t)floor(position) + 1);
    double above = value_at(sorted, (int64_t)ceil(position) + 1);
    return below == above ? below : (ceil(position) - position) * below + (position - floor(position)) * above;
}

/* What Greenwald and Khanna's summary answers when it has met the values in one batch. Its samples are merged from the
 * greatest down, so this goes that way too, and the last sample that is near enough is the lowest. */
static double summarize(const ranking *sorted, double fraction, double tolerance)
{
    int64_t total = sorted->total;
    int64_t wanted = (int64_t)ceil(fraction * (double)total);
    int64_t found = fraction <= tolerance ? 1 : total;
    int64_t widest = 1;
    for (int pass = 0; pass < 2 && fraction > tolerance && fraction < 1 - tolerance; pass++) {
        for (int64_t rank = total, span; rank > 0; rank -= span) {
            int64_t doubt = rank == 1 || rank == total ? 0 : (int64_t)(2 * tolerance * (double)rank);
            span = MAX(MIN((int64_t)ceil(2 * tolerance * (double)total) - 1 - doubt, rank - 1), 1);
            widest = MAX(widest, span + doubt);
            if (pass == 1 && rank + doubt - widest / 2 <= wanted && wanted <= rank + widest / 2)
                found = rank;
        }
    }
    return value_at(sorted, found);
}

/* The arguments after the first are the fractions, and the accuracy or else 1 or -1 for the direction. */
static serac_status answer(const sql_row *row, const ranking *sorted, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    const value *asked = &call->args[1]->constant;
    int64_t setting = call->args[2]->constant.integer;
    bool is_array = call->type->kind == TYPE_LIST;
    size_t count = is_array ? asked->nested.count : 1;
    value *answers = result;
    if (sorted->total == 0 || count == 0)
        return SERAC_OK;
    if (is_array) {
        TRY_ALLOC(answers = arena_new(row->arena, value, count), error);
        *result = VALUE_NESTED(answers, count);
        asked = asked->nested.items;
    }
    for (size_t i = 0; i < count; i++) {
        double fraction = asked[i].is_null ? 0 : asked[i].real;
        int64_t rank = MAX((int64_t)ceil((double)sorted->total * fraction), 1);
        double found = call->option == CONTINUOUS ? interpolate(sorted, setting < 0 ? 1 - fraction : fraction)
                       : call->option == DISCRETE ? value_at(sorted, setting < 0 ? sorted->total + 1 - rank : rank)
                                                  : summarize(sorted, fraction, 1 / (double)setting);
        answers[i] = sample_to_value(is_array ? call->type->fields[0].type : call->type, found);
    }
    return SERAC_OK;
}

static serac_status rank_samples(const sql_row *row, double *samples, size_t count, value *result, serac_error *error)
{
    qsort(samples, count, sizeof *samples, compare_reals);
    return answer(row, &(ranking){samples, NULL, count, (int64_t)count}, result, error);
}

static serac_status rank_lists(const sql_row *row, vector *const *args, size_t count, vector **result,
                               serac_error *error)
{
    return samples_summarize(row, args[0], count, rank_samples, result, error);
}

/* The first argument lists pairs of a value and its frequency, in order. */
static serac_status rank_pairs(const sql_row *row, const value *args, value *result, serac_error *error)
{
    ranking sorted = {0};
    TRY_ALLOC(sorted.values = arena_new(row->arena, double, args[0].nested.count), error);
    TRY_ALLOC(sorted.ranks = arena_new(row->arena, int64_t, args[0].nested.count), error);
    for (size_t i = 0; i < args[0].nested.count; i++) {
        const value *pair = args[0].nested.items[i].nested.items;
        if (pair[0].is_null || pair[1].is_null)
            continue;
        if (pair[1].integer < 0 || __builtin_add_overflow(sorted.total, pair[1].integer, &sorted.total))
            return fail(error, SERAC_INVALID, "the frequency %" PRId64 " of a percentile is out of range",
                        pair[1].integer);
        sorted.values[sorted.count] = pair[0].real;
        sorted.ranks[sorted.count++] = sorted.total;
    }
    return answer(row, &sorted, result, error);
}

static serac_status gather_pairs(sql_builder *in, const sql_expr *sample, const sql_expr *frequency,
                                 const sql_expr **list, serac_error *error)
{
    const sql_expr *pair;
    TRY(sql_expand(in, "struct(_1, CAST(_2 AS BIGINT))", (const sql_expr *[]){sample, frequency}, 2, &pair, error));
    TRY(sql_gather(in, pair, list, error));
    return sql_wrap(in, "list_sort($1)", (*list)->type, *list, list, error);
}

static serac_status check_fractions(const sql_builder *in, const sql_expr *fractions, bool *are_plain,
                                    serac_error *error)
{
    const value *items = &fractions->constant;
    size_t count = 1;
    if (items->is_null)
        return fail(error, SERAC_INVALID, "the percentage of %s() must not be NULL", in->called);
    if (fractions->type->kind == TYPE_LIST) {
        count = items->nested.count;
        items = items->nested.items;
    }
    *are_plain = count > 0;
    for (size_t i = 0; i < count; i++) {
        *are_plain &= !items[i].is_null;
        if (!items[i].is_null && !(items[i].real >= 0 && items[i].real <= 1))
            return fail(error, SERAC_INVALID, "the percentage of %s() must be between 0 and 1", in->called);
    }
    return SERAC_OK;
}

/* `frequency` is NULL when each value counts once. */
static serac_status build_percentile(sql_builder *in, sql_expr *call, const sql_expr *operand,
                                     const sql_expr *fractions, const sql_expr *frequency, int64_t setting,
                                     serac_error *error)
{
    const data_type *type = operand->type;
    if (call->option != APPROXIMATE)
        type = sql_type_is_interval(type) ? sql_type_refined(type->refinement) : type_of(TYPE_DOUBLE);
    TRY_ALLOC(call->type = fractions->type->kind == TYPE_LIST ? sql_type_array(in->arena, type) : type, error);
    bool are_plain;
    const sql_expr *args[3] = {NULL, fractions};
    TRY(check_fractions(in, fractions, &are_plain, error));
    TRY(sample_from_operand(in, operand, &args[0], error));
    /* DuckDB's own needs no copy of a window for each row. It finds a discrete one by other roundings. */
    bool is_native = call->option == CONTINUOUS ||
                     (call->option == DISCRETE && call->type == type && fmod(fractions->constant.real, 0x1p-10) == 0);
    if (is_native && are_plain && !frequency && setting > 0 && type->kind == TYPE_DOUBLE) {
        TRY(sql_aggregate(in, call->option == CONTINUOUS ? "quantile_cont($1, $2)" : "quantile_disc($1, $2)",
                          call->type, args, 2, &args[0], error));
        return sql_become(call, args[0]);
    }
    TRY(frequency ? gather_pairs(in, args[0], frequency, &args[0], error) : sql_gather(in, args[0], &args[0], error));
    TRY(sql_constant(in, type_of(TYPE_LONG), VALUE_INTEGER(setting), &args[2], error));
    sql_expr model = {.args = args,
                      .count = 3,
                      .kernel = frequency ? rank_pairs : NULL,
                      .batch_kernel = frequency ? NULL : rank_lists,
                      .option = call->option};
    return sql_become_call(in, call, model, error);
}

static serac_status resolve_percentile(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *frequency = call->args[2];
    bool counts_once =
        frequency->kind == EXPR_CONSTANT && !frequency->constant.is_null && frequency->constant.integer == 1;
    return build_percentile(in, call, call->args[0], call->args[1], counts_once ? NULL : frequency, 1, error);
}

static serac_status resolve_approximate(sql_builder *in, sql_expr *call, serac_error *error)
{
    value accuracy = call->args[2]->constant;
    if (accuracy.is_null || accuracy.integer <= 0 || accuracy.integer > INT32_MAX)
        return fail(error, SERAC_INVALID, "the accuracy of %s() must be between 1 and %d", in->called, INT32_MAX);
    return build_percentile(in, call, call->args[0], call->args[1], NULL, accuracy.integer, error);
}

static serac_status resolve_median(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)call;
    return sql_need_whole_partition(in, error);
}

static serac_status resolve_within_group(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(sql_need_whole_partition(in, error));
    sql_builder unordered;
    sql_aggregation *clauses;
    TRY(sql_copy_clauses(in, &unordered, &clauses, error));
    if (clauses->order.count != 1 || clauses->distinct)
        return fail(error, SERAC_INVALID, "%s() needs WITHIN GROUP with one key, and takes no DISTINCT", in->called);
    sql_sort_key key = clauses->order.items[0];
    clauses->order.count = 0;
    sql_expr written = {.args = (const sql_expr *[]){key.key, call->args[0]}, .count = 2};
    TRY(sql_match_signature(in, "numeric/yearmonth/daytime, any", NULL, &written, error));
    call->spelling = (sql_spelling){
        arena_printf(in->arena, "%s($2) WITHIN GROUP (ORDER BY $1%s)", in->called, key.descending ? " DESC" : ""),
        written.args, 2};
    TRY_ALLOC(call->spelling.pattern, error);
    return build_percentile(&unordered, call, written.args[0], call->args[0], NULL, key.descending ? -1 : 1, error);
}

const sql_function sql_percentile_functions[] = {
    {"percentile", "numeric/yearmonth/daytime, const double/array<double>, integral = 1L",
     .resolve = resolve_percentile, .flags = SQL_AGGREGATE},
    {"median", "numeric/yearmonth/daytime", .resolve = resolve_median, .expansion = "percentile(_1, 0.5d)",
     .flags = SQL_AGGREGATE},
    {"percentile_cont", "const double/array<double>", .resolve = resolve_within_group,
     .flags = SQL_AGGREGATE | SQL_WITHIN_GROUP},
    {"percentile_disc", "const double/array<double>", .resolve = resolve_within_group,
     .flags = SQL_AGGREGATE | SQL_WITHIN_GROUP, .option = DISCRETE},
    {"percentile_approx approx_percentile", SAMPLE_TYPES ", const double/array<double>, const integral = 10000",
     .resolve = resolve_approximate, .flags = SQL_AGGREGATE, .option = APPROXIMATE},
    {0},
};
