/* How many processors this process may keep busy. */
#include "base/processors.h"

#include "base/error.h"
#include "base/util.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static bool lists(const char *items, const char *wanted) {
    for (const char *item = items;; item += strcspn(item, ",") + 1) {
        const size_t length = strcspn(item, ",");
        if (length == strlen(wanted) && !strncmp(item, wanted, length)) return true;
        if (!item[length]) return false;
    }
}

/* The file's first two numbers. One that is absent, or is "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    char path[PATH_MAX], line[64] = "", *rest = NULL;
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (file && !fgets(line, sizeof line, file)) *line = '\0';
    if (file) fclose(file);
    numbers[0] = strtoll(line, &rest, 10), numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t quota_of_group(const char *folder, bool is_v2) {
    int64_t first[2], second[2];
    read_numbers(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", first);
    if (!is_v2) read_numbers(folder, "cpu.cfs_period_us", second);
    const int64_t quota = first[0], period = is_v2 ? first[1] : second[0];
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : MOST_THREADS;
}

/* The kernel writes a space in a path as \040. */
static char *unescaped(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        const bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

/* A line of mountinfo is "id parent device root place options... - type source options". A container mounts
 * only the part of the hierarchy that is under `root`. */
static int64_t quota_under_mount(char *line, const char *group, bool is_v2) {
    char *kind = strstr(line, " - "), *fields[5];
    if (!kind) return MOST_THREADS;
    *kind = '\0', kind += strlen(" - ");
    for (int i = 0; i < LENGTH(fields); i++) fields[i] = strsep(&line, " ");
    const char *type = strsep(&kind, " "), *options = kind ? strchr(kind, ' ') : NULL;
    if (!fields[4] || !options || strcmp(type, is_v2 ? "cgroup2" : "cgroup") != 0 ||
        !(is_v2 || lists(options + 1, "cpu")))
        return MOST_THREADS;

    const char *root = unescaped(fields[3]), *place = unescaped(fields[4]);
    const size_t hidden = strcmp(root, "/") ? strlen(root) : 0;
    char folder[PATH_MAX];
    if (strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/') ||
        snprintf(folder, sizeof folder, "%s%s/", place, group + hidden) >= PATH_MAX)
        return MOST_THREADS;
    int64_t least = MOST_THREADS;
    for (char *slash; (slash = strrchr(folder + strlen(place), '/'));)
        *slash = '\0', least = min_i64(least, quota_of_group(folder, is_v2));
    return least;
}

static bool next_line(FILE *file, char **line, size_t *room) {
    if (!file || getline(line, room, file) < 0) return false;
    (*line)[strcspn(*line, "\n")] = '\0';
    return true;
}

int processors_of_quota(const char *groups_path, const char *mounts_path) {
    FILE *groups = fopen(groups_path, "re"), *mounts = fopen(mounts_path, "re");
    char *line = NULL, *mount = NULL;
    size_t line_room = 0, mount_room = 0;
    int64_t least = MOST_THREADS;
    while (mounts && next_line(groups, &line, &line_room)) { /* "id:controllers:group"; v2 lists none */
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !lists(controllers, "cpu"))) continue;
        for (rewind(mounts); next_line(mounts, &mount, &mount_room);)
            least = min_i64(least, quota_under_mount(mount, group, !*controllers));
    }
    free(line), free(mount);
    if (groups) fclose(groups);
    if (mounts) fclose(mounts);
    return (int)least;
}

/* It may list a count for each level of nesting. A bad value is OpenMP's to complain of. */
static int64_t openmp_threads(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    const long asked = setting ? strtol(setting, NULL, 10) : 0;
    return asked > 0 ? asked : MOST_THREADS;
}

int processors_allowed(void) {
    cpu_set_t mask;
    const int in_mask = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : MOST_THREADS;
    return (int)min_i64(min_i64(in_mask, openmp_threads()),
                        processors_of_quota("/proc/self/cgroup", "/proc/self/mountinfo"));
}

kn_status threads_by_default(int *threads) {
    const char *setting = getenv("KILN_THREADS");
    char *end = NULL;
    const long asked = setting && *setting ? strtol(setting, &end, 10) : processors_allowed();
    if ((end && *end) || asked < 1 || asked > MOST_THREADS)
        return FAIL(KN_ERROR_VALUE, "KILN_THREADS is \"%.32s\", not a number from 1 to %d", setting,
                    MOST_THREADS);
    *threads = (int)asked;
    return KN_OK;
}
