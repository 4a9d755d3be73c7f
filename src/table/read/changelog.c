/* The changelog is made a span at a time: one snapshot, or for net changes all of them. A span that both removes and
 * adds rows is read twice, first to tally its rows and then to give those that really changed. */
#include "table/read/changelog.h"

#include "arrow/builder.h"
#include "arrow/select.h"
#include "arrow/value_text.h"
#include "base/memory.h"
#include "base/text.h"
#include "scan/incremental.h"
#include "table/read/change_tally.h"
#include "table/read/scan.h"
#include "types/metadata_columns.h"

#define CHANGE_COLUMNS 3

static const char *const change_type_names[] = {
    [CHANGE_DELETE] = "DELETE",
    [CHANGE_INSERT] = "INSERT",
    [CHANGE_UPDATE_BEFORE] = "UPDATE_BEFORE",
    [CHANGE_UPDATE_AFTER] = "UPDATE_AFTER",
};

typedef struct changelog {
    batch_stream base;
    file_io *io;
    const table_metadata *metadata;
    snapshot_range snapshots; /* a snapshot's position is its ordinal */
    bool net_changes;
    vector *type_names;

    size_t span_start;
    size_t span_end;
    bool is_tallied; /* otherwise each row of the span is a change */
    change_tally tally;
    /* What is being given: for each side, each snapshot of the span. */
    diff_side side;
    size_t ordinal;
    batch_stream *rows;

    snapshot_diff *diff; /* the last one made */
    size_t diff_ordinal;
    arena arena;
} changelog;

static serac_status load_diff(changelog *log, size_t ordinal, serac_error *error)
{
    if (log->diff && log->diff_ordinal == ordinal)
        return SERAC_OK;
    snapshot_diff_free(log->diff);
    log->diff = NULL;
    log->diff_ordinal = ordinal;
    return snapshot_diff_new(log->io, log->metadata, log->snapshots.items[ordinal], log->tally.row_type, &log->diff,
                             error);
}

/* ---- Tallying. */

static serac_status tally_batch(void *argument, vector *batch, serac_error *error)
{
    changelog *log = argument;
    return change_tally_add(&log->tally, batch, log->side, (int32_t)log->ordinal, error);
}

static serac_status tally_side(changelog *log, diff_side side, serac_error *error)
{
    batch_stream *rows = NULL;
    log->side = side;
    TRY(snapshot_diff_rows(log->diff, side, &rows, error));
    return stream_consume(rows, tally_batch, log, error);
}

static serac_status tally_span(changelog *log, serac_error *error)
{
    for (log->ordinal = log->span_start; log->ordinal < log->span_end; log->ordinal++) {
        TRY(load_diff(log, log->ordinal, error));
        TRY(tally_side(log, SIDE_REMOVED, error));
        TRY(tally_side(log, SIDE_ADDED, error));
    }
    return change_tally_finish(&log->tally, error);
}

static serac_status start_span(changelog *log, serac_error *error)
{
    log->span_start = log->span_end;
    log->span_end = log->net_changes ? log->snapshots.count : log->span_start + 1;
    change_tally_clear(&log->tally);
    TRY(load_diff(log, log->span_start, error));
    log->is_tallied = log->span_end - log->span_start > 1 || (snapshot_diff_may_have_rows(log->diff, SIDE_REMOVED) &&
                                                              snapshot_diff_may_have_rows(log->diff, SIDE_ADDED));
    if (log->is_tallied)
        TRY(tally_span(log, error));
    log->ordinal = log->span_start;
    log->side = SIDE_REMOVED;
    return SERAC_OK;
}

/* ---- Giving rows. */

/* A side is read no further than its last change. */
static bool side_is_done(const changelog *log)
{
    return log->is_tallied && !change_tally_has_changes(&log->tally, log->side);
}

