/* The names and types of transforms, and how people read their results. */
#include "types/transform.h"

#include <stdio.h>

#include "arrow/value_text.h"
#include "base/base64.h"
#include "base/calendar.h"
#include "base/text.h"

#define KIND(name) (1U << TYPE_##name)
#define TIMESTAMPS (KIND(TIMESTAMP) | KIND(TIMESTAMPTZ) | KIND(TIMESTAMP_NS) | KIND(TIMESTAMPTZ_NS))
#define TRUNCATABLE (KIND(INT) | KIND(LONG) | KIND(DECIMAL) | KIND(STRING) | KIND(BINARY))
#define HASHABLE (TRUNCATABLE | TIMESTAMPS | KIND(DATE) | KIND(TIME) | KIND(UUID) | KIND(FIXED))

static const struct {
    const char *name;
    const char *other_names[2]; /* that SQL accepts */
    uint32_t sources;           /* one bit for each type kind */
    bool preserves_order;
} transforms[] = {
    [TRANSFORM_IDENTITY] = {"identity",
                            {NULL},
                            HASHABLE | KIND(BOOLEAN) | KIND(FLOAT) | KIND(DOUBLE) | KIND(UNKNOWN),
                            true},
    [TRANSFORM_BUCKET] = {"bucket", {"buckets"}, HASHABLE, false},
    [TRANSFORM_TRUNCATE] = {"truncate", {NULL}, TRUNCATABLE, true},
    [TRANSFORM_YEAR] = {"year", {"years"}, TIMESTAMPS | KIND(DATE), true},
    [TRANSFORM_MONTH] = {"month", {"months"}, TIMESTAMPS | KIND(DATE), true},
    [TRANSFORM_DAY] = {"day", {"days", "date"}, TIMESTAMPS | KIND(DATE), true},
    [TRANSFORM_HOUR] = {"hour", {"hours", "date_hour"}, TIMESTAMPS, true},
    [TRANSFORM_VOID] = {"void", {NULL}, UINT32_MAX, false},
    [TRANSFORM_UNKNOWN] = {"unknown", {NULL}, UINT32_MAX, false},
};

bool transform_has_parameter(transform_kind kind)
{
    return kind == TRANSFORM_BUCKET || kind == TRANSFORM_TRUNCATE;
}

serac_status transform_parse(arena *arena, const char *text, transform *result, serac_error *error)
{
    slice name = slice_of(text, strcspn(text, "["));
    const char *rest = text + name.size;
    transform_kind kind = TRANSFORM_IDENTITY;
    while (kind < TRANSFORM_UNKNOWN && !text_is_word(name, transforms[kind].name))
        kind++;
    *result = (transform){kind};
    if (transform_has_parameter(kind)) {
        int64_t number;
        if (!text_ends_with(rest, "]") || !text_to_integer(slice_of(rest + 1, strlen(rest) - 2), &number) ||
            number < 1 || number > INT32_MAX)
            return fail(error, SERAC_INVALID, "the transform %s needs a positive number in brackets", text);
        result->parameter = (int32_t)number;
    } else if (kind == TRANSFORM_UNKNOWN || *rest) {
        result->kind = TRANSFORM_UNKNOWN;
        TRY_ALLOC(result->unknown_name = arena_strdup(arena, text), error);
    }
    return SERAC_OK;
}

short_text transform_text(transform function)
{
    short_text result;
    const char *name = function.unknown_name ? function.unknown_name : transforms[function.kind].name;
    if (transform_has_parameter(function.kind))
        (void)snprintf(result.text, sizeof result.text, "%s[%d]", name, function.parameter);
    else
        (void)snprintf(result.text, sizeof result.text, "%s", name);
    return result;
}

const char *transform_kind_name(transform_kind kind)
{
    return transforms[kind].name;
}

transform_kind transform_kind_from_sql(slice name)
{
    for (transform_kind kind = TRANSFORM_IDENTITY; kind < TRANSFORM_UNKNOWN; kind++) {
        if (text_is_word(name, transforms[kind].name))
            return kind;
        for (size_t i = 0; i < COUNT_OF(transforms[kind].other_names); i++)
            if (transforms[kind].other_names[i] && text_is_word(name, transforms[kind].other_names[i]))
                return kind;
    }
    return TRANSFORM_UNKNOWN;
}

bool transform_copy(arena *arena, transform *function)
{
    if (function->kind != TRANSFORM_UNKNOWN)
        return true;
    function->unknown_name = arena_strdup(arena, function->unknown_name);
    return function->unknown_name != NULL;
}

bool transform_equal(transform a, transform b)
{
    if (a.kind != b.kind)
        return false;
    return a.kind == TRANSFORM_UNKNOWN ? strcmp(a.unknown_name, b.unknown_name) == 0 : a.parameter == b.parameter;
}

bool transform_accepts(transform function, const data_type *source)
{
    return (transforms[function.kind].sources >> source->kind) & 1;
}

bool transform_preserves_order(transform function)
{
    return transforms[function.kind].preserves_order;
}

const data_type *transform_result_type(transform function, const data_type *source)
{
    switch (function.kind) {
    case TRANSFORM_IDENTITY:
    case TRANSFORM_TRUNCATE:
        return source ? source : type_of(TYPE_UNKNOWN);
    case TRANSFORM_VOID:
        return source && source->kind < TYPE_GEOMETRY ? source : type_of(TYPE_INT);
    case TRANSFORM_DAY:
        return type_of(TYPE_DATE);
    case TRANSFORM_UNKNOWN:
        return type_of(TYPE_UNKNOWN);
    default:
        return type_of(TYPE_INT);
    }
}

void transform_append_human(buffer *out, transform function, const data_type *result_type, const value *result)
{
    if (result->is_null) {
        buffer_append_string(out, "null");
    } else if (function.kind == TRANSFORM_YEAR) {
        buffer_printf(out, "%04lld", 1970LL + result->integer);
    } else if (function.kind == TRANSFORM_MONTH) {
        buffer_printf(out, "%04lld-%02d", 1970LL + floor_divide(result->integer, 12),
                      (int)floor_modulo(result->integer, 12) + 1);
    } else if (function.kind == TRANSFORM_HOUR) {
        value_append_text(out, type_of(TYPE_DATE), &VALUE_INTEGER(floor_divide(result->integer, 24)));
        buffer_printf(out, "-%02d", (int)floor_modulo(result->integer, 24));
    } else if (result_type->kind == TYPE_BINARY || result_type->kind == TYPE_FIXED) {
        base64_append(out, result->bytes);
    } else {
        value_append_text(out, result_type, result);
    }
}
