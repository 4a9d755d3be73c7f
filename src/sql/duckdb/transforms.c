/* The partition transforms as functions of DuckDB, for system.bucket(16, id) and its like. */
#include "sql/duckdb/engine.h"
#include "sql/duckdb/logical_type.h"
#include "sql/duckdb/run.h"
#include "sql/duckdb/vectors.h"
#include "types/transform.h"

static const struct transform_function {
    const char *name;
    transform_kind kind;
    bool has_parameter; /* which comes before the value */
} functions[] = {
    {TRANSFORM_FUNCTION_PREFIX "bucket", TRANSFORM_BUCKET, true},
    {TRANSFORM_FUNCTION_PREFIX "truncate", TRANSFORM_TRUNCATE, true},
    {TRANSFORM_FUNCTION_PREFIX "year", TRANSFORM_YEAR},
    {TRANSFORM_FUNCTION_PREFIX "month", TRANSFORM_MONTH},
    {TRANSFORM_FUNCTION_PREFIX "day", TRANSFORM_DAY},
    {TRANSFORM_FUNCTION_PREFIX "hour", TRANSFORM_HOUR},
};

static serac_status accepted_type(arena *arena, transform function, duckdb_v2_logical_type_handle logical,
                                  const data_type **type, serac_error *error)
{
    TRY(duckdb_type_read(arena, logical, FOREIGN_FOR_RESULT, type, error));
    if ((*type)->kind != TYPE_UNKNOWN && !transform_accepts(function, *type))
        return fail(error, SERAC_INVALID, "the transform %s does not take a %s", transform_kind_name(function.kind),
                    type_text(*type).text);
    return SERAC_OK;
}

static serac_status resolve(duckdb_v2_function_bind_info_handle info,
                            duckdb_v2_scalar_function_resolve_types_info_handle result,
                            duckdb_v2_context_handle context, arena *scratch, duckdb_v2_logical_type_handle *logical,
                            serac_error *error)
{
    const struct transform_function *called;
    duckdb_v2_factory_handle factory;
    const data_type *source;
    TRY(DUCKDB(error, function_bind_get_user_data, info, (void **)&called));
    TRY(DUCKDB(error, context_get_factory, context, &factory));
    TRY(DUCKDB(error, function_bind_get_arg_type, info, called->has_parameter, logical));
    transform function = {called->kind, 1};
    TRY(accepted_type(scratch, function, *logical, &source, error));
    DUCKDB_DESTROY(logical_type, logical);
    TRY(duckdb_type_create(factory, transform_result_type(function, source), logical, error));
    return DUCKDB(error, scalar_function_resolve_types_set_return_type, result, *logical);
}

static void on_resolve(duckdb_v2_function_bind_info_handle info,
                       duckdb_v2_scalar_function_resolve_types_info_handle result, duckdb_v2_context_handle context,
                       duckdb_v2_error_info_handle *failure)
{
    serac_error error;
    arena scratch = {0};
    duckdb_v2_logical_type_handle logical = NULL;
    duckdb_report(failure, resolve(info, result, context, &scratch, &logical, &error), &error);
    DUCKDB_DESTROY(logical_type, &logical);
    arena_free(&scratch);
}

/* What one chunk's evaluation holds. */
typedef struct evaluation {
    arena arena;
    duckdb_v2_logical_type_handle logical;
    vector *parameters;
    vector *source;
    vector *result;
} evaluation;

static serac_status read_parameter(duckdb_v2_scalar_function_exec_info_handle info, size_t count, evaluation *work,
                                   transform *function, serac_error *error)
{
    duckdb_v2_vector_handle argument;
    TRY(DUCKDB(error, scalar_function_exec_get_arg, info, 0, &argument));
    TRY(duckdb_vector_read(type_of(TYPE_INT), argument, count, &work->parameters, error));
    const int32_t *parameters = work->parameters->data;
    function->parameter = parameters[0];
    for (size_t i = 0; i < count; i++) {
        if (vector_is_null(work->parameters, i) || parameters[i] != parameters[0] || parameters[i] < 1)
            return fail(error, SERAC_INVALID, "the first argument of %s must be a constant above 0",
                        transform_kind_name(function->kind));
    }
    return SERAC_OK;
}

