/* The processor and memory limits that Linux's control groups (v1 or v2) set on this process, as in a container or a
 * service. */
#ifndef SERAC_BASE_CGROUP_H
#define SERAC_BASE_CGROUP_H

#include <stdint.h>

/* Each is the lowest limit of the process's group and those above it, or UINT64_MAX for none. */
typedef struct cgroup_limits {
    uint64_t memory_bytes;
    uint64_t processors; /* a quota of processor time, rounded up */
} cgroup_limits;

/* `root` is the folder that holds proc and sys, which is "" outside tests. */
cgroup_limits cgroup_limits_read(const char *root);

#endif
