/* approx_count_distinct(): HyperLogLog++, with Spark's hash and so with Spark's estimate. DuckDB gathers the distinct
 * marks of a group, each the number of a register and a rank, of which there are a few thousand at most. */
#include <math.h>

#include "sql/functions/aggregates/aggregate.h"

#define RANK_BITS 6
#define LEAST_PRECISION 4
#define MOST_PRECISION 24
#define DEFAULT_PRECISION 9
#define NEIGHBOURS 6

/* The figures below are from the appendix to Heule, Nunkesser and Hall, "HyperLogLog in Practice" (2013). First, for
 * each precision, the greatest count for which linear counting is the better estimate. */
static const double thresholds[] = {10,   20,   40,    80,    220,   400,    900,   1800,
                                    3100, 6500, 15500, 20000, 50000, 120000, 350000};

/* Raw estimates at the default precision, from where linear counting ends, and the bias of each. */
static const struct {
    double estimate;
    double bias;
} biases[] = {
    {1203.8954, 38.8954},  {1216.3286, 38.3286}, {1226.2146, 36.2146}, {1239.6684, 36.6684}, {1251.9946, 35.9946},
    {1262.123, 33.123},    {1275.4338, 33.4338}, {1285.7378, 31.7378}, {1296.076, 29.076},   {1308.9692, 28.9692},
    {1320.4964, 27.4964},  {1333.0998, 27.0998}, {1343.9864, 25.9864}, {1357.7754, 26.7754}, {1368.3208, 24.3208},
    {1380.4838, 23.4838},  {1392.7388, 22.7388}, {1406.0758, 24.0758}, {1416.9098, 21.9098}, {1428.9728, 20.9728},
    {1440.9228, 19.9228},  {1453.9292, 19.9292}, {1462.617, 16.617},   {1476.05, 17.05},     {1490.2996, 18.2996},
    {1500.6128, 15.6128},  {1513.7392, 15.7392}, {1524.5174, 14.5174}, {1536.6322, 13.6322}, {1548.2584, 12.2584},
    {1562.3766, 13.3766},  {1572.423, 11.423},   {1587.1232, 13.1232}, {1596.5164, 9.5164},  {1610.5938, 10.5938},
    {1622.5972, 9.5972},   {1633.1222, 8.1222},  {1647.7674, 9.7674},  {1658.5044, 7.5044},  {1671.57, 7.57},
    {1683.7044, 6.7044},   {1695.4142, 6.4142},  {1708.7102, 6.7102},  {1720.6094, 5.6094},  {1732.6522, 4.6522},
    {1747.841, 6.841},     {1756.4072, 3.4072},  {1769.9786, 3.9786},  {1782.3276, 3.3276},  {1797.5216, 5.5216},
    {1808.3186, 3.3186},   {1819.0694, 2.0694},  {1834.354, 4.354},    {1844.575, 1.575},    {1856.2808, 0.2808},
    {1871.1288, 2.1288},   {1880.7852, -0.2148}, {1893.9622, -0.0378}, {1906.3418, -0.6582}, {1920.6548, 0.6548},
    {1932.9302, -0.0698},  {1945.8584, 0.8584},  {1955.473, -2.527},   {1968.8248, -2.1752}, {1980.6446, -3.3554},
    {1995.9598, -1.0402},  {2008.349, -0.651},   {2019.8556, -2.1444}, {2033.0334, -1.9666}, {2044.0206, -3.9794},
    {2059.3956, -0.6044},  {2069.9174, -3.0826}, {2082.6084, -3.3916}, {2093.7036, -5.2964}, {2106.6108, -5.3892},
    {2118.9124, -5.0876},  {2132.301, -4.699},   {2144.7628, -5.2372}, {2159.8422, -3.1578}, {2171.0212, -4.9788},
    {2183.101, -4.899},    {2193.5112, -7.4888}, {2208.052, -5.948},   {2221.3194, -5.6806}, {2233.3282, -6.6718},
    {2247.295, -4.705},    {2257.7222, -7.2778}, {2273.342, -4.658},   {2286.5638, -4.4362}, {2299.6786, -4.3214},
    {2310.8114, -5.1886},  {2322.3312, -6.6688}, {2335.516, -6.484},   {2349.874, -5.126},   {2363.5968, -4.4032},
    {2373.865, -6.135},    {2387.1918, -5.8082}, {2401.8328, -4.1672}, {2414.8496, -4.1504}, {2424.544, -7.456},
    {2436.7592, -7.2408},  {2447.1682, -9.8318}, {2464.1958, -5.8042}, {2474.3438, -8.6562}, {2489.0006, -6.9994},
    {2497.4526, -10.5474}, {2513.6586, -7.3414}, {2527.19, -6.81},     {2540.7028, -6.2972}, {2553.768, -6.232}};

