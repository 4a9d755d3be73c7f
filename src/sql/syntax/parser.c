#include "sql/syntax/parser.h"

#include "base/text.h"
#include "catalog/catalog.h"
#include "metadata/table_properties.h"
#include "sql/literal.h"
#include "sql/syntax/tree.h"

serac_status sql_parser_start(arena *arena, const char *text, bool is_spark, sql_parser *in, serac_error *error)
{
    sql_token_list tokens = {0};
    size_t offset = 0;
    TRY(sql_tokenize(arena, text, is_spark, &offset, &tokens, error));
    *in = (sql_parser){arena, text, tokens.items, is_spark};

    sql_token_list rest = {0};
    TRY(sql_tokenize(arena, text, is_spark, &offset, &rest, error));
    if (rest.count > 1 || text[offset])
        return sql_fail_at(in, rest.items, error, SERAC_INVALID, "expected nothing after the semicolon");
    return SERAC_OK;
}

bool sql_accept(sql_parser *in, const char *phrase)
{
    const sql_token *token = in->at;
    for (; *phrase; token++) {
        if (!sql_token_is(token, phrase))
            return false;
        phrase += strcspn(phrase, " ");
        phrase += *phrase == ' ';
    }
    in->at = token;
    return true;
}

bool sql_sees(const sql_parser *in, const char *phrase)
{
    sql_parser ahead = *in;
    return sql_accept(&ahead, phrase);
}

void sql_set_expected(const sql_parser *in, const char *wanted, serac_error *error)
{
    const sql_token *token = in->at;
    slice found = utf8_prefix(slice_of(in->script + token->start, token->end - token->start), 40);
    if (token->kind == SQL_END)
        found = slice_from_string("the end of the statement");
    (void)sql_fail_at(in, token, error, SERAC_INVALID, "syntax error: expected %s, found %.*s", wanted,
                      SLICE_ARGS(found));
}

serac_status sql_expect(sql_parser *in, const char *phrase, serac_error *error)
{
    if (sql_accept(in, phrase))
        return SERAC_OK;
    while (sql_token_is(in->at, phrase)) {
        in->at++;
        phrase += strcspn(phrase, " ") + 1;
    }
    return sql_fail_expected(in, phrase, error);
}

serac_status sql_expect_end(const sql_parser *in, serac_error *error)
{
    return in->at->kind == SQL_END ? SERAC_OK : sql_fail_expected(in, "the end of the statement", error);
}

serac_status sql_parse_identifier(sql_parser *in, const char **identifier, serac_error *error)
{
    if (!sql_token_is_name(in->at) || !in->at->text[0])
        return sql_fail_expected(in, "a name", error);
    *identifier = in->at++->text;
    return SERAC_OK;
}

/* IDENTIFIER('db.t'), by which a parameter can be a name. */
static serac_status parse_name_in_string(sql_parser *in, sql_name *name, serac_error *error)
{
    const sql_token *first = in->at;
    const char *text;
    namespace_name parts;
    in->at += 2;
    TRY(sql_parse_string(in, &text, error));
    TRY(sql_point_at(error, namespace_name_parse(in->arena, text, &parts, error), in->script, first->start));
    if (parts.count == 0)
        return sql_fail_at(in, first, error, SERAC_INVALID, "a name cannot be empty");
    *name = (sql_name){parts.levels, parts.count, first};
    return sql_expect(in, ")", error);
}

serac_status sql_parse_name(sql_parser *in, sql_name *name, serac_error *error)
{
    const sql_token *first = in->at;
    if (in->is_spark && sql_sees(in, "IDENTIFIER (") && first[1].size == 2 &&
        (sql_token_is_string(first + 2) || first[2].bound))
        return parse_name_in_string(in, name, error);
    string_list parts = {0};
    do {
        const char *part;
        TRY(sql_parse_identifier(in, &part, error));
        TRY_ALLOC(list_push(in->arena, &parts, part), error);
    } while (sql_accept(in, "."));
    *name = (sql_name){parts.items, parts.count, first};
    return SERAC_OK;
}

