/* The loop of an ingest: reads records, decides when to commit, and deals with those that do not fit. */
#include "ingest/ingest.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "ingest/json_value.h"
#include "ingest/sink.h"

#define WAIT_MS 50
#define CLOCK_CHECK_RECORDS 256
#define CONFLICT_ATTEMPTS 10
/* A new table's columns come from this many records, or from those of the first interval. */
#define SAMPLE_RECORDS 1000

struct ingest {
    table_name name;
    record_source *source;
    const ingest_options *options;
    change_reader reader;
    table_sink sink;
    int64_t waiting;      /* records read and not committed */
    int64_t due_ms;       /* when they must be */
    int64_t committed_ms; /* when the last were */
    bool rewound;         /* the source went back, so the record in hand will come again */

    /* Until the table exists. */
    arena samples_arena;
    LIST(source_record) samples;
    const data_type *sampled_type;
};

/* Drops what waits, and reads on from where the table says. */
static serac_status rewind_source(ingest *job, serac_error *error)
{
    table_sink *sink = &job->sink;
    job->waiting = 0;
    job->samples.count = 0;
    job->rewound = true;
    if (sink->table) {
        TRY(table_refresh(sink->table, error));
        TRY(sink_restart(sink, error));
        TRY(checkpoint_load(&sink->position, sink->table->metadata, error));
    }
    return job->source->resume(job->source, &sink->position.stored, error);
}

static serac_status commit_waiting(ingest *job, serac_error *error)
{
    if (job->waiting == 0)
        return SERAC_OK;
    ingest_report report = {.records = job->waiting, .rejected = (int64_t)job->sink.rejected.count};
    serac_status status = SERAC_CONFLICT;
    /* An upsert that met a compaction or another change is worked out again. */
    for (int i = 0; i < CONFLICT_ATTEMPTS && status == SERAC_CONFLICT && !job->sink.position.overtaken; i++)
        status = sink_commit(&job->sink, &report.snapshot_id, error);
    if (job->sink.position.overtaken)
        return rewind_source(job, error);
    TRY(status);
    job->waiting = 0;
    report.elapsed_ms = clock_steady_ms() - job->committed_ms;
    report.lag = job->source->lag ? job->source->lag(job->source) : -1;
    job->committed_ms += report.elapsed_ms;
    job->options->report(job->options->argument, &report);
    return sink_compact(&job->sink, error);
}

static void count_waiting(ingest *job)
{
    if (job->waiting++ == 0)
        job->due_ms = clock_steady_ms() + job->options->interval_ms;
}

static serac_status add_record(ingest *job, const source_record *record, serac_error *error)
{
    record_change change;
    TRY(change_read(&job->reader, record, &change, error));
    serac_status status = sink_add(&job->sink, &job->reader.scratch, &change, error);
    if (status != SERAC_NOT_FOUND)
        return status;
    if (!job->options->evolve)
        return error_prefix(error, SERAC_INVALID, "without --evolve");
    TRY(commit_waiting(job, error));
    if (job->rewound)
        return SERAC_OK;
    TRY(sink_evolve(&job->sink, &change, error));
    return sink_add(&job->sink, &job->reader.scratch, &change, error);
}

static serac_status name_record(const ingest *job, const source_record *record, serac_status status, serac_error *error)
{
    if (!job->source->topic)
        return error_prefix(error, status, "line %" PRId64, record->offset);
    return error_prefix(error, status, "%s, partition %d, offset %" PRId64, job->source->topic, record->partition,
                        record->offset);
}

static serac_status take_record(ingest *job, const source_record *record, serac_error *error)
{
    serac_error failure;
    job->rewound = false;
    serac_status status = add_record(job, record, &failure);
    if (status == SERAC_INVALID && job->options->dead_letter)
        status = sink_reject(&job->sink, record, failure.message, &failure);
    if (status == SERAC_INVALID)
        TRY(commit_waiting(job, error));
    if (status != SERAC_OK)
        return name_record(job, record, fail(error, status, "%s", failure.message), error);
    if (job->rewound)
        return SERAC_OK;
    count_waiting(job);
    return job->source->topic ? checkpoint_advance(&job->sink.position, record, error) : SERAC_OK;
}

static bool copy_bytes(arena *arena, slice *bytes)
{
    return !bytes->data || (bytes->data = arena_copy(arena, bytes->data, bytes->size));
}

