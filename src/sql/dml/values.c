#include "sql/dml/values.h"

#include "sql/query.h"

typedef struct values_reader {
    sql_statement *statement;
    sql_parser in;
    const data_type *type;
    LIST(sql_span) spans; /* of every cell, row after row */
} values_reader;

/* Leaves the parser short of the end when the list is only the start of a longer query. */
static serac_status parse_rows(values_reader *reader, serac_error *error)
{
    sql_parser *in = &reader->in;
    size_t width = reader->type->field_count;
    size_t row = 0;
    do {
        const sql_token *first = in->at;
        bool in_parentheses = sql_accept(in, "(");
        size_t count = 0;
        do {
            sql_span cell;
            TRY(sql_parse_span(in, in_parentheses ? "," : ", UNION EXCEPT INTERSECT ORDER LIMIT AS", "a value", &cell,
                               error));
            TRY_ALLOC(list_push(in->arena, &reader->spans, cell), error);
            count++;
        } while (in_parentheses && sql_accept(in, ","));
        if (in_parentheses)
            TRY(sql_expect(in, ")", error));
        row++;
        if (count != width)
            return sql_fail_at(in, first, error, SERAC_INVALID, "row %zu has %zu value%s for %zu column%s", row, count,
                               sql_plural((int64_t)count), width, sql_plural((int64_t)width));
    } while (sql_accept(in, ","));
    return SERAC_OK;
}

static serac_status read_cells(values_reader *reader, value *cells, serac_error *error)
{
    size_t width = reader->type->field_count;
    LIST(sql_evaluation) evaluations = {0};
    for (size_t i = 0; i < reader->spans.count; i++) {
        const field *column = &reader->type->fields[i % width];
        sql_span span = reader->spans.items[i];
        if (span.end == span.first + 1 && sql_token_is(span.first, "DEFAULT"))
            cells[i] = column->write_default ? *column->write_default : VALUE_NULL;
        else
            TRY_ALLOC(list_push(reader->in.arena, &evaluations, (sql_evaluation){span, column->type, &cells[i]}),
                      error);
    }
    size_t failed = 0;
    serac_status status = sql_evaluate_all(reader->statement, evaluations.items, evaluations.count, &failed, error);
    if (status == SERAC_OK || failed >= evaluations.count)
        return status;
    size_t cell = (size_t)(evaluations.items[failed].item - cells);
    return error_prefix(error, status, "row %zu, column %s", cell / width + 1, reader->type->fields[cell % width].name);
}

serac_status sql_values_read(sql_statement *statement, sql_span source, const data_type *type, batch_stream **rows,
                             serac_error *error)
{
    *rows = NULL;
    values_reader reader = {statement, {statement->arena, source.script, source.first}, type};
    if (!sql_accept(&reader.in, "VALUES"))
        return SERAC_OK;
    TRY(parse_rows(&reader, error));
    if (reader.in.at != source.end)
        return SERAC_OK;
    value *cells;
    TRY_ALLOC(cells = arena_new(statement->arena, value, reader.spans.count), error);
    TRY(read_cells(&reader, cells, error));
    return stream_of_values(type, cells, reader.spans.count / type->field_count, rows, error);
}
