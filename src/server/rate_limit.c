/* Addresses are hashed into a fixed number of counters, so memory does not follow the number of clients. */
#include "server/rate_limit.h"

#include <stdatomic.h>

#include "base/calendar.h"
#include "base/hash_map.h"

#define COUNTERS 4096

struct rate_limiter {
    int64_t requests_per_second;
    /* The second in the high half, and its requests in the low. */
    _Atomic uint64_t counters[COUNTERS];
};

rate_limiter *rate_limiter_new(arena *arena, int64_t requests_per_second)
{
    rate_limiter *limiter = arena_new(arena, rate_limiter, 1);
    if (limiter)
        limiter->requests_per_second = requests_per_second;
    return limiter;
}

bool rate_limiter_admit(rate_limiter *limiter, const char *address)
{
    _Atomic uint64_t *counter = &limiter->counters[hash_bytes(slice_from_string(address), 0) % COUNTERS];
    uint64_t second = (uint32_t)(clock_steady_ms() / 1000);
    uint64_t seen = atomic_load(counter);
    uint64_t next;
    do {
        next = seen >> 32 >= second ? seen + 1 : second << 32 | 1;
    } while (!atomic_compare_exchange_weak(counter, &seen, next));
    return (uint32_t)next <= limiter->requests_per_second;
}
