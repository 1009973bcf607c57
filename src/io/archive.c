/* The lists of an archive's members and metadata. */
#include "io/archive.h"

#include "base/list.h"
#include "io/libzip.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct owned_block {
    struct owned_block *next;
    uint64_t memory[];
} owned_block;

void *archive_allocate(kn_archive *archive, size_t size) {
    owned_block *block = calloc(1, sizeof *block + size);
    if (!block) return (void)FAIL_HOST_MEMORY(), NULL;
    block->next = archive->blocks, archive->blocks = block;
    return block->memory;
}

char *archive_copy(kn_archive *archive, const char *chars, size_t length) {
    char *copy = archive_allocate(archive, length + 1);
    return copy ? memcpy(copy, chars, length) : NULL;
}

quotation quotation_of(const char *chars) {
    quotation q = {{0}};
    for (size_t i = 0; chars[i] && i + 1 < sizeof q.chars; i++)
        q.chars[i] = (char)((unsigned char)chars[i] < ' ' || chars[i] == '\x7f' ? '.' : chars[i]);
    return q;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

kn_status directory_add(directory *d, void *item) {
    TRY(RESERVE(d->items, d->capacity, d->count + 1));
    void **found = tsearch(item, &d->tree, compare_names);
    if (!found) return FAIL_HOST_MEMORY();
    *found = d->items[d->count++] = item;
    return KN_OK;
}

void *directory_find(const directory *d, const char *name) {
    void *const *found = name ? tfind(&name, &d->tree, compare_names) : NULL;
    return found ? *found : NULL;
}

static const char *name_at(const directory *d, int position) {
    return position >= 0 && (size_t)position < d->count ? *(const char **)d->items[position] : NULL;
}

static void leave_item(void *item) { (void)item; }
static void directory_free(directory *d) { tdestroy(d->tree, leave_item), free(d->items); }

/* A pipe would block an ordinary open. */
static kn_status open_file(kn_archive *archive, const char *path) {
    if (!(archive->path = archive_copy(archive, path, strlen(path)))) return KN_ERROR_MEMORY;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    if (!(archive->stream = fdopen(descriptor, "rb"))) return close(descriptor), FAIL_HOST_MEMORY();
    if (fstat(descriptor, &archive->facts) != 0) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    if (!S_ISREG(archive->facts.st_mode)) return FAIL(KN_ERROR_IO, "it is not a regular file");
    return archive->facts.st_size ? KN_OK : FAIL(KN_ERROR_FORMAT, "the file is empty");
}

kn_status archive_open(const char *path, kn_status (*list)(kn_archive *), kn_archive **out) {
    kn_archive *archive = calloc(1, sizeof *archive);
    kn_status status = archive ? open_file(archive, path) : FAIL_HOST_MEMORY();
    if (status == KN_OK) status = list(archive);
    if (status == KN_OK) *out = archive;
    else kn_archive_close(archive);
    return status;
}

void kn_archive_close(kn_archive *archive) {
    if (!archive) return;
    if (archive->zip) libzip.zip_discard(archive->zip);
    if (archive->stream) fclose(archive->stream);
    for (size_t i = 0; i < archive->shards.count; i++)
        kn_archive_close(((shard *)archive->shards.items[i])->file);
    directory_free(&archive->members), directory_free(&archive->metadata), directory_free(&archive->shards);
    for (owned_block *block = archive->blocks, *next; block; block = next) next = block->next, free(block);
    free(archive);
}

kn_status archive_read(kn_archive *archive, void *data, size_t size, const char *part) {
    if (fread(data, 1, size, archive->stream) == size) return KN_OK;
    if (ferror(archive->stream)) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    return FAIL(KN_ERROR_FORMAT, "the file is cut short in its %s", part);
}

kn_status archive_add_tensor(kn_archive *archive, const char *name, member **out) {
    if (archive->members.count == MOST_TENSORS)
        return FAIL(KN_ERROR_FORMAT, "it has more than %d tensors, which is the limit", MOST_TENSORS);
    if (directory_find(&archive->members, name))
        return FAIL(KN_ERROR_FORMAT, "two tensors have the name '%s'", QUOTABLE(name));
    if (!(*out = archive_allocate(archive, sizeof **out))) return KN_ERROR_MEMORY;
    (*out)->name = name, (*out)->file = archive;
    return directory_add(&archive->members, *out);
}

kn_status archive_add_metadata(kn_archive *archive, kn_metadata *value) {
    if (archive->metadata.count == MOST_KEYS)
        return FAIL(KN_ERROR_FORMAT, "its metadata has more than %d keys, which is the limit", MOST_KEYS);
    if (directory_find(&archive->metadata, value->key))
        return FAIL(KN_ERROR_FORMAT, "its metadata has the key '%s' twice", QUOTABLE(value->key));
    return directory_add(&archive->metadata, value);
}

kn_status member_note(kn_archive *archive, member *m, kn_status status) {
    if (status == KN_OK || m->status != KN_OK) return KN_OK;
    m->status = status, m->failure = archive_copy(archive, kn_last_error(), strlen(kn_last_error()));
    return m->failure ? KN_OK : KN_ERROR_MEMORY;
}

static int compare_starts(const void *a, const void *b) {
    const member *first = *(member *const *)a, *second = *(member *const *)b;
    return (first->start > second->start) - (first->start < second->start);
}

static kn_status note_overlap(kn_archive *archive, member *m, const member *other) {
    return member_note(archive, m,
                       FAIL(KN_ERROR_FORMAT, "its bytes overlap those of '%s'", QUOTABLE(other->name)));
}

kn_status archive_place_tensors(kn_archive *archive, uint64_t data_start) {
    const uint64_t file_size = (uint64_t)archive->facts.st_size,
                   room = file_size > data_start ? file_size - data_start : 0;
    member **inside = archive_allocate(archive, archive->members.count * sizeof(member *));
    if (!inside) return KN_ERROR_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < archive->members.count; i++) {
        member *m = archive->members.items[i];
        if (!m->size) continue;
        if (m->start <= room && m->size <= room - m->start) m->start += data_start, inside[count++] = m;
        else
            TRY(member_note(archive, m,
                            FAIL(KN_ERROR_FORMAT,
                                 "the file is cut short: it takes %" PRIu64 " bytes from offset %" PRIu64
                                 ", but the data has only %" PRIu64,
                                 m->size, m->start, room)));
    }
    qsort(inside, count, sizeof(member *), compare_starts);
    /* Which of two is right cannot be told, so both fail. */
    for (size_t i = 1, furthest = 0; i < count; i++) {
        member *m = inside[i], *earlier = inside[furthest];
        if (m->start < earlier->start + earlier->size) {
            TRY(note_overlap(archive, m, earlier));
            TRY(note_overlap(archive, earlier, m));
        }
        if (m->start + m->size > earlier->start + earlier->size) furthest = i;
    }
    return KN_OK;
}

int kn_archive_count(const kn_archive *archive) { return archive ? (int)archive->members.count : 0; }

const char *kn_archive_name(const kn_archive *archive, int position) {
    return archive ? name_at(&archive->members, position) : NULL;
}

kn_quantization kn_archive_quantization(const kn_archive *archive, const char *name) {
    const member *m = archive ? directory_find(&archive->members, name) : NULL;
    return m ? m->quantization : KN_NOT_QUANTIZED;
}

const char *kn_archive_key(const kn_archive *archive, int position) {
    return archive ? name_at(&archive->metadata, position) : NULL;
}

const kn_metadata *kn_archive_metadata(const kn_archive *archive, const char *key) {
    return archive ? directory_find(&archive->metadata, key) : NULL;
}