static double bias_near(double estimate)
{
    size_t first = 0;
    while (first + NEIGHBOURS < COUNT_OF(biases) &&
           (biases[first + NEIGHBOURS - 1].estimate < estimate ||
            fabs(biases[first + NEIGHBOURS].estimate - estimate) < fabs(biases[first].estimate - estimate)))
        first++;
    double total = 0;
    for (size_t i = first; i < first + NEIGHBOURS; i++)
        total += biases[i].bias;
    return total / NEIGHBOURS;
}

/* In both kernels the option is the precision: how many bits of a hash choose the register. */
static serac_status mark_hash(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    int64_t precision = row->call->option;
    uint64_t hash = (uint64_t)args[0].integer;
    int rank = __builtin_clzll(hash << precision | UINT64_C(1) << (precision - 1)) + 1;
    *result = VALUE_INTEGER((int64_t)(hash >> (64 - precision) << RANK_BITS) | rank);
    return SERAC_OK;
}

static serac_status estimate_count(const sql_row *row, const value *args, value *result, serac_error *error)
{
    static const double small_alphas[] = {0.673, 0.697, 0.709};
    size_t level = (size_t)row->call->option - LEAST_PRECISION;
    double size = ldexp(1, (int)row->call->option);
    double empty = size;
    double sum = 0;
    /* The marks ascend, so the last of each register has its highest rank. */
    size_t count = args[0].is_null ? 0 : args[0].nested.count;
    const value *marks = args[0].nested.items;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || marks[i].integer >> RANK_BITS != marks[i + 1].integer >> RANK_BITS) {
            sum += ldexp(1, -(int)(marks[i].integer % (1 << RANK_BITS)));
            empty--;
        }
    }
    double alpha = level < COUNT_OF(small_alphas) ? small_alphas[level] : 0.7213 / (1 + 1.079 / size);
    double estimate = alpha * size * size / (sum + empty);
    double linear = size * log(size / empty);
    bool has_figures = level < COUNT_OF(thresholds);
    if (empty > 0 && (estimate <= 2.5 * size || (has_figures && linear <= thresholds[level]))) {
        estimate = linear;
    } else if (has_figures && estimate < 5 * size) {
        if (row->call->option != DEFAULT_PRECISION)
            return fail(error, SERAC_UNSUPPORTED,
                        "approx_count_distinct() of about %.0f values is supported only with the default relative "
                        "error or one of %.4f or less",
                        estimate, 0.78 / sqrt(size));
        estimate -= bias_near(estimate);
    }
    *result = VALUE_INTEGER((int64_t)floor(estimate + 0.5));
    return SERAC_OK;
}

static serac_status resolve_estimate(sql_builder *in, sql_expr *call, serac_error *error)
{
    value deviation = call->args[1]->constant;
    double precision = deviation.is_null ? 0 : ceil(2 * log(1.106 / deviation.real) / log(2));
    if (!(precision >= LEAST_PRECISION && precision <= MOST_PRECISION))
        return fail(error, SERAC_INVALID,
                    "the relative error of approx_count_distinct() must be between 0.0003 and 0.39");
    call->spelling.count = 1;
    sql_builder distinct;
    sql_aggregation *clauses;
    const sql_expr *hash;
    const sql_expr *marks;
    TRY(sql_copy_clauses(in, &distinct, &clauses, error));
    clauses->distinct = true;
    TRY(sql_expand(in, "if(_1 IS NULL, NULL, xxhash64(_1))", call->args, 1, &hash, error));
    sql_expr model = {.kind = EXPR_CALL,
                      .name = "mark",
                      .type = type_of(TYPE_INT),
                      .args = &hash,
                      .count = 1,
                      .kernel = mark_hash,
                      .option = (int64_t)precision};
    TRY(sql_build_call(in, &model, &marks, error));
    TRY_ALLOC(model.type = sql_type_array(in->arena, model.type), error);
    TRY(sql_aggregate(&distinct, "list($1)", model.type, &marks, 1, &marks, error));
    TRY(sql_wrap(in, "list_sort(list_distinct($1))", marks->type, marks, &marks, error));
    model = (sql_expr){
        .args = &marks, .count = 1, .kernel = estimate_count, .option = model.option, .flags = SQL_SEES_NULLS};
    return sql_become_call(in, call, model, error);
}

const sql_function sql_distinct_count_functions[] = {
    {"approx_count_distinct", "any, const double = 0.05 -> bigint", .resolve = resolve_estimate,
     .flags = SQL_AGGREGATE},
    {0},
};
