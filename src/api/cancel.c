/* The public functions of serac/cancel.h. */
#include "base/cancel.h"

#include "base/api.h"

serac_status serac_cancel_token_new(serac_cancel_token **token, serac_error *error)
{
    REQUIRE_GIVEN(token, "the place for the token", error);
    return cancel_token_new(token, error);
}

void serac_cancel_token_free(serac_cancel_token *token)
{
    cancel_token_free(token);
}

serac_cancel_token *serac_cancel_token_attach(serac_cancel_token *token)
{
    return cancel_token_attach(token);
}

void serac_cancel_token_cancel(serac_cancel_token *token)
{
    cancel_token_cancel(token);
}
