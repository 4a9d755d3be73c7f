/* Cells into vectors of structs, lists, maps and variants. The items of each cell become the cells of the columns
 * below. A cell of text for such a column holds JSON, or a literal of PostgreSQL's. */
#include <stdlib.h>

#include "arrow/builder.h"
#include "arrow/select.h"
#include "arrow/value_text.h"
#include "base/text.h"
#include "text/convert/batch.h"
#include "text/convert/postgres_literal.h"
#include "text/json_variant.h"

static const cell void_cell = {0};

/* Parses the text of a cell onto the tape. */
static serac_status parse_text(text_batch *batch, const data_type *type, cell *item, serac_error *error)
{
    slice text = text_trim(cell_text(*item));
    buffer json = {0};
    bool is_literal = postgres_literal_is_for(type, text);
    bool is_sound = !is_literal || postgres_literal_to_json(type, text, &json);
    text = is_literal ? buffer_slice(&json) : text;
    uint8_t *copy = json.failed ? NULL : cell_room(&batch->scratch, text.size);
    if (copy && text.size > 0)
        memcpy(copy, text.data, text.size);
    buffer_free(&json);
    TRY_ALLOC(copy, error);

    size_t root = batch->tape.nodes.count;
    const uint8_t *end = copy;
    serac_status status = is_sound ? tape_append(&batch->tape, &batch->scratch, &end, error) : SERAC_INVALID;
    if (status == SERAC_INVALID || (status == SERAC_OK && end != copy + text.size))
        return fail(error, SERAC_INVALID, "'%.*s' is not %s", SLICE_ARGS(utf8_prefix(cell_text(*item), 60)),
                    is_literal ? "an array or a row of PostgreSQL that fits the column" : "JSON");
    if (status == SERAC_OK)
        *item = cell_of_node(&batch->tape, &batch->tape.nodes.items[root]);
    return status;
}

/* Turns a misfit into a bad row, and passes any other failure on. */
static serac_status reject_cell(text_batch *batch, const text_column *column, size_t row, const serac_error *cause,
                                serac_error *error)
{
    if (cause->status != SERAC_INVALID)
        return error_copy(error, cause);
    return text_batch_reject(batch, row, error, "column %s: %s", column->path, cause->message);
}

/* A default is spelled as JSON, and then read like any other text. False when memory ran out. */
static bool spell_default(text_batch *batch, const field *stored, cell *item)
{
    buffer json = {0};
    value_append_json(&json, stored->type, stored->write_default);
    const char *text = buffer_finish(&json, &batch->scratch);
    if (text)
        *item = cell_of_text(slice_from_string(text));
    return text != NULL;
}

/* Leaves the cell an array or an object, as the column needs, or void. */
static serac_status settle_container(text_batch *batch, text_column *column, cell *item, size_t row, serac_error *error)
{
    cell_kind wanted = column->type->kind == TYPE_LIST ? CELL_ARRAY : CELL_OBJECT;
    cell given = *item;
    *item = void_cell;
    serac_error cause;
    if (given.kind == CELL_MISSING && column->stored && column->stored->write_default)
        TRY_ALLOC(spell_default(batch, column->stored, &given), error);
    if (column->stored && (given.kind == CELL_TEXT || given.kind == CELL_STRING)) {
        if (spelling_is_missing(text_trim(cell_text(given))))
            given.kind = CELL_NULL;
        else if (parse_text(batch, column->type, &given, &cause) != SERAC_OK)
            return reject_cell(batch, column, row, &cause, error);
    }
    if (given.kind == wanted) {
        *item = given;
        return SERAC_OK;
    }
    if (!cell_has_value(given))
        return convert_absent(batch, column, given, row, &(value){0}, error);
    if (column->stored || !batch->observes)
        return text_batch_reject(batch, row, error, "column %s: '%.*s' is not %s", column->path,
                                 SLICE_ARGS(utf8_prefix(cell_text(given), 60)),
                                 wanted == CELL_ARRAY ? "an array" : "an object");
    batch->is_outdated = true;
    return observe_cell(batch, column, given, row, error);
}

static serac_status settle_containers(text_batch *batch, text_column *column, const cell_run *run, vector *out,
                                      serac_error *error)
{
    bool is_list = column->type->kind == TYPE_LIST;
    TRY_ALLOC(vector_add_validity(out), error);
    for (size_t i = 0; i < run->count; i++) {
        if (run->cells[i].kind == (is_list ? CELL_ARRAY : CELL_OBJECT))
            continue;
        TRY(settle_container(batch, column, &run->cells[i], run_row(run, i), error));
        bitmap_set(out->validity, i, run->cells[i].kind != CELL_VOID);
    }
    vector_count_nulls(out);
    column->profile.counts[is_list ? CLASS_ARRAY : CLASS_OBJECT] += run->count - out->null_count;
    return SERAC_OK;
}

