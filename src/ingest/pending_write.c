/* The rows to write are a stream in three stages: the whole ones; partial ones, as a scan of the table finds the rows
 * that they replace; and the partial ones that are left. So kept values, which are often large, are never all held. */
#include "ingest/pending_write.h"

#include "table/read/scan.h"

#define LARGE_BATCH_BYTES ((size_t)16 << 20)

typedef struct completed_rows {
    batch_stream base;
    pending_rows *pending;
    arena arena;
    arena scratch;         /* for one row */
    size_t *starts;        /* the first row of each pending batch */
    uint8_t *waits;        /* a bit for each pending row: it is to be written, and has not been */
    hash_map heirs;        /* partial rows, by the key of the table's row that each needs */
    ptrdiff_t *scanned_at; /* each column's place in the scan, or -1 */
    value *cells;
    buffer key;
    builder out;

    batch_stream *whole;
    batch_stream *scan; /* or NULL */
    size_t next_left;   /* among the partial rows */
} completed_rows;

static bool read_pending(completed_rows *rows, arena *arena, size_t row, size_t column, value *item)
{
    size_t low = 0;
    for (size_t high = rows->pending->batches.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(rows->starts[middle] <= row ? &low : &high) = middle;
    }
    return vector_value(arena, rows->pending->batches.items[low]->children[column], row - rows->starts[low], item);
}

/* `old` is the batch of the scan with the row that it replaces, or NULL. */
static serac_status complete_row(completed_rows *rows, const partial_row *partial, const vector *old, size_t old_row,
                                 serac_error *error)
{
    if (!bitmap_get(rows->waits, partial->row))
        return SERAC_OK;
    bitmap_set(rows->waits, partial->row, false);
    for (size_t i = 0; i < rows->out.child_count; i++) {
        int64_t origin = partial->origins[i];
        if (origin == CELL_IN_TABLE && old && rows->scanned_at[i] >= 0)
            TRY_ALLOC(vector_value(&rows->scratch, old->children[rows->scanned_at[i]], old_row, &rows->cells[i]),
                      error);
        else
            TRY_ALLOC(
                read_pending(rows, &rows->scratch, origin < 0 ? partial->row : (size_t)origin, i, &rows->cells[i]),
                error);
    }
    builder_append(&rows->out, VALUE_NESTED(rows->cells, rows->out.child_count));
    return SERAC_OK;
}

static serac_status complete_heirs(completed_rows *rows, const vector *old, serac_error *error)
{
    const key_columns *keys = rows->pending->keys;
    for (size_t row = 0; row < old->length; row++) {
        arena_reset(&rows->scratch);
        for (size_t i = 0; i < keys->count; i++) {
            size_t column = keys->items[i]->positions[0];
            TRY_ALLOC(vector_value(&rows->scratch, old->children[rows->scanned_at[column]], row, &rows->cells[column]),
                      error);
        }
        TRY(pending_make_key(keys, rows->cells, &rows->key, error));
        const hash_entry *heir = hash_map_find(&rows->heirs, buffer_slice(&rows->key));
        if (heir)
            TRY(complete_row(rows, heir->pointer, old, row, error));
    }
    return SERAC_OK;
}

static serac_status next_batch(batch_stream *stream, vector **batch, serac_error *error)
{
    completed_rows *rows = (completed_rows *)stream;
    if (rows->whole)
        TRY(stream_next(rows->whole, batch, error));
    if (*batch)
        return SERAC_OK;
    stream_close(rows->whole);
    rows->whole = NULL;
    while (rows->scan && rows->out.length == 0) {
        vector *old;
        TRY(stream_next(rows->scan, &old, error));
        if (!old) {
            stream_close(rows->scan);
            rows->scan = NULL;
            break;
        }
        serac_status status = complete_heirs(rows, old, error);
        vector_release(old);
        TRY(status);
    }
    while (!rows->scan && rows->next_left < rows->pending->partial.count && rows->out.length < BATCH_ROWS &&
           builder_memory(&rows->out) < LARGE_BATCH_BYTES) {
        arena_reset(&rows->scratch);
        TRY(complete_row(rows, &rows->pending->partial.items[rows->next_left++], NULL, 0, error));
    }
    return rows->out.length > 0 ? builder_finish(&rows->out, batch, error) : SERAC_OK;
}

