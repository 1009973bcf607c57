/* Files of named arrays: .safetensors, with or without an index of shards, .gguf and .npz.
 *
 * Opening reads only the list of tensors and the metadata. A tensor that is cut short, overlaps another or
 * has an unknown type fails when it is loaded, before any memory is taken for it, and leaves the others
 * readable. Statuses, and the way that a save replaces a file, are as in <kiln/io.h>. */
#ifndef KILN_ARCHIVE_H
#define KILN_ARCHIVE_H

#include <kiln/quantized.h>

/* An open file, used by one thread at a time. */
typedef struct kn_archive kn_archive;

/* Whether Jansson, which .safetensors files need, can be loaded. If not, kn_last_error names the package. */
KN_API kn_status kn_safetensors_available(void);

/* Opens a regular file, whose contents decide its format. On failure *archive is NULL. */
KN_API kn_status kn_archive_open(const char *path, kn_archive **archive);

/* Closes it. What was loaded from it lives on. NULL is allowed. */
KN_API void kn_archive_close(kn_archive *archive);

/* The number of tensors; 0 for NULL. */
KN_API int kn_archive_count(const kn_archive *archive);

/* A tensor's name, in the file's order; NULL past the last. Valid until the archive is closed. */
KN_API const char *kn_archive_name(const kn_archive *archive, int position);

/* Reads one tensor onto a device. The array does not depend on the file afterwards. A quantised tensor gives
 * what kn_dequantize would. A name that the archive lacks is KN_ERROR_VALUE. */
KN_API kn_array *kn_archive_load(kn_scope *scope, kn_device *device, kn_archive *archive, const char *name);

/* The format that a tensor is packed in; KN_NOT_QUANTIZED for any other tensor or name. */
KN_API kn_quantization kn_archive_quantization(const kn_archive *archive, const char *name);

/* Reads a quantised tensor as it is. Any other is KN_ERROR_TYPE. */
KN_API kn_quantized *kn_archive_load_quantized(kn_scope *scope, kn_device *device, kn_archive *archive,
                                               const char *name);

/* One value, or a list. Just one of `integers`, `reals`, `texts` and `lists` is not NULL, and has `count`
 * items. It belongs to the archive. */
typedef struct kn_metadata {
    const char *key; /* NULL in an inner list */
    bool is_list;
    int64_t count;
    kn_dtype dtype;          /* that numbers have in the file; otherwise KN_DEFAULT_DTYPE */
    const int64_t *integers; /* bools too; cast them if the type is KN_UINT64 */
    const double *reals;
    const char *const *texts; /* each has a terminator, and may hold other zeros */
    const size_t *lengths;    /* of the texts, in bytes */
    const struct kn_metadata *const *lists;
} kn_metadata;

/* A key of the metadata, in the file's order; NULL past the last. */
KN_API const char *kn_archive_key(const kn_archive *archive, int position);

/* The value of a key, or NULL if there is none. */
KN_API const kn_metadata *kn_archive_metadata(const kn_archive *archive, const char *key);

typedef struct kn_save_safetensors_options {
    size_t size KN_ZERO;
    const char *const *metadata KN_ZERO; /* keys and their texts by turns, and then NULL */
    uint64_t shard_bytes KN_ZERO; /* the most data in a shard that has several tensors; the default is 5 GB */
} kn_save_safetensors_options;
#define KN_SAVE_SAFETENSORS(...) KN_OPTIONS(kn_save_safetensors_options, __VA_ARGS__)

/* Evaluates the arrays, one at a time, and writes them under distinct names in UTF-8. The format has every
 * type but complex128. A path such as "model.safetensors.index.json" gets an index, and beside it the shards
 * "model-00001-of-00002.safetensors" and so on. */
KN_API kn_status kn_save_safetensors(const char *path, int count, const char *const *names,
                                     kn_array *const *arrays, const kn_save_safetensors_options *options);

#endif
