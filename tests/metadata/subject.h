/* A table that a test changes step by step. */
#ifndef SERAC_TESTS_METADATA_SUBJECT_H
#define SERAC_TESTS_METADATA_SUBJECT_H

#include "metadata/apply.h"
#include "metadata/definition.h"

typedef struct subject {
    arena arena;
    const table_metadata *table;
    metadata_changes changes; /* for the next commit */
    int64_t now_ms;
    int commit_count;
} subject;

/* 1 id long required, 2 day date, 3 amount decimal(10, 2), 4 origin struct<6 x int, 7 y float>,
 * 5 points list<8 struct<9 z int>> */
subject subject_create(int format_version, const char *partition_by);
void subject_free(subject *test);

term_list *subject_terms(subject *test, const char *text);
void subject_add(subject *test, metadata_update update);
/* Adds a child of main's head, and moves main to it. */
void subject_append(subject *test, int64_t snapshot_id);

/* Applies the changes as a server would, after a trip through JSON, and checks that the result survives its own. */
serac_status subject_commit(subject *test, serac_error *error);

#endif
