/* The public function of serac/status.h. */
#include "serac/status.h"

#include "base/version.h"

const char *serac_version(void)
{
    return library_version();
}
