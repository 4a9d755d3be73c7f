/* Making, comparing and naming Spark's types. */
#include <strings.h>

#include "sql/analyze/types.h"

#define INTERVAL_TYPE(storage, refined, first, last)                                                                   \
    [first][last] = {.kind = (storage), .refinement = (refined), .first_unit = (first), .last_unit = (last)}
#define MONTHS(first, last) INTERVAL_TYPE(TYPE_INT, REFINED_YEAR_MONTH, first, last)
#define MICROS(first, last) INTERVAL_TYPE(TYPE_LONG, REFINED_DAY_TIME, first, last)

const data_type *sql_type_interval(interval_unit first, interval_unit last)
{
    static const data_type intervals[UNIT_SECOND + 1][UNIT_SECOND + 1] = {
        MONTHS(UNIT_YEAR, UNIT_YEAR),     MONTHS(UNIT_YEAR, UNIT_MONTH),    MONTHS(UNIT_MONTH, UNIT_MONTH),
        MICROS(UNIT_DAY, UNIT_DAY),       MICROS(UNIT_DAY, UNIT_HOUR),      MICROS(UNIT_DAY, UNIT_MINUTE),
        MICROS(UNIT_DAY, UNIT_SECOND),    MICROS(UNIT_HOUR, UNIT_HOUR),     MICROS(UNIT_HOUR, UNIT_MINUTE),
        MICROS(UNIT_HOUR, UNIT_SECOND),   MICROS(UNIT_MINUTE, UNIT_MINUTE), MICROS(UNIT_MINUTE, UNIT_SECOND),
        MICROS(UNIT_SECOND, UNIT_SECOND),
    };
    return &intervals[first][last];
}

const data_type *sql_type_refined(type_refinement refinement)
{
    static const data_type types[] = {
        [REFINED_NONE] = {.kind = TYPE_INT},
        [REFINED_TINYINT] = {.kind = TYPE_INT, .refinement = REFINED_TINYINT},
        [REFINED_SMALLINT] = {.kind = TYPE_INT, .refinement = REFINED_SMALLINT},
        [REFINED_CALENDAR] = {.kind = TYPE_FIXED, .length = sizeof(calendar_interval), .refinement = REFINED_CALENDAR},
    };
    if (refinement == REFINED_YEAR_MONTH)
        return sql_type_interval(UNIT_YEAR, UNIT_MONTH);
    return refinement == REFINED_DAY_TIME ? sql_type_interval(UNIT_DAY, UNIT_SECOND) : &types[refinement];
}

const data_type *sql_type_array(arena *arena, const data_type *element)
{
    field *fields = element ? arena_new(arena, field, 1) : NULL;
    if (!fields)
        return NULL;
    fields[0] = (field){.id = FIELD_NO_ID, .name = "element", .type = element};
    return type_nested(arena, TYPE_LIST, fields, 1);
}

const data_type *sql_type_map(arena *arena, const data_type *key, const data_type *item)
{
    field *fields = key && item ? arena_new(arena, field, 2) : NULL;
    if (!fields)
        return NULL;
    fields[0] = (field){.id = FIELD_NO_ID, .name = "key", .type = key, .required = true};
    fields[1] = (field){.id = FIELD_NO_ID, .name = "value", .type = item};
    return type_nested(arena, TYPE_MAP, fields, 2);
}

const data_type *sql_type_in_spark(const data_type *type)
{
    switch (type->kind) {
    case TYPE_UUID:
        return type_of(TYPE_STRING);
    case TYPE_FIXED:
    case TYPE_GEOMETRY:
    case TYPE_GEOGRAPHY:
        return type->refinement ? type : type_of(TYPE_BINARY);
    case TYPE_TIMESTAMP_NS:
        return type_of(TYPE_TIMESTAMP);
    case TYPE_TIMESTAMPTZ_NS:
        return type_of(TYPE_TIMESTAMPTZ);
    default:
        return type;
    }
}

const data_type *sql_type_as_decimal(const data_type *number)
{
    static const data_type integers[] = {[REFINED_NONE] = {TYPE_DECIMAL, 10},
                                         [REFINED_TINYINT] = {TYPE_DECIMAL, 3},
                                         [REFINED_SMALLINT] = {TYPE_DECIMAL, 5}};
    static const data_type others[] = {
        [TYPE_LONG] = {TYPE_DECIMAL, 20}, [TYPE_FLOAT] = {TYPE_DECIMAL, 14, 7}, [TYPE_DOUBLE] = {TYPE_DECIMAL, 30, 15}};
    if (number->kind == TYPE_DECIMAL)
        return number;
    return number->kind == TYPE_INT ? &integers[number->refinement] : &others[number->kind];
}