/* Notes the key of the table's row that `partial` needs, as the next literal of each key column. */
static serac_status add_heir(completed_rows *rows, partial_row *partial, literal *literals, serac_error *error)
{
    const key_columns *keys = rows->pending->keys;
    for (size_t i = 0; i < keys->count; i++) {
        size_t column = keys->items[i]->positions[0];
        TRY_ALLOC(read_pending(rows, &rows->arena, (size_t)partial->key_row, column, &rows->cells[column]), error);
        literals[i * rows->pending->partial.count + rows->heirs.entries.count] =
            (literal){keys->items[i]->field->type, pending_key_value(rows->cells, keys->items[i])};
        rows->scanned_at[column] = 0;
    }
    for (size_t i = 0; i < rows->out.child_count; i++) {
        if (partial->origins[i] == CELL_IN_TABLE)
            rows->scanned_at[i] = 0;
    }
    hash_entry *entry;
    TRY(pending_make_key(keys, rows->cells, &rows->key, error));
    TRY_ALLOC(entry = hash_map_insert(&rows->heirs, buffer_slice(&rows->key), NULL), error);
    entry->pointer = partial;
    return SERAC_OK;
}

static serac_status start_scan(completed_rows *rows, serac_table *table, const char *branch, serac_error *error)
{
    pending_rows *pending = rows->pending;
    const data_type *type = rows->base.type;
    arena *arena = &rows->arena;
    literal *literals = arena_new(arena, literal, pending->keys->count * pending->partial.count);
    field *columns = arena_new(arena, field, type->field_count);
    TRY_ALLOC(literals && columns, error);
    memset(rows->scanned_at, -1, type->field_count * sizeof *rows->scanned_at);
    for (size_t i = 0; i < pending->partial.count; i++) {
        partial_row *partial = &pending->partial.items[i];
        if (partial->key_row >= 0 && bitmap_get(rows->waits, partial->row))
            TRY(add_heir(rows, partial, literals, error));
    }
    if (rows->heirs.entries.count == 0)
        return SERAC_OK;

    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        if (rows->scanned_at[i] == 0) {
            rows->scanned_at[i] = (ptrdiff_t)count;
            columns[count++] = type->fields[i];
        }
    }
    scan_request request = {.version.schema = table->metadata->schema,
                            .filter = expression_constant(true),
                            .read = {type_nested(arena, TYPE_STRUCT, columns, count), .unordered = true}};
    for (size_t i = 0; i < pending->keys->count; i++)
        request.filter =
            expression_and(arena, request.filter,
                           expression_on_id(arena, EXPRESSION_IN, pending->keys->items[i]->field->id,
                                            literals + i * pending->partial.count, rows->heirs.entries.count));
    TRY_ALLOC(request.filter && request.read.row_type, error);
    TRY(table_write_head(table, branch, &request.version.snapshot, error));
    return table_read(table, &request, &rows->scan, error);
}

static serac_status prepare(completed_rows *rows, serac_table *table, const char *branch, serac_error *error)
{
    pending_rows *pending = rows->pending;
    size_t width = rows->base.type->field_count;
    TRY(pending_stream(pending, false, &rows->whole, error));
    if (pending->partial.count == 0)
        return SERAC_OK;
    rows->starts = arena_new(&rows->arena, size_t, pending->batches.count);
    rows->waits = pending_last_changes(pending, false, &rows->arena);
    rows->scanned_at = arena_new(&rows->arena, ptrdiff_t, width);
    rows->cells = arena_new(&rows->arena, value, width);
    TRY_ALLOC(rows->starts && rows->waits && rows->scanned_at && rows->cells, error);
    for (size_t i = 1; i < pending->batches.count; i++)
        rows->starts[i] = rows->starts[i - 1] + pending->batches.items[i - 1]->length;
    TRY(builder_init(&rows->out, rows->base.type, error));
    return start_scan(rows, table, branch, error);
}

static serac_status upsert(completed_rows *rows, serac_table *table, const write_target *target, write_result *result,
                           serac_error *error)
{
    const key_columns *keys = rows->pending->keys;
    string_list names = {0};
    for (size_t i = 0; i < keys->count; i++)
        TRY_ALLOC(list_push(&rows->arena, &names, keys->items[i]->path), error);
    batch_stream *removed;
    TRY(pending_stream(rows->pending, true, &removed, error));
    serac_status status = table_apply_changes(table, &rows->base, removed, &names, target, result, error);
    stream_close(removed);
    return status;
}

serac_status pending_write(pending_rows *pending, serac_table *table, const write_target *target, write_result *result,
                           serac_error *error)
{
    completed_rows rows = {{pending->open.type, next_batch}, pending};
    serac_status status = prepare(&rows, table, target->branch, error);
    if (status == SERAC_OK)
        status = pending->keys->count > 0 ? upsert(&rows, table, target, result, error)
                                          : table_append(table, &rows.base, target, result, error);
    stream_close(rows.whole);
    stream_close(rows.scan);
    builder_free(&rows.out);
    buffer_free(&rows.key);
    hash_map_free(&rows.heirs);
    arena_free(&rows.scratch);
    arena_free(&rows.arena);
    return status;
}
