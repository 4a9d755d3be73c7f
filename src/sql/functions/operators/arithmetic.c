/* Arithmetic on numbers. An overflow or a division by zero is an error, and null in the try_ functions. */
#include <math.h>
#include <stdlib.h>

#include "arrow/value_text.h"
#include "sql/functions/numbers/decimal.h"
#include "sql/functions/operators/operands.h"
#include "sql/functions/time/temporal.h"

typedef enum operation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    QUOTIENT,
    REMAINDER,
    POSITIVE_REMAINDER,
    NEGATE,
    ABSOLUTE,
    IDENTITY,
} operation;

static const char *const operation_names[] = {"+", "-", "*", "/", "div", "%", "pmod", "negative", "abs", "positive"};

/* ---- Kernels. */

static serac_status fail_overflow(const sql_expr *call, const value *args, serac_error *error)
{
    const char *name = operation_names[call->option];
    short_text first = value_text(call->args[0]->type, &args[0]);
    if (call->count == 1)
        return fail(error, SERAC_INVALID, "%s(%s) overflows %s", name, first.text, sql_type_text(call->type).text);
    return fail(error, SERAC_INVALID, "%s %s %s overflows %s", first.text, name,
                value_text(call->args[1]->type, &args[1]).text, sql_type_text(call->type).text);
}

static serac_status fail_zero(serac_error *error)
{
    return fail(error, SERAC_INVALID, "division by zero; try_divide() and try_mod() give NULL for it");
}

static serac_status compute_integers(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    int64_t a = args[0].integer;
    int64_t b = args[call->count - 1].integer;
    int128 exact = a;
    if (call->option >= QUOTIENT && call->option <= POSITIVE_REMAINDER && b == 0)
        return fail_zero(error);
    if (call->option == ADD || call->option == SUBTRACT) {
        exact = call->option == ADD ? exact + b : exact - b;
    } else if (call->option == MULTIPLY) {
        exact *= b;
    } else if (call->option == QUOTIENT) {
        exact = b == -1 ? -exact : a / b;
    } else if (call->option == REMAINDER || call->option == POSITIVE_REMAINDER) {
        exact = b == -1 ? 0 : a % b;
        if (exact < 0 && call->option == POSITIVE_REMAINDER) {
            /* For a negative divisor, Java's sum may wrap round. */
            exact += b;
            exact = (call->type->kind == TYPE_INT ? (int32_t)exact : (int64_t)exact) % b;
        }
    } else if (call->option == NEGATE || (call->option == ABSOLUTE && a < 0)) {
        exact = -exact;
    }
    *result = VALUE_INTEGER((int64_t)exact);
    return sql_integer_fits(call->type, exact) ? SERAC_OK : fail_overflow(call, args, error);
}

static double round_to_type(const data_type *type, double number)
{
    return type->kind == TYPE_FLOAT ? (float)number : number;
}

static serac_status compute_reals(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    double a = args[0].real;
    double b = args[call->count - 1].real;
    if (call->option >= DIVIDE && call->option <= POSITIVE_REMAINDER && b == 0)
        return fail_zero(error);
    if (call->option == ADD || call->option == SUBTRACT) {
        a = call->option == ADD ? a + b : a - b;
    } else if (call->option == MULTIPLY || call->option == DIVIDE) {
        a = call->option == MULTIPLY ? a * b : a / b;
    } else if (call->option == REMAINDER || call->option == POSITIVE_REMAINDER) {
        a = fmod(a, b);
        if (a < 0 && call->option == POSITIVE_REMAINDER)
            a = fmod(round_to_type(call->type, a + b), b);
    } else if (call->option != IDENTITY) {
        a = call->option == NEGATE ? -a : fabs(a);
    }
    *result = VALUE_REAL(round_to_type(call->type, a));
    return SERAC_OK;
}