/* A bad record is kept too, to be dealt with in its turn. */
static serac_status sample_record(ingest *job, source_record record, serac_error *error)
{
    arena *arena = &job->samples_arena;
    TRY_ALLOC(copy_bytes(arena, &record.value) && copy_bytes(arena, &record.key), error);
    TRY_ALLOC(list_push(arena, &job->samples, record), error);
    count_waiting(job);
    record_change change;
    serac_status status = change_read(&job->reader, &record, &change, error);
    if (status == SERAC_OK && change.row_type)
        job->sampled_type = change.row_type;
    else if (status == SERAC_OK && change.row)
        status = json_extend_type(arena, change.row, job->sampled_type, true, &job->sampled_type, error);
    return status == SERAC_INVALID && (job->options->dead_letter || job->sampled_type)
               ? SERAC_OK
               : name_record(job, &record, status, error);
}

static serac_status create_from_samples(ingest *job, serac_error *error)
{
    if (!job->sampled_type)
        return fail(error, SERAC_INVALID, "%s does not exist, and its first %zu records show no columns",
                    table_name_text(job->name).text, job->samples.count);
    TRY(sink_open(&job->sink, job->name, job->sampled_type, error));
    job->waiting = 0;
    for (size_t i = 0; i < job->samples.count; i++)
        TRY(take_record(job, &job->samples.items[i], error));
    return SERAC_OK;
}

serac_status ingest_flush(ingest *job, serac_error *error)
{
    if (!job->sink.table && job->waiting > 0)
        TRY(create_from_samples(job, error));
    return commit_waiting(job, error);
}

static serac_status handle_record(ingest *job, const source_record *record, serac_error *error)
{
    if (job->sink.table)
        return take_record(job, record, error);
    TRY(sample_record(job, *record, error));
    bool enough = job->samples.count >= SAMPLE_RECORDS || job->samples_arena.size >= (size_t)job->options->commit_bytes;
    return enough ? create_from_samples(job, error) : SERAC_OK;
}

static bool is_due(const ingest *job, source_event event)
{
    if (job->sink.rows.bytes + job->sink.rejected.bytes >= (size_t)job->options->commit_bytes)
        return true;
    bool look = job->waiting % CLOCK_CHECK_RECORDS == 0 || event != SOURCE_RECORD;
    return look && clock_steady_ms() >= job->due_ms;
}

serac_status ingest_run(ingest *job, serac_error *error)
{
    serac_context *context = catalog_context(job->sink.catalog);
    for (source_event event = SOURCE_IDLE; event != SOURCE_ENDED;) {
        source_record record;
        TRY(context_check(context, error));
        TRY(job->source->next(job->source, (int)MIN(job->options->interval_ms, WAIT_MS), &record, &event, error));
        if (event == SOURCE_RECORD)
            TRY(handle_record(job, &record, error));
        if (event == SOURCE_REASSIGNED || event == SOURCE_ENDED || is_due(job, event))
            TRY(ingest_flush(job, error));
        if (event == SOURCE_REASSIGNED)
            TRY(rewind_source(job, error));
    }
    return SERAC_OK;
}

static serac_status start(ingest *job, serac_error *error)
{
    const ingest_options *options = job->options;
    serac_catalog *catalog = job->sink.catalog;
    if (options->registry_url)
        TRY(registry_new(catalog_context(catalog), options->registry_url, &options->registry_settings,
                         &job->reader.registry, error));
    bool exists;
    TRY(catalog_exists(catalog, ENTRY_TABLE, job->name, &exists, error));
    return exists ? sink_open(&job->sink, job->name, NULL, error) : SERAC_OK;
}

serac_status ingest_new(serac_catalog *catalog, table_name name, record_source *source, const ingest_options *options,
                        ingest **job, serac_error *error)
{
    ingest *made = memory_new(ingest, 1);
    TRY_ALLOC(made, error);
    *made =
        (ingest){name, source, options, .sink = {catalog, options, source->topic}, .committed_ms = clock_steady_ms()};
    serac_status status = start(made, error);
    if (status == SERAC_OK)
        *job = made;
    else
        ingest_free(made);
    return status;
}

void ingest_free(ingest *job)
{
    if (!job)
        return;
    sink_free(&job->sink);
    change_reader_free(&job->reader);
    arena_free(&job->samples_arena);
    memory_free(job);
}
