#include "arrow/column_summary.h"

#include <math.h>

static serac_status keep(const data_type *type, value item, value *bound, buffer *bytes, serac_error *error)
{
    *bound = item;
    if (type_kind_layout(type->kind) < LAYOUT_FIXED)
        return SERAC_OK;
    bytes->size = 0;
    buffer_append(bytes, item.bytes.data, item.bytes.size);
    bound->bytes = buffer_slice(bytes);
    return buffer_check(bytes, error);
}

serac_status column_summary_merge(column_summary *summary, const data_type *type, const column_summary *other,
                                  serac_error *error)
{
    summary->value_count += other->value_count;
    summary->nan_count += other->nan_count;
    summary->byte_count += other->byte_count;
    if (!other->has_bounds)
        return SERAC_OK;
    if (!summary->has_bounds || value_compare(type, &other->lower, &summary->lower) < 0)
        TRY(keep(type, other->lower, &summary->lower, &summary->lower_bytes, error));
    if (!summary->has_bounds || value_compare(type, &other->upper, &summary->upper) > 0)
        TRY(keep(type, other->upper, &summary->upper, &summary->upper_bytes, error));
    summary->has_bounds = true;
    return SERAC_OK;
}

serac_status column_summary_add(column_summary *summary, const data_type *type, const vector *column,
                                serac_error *error)
{
    column_summary found = {.value_count = (int64_t)(column->length - column->null_count)};
    bool is_real = type_is_real(type);
    for (size_t row = 0; type->kind < TYPE_GEOMETRY && row < column->length; row++) {
        value item = vector_primitive(column, row);
        if (item.is_null)
            continue;
        found.byte_count += type->kind == TYPE_BINARY ? (int64_t)item.bytes.size : 0;
        if (is_real && isnan(item.real)) {
            found.nan_count++;
        } else if (!found.has_bounds) {
            found.lower = item;
            found.upper = item;
            found.has_bounds = true;
        } else if (value_compare(type, &item, &found.upper) > 0) {
            found.upper = item;
        } else if (value_compare(type, &item, &found.lower) < 0) {
            found.lower = item;
        }
    }
    return column_summary_merge(summary, type, &found, error);
}

void column_summary_free(column_summary *summary)
{
    buffer_free(&summary->lower_bytes);
    buffer_free(&summary->upper_bytes);
    *summary = (column_summary){0};
}
