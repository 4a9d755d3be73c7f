/* Type promotions, and the types and defaults of each format version. */
#include "types/type_rules.h"

#include <math.h>

#include "arrow/value.h"
#include "types/metadata_columns.h"

static const struct {
    type_kind from;
    type_kind to;
    int32_t since_version;
} promotions[] = {
    {TYPE_INT, TYPE_LONG, 1},
    {TYPE_FLOAT, TYPE_DOUBLE, 1},
    {TYPE_DATE, TYPE_TIMESTAMP, 3},
    {TYPE_DATE, TYPE_TIMESTAMP_NS, 3},
};

/* NULL when the change is allowed. */
static const char *promotion_obstacle(const data_type *from, const data_type *to, int32_t format_version)
{
    if (type_is_nested(from))
        return "only the type of a primitive can change";
    if (from->kind == TYPE_UNKNOWN || type_equal(from, to))
        return NULL;
    if (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL) {
        if (from->scale != to->scale)
            return "a decimal's scale cannot change";
        return to->precision < from->precision ? "a decimal's precision can only grow" : NULL;
    }
    for (size_t i = 0; i < COUNT_OF(promotions); i++)
        if (promotions[i].from == from->kind && promotions[i].to == to->kind)
            return format_version < promotions[i].since_version ? "that promotion needs format version 3" : NULL;
    return "a type can only widen: int to long, float to double, a decimal to more digits, or date to timestamp";
}

bool type_can_promote(const data_type *from, const data_type *to, int32_t format_version)
{
    return !promotion_obstacle(from, to, format_version);
}

serac_status type_check_promotion(const data_type *from, const data_type *to, int32_t format_version,
                                  serac_error *error)
{
    const char *obstacle = promotion_obstacle(from, to, format_version);
    return obstacle ? fail(error, SERAC_INVALID, "%s", obstacle) : SERAC_OK;
}

static bool is_set(const value *item)
{
    return item && !item->is_null;
}

static bool has_no_defaults(type_kind kind)
{
    return kind == TYPE_UNKNOWN || kind == TYPE_VARIANT || kind == TYPE_GEOMETRY || kind == TYPE_GEOGRAPHY;
}

static bool is_from_version_3(type_kind kind)
{
    return has_no_defaults(kind) || type_is_nano_timestamp(type_of(kind));
}

int32_t type_format_version(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (is_set(type->fields[i].initial_default) || type_format_version(type->fields[i].type) > 1)
            return 3;
    return is_from_version_3(type->kind) ? 3 : 1;
}

static serac_status check_default(const schema_column *column, const value *item, serac_error *error)
{
    type_kind kind = column->field->type->kind;
    if (!is_set(item))
        return SERAC_OK;
    if (has_no_defaults(kind))
        return fail(error, SERAC_INVALID, "column %s cannot have a default: a %s defaults to null", column->path,
                    type_kind_name(kind));
    if ((kind == TYPE_FLOAT || kind == TYPE_DOUBLE) && !isfinite(item->real))
        return fail(error, SERAC_INVALID, "the default of column %s must be a finite number", column->path);
    return SERAC_OK;
}

static serac_status check_column(const schema_column *column, int32_t format_version, serac_error *error)
{
    const field *checked = column->field;
    if (checked->id > FIELD_ID_LAST_UNRESERVED)
        return fail(error, SERAC_INVALID, "column %s has the reserved field id %d", column->path, checked->id);
    if (format_version < 3 && is_from_version_3(checked->type->kind))
        return fail(error, SERAC_INVALID,
                    "column %s is of type %s, which needs format version 3; the table is version %d", column->path,
                    type_text(checked->type).text, format_version);
    if (format_version < 3 && is_set(checked->initial_default))
        return fail(error, SERAC_INVALID,
                    "column %s has a default, which needs format version 3; the table is version %d", column->path,
                    format_version);
    if (checked->required && checked->type->kind == TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "column %s is of type unknown, so it cannot be required", column->path);
    TRY(check_default(column, checked->initial_default, error));
    return check_default(column, checked->write_default, error);
}

serac_status schema_check_version(const schema *schema, int32_t format_version, serac_error *error)
{
    for (size_t i = 0; i < schema->column_count; i++)
        TRY(check_column(&schema->columns[i], format_version, error));
    return SERAC_OK;
}
