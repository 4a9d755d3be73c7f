/* Reads one file. Each batch is first sifted, which finds its surviving rows, and then completed, which decodes the
 * wanted columns for those rows. Where fetching ahead pays, many batches are sifted before any is completed, so that
 * the pages they need can be requested together. */
#include "data/file_reader.h"

#include "arrow/select.h"
#include "base/memory.h"
#include "data/projection.h"
#include "expr/evaluate.h"
#include "types/metadata_columns.h"

/* How much the sifted batches of a remote file may hold. */
#define SIFTED_BYTES ((size_t)32 << 20)

/* A field that the filter or an equality delete tests. */
typedef struct probed_field {
    int32_t id;
    const data_type *type;
    field_source source; /* of its chain */
} probed_field;

typedef struct sifted_batch {
    row_selection rows;
    uint32_t *survivors; /* what `rows.rows` points to */
    vector *stored;      /* one child for each top-level field of the file: NULL, or what was decoded of it */
    vector *deleted;     /* the column _deleted, when it is wanted */
} sifted_batch;

typedef struct file_reader {
    batch_stream base;
    file_read read;
    format_reader *format;
    file_projection projection;
    field_source *outputs;
    LIST(probed_field) probed;
    bool *output_positions; /* one flag for each top-level field of the file */
    bool *probed_positions;
    bool gives_deleted;
    group_request request;
    read_counters own_counters;

    size_t next_group;
    group_reader *group;
    bool group_is_sifted;
    LIST(sifted_batch) sifted;
    size_t completed;
    sifted_batch *current; /* the one being sifted */
    evaluator scratch;
    buffer bitmaps;
    arena arena;
} file_reader;

/* ---- Preparing. */

/* A filter may be bound to an older schema, in which the column has a narrower type. */
static const schema_column *find_column(const table_metadata *metadata, int32_t id, const data_type *type)
{
    const schema_column *column = table_metadata_find_column(metadata, id);
    for (size_t i = 0; column && i < metadata->schemas.count && !type_equal(column->field->type, type); i++) {
        const schema_column *older = schema_find_id(metadata->schemas.items[i], id);
        if (older && type_equal(older->field->type, type))
            column = older;
    }
    return column;
}

static const probed_field *find_probed(const file_reader *reader, int32_t id, const data_type *type)
{
    for (size_t i = 0; i < reader->probed.count; i++)
        if (reader->probed.items[i].id == id && type_equal(reader->probed.items[i].type, type))
            return &reader->probed.items[i];
    return NULL;
}

static serac_status add_probed(file_reader *reader, int32_t id, const data_type *type, serac_error *error)
{
    if (find_probed(reader, id, type))
        return SERAC_OK;
    const schema_column *column = find_column(reader->read.metadata, id, type);
    field reserved;
    if (column ? column->repeated : !metadata_column_by_id(id, &reserved))
        return fail(error, SERAC_INVALID, "the table has no column with id %d outside lists and maps", (int)id);
    const field *chain =
        column ? field_chain(&reader->arena, column) : arena_copy(&reader->arena, &reserved, sizeof reserved);
    TRY_ALLOC(chain, error);
    probed_field probed = {id, type};
    TRY(projection_resolve(&reader->projection, chain, 0, &probed.source, error));
    if (probed.source.position != NOT_STORED)
        reader->probed_positions[probed.source.position] = true;
    TRY_ALLOC(list_push(&reader->arena, &reader->probed, probed), error);
    return SERAC_OK;
}

static serac_status probe_filter(file_reader *reader, const expression *filter, serac_error *error)
{
    for (size_t i = 0; i < filter->child_count; i++)
        TRY(probe_filter(reader, filter->children[i], error));
    return expression_is_predicate(filter) ? add_probed(reader, filter->field_id, filter->type, error) : SERAC_OK;
}

static verdict judge_constant(void *argument, const expression *predicate)
{
    const file_reader *reader = argument;
    const field_source *source = &find_probed(reader, predicate->field_id, predicate->type)->source;
    if (source->field->id != predicate->field_id || !field_source_is_constant(&reader->projection, source))
        return MATCHES_SOME;
    return predicate_matches(predicate, &source->constant) ? MATCHES_ALL : MATCHES_NONE;
}

