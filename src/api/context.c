/* The public functions of serac/context.h. */
#include "base/context.h"
#include "base/api.h"

serac_status serac_context_new(const serac_context_options *options, serac_context **context, serac_error *error)
{
    REQUIRE_GIVEN(context, "the result", error);
    return context_new(options, context, error);
}

void serac_context_free(serac_context *context)
{
    context_free(context);
}

void serac_context_cancel(serac_context *context)
{
    context_cancel(context);
}

void serac_context_resume(serac_context *context)
{
    context_resume(context);
}
