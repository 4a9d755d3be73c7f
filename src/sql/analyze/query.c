/* The relations of a query, and those that combine whole queries: set operations, ORDER BY, LIMIT and WITH. */
#include "sql/analyze/analyzer.h"

/* Spark's spark.sql.cteRecursionLevelLimit. */
#define RECURSION_LEVELS 100

static const char *const operation_names[] = {"UNION", "INTERSECT", "EXCEPT"};

static serac_status combine(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *left, sql_rowset *right,
                            serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    const char *name = operation_names[tree->operation];
    if (left->outputs.count != right->outputs.count)
        return fail(error, SERAC_INVALID, "%s has %zu column%s on its left and %zu on its right", name,
                    left->outputs.count, sql_plural((int64_t)left->outputs.count), right->outputs.count);
    for (size_t i = 0; i < left->outputs.count; i++) {
        const sql_expr *pair[] = {left->outputs.items[i].expr, right->outputs.items[i].expr};
        TRY(error_prefix(error, sql_unify(&in, pair, 2, "the two sides", error), "column %zu of %s", i + 1, name));
        if (tree->operation != SET_UNION || !tree->keeps_duplicates) {
            TRY(need_orderable(analyzer, pair[0], name, tree->offset, error));
            TRY(normalize_key(analyzer, &pair[0], error));
            TRY(normalize_key(analyzer, &pair[1], error));
        }
        left->outputs.items[i].expr = pair[0];
        right->outputs.items[i].expr = pair[1];
    }
    TRY(settle_outputs(analyzer, left, error));
    TRY(settle_outputs(analyzer, right, error));
    sql_plan model = {PLAN_SET, .right = right->plan, .operation = tree->operation,
                      .keeps_duplicates = tree->keeps_duplicates};
    return add_operator(analyzer, model, &left->plan, error);
}

static serac_status analyze_set_operation(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                          serac_error *error)
{
    sql_rowset right;
    TRY(sql_analyze_query(analyzer, tree->input, rowset, error));
    TRY(sql_analyze_query(analyzer, tree->right, &right, error));
    return combine(analyzer, tree, rowset, &right, error);
}

static serac_status analyze_ordered(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                    serac_error *error)
{
    const syntax_relation *input = tree->input;
    while (input->kind == SYNTAX_BRACKETS)
        input = input->input;
    if (input->kind == SYNTAX_SELECT)
        return analyze_select(analyzer, input, tree, rowset, error);
    sql_plan sort = {PLAN_SORT};
    TRY(sql_analyze_query(analyzer, input, rowset, error));
    TRY(analyze_order(analyzer, &(name_scope){.aliases = &rowset->outputs, .rule = ALIASES_FIRST}, tree, &sort.order,
                      error));
    for (size_t i = 0; i < sort.order.count; i++) {
        TRY(forbid(analyzer, sort.order.items[i].key, HOLDS_AGGREGATE, "this ORDER BY", tree->offset, error));
        if (sort.order.items[i].key->kind != EXPR_COLUMN)
            TRY(add_column(analyzer, &sort.order.items[i].key, &rowset->plan, error));
    }
    return sort.order.count > 0 ? add_operator(analyzer, sort, &rowset->plan, error) : SERAC_OK;
}

static serac_status read_count(sql_analyzer *analyzer, const syntax_expr *tree, const char *clause, int64_t *count,
                               serac_error *error)
{
    const sql_expr *constant;
    if (!tree)
        return SERAC_OK;
    TRY(analyze_constant(analyzer, tree, clause, &constant, error));
    /* Programs bind every integer as a bigint. */
    bool is_bound = tree->kind == SYNTAX_PARAMETER && sql_type_is_integral(constant->type);
    if (!is_bound && (constant->type->kind != TYPE_INT || constant->type->refinement))
        return fail_at(analyzer, tree->offset, error, SERAC_INVALID, "%s takes an INT, not a value of type %s", clause,
                       sql_type_text(constant->type).text);
    if (constant->constant.integer < 0)
        return fail_at(analyzer, tree->offset, error, SERAC_INVALID, "%s cannot be negative", clause);
    *count = constant->constant.integer;
    return SERAC_OK;
}

static serac_status analyze_limit(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                  serac_error *error)
{
    sql_plan limit = {PLAN_LIMIT, .limit = -1};
    TRY(sql_analyze_query(analyzer, tree->input, rowset, error));
    TRY(read_count(analyzer, tree->limit, "LIMIT", &limit.limit, error));
    TRY(read_count(analyzer, tree->skip, "OFFSET", &limit.skip, error));
    TRY(order_correlated_limit(analyzer, &rowset->plan, error));
    return add_operator(analyzer, limit, &rowset->plan, error);
}

