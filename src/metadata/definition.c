/* The updates that create and replace tables and views. */
#include "metadata/definition.h"

#include "metadata/evolve_steps.h"
#include "metadata/table_properties.h"

static const partition_spec unpartitioned = {0};
static const sort_order unsorted = {SORT_ORDER_UNSORTED_ID};

serac_status table_definition_bind(arena *arena, const data_type *row_type, const term_list *partition_by,
                                   const term_list *sort_by, table_definition *definition, serac_error *error)
{
    int32_t last_id = 0;
    const data_type *numbered;
    TRY(type_assign_ids(arena, row_type, NULL, &last_id, &numbered, error));
    TRY(schema_new(arena, 0, numbered, NULL, 0, &definition->schema, error));
    definition->spec = NULL;
    definition->sort_order = NULL;
    if (partition_by)
        TRY(partition_spec_bind(arena, partition_by, definition->schema, &definition->spec, error));
    if (sort_by)
        TRY(sort_order_bind(arena, sort_by, definition->schema, &definition->sort_order, error));
    return SERAC_OK;
}

/* The id, in a schema that was numbered anew, of a column of the `given` one. Both list their columns in one order. */
static serac_status translate_id(const schema *given, const schema *fresh, int32_t *id, serac_error *error)
{
    const schema_column *column = schema_find_id(given, *id);
    if (!column)
        return fail(error, SERAC_INVALID, "the partition spec or sort order names the id %d, which no column has", *id);
    *id = fresh->columns[column - given->columns].field->id;
    return SERAC_OK;
}

static serac_status fresh_schema(arena *arena, const table_metadata *base, const schema *given, const schema **fresh,
                                 serac_error *error)
{
    int32_t last_id = base ? base->last_column_id : 0;
    const data_type *type;
    TRY(type_assign_ids(arena, given->type, base ? base->schema : NULL, &last_id, &type, error));
    TRY(schema_new(arena, 0, type, NULL, 0, fresh, error));
    if (given->identifier_count == 0)
        return SERAC_OK;
    int32_t *identifiers = arena_copy(arena, given->identifier_ids, given->identifier_count * sizeof *identifiers);
    TRY_ALLOC(identifiers, error);
    for (size_t i = 0; i < given->identifier_count; i++)
        TRY(translate_id(given, *fresh, &identifiers[i], error));
    return schema_new(arena, 0, type, identifiers, given->identifier_count, fresh, error);
}

static serac_status fresh_spec(arena *arena, const table_definition *given, const schema *fresh,
                               const partition_spec **result, serac_error *error)
{
    const partition_spec *spec = given->spec ? given->spec : &unpartitioned;
    partition_field *fields = arena_copy(arena, spec->fields, spec->field_count * sizeof *fields);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < spec->field_count; i++) {
        fields[i].field_id = PARTITION_FIRST_FIELD_ID + (int32_t)i;
        TRY(translate_id(given->schema, fresh, &fields[i].source_id, error));
    }
    TRY_ALLOC(*result = arena_copy(arena, &(partition_spec){0, fields, spec->field_count}, sizeof **result), error);
    return SERAC_OK;
}

static serac_status fresh_sort_order(arena *arena, const table_definition *given, const schema *fresh,
                                     const sort_order **result, serac_error *error)
{
    const sort_order *order = given->sort_order ? given->sort_order : &unsorted;
    sort_field *fields = arena_copy(arena, order->fields, order->field_count * sizeof *fields);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < order->field_count; i++)
        TRY(translate_id(given->schema, fresh, &fields[i].source_id, error));
    sort_order made = {order->field_count ? 1 : SORT_ORDER_UNSORTED_ID, fields, order->field_count};
    TRY_ALLOC(*result = arena_copy(arena, &made, sizeof made), error);
    return SERAC_OK;
}

static serac_status define_table(const evolution *steps, const table_definition *definition, serac_error *error)
{
    const schema *fresh;
    const partition_spec *spec;
    const sort_order *order;
    TRY(fresh_schema(steps->arena, steps->base, definition->schema, &fresh, error));
    TRY(fresh_spec(steps->arena, definition, fresh, &spec, error));
    TRY(fresh_sort_order(steps->arena, definition, fresh, &order, error));
    if (steps->base)
        TRY(evolution_number_spec(steps, spec->fields, spec->field_count, &spec, error));

    TRY(evolution_set_format_version(steps, &definition->properties, error));
    TRY(evolution_set_schema(steps, fresh, error));
    TRY(evolution_set_spec(steps, spec, error));
    TRY(evolution_set_sort_order(steps, order, error));
    if (definition->location)
        TRY(evolution_add(steps, (metadata_update){UPDATE_SET_LOCATION, .text = definition->location}, error));

    /* Java's own default is gzip, so it records zstd in each new table; the same is done here. */
    properties settings = {0};
    const char *codec =
        table_property_text(steps->base ? &steps->base->properties : NULL, PROPERTY_PARQUET_COMPRESSION);
    TRY_ALLOC(properties_set(steps->arena, &settings, table_property_name(PROPERTY_PARQUET_COMPRESSION), codec), error);
    TRY_ALLOC(properties_merge(steps->arena, &settings, &definition->properties), error);
    return evolution_set_properties(steps, &settings, error);
}

