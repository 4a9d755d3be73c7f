/* Evaluates bound filters on batches. A result is a bitmap of bitmap_size(rows) bytes, in which a bit is set where the
 * filter is true, and clear where it is false or null and past the last row. */
#ifndef SERAC_EXPR_EVALUATE_H
#define SERAC_EXPR_EVALUATE_H

#include "arrow/vector.h"
#include "expr/expression.h"

/* One thread's scratch memory. It caches each predicate's results for the last dictionary that it saw, so batches that
 * share a dictionary cost one lookup for each row. A zeroed struct is ready to use. The filters that it has evaluated
 * must stay alive until evaluator_free(), after which it can be used again. */
typedef struct evaluator {
    LIST(struct dictionary_result) dictionaries;
} evaluator;

void evaluator_free(evaluator *scratch);

/* One predicate on its field's column, flat or encoded. Test a dictionary by passing it as the column. */
serac_status predicate_evaluate(evaluator *scratch, const expression *predicate, const vector *column, uint8_t *matches,
                                serac_error *error);

/* Gives a new reference to the column of `predicate->field_id`, null wherever a struct above it is. It is asked only
 * for predicates that can still change the result, so it may decode on demand. */
typedef serac_status column_source(void *argument, const expression *predicate, vector **column, serac_error *error);

serac_status expression_evaluate(evaluator *scratch, const expression *bound, column_source *source, void *argument,
                                 size_t row_count, uint8_t *matches, serac_error *error);

#endif