static serac_status analyze_sample(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                   serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    const sql_expr *amount;
    const sql_expr *condition;
    TRY(sql_analyze_relation(analyzer, tree->input, rowset, error));
    if (tree->counts_rows) {
        sql_plan limit = {PLAN_LIMIT};
        TRY(read_count(analyzer, tree->exprs.items[0], "TABLESAMPLE", &limit.limit, error));
        return add_operator(analyzer, limit, &rowset->plan, error);
    }
    if (tree->exprs.count > 1)
        return fail(error, SERAC_UNSUPPORTED,
                    "TABLESAMPLE with REPEATABLE is not supported: Spark's choice of rows "
                    "depends on how it splits the table");
    TRY(analyze_constant(analyzer, tree->exprs.items[0], "TABLESAMPLE", &amount, error));
    TRY(sql_cast(&in, amount, type_of(TYPE_DOUBLE), CAST_IMPLICIT, &amount, error));
    if (amount->kind != EXPR_CONSTANT || !(amount->constant.real >= 0 && amount->constant.real <= 100))
        return fail(error, SERAC_INVALID, "a sample is from 0 to 100 percent");
    TRY(sql_expand(&in, "rand() * 100 < _1", &amount, 1, &condition, error));
    return add_filter(analyzer, condition, &rowset->plan, error);
}

/* ---- WITH. */

static serac_status count_level(const sql_row *row, const value *args, value *result, serac_error *error)
{
    if (args[0].integer + 1 >= row->call->option)
        return fail(error, SERAC_LIMIT,
                    "a recursive query went past %" PRId64 " levels; raise that with MAX RECURSION LEVEL",
                    row->call->option);
    *result = VALUE_INTEGER(args[0].integer + 1);
    return SERAC_OK;
}

/* Each row of a recursive definition has its level in a last column, which `condition` computes and bounds. */
static serac_status bound_recursion(sql_analyzer *analyzer, const syntax_relation *tree, sql_plan *definition,
                                    serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    const sql_expr *level;
    sql_expr model = {.type = type_of(TYPE_INT),
                      .args = &level,
                      .count = 1,
                      .name = "level",
                      .kernel = count_level,
                      .flags = SQL_VOLATILE,
                      .option = RECURSION_LEVELS};
    TRY(read_count(analyzer, tree->limit, "MAX RECURSION LEVEL", &model.option, error));
    TRY(sql_new_column(analyzer, "level", model.type, &level, error));
    TRY_ALLOC(level->column->duckdb = arena_printf(in.arena, "(SELECT max(depth) FROM w%zu)", definition->id), error);
    return sql_build_call(&in, &model, &definition->condition, error);
}

/* `table` is in sight, and has the anchor's rows. The definition is recursive only if the other side reads it. */
static serac_status analyze_recursion(sql_analyzer *analyzer, const syntax_relation *tree, const syntax_relation *body,
                                      common_table *table, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, body->offset);
    sql_plan *definition = table->definition;
    sql_rowset anchor = {definition->input, table->outputs};
    sql_rowset term;
    TRY(sql_analyze_query(analyzer, body->right, &term, error));
    if (definition->use_count == 0) {
        TRY(combine(analyzer, body, &anchor, &term, error));
        definition->input = anchor.plan;
        table->outputs = anchor.outputs;
        return SERAC_OK;
    }
    if (!body->keeps_duplicates)
        return fail(error, SERAC_UNSUPPORTED, "a recursive query needs UNION ALL, as in Spark");
    if (term.outputs.count != anchor.outputs.count)
        return fail(error, SERAC_INVALID, "the two sides of a recursive query have %zu and %zu columns",
                    anchor.outputs.count, term.outputs.count);
    for (size_t i = 0; i < term.outputs.count; i++) {
        const data_type *type = anchor.outputs.items[i].expr->type;
        const data_type *common;
        TRY(sql_common_type(in.arena, type, term.outputs.items[i].expr->type, &common, error));
        if (!common || !sql_type_same(common, type))
            return fail(error, SERAC_INVALID, "column %zu of a recursive query starts as %s, which cannot hold a %s",
                        i + 1, sql_type_text(type).text, sql_type_text(term.outputs.items[i].expr->type).text);
        TRY(sql_coerce(&in, &term.outputs.items[i].expr, type, error));
    }
    TRY(check_recursive_term(term.plan, definition, error));
    TRY(settle_outputs(analyzer, &term, error));
    definition->right = term.plan;
    return bound_recursion(analyzer, tree, definition, error);
}

