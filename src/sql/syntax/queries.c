/* Queries: WITH, SELECT, set operations, ORDER BY and LIMIT. */
#include "sql/syntax/grammar.h"

/* ---- GROUP BY. */

static serac_status new_grouping(grammar *g, grouping_kind kind, syntax_grouping **grouping)
{
    TRY_ALLOC(*grouping = arena_new(g->in->arena, syntax_grouping, 1), g->error);
    (*grouping)->kind = kind;
    return SERAC_OK;
}

/* `around` is GROUPING_KEYS for an item of GROUP BY itself. */
static serac_status parse_grouping(grammar *g, grouping_kind around, syntax_grouping **grouping)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    grouping_kind kind = GROUPING_KEYS;
    if (around == GROUPING_KEYS || around == GROUPING_SETS) {
        if (sql_accept(in, "ROLLUP (") || sql_accept(in, "CUBE ("))
            kind = sql_token_is(token, "CUBE") ? GROUPING_CUBE : GROUPING_ROLLUP;
        else if (sql_accept(in, "GROUPING SETS ("))
            kind = GROUPING_SETS;
    }
    TRY(new_grouping(g, kind, grouping));
    if (kind == GROUPING_KEYS) {
        if (around == GROUPING_KEYS || !sql_sees(in, "(") || !sql_token_is_any(token + token->size + 1, ", )") ||
            grammar_starts_query(token + 1))
            return grammar_one(g, grammar_expression, &(*grouping)->keys);
        return sql_accept(in, "( )") ? SERAC_OK : grammar_bracketed(g, grammar_expression, &(*grouping)->keys);
    }
    size_t outer;
    TRY(grammar_enter(g, &outer));
    do {
        syntax_grouping *member;
        TRY(parse_grouping(g, kind, &member));
        TRY_ALLOC(list_push(in->arena, &(*grouping)->members, member), g->error);
    } while (sql_accept(in, ","));
    grammar_leave(g, outer);
    return sql_expect(in, ")", g->error);
}

/* Hive's forms, which follow the keys and make one item of them all. */
static serac_status parse_grouping_suffix(grammar *g, syntax_select *select)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    syntax_grouping *whole;
    if (sql_sees(in, "GROUPING SETS ("))
        TRY(parse_grouping(g, GROUPING_KEYS, &whole));
    else if (sql_accept(in, "WITH ROLLUP") || sql_accept(in, "WITH CUBE"))
        TRY(new_grouping(g, sql_token_is(token + 1, "CUBE") ? GROUPING_CUBE : GROUPING_ROLLUP, &whole));
    else
        return SERAC_OK;
    for (size_t i = 0; i < select->groups.count; i++) {
        const syntax_grouping *item = select->groups.items[i];
        if (item->kind != GROUPING_KEYS)
            return sql_fail_at(in, token, g->error, SERAC_INVALID, "only plain expressions may come before this");
        if (whole->kind == GROUPING_SETS)
            TRY(grammar_add(g, &whole->keys, item->keys.items[0]));
        else
            TRY_ALLOC(list_push(in->arena, &whole->members, item), g->error);
    }
    select->groups.items[0] = whole;
    select->groups.count = 1;
    return SERAC_OK;
}

static serac_status parse_group_by(grammar *g, syntax_select *select)
{
    do {
        syntax_grouping *item;
        TRY(parse_grouping(g, GROUPING_KEYS, &item));
        TRY_ALLOC(list_push(g->in->arena, &select->groups, item), g->error);
    } while (sql_accept(g->in, ","));
    return parse_grouping_suffix(g, select);
}

/* ---- SELECT. */

serac_status grammar_new_select(grammar *g, syntax_relation **relation, syntax_select **select)
{
    TRY_ALLOC(*select = arena_new(g->in->arena, syntax_select, 1), g->error);
    TRY(grammar_stack(g, SYNTAX_SELECT, g->in->at, relation));
    (*relation)->select = *select;
    return SERAC_OK;
}

serac_status grammar_add_star(grammar *g, syntax_select *select, syntax_expr **star)
{
    TRY(grammar_node(g, SYNTAX_STAR, g->in->at, star));
    return grammar_add(g, &select->items, *star);
}

