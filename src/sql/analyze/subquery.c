/* Subqueries in expressions. A node's arguments are the operands of IN, and then the columns of the outer query that
 * the subquery reads. */
#include "base/text.h"
#include "sql/analyze/analyzer.h"
#include "sql/lower/lower.h"

static serac_status analyze_inside(sql_analyzer *analyzer, const syntax_relation *query, correlation *level,
                                   sql_rowset *rowset, serac_error *error)
{
    level->first_id = analyzer->next_id;
    level->enclosing = analyzer->text.subquery;
    analyzer->text.subquery = level;
    serac_status status = sql_analyze_query(analyzer, query, rowset, error);
    analyzer->text.subquery = level->enclosing;
    return status;
}

/* Casts both sides of IN to their common types. */
static serac_status match_operands(sql_builder *in, sql_exprs *operands, sql_rowset *rowset, serac_error *error)
{
    if (operands->count == 1 && rowset->outputs.count > 1 && operands->items[0]->type->kind == TYPE_STRUCT) {
        const sql_expr *record = operands->items[0];
        *operands = (sql_exprs){0};
        for (size_t i = 0; i < record->type->field_count; i++) {
            const sql_expr *member;
            TRY(sql_struct_field(in, record, i, &member, error));
            TRY_ALLOC(list_push(in->arena, operands, member), error);
        }
    }
    if (operands->count != rowset->outputs.count)
        return fail(error, SERAC_INVALID, "IN has %zu value%s on its left, and a subquery of %zu column%s",
                    operands->count, sql_plural((int64_t)operands->count), rowset->outputs.count,
                    sql_plural((int64_t)rowset->outputs.count));
    for (size_t i = 0; i < operands->count; i++) {
        const sql_expr *pair[] = {operands->items[i], rowset->outputs.items[i].expr};
        TRY(sql_unify(in, pair, 2, "the two sides of IN", error));
        TRY(need_orderable(in->analyzer, pair[0], "IN", in->offset, error));
        operands->items[i] = pair[0];
        rowset->outputs.items[i].expr = pair[1];
    }
    return SERAC_OK;
}

/* Spark runs IN as a join, which gives true or false but never null. `state` has the template that gives null, for a
 * filter, where DuckDB can then run a join too. */
static serac_status choose_membership(sql_builder *in, const sql_exprs *operands, const sql_rowset *rowset,
                                      bool negated, sql_expr *node, serac_error *error)
{
    if (operands->count == 1) {
        const sql_expr *operand = operands->items[0];
        node->state = node->duckdb = negated ? "$1 NOT IN ($q)" : "$1 IN ($q)";
        if (operand->kind != EXPR_CONSTANT || !operand->constant.is_null)
            node->duckdb = negated ? "coalesce($1 NOT IN ($q), false)" : "coalesce($1 IN ($q), false)";
        return SERAC_OK;
    }
    buffer text = {0};
    buffer_printf(&text, "%sEXISTS (SELECT 1 FROM ($q) WHERE ", negated ? "NOT " : "");
    for (size_t i = 0; i < operands->count; i++) {
        buffer_printf(&text, "%s($%zu = ", i ? " AND " : "", i + 1);
        sql_lower_column(&text, rowset->outputs.items[i].expr);
        buffer_append_string(&text, negated ? ") IS NOT FALSE" : ")");
    }
    buffer_append_byte(&text, ')');
    TRY_ALLOC(node->duckdb = buffer_finish(&text, in->arena), error);
    return SERAC_OK;
}

