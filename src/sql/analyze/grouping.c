/* GROUP BY: its keys and grouping sets, and the rewriting of the expressions that stand above an aggregation. A key
 * that is a plain column keeps its attribute, so a subquery above the aggregation can go on referring to it. */
#include "base/text.h"
#include "sql/analyze/analyzer.h"

/* What marks a call of grouping() or grouping_id() until it is rewritten. */
#define GROUPING_TEMPLATE "grouping($*)"
#define MAX_SET_KEYS 64
#define MAX_SETS 4096

typedef LIST(uint64_t) set_list;

typedef struct key_reader {
    grouping *groups;
    const name_scope *scope;
    const sql_outputs *items;
} key_reader;

serac_status grouping_add_key(grouping *groups, const sql_expr *key, size_t *position, serac_error *error)
{
    sql_analyzer *analyzer = groups->analyzer;
    ptrdiff_t found = find_equal(&groups->keys, key);
    *position = found >= 0 ? (size_t)found : groups->keys.count;
    if (found >= 0)
        return SERAC_OK;
    note_use(key);
    TRY_ALLOC(list_push(analyzer->arena, &groups->keys, key), error);
    if (key->kind != EXPR_COLUMN || is_outer_column(analyzer, key))
        TRY(project_expr(analyzer, &groups->computed, &key, error));
    TRY_ALLOC(list_push(analyzer->arena, &groups->aggregate.keys, key), error);
    return SERAC_OK;
}

static serac_status add_written_key(grouping *groups, const sql_expr *key, size_t offset, uint64_t *set,
                                    serac_error *error)
{
    sql_exprs columns = {0};
    size_t position;
    TRY(forbid(groups->analyzer, key, HOLDS_AGGREGATE | HOLDS_WINDOW, "GROUP BY", offset, error));
    TRY(collect_columns(groups->analyzer->arena, key, &columns, error));
    for (size_t i = 0; i < columns.count; i++) {
        if (columns.items[i]->column->id >= groups->input_end && !is_outer_column(groups->analyzer, columns.items[i]))
            return fail_at(groups->analyzer, offset, error, SERAC_INVALID, "GROUP BY cannot use a generator's column");
    }
    if (sql_type_holds(key->type, TYPE_VARIANT))
        return fail_at(groups->analyzer, offset, error, SERAC_INVALID, "cannot group by a variant");
    if (sql_type_holds(key->type, TYPE_MAP))
        return fail_at(groups->analyzer, offset, error, SERAC_UNSUPPORTED, "grouping by a map is not supported");
    TRY(grouping_add_key(groups, key, &position, error));
    *set |= position < MAX_SET_KEYS ? UINT64_C(1) << position : 0;
    return SERAC_OK;
}

static serac_status read_set(const key_reader *reader, const syntax_exprs *keys, uint64_t *set, serac_error *error)
{
    *set = 0;
    for (size_t i = 0; i < keys->count; i++) {
        const sql_expr *key;
        TRY(analyze_key(reader->groups->analyzer, reader->scope, reader->items, keys->items[i], "GROUP BY", &key,
                        error));
        TRY(add_written_key(reader->groups, key, keys->items[i]->offset, set, error));
    }
    return SERAC_OK;
}

static serac_status add_set(arena *arena, set_list *sets, uint64_t set, serac_error *error)
{
    if (sets->count == MAX_SETS)
        return fail(error, SERAC_LIMIT, "GROUP BY may have %d grouping sets at most", MAX_SETS);
    TRY_ALLOC(list_push(arena, sets, set), error);
    return SERAC_OK;
}

