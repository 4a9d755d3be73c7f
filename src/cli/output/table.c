/* The table format: aligned columns for people. Rows are held a page at a time; a page that needs wider columns than
 * those before it starts under a new heading. */
#include "arrow/value_text.h"
#include "cli/human.h"
#include "cli/output/format.h"

#define PAGE_ROWS 1000
/* On a terminal, longer values are cut when there are several columns. */
#define TERMINAL_CELL_WIDTH 120

typedef struct table_cell {
    const char *text;
    size_t width;
} table_cell;

typedef struct table_writer {
    destination *to;
    const data_type *type;
    size_t max_cell_width;
    size_t *widths;
    bool needs_heading;
    arena arena; /* the widths and the heading */
    table_cell *heading;
    arena page_arena;
    LIST(table_cell) page;
    buffer scratch;
    buffer text;
} table_writer;

static serac_status make_cell(table_writer *writer, arena *arena, size_t column, slice text, table_cell *cell,
                              serac_error *error)
{
    cell->width = human_append_text(&writer->text, text, writer->max_cell_width);
    TRY(buffer_check(&writer->text, error));
    TRY_ALLOC(cell->text = arena_string(arena, buffer_slice(&writer->text)), error);
    writer->text.size = 0;
    if (cell->width > writer->widths[column]) {
        writer->widths[column] = cell->width;
        writer->needs_heading = true;
    }
    return SERAC_OK;
}

static void append_line(table_writer *writer, const table_cell *cells)
{
    for (size_t i = 0; i < writer->type->field_count; i++) {
        type_kind kind = writer->type->fields[i].type->kind;
        bool is_number = kind >= TYPE_INT && kind <= TYPE_DECIMAL;
        size_t padding = writer->widths[i] - cells[i].width;
        buffer_append_string(&writer->text, i ? " │ " : " ");
        human_append_repeated(&writer->text, " ", is_number ? padding : 0);
        buffer_append_string(&writer->text, cells[i].text);
        human_append_repeated(&writer->text, " ", is_number || i + 1 == writer->type->field_count ? 0 : padding);
    }
    buffer_append_byte(&writer->text, '\n');
}

static serac_status write_page(table_writer *writer, serac_error *error)
{
    size_t column_count = writer->type->field_count;
    if (writer->needs_heading) {
        append_line(writer, writer->heading);
        for (size_t i = 0; i < column_count; i++) {
            human_append_repeated(&writer->text, "─", writer->widths[i] + 2);
            buffer_append_string(&writer->text, i + 1 < column_count ? "┼" : "\n");
        }
        writer->needs_heading = false;
    }
    for (size_t i = 0; i < writer->page.count; i += column_count)
        append_line(writer, &writer->page.items[i]);
    writer->page.count = 0;
    arena_reset(&writer->page_arena);
    return destination_drain(writer->to, &writer->text, error);
}

static serac_status add_cell(table_writer *writer, const vector *batch, size_t row, size_t column, serac_error *error)
{
    value item;
    TRY_ALLOC(vector_value(&writer->page_arena, batch->children[column], row, &item), error);
    writer->scratch.size = 0;
    if (item.is_null)
        buffer_append_string(&writer->scratch, "NULL");
    else
        value_append_text(&writer->scratch, writer->type->fields[column].type, &item);
    TRY(buffer_check(&writer->scratch, error));
    table_cell cell;
    TRY(make_cell(writer, &writer->page_arena, column, buffer_slice(&writer->scratch), &cell, error));
    TRY_ALLOC(list_push(&writer->arena, &writer->page, cell), error);
    return SERAC_OK;
}

static serac_status add_batch(void *argument, vector *batch, serac_error *error)
{
    table_writer *writer = argument;
    for (size_t row = 0; row < batch->length; row++) {
        for (size_t column = 0; column < batch->child_count; column++)
            TRY(add_cell(writer, batch, row, column, error));
        if (writer->page.count >= PAGE_ROWS * batch->child_count)
            TRY(write_page(writer, error));
    }
    return SERAC_OK;
}

static serac_status write_pages(table_writer *writer, batch_stream *rows, serac_error *error)
{
    size_t column_count = rows->type->field_count;
    TRY_ALLOC(writer->widths = arena_new(&writer->arena, size_t, column_count), error);
    TRY_ALLOC(writer->heading = arena_new(&writer->arena, table_cell, column_count), error);
    for (size_t i = 0; i < column_count; i++)
        TRY(make_cell(writer, &writer->arena, i, slice_from_string(rows->type->fields[i].name), &writer->heading[i],
                      error));
    TRY(stream_for_each(rows, add_batch, writer, error));
    return write_page(writer, error);
}

static serac_status write_table(destination *to, batch_stream *rows, bool continued, serac_error *error)
{
    (void)continued;
    bool cuts = to->is_terminal && rows->type->field_count > 1;
    table_writer writer = {.to = to, .type = rows->type, .max_cell_width = cuts ? TERMINAL_CELL_WIDTH : SIZE_MAX};
    serac_status status = write_pages(&writer, rows, error);
    buffer_free(&writer.text);
    buffer_free(&writer.scratch);
    arena_free(&writer.page_arena);
    arena_free(&writer.arena);
    return status;
}

const output_format table_format = {.name = "table", .write = write_table};
