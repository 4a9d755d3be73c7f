/* Iceberg's functions: system.bucket(16, id) and its like. The option of a call is its transform_kind. */
#include "base/version.h"
#include "sql/analyze/types.h"
#include "types/transform.h"

static serac_status read_transform(const sql_expr *call, const value *first, transform *function, serac_error *error)
{
    *function = (transform){(transform_kind)call->option, call->count == 2 ? (int32_t)first->integer : 1};
    if (function->parameter < 1)
        return fail(error, SERAC_INVALID, "the first argument of %s() must be above 0",
                    transform_kind_name(function->kind));
    return SERAC_OK;
}

static serac_status transform_row(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    transform function;
    TRY(read_transform(call, &args[0], &function, error));
    *result = transform_value(function, call->args[call->count - 1]->type, args[call->count - 1]);
    /* As in Java, truncating the least numbers of a type wraps around. */
    if (call->type->refinement == REFINED_TINYINT)
        result->integer = ((result->integer & 0xff) ^ 0x80) - 0x80;
    else if (call->type->refinement == REFINED_SMALLINT)
        result->integer = (int16_t)result->integer;
    return SERAC_OK;
}

static serac_status transform_batch(const sql_row *row, vector *const *args, size_t count, vector **result,
                                    serac_error *error)
{
    (void)count;
    const sql_expr *call = row->call;
    transform function;
    TRY(read_transform(call, &call->args[0]->constant, &function, error));
    return transform_vector(function, call->args[call->count - 1]->type, args[call->count - 1], result, error);
}

static serac_status resolve_transform(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    transform function = {(transform_kind)call->option, 1};
    const char *name = transform_kind_name(function.kind);
    const sql_expr *first = call->args[0];
    const sql_expr *source = call->args[call->count - 1];
    if (call->count == 2 && (first->type->kind != TYPE_INT || sql_type_is_interval(first->type)))
        return fail(error, SERAC_INVALID, "the first argument of %s() must be an INT, not %s", name,
                    sql_type_text(first->type).text);
    if (sql_type_is_interval(source->type) || source->type->kind == TYPE_UNKNOWN ||
        !transform_accepts(function, source->type))
        return fail(error, SERAC_INVALID, "the transform %s does not take a %s", name,
                    sql_type_text(source->type).text);
    call->type = transform_result_type(function, source->type);
    call->flags |= call->count == 1 ? SQL_NEVER_FALLS : 0;
    bool is_fixed = call->count == 1 || (first->kind == EXPR_CONSTANT && !first->constant.is_null);
    if (is_fixed && source->holds && call->type->refinement == REFINED_NONE)
        call->batch_kernel = transform_batch;
    return SERAC_OK;
}

static serac_status version(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)args, (void)error;
    *result = value_from_string(library_version());
    return SERAC_OK;
}

#define TRANSFORM(name, signature, kind)                                                                               \
    {                                                                                                                  \
        "iceberg_" name, signature, .kernel = transform_row, .resolve = resolve_transform, .flags = SQL_INTERNAL,      \
                                    .option = (kind), .spelling = name "($*)"                                          \
    }

const sql_function sql_transform_functions[] = {
    TRANSFORM("bucket", "any, any", TRANSFORM_BUCKET),
    TRANSFORM("truncate", "any, any", TRANSFORM_TRUNCATE),
    TRANSFORM("years", "any", TRANSFORM_YEAR),
    TRANSFORM("months", "any", TRANSFORM_MONTH),
    TRANSFORM("days", "any", TRANSFORM_DAY),
    TRANSFORM("hours", "any", TRANSFORM_HOUR),
    {"iceberg_version", "-> string", .kernel = version, .flags = SQL_INTERNAL},
    {0},
};
