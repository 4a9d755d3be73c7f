/* The higher-order functions. DuckDB applies a lambda to the elements of an array, so maps and pairs of arrays first
 * become arrays of structs. */
#include "sql/functions/collections/elements.h"

#define MOST_PARAMETERS 3

/* A lambda that DuckDB applies, while its body is being built. */
typedef struct application {
    const sql_expr *variables[2];
    size_t count;
    const sql_expr *parameters[MOST_PARAMETERS]; /* what the user's lambda is applied to */
    const sql_expr *body;
} application;

static serac_status from_template(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr **args,
                                  size_t count, const sql_expr **result, serac_error *error)
{
    TRY_ALLOC(type, error);
    sql_expr model = {.name = "apply", .type = type, .args = args, .count = count, .duckdb = duckdb};
    return sql_build_call(in, &model, result, error);
}

#define FROM_TEMPLATE(in, duckdb, type, result, error, ...)                                                            \
    from_template((in), (duckdb), (type), (const sql_expr *[]){__VA_ARGS__},                                           \
                  sizeof((const sql_expr *[]){__VA_ARGS__}) / sizeof(void *), (result), (error))

static serac_status add_variable(sql_builder *in, application *applied, const data_type *type, serac_error *error)
{
    TRY(sql_variable(in, type, &applied->variables[applied->count], error));
    applied->parameters[applied->count] = applied->variables[applied->count];
    applied->count++;
    return SERAC_OK;
}

static serac_status apply(sql_builder *in, const sql_expr *call, size_t position, size_t count, application *applied,
                          serac_error *error)
{
    return sql_apply_lambda(in, call->args[position], applied->parameters, count, &applied->body, error);
}

/* The same type, whatever the names of any fields. */
static bool has_shape(const data_type *type, const data_type *shape)
{
    if (!type_is_nested(type))
        return sql_type_same(type, shape);
    bool matches = type->kind == shape->kind && type->field_count == shape->field_count;
    for (size_t i = 0; matches && i < type->field_count; i++)
        matches = has_shape(type->fields[i].type, shape->fields[i].type);
    return matches;
}

static serac_status expect_result(sql_builder *in, const sql_expr *call, application *applied, const data_type *type,
                                  serac_error *error)
{
    const data_type *given = applied->body->type;
    if (given->kind != TYPE_UNKNOWN && !has_shape(given, type))
        return fail(error, SERAC_INVALID, "the lambda of %s() must give %s, not %s", call->name,
                    sql_type_text(type).text, sql_type_text(given).text);
    return sql_coerce(in, &applied->body, type, error);
}

/* Replaces `*array` with a template of it, the lambda and `extra`, which may be NULL. */
static serac_status build(sql_builder *in, const char *duckdb, const data_type *type, const application *applied,
                          const sql_expr *extra, const sql_expr **array, serac_error *error)
{
    const sql_expr *args[] = {*array, NULL, extra};
    TRY(sql_lambda(in, applied->variables, applied->count, applied->body, &args[1], error));
    return from_template(in, duckdb, type, args, extra ? 3 : 2, array, error);
}

static serac_status transform(sql_builder *in, const application *applied, const sql_expr **array, serac_error *error)
{
    return build(in, "list_transform($1, $2)", sql_type_array(in->arena, applied->body->type), applied, NULL, array,
                 error);
}

static serac_status filter(sql_builder *in, const sql_expr *call, application *applied, const sql_expr **array,
                           serac_error *error)
{
    TRY(expect_result(in, call, applied, type_of(TYPE_BOOLEAN), error));
    return build(in, "list_filter($1, $2)", (*array)->type, applied, NULL, array, error);
}

/* ---- Arrays. */

enum {
    TRANSFORM,
    FILTER
};

static serac_status resolve_each(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *array = call->args[0];
    application applied = {0};
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    TRY(add_variable(in, &applied, element_type(array), error));
    if (call->args[1]->kind == EXPR_LAMBDA && call->args[1]->option == 2) {
        TRY(add_variable(in, &applied, type_of(TYPE_LONG), error));
        TRY(FROM_TEMPLATE(in, "CAST($1 - 1 AS INTEGER)", type_of(TYPE_INT), &applied.parameters[1], error,
                          applied.variables[1]));
    }
    TRY(apply(in, call, 1, applied.count, &applied, error));
    TRY(call->option == FILTER ? filter(in, call, &applied, &array, error) : transform(in, &applied, &array, error));
    return sql_become(call, array);
}

/* The option is the outcome that decides: true for exists() and false for forall(). Spark stops at the first such
 * element, so the lambda is not applied to those after it, where it might fail. */
