/* Follows the log. This thread reads and gathers changes, while a task writes and commits those before them. */
#include "base/calendar.h"
#include "base/pool.h"
#include "replicate/session.h"

#define CHECK_EVENTS 256
#define CONFIRM_MS 1000
#define LARGEST_COMMIT_BYTES ((size_t)256 << 20)

/* From pool_submit() to await_writer(), it belongs to the task. */
typedef struct writer {
    pool_task task;
    session *run;
    serac_table **tables; /* room for all */
    bool commits;         /* otherwise it only makes room in memory */
    bool has_news;        /* some commit, perhaps of an earlier session, is not yet noted in the source */
    log_position position;
    replicate_report report;
    serac_status status;
    serac_error error;
} writer;

typedef struct follower {
    session *run;
    writer writer;
    arena scratch;
    size_t most_bytes;
    size_t gathered_bytes;
    int64_t change_count; /* since the last commit */
    bool in_transaction;
    bool holds_copies;       /* which are committed as soon as they are complete */
    log_position commits_at; /* the transaction under way */
    log_position durable;    /* every change before it is committed */
    int64_t committed_ms;
    int64_t confirmed_ms;
} follower;

/* ---- The writer. */

static serac_status commit_tables(writer *work, size_t count, serac_error *error)
{
    replication *job = work->run->job;
    for (size_t i = 0; job->commits_one_by_one && i < count; i++)
        TRY(tables_commit(&work->tables[i], 1, error));
    if (job->commits_one_by_one || count == 0)
        return SERAC_OK;
    serac_status status = tables_commit(work->tables, count, error);
    /* A REST server tells only when it is asked. */
    job->commits_one_by_one = status == SERAC_UNSUPPORTED && count > 1;
    return job->commits_one_by_one ? SERAC_CONFLICT : status;
}

static serac_status write_and_commit(writer *work, serac_error *error)
{
    session *run = work->run;
    size_t count = 0;
    for (size_t i = 0; i < run->mirrors.count; i++) {
        mirror *copy = &run->mirrors.items[i];
        TRY(mirror_write_handed(copy, error));
        if (!work->commits || !table_in_transaction(copy->table))
            continue;
        TRY(mirror_seal(copy, work->position, error));
        work->tables[count++] = copy->table;
    }
    TRY(commit_tables(work, count, error));
    work->has_news |= count > 0;
    if (count > 0)
        session_report(run, work->report);
    for (size_t i = 0, done = 0; done < count; i++) {
        if (run->mirrors.items[i].table != work->tables[done])
            continue;
        TRY(mirror_keep_up(&run->mirrors.items[i], work->position, error));
        done++;
    }
    return SERAC_OK;
}

static void run_writer(void *argument)
{
    writer *work = argument;
    work->status = write_and_commit(work, &work->error);
}

static serac_status confirm(follower *state, serac_error *error)
{
    state->confirmed_ms = clock_steady_ms();
    return log_confirm(&state->run->log, state->durable, error);
}

static serac_status await_writer(follower *state, serac_error *error)
{
    writer *work = &state->writer;
    pool_wait(&work->task);
    if (work->status != SERAC_OK)
        return fail(error, work->status, "%s", work->error.message);
    if (!work->commits)
        return SERAC_OK;
    if (work->has_news)
        TRY(publication_note_commits(state->run, error));
    work->has_news = false;
    work->commits = false;
    state->durable = work->position;
    state->run->job->failures = 0;
    return confirm(state, error);
}

/* The writer must be idle. */
static serac_status start_writer(follower *state, bool commits, serac_error *error)
{
    session *run = state->run;
    writer *work = &state->writer;
    for (size_t i = 0; i < run->mirrors.count; i++)
        TRY(mirror_hand_over(&run->mirrors.items[i], error));
    state->gathered_bytes = 0;
    work->commits = commits;
    work->position = run->position;
    work->task = (pool_task){run_writer, work};
    if (context_threads(run->job->context) > 1)
        pool_submit(run->job->context, &work->task);
    else
        run_writer(work);
    return SERAC_OK;
}

/* ---- Changes to the source's tables. The writer must be idle. */

static serac_status fail_needs_copy(const source_table *table, serac_error *error)
{
    return fail(error, SERAC_CONFLICT, "%s was altered", table->label);
}

