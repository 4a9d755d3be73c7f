#include "table/migration/schema_fit.h"

#include "base/text.h"
#include "types/type_rules.h"

typedef struct fitting {
    schema_fit *fit;
    file_format format;
    bool has_ids; /* readers then go by those, and not by names */
} fitting;

static bool has_any_id(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].id != FIELD_NO_ID || has_any_id(type->fields[i].type))
            return true;
    return false;
}

/* Writers disagree on whether a timestamp has a zone and on whether bytes are text; the stored values are the same.
 * ORC has one timestamp for all precisions, but there Java Iceberg insists on the zone. */
static bool can_read_as(const fitting *state, const data_type *stored, const data_type *wanted)
{
    if (type_is_timestamp(stored) && type_is_timestamp(wanted))
        return state->format == FORMAT_ORC ? type_has_zone(stored) == type_has_zone(wanted)
                                           : type_is_nano_timestamp(stored) == type_is_nano_timestamp(wanted);
    if (stored->kind == TYPE_STRING || stored->kind == TYPE_BINARY)
        return wanted->kind == TYPE_STRING || wanted->kind == TYPE_BINARY;
    if (stored->kind == TYPE_FIXED && wanted->kind == TYPE_UUID)
        return stored->length == type_width(wanted);
    return stored->kind == TYPE_UNKNOWN || type_equal(stored, wanted) ||
           type_can_promote(stored, wanted, state->fit->table->format_version);
}

static name_mapping *mapping_of(name_mapping *parent, int32_t id)
{
    for (size_t i = 0; i < parent->fields.count; i++)
        if (parent->fields.items[i].field_id == id)
            return &parent->fields.items[i];
    return NULL;
}

/* The position in `wanted` of a struct's field, or -1. Old versions of Hive name ORC columns "_col0", "_col1"... */
static ptrdiff_t find_wanted(const fitting *state, const data_type *wanted, const name_mapping *names, const char *name)
{
    const name_mapping *known = name_mapping_find(names, name);
    if (known)
        return type_find_id(wanted, known->field_id);
    ptrdiff_t position = type_find_name(wanted, name);
    int64_t number;
    if (position < 0 && state->format == FORMAT_ORC && text_starts_with(name, "_col") &&
        text_to_integer(slice_from_string(name + strlen("_col")), &number) && number >= 0 &&
        (uint64_t)number < wanted->field_count)
        return (ptrdiff_t)number;
    return position;
}

static const char *path_of(const fitting *state, const field *wanted)
{
    return schema_find_id(state->fit->table->schema, wanted->id)->path;
}

static serac_status check_missing(const fitting *state, const data_type *stored, const data_type *wanted,
                                  serac_error *error)
{
    const partition_spec *spec = state->fit->spec;
    for (const field *column = wanted->fields; column < wanted->fields + wanted->field_count; column++) {
        bool has_value = !column->required || column->initial_default || type_find_id(stored, column->id) >= 0;
        for (size_t i = 0; i < spec->field_count; i++)
            has_value |=
                spec->fields[i].source_id == column->id && spec->fields[i].transform.kind == TRANSFORM_IDENTITY;
        if (!has_value)
            return fail(error, SERAC_INVALID, "it lacks the required column %s", path_of(state, column));
    }
    return SERAC_OK;
}

static serac_status fit_fields(const fitting *state, const data_type *stored, const data_type *wanted,
                               name_mapping *names, const data_type **identified, serac_error *error);

/* Changes `column`, a copy of the file's field, to have the table's ids. */
static serac_status fit_field(const fitting *state, field *column, const field *wanted, name_mapping *names,
                              serac_error *error)
{
    if (state->has_ids && column->id != wanted->id)
        return fail(error, SERAC_INVALID, "column %s has the field id %d, and in the table %d: load the file instead",
                    path_of(state, wanted), column->id, wanted->id);
    column->id = wanted->id;
    if (type_is_nested(column->type) && column->type->kind == wanted->type->kind)
        return fit_fields(state, column->type, wanted->type, names, &column->type, error);
    if (!can_read_as(state, column->type, wanted->type))
        return fail(error, SERAC_INVALID, "column %s is %s, and in the table %s", path_of(state, wanted),
                    type_text(column->type).text, type_text(wanted->type).text);
    return SERAC_OK;
}

static serac_status fit_extra_field(const fitting *state, field *column, serac_error *error)
{
    if (state->fit->refuse_extra_columns)
        return fail(error, SERAC_INVALID, "it has a column %s, which the first file lacks", column->name);
    /* Ids that the table has not used yet may be given to a new column. */
    if (state->has_ids)
        return fail(error, SERAC_INVALID, "column %s has a field id but is not in the table: load the file instead",
                    column->name);
    return SERAC_OK;
}

static serac_status fit_fields(const fitting *state, const data_type *stored, const data_type *wanted,
                               name_mapping *names, const data_type **identified, serac_error *error)
{
    arena *arena = state->fit->arena;
    field *fields = arena_copy(arena, stored->fields, stored->field_count * sizeof *fields);
    TRY_ALLOC(fields && (*identified = type_nested(arena, stored->kind, fields, stored->field_count)), error);
    bool by_name = stored->kind == TYPE_STRUCT;
    for (size_t i = 0; i < stored->field_count; i++) {
        ptrdiff_t position = by_name ? find_wanted(state, wanted, names, fields[i].name) : (ptrdiff_t)i;
        if (position < 0) {
            TRY(fit_extra_field(state, &fields[i], error));
            continue;
        }
        const field *column = &wanted->fields[position];
        name_mapping *own = mapping_of(names, column->id);
        if (!own || type_find_id(&(data_type){TYPE_STRUCT, .fields = fields, .field_count = i}, column->id) >= 0)
            return fail(error, SERAC_INVALID, "no one column stands for the table's %s", path_of(state, column));
        if (by_name && !name_mapping_find(names, fields[i].name))
            TRY_ALLOC(list_push(arena, &own->names, fields[i].name), error);
        TRY(fit_field(state, &fields[i], column, own, error));
    }
    return check_missing(state, *identified, wanted, error);
}

serac_status schema_fit_file(schema_fit *fit, file_format format, const data_type *stored, const data_type **identified,
                             serac_error *error)
{
    fitting state = {fit, format, has_any_id(stored)};
    TRY(fit_fields(&state, stored, fit->table->schema->type, fit->mapping, identified, error));
    if (!has_any_id(*identified))
        return fail(error, SERAC_INVALID, "none of its columns is in the table");
    return SERAC_OK;
}
