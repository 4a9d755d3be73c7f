/* The operands of operators: names, brackets, CASE, casts, and what may follow any of them. */
#include "sql/syntax/grammar.h"
#include "sql/types.h"

/* Where an expression should start, these are far more often a mistake than a column. */
#define CLAUSE_WORDS "FROM WHERE SELECT HAVING UNION JOIN ON WHEN THEN ELSE AND OR AS"

serac_status grammar_name(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const sql_token *first = in->at;
    if (!sql_token_is_name(first))
        return sql_fail_expected(in, "a name", g->error);
    size_t count = 1;
    for (in->at++; sql_token_is(in->at, ".") && sql_token_is_name(in->at + 1); in->at += 2)
        count++;
    const char **parts;
    TRY_ALLOC(parts = arena_new(in->arena, const char *, count), g->error);
    for (size_t i = 0; i < count; i++)
        parts[i] = first[2 * i].text;
    TRY(grammar_node(g, SYNTAX_NAME, first, expr));
    (*expr)->name = (sql_name){parts, count, first};
    return SERAC_OK;
}

static serac_status parse_replacement(grammar *g, syntax_expr **expr)
{
    TRY(grammar_named(g, expr));
    return (*expr)->alias.count == 1 ? SERAC_OK : sql_fail_expected(g->in, "AS and the name of a column", g->error);
}

static serac_status parse_except(grammar *g, syntax_expr *star)
{
    sql_parser *in = g->in;
    star->kind = SYNTAX_STAR;
    if (sql_token_is_any(in->at, "EXCEPT EXCLUDE") && sql_token_is(in->at + 1, "(") &&
        !grammar_starts_query(in->at + 2)) {
        in->at++;
        TRY(grammar_bracketed(g, grammar_name, &star->args));
    }
    if (!sql_sees(in, "REPLACE ("))
        return SERAC_OK;
    in->at++;
    return grammar_bracketed(g, parse_replacement, &star->args);
}

static serac_status parse_lambda(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const sql_token *first = in->at;
    string_list names = {0};
    if (sql_sees(in, "("))
        TRY(sql_parse_identifiers(in, &names, g->error));
    else
        TRY_ALLOC(list_push(in->arena, &names, in->at++->text), g->error);
    TRY(sql_expect(in, "->", g->error));
    TRY(grammar_node(g, SYNTAX_LAMBDA, first, expr));
    (*expr)->name = (sql_name){names.items, names.count, first};
    return grammar_one(g, grammar_expression, &(*expr)->args);
}

static serac_status parse_brackets(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    if (sql_token_is(token + token->size + 1, "->"))
        return parse_lambda(g, expr);
    if (grammar_starts_query(token + 1)) {
        TRY(grammar_node(g, SYNTAX_SUBQUERY, token, expr));
        return grammar_bracketed_query(g, &(*expr)->query);
    }
    in->at++;
    TRY(grammar_named(g, expr));
    if (sql_accept(in, ",")) {
        TRY(grammar_operator(g, token, "struct", *expr, NULL, expr));
        TRY(grammar_list(g, grammar_named, &(*expr)->args));
    } else if ((*expr)->alias.count) {
        in->at--;
        return sql_fail_expected(in, ")", g->error);
    }
    return sql_expect(in, ")", g->error);
}

static serac_status parse_case(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    syntax_expr *operand = NULL;
    TRY(grammar_operator(g, in->at++, "when", NULL, NULL, expr));
    syntax_exprs *args = &(*expr)->args;
    if (!sql_sees(in, "WHEN"))
        TRY(grammar_expression(g, &operand));
    do {
        const sql_token *token = in->at;
        syntax_expr *condition;
        TRY(sql_expect(in, "WHEN", g->error));
        TRY(grammar_expression(g, &condition));
        if (operand)
            TRY(grammar_operator(g, token, "=", operand, condition, &condition));
        TRY(grammar_add(g, args, condition));
        TRY(sql_expect(in, "THEN", g->error));
        TRY(grammar_one(g, grammar_expression, args));
    } while (sql_sees(in, "WHEN"));
    if (sql_accept(in, "ELSE"))
        TRY(grammar_one(g, grammar_expression, args));
    return sql_expect(in, "END", g->error);
}

static serac_status parse_cast(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_node(g, SYNTAX_CAST, in->at, expr));
    (*expr)->is_try = sql_token_is(in->at, "TRY_CAST");
    in->at += 2;
    TRY(grammar_one(g, grammar_expression, &(*expr)->args));
    TRY(sql_expect(in, "AS", g->error));
    TRY(sql_parse_type(in, &(*expr)->type, g->error));
    return sql_expect(in, ")", g->error);
}

/* DuckDB's [1, 2], which its functions take, as in read_parquet(['a', 'b']). */
static serac_status parse_list(grammar *g, syntax_expr **expr)
{
    TRY(grammar_operator(g, g->in->at++, "array", NULL, NULL, expr));
    if (!sql_sees(g->in, "]"))
        TRY(grammar_list(g, grammar_expression, &(*expr)->args));
    return sql_expect(g->in, "]", g->error);
}

/* And its {'a': 1}. */
static serac_status parse_record(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_operator(g, in->at++, "named_struct", NULL, NULL, expr));
    do {
        const syntax_expr *key;
        if (!sql_token_is_name(in->at) && in->at->kind != SQL_STRING)
            return sql_fail_expected(in, "a field's name", g->error);
        TRY(grammar_string(g, in->at, in->at->text, &key));
        TRY(grammar_add(g, &(*expr)->args, key));
        in->at++;
        TRY(sql_expect(in, ":", g->error));
        TRY(grammar_one(g, grammar_expression, &(*expr)->args));
    } while (sql_accept(in, ","));
    return sql_expect(in, "}", g->error);
}

