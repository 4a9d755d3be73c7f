/* DuckDB's version 2 C API, loaded on first need. */
#ifndef SERAC_SQL_DUCKDB_API_H
#define SERAC_SQL_DUCKDB_API_H

#include "serac/arrow.h"

/* DuckDB 2.0 marks this whole API as unstable, which is why duckdb_load() checks the release. */
#define DUCKDB_V2_API_ALLOW_UNSTABLE 1
#include <duckdb_v2.h>

#include "base/library.h"
#include "base/slice.h"

#define DUCKDB_FUNCTIONS(X)                                                                                            \
    X(duckdb_v2_arena_allocate)                                                                                        \
    X(duckdb_v2_error_info_destroy)                                                                                    \
    X(duckdb_v2_error_info_get_raw_text)                                                                               \
    X(duckdb_v2_error_info_set_code)                                                                                   \
    X(duckdb_v2_error_info_set_text)                                                                                   \
    X(duckdb_v2_factory_create_type_from_id)                                                                           \
    X(duckdb_v2_factory_create_type_from_text)                                                                         \
    X(duckdb_v2_library_version)                                                                                       \
    X(duckdb_v2_logical_type_destroy)                                                                                  \
    X(duckdb_v2_logical_type_get_id)                                                                                   \
    X(duckdb_v2_logical_type_get_param)                                                                                \
    X(duckdb_v2_logical_type_get_param_count)                                                                          \
    X(duckdb_v2_value_destroy)                                                                                         \
    X(duckdb_v2_value_get_type)                                                                                        \
    X(duckdb_v2_value_get_utinyint)                                                                                    \
    X(duckdb_v2_vector_flat_get_validity_mutable)                                                                      \
    X(duckdb_v2_vector_flatten)                                                                                        \
    X(duckdb_v2_vector_get_arena)                                                                                      \
    X(duckdb_v2_vector_get_child)                                                                                      \
    X(duckdb_v2_vector_get_data_mutable)                                                                               \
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
