/* Partition evolution. */
#include <strings.h>

#include "metadata/evolve.h"
#include "metadata/evolve_steps.h"

typedef LIST(partition_field) partition_fields;

/* The position of the field with the source and transform of `wanted`, or -1. */
static ptrdiff_t find_same(const partition_field *fields, size_t count, const partition_field *wanted)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].source_id == wanted->source_id && transform_equal(fields[i].transform, wanted->transform))
            return (ptrdiff_t)i;
    return -1;
}

/* The field that has the source and transform of `wanted` in the current spec, else in the newest that has one. */
static const partition_field *find_earlier(const table_metadata *base, const partition_field *wanted)
{
    const partition_spec *spec = base->spec;
    ptrdiff_t at = find_same(spec->fields, spec->field_count, wanted);
    for (size_t i = base->specs.count; at < 0 && i > 0; i--) {
        spec = base->specs.items[i - 1];
        at = find_same(spec->fields, spec->field_count, wanted);
    }
    return at < 0 ? NULL : &spec->fields[at];
}

static bool has_name(const partition_field *fields, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(fields[i].name, name) == 0)
            return true;
    return false;
}

static serac_status number_in_place(const evolution *steps, const partition_field *wanted, size_t count,
                                    partition_fields *fields, serac_error *error)
{
    const partition_spec *current = steps->base->spec;
    for (size_t i = 0; i < current->field_count; i++) {
        partition_field kept = current->fields[i];
        ptrdiff_t at = find_same(wanted, count, &kept);
        if (at >= 0) {
            kept.name = wanted[at].name;
        } else {
            kept.transform = (transform){TRANSFORM_VOID};
            if (has_name(wanted, count, kept.name))
                kept.name = arena_printf(steps->arena, "%s_%d", kept.name, kept.field_id);
        }
        TRY_ALLOC(kept.name && list_push(steps->arena, fields, kept), error);
    }
    for (size_t i = 0; i < count; i++) {
        partition_field added = wanted[i];
        added.field_id = PARTITION_FIRST_FIELD_ID + (int32_t)fields->count;
        if (find_same(current->fields, current->field_count, &added) < 0)
            TRY_ALLOC(list_push(steps->arena, fields, added), error);
    }
    return SERAC_OK;
}

static serac_status number_by_history(const evolution *steps, const partition_field *wanted, size_t count,
                                      partition_fields *fields, serac_error *error)
{
    int32_t last_id = steps->base->last_partition_id;
    for (size_t i = 0; i < count; i++) {
        partition_field numbered = wanted[i];
        const partition_field *earlier = find_earlier(steps->base, &numbered);
        if (!earlier && last_id == INT32_MAX)
            return fail(error, SERAC_LIMIT, "the table has run out of partition field ids");
        numbered.field_id = earlier ? earlier->field_id : ++last_id;
        TRY_ALLOC(list_push(steps->arena, fields, numbered), error);
    }
    return SERAC_OK;
}

serac_status evolution_number_spec(const evolution *steps, const partition_field *wanted, size_t count,
                                   const partition_spec **spec, serac_error *error)
{
    partition_fields fields = {0};
    if (steps->base->format_version == 1)
        TRY(number_in_place(steps, wanted, count, &fields, error));
    else
        TRY(number_by_history(steps, wanted, count, &fields, error));
    TRY_ALLOC(*spec = arena_copy(steps->arena, &(partition_spec){0, fields.items, fields.count}, sizeof **spec), error);
    return SERAC_OK;
}

static serac_status add_field(const evolution *steps, const term *added, size_t first_added, partition_fields *fields,
                              serac_error *error)
{
    const schema_column *source;
    TRY(term_bind(added, steps->base->schema, &source, error));
    partition_field made = {source->field->id, 0, added->name, added->transform};
    if (!made.name) {
        const partition_field *earlier = find_earlier(steps->base, &made);
        made.name =
            earlier ? earlier->name : partition_field_default_name(steps->arena, made.transform, source->path, true);
        TRY_ALLOC(made.name, error);
    }
    ptrdiff_t same = find_same(fields->items, fields->count, &made);
    if (same >= 0)
        return fail(error, SERAC_INVALID, "the table is partitioned by that already, as %s", fields->items[same].name);
    for (size_t i = first_added; i < fields->count; i++)
        TRY(partition_fields_check_redundancy(&fields->items[i], &made, error));
    TRY_ALLOC(list_push(steps->arena, fields, made), error);
    return SERAC_OK;
}

static serac_status drop_field(const table_metadata *base, const term *dropped, partition_fields *fields,
                               serac_error *error)
{
    const schema_column *source = schema_find_name(base->schema, dropped->column);
    ptrdiff_t at = -1;
    if (source)
        at = find_same(fields->items, fields->count,
                       &(partition_field){source->field->id, .transform = dropped->transform});
    for (size_t i = 0; at < 0 && dropped->transform.kind == TRANSFORM_IDENTITY && i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, dropped->column) == 0)
            at = (ptrdiff_t)i;
    if (at < 0)
        return fail(error, SERAC_INVALID, "the table is not partitioned by %s of %s",
                    transform_text(dropped->transform).text, dropped->column);
    for (size_t i = (size_t)at + 1; i < fields->count; i++)
        fields->items[i - 1] = fields->items[i];
    fields->count--;
    return SERAC_OK;
}

static serac_status add_and_conclude(const evolution *steps, const term_list *added, partition_fields *fields,
                                     serac_error *error)
{
    size_t first_added = fields->count;
    for (size_t i = 0; added && i < added->count; i++)
        TRY(add_field(steps, &added->items[i], first_added, fields, error));
    const partition_spec *spec;
    TRY(evolution_number_spec(steps, fields->items, fields->count, &spec, error));
    TRY(partition_spec_check_writable(spec, error));
    TRY(partition_spec_check(spec, steps->base->schema, error));
    return evolution_set_spec(steps, spec, error);
}

serac_status evolve_spec(arena *arena, const table_metadata *base, const term_list *dropped, const term_list *added,
                         metadata_changes *changes, serac_error *error)
{
    partition_fields fields = {0};
    for (size_t i = 0; i < base->spec->field_count; i++)
        if (base->spec->fields[i].transform.kind != TRANSFORM_VOID)
            TRY_ALLOC(list_push(arena, &fields, base->spec->fields[i]), error);
    for (size_t i = 0; dropped && i < dropped->count; i++)
        TRY(drop_field(base, &dropped->items[i], &fields, error));
    return add_and_conclude(&(evolution){arena, base, changes}, added, &fields, error);
}

serac_status evolve_set_spec(arena *arena, const table_metadata *base, const term_list *terms,
                             metadata_changes *changes, serac_error *error)
{
    return add_and_conclude(&(evolution){arena, base, changes}, terms, &(partition_fields){0}, error);
}
