#include "arrow/conform.h"

#include "arrow/cast.h"
#include "arrow/select.h"

/* One node for each field of the target. */
struct conform_plan {
    const field *target;
    const char *path;      /* dotted, for errors */
    const data_type *from; /* NULL when the input lacks the field */
    size_t position;       /* of the field among the input's */
    bool only_nulls;       /* no value of the input's type can be cast */
    struct conform_plan *children;
};

/* The vectors around the one in hand, from the innermost out. */
typedef struct enclosure {
    const vector *column;
    const struct enclosure *outer;
} enclosure;

static serac_status prepare_node(arena *arena, conform_plan *node, serac_error *error);

static const char *child_path(arena *arena, const conform_plan *parent, const char *name)
{
    return parent->path[0] ? arena_printf(arena, "%s.%s", parent->path, name) : name;
}

static serac_status match_children(arena *arena, conform_plan *node, const data_type *from, const data_type *to,
                                   serac_error *error)
{
    for (size_t i = 0; i < from->field_count; i++) {
        const char *name = from->fields[i].name;
        bool in_place = to->kind != TYPE_STRUCT || (i < to->field_count && strcmp(name, to->fields[i].name) == 0);
        ptrdiff_t found = in_place ? (ptrdiff_t)i : type_find_name(to, name);
        if (found < 0 || node->children[found].from) {
            const char *path = child_path(arena, node, name);
            TRY_ALLOC(path, error);
            return fail(error, SERAC_INVALID, "column %s %s", path,
                        found < 0 ? "is not in the table" : "is given twice");
        }
        node->children[found].from = from->fields[i].type;
        node->children[found].position = i;
    }
    return SERAC_OK;
}

static serac_status prepare_children(arena *arena, conform_plan *node, serac_error *error)
{
    const data_type *to = type_storage(node->target->type);
    TRY_ALLOC(node->children = arena_new(arena, conform_plan, to->field_count), error);
    TRY(match_children(arena, node, node->from, to, error));
    for (size_t i = 0; i < to->field_count; i++) {
        node->children[i].target = &to->fields[i];
        TRY_ALLOC(node->children[i].path = child_path(arena, node, to->fields[i].name), error);
        TRY(prepare_node(arena, &node->children[i], error));
    }
    return SERAC_OK;
}

static serac_status fail_mismatch(const conform_plan *node, serac_error *error)
{
    return fail(error, SERAC_INVALID, "column %s is %s in the input, but %s in the table", node->path,
                type_text(node->from).text, type_text(node->target->type).text);
}

static serac_status prepare_node(arena *arena, conform_plan *node, serac_error *error)
{
    const field *target = node->target;
    if (!node->from) {
        if (target->required && (!target->write_default || target->write_default->is_null))
            return fail(error, SERAC_INVALID, "column %s is required, but the input lacks it", node->path);
        return SERAC_OK;
    }
    /* A struct of a metadata and a value is taken for a variant, since few Arrow writers know the extension type. */
    if (type_is_nested(node->from) && node->from->kind == type_storage(target->type)->kind)
        return prepare_children(arena, node, error);
    /* Libraries give a column without values some type of their own choice: pandas a double, DuckDB an int. */
    node->only_nulls = !cast_is_possible(node->from, target->type);
    return node->only_nulls && type_is_nested(node->from) ? fail_mismatch(node, error) : SERAC_OK;
}

serac_status conform_prepare(arena *arena, const data_type *from, const data_type *to, const conform_plan **plan,
                             serac_error *error)
{
    conform_plan *root = arena_new(arena, conform_plan, 1);
    field *row = arena_new(arena, field, 1);
    TRY_ALLOC(root && row, error);
    row->type = to;
    *root = (conform_plan){.target = row, .path = "", .from = from};
    *plan = root;
    return prepare_node(arena, root, error);
}

/* The row of a list or map that holds `element`. */
static size_t find_owner(const vector *list, size_t element)
{
    size_t low = 0;
    for (size_t high = list->length; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if ((size_t)list->offsets[middle] <= element)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Turns an index into the batch's row, and says whether everything around it is present. */
static bool find_row(const enclosure *around, size_t *index)
{
    bool present = true;
    for (; around; around = around->outer) {
        if (around->column->offsets)
            *index = find_owner(around->column, *index);
        present = present && !vector_is_null(around->column, *index);
    }
    return present;
}

static serac_status check_required(const conform_plan *node, const vector *column, const enclosure *around,
                                   uint64_t first_row, serac_error *error)
{
    for (size_t i = 0; node->target->required && column->null_count > 0 && i < column->length; i++) {
        size_t row = i;
        if (vector_is_null(column, i) && find_row(around, &row))
            return fail(error, SERAC_INVALID, "column %s is required, but row %" PRIu64 " has a null", node->path,
                        first_row + row + 1);
    }
    return SERAC_OK;
}

static serac_status conform_node(const conform_plan *node, vector *column, const enclosure *around, uint64_t first_row,
                                 vector **result, serac_error *error);

static serac_status conform_children(const conform_plan *node, const enclosure *here, uint64_t first_row, vector *made,
                                     serac_error *error)
{
    for (size_t i = 0; i < made->child_count; i++) {
        const conform_plan *child = &node->children[i];
        const value *fallback = child->target->write_default;
        if (child->from)
            TRY(conform_node(child, here->column->children[child->position], here, first_row, &made->children[i],
                             error));
        else
            TRY(vector_constant(child->target->type, fallback ? *fallback : VALUE_NULL, made->length,
                                &made->children[i], error));
    }
    return SERAC_OK;
}

static serac_status conform_node(const conform_plan *node, vector *column, const enclosure *around, uint64_t first_row,
                                 vector **result, serac_error *error)
{
    TRY(check_required(node, column, around, first_row, error));
    if (node->children) {
        vector *made = vector_new_parent(column, node->target->type);
        TRY_ALLOC(made, error);
        return vector_hand_over(conform_children(node, &(enclosure){column, around}, first_row, made, error), made,
                                result);
    }
    if (node->only_nulls && column->null_count < column->length)
        return fail_mismatch(node, error);
    if (node->only_nulls)
        return vector_constant(node->target->type, VALUE_NULL, column->length, result, error);
    size_t row = 0;
    serac_status status = vector_try_cast(column, node->from, node->target->type, &row, result, error);
    if (status != SERAC_INVALID)
        return status;
    find_row(around, &row);
    return error_prefix(error, status, "column %s, row %" PRIu64, node->path, first_row + row + 1);
}

serac_status conform_batch(const conform_plan *plan, vector *batch, uint64_t first_row, vector **result,
                           serac_error *error)
{
    return conform_node(plan, batch, NULL, first_row, result, error);
}
