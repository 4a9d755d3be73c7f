/* Literals and parameters. They stay text: the analyser gives them their values. */
#include "base/text.h"
#include "sql/syntax/grammar.h"
#include "sql/types.h"

#define TIME_UNITS "YEAR MONTH DAY HOUR MINUTE SECOND"
#define INTERVAL_UNITS                                                                                                 \
    TIME_UNITS " YEARS MONTHS DAYS HOURS MINUTES SECONDS WEEK WEEKS MILLISECOND MILLISECONDS MICROSECOND "             \
               "MICROSECONDS NANOSECOND NANOSECONDS"

/* With ASCII letters in one case; NULL when memory ran out. */
static const char *in_case(arena *arena, const char *word, bool upper)
{
    char *copy = arena_strdup(arena, word);
    for (char *at = copy; at && *at; at++) {
        if ((*at | ' ') >= 'a' && (*at | ' ') <= 'z')
            *at = (char)(upper ? *at & ~' ' : *at | ' ');
    }
    return copy;
}

static serac_status parse_strings(grammar *g, slice *text)
{
    sql_parser *in = g->in;
    *text = sql_token_string(in->at++);
    if (!sql_token_is_string(in->at))
        return SERAC_OK;
    buffer joined = {0};
    buffer_append(&joined, text->data, text->size);
    for (; sql_token_is_string(in->at); in->at++)
        buffer_append(&joined, in->at->text, in->at->size);
    size_t size = joined.size;
    *text = slice_of(buffer_finish(&joined, in->arena), size);
    TRY_ALLOC(text->data, g->error);
    return SERAC_OK;
}

static serac_status parse_number(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_node(g, SYNTAX_NUMBER, in->at, expr));
    const char *text = sql_accept(in, "-") ? arena_printf(in->arena, "-%s", in->at->text) : in->at->text;
    TRY_ALLOC(text, g->error);
    if (!in->is_spark && !sql_is_spark_number(in->at->text))
        return sql_fail_expected(in, "a number", g->error);
    (*expr)->text = slice_from_string(text);
    in->at++;
    return SERAC_OK;
}

/* ---- Intervals. */

static bool starts_amount(const sql_token *token)
{
    token += sql_token_is_any(token, "+ -");
    return (token->kind == SQL_NUMBER || sql_token_is_string(token)) && sql_token_is_any(token + 1, INTERVAL_UNITS);
}

static serac_status add_piece(grammar *g, const char *text, syntax_expr *interval)
{
    const syntax_expr *piece;
    TRY(grammar_string(g, g->in->at++, text, &piece));
    return grammar_add(g, &interval->args, piece);
}

static serac_status add_unit(grammar *g, syntax_expr *interval)
{
    return add_piece(g, in_case(g->in->arena, g->in->at->text, true), interval);
}

static serac_status parse_amount(grammar *g, syntax_expr *interval)
{
    sql_parser *in = g->in;
    bool is_negative = !sql_accept(in, "+") && sql_accept(in, "-");
    const char *text = in->at->text;
    if (text[strspn(text, "0123456789+-.: \t\r\n")])
        return sql_fail_expected(in, "a plain number as the amount of an interval", g->error);
    if (is_negative)
        text = text[0] == '-' ? text + 1 : arena_printf(in->arena, "-%s", text);
    TRY(add_piece(g, text, interval));
    return add_unit(g, interval);
}

static serac_status parse_interval(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_node(g, SYNTAX_INTERVAL, in->at++, expr));
    while (starts_amount(in->at))
        TRY(parse_amount(g, *expr));
    if (!sql_sees(in, "TO") || !sql_token_is_any(in->at + 1, TIME_UNITS))
        return SERAC_OK;
    if ((*expr)->args.count > 2 || !sql_token_is_string(in->at - 2) || !sql_token_is_any(in->at - 1, TIME_UNITS) ||
        starts_amount(in->at + 2))
        return sql_fail_at(in, in->at, g->error, SERAC_INVALID,
                           "an interval with TO takes one string, as in INTERVAL '1 12' DAY TO HOUR");
    in->at++;
    (*expr)->has_to_unit = true;
    return add_unit(g, *expr);
}

/* ---- A type's name before a string. */

static serac_status parse_typed(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    TRY(grammar_node(g, SYNTAX_TYPED_LITERAL, in->at, expr));
    TRY_ALLOC((*expr)->word = in_case(in->arena, in->at++->text, false), g->error);
    if (!in->at->bound)
        return parse_strings(g, &(*expr)->text);
    const char *text;
    TRY(sql_parse_string(in, &text, g->error));
    (*expr)->text = slice_from_string(text);
    return SERAC_OK;
}

/* For the types that Iceberg has and Spark lacks. */
static serac_status parse_cast_string(grammar *g, syntax_expr **expr)
{
    TRY(grammar_node(g, SYNTAX_CAST, g->in->at, expr));
    TRY(sql_parse_type(g->in, &(*expr)->type, g->error));
    return grammar_one(g, grammar_constant, &(*expr)->args);
}

static serac_status parse_word(grammar *g, syntax_expr **expr)
{
    const sql_token *token = g->in->at;
    const sql_token *next = token + 1;
    if (sql_accept(g->in, "NULL"))
        return grammar_node(g, SYNTAX_NULL, token, expr);
    if (sql_accept(g->in, "TRUE") || sql_accept(g->in, "FALSE")) {
        TRY(grammar_node(g, SYNTAX_BOOLEAN, token, expr));
        (*expr)->text = slice_from_string(sql_token_is(token, "TRUE") ? "true" : "false");
        return SERAC_OK;
    }
    if (sql_token_is(token, "INTERVAL") && starts_amount(next))
        return parse_interval(g, expr);
    if (!sql_token_is_string(next) && !next->bound)
        return SERAC_OK;
    if (sql_token_is_any(token, "DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ INTERVAL X"))
        return parse_typed(g, expr);
    if (sql_token_is_any(token, "TIMESTAMPTZ TIMESTAMP_NS TIMESTAMPTZ_NS UUID"))
        return parse_cast_string(g, expr);
    if (next->kind == SQL_STRING && !sql_token_is(token, "CASE"))
        return sql_fail_at(g->in, token, g->error, SERAC_INVALID, "there are no literals of the type %s", token->text);
    return SERAC_OK;
}

serac_status grammar_constant(grammar *g, syntax_expr **expr)
{
    sql_parser *in = g->in;
    const sql_token *token = in->at;
    *expr = NULL;
    if (token->kind == SQL_NUMBER || (sql_token_is(token, "-") && token[1].kind == SQL_NUMBER))
        return parse_number(g, expr);
    if (token->kind == SQL_WORD)
        return parse_word(g, expr);
    if (token->kind == SQL_PARAMETER) {
        if (!token->bound)
            return sql_fail_at(in, token, g->error, SERAC_INVALID, "a parameter cannot stand here");
        TRY(grammar_node(g, SYNTAX_PARAMETER, token, expr));
        (*expr)->token = in->at++;
    } else if (token->kind == SQL_BYTES) {
        TRY(grammar_node(g, SYNTAX_TYPED_LITERAL, token, expr));
        (*expr)->word = "x";
        (*expr)->text = sql_token_string(in->at++);
    } else if (token->kind == SQL_STRING || (sql_token_is_string(token) && !sql_token_is(token + 1, "."))) {
        TRY(grammar_node(g, SYNTAX_STRING, token, expr));
        return parse_strings(g, &(*expr)->text);
    }
    return SERAC_OK;
}
