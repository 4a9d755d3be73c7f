/* CSV and JSON files, read as a load reads them: once to infer types, and once more in those types. The first byte
 * chooses the options. Inferred types must hold every value, so none may be a misfit in the second reading. */
#include "arrow/value_text.h"
#include "fuzz/fuzz.h"
#include "fuzz/input_file.h"
#include "text/convert/infer.h"
#include "text/records.h"

typedef struct reading {
    const data_type *type;
    size_t rows;
    size_t misfits;
} reading;

static serac_status take_rows(void *argument, vector *rows, serac_error *error)
{
    (void)error;
    reading *state = argument;
    arena scratch = {0};
    value row;
    for (size_t i = 0; i < rows->length && vector_value(&scratch, rows, i, &row); i++)
        (void)value_text(state->type, &row);
    arena_free(&scratch);
    state->rows += rows->length;
    return SERAC_OK;
}

static serac_status take_bad_row(void *argument, const bad_row *row, serac_error *error)
{
    (void)error;
    reading *state = argument;
    state->rows++;
    state->misfits += text_starts_with(row->reason, "column ") && strstr(row->reason, ": '") &&
                      !memchr(row->record.data, '\'', row->record.size) &&
                      !memchr(row->record.data, '\\', row->record.size);
    return SERAC_OK;
}

static bool read_file(text_file *file, arena *arena, text_column *root, bool observes, reading *state)
{
    *state = (reading){root->type};
    text_batch batch = {file->options, NULL, observes, true, take_rows, take_bad_row, state};
    text_chunk chunk = {0};
    bool is_sound = (batch.root = text_column_copy(&batch.arena, root)) != NULL;
    while (is_sound && (is_sound = text_file_next(file, &chunk, NULL) == SERAC_OK) && chunk.first_line)
        is_sound = text_read_chunk(&batch, file, &chunk, NULL) == SERAC_OK;
    is_sound = is_sound && text_column_merge(arena, root, batch.root);
    text_batch_free(&batch);
    buffer_free(&chunk.text);
    return is_sound;
}

/* A column for each kind, named by a letter from "a" on. */
static const data_type *every_type(arena *arena)
{
    field *fields = arena_new(arena, field, TYPE_MAP + 1);
    data_type *types = arena_new(arena, data_type, TYPE_MAP + 1);
    if (!fields || !types)
        abort();
    for (type_kind kind = TYPE_UNKNOWN; kind <= TYPE_MAP; kind++) {
        types[kind] =
            (data_type){kind, kind == TYPE_DECIMAL ? 20 : 0, kind == TYPE_DECIMAL ? 2 : 0, kind == TYPE_FIXED ? 2 : 0};
        fields[kind] = (field){(int32_t)kind + 1, arena_printf(arena, "%c", 'a' + kind), &types[kind]};
    }
    types[TYPE_STRUCT] = (data_type){TYPE_STRUCT, .fields = fields + TYPE_INT, .field_count = 3};
    types[TYPE_LIST] = (data_type){TYPE_LIST, .fields = fields + TYPE_STRUCT, .field_count = 1};
    types[TYPE_MAP] = (data_type){TYPE_MAP, .fields = fields + TYPE_STRUCT, .field_count = 2};
    return type_nested(arena, TYPE_STRUCT, fields, TYPE_MAP + 1);
}

/* Where the cutter ends a chunk, the reader must end a record, whatever follows. */
static void check_cuts(const csv_syntax *syntax, slice text)
{
    arena scratch = {0};
    uint8_t *copy = cell_room(&scratch, text.size);
    if (!copy)
        abort();
    memcpy(copy, text.data, text.size);
    const uint8_t *cut = copy + csv_whole_records(syntax, slice_of(copy, text.size * 2 / 3));
    csv_record record = {.next = copy};
    while (record.next < cut)
        csv_read_record(syntax, record.next, copy + text.size, &scratch, &record);
    if (record.next != cut)
        abort();
    arena_free(&scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    arena arena = {0};
    slice text = slice_of(data + 1, size - 1);
    text_options options = {.quoting = data[0] % 5, .no_header = data[0] & 0x20, .trim = data[0] & 0x40};
    const data_type *table = data[0] & 0x80 ? every_type(&arena) : NULL;
    fuzzed_file input = fuzzed_file_of(text);
    text_file file = {input.io,
                      input.location,
                      "input",
                      .size = (int64_t)text.size,
                      .options = &options,
                      .table = table,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .kept_lock = PTHREAD_MUTEX_INITIALIZER};
    text_column *root = text_column_new_root(&arena, table, NULL);
    reading first;
    reading second;
    if (root && read_file(&file, &arena, root, true, &first) &&
        infer_types(&(inference){&arena, &options, true}, root, NULL) == SERAC_OK) {
        text_file_rewind(&file);
        if (!read_file(&file, &arena, root, false, &second) || second.rows != first.rows ||
            (!table && second.misfits > 0))
            abort();
    }
    if (file.has_layout && file.format != TEXT_JSON)
        check_cuts(&file.csv.syntax, text);
    text_file_free(&file);
    close(input.descriptor);
    arena_free(&arena);
    return 0;
}
