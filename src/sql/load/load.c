#include "sql/load/load.h"

#include <float.h>

#include "arrow/builder.h"
#include "arrow/conform.h"
#include "base/text.h"
#include "sql/load/columns.h"
#include "sql/load/text_file.h"
#include "sql/local_files.h"
#include "sql/types.h"
#include "table/load/load_source.h"
#include "text/formula.h"

typedef struct loaded_file {
    text_file text;
    const data_type *type; /* the file's columns, then the keys of its folders, as they were decided */
    text_column **columns; /* for each of those; NULL where JSON gives the type */
    size_t column_count;
} loaded_file;

typedef struct text_load {
    sql_statement statement;
    const text_options *options;
    const data_type *table; /* the row type, when the table exists */
    LIST(loaded_file) files;
    text_column_list columns;

    /* While a file is read. */
    const loaded_file *file;
    uint64_t row_count;
    const conform_plan *plan;
    data_writer *writer;
    arena scratch;
} text_load;

static serac_status read_file(text_load *load, const loaded_file *file, batch_visitor *visit, serac_error *error)
{
    load->file = file;
    load->row_count = 0;
    return error_prefix(error, (file->text.is_json ? json_file_read : csv_file_read)(&file->text, visit, load, error),
                        "%s", file->text.source->location);
}

/* False for a null. */
static bool cell_text(const loaded_file *file, const vector *batch, size_t column, size_t row, slice *text)
{
    if (column >= batch->child_count) {
        const char *folder = file->text.source->folder_values.items[column - batch->child_count].value;
        *text = slice_from_string(folder);
        return strcmp(folder, HIVE_NULL_PARTITION) != 0;
    }
    if (vector_is_null(batch->children[column], row))
        return false;
    *text = vector_bytes(batch->children[column], row);
    if (file->text.space_after_delimiter && column > 0 && text->size > 0 && text->data[0] == ' ')
        *text = slice_of(text->data + 1, text->size - 1);
    if (!file->text.is_json && !file->text.keep_apostrophes)
        *text = formula_unescape(*text);
    return text->size > 0 || file->text.is_json;
}

/* ---- The first reading. */

static serac_status observe_batch(void *argument, vector *batch, serac_error *error)
{
    text_load *load = argument;
    const loaded_file *file = load->file;
    for (size_t i = 0; i < file->column_count; i++) {
        text_column *column = file->columns[i];
        slice text;
        for (size_t row = 0; column && row < batch->length && text_column_is_open(column); row++) {
            if (cell_text(file, batch, i, row, &text))
                TRY_ALLOC(text_column_observe(load->statement.arena, column, cell_trim(text),
                                              file->text.source->location, load->row_count + row + 1),
                          error);
        }
    }
    load->row_count += batch->length;
    return SERAC_OK;
}

/* The type that the user gave a column, else the table's, else NULL. */
static serac_status given_type(text_load *load, const char *name, const data_type **type, serac_error *error)
{
    ptrdiff_t position = load->table ? type_find_name(load->table, name) : -1;
    *type = position < 0 ? NULL : load->table->fields[position].type;
    if (*type && (*type)->kind >= TYPE_VARIANT)
        return fail(error, SERAC_UNSUPPORTED, "text cannot be loaded into the column %s, which is a %s", name,
                    type_kind_name((*type)->kind));
    const char *spelling = properties_get(&load->options->column_types, name, NULL);
    if (!spelling)
        return SERAC_OK;
    TRY(sql_type_from_text(load->statement.arena, spelling, false, type, error));
    return (*type)->kind < TYPE_VARIANT ? SERAC_OK
                                        : fail(error, SERAC_UNSUPPORTED, "%s must have a primitive type", name);
}

static serac_status find_column(text_load *load, const char *name, bool is_json, text_column **column,
                                serac_error *error)
{
    for (size_t i = 0; i < load->columns.count; i++) {
        *column = load->columns.items[i];
        if (text_is_word(slice_from_string(name), (*column)->name))
            return SERAC_OK;
    }
    TRY_ALLOC(*column = arena_new(load->statement.arena, text_column, 1), error);
    **column = (text_column){name, .is_json = is_json, .readings = READS_ANY_WAY};
    TRY_ALLOC(list_push(load->statement.arena, &load->columns, *column), error);
    return given_type(load, name, &(*column)->type, error);
}

static const char *column_name(const loaded_file *file, size_t column)
{
    size_t own = file->text.type->field_count;
    return column < own ? file->text.type->fields[column].name
                        : file->text.source->folder_values.items[column - own].key;
}

