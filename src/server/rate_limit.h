/* A limit on the requests that each address may make in one second. Safe to share between threads. */
#ifndef SERAC_SERVER_RATE_LIMIT_H
#define SERAC_SERVER_RATE_LIMIT_H

#include "base/arena.h"

typedef struct rate_limiter rate_limiter;

/* NULL when memory ran out. */
rate_limiter *rate_limiter_new(arena *arena, int64_t requests_per_second);
bool rate_limiter_admit(rate_limiter *limiter, const char *address);

#endif
