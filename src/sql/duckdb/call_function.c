/* The scalar function through which DuckDB runs serac's kernels. Its first argument is the key of a call, and the
 * others are those of the call's arguments that are not constants. */
#include "base/memory.h"
#include "sql/analyze/evaluate.h"
#include "sql/duckdb/engine.h"
#include "sql/duckdb/logical_type.h"
#include "sql/duckdb/vectors.h"
#include "sql/lower/lower.h"

/* One place in a plan where the function is called. */
typedef struct bound_call {
    sql_query *query;
    const sql_expr *call;
    duckdb_v2_logical_type_handle types[]; /* for each argument; NULL for a constant */
} bound_call;

typedef struct thread_call {
    call_evaluator evaluator;
    vector *args[];
} thread_call;

static serac_status find_call(duckdb_v2_function_bind_info_handle info, sql_query **query, const sql_expr **call,
                              serac_error *error)
{
    void *engine;
    duckdb_v2_value_handle argument;
    int64_t key;
    TRY(DUCKDB(error, function_bind_get_user_data, info, &engine));
    TRY(DUCKDB(error, function_bind_get_arg_value, info, 0, &argument));
    serac_status status = DUCKDB(error, value_get_bigint, argument, &key);
    DUCKDB_DESTROY(value, &argument);
    TRY(status);
    *query = duckdb_find_caller(engine, key);
    if (!*query)
        return fail(error, SERAC_INVALID, CALL_FUNCTION "() is for serac's own use");
    *call = (*query)->calls.items[key - (*query)->first_call_key];
    return SERAC_OK;
}

static serac_status create_type(duckdb_v2_context_handle context, const data_type *type,
                                duckdb_v2_logical_type_handle *logical, serac_error *error)
{
    duckdb_v2_factory_handle factory;
    TRY(DUCKDB(error, context_get_factory, context, &factory));
    arena scratch = {0};
    const data_type *positional = sql_positional_type(&scratch, type);
    serac_status status = positional ? duckdb_type_create(factory, positional, logical, error) : fail_no_memory(error);
    arena_free(&scratch);
    return status;
}

static void on_resolve(duckdb_v2_function_bind_info_handle info,
                       duckdb_v2_scalar_function_resolve_types_info_handle result, duckdb_v2_context_handle context,
                       duckdb_v2_error_info_handle *failure)
{
    serac_error error;
    sql_query *query;
    const sql_expr *call;
    duckdb_v2_logical_type_handle logical = NULL;
    serac_status status = find_call(info, &query, &call, &error);
    if (status == SERAC_OK)
        status = create_type(context, call->type, &logical, &error);
    if (status == SERAC_OK)
        status = DUCKDB(&error, scalar_function_resolve_types_set_return_type, result, logical);
    DUCKDB_DESTROY(logical_type, &logical);
    duckdb_report(failure, status, &error);
}

static void free_bound(void *data)
{
    bound_call *bound = data;
    for (size_t i = 0; i < bound->call->count; i++)
        DUCKDB_DESTROY(logical_type, &bound->types[i]);
    memory_free(bound);
}

static bool is_same_call(void *a, void *b)
{
    return ((bound_call *)a)->call == ((bound_call *)b)->call;
}

static serac_status bind_call(duckdb_v2_function_bind_info_handle info,
                              duckdb_v2_scalar_function_bind_info_handle result, duckdb_v2_context_handle context,
                              serac_error *error)
{
    sql_query *query;
    const sql_expr *call;
    bound_call *bound;
    TRY(find_call(info, &query, &call, error));
    TRY_ALLOC(bound = memory_zeroed(1, sizeof *bound + call->count * sizeof(void *)), error);
    bound->query = query;
    bound->call = call;
    TRY(DUCKDB(error, scalar_function_bind_set_bind_data, result,
               &(duckdb_v2_opaque){bound, free_bound, is_same_call}));
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i]->kind != EXPR_CONSTANT)
            TRY(create_type(context, call->args[i]->type, &bound->types[i], error));
    }
    return SERAC_OK;
}

static void on_bind(duckdb_v2_function_bind_info_handle info, duckdb_v2_scalar_function_bind_info_handle result,
                    duckdb_v2_context_handle context, duckdb_v2_error_info_handle *failure)
{
    serac_error error;
    duckdb_report(failure, bind_call(info, result, context, &error), &error);
}

static void free_thread(void *data)
{
    call_evaluator_free(&((thread_call *)data)->evaluator);
    memory_free(data);
}

static serac_status start_thread(duckdb_v2_scalar_function_init_info_handle info, serac_error *error)
{
    const bound_call *bound;
    thread_call *thread;
    TRY(DUCKDB(error, scalar_function_init_get_bind_data, info, (void **)&bound));
    TRY_ALLOC(thread = memory_zeroed(1, sizeof *thread + bound->call->count * sizeof(void *)), error);
    thread->evaluator = (call_evaluator){bound->call, bound->query->statement->environment};
    return DUCKDB(error, scalar_function_init_set_init_data, info, &(duckdb_v2_opaque){thread, free_thread});
}

static void on_thread(duckdb_v2_scalar_function_init_info_handle info, duckdb_v2_context_handle context,
                      duckdb_v2_error_info_handle *failure)
{
    (void)context;
    serac_error error;
    duckdb_report(failure, start_thread(info, &error), &error);
}

