#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define NO_LIMIT UINT64_MAX

/* The first or the second number in a file. A missing file, "max" and -1 are no limit. */
static uint64_t read_limit(const char *folder, const char *name, bool second)
{
    char path[PATH_MAX];
    char text[64];
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
    if (!file)
        return NO_LIMIT;
    const char *line = fgets(text, sizeof text, file);
    (void)fclose(file);
    long long number = line ? strtoll(line + (second ? strcspn(line, " ") : 0), NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : NO_LIMIT;
}

static void apply_quota(uint64_t quota, uint64_t period, cgroup_limits *limits)
{
    if (quota != NO_LIMIT && period != NO_LIMIT)
        limits->processors = MIN(limits->processors, (quota + period - 1) / period);
}

static void apply_group(const char *folder, cgroup_limits *limits)
{
    static const char *const memory_files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < COUNT_OF(memory_files); i++) {
        uint64_t bytes = read_limit(folder, memory_files[i], false);
        limits->memory_bytes = MIN(limits->memory_bytes, bytes);
    }
    apply_quota(read_limit(folder, "cpu.max", false), read_limit(folder, "cpu.max", true), limits);
    apply_quota(read_limit(folder, "cpu.cfs_quota_us", false), read_limit(folder, "cpu.cfs_period_us", false), limits);
}

/* Goes from the group up to the top. A container may have its own group mounted as the top, while the path that it is
 * told is the host's: the folders on the way are then missing, and the top has the limits. */
static void apply_hierarchy(const char *root, const char *controllers, char *group, cgroup_limits *limits)
{
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        if (snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group) < (int)sizeof folder)
            apply_group(folder, limits);
    }
}

cgroup_limits cgroup_limits_read(const char *root)
{
    cgroup_limits limits = {NO_LIMIT, NO_LIMIT};
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return limits;
    /* A line is NUMBER:CONTROLLERS:GROUP. Version 2 has one line, without controllers. */
    while (fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "memory") || strstr(controllers, "cpu"))
            apply_hierarchy(root, controllers, group, &limits);
    }
    (void)fclose(groups);
    return limits;
}