static bool apply_to_decimals(operation applied, scaled_number a, scaled_number b, int32_t scale, int128 *result)
{
    switch (applied) {
    case ADD:
        return decimal_add(a, b, scale, result);
    case SUBTRACT:
        return decimal_add(a, (scaled_number){-b.unscaled, b.scale}, scale, result);
    case MULTIPLY:
        return decimal_multiply(a, b, scale, result);
    case DIVIDE:
    case QUOTIENT:
        return decimal_divide(a, b, scale, applied == DIVIDE ? ROUND_HALF_UP : ROUND_DOWN, result);
    case REMAINDER:
    case POSITIVE_REMAINDER:
        *result = decimal_remainder(a, b);
        /* Adding a negative divisor and taking the remainder again changes nothing. */
        return applied == REMAINDER || *result >= 0 || b.unscaled < 0 ||
               decimal_add((scaled_number){*result, scale}, b, scale, result);
    default:
        *result = applied == NEGATE || (applied == ABSOLUTE && a.unscaled < 0) ? -a.unscaled : a.unscaled;
        return true;
    }
}

static serac_status compute_decimals(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    scaled_number a = {args[0].decimal, call->args[0]->type->scale};
    scaled_number b = {args[call->count - 1].decimal, call->args[call->count - 1]->type->scale};
    if (call->option >= DIVIDE && call->option <= POSITIVE_REMAINDER && b.unscaled == 0)
        return fail_zero(error);
    int128 exact;
    if (!apply_to_decimals((operation)call->option, a, b, call->type->scale, &exact) ||
        (call->option != QUOTIENT && !decimal_fits(exact, call->type->precision)))
        return fail_overflow(call, args, error);
    /* Spark keeps the low 64 bits of a quotient of decimals. */
    *result = call->option == QUOTIENT ? VALUE_INTEGER((int64_t)exact) : VALUE_DECIMAL(exact);
    return SERAC_OK;
}

/* ---- Batches, for what DuckDB cannot do exactly or does slowly. A quick loop does the common rows, and marks the
 * others for the row kernel. A constant is a column whose step is 0. */

typedef struct operand {
    const void *data;
    size_t step;
} operand;

static bool divide_reals(operand a, operand b, size_t count, double *out, bool *is_hard)
{
    bool has_hard = false;
    for (size_t i = 0; i < count; i++) {
        double divisor = ((const double *)b.data)[i * b.step];
        has_hard |= is_hard[i] = divisor == 0;
        out[i] = ((const double *)a.data)[i * a.step] / divisor;
    }
    return has_hard;
}

/* Numbers of 64 bits cannot overflow 38 digits here. Each term of a sum has a factor that brings it to the scale. */
static inline bool combine_decimals(bool multiplies, operand a, operand b, const int64_t factors[2], size_t count,
                                    int128 *out, bool *is_hard)
{
    bool has_hard = false;
    for (size_t i = 0; i < count; i++) {
        int128 x = ((const int128 *)a.data)[i * a.step];
        int128 y = ((const int128 *)b.data)[i * b.step];
        has_hard |= is_hard[i] = (x != (int64_t)x) | (y != (int64_t)y);
        out[i] = multiplies ? (int128)(int64_t)x * (int64_t)y
                            : (int128)(int64_t)x * factors[0] + (int128)(int64_t)y * factors[1];
    }
    return has_hard;
}

static bool run_quick_loop(const sql_expr *call, vector *const *args, vector *out, bool *is_hard)
{
    operand operands[2];
    int64_t factors[2];
    for (size_t k = 0; k < 2; k++) {
        operands[k] = args[k] ? (operand){args[k]->data, 1} : (operand){&call->args[k]->constant.decimal, 0};
        factors[k] = (int64_t)decimal_power_of_ten(call->type->scale - call->args[k]->type->scale);
    }
    if (call->option == DIVIDE)
        return divide_reals(operands[0], operands[1], out->length, out->data, is_hard);
    if (call->option == MULTIPLY)
        return combine_decimals(true, operands[0], operands[1], factors, out->length, out->data, is_hard);
    factors[1] *= call->option == SUBTRACT ? -1 : 1;
    return combine_decimals(false, operands[0], operands[1], factors, out->length, out->data, is_hard);
}

