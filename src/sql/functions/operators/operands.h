/* What Spark's binary operators do to their operands before each applies its own rule. */
#ifndef SERAC_SQL_FUNCTIONS_OPERATORS_OPERANDS_H
#define SERAC_SQL_FUNCTIONS_OPERATORS_OPERANDS_H

#include "sql/analyze/types.h"

/* Whether the user wrote a bare literal, as opposed to something that folded to a constant. */
static inline bool sql_expr_is_literal(const sql_expr *expr)
{
    return expr->kind == EXPR_CONSTANT && !expr->spelling.pattern && !expr->constant.is_null;
}

/* False only when computing it for a row is sure to raise no error. */
bool sql_expr_may_fail(const sql_expr *expr);

/* The types that the two arguments take. A string goes by the other operand, an integer beside a decimal becomes one,
 * and two decimals stay as they are. Any other pair takes its tightest common type, or is refused. */
serac_status sql_operand_types(sql_builder *in, const sql_expr *call, const data_type *types[2], serac_error *error);
/* Casts the arguments to those types. Under SQL_TRIES, a malformed string gives null. */
serac_status sql_coerce_operands(sql_builder *in, sql_expr *call, serac_error *error);
/* Fails, saying that the call does not take arguments of such types. */
serac_status sql_fail_operands(const sql_builder *in, const sql_expr *call, serac_error *error);

/* Makes a pattern of `count` arguments from `first` on, such as "$2, $3" for a template or a spelling. */
void sql_append_placeholders(buffer *out, size_t first, size_t count, const char *separator);

#endif
