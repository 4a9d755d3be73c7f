/* `serac ingest`. */
#include <unistd.h>

#include "base/system.h"
#include "cli/command.h"
#include "cli/human.h"
#include "ingest/ingest.h"
#include "table/write/destination.h"

#define DEFAULT_INTERVAL_MS 5000
#define DEFAULT_COMMIT_BYTES ((int64_t)32 << 20)
/* An ingest runs for days beside other programs. Half of this is for compactions, and a third for two commits. */
#define DEFAULT_MEMORY ((int64_t)192 << 20)

static void report_commit(void *argument, const ingest_report *report)
{
    buffer details = {0};
    if (report->rejected > 0)
        buffer_printf(&details, ", %s to the dead letter table", human_number(report->rejected).text);
    if (report->lag >= 0)
        buffer_printf(&details, ", lag %s", human_number(report->lag).text);
    cli_note(argument, "Committed %s at %s a second%s, snapshot %" PRId64 ".",
             human_count(report->records, "record").text,
             human_number(report->records * 1000 / MAX(report->elapsed_ms, 1)).text, short_text_finish(&details).text,
             report->snapshot_id);
}

static serac_status read_epoch_unit(cli *cli, int64_t *nanoseconds, serac_error *error)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const char *unit = cli_value(cli, "epoch-unit");
    *nanoseconds = unit ? 1 : 0;
    for (size_t i = 0; unit && i < COUNT_OF(units); i++, *nanoseconds *= 1000) {
        if (strcmp(unit, units[i]) == 0)
            return SERAC_OK;
    }
    return unit ? fail_usage(cli, error, "--epoch-unit must be s, ms, us or ns, not '%s'", unit) : SERAC_OK;
}

static serac_status read_options(cli *cli, ingest_options *options, serac_error *error)
{
    *options = (ingest_options){.interval_ms = DEFAULT_INTERVAL_MS,
                                .commit_bytes = MIN(DEFAULT_COMMIT_BYTES, (int64_t)context_memory(cli->context) / 6),
                                .evolve = cli_flag(cli, "evolve"),
                                .registry_url = cli_value(cli, "registry"),
                                .report = report_commit,
                                .argument = cli};
    TRY(cli_names(cli, "key", &options->keys, error));
    TRY(cli_duration(cli, "interval", &options->interval_ms, error));
    TRY(cli_size(cli, "commit-size", &options->commit_bytes, error));
    TRY(cli_properties(cli, "registry-set", &options->registry_settings, error));
    return read_epoch_unit(cli, &options->epoch_unit, error);
}

static serac_status open_source(cli *cli, kafka_options *kafka, record_source **source, serac_error *error)
{
    *kafka = (kafka_options){cli_value(cli, "kafka"), cli_value(cli, "topic"), cli_value(cli, "group"),
                             .stop_at_end = cli_flag(cli, "stop-at-end")};
    TRY(cli_properties(cli, "kafka-set", &kafka->settings, error));
    if (!kafka->brokers && !kafka->topic && !kafka->group && kafka->settings.count == 0)
        return line_source_open(STDIN_FILENO, source, error);
    if (!kafka->brokers || !kafka->topic)
        return fail_usage(cli, error, "reading from Kafka needs both --kafka and --topic");
    return kafka_source_open(kafka, source, error);
}

/* Ctrl-C is how an ingest ends: what it has read is committed first. */
static serac_status run_until_stopped(cli *cli, ingest *job, serac_error *error)
{
    serac_status status = ingest_run(job, error);
    if (status != SERAC_CANCELLED)
        return status;
    cli_resume(cli);
    return ingest_flush(job, error);
}

static serac_status run_ingest(cli *cli, serac_error *error)
{
    ingest_options options;
    serac_catalog *catalog;
    table_name name;
    table_name dead_letter;
    TRY(read_options(cli, &options, error));
    /* Of the memory that it frees, an ingest keeps only what the next commit will use again. */
    system_keep_freed_memory((size_t)MIN(options.commit_bytes, DEFAULT_COMMIT_BYTES));
    TRY(cli_table_name(cli, cli->arguments.items[0], &catalog, &name, error));
    TRY(destination_resolve(&cli->arena, catalog, &name, &options.branch, error));
    if (cli_value(cli, "dead-letter")) {
        serac_catalog *other;
        TRY(cli_table_name(cli, cli_value(cli, "dead-letter"), &other, &dead_letter, error));
        if (other != catalog || table_name_equal(name, dead_letter))
            return fail_usage(cli, error, "--dead-letter must name another table of the same catalog");
        options.dead_letter = &dead_letter;
    }

    kafka_options kafka;
    record_source *source;
    ingest *job = NULL;
    TRY(open_source(cli, &kafka, &source, error));
    serac_status status = ingest_new(catalog, name, source, &options, &job, error);
    if (status == SERAC_OK)
        status = run_until_stopped(cli, job, error);
    ingest_free(job);
    source->close(source);
    return status;
}

static const cli_option ingest_command_options[] = {
    {"kafka", "BROKERS", "Read from these Kafka brokers instead of stdin"},
    {"topic", "TOPIC", "The Kafka topic"},
    {"group", "NAME", "Share the topic's partitions with the other ingests of a consumer group"},
    {"kafka-set", "KEY=VALUE", "Set a property of librdkafka, as in security.protocol=ssl", .repeats = true},
    {"stop-at-end", NULL, "Stop on reaching the end of the topic"},
    {"registry", "URL", "The schema registry of Avro records"},
    {"registry-set", "KEY=VALUE", "Set its credential, token or ssl.cabundle", .repeats = true},
    {"key", "COLUMNS", "Upsert by these columns (default: the table's identifier fields)"},
    {"interval", "DURATION", "Commit at least this often (default: 5s)"},
    {"commit-size", "SIZE", "Commit once this much waits in memory (default: 32MB)"},
    {"epoch-unit", "UNIT", "What a number in a timestamp column counts: s, ms, us or ns"},
    {"evolve", NULL, "Add new fields as columns"},
    {"dead-letter", "TABLE", "Put records that do not parse or fit here, and go on"},
    {0},
};

const cli_command ingest_command = {
    .name = "ingest",
    .arguments = "TABLE",
    .summary = "Stream JSON lines from stdin, or JSON or Avro from Kafka, into a table",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = ingest_command_options,
    .run = run_ingest,
    .default_memory = DEFAULT_MEMORY,
};
