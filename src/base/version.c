/* The version, which the build passes in. */
#include "base/version.h"

const char *library_version(void)
{
    return SERAC_VERSION;
}
