/* Variance, correlation, regression and the higher moments. */
#include <math.h>

#include "sql/functions/aggregates/aggregate.h"

static bool is_always_finite(const sql_expr *operand)
{
    return operand->kind == EXPR_CALL && strcmp(operand->name, "cast") == 0 && type_is_number(operand->args[0]->type) &&
           !type_is_real(operand->args[0]->type);
}

/* DuckDB fails on an infinity or a NaN, where Spark gives NaN. So it sees zeros in their place, and a second aggregate,
 * which is NaN if there were any and else zero, is added to its result. */
static serac_status resolve_spread(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *operand = call->args[0];
    const sql_expr *parts[2];
    if (is_always_finite(operand) || operand->holds & HOLDS_VOLATILE)
        return SERAC_OK;
    TRY(sql_wrap(in, "CASE WHEN NOT isfinite($1) THEN 0 ELSE $1 END", call->type, operand, &parts[0], error));
    TRY(sql_aggregate(in, call->duckdb, call->type, parts, 1, &parts[0], error));
    TRY(sql_aggregate(in, "sum($1 * 0)", call->type, &operand, 1, &parts[1], error));
    return sql_become_call(in, call, (sql_expr){.args = parts, .count = 2, .duckdb = "$1 + $2"}, error);
}

/* The option is 3 for skewness and 4 for kurtosis. */
static serac_status compute_moment(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    const value *items = args[0].nested.items;
    size_t count = args[0].nested.count;
    double mean = 0;
    double squares = 0;
    double powers = 0;
    for (size_t i = 0; i < count; i++)
        mean += (items[i].real - mean) / (double)(i + 1);
    for (size_t i = 0; i < count; i++) {
        double offset = items[i].real - mean;
        squares += offset * offset;
        powers += offset * offset * offset * (row->call->option == 4 ? offset : 1);
    }
    if (squares != 0 && row->call->option == 4)
        *result = VALUE_REAL((double)count * powers / (squares * squares) - 3);
    else if (squares != 0)
        *result = VALUE_REAL(sqrt((double)count) * powers / sqrt(squares * squares * squares));
    return SERAC_OK;
}

/* DuckDB's own sum the raw powers, and lose every digit when the mean is large. */
static serac_status resolve_moment(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *list;
    TRY(sql_gather(in, call->args[0], &list, error));
    return sql_become_call(
        in, call, (sql_expr){.args = &list, .count = 1, .kernel = compute_moment, .option = call->option}, error);
}

/* These are built of aggregates of one argument, in which DISTINCT would mean something else. */
static serac_status refuse_distinct(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)call;
    if (in->aggregation && in->aggregation->distinct)
        return fail(error, SERAC_UNSUPPORTED, "%s() with DISTINCT is not supported", in->called);
    return SERAC_OK;
}

/* Each argument, in the rows that have the other too. */
#define Y "if(_2 IS NULL, NULL, _1)"
#define X "if(_1 IS NULL, NULL, _2)"
#define CORRELATION "covar_pop(_1, _2) / sqrt(var_pop(" Y ") * var_pop(" X "))"
#define SLOPE "covar_pop(_1, _2) / nullif(var_pop(" X "), 0)"

#define SPREAD(names, template) names, "double -> double", template, .resolve = resolve_spread, .flags = SQL_AGGREGATE
#define PAIRED(names, type, text)                                                                                      \
    names, type ", " type, .resolve = refuse_distinct, .expansion = (text), .flags = SQL_AGGREGATE

const sql_function sql_statistic_functions[] = {
    {SPREAD("var_samp variance", "var_samp($1)")},
    {SPREAD("var_pop", "var_pop($1)")},
    {SPREAD("stddev_samp stddev std", "stddev_samp($1)")},
    {SPREAD("stddev_pop", "stddev_pop($1)")},
    {"skewness", "double -> double", .resolve = resolve_moment, .flags = SQL_AGGREGATE, .option = 3},
    {"kurtosis", "double -> double", .resolve = resolve_moment, .flags = SQL_AGGREGATE, .option = 4},
    {"covar_pop", "double, double -> double", "covar_pop($1, $2)", .flags = SQL_AGGREGATE},
    {"covar_samp", "double, double -> double", "covar_samp($1, $2)", .flags = SQL_AGGREGATE},
    {PAIRED("corr", "double", "if(count(_1, _2) > 1, " CORRELATION ", NULL)")},
    {"regr_count", "numeric, numeric", .expansion = "count(_1, _2)", .flags = SQL_AGGREGATE},
    {PAIRED("regr_avgx", "numeric", "avg(" X ")")},
    {PAIRED("regr_avgy", "numeric", "avg(" Y ")")},
    {PAIRED("regr_sxx", "double", "var_pop(" X ") * count(_1, _2)")},
    {PAIRED("regr_syy", "double", "var_pop(" Y ") * count(_1, _2)")},
    {PAIRED("regr_sxy", "double", "covar_pop(_1, _2) * count(_1, _2)")},
    {PAIRED("regr_slope", "double", SLOPE)},
    {PAIRED("regr_intercept", "double", "avg(" Y ") - " SLOPE " * avg(" X ")")},
    {PAIRED("regr_r2", "double",
            "CASE WHEN var_pop(" X ") = 0 THEN NULL WHEN var_pop(" Y ") = 0 THEN 1d ELSE pow(" CORRELATION ", 2) END")},
    {0},
};
