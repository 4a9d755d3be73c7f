#include "sql/duckdb_dialect/edits.h"

#include "base/text.h"
#include "sql/literal.h"

/* Tokens between the two halves of a range. */
#define RANGE_REACH 64

serac_status sql_edit(sql_edits *edits, const sql_token *token, const char *text, serac_error *error)
{
    TRY_ALLOC(edits->texts[token - edits->span.first] = text, error);
    return SERAC_OK;
}

serac_status sql_edit_range(sql_edits *edits, const sql_token *first, const sql_token *end, const char *text,
                            serac_error *error)
{
    for (const sql_token *token = first; token < end; token++)
        TRY(sql_edit(edits, token, token == first ? text : "", error));
    return SERAC_OK;
}

serac_status sql_edit_after(sql_edits *edits, const sql_token *token, const char *text, serac_error *error)
{
    const char **ending = &edits->endings[token - edits->span.first];
    TRY_ALLOC(*ending = *ending ? arena_printf(edits->arena, "%s%s", *ending, text) : text, error);
    return SERAC_OK;
}

const sql_token *sql_name_end(const sql_token *first)
{
    while (sql_token_is(first + 1, ".") && sql_token_is_name(first + 2))
        first += 2;
    return first + 1;
}

/* A parameter, X'0A', or a number with one of Spark's suffixes. */
static serac_status append_literal(buffer *out, const sql_edits *edits, const sql_token *token, serac_error *error)
{
    sql_parser in = {edits->arena, edits->span.script, token};
    sql_literal literal;
    bool found;
    TRY(sql_accept_literal(&in, true, &literal, &found, error));
    if (found)
        sql_append_constant(out, literal.type, &literal.item);
    else if (token->kind == SQL_NUMBER)
        buffer_append_string(out, token->text);
    else
        return sql_fail_at(&in, token, error, SERAC_INVALID, "%s",
                           token->kind == SQL_BYTES ? "expected hexadecimal digits" : "this parameter has no value");
    return SERAC_OK;
}

static serac_status append_token(buffer *out, const sql_edits *edits, const sql_token *token, serac_error *error)
{
    const char *text = edits->texts[token - edits->span.first];
    if (text)
        buffer_append_string(out, text);
    else if (token->kind == SQL_QUOTED)
        sql_append_identifier(out, token->text, '"');
    else if (token->kind == SQL_STRING)
        sql_append_string(out, slice_from_string(token->text));
    else if (token->kind == SQL_BYTES || token->kind == SQL_PARAMETER ||
             (token->kind == SQL_NUMBER && strpbrk(token->text, "LSYDFlsydf")))
        return append_literal(out, edits, token, error);
    else
        buffer_append_string(out, token->text);
    return SERAC_OK;
}

serac_status sql_append_edited(buffer *out, const sql_edits *edits, const sql_token *token, serac_error *error)
{
    TRY(append_token(out, edits, token, error));
    if (edits->endings[token - edits->span.first])
        buffer_append_string(out, edits->endings[token - edits->span.first]);
    return SERAC_OK;
}

/* Whether a column of this name is compared the other way nearby. */
static bool has_other_bound(const sql_edits *edits, const sql_token *column)
{
    const char *opposite = column[1].text[0] == '<' ? "> >=" : "< <=";
    const sql_token *end = column + MIN(edits->span.end - column, RANGE_REACH);
    for (const sql_token *token = column - MIN(column - edits->span.first, RANGE_REACH); token < end; token++) {
        if (sql_token_is_any(token + 1, opposite) && text_is_word(slice_from_string(token->text), column->text))
            return true;
    }
    return false;
}

serac_status sql_keep_range_apart(sql_edits *edits, const sql_token *keyword, serac_error *error)
{
    if (!sql_token_is_any(keyword, "WHERE ON AND") || !sql_token_is_name(keyword + 1))
        return SERAC_OK;
    const sql_token *column = sql_name_end(keyword + 1) - 1;
    if (!sql_token_is_any(column + 1, "< >") || !has_other_bound(edits, column))
        return SERAC_OK;
    sql_parser in = {edits->arena, edits->span.script, column + 2};
    sql_literal bound;
    bool found;
    TRY(sql_accept_literal(&in, true, &bound, &found, error));
    if (!found || !bound.type ||
        (in.at->kind != SQL_END && !sql_token_is_any(in.at, ") AND OR GROUP ORDER LIMIT UNION HAVING QUALIFY WHERE")))
        return SERAC_OK;
    TRY(sql_edit_after(edits, in.at - 1, ", NULL)", error));
    return sql_edit(edits, keyword, arena_printf(edits->arena, "%s COALESCE(", keyword->text), error);
}
