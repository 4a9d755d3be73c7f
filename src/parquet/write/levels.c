#include "parquet/write/levels.h"

typedef struct descent {
    level_buffers *memory;
    const leaf_step *end;
    bool null_in_required;
} descent;

/* The levels so far on the way down to a value. */
typedef struct levels {
    uint32_t definition;
    uint32_t repetition;
    uint32_t lists; /* passed on the way */
} levels;

const vector *levels_find_leaf(const leaf_plan *plan, const vector *batch)
{
    for (size_t i = 0; i < plan->step_count; i++)
        batch = batch->children[plan->steps[i].child];
    return batch;
}

static void emit(level_buffers *memory, levels at)
{
    buffer_append(&memory->definitions, &at.definition, sizeof at.definition);
    buffer_append(&memory->repetitions, &at.repetition, sizeof at.repetition);
}

static void descend(descent *walk, const leaf_step *step, const vector *parent, uint32_t row, levels at)
{
    const vector *column = parent->children[step->child];
    if (vector_is_null(column, row)) {
        walk->null_in_required |= step->required;
        emit(walk->memory, at);
        return;
    }
    at.definition += !step->required;
    if (step + 1 == walk->end) {
        emit(walk->memory, at);
        buffer_append(&walk->memory->positions, &row, sizeof row);
    } else if (column->layout == LAYOUT_STRUCT) {
        descend(walk, step + 1, column, row, at);
    } else if (column->offsets[row] == column->offsets[row + 1]) {
        emit(walk->memory, at);
    } else {
        at.definition++;
        at.lists++;
        for (int32_t element = column->offsets[row]; element < column->offsets[row + 1]; element++) {
            descend(walk, step + 1, column, (uint32_t)element, at);
            at.repetition = at.lists;
        }
    }
}

/* An optional column at the top, whose levels are its validity bits. */
static void shred_optional(level_buffers *memory, const vector *leaf, size_t start, size_t count)
{
    uint32_t *definitions = buffer_extend(&memory->definitions, count * sizeof(uint32_t));
    uint32_t *positions = buffer_extend(&memory->positions, count * sizeof(uint32_t));
    if (!definitions || !positions)
        return;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t valid = bitmap_get(leaf->validity, start + i);
        definitions[i] = valid;
        positions[found] = (uint32_t)(start + i);
        found += valid;
    }
    memory->positions.size = found * sizeof(uint32_t);
}

/* Whether each row has exactly one value. */
static bool is_dense(const leaf_plan *plan, const vector *column)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        column = column->children[plan->steps[i].child];
        if (column->validity || column->layout == LAYOUT_NULL || column->layout == LAYOUT_LIST)
            return false;
    }
    return true;
}

serac_status levels_compute(level_buffers *memory, const leaf_plan *plan, const vector *batch, size_t start,
                            size_t count, leaf_levels *rows, serac_error *error)
{
    const vector *leaf = levels_find_leaf(plan, batch);
    *rows = (leaf_levels){count, count, .leaf = leaf, .value_count = count, .start = start};
    if (is_dense(plan, batch))
        return SERAC_OK;
    memory->definitions.size = memory->repetitions.size = memory->positions.size = 0;
    descent walk = {memory, plan->steps + plan->step_count, false};
    if (plan->step_count == 1 && plan->max_definition == 1 && leaf->validity)
        shred_optional(memory, leaf, start, count);
    else
        for (size_t row = start; row < start + count; row++)
            descend(&walk, plan->steps, batch, (uint32_t)row, (levels){0});
    TRY_ALLOC(!memory->definitions.failed && !memory->repetitions.failed && !memory->positions.failed, error);
    if (walk.null_in_required)
        return fail(error, SERAC_INVALID, "column %s has a null where a value is required", plan->name);
    rows->level_count = memory->definitions.size / sizeof(uint32_t);
    rows->definitions = (const uint32_t *)memory->definitions.data;
    rows->repetitions = plan->max_repetition ? (const uint32_t *)memory->repetitions.data : NULL;
    rows->value_count = memory->positions.size / sizeof(uint32_t);
    rows->positions = (const uint32_t *)memory->positions.data;
    return SERAC_OK;
}

void level_buffers_free(level_buffers *memory)
{
    buffer_free(&memory->definitions);
    buffer_free(&memory->repetitions);
    buffer_free(&memory->positions);
}
