/* Computes the boolean columns that sql/pushdown/string_tests.c adds to a scan. */
#ifndef SERAC_SQL_DUCKDB_SCAN_TESTS_H
#define SERAC_SQL_DUCKDB_SCAN_TESTS_H

#include "sql/analyze/evaluate.h"

/* One thread's state for one test. Zeroed is ready. */
typedef struct scan_tester {
    call_evaluator test;
    call_evaluator conversion; /* of its first argument, as by lower() */
    vector *dictionary;        /* the last one met, retained so that its address stays its own */
    vector *entries;           /* the outcome for each of its entries */
    vector *outcome;           /* for the present batch */
} scan_tester;

/* Sets `tester->outcome` for the strings of a new batch. */
serac_status scan_tester_run(scan_tester *tester, const sql_expr *test, const sql_environment *environment,
                             vector *strings, serac_error *error);
void scan_tester_free(scan_tester *tester);

#endif
