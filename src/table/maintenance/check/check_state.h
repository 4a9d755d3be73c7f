/* What the parts of a check share. */
#ifndef SERAC_TABLE_MAINTENANCE_CHECK_CHECK_STATE_H
#define SERAC_TABLE_MAINTENANCE_CHECK_CHECK_STATE_H

#include <pthread.h>

#include "base/hash_map.h"
#include "manifest/reader.h"
#include "table/maintenance/check/check.h"

/* A problem of a file is shared by all manifests that list the file, and reported once. */
typedef LIST(check_problem *) problem_list;

typedef struct checked_manifest {
    manifest_file manifest;
    problem_list problems;
} checked_manifest;

typedef struct checker {
    file_io *io;
    const table_metadata *metadata;
    bool deep;

    pthread_mutex_t lock; /* of the rest, while manifests are checked */
    hash_map files;       /* from an identity key and a recorded size to the file's problem, or NULL */
    arena memory;
} checker;

/* Adds a problem. Any thread may call it. */
serac_status checker_note(checker *state, problem_list *problems, problem_kind kind, file_role role,
                          const char *location, const char *detail, serac_error *error);
/* Records a failure to read a file as a problem, if it indicates damage. Other failures are returned. */
serac_status checker_note_failure(checker *state, problem_list *problems, file_role role, const char *location,
                                  const serac_error *failure, serac_error *error);
/* Notes a file that is missing or has another size than is recorded. */
serac_status check_file_size(checker *state, problem_list *problems, file_role role, const char *location, int64_t size,
                             serac_error *error);

/* Checks a manifest, its entries and their files, on the calling thread. */
serac_status check_manifest(checker *state, manifest_reader *reader, checked_manifest *checked, serac_error *error);

/* Reads a whole file. `*mismatch` says how its manifest entry disagrees with it, or is empty. */
serac_status check_contents(file_io *io, const table_metadata *metadata, const manifest_entry *entry,
                            short_text *mismatch, serac_error *error);

#endif
