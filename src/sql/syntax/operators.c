/* Operators and predicates, by precedence climbing. */
#include "sql/syntax/grammar.h"

typedef enum precedence {
    BINDS_COMPARISON,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
} precedence;

typedef struct binary_operator {
    const char *spelling;
    precedence binds;
    const char *name; /* when that is not the spelling */
    bool is_negated;
} binary_operator;

/* Each > of a shift is a token, since it may close a type. */
static const binary_operator binary_operators[] = {
    {"=", BINDS_COMPARISON},
    {"+", BINDS_SUM},
    {"-", BINDS_SUM},
    {"*", BINDS_PRODUCT},
    {"/", BINDS_PRODUCT},
    {"%", BINDS_PRODUCT},
    {"div", BINDS_PRODUCT},
    {"//", BINDS_PRODUCT, "div"},
    {"||", BINDS_SUM, "concat"},
    {"<<", BINDS_SHIFT},
    {"> > >", BINDS_SHIFT, ">>>"},
    {"> >", BINDS_SHIFT, ">>"},
    {"&", BINDS_BIT_AND},
    {"^", BINDS_BIT_XOR},
    {"|", BINDS_BIT_OR},
    {"<", BINDS_COMPARISON},
    {"<=", BINDS_COMPARISON},
    {">", BINDS_COMPARISON},
    {">=", BINDS_COMPARISON},
    {"<=>", BINDS_COMPARISON},
    {"==", BINDS_COMPARISON, "="},
    {"!>", BINDS_COMPARISON, "<="},
    {"!<", BINDS_COMPARISON, ">="},
    {"<>", BINDS_COMPARISON, "=", true},
    {"!=", BINDS_COMPARISON, "=", true},
};

static const binary_operator *next_operator(const sql_parser *in)
{
    char first = in->at->text[0];
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++) {
        const char *spelling = binary_operators[i].spelling;
        if ((spelling[0] | ' ') == (first | ' ') && sql_sees(in, spelling))
            return &binary_operators[i];
    }
    return NULL;
}

/* Puts an operator above `*expr`, its first operand. */
static serac_status apply(grammar *g, const sql_token *token, const char *name, syntax_expr **expr)
{
    TRY(grammar_wrap(g));
    return grammar_operator(g, token, name, *expr, NULL, expr);
}

static serac_status parse_value(grammar *g, precedence least, syntax_expr **expr);

static serac_status parse_unary(grammar *g, syntax_expr **expr)
{
    const sql_token *token = g->in->at;
    bool is_minus = sql_token_is(token, "-");
    if (is_minus ? token[1].kind == SQL_NUMBER : !sql_token_is_any(token, "+ ~"))
        return grammar_primary(g, expr);
    g->in->at++;
    TRY(parse_value(g, BINDS_UNARY, expr));
    return grammar_operator(g, token, is_minus ? "minus" : token->text[0] == '+' ? "positive" : "~", *expr, NULL, expr);
}

static serac_status parse_binaries(grammar *g, precedence least, syntax_expr **expr)
{
    TRY(parse_unary(g, expr));
    for (const binary_operator *next; (next = next_operator(g->in)) && next->binds >= least;) {
        const sql_token *token = g->in->at;
        syntax_expr *right;
        sql_accept(g->in, next->spelling);
        TRY(apply(g, token, next->name ? next->name : next->spelling, expr));
        TRY(parse_value(g, next->binds + 1, &right));
        TRY(grammar_add(g, &(*expr)->args, right));
        if (next->is_negated)
            TRY(apply(g, token, "not", expr));
    }
    return SERAC_OK;
}

static serac_status parse_value(grammar *g, precedence least, syntax_expr **expr)
{
    size_t outer;
    TRY(grammar_enter(g, &outer));
    TRY(parse_binaries(g, least, expr));
    grammar_leave(g, outer);
    return SERAC_OK;
}

serac_status grammar_value(grammar *g, syntax_expr **expr)
{
    return parse_value(g, BINDS_COMPARISON, expr);
}

/* ---- Predicates. Each starts past its keyword, and may take over the NOT before it. */

static serac_status parse_between(grammar *g, const sql_token *token, syntax_expr **expr)
{
    TRY(apply(g, token, "between", expr));
    TRY(grammar_one(g, grammar_value, &(*expr)->args));
    TRY(sql_expect(g->in, "AND", g->error));
    return grammar_one(g, grammar_value, &(*expr)->args);
}

static bool is_row(const syntax_expr *expr)
{
    return expr->kind == SYNTAX_CALL && expr->is_operator && strcmp(expr->name.parts[0], "struct") == 0;
}

static serac_status parse_in(grammar *g, const sql_token *token, syntax_expr **expr)
{
    const sql_token *first = token + 2;
    /* A query in two pairs of brackets is a list of one scalar subquery. */
    if (!sql_sees(g->in, "(") || !grammar_starts_query(first) ||
        (sql_token_is(first, "(") && sql_token_is(first + first->size + 1, ")"))) {
        TRY(apply(g, token, "in", expr));
        return grammar_bracketed(g, grammar_expression, &(*expr)->args);
    }
    const syntax_expr *left = *expr;
    TRY(grammar_wrap(g));
    TRY(grammar_node(g, SYNTAX_IN_SUBQUERY, token, expr));
    if (is_row(left))
        (*expr)->args = left->args;
    else
        TRY(grammar_add(g, &(*expr)->args, left));
    return grammar_bracketed_query(g, &(*expr)->query);
}

