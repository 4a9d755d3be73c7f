/* Types and constants as DuckDB spells them. */
#include "sql/types.h"
#include "arrow/value_text.h"
#include "base/text.h"
#include "sql/lower/lower.h"

/* The days of the years 1 and 10000, between which dates have the same text everywhere. */
#define FIRST_PLAIN_DAY INT64_C(-719162)
#define END_PLAIN_DAY INT64_C(2932897)
/* DuckDB's parser is slow on long strings, which go to it by reference instead. */
#define LONGEST_PLAIN_STRING 4096

const data_type *sql_positional_type(arena *arena, const data_type *type)
{
    if (!type_is_nested(type))
        return type;
    field *fields = arena_copy(arena, type->fields, type->field_count * sizeof *fields);
    for (size_t i = 0; fields && i < type->field_count; i++) {
        if (type->kind == TYPE_STRUCT)
            fields[i].name = arena_printf(arena, "f%zu", i + 1);
        fields[i].type = sql_positional_type(arena, fields[i].type);
        if (!fields[i].type || (type->kind == TYPE_STRUCT && !fields[i].name))
            return NULL;
    }
    return fields ? type_nested(arena, type->kind, fields, type->field_count) : NULL;
}

void sql_lower_type(buffer *out, const data_type *type)
{
    arena scratch = {0};
    const data_type *positional = sql_positional_type(&scratch, type);
    if (positional)
        sql_append_duckdb_type(out, positional);
    out->failed |= !positional;
    arena_free(&scratch);
}

static bool has_plain_text(const data_type *type, const value *item)
{
    if (type_is_dated(type)) {
        int64_t day = floor_divide(item->integer, MICROS_PER_DAY * 1000 / type_nanos_per_tick(type));
        return day >= FIRST_PLAIN_DAY && day < END_PLAIN_DAY && !type_is_nano_timestamp(type);
    }
    if (type->kind == TYPE_STRING) {
        return item->bytes.size <= LONGEST_PLAIN_STRING && utf8_is_valid(item->bytes) &&
               (item->bytes.size == 0 || !memchr(item->bytes.data, 0, item->bytes.size));
    }
    return type->kind <= TYPE_DECIMAL || type->kind == TYPE_UUID;
}

bool sql_lower_constant(buffer *out, const data_type *type, const value *item)
{
    if (!item->is_null && !has_plain_text(type, item))
        return false;
    if (item->is_null) {
        buffer_append_string(out, "CAST(NULL");
    } else if (type->kind == TYPE_STRING) {
        sql_append_string(out, item->bytes);
        return true;
    } else if (type->kind == TYPE_BOOLEAN) {
        buffer_append_string(out, item->integer ? "true" : "false");
        return true;
    } else if (type->kind == TYPE_INT && item->integer > INT32_MIN) {
        buffer_printf(out, item->integer < 0 ? "(%" PRId64 ")" : "%" PRId64, item->integer);
        return true;
    } else {
        buffer_append_string(out, "CAST('");
        value_append_text(out, &(data_type){type->kind, type->precision, type->scale}, item);
        buffer_append_byte(out, '\'');
    }
    buffer_append_string(out, " AS ");
    sql_lower_type(out, type);
    buffer_append_byte(out, ')');
    return true;
}