serac_status sql_parse_identifiers(sql_parser *in, string_list *identifiers, serac_error *error)
{
    TRY(sql_expect(in, "(", error));
    do {
        const char *identifier;
        TRY(sql_parse_identifier(in, &identifier, error));
        TRY_ALLOC(list_push(in->arena, identifiers, identifier), error);
    } while (sql_accept(in, ","));
    return sql_expect(in, ")", error);
}

serac_status sql_parse_string(sql_parser *in, const char **text, serac_error *error)
{
    const sql_token *token = in->at;
    const sql_literal *bound = token->bound;
    if (bound && bound->kind == TYPE_STRING && !bound->item.is_null)
        TRY_ALLOC(*text = arena_string(in->arena, bound->item.bytes), error);
    else if (token->kind == SQL_STRING || (token->kind == SQL_QUOTED && in->script[token->start] == '"'))
        *text = token->text;
    else
        return sql_fail_expected(in, "a string", error);
    in->at++;
    return SERAC_OK;
}

serac_status sql_parse_integer(sql_parser *in, int64_t *number, serac_error *error)
{
    sql_parser ahead = *in;
    sql_literal literal;
    bool found;
    TRY(sql_accept_literal(&ahead, true, &literal, &found, error));
    if (!found || (literal.kind != TYPE_INT && literal.kind != TYPE_LONG) || literal.item.is_null)
        return sql_fail_expected(in, "a whole number", error);
    *number = literal.item.integer;
    *in = ahead;
    return SERAC_OK;
}

/* Tokens with no blank between them, such as write.target-file-size-bytes or -1.5, are one piece of text. */
static serac_status parse_bare_text(sql_parser *in, const char *wanted, const char **text, serac_error *error)
{
    if (in->at->kind == SQL_QUOTED && in->script[in->at->start] == '`')
        return sql_parse_identifier(in, text, error);
    if (in->at->kind == SQL_STRING || in->at->kind == SQL_QUOTED || in->at->kind == SQL_PARAMETER)
        return sql_parse_string(in, text, error);
    sql_span span = {in->script, in->at, in->at};
    while ((span.end->kind == SQL_WORD || span.end->kind == SQL_NUMBER || sql_token_is_any(span.end, ". -")) &&
           (span.end == span.first || span.end[-1].end == span.end->start))
        span.end++;
    if (span.end == span.first)
        return sql_fail_expected(in, wanted, error);
    in->at = span.end;
    TRY_ALLOC(*text = sql_span_text(in->arena, span), error);
    return SERAC_OK;
}

serac_status sql_parse_key(sql_parser *in, const char **key, serac_error *error)
{
    return parse_bare_text(in, "a property's name", key, error);
}

serac_status sql_parse_properties(sql_parser *in, properties *settings, serac_error *error)
{
    TRY(sql_expect(in, "(", error));
    /* Counted before they are merged, which takes quadratic time. */
    properties given = {0};
    do {
        property setting;
        TRY(sql_parse_key(in, &setting.key, error));
        sql_accept(in, "=");
        TRY(parse_bare_text(in, "a property's value", &setting.value, error));
        TRY_ALLOC(list_push(in->arena, &given, setting), error);
        if (given.count > LIMIT_PROPERTIES)
            return fail(error, SERAC_LIMIT, "a table or a view may have at most %d properties", LIMIT_PROPERTIES);
    } while (sql_accept(in, ","));
    TRY_ALLOC(properties_merge(in->arena, settings, &given), error);
    return sql_expect(in, ")", error);
}

bool sql_accept_travel(sql_parser *in, bool *by_time, bool *in_brackets)
{
    sql_parser ahead = *in;
    *in_brackets = sql_accept(&ahead, "AT (");
    if (!*in_brackets)
        sql_accept(&ahead, "FOR");
    *by_time = sql_token_is_any(ahead.at, "TIMESTAMP SYSTEM_TIME");
    if (!*by_time && !sql_token_is_any(ahead.at, "VERSION SYSTEM_VERSION"))
        return false;
    ahead.at++;
    if (!sql_accept(&ahead, *in_brackets ? "=>" : "AS OF"))
        return false;
    *in = ahead;
    return true;
}

