/* The slow and general way of adding cells to profiles. The loops of primitives.c add plain ones themselves. */
#include "base/text.h"
#include "text/convert/batch.h"

/* One word makes a column a string. More are counted only to tell a stray row, and an odd cell, from real text. */
#define ENOUGH_WORDS 100
#define NOTED_CHARACTERS 40

bool observe_is_needed(const text_batch *batch, const text_column *column)
{
    const column_profile *profile = &column->profile;
    if (!batch->observes)
        return false;
    if (column->stored)
        return type_is_number(column->stored->type) || type_is_dated(column->stored->type) ||
               type_is_nested(column->stored->type);
    return profile->counts[CLASS_WORD] < ENOUGH_WORDS && !(profile->traits & TRAIT_CODE);
}

static bool note_cell(text_batch *batch, noted_cell *noted, slice text, size_t row)
{
    text_place place = batch->rows[row].place;
    if (!noted->text || text_place_is_before(place, noted->place))
        *noted = (noted_cell){place, arena_string(&batch->arena, utf8_prefix(text, NOTED_CHARACTERS))};
    return noted->text != NULL;
}

static serac_status observe_inner(text_batch *batch, text_column *column, cell item, size_t row, serac_error *error)
{
    const tape_node *node = &batch->tape.nodes.items[item.node];
    bool is_struct = item.kind == CELL_OBJECT && !column->key;
    column->profile.counts[item.kind == CELL_OBJECT ? CLASS_OBJECT : CLASS_ARRAY]++;
    if (column->stored && (column->stored->type->kind == TYPE_LIST) != (item.kind == CELL_ARRAY))
        return SERAC_OK;
    if (column->stored && !type_is_nested(column->stored->type))
        return SERAC_OK;
    for (const tape_node *inner = node + 1; inner < tape_after(node); inner = tape_after(inner)) {
        text_column *child = NULL;
        const char *refusal;
        if (is_struct)
            TRY(text_batch_find_member(batch, column, inner->key, batch->rows[row].place, &child, &refusal, error));
        else
            TRY_ALLOC(child = text_column_element(&batch->arena, column), error);
        if (child)
            TRY(observe_cell(batch, child, cell_of_node(&batch->tape, inner), row, error));
    }
    return SERAC_OK;
}

/* A string of JSON is never a number or a truth value, unless its column is one. */
static spelling examine(const text_column *column, cell item, slice text)
{
    if (item.kind == CELL_NUMBER)
        return spelling_examine_json(text);
    if (item.kind == CELL_BOOLEAN)
        return (spelling){CLASS_BOOLEAN};
    spelling found = spelling_examine(text);
    bool is_date = found.class == CLASS_MOMENT && text.size == item.size;
    return item.kind == CELL_TEXT || column->stored || is_date ? found : (spelling){CLASS_WORD};
}

serac_status observe_cell(text_batch *batch, text_column *column, cell item, size_t row, serac_error *error)
{
    column_profile *profile = &column->profile;
    if (!cell_has_value(item) || !observe_is_needed(batch, column))
        return SERAC_OK;
    profile->has_json |= item.kind != CELL_TEXT;
    if (item.kind >= CELL_ARRAY)
        return observe_inner(batch, column, item, row, error);
    slice text = text_trim(cell_text(item));
    if ((item.kind == CELL_TEXT || column->stored) && spelling_is_missing(text))
        return SERAC_OK;
    spelling found = examine(column, item, text);
    /* What a column's own type cannot hold says nothing of its style. */
    if (column->stored && found.class != (type_is_number(column->stored->type) ? CLASS_NUMBER : CLASS_MOMENT))
        return SERAC_OK;
    profile_add(profile, found);
    if (found.class == CLASS_WORD)
        TRY_ALLOC(note_cell(batch, &profile->first_word, text, row), error);
    if (found.traits & TRAIT_AMBIGUOUS)
        TRY_ALLOC(note_cell(batch, &profile->first_ambiguous, text, row), error);
    return SERAC_OK;
}
