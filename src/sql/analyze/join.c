/* Joins: on a condition, USING, NATURAL and LATERAL. */
#include "sql/analyze/analyzer.h"

static serac_status analyze_right(sql_analyzer *analyzer, const syntax_relation *tree, const sql_rowset *left,
                                  sql_rowset *right, serac_error *error)
{
    if (!tree->is_lateral)
        return sql_analyze_relation(analyzer, tree->right, right, error);
    if (tree->is_natural || tree->columns.count > 0 || (tree->join > JOIN_LEFT))
        return fail(error, SERAC_UNSUPPORTED,
                    "LATERAL takes an inner, a cross or a left join, without USING or NATURAL");
    correlation level = {&(name_scope){&left->outputs}, analyzer->next_id, .enclosing = analyzer->text.subquery};
    analyzer->text.subquery = &level;
    serac_status status = sql_analyze_relation(analyzer, tree->right, right, error);
    analyzer->text.subquery = level.enclosing;
    TRY(status);
    for (size_t i = 0; i < level.references.count; i++)
        TRY(forbid(analyzer, level.references.items[i], HOLDS_AGGREGATE, "a LATERAL query's use of the outer query",
                   tree->offset, error));
    return check_correlation(analyzer, &level, right->plan, error);
}

static serac_status append_outputs(arena *arena, const sql_outputs *from, sql_outputs *to, serac_error *error)
{
    for (size_t i = 0; i < from->count; i++)
        TRY_ALLOC(list_push(arena, to, from->items[i]), error);
    return SERAC_OK;
}

static serac_status find_common_names(sql_analyzer *analyzer, const sql_outputs *left, const sql_outputs *right,
                                      string_list *names, serac_error *error)
{
    for (size_t i = 0; i < left->count; i++) {
        bool is_common = false;
        for (size_t k = 0; !left->items[i].is_hidden && k < right->count; k++)
            is_common |= !right->items[k].is_hidden && is_same_name(left->items[i].name, right->items[k].name);
        if (is_common)
            TRY_ALLOC(list_push(analyzer->arena, names, left->items[i].name), error);
    }
    return SERAC_OK;
}

/* Takes the named output out of one side. */
static serac_status take_key(sql_builder *in, const char *name, const char *side, sql_outputs *outputs, sql_output *key,
                             serac_error *error)
{
    const sql_output *found;
    TRY(find_output(in->analyzer, outputs, name, in->offset, &found, error));
    if (!found)
        return fail(error, SERAC_INVALID, "the %s side of the join has no column %s", side, name);
    *key = *found;
    size_t position = (size_t)(found - outputs->items);
    memmove(&outputs->items[position], found + 1, (--outputs->count - position) * sizeof *found);
    return SERAC_OK;
}

/* Each key shows once, and first. A side's own copy stays within reach by that side's name. */
static serac_status merge_key(sql_builder *in, join_kind join, const char *name, sql_outputs *left, sql_outputs *right,
                              sql_outputs *merged, sql_exprs *conditions, serac_error *error)
{
    sql_output keys[2];
    const sql_expr *equal;
    TRY(take_key(in, name, "left", left, &keys[0], error));
    TRY(take_key(in, name, "right", right, &keys[1], error));
    TRY(SQL_CALL(in, "=", &equal, error, keys[0].expr, keys[1].expr));
    TRY_ALLOC(list_push(in->arena, conditions, equal), error);
    sql_output shown = keys[join == JOIN_RIGHT];
    if (join == JOIN_FULL) {
        shown = (sql_output){keys[0].name};
        TRY(SQL_CALL(in, "coalesce", &shown.expr, error, keys[0].expr, keys[1].expr));
    }
    TRY_ALLOC(list_push(in->arena, merged, shown), error);
    for (size_t i = 0; i < 2 && join < JOIN_SEMI; i++) {
        keys[i].is_hidden = keys[i].needs_qualifier = true;
        if (keys[i].expr != shown.expr)
            TRY_ALLOC(list_push(in->arena, merged, keys[i]), error);
    }
    return SERAC_OK;
}

serac_status analyze_join(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    sql_rowset left;
    sql_rowset right;
    TRY(sql_analyze_relation(analyzer, tree->input, &left, error));
    size_t right_id = analyzer->next_id;
    TRY(analyze_right(analyzer, tree, &left, &right, error));

    string_list names = tree->columns;
    sql_exprs conditions = {0};
    sql_plan join = {PLAN_JOIN, left.plan, right.plan, .join = tree->join, .is_lateral = tree->is_lateral};
    *rowset = (sql_rowset){0};
    if (tree->is_natural)
        TRY(find_common_names(analyzer, &left.outputs, &right.outputs, &names, error));
    for (size_t i = 0; i < names.count; i++)
        TRY(merge_key(&in, tree->join, names.items[i], &left.outputs, &right.outputs, &rowset->outputs, &conditions,
                      error));
    if (conditions.count > 1)
        TRY(sql_call(&in, "and", conditions.items, conditions.count, &join.condition, error));
    else if (conditions.count == 1)
        join.condition = conditions.items[0];

    TRY(append_outputs(in.arena, &left.outputs, &rowset->outputs, error));
    size_t left_count = rowset->outputs.count;
    TRY(append_outputs(in.arena, &right.outputs, &rowset->outputs, error));
    if (tree->condition) {
        TRY(sql_analyze_condition(analyzer, &rowset->outputs, tree->condition, "ON", &join.condition, error));
        TRY(forbid(analyzer, join.condition, HOLDS_VOLATILE, "ON", tree->condition->offset, error));
        TRY(check_join_subqueries(join.condition, right_id, error));
    }
    if (tree->join >= JOIN_SEMI)
        rowset->outputs.count = left_count;
    /* DuckDB takes only comparisons as the condition of a lateral join. */
    if (tree->is_lateral && join.condition) {
        TRY(add_filter(analyzer, join.condition, &join.right, error));
        join.condition = NULL;
    }
    return sql_new_plan(analyzer, &join, &rowset->plan, error);
}
