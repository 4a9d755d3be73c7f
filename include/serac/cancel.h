/* Cancelling one call, while the other calls on its context go on. */
#ifndef SERAC_CANCEL_H
#define SERAC_CANCEL_H

#include "serac/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A thread attaches a token and makes its calls. Any thread, or a signal handler, may then cancel the token. */
typedef struct serac_cancel_token serac_cancel_token;

SERAC_API serac_status serac_cancel_token_new(serac_cancel_token **token, serac_error *error);
/* Frees a token, which must no longer be attached to any thread. Accepts NULL. */
SERAC_API void serac_cancel_token_free(serac_cancel_token *token);

/* Attaches `token` to the calling thread, or detaches the current one if it is NULL. The token then applies to this
 * thread's calls, including reads of streams, and to the work that they hand to other threads. Returns the token that
 * was attached before, or NULL. */
SERAC_API serac_cancel_token *serac_cancel_token_attach(serac_cancel_token *token);

/* Makes the running and later calls under this token return SERAC_CANCELLED. A token stays cancelled, so make a new one
 * for the next call. */
SERAC_API void serac_cancel_token_cancel(serac_cancel_token *token);

#ifdef __cplusplus
}
#endif

#endif
