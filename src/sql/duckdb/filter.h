/* From the filters that DuckDB offers to a scan, to serac's predicates. */
#ifndef SERAC_SQL_DUCKDB_FILTER_H
#define SERAC_SQL_DUCKDB_FILTER_H

#include "sql/duckdb/api.h"
#include "sql/source.h"

typedef struct translated_filter {
    const expression *predicate; /* matches every row that the filter does; NULL when nothing could be made of it */
    bool exact;                  /* and no other */
} translated_filter;

/* Translates one of the filters of `offer`. The predicate is bound to the source's schema, and lives in its arena. */
serac_status duckdb_filter_translate(sql_source *source, duckdb_v2_table_function_filter_pushdown_info_handle offer,
                                     idx_t index, translated_filter *result, serac_error *error);

#endif
