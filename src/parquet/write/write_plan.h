/* A row type prepared for writing: its encoded Parquet schema, and the path from a batch to each leaf column. */
#ifndef SERAC_PARQUET_WRITE_WRITE_PLAN_H
#define SERAC_PARQUET_WRITE_WRITE_PLAN_H

#include "codec/codec.h"
#include "parquet/write/writer.h"

/* One field on the way down to a leaf. */
typedef struct leaf_step {
    size_t child; /* its position among the children of the vector above */
    bool required;
} leaf_step;

typedef struct leaf_plan {
    const char *name; /* dotted, as Iceberg spells it */
    const data_type *type;
    parquet_physical_type physical_type;
    size_t width; /* bytes of a stored value; 0 for BOOLEAN and BYTE_ARRAY */
    const leaf_step *steps;
    size_t step_count;
    uint32_t max_definition;
    uint32_t max_repetition;
    slice encoded_path; /* the Thrift items of path_in_schema */
    size_t path_count;
    parquet_column_options options;
} leaf_plan;

struct parquet_write_plan {
    const data_type *type;
    parquet_write_options options;
    codec_kind codec;
    LIST(leaf_plan) leaves;
    slice encoded_schema; /* the Thrift items of the footer's schema */
    size_t element_count;
};

#endif