/* Leaves `rows` NULL at the end of the changelog. */
static serac_status open_next_rows(changelog *log, serac_error *error)
{
    stream_close(log->rows);
    log->rows = NULL;
    do {
        if (log->ordinal + 1 < log->span_end) {
            log->ordinal++;
        } else if (log->span_end && log->side == SIDE_REMOVED) {
            log->ordinal = log->span_start;
            log->side = SIDE_ADDED;
        } else if (log->span_end < log->snapshots.count) {
            TRY(start_span(log, error));
        } else {
            return SERAC_OK;
        }
    } while (side_is_done(log));
    TRY(load_diff(log, log->ordinal, error));
    return snapshot_diff_rows(log->diff, log->side, &log->rows, error);
}

static serac_status label(const changelog *log, const vector *rows, const uint32_t *types, vector **batch,
                          serac_error *error)
{
    vector *made = vector_new_batch(rows->child_count + CHANGE_COLUMNS, rows->length);
    TRY_ALLOC(made, error);
    for (size_t i = 0; i < rows->child_count; i++)
        made->children[i] = vector_retain(rows->children[i]);
    vector **labels = made->children + rows->child_count;
    value snapshot_id = VALUE_INTEGER(log->snapshots.items[log->ordinal]->id);
    serac_status status = vector_take(log->type_names, types, rows->length, &labels[0], error);
    if (status == SERAC_OK)
        status =
            vector_constant(type_of(TYPE_INT), VALUE_INTEGER((int64_t)log->ordinal), rows->length, &labels[1], error);
    if (status == SERAC_OK)
        status = vector_constant(type_of(TYPE_LONG), snapshot_id, rows->length, &labels[2], error);
    return vector_hand_over(status, made, batch);
}

/* `scratch` has room for two numbers for each row. Leaves `*batch` NULL when no row is a change. */
static serac_status keep_changes(changelog *log, const vector *read, uint32_t *scratch, vector **batch,
                                 serac_error *error)
{
    uint32_t *types = scratch + read->length;
    size_t count = 0;
    if (!log->is_tallied) {
        for (size_t i = 0; i < read->length; i++)
            types[i] = log->side == SIDE_ADDED ? CHANGE_INSERT : CHANGE_DELETE;
        return label(log, read, types, batch, error);
    }
    TRY(change_tally_take(&log->tally, read, log->side, scratch, types, &count, error));
    if (!count)
        return SERAC_OK;
    vector *changed = NULL;
    TRY(vector_take(read, scratch, count, &changed, error));
    serac_status status = label(log, changed, types, batch, error);
    vector_release(changed);
    return status;
}

static serac_status next_batch(batch_stream *base, vector **batch, serac_error *error)
{
    changelog *log = (changelog *)base;
    while (!*batch) {
        vector *read = NULL;
        if (log->rows && !side_is_done(log))
            TRY(stream_next(log->rows, &read, error));
        if (!read) {
            TRY(open_next_rows(log, error));
            if (!log->rows)
                return SERAC_OK;
            continue;
        }
        uint32_t *scratch = memory_alloc(2 * read->length * sizeof *scratch);
        serac_status status = scratch ? keep_changes(log, read, scratch, batch, error) : fail_no_memory(error);
        memory_free(scratch);
        vector_release(read);
        TRY(status);
    }
    return SERAC_OK;
}

static void close_changelog(batch_stream *base)
{
    changelog *log = (changelog *)base;
    stream_close(log->rows);
    snapshot_diff_free(log->diff);
    change_tally_clear(&log->tally);
    vector_release(log->type_names);
    table_metadata_release(log->metadata);
    io_release(log->io);
    arena_free(&log->arena);
    memory_free(log);
}

/* ---- Opening. */

