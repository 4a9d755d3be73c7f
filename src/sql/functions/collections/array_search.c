/* Functions that compare the elements of arrays: searching, sets and sorting. */
#include "sql/functions/collections/elements.h"

static const data_type *compared_type(const sql_row *row)
{
    return element_type(row->call->args[0]);
}

static bool has_null(const value *array)
{
    for (size_t i = 0; i < array->nested.count; i++) {
        if (array->nested.items[i].is_null)
            return true;
    }
    return false;
}

/* The result has the type of the array, unless the signature gives another. */
static serac_status resolve_comparing(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    if (!call->type)
        call->type = call->args[0]->type;
    return expect_orderable(call, element_type(call->args[0]), error);
}

/* ---- Searching. */

static serac_status contains(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    bool found = find_item(compared_type(row), &args[0], 1, &args[1]) >= 0;
    if (found || !has_null(&args[0]))
        *result = VALUE_INTEGER(found);
    return SERAC_OK;
}

static serac_status position_of(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER(find_item(compared_type(row), &args[0], 1, &args[1]) + 1);
    return SERAC_OK;
}

/* With one argument, it removes nulls. */
static serac_status remove_equal(const sql_row *row, const value *args, value *result, serac_error *error)
{
    value *items;
    TRY(new_items(row, args[0].nested.count, &items, result, error));
    result->nested.count = 0;
    for (size_t i = 0; i < args[0].nested.count; i++) {
        const value *item = &args[0].nested.items[i];
        if (row->call->count == 1 ? !item->is_null : sql_value_compare(compared_type(row), item, &args[1]) != 0)
            items[result->nested.count++] = *item;
    }
    return SERAC_OK;
}

static serac_status resolve_search(sql_builder *in, sql_expr *call, serac_error *error)
{
    bool is_test = call->kernel == contains;
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    if (is_test && call->args[1]->type->kind == TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "array_contains() cannot look for a NULL of no type");
    TRY(match_element(in, call, 1, is_test, error));
    return resolve_comparing(in, call, error);
}

/* The option is 1 for the greatest and -1 for the least. */
static serac_status extreme(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    for (size_t i = 0; i < args[0].nested.count; i++) {
        const value *item = &args[0].nested.items[i];
        if (!item->is_null &&
            (result->is_null || sql_value_compare(row->call->type, item, result) * row->call->option > 0))
            *result = *item;
    }
    return SERAC_OK;
}

static serac_status resolve_extreme(sql_builder *in, sql_expr *call, serac_error *error)
{
    call->type = element_type(call->args[0]);
    return resolve_comparing(in, call, error);
}

/* ---- Sets. Each result has an element once, where it first stood. */

enum {
    UNION,
    INTERSECT,
    EXCEPT
};

static serac_status set_of(const sql_row *row, const value *array, value_set *set, serac_error *error)
{
    TRY(value_set_init(set, row->arena, compared_type(row), array->nested.count, error));
    for (size_t i = 0; i < array->nested.count; i++)
        value_set_add(set, &array->nested.items[i]);
    return SERAC_OK;
}

static serac_status combine(const sql_row *row, const value *args, value *result, serac_error *error)
{
    int64_t operation = row->call->option;
    value candidates = args[0];
    value_set others;
    value_set seen;
    value *items;
    TRY(operation == UNION ? concatenate_items(row, args, row->call->count, &candidates, error)
                           : set_of(row, &args[1], &others, error));
    TRY(value_set_init(&seen, row->arena, compared_type(row), candidates.nested.count, error));
    TRY(new_items(row, candidates.nested.count, &items, result, error));
    result->nested.count = 0;
    for (size_t i = 0; i < candidates.nested.count; i++) {
        const value *item = &candidates.nested.items[i];
        bool belongs = operation == UNION || (*value_set_slot(&others, item) != NULL) == (operation == INTERSECT);
        if (belongs && value_set_add(&seen, item))
            items[result->nested.count++] = *item;
    }
    return normalize_zeros(row->arena, row->call->type, result, error);
}

