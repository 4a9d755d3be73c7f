/* Calls of functions, the forms of some that have keywords among their arguments, and windows. */
#include "sql/syntax/grammar.h"

#define DATETIME_UNITS "YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND"

serac_status grammar_orders(grammar *g, syntax_orders *orders)
{
    sql_parser *in = g->in;
    do {
        syntax_order order = {0};
        TRY(grammar_clause(g, "", &order.key));
        const sql_token *after = in->at;
        order.descending = !sql_accept(in, "ASC") && sql_accept(in, "DESC");
        order.nulls_first = sql_accept(in, "NULLS FIRST") || (!sql_accept(in, "NULLS LAST") && !order.descending);
        order.has_direction = in->at != after;
        TRY_ALLOC(list_push(in->arena, orders, order), g->error);
    } while (sql_accept(in, ","));
    return SERAC_OK;
}

/* ---- Windows. */

static serac_status parse_edge(grammar *g, syntax_window *window, size_t side)
{
    sql_parser *in = g->in;
    frame_edge *edge = &window->edges[side];
    *edge = FRAME_CURRENT_ROW;
    if (sql_accept(in, "CURRENT ROW"))
        return SERAC_OK;
    bool is_unbounded = sql_accept(in, "UNBOUNDED");
    if (!is_unbounded)
        TRY(grammar_clause(g, "", &window->amounts[side]));
    if (sql_accept(in, "PRECEDING"))
        *edge = is_unbounded ? FRAME_UNBOUNDED_PRECEDING : FRAME_PRECEDING;
    else if (sql_accept(in, "FOLLOWING"))
        *edge = is_unbounded ? FRAME_UNBOUNDED_FOLLOWING : FRAME_FOLLOWING;
    else
        return sql_fail_expected(in, "PRECEDING or FOLLOWING", g->error);
    return SERAC_OK;
}

static serac_status parse_frame(grammar *g, syntax_window *window)
{
    sql_parser *in = g->in;
    window->unit = sql_accept(in, "ROWS") ? FRAME_ROWS : sql_accept(in, "RANGE") ? FRAME_RANGE : FRAME_NONE;
    if (window->unit == FRAME_NONE)
        return SERAC_OK;
    bool has_both = sql_accept(in, "BETWEEN");
    window->edges[1] = FRAME_CURRENT_ROW;
    TRY(parse_edge(g, window, 0));
    if (!has_both)
        return SERAC_OK;
    TRY(sql_expect(in, "AND", g->error));
    return parse_edge(g, window, 1);
}

serac_status grammar_window(grammar *g, syntax_window **window)
{
    sql_parser *in = g->in;
    TRY_ALLOC(*window = arena_new(in->arena, syntax_window, 1), g->error);
    (*window)->offset = in->at->start;
    if (!sql_accept(in, "("))
        return sql_parse_identifier(in, &(*window)->reference, g->error);
    if (sql_token_is_name(in->at) && sql_token_is(in->at + 1, ")"))
        (*window)->reference = in->at++->text;
    if (sql_accept(in, "PARTITION BY") || sql_accept(in, "DISTRIBUTE BY") || sql_accept(in, "CLUSTER BY"))
        TRY(grammar_list(g, grammar_expression, &(*window)->partition));
    if (sql_accept(in, "ORDER BY") || sql_accept(in, "SORT BY"))
        TRY(grammar_orders(g, &(*window)->order));
    TRY(parse_frame(g, *window));
    return sql_expect(in, ")", g->error);
}

/* ---- Special forms. Each starts inside the bracket, and stops before the closing one. */

static serac_status become_operator(grammar *g, const char *name, syntax_expr *call)
{
    syntax_expr *made;
    TRY(grammar_operator(g, call->name.token, name, NULL, NULL, &made));
    made->args = call->args;
    *call = *made;
    return SERAC_OK;
}

/* The first argument is a bare word, which a comma or FROM follows. */
static serac_status parse_unit_first(grammar *g, const char *name, syntax_expr *call)
{
    const syntax_expr *unit;
    TRY(grammar_string(g, g->in->at, g->in->at->text, &unit));
    TRY(grammar_add(g, &call->args, unit));
    g->in->at += 2;
    TRY(grammar_list(g, grammar_value, &call->args));
    return become_operator(g, name, call);
}

/* The number of commas in a bracket, outside any inner one. */
static size_t count_commas(const sql_token *bracket)
{
    size_t count = 0;
    for (const sql_token *token = bracket + 1; token < bracket + bracket->size; token++) {
        count += sql_token_is(token, ",");
        token += token->kind == SQL_SYMBOL ? token->size : 0;
    }
    return count;
}

static const char *unit_function(const sql_token *name)
{
    const sql_token *unit = name + 2;
    if (sql_token_is(name, "EXTRACT"))
        return unit->kind != SQL_END && unit->kind != SQL_SYMBOL && sql_token_is(unit + 1, "FROM") ? "extract" : NULL;
    if (!sql_token_is_any(unit, DATETIME_UNITS) || !sql_token_is(unit + 1, ","))
        return NULL;
    const char *function = NULL;
    if (sql_token_is_any(name, "TIMESTAMPADD DATEADD DATE_ADD"))
        function = "timestampadd";
    else if (sql_token_is_any(name, "TIMESTAMPDIFF DATEDIFF DATE_DIFF TIMEDIFF"))
        function = "timestampdiff";
    return function && count_commas(name + 1) == 2 ? function : NULL;
}

static serac_status parse_trim(grammar *g, const char *name, syntax_expr *call)
{
    if (!sql_sees(g->in, "FROM"))
        TRY(grammar_one(g, grammar_value, &call->args));
    TRY(sql_expect(g->in, "FROM", g->error));
    TRY(grammar_one(g, grammar_value, &call->args));
    return become_operator(g, name, call);
}

