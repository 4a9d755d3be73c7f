/* The records of a JSON file as objects on the tape. */
#include "text/byte_scan.h"
#include "text/json_syntax.h"
#include "text/records.h"

/* A batch of long records ends early, so that its nodes take little memory. */
#define BATCH_NODES 32768

static bool has_room(const chunk_reader *reader)
{
    const text_batch *batch = reader->batch;
    return reader->at < reader->end && batch->row_count < reader->capacity && batch->tape.nodes.count < BATCH_NODES;
}

static serac_status add_record(chunk_reader *reader, slice text, size_t root, serac_error *error)
{
    text_batch *batch = reader->batch;
    cell record = cell_of_node(&batch->tape, &batch->tape.nodes.items[root]);
    TRY(chunk_reader_add_row(reader, text, record, error));
    if (record.kind == CELL_OBJECT)
        return SERAC_OK;
    return text_batch_reject(batch, batch->row_count - 1, error, "a record must be a JSON object");
}

/* A zero byte in place of the newline keeps the parser to the line. Several records may share it. */
static serac_status read_from_line(chunk_reader *reader, const uint8_t *line_end, serac_error *error)
{
    text_batch *batch = reader->batch;
    const uint8_t *start = reader->at;
    size_t root = batch->tape.nodes.count;
    serac_error cause;
    serac_status status = tape_append(&batch->tape, &batch->scratch, &reader->at, &cause);
    if (status != SERAC_OK && status != SERAC_INVALID)
        return error_copy(error, &cause);
    if (status == SERAC_OK && (reader->at == line_end || *reader->at == '{'))
        return add_record(reader, slice_of(start, (size_t)(reader->at - start)), root, error);
    if (status == SERAC_OK)
        error_set(&cause, SERAC_INVALID, "invalid JSON at byte %td", reader->at - start + 1);
    reader->at = line_end;
    TRY(chunk_reader_add_row(reader, slice_of(start, (size_t)(line_end - start)), (cell){0}, error));
    return text_batch_reject(batch, batch->row_count - 1, error, "%s", cause.message);
}

static serac_status read_lines(chunk_reader *reader, serac_error *error)
{
    while (has_room(reader)) {
        uint8_t *line_end = reader->line_end;
        if (!line_end) {
            line_end = memchr(reader->at, '\n', (size_t)(reader->end - reader->at));
            line_end = line_end ? line_end : (uint8_t *)reader->end;
            *line_end = 0;
        }
        if ((reader->at = json_skip_spaces(reader->at)) < line_end)
            TRY(read_from_line(reader, line_end, error));
        reader->line_end = reader->at < line_end ? line_end : NULL;
        if (reader->at == line_end && line_end < reader->end) {
            reader->at++;
            reader->line++;
        }
    }
    return SERAC_OK;
}

static void move_to(chunk_reader *reader, const uint8_t *at)
{
    reader->line += scan_count(slice_of(reader->at, (size_t)(at - reader->at)), '\n');
    reader->at = at;
}

/* Nothing shows where the next record starts after a fault in the syntax, so that ends the load. */
static serac_status read_values(chunk_reader *reader, serac_error *error)
{
    text_batch *batch = reader->batch;
    while (has_room(reader)) {
        const uint8_t *start = json_skip_spaces(reader->at);
        bool is_bracket = *start == (reader->in_array ? ']' : '[');
        bool is_between = is_bracket || (reader->in_array && *start == ',');
        move_to(reader, start + is_between);
        reader->in_array ^= is_bracket;
        if (is_between || start == reader->end)
            continue;
        size_t root = batch->tape.nodes.count;
        const uint8_t *after = start;
        serac_status status = tape_append(&batch->tape, &batch->scratch, &after, error);
        if (status != SERAC_OK) {
            move_to(reader, after);
            if (!reader->is_utf8)
                error_set(error, status, NOT_UTF8);
            return error_prefix(error, status, "%s: line %" PRIu64, reader->file->name, reader->line);
        }
        TRY(add_record(reader, slice_of(start, (size_t)(after - start)), root, error));
        move_to(reader, after);
    }
    return SERAC_OK;
}

serac_status json_read_batch(chunk_reader *reader, serac_error *error)
{
    return (reader->file->has_lines ? read_lines : read_values)(reader, error);
}