bool sql_integer_fits(const data_type *type, int128 number)
{
    if (type->kind == TYPE_LONG)
        return number == (int64_t)number;
    if (type->refinement == REFINED_TINYINT)
        return number == (int8_t)number;
    return type->refinement == REFINED_SMALLINT ? number == (int16_t)number : number == (int32_t)number;
}

bool sql_type_same(const data_type *a, const data_type *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->refinement != b->refinement)
        return false;
    if (!type_is_nested(a))
        return a->first_unit == b->first_unit && a->last_unit == b->last_unit && type_equal(a, b);
    if (a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        if (a->kind == TYPE_STRUCT && strcasecmp(a->fields[i].name, b->fields[i].name) != 0)
            return false;
        if (!sql_type_same(a->fields[i].type, b->fields[i].type))
            return false;
    }
    return true;
}

bool sql_type_holds(const data_type *type, type_kind kind)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (sql_type_holds(type->fields[i].type, kind))
            return true;
    }
    return type->kind == kind;
}

bool sql_type_is_orderable(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (!sql_type_is_orderable(type->fields[i].type))
            return false;
    }
    return type->kind != TYPE_MAP && type->kind != TYPE_VARIANT && type->refinement != REFINED_CALENDAR;
}

int sql_value_compare(const data_type *type, const value *a, const value *b)
{
    if (a->is_null || b->is_null)
        return b->is_null - a->is_null;
    if (type_is_real(type) && a->real == b->real)
        return 0;
    if (!type_is_nested(type))
        return value_compare(type, a, b);
    for (size_t i = 0; i < a->nested.count && i < b->nested.count; i++) {
        int order = sql_value_compare(value_item_type(type, i), &a->nested.items[i], &b->nested.items[i]);
        if (order != 0)
            return order;
    }
    return (a->nested.count > b->nested.count) - (a->nested.count < b->nested.count);
}

static void append_refined_name(buffer *out, const data_type *type)
{
    static const char *const units[] = {"year", "month", "day", "hour", "minute", "second"};
    if (!sql_type_is_interval(type)) {
        buffer_append_string(out, type->refinement == REFINED_TINYINT ? "tinyint" : "smallint");
        return;
    }
    buffer_append_string(out, "interval");
    if (type->refinement != REFINED_CALENDAR)
        buffer_printf(out, " %s", units[type->first_unit]);
    if (type->last_unit != type->first_unit)
        buffer_printf(out, " to %s", units[type->last_unit]);
}

/* For a message, a type that Spark lacks keeps Iceberg's name, and keywords are in capitals. */
static void append_name(buffer *out, const data_type *type, bool for_message)
{
    static const char *const names[TYPE_MAP + 1] = {
        [TYPE_UNKNOWN] = "void",          [TYPE_LONG] = "bigint",
        [TYPE_TIME] = "time(6)",          [TYPE_TIMESTAMP] = "timestamp_ntz",
        [TYPE_TIMESTAMPTZ] = "timestamp", [TYPE_LIST] = "array",
    };
    size_t start = out->size;
    if (!for_message)
        type = sql_type_in_spark(type);
    if (type->refinement)
        append_refined_name(out, type);
    else if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, "decimal(%d,%d)", type->precision, type->scale);
    else if (type->kind == TYPE_FIXED)
        buffer_printf(out, "fixed(%d)", type->length);
    else
        buffer_append_string(out, names[type->kind] ? names[type->kind] : type_kind_name(type->kind));
    for (size_t i = start; for_message && i < out->size; i++)
        out->data[i] -= out->data[i] >= 'a' && out->data[i] <= 'z' ? 'a' - 'A' : 0;
    if (!type_is_nested(type))
        return;
    buffer_append_byte(out, '<');
    for (size_t i = 0; i < type->field_count; i++) {
        if (i > 0)
            buffer_append_string(out, for_message ? ", " : ",");
        if (type->kind == TYPE_STRUCT)
            buffer_printf(out, for_message ? "%s: " : "%s:", type->fields[i].name);
        append_name(out, type->fields[i].type, for_message);
    }
    buffer_append_byte(out, '>');
}

void sql_type_append_name(buffer *out, const data_type *type)
{
    append_name(out, type, false);
}

short_text sql_type_text(const data_type *type)
{
    buffer text = {0};
    append_name(&text, type, true);
    return short_text_finish(&text);
}
