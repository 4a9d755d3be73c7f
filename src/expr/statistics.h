/* Tests a bound filter against what is known of a set of rows: a manifest, a file, a row group, a page or a single
 * tuple. One pass answers both the inclusive question (can a row match?) and the strict one (must all?). */
#ifndef SERAC_EXPR_STATISTICS_H
#define SERAC_EXPR_STATISTICS_H

#include "expr/expression.h"

typedef enum verdict {
    MATCHES_NONE,
    MATCHES_SOME, /* or nothing is known */
    MATCHES_ALL,
} verdict;

/* What is known of one field. The bounds have the predicate's type, cover the values that are neither null nor NaN, and
 * need not be tight. Bounds that are NaN or inverted are ignored. */
typedef struct field_statistics {
    bool may_have_nulls;
    bool may_have_nans;   /* counts for float and double only */
    bool may_have_others; /* values that are neither null nor NaN */
    value lower;          /* null when unknown */
    value upper;          /* null when unknown */
} field_statistics;

/* Statistics with unknown bounds. A negative count is unknown; `value_count` includes nulls and NaNs. */
static inline field_statistics statistics_of_counts(int64_t value_count, int64_t null_count, int64_t nan_count)
{
    bool others = value_count < 0 || value_count - MAX(null_count, 0) > MAX(nan_count, 0);
    bool all_null = value_count >= 0 && null_count >= value_count;
    return (field_statistics){null_count != 0, nan_count != 0 && !all_null, others, VALUE_NULL, VALUE_NULL};
}

#define STATISTICS_UNKNOWN statistics_of_counts(-1, -1, -1)

/* Of a field that holds `item`, which may be null, in every row. Every predicate then gets ALL or NONE. */
field_statistics statistics_of_constant(const data_type *type, const value *item);

/* Gives the statistics of `predicate->field_id`. Bytes that they refer to must last until the next call. */
typedef field_statistics statistics_source(void *argument, const expression *predicate);

/* Neither allocates. `bound` may be NULL, for TRUE. */
verdict expression_test(const expression *bound, statistics_source *source, void *argument);
verdict predicate_test(const expression *predicate, const field_statistics *statistics);

/* Whether one value of the field, which may be null, matches. */
bool predicate_matches(const expression *predicate, const value *item);

/* Simplifies a filter by replacing each predicate that `judge` can decide with a constant. A judge may consult
 * statistics, a bloom filter or a dictionary. The result shares nodes with `bound`. If nothing was decided it is
 * `bound` itself, and nothing is allocated. NULL when memory ran out. */
typedef verdict predicate_judge(void *argument, const expression *predicate);
const expression *expression_simplify(arena *arena, const expression *bound, predicate_judge *judge, void *argument);
/* The verdict alone, with no allocation. */
verdict expression_judge(const expression *bound, predicate_judge *judge, void *argument);

#endif
