/* How many times longer than in `make test` a randomised test runs. `make soak` raises it. */
#ifndef SERAC_TESTS_FAULTS_SOAK_H
#define SERAC_TESTS_FAULTS_SOAK_H

#include <stdlib.h>

static inline unsigned long soak_factor(void)
{
    const char *factor = getenv("SERAC_SOAK");
    return factor ? strtoul(factor, NULL, 10) : 1;
}

#endif