static serac_status open_file(text_load *load, file_io *io, loaded_file *file, serac_error *error)
{
    text_file *text = &file->text;
    if (!text->compression)
        return fail(error, SERAC_UNSUPPORTED, "text files may be compressed with gzip or zstd only");
    if (text->source->size == 0)
        return fail(error, SERAC_INVALID, "the file is empty");
    TRY(sql_local_path(&load->statement, io, text->source, &text->path, error));
    TRY(text->is_json ? json_file_prepare(&load->statement, load->table, text, error)
                      : csv_file_prepare(&load->statement, load->options, load->table, text, error));

    TRY(source_file_add_outer_values(load->statement.arena, load->table, (source_file *)text->source, error));
    size_t own = text->type->field_count;
    const properties *folders = &text->source->folder_values;
    /* A file that has a folder's key as a column, as pyarrow may write it, needs none of the folders. */
    bool has_keys = folders->count > 0 && type_find_name(text->type, folders->items[0].key) >= 0;
    file->column_count = own + (has_keys ? 0 : folders->count);
    TRY_ALLOC(file->columns = arena_new(load->statement.arena, text_column *, file->column_count), error);
    for (size_t i = 0; i < file->column_count; i++) {
        if (i >= own || text->type->fields[i].type->kind == TYPE_STRING)
            TRY(find_column(load, column_name(file, i), text->is_json && i < own, &file->columns[i], error));
    }
    return SERAC_OK;
}

static serac_status check_given_types(const text_load *load, serac_error *error)
{
    const properties *given = &load->options->column_types;
    for (size_t i = 0; i < given->count; i++) {
        bool used = false;
        for (size_t k = 0; k < load->columns.count; k++)
            used |= strcmp(given->items[i].key, load->columns.items[k]->name) == 0;
        if (!used)
            return fail(error, SERAC_INVALID, "--column names %s, but the files have no such column of text",
                        given->items[i].key);
    }
    return SERAC_OK;
}

static serac_status survey(text_load *load, file_io *io, source_type *types, serac_error *error)
{
    arena *arena = load->statement.arena;
    bool commas_delimit = true;
    for (loaded_file *file = load->files.items; file < load->files.items + load->files.count; file++) {
        TRY(error_prefix(error, open_file(load, io, file, error), "%s", file->text.source->location));
        TRY(read_file(load, file, observe_batch, error));
        commas_delimit &= file->text.delimiter == ',';
    }
    TRY(check_given_types(load, error));
    TRY(text_columns_decide(arena, &load->columns, load->options, commas_delimit, error));
    for (size_t k = 0; k < load->files.count; k++) {
        loaded_file *file = &load->files.items[k];
        field *fields;
        TRY_ALLOC(fields = arena_new(arena, field, file->column_count), error);
        for (size_t i = 0; i < file->column_count; i++)
            fields[i] = (field){FIELD_NO_ID, column_name(file, i),
                                file->columns[i] ? file->columns[i]->type : file->text.type->fields[i].type};
        TRY_ALLOC(file->type = type_nested(arena, TYPE_STRUCT, fields, file->column_count), error);
        types[k] = (source_type){file->type, file->text.source->location};
    }
    return SERAC_OK;
}

/* ---- The second reading. */

/* Of a number, from its first that is not zero. */
static size_t count_digits(slice text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size && text.data[i] != 'e'; i++)
        count += text.data[i] >= (count ? '0' : '1') && text.data[i] <= '9';
    return count;
}

static serac_status parse_cell(text_load *load, size_t index, slice text, value *item, serac_error *error)
{
    const text_column *column = load->file->columns[index];
    if (column->type->kind == TYPE_STRING) {
        *item = VALUE_BYTES(load->options->trim ? cell_trim(text) : text);
        return SERAC_OK;
    }
    text = cell_trim(text);
    if (cell_is_missing(text))
        return SERAC_OK;
    TRY(cell_parse(&load->scratch, column->type, column->style, text, item, error));
    const data_type *json = load->file->text.json_type;
    bool was_double = json && index < json->field_count && json->fields[index].type->kind == TYPE_DOUBLE;
    if (was_double && column->type->kind == TYPE_DECIMAL && count_digits(text) > DBL_DIG)
        return fail(error, SERAC_INVALID, "the number near %.*s may have lost digits: write it as a JSON string",
                    SLICE_ARGS(text));
    return SERAC_OK;
}

static serac_status parse_cells(text_load *load, const vector *batch, size_t index, builder *out, serac_error *error)
{
    for (size_t row = 0; row < batch->length; row++) {
        slice text;
        value item = VALUE_NULL;
        serac_status status =
            cell_text(load->file, batch, index, row, &text) ? parse_cell(load, index, text, &item, error) : SERAC_OK;
        if (status != SERAC_OK)
            return error_prefix(error, status, "row %" PRIu64 ", column %s", load->row_count + row + 1,
                                load->file->columns[index]->name);
        builder_append(out, item);
    }
    return SERAC_OK;
}

