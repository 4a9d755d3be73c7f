/* Makes one snapshot of all the snapshots in a transaction, so that readers never see the states between them. */
#ifndef SERAC_COMMIT_SQUASH_H
#define SERAC_COMMIT_SQUASH_H

#include "commit/transaction.h"

/* The snapshots must be on main, and must name each file that they remove: none may have a `remove_filter`. The new one
 * comes after all other steps, even when there was none before. It conflicts with any rival's change to the rows. The
 * steps wait again afterwards, and after a failure the transaction can only be freed. */
serac_status transaction_squash(transaction *work, const properties *summary, serac_error *error);

#endif