/* After the first argument. Each of `keywords` brings another, and all but FOR must be there. */
static serac_status parse_keyword_arguments(grammar *g, const char *name, const char *const *keywords,
                                            syntax_expr *call)
{
    for (; *keywords && (strcmp(*keywords, "FOR") != 0 || sql_sees(g->in, "FOR")); keywords++) {
        TRY(sql_expect(g->in, *keywords, g->error));
        TRY(grammar_one(g, grammar_value, &call->args));
    }
    return become_operator(g, name, call);
}

static const struct {
    const char *spellings;
    const char *name;
    const char *keywords[4];
} keyword_forms[] = {
    {"SUBSTRING SUBSTR", "substring", {"FROM", "FOR"}},
    {"POSITION", "locate", {"IN"}},
    {"OVERLAY", "overlay", {"PLACING", "FROM", "FOR"}},
    {"TRIM", "trim", {"FROM"}},
};

/* ---- Ordinary calls. */

static serac_status parse_argument(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const char *parameter = NULL;
    if (sql_token_is_name(in->at) && sql_token_is_any(in->at + 1, "=> :=")) {
        parameter = in->at->text;
        in->at += 2;
    }
    if (sql_sees(in, "TABLE") && !grammar_stands_alone(in->at))
        return grammar_refuse(g, "a table as an argument");
    TRY(grammar_expression(g, expr));
    (*expr)->parameter = parameter;
    return SERAC_OK;
}

static null_treatment accept_nulls(sql_parser *in)
{
    if (sql_accept(in, "IGNORE NULLS"))
        return NULLS_IGNORED;
    return sql_accept(in, "RESPECT NULLS") ? NULLS_RESPECTED : NULLS_UNSPECIFIED;
}

/* `name` is the token of a name of one part, and else one that is no keyword. */
static serac_status parse_arguments(grammar *g, const sql_token *name, syntax_modifiers *modifiers, syntax_expr *call)
{
    sql_parser *in = g->in;
    const char *with_unit = unit_function(name);
    if (with_unit)
        return parse_unit_first(g, with_unit, call);
    if (sql_token_is_any(name, "TIMESTAMPADD TIMESTAMPDIFF") && sql_token_is_string(in->at))
        return sql_fail_expected(in, "a unit without quotes, such as MONTH", g->error);
    if (sql_token_is(name, "STRUCT")) {
        if (!sql_sees(in, ")"))
            TRY(grammar_list(g, grammar_named, &call->args));
        return become_operator(g, "struct", call);
    }
    if (sql_token_is(name, "TRIM") && sql_token_is_any(in->at, "BOTH LEADING TRAILING FROM") &&
        !sql_token_is_any(in->at + 1, ", )")) {
        const char *side = sql_accept(in, "LEADING") ? "ltrim" : sql_accept(in, "TRAILING") ? "rtrim" : "trim";
        sql_accept(in, "BOTH");
        return parse_trim(g, side, call);
    }
    if (sql_sees(in, ")"))
        return SERAC_OK;
    modifiers->distinct = grammar_accept_distinct(g);
    bool wants_in = sql_token_is(name, "POSITION") && count_commas(name + 1) == 0;
    TRY(grammar_one(g, wants_in ? grammar_value : parse_argument, &call->args));
    for (size_t i = 0; i < COUNT_OF(keyword_forms) && in->at->kind == SQL_WORD; i++) {
        if (sql_token_is_any(name, keyword_forms[i].spellings) && sql_sees(in, keyword_forms[i].keywords[0]))
            return parse_keyword_arguments(g, keyword_forms[i].name, keyword_forms[i].keywords, call);
    }
    if (sql_accept(in, ","))
        return grammar_list(g, parse_argument, &call->args);
    if (sql_token_is_any(name, "FIRST LAST ANY_VALUE"))
        modifiers->nulls = accept_nulls(in);
    return SERAC_OK;
}

static serac_status parse_modifiers(grammar *g, syntax_modifiers *modifiers)
{
    sql_parser *in = g->in;
    if (sql_accept(in, "WITHIN GROUP")) {
        TRY(sql_expect(in, "( ORDER BY", g->error));
        TRY(grammar_orders(g, &modifiers->within_group));
        TRY(sql_expect(in, ")", g->error));
    }
    TRY(grammar_clause(g, "FILTER ( WHERE", &modifiers->filter));
    if (modifiers->filter)
        TRY(sql_expect(in, ")", g->error));
    if (modifiers->nulls == NULLS_UNSPECIFIED)
        modifiers->nulls = accept_nulls(in);
    if (!sql_sees(in, "OVER") || grammar_stands_alone(in->at))
        return SERAC_OK;
    syntax_window *window;
    in->at++;
    TRY(grammar_window(g, &window));
    modifiers->window = window;
    return SERAC_OK;
}

serac_status grammar_call(grammar *g, syntax_expr *call)
{
    syntax_modifiers modifiers = {0};
    call->kind = SYNTAX_CALL;
    TRY(sql_expect(g->in, "(", g->error));
    TRY(parse_arguments(g, call->name.token + (call->name.count > 1), &modifiers, call));
    TRY(sql_expect(g->in, ")", g->error));
    if (call->is_operator)
        return SERAC_OK;
    TRY(parse_modifiers(g, &modifiers));
    if (modifiers.distinct || modifiers.nulls || modifiers.within_group.count || modifiers.filter || modifiers.window)
        TRY_ALLOC(call->modifiers = arena_copy(g->in->arena, &modifiers, sizeof modifiers), g->error);
    return SERAC_OK;
}