serac_status grammar_select_items(grammar *g, syntax_select *select)
{
    select->distinct = grammar_accept_distinct(g);
    return grammar_list(g, grammar_named, &select->items);
}

serac_status grammar_named_windows(grammar *g, syntax_select *select)
{
    sql_parser *in = g->in;
    for (bool more = sql_accept(in, "WINDOW"); more; more = sql_accept(in, ",")) {
        const char *name;
        syntax_window *window;
        TRY(sql_parse_identifier(in, &name, g->error));
        TRY(sql_expect(in, "AS", g->error));
        TRY(grammar_window(g, &window));
        window->name = name;
        TRY_ALLOC(list_push(in->arena, &select->windows, window), g->error);
    }
    return SERAC_OK;
}

/* FROM may come first, and then SELECT * may be left out. */
static serac_status parse_select(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    syntax_relation *input = NULL;
    syntax_select *select;
    syntax_expr *star;
    TRY(grammar_new_select(g, relation, &select));
    if (sql_accept(in, "FROM"))
        TRY(grammar_from(g, &input));
    TRY(sql_accept(in, "SELECT") ? grammar_select_items(g, select) : grammar_add_star(g, select, &star));
    if (!input && sql_accept(in, "FROM"))
        TRY(grammar_from(g, &input));
    TRY(grammar_lateral_views(g, &input));
    (*relation)->input = input;
    TRY(grammar_clause(g, "WHERE", &select->where));
    if (sql_accept(in, "GROUP BY"))
        TRY(parse_group_by(g, select));
    TRY(grammar_clause(g, "HAVING", &select->having));
    TRY(grammar_named_windows(g, select));
    return grammar_clause(g, "QUALIFY", &select->qualify);
}

/* ---- Set operations. */

serac_status grammar_bracketed_query(grammar *g, const syntax_relation **query)
{
    syntax_relation *inner;
    TRY(sql_expect(g->in, "(", g->error));
    TRY(grammar_query(g, &inner));
    *query = inner;
    return sql_expect(g->in, ")", g->error);
}

static serac_status parse_simple_query(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    *relation = NULL;
    if (sql_token_is_any(in->at, "SELECT FROM"))
        return parse_select(g, relation);
    if (sql_sees(in, "VALUES"))
        return grammar_values(g, relation);
    if (sql_accept(in, "TABLE")) {
        TRY(grammar_stack(g, SYNTAX_TABLE, in->at, relation));
        return sql_parse_name(in, &(*relation)->name, g->error);
    }
    if (!sql_sees(in, "("))
        return sql_fail_expected(in, "a query", g->error);
    TRY(grammar_stack(g, SYNTAX_BRACKETS, in->at, relation));
    return grammar_bracketed_query(g, &(*relation)->input);
}

/* INTERSECT binds more tightly than the others. */
static serac_status parse_term(grammar *g, bool takes_intersections, syntax_relation **relation)
{
    size_t outer;
    TRY(grammar_enter(g, &outer));
    TRY(parse_simple_query(g, relation));
    while (takes_intersections && sql_sees(g->in, "INTERSECT"))
        TRY(grammar_set_operation(g, false, relation));
    grammar_leave(g, outer);
    return SERAC_OK;
}

serac_status grammar_set_operation(grammar *g, bool takes_intersections, syntax_relation **relation)
{
    const sql_token *token = g->in->at++;
    syntax_relation *right;
    TRY(grammar_stack(g, SYNTAX_SET_OPERATION, token, relation));
    (*relation)->operation = sql_token_is(token, "UNION")       ? SET_UNION
                             : sql_token_is(token, "INTERSECT") ? SET_INTERSECT
                                                                : SET_EXCEPT;
    (*relation)->keeps_duplicates = !sql_accept(g->in, "DISTINCT") && sql_accept(g->in, "ALL");
    TRY(parse_term(g, takes_intersections, &right));
    (*relation)->right = right;
    return SERAC_OK;
}

/* ---- ORDER BY and LIMIT. */