static serac_status resolve_quantifier(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *boolean = type_of(TYPE_BOOLEAN);
    const sql_expr *array = call->args[0];
    const sql_expr *start;
    application applied = {0};
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    TRY(add_variable(in, &applied, boolean, error));
    TRY(add_variable(in, &applied, element_type(array), error));
    applied.parameters[0] = applied.variables[1];
    TRY(apply(in, call, 1, 1, &applied, error));
    TRY(expect_result(in, call, &applied, boolean, error));
    const char *step =
        call->option ? "CASE WHEN $1 THEN true ELSE $1 OR $2 END" : "CASE WHEN NOT $1 THEN false ELSE $1 AND $2 END";
    TRY(FROM_TEMPLATE(in, step, boolean, &applied.body, error, applied.variables[0], applied.body));
    TRY(sql_constant(in, boolean, VALUE_INTEGER(!call->option), &start, error));
    TRY(build(in, "list_reduce($1, $2, $3)", boolean, &applied, start, &array, error));
    return sql_become(call, array);
}

static serac_status resolve_aggregate(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *result = call->args[0];
    const data_type *state = call->args[1]->type;
    application merge = {0};
    application finish = {0};
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    TRY(add_variable(in, &merge, state, error));
    TRY(add_variable(in, &merge, element_type(result), error));
    TRY(apply(in, call, 2, 2, &merge, error));
    TRY(expect_result(in, call, &merge, state, error));
    if (call->count == 3) {
        TRY_ALLOC(call->spelling.pattern = arena_printf(
                      in->arena, "%s($*, lambdafunction(namedlambdavariable(), namedlambdavariable()))", in->called),
                  error);
        TRY(build(in, "list_reduce($1, $2, CAST($3 AS $T))", state, &merge, call->args[1], &result, error));
        return sql_become(call, result);
    }
    /* The last lambda is applied to an array of the one state, which is null when the input is. */
    TRY(build(in, "CASE WHEN $1 IS NOT NULL THEN [list_reduce($1, $2, CAST($3 AS $T3))] END",
              sql_type_array(in->arena, state), &merge, call->args[1], &result, error));
    TRY(add_variable(in, &finish, state, error));
    TRY(apply(in, call, 3, 1, &finish, error));
    TRY(build(in, "list_transform($1, $2)[1]", finish.body->type, &finish, NULL, &result, error));
    return sql_become(call, result);
}

/* ---- Sorting. Only DuckDB can apply the lambda, so the positions of the elements go through a bitonic network. In
 * each pass, a place is compared with the place whose number differs from its own by a mask. */

static serac_status network_masks(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t levels = args[0].integer > 1 ? 64 - (size_t)__builtin_clzll((uint64_t)args[0].integer - 1) : 0;
    value *masks;
    TRY(new_items(row, levels * (levels + 1) / 2, &masks, result, error));
    for (int64_t block = 2; block / 2 < args[0].integer; block *= 2) {
        *masks++ = VALUE_INTEGER(block - 1);
        for (int64_t distance = block / 4; distance > 0; distance /= 2)
            *masks++ = VALUE_INTEGER(distance);
    }
    return SERAC_OK;
}

/* Gives the position that a place holds after a pass. The lambda always has the later element first, as in Java, and
 * so the sort is stable. */
static serac_status compare_places(sql_builder *in, sql_expr *call, const sql_expr *array, const application *pass,
                                   application *place, serac_error *error)
{
    const data_type *number = type_of(TYPE_LONG);
    const sql_expr *mine = place->variables[0];
    const sql_expr *other;
    const sql_expr *is_lower;
    application compared = {0};
    TRY(FROM_TEMPLATE(in, "$1[xor($2 - 1, $3) + 1]", number, &other, error, pass->variables[0], place->variables[1],
                      pass->variables[1]));
    TRY(FROM_TEMPLATE(in, "$1 - 1 < xor($1 - 1, $2)", type_of(TYPE_BOOLEAN), &is_lower, error, place->variables[1],
                      pass->variables[1]));
    TRY(FROM_TEMPLATE(in, "$1[greatest($2, $3)]", element_type(array), &compared.parameters[0], error, array, mine,
                      other));
    TRY(FROM_TEMPLATE(in, "$1[least($2, $3)]", element_type(array), &compared.parameters[1], error, array, mine,
                      other));
    TRY(apply(in, call, 1, 2, &compared, error));
    TRY(expect_result(in, call, &compared, type_of(TYPE_INT), error));
    return FROM_TEMPLATE(
        in,
        "CASE WHEN $2 IS NULL THEN $1 WHEN $3 = (coalesce($4, error('the lambda of array_sort() gave NULL: it must "
        "give a number below, at or above 0')) < 0) THEN greatest($1, $2) ELSE least($1, $2) END",
        number, &place->body, error, mine, other, is_lower, compared.body);
}