static serac_status fill_batch(const sql_row *row, vector *const *args, vector *out, serac_error *error)
{
    const sql_expr *call = row->call;
    bool *is_hard;
    TRY_ALLOC(is_hard = arena_alloc(row->arena, out->length), error);
    for (size_t k = 0; k < 2; k++) {
        if (!args[k] || !args[k]->validity)
            continue;
        TRY_ALLOC(out->validity || vector_add_validity(out), error);
        for (size_t i = 0; i < bitmap_size(out->length); i++)
            out->validity[i] &= args[k]->validity[i];
    }
    vector_count_nulls(out);
    bool has_hard = run_quick_loop(call, args, out, is_hard);
    for (size_t i = 0; has_hard && i < out->length; i++) {
        if (!is_hard[i] || vector_is_null(out, i))
            continue;
        value operands[2];
        value result;
        for (size_t k = 0; k < 2; k++)
            operands[k] = args[k] ? vector_primitive(args[k], i) : call->args[k]->constant;
        TRY(call->kernel(row, operands, &result, error));
        memcpy((uint8_t *)out->data + i * (size_t)out->width, &result.decimal, (size_t)out->width);
    }
    return SERAC_OK;
}

static serac_status compute_batch(const sql_row *row, vector *const *args, size_t count, vector **result,
                                  serac_error *error)
{
    vector *out;
    TRY_ALLOC(out = vector_new(row->call->type, count, 0), error);
    return vector_hand_over(fill_batch(row, args, out, error), out, result);
}

static void use_batches(sql_expr *call)
{
    if (!(call->flags & SQL_TRIES) && !call->args[0]->constant.is_null && !call->args[1]->constant.is_null)
        call->batch_kernel = compute_batch;
}

/* ---- Types and templates. */

static serac_status plan_decimals(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *a = call->args[0]->type;
    const data_type *b = call->args[1]->type;
    int32_t scale = MAX(a->scale, b->scale);
    int32_t whole = MIN(a->precision - a->scale, b->precision - b->scale);
    if (call->option == ADD || call->option == SUBTRACT) {
        whole = MAX(a->precision - a->scale, b->precision - b->scale) + 1;
    } else if (call->option == MULTIPLY) {
        scale = a->scale + b->scale;
        whole = a->precision + b->precision + 1 - scale;
    } else if (call->option == DIVIDE) {
        scale = MAX(6, a->scale + b->precision + 1);
        whole = a->precision - a->scale + b->scale;
    }
    TRY_ALLOC(call->type =
                  call->option == QUOTIENT ? type_of(TYPE_LONG) : decimal_result_type(in->arena, whole + scale, scale),
              error);
    if (call->option > MULTIPLY || call->type->scale < scale)
        return SERAC_OK;
    /* DuckDB is quick only where the result fits in 64 bits. */
    if (call->type->precision <= DIGITS_IN_64_BITS)
        TRY_ALLOC(call->duckdb = arena_printf(in->arena, "CAST($1 %s $2 AS $T)", operation_names[call->option]), error);
    else if (call->option == MULTIPLY || abs(a->scale - b->scale) <= DIGITS_IN_64_BITS)
        use_batches(call);
    return SERAC_OK;
}

/* DuckDB's errors for other divisors are not Spark's. */
static bool has_safe_divisor(const sql_expr *call)
{
    const sql_expr *divisor = call->args[1];
    if (divisor->kind != EXPR_CONSTANT || divisor->constant.is_null)
        return false;
    return type_is_real(divisor->type) ? divisor->constant.real != 0 : divisor->constant.integer > 0;
}

static const char *choose_template(const sql_expr *call)
{
    static const char *const templates[] = {"$1 + $2", "$1 - $2", "$1 * $2", "$1 / $2", "$1 // $2",
                                            "$1 % $2", NULL,      "- $1",    "abs($1)", "$1"};
    if (call->option >= DIVIDE && call->option <= REMAINDER)
        return has_safe_divisor(call) ? templates[call->option] : NULL;
    return call->type->refinement ? NULL : templates[call->option];
}