static serac_status read_sets(const key_reader *reader, const syntax_grouping *item, set_list *sets, serac_error *error)
{
    arena *arena = reader->groups->analyzer->arena;
    set_list members = {0};
    uint64_t set;
    TRY(read_set(reader, &item->keys, &set, error));
    if (item->kind == GROUPING_KEYS)
        return add_set(arena, sets, set, error);
    for (size_t i = 0; i < item->members.count; i++)
        TRY(read_sets(reader, item->members.items[i], item->kind == GROUPING_SETS ? sets : &members, error));
    if (item->kind == GROUPING_SETS)
        return SERAC_OK;
    size_t first = sets->count;
    TRY(add_set(arena, sets, 0, error));
    for (size_t i = 0; i < members.count; i++) {
        size_t end = sets->count;
        for (size_t k = item->kind == GROUPING_CUBE ? first : end - 1; k < end; k++)
            TRY(add_set(arena, sets, sets->items[k] | members.items[i], error));
    }
    return SERAC_OK;
}

static serac_status read_all_keys(grouping *groups, const sql_outputs *items, size_t offset, serac_error *error)
{
    uint64_t set = 0;
    for (size_t i = 0; i < items->count; i++) {
        if (!(items->items[i].expr->holds & HOLDS_AGGREGATE))
            TRY(add_written_key(groups, items->items[i].expr, offset, &set, error));
    }
    return SERAC_OK;
}

serac_status grouping_read_keys(grouping *groups, const name_scope *scope, const sql_outputs *items,
                                const syntax_select *select, serac_error *error)
{
    arena *arena = groups->analyzer->arena;
    const syntax_grouping *first = select->groups.count == 1 ? select->groups.items[0] : NULL;
    if (first && first->kind == GROUPING_KEYS && first->keys.count == 1 &&
        is_keyword_all(first->keys.items[0], scope->columns) && is_keyword_all(first->keys.items[0], scope->aliases))
        return read_all_keys(groups, items, first->keys.items[0]->offset, error);

    set_list product = {0};
    bool has_sets = false;
    TRY(add_set(arena, &product, 0, error));
    for (size_t i = 0; i < select->groups.count; i++) {
        set_list sets = {0};
        set_list earlier = product;
        TRY(read_sets(&(key_reader){groups, scope, items}, select->groups.items[i], &sets, error));
        has_sets |= select->groups.items[i]->kind != GROUPING_KEYS;
        product = (set_list){0};
        for (size_t k = 0; k < earlier.count * sets.count; k++)
            TRY(add_set(arena, &product, earlier.items[k / sets.count] | sets.items[k % sets.count], error));
    }
    if (has_sets && groups->keys.count >= MAX_SET_KEYS)
        return fail(error, SERAC_LIMIT, "grouping sets may have %d keys at most", MAX_SET_KEYS - 1);
    for (size_t i = 0; has_sets && i < product.count; i++)
        TRY_ALLOC(list_push(arena, &groups->aggregate.sets, product.items[i]), error);
    return SERAC_OK;
}

/* ---- Rewriting. */

static serac_status fail_on(const grouping *groups, const sql_expr *node, const char *problem, serac_error *error)
{
    sql_builder in = {.analyzer = groups->analyzer, .script = node->script, .offset = node->offset};
    error_set(error, SERAC_INVALID, "%s %s", expr_text(groups->analyzer, node).text, problem);
    if (node->offset > 0)
        (void)sql_mark(&in, SERAC_INVALID, error);
    return SERAC_INVALID;
}

static serac_status add_aggregate(grouping *groups, const sql_expr **expr, serac_error *error)
{
    ptrdiff_t position = find_equal(&groups->aggregate.exprs, *expr);
    if (position < 0)
        return project_expr(groups->analyzer, &groups->aggregate, expr, error);
    *expr = groups->aggregate.columns.items[position];
    return SERAC_OK;
}

serac_status build_grouping(sql_builder *in, bool is_id, const sql_exprs *args, const sql_expr **expr,
                            serac_error *error)
{
    TRY(sql_aggregate(in, GROUPING_TEMPLATE, type_of(TYPE_LONG), args->items, args->count, expr, error));
    ((sql_expr *)*expr)->option = is_id;
    if (!is_id)
        TRY(wrap_in_template(in, "CAST($1 AS INTEGER)", sql_type_refined(REFINED_TINYINT), expr, error));
    const char *pattern = !is_id ? "grouping($*)" : args->count ? "grouping_id($*)" : "grouping_id()";
    return respell(in->arena, expr, (sql_spelling){pattern, args->items, args->count}, error);
}

