/* Sort orders. Immutable, in an arena, and tied to no schema: fields name their sources by id. */
#ifndef SERAC_TYPES_SORT_ORDER_H
#define SERAC_TYPES_SORT_ORDER_H

#include "base/json.h"
#include "types/term.h"

#define SORT_ORDER_UNSORTED_ID 0

typedef struct sort_field {
    int32_t source_id;
    transform transform;
    bool descending;
    bool nulls_first;
} sort_field;

typedef struct sort_order {
    int32_t id;
    const sort_field *fields;
    size_t field_count;
    const char *json; /* as a metadata file holds it, with members that serac does not know; or NULL */
} sort_order;

/* An order with id 1, or 0 when there are no terms. */
serac_status sort_order_bind(arena *arena, const term_list *terms, const schema *schema, const sort_order **order,
                             serac_error *error);
/* A deep copy under the id given; NULL when memory ran out. */
const sort_order *sort_order_copy(arena *arena, const sort_order *from, int32_t id);

/* Refuses missing or unfit sources. */
serac_status sort_order_check(const sort_order *order, const schema *schema, serac_error *error);
/* The same fields, whatever the ids. */
bool sort_order_equivalent(const sort_order *a, const sort_order *b);

/* Appends "day(ts) DESC NULLS LAST, id ASC NULLS FIRST". */
void sort_order_append_text(buffer *out, const sort_order *order, const schema *schema);

serac_status sort_order_from_json(arena *arena, const json_t *json, const sort_order **order, serac_error *error);
/* NULL when memory ran out. */
json_t *sort_order_to_json(const sort_order *order);

#endif
