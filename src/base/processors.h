/* How many processors this process may keep busy. */
#ifndef KILN_BASE_PROCESSORS_H
#define KILN_BASE_PROCESSORS_H

#include <kiln/base.h>

enum { MOST_THREADS = 1024 };

/* The least of the affinity mask, the control groups' quotas and OMP_NUM_THREADS. */
int processors_allowed(void);

/* The least quota of a process's control groups and their ancestors, rounded up; or MOST_THREADS. The paths
 * are of its `cgroup` and `mountinfo` files. */
int processors_of_quota(const char *groups_path, const char *mounts_path);

/* KILN_THREADS if that is set, and else processors_allowed. */
kn_status threads_by_default(int *threads);

#endif
