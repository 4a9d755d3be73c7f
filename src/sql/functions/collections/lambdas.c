/* The higher-order functions. DuckDB applies a lambda to the elements of an array, so maps and pairs of arrays first
 * become arrays of structs. */
#include "sql/functions/collections/elements.h"

#define MOST_PARAMETERS 3
/* Of an array that is sorted by a lambda, which is applied to every pair of its elements. */
#define MOST_COMPARED 2000

/* A lambda that DuckDB applies, while its body is being built. */
typedef struct application {
    const sql_expr *variables[2];
    size_t count;
    const sql_expr *parameters[MOST_PARAMETERS]; /* what the user's lambda is applied to */
    const sql_expr *body;
} application;

static serac_status add_variable(sql_builder *in, application *applied, const data_type *type, serac_error *error)
{
    TRY(sql_variable(in, type, &applied->variables[applied->count], error));
    applied->parameters[applied->count] = applied->variables[applied->count];
    applied->count++;
    return SERAC_OK;
}

/* The body is spelled as the lambda is, so it takes the lambda's place in the call's name. */
static serac_status apply(sql_builder *in, sql_expr *call, size_t position, size_t count, application *applied,
                          serac_error *error)
{
    const sql_expr **spelled;
    TRY(sql_apply_lambda(in, call->args[position], applied->parameters, count, &applied->body, error));
    TRY_ALLOC(spelled = arena_copy(in->arena, call->spelling.args, call->spelling.count * sizeof(void *)), error);
    spelled[position] = applied->body;
    call->spelling.args = spelled;
    return SERAC_OK;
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
    TRY_ALLOC(type, error);
    TRY(sql_lambda(in, applied->variables, applied->count, applied->body, &args[1], error));
    sql_expr model = {.name = "apply", .type = type, .args = args, .count = extra ? 3 : 2, .duckdb = duckdb};
    return sql_build_call(in, &model, array, error);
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
        sql_expr index = {.name = "index",
                          .type = type_of(TYPE_INT),
                          .args = &applied.variables[1],
                          .count = 1,
                          .duckdb = "CAST($1 - 1 AS INTEGER)"};
        TRY(sql_build_call(in, &index, &applied.parameters[1], error));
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
    sql_expr step = {.name = "decide",
                     .type = boolean,
                     .args = (const sql_expr *[]){applied.variables[0], applied.body},
                     .count = 2,
                     .duckdb = call->option ? "CASE WHEN $1 THEN true ELSE $1 OR $2 END"
                                            : "CASE WHEN NOT $1 THEN false ELSE $1 AND $2 END"};
    TRY(sql_build_call(in, &step, &applied.body, error));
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

/* ---- Sorting. */

typedef struct comparison_table {
    const value *items;
    const value *rows;
    bool met_null;
} comparison_table;

static int look_up_comparison(void *argument, const value *a, const value *b)
{
    comparison_table *table = argument;
    const value *outcome = &table->rows[a - table->items].nested.items[b - table->items];
    table->met_null |= outcome->is_null;
    return outcome->is_null ? 0 : (int)outcome->integer;
}

static serac_status sort_by_table(const sql_row *row, const value *args, value *result, serac_error *error)
{
    comparison_table table = {args[0].nested.items, args[1].nested.items};
    TRY(sort_items(row, &args[0], look_up_comparison, &table, result, error));
    return table.met_null ? fail(error, SERAC_INVALID,
                                 "the lambda of array_sort() gave NULL: it must give a number below, at or above 0")
                          : SERAC_OK;
}

static serac_status check_comparable_size(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    *result = args[0];
    if (args[0].nested.count > MOST_COMPARED)
        return fail(
            error, SERAC_LIMIT,
            "array_sort() with a lambda sorts at most %d elements: sort structs that start with the key instead",
            MOST_COMPARED);
    return SERAC_OK;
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
    application left = {0};
    application right = {0};
    TRY(add_variable(in, &whole, array->type, error));
    TRY(add_variable(in, &left, element_type(array), error));
    TRY(add_variable(in, &right, element_type(array), error));
    right.parameters[0] = left.variables[0];
    right.parameters[1] = right.variables[0];
    TRY(apply(in, call, 1, 2, &right, error));
    TRY(expect_result(in, call, &right, type_of(TYPE_INT), error));
    const sql_expr *args[] = {whole.variables[0], whole.variables[0]};
    left.body = whole.variables[0];
    TRY(transform(in, &right, &left.body, error));
    TRY(transform(in, &left, &args[1], error));
    sql_expr sort = {.name = "sort_by_table", .type = array->type, .args = args, .count = 2, .kernel = sort_by_table};
    TRY(sql_build_call(in, &sort, &whole.body, error));
    sql_expr check = {
        .name = "check_size", .type = array->type, .args = call->args, .count = 1, .kernel = check_comparable_size};
    TRY(sql_build_call(in, &check, &array, error));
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
