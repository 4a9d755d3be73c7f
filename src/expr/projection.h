/* From filters on rows to filters on partition tuples. */
#ifndef SERAC_EXPR_PROJECTION_H
#define SERAC_EXPR_PROJECTION_H

#include "expr/statistics.h"

struct partition_spec;

typedef enum projection_mode {
    PROJECT_INCLUSIVE, /* matches the partition of every row that the filter matches */
    PROJECT_STRICT,    /* matches only partitions in which the filter matches every row */
} projection_mode;

/* Gives a bound filter whose predicates name the spec's partition field ids and have the transforms' result types.
 * Test it against a manifest's summaries with expression_test(). It shares bytes with `bound`, which may be NULL. */
serac_status expression_project(arena *arena, const expression *bound, const struct partition_spec *spec,
                                projection_mode mode, const expression **projected, serac_error *error);

/* Whether a projected filter matches a tuple, which has one value for each field of `spec`. */
bool projection_matches(const expression *projected, const struct partition_spec *spec, const value *tuple);

/* A filter with both projections of each predicate worked out once. Immutable, and safe to share between threads. */
typedef struct partition_filter partition_filter;

/* `bound` (which may be NULL) and `spec` must outlive the result. */
serac_status partition_filter_new(arena *arena, const expression *bound, const struct partition_spec *spec,
                                  const partition_filter **filter, serac_error *error);

/* Tests a file by its partition tuple. For the predicates that the tuple does not decide, it uses the column statistics
 * from `source`, unless that is NULL. It does not allocate. */
verdict partition_filter_test(const partition_filter *filter, const value *tuple, statistics_source *source,
                              void *argument);

/* The residual: what must still be tested on that file's rows. As expression_simplify() gives it. */
const expression *partition_filter_residual(arena *arena, const partition_filter *filter, const value *tuple,
                                            statistics_source *source, void *argument);

#endif
