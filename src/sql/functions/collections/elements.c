#include "sql/functions/collections/elements.h"

#include <math.h>

#include "base/hash_map.h"

/* ---- Types. */

const data_type *struct_type_of(arena *arena, const char *const *names, const data_type *const *types, size_t count)
{
    field *fields = arena_new(arena, field, count);
    for (size_t i = 0; fields && i < count; i++) {
        if (!names[i] || !types[i])
            return NULL;
        fields[i] = (field){FIELD_NO_ID, names[i], types[i]};
    }
    return fields ? type_nested(arena, TYPE_STRUCT, fields, count) : NULL;
}

serac_status coerce_elements(sql_builder *in, const sql_expr **collection, const data_type *to, serac_error *error)
{
    const data_type *type = (*collection)->type;
    TRY_ALLOC(type = type->kind == TYPE_MAP ? sql_type_map(in->arena, to, type->fields[1].type)
                                            : sql_type_array(in->arena, to),
              error);
    return sql_coerce(in, collection, type, error);
}

serac_status expect_kind(const sql_expr *call, size_t position, type_kind kind, serac_error *error)
{
    const data_type *type = call->args[position]->type;
    if (type && type->kind == kind && type->refinement == REFINED_NONE)
        return SERAC_OK;
    const char *wanted = kind == TYPE_LIST ? "ARRAY" : kind == TYPE_MAP ? "MAP" : NULL;
    return fail(error, SERAC_INVALID, "argument %zu of %s() must be of the type %s, not %s", position + 1, call->name,
                wanted ? wanted : sql_type_text(type_of(kind)).text, type ? sql_type_text(type).text : "a lambda");
}

serac_status expect_orderable(const sql_expr *call, const data_type *type, serac_error *error)
{
    if (sql_type_is_orderable(type))
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "%s() cannot compare values of the type %s", call->name,
                sql_type_text(type).text);
}

serac_status expect_map_key(const data_type *type, serac_error *error)
{
    if (sql_type_holds(type, TYPE_MAP) || sql_type_holds(type, TYPE_VARIANT))
        return fail(error, SERAC_INVALID, "a map's keys cannot be of the type %s", sql_type_text(type).text);
    return SERAC_OK;
}

serac_status widen_without_text(arena *arena, const data_type *a, const data_type *b, const data_type **common,
                                serac_error *error)
{
    bool has_text = sql_type_in_spark(a)->kind == TYPE_STRING || sql_type_in_spark(b)->kind == TYPE_STRING;
    return (has_text ? sql_tightest_type : sql_common_type)(arena, a, b, common, error);
}

serac_status match_element(sql_builder *in, sql_expr *call, size_t position, bool widens, serac_error *error)
{
    const data_type *element = element_type(call->args[0]);
    const data_type *given = call->args[position]->type;
    const data_type *common;
    TRY((widens ? widen_without_text : sql_tightest_type)(in->arena, element, given, &common, error));
    if (!common)
        return fail(error, SERAC_INVALID, "the types %s and %s do not go together in %s(): cast one of them",
                    sql_type_text(call->args[0]->type).text, sql_type_text(given).text, call->name);
    TRY(coerce_elements(in, &call->args[0], common, error));
    return sql_coerce(in, &call->args[position], common, error);
}

/* ---- Values. */

serac_status new_items(const sql_row *row, uint128 count, value **items, value *result, serac_error *error)
{
    if (count > BATCH_ROWS && count > MIN(context_memory(row->environment->context) / sizeof(value), INT32_MAX))
        return fail(error, SERAC_LIMIT, "%s() would give %.0f elements in one row, more than the memory budget holds",
                    row->call->name, (double)count);
    TRY_ALLOC(*items = arena_alloc(row->arena, (size_t)count * sizeof(value)), error);
    *result = VALUE_NESTED(*items, (size_t)count);
    return SERAC_OK;
}

