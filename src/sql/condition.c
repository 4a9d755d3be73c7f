#include "sql/condition.h"

#include "arrow/value_text.h"
#include "base/text.h"
#include "expr/literal.h"
#include "expr/text.h"
#include "sql/query.h"

/* DuckDB has the rules of the time zones. */
static serac_status to_instant(void *argument, int64_t local_micros, int64_t *instant, serac_error *error)
{
    sql_statement *statement = argument;
    short_text local = value_text(type_of(TYPE_TIMESTAMP), &VALUE_INTEGER(local_micros));
    const char *text;
    sql_parser in;
    sql_span span;
    value item;
    TRY_ALLOC(text = arena_printf(statement->arena, "'%s'", local.text), error);
    TRY(sql_parser_start(statement->arena, text, false, &in, error));
    TRY(sql_parse_span(&in, "", "a time", &span, error));
    TRY(sql_evaluate(statement, span, type_of(TYPE_TIMESTAMPTZ), &item, error));
    *instant = item.integer;
    return SERAC_OK;
}

serac_status sql_bind_filter(sql_statement *statement, const expression *filter, const serac_table *table,
                             const expression **bound, serac_error *error)
{
    time_zone zone = {to_instant, statement};
    return expression_bind_in_zone(statement->arena, filter, table->metadata->schema->type,
                                   statement->time_zone ? &zone : NULL, bound, error);
}

/* To compare with a double, DuckDB converts the column, and not always to the nearest double. It reads escapes in a
 * string for a binary column. And a filter does not keep that a literal without an offset was a TIMESTAMPTZ. */
static bool is_duckdbs_to_read(const sql_statement *statement, const sql_token *token)
{
    if (token->kind == SQL_NUMBER)
        return strpbrk(token->text, "eE") || strlen(token->text) > DECIMAL_MAX_PRECISION;
    if (token->kind == SQL_STRING)
        return strchr(token->text, '\\');
    return statement->time_zone && sql_token_is(token, "TIMESTAMPTZ");
}

/* The condition without comments and without the table's alias. */
static bool spell_condition(const sql_statement *statement, sql_span span, const char *alias, buffer *text)
{
    for (const sql_token *token = span.first; token < span.end; token++) {
        bool starts_name = token == span.first || !sql_token_is(token - 1, ".");
        if (starts_name && token > span.first && token->start > token[-1].end)
            buffer_append_byte(text, ' ');
        if (starts_name && sql_token_is_name(token) && sql_token_is(token + 1, ".") &&
            text_is_word(slice_from_string(token->text), alias))
            token += 2;
        if (token >= span.end || is_duckdbs_to_read(statement, token))
            return false;
        buffer_append(text, span.script + token->start, token->end - token->start);
    }
    return true;
}

serac_status sql_condition_as_filter(sql_statement *statement, sql_span condition, const serac_table *table,
                                     const char *alias, const expression **filter, serac_error *error)
{
    buffer text = {0};
    const expression *unbound;
    serac_status status =
        spell_condition(statement, condition, alias, &text) ? buffer_check(&text, NULL) : SERAC_INVALID;
    if (status == SERAC_OK)
        status = expression_parse(statement->arena, buffer_slice(&text), QUOTES_ARE_NAMES, &unbound, NULL);
    if (status == SERAC_OK)
        status = sql_bind_filter(statement, unbound, table, filter, NULL);
    buffer_free(&text);
    if (status != SERAC_OK)
        *filter = NULL;
    return status == SERAC_NO_MEMORY ? fail_no_memory(error) : SERAC_OK;
}
