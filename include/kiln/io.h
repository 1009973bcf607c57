/* NumPy's .npy and .npz files.
 *
 * Loading takes versions 1.0 to 3.0 of the format, either byte order, and row- or column-major data. A file
 * that cannot be read is KN_ERROR_IO, a malformed or truncated one KN_ERROR_FORMAT, and one of objects,
 * strings, dates or records KN_ERROR_TYPE.
 *
 * Saving replaces a file atomically: after a failure or a crash, the old one is intact. The file keeps its
 * permissions, and a symbolic link is written through. NumPy has no bfloat16 or float8, so such an array is
 * saved as float32, which holds every value exactly. */
#ifndef KILN_IO_H
#define KILN_IO_H

#include <kiln/base.h>

/* Reads a .npy file onto a device. The array does not depend on the file afterwards. */
KN_API kn_array *kn_load_npy(kn_scope *scope, kn_device *device, const char *path);

/* Evaluates x and writes it to exactly this path. A pipe, a device or /dev/stdout is written to directly. */
KN_API kn_status kn_save_npy(const char *path, kn_array *x);

/* An open .npz file, used by one thread at a time. */
typedef struct kn_npz kn_npz;

/* Whether libzip, which .npz files need, can be loaded. If not, kn_last_error names the package. */
KN_API kn_status kn_npz_available(void);

/* Opens a .npz file, stored or deflated. On failure *archive is NULL. */
KN_API kn_status kn_npz_open(const char *path, kn_npz **archive);

/* The number of members; 0 for NULL. */
KN_API int kn_npz_count(const kn_npz *archive);

/* A member's name, in UTF-8 and without ".npy"; NULL past the last. Valid until the archive is closed. */
KN_API const char *kn_npz_name(const kn_npz *archive, int position);

/* Reads one member onto a device. A failure leaves the other members readable. A name that the archive lacks
 * is KN_ERROR_VALUE. */
KN_API kn_array *kn_npz_load(kn_scope *scope, kn_device *device, kn_npz *archive, const char *name);

/* Closes the file. Arrays loaded from it live on. NULL is allowed. */
KN_API void kn_npz_close(kn_npz *archive);

typedef struct kn_save_npz_options {
    size_t size KN_ZERO;
    bool compressed KN_ZERO; /* deflate, as numpy.savez_compressed does */
} kn_save_npz_options;
#define KN_SAVE_NPZ(...) KN_OPTIONS(kn_save_npz_options, __VA_ARGS__)

/* Evaluates the arrays and writes them to one file, under distinct names in UTF-8. */
KN_API kn_status kn_save_npz(const char *path, int count, const char *const *names, kn_array *const *arrays,
                             const kn_save_npz_options *options);

#endif
