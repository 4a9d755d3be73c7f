/* `serac load`. */
#include <unistd.h>

#include "base/calendar.h"
#include "base/text.h"
#include "cli/arrow_input.h"
#include "cli/human.h"
#include "sql/load/load.h"
#include "table/write/destination.h"

static bool is_arrow(const char *source)
{
    return strcmp(source, "-") == 0 || text_ends_with(source, ".arrow") || text_ends_with(source, ".arrows");
}

static void print_note(void *argument, const char *text)
{
    cli_note(argument, "%s.", text);
}

/* Gives the first letter of the option's value, which must be `one` or `other`. */
static serac_status read_choice(cli *cli, const char *name, const char *one, const char *other, char *letter,
                                serac_error *error)
{
    const char *given = cli_value(cli, name);
    if (given && strcmp(given, one) != 0 && strcmp(given, other) != 0)
        return fail_usage(cli, error, "--%s takes '%s' or '%s'", name, one, other);
    *letter = (char)(given ? given[0] : 0);
    return SERAC_OK;
}

static serac_status read_text_options(cli *cli, text_options *text, serac_error *error)
{
    const char *delimiter = cli_value(cli, "delimiter");
    if (delimiter && (strcmp(delimiter, "\\t") == 0 || strcmp(delimiter, "tab") == 0))
        delimiter = "\t";
    if (delimiter && strlen(delimiter) != 1)
        return fail_usage(cli, error, "--delimiter takes one ASCII character, or 'tab'");
    text->delimiter = (char)(delimiter ? delimiter[0] : 0);
    const char *format = text->format = cli_value(cli, "input-format");
    if (format && strcmp(format, "csv") != 0 && strcmp(format, "tsv") != 0 && strcmp(format, "json") != 0)
        return fail_usage(cli, error, "--input-format takes csv, tsv or json");
    text->has_skip_rows = cli_value(cli, "skip-rows") != NULL;
    text->no_header = cli_flag(cli, "no-header");
    text->keep_apostrophes = cli_flag(cli, "no-escape-formulas");
    text->trim = cli_flag(cli, "trim");
    TRY(cli_integer(cli, "skip-rows", 0, &text->skip_rows, error));
    TRY(read_choice(cli, "decimal", ".", ",", &text->decimal_mark, error));
    TRY(read_choice(cli, "date-order", "dmy", "mdy", &text->date_order, error));
    return cli_properties(cli, "column", &text->column_types, error);
}

static serac_status load_sources(cli *cli, load_options *options, load_result *result, serac_error *error)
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
    TRY(destination_resolve(&cli->arena, catalog, &name, &options->branch, error));
    text_options text = {.note = print_note, .note_argument = cli};
    TRY(read_text_options(cli, &text, error));
    if (!is_arrow(sources[0]))
        return sql_load_files(catalog, name, sources, count, options, &text, result, error);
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
    {"property", "KEY=VALUE", "Set a property of the table, as in format-version=3", .repeats = true},
    {"overwrite", NULL, "Replace the table's rows"},
    {"evolve", NULL, "Add new columns and widen types"},
    {"input-format", "FORMAT", "Read the files as csv, tsv or json, whatever they are called"},
    {"column", "NAME=TYPE", "Give a column of a text file its type, as in zip=string", .repeats = true},
    {"delimiter", "CHARACTER", "What parts the cells of a text file (default: found among , ; | and tab)"},
    {"skip-rows", "N", "The rows above a text file's header (default: found)"},
    {"no-header", NULL, "The text files have no header: their columns are the table's, in order"},
    {"decimal", "MARK", "The decimal mark, . or , where 1,234 leaves it open"},
    {"date-order", "ORDER", "dmy or mdy, where 01/02/2024 leaves it open"},
    {"trim", NULL, "Drop the blanks around the strings of a text file"},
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
