/* One SELECT while it is analysed, for select.c, order.c and time_window.c. */
#ifndef SERAC_SQL_ANALYZE_SELECT_BLOCK_H
#define SERAC_SQL_ANALYZE_SELECT_BLOCK_H

#include "sql/analyze/analyzer.h"

typedef struct select_block {
    sql_analyzer *analyzer;
    const syntax_select *select;
    sql_plan *plan;
    sql_outputs input;
    size_t input_end; /* the input's attributes have lower numbers */
    bool is_grouped;

    sql_outputs items;   /* over the input */
    sql_outputs aliases; /* those items that have an alias */
    sql_outputs outputs; /* for each item, its column of `project` */
    sql_plan generators; /* `columns` from `exprs`, each of which is a level of its own */
    sql_plan windows;
    sql_plan project; /* the items, and then what only ORDER BY needs */
    const sql_expr *having;
    const sql_expr *qualify;
    sql_sort_keys order;
} select_block;

static inline name_scope scope_of(const select_block *block, const sql_outputs *aliases, alias_rule rule)
{
    return (name_scope){&block->input, aliases, rule, .select = block->select};
}

/* Adds the column and the rows of any call of window() to the input. */
serac_status select_add_time_window(select_block *block, serac_error *error);
/* Reads the ORDER BY that follows the SELECT. What it needs beyond the select list is added to the projection. */
serac_status select_read_order(select_block *block, const grouping *groups, const syntax_relation *order,
                               serac_error *error);

#endif