serac_status sql_parse_span(sql_parser *in, const char *stops, const char *wanted, sql_span *span, serac_error *error)
{
    *span = sql_span_from(in, in->at);
    size_t brackets = 0;
    size_t cases = 0;
    for (; in->at->kind != SQL_END; in->at++) {
        const sql_token *token = in->at;
        if (token > span->first && token->kind == SQL_WORD && sql_token_is(token - 1, "."))
            continue;
        if (brackets == 0 && (sql_token_is_any(token, ") ] }") || (cases == 0 && sql_token_is_any(token, stops))))
            break;
        brackets += sql_token_is_any(token, "( [ {");
        brackets -= sql_token_is_any(token, ") ] }");
        cases += sql_token_is(token, "CASE");
        cases -= cases > 0 && sql_token_is(token, "END");
    }
    span->end = in->at;
    if (brackets > 0)
        return sql_fail_expected(in, "a closing bracket", error);
    return span->end == span->first ? sql_fail_expected(in, wanted, error) : SERAC_OK;
}

serac_status sql_parse_expression(sql_parser *in, const char *stops, const char *wanted, sql_span *span,
                                  serac_error *error)
{
    if (!in->is_spark)
        return sql_parse_span(in, stops, wanted, span, error);
    *span = sql_span_from(in, in->at);
    TRY(syntax_parse_expression(in, &span->expr, error));
    span->end = in->at;
    return SERAC_OK;
}

serac_status sql_parse_table(sql_parser *in, const char *stops, sql_span *span, serac_error *error)
{
    if (!in->is_spark)
        return sql_parse_span(in, stops, "a table or a query", span, error);
    *span = sql_span_from(in, in->at);
    TRY(syntax_parse_relation(in, &span->relation, error));
    span->end = in->at;
    return SERAC_OK;
}

serac_status sql_parse_query(sql_parser *in, sql_span *span, serac_error *error)
{
    *span = sql_span_from(in, in->at);
    TRY(in->is_spark ? syntax_parse_query(in, &span->relation, error) : sql_parse_span(in, "", "a query", span, error));
    span->end = in->at;
    return sql_expect_end(in, error);
}

serac_status sql_span_isolate(arena *arena, sql_span *span, sql_token **tokens, serac_error *error)
{
    size_t count = (size_t)(span->end - span->first);
    TRY_ALLOC(*tokens = arena_copy(arena, span->first, (count + 1) * sizeof **tokens), error);
    (*tokens)[count] = (sql_token){SQL_END, "", span->end->start, span->end->start};
    *span = (sql_span){span->script, *tokens, *tokens + count, span->is_spark};
    return SERAC_OK;
}

serac_status sql_quotes_to_strings(arena *arena, sql_span *span, serac_error *error)
{
    sql_token *token;
    TRY(sql_span_isolate(arena, span, &token, error));
    for (; token->kind != SQL_END; token++) {
        if (token->kind == SQL_QUOTED && span->script[token->start] == '"')
            token->kind = SQL_STRING;
    }
    return SERAC_OK;
}

const char *sql_span_text(arena *arena, sql_span span)
{
    if (span.first == span.end)
        return "";
    return arena_string(arena, slice_of(span.script + span.first->start, span.end[-1].end - span.first->start));
}

void sql_append_identifier(buffer *out, const char *name, char quote)
{
    size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    if (quote == '`' && name[0] > '9' && !name[plain])
        buffer_append_string(out, name);
    else
        text_append_quoted(out, slice_from_string(name), quote);
}

void sql_append_string(buffer *out, slice text)
{
    if (text.size == 0 || !memchr(text.data, '\0', text.size)) {
        text_append_quoted(out, text, '\'');
        return;
    }
    /* A statement ends at a zero byte. */
    buffer_append_string(out, "decode(from_hex('");
    text_append_hex(out, text);
    buffer_append_string(out, "'))");
}

void sql_append_string_for(buffer *out, const sql_parser *dialect, slice text)
{
    if (!dialect->is_spark) {
        sql_append_string(out, text);
        return;
    }
    buffer_append_byte(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        buffer_append_string(out, byte == '\0' ? "\\u0000"
                                  : byte == '\'' || byte == '\\' || (byte == '{' && i > 0 && text.data[i - 1] == '$')
                                      ? "\\"
                                      : "");
        buffer_append(out, &byte, byte != '\0');
    }
    buffer_append_byte(out, '\'');
}
