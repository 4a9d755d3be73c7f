/* The changes to rows that the simulation makes, both to a table and to its model. */
#ifndef SERAC_TESTS_COMMIT_OPERATIONS_H
#define SERAC_TESTS_COMMIT_OPERATIONS_H

#include "commit/ledger.h"

#define OPERATIONS_PARTITION_BY "truncate(4, id)"

typedef enum operation_kind {
    APPEND,
    INCREMENT,
    DELETE_ONE,
    DELETE_PARTITION,
    DELETE_BY_EQUALITY,
    REPLACE_PARTITION,
    COMPACT,
} operation_kind;

extern const char *const operation_names[];

typedef struct operation {
    operation_kind kind;
    int id;
} operation;

/* Most fall in the first partition, so that they meet. */
operation operation_choose(void);
serac_status operation_perform(serac_table *table, operation chosen, serac_error *error);
void operation_apply(balances *model, operation chosen);

#endif
