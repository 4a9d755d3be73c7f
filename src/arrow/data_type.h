/* The one type tree of batches, files and schemas. Each kind is an Iceberg type with one Arrow layout. Types are
 * immutable, live in an arena, and may share subtrees. A row type is a struct. */
#ifndef SERAC_ARROW_DATA_TYPE_H
#define SERAC_ARROW_DATA_TYPE_H

#include "base/buffer.h"
#include "base/calendar.h"

typedef enum type_kind {
    TYPE_UNKNOWN, /* always null */
    TYPE_BOOLEAN,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_TIMESTAMP_NS,
    TYPE_TIMESTAMPTZ_NS,
    TYPE_STRING,
    TYPE_UUID,
    TYPE_FIXED,
    TYPE_BINARY,
    TYPE_GEOMETRY,
    TYPE_GEOGRAPHY,
    TYPE_VARIANT,
    TYPE_STRUCT,
    TYPE_LIST,
    TYPE_MAP,
} type_kind;

/* How a kind is stored in a vector. Kernels switch on this rather than on the kind. */
typedef enum type_layout {
    LAYOUT_NULL,    /* unknown */
    LAYOUT_BITS,    /* boolean */
    LAYOUT_INT32,   /* int, date */
    LAYOUT_INT64,   /* long, time, timestamps */
    LAYOUT_FLOAT,   /* float */
    LAYOUT_DOUBLE,  /* double */
    LAYOUT_DECIMAL, /* an int128 */
    LAYOUT_FIXED,   /* uuid, fixed */
    LAYOUT_BYTES,   /* string, binary, and geometry and geography as WKB */
    LAYOUT_STRUCT,  /* struct; and variant, whose two binary children are its metadata and its value */
    LAYOUT_LIST,    /* list; and map, whose two children are its keys and its values */
} type_layout;

/* A type that SQL has and Iceberg lacks, stored as the kind named beside it. Only the values of a query have a
 * refinement. A table's schema never does, and type_equal() ignores it. */
typedef enum type_refinement {
    REFINED_NONE,
    REFINED_TINYINT,    /* int */
    REFINED_SMALLINT,   /* int */
    REFINED_YEAR_MONTH, /* int: an interval, in months */
    REFINED_DAY_TIME,   /* long: an interval, in microseconds */
    REFINED_CALENDAR,   /* fixed(16): an interval of months (32 bits), days (32 bits) and microseconds (64 bits) */
} type_refinement;

#define FIELD_NO_ID (-1)
#define DECIMAL_MAX_PRECISION 38

typedef struct field {
    int32_t id;
    const char *name;
    const struct data_type *type;
    bool required;
    const char *doc;                     /* or NULL */
    const struct value *initial_default; /* or NULL */
    const struct value *write_default;   /* or NULL */
} field;

typedef struct data_type {
    type_kind kind;
    int32_t precision;     /* decimal */
    int32_t scale;         /* decimal */
    int32_t length;        /* fixed */
    const char *crs;       /* geometry and geography; NULL for the default, OGC:CRS84 */
    const char *algorithm; /* geography; NULL for the default, spherical */
    const field *fields;   /* a struct's fields; a list's element; a map's key and value. A variant has none */
    size_t field_count;
    type_refinement refinement;
    uint8_t first_unit; /* of a year-month or day-time interval, from 0 for years to 5 for seconds */
    uint8_t last_unit;
} data_type;

/* The static type of a kind that needs no parameters. */
const data_type *type_of(type_kind kind);

/* Each gives NULL when memory ran out. `fields` is referred to, not copied. */
const data_type *type_decimal(arena *arena, int32_t precision, int32_t scale);
const data_type *type_fixed(arena *arena, int32_t length);
const data_type *type_nested(arena *arena, type_kind kind, const field *fields, size_t field_count);
/* A deep copy, with names, docs and defaults. */
const data_type *type_copy(arena *arena, const data_type *type);

/* The struct that a variant is stored as, whose fields match a vector's children; any other type as it is. */
const data_type *type_storage(const data_type *type);

/* The spec's name, without parameters: "long", "decimal", "struct". */
const char *type_kind_name(type_kind kind);
type_layout type_kind_layout(type_kind kind);
/* Bytes of one value in a vector, or 0 when the layout has no fixed width. */
int32_t type_width(const data_type *type);

static inline bool type_is_nested(const data_type *type)
{
    return type->kind >= TYPE_STRUCT;
}

static inline bool type_is_number(const data_type *type)
{
    return type->kind >= TYPE_INT && type->kind <= TYPE_DECIMAL;
}

static inline bool type_is_real(const data_type *type)
{
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
}

static inline bool type_is_timestamp(const data_type *type)
{
    return type->kind >= TYPE_TIMESTAMP && type->kind <= TYPE_TIMESTAMPTZ_NS;
}

/* A date or a timestamp. */
static inline bool type_is_dated(const data_type *type)
{
    return type->kind == TYPE_DATE || type_is_timestamp(type);
}

static inline bool type_is_micro_timestamp(const data_type *type)
{
    return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMPTZ;
}

static inline bool type_is_nano_timestamp(const data_type *type)
{
    return type->kind == TYPE_TIMESTAMP_NS || type->kind == TYPE_TIMESTAMPTZ_NS;
}

static inline bool type_has_zone(const data_type *type)
{
    return type->kind == TYPE_TIMESTAMPTZ || type->kind == TYPE_TIMESTAMPTZ_NS;
}

/* The nanoseconds in one stored unit of a date, a time or a timestamp. */
static inline int64_t type_nanos_per_tick(const data_type *type)
{
    if (type->kind == TYPE_DATE)
        return MICROS_PER_DAY * 1000;
    return type_is_nano_timestamp(type) ? 1 : 1000;
}

static inline int64_t type_ticks_per_second(const data_type *timestamp)
{
    return type_is_nano_timestamp(timestamp) ? NANOS_PER_SECOND : MICROS_PER_SECOND;
}

static inline bool decimal_parameters_are_valid(int64_t precision, int64_t scale)
{
    return precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale >= 0 && scale <= precision;
}

/* The same kinds and parameters, and the same names, ids and requiredness below. Docs and defaults do not count. */
bool type_equal(const data_type *a, const data_type *b);

/* The position of a direct child, or -1. By name, an exact match is preferred. Failing that, a name that differs only
 * in case matches, if there is just one. */
ptrdiff_t type_find_id(const data_type *type, int32_t id);
ptrdiff_t type_find_name(const data_type *type, const char *name);

/* The spec's spelling of a primitive, such as "decimal(10, 2)", and "list<long>" for nested types. */
void type_append_text(buffer *out, const data_type *type);

/* The same, cut to fit, for messages: fail(error, SERAC_INVALID, "not a %s", type_text(type).text). */
typedef struct short_text {
    char text[160];
} short_text;

short_text type_text(const data_type *type);
/* Cuts any text to fit, and frees its buffer. */
short_text short_text_finish(buffer *text);

#endif
