/* Opening an archive of any format, and loading its members.
 *
 * A tensor is read straight into its array's memory. A mapping would take no less, and would let whoever
 * overwrites or truncates the file change an array, or end the process with SIGBUS. */
#include "io/archive.h"

#include "base/text.h"
#include "io/npy_header.h"
#include "quantized/quantized.h"

static bool starts_with(const char *chars, const char *start) {
    return strncmp(chars, start, strlen(start)) == 0;
}

static bool is_text(const char *chars, size_t count) {
    while (count && *chars >= '\t' && *chars <= '~') chars++, count--;
    return !count;
}

/* A .safetensors file has no mark: it begins with a length, which may look like "PK" or "{" but has zeros. */
static kn_status list_any(kn_archive *archive) {
    char head[64] = "";
    const size_t size = fread(head, 1, sizeof head - 1, archive->stream);
    if (ferror(archive->stream)) return FAIL(KN_ERROR_IO, "it cannot be read");
    rewind(archive->stream);
    const char *written = past_byte_order_mark(head), *first = written + strspn(written, " \t\r\n");
    if (starts_with(head, "GGUF")) return gguf_list(archive);
    if (starts_with(head, "PK\3\4") || starts_with(head, "PK\5\6")) return npz_list(archive);
    if (strlen(head) == size && *first == '{') return safetensors_index_list(archive);
    if (starts_with(head, NPY_MAGIC))
        return FAIL(KN_ERROR_FORMAT, "it is a .npy file, whose array has no name");
    if (starts_with(head, "version https://git-lfs"))
        return FAIL(KN_ERROR_FORMAT, "it is only Git LFS's pointer to the file; run 'git lfs pull'");
    if (!is_text(head, 8) && (head[8] == '{' || memcmp(head + 4, "\0\0\0", 4) == 0))
        return safetensors_list(archive);
    return FAIL(KN_ERROR_FORMAT, "it is not a .npy, .npz, .safetensors or .gguf file, or an index in UTF-8");
}

kn_status kn_archive_open(const char *path, kn_archive **archive) {
    if (archive) *archive = NULL;
    if (!path || !archive) return FAIL(KN_ERROR_VALUE, "archive_open: an argument is NULL");
    BEGIN_FILE_CALL(NULL, "archive_open", path);
    call_check(c, archive_open(path, list_any, archive));
    return call_end(c);
}

node *load_member(call *c, kn_device *device, const kn_archive *archive, const char *name,
                  member_loader *load, void *context) {
    if (!archive || !name || c->status != KN_OK) return REFUSE(c, KN_ERROR_VALUE, "an argument is NULL");
    const char *outer = c->name, *noun = archive->zip ? "member" : "tensor";
    char heading[ERROR_MESSAGE_BYTES * 3 / 4];
    snprintf(heading, sizeof heading, "%s: %s '%s'", outer, noun, QUOTABLE(name));
    c->name = heading;
    const member *m = directory_find(&archive->members, name);
    node *n = !m          ? REFUSE(c, KN_ERROR_VALUE, "there is no such %s", noun)
              : m->status ? REFUSE(c, m->status, "%s", m->failure)
                          : load(c, device, archive, m, context);
    c->name = outer;
    return c->status == KN_OK ? n : NULL;
}

/* A file that was renamed over is still the one that was opened, but one that was written to is not. */
static bool is_as_opened(const kn_archive *file) {
    struct stat now;
    return fstat(fileno(file->stream), &now) == 0 && now.st_size == file->facts.st_size &&
           now.st_mtim.tv_sec == file->facts.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == file->facts.st_mtim.tv_nsec;
}

static node *load_stored(call *c, kn_device *device, const member *m) {
    if (!call_device(c, &device)) return NULL;
    const int descriptor = fileno(m->file->stream);
    node *n = is_as_opened(m->file)
                  ? npy_read_elements(c, device, descriptor, (int64_t)m->start, m->dtype, &m->shape)
                  : NULL;
    return n && is_as_opened(m->file) ? n
                                      : REFUSE(c, KN_ERROR_IO, "the file has changed since it was opened");
}

static node *load_values(call *c, kn_device *device, const kn_archive *archive, const member *m,
                         void *context) {
    if (archive->zip) return npz_load_member(c, device, archive, m, context);
    node *n = load_stored(c, device, m);
    return m->quantization ? unpacked(c, block_format_of(m->quantization), n) : n;
}

static node *load_packed(call *c, kn_device *device, const kn_archive *archive, const member *m,
                         void *context) {
    (void)archive, (void)context;
    return m->quantization ? load_stored(c, device, m) : REFUSE(c, KN_ERROR_TYPE, "it is not quantised");
}

kn_array *kn_archive_load(kn_scope *scope, kn_device *device, kn_archive *archive, const char *name) {
    BEGIN_FILE_CALL(scope, "archive_load", archive ? archive->path : "NULL");
    return call_result(c, load_member(c, device, archive, name, load_values, NULL));
}

kn_quantized *kn_archive_load_quantized(kn_scope *scope, kn_device *device, kn_archive *archive,
                                        const char *name) {
    BEGIN_FILE_CALL(scope, "archive_load_quantized", archive ? archive->path : "NULL");
    node *packed = load_member(c, device, archive, name, load_packed, NULL);
    return quantized_result(c, block_format_of(kn_archive_quantization(archive, name)), packed);
}
