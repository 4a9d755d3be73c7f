/* Reads one file, a group at a time. Where fetching ahead pays, many batches are sifted before any is completed, so
 * that the pages they need can be requested together. So they are where few rows survive, to be completed as one. */
#include "data/read/file_reader.h"

#include "base/memory.h"
#include "data/read/row_filter.h"

/* How much the sifted batches of a remote file may hold. */
#define SIFTED_BYTES ((size_t)32 << 20)
/* Survivors are few when they are fewer than one row in this many, and fit one batch. */
#define FEW_SURVIVORS 64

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
    bool gives_hints;
    bool must_fetch;
    uint64_t expected_bytes; /* of the group */
    size_t sifted_bytes;
} file_reader;

static serac_status expect(file_reader *reader, const bool *positions, const row_range_list *rows, serac_error *error)
{
    uint64_t before = reader->expected_bytes;
    TRY(reader->sieve.group->expect(reader->sieve.group, positions, rows, &reader->expected_bytes, error));
    reader->must_fetch |= reader->expected_bytes > before;
    return SERAC_OK;
}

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
    serac_status status = expect(reader, reader->columns.output_positions, &rows, error);
    memory_free(rows.items);
    return status;
}

/* What one round of sifting has seen. */
typedef struct sifting {
    size_t rows;
    size_t longest_batch;
    size_t survivors;
} sifting;

static bool has_few_survivors(const file_reader *reader, const sifting *seen)
{
    return reader->sieve.group->reads_may_lag &&
           seen->survivors <= MIN(seen->rows / FEW_SURVIVORS, seen->longest_batch);
}

static serac_status sift_batch(file_reader *reader, sifting *seen, serac_error *error)
{
    row_range rows;
    TRY(context_check(io_context(reader->read.io), error));
    TRY(reader->sieve.group->next(reader->sieve.group, &rows, error));
    if ((reader->group_is_sifted = rows.count == 0))
        return SERAC_OK;
    TRY_ALLOC(list_push(NULL, &reader->sifted, (sifted_batch){0}), error);
    sifted_batch *batch = &reader->sifted.items[reader->sifted.count - 1];
    TRY(sieve_sift(&reader->sieve, rows, batch, error));
    seen->rows += batch->rows.count;
    seen->longest_batch = MAX(seen->longest_batch, batch->rows.count);
    seen->survivors += batch->rows.selected;
    if (batch->rows.selected) {
        reader->sifted_bytes += sifted_batch_memory(batch);
    } else {
        sifted_batch_release(batch);
        reader->sifted.count--;
    }
    return SERAC_OK;
}

/* Sifts until there are batches to complete, or the group ends. */
static serac_status sift_ahead(file_reader *reader, serac_error *error)
{
    bool fetches_survivors = reader->sieve.group->expect && !expression_is_true(reader->sieve.group->residual);
    sifting seen = {0};
    reader->sifted.count = reader->completed = reader->sifted_bytes = 0;
    do
        TRY(sift_batch(reader, &seen, error));
    while (!reader->group_is_sifted && reader->sifted_bytes < SIFTED_BYTES &&
           (seen.survivors == 0 || fetches_survivors || has_few_survivors(reader, &seen)));
    if (reader->group_is_sifted)
        evaluator_free(&reader->sieve.scratch); /* it holds the tested dictionaries */
    if (seen.survivors == 0)
        return SERAC_OK;
    if (fetches_survivors)
        TRY(expect_survivors(reader, error));
    if (has_few_survivors(reader, &seen))
        TRY(sieve_merge(&reader->sieve, reader->sifted.items, &reader->sifted.count, error));
    reader->sifted.items[reader->sifted.count - 1].rows.is_last = reader->group_is_sifted;
    return SERAC_OK;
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
    reader->expected_bytes = 0;
    if (!reader->sieve.group || !reader->sieve.group->expect)
        return SERAC_OK;
    if (expression_is_true(reader->sieve.group->residual))
        TRY(expect(reader, reader->columns.output_positions, NULL, error));
    return expect(reader, reader->columns.probed_positions, NULL, error);
}

