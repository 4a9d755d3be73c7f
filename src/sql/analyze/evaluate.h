/* Runs the kernel of a call: on one row to fold constants, or on a batch for DuckDB. */
#ifndef SERAC_SQL_ANALYZE_EVALUATE_H
#define SERAC_SQL_ANALYZE_EVALUATE_H

#include "sql/analyze/expr.h"

/* What one thread keeps while it evaluates one call. Set the first two members, and zero the rest. */
typedef struct call_evaluator {
    const sql_expr *call; /* or a constant, which every row then gets */
    const sql_environment *environment;
    arena arena;
    buffer text;
    void *local;
} call_evaluator;

void call_evaluator_free(call_evaluator *evaluator);

/* `args` has a flat vector for each argument, and NULL for one that is a constant. */
serac_status call_evaluate_batch(call_evaluator *evaluator, vector *const *args, size_t count, vector **result,
                                 serac_error *error);
/* The value, in `arena`, of a call whose arguments are all constants. */
serac_status call_evaluate_constant(const sql_expr *call, const sql_environment *environment, arena *arena,
                                    value *result, serac_error *error);

#endif
