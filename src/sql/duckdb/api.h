/* DuckDB's version 2 C API, loaded on first need. */
#ifndef SERAC_SQL_DUCKDB_API_H
#define SERAC_SQL_DUCKDB_API_H

#include "serac/arrow.h"

/* DuckDB 2.0 marks this whole API as unstable, which is why duckdb_load() checks the release. */
#define DUCKDB_V2_API_ALLOW_UNSTABLE 1
#include <duckdb_v2.h>

#include "base/library.h"
#include "base/slice.h"

/* Only the older API makes a dictionary vector. In this release its vectors are the same objects as the newer one's. */
typedef struct duckdb_selection *duckdb_selection_vector;
duckdb_selection_vector duckdb_create_selection_vector(idx_t size);
uint32_t *duckdb_selection_vector_get_data_ptr(duckdb_selection_vector selection);
void duckdb_slice_vector(duckdb_v2_vector_handle vector, duckdb_selection_vector selection, idx_t size);
void duckdb_destroy_selection_vector(duckdb_selection_vector selection);

#define DUCKDB_FUNCTIONS(X)                                                                                            \
    X(duckdb_v2_aggregate_function_combine_get_sources)                                                                \
    X(duckdb_v2_aggregate_function_combine_get_state_count)                                                            \
    X(duckdb_v2_aggregate_function_combine_get_targets)                                                                \
    X(duckdb_v2_aggregate_function_create)                                                                             \
    X(duckdb_v2_aggregate_function_destroy)                                                                            \
    X(duckdb_v2_aggregate_function_finalize_get_result)                                                                \
    X(duckdb_v2_aggregate_function_finalize_get_result_offset)                                                         \
    X(duckdb_v2_aggregate_function_finalize_get_state_count)                                                           \
    X(duckdb_v2_aggregate_function_finalize_get_states)                                                                \
    X(duckdb_v2_aggregate_function_get_signature)                                                                      \
    X(duckdb_v2_aggregate_function_init_get_state_count)                                                               \
    X(duckdb_v2_aggregate_function_init_get_states)                                                                    \
    X(duckdb_v2_aggregate_function_set_bind_callback)                                                                  \
    X(duckdb_v2_aggregate_function_set_combine_callback)                                                               \
    X(duckdb_v2_aggregate_function_set_finalize_callback)                                                              \
    X(duckdb_v2_aggregate_function_set_init_callback)                                                                  \
    X(duckdb_v2_aggregate_function_set_name)                                                                           \
    X(duckdb_v2_aggregate_function_set_size_callback)                                                                  \
    X(duckdb_v2_aggregate_function_set_update_callback)                                                                \
    X(duckdb_v2_aggregate_function_size_set_state_size)                                                                \
    X(duckdb_v2_aggregate_function_update_get_arg)                                                                     \
    X(duckdb_v2_aggregate_function_update_get_row_count)                                                               \
    X(duckdb_v2_aggregate_function_update_get_states)                                                                  \
    X(duckdb_create_selection_vector)                                                                                  \
    X(duckdb_destroy_selection_vector)                                                                                 \
    X(duckdb_selection_vector_get_data_ptr)                                                                            \
    X(duckdb_slice_vector)                                                                                             \
    X(duckdb_v2_arena_allocate)                                                                                        \
    X(duckdb_v2_config_set_option_text)                                                                                \
    X(duckdb_v2_connection_create)                                                                                     \
    X(duckdb_v2_connection_destroy)                                                                                    \
    X(duckdb_v2_connection_get_config)                                                                                 \
    X(duckdb_v2_connection_get_factory)                                                                                \
    X(duckdb_v2_connection_interrupt)                                                                                  \
    X(duckdb_v2_connection_register_aggregate_function)                                                                \
    X(duckdb_v2_connection_register_scalar_function)                                                                   \
    X(duckdb_v2_connection_register_table_function)                                                                    \
    X(duckdb_v2_context_get_factory)                                                                                   \
    X(duckdb_v2_data_chunk_create)                                                                                     \
    X(duckdb_v2_data_chunk_destroy)                                                                                    \
    X(duckdb_v2_data_chunk_get_capacity)                                                                               \
    X(duckdb_v2_data_chunk_get_size)                                                                                   \
    X(duckdb_v2_data_chunk_get_vector)                                                                                 \
    X(duckdb_v2_environment_create)                                                                                    \
    X(duckdb_v2_environment_destroy)                                                                                   \
    X(duckdb_v2_error_info_destroy)                                                                                    \
    X(duckdb_v2_error_info_get_raw_text)                                                                               \
    X(duckdb_v2_error_info_set_code)                                                                                   \
    X(duckdb_v2_error_info_set_text)                                                                                   \
    X(duckdb_v2_expression_column_ref_get_index)                                                                       \
    X(duckdb_v2_expression_constant_get_value)                                                                         \
    X(duckdb_v2_expression_function_get_name)                                                                          \
    X(duckdb_v2_expression_get_child)                                                                                  \
    X(duckdb_v2_expression_get_child_count)                                                                            \
    X(duckdb_v2_expression_get_return_type)                                                                            \
    X(duckdb_v2_expression_get_type)                                                                                   \
    X(duckdb_v2_factory_create_type_from_id)                                                                           \
    X(duckdb_v2_factory_create_type_from_text)                                                                         \
    X(duckdb_v2_function_bind_get_arg_type)                                                                            \
    X(duckdb_v2_function_bind_get_arg_value)                                                                           \
    X(duckdb_v2_function_bind_get_user_data)                                                                           \
    X(duckdb_v2_function_bind_set_bind_data)                                                                           \
    X(duckdb_v2_function_signature_add_parameter)                                                                      \
    X(duckdb_v2_function_signature_set_return_type)                                                                    \
    X(duckdb_v2_instance_attach)                                                                                       \
    X(duckdb_v2_instance_create_with_options)                                                                          \
    X(duckdb_v2_instance_destroy)                                                                                      \
    X(duckdb_v2_library_version)                                                                                       \
    X(duckdb_v2_logical_type_destroy)                                                                                  \
    X(duckdb_v2_logical_type_get_id)                                                                                   \
    X(duckdb_v2_logical_type_get_param)                                                                                \
    X(duckdb_v2_logical_type_get_param_count)                                                                          \
    X(duckdb_v2_logical_type_is_equal)                                                                                 \
    X(duckdb_v2_parse_sql)                                                                                             \
    X(duckdb_v2_result_destroy)                                                                                        \
    X(duckdb_v2_result_get_schema)                                                                                     \
    X(duckdb_v2_result_step)                                                                                           \
    X(duckdb_v2_result_wait)                                                                                           \
    X(duckdb_v2_scalar_function_bind_set_bind_data)                                                                    \
    X(duckdb_v2_scalar_function_create)                                                                                \
    X(duckdb_v2_scalar_function_destroy)                                                                               \
    X(duckdb_v2_scalar_function_exec_get_arg)                                                                          \
    X(duckdb_v2_scalar_function_exec_get_bind_data)                                                                    \
    X(duckdb_v2_scalar_function_exec_get_init_data)                                                                    \
    X(duckdb_v2_scalar_function_exec_get_result)                                                                       \
    X(duckdb_v2_scalar_function_exec_get_row_count)                                                                    \
    X(duckdb_v2_scalar_function_exec_get_user_data)                                                                    \
    X(duckdb_v2_scalar_function_get_signature)                                                                         \
    X(duckdb_v2_scalar_function_init_get_bind_data)                                                                    \
    X(duckdb_v2_scalar_function_init_set_init_data)                                                                    \
    X(duckdb_v2_scalar_function_resolve_types_set_return_type)                                                         \
    X(duckdb_v2_scalar_function_set_bind_callback)                                                                     \
    X(duckdb_v2_scalar_function_set_exec_callback)                                                                     \
    X(duckdb_v2_scalar_function_set_init_callback)                                                                     \
    X(duckdb_v2_scalar_function_set_name)                                                                              \
    X(duckdb_v2_scalar_function_set_property)                                                                          \
    X(duckdb_v2_scalar_function_set_resolve_types_callback)                                                            \
    X(duckdb_v2_scalar_function_set_user_data)                                                                         \
    X(duckdb_v2_schema_destroy)                                                                                        \
    X(duckdb_v2_schema_get_count)                                                                                      \
    X(duckdb_v2_schema_get_field)                                                                                      \
    X(duckdb_v2_sql_statement_destroy)                                                                                 \
    X(duckdb_v2_statement_bind)                                                                                        \
    X(duckdb_v2_statement_execute)                                                                                     \
    X(duckdb_v2_statement_iterator_destroy)                                                                            \
    X(duckdb_v2_statement_iterator_next)                                                                               \
    X(duckdb_v2_table_function_bind_add_result_column)                                                                 \
    X(duckdb_v2_table_function_bind_set_cardinality)                                                                   \
    X(duckdb_v2_table_function_create)                                                                                 \
    X(duckdb_v2_table_function_destroy)                                                                                \
    X(duckdb_v2_table_function_exec_get_global_state)                                                                  \
    X(duckdb_v2_table_function_exec_get_local_state)                                                                   \
    X(duckdb_v2_table_function_exec_get_output_chunk)                                                                  \
    X(duckdb_v2_table_function_filter_pushdown_accept)                                                                 \
    X(duckdb_v2_table_function_filter_pushdown_get_bind_data)                                                          \
    X(duckdb_v2_table_function_filter_pushdown_get_column_index)                                                       \
    X(duckdb_v2_table_function_filter_pushdown_get_filter)                                                             \
    X(duckdb_v2_table_function_filter_pushdown_get_filter_count)                                                       \
    X(duckdb_v2_table_function_get_signature)                                                                          \
    X(duckdb_v2_table_function_init_global_get_bind_data)                                                              \
    X(duckdb_v2_table_function_init_global_get_column_count)                                                           \
    X(duckdb_v2_table_function_init_global_get_column_index)                                                           \
    X(duckdb_v2_table_function_init_global_set_global_state)                                                           \
    X(duckdb_v2_table_function_init_global_set_max_threads)                                                            \
    X(duckdb_v2_table_function_init_local_set_local_state)                                                             \
    X(duckdb_v2_table_function_partition_data_get_local_state)                                                         \
    X(duckdb_v2_table_function_partition_data_set_batch_index)                                                         \
    X(duckdb_v2_table_function_set_bind_callback)                                                                      \
    X(duckdb_v2_table_function_set_exec_callback)                                                                      \
    X(duckdb_v2_table_function_set_filter_pushdown_callback)                                                           \
    X(duckdb_v2_table_function_set_init_global_callback)                                                               \
    X(duckdb_v2_table_function_set_init_local_callback)                                                                \
    X(duckdb_v2_table_function_set_name)                                                                               \
    X(duckdb_v2_table_function_set_partition_data_callback)                                                            \
    X(duckdb_v2_table_function_set_projection_pushdown)                                                                \
    X(duckdb_v2_table_function_set_user_data)                                                                          \
    X(duckdb_v2_value_destroy)                                                                                         \
    X(duckdb_v2_value_get_bigint)                                                                                      \
    X(duckdb_v2_value_get_blob)                                                                                        \
    X(duckdb_v2_value_get_bool)                                                                                        \
    X(duckdb_v2_value_get_date)                                                                                        \
    X(duckdb_v2_value_get_decimal)                                                                                     \
    X(duckdb_v2_value_get_double)                                                                                      \
    X(duckdb_v2_value_get_float)                                                                                       \
    X(duckdb_v2_value_get_int)                                                                                         \
    X(duckdb_v2_value_get_time)                                                                                        \
    X(duckdb_v2_value_get_timestamp)                                                                                   \
    X(duckdb_v2_value_get_timestamp_ns)                                                                                \
    X(duckdb_v2_value_get_timestamp_tz)                                                                                \
    X(duckdb_v2_value_get_timestamp_tz_ns)                                                                             \
    X(duckdb_v2_value_get_type)                                                                                        \
    X(duckdb_v2_value_get_utinyint)                                                                                    \
    X(duckdb_v2_value_get_uuid)                                                                                        \
    X(duckdb_v2_value_get_varchar)                                                                                     \
    X(duckdb_v2_value_is_null)                                                                                         \
    X(duckdb_v2_vector_cast)                                                                                           \
    X(duckdb_v2_vector_flat_get_validity_mutable)                                                                      \
    X(duckdb_v2_vector_flatten)                                                                                        \
    X(duckdb_v2_vector_get_arena)                                                                                      \
    X(duckdb_v2_vector_get_child)                                                                                      \
    X(duckdb_v2_vector_get_data_mutable)                                                                               \
    X(duckdb_v2_vector_get_logical_type)                                                                               \
    X(duckdb_v2_vector_get_view)                                                                                       \
    X(duckdb_v2_vector_set_null)                                                                                       \
    X(duckdb_v2_vector_set_size)

