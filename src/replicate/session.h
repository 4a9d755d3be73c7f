/* One attempt at replication, from connecting to the first failure. The next starts from what the mirrors record. */
#ifndef SERAC_REPLICATE_SESSION_H
#define SERAC_REPLICATE_SESSION_H

#include "replicate/mirror.h"
#include "replicate/replicate.h"

/* What outlasts a session. */
typedef struct replication {
    const replicate_options *options;
    serac_context *context;
    bool has_connected;
    bool has_chosen;         /* the tables, so one that cannot be mirrored is now new */
    bool commits_one_by_one; /* the catalog cannot commit several tables at once */
    int failures;            /* since the last commit */
    log_position end;        /* where to stop, or 0 */
    hash_map skipped;        /* the oids of tables that were reported */
} replication;

typedef struct session {
    replication *job;
    arena arena;
    const char *slot;
    source_connection control;
    source_connection log;
    source_tables described; /* as of `described_at` */
    log_position described_at;
    LIST(mirror) mirrors;
    hash_map by_oid;
    log_position position;    /* reached in the log */
    log_position complete_at; /* from here on, the mirrors agree with one state of the source and may commit */
} session;

static inline void session_report(const session *run, replicate_report report)
{
    run->job->options->report(run->job->options->argument, &report);
}

/* ---- publication.c: what serac asks of the source, and keeps there. */

/* Connects, names the slot, and waits until no other serac uses it. */
serac_status publication_connect(session *run, serac_error *error);
serac_status publication_check_server(session *run, serac_error *error);
/* Fills `described`. */
serac_status publication_describe(session *run, serac_error *error);
/* The slot's position, or 0 when there is none that can be read. */
serac_status publication_find_slot(session *run, log_position *position, serac_error *error);
/* Publishes the mirrored tables and no others. Those that are to be copied are published anew. */
serac_status publication_update(session *run, serac_error *error);
/* Adds the table anew, after which its mirror is known to need a copy. */
serac_status publication_renew(session *run, const source_table *table, serac_error *error);
/* Takes out tables that lost their replica identity, which could otherwise not be updated. */
serac_status publication_release_unsafe(session *run, serac_error *error);
/* Stores each mirror's last commit as the publication's comment. Call it before the slot is told of those commits. */
serac_status publication_note_commits(session *run, serac_error *error);
/* Marks for a copy each mirror that lacks its noted commit, as one that was restored from a backup does. */
serac_status publication_find_outdated(session *run, serac_error *error);
serac_status publication_drop_slot(session *run, bool *found, serac_error *error);
serac_status publication_drop(session *run, bool *found, serac_error *error);

/* ---- first_copy.c */

/* Copies the tables that need it into open transactions. With `makes_slot`, the slot then starts where the copy ends.
 */
serac_status session_copy_tables(session *run, bool makes_slot, serac_error *error);

/* ---- follow.c */

serac_status session_follow(session *run, serac_error *error);

/* ---- replicate.c */

/* NULL when the table is not mirrored. */
mirror *session_mirror(const session *run, int64_t oid);
/* Whether a table that is not mirrored is to be. One that cannot be is reported once, and passed over. */
serac_status session_wants(session *run, const source_table *table, bool *wanted, serac_error *error);

#endif