/* The statistics of a leaf describe a field only if its rows are given as they are stored. */
static serac_status list_tested_leaves(file_reader *reader, serac_error *error)
{
    tested_leaf *tested = arena_new(&reader->arena, tested_leaf, reader->probed.count);
    TRY_ALLOC(reader->request.tested = tested, error);
    for (size_t i = 0; i < reader->probed.count; i++) {
        int32_t id = reader->probed.items[i].id;
        const field_source *source = &reader->probed.items[i].source;
        while (source->children && source->field->id != id)
            source = source->children;
        if (source->position != NOT_STORED && source->field->id == id && id <= FIELD_ID_LAST_UNRESERVED &&
            source->stored->kind < TYPE_VARIANT && source->stored->kind != TYPE_UNKNOWN)
            tested[reader->request.tested_count++] = (tested_leaf){id, source->leaf, source->stored};
    }
    return SERAC_OK;
}

static serac_status prepare_sifting(file_reader *reader, serac_error *error)
{
    const expression *filter = reader->read.filter ? reader->read.filter : expression_constant(true);
    TRY(probe_filter(reader, filter, error));
    TRY(list_tested_leaves(reader, error));
    TRY_ALLOC(reader->request.filter = expression_simplify(&reader->arena, filter, judge_constant, reader), error);
    for (size_t i = 0; reader->read.deletes && i < reader->read.deletes->key_count; i++)
        TRY(add_probed(reader, reader->read.deletes->keys[i].id, reader->read.deletes->keys[i].type, error));
    reader->gives_deleted |= find_probed(reader, FIELD_ID_DELETED, type_of(TYPE_BOOLEAN)) != NULL;
    return SERAC_OK;
}

static serac_status prepare(file_reader *reader, serac_error *error)
{
    const file_read *read = &reader->read;
    const data_type *file_type = reader->format->type;
    TRY(projection_init(&reader->arena, read->metadata, read->mapping, read->entry, file_type, &reader->projection,
                        error));
    TRY_ALLOC(reader->outputs = arena_new(&reader->arena, field_source, read->row_type->field_count), error);
    TRY_ALLOC(reader->output_positions = arena_new(&reader->arena, bool, file_type->field_count), error);
    TRY_ALLOC(reader->probed_positions = arena_new(&reader->arena, bool, file_type->field_count), error);
    for (size_t i = 0, guess = 0; i < read->row_type->field_count; i++) {
        field_source *source = &reader->outputs[i];
        TRY(projection_resolve(&reader->projection, &read->row_type->fields[i], guess, source, error));
        reader->gives_deleted |= source->field->id == FIELD_ID_DELETED;
        if (source->position != NOT_STORED) {
            reader->output_positions[source->position] = true;
            guess = source->position + 1;
        }
    }
    reader->request.leaves = reader->projection.leaves;
    reader->request.counters = read->counters ? read->counters : &reader->own_counters;
    return prepare_sifting(reader, error);
}

/* ---- Sifting. */

/* Kernels need every child, so those that were not read become nulls. */
static serac_status fill_unread(vector *column, serac_error *error)
{
    size_t length = column->offsets ? (size_t)column->offsets[column->length] : column->length;
    for (size_t i = 0; i < column->child_count; i++) {
        if (!column->children[i])
            TRY_ALLOC(column->children[i] = vector_new(type_of(TYPE_UNKNOWN), length, 0), error);
        TRY(fill_unread(column->children[i], error));
    }
    return SERAC_OK;
}

static serac_status decode(file_reader *reader, sifted_batch *batch, size_t position, serac_error *error)
{
    vector *column = NULL;
    TRY(reader->group->read(reader->group, position, &batch->rows, &column, error));
    batch->stored->children[position] = column;
    return fill_unread(column, error);
}

static serac_status make_column(file_reader *reader, const sifted_batch *batch, const field_source *source,
                                vector **column, serac_error *error)
{
    if (source->field->id == FIELD_ID_DELETED) {
        *column = vector_retain(batch->deleted);
        return SERAC_OK;
    }
    vector *stored = source->position == NOT_STORED ? NULL : batch->stored->children[source->position];
    return projection_apply(&reader->projection, source, stored, &batch->rows, column, error);
}

static serac_status probed_column(void *argument, int32_t id, const data_type *type, vector **column,
                                  serac_error *error)
{
    file_reader *reader = argument;
    const field_source *source = &find_probed(reader, id, type)->source;
    vector *top = NULL;
    if (source->position != NOT_STORED && !reader->current->stored->children[source->position])
        TRY(decode(reader, reader->current, source->position, error));
    TRY(make_column(reader, reader->current, source, &top, error));
    serac_status status = field_chain_descend(source->field, id, top, column, error);
    vector_release(top);
    return status;
}

