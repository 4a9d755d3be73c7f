#include "base/cancel.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"

struct serac_cancel_token {
    atomic_size_t references; /* work that reads ahead can outlast the call that started it */
    atomic_bool cancelled;
};

/* Catalogs and files are shared between calls, so the thread is all that tells one call from another. */
static _Thread_local serac_cancel_token *attached;

serac_status cancel_token_new(serac_cancel_token **token, serac_error *error)
{
    TRY_ALLOC(*token = memory_new(serac_cancel_token, 1), error);
    (*token)->references = 1;
    return SERAC_OK;
}

void cancel_token_free(serac_cancel_token *token)
{
    if (token && --token->references == 0)
        memory_free(token);
}

serac_cancel_token *cancel_token_attach(serac_cancel_token *token)
{
    serac_cancel_token *previous = attached;
    attached = token;
    return previous;
}

void cancel_token_cancel(serac_cancel_token *token)
{
    token->cancelled = true;
}

serac_cancel_token *cancel_token_retain_attached(void)
{
    if (attached)
        attached->references++;
    return attached;
}

bool cancel_token_attached_is_cancelled(void)
{
    return attached && atomic_load_explicit(&attached->cancelled, memory_order_relaxed);
}