/* DuckDB knows only of keys that are in some set. Each other one is a bit that is always 1. */
static serac_status rewrite_grouping(grouping *groups, const sql_expr **expr, serac_error *error)
{
    sql_builder in = sql_builder_at(groups->analyzer, (*expr)->offset);
    const sql_expr *call = *expr;
    const sql_plan *plan = &groups->aggregate;
    bool is_id = call->option != 0;
    if (plan->sets.count == 0)
        return fail(error, SERAC_INVALID, "grouping() and grouping_id() need GROUPING SETS, CUBE or ROLLUP");
    if (is_id && call->count > 0 && call->count != groups->keys.count)
        return fail(error, SERAC_INVALID, "grouping_id takes all of the grouping keys, or none");
    uint64_t used = 0;
    for (size_t i = 0; i < plan->sets.count; i++)
        used |= plan->sets.items[i];
    buffer text = {0};
    buffer_append_string(&text, "CAST(0 AS BIGINT)");
    size_t count = is_id ? groups->keys.count : 1;
    bool are_keys = true;
    for (size_t i = 0; i < count && are_keys; i++) {
        ptrdiff_t position = call->count > 0 ? find_equal(&groups->keys, call->args[i]) : (ptrdiff_t)i;
        are_keys = position >= 0 && (!is_id || (size_t)position == i);
        buffer_printf(&text, " + %" PRIu64, UINT64_C(1) << (count - 1 - i));
        if (are_keys && used >> position & 1)
            buffer_printf(&text, " * GROUPING($%td)", position + 1);
    }
    sql_expr model = {.type = call->type, .args = plan->keys.items, .count = plan->keys.count, .name = "grouping"};
    TRY_ALLOC(model.duckdb = buffer_finish(&text, in.arena), error);
    if (!are_keys)
        return fail(error, SERAC_INVALID, "grouping() takes a grouping key, and grouping_id() all of them in order");
    TRY(sql_build_call(&in, &model, expr, error));
    return add_aggregate(groups, expr, error);
}

/* A subquery's text names the outer columns that it reads, so the aggregation must give those very attributes. */
static serac_status rewrite_subquery(grouping *groups, const sql_expr **expr, serac_error *error)
{
    arena *arena = groups->analyzer->arena;
    sql_expr *node;
    TRY_ALLOC(*expr = node = arena_copy(arena, *expr, sizeof *node), error);
    TRY_ALLOC(node->args = arena_copy(arena, node->args, node->count * sizeof(void *)), error);
    for (size_t i = 0; i < node->count; i++) {
        const sql_expr *reference = node->args[i];
        if (i < (size_t)node->option || !(reference->holds & HOLDS_AGGREGATE)) {
            TRY(grouping_rewrite(groups, &node->args[i], error));
            continue;
        }
        sql_expr *column;
        TRY_ALLOC(node->args[i] = column = arena_copy(arena, reference, sizeof *column), error);
        column->holds = HOLDS_COLUMN;
        if (find_equal(&groups->aggregate.columns, column) < 0) {
            TRY_ALLOC(list_push(arena, &groups->aggregate.columns, column) &&
                          list_push(arena, &groups->aggregate.exprs, reference->column->aggregate),
                      error);
        }
    }
    return complete_node(node, error);
}