static serac_status predicate_column(void *argument, const expression *predicate, vector **column, serac_error *error)
{
    return probed_column(argument, predicate->field_id, predicate->type, column, error);
}

static serac_status apply_deletes(file_reader *reader, uint8_t *keep, serac_error *error)
{
    row_range rows = {reader->current->rows.first, (int64_t)reader->current->rows.count};
    if (!reader->read.deletes)
        return SERAC_OK;
    return task_deletes_apply(reader->read.deletes, rows, probed_column, reader, keep, error);
}

static serac_status mark_deleted(file_reader *reader, sifted_batch *batch, serac_error *error)
{
    size_t size = bitmap_size(batch->rows.count);
    TRY_ALLOC(batch->deleted = vector_new(type_of(TYPE_BOOLEAN), batch->rows.count, 0), error);
    uint8_t *bits = batch->deleted->data;
    memset(bits, 0xff, size);
    TRY(apply_deletes(reader, bits, error));
    for (size_t i = 0; i < size; i++)
        bits[i] = (uint8_t)~bits[i];
    return SERAC_OK;
}

static serac_status narrow(const sifted_batch *batch, vector **column, serac_error *error)
{
    vector *whole = *column;
    if (!whole)
        return SERAC_OK;
    *column = NULL;
    serac_status status = vector_take(whole, batch->rows.rows, batch->rows.selected, column, error);
    vector_release(whole);
    return status;
}

/* Keeps the surviving rows of the decoded columns that are wanted, and lets go of the others. */
static serac_status keep_survivors(file_reader *reader, sifted_batch *batch, const uint8_t *keep, serac_error *error)
{
    if (batch->rows.selected < batch->rows.count) {
        TRY_ALLOC(batch->survivors = memory_alloc(batch->rows.selected * sizeof(uint32_t) + BUFFER_PADDING), error);
        bitmap_positions(keep, batch->rows.count, batch->survivors);
        batch->rows.rows = batch->survivors;
        TRY(narrow(batch, &batch->deleted, error));
    }
    for (size_t i = 0; i < batch->stored->child_count; i++) {
        if (!reader->output_positions[i]) {
            vector_release(batch->stored->children[i]);
            batch->stored->children[i] = NULL;
        } else if (batch->survivors) {
            TRY(narrow(batch, &batch->stored->children[i], error));
        }
    }
    return SERAC_OK;
}

static void keep_only(const deletion_vector *only, const row_selection *rows, uint8_t *keep, uint8_t *others)
{
    size_t size = bitmap_size(rows->count);
    memset(others, 0xff, size);
    deletion_vector_clear_bits(only, rows->first, rows->count, others);
    for (size_t i = 0; i < size; i++)
        keep[i] &= (uint8_t)~others[i];
}

static serac_status sift(file_reader *reader, sifted_batch *batch, serac_error *error)
{
    size_t count = batch->rows.count;
    reader->current = batch;
    TRY_ALLOC(batch->stored = vector_new_batch(reader->format->type->field_count, count), error);
    TRY_ALLOC(buffer_reserve(&reader->bitmaps, 2 * bitmap_size(count)), error);
    uint8_t *keep = reader->bitmaps.data;
    if (reader->gives_deleted)
        TRY(mark_deleted(reader, batch, error));
    TRY(expression_evaluate(&reader->scratch, reader->group->residual, predicate_column, reader, count, keep, error));
    if (reader->read.only)
        keep_only(reader->read.only, &batch->rows, keep, keep + bitmap_size(count));
    if (!reader->gives_deleted)
        TRY(apply_deletes(reader, keep, error));
    batch->rows.selected = bitmap_count(keep, count);
    return batch->rows.selected ? keep_survivors(reader, batch, keep, error) : SERAC_OK;
}

static void release_sifted(sifted_batch *batch)
{
    memory_free(batch->survivors);
    vector_release(batch->stored);
    vector_release(batch->deleted);
    *batch = (sifted_batch){0};
}

static size_t sifted_memory(const sifted_batch *batch)
{
    size_t bytes = batch->rows.selected * sizeof(uint32_t) + batch->stored->child_count * sizeof(vector *);
    for (size_t i = 0; i < batch->stored->child_count; i++)
        if (batch->stored->children[i])
            bytes += vector_memory(batch->stored->children[i]);
    return bytes;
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
    serac_status status = reader->group->expect(reader->group, reader->output_positions, &rows, error);
    memory_free(rows.items);
    return status;
}