static serac_status parse_batch(text_load *load, vector *batch, vector *parsed, serac_error *error)
{
    for (size_t i = 0; i < parsed->child_count; i++) {
        if (!load->file->columns[i]) {
            parsed->children[i] = vector_retain(batch->children[i]);
            continue;
        }
        builder out;
        serac_status status = builder_init(&out, load->file->columns[i]->type, error);
        if (status == SERAC_OK)
            status = parse_cells(load, batch, i, &out, error);
        if (status == SERAC_OK)
            status = builder_finish(&out, &parsed->children[i], error);
        builder_free(&out);
        arena_reset(&load->scratch);
        TRY(status);
    }
    return SERAC_OK;
}

static serac_status write_batch(void *argument, vector *batch, serac_error *error)
{
    text_load *load = argument;
    vector *parsed;
    vector *fitted = NULL;
    TRY_ALLOC(parsed = vector_new_batch(load->file->column_count, batch->length), error);
    serac_status status = parse_batch(load, batch, parsed, error);
    if (status == SERAC_OK)
        status = conform_batch(load->plan, parsed, load->row_count, &fitted, error);
    if (status == SERAC_OK)
        status = data_writer_feed(load->writer, fitted, error);
    vector_release(fitted);
    vector_release(parsed);
    load->row_count += batch->length;
    return status;
}

static serac_status write_files(void *argument, const data_type *row_type, data_writer *writer, serac_error *error)
{
    text_load *load = argument;
    load->writer = writer;
    for (size_t i = 0; i < load->files.count; i++) {
        const loaded_file *file = &load->files.items[i];
        TRY(error_prefix(error, conform_prepare(load->statement.arena, file->type, row_type, &load->plan, error), "%s",
                         file->text.source->location));
        TRY(read_file(load, file, write_batch, error));
        context_progress(load->statement.context, "Loading", i + 1, load->files.count);
    }
    return SERAC_OK;
}

/* Leaves the load without files when they are not text. */
static serac_status find_files(text_load *load, file_io *io, const char *const *sources, size_t count,
                               serac_error *error)
{
    const char *other = NULL;
    for (size_t i = 0; i < count; i++) {
        source_file_list found = {0};
        if (!load->options->format && text_ends_with(sources[i], ".parquet"))
            other = sources[i];
        else
            TRY(source_files_find(load->statement.arena, io, sources[i], &found, error));
        for (size_t k = 0; k < found.count; k++) {
            loaded_file file = {0};
            if (text_file_recognize(&found.items[k], load->options, &file.text))
                TRY_ALLOC(list_push(load->statement.arena, &load->files, file), error);
            else
                other = found.items[k].location;
        }
    }
    if (other && load->files.count > 0)
        return fail(error, SERAC_INVALID, "%s is a text file and %s is not: load them one after the other",
                    load->files.items[0].text.source->location, other);
    return SERAC_OK;
}

static serac_status load_text(text_load *load, serac_catalog *catalog, table_name name, const load_options *options,
                              load_result *result, serac_error *error)
{
    const loaded_table *table = NULL;
    serac_status status = catalog_load_table(catalog, name, &table, error);
    if (status != SERAC_OK && status != SERAC_NOT_FOUND)
        return status;
    bool is_copied = !table || (load->table = type_copy(load->statement.arena, table->metadata->schema->type));
    loaded_table_release(table);
    source_type *types = arena_new(load->statement.arena, source_type, load->files.count);
    TRY_ALLOC(is_copied && types, error);
    TRY(survey(load, catalog_io(catalog), types, error));
    return table_load_source(catalog, name, &(load_source){types, load->files.count, write_files, load}, options,
                             result, error);
}

serac_status sql_load_files(serac_catalog *catalog, table_name name, const char *const *sources, size_t source_count,
                            const load_options *options, const text_options *text, load_result *result,
                            serac_error *error)
{
    text_load load = {{.context = catalog_context(catalog), .arena = &load.statement.memory}, text};
    serac_status status = find_files(&load, catalog_io(catalog), sources, source_count, error);
    if (status == SERAC_OK && load.files.count > 0)
        status = load_text(&load, catalog, name, options, result, error);
    else if (status == SERAC_OK)
        status = table_load_files(catalog, name, sources, source_count, options, result, error);
    arena_free(&load.scratch);
    sql_statement_free(&load.statement);
    return status;
}
