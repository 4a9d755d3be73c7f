/* The inside of a transaction, shared by transaction.c, which applies its steps, and retry.c, which commits them. */
#ifndef SERAC_COMMIT_STEPS_H
#define SERAC_COMMIT_STEPS_H

#include "commit/producer.h"
#include "commit/transaction.h"

typedef struct transaction_step {
    metadata_action *action;
    void *argument;
    snapshot_producer *producer;  /* the argument, when the step makes a snapshot */
    const table_metadata *result; /* retained, once the step is applied */
    size_t first_update;          /* among the transaction's, once the step is applied */
} transaction_step;

struct transaction {
    serac_catalog *catalog;
    table_name name;
    file_io *io;
    const loaded_table *base;
    LIST(transaction_step) steps;
    size_t applied;           /* how many steps are */
    metadata_changes changes; /* of those */
    commit_outcome outcome;
    arena arena;
    arena attempt_arena; /* holds `changes` */
};

/* Takes ownership of `base`, and marks every step as not yet applied. */
void transaction_rebase(transaction *work, const loaded_table *base);

#endif