static serac_status review_mirror(session *run, mirror *copy, serac_error *error)
{
    source_table *now = source_tables_find(&run->described, copy->oid);
    if (!now || now->problem || strcmp(now->quoted, copy->source->quoted) != 0)
        return fail_needs_copy(copy->source, error);
    source_change change = source_table_compare(copy->source, now);
    if (change == SOURCE_NEW_ROWS)
        return fail_needs_copy(now, error);
    if (change == SOURCE_SAME_COLUMNS)
        return mirror_adopt(copy, now, false, error);
    if (change == SOURCE_NEW_COLUMNS && copy->next && json_equal(copy->next->json, now->json))
        return SERAC_OK;
    source_table_release(copy->next);
    copy->next = change == SOURCE_NEW_COLUMNS ? source_table_retain(now) : NULL;
    copy->next_at = run->described_at;
    return SERAC_OK;
}

/* The log says nothing of most statements that alter a table, so the catalog is read before each commit. */
static serac_status review_source(session *run, serac_error *error)
{
    TRY(publication_describe(run, error));
    TRY(publication_release_unsafe(run, error));
    for (size_t i = 0; i < run->mirrors.count; i++)
        TRY(review_mirror(run, &run->mirrors.items[i], error));
    return SERAC_OK;
}

static serac_status look_for_new_tables(session *run, serac_error *error)
{
    for (size_t i = 0; i < run->described.count; i++) {
        const source_table *table = run->described.items[i];
        bool wanted = false;
        if (!session_mirror(run, table->oid))
            TRY(session_wants(run, table, &wanted, error));
        if (wanted)
            return fail(error, SERAC_CONFLICT, "%s was created", table->label);
    }
    return SERAC_OK;
}

static serac_status match_relation(follower *state, mirror *copy, serac_error *error)
{
    cursor relation = cursor_of(buffer_slice(&copy->relation));
    if (!log_relation_matches(relation, copy->source)) {
        TRY(await_writer(state, error));
        TRY(review_source(state->run, error));
        if (!copy->next || !log_relation_matches(relation, copy->next)) {
            copy->has_diverged = true;
            return fail_needs_copy(copy->source, error);
        }
        TRY(mirror_adopt(copy, copy->next, true, error));
    }
    copy->relation_matches = true;
    return SERAC_OK;
}

/* ---- Commits. */

static bool may_commit(const follower *state)
{
    return !state->in_transaction && state->run->position >= state->run->complete_at;
}

/* Says whether every change to columns that is known has been made. */
static serac_status start_commit(follower *state, bool *is_current, serac_error *error)
{
    session *run = state->run;
    TRY(await_writer(state, error));
    TRY(review_source(run, error));
    *is_current = true;
    for (size_t i = 0; i < run->mirrors.count; i++) {
        mirror *copy = &run->mirrors.items[i];
        if (copy->next && run->position >= copy->next_at)
            TRY(mirror_adopt(copy, copy->next, true, error));
        *is_current &= !copy->next;
    }
    int64_t elapsed_ms = clock_steady_ms() - state->committed_ms;
    state->writer.report =
        (replicate_report){NEWS_COMMITTED, .count = state->change_count, .elapsed_ms = elapsed_ms,
                           .lag_bytes = (int64_t)(run->described_at - MIN(run->described_at, run->position))};
    /* Copies that are ready are not given up for a newer table. */
    if (!state->holds_copies && !run->job->end)
        TRY(look_for_new_tables(run, error));
    state->committed_ms += elapsed_ms;
    state->change_count = 0;
    state->holds_copies = false;
    return start_writer(state, true, error);
}

static serac_status make_room(follower *state, serac_error *error)
{
    if (may_commit(state))
        return state->gathered_bytes < state->most_bytes ? SERAC_OK : start_commit(state, &(bool){0}, error);
    if (state->gathered_bytes < state->most_bytes + state->most_bytes / 4)
        return SERAC_OK;
    TRY(await_writer(state, error));
    return start_writer(state, false, error);
}

/* ---- Events. */

/* NULL when the transaction under way is none of the mirror's business. */
static mirror *mirror_to_change(const follower *state, int64_t oid)
{
    mirror *copy = session_mirror(state->run, oid);
    return copy && state->commits_at >= copy->starts_at ? copy : NULL;
}

static serac_status take_row(follower *state, log_event *event, serac_error *error)
{
    mirror *copy = mirror_to_change(state, event->oid);
    if (!copy)
        return SERAC_OK;
    if (!copy->relation_matches)
        TRY(match_relation(state, copy, error));
    size_t bytes_before = mirror_gathered_bytes(copy);
    arena_reset(&state->scratch);
    serac_status status = mirror_gather(copy, &state->scratch, event, error);
    if (status != SERAC_OK)
        return mirror_explain(copy, status, "Change the value or the column's type in PostgreSQL,", error);
    state->gathered_bytes += mirror_gathered_bytes(copy) - bytes_before;
    state->change_count++;
    return SERAC_OK;
}

