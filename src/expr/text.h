/* Expressions as text. sql/filter.h reads them. */
#ifndef SERAC_EXPR_TEXT_H
#define SERAC_EXPR_TEXT_H

#include "expr/expression.h"

/* Appends a filter, bound or not, for people to read. Long IN lists are cut short. */
void expression_append_text(buffer *out, const expression *filter);

#endif
