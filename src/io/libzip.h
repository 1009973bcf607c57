/* The part of libzip's interface that Kiln uses, declared here so that building does not need libzip. */
#ifndef KILN_IO_LIBZIP_H
#define KILN_IO_LIBZIP_H

#include "base/library.h"

#include <kiln/base.h>
#include <time.h>

typedef struct libzip_archive libzip_archive;
typedef struct libzip_file libzip_file;
typedef struct libzip_source libzip_source;

typedef struct libzip_error {
    int code, system_code;
    char *message;
} libzip_error;

typedef struct libzip_stat {
    uint64_t valid;
    const char *name;
    uint64_t index, size, compressed_size;
    time_t modified;
    uint32_t crc;
    uint16_t compression, encryption;
    uint32_t flags;
} libzip_stat;

typedef int64_t libzip_callback(void *context, void *data, uint64_t size, int command);

enum { LIBZIP_CREATE = 1, LIBZIP_TRUNCATE = 8, LIBZIP_READ_ONLY = 16 };
enum { LIBZIP_STORE = 0, LIBZIP_DEFLATE = 8 };
enum { LIBZIP_STAT_HAS_SIZE = 4, LIBZIP_NAME_IS_UTF8 = 2048 };
enum {
    LIBZIP_NO_SUCH_FILE = 9,
    LIBZIP_EXISTS = 10,
    LIBZIP_NO_MEMORY = 14,
    LIBZIP_INVALID = 18,
    LIBZIP_INTERNAL = 20
};
enum { LIBZIP_SYSTEM_CODE_IS_ERRNO = 1 };
enum { LIBZIP_OPEN, LIBZIP_READ, LIBZIP_CLOSE, LIBZIP_STAT, LIBZIP_ERROR, LIBZIP_FREE, LIBZIP_SUPPORTS = 14 };

#define LIBZIP_FUNCTIONS(F)                                                                \
    F(libzip_archive *, zip_open, (const char *, int, int *))                              \
    F(int, zip_close, (libzip_archive *))                                                  \
    F(void, zip_discard, (libzip_archive *))                                               \
    F(int64_t, zip_get_num_entries, (libzip_archive *, uint32_t))                          \
    F(int, zip_stat_index, (libzip_archive *, uint64_t, uint32_t, libzip_stat *))          \
    F(libzip_file *, zip_fopen_index, (libzip_archive *, uint64_t, uint32_t))              \
    F(int64_t, zip_fread, (libzip_file *, void *, uint64_t))                               \
    F(int, zip_fclose, (libzip_file *))                                                    \
    F(libzip_source *, zip_source_function, (libzip_archive *, libzip_callback *, void *)) \
    F(void, zip_source_free, (libzip_source *))                                            \
    F(int64_t, zip_file_add, (libzip_archive *, const char *, libzip_source *, uint32_t))  \
    F(int, zip_set_file_compression, (libzip_archive *, uint64_t, int32_t, uint32_t))      \
    F(libzip_error *, zip_get_error, (libzip_archive *))                                   \
    F(libzip_error *, zip_file_get_error, (libzip_file *))                                 \
    F(void, zip_error_init_with_code, (libzip_error *, int))                               \
    F(int, zip_error_system_type, (const libzip_error *))                                  \
    F(const char *, zip_error_strerror, (libzip_error *))                                  \
    F(void, zip_error_fini, (libzip_error *))

/* Filled in once kn_npz_available has succeeded. */
typedef struct libzip_functions {
#define LIBZIP_POINTER(result, name, parameters) result(*name) parameters;
    LIBZIP_FUNCTIONS(LIBZIP_POINTER)
} libzip_functions;
extern library libzip_library;
extern libzip_functions libzip;

/* Records libzip's failure and gives its status. */
kn_status libzip_failure(libzip_error *error);

kn_status libzip_open(const char *path, int flags, libzip_archive **archive);

#endif
