/* From the physical and logical type of a Parquet column to an Iceberg type. */
#include "parquet/column_type.h"

#define UINT64_DIGITS 20
#define ANY_UNIT 0

typedef struct type_rule {
    parquet_physical_type physical;
    parquet_logical_kind logical;
    int unit;
    type_kind kind;
    parquet_conversion conversion;
} type_rule;

/* The first rule that fits wins. Those without an annotation also serve one that does not suit the physical type. */
static const type_rule rules[] = {
    {PARQUET_INT32, PARQUET_LOGICAL_DECIMAL, ANY_UNIT, TYPE_DECIMAL, CONVERT_INTEGER_DECIMAL},
    {PARQUET_INT32, PARQUET_LOGICAL_DATE, ANY_UNIT, TYPE_DATE},
    {PARQUET_INT32, PARQUET_LOGICAL_TIME, PARQUET_MILLIS, TYPE_TIME, CONVERT_MILLIS},
    {PARQUET_INT64, PARQUET_LOGICAL_DECIMAL, ANY_UNIT, TYPE_DECIMAL, CONVERT_INTEGER_DECIMAL},
    {PARQUET_INT64, PARQUET_LOGICAL_TIME, PARQUET_MICROS, TYPE_TIME},
    {PARQUET_INT64, PARQUET_LOGICAL_TIME, PARQUET_NANOS, TYPE_TIME, CONVERT_TIME_NANOS},
    {PARQUET_INT64, PARQUET_LOGICAL_TIMESTAMP, PARQUET_MILLIS, TYPE_TIMESTAMP, CONVERT_MILLIS},
    {PARQUET_INT64, PARQUET_LOGICAL_TIMESTAMP, PARQUET_MICROS, TYPE_TIMESTAMP},
    {PARQUET_INT64, PARQUET_LOGICAL_TIMESTAMP, PARQUET_NANOS, TYPE_TIMESTAMP_NS},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_STRING, ANY_UNIT, TYPE_STRING},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_ENUM, ANY_UNIT, TYPE_STRING},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_JSON, ANY_UNIT, TYPE_STRING},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_DECIMAL, ANY_UNIT, TYPE_DECIMAL, CONVERT_BYTES_DECIMAL},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_GEOMETRY, ANY_UNIT, TYPE_GEOMETRY},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_GEOGRAPHY, ANY_UNIT, TYPE_GEOGRAPHY},
    {PARQUET_FIXED_LEN_BYTE_ARRAY, PARQUET_LOGICAL_DECIMAL, ANY_UNIT, TYPE_DECIMAL, CONVERT_BYTES_DECIMAL},
    {PARQUET_FIXED_LEN_BYTE_ARRAY, PARQUET_LOGICAL_UUID, ANY_UNIT, TYPE_UUID},
    {PARQUET_BOOLEAN, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_BOOLEAN},
    {PARQUET_INT32, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_INT},
    {PARQUET_INT64, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_LONG},
    {PARQUET_INT96, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_TIMESTAMP, CONVERT_INT96},
    {PARQUET_FLOAT, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_FLOAT},
    {PARQUET_DOUBLE, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_DOUBLE},
    {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_BINARY},
    {PARQUET_FIXED_LEN_BYTE_ARRAY, PARQUET_LOGICAL_NONE, ANY_UNIT, TYPE_FIXED},
};

static const int32_t stored_widths[PARQUET_FIXED_LEN_BYTE_ARRAY + 1] = {
    [PARQUET_INT32] = 4, [PARQUET_INT64] = 8, [PARQUET_INT96] = 12, [PARQUET_FLOAT] = 4, [PARQUET_DOUBLE] = 8,
};

static const char *const edge_algorithms[] = {NULL, "vincenty", "thomas", "andoyer", "karney"};

static const type_rule *find_rule(const parquet_schema_element *element)
{
    const parquet_logical_type *logical = &element->logical_type;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const type_rule *rule = &rules[i];
        bool annotation_fits = rule->logical == PARQUET_LOGICAL_NONE || rule->logical == logical->kind;
        if (rule->physical == element->type && annotation_fits &&
            (rule->unit == ANY_UNIT || rule->unit == (int)logical->unit))
            return rule;
    }
    return NULL;
}

