/* Keeps the tables of a PostgreSQL database mirrored in a namespace. */
#ifndef SERAC_REPLICATE_REPLICATE_H
#define SERAC_REPLICATE_REPLICATE_H

#include "catalog/catalog.h"

typedef enum replicate_news {
    NEWS_COPYING,   /* `table`, because of `reason` */
    NEWS_COPIED,    /* `count` rows of `table` */
    NEWS_COMMITTED, /* `count` changes */
    NEWS_SKIPPING,  /* `table`, which appeared while it ran, because of `reason` */
    NEWS_RETRYING,  /* after `reason` */
} replicate_news;

typedef struct replicate_report {
    replicate_news news;
    const char *table;
    const char *reason;
    int64_t count;
    int64_t elapsed_ms;
    int64_t lag_bytes; /* of the source's log */
} replicate_report;

typedef struct replicate_options {
    const char *uri;
    serac_catalog *catalog;
    namespace_name into;
    string_list tables; /* as NAME or SCHEMA.NAME; none for all */
    const char *slot;   /* also the publication's name; NULL for one made of the database and the namespace */
    int64_t interval_ms;
    bool stop_at_end;
    void (*report)(void *argument, const replicate_report *report); /* on any thread */
    void *argument;
} replicate_options;

/* Runs until it fails, is cancelled or, if asked, has all that was committed when it started. */
serac_status replicate_run(const replicate_options *options, serac_error *error);
/* Removes the slot and the publication, and leaves the mirrors. `*found` tells whether there was either. */
serac_status replicate_drop(const replicate_options *options, bool *found, serac_error *error);

#endif
