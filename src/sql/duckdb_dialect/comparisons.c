/* Edits that make DuckDB compare a column with a literal as a filter of expr/ does, so that a condition picks the same
 * rows whichever of the two runs it. */
#include "base/text.h"
#include "expr/literal.h"
#include "sql/duckdb_dialect/edits.h"
#include "sql/literal.h"
#include "sql/types.h"

#define COMPARISONS "= == < <= > >= <> != <=>"

/* Whether an operand that ends before `next` is whole, and not a part of a sum, a cast or a call. */
static bool ends_operand(const sql_token *next)
{
    return next->kind == SQL_SYMBOL ? sql_token_is_any(next, ") ] } , " COMPARISONS)
                                    : !sql_token_is_any(next, "AT DIV") && next->kind != SQL_STRING;
}

static bool starts_operand(const sql_edits *edits, const sql_token *first)
{
    return first == edits->span.first || first[-1].kind == SQL_WORD ||
           sql_token_is_any(first - 1, "( [ , => " COMPARISONS);
}

/* ---- Numbers and times. */

static serac_status spell_constant(arena *arena, literal constant, const data_type *cast, const char **text,
                                   serac_error *error)
{
    buffer spelled = {0};
    buffer_append_string(&spelled, cast ? "CAST(" : "");
    sql_append_constant(&spelled, constant.type, &constant.item);
    if (cast) {
        buffer_append_string(&spelled, " AS ");
        sql_append_duckdb_type(&spelled, cast);
        buffer_append_byte(&spelled, ')');
    }
    TRY_ALLOC(*text = buffer_finish(&spelled, arena), error);
    return SERAC_OK;
}

/* Leaves `*text` alone for a literal that DuckDB reads as a filter does. */
static serac_status respell(arena *arena, literal given, const data_type *column, const char **text, serac_error *error)
{
    type_kind kind = given.type->kind;
    /* DuckDB would round the string to the column's scale, so that '2.754' equals 2.75. */
    if (kind == TYPE_STRING && type_is_number(column) && !type_is_real(column)) {
        serac_status status = literal_read_number(arena, given.item.bytes, &given, NULL);
        if (status == SERAC_NO_MEMORY)
            return fail_no_memory(error);
        return status == SERAC_OK ? spell_constant(arena, given, NULL, text, error) : SERAC_OK;
    }
    /* It would give the string the type of another literal in the same IN or BETWEEN. */
    if (kind == TYPE_STRING)
        return spell_constant(arena, given, column, text, error);
    /* It may miss the nearest double to a long decimal. */
    if (type_is_real(column) && type_is_number(given.type) && !type_is_real(given.type)) {
        placed_literal placed;
        TRY(literal_convert(arena, given, column, NULL, &placed, error));
        return spell_constant(arena, (literal){column, placed.floor}, NULL, text, error);
    }
    /* It would take these for UTC, whatever the time zone. */
    if (column->kind == TYPE_TIMESTAMPTZ_NS && (kind == TYPE_DATE || kind == TYPE_TIMESTAMP))
        return spell_constant(arena, given, type_of(TYPE_TIMESTAMPTZ), text, error);
    return SERAC_OK;
}

/* Passes a literal that is a whole operand, if one comes next. */
static serac_status edit_operand(sql_edits *edits, sql_parser *in, const data_type *column, bool *found,
                                 serac_error *error)
{
    const sql_token *first = in->at;
    sql_literal given;
    const char *text = NULL;
    TRY(sql_accept_literal(in, false, &given, found, error));
    /* Such as a TIMESTAMPTZ without an offset, which only DuckDB can read. */
    if (!*found && first->kind == SQL_WORD && first[1].kind == SQL_STRING && ends_operand(first + 2)) {
        in->at += 2;
        *found = true;
        return SERAC_OK;
    }
    *found = *found && ends_operand(in->at);
    if (*found && in->at <= first + 2 && given.type && !given.item.is_null)
        TRY(respell(edits->arena, (literal){given.type, given.item}, column, &text, error));
    return text ? sql_edit_range(edits, first, in->at, text, error) : SERAC_OK;
}

static bool is_comparison_symbol(const sql_token *token)
{
    return sql_token_is_any(token, COMPARISONS);
}

