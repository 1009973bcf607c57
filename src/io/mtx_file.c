/* Reading a Matrix Market file's text into memory. */
#include "io/mtx_file.h"

#include "base/thread.h"
#include "base/util.h"
#include "io/mtx_text.h"
#include "io/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BANNER_BYTES = 4096, PART_BYTES = 2 << 20 };

typedef struct contents {
    char *text;
    size_t size, capacity; /* there is room for the padding beyond both */
    int descriptor;
    atomic_int error;
} contents;

static void read_part(void *context, int64_t part) {
    contents *file = context;
    const int64_t end = min_i64((part + 1) * PART_BYTES, (int64_t)file->size);
    for (int64_t at = part * PART_BYTES, count; at < end && !file->error; at += count) {
        count = TEMP_FAILURE_RETRY(pread(file->descriptor, file->text + at, (size_t)(end - at), at));
        if (count <= 0) file->error = count ? errno : ENODATA;
    }
}

/* Mapping it would be a little faster, but would crash the process if the file shrank meanwhile. */
static kn_status read_plain(contents *file, int threads) {
    free(file->text);
    file->text = staging_memory(file->size + DECIMAL_PADDING);
    if (!file->text) return FAIL_HOST_MEMORY();
    share_among_threads(threads, divide_up((int64_t)file->size, PART_BYTES), read_part, file);
    memset(file->text + file->size, 0, DECIMAL_PADDING);
    return file->error ? FAIL(KN_ERROR_IO, "%s", strerror(file->error)) : KN_OK;
}

static kn_status stream_status(gzFile stream) {
    int code = Z_OK;
    const char *message = gzerror(stream, &code), *cause = strstr(message, ": ");
    if (code == Z_OK || code == Z_MEM_ERROR) return code == Z_OK ? KN_OK : FAIL_HOST_MEMORY();
    if (cause) message = cause + 2; /* after zlib's name for the descriptor */
    return code == Z_ERRNO ? FAIL(KN_ERROR_IO, "%s", message)
                           : FAIL(KN_ERROR_FORMAT, "the gzip data is damaged: %s", message);
}

/* Reads on to the end, or until the text has `most` bytes. */
static kn_status read_stream(contents *file, gzFile stream, size_t most) {
    for (int count = 1; count > 0 && file->size < most;) {
        if (file->size == file->capacity) {
            file->capacity = (size_t)min_i64(2 * (int64_t)file->capacity + PART_BYTES, (int64_t)most);
            char *grown = realloc(file->text, file->capacity + DECIMAL_PADDING);
            if (!grown) return FAIL_HOST_MEMORY();
            file->text = grown;
        }
        count = gzread(stream, file->text + file->size,
                       (unsigned)min_i64(PART_BYTES, (int64_t)(file->capacity - file->size)));
        file->size += (size_t)max_i64(count, 0);
        memset(file->text + file->size, 0, DECIMAL_PADDING);
    }
    return stream_status(stream);
}

/* The banner is checked first, so that a file of another kind is refused unread, even if it has no end. */
static kn_status read_contents(contents *file, gzFile stream, mtx_means means) {
    TRY(read_stream(file, stream, BANNER_BYTES));
    if (file->size < BANNER_BYTES) return KN_OK;
    TRY(mtx_check_banner(file->text, file->text + file->size));
    const size_t most = means.memory / 2;
    struct stat facts;
    const bool is_plain = fstat(file->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) &&
                          gzdirect(stream) && facts.st_size >= BANNER_BYTES; /* some file systems say 0 */
    if (is_plain) file->size = (size_t)facts.st_size;
    else TRY(read_stream(file, stream, most + 1));
    if (file->size > most)
        return FAIL(KN_ERROR_MEMORY, "the text takes more than half of the CPU's memory limit, %zu bytes",
                    means.memory);
    return is_plain ? read_plain(file, means.threads) : KN_OK;
}

kn_status mtx_read_file(const char *path, mtx_means means, char **text, size_t *size) {
    contents file = {.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (file.descriptor < 0) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    gzFile stream = gzdopen(file.descriptor, "rb");
    if (!stream) return close(file.descriptor), FAIL_HOST_MEMORY();
    const kn_status status = read_contents(&file, stream, means);
    gzclose(stream);
    *text = file.text, *size = file.size;
    return status;
}
