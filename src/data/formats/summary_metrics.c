#include "data/formats/summary_metrics.h"

#include "types/single_value.h"

static bool encode_bound(arena *arena, const data_type *type, const value *bound, slice *bytes)
{
    buffer encoded = {0};
    single_value_append(&encoded, type, bound);
    bytes->size = encoded.size;
    bytes->data = (const uint8_t *)buffer_finish(&encoded, arena);
    return bytes->data != NULL;
}

serac_status metrics_add_summary(arena *arena, column_metrics_list *metrics, const field *column,
                                 const column_summary *summary, int64_t row_count, int64_t size, serac_error *error)
{
    bool is_real = type_is_real(column->type);
    column_metrics added = {.field_id = column->id,
                            .size = size,
                            .value_count = row_count,
                            .null_count = row_count - summary->value_count,
                            .nan_count = is_real ? summary->nan_count : MANIFEST_NULL};
    if (summary->has_bounds) {
        TRY_ALLOC(encode_bound(arena, column->type, &summary->lower, &added.lower_bound), error);
        TRY_ALLOC(encode_bound(arena, column->type, &summary->upper, &added.upper_bound), error);
    }
    TRY_ALLOC(list_push(arena, metrics, added), error);
    return SERAC_OK;
}
