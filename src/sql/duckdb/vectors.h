/* Copies columns between serac's vectors and DuckDB's, whose type must be what duckdb_type_create() gives. */
#ifndef SERAC_SQL_DUCKDB_VECTORS_H
#define SERAC_SQL_DUCKDB_VECTORS_H

#include "arrow/vector.h"
#include "sql/duckdb/api.h"

/* Fills an empty vector with `count` rows of `from`, which may have dictionaries, starting at `start`. */
serac_status duckdb_vector_write(const data_type *type, const vector *from, size_t start, size_t count,
                                 duckdb_v2_vector_handle to, serac_error *error);

/* The same for a whole column of a scan. Strings with a short dictionary stay encoded, so that DuckDB groups, hashes
 * and compares each entry once. */
serac_status duckdb_column_write(const data_type *type, const vector *from, size_t start, size_t count,
                                 duckdb_v2_vector_handle to, serac_error *error);

/* Gives the first `count` rows. */
serac_status duckdb_vector_read(const data_type *type, duckdb_v2_vector_handle from, size_t count, vector **column,
                                serac_error *error);

/* The same for a vector of any type, which DuckDB casts first. */
serac_status duckdb_vector_convert(duckdb_v2_factory_handle factory, const data_type *type,
                                   duckdb_v2_vector_handle from, size_t count, vector **column, serac_error *error);
/* The same with `logical`, which duckdb_type_create() gave for `type`. */
serac_status duckdb_vector_convert_to(duckdb_v2_factory_handle factory, const data_type *type,
                                      duckdb_v2_logical_type_handle logical, duckdb_v2_vector_handle from, size_t count,
                                      vector **column, serac_error *error);

/* DuckDB holds a UUID as a signed number, with the top bit flipped so that it sorts as the bytes do. */
void duckdb_uuid_to_bytes(duckdb_v2_hugeint_t number, uint8_t bytes[16]);

/* Bytes of the integer in which DuckDB holds a decimal. */
static inline size_t duckdb_decimal_width(const data_type *type)
{
    if (type->precision <= 9)
        return type->precision <= 4 ? 2 : 4;
    return type->precision <= 18 ? 8 : 16;
}

#endif
