/* Compiled kernels on disk, one file each: a header, the whole key, then the binary. */
#include "runtime/disk_cache.h"

#include "base/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder may hold other people's files, so only names of this exact form are ever deleted. The suffix
 * marks an entry that is being written, or whose writer died. */
#define ENTRY_FORMAT "kiln-%016" PRIx64 ".kernel"
#define FOUR_DIGITS "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define ENTRY_PATTERN "kiln-" FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS ".kernel"
#define PARTIAL_SUFFIX ".partial-"
/* Holds the entries' total size, so that only a store that crosses the limit has to scan. */
#define TALLY_NAME "kiln-cache-size"

enum {
    NAME_BYTES = 64,
    FOLDER_BYTES = PATH_MAX - NAME_BYTES,
    DEFAULT_LIMIT = 256 << 20,
    LARGEST_ENTRY = 64 << 20
};

typedef struct entry_header {
    uint64_t checksum; /* of all that follows it */
    uint64_t key_size;
} entry_header;

typedef struct stored_file {
    char name[NAME_BYTES];
    int64_t size;
    double last_use;
} stored_file;

static const char *setting(const char *name) {
    const char *value = secure_getenv(name);
    return value && value[0] ? value : NULL;
}

static bool find_folder(char folder[FOLDER_BYTES]) {
    const char *own = setting("KILN_CACHE_DIR"), *xdg = setting("XDG_CACHE_HOME"), *home = setting("HOME");
    if (own) return snprintf(folder, FOLDER_BYTES, "%s", own) < FOLDER_BYTES;
    if (xdg && xdg[0] == '/') return snprintf(folder, FOLDER_BYTES, "%s/kiln", xdg) < FOLDER_BYTES;
    return home && snprintf(folder, FOLDER_BYTES, "%s/.cache/kiln", home) < FOLDER_BYTES;
}

static void make_folders(char *folder) {
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
    mkdir(folder, 0700);
}

static int64_t size_limit(void) {
    const char *value = setting("KILN_CACHE_BYTES");
    if (!value) return DEFAULT_LIMIT;
    char *end;
    const long long limit = strtoll(value, &end, 10);
    return *end || limit < 0 ? DEFAULT_LIMIT : limit;
}

/* An entry with room for a binary at its end, and no checksum yet. `data` is NULL if memory ran out. */
static bytes start_entry(const char *identity, bytes source, size_t binary_size) {
    const entry_header header = {.key_size = strlen(kn_version()) + 1 + strlen(identity) + 1 + source.size};
    const size_t size = sizeof header + header.key_size + binary_size;
    char *data = malloc(size);
    if (!data) return (bytes){0};
    char *at = mempcpy(data, &header, sizeof header);
    at = stpcpy(at, kn_version()) + 1;
    at = stpcpy(at, identity) + 1;
    memcpy(at, source.data, source.size);
    return (bytes){data, size};
}

static uint64_t checksum_of(bytes entry) {
    return hash_bytes(0, (char *)entry.data + sizeof(uint64_t), entry.size - sizeof(uint64_t));
}

static void entry_path(char path[PATH_MAX], const char *folder, bytes entry) {
    const entry_header *header = entry.data;
    snprintf(path, PATH_MAX, "%s/" ENTRY_FORMAT, folder, hash_bytes(0, header + 1, header->key_size));
}

/* An entry is code that will be run, so one that any user but this one and root could have written is passed
 * over. */
static bytes read_whole(int file) {
    struct stat facts;
    if (fstat(file, &facts) || facts.st_size < 1 || facts.st_size > LARGEST_ENTRY ||
        (facts.st_uid != geteuid() && facts.st_uid != 0) || facts.st_mode & (S_IWGRP | S_IWOTH))
        return (bytes){0};
    void *data = malloc((size_t)facts.st_size);
    if (data && read(file, data, (size_t)facts.st_size) == facts.st_size)
        return (bytes){data, (size_t)facts.st_size};
    free(data);
    return (bytes){0};
}

static bool matches(bytes entry, bytes start) {
    if (entry.size <= start.size) return false;
    const entry_header *found = entry.data, *wanted = start.data;
    return found->key_size == wanted->key_size && !memcmp(found + 1, wanted + 1, wanted->key_size) &&
           found->checksum == checksum_of(entry);
}

static bool read_entry(const char *path, bytes start, bytes *binary) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    const bytes entry = read_whole(file);
    const bool hit = matches(entry, start);
    if (hit) {
        futimens(file, NULL); /* eviction goes by this time; access times are often not kept */
        binary->size = entry.size - start.size;
        binary->data = memmove(entry.data, (char *)entry.data + start.size, binary->size);
    } else {
        free(entry.data);
    }
    close(file);
    return hit;
}