/* Sifts until there are batches to complete, or the group ends. */
static serac_status sift_ahead(file_reader *reader, serac_error *error)
{
    bool looks_ahead = reader->group->expect && !expression_is_true(reader->group->residual);
    reader->sifted.count = reader->completed = 0;
    for (size_t bytes = 0; !reader->sifted.count || (looks_ahead && bytes < SIFTED_BYTES);) {
        row_range rows;
        TRY(context_check(io_context(reader->read.io), error));
        TRY(reader->group->next(reader->group, &rows, error));
        if ((reader->group_is_sifted = rows.count == 0))
            break;
        sifted_batch fresh = {.rows = {rows.first, (size_t)rows.count, NULL, (size_t)rows.count}};
        TRY_ALLOC(list_push(NULL, &reader->sifted, fresh), error);
        sifted_batch *batch = &reader->sifted.items[reader->sifted.count - 1];
        TRY(sift(reader, batch, error));
        if (batch->rows.selected) {
            bytes += sifted_memory(batch);
        } else {
            release_sifted(batch);
            reader->sifted.count--;
        }
    }
    return looks_ahead && reader->sifted.count ? expect_survivors(reader, error) : SERAC_OK;
}

/* ---- Completing. */

/* Each column is flattened as soon as it is decoded, while its codes are in cache. */
static serac_status complete_column(file_reader *reader, sifted_batch *sifted, const field_source *source,
                                    vector **column, serac_error *error)
{
    vector *made = NULL;
    if (source->position != NOT_STORED && !sifted->stored->children[source->position])
        TRY(decode(reader, sifted, source->position, error));
    if (reader->read.keep_dictionaries)
        return make_column(reader, sifted, source, column, error);
    TRY(make_column(reader, sifted, source, &made, error));
    serac_status status = vector_flatten(made, column, error);
    vector_release(made);
    return status;
}

static serac_status complete(file_reader *reader, sifted_batch *sifted, vector **batch, serac_error *error)
{
    vector *made = vector_new_batch(reader->base.type->field_count, sifted->rows.selected);
    TRY_ALLOC(made, error);
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < made->child_count && status == SERAC_OK; i++)
        status = complete_column(reader, sifted, &reader->outputs[i], &made->children[i], error);
    reader->request.counters->rows += (int64_t)made->length;
    release_sifted(sifted);
    return vector_hand_over(status, made, batch);
}

/* ---- The stream. */

static void close_group(file_reader *reader)
{
    evaluator_free(&reader->scratch);
    if (reader->group)
        reader->group->close(reader->group);
    reader->group = NULL;
}

/* Leaves `group` NULL at the end of the split. */
static serac_status open_next_group(file_reader *reader, serac_error *error)
{
    close_group(reader);
    while (!reader->group && reader->next_group < reader->format->group_count) {
        size_t index = reader->next_group++;
        int64_t offset = reader->format->group_offsets[index];
        if (offset < reader->read.start || offset >= reader->read.end)
            continue;
        TRY(reader->format->open_group(reader->format, index, &reader->request, &reader->group, error));
        reader->request.counters->row_groups++;
        reader->request.counters->row_groups_skipped += !reader->group;
    }
    reader->group_is_sifted = false;
    if (!reader->group || !reader->group->expect)
        return SERAC_OK;
    if (expression_is_true(reader->group->residual))
        TRY(reader->group->expect(reader->group, reader->output_positions, NULL, error));
    return reader->group->expect(reader->group, reader->probed_positions, NULL, error);
}

static serac_status read_next(file_reader *reader, vector **batch, serac_error *error)
{
    while (reader->completed == reader->sifted.count) {
        if (!reader->group || reader->group_is_sifted)
            TRY(open_next_group(reader, error));
        if (!reader->group)
            return SERAC_OK;
        TRY(sift_ahead(reader, error));
    }
    return complete(reader, &reader->sifted.items[reader->completed++], batch, error);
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
        release_sifted(&reader->sifted.items[i]);
    close_group(reader);
    if (reader->format)
        reader->format->close(reader->format);
    task_deletes_free(reader->read.deletes);
    memory_free(reader->sifted.items);
    buffer_free(&reader->bitmaps);
    arena_free(&reader->arena);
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
    serac_status status =
        format_open(read->io, file->file_format, file->file_path, file->file_size_in_bytes, &reader->format, error);
    if (status == SERAC_OK)
        status = error_prefix(error, prepare(reader, error), "%s", file->file_path);
    if (status == SERAC_OK)
        *stream = &reader->base;
    else
        close_reader(&reader->base);
    return status;
}
