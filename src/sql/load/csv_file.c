/* Delimited text. Its first lines show the delimiter, and its first rows where the header is. */
#include "arrow/select.h"
#include "base/memory.h"
#include "base/text.h"
#include "sql/load/cell.h"
#include "sql/load/text_file.h"
#include "text/formula.h"

#define SAMPLE_LINES 200
#define MAX_TITLE_ROWS 30
#define MAX_COLUMNS 100000

/* Every row is taken as it comes. No cell is the null string, so only a cell that a row lacks is null. */
#define READER_OPTIONS                                                                                                 \
    ", auto_detect = false, header = false, strict_mode = false, null_padding = true, parallel = false, "              \
    "nullstr = '\x02', max_line_size = 8388608, buffer_size = 16777216"

static serac_status read_first_batch(sql_query *query, vector **batch, serac_error *error)
{
    batch_stream *rows;
    TRY(sql_query_run(query, &rows, error));
    serac_status status = stream_next(rows, batch, error);
    stream_close(rows);
    TRY(status);
    return *batch ? SERAC_OK : fail(error, SERAC_INVALID, "the file is empty");
}

static slice cell_at(const vector *batch, size_t row, size_t cell)
{
    const vector *column = batch->children[cell];
    return vector_is_null(column, row) ? slice_from_string("") : cell_trim(vector_bytes(column, row));
}

/* ---- The delimiter. */

/* How many records of the sample have the commonest number of delimiters other than none, and the most that any has. */
typedef struct delimiter_fit {
    size_t agreeing;
    size_t common;
    size_t most;
} delimiter_fit;

static delimiter_fit fit_delimiter(const vector *lines, char delimiter)
{
    size_t counts[SAMPLE_LINES + 1] = {0};
    size_t records = 0;
    bool quoted = false;
    for (size_t row = 0; row < MIN(lines->length, SAMPLE_LINES); row++) {
        slice line = vector_is_null(lines->children[0], row) ? (slice){0} : vector_bytes(lines->children[0], row);
        for (size_t i = 0; i < line.size; i++) {
            /* A quote in the middle of a cell, as in 5" nail, opens nothing. */
            if (line.data[i] == '"' &&
                (quoted || i == 0 || strchr((char[]){delimiter, ' ', '"', '\0'}, line.data[i - 1])))
                quoted = !quoted;
            counts[records] += !quoted && line.data[i] == (uint8_t)delimiter;
        }
        records += !quoted;
    }
    delimiter_fit fit = {0};
    for (size_t i = 0; i <= records; i++) {
        size_t agreeing = 0;
        for (size_t k = 0; k <= records; k++)
            agreeing += counts[i] > 0 && counts[k] == counts[i];
        if (agreeing > fit.agreeing || (agreeing == fit.agreeing && counts[i] > fit.common))
            fit = (delimiter_fit){agreeing, counts[i], fit.most};
        fit.most = MAX(fit.most, counts[i]);
    }
    return fit;
}

static void choose_delimiter(const vector *lines, text_file *file)
{
    slice first = cell_at(lines, 0, 0);
    if (!file->delimiter && first.size == 5 && text_is_word(slice_of(first.data, 4), "sep="))
        file->delimiter = (char)first.data[4];
    size_t filled = 0;
    for (size_t row = 0; row < MIN(lines->length, SAMPLE_LINES); row++)
        filled += cell_at(lines, row, 0).size > 0;

    char best = file->delimiter ? file->delimiter : ',';
    delimiter_fit best_fit = fit_delimiter(lines, best);
    for (const char *other = file->delimiter ? "" : ";\t|"; *other; other++) {
        delimiter_fit fit = fit_delimiter(lines, *other);
        bool is_better =
            fit.agreeing > best_fit.agreeing || (fit.agreeing == best_fit.agreeing && fit.common > best_fit.common);
        /* In a file of one column, a few lines with a semicolon do not make it the delimiter. */
        if (is_better && (fit.agreeing * 2 > filled || memchr(first.data, *other, first.size))) {
            best = *other;
            best_fit = fit;
        }
    }
    file->delimiter = best;
    file->width = best_fit.most + 2;
}