static serac_status parse_order(grammar *g, syntax_relation *order)
{
    sql_parser *in = g->in;
    if (sql_accept(in, "DISTRIBUTE BY")) {
        TRY(grammar_list(g, grammar_expression, &order->exprs));
        return sql_accept(in, "SORT BY") ? grammar_orders(g, &order->order) : SERAC_OK;
    }
    in->at += 2;
    return grammar_orders(g, &order->order);
}

/* A parameter is cast, since those of the command line are strings. */
static serac_status parse_count(grammar *g, const char *keyword, const syntax_expr **count)
{
    syntax_expr *cast;
    TRY(grammar_clause(g, keyword, count));
    if (!*count || (*count)->kind != SYNTAX_PARAMETER)
        return SERAC_OK;
    TRY(grammar_node(g, SYNTAX_CAST, (*count)->token, &cast));
    cast->type = type_of(TYPE_INT);
    TRY(grammar_add(g, &cast->args, *count));
    *count = cast;
    return SERAC_OK;
}

serac_status grammar_organization(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    /* The parser made it, and has not given it out yet. */
    syntax_select *select = (syntax_select *)(*relation)->select;
    if (sql_token_is_any(in->at, "ORDER SORT CLUSTER DISTRIBUTE") && sql_token_is(in->at + 1, "BY")) {
        TRY(grammar_stack(g, SYNTAX_ORDER, in->at, relation));
        TRY(parse_order(g, *relation));
    }
    if (select)
        TRY(grammar_named_windows(g, select));
    bool is_unlimited = sql_accept(in, "LIMIT ALL");
    if (!sql_sees(in, "OFFSET") && (is_unlimited || !sql_sees(in, "LIMIT")))
        return SERAC_OK;
    TRY(grammar_stack(g, SYNTAX_LIMIT, in->at, relation));
    TRY(parse_count(g, "LIMIT", &(*relation)->limit));
    return parse_count(g, "OFFSET", &(*relation)->skip);
}

/* ---- WITH. */

static serac_status parse_definition(grammar *g, syntax_relation **definition)
{
    sql_parser *in = g->in;
    *definition = NULL;
    TRY(grammar_stack(g, SYNTAX_ALIAS, in->at, definition));
    TRY(sql_parse_identifier(in, &(*definition)->alias, g->error));
    if (sql_sees(in, "(") && !grammar_starts_query(in->at + 1))
        TRY(sql_parse_identifiers(in, &(*definition)->columns, g->error));
    if (sql_accept(in, "MAX RECURSION LEVEL")) {
        syntax_expr *limit;
        if (in->at->kind != SQL_NUMBER)
            return sql_fail_expected(in, "a whole number", g->error);
        TRY(grammar_constant(g, &limit));
        (*definition)->limit = limit;
    }
    sql_accept(in, "AS");
    return grammar_bracketed_query(g, &(*definition)->input);
}

static serac_status parse_with(grammar *g, syntax_relation **with)
{
    sql_parser *in = g->in;
    *with = NULL;
    TRY(grammar_stack(g, SYNTAX_WITH, in->at, with));
    TRY(sql_expect(in, "WITH", g->error));
    (*with)->is_recursive = !sql_sees(in, "RECURSIVE AS") && sql_accept(in, "RECURSIVE");
    do {
        syntax_relation *definition;
        TRY(parse_definition(g, &definition));
        TRY_ALLOC(list_push(in->arena, &(*with)->definitions, definition), g->error);
    } while (sql_accept(in, ","));
    return SERAC_OK;
}

serac_status syntax_parse_with(sql_parser *in, syntax_relation **with, serac_error *error)
{
    return parse_with(&(grammar){in, error}, with);
}

serac_status grammar_query(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    syntax_relation *with = NULL;
    size_t outer;
    TRY(grammar_enter(g, &outer));
    if (sql_sees(in, "WITH"))
        TRY(parse_with(g, &with));
    TRY(parse_term(g, true, relation));
    while (sql_token_is_any(in->at, "UNION EXCEPT MINUS"))
        TRY(grammar_set_operation(g, true, relation));
    TRY(grammar_organization(g, relation));
    while (sql_accept(in, "|>"))
        TRY(grammar_pipe_operator(g, relation));
    if (with) {
        with->input = *relation;
        *relation = with;
    }
    grammar_leave(g, outer);
    return SERAC_OK;
}
