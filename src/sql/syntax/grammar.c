#include "sql/syntax/grammar.h"

/* ---- Depth. */

static serac_status check_depth(const grammar *g)
{
    if (g->reach <= SQL_MAX_DEPTH)
        return SERAC_OK;
    return sql_fail_at(g->in, g->in->at, g->error, SERAC_LIMIT,
                       "a statement may nest %d levels deep at most, counting each operator, join and UNION of a chain",
                       SQL_MAX_DEPTH);
}

serac_status grammar_enter(grammar *g, size_t *outer)
{
    *outer = g->reach;
    g->reach = ++g->depth;
    return check_depth(g);
}

void grammar_leave(grammar *g, size_t outer)
{
    g->depth--;
    g->reach = MAX(g->reach, outer);
}

serac_status grammar_wrap(grammar *g)
{
    g->reach++;
    return check_depth(g);
}

/* ---- Keywords and names. */

bool grammar_stands_alone(const sql_token *token)
{
    return token[1].kind == SQL_END || sql_token_is_any(token + 1, ", ) . = AS") ||
           (sql_token_is(token + 1, "FROM") && !sql_token_is(token + 2, "FROM"));
}

bool grammar_starts_clause(const sql_token *token)
{
    if (token->kind != SQL_WORD)
        return false;
    const sql_token *next = token + 1;
    if (sql_token_is_any(token, "FROM UNION EXCEPT INTERSECT MINUS SELECT INSERT FOR TO"))
        return !sql_token_is(next, ",");
    if (sql_token_is_any(token, "WHERE HAVING QUALIFY LIMIT OFFSET"))
        return !sql_token_is_any(next, ", FROM");
    if (sql_token_is(token, "WINDOW"))
        return sql_token_is_name(next) && sql_token_is(next + 1, "AS");
    if (sql_token_is_any(token, "PIVOT UNPIVOT TABLESAMPLE"))
        return sql_token_is_any(next, "( INCLUDE EXCLUDE");
    if (sql_token_is(token, "LATERAL"))
        return sql_token_is(next, "VIEW");
    if (sql_token_is(token, "WITH"))
        return sql_token_is_any(next, "ROLLUP CUBE");
    return sql_token_is_any(token, "GROUP ORDER SORT CLUSTER DISTRIBUTE") && sql_token_is(next, "BY");
}

bool grammar_starts_query(const sql_token *token)
{
    for (; sql_token_is(token, "(") && token->size; token++) {
        const sql_token *after = token + token->size + 1;
        if (after->kind != SQL_END &&
            !sql_token_is_any(after, ") |> UNION EXCEPT INTERSECT MINUS ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET"))
            return false;
    }
    return sql_token_is_any(token, "SELECT WITH FROM VALUES TABLE") && !sql_token_is_any(token + 1, ", ) . [ =");
}

bool grammar_accept_distinct(grammar *g)
{
    const sql_token *token = g->in->at;
    if (!sql_token_is_any(token, "DISTINCT ALL") || grammar_stands_alone(token))
        return false;
    g->in->at++;
    return sql_token_is(token, "DISTINCT");
}

/* ---- Building. */

serac_status grammar_node(grammar *g, syntax_expr_kind kind, const sql_token *token, syntax_expr **node)
{
    TRY_ALLOC(*node = arena_new(g->in->arena, syntax_expr, 1), g->error);
    (*node)->kind = kind;
    (*node)->offset = token->start;
    return SERAC_OK;
}

serac_status grammar_string(grammar *g, const sql_token *token, const char *text, const syntax_expr **node)
{
    syntax_expr *string;
    TRY_ALLOC(text, g->error);
    TRY(grammar_node(g, SYNTAX_STRING, token, &string));
    string->text = slice_from_string(text);
    *node = string;
    return SERAC_OK;
}

serac_status grammar_add(grammar *g, syntax_exprs *list, const syntax_expr *item)
{
    TRY_ALLOC(list_push(g->in->arena, list, item), g->error);
    return SERAC_OK;
}

serac_status grammar_operator(grammar *g, const sql_token *token, const char *name, const syntax_expr *left,
                              const syntax_expr *right, syntax_expr **call)
{
    TRY(grammar_node(g, SYNTAX_CALL, token, call));
    (*call)->is_operator = true;
    (*call)->name = (sql_name){arena_copy(g->in->arena, &name, sizeof name), 1, token};
    TRY_ALLOC((*call)->name.parts, g->error);
    if (left)
        TRY(grammar_add(g, &(*call)->args, left));
    return right ? grammar_add(g, &(*call)->args, right) : SERAC_OK;
}

serac_status grammar_stack(grammar *g, syntax_relation_kind kind, const sql_token *token, syntax_relation **relation)
{
    syntax_relation *above;
    TRY_ALLOC(above = arena_new(g->in->arena, syntax_relation, 1), g->error);
    above->kind = kind;
    above->offset = token->start;
    above->input = *relation;
    *relation = above;
    return above->input ? grammar_wrap(g) : SERAC_OK;
}

serac_status grammar_one(grammar *g, expression_rule *rule, syntax_exprs *list)
{
    syntax_expr *item;
    TRY(rule(g, &item));
    return grammar_add(g, list, item);
}

serac_status grammar_list(grammar *g, expression_rule *rule, syntax_exprs *list)
{
    do
        TRY(grammar_one(g, rule, list));
    while (sql_accept(g->in, ","));
    return SERAC_OK;
}

serac_status grammar_bracketed(grammar *g, expression_rule *rule, syntax_exprs *list)
{
    TRY(sql_expect(g->in, "(", g->error));
    TRY(grammar_list(g, rule, list));
    return sql_expect(g->in, ")", g->error);
}

serac_status grammar_clause(grammar *g, const char *keywords, const syntax_expr **expr)
{
    if (!sql_accept(g->in, keywords))
        return SERAC_OK;
    syntax_expr *parsed;
    TRY(grammar_expression(g, &parsed));
    *expr = parsed;
    return SERAC_OK;
}

/* ---- Entry points. */

serac_status syntax_parse_expression(sql_parser *in, const syntax_expr **expr, serac_error *error)
{
    return grammar_clause(&(grammar){in, error}, "", expr);
}

serac_status syntax_parse_query(sql_parser *in, const syntax_relation **query, serac_error *error)
{
    syntax_relation *parsed;
    TRY(grammar_query(&(grammar){in, error}, &parsed));
    *query = parsed;
    return SERAC_OK;
}

serac_status syntax_parse_relation(sql_parser *in, const syntax_relation **relation, serac_error *error)
{
    syntax_relation *parsed;
    TRY(grammar_table(&(grammar){in, error}, &parsed));
    *relation = parsed;
    return SERAC_OK;
}

serac_status syntax_expression_from_text(arena *arena, const char *text, const syntax_expr **expr, serac_error *error)
{
    sql_parser in;
    TRY(sql_parser_start(arena, text, true, &in, error));
    TRY(syntax_parse_expression(&in, expr, error));
    return sql_expect_end(&in, error);
}

serac_status syntax_query_from_text(arena *arena, const char *text, const syntax_relation **query, serac_error *error)
{
    sql_parser in;
    TRY(sql_parser_start(arena, text, true, &in, error));
    TRY(syntax_parse_query(&in, query, error));
    return sql_expect_end(&in, error);
}