static serac_status define_table(sql_analyzer *analyzer, const syntax_relation *tree, bool may_recurse, sql_plan *with,
                                 serac_error *error)
{
    const syntax_relation *body = tree->input;
    while (body->kind == SYNTAX_BRACKETS)
        body = body->input;
    /* A WITH of its own serves both sides of a recursive definition, and nothing after it. */
    const common_table *around = analyzer->text.tables;
    for (; may_recurse && body->kind == SYNTAX_WITH; body = body->input) {
        for (size_t i = 0; i < body->definitions.count; i++)
            TRY(define_table(analyzer, body->definitions.items[i], body->is_recursive, with, error));
    }
    may_recurse = may_recurse && body->kind == SYNTAX_SET_OPERATION && body->operation == SET_UNION;
    sql_rowset rowset;
    common_table *table;
    TRY(sql_analyze_query(analyzer, may_recurse ? body->input : body, &rowset, error));
    TRY(apply_alias(analyzer, tree->alias, &tree->columns, tree->offset, &rowset, error));
    TRY(settle_outputs(analyzer, &rowset, error));
    TRY_ALLOC(table = arena_new(analyzer->arena, common_table, 1), error);
    *table = (common_table){tree->alias, NULL, rowset.outputs, analyzer->text.tables};
    TRY(sql_new_plan(analyzer, &(sql_plan){PLAN_DEFINITION, rowset.plan}, &table->definition, error));
    TRY_ALLOC(list_push(analyzer->arena, &with->definitions, table->definition), error);
    analyzer->text.tables = table;
    if (may_recurse)
        TRY(mark_at(analyzer, body->offset, analyze_recursion(analyzer, tree, body, table, error), error));
    table->next = around;
    for (size_t i = 0; i < table->outputs.count; i++)
        TRY_ALLOC(list_push(analyzer->arena, &table->definition->columns, table->outputs.items[i].expr), error);
    return SERAC_OK;
}

static serac_status analyze_with(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                 serac_error *error)
{
    const common_table *around = analyzer->text.tables;
    sql_plan with = {PLAN_WITH};
    for (size_t i = 0; i < tree->definitions.count; i++) {
        const syntax_relation *definition = tree->definitions.items[i];
        for (const common_table *table = analyzer->text.tables; table != around; table = table->next) {
            if (is_same_name(table->name, definition->alias))
                return fail_at(analyzer, definition->offset, error, SERAC_INVALID, "WITH defines %s twice",
                               table->name);
        }
        TRY(define_table(analyzer, definition, tree->is_recursive, &with, error));
    }
    TRY(sql_analyze_query(analyzer, tree->input, rowset, error));
    analyzer->text.tables = around;
    return add_operator(analyzer, with, &rowset->plan, error);
}

/* ---- Any relation. */

static serac_status analyze_kind(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                 serac_error *error)
{
    switch (tree->kind) {
    case SYNTAX_TABLE:
        return analyze_table(analyzer, &tree->name, &tree->travel, tree->offset, rowset, error);
    case SYNTAX_FILE:
        return scan_duckdb_span(analyzer, tree->span, "a file after FROM", rowset, error);
    case SYNTAX_TABLE_FUNCTION:
        return analyze_table_function(analyzer, tree, rowset, error);
    case SYNTAX_VALUES:
        return analyze_values(analyzer, tree, rowset, error);
    case SYNTAX_BRACKETS:
        TRY(sql_analyze_relation(analyzer, tree->input, rowset, error));
        return apply_alias(analyzer, NULL, &tree->columns, tree->offset, rowset, error);
    case SYNTAX_ALIAS:
        TRY(sql_analyze_relation(analyzer, tree->input, rowset, error));
        return apply_alias(analyzer, tree->alias, &tree->columns, tree->offset, rowset, error);
    case SYNTAX_JOIN:
        return analyze_join(analyzer, tree, rowset, error);
    case SYNTAX_LATERAL_VIEW:
        return analyze_lateral_view(analyzer, tree, rowset, error);
    case SYNTAX_PIVOT:
        return analyze_pivot(analyzer, tree, rowset, error);
    case SYNTAX_UNPIVOT:
        return analyze_unpivot(analyzer, tree, rowset, error);
    case SYNTAX_SAMPLE:
        return analyze_sample(analyzer, tree, rowset, error);
    case SYNTAX_SELECT:
        return analyze_select(analyzer, tree, NULL, rowset, error);
    case SYNTAX_SET_OPERATION:
        return analyze_set_operation(analyzer, tree, rowset, error);
    case SYNTAX_ORDER:
        return analyze_ordered(analyzer, tree, rowset, error);
    case SYNTAX_LIMIT:
        return analyze_limit(analyzer, tree, rowset, error);
    default:
        return analyze_with(analyzer, tree, rowset, error);
    }
}

serac_status sql_analyze_relation(sql_analyzer *analyzer, const syntax_relation *relation, sql_rowset *rowset,
                                  serac_error *error)
{
    TRY(enter_level(analyzer, relation->offset, error));
    serac_status status = analyze_kind(analyzer, relation, rowset, error);
    analyzer->depth--;
    return mark_at(analyzer, relation->offset, status, error);
}

serac_status sql_analyze_query(sql_analyzer *analyzer, const syntax_relation *query, sql_rowset *rowset,
                               serac_error *error)
{
    TRY(sql_analyze_relation(analyzer, query, rowset, error));
    size_t count = 0;
    for (size_t i = 0; i < rowset->outputs.count; i++) {
        if (!rowset->outputs.items[i].is_hidden)
            rowset->outputs.items[count++] = rowset->outputs.items[i];
    }
    rowset->outputs.count = count;
    return SERAC_OK;
}
