/* What follows FROM: tables, joins, LATERAL VIEW, PIVOT and UNPIVOT. */
#include "sql/syntax/grammar.h"

/* The keywords that can be no table's alias. */
#define JOIN_WORDS "ANTI CROSS FULL INNER JOIN LATERAL LEFT NATURAL ON RIGHT SEMI USING"

static const struct {
    const char *keywords;
    join_kind kind;
} join_kinds[] = {
    {"JOIN", JOIN_INNER},
    {"INNER JOIN", JOIN_INNER},
    {"CROSS JOIN", JOIN_CROSS},
    {"LEFT JOIN", JOIN_LEFT},
    {"LEFT OUTER JOIN", JOIN_LEFT},
    {"RIGHT JOIN", JOIN_RIGHT},
    {"RIGHT OUTER JOIN", JOIN_RIGHT},
    {"FULL JOIN", JOIN_FULL},
    {"FULL OUTER JOIN", JOIN_FULL},
    {"SEMI JOIN", JOIN_SEMI},
    {"LEFT SEMI JOIN", JOIN_SEMI},
    {"ANTI JOIN", JOIN_ANTI},
    {"LEFT ANTI JOIN", JOIN_ANTI},
};

static bool sees_alias(const sql_parser *in)
{
    return sql_token_is_name(in->at) && !grammar_starts_clause(in->at) && !sql_token_is_any(in->at, JOIN_WORDS);
}

static serac_status parse_alias(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    if (!sql_accept(in, "AS") && !sees_alias(in))
        return SERAC_OK;
    TRY(grammar_stack(g, SYNTAX_ALIAS, in->at, relation));
    TRY(sql_parse_identifier(in, &(*relation)->alias, g->error));
    return sql_sees(in, "(") ? sql_parse_identifiers(in, &(*relation)->columns, g->error) : SERAC_OK;
}

/* ---- One table. */

serac_status grammar_values(grammar *g, syntax_relation **relation)
{
    TRY(grammar_stack(g, SYNTAX_VALUES, g->in->at++, relation));
    TRY(grammar_list(g, grammar_expression, &(*relation)->exprs));
    return parse_alias(g, relation);
}

serac_status grammar_sample(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    if (!sql_accept(in, "TABLESAMPLE ("))
        return SERAC_OK;
    if (sql_sees(in, "BUCKET"))
        return grammar_refuse(g, "TABLESAMPLE by buckets");
    TRY(grammar_stack(g, SYNTAX_SAMPLE, token, relation));
    TRY(grammar_one(g, grammar_expression, &(*relation)->exprs));
    (*relation)->counts_rows = sql_accept(in, "ROWS");
    if (!(*relation)->counts_rows && !sql_accept(in, "PERCENT"))
        return sql_fail_expected(in, "PERCENT or ROWS", g->error);
    TRY(sql_expect(in, ")", g->error));
    if (!sql_accept(in, "REPEATABLE ("))
        return SERAC_OK;
    TRY(grammar_one(g, grammar_expression, &(*relation)->exprs));
    return sql_expect(in, ")", g->error);
}

static serac_status parse_travel(grammar *g, syntax_travel *travel)
{
    sql_parser *in = g->in;
    bool in_brackets;
    syntax_expr *moment;
    if (!sql_accept_travel(in, &travel->by_time, &in_brackets))
        return SERAC_OK;
    const sql_token *first = in->at;
    TRY(grammar_value(g, &moment));
    travel->value = sql_span_from(in, first);
    travel->value.expr = moment;
    return in_brackets ? sql_expect(in, ")", g->error) : SERAC_OK;
}

static serac_status parse_call(grammar *g, syntax_expr **call)
{
    TRY(grammar_name(g, call));
    return grammar_call(g, *call);
}

static serac_status parse_named_table(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    const sql_token *first = in->at;
    TRY(grammar_stack(g, SYNTAX_TABLE, first, relation));
    TRY(sql_parse_name(in, &(*relation)->name, g->error));
    if (sql_sees(in, "WITH ("))
        return grammar_refuse(g, "a table with options");
    if (!sql_sees(in, "("))
        return parse_travel(g, &(*relation)->travel);
    in->at = first;
    (*relation)->kind = SYNTAX_TABLE_FUNCTION;
    TRY(grammar_one(g, parse_call, &(*relation)->exprs));
    (*relation)->span = sql_span_from(in, first);
    return SERAC_OK;
}

static serac_status parse_joins(grammar *g, syntax_relation **relation);

static serac_status parse_table(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    if (sql_sees(in, "VALUES") && !grammar_stands_alone(token) && !grammar_starts_clause(token + 1))
        return grammar_values(g, relation);
    if (sql_token_is_name(token) && !(grammar_starts_clause(token) && !grammar_stands_alone(token))) {
        TRY(parse_named_table(g, relation));
    } else if (token->kind == SQL_STRING || token->kind == SQL_PARAMETER) {
        TRY(grammar_stack(g, SYNTAX_FILE, token, relation));
        TRY(grammar_one(g, grammar_constant, &(*relation)->exprs));
        (*relation)->span = sql_span_from(in, token);
    } else if (!sql_sees(in, "(")) {
        return sql_fail_expected(in, "a table", g->error);
    } else if (grammar_starts_query(token + 1)) {
        TRY(grammar_stack(g, SYNTAX_BRACKETS, token, relation));
        TRY(grammar_bracketed_query(g, &(*relation)->input));
    } else {
        in->at++;
        TRY(grammar_table(g, relation));
        TRY(parse_joins(g, relation));
        TRY(sql_expect(in, ")", g->error));
    }
    TRY(grammar_sample(g, relation));
    return parse_alias(g, relation);
}

