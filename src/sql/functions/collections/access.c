/* Making structs, arrays and maps, and taking one element from them. */
#include "sql/functions/collections/elements.h"

/* ---- Constructors. */

static serac_status gather(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_NESTED(args, row->call->count);
    return SERAC_OK;
}

static serac_status gather_map(const sql_row *row, const value *args, value *result, serac_error *error)
{
    return return_map(row, args, row->call->count, result, error);
}

/* The names go into the type, and the call keeps only the values. */
static serac_status resolve_named_struct(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count % 2 != 0)
        return fail(error, SERAC_INVALID, "named_struct() takes names and values in pairs");
    field *fields;
    call->count /= 2;
    TRY_ALLOC(fields = arena_new(in->arena, field, call->count), error);
    for (size_t i = 0; i < call->count; i++) {
        const sql_expr *label = call->args[2 * i];
        value name = VALUE_NULL;
        if (label->type->kind == TYPE_STRING && sql_expr_is_foldable(label))
            TRY(sql_constant_value(in, label, &name, error));
        if (name.is_null)
            return fail(error, SERAC_INVALID, "argument %zu of named_struct() must be a constant string", 2 * i + 1);
        call->args[i] = call->args[2 * i + 1];
        fields[i] = (field){FIELD_NO_ID, arena_string(in->arena, name.bytes), call->args[i]->type};
        TRY_ALLOC(fields[i].name, error);
    }
    TRY_ALLOC(call->type = type_nested(in->arena, TYPE_STRUCT, fields, call->count), error);
    buffer text = {0};
    for (size_t i = 1; i <= call->count; i++)
        buffer_printf(&text, "%sf%zu := $%zu%s", i == 1 ? "struct_pack(" : ", ", i, i, i == call->count ? ")" : "");
    TRY_ALLOC(call->count == 0 || (call->duckdb = buffer_finish(&text, in->arena)), error);
    return SERAC_OK;
}

/* Casts every `stride`th argument from `first` to their common type. */
static serac_status unify_every(sql_builder *in, sql_expr *call, size_t first, size_t stride, const char *what,
                                const data_type **type, serac_error *error)
{
    size_t count = call->count / stride;
    const sql_expr **group;
    *type = type_of(TYPE_UNKNOWN);
    if (count == 0)
        return SERAC_OK;
    TRY_ALLOC(group = arena_new(in->arena, const sql_expr *, count), error);
    for (size_t i = 0; i < count; i++)
        group[i] = call->args[first + i * stride];
    TRY(sql_unify(in, group, count, what, error));
    for (size_t i = 0; i < count; i++)
        call->args[first + i * stride] = group[i];
    *type = group[0]->type;
    return SERAC_OK;
}

static serac_status resolve_array(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *element;
    TRY(unify_every(in, call, 0, 1, "the elements of an array", &element, error));
    TRY_ALLOC(call->type = sql_type_array(in->arena, element), error);
    return SERAC_OK;
}

static serac_status resolve_map(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count % 2 != 0)
        return fail(error, SERAC_INVALID, "map() takes keys and values in pairs");
    const data_type *key;
    const data_type *item;
    TRY(unify_every(in, call, 0, 2, "the keys of a map", &key, error));
    TRY(unify_every(in, call, 1, 2, "the values of a map", &item, error));
    TRY_ALLOC(call->type = sql_type_map(in->arena, key, item), error);
    return expect_map_key(key, error);
}

/* ---- One element. */

enum {
    COUNTS_FROM_1 = 1 << 0, /* and backwards from -1 */
    FORGIVES = 1 << 1,      /* an index past the end gives null */
};

static serac_status array_element(const sql_row *row, const value *args, value *result, serac_error *error)
{
    int64_t count = (int64_t)args[0].nested.count;
    int64_t index = (int32_t)args[1].integer; /* Spark drops the high bits of a bigint */
    if (row->call->option & COUNTS_FROM_1) {
        if (index == 0)
            return fail(error, SERAC_INVALID, "%s() counts from 1, or backwards from -1, so 0 is no index",
                        row->call->name);
        index += index < 0 ? count : -1;
    }
    if (index >= 0 && index < count)
        *result = args[0].nested.items[index];
    else if (!(row->call->option & FORGIVES))
        return fail(error, SERAC_INVALID,
                    "the index %" PRId64 " is outside an array of %" PRId64 " elements: %s gives NULL instead",
                    args[1].integer, count, row->call->option ? "try_element_at()" : "get()");
    return SERAC_OK;
}

static serac_status map_element(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    ptrdiff_t found = find_item(row->call->args[1]->type, &args[0], 2, &args[1]);
    if (found >= 0)
        *result = args[0].nested.items[found + 1];
    return SERAC_OK;
}

