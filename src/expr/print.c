/* Expressions as people read them. */
#include <stdio.h>

#include "arrow/value_text.h"
#include "base/text.h"
#include "expr/text.h"

#define SHOWN_VALUES 8

static const char *const spellings[] = {
    [EXPRESSION_TRUE] = "true",
    [EXPRESSION_FALSE] = "false",
    [EXPRESSION_AND] = " AND ",
    [EXPRESSION_OR] = " OR ",
    [EXPRESSION_NOT] = "NOT ",
    [EXPRESSION_IS_NULL] = " IS NULL",
    [EXPRESSION_NOT_NULL] = " IS NOT NULL",
    [EXPRESSION_IS_NAN] = " IS NAN",
    [EXPRESSION_NOT_NAN] = " IS NOT NAN",
    [EXPRESSION_LT] = " < ",
    [EXPRESSION_LT_EQ] = " <= ",
    [EXPRESSION_GT] = " > ",
    [EXPRESSION_GT_EQ] = " >= ",
    [EXPRESSION_EQ] = " = ",
    [EXPRESSION_NOT_EQ] = " != ",
    [EXPRESSION_STARTS_WITH] = " STARTS WITH ",
    [EXPRESSION_NOT_STARTS_WITH] = " NOT STARTS WITH ",
    [EXPRESSION_IN] = " IN (",
    [EXPRESSION_NOT_IN] = " NOT IN (",
};

static void append_literal(buffer *out, const data_type *type, const value *item)
{
    bool quoted = !item->is_null && type->kind > TYPE_DECIMAL;
    if (quoted)
        buffer_append_string(out, type->kind == TYPE_FIXED || type->kind == TYPE_BINARY ? "X'" : "'");
    value_append_text(out, type, item);
    if (quoted)
        buffer_append_byte(out, '\'');
}

static void append_predicate(buffer *out, const expression *predicate)
{
    if (predicate->path_length == 0)
        buffer_printf(out, "field %" PRId32, predicate->field_id);
    for (size_t i = 0; i < predicate->path_length; i++)
        buffer_printf(out, "%s%s", i ? "." : "", predicate->path[i]);
    buffer_append_string(out, spellings[predicate->kind]);
    for (size_t i = 0; i < MIN(predicate->value_count, SHOWN_VALUES); i++) {
        buffer_append_string(out, i ? ", " : "");
        if (predicate->type)
            append_literal(out, predicate->type, &predicate->values[i]);
        else
            append_literal(out, predicate->literals[i].type, &predicate->literals[i].item);
    }
    if (predicate->value_count > SHOWN_VALUES)
        buffer_printf(out, " and %zu more", predicate->value_count - SHOWN_VALUES);
    if (predicate->kind >= EXPRESSION_IN)
        buffer_append_byte(out, ')');
}

void expression_append_text(buffer *out, const expression *filter)
{
    if (filter && expression_is_predicate(filter)) {
        append_predicate(out, filter);
        return;
    }
    if (!filter || filter->child_count < 2)
        buffer_append_string(out, spellings[filter ? filter->kind : EXPRESSION_TRUE]);
    for (size_t i = 0; filter && i < filter->child_count; i++) {
        bool enclosed = filter->children[i]->child_count > 1;
        buffer_printf(out, "%s%s", i ? spellings[filter->kind] : "", enclosed ? "(" : "");
        expression_append_text(out, filter->children[i]);
        buffer_append_string(out, enclosed ? ")" : "");
    }
}
