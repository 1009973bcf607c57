/* What holds for any archive: it is refused in plain words, or each tensor loads or is refused by name. */
#ifndef KILN_TESTS_FUZZ_ARCHIVE_H
#define KILN_TESTS_FUZZ_ARCHIVE_H

#include "support.h"

/* Unlike is_printable, this lets a name be UTF-8. */
static inline bool is_plain(const char *message) {
    while ((unsigned char)*message >= ' ') message++;
    return !*message;
}

static inline void check_metadata(const kn_metadata *value) {
    REQUIRE(value && !!value->integers + !!value->reals + !!value->texts + !!value->lists == 1);
    REQUIRE(value->is_list || value->count == 1);
    for (int64_t i = 0; value->texts && i < value->count; i++) REQUIRE(!value->texts[i][value->lengths[i]]);
    for (int64_t i = 0; value->lists && i < value->count; i++) check_metadata(value->lists[i]);
}

static inline uint64_t bytes_allocated(void) {
    kn_stats stats = {.size = sizeof stats};
    REQUIRE(kn_device_stats(NULL, &stats) == KN_OK);
    return stats.allocated_bytes;
}

/* `check` gets each tensor that loads. */
static inline void check_archive(kn_scope *s, const char *path,
                                 void (*check)(kn_scope *, const char *, kn_array *)) {
    kn_archive *archive = NULL;
    const kn_status status = kn_archive_open(path, &archive);
    REQUIRE(status == KN_OK || (status != KN_ERROR_MEMORY && !archive && is_plain(kn_last_error())));
    for (int i = 0; kn_archive_key(archive, i); i++)
        check_metadata(kn_archive_metadata(archive, kn_archive_key(archive, i)));
    for (int i = 0; i < kn_archive_count(archive); i++) {
        const uint64_t before = bytes_allocated();
        kn_array *x = kn_archive_load(s, NULL, archive, kn_archive_name(archive, i));
        const char *message = kn_array_message(x);
        if (kn_array_status(x) == KN_OK) check(s, kn_archive_name(archive, i), x);
        else if (!strstr(message, ": member '")) /* a .npz file's may fail as it is unpacked */
            REQUIRE(kn_array_status(x) != KN_ERROR_MEMORY && strstr(message, ": tensor '") &&
                    is_plain(message) && bytes_allocated() == before);
    }
    kn_archive_close(archive);
}

#endif