/* ---- Structs. */

/* The cells of a member that no object has. */
static cell *new_missing_cells(text_batch *batch, const cell_run *objects)
{
    cell *cells = arena_alloc(&batch->scratch, objects->count * sizeof *cells);
    for (size_t i = 0; cells && i < objects->count; i++)
        cells[i] = (cell){.kind = objects->cells[i].kind == CELL_VOID ? CELL_VOID : CELL_MISSING};
    return cells;
}

static serac_status place_member(text_batch *batch, text_column *column, const cell_run *run, size_t index,
                                 const tape_node *node, size_t *expected, serac_error *error)
{
    size_t row = run_row(run, index);
    text_column *member;
    const char *refusal;
    cell item = cell_of_node(&batch->tape, node);
    TRY(text_batch_find_member(batch, column, node->key, batch->rows[row].place, &member, &refusal, error));
    if (refusal && item.kind != CELL_NULL)
        return text_batch_reject(batch, row, error, "column %s%s%.*s %s", column->path, column->path[0] ? "." : "",
                                 SLICE_ARGS(utf8_prefix(node->key, 100)), refusal);
    if (!member)
        return SERAC_OK;
    *expected = member->position + 1;
    if (member->position >= column->type->field_count)
        return observe_cell(batch, member, item, row, error);
    if (!member->cells)
        TRY_ALLOC(member->cells = new_missing_cells(batch, run), error);
    cell_kind before = member->cells[index].kind;
    member->cells[index] = item;
    if (before == CELL_MISSING || before == CELL_TEXT) /* a record's own value wins over its folder's */
        return SERAC_OK;
    return text_batch_reject(batch, row, error, "column %s is given twice, perhaps in two letter cases", member->path);
}

static inline bool is_named(const text_column *member, slice key)
{
    uint64_t start;
    memcpy(&start, key.data, sizeof start);
    if (key.size != member->name_size)
        return false;
    if (key.size < sizeof start)
        return (start & ((UINT64_C(1) << 8 * key.size) - 1)) == member->name_start;
    return memcmp(member->name, key.data, key.size) == 0;
}

static serac_status place_members(text_batch *batch, text_column *column, const cell_run *run, serac_error *error)
{
    for (size_t i = 0; i < run->count; i++) {
        if (!run->cells[i].data)
            continue;
        const tape_node *object = &batch->tape.nodes.items[run->cells[i].node];
        size_t expected = 0;
        for (const tape_node *node = object + 1; node < tape_after(object); node = tape_after(node)) {
            /* Most records have the keys of the one before, in the same order. */
            const text_column *member = expected < column->members.count ? column->members.items[expected] : NULL;
            if (member && member->cells && is_named(member, node->key) && member->cells[i].kind == CELL_MISSING) {
                member->cells[i] = cell_of_node(&batch->tape, node);
                expected++;
            } else {
                TRY(place_member(batch, column, run, i, node, &expected, error));
            }
        }
    }
    return SERAC_OK;
}

static serac_status convert_member(text_batch *batch, text_column *member, const cell_run *objects, vector **result,
                                   serac_error *error)
{
    cell_run run = {member->cells, objects->count, objects->rows};
    member->cells = NULL;
    for (size_t i = 0; !result && run.cells && i < run.count; i++)
        TRY(observe_cell(batch, member, run.cells[i], run_row(&run, i), error));
    if (!result)
        return SERAC_OK;
    if (!run.cells && !(member->stored && (member->stored->required || member->stored->write_default)))
        return vector_constant(member->type, VALUE_NULL, run.count, result, error);
    TRY_ALLOC(run.cells || (run.cells = new_missing_cells(batch, objects)), error);
    return convert_cells(batch, member, &run, result, error);
}

static serac_status convert_struct(text_batch *batch, text_column *column, const cell_run *run, vector *out,
                                   serac_error *error)
{
    TRY(place_members(batch, column, run, error));
    for (size_t i = 0; i < column->members.count; i++)
        TRY(convert_member(batch, column->members.items[i], run, i < out->child_count ? &out->children[i] : NULL,
                           error));
    return SERAC_OK;
}

/* ---- Lists and maps. */