serac_status grammar_table(grammar *g, syntax_relation **relation)
{
    size_t outer;
    *relation = NULL;
    TRY(grammar_enter(g, &outer));
    TRY(parse_table(g, relation));
    grammar_leave(g, outer);
    return SERAC_OK;
}

/* ---- PIVOT and UNPIVOT. */

static serac_status parse_pivot(grammar *g, syntax_relation *pivot)
{
    sql_parser *in = g->in;
    TRY(grammar_list(g, grammar_named, &pivot->exprs));
    TRY(sql_expect(in, "FOR", g->error));
    TRY((sql_sees(in, "(") ? grammar_bracketed : grammar_one)(g, grammar_name, &pivot->keys));
    TRY(sql_expect(in, "IN", g->error));
    TRY(grammar_bracketed(g, grammar_named, &pivot->values));
    return sql_expect(in, ")", g->error);
}

static serac_status parse_unpivoted(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    if (sql_sees(in, "(")) {
        TRY(grammar_operator(g, in->at, "struct", NULL, NULL, expr));
        TRY(grammar_bracketed(g, grammar_name, &(*expr)->args));
    } else {
        TRY(grammar_name(g, expr));
    }
    const char *alias;
    if (!sql_accept(in, "AS") && !sql_token_is_name(in->at))
        return SERAC_OK;
    TRY(sql_parse_identifier(in, &alias, g->error));
    TRY_ALLOC(list_push(in->arena, &(*expr)->alias, alias), g->error);
    return SERAC_OK;
}

static serac_status parse_unpivot(grammar *g, syntax_relation *unpivot)
{
    sql_parser *in = g->in;
    unpivot->includes_nulls = !sql_accept(in, "EXCLUDE NULLS") && sql_accept(in, "INCLUDE NULLS");
    TRY(sql_expect(in, "(", g->error));
    if (sql_token_is_name(in->at))
        TRY_ALLOC(list_push(in->arena, &unpivot->columns, in->at++->text), g->error);
    else
        TRY(sql_parse_identifiers(in, &unpivot->columns, g->error));
    TRY(sql_expect(in, "FOR", g->error));
    TRY(sql_parse_identifier(in, &unpivot->alias, g->error));
    TRY(sql_expect(in, "IN", g->error));
    TRY(grammar_bracketed(g, parse_unpivoted, &unpivot->values));
    return sql_expect(in, ")", g->error);
}

/* ---- Joins. */

static serac_status parse_right(grammar *g, const sql_token *token, join_kind kind, syntax_relation **relation)
{
    syntax_relation *right;
    TRY(grammar_stack(g, SYNTAX_JOIN, token, relation));
    (*relation)->join = kind;
    (*relation)->is_lateral = sql_accept(g->in, "LATERAL");
    TRY(grammar_table(g, &right));
    (*relation)->right = right;
    return SERAC_OK;
}

serac_status grammar_extension(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    if (sql_accept(in, "PIVOT (")) {
        TRY(grammar_stack(g, SYNTAX_PIVOT, token, relation));
        return parse_pivot(g, *relation);
    }
    if (sql_accept(in, "UNPIVOT")) {
        TRY(grammar_stack(g, SYNTAX_UNPIVOT, token, relation));
        TRY(parse_unpivot(g, *relation));
        return parse_alias(g, relation);
    }
    bool is_natural = sql_accept(in, "NATURAL");
    size_t i = 0;
    while (i < COUNT_OF(join_kinds) && !sql_accept(in, join_kinds[i].keywords))
        i++;
    if (i == COUNT_OF(join_kinds))
        return is_natural ? sql_fail_expected(in, "JOIN", g->error) : SERAC_OK;
    TRY(parse_right(g, token, join_kinds[i].kind, relation));
    (*relation)->is_natural = is_natural;
    if (is_natural)
        return SERAC_OK;
    if (sql_accept(in, "USING"))
        return sql_parse_identifiers(in, &(*relation)->columns, g->error);
    return grammar_clause(g, "ON", &(*relation)->condition);
}

static serac_status parse_joins(grammar *g, syntax_relation **relation)
{
    for (const sql_token *before = NULL; before != g->in->at;) {
        before = g->in->at;
        TRY(grammar_extension(g, relation));
    }
    return SERAC_OK;
}

serac_status grammar_lateral_views(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    for (const sql_token *token = in->at; sql_accept(in, "LATERAL VIEW"); token = in->at) {
        TRY(grammar_stack(g, SYNTAX_LATERAL_VIEW, token, relation));
        syntax_relation *view = *relation;
        view->is_outer = sql_accept(in, "OUTER");
        TRY(grammar_one(g, parse_call, &view->exprs));
        /* Without a name for the table, Spark takes AS for one. */
        TRY(sql_parse_identifier(in, &view->alias, g->error));
        for (bool more = sql_accept(in, "AS") || sees_alias(in); more; more = sql_accept(in, ",")) {
            const char *column;
            TRY(sql_parse_identifier(in, &column, g->error));
            TRY_ALLOC(list_push(in->arena, &view->columns, column), g->error);
        }
    }
    return SERAC_OK;
}

/* As in Spark, a comma binds as tightly as JOIN does. */
serac_status grammar_from(grammar *g, syntax_relation **relation)
{
    sql_parser *in = g->in;
    sql_accept(in, "LATERAL");
    TRY(grammar_table(g, relation));
    TRY(parse_joins(g, relation));
    while (sql_accept(in, ",")) {
        TRY(parse_right(g, in->at - 1, JOIN_CROSS, relation));
        TRY(parse_joins(g, relation));
    }
    TRY(grammar_lateral_views(g, relation));
    return sql_token_is_any(in->at, "PIVOT UNPIVOT") ? grammar_extension(g, relation) : SERAC_OK;
}
