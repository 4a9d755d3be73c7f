#include "sql/dml/values.h"

#include "sql/literal.h"
#include "sql/piece.h"

typedef struct values_reader {
    sql_statement *statement;
    sql_parser in;
    const data_type *type;
    bool has_default;
    LIST(value) cells; /* row after row */
    /* The cells that are no plain literals, and their positions. */
    LIST(sql_evaluation) evaluations;
    LIST(size_t) positions;
} values_reader;

static bool ends_cell(const sql_token *token)
{
    return token->kind == SQL_END || sql_token_is_any(token, ", )");
}

static serac_status accept_constant(values_reader *reader, const field *column, value *cell, bool *found,
                                    serac_error *error)
{
    sql_parser ahead = reader->in;
    bool utc = !reader->statement->time_zone;
    sql_literal literal;
    *found = sql_accept(&ahead, "DEFAULT");
    if (*found) {
        reader->has_default = true;
        *cell = column->write_default ? *column->write_default : VALUE_NULL;
    } else {
        TRY(sql_accept_literal(&ahead, utc, &literal, found, error));
        if (*found)
            TRY(sql_literal_as(ahead.arena, &literal, column->type, utc, cell, found, error));
    }
    *found = *found && ends_cell(ahead.at);
    if (*found)
        reader->in = ahead;
    return SERAC_OK;
}

static serac_status parse_cell(values_reader *reader, const field *column, const char *stops, serac_error *error)
{
    arena *arena = reader->in.arena;
    value cell = VALUE_NULL;
    bool found;
    TRY(accept_constant(reader, column, &cell, &found, error));
    if (!found) {
        sql_evaluation later = {.type = column->type};
        TRY(sql_parse_expression(&reader->in, stops, "a value", &later.span, error));
        TRY_ALLOC(list_push(arena, &reader->evaluations, later) &&
                      list_push(arena, &reader->positions, reader->cells.count),
                  error);
    }
    TRY_ALLOC(list_push(arena, &reader->cells, cell), error);
    return SERAC_OK;
}

/* Leaves the parser short of the end when the list is more than plain rows. */
static serac_status parse_rows(values_reader *reader, serac_error *error)
{
    sql_parser *in = &reader->in;
    size_t width = reader->type->field_count;
    size_t row = 0;
    do {
        const sql_token *first = in->at;
        bool in_parentheses = !sql_sees(in, "( SELECT") && sql_accept(in, "(");
        /* In Spark a struct is a row too. */
        if (in->is_spark && !in_parentheses && sql_token_is_any(first, "STRUCT NAMED_STRUCT"))
            return SERAC_OK;
        const char *stops = in_parentheses ? "," : ", UNION EXCEPT INTERSECT ORDER LIMIT AS";
        size_t count = 0;
        do
            TRY(parse_cell(reader, &reader->type->fields[count++ % width], stops, error));
        while (in_parentheses && sql_accept(in, ","));
        if (in_parentheses)
            TRY(sql_expect(in, ")", error));
        row++;
        if (count != width)
            return sql_fail_at(in, first, error, SERAC_INVALID, "row %zu has %zu value%s for %zu column%s", row, count,
                               sql_plural((int64_t)count), width, sql_plural((int64_t)width));
    } while (sql_accept(in, ","));
    return SERAC_OK;
}

/* Spark gives the values of a column one type before it stores them, which shows in the text of 1 beside 2.5. */
static bool needs_common_types(const values_reader *reader)
{
    if (!reader->in.is_spark || reader->has_default || reader->cells.count == reader->type->field_count)
        return false;
    size_t numbers = 0;
    bool has_fraction = false;
    for (size_t i = 0; i < reader->evaluations.count; i++) {
        const sql_evaluation *cell = &reader->evaluations.items[i];
        if (cell->type->kind == TYPE_STRING && cell->span.expr->kind == SYNTAX_NUMBER) {
            numbers++;
            has_fraction |= strpbrk(cell->span.end[-1].text, ".eEdDfF") != NULL;
        }
    }
    return numbers > 1 && has_fraction;
}

static serac_status evaluate_cells(values_reader *reader, serac_error *error)
{
    size_t count = reader->evaluations.count;
    for (size_t i = 0; i < count; i++)
        reader->evaluations.items[i].item = &reader->cells.items[reader->positions.items[i]];
    size_t failed = 0;
    serac_status status = sql_evaluate_all(reader->statement, reader->evaluations.items, count, &failed, error);
    if (status == SERAC_OK || failed >= count)
        return status;
    size_t cell = reader->positions.items[failed];
    size_t width = reader->type->field_count;
    return error_prefix(error, status, "row %zu, column %s", cell / width + 1, reader->type->fields[cell % width].name);
}

serac_status sql_values_read(sql_statement *statement, sql_parser in, const data_type *type, batch_stream **rows,
                             serac_error *error)
{
    *rows = NULL;
    values_reader reader = {statement, in, type};
    if (type->field_count == 0 || !sql_accept(&reader.in, "VALUES"))
        return SERAC_OK;
    TRY(parse_rows(&reader, error));
    if (reader.in.at->kind != SQL_END || needs_common_types(&reader))
        return SERAC_OK;
    TRY(evaluate_cells(&reader, error));
    return stream_of_values(type, reader.cells.items, reader.cells.count / type->field_count, rows, error);
}