serac_status grouping_rewrite(void *argument, const sql_expr **expr, serac_error *error)
{
    grouping *groups = argument;
    const sql_expr *node = *expr;
    /* Only a grouping set that leaves a constant key out changes its value. */
    if (sql_expr_is_foldable(node) && groups->aggregate.sets.count == 0)
        return SERAC_OK;
    ptrdiff_t position = find_equal(&groups->keys, node);
    if (position >= 0) {
        *expr = groups->aggregate.keys.items[position];
        TRY(normalize_key(groups->analyzer, expr, error));
        return respell(groups->analyzer->arena, expr, (sql_spelling){"$1", &node, 1}, error);
    }
    if (node->kind == EXPR_AGGREGATE && !node->aggregation->window)
        return text_equal(node->duckdb, GROUPING_TEMPLATE) ? rewrite_grouping(groups, expr, error)
                                                           : add_aggregate(groups, expr, error);
    if (node->kind == EXPR_SUBQUERY)
        return rewrite_subquery(groups, expr, error);
    if (node->kind != EXPR_COLUMN)
        return map_children(groups->analyzer->arena, expr, grouping_rewrite, groups, error);
    if (is_outer_column(groups->analyzer, node) && !groups->in_condition &&
        groups->analyzer->text.parameters.count == 0)
        return fail_on(groups, node, "is the outer query's, so an aggregating subquery cannot select it, as in Spark",
                       error);
    if (node->column->id >= groups->input_end || node->column->is_variable || is_outer_column(groups->analyzer, node))
        return SERAC_OK;
    return fail_on(groups, node, "is neither in GROUP BY nor in an aggregate", error);
}

serac_status grouping_finish(grouping *groups, sql_plan **plan, serac_error *error)
{
    sql_analyzer *analyzer = groups->analyzer;
    sql_builder in = sql_builder_at(analyzer, 0);
    const sql_expr *rows = NULL;
    /* Without rows Spark has no groups, not even for the empty set. */
    bool has_empty_set = false;
    for (size_t i = 0; i < groups->aggregate.sets.count; i++)
        has_empty_set |= groups->aggregate.sets.items[i] == 0;
    if (has_empty_set || groups->keys.count == 0) {
        TRY(sql_aggregate(&in, "count(*)", type_of(TYPE_LONG), NULL, 0, &rows, error));
        if (has_empty_set || groups->aggregate.exprs.count == 0)
            TRY(add_aggregate(groups, &rows, error));
    }
    groups->computed.kind = PLAN_PROJECT;
    groups->computed.keeps_input = true;
    groups->aggregate.kind = PLAN_AGGREGATE;
    if (groups->computed.exprs.count > 0)
        TRY(add_operator(analyzer, groups->computed, plan, error));
    TRY(add_operator(analyzer, groups->aggregate, plan, error));
    if (!has_empty_set)
        return SERAC_OK;
    TRY(wrap_in_template(&in, "$1 > 0", type_of(TYPE_BOOLEAN), &rows, error));
    return add_filter(analyzer, rows, plan, error);
}

/* ---- The two zeros are one key, which Spark shows as 0.0. */

static bool copy_with_plain_zeros(arena *arena, const data_type *type, value *item)
{
    if (!item->is_null && type_is_real(type))
        item->real += 0.0;
    if (item->is_null || !type_is_nested(type))
        return true;
    value *items = arena_copy(arena, item->nested.items, item->nested.count * sizeof *items);
    bool is_copied = (item->nested.items = items) != NULL;
    for (size_t i = 0; is_copied && i < item->nested.count; i++)
        is_copied = copy_with_plain_zeros(arena, value_item_type(type, i), &items[i]);
    return is_copied;
}

static serac_status make_zeros_plain(const sql_row *row, const value *args, value *result, serac_error *error)
{
    *result = args[0];
    TRY_ALLOC(copy_with_plain_zeros(row->arena, row->call->type, result), error);
    return SERAC_OK;
}

serac_status normalize_key(sql_analyzer *analyzer, const sql_expr **key, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, 0);
    const sql_expr *given = *key;
    if (!sql_type_holds(given->type, TYPE_FLOAT) && !sql_type_holds(given->type, TYPE_DOUBLE))
        return SERAC_OK;
    sql_expr model = {.type = given->type, .args = &given, .count = 1, .name = "normalize", .kernel = make_zeros_plain};
    model.duckdb = type_is_real(given->type) ? "CASE WHEN $1 = 0 THEN CAST(0 AS $T) ELSE $1 END" : NULL;
    return sql_build_call(&in, &model, key, error);
}