serac_status concatenate_items(const sql_row *row, const value *parts, size_t count, value *result, serac_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].is_null)
            return SERAC_OK;
        total += parts[i].nested.count;
    }
    value *items;
    TRY(new_items(row, total, &items, result, error));
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < parts[i].nested.count; k++)
            *items++ = parts[i].nested.items[k];
    }
    return SERAC_OK;
}

static serac_status fail_repeated_key(const sql_row *row, const value *key, serac_error *error)
{
    buffer text = {0};
    sql_append_as_string(&text, row->environment, element_type(row->call), key);
    short_text shown = short_text_finish(&text);
    return fail(error, SERAC_INVALID, "a map cannot have the key %s twice", shown.text);
}

serac_status return_map(const sql_row *row, const value *items, size_t count, value *result, serac_error *error)
{
    value_set keys;
    value *kept;
    TRY(value_set_init(&keys, row->arena, element_type(row->call), count / 2, error));
    TRY(new_items(row, count, &kept, result, error));
    for (size_t i = 0; i < count; i += 2) {
        if (items[i].is_null)
            return fail(error, SERAC_INVALID, "a map's key cannot be null");
        if (!value_set_add(&keys, &items[i]))
            return fail_repeated_key(row, &items[i], error);
        kept[i] = items[i];
        kept[i + 1] = items[i + 1];
        if (type_is_real(keys.type))
            kept[i].real += 0.0;
    }
    return SERAC_OK;
}

ptrdiff_t find_item(const data_type *type, const value *collection, size_t stride, const value *wanted)
{
    for (size_t i = 0; i < collection->nested.count; i += stride) {
        if (sql_value_compare(type, &collection->nested.items[i], wanted) == 0)
            return (ptrdiff_t)i;
    }
    return -1;
}

serac_status normalize_zeros(arena *arena, const data_type *type, value *item, serac_error *error)
{
    if (item->is_null)
        return SERAC_OK;
    if (type_is_real(type))
        item->real += 0.0;
    if (!type_is_nested(type) || !(sql_type_holds(type, TYPE_DOUBLE) || sql_type_holds(type, TYPE_FLOAT)))
        return SERAC_OK;
    value *items;
    TRY_ALLOC(item->nested.items = items = arena_copy(arena, item->nested.items, item->nested.count * sizeof *items),
              error);
    for (size_t i = 0; i < item->nested.count; i++)
        TRY(normalize_zeros(arena, value_item_type(type, i), &items[i], error));
    return SERAC_OK;
}

/* ---- Sets. */

static uint64_t hash_value(const data_type *type, const value *item, uint64_t seed)
{
    if (item->is_null)
        return seed + 1;
    if (type_is_nested(type)) {
        for (size_t i = 0; i < item->nested.count; i++)
            seed = hash_value(value_item_type(type, i), &item->nested.items[i], seed + 1);
        return seed;
    }
    if (type_is_real(type)) {
        double number = isnan(item->real) ? INFINITY : item->real + 0.0;
        return hash_bytes(KEY_OF(number), seed);
    }
    if (type->kind == TYPE_DECIMAL)
        return hash_bytes(KEY_OF(item->decimal), seed);
    return hash_bytes(type->kind >= TYPE_STRING ? item->bytes : KEY_OF(item->integer), seed);
}

serac_status value_set_init(value_set *set, arena *arena, const data_type *type, size_t capacity, serac_error *error)
{
    size_t slots = 4;
    while (slots < 2 * capacity)
        slots *= 2;
    *set = (value_set){type, arena_new(arena, const value *, slots), slots - 1};
    TRY_ALLOC(set->slots, error);
    return SERAC_OK;
}

const value **value_set_slot(const value_set *set, const value *item)
{
    size_t at = hash_value(set->type, item, 0) & set->mask;
    while (set->slots[at] && sql_value_compare(set->type, set->slots[at], item) != 0)
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

bool value_set_add(const value_set *set, const value *item)
{
    const value **slot = value_set_slot(set, item);
    if (*slot)
        return false;
    *slot = item;
    return true;
}
