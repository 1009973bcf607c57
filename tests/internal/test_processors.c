/* Control groups' quotas, read from trees of files that stand for the kernel's. */
#include "base/processors.h"
#include "files.h"

static void put(const char *name, const char *contents) {
    char *path = (char *)scratch_path(name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        *slash = '\0', mkdir(path, S_IRWXU), *slash = '/';
    write_file(path, contents, strlen(contents));
}

static const char *mount_line(const char *root, const char *place, const char *kind) {
    return scratch_text("37 36 0:33 %s %s rw,relatime shared:9 - %s\n", root, scratch_path(place), kind);
}

static int quota_of(const char *groups, const char *mounts) {
    put("cgroup", groups), put("mountinfo", mounts);
    return processors_of_quota(scratch_path("cgroup"), scratch_path("mountinfo"));
}

TEST(version_2_takes_the_least_of_a_group_and_its_ancestors) {
    const char *mount = mount_line("/", "all\\040groups", "cgroup2 cgroup2 rw");
    put("cpu.max", "100000 100000\n"); /* above the mount */
    put("all groups/pod/cpu.max", "250000 100000\n");
    put("all groups/pod/free/cpu.max", "max 100000\n");
    put("all groups/pod/wide/cpu.max", "800000 100000\n");
    put("all groups/pod/narrow/cpu.max", "1000 100000\n");
    assert_int_equal(quota_of("0::/pod/free\n", mount), 3);
    assert_int_equal(quota_of("0::/pod/wide\n", mount), 3);
    assert_int_equal(quota_of("0::/pod/narrow\n", mount), 1);
    assert_int_equal(quota_of("0::/\n", mount), MOST_THREADS);
    put("all groups/cpu.max", "200000 100000\n"); /* as a container sees its own */
    assert_int_equal(quota_of("0::/\n", mount), 2);
}

TEST(version_1_follows_the_cpu_controller_under_the_root_of_its_mount) {
    const char *mounts = scratch_text("%s%s%s", mount_line("/docker/a", "set", "cgroup cgroup rw,cpuset"),
                                      mount_line("/docker/a", "cpu", "cgroup cgroup rw,cpu,cpuacct"),
                                      mount_line("/", "unified", "cgroup2 cgroup2 rw"));
    put("set/cpu.cfs_quota_us", "1\n"), put("set/cpu.cfs_period_us", "1\n");
    put("cpu/cpu.cfs_quota_us", "200000\n"), put("cpu/cpu.cfs_period_us", "50000\n");
    put("cpu/free/cpu.cfs_quota_us", "-1\n"), put("cpu/free/cpu.cfs_period_us", "100000\n");
    put("cpu/job/cpu.cfs_quota_us", "150000\n"), put("cpu/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of("3:cpuset:/docker/a/job\n2:cpuacct,cpu:/docker/a\n0::/\n", mounts), 4);
    assert_int_equal(quota_of("2:cpu,cpuacct:/docker/a/free\n", mounts), 4);
    assert_int_equal(quota_of("2:cpu,cpuacct:/docker/a/job\n", mounts), 2);
    assert_int_equal(quota_of("2:cpu,cpuacct:/docker/ab\n", mounts), MOST_THREADS);
}

TEST(what_cannot_be_read_sets_no_limit) {
    assert_int_equal(processors_of_quota(scratch_path("none"), scratch_path("none")), MOST_THREADS);
    assert_int_equal(quota_of("0\n0:\n0::/\n", " - \n1 2 - cgroup2\n\n1 - cgroup2 a b\n"), MOST_THREADS);
    put("groups/cpu.max", "100000 0\n");
    assert_int_equal(quota_of("0::/\n", mount_line("/", "groups", "cgroup2 cgroup2 rw")), MOST_THREADS);
}
