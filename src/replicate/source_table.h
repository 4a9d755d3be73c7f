/* A table of the source as its catalog describes it, and what a change to that description means for its mirror. */
#ifndef SERAC_REPLICATE_SOURCE_TABLE_H
#define SERAC_REPLICATE_SOURCE_TABLE_H

#include "arrow/data_type.h"
#include "base/json.h"
#include "replicate/connection.h"

typedef struct source_column {
    const char *name;
    const char *quoted;
    int64_t number;   /* which stays through a rename, and is never used again */
    int64_t declared; /* the oid of its type, with `modifier` as in the log */
    int64_t modifier;
    int64_t base; /* the same without domains and arrays */
    const data_type *type;
    bool is_key;
    const json_t *json;
} source_column;

/* Immutable and reference-counted, by one thread at a time. Generated columns are left out, as the log leaves them. */
typedef struct source_table {
    int references;
    int64_t oid;
    const char *schema;
    const char *name;
    const char *label;  /* for messages: schema.name */
    const char *quoted; /* for statements: with ONLY unless it is partitioned */
    bool is_partitioned;
    bool is_published;
    bool has_key;        /* otherwise whole rows are its identity */
    bool has_identity;   /* otherwise PostgreSQL refuses to update it while it is published */
    const char *problem; /* why it cannot be mirrored, and what to do; or NULL */
    LIST(source_column) columns;
    json_t *json; /* which the mirror stores */
    json_t *empty_partitions;
    arena arena;
} source_table;

typedef LIST(source_table *) source_tables;

/* The database's tables, but for partitions and the tables of extensions. On the heap, to be freed even on failure. */
serac_status source_tables_describe(source_connection *connection, const char *publication, bool published_only,
                                    source_tables *tables, serac_error *error);
void source_tables_free(source_tables *tables);
/* NULL when there is none. */
source_table *source_tables_find(const source_tables *tables, int64_t oid);

/* From the JSON that a mirror stored. */
serac_status source_table_parse(const char *text, source_table **table, serac_error *error);
source_table *source_table_retain(source_table *table);
/* Accepts NULL. */
void source_table_release(source_table *table);

/* NULL when there is none. */
const source_column *source_table_column(const source_table *table, int64_t number);

typedef enum source_change {
    SOURCE_UNCHANGED,
    SOURCE_SAME_COLUMNS, /* nothing that shows in the log or in the mirror */
    SOURCE_NEW_COLUMNS,  /* the mirror's schema follows, at the place in the log where the change was made */
    SOURCE_NEW_ROWS,     /* rows may have changed in a way that the log does not show, so it is copied again */
} source_change;

source_change source_table_compare(const source_table *was, const source_table *now);
bool source_table_is_rewritten(const source_table *was, const source_table *now);

#endif
