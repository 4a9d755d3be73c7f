#include "data/formats/orc_metrics.h"

#include <math.h>

#include "data/formats/summary_metrics.h"
#include "orc/statistics.h"

static serac_status describe_column(arena *arena, const orc_file *file, size_t index, const field *identified,
                                    column_metrics_list *metrics, serac_error *error)
{
    const orc_column *columns = file->columns.items;
    const data_type *type = identified->type;
    for (size_t child = index + 1; type->kind == TYPE_STRUCT && child < columns[index].end; child = columns[child].end)
        TRY(describe_column(arena, file, child, &type->fields[columns[child].position], metrics, error));

    orc_statistics stored = orc_statistics_read(file, &file->statistics, index);
    if (type_is_nested(type) || identified->id == FIELD_NO_ID || stored.value_count < 0 ||
        stored.value_count > file->row_count)
        return SERAC_OK;
    bool is_real = type_is_real(type);
    column_summary summary = {stored.value_count, MANIFEST_NULL, .lower = stored.lower, .upper = stored.upper};
    summary.has_bounds = stored.value_count > 0 && !stored.lower.is_null && !stored.upper.is_null &&
                         !(is_real && (isnan(stored.lower.real) || isnan(stored.upper.real)));
    return metrics_add_summary(arena, metrics, identified, &summary, file->row_count, MANIFEST_NULL, error);
}

serac_status orc_describe(arena *arena, const orc_file *file, const data_type *identified, data_file *described,
                          serac_error *error)
{
    column_metrics_list metrics = {0};
    TRY(describe_column(arena, file, 0, &(field){FIELD_NO_ID, "", identified}, &metrics, error));
    int64_t *offsets = arena_new(arena, int64_t, file->stripes.count);
    TRY_ALLOC(offsets, error);
    for (size_t i = 0; i < file->stripes.count; i++)
        offsets[i] = file->stripes.items[i].offset;
    described->record_count = file->row_count;
    described->metrics = metrics.items;
    described->metric_count = metrics.count;
    described->split_offsets = offsets;
    described->split_offset_count = file->stripes.count;
    return SERAC_OK;
}
