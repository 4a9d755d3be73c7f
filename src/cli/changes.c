/* `serac changes`: what a range of snapshots changed, once or as the table goes on changing. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/output/output.h"
#include "io/location.h"
#include "table/read/changelog.h"
#include "table/read/scan.h"

#define DEFAULT_INTERVAL_MS 1000

typedef struct follower {
    cli *cli;
    serac_table *table;
    changelog_request request;
    const char *position_file; /* or NULL */
    file_io *position_io;
    bool resumes;                  /* the position file holds an earlier run's position */
    bool has_rows;                 /* the output ends with that run's rows */
    const table_metadata *printed; /* whose columns the output has; NULL before the first rows */
} follower;

static serac_status read_position(follower *follow, serac_error *error)
{
    buffer text = {0};
    serac_status status = io_read_all(follow->position_io, follow->position_file, &text, error);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    if (status == SERAC_OK && !text_to_integer(buffer_slice(&text), &follow->request.after_id))
        status = fail(error, SERAC_INVALID, "%s does not hold a snapshot id", follow->position_file);
    buffer_free(&text);
    follow->resumes = status == SERAC_OK;
    return status == SERAC_NOT_FOUND ? SERAC_OK : status;
}

static serac_status write_position(const follower *follow, serac_error *error)
{
    TRY(output_make_durable(follow->cli, error));
    buffer text = {0};
    buffer_printf(&text, "%" PRId64 "\n", follow->request.after_id);
    serac_status status = buffer_check(&text, error);
    if (status == SERAC_OK)
        status = io_write_all(follow->position_io, follow->position_file, WRITE_REPLACE, buffer_slice(&text), error);
    buffer_free(&text);
    return status;
}

static serac_status open_rows(const follower *follow, batch_stream **rows, serac_error *error)
{
    const serac_table *table = follow->table;
    if (!cli_flag(follow->cli, "appends"))
        return changelog_open(table->io, table->metadata, &follow->request, rows, error);
    scan_request appends = {.version = {follow->request.last, table->metadata->schema},
                            .appends_only = follow->request.last != NULL,
                            .appended_after = follow->request.after_id};
    return table_read(table, &appends, rows, error);
}

/* The columns of the rows that the output ends with, or NULL when it has none. */
static const data_type *printed_columns(const follower *follow)
{
    if (follow->printed || !follow->has_rows)
        return follow->printed ? follow->printed->schema->type : NULL;
    const table_metadata *metadata = follow->table->metadata;
    return table_metadata_snapshot_schema(metadata, table_metadata_snapshot(metadata, follow->request.after_id))->type;
}

/* The position moves only after the rows are durable, so a run that is killed repeats changes and never skips one. */
static serac_status print_new_changes(follower *follow, serac_error *error)
{
    const table_metadata *metadata = follow->table->metadata;
    table_version end;
    batch_stream *rows = NULL;
    TRY(table_version_parse(metadata, cli_value(follow->cli, "to"), &end, error));
    if (follow->printed && (!end.snapshot || end.snapshot->id == follow->request.after_id))
        return SERAC_OK;
    const data_type *columns = printed_columns(follow);
    bool continues = columns && type_equal(columns, metadata->schema->type);
    if (follow->printed && !continues && cli_prints_one_result(follow->cli))
        return fail(error, SERAC_INVALID, "the table's columns changed, and an Arrow stream's cannot: start again");
    follow->request.last = end.snapshot;
    TRY(open_rows(follow, &rows, error));
    table_metadata_release(follow->printed);
    follow->printed = table_metadata_retain(metadata);
    TRY(continues ? cli_print_more_rows(follow->cli, rows, error) : cli_print_rows(follow->cli, rows, error));
    if (!end.snapshot)
        return SERAC_OK;
    follow->request.after_id = end.snapshot->id;
    return follow->position_file ? write_position(follow, error) : SERAC_OK;
}

static serac_status read_request(follower *follow, serac_error *error)
{
    cli *cli = follow->cli;
    changelog_request *request = &follow->request;
    TRY(cli_names(cli, "key", &request->identifier_columns, error));
    request->net_changes = cli_flag(cli, "net");
    request->compute_updates = cli_flag(cli, "updates") || request->identifier_columns.count;
    if (request->net_changes + request->compute_updates + cli_flag(cli, "appends") > 1)
        return fail_usage(cli, error, "give only one of --net, --appends, and --updates or --key");
    if (cli_flag(cli, "follow") && output_is_parquet(cli))
        return fail_usage(cli, error, "--follow cannot write parquet, which is unreadable until it ends");
    TRY(changelog_parse_start(follow->table->metadata, cli_value(cli, "from"), &request->after_id, error));
    if (!cli_value(cli, "position"))
        return SERAC_OK;
    TRY(location_absolute(&cli->arena, cli_value(cli, "position"), &follow->position_file, error));
    TRY(io_new(cli->context, io_settings(follow->table->io), &follow->position_io, error));
    return read_position(follow, error);
}

static serac_status follow_table(follower *follow, serac_error *error)
{
    int64_t interval_ms = DEFAULT_INTERVAL_MS;
    TRY(cli_duration(follow->cli, "interval", &interval_ms, error));
    TRY(read_request(follow, error));
    TRY(output_start_following(follow->cli, follow->resumes, &follow->has_rows, error));
    TRY(print_new_changes(follow, error));
    while (cli_flag(follow->cli, "follow")) {
        TRY(context_sleep(follow->cli->context, interval_ms, error));
        TRY(serac_table_refresh(follow->table, error));
        TRY(print_new_changes(follow, error));
    }
    return SERAC_OK;
}

static serac_status print_changes(cli *cli, serac_table *table, serac_error *error)
{
    follower follow = {cli, table};
    serac_status status = follow_table(&follow, error);
    table_metadata_release(follow.printed);
    if (follow.position_io)
        io_release(follow.position_io);
    bool was_stopped = cli_flag(cli, "follow") && context_check(cli->context, NULL) == SERAC_CANCELLED;
    return was_stopped ? SERAC_OK : status;
}

static serac_status run_changes(cli *cli, serac_error *error)
{
    return cli_with_table(cli, print_changes, error);
}

static const cli_option changes_options[] = {
    {"from", "ID|REF|TIME", "Start after this snapshot; by default, at the table's first"},
    {"to", "ID|REF|TIME", "End with this snapshot; by default, the head of main"},
    {"follow", NULL, "Go on giving changes as they are committed, until interrupted"},
    {"interval", "DURATION", "How often --follow looks for commits; by default 1s"},
    {"position", "FILE", "Record the last snapshot given in FILE, and start after the one that it holds"},
    {"net", NULL, "Leave out rows that were added and removed again within the range"},
    {"updates", NULL, "Give a changed row as UPDATE_BEFORE and UPDATE_AFTER, by the table's identifier fields"},
    {"key", "COLUMNS", "The same, by these columns"},
    {"appends", NULL, "Give only the rows that appends added, with the table's own columns"},
    RELOCATE_OPTION,
    {0},
};

const cli_command changes_command = {
    .name = "changes",
    .arguments = "TABLE|METADATA_FILE",
    .summary = "Give the rows that were inserted and deleted between two snapshots",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = changes_options,
    .run = run_changes,
};
