/* How the writers of one table on this machine, threads and processes alike, take turns. The catalog's swap still
 * decides every commit: these locks only keep serac's own writers from losing races to each other. */
#ifndef SERAC_CATALOG_LOCK_H
#define SERAC_CATALOG_LOCK_H

#include <pthread.h>

#include "catalog/catalog.h"

typedef struct commit_lock {
    int descriptor;
} commit_lock;

/* A writer holds this from its refresh until its commit. It fails when the lock cannot be had within a minute, and is
 * not re-entrant. Lock several tables in the order of their names. */
serac_status catalog_lock(serac_catalog *catalog, table_name name, commit_lock *lock, serac_error *error);
void catalog_unlock(commit_lock *lock);

/* Zeroed is not held. It must not move while it is. */
typedef struct commit_priority {
    serac_catalog *catalog;
    commit_lock lock;
    pthread_t thread;
    struct commit_priority *next;
} commit_priority;

/* For a thread that lost a conflict and is about to do its work again. Until it releases the priority, other writers of
 * the table wait before they commit, each for half a minute at most. If another keeps the priority for that long, this
 * returns without it. */
serac_status catalog_take_priority(serac_catalog *catalog, table_name name, commit_priority *priority,
                                   serac_error *error);
void catalog_release_priority(commit_priority *priority);

#endif
