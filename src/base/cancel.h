/* Each thread's cancellation token, which context_check() tests. Code that hands work to another thread retains this
 * thread's token, and attaches it to the other thread for as long as the work runs. */
#ifndef SERAC_BASE_CANCEL_H
#define SERAC_BASE_CANCEL_H

#include <stdbool.h>

#include "serac/cancel.h"

/* As in serac/cancel.h. */
serac_status cancel_token_new(serac_cancel_token **token, serac_error *error);
void cancel_token_free(serac_cancel_token *token);
serac_cancel_token *cancel_token_attach(serac_cancel_token *token);
void cancel_token_cancel(serac_cancel_token *token);

/* This thread's token, or NULL. Give it back with cancel_token_free(). */
serac_cancel_token *cancel_token_retain_attached(void);

bool cancel_token_attached_is_cancelled(void);

#endif
