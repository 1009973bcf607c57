/* A file of named arrays. Each format's reader lists its members and its metadata here. */
#ifndef KILN_IO_ARCHIVE_H
#define KILN_IO_ARCHIVE_H

#include "io/npy.h"

#include <kiln/archive.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MOST_TENSORS = 1 << 20, MOST_KEYS = 1 << 16 };

/* Items in the order that they were added. Each begins with a pointer to its name. */
typedef struct directory {
    void **items, *tree;
    size_t count, capacity;
} directory;

typedef struct member {
    const char *name;
    kn_status status; /* with `failure`, why it cannot be loaded */
    const char *failure;
    kn_quantization quantization;
    kn_dtype dtype; /* with `shape`, of the elements in the file: bytes, if it is quantised */
    shape shape;
    const kn_archive *file; /* the archive, or one of its shards */
    uint64_t start, size;   /* of its bytes there. In a .npz file: its index, and the most it can unpack to */
    int compression;
} member;

/* A file that an index names. */
typedef struct shard {
    const char *name;
    kn_archive *file; /* NULL if it could not be opened, and then the rest says why */
    kn_status status;
    const char *failure;
} shard;

struct kn_archive {
    const char *path;
    FILE *stream;
    struct stat facts; /* when it was opened */
    struct libzip_archive *zip;
    directory members, metadata, shards;
    struct owned_block *blocks;
};

/* archive.c */
/* Opens the file, and has `list` read its contents. */
kn_status archive_open(const char *path, kn_status (*list)(kn_archive *), kn_archive **out);
/* Zeroed memory that lasts as long as the archive, or NULL with the failure recorded. */
void *archive_allocate(kn_archive *archive, size_t size);
char *archive_copy(kn_archive *archive, const char *chars, size_t length);
/* Reads on from the stream's position. `part` names what is being read, in a failure. */
kn_status archive_read(kn_archive *archive, void *data, size_t size, const char *part);

/* Of two items with one name, the later is found. */
kn_status directory_add(directory *d, void *item);
void *directory_find(const directory *d, const char *name);

/* The name must last as long as the archive. */
kn_status archive_add_tensor(kn_archive *archive, const char *name, member **out);
kn_status archive_add_metadata(kn_archive *archive, kn_metadata *value);
/* If the status is a failure, which has just been recorded, it is kept for whoever loads this member. */
kn_status member_note(kn_archive *archive, member *m, kn_status status);
/* Makes the members' starts count from the file's, and fails those that pass its end or overlap. */
kn_status archive_place_tensors(kn_archive *archive, uint64_t data_start);

/* archive_load.c. Runs `load` with the member's name at the head of any failure. */
typedef node *member_loader(call *c, kn_device *device, const kn_archive *archive, const member *m,
                            void *context);
node *load_member(call *c, kn_device *device, const kn_archive *archive, const char *name,
                  member_loader *load, void *context);

/* The formats. */
kn_status npz_list(kn_archive *archive);
kn_status gguf_list(kn_archive *archive);
kn_status safetensors_list(kn_archive *archive);
kn_status safetensors_index_list(kn_archive *archive);
/* As an array, or if `tag` is not NULL into that. */
member_loader npz_load_member;

/* A file's text as a message may quote it; valid until the end of the statement. */
typedef struct quotation {
    char chars[200];
} quotation;
quotation quotation_of(const char *chars);
#define QUOTABLE(text) (quotation_of(text).chars)

#endif