static serac_status build_query(sql_statement *statement, text_file *file, serac_error *error)
{
    sql_query *query;
    vector *lines;
    TRY(sql_query_new(statement, &query, error));
    buffer_append_string(&query->text, "FROM ");
    text_file_append_call(&query->text, "read_csv", file);
    buffer_printf(&query->text,
                  READER_OPTIONS ", delim = '\x01', quote = '', escape = '', columns = {line: 'VARCHAR'}) LIMIT %d",
                  SAMPLE_LINES);
    TRY(read_first_batch(query, &lines, error));
    choose_delimiter(lines, file);
    vector_release(lines);
    if (file->width > MAX_COLUMNS)
        return fail(error, SERAC_LIMIT, "a file may have %d columns at most", MAX_COLUMNS);

    TRY(sql_query_new(statement, &file->query, error));
    buffer *text = &file->query->text;
    buffer_append_string(text, "FROM ");
    text_file_append_call(text, "read_csv", file);
    buffer_append_string(text, READER_OPTIONS ", quote = '\"', escape = '\"', delim = ");
    sql_append_string(text, slice_of(&file->delimiter, 1));
    for (size_t i = 0; i < file->width; i++)
        buffer_printf(text, "%sc%zu: 'VARCHAR'", i ? ", " : ", columns = {", i);
    buffer_append_string(text, "})");
    return SERAC_OK;
}

/* ---- The header. */

typedef struct row_shape {
    size_t filled; /* cells with text */
    size_t typed;  /* of them, numbers and dates */
    size_t known;  /* of them, names of the table's columns */
} row_shape;

static row_shape shape_of(const vector *sample, size_t row, const data_type *table)
{
    row_shape shape = {0};
    for (size_t i = 0; i < sample->child_count; i++) {
        slice text = cell_at(sample, row, i);
        shape.filled += text.size > 0;
        shape.typed += cell_readings(text) != 0;
        for (size_t k = 0; table && k < table->field_count && shape.known <= i; k++)
            shape.known += text_is_word(text, table->fields[k].name);
    }
    return shape;
}

/* The first row that names most of the table's columns, or SIZE_MAX. */
static size_t find_known_header(const vector *sample, const data_type *table)
{
    size_t best = SIZE_MAX;
    size_t most_known = 0;
    for (size_t row = 0; table && row < MIN(sample->length, MAX_TITLE_ROWS); row++) {
        row_shape shape = shape_of(sample, row, table);
        if (shape.known > most_known && shape.known * 2 > shape.filled) {
            best = row;
            most_known = shape.known;
        }
    }
    return best;
}

/* The first row that is more than half full, unless it is a "key, value" line or the names of groups of columns, with a
 * full row of words below it. */
static size_t find_header(const vector *sample, const data_type *table)
{
    size_t known = find_known_header(sample, table);
    if (known != SIZE_MAX)
        return known;
    size_t count = MIN(sample->length, SAMPLE_LINES);
    size_t widest = 0;
    for (size_t row = 0; row < count; row++)
        widest = MAX(widest, shape_of(sample, row, NULL).filled);
    size_t first = 0;
    while (first + 1 < count && shape_of(sample, first, NULL).filled * 2 <= widest)
        first++;
    /* pandas leaves the name of its index empty. */
    size_t full = first;
    while (full < count && shape_of(sample, full, NULL).filled + (cell_at(sample, full, 0).size == 0) < widest)
        full++;
    bool heads_data = full + 1 < count && full < MAX_TITLE_ROWS && shape_of(sample, full, NULL).typed == 0 &&
                      shape_of(sample, full + 1, NULL).typed > 0;
    return heads_data ? full : first;
}

static bool has_values(const vector *sample, size_t first_row, size_t cell)
{
    for (size_t row = first_row; row < sample->length; row++) {
        if (cell_at(sample, row, cell).size > 0)
            return true;
    }
    return false;
}

/* A column with neither a name nor values, as a delimiter at the end of each line makes, is none. */
static serac_status name_columns(arena *arena, const vector *sample, size_t header, bool no_header,
                                 const data_type *table, text_file *file, serac_error *error)
{
    LIST(field) columns = {0};
    TRY_ALLOC(file->cells = arena_new(arena, size_t, file->width), error);
    file->space_after_delimiter = !vector_is_null(sample->children[1], header) &&
                                  slice_starts_with(vector_bytes(sample->children[1], header), slice_from_string(" "));
    for (size_t i = 0; i < file->width && !vector_is_null(sample->children[i], header); i++) {
        slice text = no_header ? (slice){0} : cell_at(sample, header, i);
        text = file->keep_apostrophes ? text : formula_unescape(text);
        bool is_known = no_header && table && i < table->field_count;
        if (text.size == 0 && !is_known && !has_values(sample, file->skipped_rows, i))
            continue;
        const char *name = text.size ? arena_string(arena, text) : arena_printf(arena, "column%zu", i + 1);
        TRY_ALLOC(name = is_known ? table->fields[i].name : name, error);
        for (size_t k = 0; k < columns.count; k++) {
            if (text_is_word(slice_from_string(name), columns.items[k].name))
                return fail(error, SERAC_INVALID, "the header has the column %s twice", name);
        }
        file->cells[columns.count] = i;
        file->header_width = i + 1;
        TRY_ALLOC(list_push(arena, &columns, (field){FIELD_NO_ID, name, type_of(TYPE_STRING)}), error);
    }
    if (columns.count == 0)
        return fail(error, SERAC_INVALID, "the file has no columns");
    TRY_ALLOC(file->type = type_nested(arena, TYPE_STRUCT, columns.items, columns.count), error);
    return SERAC_OK;
}

