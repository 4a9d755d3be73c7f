/* histogram_numeric(): Ben-Haim and Tom-Tov's streaming histogram, which merges the two nearest bins whenever there is
 * one too many. */
#include "sql/functions/aggregates/aggregate.h"
#include "sql/functions/aggregates/samples.h"

/* Spark breaks ties with java.util.Random, from this seed. */
#define TIE_SEED 31183
#define JAVA_MULTIPLIER UINT64_C(0x5deece66d)

typedef struct bin {
    double centre;
    double height;
} bin;

static double next_fraction(uint64_t *state)
{
    uint64_t bits = 0;
    for (int width = 26; width <= 27; width++) {
        *state = (*state * JAVA_MULTIPLIER + 11) & ((UINT64_C(1) << 48) - 1);
        bits = bits << width | *state >> (48 - width);
    }
    return (double)bits * 0x1p-53;
}

static void merge_nearest(bin *bins, size_t count, uint64_t *random)
{
    bin *left = bins;
    for (size_t i = 1, ties = 1; i + 1 < count; i++) {
        double gap = bins[i + 1].centre - bins[i].centre;
        double least = left[1].centre - left[0].centre;
        ties = gap < least ? 1 : ties + (gap == least);
        if (gap < least || (gap == least && next_fraction(random) <= 1 / (double)ties))
            left = &bins[i];
    }
    double height = left[0].height + left[1].height;
    *left = (bin){left[0].centre * (left[0].height / height) + left[1].centre / height * left[1].height, height};
    memmove(left + 1, left + 2, (size_t)(bins + count - left - 2) * sizeof *bins);
}

static serac_status draw(const sql_row *row, double *samples, size_t count, value *result, serac_error *error)
{
    size_t most = MIN((size_t)row->call->option, count);
    size_t used = 0;
    uint64_t random = TIE_SEED ^ JAVA_MULTIPLIER;
    bin *bins;
    TRY_ALLOC(bins = arena_new(row->arena, bin, most + 1), error);
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < used && bins[at].centre < samples[i])
            at++;
        if (at == used || bins[at].centre != samples[i]) {
            memmove(bins + at + 1, bins + at, (used++ - at) * sizeof *bins);
            bins[at] = (bin){samples[i], 0};
        }
        bins[at].height++;
        if (used > most)
            merge_nearest(bins, used--, &random);
    }
    value *items;
    TRY_ALLOC(items = arena_new(row->arena, value, 3 * used), error);
    for (size_t i = 0; i < used; i++) {
        value *pair = &items[used + 2 * i];
        pair[0] = sample_to_value(row->call->type->fields[0].type->fields[0].type, bins[i].centre);
        pair[1] = VALUE_REAL(bins[i].height);
        items[i] = VALUE_NESTED(pair, 2);
    }
    *result = VALUE_NESTED(items, used);
    return SERAC_OK;
}

static serac_status draw_each(const sql_row *row, vector *const *args, size_t count, vector **result,
                              serac_error *error)
{
    return samples_summarize(row, args[0], count, draw, result, error);
}

static serac_status resolve_histogram(sql_builder *in, sql_expr *call, serac_error *error)
{
    value bins = call->args[1]->constant;
    if (bins.is_null || bins.integer < 2)
        return fail(error, SERAC_INVALID, "histogram_numeric() needs at least 2 bins");
    field *fields;
    const sql_expr *list;
    TRY_ALLOC(fields = arena_new(in->arena, field, 2), error);
    fields[0] = (field){FIELD_NO_ID, "x", call->args[0]->type};
    fields[1] = (field){FIELD_NO_ID, "y", type_of(TYPE_DOUBLE)};
    TRY_ALLOC(call->type = sql_type_array(in->arena, type_nested(in->arena, TYPE_STRUCT, fields, 2)), error);
    TRY(sample_from_operand(in, call->args[0], &list, error));
    TRY(sql_gather(in, list, &list, error));
    return sql_become_call(
        in, call, (sql_expr){.args = &list, .count = 1, .batch_kernel = draw_each, .option = bins.integer}, error);
}

const sql_function sql_histogram_functions[] = {
    {"histogram_numeric", SAMPLE_TYPES ", const int", .resolve = resolve_histogram, .flags = SQL_AGGREGATE},
    {0},
};