serac_status changes_create_table(arena *arena, const table_definition *definition, metadata_changes *changes,
                                  serac_error *error)
{
    evolution steps = {arena, NULL, changes};
    TRY(changes_require(arena, changes, (metadata_requirement){REQUIRE_CREATE}, error));
    TRY(evolution_assign_uuid(&steps, error));
    return define_table(&steps, definition, error);
}

serac_status changes_replace_table(arena *arena, const table_metadata *base, const table_definition *definition,
                                   metadata_changes *changes, serac_error *error)
{
    evolution steps = {arena, base, changes};
    if (base->current_snapshot)
        TRY(evolution_add(&steps, (metadata_update){UPDATE_REMOVE_SNAPSHOT_REF, .text = MAIN_BRANCH}, error));
    return define_table(&steps, definition, error);
}

serac_status changes_from_staged(arena *arena, const table_metadata *staged, metadata_changes *changes,
                                 serac_error *error)
{
    evolution steps = {arena, NULL, changes};
    TRY(changes_require(arena, changes, (metadata_requirement){REQUIRE_CREATE}, error));
    if (staged->uuid)
        TRY(evolution_add(&steps, (metadata_update){UPDATE_ASSIGN_UUID, .text = staged->uuid}, error));
    TRY(evolution_add(&steps, (metadata_update){UPDATE_UPGRADE_FORMAT_VERSION, .number = staged->format_version},
                      error));
    TRY(evolution_set_schema(&steps, staged->schema, error));
    TRY(evolution_set_spec(&steps, staged->spec, error));
    TRY(evolution_set_sort_order(&steps, staged->sort_order, error));
    TRY(evolution_add(&steps, (metadata_update){UPDATE_SET_LOCATION, .text = staged->location}, error));
    return evolution_add(&steps, (metadata_update){UPDATE_SET_PROPERTIES, .properties = staged->properties}, error);
}

/* Java's servers know the last added schema only if it is new, so an old one is named by its id. */
static serac_status add_view_version(const evolution *steps, const view_metadata *base,
                                     const view_definition *definition, serac_error *error)
{
    view_version *version = arena_copy(steps->arena, &definition->version, sizeof *version);
    TRY_ALLOC(version, error);
    version->id = 1;
    version->schema_id = LAST_ADDED;
    version->json = NULL;
    for (size_t i = 0; base && i < base->schemas.count; i++)
        if (schema_equal(base->schemas.items[i], definition->schema))
            version->schema_id = base->schemas.items[i]->id;
    if (version->schema_id == LAST_ADDED)
        TRY(evolution_add(steps, (metadata_update){UPDATE_ADD_SCHEMA, .schema = definition->schema}, error));

    int32_t current = LAST_ADDED;
    for (size_t i = 0; base && i < base->versions.count; i++)
        if (view_version_equivalent(base->versions.items[i], version))
            current = base->versions.items[i]->id;
    if (current == LAST_ADDED)
        TRY(evolution_add(steps, (metadata_update){UPDATE_ADD_VIEW_VERSION, .view_version = version}, error));
    return evolution_add(steps, (metadata_update){UPDATE_SET_CURRENT_VIEW_VERSION, .number = current}, error);
}

serac_status changes_define_view(arena *arena, const view_metadata *base, const view_definition *definition,
                                 metadata_changes *changes, serac_error *error)
{
    evolution steps = {arena, NULL, changes};
    if (base)
        TRY(changes_require(arena, changes, (metadata_requirement){REQUIRE_VIEW_UUID, base->uuid}, error));
    else
        TRY(evolution_assign_uuid(&steps, error));
    if (definition->location)
        TRY(evolution_add(&steps, (metadata_update){UPDATE_SET_LOCATION, .text = definition->location}, error));
    if (definition->properties.count)
        TRY(evolution_add(&steps, (metadata_update){UPDATE_SET_PROPERTIES, .properties = definition->properties},
                          error));
    return add_view_version(&steps, base, definition, error);
}
