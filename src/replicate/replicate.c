/* Chooses the tables, starts a session on them, and starts another when one fails for a reason that passes. */
#include "base/text.h"
#include "replicate/session.h"

#define FIRST_WAIT_MS 50
#define LONGEST_WAIT_MS 30000
/* In a row, when it is to stop at the end. Otherwise it waits for a server for as long as that takes. */
#define MOST_FAILURES 10

mirror *session_mirror(const session *run, int64_t oid)
{
    const hash_entry *entry = hash_map_find(&run->by_oid, KEY_OF(oid));
    return entry ? entry->pointer : NULL;
}

static bool is_named(const source_table *table, const char *name)
{
    return text_is_word(slice_from_string(table->label), name) ||
           (strcmp(table->schema, "public") == 0 && text_is_word(slice_from_string(table->name), name));
}

static bool is_chosen(const replicate_options *options, const source_table *table)
{
    for (size_t i = 0; i < options->tables.count; i++) {
        if (is_named(table, options->tables.items[i]))
            return true;
    }
    return options->tables.count == 0;
}

serac_status session_wants(session *run, const source_table *table, bool *wanted, serac_error *error)
{
    replication *job = run->job;
    *wanted = is_chosen(job->options, table);
    if (!*wanted || !table->problem)
        return SERAC_OK;
    if (!job->has_chosen || table->is_published || job->options->tables.count > 0)
        return fail(error, SERAC_INVALID, "%s %s. To leave it out, name the others with --tables", table->label,
                    table->problem);
    *wanted = false;
    bool is_new;
    TRY_ALLOC(hash_map_insert(&job->skipped, KEY_OF(table->oid), &is_new), error);
    if (is_new)
        session_report(run, (replicate_report){NEWS_SKIPPING, table->label, table->problem});
    return SERAC_OK;
}

static serac_status add_mirror(session *run, const source_table *table, serac_error *error)
{
    const replicate_options *options = run->job->options;
    table_name name = {options->into, strcmp(table->schema, "public") == 0
                                          ? arena_strdup(&run->arena, table->name)
                                          : arena_printf(&run->arena, "%s_%s", table->schema, table->name)};
    TRY_ALLOC(name.name, error);
    for (size_t i = 0; i < run->mirrors.count; i++) {
        if (table_name_equal(run->mirrors.items[i].name, name))
            return fail(error, SERAC_INVALID, "%s and %s would both be mirrored as %s: choose one with --tables",
                        source_tables_find(&run->described, run->mirrors.items[i].oid)->label, table->label,
                        table_name_text(name).text);
    }
    hash_entry *entry;
    TRY_ALLOC(entry = hash_map_insert(&run->by_oid, KEY_OF(table->oid), NULL), error);
    entry->pointer = &run->mirrors.items[run->mirrors.count++];
    return mirror_open(entry->pointer, options->catalog, name, run->slot, table, error);
}

static serac_status choose_tables(session *run, serac_error *error)
{
    const string_list *names = &run->job->options->tables;
    for (size_t i = 0; i < names->count; i++) {
        bool found = false;
        for (size_t j = 0; j < run->described.count; j++)
            found |= is_named(run->described.items[j], names->items[i]);
        if (!found)
            return fail(error, SERAC_NOT_FOUND, "the database has no table %s", names->items[i]);
    }
    TRY_ALLOC(list_reserve(&run->arena, &run->mirrors, run->described.count), error);
    for (size_t i = 0; i < run->described.count; i++) {
        bool wanted;
        TRY(session_wants(run, run->described.items[i], &wanted, error));
        if (wanted)
            TRY(add_mirror(run, run->described.items[i], error));
    }
    run->job->has_chosen = true;
    return run->mirrors.count > 0 ? SERAC_OK : fail(error, SERAC_NOT_FOUND, "the database has no table to mirror");
}

static serac_status run_session(session *run, serac_error *error)
{
    replication *job = run->job;
    TRY(publication_connect(run, error));
    TRY(publication_check_server(run, error));
    job->has_connected = true;
    TRY(publication_describe(run, error));
    if (job->options->stop_at_end && !job->end)
        job->end = run->described_at;
    TRY(publication_release_unsafe(run, error));
    TRY(choose_tables(run, error));
    TRY(publication_find_slot(run, &run->position, error));
    TRY(publication_find_outdated(run, error));
    size_t copy_count = 0;
    for (size_t i = 0; i < run->mirrors.count; i++) {
        mirror *copy = &run->mirrors.items[i];
        if (!run->position && !copy->copy_reason)
            copy->copy_reason = "the slot is gone";
        copy_count += copy->copy_reason != NULL;
    }
    /* This comes first, so that a crash cannot leave a new slot beside mirrors that seem to continue in it. */
    TRY(publication_update(run, error));
    bool makes_slot = copy_count == run->mirrors.count;
    if (makes_slot)
        TRY(publication_drop_slot(run, &(bool){0}, error));
    if (copy_count > 0)
        TRY(session_copy_tables(run, makes_slot, error));
    return session_follow(run, error);
}

static void end_session(session *run)
{
    source_close(&run->log);
    for (size_t i = 0; i < run->mirrors.count; i++)
        mirror_free(&run->mirrors.items[i]);
    source_close(&run->control);
    source_tables_free(&run->described);
    hash_map_free(&run->by_oid);
    arena_free(&run->arena);
}

static serac_status run_sessions(replication *job, serac_error *error)
{
    for (;; job->failures++) {
        session run = {job};
        serac_error failure;
        serac_status status = run_session(&run, &failure);
        end_session(&run);
        bool passes = status == SERAC_IO || status == SERAC_CONFLICT || status == SERAC_COMMIT_UNKNOWN;
        if (!passes || !job->has_connected || (job->options->stop_at_end && job->failures >= MOST_FAILURES))
            return status == SERAC_OK ? SERAC_OK : fail(error, status, "%s", failure.message);
        session_report(&run, (replicate_report){NEWS_RETRYING, .reason = failure.message});
        TRY(context_sleep(job->context, MIN((int64_t)FIRST_WAIT_MS << MIN(job->failures, 16), LONGEST_WAIT_MS), error));
    }
}

serac_status replicate_run(const replicate_options *options, serac_error *error)
{
    replication job = {options, catalog_context(options->catalog),
                       .commits_one_by_one = !catalog_commits_several_tables(options->catalog)};
    serac_status status = run_sessions(&job, error);
    hash_map_free(&job.skipped);
    return status;
}

serac_status replicate_drop(const replicate_options *options, bool *found, serac_error *error)
{
    session run = {&(replication){options, catalog_context(options->catalog)}};
    serac_status status = publication_connect(&run, error);
    if (status == SERAC_OK)
        status = publication_drop(&run, found, error);
    end_session(&run);
    return status;
}