typedef struct duckdb_functions {
    DUCKDB_FUNCTIONS(LIBRARY_MEMBER)
} duckdb_functions;

/* Written once, by duckdb_load(). It is global because a callback needs it even to ask for its own data. */
extern duckdb_functions duckdb;

serac_status duckdb_load(serac_error *error);

/* Calls duckdb_v2_FUNCTION, and gives its outcome as a status: TRY(DUCKDB(error, vector_set_size, out, count)). */
#define DUCKDB(error, function, ...)                                                                                   \
    __extension__({                                                                                                    \
        duckdb_v2_error_info_handle failure_ = NULL;                                                                   \
        DUCKDB_V2_ERROR code_ = duckdb.duckdb_v2_##function(__VA_ARGS__, &failure_);                                   \
        code_ == DUCKDB_V2_ERROR_NONE ? SERAC_OK : duckdb_failure(code_, failure_, (error));                           \
    })

/* Accepts a null handle. */
#define DUCKDB_DESTROY(kind, handle) ((void)duckdb.duckdb_v2_##kind##_destroy(handle))

/* Frees `failure`. DuckDB's message is JSON: the error gets its text, and ends with DUCKDB_POSITION and an offset when
 * DuckDB knows the place in the query. */
serac_status duckdb_failure(DUCKDB_V2_ERROR code, duckdb_v2_error_info_handle failure, serac_error *error);
#define DUCKDB_POSITION "\nat byte "

/* Hands the outcome of a callback to DuckDB. */
void duckdb_report(duckdb_v2_error_info_handle *failure, serac_status status, const serac_error *error);

/* A pointer to a view of a C string, for the length of the enclosing block. */
#define DUCKDB_TEXT(text) (&(duckdb_v2_str){(text), strlen(text)})

#endif