static serac_status finish_array_element(sql_expr *call)
{
    /* A kernel would read the whole array for each element. */
    static const char *const templates[] = {
        [0] = "CASE WHEN $2 < 0 OR $2 >= len($1) THEN error('the index ' || $2 || ' is outside an array of ' || "
              "len($1) || ' elements: get() gives NULL instead') ELSE $1[CAST($2 AS BIGINT) + 1] END",
        [FORGIVES] = "CASE WHEN $2 >= 0 THEN $1[CAST($2 AS BIGINT) + 1] END",
        [COUNTS_FROM_1] =
            "CASE WHEN ($2 = 0 AND len($1) >= 0) OR abs(CAST($2 AS BIGINT)) > len($1) THEN error('the index ' || $2 || "
            "' is outside an array of ' || len($1) || ' elements, which count from 1') ELSE $1[$2] END",
        [COUNTS_FROM_1 | FORGIVES] = NULL,
    };
    const sql_expr *index = call->args[1];
    call->type = element_type(call->args[0]);
    call->kernel = array_element;
    call->duckdb = index->type->kind == TYPE_INT ? templates[call->option] : NULL;
    if (!call->duckdb && index->type->kind == TYPE_INT && index->kind == EXPR_CONSTANT && index->constant.integer != 0)
        call->duckdb = "$1[$2]";
    return SERAC_OK;
}

static serac_status finish_map_element(sql_expr *call, serac_error *error)
{
    const data_type *key = element_type(call->args[0]);
    call->type = call->args[0]->type->fields[1].type;
    call->kernel = map_element;
    call->duckdb = type_is_nested(key) ? NULL : "map_extract_value($1, $2)";
    return expect_orderable(call, key, error);
}

static serac_status resolve_subscript(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *type = call->args[0]->type;
    if (type->kind == TYPE_MAP) {
        TRY(sql_coerce(in, &call->args[1], element_type(call->args[0]), error));
        return finish_map_element(call, error);
    }
    if (type->kind != TYPE_LIST)
        return fail(error, SERAC_INVALID,
                    "[] takes an array and an index, a map and a key, or a struct and a constant name, not %s and %s",
                    sql_type_text(type).text, sql_type_text(call->args[1]->type).text);
    if (call->args[1]->type->kind == TYPE_UNKNOWN)
        TRY(sql_coerce(in, &call->args[1], type_of(TYPE_INT), error));
    if (!sql_type_is_integral(call->args[1]->type))
        return fail(error, SERAC_INVALID, "an array's index must be an integer, not %s",
                    sql_type_text(call->args[1]->type).text);
    return finish_array_element(call);
}

static serac_status resolve_get(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    return finish_array_element(call);
}

static serac_status resolve_element_at(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->args[0]->type->kind == TYPE_MAP) {
        TRY(match_element(in, call, 1, false, error));
        return finish_map_element(call, error);
    }
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    if (call->args[1]->type->kind != TYPE_INT || sql_type_is_interval(call->args[1]->type))
        return expect_kind(call, 1, TYPE_INT, error);
    return finish_array_element(call);
}

/* ---- Sizes. */

static serac_status count_elements(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER((int64_t)args[0].nested.count >> (row->call->args[0]->type->kind == TYPE_MAP));
    return SERAC_OK;
}

static serac_status resolve_size(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    call->duckdb =
        call->args[0]->type->kind == TYPE_MAP ? "CAST(cardinality($1) AS INTEGER)" : "CAST(len($1) AS INTEGER)";
    return SERAC_OK;
}

const sql_function sql_collection_access_functions[] = {
    {"named_struct", "any...", .kernel = gather, .resolve = resolve_named_struct, .flags = SQL_SEES_NULLS},
    {"array", "any...", "CAST([$*] AS $T)", gather, resolve_array, .flags = SQL_SEES_NULLS},
    {"map", "any...", .kernel = gather_map, .resolve = resolve_map, .flags = SQL_SEES_NULLS},
    {"[]", "any, any", .resolve = resolve_subscript, .flags = SQL_INTERNAL, .spelling = "$1[$2]"},
    {"get", "any, int", .resolve = resolve_get, .option = FORGIVES},
    {"element_at", "any, any", .resolve = resolve_element_at, .option = COUNTS_FROM_1},
    {"try_element_at", "any, any", .resolve = resolve_element_at, .option = COUNTS_FROM_1 | FORGIVES},
    {"size cardinality", "array/map -> int", .kernel = count_elements, .resolve = resolve_size},
    {"array_size", "array -> int", .kernel = count_elements, .resolve = resolve_size},
    {0},
};