static serac_status spell_subquery(sql_analyzer *analyzer, const syntax_expr *tree, const sql_exprs *operands,
                                   const sql_exprs *references, bool negated, sql_expr *node, serac_error *error)
{
    buffer text = {0};
    buffer_append_string(&text, negated ? "(NOT (" : operands->count ? "(" : "");
    buffer_append_string(&text, operands->count > 1 ? "named_struct(" : "");
    for (size_t i = 0; i < operands->count; i++) {
        if (operands->count > 1)
            buffer_printf(&text, "%s'%s', ", i ? ", " : "", expr_text(analyzer, operands->items[i]).text);
        sql_expr_append_name(&text, analyzer->environment, operands->items[i]);
    }
    buffer_append_string(&text, operands->count > 1 ? ")" : "");
    buffer_append_string(&text, operands->count               ? " IN (listquery("
                                : tree->kind == SYNTAX_EXISTS ? "exists("
                                                              : "scalarsubquery(");
    for (size_t i = 0; i < references->count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", references->items[i]->column->name);
    buffer_append_string(&text, negated ? "))))" : operands->count ? ")))" : ")");
    TRY_ALLOC(node->spelling.pattern = buffer_finish(&text, analyzer->arena), error);
    return SERAC_OK;
}

serac_status analyze_subquery(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree, bool negated,
                              const sql_expr **expr, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    correlation level = {scope};
    sql_rowset rowset;
    sql_exprs args = {0};
    sql_expr *node;
    TRY(need_session(analyzer, tree->offset, "a subquery", error));
    for (size_t i = 0; i < tree->args.count; i++) {
        const sql_expr *operand;
        TRY(analyze_expr(analyzer, scope, tree->args.items[i], &operand, error));
        TRY_ALLOC(list_push(in.arena, &args, operand), error);
    }
    TRY(analyze_inside(analyzer, tree->query, &level, &rowset, error));
    TRY(check_correlation(analyzer, &level, rowset.plan, error));
    const sql_plan *top = rowset.plan;
    if (tree->kind == SYNTAX_IN_SUBQUERY && top->kind == PLAN_LIMIT && top->skip > 0 && top->input->kind != PLAN_SORT)
        return fail(error, SERAC_UNSUPPORTED,
                    "OFFSET without ORDER BY makes IN test against arbitrary rows; add ORDER BY");
    if (tree->kind == SYNTAX_IN_SUBQUERY)
        TRY(match_operands(&in, &args, &rowset, error));
    TRY(settle_outputs(analyzer, &rowset, error));

    TRY_ALLOC(*expr = node = arena_new(in.arena, sql_expr, 1), error);
    *node = (sql_expr){EXPR_SUBQUERY,           type_of(TYPE_BOOLEAN), .query = rowset.plan, .name = "subquery",
                       .duckdb = "EXISTS ($q)", .script = in.script,   .offset = in.offset};
    if (tree->kind == SYNTAX_IN_SUBQUERY) {
        TRY(choose_membership(&in, &args, &rowset, negated, node, error));
    } else if (tree->kind == SYNTAX_SUBQUERY) {
        if (rowset.outputs.count != 1)
            return fail(error, SERAC_INVALID, "a subquery that stands for a value must have one column, not %zu",
                        rowset.outputs.count);
        node->type = rowset.outputs.items[0].expr->type;
        node->duckdb = "$q";
    }
    TRY(spell_subquery(analyzer, tree, &args, &level.references, negated, node, error));
    node->option = (int64_t)args.count;
    for (size_t i = 0; i < level.references.count; i++)
        TRY_ALLOC(list_push(in.arena, &args, level.references.items[i]), error);
    node->args = args.items;
    node->count = args.count;
    return complete_node(node, error);
}

static serac_status relax(void *argument, const sql_expr **condition, serac_error *error)
{
    const sql_expr *node = *condition;
    if (!(node->holds & HOLDS_SUBQUERY))
        return SERAC_OK;
    if (node->kind == EXPR_CALL && (text_equal(node->name, "and") || text_equal(node->name, "or")))
        return map_children(argument, condition, relax, argument, error);
    if (node->kind == EXPR_SUBQUERY && node->state) {
        sql_expr *copy;
        TRY_ALLOC(*condition = copy = arena_copy(argument, node, sizeof *node), error);
        copy->duckdb = node->state;
    }
    return SERAC_OK;
}

serac_status relax_subqueries(arena *arena, const sql_expr **condition, serac_error *error)
{
    return relax(arena, condition, error);
}

static bool is_operator(const syntax_expr *tree, const char *name)
{
    return tree->kind == SYNTAX_CALL && tree->is_operator && strcmp(tree->name.parts[0], name) == 0;
}

static bool has_membership_test(const syntax_expr *tree)
{
    bool found = tree->kind == SYNTAX_IN_SUBQUERY;
    bool is_logic = is_operator(tree, "and") || is_operator(tree, "or") || is_operator(tree, "not");
    for (size_t i = 0; is_logic && !found && i < tree->args.count; i++)
        found = has_membership_test(tree->args.items[i]);
    return found;
}

serac_status push_negation(arena *arena, const syntax_expr *negation, const syntax_expr **pushed, serac_error *error)
{
    static const char *const opposites[] = {"and", "or"};
    const syntax_expr *operand = negation->args.items[0];
    *pushed = NULL;
    if (!has_membership_test(operand))
        return SERAC_OK;
    if (is_operator(operand, "not")) {
        *pushed = operand->args.items[0];
        return SERAC_OK;
    }
    syntax_expr *opposite;
    TRY_ALLOC(*pushed = opposite = arena_copy(arena, operand, sizeof *operand), error);
    opposite->name.parts = &opposites[is_operator(operand, "and")];
    opposite->args = (syntax_exprs){0};
    for (size_t i = 0; i < operand->args.count; i++) {
        syntax_expr *negated;
        TRY_ALLOC(negated = arena_copy(arena, negation, sizeof *negation), error);
        negated->args = (syntax_exprs){&operand->args.items[i], 1};
        TRY_ALLOC(list_push(arena, &opposite->args, negated), error);
    }
    return SERAC_OK;
}