static int compare_cells(const void *a, const void *b)
{
    return slice_compare(cell_text(*(const cell *)a), cell_text(*(const cell *)b));
}

/* Sorts the keys of each map. */
static serac_status check_keys(text_batch *batch, const text_column *column, const cell_run *keys, const vector *maps,
                               serac_error *error)
{
    for (size_t i = 0; i < maps->length; i++) {
        size_t first = (size_t)maps->offsets[i];
        size_t end = (size_t)maps->offsets[i + 1];
        qsort(keys->cells + first, end - first, sizeof(cell), compare_cells);
        for (size_t k = first + 1; k < end; k++) {
            if (compare_cells(&keys->cells[k - 1], &keys->cells[k]) == 0)
                TRY(text_batch_reject(batch, keys->rows[k], error, "column %s has the key '%.*s' twice", column->path,
                                      SLICE_ARGS(utf8_prefix(cell_text(keys->cells[k]), 60))));
        }
    }
    return SERAC_OK;
}

static serac_status convert_repeated(text_batch *batch, text_column *column, const cell_run *run, vector *out,
                                     serac_error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < run->count; i++) {
        count += run->cells[i].kind == CELL_VOID ? 0 : batch->tape.nodes.items[run->cells[i].node].count;
        out->offsets[i + 1] = (int32_t)count;
    }
    bool is_map = column->type->kind == TYPE_MAP;
    cell *items = arena_alloc(&batch->scratch, count * sizeof *items * (is_map ? 3 : 1));
    uint32_t *rows = arena_alloc(&batch->scratch, count * sizeof *rows);
    TRY_ALLOC(items && rows, error);
    cell *keys = items + count;
    for (size_t i = 0, next = 0; i < run->count; i++) {
        const tape_node *node = batch->tape.nodes.items + run->cells[i].node + 1;
        for (; next < (size_t)out->offsets[i + 1]; next++, node = tape_after(node)) {
            items[next] = cell_of_node(&batch->tape, node);
            rows[next] = (uint32_t)run_row(run, i);
            if (is_map)
                keys[next] = keys[count + next] = (cell){node->key.data, (uint32_t)node->key.size, CELL_STRING};
        }
    }
    if (is_map) {
        TRY(check_keys(batch, column, &(cell_run){keys + count, count, rows}, out, error));
        TRY(convert_cells(batch, column->key, &(cell_run){keys, count, rows}, &out->children[0], error));
    }
    return convert_cells(batch, column->element, &(cell_run){items, count, rows}, &out->children[is_map], error);
}

/* ---- Variants. */

static serac_status read_variant(text_batch *batch, const text_column *column, cell item, value *result,
                                 serac_error *error)
{
    /* The JSON null of a cell of text is a variant that holds null. */
    if (item.kind == CELL_TEXT)
        TRY(parse_text(batch, column->type, &item, error));
    return json_to_variant(&batch->scratch, &batch->tape.nodes.items[item.node], result, error);
}

static serac_status convert_variants(text_batch *batch, const text_column *column, const cell_run *run, vector **result,
                                     serac_error *error)
{
    value *items = arena_alloc(&batch->scratch, run->count * sizeof *items);
    TRY_ALLOC(items, error);
    for (size_t i = 0; i < run->count; i++) {
        cell item = run->cells[i];
        serac_error cause;
        if (!cell_has_value(item) || (item.kind == CELL_TEXT && item.size == 0)) {
            TRY(convert_absent(batch, column, item, run_row(run, i), &items[i], error));
        } else if (read_variant(batch, column, item, &items[i], &cause) != SERAC_OK) {
            items[i] = VALUE_NULL;
            TRY(reject_cell(batch, column, run_row(run, i), &cause, error));
        }
    }
    return vector_of_values(column->type, items, run->count, result, error);
}

serac_status convert_cells(text_batch *batch, text_column *column, const cell_run *run, vector **result,
                           serac_error *error)
{
    const data_type *type = column->type;
    if (type->kind == TYPE_VARIANT)
        return convert_variants(batch, column, run, result, error);
    if (!type_is_nested(type))
        return convert_primitives(batch, column, run, result, error);
    vector *out = vector_new(type, run->count, 0);
    TRY_ALLOC(out, error);
    serac_status status = settle_containers(batch, column, run, out, error);
    if (status == SERAC_OK)
        status = (type->kind == TYPE_STRUCT ? convert_struct : convert_repeated)(batch, column, run, out, error);
    return vector_hand_over(status, out, result);
}
