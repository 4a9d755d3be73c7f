/* Functions of maps. A map's items are its keys and values in turn. */
#include "sql/functions/collections/elements.h"

/* The option is 0 for the keys and 1 for the values. */
static serac_status take_side(const sql_row *row, const value *args, value *result, serac_error *error)
{
    value *items;
    TRY(new_items(row, args[0].nested.count / 2, &items, result, error));
    for (size_t i = 0; i < result->nested.count; i++)
        items[i] = args[0].nested.items[2 * i + (size_t)row->call->option];
    return SERAC_OK;
}

static serac_status resolve_side(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY_ALLOC(call->type = sql_type_array(in->arena, call->args[0]->type->fields[call->option].type), error);
    return SERAC_OK;
}

static serac_status entries(const sql_row *row, const value *args, value *result, serac_error *error)
{
    value *items;
    TRY(new_items(row, args[0].nested.count / 2, &items, result, error));
    for (size_t i = 0; i < result->nested.count; i++)
        items[i] = VALUE_NESTED(&args[0].nested.items[2 * i], 2);
    return SERAC_OK;
}

static serac_status resolve_entries(sql_builder *in, sql_expr *call, serac_error *error)
{
    const field *sides = call->args[0]->type->fields;
    const data_type *entry = struct_type_of(in->arena, (const char *[]){"key", "value"},
                                            (const data_type *[]){sides[0].type, sides[1].type}, 2);
    TRY_ALLOC(call->type = sql_type_array(in->arena, entry), error);
    return SERAC_OK;
}

static serac_status set_map_type(sql_builder *in, sql_expr *call, const data_type *key, const data_type *item,
                                 serac_error *error)
{
    TRY_ALLOC(call->type = sql_type_map(in->arena, key, item), error);
    return expect_map_key(key, error);
}

static serac_status from_arrays(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t count = args[0].nested.count;
    if (count != args[1].nested.count)
        return fail(error, SERAC_INVALID, "map_from_arrays() has %zu keys but %zu values", count, args[1].nested.count);
    value *items;
    TRY(new_items(row, (uint128)count * 2, &items, result, error));
    for (size_t i = 0; i < 2 * count; i++)
        items[i] = args[i % 2].nested.items[i / 2];
    return return_map(row, items, 2 * count, result, error);
}

static serac_status resolve_from_arrays(sql_builder *in, sql_expr *call, serac_error *error)
{
    return set_map_type(in, call, element_type(call->args[0]), element_type(call->args[1]), error);
}

static serac_status merge(const sql_row *row, const value *parts, size_t count, value *result, serac_error *error)
{
    TRY(concatenate_items(row, parts, count, result, error));
    return result->is_null ? SERAC_OK : return_map(row, result->nested.items, result->nested.count, result, error);
}

static serac_status from_entries(const sql_row *row, const value *args, value *result, serac_error *error)
{
    return merge(row, args[0].nested.items, args[0].nested.count, result, error);
}

static serac_status resolve_from_entries(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *entry = element_type(call->args[0]);
    if (entry->kind != TYPE_STRUCT || entry->field_count != 2)
        return fail(error, SERAC_INVALID, "map_from_entries() takes an array of structs with two fields, not %s",
                    sql_type_text(call->args[0]->type).text);
    return set_map_type(in, call, entry->fields[0].type, entry->fields[1].type, error);
}

static serac_status concatenate(const sql_row *row, const value *args, value *result, serac_error *error)
{
    return merge(row, args, row->call->count, result, error);
}

static serac_status resolve_concatenate(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count == 0)
        return set_map_type(in, call, type_of(TYPE_STRING), type_of(TYPE_STRING), error);
    for (size_t i = 0; i < call->count; i++)
        TRY(expect_kind(call, i, TYPE_MAP, error));
    TRY(sql_unify(in, call->args, call->count, "the maps to concatenate", error));
    call->type = call->args[0]->type;
    return expect_map_key(element_type(call), error);
}

static serac_status contains_key(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER(find_item(row->call->args[1]->type, &args[0], 2, &args[1]) >= 0);
    return SERAC_OK;
}

static serac_status resolve_contains_key(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(expect_kind(call, 0, TYPE_MAP, error));
    if (call->args[1]->type->kind == TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "map_contains_key() cannot look for a NULL of no type");
    TRY(match_element(in, call, 1, true, error));
    return expect_orderable(call, call->args[1]->type, error);
}

/* For each key of either map, a struct of the key and its value in each. */
static serac_status zip_maps(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t most = (args[0].nested.count + args[1].nested.count) / 2;
    value_set keys;
    value *cells;
    value *items;
    TRY(value_set_init(&keys, row->arena, element_type(row->call->args[0]), most, error));
    TRY(new_items(row, (uint128)most * 3, &cells, result, error));
    TRY(new_items(row, most, &items, result, error));
    size_t count = 0;
    for (size_t side = 0; side < 2; side++) {
        const value *entry = args[side].nested.items;
        for (size_t i = 0; i < args[side].nested.count; i += 2) {
            const value **slot = value_set_slot(&keys, &entry[i]);
            if (!*slot) {
                memcpy(&cells[3 * count], (value[]){entry[i], VALUE_NULL, VALUE_NULL}, 3 * sizeof(value));
                *slot = &cells[3 * count];
                items[count++] = VALUE_NESTED(*slot, 3);
            }
            cells[(size_t)(*slot - cells) + 1 + side] = entry[i + 1];
        }
    }
    result->nested.count = count;
    return SERAC_OK;
}

static serac_status resolve_zip(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *types[3];
    TRY(widen_without_text(in->arena, element_type(call->args[0]), element_type(call->args[1]), &types[0], error));
    if (!types[0])
        return fail(error, SERAC_INVALID, "the keys of %s and of %s have no common type",
                    sql_type_text(call->args[0]->type).text, sql_type_text(call->args[1]->type).text);
    for (size_t i = 0; i < 2; i++) {
        TRY(coerce_elements(in, &call->args[i], types[0], error));
        types[i + 1] = call->args[i]->type->fields[1].type;
    }
    TRY_ALLOC(call->type = sql_type_array(
                  in->arena, struct_type_of(in->arena, (const char *[]){"key", "left", "right"}, types, 3)),
              error);
    return expect_orderable(call, types[0], error);
}

const sql_function sql_map_functions[] = {
    {"map_keys", "map", "map_keys($1)", take_side, resolve_side, .option = 0},
    {"map_values", "map", "map_values($1)", take_side, resolve_side, .option = 1},
    {"map_entries", "map", "list_transform(map_entries($1), lambda e: struct_pack(f1 := e.key, f2 := e.value))",
     entries, resolve_entries},
    {"map_from_arrays", "array, array", .kernel = from_arrays, .resolve = resolve_from_arrays},
    {"map_from_entries", "array", .kernel = from_entries, .resolve = resolve_from_entries},
    {"map_concat", "any...", .kernel = concatenate, .resolve = resolve_concatenate},
    {"map_contains_key", "any, any -> boolean", .kernel = contains_key, .resolve = resolve_contains_key},
    {"map_zip", "map, map", .kernel = zip_maps, .resolve = resolve_zip, .flags = SQL_INTERNAL},
    {0},
};
