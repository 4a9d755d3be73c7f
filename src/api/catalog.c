/* The public functions of serac/catalog.h, which take names as text. */
#include "catalog/catalog.h"
#include "base/api.h"
#include "base/memory.h"
#include "catalog/config.h"
#include "table/maintenance/relocate/warehouse.h"

struct serac_names {
    string_list names;
    arena arena;
};

serac_status serac_catalog_open(serac_context *context, const serac_catalog_options *options, serac_catalog **catalog,
                                serac_error *error)
{
    REQUIRE_GIVEN(context && catalog, "the context and the result", error);
    serac_catalog_options chosen;
    TRY(options_read(&chosen, sizeof chosen, options, error));
    arena scratch = {0};
    properties overrides = {0};
    catalog_set *set = NULL;
    serac_catalog *opened = NULL;
    serac_status status = api_read_pairs(&scratch, chosen.properties, &overrides, error);
    if (status == SERAC_OK)
        status = catalog_set_new(context, chosen.catalog, chosen.warehouse, &overrides, &set, error);
    if (status == SERAC_OK)
        status = catalog_open(context, catalog_set_current(set), catalog_set_settings(set, NULL), &opened, error);
    if (status == SERAC_OK)
        status = warehouse_settle(opened, error);
    if (status == SERAC_OK)
        *catalog = opened;
    else
        catalog_close(opened);
    catalog_set_free(set);
    arena_free(&scratch);
    return status;
}

void serac_catalog_close(serac_catalog *catalog)
{
    catalog_close(catalog);
}

size_t serac_names_count(const serac_names *names)
{
    return names ? names->names.count : 0;
}

const char *serac_names_get(const serac_names *names, size_t index)
{
    return index < serac_names_count(names) ? names->names.items[index] : NULL;
}

void serac_names_free(serac_names *names)
{
    if (names)
        arena_free(&names->arena);
    memory_free(names);
}

static serac_status parse_namespace(arena *arena, const serac_catalog *catalog, const char *text, namespace_name *space,
                                    serac_error *error)
{
    REQUIRE_GIVEN(catalog && text, "the catalog and the namespace's name", error);
    return namespace_name_parse(arena, text, space, error);
}

static serac_status parse_table(arena *arena, const serac_catalog *catalog, const char *text, table_name *name,
                                serac_error *error)
{
    REQUIRE_GIVEN(catalog && text, "the catalog and the table's name", error);
    return table_name_parse(arena, text, name, error);
}

static serac_status add_name(serac_names *names, buffer *spelled, serac_error *error)
{
    const char *text = buffer_finish(spelled, &names->arena);
    TRY_ALLOC(text && list_push(&names->arena, &names->names, text), error);
    return SERAC_OK;
}

static serac_status add_namespaces(serac_catalog *catalog, const char *parent, serac_names *names, serac_error *error)
{
    namespace_name space = {0};
    if (parent)
        TRY(parse_namespace(&names->arena, catalog, parent, &space, error));
    namespace_list spaces;
    TRY(catalog_list_namespaces(catalog, space, &names->arena, &spaces, error));
    for (size_t i = 0; i < spaces.count; i++) {
        buffer spelled = {0};
        namespace_name_append(&spelled, spaces.items[i]);
        TRY(add_name(names, &spelled, error));
    }
    return SERAC_OK;
}

static serac_status add_tables(serac_catalog *catalog, const char *parent, serac_names *names, serac_error *error)
{
    namespace_name space;
    TRY(parse_namespace(&names->arena, catalog, parent, &space, error));
    string_list tables;
    TRY(catalog_list(catalog, ENTRY_TABLE, space, &names->arena, &tables, error));
    for (size_t i = 0; i < tables.count; i++) {
        buffer spelled = {0};
        table_name_append(&spelled, (table_name){space, tables.items[i]});
        TRY(add_name(names, &spelled, error));
    }
    return SERAC_OK;
}

typedef serac_status name_source(serac_catalog *catalog, const char *parent, serac_names *names, serac_error *error);

static serac_status list_names(name_source *add, serac_catalog *catalog, const char *parent, serac_names **names,
                               serac_error *error)
{
    REQUIRE_GIVEN(catalog && names, "the catalog and the result", error);
    serac_names *made = memory_new(serac_names, 1);
    TRY_ALLOC(made, error);
    serac_status status = add(catalog, parent, made, error);
    if (status == SERAC_OK)
        *names = made;
    else
        serac_names_free(made);
    return status;
}

serac_status serac_catalog_list_namespaces(serac_catalog *catalog, const char *parent, serac_names **names,
                                           serac_error *error)
{
    return list_names(add_namespaces, catalog, parent, names, error);
}

serac_status serac_catalog_list_tables(serac_catalog *catalog, const char *namespace_name, serac_names **names,
                                       serac_error *error)
{
    return list_names(add_tables, catalog, namespace_name, names, error);
}

serac_status serac_catalog_create_namespace(serac_catalog *catalog, const char *name, serac_error *error)
{
    arena scratch = {0};
    namespace_name space;
    serac_status status = parse_namespace(&scratch, catalog, name, &space, error);
    if (status == SERAC_OK)
        status = catalog_create_namespace(catalog, space, NULL, error);
    arena_free(&scratch);
    return status;
}

serac_status serac_catalog_drop_namespace(serac_catalog *catalog, const char *name, serac_error *error)
{
    arena scratch = {0};
    namespace_name space;
    serac_status status = parse_namespace(&scratch, catalog, name, &space, error);
    if (status == SERAC_OK)
        status = catalog_drop_namespace(catalog, space, error);
    arena_free(&scratch);
    return status;
}

serac_status serac_catalog_register_table(serac_catalog *catalog, const char *name, const char *metadata_location,
                                          serac_error *error)
{
    REQUIRE_GIVEN(metadata_location, "the metadata location", error);
    arena scratch = {0};
    table_name table;
    serac_status status = parse_table(&scratch, catalog, name, &table, error);
    if (status == SERAC_OK)
        status = catalog_register(catalog, ENTRY_TABLE, table, metadata_location, false, error);
    arena_free(&scratch);
    return status;
}

serac_status serac_catalog_rename_table(serac_catalog *catalog, const char *from, const char *to, serac_error *error)
{
    arena scratch = {0};
    table_name old_name;
    table_name new_name;
    serac_status status = parse_table(&scratch, catalog, from, &old_name, error);
    if (status == SERAC_OK)
        status = parse_table(&scratch, catalog, to, &new_name, error);
    if (status == SERAC_OK)
        status = catalog_rename(catalog, ENTRY_TABLE, old_name, new_name, error);
    arena_free(&scratch);
    return status;
}

serac_status serac_catalog_drop_table(serac_catalog *catalog, const char *name, serac_error *error)
{
    arena scratch = {0};
    table_name table;
    serac_status status = parse_table(&scratch, catalog, name, &table, error);
    if (status == SERAC_OK)
        status = catalog_drop(catalog, ENTRY_TABLE, table, error);
    arena_free(&scratch);
    return status;
}
