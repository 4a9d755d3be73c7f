/* The Iceberg table that mirrors one table of the source. Changes are written into an open transaction, as often as
 * memory requires, and become one snapshot when it commits. */
#ifndef SERAC_REPLICATE_MIRROR_H
#define SERAC_REPLICATE_MIRROR_H

#include "ingest/pending.h"
#include "replicate/log_stream.h"
#include "table/table.h"

typedef struct mirror_changes {
    bool truncates; /* before the others */
    pending_rows rows;
    pending_rows removed; /* of a table without a key */
} mirror_changes;

typedef struct mirror {
    table_name name;
    int64_t oid;             /* of its source */
    serac_table *table;      /* NULL until it exists */
    source_table *source;    /* that the table and the changes fit; NULL when that is not known */
    log_position starts_at;  /* it had the transactions before this when the session began, or its copy has */
    const char *copy_reason; /* why it is to be copied; NULL when it is not, or the copy is committed */

    /* For reading the log. */
    source_table *next; /* a later description with other columns, or NULL */
    log_position next_at;
    buffer relation; /* the body of the last LOG_RELATION */
    bool relation_matches;
    mirror_changes gathered;
    value *cells; /* room for two rows */
    bool *unchanged;

    /* For the writer, which alone uses these and `table` from mirror_hand_over() until it is done. */
    mirror_changes handed;
    int64_t bytes_written; /* since the last commit */
    short_text committed;  /* the position that the table records */
    int32_t schema_id;     /* as it was committed */
    int64_t commit_count;
    bool has_diverged; /* from its source, so it must be copied again */

    key_columns keys;
    const data_type *row_type;
    arena layout_arena; /* holds those two, `cells` and `unchanged` */
} mirror;

/* Opens the table if it exists, and decides whether `now` must be copied. Call mirror_free() even when this fails. */
serac_status mirror_open(mirror *copy, serac_catalog *catalog, table_name name, const char *slot,
                         const source_table *now, serac_error *error);
void mirror_free(mirror *copy);

/* Creates the table if need be, and empties it for a copy of `source`. */
serac_status mirror_start_copy(mirror *copy, serac_catalog *catalog, const char *slot, source_table *source,
                               serac_error *error);
/* Prepares to gather changes to `copy->source`. */
serac_status mirror_start_gathering(mirror *copy, serac_error *error);
/* Takes up a later description. If its columns differ, what was gathered is written first. */
serac_status mirror_adopt(mirror *copy, source_table *source, bool has_new_columns, serac_error *error);

/* Takes the body of an insert, an update or a delete. */
serac_status mirror_gather(mirror *copy, arena *scratch, log_event *event, serac_error *error);
serac_status mirror_gather_truncate(mirror *copy, serac_error *error);
static inline size_t mirror_gathered_bytes(const mirror *copy)
{
    /* A removed row also becomes a key, and a value of a filter. */
    return copy->gathered.rows.bytes + 4 * copy->gathered.removed.bytes;
}

/* Moves what was gathered to `handed`, and starts anew. */
serac_status mirror_hand_over(mirror *copy, serac_error *error);
serac_status mirror_write_handed(mirror *copy, serac_error *error);
/* Readies the open transaction for a commit at `position`. */
serac_status mirror_seal(mirror *copy, log_position position, serac_error *error);
/* Call it after that commit. */
serac_status mirror_keep_up(mirror *copy, log_position position, serac_error *error);

/* Adds what to do to a failure that will come again with the same place in the log. */
serac_status mirror_explain(const mirror *copy, serac_status status, const char *first_step, serac_error *error);

#endif
