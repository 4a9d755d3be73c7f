/* Reads one file, a group at a time. Where fetching ahead pays, many batches are sifted before any is completed, so
 * that the pages they need can be requested together. */
#include "data/file_reader.h"

#include "base/memory.h"
#include "data/sieve.h"

/* How much the sifted batches of a remote file may hold. */
#define SIFTED_BYTES ((size_t)32 << 20)

typedef struct file_reader {
    batch_stream base;
    file_read read;
    read_counters own_counters;
    format_reader *format;
    file_columns columns;
    size_t next_group;
    row_sieve sieve;
    bool group_is_sifted;
    LIST(sifted_batch) sifted;
    size_t completed; /* of those */
} file_reader;

static serac_status expect_survivors(file_reader *reader, serac_error *error)
{
    row_range_list rows = {0};
    TRY_ALLOC(list_reserve(NULL, &rows, reader->sifted.count), error);
    for (; rows.count < reader->sifted.count; rows.count++) {
        const row_selection *selection = &reader->sifted.items[rows.count].rows;
        int64_t first = selection->rows ? selection->rows[0] : 0;
        int64_t last = selection->rows ? selection->rows[selection->selected - 1] : (int64_t)selection->count - 1;
        rows.items[rows.count] = (row_range){selection->first + first, last - first + 1};
    }
    serac_status status =
        reader->sieve.group->expect(reader->sieve.group, reader->columns.output_positions, &rows, error);
    memory_free(rows.items);
    return status;
}

static bool looks_ahead(const file_reader *reader)
{
    return reader->sieve.group->expect && !expression_is_true(reader->sieve.group->residual);
}

/* Sifts until there are batches to complete, or the group ends. */
static serac_status sift_ahead(file_reader *reader, serac_error *error)
{
    reader->sifted.count = reader->completed = 0;
    for (size_t bytes = 0; !reader->sifted.count || (looks_ahead(reader) && bytes < SIFTED_BYTES);) {
        row_range rows;
        TRY(context_check(io_context(reader->read.io), error));
        TRY(reader->sieve.group->next(reader->sieve.group, &rows, error));
        if ((reader->group_is_sifted = rows.count == 0))
            break;
        TRY_ALLOC(list_push(NULL, &reader->sifted, (sifted_batch){0}), error);
        sifted_batch *batch = &reader->sifted.items[reader->sifted.count - 1];
        TRY(sieve_sift(&reader->sieve, rows, batch, error));
        if (batch->rows.selected) {
            bytes += sifted_batch_memory(batch);
        } else {
            sifted_batch_release(batch);
            reader->sifted.count--;
        }
    }
    return looks_ahead(reader) && reader->sifted.count ? expect_survivors(reader, error) : SERAC_OK;
}

/* Passes over the groups of other splits. */
static bool has_next_group(file_reader *reader)
{
    for (; reader->next_group < reader->format->group_count; reader->next_group++) {
        int64_t offset = reader->format->group_offsets[reader->next_group];
        if (offset >= reader->read.start && offset < reader->read.end)
            return true;
    }
    return false;
}

/* Leaves the sieve's group NULL at the end of the split. */
static serac_status open_next_group(file_reader *reader, serac_error *error)
{
    sieve_free(&reader->sieve);
    while (!reader->sieve.group && has_next_group(reader)) {
        size_t index = reader->next_group++;
        TRY(reader->format->open_group(reader->format, index, &reader->columns.request, &reader->sieve.group, error));
        reader->read.counters->row_groups++;
        reader->read.counters->row_groups_skipped += !reader->sieve.group;
    }
    reader->group_is_sifted = false;
    if (!reader->sieve.group || !reader->sieve.group->expect)
        return SERAC_OK;
    if (expression_is_true(reader->sieve.group->residual))
        TRY(reader->sieve.group->expect(reader->sieve.group, reader->columns.output_positions, NULL, error));
    return reader->sieve.group->expect(reader->sieve.group, reader->columns.probed_positions, NULL, error);
}

/* Leaves a sifted batch to complete, or no group at the end. */
static serac_status find_rows(file_reader *reader, serac_error *error)
{
    while (reader->completed == reader->sifted.count) {
        if (!reader->sieve.group || reader->group_is_sifted)
            TRY(open_next_group(reader, error));
        if (!reader->sieve.group)
            return SERAC_OK;
        TRY(sift_ahead(reader, error));
    }
    return SERAC_OK;
}

static serac_status fetch_first_rows(file_reader *reader, serac_error *error)
{
    bool is_whole = false;
    TRY(find_rows(reader, error));
    if (reader->sieve.group && reader->sieve.group->expect) {
        TRY(reader->sieve.group->await(reader->sieve.group, &is_whole, error));
        is_whole &= !has_next_group(reader) && (reader->group_is_sifted || !looks_ahead(reader));
    }
    reader->base.waits = !is_whole;
    return SERAC_OK;
}

serac_status file_reader_fetch(batch_stream *stream, serac_error *error)
{
    file_reader *reader = (file_reader *)stream;
    return error_prefix(error, fetch_first_rows(reader, error), "%s", reader->read.entry->file.file_path);
}

static serac_status read_next(file_reader *reader, vector **batch, serac_error *error)
{
    TRY(find_rows(reader, error));
    if (!reader->sieve.group)
        return SERAC_OK;
    sifted_batch *sifted = &reader->sifted.items[reader->completed++];
    serac_status status = sieve_complete(&reader->sieve, sifted, batch, error);
    sifted_batch_release(sifted);
    return status;
}

static serac_status next_batch(batch_stream *base, vector **batch, serac_error *error)
{
    file_reader *reader = (file_reader *)base;
    return error_prefix(error, read_next(reader, batch, error), "%s", reader->read.entry->file.file_path);
}

static void close_reader(batch_stream *base)
{
    file_reader *reader = (file_reader *)base;
    for (size_t i = 0; i < reader->sifted.count; i++)
        sifted_batch_release(&reader->sifted.items[i]);
    sieve_free(&reader->sieve);
    if (reader->format)
        reader->format->close(reader->format);
    task_deletes_free(reader->read.deletes);
    memory_free(reader->sifted.items);
    arena_free(&reader->columns.arena);
    memory_free(reader);
}

serac_status file_reader_open(const file_read *read, batch_stream **stream, serac_error *error)
{
    const data_file *file = &read->entry->file;
    file_reader *reader = memory_new(file_reader, 1);
    if (!reader) {
        task_deletes_free(read->deletes);
        return fail_no_memory(error);
    }
    reader->base = (batch_stream){read->row_type, next_batch, close_reader};
    reader->read = *read;
    reader->sieve.columns = &reader->columns;
    if (!read->counters)
        reader->read.counters = &reader->own_counters;
    serac_status status =
        format_open(read->io, file->file_format, file->file_path, file->file_size_in_bytes, &reader->format, error);
    if (status == SERAC_OK)
        status = error_prefix(error, file_columns_resolve(&reader->columns, &reader->read, reader->format->type, error),
                              "%s", file->file_path);
    if (status == SERAC_OK)
        *stream = &reader->base;
    else
        close_reader(&reader->base);
    return status;
}
