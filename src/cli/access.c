/* serac access: the callers of the server, and their grants. */
#include "server/access/access.h"
#include "arrow/stream.h"
#include "catalog/records.h"
#include "cli/command.h"

#define WHOLE_CATALOG "*"

typedef serac_status access_action(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error);

static serac_status print_secret(cli *cli, const char *secret, serac_error *error)
{
    const char *line = arena_printf(&cli->arena, "%s\n", secret);
    TRY_ALLOC(line, error);
    cli_note(cli, "Keep this now: only its hash is stored.");
    return cli_print_text(cli, slice_from_string(line), error);
}

static serac_status add_client(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error)
{
    const char *secret;
    TRY(access_add_client(catalog, words[0], &cli->arena, &secret, error));
    return print_secret(cli, secret, error);
}

static serac_status add_token(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error)
{
    const char *token;
    TRY(access_add_token(catalog, words[0], 0, &cli->arena, &token, error));
    return print_secret(cli, token, error);
}

static serac_status remove_caller(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error)
{
    (void)cli;
    return access_remove(catalog, words[0], error);
}

static serac_status set_level(cli *cli, serac_catalog *catalog, grant given, const char *space, serac_error *error)
{
    if (strcmp(space, WHOLE_CATALOG) != 0)
        TRY(namespace_name_parse(&cli->arena, space, &given.space, error));
    if (strcmp(space, WHOLE_CATALOG) != 0 && given.space.count == 0)
        return fail_usage(cli, error, "give a namespace, or '" WHOLE_CATALOG "' for the whole catalog");
    return access_grant(catalog, &given, error);
}

static serac_status add_grant(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error)
{
    access_level level = access_level_parse(words[1]);
    if (level == ACCESS_NONE)
        return fail_usage(cli, error, "a grant is read, write or admin, not '%s'", words[1]);
    return set_level(cli, catalog, (grant){words[0], .level = level}, words[2], error);
}

static serac_status revoke_grant(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error)
{
    return set_level(cli, catalog, (grant){words[0]}, words[1], error);
}

static bool has_holder(const grant_list *grants, const char *name)
{
    for (size_t i = 0; i < grants->count; i++)
        if (strcmp(grants->items[i].holder, name) == 0)
            return true;
    return false;
}

static serac_status list_grants(cli *cli, serac_catalog *catalog, const char *const *words, serac_error *error)
{
    (void)words;
    grant_list grants;
    string_list callers;
    TRY(access_grants(catalog, NULL, &cli->arena, &grants, error));
    TRY(access_callers(catalog, &cli->arena, &callers, error));
    for (size_t i = 0; i < callers.count; i++)
        if (!has_holder(&grants, callers.items[i]))
            TRY_ALLOC(list_push(&cli->arena, &grants, (grant){callers.items[i]}), error);

    const data_type *text = type_of(TYPE_STRING);
    const field columns[] = {{1, "caller", text}, {2, "level", text}, {3, "namespace", text}};
    value *cells = arena_new(&cli->arena, value, grants.count * COUNT_OF(columns));
    TRY_ALLOC(cells, error);
    for (size_t i = 0; i < grants.count; i++) {
        const grant *item = &grants.items[i];
        value *row = &cells[i * COUNT_OF(columns)];
        const char *space =
            item->space.count ? arena_strdup(&cli->arena, namespace_name_text(item->space).text) : WHOLE_CATALOG;
        TRY_ALLOC(space, error);
        row[0] = value_from_string(item->holder);
        row[1] = value_from_string(access_level_name(item->level));
        row[2] = value_from_string(item->level == ACCESS_NONE ? NULL : space);
    }
    batch_stream *rows;
    const data_type type = {TYPE_STRUCT, .fields = columns, .field_count = COUNT_OF(columns)};
    TRY(stream_of_values(&type, cells, grants.count, &rows, error));
    return cli_print_rows(cli, rows, error);
}

static const struct {
    const char *name;
    size_t word_count;
    access_action *run;
} actions[] = {
    {"add-client", 1, add_client}, {"add-token", 1, add_token}, {"remove", 1, remove_caller},
    {"grant", 3, add_grant},       {"revoke", 2, revoke_grant}, {"list", 0, list_grants},
};

static serac_status run_access(cli *cli, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (strcmp(cli->arguments.items[0], actions[i].name) != 0 || cli->arguments.count != 1 + actions[i].word_count)
            continue;
        serac_catalog *catalog;
        TRY(cli_catalog(cli, &catalog, error));
        TRY(records_prepare(catalog, error));
        return actions[i].run(cli, catalog, cli->arguments.items + 1, error);
    }
    return fail_usage(
        cli, error,
        "give one of: add-client NAME, add-token NAME, remove NAME, grant NAME read|write|admin NAMESPACE, "
        "revoke NAME NAMESPACE, list");
}

const cli_command access_command = {
    "access",
    "add-client|add-token|remove|grant|revoke|list [NAME] [LEVEL] [NAMESPACE]",
    "Manage the server's callers and their grants",
    1,
    4,
    NULL,
    run_access,
};
