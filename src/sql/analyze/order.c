/* ORDER BY: its keys, which may be positions, aliases or expressions over the input. */
#include "base/text.h"
#include "sql/analyze/select_block.h"

static serac_status find_by_position(sql_analyzer *analyzer, const sql_outputs *outputs, const syntax_expr *tree,
                                     const char *clause, const sql_expr **expr, serac_error *error)
{
    int64_t position;
    *expr = NULL;
    if (tree->kind != SYNTAX_NUMBER || !text_to_integer(tree->text, &position) || position != (int32_t)position)
        return SERAC_OK;
    if (position < 1 || (size_t)position > outputs->count)
        return fail_at(analyzer, tree->offset, error, SERAC_INVALID,
                       "%s has the position %" PRId64 ", but the select list has %zu column%s", clause, position,
                       outputs->count, sql_plural((int64_t)outputs->count));
    *expr = outputs->items[position - 1].expr;
    return SERAC_OK;
}

serac_status analyze_key(sql_analyzer *analyzer, const name_scope *scope, const sql_outputs *items,
                         const syntax_expr *tree, const char *clause, const sql_expr **key, serac_error *error)
{
    TRY(find_by_position(analyzer, items, tree, clause, key, error));
    return *key ? SERAC_OK : analyze_expr(analyzer, scope, tree, key, error);
}

bool is_keyword_all(const syntax_expr *tree, const sql_outputs *columns)
{
    if (tree->kind != SYNTAX_NAME || tree->name.count != 1 || !is_same_name(tree->name.parts[0], "all"))
        return false;
    for (size_t i = 0; columns && i < columns->count; i++) {
        if (is_same_name(columns->items[i].name, "all"))
            return false;
    }
    return true;
}

serac_status analyze_order(sql_analyzer *analyzer, const name_scope *scope, const syntax_relation *order,
                           sql_sort_keys *keys, serac_error *error)
{
    const sql_outputs *outputs = scope->aliases;
    const sql_expr *key;
    for (size_t i = 0; i < order->exprs.count; i++)
        TRY(analyze_expr(analyzer, scope, order->exprs.items[i], &key, error));
    for (size_t i = 0; i < order->order.count; i++) {
        const syntax_order *written = &order->order.items[i];
        sql_builder in = sql_builder_at(analyzer, written->key->offset);
        if (order->order.count == 1 && is_keyword_all(written->key, outputs)) {
            for (size_t k = 0; k < outputs->count; k++)
                TRY(add_sort_key(&in, written, outputs->items[k].expr, keys, error));
            continue;
        }
        TRY(analyze_key(analyzer, scope, outputs, written->key, "ORDER BY", &key, error));
        if (holds_subquery_test(key))
            return fail_at(
                analyzer, in.offset, error, SERAC_UNSUPPORTED,
                "ORDER BY cannot hold an IN or EXISTS subquery, as in Spark; give it an alias in the select list");
        sql_exprs columns = {0};
        TRY(collect_columns(in.arena, key, &columns, error));
        for (size_t k = 0; k < columns.count && analyzer->text.parameters.count == 0; k++) {
            if (is_outer_column(analyzer, columns.items[k]))
                return fail_at(analyzer, in.offset, error, SERAC_UNSUPPORTED,
                               "a subquery cannot sort by its outer query's column, as in Spark");
        }
        if (!sql_expr_is_foldable(key))
            TRY(add_sort_key(&in, written, key, keys, error));
    }
    return SERAC_OK;
}

static serac_status replace_outputs(void *argument, const sql_expr **expr, serac_error *error)
{
    select_block *block = argument;
    if ((*expr)->kind != EXPR_COLUMN)
        return map_children(block->analyzer->arena, expr, replace_outputs, block, error);
    ptrdiff_t position = find_equal(&block->project.columns, *expr);
    if (position >= 0)
        *expr = block->project.exprs.items[position];
    return SERAC_OK;
}

