/* The slot and the publication, which share a name. They are all that serac changes in the source. */
#include <stdlib.h>

#include "base/text.h"
#include "replicate/session.h"
#include "types/murmur3.h"

#define LIMIT_SLOT_NAME 63
#define SLOT_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define LOCK_ATTEMPTS 50
#define LOCK_WAIT_MS 100

static bool cell_is(const source_connection *connection, size_t index, const char *text)
{
    return index < connection->cells.count && text_equal(connection->cells.items[index], text);
}

/* A slot's name is unique in the whole server, and the namespace may have other letters, so a hash ends it. */
static serac_status name_slot(session *run, serac_error *error)
{
    run->slot = run->job->options->slot;
    if (run->slot && (!*run->slot || run->slot[strspn(run->slot, SLOT_LETTERS)] || strlen(run->slot) > LIMIT_SLOT_NAME))
        return fail(error, SERAC_INVALID, "a slot's name has up to %d lower-case letters, digits and underscores",
                    LIMIT_SLOT_NAME);
    if (run->slot)
        return SERAC_OK;
    name_text space = namespace_name_text(run->job->options->into);
    const char *both;
    TRY(source_run(&run->control, error, "SELECT current_database()"));
    TRY_ALLOC(both = arena_printf(&run->arena, "%s/%s", run->control.cells.items[0], space.text), error);
    for (char *letter = space.text; *letter; letter++) {
        if (!strchr(SLOT_LETTERS, *letter))
            *letter = '_';
    }
    uint32_t hash = (uint32_t)murmur3_bytes(slice_from_string(both));
    TRY_ALLOC(run->slot = arena_printf(&run->arena, "serac_%.40s_%08x", space.text, hash), error);
    return SERAC_OK;
}

serac_status publication_connect(session *run, serac_error *error)
{
    TRY(source_connect(run->job->context, run->job->options->uri, false, &run->control, error));
    TRY(name_slot(run, error));
    /* The server takes a moment to notice that the last holder is gone. */
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        TRY(source_run(&run->control, error, "SELECT pg_try_advisory_lock(hashtextextended('%s', 0))", run->slot));
        if (cell_is(&run->control, 0, "t"))
            return SERAC_OK;
        TRY(context_sleep(run->job->context, LOCK_WAIT_MS, error));
    }
    return fail(error, SERAC_IO, "another serac replicate is using the slot %s", run->slot);
}

serac_status publication_check_server(session *run, serac_error *error)
{
    static const char *const problems[] = {
        "replication needs PostgreSQL 14 or later",
        "the server's wal_level must be logical: run ALTER SYSTEM SET wal_level = logical, and restart it",
        "the server is a standby: connect to the primary",
        "the role may not create a publication: GRANT CREATE ON DATABASE to it",
    };
    TRY(source_run(&run->control, error,
                   "SELECT current_setting('server_version_num')::int >= 140000, "
                   "current_setting('wal_level') = 'logical', NOT pg_is_in_recovery(), "
                   "has_database_privilege(current_database(), 'CREATE') OR "
                   "EXISTS (SELECT FROM pg_publication WHERE pubname = '%s')",
                   run->slot));
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        if (!cell_is(&run->control, i, "t"))
            return fail(error, SERAC_INVALID, "%s", problems[i]);
    }
    /* Hosted servers each grant this in their own way, so the test is to try. */
    return error_prefix(error, source_connect(run->job->context, run->job->options->uri, true, &run->log, error),
                        "cannot connect for replication, which needs a role with REPLICATION");
}

serac_status publication_describe(session *run, serac_error *error)
{
    bool published_only = run->mirrors.count > 0 && run->job->options->tables.count > 0;
    TRY(source_tables_describe(&run->control, run->slot, published_only, &run->described, error));
    TRY(source_run(&run->control, error, "SELECT pg_current_wal_lsn()"));
    run->described_at = log_position_parse(run->control.cells.items[0]);
    return SERAC_OK;
}

serac_status publication_find_slot(session *run, log_position *position, serac_error *error)
{
    TRY(source_run(&run->control, error,
                   "SELECT confirmed_flush_lsn, wal_status, database = current_database() AND plugin = 'pgoutput' "
                   "FROM pg_replication_slots WHERE slot_name = '%s'",
                   run->slot));
    *position = 0;
    if (run->control.cells.count == 0)
        return SERAC_OK;
    if (!cell_is(&run->control, 2, "t"))
        return fail(error, SERAC_EXISTS, "the slot %s belongs to another database or program", run->slot);
    if (!cell_is(&run->control, 1, "lost"))
        *position = log_position_parse(run->control.cells.items[0]);
    return SERAC_OK;
}

