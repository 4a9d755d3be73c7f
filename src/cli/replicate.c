/* `serac replicate`. */
#include "replicate/replicate.h"

#include "cli/command.h"
#include "cli/human.h"

#define DEFAULT_INTERVAL_MS 5000
#define DEFAULT_MEMORY ((int64_t)512 << 20)

static void tell(void *argument, const replicate_report *report)
{
    short_text rate = human_number(report->count * 1000 / MAX(report->elapsed_ms, 1));
    switch (report->news) {
    case NEWS_COPYING:
        cli_note(argument, "Copying %s: %s.", report->table, report->reason);
        break;
    case NEWS_COPIED:
        cli_note(argument, "Copied %s of %s at %s a second.", human_count(report->count, "row").text, report->table,
                 rate.text);
        break;
    case NEWS_COMMITTED:
        cli_note(argument, "Committed %s at %s a second, lag %s.", human_count(report->count, "change").text, rate.text,
                 human_size(report->lag_bytes).text);
        break;
    case NEWS_SKIPPING:
        cli_note(argument, "Not mirroring %s, which %s.", report->table, report->reason);
        break;
    case NEWS_RETRYING:
        cli_note(argument, "Starting again from the last commit: %s", report->reason);
    }
}

/* The namespace may start with a catalog's name, as a table's may. */
static serac_status read_destination(cli *cli, replicate_options *options, serac_error *error)
{
    const char *inside;
    table_name name;
    if (!cli_value(cli, "into"))
        return fail_usage(cli, error, "name the namespace of the mirrors with --into");
    TRY_ALLOC(inside = arena_printf(&cli->arena, "%s.t", cli_value(cli, "into")), error);
    TRY(namespace_name_parse(&cli->arena, cli_value(cli, "into"), &options->into, error));
    TRY(cli_table_name(cli, inside, &options->catalog, &name, error));
    options->into = name.space;
    return SERAC_OK;
}

static serac_status run_replicate(cli *cli, serac_error *error)
{
    replicate_options options = {.uri = cli->arguments.items[0],
                                 .slot = cli_value(cli, "slot"),
                                 .interval_ms = DEFAULT_INTERVAL_MS,
                                 .stop_at_end = cli_flag(cli, "stop-at-end"),
                                 .report = tell,
                                 .argument = cli};
    TRY(cli_names(cli, "tables", &options.tables, error));
    TRY(cli_duration(cli, "interval", &options.interval_ms, error));
    TRY(read_destination(cli, &options, error));
    if (cli_flag(cli, "drop")) {
        bool found;
        TRY(replicate_drop(&options, &found, error));
        cli_note(cli, found ? "Dropped the slot and the publication." : "There was no slot or publication to drop.");
        return SERAC_OK;
    }
    /* Ctrl-C is how it ends. The source keeps whatever was not committed. */
    serac_status status = replicate_run(&options, error);
    return status == SERAC_CANCELLED && !options.stop_at_end ? SERAC_OK : status;
}

static const cli_option replicate_command_options[] = {
    {"into", "NAMESPACE", "Where the mirrors go"},
    {"tables", "NAMES", "Mirror only these, as in orders,sales.items (default: all)"},
    {"interval", "DURATION", "Commit at least this often (default: 5s)"},
    {"stop-at-end", NULL, "Stop once the mirrors have all that was committed at the start"},
    {"slot", "NAME", "The name of the slot and the publication (default: made from the database and the namespace)"},
    {"drop", NULL, "Remove the slot and the publication from PostgreSQL, and keep the mirrors"},
    {0},
};

const cli_command replicate_command = {
    .name = "replicate",
    .arguments = "POSTGRESQL_URI",
    .summary = "Mirror the tables of a PostgreSQL database, and keep them current",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = replicate_command_options,
    .run = run_replicate,
    .default_memory = DEFAULT_MEMORY,
};
