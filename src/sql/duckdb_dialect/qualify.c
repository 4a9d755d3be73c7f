/* In DuckDB's dialect, makes the names in a clause of MERGE mean the side of the join that the clause can see. */
#include "base/text.h"
#include "sql/dml/row_statement.h"

/* Frees `text`, and gives its tokens. */
static serac_status tokenize(arena *arena, buffer *text, sql_span *span, serac_error *error)
{
    const char *script;
    sql_parser in;
    TRY_ALLOC(script = buffer_finish(text, arena), error);
    TRY(sql_parser_start(arena, script, false, &in, error));
    return sql_parse_span(&in, "", "a value", span, error);
}

static bool is_ambiguous(const row_statement *change, sql_span span, const sql_token *token)
{
    if (!sql_token_is_name(token) || (token > span.first && sql_token_is_any(token - 1, ". :: AS")) ||
        sql_token_is_any(token + 1, "( := =>") || token[1].kind == SQL_STRING)
        return false;
    slice name = slice_from_string(token->text);
    if (sql_token_is(token + 1, ".") && (text_is_word(name, change->alias) || text_is_word(name, change->source_alias)))
        return false;
    return type_find_name(change->source_type, token->text) >= 0 &&
           type_find_name(change->target.table->metadata->schema->type, token->text) >= 0;
}

/* A clause for unmatched rows sees one side of the join, so a name that both sides have means that side's. A span with
 * a subquery or a parameter is left as it is. */
serac_status merge_qualify(const row_statement *change, const char *alias, sql_span *span, serac_error *error)
{
    bool ambiguous = false;
    for (const sql_token *token = span->first; token != span->end; token++) {
        if (sql_token_is(token, "SELECT") || token->kind == SQL_PARAMETER)
            return SERAC_OK;
        ambiguous |= is_ambiguous(change, *span, token);
    }
    if (!ambiguous)
        return SERAC_OK;
    buffer text = {0};
    size_t copied = span->first->start;
    for (const sql_token *token = span->first; token != span->end; token++) {
        buffer_append(&text, span->script + copied, token->start - copied);
        if (is_ambiguous(change, *span, token)) {
            sql_append_identifier(&text, alias, '"');
            buffer_append_byte(&text, '.');
        }
        buffer_append(&text, span->script + token->start, token->end - token->start);
        copied = token->end;
    }
    return tokenize(change->arena, &text, span, error);
}
