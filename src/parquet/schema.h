/* A Parquet schema as Iceberg types, with the levels and conversions that decoding needs. */
#ifndef SERAC_PARQUET_SCHEMA_H
#define SERAC_PARQUET_SCHEMA_H

#include "arrow/data_type.h"
#include "parquet/footer.h"

/* How stored values become those of the Iceberg type. */
typedef enum parquet_conversion {
    CONVERT_NOTHING,
    CONVERT_UNSIGNED,        /* uint32 to long, and uint64 to decimal(20, 0) */
    CONVERT_INTEGER_DECIMAL, /* int32 or int64 to int128 */
    CONVERT_BYTES_DECIMAL,   /* big-endian bytes to int128 */
    CONVERT_MILLIS,          /* int32 or int64, to microseconds */
    CONVERT_TIME_NANOS,      /* to microseconds */
    CONVERT_INT96,           /* to microseconds */
} parquet_conversion;

/* A column that holds values. */
typedef struct parquet_column {
    const char *path; /* dotted, for messages */
    const parquet_schema_element *element;
    const data_type *type;
    parquet_conversion conversion;
    const char *unsupported; /* the name of a stored type that Iceberg lacks, whose `type` is unknown; else NULL */
    int32_t width;           /* bytes of a stored value; 0 for BOOLEAN and BYTE_ARRAY */
    size_t leaf;             /* its number among the leaves of the row type, where a variant is one leaf */
    const struct parquet_node *node;
} parquet_column;

/* A field at any depth. Children are in the order of the type's fields; those of a variant are its stored fields. */
typedef struct parquet_node {
    field field;
    uint16_t definition_level; /* from which the field is not null */
    uint16_t slot_level;       /* the definition level from which the list around it has an element; 0 outside lists */
    uint16_t repetition_level; /* the lists around it */
    struct parquet_node *children;
    size_t child_count;
    size_t first_column; /* it spans `column_count` columns from this one */
    size_t column_count;
} parquet_node;

typedef struct parquet_schema {
    parquet_node root; /* root.field.type is the row type; a field without an id has FIELD_NO_ID */
    parquet_column *columns;
    size_t column_count;
} parquet_schema;

serac_status parquet_schema_build(arena *arena, const parquet_footer *footer, parquet_schema *schema,
                                  serac_error *error);

/* Refuses, by name, the first column under `node` whose type Iceberg lacks. */
serac_status parquet_schema_check(const parquet_schema *schema, const parquet_node *node, serac_error *error);

#endif