static serac_status unpublish(session *run, const source_table *table, serac_error *error)
{
    return source_run(&run->control, error, "ALTER PUBLICATION \"%s\" DROP TABLE %s", run->slot, table->quoted);
}

serac_status publication_renew(session *run, const source_table *table, serac_error *error)
{
    if (!table->is_published)
        return source_run(&run->control, error, "ALTER PUBLICATION \"%s\" ADD TABLE %s", run->slot, table->quoted);
    return source_run(&run->control, error,
                      "ALTER PUBLICATION \"%s\" DROP TABLE %s; ALTER PUBLICATION \"%s\" ADD TABLE %s", run->slot,
                      table->quoted, run->slot, table->quoted);
}

static serac_status find_publication(session *run, bool *found, serac_error *error)
{
    TRY(source_run(&run->control, error, "SELECT 1 FROM pg_publication WHERE pubname = '%s'", run->slot));
    *found = run->control.cells.count > 0;
    return SERAC_OK;
}

/* A table at a time, since a transaction that locked several could deadlock with the source's own. */
serac_status publication_update(session *run, serac_error *error)
{
    bool exists;
    TRY(find_publication(run, &exists, error));
    if (!exists)
        TRY(source_run(&run->control, error, "CREATE PUBLICATION \"%s\" WITH (publish_via_partition_root)", run->slot));
    for (size_t i = 0; i < run->described.count; i++) {
        const source_table *table = run->described.items[i];
        const mirror *copy = session_mirror(run, table->oid);
        if (copy && copy->copy_reason)
            TRY(publication_renew(run, table, error));
        if (!copy && table->is_published)
            TRY(unpublish(run, table, error));
    }
    return SERAC_OK;
}

serac_status publication_release_unsafe(session *run, serac_error *error)
{
    for (size_t i = 0; i < run->described.count; i++) {
        source_table *table = run->described.items[i];
        if (table->is_published && !table->has_identity) {
            TRY(unpublish(run, table, error));
            return fail(error, SERAC_INVALID, "%s %s. It is no longer published", table->label, table->problem);
        }
    }
    return SERAC_OK;
}

/* The comment is a list of "oid=position ". */
serac_status publication_note_commits(session *run, serac_error *error)
{
    buffer comment = {0};
    for (size_t i = 0; i < run->mirrors.count; i++)
        buffer_printf(&comment, "%" PRId64 "=%s ", run->mirrors.items[i].oid, run->mirrors.items[i].committed.text);
    const char *text = buffer_string(&comment);
    serac_status status =
        text ? source_run(&run->control, error, "COMMENT ON PUBLICATION \"%s\" IS '%s'", run->slot, text)
             : fail_no_memory(error);
    buffer_free(&comment);
    return status;
}

serac_status publication_find_outdated(session *run, serac_error *error)
{
    TRY(source_run(&run->control, error,
                   "SELECT noted[1], noted[2] FROM pg_publication, "
                   "regexp_matches(obj_description(oid, 'pg_publication'), '([0-9]{1,10})=([0-9A-F/]+)', 'g') noted "
                   "WHERE pubname = '%s'",
                   run->slot));
    const string_list *cells = &run->control.cells;
    for (size_t i = 0; i + 1 < cells->count; i += 2) {
        mirror *copy = session_mirror(run, strtoll(cells->items[i], NULL, 10));
        if (copy && !copy->copy_reason && copy->starts_at < log_position_parse(cells->items[i + 1]))
            copy->copy_reason = "its mirror is older than the slot";
    }
    return SERAC_OK;
}

serac_status publication_drop_slot(session *run, bool *found, serac_error *error)
{
    TRY(publication_find_slot(run, &(log_position){0}, error));
    *found = run->control.cells.count > 0;
    return *found ? source_run(&run->control, error, "SELECT pg_drop_replication_slot('%s')", run->slot) : SERAC_OK;
}

serac_status publication_drop(session *run, bool *found, serac_error *error)
{
    bool has_slot;
    TRY(publication_drop_slot(run, &has_slot, error));
    TRY(find_publication(run, found, error));
    *found |= has_slot;
    return source_run(&run->control, error, "DROP PUBLICATION IF EXISTS \"%s\"", run->slot);
}