static bool needs_group(const file_reader *reader)
{
    return reader->completed == reader->sifted.count && (!reader->sieve.group || reader->group_is_sifted);
}

/* Does the next thing: fetches, opens a group, sifts, or completes a batch. */
static serac_status take_step(file_reader *reader, vector **batch, serac_error *error)
{
    if (reader->must_fetch) {
        reader->must_fetch = false;
        return reader->gives_hints ? reader->sieve.group->fetch(reader->sieve.group, error) : SERAC_OK;
    }
    if (needs_group(reader))
        return open_next_group(reader, error);
    if (reader->completed == reader->sifted.count)
        return sift_ahead(reader, error);
    sifted_batch *sifted = &reader->sifted.items[reader->completed++];
    serac_status status = sieve_complete(&reader->sieve, sifted, batch, error);
    sifted_batch_release(sifted);
    return status;
}

uint64_t file_read_size(const file_read *read)
{
    return (uint64_t)(MAX(MIN(read->end, read->entry->file.file_size_in_bytes), read->start) - read->start);
}

uint64_t file_read_early_bytes(const file_read *read)
{
    const data_file *file = &read->entry->file;
    bool is_all_read = read->is_awaited && file->file_format == FORMAT_PARQUET && file->split_offset_count > 0 &&
                       (!read->filter || expression_is_true(read->filter)) &&
                       type_leaf_count(read->row_type) >= type_leaf_count(read->metadata->schema->type);
    return is_all_read ? file_read_size(read) : 0;
}

/* A format that does not fetch ahead may wait in any step, and hold all of the split. */
static void update_hints(file_reader *reader)
{
    bool reads_on_demand = reader->sieve.group && !reader->sieve.group->expect;
    reader->base.waits = reader->must_fetch || reads_on_demand || (needs_group(reader) && has_next_group(reader));
    reader->base.held_bytes = file_read_early_bytes(&reader->read) + reader->expected_bytes + reader->sifted_bytes;
    if (reads_on_demand)
        reader->base.held_bytes = file_read_size(&reader->read);
}

serac_status file_reader_fetch(batch_stream *stream, serac_error *error)
{
    file_reader *reader = (file_reader *)stream;
    serac_status status = open_next_group(reader, error);
    if (status == SERAC_OK && reader->must_fetch)
        status = reader->sieve.group->fetch(reader->sieve.group, error);
    return error_prefix(error, status, "%s", reader->read.entry->file.file_path);
}

void file_reader_give_hints(batch_stream *stream)
{
    ((file_reader *)stream)->gives_hints = true;
    update_hints((file_reader *)stream);
}

static serac_status read_next(file_reader *reader, vector **batch, serac_error *error)
{
    while (!*batch && (!needs_group(reader) || has_next_group(reader))) {
        bool waited = reader->base.waits;
        TRY(take_step(reader, batch, error));
        if (!reader->gives_hints)
            continue;
        update_hints(reader);
        if (!*batch && (waited || reader->base.waits))
            TRY_ALLOC(*batch = vector_new_batch(0, 0), error);
    }
    return SERAC_OK;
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

static serac_status open_format(file_reader *reader, serac_error *error)
{
    const file_read *read = &reader->read;
    const data_file *file = &read->entry->file;
    int64_t early = (int64_t)file_read_early_bytes(read);
    if (early > 0)
        return parquet_format_open_fetching(read->io, file->file_path, file->file_size_in_bytes, read->start,
                                            read->start + early, &reader->format, error);
    return format_open(read->io, file->file_format, file->file_path, file->file_size_in_bytes, &reader->format, error);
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
    serac_status status = open_format(reader, error);
    if (status == SERAC_OK)
        status = error_prefix(error, file_columns_resolve(&reader->columns, &reader->read, reader->format->type, error),
                              "%s", file->file_path);
    if (status == SERAC_OK)
        *stream = &reader->base;
    else
        close_reader(&reader->base);
    return status;
}
