#include "sql/edits.h"

#include "sql/literal.h"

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

serac_status sql_append_edited(buffer *out, const sql_edits *edits, const sql_token *token, serac_error *error)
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
