/* What the functions of arrays, maps and structs share: their types, new values and sets. */
#ifndef SERAC_SQL_FUNCTIONS_COLLECTIONS_ELEMENTS_H
#define SERAC_SQL_FUNCTIONS_COLLECTIONS_ELEMENTS_H

#include "sql/analyze/types.h"

/* ---- Types. */

/* Of an array's elements, or of a map's keys. */
static inline const data_type *element_type(const sql_expr *collection)
{
    return collection->type->fields[0].type;
}

/* NULL when memory ran out, or when a name or a type is NULL. */
const data_type *struct_type_of(arena *arena, const char *const *names, const data_type *const *types, size_t count);
/* Casts an array's elements or a map's keys. */
serac_status coerce_elements(sql_builder *in, const sql_expr **collection, const data_type *to, serac_error *error);

/* Each fails with a message that names the call. A NULL of no type is of no kind. */
serac_status expect_kind(const sql_expr *call, size_t position, type_kind kind, serac_error *error);
serac_status expect_orderable(const sql_expr *call, const data_type *type, serac_error *error);
serac_status expect_map_key(const data_type *type, serac_error *error);

/* The common type of two, or NULL. These functions never convert a string. */
serac_status widen_without_text(arena *arena, const data_type *a, const data_type *b, const data_type **common,
                                serac_error *error);
/* Casts the elements or the keys of the first argument, and the argument at `position`, to one type. Unless it
 * `widens`, that must be a type that holds both exactly. */
serac_status match_element(sql_builder *in, sql_expr *call, size_t position, bool widens, serac_error *error);

/* ---- Values. */

/* Makes `*result` a nested value of `count` uninitialised items. One past the memory budget is SERAC_LIMIT. */
serac_status new_items(const sql_row *row, uint128 count, value **items, value *result, serac_error *error);
/* The items of several nested values in one. If any of them is null, `*result` is left alone. */
serac_status concatenate_items(const sql_row *row, const value *parts, size_t count, value *result, serac_error *error);
/* Gives a map of `count` items, which are keys and values in turn. A null or repeated key is SERAC_INVALID. */
serac_status return_map(const sql_row *row, const value *items, size_t count, value *result, serac_error *error);

/* The position of the first of every `stride` items that equals `wanted`, or -1. */
ptrdiff_t find_item(const data_type *type, const value *collection, size_t stride, const value *wanted);
/* With 0.0 in place of -0.0, at any depth. */
serac_status normalize_zeros(arena *arena, const data_type *type, value *item, serac_error *error);

/* Values that differ by Spark's equality, in which null equals null. It refers to them where they are. */
typedef struct value_set {
    const data_type *type;
    const value **slots;
    size_t mask;
} value_set;

serac_status value_set_init(value_set *set, arena *arena, const data_type *type, size_t capacity, serac_error *error);
/* The slot that holds an equal value, or else the empty one where `item` belongs. */
const value **value_set_slot(const value_set *set, const value *item);
/* False when it has an equal value already. */
bool value_set_add(const value_set *set, const value *item);

#endif
