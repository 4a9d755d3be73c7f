#include "sql/functions/numbers/xorshift.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "sql/analyze/types.h"
#include "types/murmur3.h"

/* Scala's seed for hashing arrays. */
#define ARRAY_SEED 0x3c074a61

serac_status xorshift_seed(sql_builder *in, sql_expr *call, const sql_expr *seed, serac_error *error)
{
    if (seed)
        call->option = seed->constant.is_null ? 0 : seed->constant.integer;
    else
        TRY(random_bytes(&call->option, sizeof call->option, error));
    /* This counts the threads that have begun to draw. Each takes the next seed, as Spark's partitions do. */
    TRY_ALLOC(call->state = arena_new(in->arena, atomic_uint, 1), error);
    call->free_local = memory_free;
    return SERAC_OK;
}

static uint32_t hash_seed(uint64_t seed, uint32_t start)
{
    uint64_t bytes = __builtin_bswap64(seed);
    return murmur3_finish(murmur3_step(murmur3_step(start, (uint32_t)bytes), (uint32_t)(bytes >> 32)), sizeof seed);
}

xorshift *xorshift_of(const sql_row *row)
{
    if (*row->local)
        return *row->local;
    xorshift *random = *row->local = memory_zeroed(1, sizeof *random);
    if (random) {
        uint64_t seed = (uint64_t)row->call->option + atomic_fetch_add((atomic_uint *)row->call->state, 1);
        uint32_t low = hash_seed(seed, ARRAY_SEED);
        random->state = (uint64_t)hash_seed(seed, low) << 32 | low;
    }
    return random;
}

uint32_t xorshift_next(xorshift *random, int bits)
{
    random->state ^= random->state << 21;
    random->state ^= random->state >> 35;
    random->state ^= random->state << 4;
    return (uint32_t)(random->state & ((UINT64_C(1) << bits) - 1));
}

/* ---- rand, randn and uniform. */

static double next_fraction(xorshift *random)
{
    uint64_t high = xorshift_next(random, 26);
    return (double)(high << 27 | xorshift_next(random, 27)) * 0x1p-53;
}

static serac_status draw_fraction(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)args;
    xorshift *random;
    TRY_ALLOC(random = xorshift_of(row), error);
    *result = VALUE_REAL(next_fraction(random));
    return SERAC_OK;
}

/* Marsaglia's polar method. */
static serac_status draw_normal(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)args;
    xorshift *random;
    TRY_ALLOC(random = xorshift_of(row), error);
    *result = VALUE_REAL(random->spare);
    random->has_spare = !random->has_spare;
    for (double square = 0; random->has_spare && (square == 0 || square >= 1);) {
        double x = 2 * next_fraction(random) - 1;
        double y = 2 * next_fraction(random) - 1;
        square = x * x + y * y;
        double factor = sqrt(-2 * log(square) / square);
        result->real = x * factor;
        random->spare = y * factor;
    }
    return SERAC_OK;
}

static serac_status resolve_draw(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *type = call->count ? call->args[0]->type : type_of(TYPE_UNKNOWN);
    if (type->kind != TYPE_UNKNOWN && (!sql_type_is_integral(type) || type->refinement))
        return fail(error, SERAC_INVALID, "the seed of %s() must be an INT or a BIGINT", in->called);
    return xorshift_seed(in, call, call->count ? call->args[0] : NULL, error);
}

static const data_type *uniform_type(const data_type *a, const data_type *b)
{
    if (type_is_real(a) || type_is_real(b))
        return type_of(a->kind == TYPE_DOUBLE || b->kind == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT);
    if ((a->kind == TYPE_DECIMAL) != (b->kind == TYPE_DECIMAL))
        return a->kind == TYPE_DECIMAL ? a : b;
    return sql_cast_is_lossless(b, a) ? a : b;
}

static serac_status resolve_uniform(sql_builder *in, sql_expr *call, serac_error *error)
{
    const char *text = call->count == 3 ? "double(_1) + (double(_2) - double(_1)) * rand(_3)"
                                        : "double(_1) + (double(_2) - double(_1)) * rand()";
    const sql_expr *drawn;
    for (size_t i = 0; i < 2; i++) {
        if (call->args[i]->type->kind == TYPE_STRING)
            return fail(error, SERAC_INVALID, "the bounds of uniform() must be numbers");
    }
    TRY(sql_expand(in, text, call->args, call->count, &drawn, error));
    TRY(sql_coerce(in, &drawn, uniform_type(call->args[0]->type, call->args[1]->type), error));
    return sql_become(call, drawn);
}

#define DRAW "const any? -> double", .resolve = resolve_draw, .flags = SQL_VOLATILE | SQL_SEES_NULLS

const sql_function sql_random_functions[] = {
    {"rand random", DRAW, .kernel = draw_fraction, .spelling = "rand($*)"},
    {"randn", DRAW, .kernel = draw_normal},
    {"uniform", "min: const numeric/string, max: const numeric/string, seed: const any?", .resolve = resolve_uniform},
    {0},
};
