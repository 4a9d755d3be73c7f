/* `serac scan` and `serac plan`, and their summary of what was pruned. */
#include "table/read/scan.h"
#include "base/calendar.h"
#include "cli/command.h"
#include "cli/human.h"

typedef serac_status scan_result(table_scan *scan, batch_stream **stream, serac_error *error);

static serac_status read_request(cli *cli, scan_request *request, serac_error *error)
{
    int64_t limit = -1;
    TRY(cli_integer(cli, "limit", 0, &limit, error));
    request->read.has_limit = limit >= 0;
    request->read.limit = (uint64_t)MAX(limit, 0);
    /* An unordered scan is quicker, but a person, or a limit, should see the same rows first each time. */
    request->read.unordered = !cli_flag(cli, "ordered") && !request->read.has_limit && cli_prints_one_result(cli);
    TRY(cli_names(cli, "select", &request->columns, error));
    if (request->columns.count == 1 && strcmp(request->columns.items[0], "*") == 0)
        request->columns.count = 0;
    return cli_filter(cli, &request->filter, error);
}

static void append_pruned(buffer *out, int64_t count, const char *noun, const char *reason)
{
    if (count)
        buffer_printf(out, "%s %s%s", out->size ? "," : " Pruned", human_count(count, noun).text, reason);
}

static void print_summary(cli *cli, const table_scan *scan, const char *outcome, int64_t started_ms)
{
    const plan_counters *planned = &scan->plan.counters;
    const read_counters *read = data_reader_counters(scan->reader);
    buffer pruned = {0};
    append_pruned(&pruned, planned->manifests_skipped, "manifest", "");
    append_pruned(&pruned, planned->files_skipped_by_manifest + planned->files_skipped_by_partition, "file",
                  " by partition");
    append_pruned(&pruned, planned->files_skipped_by_statistics, "file", " by statistics");
    append_pruned(&pruned, read->row_groups_skipped, "row group", "");
    append_pruned(&pruned, read->pages_skipped, "page", "");
    buffer_append_string(&pruned, pruned.size ? "." : "");
    cli_note(cli, "%s %s of %s (%s) in %s.%.*s", outcome, human_number((int64_t)scan->plan.task_count).text,
             human_count(planned->files, "file").text, human_size(planned->bytes).text,
             human_duration(clock_steady_ms() - started_ms).text, (int)pruned.size,
             pruned.size ? (const char *)pruned.data : "");
    buffer_free(&pruned);
}

static serac_status print_result(cli *cli, table_scan *scan, scan_result *open, int64_t started_ms, serac_error *error)
{
    batch_stream *rows;
    TRY(open(scan, &rows, error));
    TRY(cli_print_rows(cli, rows, error));
    const char *outcome = "Planned";
    if (open == table_scan_rows)
        outcome = arena_printf(&cli->arena, "Read %s from", human_count(cli_printed_rows(cli), "row").text);
    TRY_ALLOC(outcome, error);
    print_summary(cli, scan, outcome, started_ms);
    return SERAC_OK;
}

static serac_status run_scan(cli *cli, serac_error *error)
{
    int64_t started_ms = clock_steady_ms();
    scan_request request = {0};
    TRY(read_request(cli, &request, error));
    serac_table *table;
    TRY(cli_open_table(cli, cli->arguments.items[0], &table, error));

    table_scan *scan = NULL;
    scan_result *open = cli->command == &plan_command ? table_scan_files : table_scan_rows;
    serac_status status = table_version_parse(table->metadata, cli_value(cli, "as-of"), &request.version, error);
    if (status == SERAC_OK)
        status = table_scan_new(table, &request, &scan, error);
    if (status == SERAC_OK)
        status = print_result(cli, scan, open, started_ms, error);
    table_scan_free(scan);
    serac_table_close(table);
    return status;
}

#define WHERE_OPTION                                                                                                   \
    {                                                                                                                  \
        "where", "EXPR", "A SQL predicate, as in \"region = 'EU' AND amount > 10\""                                    \
    }
#define AS_OF_OPTION                                                                                                   \
    {                                                                                                                  \
        "as-of", "ID|REF|TIME", "Read a snapshot, a branch, a tag, or the table as it was at a time"                   \
    }

static const cli_option scan_command_options[] = {
    WHERE_OPTION,
    {"select", "COLUMNS", "The columns to give, with commas between them"},
    {"limit", "N", "Stop after N rows"},
    AS_OF_OPTION,
    RELOCATE_OPTION,
    {"ordered", NULL, "Keep the order of files and rows in parquet and arrow output too"},
    {0},
};

static const cli_option plan_command_options[] = {WHERE_OPTION, AS_OF_OPTION, RELOCATE_OPTION, {0}};

const cli_command scan_command = {
    .name = "scan",
    .arguments = "TABLE|METADATA_FILE",
    .summary = "Give a table's rows",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = scan_command_options,
    .run = run_scan,
};

const cli_command plan_command = {
    .name = "plan",
    .arguments = "TABLE|METADATA_FILE",
    .summary = "List the data files that a scan would read",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = plan_command_options,
    .run = run_scan,
};