static serac_status parse_named_operand(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    if (sql_token_is(token + 1, "->"))
        return parse_lambda(g, expr);
    if (sql_token_is(token, "CASE") && !grammar_stands_alone(token))
        return parse_case(g, expr);
    if (!sql_token_is(token + 1, "(")) {
        if (sql_token_is_any(token, CLAUSE_WORDS) && (token[1].kind == SQL_END || !grammar_stands_alone(token)))
            return sql_fail_expected(in, "an expression", g->error);
    } else if (sql_token_is_any(token, "CAST TRY_CAST")) {
        return parse_cast(g, expr);
    } else if (sql_token_is(token, "EXISTS") && grammar_starts_query(token + 2)) {
        TRY(grammar_node(g, SYNTAX_EXISTS, in->at++, expr));
        return grammar_bracketed_query(g, &(*expr)->query);
    }
    TRY(grammar_name(g, expr));
    if (sql_accept(in, ". *"))
        return parse_except(g, *expr);
    return sql_sees(in, "(") ? grammar_call(g, *expr) : SERAC_OK;
}

static serac_status parse_operand(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_constant(g, expr));
    if (*expr)
        return SERAC_OK;
    if (sql_token_is_name(in->at))
        return parse_named_operand(g, expr);
    if (sql_sees(in, "("))
        return parse_brackets(g, expr);
    if (sql_sees(in, "["))
        return parse_list(g, expr);
    if (sql_sees(in, "{"))
        return parse_record(g, expr);
    if (!sql_sees(in, "*"))
        return sql_fail_expected(in, "an expression", g->error);
    TRY(grammar_node(g, SYNTAX_STAR, in->at++, expr));
    return parse_except(g, *expr);
}

/* ---- What follows an operand. */

/* Appends one step of a path into a variant, if one comes next. `*last_key` is left alone by an index. */
static bool accept_path_step(sql_parser *in, bool is_first, buffer *path, const char **last_key)
{
    const sql_token *key = in->at + !is_first;
    if ((is_first || sql_sees(in, ".")) && sql_token_is_name(key)) {
        in->at = key + 1;
    } else if (sql_sees(in, "[") && in->at[1].kind != SQL_END && sql_token_is(in->at + 2, "]")) {
        key = in->at + 1;
        in->at += 3;
    } else {
        return false;
    }
    *last_key = key->kind == SQL_NUMBER ? *last_key : key->text;
    if (key->kind == SQL_NUMBER)
        buffer_printf(path, "[%s]", key->text);
    else if (sql_token_is_name(key))
        buffer_printf(path, ".%s", key->text);
    else
        buffer_printf(path, strchr(key->text, '\'') ? "[\"%s\"]" : "['%s']", key->text);
    return true;
}

static serac_status parse_path(grammar *g, const sql_token *token, syntax_expr **expr)
{
    buffer path = {0};
    const syntax_expr *text;
    buffer_append_byte(&path, '$');
    bool is_empty = true;
    const char *last_key = NULL;
    while (accept_path_step(g->in, is_empty, &path, &last_key))
        is_empty = false;
    TRY(grammar_string(g, token, buffer_finish(&path, g->in->arena), &text));
    if (is_empty)
        return sql_fail_expected(g->in, "a path into a variant", g->error);
    TRY(grammar_operator(g, token, "variant_get", *expr, text, expr));
    (*expr)->word = last_key;
    return SERAC_OK;
}

/* DuckDB's ['a', 'b'][1] counts from 1, as it does there. */
static serac_status parse_list_index(grammar *g, const sql_token *token, syntax_expr **expr)
{
    syntax_expr *index;
    TRY(grammar_node(g, SYNTAX_CAST, token, &index));
    index->type = type_of(TYPE_INT);
    TRY(grammar_one(g, grammar_value, &index->args));
    TRY(grammar_operator(g, token, "try_element_at", *expr, index, expr));
    return sql_expect(g->in, "]", g->error);
}

static serac_status parse_suffix(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at++;
    const syntax_expr *operand = *expr;
    if (sql_token_is(token, ":"))
        return parse_path(g, token, expr);
    if (sql_token_is(token, "[") && operand->is_operator && strcmp(operand->name.parts[0], "array") == 0)
        return parse_list_index(g, token, expr);
    if (sql_token_is(token, "[")) {
        TRY(grammar_operator(g, token, "[]", operand, NULL, expr));
        TRY(grammar_one(g, grammar_value, &(*expr)->args));
        return sql_expect(in, "]", g->error);
    }
    if (sql_token_is(token, "COLLATE")) {
        sql_name name;
        const syntax_expr *collation;
        TRY(sql_parse_name(in, &name, g->error));
        TRY(grammar_string(g, name.token, name.parts[name.count - 1], &collation));
        return grammar_operator(g, token, "collate", operand, collation, expr);
    }
    TRY(grammar_node(g, sql_token_is(token, ".") ? SYNTAX_FIELD : SYNTAX_CAST, token, expr));
    TRY(grammar_add(g, &(*expr)->args, operand));
    return (*expr)->kind == SYNTAX_FIELD ? sql_parse_identifier(in, &(*expr)->word, g->error)
                                         : sql_parse_type(in, &(*expr)->type, g->error);
}

serac_status grammar_primary(grammar *g, syntax_expr **expr)
{
    TRY(parse_operand(g, expr));
    while (sql_token_is_any(g->in->at, ". [ :: : COLLATE")) {
        TRY(grammar_wrap(g));
        TRY(parse_suffix(g, expr));
    }
    return SERAC_OK;
}
