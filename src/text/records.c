#include "text/records.h"

#include "base/memory.h"

/* Rows of a batch. The nodes of a JSON record take several times the room of a CSV row's cells. */
#define CSV_ROWS 2048
#define JSON_ROWS 512

serac_status chunk_reader_find_column(chunk_reader *reader, const char *name, text_column **column, serac_error *error)
{
    const text_file *file = reader->file;
    const char *refusal;
    TRY(text_batch_find_member(reader->batch, reader->batch->root, slice_from_string(name),
                               (text_place){file->name, file->number}, column, &refusal, error));
    return *column ? SERAC_OK : fail(error, SERAC_INVALID, "%s: column %s %s", file->name, name, refusal);
}

/* A CSV file that has a folder's key as a column, as pyarrow may write it, needs no value from the folder. */
static serac_status add_folder_value(chunk_reader *reader, const property *folder, serac_error *error)
{
    text_batch *batch = reader->batch;
    text_column *column;
    TRY(chunk_reader_find_column(reader, folder->key, &column, error));
    if (column->cells || !folder->value || !folder->value[0])
        return SERAC_OK;
    slice text = slice_from_string(folder->value);
    if (!utf8_is_valid(text) || !utf8_is_valid(slice_from_string(folder->key)))
        return fail(error, SERAC_INVALID, "%s: the name of a folder is not UTF-8", reader->file->name);
    uint8_t *padded = cell_room(&batch->scratch, text.size);
    TRY_ALLOC(padded && (column->cells = arena_new(&batch->scratch, cell, batch->row_count)), error);
    text.data = memcpy(padded, text.data, text.size);
    for (size_t row = 0; row < batch->row_count; row++)
        column->cells[row] = reader->records[row].kind == CELL_VOID ? (cell){0} : cell_of_text(text);
    return SERAC_OK;
}

/* No cell of a row that is already bad is converted or observed. */
static void clear_bad_rows(chunk_reader *reader)
{
    text_batch *batch = reader->batch;
    for (size_t row = 0; batch->bad_count > 0 && row < batch->row_count; row++) {
        if (!batch->rows[row].reason)
            continue;
        reader->records[row] = (cell){0};
        for (size_t i = 0; i < batch->root->members.count; i++) {
            if (batch->root->members.items[i]->cells)
                batch->root->members.items[i]->cells[row] = (cell){0};
        }
    }
}

/* Without such a column every row of a CSV file would be bad, which is a fault of the file. */
static serac_status check_required(const chunk_reader *reader, serac_error *error)
{
    const text_column *root = reader->batch->root;
    for (size_t i = 0; i < root->members.count; i++) {
        const field *stored = root->members.items[i]->stored;
        if (!root->members.items[i]->cells && stored && stored->required && !stored->write_default)
            return fail(error, SERAC_INVALID, "%s: column %s is required, but the file lacks it", reader->file->name,
                        stored->name);
    }
    return SERAC_OK;
}

static serac_status read_batch_of_rows(chunk_reader *reader, serac_error *error)
{
    text_batch *batch = reader->batch;
    const text_file *file = reader->file;
    bool is_json = file->format == TEXT_JSON;
    TRY(context_check(io_context(file->io), error));
    TRY(text_batch_begin(batch, MIN(is_json ? JSON_ROWS : CSV_ROWS, BATCH_CELLS * 16 / (file->csv.names.count + 1)),
                         &reader->capacity, error));
    TRY_ALLOC(reader->records = arena_alloc(&batch->scratch, reader->capacity * sizeof(cell)), error);
    TRY((is_json ? json_read_batch : csv_read_batch)(reader, error));
    clear_bad_rows(reader);
    for (size_t i = 0; i < file->folder_values.count; i++)
        TRY(add_folder_value(reader, &file->folder_values.items[i], error));
    if (!is_json)
        TRY(check_required(reader, error));
    return text_batch_end(batch, reader->records, error);
}

serac_status text_read_chunk(text_batch *batch, const text_file *file, text_chunk *chunk, serac_error *error)
{
    slice text = buffer_slice(&chunk->text);
    chunk_reader reader = {
        batch, file, text.data, text.data + text.size, chunk->first_line, utf8_is_valid(text), chunk->in_array};
    serac_status status;
    do
        status = read_batch_of_rows(&reader, error);
    while (status == SERAC_OK && reader.at < reader.end);
    memory_free((void *)reader.columns);
    return status;
}