static serac_status read_header(sql_statement *statement, const text_options *options, const data_type *table,
                                const vector *sample, text_file *file, serac_error *error)
{
    size_t header =
        options->has_skip_rows || options->no_header ? (size_t)options->skip_rows : find_header(sample, table);
    if (header >= sample->length)
        return fail(error, SERAC_INVALID, "there is no header after %zu rows", header);
    row_shape shape = shape_of(sample, header, table);
    if (!options->has_skip_rows && !options->no_header && shape.known == 0 && cell_readings(cell_at(sample, header, 0)))
        return fail(error, SERAC_INVALID,
                    "the first row starts with %.*s, so it seems to be data: add a header, or give --no-header, or "
                    "--skip-rows 0 if it is the header",
                    SLICE_ARGS(cell_at(sample, header, 0)));
    file->skipped_rows = header + !options->no_header;
    if (header > 0 && !options->has_skip_rows && options->note) {
        const char *note = arena_printf(statement->arena, "%s: passed over %zu row%s above the header",
                                        file->source->location, header, sql_plural((int64_t)header));
        TRY_ALLOC(note, error);
        options->note(options->note_argument, note);
    }
    return name_columns(statement->arena, sample, header, options->no_header, table, file, error);
}

serac_status csv_file_prepare(sql_statement *statement, const text_options *options, const data_type *table,
                              text_file *file, serac_error *error)
{
    if (options->delimiter)
        file->delimiter = options->delimiter;
    vector *sample;
    TRY(build_query(statement, file, error));
    TRY(read_first_batch(file->query, &sample, error));
    serac_status status = read_header(statement, options, table, sample, file, error);
    vector_release(sample);
    return status;
}

/* ---- The rows. */

typedef struct csv_reader {
    const text_file *file;
    batch_visitor *visit;
    void *argument;
    size_t rows_seen;
    uint64_t rows_given;
} csv_reader;

static serac_status check_row(csv_reader *reader, const vector *batch, size_t row, bool *keep, serac_error *error)
{
    const text_file *file = reader->file;
    *keep = false;
    if (reader->rows_seen++ < file->skipped_rows)
        return SERAC_OK;
    for (size_t i = 0; i < file->width && !*keep; i++)
        *keep = cell_at(batch, row, i).size > 0;
    if (!*keep)
        return SERAC_OK;
    reader->rows_given++;
    if (vector_is_null(batch->children[file->header_width - 1], row))
        return fail(error, SERAC_INVALID, "row %" PRIu64 ", which starts with '%.*s', has fewer than %zu cells",
                    reader->rows_given, SLICE_ARGS(utf8_prefix(cell_at(batch, row, 0), 40)), file->header_width);
    /* Mostly, the columns are all cells but the last. */
    size_t count = file->type->field_count;
    for (size_t i = count == file->header_width ? count : 0, column = i; i < file->width; i++) {
        if (column < count && file->cells[column] == i)
            column++;
        else if (cell_at(batch, row, i).size > 0)
            return fail(error, SERAC_INVALID,
                        "row %" PRIu64 " has '%.*s' in cell %zu, for which the header has no name", reader->rows_given,
                        SLICE_ARGS(utf8_prefix(cell_at(batch, row, i), 40)), i + 1);
    }
    return SERAC_OK;
}

static serac_status select_rows(csv_reader *reader, vector *batch, uint8_t *keep, vector *columns, serac_error *error)
{
    for (size_t row = 0; row < batch->length; row++) {
        bool kept;
        TRY(check_row(reader, batch, row, &kept, error));
        bitmap_set(keep, row, kept);
    }
    columns->length = bitmap_count(keep, batch->length);
    for (size_t i = 0; i < columns->child_count; i++)
        TRY(vector_filter(batch->children[reader->file->cells[i]], keep, &columns->children[i], error));
    return columns->length ? reader->visit(reader->argument, columns, error) : SERAC_OK;
}

static serac_status visit_cells(void *argument, vector *batch, serac_error *error)
{
    csv_reader *reader = argument;
    uint8_t *keep = memory_zeroed(bitmap_size(batch->length), 1);
    vector *columns = vector_new_batch(reader->file->type->field_count, 0);
    serac_status status = keep && columns ? select_rows(reader, batch, keep, columns, error) : fail_no_memory(error);
    vector_release(columns);
    memory_free(keep);
    return status;
}

serac_status csv_file_read(const text_file *file, batch_visitor *visit, void *argument, serac_error *error)
{
    batch_stream *rows;
    TRY(sql_query_run(file->query, &rows, error));
    return stream_consume(rows, visit_cells, &(csv_reader){file, visit, argument}, error);
}