static serac_status evaluate(duckdb_v2_scalar_function_exec_info_handle info, duckdb_v2_context_handle context,
                             evaluation *work, serac_error *error)
{
    const struct transform_function *called;
    idx_t count;
    TRY(DUCKDB(error, scalar_function_exec_get_user_data, info, (void **)&called));
    TRY(DUCKDB(error, scalar_function_exec_get_row_count, info, &count));
    if (count == 0)
        return SERAC_OK;
    transform function = {called->kind, 1};
    if (called->has_parameter)
        TRY(read_parameter(info, count, work, &function, error));

    duckdb_v2_factory_handle factory;
    duckdb_v2_vector_handle argument;
    duckdb_v2_vector_handle result;
    const data_type *type;
    TRY(DUCKDB(error, context_get_factory, context, &factory));
    TRY(DUCKDB(error, scalar_function_exec_get_arg, info, called->has_parameter, &argument));
    TRY(DUCKDB(error, scalar_function_exec_get_result, info, &result));
    TRY(DUCKDB(error, vector_get_logical_type, argument, &work->logical));
    TRY(accepted_type(&work->arena, function, work->logical, &type, error));
    TRY(duckdb_vector_convert(factory, type, argument, count, &work->source, error));
    if (type->kind == TYPE_UNKNOWN)
        work->result = vector_retain(work->source);
    else
        TRY(transform_vector(function, type, work->source, &work->result, error));
    return duckdb_vector_write(type->kind == TYPE_UNKNOWN ? type : transform_result_type(function, type), work->result,
                               0, count, result, error);
}

static void on_chunk(duckdb_v2_scalar_function_exec_info_handle info, duckdb_v2_context_handle context,
                     duckdb_v2_error_info_handle *failure)
{
    serac_error error;
    evaluation work = {0};
    duckdb_report(failure, evaluate(info, context, &work, &error), &error);
    vector_release(work.result);
    vector_release(work.source);
    vector_release(work.parameters);
    DUCKDB_DESTROY(logical_type, &work.logical);
    arena_free(&work.arena);
}

static serac_status define(const duckdb_connection *connection, const struct transform_function *defined,
                           duckdb_v2_scalar_function_handle function, duckdb_v2_logical_type_handle any,
                           serac_error *error)
{
    duckdb_v2_function_signature_handle signature;
    TRY(DUCKDB(error, scalar_function_set_name, function, DUCKDB_TEXT(defined->name)));
    TRY(DUCKDB(error, scalar_function_get_signature, function, &signature));
    if (defined->has_parameter)
        TRY(duckdb_add_parameter(connection->factory, signature, "parameter", DUCKDB_V2_LOGICAL_TYPE_ID_INTEGER,
                                 error));
    TRY(duckdb_add_parameter(connection->factory, signature, "value", DUCKDB_V2_LOGICAL_TYPE_ID_ANY, error));
    TRY(DUCKDB(error, function_signature_set_return_type, signature, any));
    TRY(DUCKDB(error, scalar_function_set_user_data, function, &(duckdb_v2_opaque){(void *)defined}));
    TRY(DUCKDB(error, scalar_function_set_resolve_types_callback, function, on_resolve));
    TRY(DUCKDB(error, scalar_function_set_exec_callback, function, on_chunk));
    return DUCKDB(error, connection_register_scalar_function, connection->handle, function);
}

serac_status duckdb_register_transforms(const duckdb_connection *connection, serac_error *error)
{
    duckdb_v2_logical_type_handle any;
    TRY(DUCKDB(error, factory_create_type_from_id, connection->factory, DUCKDB_V2_LOGICAL_TYPE_ID_ANY, NULL, NULL, 0,
               &any));
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < COUNT_OF(functions) && status == SERAC_OK; i++) {
        duckdb_v2_scalar_function_handle function = NULL;
        status = DUCKDB(error, scalar_function_create, connection->factory, &function);
        if (status == SERAC_OK)
            status = define(connection, &functions[i], function, any, error);
        DUCKDB_DESTROY(scalar_function, &function);
    }
    DUCKDB_DESTROY(logical_type, &any);
    return status;
}