static serac_status sort_by_lambda(sql_builder *in, sql_expr *call, const sql_expr *array, const sql_expr **sorted,
                                   serac_error *error)
{
    const data_type *numbers;
    application pass = {0};
    application place = {0};
    TRY_ALLOC(numbers = sql_type_array(in->arena, type_of(TYPE_LONG)), error);
    TRY(add_variable(in, &pass, numbers, error));
    TRY(add_variable(in, &pass, type_of(TYPE_LONG), error));
    TRY(add_variable(in, &place, type_of(TYPE_LONG), error));
    TRY(add_variable(in, &place, type_of(TYPE_LONG), error));
    TRY(compare_places(in, call, array, &pass, &place, error));
    pass.body = pass.variables[0];
    TRY(transform(in, &place, &pass.body, error));
    const sql_expr *size;
    TRY(SQL_CALL(in, "size", &size, error, array));
    sql_expr masks = {.name = "network_masks", .type = numbers, .args = &size, .count = 1, .kernel = network_masks};
    TRY(sql_build_call(in, &masks, sorted, error));
    return build(in, "list_select($3, list_reduce($1, $2, range(1, len($3) + 1)))", array->type, &pass, array, sorted,
                 error);
}

static serac_status resolve_sort(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *array = call->args[0];
    TRY(expect_kind(call, 0, TYPE_LIST, error));
    if (call->count == 1) {
        TRY(expect_orderable(call, element_type(array), error));
        TRY(SQL_CALL(in, "sort_nulls_last", &array, error, array));
        call->spelling.pattern =
            "array_sort($1, lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS NULL)), "
            "0, (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, "
            "(IF((namedlambdavariable() < namedlambdavariable()), -1, (IF((namedlambdavariable() > "
            "namedlambdavariable()), 1, 0)))))))))), namedlambdavariable(), namedlambdavariable()))";
        return sql_become(call, array);
    }
    application whole = {0};
    TRY(add_variable(in, &whole, array->type, error));
    TRY(sort_by_lambda(in, call, whole.variables[0], &whole.body, error));
    TRY(build(in, "list_transform([$1], $2)[1]", array->type, &whole, NULL, &array, error));
    return sql_become(call, array);
}

/* ---- Maps and pairs. */

/* Calls `function` on the collections, which gives an array of structs, and applies the lambda to their fields. */
static serac_status apply_to_fields(sql_builder *in, sql_expr *call, type_kind kind, const char *function,
                                    application *applied, const sql_expr **array, serac_error *error)
{
    size_t collections = call->count - 1;
    for (size_t i = 0; i < collections; i++)
        TRY(expect_kind(call, i, kind, error));
    TRY(sql_call(in, function, call->args, collections, array, error));
    const data_type *record = element_type(*array);
    TRY(add_variable(in, applied, record, error));
    for (size_t i = 0; i < record->field_count; i++)
        TRY(sql_struct_field(in, applied->variables[0], i, &applied->parameters[i], error));
    return apply(in, call, collections, record->field_count, applied, error);
}

static serac_status resolve_zip_with(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *array;
    application applied = {0};
    TRY(apply_to_fields(in, call, TYPE_LIST, "arrays_zip", &applied, &array, error));
    TRY(transform(in, &applied, &array, error));
    return sql_become(call, array);
}

enum {
    NEW_KEYS,
    NEW_VALUES,
    FEWER_ENTRIES
};

static serac_status resolve_map_lambda(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *entries;
    application applied = {0};
    TRY(apply_to_fields(in, call, TYPE_MAP, call->count == 3 ? "map_zip" : "map_entries", &applied, &entries, error));
    if (call->option == FEWER_ENTRIES) {
        TRY(filter(in, call, &applied, &entries, error));
    } else {
        applied.parameters[call->option] = applied.body;
        TRY(sql_expand(in, "named_struct('key', _1, 'value', _2)", applied.parameters, 2, &applied.body, error));
        TRY(transform(in, &applied, &entries, error));
    }
    TRY(SQL_CALL(in, "map_from_entries", &entries, error, entries));
    return sql_become(call, entries);
}

#define HIGHER_ORDER(names, signatures, resolver, choice)                                                              \
    {                                                                                                                  \
        names, signatures, .resolve = (resolver), .flags = SQL_HIGHER_ORDER, .option = (choice)                        \
    }

const sql_function sql_lambda_functions[] = {
    HIGHER_ORDER("transform", "any, lambda/any", resolve_each, TRANSFORM),
    HIGHER_ORDER("filter", "any, lambda/any", resolve_each, FILTER),
    HIGHER_ORDER("exists", "any, lambda/any", resolve_quantifier, true),
    HIGHER_ORDER("forall", "any, lambda/any", resolve_quantifier, false),
    HIGHER_ORDER("aggregate reduce", "any, any, lambda/any, lambda/any?", resolve_aggregate, 0),
    HIGHER_ORDER("array_sort", "any, lambda/any?", resolve_sort, 0),
    HIGHER_ORDER("zip_with", "any, any, lambda/any", resolve_zip_with, 0),
    HIGHER_ORDER("map_filter", "any, lambda/any", resolve_map_lambda, FEWER_ENTRIES),
    HIGHER_ORDER("transform_keys", "any, lambda/any", resolve_map_lambda, NEW_KEYS),
    HIGHER_ORDER("transform_values", "any, lambda/any", resolve_map_lambda, NEW_VALUES),
    HIGHER_ORDER("map_zip_with", "any, any, lambda/any", resolve_map_lambda, NEW_VALUES),
    {0},
};
