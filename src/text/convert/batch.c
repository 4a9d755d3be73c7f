#include "text/convert/batch.h"

#include <stdarg.h>
#include <stdio.h>

#include "arrow/select.h"
#include "base/text.h"

#define FEWEST_ROWS 16

void text_batch_free(text_batch *batch)
{
    tape_free(&batch->tape);
    arena_free(&batch->scratch);
    arena_free(&batch->arena);
}

serac_status text_batch_begin(text_batch *batch, size_t most_rows, size_t *capacity, serac_error *error)
{
    arena_reset(&batch->scratch);
    batch->tape.nodes.count = batch->row_count = batch->bad_count = 0;
    *capacity = MIN(most_rows, MAX(BATCH_CELLS / (batch->root->members.count + 1), FEWEST_ROWS));
    TRY_ALLOC(batch->rows = arena_alloc(&batch->scratch, *capacity * sizeof *batch->rows), error);
    return SERAC_OK;
}

serac_status text_batch_reject(text_batch *batch, size_t row, serac_error *error, const char *format, ...)
{
    if (batch->rows[row].reason)
        return SERAC_OK;
    char reason[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    TRY_ALLOC(batch->rows[row].reason = arena_strdup(&batch->scratch, reason), error);
    batch->bad_count++;
    return SERAC_OK;
}

static const field *chosen_field(const text_options *options, slice name)
{
    for (size_t i = 0; options->column_types && i < options->column_types->field_count; i++) {
        if (text_is_word(name, options->column_types->fields[i].name))
            return &options->column_types->fields[i];
    }
    return NULL;
}

serac_status text_batch_find_member(text_batch *batch, text_column *parent, slice name, text_place place,
                                    text_column **member, const char **refusal, serac_error *error)
{
    *refusal = NULL;
    if ((*member = text_column_find(parent, name)))
        return SERAC_OK;
    bool is_root = parent == batch->root;
    if (name.size == 0 || memchr(name.data, 0, name.size))
        *refusal = "has a name that is empty or holds a zero byte";
    else if (!batch->observes || (parent->stored && !batch->evolves))
        *refusal = "is not in the table: give --evolve to add it";
    else if (is_root && parent->members.count >= LIMIT_TEXT_COLUMNS)
        return fail(error, SERAC_LIMIT, "a file may have %d columns at most", LIMIT_TEXT_COLUMNS);
    batch->is_outdated |= !*refusal;
    /* One member past the limit shows that the object is a map. */
    if (*refusal || (!is_root && !parent->stored && parent->members.count > LIMIT_STRUCT_FIELDS))
        return SERAC_OK;
    const field *chosen = is_root ? chosen_field(batch->options, name) : NULL;
    TRY_ALLOC(*member = text_column_add_member(&batch->arena, parent, name, chosen, place), error);
    return SERAC_OK;
}

static serac_status hand_on(text_batch *batch, vector *all, serac_error *error)
{
    if (batch->bad_count == 0)
        return batch->take_rows(batch->argument, all, error);
    uint8_t *keep = arena_new(&batch->scratch, uint8_t, bitmap_size(batch->row_count));
    TRY_ALLOC(keep, error);
    for (size_t row = 0; row < batch->row_count; row++) {
        bitmap_set(keep, row, !batch->rows[row].reason);
        if (batch->rows[row].reason)
            TRY(batch->take_bad_row(batch->argument, &batch->rows[row], error));
    }
    vector *good;
    TRY(vector_filter(all, keep, &good, error));
    vector_count_nulls(good);
    serac_status status = batch->take_rows(batch->argument, good, error);
    vector_release(good);
    return status;
}

serac_status text_batch_end(text_batch *batch, cell *records, serac_error *error)
{
    vector *all;
    TRY(convert_cells(batch, batch->root, &(cell_run){records, batch->row_count}, &all, error));
    serac_status status = hand_on(batch, all, error);
    vector_release(all);
    return status;
}