bool disk_cache_find(const char *identity, bytes source, bytes *binary) {
    char folder[FOLDER_BYTES], path[PATH_MAX];
    if (!find_folder(folder)) return false;
    const bytes start = start_entry(identity, source, 0);
    if (!start.data) return false;
    entry_path(path, folder, start);
    const bool hit = read_entry(path, start, binary);
    free(start.data);
    return hit;
}

static int is_ours(const struct dirent *item) {
    return !fnmatch(ENTRY_PATTERN, item->d_name, 0) ||
           !fnmatch(ENTRY_PATTERN PARTIAL_SUFFIX "??????", item->d_name, 0);
}

static int oldest_first(const void *a, const void *b) {
    const stored_file *left = a, *right = b;
    return (left->last_use > right->last_use) - (left->last_use < right->last_use);
}

/* If the entries exceed the limit, deletes the least recently used down to three quarters of it, so that the
 * next scan is far off. Gives the bytes left, or -1. */
static int64_t evict(int folder, int64_t limit) {
    struct dirent **items;
    const int item_count = scandirat(folder, ".", &items, is_ours, NULL);
    if (item_count < 0) return -1;
    stored_file *files = calloc((size_t)item_count + 1, sizeof *files);
    size_t count = 0;
    int64_t total = 0;
    for (int i = 0; i < item_count; i++) {
        struct stat facts;
        if (files && !fstatat(folder, items[i]->d_name, &facts, AT_SYMLINK_NOFOLLOW) &&
            S_ISREG(facts.st_mode)) {
            stored_file *file = &files[count++];
            snprintf(file->name, sizeof file->name, "%.*s", NAME_BYTES - 1, items[i]->d_name);
            file->size = facts.st_size;
            file->last_use = (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec;
            total += file->size;
        }
        free(items[i]);
    }
    free(items);
    if (!files) return -1;

    const int64_t target = total > limit ? limit - limit / 4 : limit;
    qsort(files, count, sizeof *files, oldest_first);
    for (size_t i = 0; i < count && total > target; i++)
        if (!unlinkat(folder, files[i].name, 0)) total -= files[i].size;
    free(files);
    return total;
}

/* Replacing or deleting an entry leaves the tally too high, which only brings the next scan forward. */
static void add_to_tally(int folder, int64_t added, int64_t limit) {
    const int tally = openat(folder, TALLY_NAME, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (tally < 0) return;
    flock(tally, LOCK_EX);
    int64_t total;
    const bool known = pread(tally, &total, sizeof total, 0) == sizeof total && total >= 0;
    total = known && total <= limit - added ? total + added : evict(folder, limit);
    if (pwrite(tally, &total, sizeof total, 0) != sizeof total) unlinkat(folder, TALLY_NAME, 0);
    flock(tally, LOCK_UN); /* closing would not be enough if another thread has forked meanwhile */
    close(tally);
}

/* No fsync: the checksum catches whatever a crash leaves behind. */
static bool write_atomically(const char *path, bytes entry) {
    char partial[PATH_MAX + NAME_BYTES];
    snprintf(partial, sizeof partial, "%s" PARTIAL_SUFFIX "XXXXXX", path);
    const int file = mkostemp(partial, O_CLOEXEC);
    if (file < 0) return false;
    const bool whole = write(file, entry.data, entry.size) == (ssize_t)entry.size;
    if (!close(file) && whole && !rename(partial, path)) return true;
    unlink(partial);
    return false;
}

static void write_entry(char *folder, bytes entry) {
    const int64_t limit = size_limit();
    if ((int64_t)entry.size > min_i64(limit, LARGEST_ENTRY)) return;
    char path[PATH_MAX];
    entry_path(path, folder, entry);
    make_folders(folder);
    const int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) return;
    if (write_atomically(path, entry)) add_to_tally(opened, (int64_t)entry.size, limit);
    close(opened);
}

void disk_cache_store(const char *identity, bytes source, bytes binary) {
    char folder[FOLDER_BYTES];
    if (!binary.size || !find_folder(folder)) return;
    const bytes entry = start_entry(identity, source, binary.size);
    if (!entry.data) return;
    memcpy((char *)entry.data + entry.size - binary.size, binary.data, binary.size);
    ((entry_header *)entry.data)->checksum = checksum_of(entry);
    write_entry(folder, entry);
    free(entry.data);
}
