/* The version, which the build passes in. */
#include "serac/status.h"

const char *serac_version(void)
{
    return SERAC_VERSION;
}