static serac_status choose_identifiers(changelog *log, const string_list *names, serac_error *error)
{
    const schema *current = log->metadata->schema;
    size_t count = names->count ? names->count : current->identifier_count;
    const schema_column **columns = arena_new(&log->arena, const schema_column *, count);
    TRY_ALLOC(log->tally.identifiers = columns, error);
    if (!count)
        return fail(error, SERAC_INVALID, "updates need identifier columns, and the table has no identifier fields");
    for (size_t i = 0; i < count; i++) {
        if (names->count)
            TRY(schema_resolve(current, names->items[i], &columns[i], error));
        else
            columns[i] = schema_find_id(current, current->identifier_ids[i]);
        if (columns[i]->repeated)
            return fail(error, SERAC_INVALID, "%s is inside a list or a map, so it identifies no row",
                        columns[i]->path);
    }
    log->tally.identifier_count = count;
    return SERAC_OK;
}

static serac_status make_type(changelog *log, serac_error *error)
{
    static const int32_t ids[CHANGE_COLUMNS] = {FIELD_ID_CHANGE_TYPE, FIELD_ID_CHANGE_ORDINAL,
                                                FIELD_ID_COMMIT_SNAPSHOT_ID};
    const data_type *own = log->tally.row_type;
    size_t count = own->field_count + CHANGE_COLUMNS;
    field *fields = arena_new(&log->arena, field, count);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < count; i++) {
        if (i < own->field_count)
            fields[i] = own->fields[i];
        else
            metadata_column_by_id(ids[i - own->field_count], &fields[i]);
    }
    TRY_ALLOC(log->base.type = type_nested(&log->arena, TYPE_STRUCT, fields, count), error);
    value names[COUNT_OF(change_type_names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = value_from_string(change_type_names[i]);
    return vector_of_values(type_of(TYPE_STRING), names, COUNT_OF(names), &log->type_names, error);
}

static serac_status prepare(changelog *log, const changelog_request *request, serac_error *error)
{
    snapshot_range all = {0};
    if (request->net_changes && request->compute_updates)
        return fail(error, SERAC_INVALID, "net changes cannot be combined with update images");
    if (request->compute_updates)
        TRY(choose_identifiers(log, &request->identifier_columns, error));
    if (request->last)
        TRY(snapshots_between(&log->arena, log->metadata, request->after_id, request->last, &all, error));
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->operation != OPERATION_REPLACE)
            TRY_ALLOC(list_push(&log->arena, &log->snapshots, all.items[i]), error);
    return make_type(log, error);
}

serac_status changelog_open(file_io *io, const table_metadata *metadata, const changelog_request *request,
                            batch_stream **stream, serac_error *error)
{
    changelog *log = memory_new(changelog, 1);
    TRY_ALLOC(log, error);
    *log = (changelog){.base = {NULL, next_batch, close_changelog},
                       .io = io_retain(io),
                       .metadata = table_metadata_retain(metadata),
                       .net_changes = request->net_changes,
                       .tally = {io_context(io), metadata->schema->type}};
    serac_status status = prepare(log, request, error);
    if (status == SERAC_OK)
        *stream = &log->base;
    else
        close_changelog(&log->base);
    return status;
}

static bool is_time(const char *text)
{
    arena scratch = {0};
    value time;
    serac_status status = value_parse(&scratch, type_of(TYPE_TIMESTAMPTZ), slice_from_string(text), &time, NULL);
    arena_free(&scratch);
    return status == SERAC_OK;
}

serac_status changelog_parse_start(const table_metadata *metadata, const char *text, int64_t *after_id,
                                   serac_error *error)
{
    table_version version;
    *after_id = SNAPSHOT_NONE;
    if (!text || (!table_metadata_ref(metadata, text) && text_to_integer(slice_from_string(text), after_id)))
        return SERAC_OK;
    serac_status status = table_version_parse(metadata, text, &version, error);
    *after_id = status == SERAC_OK && version.snapshot ? version.snapshot->id : SNAPSHOT_NONE;
    if (status != SERAC_NOT_FOUND || !is_time(text))
        return status;
    /* Older than every snapshot that is left: the start of the table, unless changes since then have expired. */
    const snapshot *oldest = metadata->snapshots.count ? metadata->snapshots.items[0] : NULL;
    return oldest && oldest->parent_id != SNAPSHOT_NONE ? status : SERAC_OK;
}
