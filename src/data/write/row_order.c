#include "data/write/row_order.h"

#include "base/memory.h"

#define RANK_BITS 12

serac_status row_order_of_sort(arena *arena, const schema *rows, const sort_order *sort, row_order *order,
                               serac_error *error)
{
    order_term *terms = arena_new(arena, order_term, sort->field_count);
    TRY_ALLOC(terms, error);
    for (size_t i = 0; i < sort->field_count; i++) {
        const sort_field *by = &sort->fields[i];
        terms[i] = (order_term){.descending = by->descending, .nulls_first = by->nulls_first};
        TRY(row_term_bind(rows, by->source_id, by->transform, &terms[i].term, error));
    }
    *order = (row_order){terms, sort->field_count};
    return SERAC_OK;
}

serac_status row_order_of_z_curve(arena *arena, const schema *rows, const int32_t *ids, size_t id_count,
                                  row_order *order, serac_error *error)
{
    order_term *terms = arena_new(arena, order_term, id_count);
    TRY_ALLOC(terms, error);
    for (size_t i = 0; i < id_count; i++) {
        terms[i].nulls_first = true;
        TRY(row_term_bind(rows, ids[i], (transform){TRANSFORM_IDENTITY}, &terms[i].term, error));
    }
    *order = (row_order){terms, id_count, .z_curve = id_count > 1};
    return SERAC_OK;
}

static serac_status keys_of_terms(const order_term *terms, size_t count, vector *batch, sort_keys *keys,
                                  serac_error *error)
{
    sort_column *columns = memory_new(sort_column, count);
    TRY_ALLOC(columns, error);
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < count; i++) {
        vector *values = NULL;
        status = row_term_evaluate(&terms[i].term, batch, &values, error);
        columns[i] = (sort_column){values, terms[i].descending, terms[i].nulls_first};
    }
    if (status == SERAC_OK)
        status = sort_keys_build(keys, columns, count, error);
    for (size_t i = 0; i < count; i++)
        vector_release((vector *)columns[i].values);
    memory_free(columns);
    return status;
}

serac_status row_order_fit(row_order *order, vector *sample, serac_error *error)
{
    if (!order->z_curve)
        return SERAC_OK;
    TRY_ALLOC(order->ranks = memory_new(key_splitters, order->term_count), error);
    sort_keys keys = {0};
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < order->term_count; i++) {
        status = keys_of_terms(&order->terms[i], 1, sample, &keys, error);
        if (status == SERAC_OK)
            status = key_splitters_choose(&order->ranks[i], &keys, (1U << RANK_BITS) - 1, error);
    }
    sort_keys_free(&keys);
    return status;
}

void row_order_unfit(row_order *order)
{
    for (size_t i = 0; order->ranks && i < order->term_count; i++)
        key_splitters_free(&order->ranks[i]);
    memory_free(order->ranks);
    order->ranks = NULL;
}

/* Sets one term's bits in each row's point on the curve. */
static void interleave_ranks(const row_order *order, size_t term, const sort_keys *keys, vector *points)
{
    for (size_t row = 0; row < keys->count; row++) {
        size_t rank = key_splitters_rank(&order->ranks[term], sort_key(keys, row), false);
        uint8_t *point = (uint8_t *)points->data + row * (size_t)points->width;
        for (size_t bit = 0, place = term; bit < RANK_BITS; bit++, place += order->term_count)
            point[place / 8] |= (uint8_t)((rank >> (RANK_BITS - 1 - bit) & 1) << (7 - place % 8));
    }
}

static serac_status keys_of_curve(const row_order *order, vector *batch, vector *points, sort_keys *keys,
                                  serac_error *error)
{
    memset(points->data, 0, batch->length * (size_t)points->width);
    for (size_t i = 0; i < order->term_count; i++) {
        TRY(keys_of_terms(&order->terms[i], 1, batch, keys, error));
        interleave_ranks(order, i, keys, points);
    }
    return sort_keys_build(keys, &(sort_column){points}, 1, error);
}

serac_status row_order_keys(const row_order *order, vector *batch, sort_keys *keys, serac_error *error)
{
    if (!order->z_curve)
        return keys_of_terms(order->terms, order->term_count, batch, keys, error);
    const data_type point_type = {TYPE_FIXED, .length = (int32_t)((order->term_count * RANK_BITS + 7) / 8)};
    vector *points = vector_new(&point_type, batch->length, 0);
    TRY_ALLOC(points, error);
    serac_status status = keys_of_curve(order, batch, points, keys, error);
    vector_release(points);
    return status;
}
