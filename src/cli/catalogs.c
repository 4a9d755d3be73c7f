/* From arguments to catalogs and tables. */
#include "base/text.h"
#include "cli/command.h"
#include "io/location.h"
#include "table/maintenance/relocate/warehouse.h"

serac_status cli_catalogs(cli *cli, catalog_set **catalogs, serac_error *error)
{
    if (!cli->catalogs) {
        properties overrides = {0};
        TRY(cli_properties(cli, "set", &overrides, error));
        TRY(catalog_set_new(cli->context, cli_value(cli, "catalog"), cli_value(cli, "warehouse"), &overrides,
                            &cli->catalogs, error));
    }
    *catalogs = cli->catalogs;
    return SERAC_OK;
}

serac_status cli_catalog(cli *cli, serac_catalog **catalog, serac_error *error)
{
    catalog_set *catalogs;
    TRY(cli_catalogs(cli, &catalogs, error));
    return warehouse_open(catalogs, NULL, catalog, error);
}

serac_status cli_table_name(cli *cli, const char *argument, serac_catalog **catalog, table_name *name,
                            serac_error *error)
{
    catalog_set *catalogs;
    TRY(cli_catalogs(cli, &catalogs, error));
    TRY(table_name_parse(&cli->arena, argument, name, error));
    const char *chosen = NULL;
    if (name->space.count > 1 && catalog_set_settings(catalogs, name->space.levels[0])) {
        chosen = name->space.levels[0];
        name->space = (namespace_name){name->space.levels + 1, name->space.count - 1};
    }
    return warehouse_open(catalogs, chosen, catalog, error);
}

static bool names_a_file(const char *argument)
{
    return strcspn(argument, "/") < strcspn(argument, "\"`") || text_ends_with(argument, ".metadata.json") ||
           text_ends_with(argument, ".metadata.json.gz");
}

/* Spells properties as the public functions take them. NULL when memory ran out. */
static const char *const *pairs_of(arena *arena, const properties *settings)
{
    const char **pairs = arena_new(arena, const char *, 2 * settings->count + 1);
    for (size_t i = 0; pairs && i < settings->count; i++) {
        pairs[2 * i] = settings->items[i].key;
        pairs[2 * i + 1] = settings->items[i].value;
    }
    return pairs;
}

static serac_status open_metadata_file(cli *cli, const properties *settings, const char *location, serac_table **table,
                                       serac_error *error)
{
    properties moves = {0};
    TRY(cli_properties(cli, "relocate", &moves, error));
    serac_table_file_options options = {sizeof options, pairs_of(&cli->arena, settings), pairs_of(&cli->arena, &moves)};
    TRY_ALLOC(options.properties && options.relocate, error);
    return serac_table_open_file(cli->context, location, &options, table, error);
}

serac_status cli_open_table(cli *cli, const char *argument, serac_table **table, serac_error *error)
{
    if (names_a_file(argument)) {
        catalog_set *catalogs;
        TRY(cli_catalogs(cli, &catalogs, error));
        /* Made absolute, a relative path cannot be mistaken for one of the locations to relocate. */
        TRY(location_absolute(&cli->arena, argument, &argument, error));
        return open_metadata_file(cli, catalog_set_settings(catalogs, NULL), argument, table, error);
    }
    if (cli_flag(cli, "relocate"))
        return fail_usage(cli, error, "--relocate needs the path of a metadata file, not the name of a table");
    serac_catalog *catalog;
    table_name name;
    TRY(cli_table_name(cli, argument, &catalog, &name, error));
    return table_open(catalog, name, table, error);
}

serac_status cli_with_table(cli *cli, table_command *run, serac_error *error)
{
    serac_table *table;
    TRY(cli_open_table(cli, cli->arguments.items[0], &table, error));
    serac_status status = run(cli, table, error);
    serac_table_close(table);
    return status;
}
