/* Avro schemas with Iceberg's field ids: parsed from a file's header, and written from a type tree. */
#ifndef SERAC_AVRO_SCHEMA_H
#define SERAC_AVRO_SCHEMA_H

#include "arrow/data_type.h"
#include "base/list.h"

/* Types in one schema, counting a named type each time that it is used. */
#define LIMIT_AVRO_TYPES 1000000

typedef enum avro_kind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} avro_kind;

typedef struct avro_field {
    int32_t id; /* or FIELD_NO_ID */
    const char *name;
    const struct avro_type *type;
} avro_field;

typedef struct avro_type {
    avro_kind kind;
    const char *logical_type; /* empty for none */
    int32_t size;             /* fixed */
    int32_t precision;        /* decimal */
    int32_t scale;            /* decimal */
    bool adjust_to_utc;       /* timestamps */
    string_list symbols;      /* enum */
    /* A record's fields; an array's element; a map's key and value; a union's branches. */
    const avro_field *fields;
    size_t field_count;

    /* What skipping needs to know. */
    bool is_empty;       /* a datum takes no bytes */
    size_t varint_count; /* a datum is exactly this many varints, or 0 when it is not made of them alone */
    size_t type_count;   /* this type and all below it */
    size_t depth;
} avro_type;

/* A recursive schema is SERAC_CORRUPT: Iceberg has none. */
serac_status avro_schema_parse(arena *arena, slice text, const avro_type **schema, serac_error *error);

const char *avro_kind_name(avro_kind kind);

/* For a union of null and one other type, in either order, gives the other type and the index of null. Any other type
 * is given as it is, with -1. */
const avro_type *avro_unwrap_optional(const avro_type *type, int *null_branch);

/* Appends the JSON schema of a struct, as the Iceberg spec maps types, in a record called `name`. Names that Avro
 * forbids are escaped as Java Iceberg does it. */
void avro_schema_append(buffer *out, const data_type *row_type, const char *name);

#endif