static serac_status evaluate(duckdb_v2_scalar_function_exec_info_handle info, duckdb_v2_context_handle context,
                             const bound_call *bound, thread_call *thread, vector **column, serac_error *error)
{
    const sql_expr *call = bound->call;
    duckdb_v2_factory_handle factory;
    duckdb_v2_vector_handle handle;
    idx_t count;
    TRY(DUCKDB(error, scalar_function_exec_get_row_count, info, &count));
    if (count == 0)
        return SERAC_OK;
    TRY(DUCKDB(error, context_get_factory, context, &factory));
    for (size_t i = 0, passed = 0; i < call->count; i++) {
        if (!bound->types[i])
            continue;
        TRY(DUCKDB(error, scalar_function_exec_get_arg, info, ++passed, &handle));
        TRY(duckdb_vector_convert_to(factory, call->args[i]->type, bound->types[i], handle, count, &thread->args[i],
                                     error));
    }
    TRY(call_evaluate_batch(&thread->evaluator, thread->args, count, column, error));
    TRY(DUCKDB(error, scalar_function_exec_get_result, info, &handle));
    return duckdb_vector_write(call->type, *column, 0, count, handle, error);
}

/* DuckDB passes on only the text of a failure, so the query keeps it whole. DuckDB also ignores a failure while it
 * folds constants, so the last one counts. */
static void keep_failure(const bound_call *bound, serac_status status, serac_error *error)
{
    sql_query *query = bound->query;
    const sql_expr *call = bound->call;
    error->status =
        sql_point_at(error, status, call->script ? call->script : query->statement->in.script, call->offset);
    pthread_mutex_lock(&query->lock);
    query->call_failure = *error;
    pthread_mutex_unlock(&query->lock);
}

static void on_chunk(duckdb_v2_scalar_function_exec_info_handle info, duckdb_v2_context_handle context,
                     duckdb_v2_error_info_handle *failure)
{
    serac_error error;
    const bound_call *bound;
    thread_call *thread;
    serac_status status = DUCKDB(&error, scalar_function_exec_get_bind_data, info, (void **)&bound);
    if (status == SERAC_OK)
        status = DUCKDB(&error, scalar_function_exec_get_init_data, info, (void **)&thread);
    if (status != SERAC_OK) {
        duckdb_report(failure, status, &error);
        return;
    }
    vector *column = NULL;
    status = evaluate(info, context, bound, thread, &column, &error);
    vector_release(column);
    for (size_t i = 0; i < bound->call->count; i++) {
        vector_release(thread->args[i]);
        thread->args[i] = NULL;
    }
    if (status != SERAC_OK) {
        keep_failure(bound, status, &error);
        error_set(&error, status, CALL_FAILED);
    }
    duckdb_report(failure, status, &error);
}

static serac_status define(const duckdb_connection *connection, bool is_volatile,
                           duckdb_v2_scalar_function_handle function, duckdb_v2_logical_type_handle any,
                           serac_error *error)
{
    duckdb_v2_function_signature_handle signature;
    TRY(DUCKDB(error, scalar_function_set_name, function,
               DUCKDB_TEXT(is_volatile ? VOLATILE_CALL_FUNCTION : CALL_FUNCTION)));
    TRY(DUCKDB(error, scalar_function_get_signature, function, &signature));
    TRY(duckdb_add_parameter(connection->factory, signature, "key", DUCKDB_V2_LOGICAL_TYPE_ID_BIGINT, error));
    TRY(DUCKDB(error, function_signature_add_parameter, signature, DUCKDB_TEXT("arguments"), any, NULL,
               DUCKDB_V2_FUNCTION_PARAMETER_KIND_POSITIONAL_VARIADIC));
    TRY(DUCKDB(error, function_signature_set_return_type, signature, any));
    TRY(DUCKDB(error, scalar_function_set_property, function, DUCKDB_V2_FUNCTION_PROPERTY_NULL_HANDLING,
               DUCKDB_V2_FUNCTION_PROPERTY_NULL_HANDLING_SPECIAL));
    TRY(DUCKDB(error, scalar_function_set_property, function, DUCKDB_V2_FUNCTION_PROPERTY_FALLIBILITY,
               DUCKDB_V2_FUNCTION_PROPERTY_FALLIBILITY_FALLIBLE));
    if (is_volatile)
        TRY(DUCKDB(error, scalar_function_set_property, function, DUCKDB_V2_FUNCTION_PROPERTY_STABILITY,
                   DUCKDB_V2_FUNCTION_PROPERTY_STABILITY_VOLATILE));
    TRY(DUCKDB(error, scalar_function_set_user_data, function, &(duckdb_v2_opaque){connection->engine}));
    TRY(DUCKDB(error, scalar_function_set_resolve_types_callback, function, on_resolve));
    TRY(DUCKDB(error, scalar_function_set_bind_callback, function, on_bind));
    TRY(DUCKDB(error, scalar_function_set_init_callback, function, on_thread));
    TRY(DUCKDB(error, scalar_function_set_exec_callback, function, on_chunk));
    return DUCKDB(error, connection_register_scalar_function, connection->handle, function);
}

serac_status duckdb_register_calls(const duckdb_connection *connection, serac_error *error)
{
    duckdb_v2_logical_type_handle any;
    TRY(DUCKDB(error, factory_create_type_from_id, connection->factory, DUCKDB_V2_LOGICAL_TYPE_ID_ANY, NULL, NULL, 0,
               &any));
    serac_status status = SERAC_OK;
    for (int is_volatile = 0; is_volatile < 2 && status == SERAC_OK; is_volatile++) {
        duckdb_v2_scalar_function_handle function = NULL;
        status = DUCKDB(error, scalar_function_create, connection->factory, &function);
        if (status == SERAC_OK)
            status = define(connection, is_volatile, function, any, error);
        DUCKDB_DESTROY(scalar_function, &function);
    }
    DUCKDB_DESTROY(logical_type, &any);
    TRY(status);
    return duckdb_register_product_sum(connection, error);
}
