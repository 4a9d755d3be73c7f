#include "sql/functions/documents/inference.h"

#include <stdlib.h>

#include "sql/functions/numbers/java_number.h"

serac_status inferred_add_field(arena *arena, inferred_fields *fields, slice name, const data_type *type,
                                serac_error *error)
{
    /* The id keeps fields of one name in their order. */
    field added = {(int32_t)fields->count, arena_string(arena, name), type};
    TRY_ALLOC(added.name && list_push(arena, fields, added), error);
    return SERAC_OK;
}

static int compare_fields(const void *a, const void *b)
{
    const field *left = a;
    const field *right = b;
    int order = strcmp(left->name, right->name);
    return order ? order : left->id - right->id;
}

serac_status inferred_struct(arena *arena, inferred_fields *fields, const data_type **type, serac_error *error)
{
    if (fields->count)
        qsort(fields->items, fields->count, sizeof(field), compare_fields);
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, fields->items, fields->count), error);
    return SERAC_OK;
}

static serac_status merge_structs(arena *arena, const data_type **type, const data_type *other, type_kind fallback,
                                  serac_error *error)
{
    inferred_fields merged = {0};
    const data_type *first = *type;
    for (size_t i = 0, j = 0; i < first->field_count || j < other->field_count;) {
        int order = i == first->field_count   ? 1
                    : j == other->field_count ? -1
                                              : strcmp(first->fields[i].name, other->fields[j].name);
        field next = order <= 0 ? first->fields[i++] : other->fields[j++];
        if (order == 0)
            TRY(inferred_merge(arena, &next.type, other->fields[j++].type, fallback, error));
        TRY_ALLOC(list_push(arena, &merged, next), error);
    }
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, merged.items, merged.count), error);
    return SERAC_OK;
}

/* `narrow` is not of a later kind than `wide`. */
static const data_type *merge_numbers(arena *arena, const data_type *narrow, const data_type *wide)
{
    if (wide->kind != TYPE_DECIMAL)
        return wide;
    if (type_is_real(narrow))
        return type_of(TYPE_DOUBLE);
    narrow = sql_type_as_decimal(narrow);
    int32_t scale = MAX(narrow->scale, wide->scale);
    int32_t precision = scale + MAX(narrow->precision - narrow->scale, wide->precision - wide->scale);
    return precision > DECIMAL_MAX_PRECISION ? type_of(TYPE_DOUBLE) : type_decimal(arena, precision, scale);
}

serac_status inferred_merge(arena *arena, const data_type **type, const data_type *other, type_kind fallback,
                            serac_error *error)
{
    const data_type *narrow = (*type)->kind <= other->kind ? *type : other;
    const data_type *wide = narrow == other ? *type : other;
    if (narrow->kind == TYPE_STRUCT && wide->kind == TYPE_STRUCT)
        return merge_structs(arena, type, other, fallback, error);
    if (narrow->kind == TYPE_LIST && wide->kind == TYPE_LIST) {
        const data_type *element = (*type)->fields[0].type;
        TRY(inferred_merge(arena, &element, other->fields[0].type, fallback, error));
        *type = sql_type_array(arena, element);
    } else if (type_is_number(narrow) && type_is_number(wide)) {
        *type = merge_numbers(arena, narrow, wide);
    } else {
        bool widens = narrow->kind == TYPE_UNKNOWN || narrow->kind == wide->kind ||
                      (type_is_dated(narrow) && type_is_micro_timestamp(wide));
        *type = widens ? wide : type_of(fallback);
    }
    TRY_ALLOC(*type, error);
    return SERAC_OK;
}