/* Makes a sort key an expression over the projection, to which it adds what only the input has. */
static serac_status lift_to_projection(void *argument, const sql_expr **expr, serac_error *error)
{
    select_block *block = argument;
    const sql_expr *node = *expr;
    if (!(node->holds & ~(unsigned)HOLDS_VOLATILE) || (node->kind == EXPR_COLUMN && node->column->is_variable) ||
        find_equal(&block->project.columns, node) >= 0)
        return SERAC_OK;
    ptrdiff_t position = find_equal(&block->project.exprs, node);
    if (position >= 0) {
        *expr = block->project.columns.items[position];
        return SERAC_OK;
    }
    sql_exprs columns = {0};
    size_t projected = 0;
    TRY(collect_columns(block->analyzer->arena, node, &columns, error));
    for (size_t i = 0; i < columns.count; i++)
        projected += find_equal(&block->project.columns, columns.items[i]) >= 0;
    if (node->kind == EXPR_SUBQUERY && projected == columns.count && !(node->holds & HOLDS_AGGREGATE))
        return SERAC_OK;
    bool is_whole = node->kind == EXPR_CALL && projected == 0 && !block->select->distinct && !holds_variable(node);
    if (!is_whole && (node->kind == EXPR_CALL || node->kind == EXPR_LAMBDA))
        return map_children(block->analyzer->arena, expr, lift_to_projection, block, error);
    if (block->select->distinct)
        return fail(error, SERAC_INVALID, "with DISTINCT, ORDER BY cannot use %s, which is not in the select list",
                    expr_text(block->analyzer, node).text);
    if (node->kind == EXPR_SUBQUERY && projected > 0)
        return fail(error, SERAC_UNSUPPORTED,
                    "a subquery in ORDER BY cannot use both the select list and other columns");
    TRY(replace_outputs(block, expr, error));
    return project_expr(block->analyzer, &block->project, expr, error);
}

static bool is_over_items(const select_block *block, const sql_expr *expr)
{
    for (size_t i = 0; i < block->items.count; i++) {
        if (sql_expr_equal(block->items.items[i].expr, expr))
            return true;
    }
    bool is_over = expr->kind != EXPR_AGGREGATE && expr->kind != EXPR_COLUMN;
    for (size_t i = 0; is_over && i < expr->count; i++)
        is_over = is_over_items(block, expr->args[i]);
    return is_over;
}

/* Spark's ORDER BY cannot reach past a HAVING that has added to the select list, but for a plain grouping column. serac
 * refuses the same, so that a query or a view which works here works there. */
static serac_status check_past_having(const select_block *block, const grouping *groups, size_t first_added,
                                      size_t offset, serac_error *error)
{
    if (!block->having || is_over_items(block, block->having))
        return SERAC_OK;
    for (size_t i = first_added; i < block->project.exprs.count; i++) {
        const sql_expr *added = block->project.exprs.items[i];
        if (!is_over_items(block, added) &&
            (added->holds & HOLDS_AGGREGATE || (added->kind != EXPR_COLUMN && find_equal(&groups->keys, added) >= 0)))
            return fail_at(block->analyzer, offset, error, SERAC_UNSUPPORTED,
                           "HAVING and ORDER BY cannot both use what the select list lacks, as in Spark; select %s",
                           expr_text(block->analyzer, added).text);
    }
    return SERAC_OK;
}

serac_status select_read_order(select_block *block, const grouping *groups, const syntax_relation *order,
                               serac_error *error)
{
    size_t first_added = block->project.exprs.count;
    name_scope scope = scope_of(block, &block->outputs, ALIASES_FIRST);
    TRY(analyze_order(block->analyzer, &scope, order, &block->order, error));
    for (size_t i = 0; i < block->order.count; i++) {
        if (!block->is_grouped)
            TRY(forbid(block->analyzer, block->order.items[i].key, HOLDS_AGGREGATE,
                       "the ORDER BY of a query that does not aggregate", order->offset, error));
        TRY(mark_at(block->analyzer, order->offset, lift_to_projection(block, &block->order.items[i].key, error),
                    error));
    }
    return check_past_having(block, groups, first_added, order->offset, error);
}
