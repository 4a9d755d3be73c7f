/* Verifies a table's metadata tree and the files that it names. It changes nothing. */
#ifndef SERAC_TABLE_MAINTENANCE_CHECK_CHECK_H
#define SERAC_TABLE_MAINTENANCE_CHECK_CHECK_H

#include "table/maintenance/cleanup/reachable.h"
#include "table/table.h"

typedef enum problem_kind {
    PROBLEM_MISSING,
    PROBLEM_UNREADABLE,
    PROBLEM_WRONG_SIZE,
    PROBLEM_DOUBLED,      /* a snapshot lists the file twice */
    PROBLEM_INCONSISTENT, /* counts, sequence numbers, ids, bounds or partition values disagree */
    PROBLEM_SUMMARY,      /* a snapshot's totals are off, which changes no row: a warning */
} problem_kind;

typedef struct check_problem {
    problem_kind kind;
    file_role role;
    const char *location;
    const char *detail;
    int64_t snapshot_id; /* the current snapshot if it has the problem, else the newest that does */
} check_problem;

typedef struct check_report {
    LIST(check_problem) problems;
    int64_t errors; /* problems that are not warnings */
    int64_t snapshots;
    int64_t manifests;
    int64_t files;
    int64_t whole_snapshot_id; /* the newest snapshot with no error, or SNAPSHOT_NONE */
} check_report;

const char *problem_kind_name(problem_kind kind);

/* Checks every snapshot. `deep` also reads every data and delete file, and compares it with its manifest entry. The
 * report is in `arena`. Damage goes into the report, and the call still succeeds. An unreachable store fails the call.
 * Snapshots that expire during the check are left out, so the handle may move to a newer version. */
serac_status table_check(arena *arena, serac_table *table, bool deep, check_report *report, serac_error *error);

#endif