static serac_status parse_like_many(grammar *g, const sql_token *token, bool *is_negated, syntax_expr **expr)
{
    static const char *const names[2][2] = {{"likeany", "likeall"}, {"notlikeany", "notlikeall"}};
    TRY(apply(g, token, names[*is_negated][sql_token_is(g->in->at++, "ALL")], expr));
    *is_negated = false;
    syntax_exprs *args = &(*expr)->args;
    TRY(grammar_bracketed(g, grammar_expression, args));
    for (size_t i = 0; i < args->count && sql_token_is(token, "ILIKE"); i++) {
        syntax_expr *lower;
        TRY(grammar_operator(g, token, "lower", args->items[i], NULL, &lower));
        args->items[i] = lower;
    }
    return SERAC_OK;
}

static serac_status parse_like(grammar *g, const sql_token *token, bool *is_negated, syntax_expr **expr)
{
    if (sql_token_is_any(g->in->at, "ANY SOME ALL") && sql_token_is(g->in->at + 1, "("))
        return parse_like_many(g, token, is_negated, expr);
    TRY(apply(g, token, sql_token_is(token, "LIKE") ? "like" : "ilike", expr));
    TRY(grammar_one(g, grammar_value, &(*expr)->args));
    if (!sql_accept(g->in, "ESCAPE"))
        return SERAC_OK;
    if (!sql_token_is_string(g->in->at) && !g->in->at->bound)
        return sql_fail_expected(g->in, "a string", g->error);
    return grammar_one(g, grammar_constant, &(*expr)->args);
}

static serac_status parse_is(grammar *g, const sql_token *token, bool *is_negated, syntax_expr **expr)
{
    sql_parser *in = g->in;
    bool has_not = sql_accept(in, "NOT");
    if (sql_accept(in, "NULL"))
        return apply(g, token, has_not ? "isnotnull" : "isnull", expr);
    *is_negated = has_not;
    if (sql_accept(in, "UNKNOWN"))
        return apply(g, token, "isunknown", expr);
    if (sql_accept(in, "NAN"))
        return apply(g, token, "isnan", expr);
    TRY(apply(g, token, "<=>", expr));
    if (sql_token_is_any(in->at, "TRUE FALSE"))
        return grammar_one(g, grammar_constant, &(*expr)->args);
    if (!sql_accept(in, "DISTINCT FROM"))
        return sql_fail_expected(in, "NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM", g->error);
    *is_negated = !has_not;
    return grammar_one(g, grammar_value, &(*expr)->args);
}

static serac_status parse_predicated(grammar *g, syntax_expr **expr)
{
    TRY(parse_binaries(g, BINDS_COMPARISON, expr));
    bool is_negated = sql_token_is(g->in->at, "NOT");
    const sql_token *token = g->in->at + is_negated;
    if (token->kind != SQL_WORD ||
        !(sql_token_is_any(token, "IN BETWEEN LIKE ILIKE RLIKE REGEXP") || (sql_token_is(token, "IS") && !is_negated)))
        return SERAC_OK;
    g->in->at = token + 1;
    if (sql_token_is(token, "IS")) {
        TRY(parse_is(g, token, &is_negated, expr));
    } else if (sql_token_is(token, "IN")) {
        TRY(parse_in(g, token, expr));
    } else if (sql_token_is(token, "BETWEEN")) {
        TRY(parse_between(g, token, expr));
    } else if (sql_token_is_any(token, "LIKE ILIKE")) {
        TRY(parse_like(g, token, &is_negated, expr));
    } else {
        TRY(apply(g, token, "rlike", expr));
        TRY(grammar_one(g, grammar_value, &(*expr)->args));
    }
    return is_negated ? apply(g, token, "not", expr) : SERAC_OK;
}

/* ---- NOT, AND and OR. */

static serac_status parse_negation(grammar *g, syntax_expr **expr)
{
    const sql_token *token = g->in->at;
    size_t outer;
    TRY(grammar_enter(g, &outer));
    if (sql_token_is_any(token, "NOT !")) {
        g->in->at++;
        TRY(parse_negation(g, expr));
        TRY(grammar_operator(g, token, "not", *expr, NULL, expr));
    } else {
        TRY(parse_predicated(g, expr));
    }
    grammar_leave(g, outer);
    return SERAC_OK;
}

static serac_status parse_chain(grammar *g, const char *name, expression_rule *operand, syntax_expr **expr)
{
    TRY(operand(g, expr));
    if (!sql_token_is(g->in->at, name))
        return SERAC_OK;
    TRY(grammar_operator(g, g->in->at, name, *expr, NULL, expr));
    while (sql_accept(g->in, name))
        TRY(grammar_one(g, operand, &(*expr)->args));
    return SERAC_OK;
}

static serac_status parse_conjunction(grammar *g, syntax_expr **expr)
{
    return parse_chain(g, "and", parse_negation, expr);
}

serac_status grammar_expression(grammar *g, syntax_expr **expr)
{
    return parse_chain(g, "or", parse_conjunction, expr);
}

serac_status grammar_named(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_expression(g, expr));
    bool has_as = sql_accept(in, "AS");
    if (sql_sees(in, "("))
        return sql_parse_identifiers(in, &(*expr)->alias, g->error);
    if (!has_as && (!sql_token_is_name(in->at) || grammar_starts_clause(in->at)))
        return SERAC_OK;
    if (!sql_token_is_name(in->at))
        return sql_fail_expected(in, "a name", g->error);
    TRY_ALLOC(list_push(in->arena, &(*expr)->alias, in->at++->text), g->error);
    return SERAC_OK;
}