static serac_status overlap(const sql_row *row, const value *args, value *result, serac_error *error)
{
    value_set others;
    TRY(set_of(row, &args[1], &others, error));
    bool found = false;
    for (size_t i = 0; !found && i < args[0].nested.count; i++)
        found = !args[0].nested.items[i].is_null && *value_set_slot(&others, &args[0].nested.items[i]);
    bool is_empty = args[0].nested.count == 0 || args[1].nested.count == 0;
    if (found || is_empty || !(has_null(&args[0]) || has_null(&args[1])))
        *result = VALUE_INTEGER(found);
    return SERAC_OK;
}

static serac_status resolve_two_arrays(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *common;
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    TRY(expect_kind(call, 1, TYPE_LIST, error));
    TRY(sql_tightest_type(in->arena, call->args[0]->type, call->args[1]->type, &common, error));
    if (!common)
        return fail(error, SERAC_INVALID, "the types %s and %s do not go together in %s(): cast one of them",
                    sql_type_text(call->args[0]->type).text, sql_type_text(call->args[1]->type).text, call->name);
    TRY(sql_coerce(in, &call->args[0], common, error));
    TRY(sql_coerce(in, &call->args[1], common, error));
    return resolve_comparing(in, call, error);
}

/* ---- Sorting. */

typedef struct ordering {
    const data_type *type;
    int direction;
    bool nulls_last;
} ordering;

static int compare_in_order(const ordering *order, const value *a, const value *b)
{
    if (a->is_null || b->is_null)
        return (a->is_null - b->is_null) * (order->nulls_last ? 1 : -1);
    return sql_value_compare(order->type, a, b) * order->direction;
}

/* It is stable, which shows in the order of 0.0 and -0.0. */
static void merge_sort(const ordering *order, value *items, size_t count, value *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(order, items, half, spare);
    merge_sort(order, items + half, count - half, spare);
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool takes_right = right < count && compare_in_order(order, &items[right], &spare[left]) < 0;
        items[out] = takes_right ? items[right++] : spare[left++];
    }
}

/* With one argument, it ascends with nulls last. */
static serac_status sort_array(const sql_row *row, const value *args, value *result, serac_error *error)
{
    bool descends = row->call->count == 2 && !args[1].integer;
    ordering order = {compared_type(row), descends ? -1 : 1, descends || row->call->count == 1};
    size_t count = args[0].nested.count;
    value *items;
    TRY(new_items(row, count + count / 2, &items, result, error));
    for (size_t i = 0; i < count; i++)
        items[i] = args[0].nested.items[i];
    merge_sort(&order, items, count, items + count);
    result->nested.count = count;
    return SERAC_OK;
}

static serac_status resolve_sort(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->args[1]->type->kind != TYPE_UNKNOWN)
        TRY(expect_kind(call, 1, TYPE_BOOLEAN, error));
    return resolve_comparing(in, call, error);
}

const sql_function sql_array_search_functions[] = {
    {"array_contains", "any, any -> boolean", .kernel = contains, .resolve = resolve_search},
    {"array_position", "any, any -> bigint", .kernel = position_of, .resolve = resolve_search},
    {"array_remove", "any, any", .kernel = remove_equal, .resolve = resolve_search},
    {"array_compact", "array -> $1", .kernel = remove_equal},
    {"array_max", "array", .kernel = extreme, .resolve = resolve_extreme, .option = 1},
    {"array_min", "array", .kernel = extreme, .resolve = resolve_extreme, .option = -1},
    {"array_distinct", "array", .kernel = combine, .resolve = resolve_comparing, .option = UNION},
    {"array_union", "any, any", .kernel = combine, .resolve = resolve_two_arrays, .option = UNION},
    {"array_intersect", "any, any", .kernel = combine, .resolve = resolve_two_arrays, .option = INTERSECT},
    {"array_except", "any, any", .kernel = combine, .resolve = resolve_two_arrays, .option = EXCEPT},
    {"arrays_overlap", "any, any -> boolean", .kernel = overlap, .resolve = resolve_two_arrays},
    {"sort_array", "array, any = true", .kernel = sort_array, .resolve = resolve_sort},
    {"sort_nulls_last", "array", .kernel = sort_array, .resolve = resolve_comparing, .flags = SQL_INTERNAL},
    {0},
};