static serac_status edit_right_operands(sql_edits *edits, const sql_token *end, const data_type *column,
                                        serac_error *error)
{
    sql_parser in = {edits->arena, edits->span.script, end};
    const char *separator = NULL;
    sql_accept(&in, "NOT");
    if (sql_accept(&in, "IN ("))
        separator = ",";
    else if (sql_accept(&in, "BETWEEN"))
        separator = "AND";
    else if (!sql_accept(&in, "IS DISTINCT FROM") && !sql_accept(&in, "IS NOT DISTINCT FROM")) {
        while (is_comparison_symbol(in.at))
            in.at++;
        if (in.at == end || !is_comparison_symbol(end))
            return SERAC_OK;
    }
    bool found;
    TRY(edit_operand(edits, &in, column, &found, error));
    while (found && separator && sql_accept(&in, separator)) {
        TRY(edit_operand(edits, &in, column, &found, error));
        found &= *separator == ',';
    }
    return SERAC_OK;
}

static serac_status edit_left_operand(sql_edits *edits, const sql_token *first, const data_type *column,
                                      serac_error *error)
{
    sql_parser in = {edits->arena, edits->span.script, first};
    while (in.at > edits->span.first && is_comparison_symbol(in.at - 1))
        in.at--;
    if (in.at == first || in.at == edits->span.first)
        return SERAC_OK;
    in.at--;
    if (in.at > edits->span.first && sql_token_is_any(in.at - 1, "- + DATE TIMESTAMP TIMESTAMP_NTZ"))
        in.at--;
    bool found;
    return starts_operand(edits, in.at) ? edit_operand(edits, &in, column, &found, error) : SERAC_OK;
}

bool sql_may_be_compared(const sql_edits *edits, const sql_token *first)
{
    const sql_token *end = sql_name_end(first);
    return starts_operand(edits, first) && ends_operand(end) &&
           (is_comparison_symbol(end) || sql_token_is_any(end, "IN NOT BETWEEN IS") ||
            (first > edits->span.first && is_comparison_symbol(first - 1)));
}

/* The type of what a name finds in a row, through structs; NULL for nothing. */
static const data_type *type_at(const data_type *type, const sql_token *first, const sql_token *end)
{
    for (const sql_token *part = first; type && part < end; part += 2) {
        ptrdiff_t position = type->kind == TYPE_STRUCT ? type_find_name(type, part->text) : -1;
        type = position < 0 ? NULL : type->fields[position].type;
    }
    return type;
}

serac_status sql_edit_comparison(sql_edits *edits, const sql_token *first, const char *alias, const data_type *row_type,
                                 serac_error *error)
{
    const sql_token *end = sql_name_end(first);
    const data_type *column = type_at(row_type, first, end);
    for (const sql_token *part = first; !column && part + 1 < end; part += 2) {
        if (text_is_word(slice_from_string(part->text), alias))
            column = type_at(row_type, part + 2, end);
    }
    if (!column || !(type_is_number(column) || type_is_dated(column)))
        return SERAC_OK;
    TRY(edit_left_operand(edits, first, column, error));
    return edit_right_operands(edits, end, column, error);
}

/* ---- Patterns. */

/* Passes a value, a name, a call or parentheses. */
static bool pass_operand(sql_parser *in)
{
    const sql_token *first = in->at;
    sql_span inner;
    if (first->kind == SQL_STRING || first->kind == SQL_PARAMETER)
        in->at++;
    else if (sql_token_is_name(first) && !sql_token_is_any(first, "CASE ANY ALL SOME"))
        in->at = sql_name_end(first);
    if (sql_accept(in, "(") && (sql_parse_span(in, "", "", &inner, NULL) != SERAC_OK || !sql_accept(in, ")")))
        return false;
    return in->at > first;
}

/* A pattern without an escape is left alone, because DuckDB then turns a prefix into a filter for the scan. */
static bool lacks_escapes(const sql_token *first, const sql_token *end)
{
    if (end != first + 1)
        return false;
    if (first->bound && first->bound->kind == TYPE_STRING && !first->bound->item.is_null)
        return !memchr(first->bound->item.bytes.data, '\\', first->bound->item.bytes.size);
    return first->kind == SQL_STRING && !strchr(first->text, '\\');
}

serac_status sql_edit_like(sql_edits *edits, const sql_token *keyword, serac_error *error)
{
    if (!sql_token_is_any(keyword, "LIKE ILIKE") || keyword == edits->span.first || sql_token_is(keyword - 1, "*"))
        return SERAC_OK;
    sql_parser in = {edits->arena, edits->span.script, keyword + 1};
    do {
        if (!pass_operand(&in))
            return SERAC_OK;
    } while (sql_accept(&in, "||"));
    if (!ends_operand(in.at) || sql_token_is_any(in.at, "ESCAPE COLLATE") || lacks_escapes(keyword + 1, in.at))
        return SERAC_OK;
    return sql_edit_after(edits, in.at - 1, " ESCAPE '\\'", error);
}
