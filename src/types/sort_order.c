/* Sort orders: binding, checking and JSON. */
#include "types/sort_order.h"

#include <strings.h>

serac_status sort_order_bind(arena *arena, const term_list *terms, const schema *schema, const sort_order **order,
                             serac_error *error)
{
    sort_field *fields = arena_new(arena, sort_field, terms->count);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < terms->count; i++) {
        const term *unbound = &terms->items[i];
        const schema_column *source;
        TRY(term_bind(unbound, schema, &source, error));
        fields[i] = (sort_field){source->field->id, unbound->transform, unbound->descending, unbound->nulls_first};
    }
    sort_order bound = {terms->count ? 1 : SORT_ORDER_UNSORTED_ID, fields, terms->count};
    TRY_ALLOC(*order = arena_copy(arena, &bound, sizeof bound), error);
    return SERAC_OK;
}

const sort_order *sort_order_copy(arena *arena, const sort_order *from, int32_t id)
{
    sort_field *fields = arena_copy(arena, from->fields, from->field_count * sizeof *fields);
    if (!fields)
        return NULL;
    for (size_t i = 0; i < from->field_count; i++)
        if (!transform_copy(arena, &fields[i].transform))
            return NULL;
    sort_order copy = {id, fields, from->field_count};
    if (from->json && id == from->id) {
        copy.json = arena_strdup(arena, from->json);
        if (!copy.json)
            return NULL;
    }
    return arena_copy(arena, &copy, sizeof copy);
}

serac_status sort_order_check(const sort_order *order, const schema *schema, serac_error *error)
{
    if (order->field_count > LIMIT_TERMS)
        return fail(error, SERAC_LIMIT, "a sort order has more than %d fields", LIMIT_TERMS);
    for (size_t i = 0; i < order->field_count; i++) {
        const schema_column *source = schema_find_id(schema, order->fields[i].source_id);
        if (!source)
            return fail(error, SERAC_INVALID, "the sort order needs the column with id %d, which is not in the schema",
                        order->fields[i].source_id);
        TRY(term_check_source(order->fields[i].transform, source, error));
    }
    return SERAC_OK;
}

bool sort_order_equivalent(const sort_order *a, const sort_order *b)
{
    if (a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const sort_field *left = &a->fields[i];
        const sort_field *right = &b->fields[i];
        if (left->source_id != right->source_id || !transform_equal(left->transform, right->transform) ||
            left->descending != right->descending || left->nulls_first != right->nulls_first)
            return false;
    }
    return true;
}

void sort_order_append_text(buffer *out, const sort_order *order, const schema *schema)
{
    for (size_t i = 0; i < order->field_count; i++) {
        const sort_field *member = &order->fields[i];
        buffer_append_string(out, i ? ", " : "");
        term_append_text(out, member->transform, schema, member->source_id);
        buffer_printf(out, " %s NULLS %s", member->descending ? "DESC" : "ASC", member->nulls_first ? "FIRST" : "LAST");
    }
}

static serac_status read_either(const json_t *json, const char *key, const char *when_true, const char *when_false,
                                bool *result, serac_error *error)
{
    const char *text;
    TRY(json_get_string(json, key, JSON_REQUIRED, NULL, &text, error));
    *result = strcasecmp(text, when_true) == 0;
    if (!*result && strcasecmp(text, when_false) != 0)
        return fail(error, SERAC_CORRUPT, "\"%s\" is %s, not %s or %s", key, text, when_true, when_false);
    return SERAC_OK;
}

serac_status sort_order_from_json(arena *arena, const json_t *json, const sort_order **order, serac_error *error)
{
    sort_order *parsed = arena_new(arena, sort_order, 1);
    TRY_ALLOC(*order = parsed, error);
    json_t *members;
    TRY(json_get_array(json, "fields", JSON_REQUIRED, &members, error));
    TRY(json_get_int32(json, "order-id", JSON_OPTIONAL, &parsed->id, error));
    parsed->field_count = json_array_size(members);
    sort_field *fields = arena_new(arena, sort_field, parsed->field_count);
    TRY_ALLOC(parsed->fields = fields, error);
    for (size_t i = 0; i < parsed->field_count; i++) {
        const json_t *member = json_array_get(members, i);
        TRY(term_from_json(arena, member, &fields[i].transform, &fields[i].source_id, error));
        TRY(read_either(member, "direction", "desc", "asc", &fields[i].descending, error));
        TRY(read_either(member, "null-order", "nulls-first", "nulls-last", &fields[i].nulls_first, error));
    }
    return SERAC_OK;
}

json_t *sort_order_to_json(const sort_order *order)
{
    if (order->json)
        return json_loads(order->json, 0, NULL);
    json_t *fields = json_array();
    for (size_t i = 0; i < order->field_count; i++) {
        const sort_field *member = &order->fields[i];
        json_push(&fields, json_pack("{ss si ss ss}", "transform", transform_text(member->transform).text, "source-id",
                                     member->source_id, "direction", member->descending ? "desc" : "asc", "null-order",
                                     member->nulls_first ? "nulls-first" : "nulls-last"));
    }
    return json_pack("{si so}", "order-id", order->id, "fields", fields);
}
