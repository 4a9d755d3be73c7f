/* Functions of doubles. They are the C library's, so the last bit of a result may differ from Java's, as it may between
 * one Java and another. */
#include <math.h>

#include "sql/functions/aggregates/samples.h"
#include "sql/functions/numbers/java_number.h"

static double cotangent(double x)
{
    return 1 / tan(x);
}

static double secant(double x)
{
    return 1 / cos(x);
}

static double cosecant(double x)
{
    return 1 / sin(x);
}

/* Spark has its own formulas for these four, which lose digits sooner than the C library's. */
static double area_sine(double x)
{
    return isinf(x * x) ? asinh(x) : log(x + sqrt(x * x + 1));
}

static double area_cosine(double x)
{
    return x < 1 || isinf(x * x) ? acosh(x) : log(x + sqrt(x * x - 1));
}

static double area_tangent(double x)
{
    return 0.5 * (log1p(x) - log1p(-x));
}

static double binary_logarithm(double x)
{
    return log(x) / M_LN2;
}

static double to_degrees(double x)
{
    return x * (180 / M_PI);
}

static double to_radians(double x)
{
    return x * (M_PI / 180);
}

static double sign_of(double x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

/* Each function's name, the name in its column, its code, and the number at and below which it gives null. */
#define UNARY_FUNCTIONS(F)                                                                                             \
    F(sqrt, "SQRT", sqrt, NAN)                                                                                         \
    F(cbrt, "CBRT", cbrt, NAN)                                                                                         \
    F(exp, "EXP", exp, NAN)                                                                                            \
    F(expm1, "EXPM1", expm1, NAN)                                                                                      \
    F(ln, "ln", log, 0)                                                                                                \
    F(log2, "LOG2", binary_logarithm, 0)                                                                               \
    F(log10, "LOG10", log10, 0)                                                                                        \
    F(log1p, "LOG1P", log1p, -1)                                                                                       \
    F(sin, "SIN", sin, NAN)                                                                                            \
    F(cos, "COS", cos, NAN)                                                                                            \
    F(tan, "TAN", tan, NAN)                                                                                            \
    F(cot, "COT", cotangent, NAN)                                                                                      \
    F(sec, "SEC", secant, NAN)                                                                                         \
    F(csc, "CSC", cosecant, NAN)                                                                                       \
    F(asin, "ASIN", asin, NAN)                                                                                         \
    F(acos, "ACOS", acos, NAN)                                                                                         \
    F(atan, "ATAN", atan, NAN)                                                                                         \
    F(sinh, "SINH", sinh, NAN)                                                                                         \
    F(cosh, "COSH", cosh, NAN)                                                                                         \
    F(tanh, "TANH", tanh, NAN)                                                                                         \
    F(asinh, "ASINH", area_sine, NAN)                                                                                  \
    F(acosh, "ACOSH", area_cosine, NAN)                                                                                \
    F(atanh, "ATANH", area_tangent, NAN)                                                                               \
    F(degrees, "DEGREES", to_degrees, NAN)                                                                             \
    F(radians, "RADIANS", to_radians, NAN)                                                                             \
    F(rint, "rint", rint, NAN)

#define DEFINE_KERNEL(name, shown, code, bound)                                                                        \
    static serac_status compute_##name(const sql_row *row, const value *args, value *result, serac_error *error)       \
    {                                                                                                                  \
        (void)row, (void)error;                                                                                        \
        if (!(args[0].real <= (bound)))                                                                                \
            *result = VALUE_REAL(code(args[0].real));                                                                  \
        return SERAC_OK;                                                                                               \
    }

UNARY_FUNCTIONS(DEFINE_KERNEL)
DEFINE_KERNEL(sign, "sign", sign_of, NAN)

typedef enum binary_function {
    POWER,
    LOGARITHM,
    ANGLE,
    HYPOTENUSE,
} binary_function;

static serac_status compute_binary(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    double a = args[0].real;
    double b = args[1].real;
    if (row->call->option == POWER)
        *result = VALUE_REAL(fabs(a) == 1 && !isfinite(b) ? NAN : pow(a, b));
    else if (row->call->option != LOGARITHM)
        *result = VALUE_REAL(row->call->option == ANGLE ? atan2(a + 0.0, b + 0.0) : hypot(a, b));
    else if (!(a <= 0 || b <= 0))
        *result = VALUE_REAL(log(b) / log(a));
    return SERAC_OK;
}

static serac_status resolve_logarithm(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    if (call->count == 1) {
        call->kernel = compute_ln;
        call->spelling.pattern = "LOG(E(), $1)";
    }
    return SERAC_OK;
}

/* An interval counts as its months or its microseconds. */
static serac_status resolve_intervals(sql_builder *in, sql_expr *call, serac_error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        if (sql_type_is_interval(call->args[i]->type))
            TRY(sample_from_operand(in, call->args[i], &call->args[i], error));
    }
    return SERAC_OK;
}

static serac_status find_bucket(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    double direction = args[1].real < args[2].real ? 1 : -1;
    double x = args[0].real * direction;
    double start = args[1].real * direction;
    double end = args[2].real * direction;
    int64_t count = args[3].integer;
    if (count <= 0 || count == INT64_MAX || isnan(x) || start == end || !isfinite(start) || !isfinite(end))
        return SERAC_OK;
    int64_t before = x < start ? -1 : x >= end ? count : java_real_to_long((double)count * (x - start) / (end - start));
    *result = VALUE_INTEGER((int64_t)((uint64_t)before + 1));
    return SERAC_OK;
}

static serac_status compute_factorial(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    if (args[0].integer < 0 || args[0].integer > 20)
        return SERAC_OK;
    *result = VALUE_INTEGER(1);
    for (int64_t factor = 2; factor <= args[0].integer; factor++)
        result->integer *= factor;
    return SERAC_OK;
}

static serac_status test_nan(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER(!args[0].is_null && isnan(args[0].real));
    return SERAC_OK;
}

#define UNARY_ENTRY(name, shown, code, bound)                                                                          \
    {#name, "double -> double", .kernel = compute_##name, .spelling = shown "($1)"},
#define BINARY(names, function) names, "double, double -> double", .kernel = compute_binary, .option = (function)
#define SIGN "double/yearmonth/daytime -> double", .kernel = compute_sign, .resolve = resolve_intervals

const sql_function sql_maths_functions[] = {
    {"e", "", .expansion = "2.718281828459045d", .spelling = "E()"},
    {"pi", "", .expansion = "3.141592653589793d", .spelling = "PI()"},
    {"sign", SIGN},
    {"signum", SIGN, .spelling = "SIGNUM($1)"},
    {BINARY("pow", POWER)},
    {BINARY("power", POWER), .spelling = "POWER($*)"},
    {BINARY("atan2", ANGLE), .spelling = "ATAN2($*)"},
    {BINARY("hypot", HYPOTENUSE), .spelling = "HYPOT($*)"},
    {"log", "double, double? -> double", NULL, compute_binary, resolve_logarithm, .option = LOGARITHM,
     .spelling = "LOG($*)"},
    {"factorial", "int -> bigint", .kernel = compute_factorial},
    {"isnan", "double/float -> boolean", "COALESCE(isnan($1), false)", test_nan, .flags = SQL_SEES_NULLS},
    {"width_bucket",
     "double, double, double, bigint -> bigint | yearmonth, yearmonth, yearmonth, bigint -> bigint | "
     "daytime, daytime, daytime, bigint -> bigint",
     .kernel = find_bucket, .resolve = resolve_intervals},
    UNARY_FUNCTIONS(UNARY_ENTRY){0},
};
