#include "commit/operations.h"

#include <stdio.h>

#include "commit/scheduler.h"

#define PARTITION_WIDTH 4

const char *const operation_names[] = {
    "append", "increment", "delete", "delete the partition of", "delete by equality", "replace the partition of",
    "compact"};

operation operation_choose(void)
{
    static const operation_kind kinds[] = {
        APPEND,     APPEND,     APPEND,           INCREMENT,          INCREMENT,         INCREMENT,
        DELETE_ONE, DELETE_ONE, DELETE_PARTITION, DELETE_BY_EQUALITY, REPLACE_PARTITION, COMPACT,
    };
    operation_kind kind = kinds[random_below(COUNT_OF(kinds))];
    return (operation){kind, (int)random_below(one_in(3) ? LEDGER_IDS : PARTITION_WIDTH)};
}

serac_status operation_perform(serac_table *table, operation chosen, serac_error *error)
{
    char text[96];
    int id = chosen.id;
    int first = id - id % PARTITION_WIDTH;
    balances read;
    switch (chosen.kind) {
    case APPEND:
        snprintf(text, sizeof text, "%d=100 %d=100", id, id ^ 1);
        return ledger_append(table, text, error);
    case INCREMENT:
    case REPLACE_PARTITION:
        TRY(ledger_try_read(table, &read, error));
        snprintf(text, sizeof text, "%d=%" PRId64, id, read.amounts[id] + 1);
        return chosen.kind == INCREMENT ? ledger_upsert(table, text, error)
                                        : ledger_replace_partitions(table, text, ISOLATION_SERIALIZABLE, error);
    case DELETE_ONE:
        snprintf(text, sizeof text, "id = %d", id);
        return ledger_delete(table, text, error);
    case DELETE_PARTITION:
        snprintf(text, sizeof text, "id >= %d AND id < %d", first, first + PARTITION_WIDTH);
        return ledger_delete(table, text, error);
    case DELETE_BY_EQUALITY:
        return ledger_delete_by_equality(table, id, error);
    default:
        return ledger_compact(table, error);
    }
}

void operation_apply(balances *model, operation chosen)
{
    bool whole_partition = chosen.kind == DELETE_PARTITION || chosen.kind == REPLACE_PARTITION;
    for (int id = 0; id < LEDGER_IDS && chosen.kind != COMPACT; id++) {
        if (chosen.kind == APPEND) {
            model->rows[id] += id / 2 == chosen.id / 2;
            model->amounts[id] += id / 2 == chosen.id / 2 ? 100 : 0;
        } else if (id == chosen.id && (chosen.kind == INCREMENT || chosen.kind == REPLACE_PARTITION)) {
            model->rows[id] = 1;
            model->amounts[id]++;
        } else if (id == chosen.id || (whole_partition && id / PARTITION_WIDTH == chosen.id / PARTITION_WIDTH)) {
            model->rows[id] = 0;
            model->amounts[id] = 0;
        }
    }
}