static const char *unsupported_name(const parquet_schema_element *element)
{
    const parquet_logical_type *logical = &element->logical_type;
    switch (logical->kind) {
    case PARQUET_LOGICAL_FLOAT16:
        return "float16";
    case PARQUET_LOGICAL_INTERVAL:
        return "interval";
    case PARQUET_LOGICAL_DECIMAL:
        return logical->precision > DECIMAL_MAX_PRECISION ? "decimal of more than 38 digits" : NULL;
    case PARQUET_LOGICAL_TIME:
    case PARQUET_LOGICAL_TIMESTAMP:
        return logical->unit < PARQUET_MILLIS || logical->unit > PARQUET_NANOS ? "time in an unknown unit" : NULL;
    case PARQUET_LOGICAL_GEOGRAPHY:
        return (size_t)logical->algorithm >= COUNT_OF(edge_algorithms) ? "geography of an unknown algorithm" : NULL;
    default:
        return NULL;
    }
}

static const data_type *spatial_type(arena *arena, type_kind kind, const parquet_logical_type *logical)
{
    bool default_crs = !logical->crs || !*logical->crs || strcmp(logical->crs, "OGC:CRS84") == 0;
    data_type type = {.kind = kind, .crs = default_crs ? NULL : logical->crs};
    if (kind == TYPE_GEOGRAPHY)
        type.algorithm = edge_algorithms[logical->algorithm];
    return arena_copy(arena, &type, sizeof type);
}

static const data_type *make_type(arena *arena, type_kind kind, const parquet_schema_element *element)
{
    const parquet_logical_type *logical = &element->logical_type;
    bool zoned = logical->kind == PARQUET_LOGICAL_TIMESTAMP && logical->adjusted_to_utc;
    switch (kind) {
    case TYPE_DECIMAL:
        return logical->kind == PARQUET_LOGICAL_INTEGER ? type_decimal(arena, UINT64_DIGITS, 0)
                                                        : type_decimal(arena, logical->precision, logical->scale);
    case TYPE_FIXED:
        return type_fixed(arena, element->type_length);
    case TYPE_TIMESTAMP:
        return type_of(zoned ? TYPE_TIMESTAMPTZ : kind);
    case TYPE_TIMESTAMP_NS:
        return type_of(zoned ? TYPE_TIMESTAMPTZ_NS : kind);
    case TYPE_GEOMETRY:
    case TYPE_GEOGRAPHY:
        return spatial_type(arena, kind, logical);
    default:
        return type_of(kind);
    }
}

static bool parameters_are_sound(type_kind kind, const parquet_schema_element *element)
{
    const parquet_logical_type *logical = &element->logical_type;
    if (element->type == PARQUET_FIXED_LEN_BYTE_ARRAY && element->type_length <= 0)
        return false;
    if (kind == TYPE_DECIMAL)
        return logical->precision > 0 && logical->scale >= 0 && logical->scale <= logical->precision;
    return kind != TYPE_UUID || element->type_length == 16;
}

serac_status parquet_column_resolve_type(arena *arena, parquet_column *column, serac_error *error)
{
    const parquet_schema_element *element = column->element;
    const parquet_logical_type *logical = &element->logical_type;
    const type_rule *rule = find_rule(element);
    if (!rule || !parameters_are_sound(rule->kind, element))
        return fail(error, SERAC_CORRUPT, "column %s has no valid Parquet type", column->path);
    type_kind kind = rule->kind;
    column->conversion = rule->conversion;
    column->width = element->type == PARQUET_FIXED_LEN_BYTE_ARRAY ? element->type_length : stored_widths[element->type];
    column->unsupported = unsupported_name(element);
    if (column->unsupported || logical->kind == PARQUET_LOGICAL_UNKNOWN) {
        kind = TYPE_UNKNOWN;
        column->conversion = CONVERT_NOTHING;
    } else if (logical->kind == PARQUET_LOGICAL_INTEGER && !logical->is_signed &&
               (kind == TYPE_LONG || (kind == TYPE_INT && logical->bit_width >= 32))) {
        kind = kind == TYPE_INT ? TYPE_LONG : TYPE_DECIMAL;
        column->conversion = CONVERT_UNSIGNED;
    }
    TRY_ALLOC(column->type = make_type(arena, kind, element), error);
    return SERAC_OK;
}