/* Spark divides whatever is not a decimal as a double, and for div as a bigint. A NULL is a double. */
static const data_type *working_type(operation applied, const data_type *common)
{
    if (applied == QUOTIENT)
        return common->kind == TYPE_INT || common->kind == TYPE_UNKNOWN ? type_of(TYPE_LONG) : common;
    bool is_double = common->kind == TYPE_UNKNOWN || (applied >= NEGATE && common->kind == TYPE_STRING) ||
                     (applied == DIVIDE && type_is_number(common) && common->kind != TYPE_DECIMAL);
    return is_double ? type_of(TYPE_DOUBLE) : common;
}

static bool is_integer_or_real(const data_type *type)
{
    return type_is_number(type) && type->kind != TYPE_DECIMAL;
}

static serac_status resolve_arithmetic(sql_builder *in, sql_expr *call, serac_error *error)
{
    operation applied = (operation)call->option;
    const data_type *first = call->args[0]->type;
    const data_type *last = call->args[call->count - 1]->type;
    if (sql_type_is_temporal(first) || sql_type_is_temporal(last)) {
        if (applied == REMAINDER || applied == POSITIVE_REMAINDER)
            return sql_fail_operands(in, call, error);
        return sql_temporal_arithmetic(in, operation_names[applied], call, error);
    }
    /* Some operands are cast before they meet the other one. */
    if (applied == DIVIDE && (first->kind == TYPE_UNKNOWN || is_integer_or_real(first)) &&
        (is_integer_or_real(last) || (first->kind == TYPE_UNKNOWN && type_is_number(last))))
        TRY(sql_coerce(in, &call->args[0], type_of(TYPE_DOUBLE), error));
    if (call->count == 2)
        TRY(sql_coerce_operands(in, call, error));
    call->type = working_type(applied, sql_type_in_spark(call->args[0]->type));
    if (!type_is_number(call->type) || (applied == QUOTIENT && type_is_real(call->type)))
        return sql_fail_operands(in, call, error);

    call->kernel = call->type->kind == TYPE_DECIMAL ? compute_decimals
                   : type_is_real(call->type)       ? compute_reals
                                                    : compute_integers;
    if (call->type->kind == TYPE_DECIMAL && call->count == 2)
        return plan_decimals(in, call, error);
    for (size_t i = 0; i < call->count; i++)
        TRY(sql_coerce(in, &call->args[i], call->type, error));
    if (!(call->flags & SQL_TRIES) || type_is_real(call->type))
        call->duckdb = choose_template(call);
    if (applied == DIVIDE)
        use_batches(call);
    return SERAC_OK;
}

#define BINARY(names, applied) names, "any, any", .resolve = resolve_arithmetic, .option = (applied)
#define UNARY(names, applied) names, "any", .resolve = resolve_arithmetic, .option = (applied)

const sql_function sql_arithmetic_functions[] = {
    {BINARY("+", ADD), .spelling = "($1 + $2)"},
    {BINARY("-", SUBTRACT), .spelling = "($1 - $2)"},
    {BINARY("*", MULTIPLY), .spelling = "($1 * $2)"},
    {BINARY("/", DIVIDE), .spelling = "($1 / $2)"},
    {BINARY("div", QUOTIENT), .spelling = "($1 div $2)"},
    {BINARY("%", REMAINDER), .spelling = "($1 % $2)"},
    {BINARY("mod", REMAINDER)},
    {BINARY("pmod", POSITIVE_REMAINDER)},
    {BINARY("try_add", ADD), .flags = SQL_TRIES},
    {BINARY("try_subtract", SUBTRACT), .flags = SQL_TRIES},
    {BINARY("try_multiply", MULTIPLY), .flags = SQL_TRIES},
    {BINARY("try_divide", DIVIDE), .flags = SQL_TRIES},
    {BINARY("try_mod", REMAINDER), .flags = SQL_TRIES},
    {UNARY("minus", NEGATE), .flags = SQL_INTERNAL, .spelling = "(- $1)"},
    {UNARY("negative", NEGATE)},
    {UNARY("positive", IDENTITY), .spelling = "(+ $1)"},
    {UNARY("abs", ABSOLUTE)},
    {0},
};
