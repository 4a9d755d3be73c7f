/* The formats that spell one row after another: csv, json and jsonl. Parts of a batch are spelled in parallel. */
#include "arrow/value_text.h"
#include "base/pool.h"
#include "cli/output/format.h"
#include "text/formula.h"

#define ROWS_PER_PART 512
#define PARTS_PER_ROUND 16

typedef struct text_writer text_writer;
typedef void row_speller(const text_writer *writer, buffer *out, const value *cells, bool is_first);

struct text_writer {
    destination *to;
    const data_type *type;
    row_speller *append_row;
    bool escape_formulas;
    bool has_rows;
    const vector *batch;
    size_t first_row; /* of this round */
    buffer parts[PARTS_PER_ROUND];
};

static serac_status spell_part(void *argument, size_t index, size_t worker, serac_error *error)
{
    (void)worker;
    text_writer *writer = argument;
    size_t start = writer->first_row + index * ROWS_PER_PART;
    size_t end = MIN(start + ROWS_PER_PART, writer->batch->length);
    buffer text = writer->parts[index]; /* a copy, since neighbours would share a cache line */
    arena scratch = {0};
    for (size_t row = start; row < end && !text.failed; row++) {
        value cells;
        if (vector_value(&scratch, writer->batch, row, &cells))
            writer->append_row(writer, &text, cells.nested.items, row == 0 && !writer->has_rows);
        else
            text.failed = true;
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    writer->parts[index] = text;
    return buffer_check(&text, error);
}

static serac_status write_batch(void *argument, vector *batch, serac_error *error)
{
    text_writer *writer = argument;
    writer->batch = batch;
    for (size_t start = 0; start < batch->length; start += (size_t)PARTS_PER_ROUND * ROWS_PER_PART) {
        size_t count = MIN((batch->length - start + ROWS_PER_PART - 1) / ROWS_PER_PART, PARTS_PER_ROUND);
        writer->first_row = start;
        TRY(pool_for(writer->to->cli->context, count, spell_part, writer, error));
        for (size_t i = 0; i < count; i++)
            TRY(destination_drain(writer->to, &writer->parts[i], error));
        writer->has_rows = true;
    }
    return SERAC_OK;
}

/* A header that was put in the first part goes out with the first rows, so a scan that fails at once prints nothing. */
static serac_status write_rows(text_writer *writer, batch_stream *rows, const char *footer, serac_error *error)
{
    serac_status status = stream_for_each(rows, write_batch, writer, error);
    buffer_append_string(&writer->parts[0], footer);
    if (status == SERAC_OK)
        status = destination_drain(writer->to, &writer->parts[0], error);
    for (size_t i = 0; i < PARTS_PER_ROUND; i++)
        buffer_free(&writer->parts[i]);
    return status;
}

/* Quotes the field that runs from `start` to the end of the buffer, if it needs that. Empty text does, since an empty
 * field is null. */
static void quote_csv_field(buffer *out, size_t start)
{
    size_t quotes = 0;
    bool is_plain = out->size > start;
    for (size_t i = start; i < out->size; i++) {
        uint8_t byte = out->data[i];
        quotes += byte == '"';
        is_plain &= byte != ',' && byte != '\n' && byte != '\r';
    }
    size_t from = out->size;
    if ((is_plain && !quotes) || !buffer_extend(out, quotes + 2))
        return;
    size_t to = out->size;
    out->data[--to] = '"';
    while (from > start) {
        out->data[--to] = out->data[--from];
        if (out->data[from] == '"')
            out->data[--to] = '"';
    }
    out->data[start] = '"';
}

static void append_csv_field(const text_writer *writer, buffer *out, const data_type *type, const value *cell)
{
    size_t start = out->size;
    if (writer->escape_formulas && type->kind == TYPE_STRING && formula_needs_escape(cell->bytes))
        buffer_append_byte(out, '\'');
    value_append_text(out, type, cell);
    quote_csv_field(out, start);
}

static void append_csv_row(const text_writer *writer, buffer *out, const value *cells, bool is_first)
{
    (void)is_first;
    for (size_t i = 0; i < writer->type->field_count; i++) {
        if (i)
            buffer_append_byte(out, ',');
        if (!cells[i].is_null)
            append_csv_field(writer, out, writer->type->fields[i].type, &cells[i]);
    }
    buffer_append_byte(out, '\n');
}

static serac_status write_csv(destination *to, batch_stream *rows, bool continued, serac_error *error)
{
    text_writer writer = {to, rows->type, append_csv_row, !cli_flag(to->cli, "no-escape-formulas")};
    for (size_t i = 0; !continued && i < rows->type->field_count; i++) {
        value name = value_from_string(rows->type->fields[i].name);
        append_csv_field(&writer, &writer.parts[0], type_of(TYPE_STRING), &name);
        buffer_append_byte(&writer.parts[0], i + 1 < rows->type->field_count ? ',' : '\n');
    }
    return write_rows(&writer, rows, "", error);
}

static void append_json_object(const text_writer *writer, buffer *out, const value *cells)
{
    value_append_json(out, writer->type, &VALUE_NESTED(cells, writer->type->field_count));
}

static void append_json_element(const text_writer *writer, buffer *out, const value *cells, bool is_first)
{
    if (!is_first)
        buffer_append_string(out, ",\n ");
    append_json_object(writer, out, cells);
}

static serac_status write_json(destination *to, batch_stream *rows, bool continued, serac_error *error)
{
    (void)continued;
    text_writer writer = {to, rows->type, append_json_element};
    buffer_append_byte(&writer.parts[0], '[');
    return write_rows(&writer, rows, "]\n", error);
}

static void append_json_line(const text_writer *writer, buffer *out, const value *cells, bool is_first)
{
    (void)is_first;
    append_json_object(writer, out, cells);
    buffer_append_byte(out, '\n');
}

static serac_status write_jsonl(destination *to, batch_stream *rows, bool continued, serac_error *error)
{
    (void)continued;
    text_writer writer = {to, rows->type, append_json_line};
    return write_rows(&writer, rows, "", error);
}

const output_format csv_format = {.name = "csv", .can_continue = true, .write = write_csv};
const output_format json_format = {.name = "json", .write = write_json};
const output_format jsonl_format = {.name = "jsonl", .can_continue = true, .write = write_jsonl};
