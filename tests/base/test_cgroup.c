/* The limits of containers and services, from files laid out as Linux shows them. */
#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/cgroup.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

/* `files` holds a path, its text, and so on, and then NULL. */
static void assert_limits(const char *const *files, uint64_t memory_bytes, uint64_t processors)
{
    char root[] = "/tmp/serac-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2) {
        char path[256];
        (void)snprintf(path, sizeof path, "%s/%s", root, files[0]);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
            *slash = '\0';
            (void)mkdir(path, 0700);
            *slash = '/';
        }
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        assert_true(fputs(files[1], file) >= 0);
        assert_int_equal(fclose(file), 0);
    }
    cgroup_limits limits = cgroup_limits_read(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH), 0);
    assert_int_equal(limits.memory_bytes, memory_bytes);
    assert_int_equal(limits.processors, processors);
}

static void a_container_of_version_2_has_its_limits_at_the_top(void **state)
{
    assert_limits((const char *[]){"proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "536870912\n",
                                   "sys/fs/cgroup/cpu.max", "150000 100000\n", NULL},
                  536870912, 2);
}

static void the_lowest_limit_of_the_groups_above_holds(void **state)
{
    assert_limits((const char *[]){"proc/self/cgroup", "0::/a.slice/b.service\n", "sys/fs/cgroup/a.slice/memory.max",
                                   "2000\n", "sys/fs/cgroup/a.slice/cpu.max", "50000 100000\n",
                                   "sys/fs/cgroup/a.slice/b.service/memory.max", "max\n",
                                   "sys/fs/cgroup/a.slice/b.service/memory.high", "3000\n",
                                   "sys/fs/cgroup/a.slice/b.service/cpu.max", "max 100000\n", NULL},
                  2000, 1);
}

static void a_container_of_version_1_is_told_the_path_on_its_host(void **state)
{
    assert_limits((const char *[]){"proc/self/cgroup", "9:memory:/docker/1f\n4:cpu,cpuacct:/docker/1f\n0::/\n",
                                   "sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n",
                                   "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n",
                                   "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n", NULL},
                  1073741824, 3);
}

static void a_machine_may_have_no_limits(void **state)
{
    assert_limits((const char *[]){NULL}, UINT64_MAX, UINT64_MAX);
    assert_limits((const char *[]){"proc/self/cgroup", "4:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n",
                                   "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n", NULL},
                  UINT64_MAX, UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_container_of_version_2_has_its_limits_at_the_top),
        cmocka_unit_test(the_lowest_limit_of_the_groups_above_holds),
        cmocka_unit_test(a_container_of_version_1_is_told_the_path_on_its_host),
        cmocka_unit_test(a_machine_may_have_no_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