serac_status inferred_decimal(arena *arena, slice digits, const data_type **type, serac_error *error)
{
    int64_t precision = 0;
    int64_t scale = 0;
    int64_t exponent = 0;
    bool has_point = false;
    size_t at = 0;
    for (; at < digits.size && (digits.data[at] | 0x20) != 'e'; at++) {
        bool is_digit = text_is_digit(digits.data[at]);
        precision += is_digit && (precision || digits.data[at] != '0');
        scale += is_digit && has_point;
        has_point |= digits.data[at] == '.';
    }
    bool is_valid = number_digits_parse(digits, &(number_digits){0}) &&
                    (at == digits.size || java_parse_integer(text_from(digits, at + 1), &exponent)) &&
                    exponent <= scale && exponent >= -DECIMAL_MAX_PRECISION;
    scale -= is_valid ? exponent : 0;
    precision = MAX(MAX(precision, scale), 1);
    *type = type_of(TYPE_DOUBLE);
    if (is_valid && precision <= DECIMAL_MAX_PRECISION)
        TRY_ALLOC(*type = type_decimal(arena, (int32_t)precision, (int32_t)scale), error);
    return SERAC_OK;
}

static bool looks_like_date(slice text)
{
    return text.size == strlen("yyyy-MM-dd") && text.data[4] == '-' && text.data[7] == '-' &&
           text_is_digit(text.data[8]) && text_is_digit(text.data[9]);
}

/* A decimal is only ever a whole number that is too long for a bigint. */
serac_status inferred_from_text(const document_options *options, arena *arena, slice text, const type_kind *kinds,
                                const data_type **type, serac_error *error)
{
    for (; *kinds != TYPE_STRING; kinds++) {
        if (*kinds == TYPE_DECIMAL) {
            TRY(inferred_decimal(arena, text, type, error));
            if ((*type)->kind == TYPE_DECIMAL && (*type)->scale == 0)
                return SERAC_OK;
        } else if (*kinds != TYPE_DATE || options->patterns[0] || looks_like_date(text)) {
            serac_status status =
                document_parse_value(options, arena, *type = type_of(*kinds), text, &(value){0}, error);
            if (status == SERAC_OK || status == SERAC_NO_MEMORY)
                return status;
        }
    }
    *type = type_of(TYPE_STRING);
    return SERAC_OK;
}

serac_status inferred_settle(arena *arena, const data_type **type, bool drops_unknown, serac_error *error)
{
    const data_type *found = *type;
    if (found->kind == TYPE_UNKNOWN)
        *type = drops_unknown ? NULL : type_of(TYPE_STRING);
    inferred_fields kept = {0};
    for (size_t i = 0; i < found->field_count; i++) {
        field next = found->fields[i];
        TRY(inferred_settle(arena, &next.type, drops_unknown, error));
        TRY_ALLOC(!next.type || !*next.name || list_push(arena, &kept, next), error);
    }
    if (type_is_nested(found))
        TRY_ALLOC((*type = kept.count ? type_nested(arena, found->kind, kept.items, kept.count) : NULL) || !kept.count,
                  error);
    return SERAC_OK;
}

static bool needs_quotes(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (!text_is_word_byte((uint8_t)*at) || (uint8_t)*at >= 0x80)
            return true;
    }
    return !*name || text_is_digit(*name);
}

void inferred_append(buffer *out, const data_type *type, const char *record)
{
    if (!type_is_nested(type)) {
        buffer_append_string(out, type->kind == TYPE_UUID ? "UUID" : sql_type_text(type).text);
        return;
    }
    buffer_printf(out, "%s<", type->kind == TYPE_LIST ? "ARRAY" : record);
    for (size_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        buffer_append(out, ", ", i ? 2 : 0);
        if (type->kind == TYPE_STRUCT) {
            if (needs_quotes(name))
                text_append_quoted(out, slice_from_string(name), '`');
            else
                buffer_append_string(out, name);
            buffer_append_string(out, ": ");
        }
        inferred_append(out, type->fields[i].type, record);
    }
    buffer_append_byte(out, '>');
}

serac_status inferred_check_example(const sql_builder *in, const sql_expr *call, serac_error *error)
{
    if (!sql_known_argument(call, 0))
        return fail(error, SERAC_INVALID, "the argument of %s cannot be NULL", in->called);
    return sql_require_string(in, call, 0, error);
}
