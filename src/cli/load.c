/* `serac load`. */
#include <unistd.h>

#include "base/calendar.h"
#include "base/text.h"
#include "cli/arrow_input.h"
#include "cli/human.h"
#include "table/load.h"

static bool is_arrow(const char *source)
{
    return strcmp(source, "-") == 0 || text_ends_with(source, ".arrow") || text_ends_with(source, ".arrows");
}

static serac_status load_sources(cli *cli, const load_options *options, load_result *result, serac_error *error)
{
    static const char *const standard_input[] = {"-"};
    size_t count = cli->arguments.count - 1;
    const char *const *sources = count ? cli->arguments.items + 1 : standard_input;
    if (!count && isatty(STDIN_FILENO))
        return fail_usage(cli, error, "load needs a FILE, or an Arrow stream on stdin");
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (is_arrow(sources[i]))
            return fail_usage(cli, error, "the Arrow stream %s must be loaded alone", sources[i]);
    }

    serac_catalog *catalog;
    table_name name;
    TRY(cli_table_name(cli, cli->arguments.items[0], &catalog, &name, error));
    if (!is_arrow(sources[0]))
        return table_load_files(catalog, name, sources, count, options, result, error);
    batch_stream *rows;
    serac_status status = arrow_input_open(cli, sources[0], &rows, error);
    if (status == SERAC_OK) {
        status = table_load_stream(catalog, name, rows, options, result, error);
        stream_close(rows);
    }
    return error_prefix(error, status, "loading %s", strcmp(sources[0], "-") == 0 ? "standard input" : sources[0]);
}

static serac_status run_load(cli *cli, serac_error *error)
{
    int64_t started_ms = clock_steady_ms();
    load_options options = {
        .partition_by = cli_value(cli, "partition-by"),
        .overwrite = cli_flag(cli, "overwrite"),
        .evolve = cli_flag(cli, "evolve"),
    };
    TRY(cli_properties(cli, "property", &options.properties, error));
    load_result result;
    TRY(load_sources(cli, &options, &result, error));

    const char *table = cli->arguments.items[0];
    if (result.version_reason.text[0])
        cli_note(cli, "Created %s with format version %" PRId32 ", because %s.", table, result.format_version,
                 result.version_reason.text);
    else if (result.created)
        cli_note(cli, "Created %s.", table);
    if (result.evolved)
        cli_note(cli, "Evolved the schema of %s.", table);
    cli_note(cli, "Loaded %s into %s in %s: %s, %s, snapshot %" PRId64 ".",
             human_count(result.record_count, "row").text, table, human_duration(clock_steady_ms() - started_ms).text,
             human_count(result.file_count, "file").text, human_size(result.byte_count).text, result.snapshot_id);
    return SERAC_OK;
}

static const cli_option load_command_options[] = {
    {"partition-by", "TERMS", "Partition a new table, as in \"month(shipped), bucket(8, id)\""},
    {"property", "KEY=VALUE", "Set a property of a new table, as in format-version=3", .repeats = true},
    {"overwrite", NULL, "Replace the table's rows"},
    {"evolve", NULL, "Add new columns and widen types"},
    {0},
};

const cli_command load_command = {
    .name = "load",
    .arguments = "TABLE [FILE]...",
    .summary = "Load files, folders or an Arrow stream on stdin into a table, as one snapshot",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options = load_command_options,
    .run = run_load,
};
