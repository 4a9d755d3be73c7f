#include "data/formats/metrics_config.h"

#include <strings.h>

#include "arrow/bound.h"
#include "base/text.h"
#include "metadata/table_properties.h"

static const metrics_mode default_mode = {METRICS_BOUNDS, 16};

static serac_status parse_mode(const char *key, const char *text, metrics_mode *mode, serac_error *error)
{
    static const char opening[] = "truncate(";
    slice word = slice_from_string(text);
    int64_t length;
    if (text_is_word(word, "none"))
        *mode = (metrics_mode){METRICS_NONE};
    else if (text_is_word(word, "counts"))
        *mode = (metrics_mode){METRICS_COUNTS};
    else if (text_is_word(word, "full"))
        *mode = (metrics_mode){METRICS_BOUNDS, SIZE_MAX};
    else if (strncasecmp(text, opening, strlen(opening)) == 0 && text_ends_with(text, ")") &&
             text_to_integer(slice_of(text + strlen(opening), word.size - strlen(opening) - 1), &length) && length > 0)
        *mode = (metrics_mode){METRICS_BOUNDS, (size_t)length};
    else
        return fail(error, SERAC_INVALID, "%s is '%s', but must be none, counts, truncate(N) or full", key, text);
    return SERAC_OK;
}

static metrics_mode *mode_of(const metrics_config *config, const schema_column *column)
{
    return &config->modes[column - config->schema->columns];
}

/* Gives `mode` to the first `*remaining` leaves, taking a struct's own before those nested in it, as Java does. */
static void assign_to_first(metrics_config *config, const data_type *type, metrics_mode mode, int64_t *remaining)
{
    for (size_t i = 0; i<type->field_count && * remaining> 0; i++) {
        if (type_is_nested(type->fields[i].type))
            continue;
        *mode_of(config, schema_find_id(config->schema, type->fields[i].id)) = mode;
        --*remaining;
    }
    for (size_t i = 0; i < type->field_count; i++)
        assign_to_first(config, type->fields[i].type, mode, remaining);
}

static serac_status assign_default(metrics_config *config, const properties *settings, serac_error *error)
{
    const char *key = table_property_name(PROPERTY_METRICS_DEFAULT);
    const char *given = properties_get(settings, key, NULL);
    metrics_mode mode = default_mode;
    int64_t column_count = INT64_MAX;
    if (given)
        TRY(parse_mode(key, given, &mode, error));
    else
        TRY(table_property_integer(settings, PROPERTY_METRICS_MAX_INFERRED_COLUMNS, &column_count, error));
    assign_to_first(config, config->schema->type, mode, &column_count);
    return SERAC_OK;
}

serac_status metrics_config_of_table(arena *arena, const table_metadata *table, metrics_config *config,
                                     serac_error *error)
{
    config->schema = table->schema;
    TRY_ALLOC(config->modes = arena_new(arena, metrics_mode, table->schema->column_count), error);
    TRY(assign_default(config, &table->properties, error));
    for (size_t i = 0; i < table->sort_order->field_count; i++) {
        const sort_field *sorted = &table->sort_order->fields[i];
        const schema_column *column = schema_find_id(table->schema, sorted->source_id);
        if (column && transform_preserves_order(sorted->transform) && mode_of(config, column)->level != METRICS_BOUNDS)
            *mode_of(config, column) = default_mode;
    }
    for (size_t i = 0; i < table->properties.count; i++) {
        const property *setting = &table->properties.items[i];
        if (!text_starts_with(setting->key, METRICS_COLUMN_PREFIX))
            continue;
        const schema_column *column = schema_find_name(table->schema, setting->key + strlen(METRICS_COLUMN_PREFIX));
        if (column)
            TRY(parse_mode(setting->key, setting->value, mode_of(config, column), error));
    }
    return SERAC_OK;
}

static serac_status cut_bounds(arena *arena, size_t length, bool is_text, column_metrics *metrics, serac_error *error)
{
    if (metrics->lower_bound.size > length)
        metrics->lower_bound = bound_cut_lower(metrics->lower_bound, length, is_text);
    if (metrics->upper_bound.size <= length)
        return SERAC_OK;
    buffer upper = {0};
    bool bounded = bound_append_cut_upper(&upper, metrics->upper_bound, length, is_text);
    metrics->upper_bound = (slice){NULL, upper.size};
    if (bounded)
        TRY_ALLOC(metrics->upper_bound.data = (const uint8_t *)buffer_finish(&upper, arena), error);
    return SERAC_OK;
}

serac_status metrics_config_apply(const metrics_config *config, arena *arena, data_file *file, serac_error *error)
{
    if (!config->schema)
        return SERAC_OK;
    column_metrics *kept = arena_new(arena, column_metrics, file->metric_count);
    TRY_ALLOC(kept, error);
    size_t count = 0;
    for (size_t i = 0; i < file->metric_count; i++) {
        const schema_column *column = schema_find_id(config->schema, file->metrics[i].field_id);
        metrics_mode mode = column ? *mode_of(config, column) : (metrics_mode){METRICS_BOUNDS, SIZE_MAX};
        type_kind kind = column ? column->field->type->kind : TYPE_UNKNOWN;
        if (mode.level == METRICS_NONE)
            continue;
        column_metrics *metrics = &kept[count++];
        *metrics = file->metrics[i];
        if (mode.level == METRICS_COUNTS)
            metrics->lower_bound = metrics->upper_bound = (slice){0};
        else if (kind == TYPE_STRING || kind == TYPE_BINARY)
            TRY(cut_bounds(arena, mode.length, kind == TYPE_STRING, metrics, error));
    }
    file->metrics = kept;
    file->metric_count = count;
    return SERAC_OK;
}