static serac_status take_truncate(follower *state, log_event *event, serac_error *error)
{
    for (int64_t oid; log_read_oid(&event->body, &oid);) {
        mirror *copy = mirror_to_change(state, oid);
        state->change_count += copy != NULL;
        if (copy)
            TRY(mirror_gather_truncate(copy, error));
    }
    return SERAC_OK;
}

static serac_status take_relation(const follower *state, const log_event *event, serac_error *error)
{
    mirror *copy = session_mirror(state->run, event->oid);
    if (!copy)
        return SERAC_OK;
    copy->relation_matches = false;
    copy->relation.size = 0;
    buffer_append(&copy->relation, event->body.at, cursor_remaining(&event->body));
    return buffer_check(&copy->relation, error);
}

static serac_status reach(follower *state, log_position position, serac_error *error)
{
    state->run->position = MAX(state->run->position, position);
    return state->holds_copies && may_commit(state) ? start_commit(state, &(bool){0}, error) : SERAC_OK;
}

static serac_status take_event(follower *state, log_event *event, serac_error *error)
{
    switch (event->kind) {
    case LOG_KEEPALIVE:
        return state->in_transaction ? SERAC_OK : reach(state, event->position, error);
    case LOG_BEGIN:
        TRY(reach(state, event->position, error));
        state->in_transaction = true;
        state->commits_at = event->position;
        return SERAC_OK;
    case LOG_COMMIT:
        state->in_transaction = false;
        return reach(state, event->position, error);
    case LOG_RELATION:
        return take_relation(state, event, error);
    case LOG_INSERT:
    case LOG_UPDATE:
    case LOG_DELETE:
        return take_row(state, event, error);
    case LOG_TRUNCATE:
        return take_truncate(state, event, error);
    default:
        return SERAC_OK;
    }
}

/* A commit that has no changes writes nothing, but still lets the slot move on. */
static serac_status keep_time(follower *state, serac_error *error)
{
    TRY(context_check(state->run->job->context, error));
    int64_t now_ms = clock_steady_ms();
    if (now_ms - state->confirmed_ms >= CONFIRM_MS)
        TRY(confirm(state, error));
    if (!pool_is_done(&state->writer.task))
        return SERAC_OK;
    TRY(await_writer(state, error));
    bool is_due = now_ms - state->committed_ms >= state->run->job->options->interval_ms;
    return is_due && may_commit(state) ? start_commit(state, &(bool){0}, error) : SERAC_OK;
}

static serac_status follow(follower *state, serac_error *error)
{
    session *run = state->run;
    log_position *end = &run->job->end;
    TRY(log_start(&run->log, run->slot, error));
    TRY(confirm(state, error));
    TRY(reach(state, run->position, error));
    for (size_t unchecked = 0;; unchecked++) {
        if (*end && run->position >= *end && may_commit(state)) {
            bool is_current;
            TRY(start_commit(state, &is_current, error));
            if (is_current)
                break;
            *end = run->described_at;
        }
        log_event event;
        TRY(log_next(&run->log, &event, error));
        TRY(take_event(state, &event, error));
        TRY(make_room(state, error));
        if (event.kind == LOG_NOTHING || (unchecked >= CHECK_EVENTS && !state->in_transaction) ||
            unchecked >= CHECK_EVENTS * CHECK_EVENTS) {
            TRY(keep_time(state, error));
            unchecked = 0;
        }
    }
    TRY(await_writer(state, error));
    return source_end_stream(&run->log, error);
}

serac_status session_follow(session *run, serac_error *error)
{
    follower state = {run, {.run = run, .has_news = true}, .durable = run->position, .committed_ms = clock_steady_ms()};
    state.most_bytes = MIN(context_memory(run->job->context) / 8, LARGEST_COMMIT_BYTES);
    TRY_ALLOC(state.writer.tables = arena_new(&run->arena, serac_table *, run->mirrors.count), error);
    for (size_t i = 0; i < run->mirrors.count; i++) {
        mirror *copy = &run->mirrors.items[i];
        run->complete_at = MAX(run->complete_at, copy->starts_at);
        state.holds_copies |= copy->copy_reason != NULL;
        if (!copy->copy_reason)
            TRY(mirror_start_gathering(copy, error));
    }
    serac_status status = follow(&state, error);
    pool_wait(&state.writer.task);
    arena_free(&state.scratch);
    for (size_t i = 0; i < run->mirrors.count; i++) {
        if (run->mirrors.items[i].has_diverged)
            TRY(publication_renew(run, run->mirrors.items[i].source, error));
    }
    return status;
}
