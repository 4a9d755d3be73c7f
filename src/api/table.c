/* The public functions of serac/table.h. */
#include "table/table.h"
#include "arrow/export.h"
#include "arrow/import.h"
#include "base/api.h"

serac_status serac_table_open(serac_catalog *catalog, const char *name, serac_table **table, serac_error *error)
{
    REQUIRE_GIVEN(catalog && name && table, "the catalog, the name and the result", error);
    arena scratch = {0};
    table_name parsed;
    serac_status status = table_name_parse(&scratch, name, &parsed, error);
    if (status == SERAC_OK)
        status = table_open(catalog, parsed, table, error);
    arena_free(&scratch);
    return status;
}

static serac_status open_io(arena *arena, serac_context *context, const serac_table_file_options *given, file_io **io,
                            serac_error *error)
{
    serac_table_file_options options;
    properties settings = {0};
    properties moves = {0};
    TRY(options_read(&options, sizeof options, given, error));
    TRY(api_read_pairs(arena, options.properties, &settings, error));
    TRY(api_read_pairs(arena, options.relocate, &moves, error));
    TRY(io_new(context, &settings, io, error));
    for (size_t i = 0; i < moves.count; i++)
        TRY(io_relocate(*io, moves.items[i].key, moves.items[i].value, error));
    return SERAC_OK;
}

serac_status serac_table_open_file(serac_context *context, const char *location,
                                   const serac_table_file_options *options, serac_table **table, serac_error *error)
{
    REQUIRE_GIVEN(context && location && table, "the context, the location and the result", error);
    arena scratch = {0};
    file_io *io = NULL;
    serac_status status = open_io(&scratch, context, options, &io, error);
    if (status == SERAC_OK)
        status = table_open_file(io, location, table, error);
    if (io)
        io_release(io);
    arena_free(&scratch);
    return status;
}

static serac_status define(arena *arena, const struct ArrowSchema *schema, const serac_table_create_options *given,
                           table_definition *definition, serac_error *error)
{
    serac_table_create_options options;
    const data_type *row_type;
    term_list partition_by = {0};
    term_list sort_by = {0};
    TRY(options_read(&options, sizeof options, given, error));
    TRY(arrow_import_type(arena, schema, &row_type, error));
    if (row_type->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "a table's schema must be a struct, not a %s",
                    type_kind_name(row_type->kind));
    if (options.partition_by)
        TRY(terms_parse_partition(arena, slice_from_string(options.partition_by), &partition_by, error));
    if (options.sort_by)
        TRY(terms_parse_sort(arena, slice_from_string(options.sort_by), &sort_by, error));
    TRY(table_definition_bind(arena, row_type, &partition_by, &sort_by, definition, error));
    definition->location = options.location;
    return api_read_pairs(arena, options.properties, &definition->properties, error);
}

serac_status serac_table_create(serac_catalog *catalog, const char *name, const struct ArrowSchema *schema,
                                const serac_table_create_options *options, serac_table **table, serac_error *error)
{
    REQUIRE_GIVEN(catalog && name && schema, "the catalog, the name and the schema", error);
    arena scratch = {0};
    table_name parsed;
    table_definition definition = {0};
    serac_status status = table_name_parse(&scratch, name, &parsed, error);
    if (status == SERAC_OK)
        status = define(&scratch, schema, options, &definition, error);
    if (status == SERAC_OK)
        status = table_create(catalog, parsed, &definition, table, error);
    arena_free(&scratch);
    return status;
}

void serac_table_close(serac_table *table)
{
    table_close(table);
}

serac_status serac_table_refresh(serac_table *table, serac_error *error)
{
    REQUIRE_GIVEN(table, "the table", error);
    return table_refresh(table, error);
}

serac_status serac_table_schema(const serac_table *table, struct ArrowSchema *schema, serac_error *error)
{
    REQUIRE_GIVEN(table && schema, "the table and the result", error);
    return arrow_export_type(table->metadata->schema->type, schema, error);
}

int64_t serac_table_snapshot_id(const serac_table *table, const char *ref)
{
    const snapshot *head = table ? table_metadata_head(table->metadata, ref ? ref : MAIN_BRANCH) : NULL;
    return head ? head->id : SNAPSHOT_NONE;
}

const char *serac_table_location(const serac_table *table)
{
    return table ? table->metadata->location : NULL;
}

const char *serac_table_metadata_location(const serac_table *table)
{
    return table ? table->metadata->metadata_location : NULL;
}

const char *serac_table_property(const serac_table *table, const char *key)
{
    return table && key ? properties_get(&table->metadata->properties, key, NULL) : NULL;
}

serac_status serac_table_begin(serac_table *table, serac_error *error)
{
    REQUIRE_GIVEN(table, "the table", error);
    return table_begin(table, error);
}

serac_status serac_table_commit(serac_table *table, serac_error *error)
{
    return serac_tables_commit(&table, 1, error);
}

serac_status serac_tables_commit(serac_table *const *tables, size_t count, serac_error *error)
{
    for (size_t i = 0; i < count; i++)
        REQUIRE_GIVEN(tables && tables[i], "a table", error);
    return tables_commit(tables, count, error);
}

void serac_table_rollback(serac_table *table)
{
    if (table)
        table_rollback(table);
}
