/* Locks that make the writers of one table on this machine, both threads and processes, commit one at a time. The
 * catalog's swap still decides every commit. These locks only keep serac's own writers from losing races to each
 * other. */
#ifndef SERAC_CATALOG_LOCK_H
#define SERAC_CATALOG_LOCK_H

#include <pthread.h>

#include "catalog/catalog.h"

typedef struct commit_lock {
    int descriptor;
} commit_lock;

/* A writer holds this lock from its refresh until its commit. Taking it fails after a minute's wait, and it is not
 * re-entrant. Lock several tables in the order of their names. */
serac_status catalog_lock(serac_catalog *catalog, table_name name, commit_lock *lock, serac_error *error);
void catalog_unlock(commit_lock *lock);

/* A zeroed struct holds no priority. The struct must not be moved while it holds one. */
typedef struct commit_priority {
    serac_catalog *catalog;
    commit_lock lock;
    pthread_t thread;
    struct commit_priority *next;
} commit_priority;

/* For a thread that lost a conflict and is about to do its work again. Until it releases the priority, other writers of
 * the table wait before they commit, each for half a minute at most. If another thread holds the priority for that
 * long, this returns without it. */
serac_status catalog_take_priority(serac_catalog *catalog, table_name name, commit_priority *priority,
                                   serac_error *error);
void catalog_release_priority(commit_priority *priority);

#endif
