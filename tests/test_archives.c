/* Loading and saving .safetensors files and their indexes, and loading .gguf files. */
#include "files.h"

#define NAMES(...) KN_LIST(const char *, __VA_ARGS__)
#define ARRAYS(...) KN_ITEMS(kn_array *, __VA_ARGS__)
#define ENTRY(name, type, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" type "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

static const char *safetensors_path(const char *name) {
    if (kn_safetensors_available() != KN_OK) skip_because("%s", kn_last_error());
    return scratch_path(name);
}

static kn_array *tensor_of(const char *path, const char *name) {
    kn_archive *archive = NULL;
    assert_ok(kn_archive_open(path, &archive));
    kn_array *x = kn_archive_load(s, NULL, archive, name);
    kn_archive_close(archive);
    return x;
}

static void assert_refused(const char *path, const char *name, kn_status status, const char *fragment) {
    describe_case("%s", name);
    const kn_stats before = stats_now();
    kn_array *x = tensor_of(path, name);
    assert_fails(x, status, scratch_text("tensor '%s': ", name));
    assert_fails(x, status, fragment);
    assert_int_equal(RISE(before, allocated_bytes), 0);
}

static void assert_does_not_open(const char *path, kn_status status, const char *fragment) {
    kn_archive *archive = NULL;
    assert_status(kn_archive_open(path, &archive), status, fragment);
    assert_null(archive);
}

/* A file that is built a piece at a time. */
typedef struct draft {
    size_t size;
    char bytes[4096];
} draft;

static void put_number(draft *d, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++) d->bytes[d->size++] = (char)(number >> 8 * i);
}

static void put_string(draft *d, const char *chars) {
    put_number(d, strlen(chars), 8);
    while (*chars) d->bytes[d->size++] = *chars++;
}

/* The data is the bytes 0, 1, 2 and so on. */
static const char *saved(draft *d, const char *path, int data_bytes) {
    for (int i = 0; i < data_bytes; i++) put_number(d, (uint64_t)i, 1);
    write_file(path, d->bytes, d->size);
    return path;
}

static const char *with_header(const char *header, int data_bytes) {
    draft d = {0};
    put_string(&d, header);
    return saved(&d, safetensors_path("x.safetensors"), data_bytes);
}

TEST(every_type_comes_back_with_the_metadata) {
    const char *path = safetensors_path("x.safetensors"), *names[KN_COMPLEX64];
    kn_array *arrays[KN_COMPLEX64];
    for (int i = 0; i < KN_COMPLEX64; i++)
        names[i] = kn_dtype_name((kn_dtype)(i + 1)),
        arrays[i] = counting((kn_dtype)(i + 1), KN_INTS(3, i % 4));
    const char *metadata[] = {"größe", "\"1\"\n", NULL};
    assert_ok(
        kn_save_safetensors(path, KN_COMPLEX64, names, arrays, KN_SAVE_SAFETENSORS(.metadata = metadata)));
    kn_archive *archive = NULL;
    assert_ok(kn_archive_open(path, &archive));
    assert_int_equal(kn_archive_count(archive), KN_COMPLEX64);
    for (int i = 0; i < KN_COMPLEX64; i++) {
        assert_string_equal(kn_archive_name(archive, i), names[i]);
        assert_same(kn_archive_load(s, NULL, archive, names[i]), arrays[i]);
    }
    assert_string_equal(kn_archive_key(archive, 0), metadata[0]);
    assert_string_equal(kn_archive_metadata(archive, metadata[0])->texts[0], metadata[1]);
    assert_null(kn_archive_key(archive, 1));
    assert_null(kn_archive_metadata(archive, "absent"));
    assert_fails(kn_archive_load(s, NULL, archive, "absent"), KN_ERROR_VALUE, "no such tensor");
    assert_int_equal(kn_quantized_status(kn_archive_load_quantized(s, NULL, archive, "int8")), KN_ERROR_TYPE);
    kn_archive_close(archive);
}

TEST(a_bad_tensor_fails_alone_before_allocating) {
    // clang-format off
    const char *path = with_header("{"
        ENTRY("good", "U16", "2", "1,5") ","
        ENTRY("wide", "U8", "8", "8,16") ","
        ENTRY("inner", "U8", "1", "9,10") ","
        ENTRY("later", "U8", "2", "15,17") ","
        ENTRY("foreign", "F4", "2", "17,18") ","
        ENTRY("short", "U8", "3", "18,21") ","
        ENTRY("oversized", "F32", "1000000,1000000", "0,4") ","
        ENTRY("vast", "U8", "4294967296,4294967296", "0,0") ","
        ENTRY("far", "U8", "1", "0,18446744073709551615") ","
        ENTRY("backward", "U8", "1", "1,0") ","
        ENTRY("negative", "U8", "-1", "0,1") ","
        ENTRY("deep", "U8", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "0,1") ",\"number\":3}", 20);
    // clang-format on
    assert_values(tensor_of(path, "good"), 0x201, 0x403);
    assert_refused(path, "wide", KN_ERROR_FORMAT, "overlap those of 'inner'");
    assert_refused(path, "inner", KN_ERROR_FORMAT, "overlap those of 'wide'");
    assert_refused(path, "later", KN_ERROR_FORMAT, "overlap those of 'wide'");
    assert_refused(path, "foreign", KN_ERROR_TYPE, "the type F4 is not supported");
    assert_refused(path, "short", KN_ERROR_FORMAT, "cut short");
    assert_refused(path, "oversized", KN_ERROR_FORMAT, "takes 4000000000000 bytes");
    assert_refused(path, "vast", KN_ERROR_FORMAT, "too many elements");
    assert_refused(path, "far", KN_ERROR_FORMAT, "whole numbers");
    assert_refused(path, "backward", KN_ERROR_FORMAT, "a start and an end");
    assert_refused(path, "negative", KN_ERROR_FORMAT, "whole numbers");
    assert_refused(path, "deep", KN_ERROR_FORMAT, "at most 16");
    assert_refused(path, "number", KN_ERROR_FORMAT, "data_offsets");
}

TEST(other_files_do_not_open) {
    assert_does_not_open(with_header("{\"a\":{},\"a\":{}}", 0), KN_ERROR_FORMAT, "duplicate");
    assert_does_not_open(with_header("[]", 0), KN_ERROR_FORMAT, "not a JSON object");
    const char *path = with_header("{\"a\":{}}", 0);
    assert_int_equal(truncate(path, 12), 0);
    assert_does_not_open(path, KN_ERROR_FORMAT, "cut short in its header");
    write_file(path, "\1\0\0\0\0\0\0\1{}", 10);
    assert_does_not_open(path, KN_ERROR_FORMAT, "the limit is 33554432");
    write_file(path, "version https://git-lfs", 23);
    assert_does_not_open(path, KN_ERROR_FORMAT, "git lfs pull");
    write_file(path, "a word: {}", 10);
    assert_does_not_open(path, KN_ERROR_FORMAT, "it is not a .npy");
    write_file(path, "{\"layers\": 2}", 13);
    assert_does_not_open(path, KN_ERROR_FORMAT, "weight_map");
    assert_int_equal(unlink(path), 0);
    assert_does_not_open(path, KN_ERROR_IO, "No such file");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_does_not_open(path, KN_ERROR_IO, "not a regular file");
    assert_fails(kn_archive_load(s, NULL, NULL, "a"), KN_ERROR_VALUE, "NULL");
}

TEST(an_array_does_not_depend_on_its_file) {
    const char *path = safetensors_path("x.safetensors");
    kn_array *x = counting(KN_INT32, KN_INTS(5000));
    assert_ok(kn_save_safetensors(path, NAMES("x"), ARRAYS(x), NULL));
    kn_archive *old = NULL, *fresh = NULL;
    assert_ok(kn_archive_open(path, &old));
    assert_ok(kn_save_safetensors(path, NAMES("x"), ARRAYS(x), NULL));
    assert_ok(kn_archive_open(path, &fresh));
    kn_array *loaded = kn_archive_load(s, NULL, fresh, "x");
    write_file(path, "gone", 4);
    assert_same(loaded, x);
    assert_same(kn_archive_load(s, NULL, old, "x"), x);
    assert_fails(kn_archive_load(s, NULL, fresh, "x"), KN_ERROR_IO, "changed since it was opened");
    kn_archive_close(old);
    kn_archive_close(fresh);
}

TEST(a_failed_save_replaces_no_shard) {
    const char *path = safetensors_path("m.safetensors.index.json");
    const kn_save_safetensors_options *apart = KN_SAVE_SAFETENSORS(.shard_bytes = 1);
    kn_array *x = VECTOR(KN_INT32, 1, 2), *y = VECTOR(KN_INT32, 3, 4),
             *large = counting(KN_INT32, KN_INTS(9000));
    assert_ok(kn_save_safetensors(path, NAMES("a", "b"), ARRAYS(x, x), apart));
    const rlim_t usual = limit_file_size(10000);
    const kn_status status = kn_save_safetensors(path, NAMES("a", "b"), ARRAYS(y, large), apart);
    limit_file_size(usual);
    assert_status(status, KN_ERROR_IO, "File too large");
    assert_status(kn_save_safetensors(path, NAMES("a", "b"), ARRAYS(y, kn_take(s, x, x, 0)), apart),
                  KN_ERROR_INDEX, "out of range");
    assert_status(kn_save_safetensors(path, NAMES("a", "a"), ARRAYS(y, y), apart), KN_ERROR_VALUE, "twice");
    assert_status(kn_save_safetensors(path, NAMES("\xff"), ARRAYS(y), NULL), KN_ERROR_VALUE, "UTF-8");
    assert_status(kn_save_safetensors(path, NAMES("__metadata__"), ARRAYS(y), NULL), KN_ERROR_VALUE,
                  "name 0");
    assert_status(kn_save_safetensors(path, NAMES("z"), ARRAYS(VECTOR(KN_COMPLEX128, 1)), NULL),
                  KN_ERROR_TYPE, "tensor 'z'");
    assert_status(kn_save_safetensors(scratch_path("m"), NAMES("a"), ARRAYS(y), apart), KN_ERROR_VALUE,
                  "index");
    kn_array *vast = kn_zeros(s, NULL, KN_INT8, KN_INTS(0, INT64_C(1) << 53));
    assert_status(kn_save_safetensors(path, NAMES("z"), ARRAYS(vast), NULL), KN_ERROR_VALUE, "2^53");
    assert_values(tensor_of(path, "a"), 1, 2);
    assert_values(tensor_of(scratch_path("m-00002-of-00002.safetensors"), "b"), 1, 2);
    assert_int_equal(scratch_file_count(), 3);
}

TEST(a_bad_shard_fails_alone) {
    with_header("{" ENTRY("good", "U8", "2", "0,2") "," ENTRY("short", "U8", "2", "2,4") "}", 3);
    const char *
        path = scratch_path("index"),
       *index = "\xef\xbb\xbf\r\n{\"weight_map\": {\"good\": \"x.safetensors\", \"short\": \"x.safetensors\","
                "\"lost\": \"x.safetensors\", \"absent\": \"y\", \"above\": \"../x\", \"self\": \"index\"}}";
    write_file(path, index, strlen(index));
    assert_values(tensor_of(path, "good"), 0, 1);
    assert_refused(path, "short", KN_ERROR_FORMAT, "shard 'x.safetensors': the file is cut short");
    assert_refused(path, "lost", KN_ERROR_FORMAT, "does not have it");
    assert_refused(path, "absent", KN_ERROR_IO, "shard 'y': No such file");
    assert_refused(path, "above", KN_ERROR_FORMAT, "outside");
    assert_refused(path, "self", KN_ERROR_FORMAT, "the limit");
}

static draft gguf_start(uint64_t version, uint64_t tensors, uint64_t keys) {
    draft d = {4, "GGUF"};
    put_number(&d, version, 4), put_number(&d, tensors, 8), put_number(&d, keys, 8);
    return d;
}

static void put_matrix(draft *d, const char *name, uint64_t rows, uint64_t columns, uint64_t type,
                       uint64_t offset) {
    put_string(d, name), put_number(d, 2, 4), put_number(d, columns, 8), put_number(d, rows, 8);
    put_number(d, type, 4), put_number(d, offset, 8);
}

TEST(gguf_tensors_load_or_fail_alone) {
    enum { F32 = 0, Q5_K = 13, I8 = 24, INT16_VALUE = 3 };
    draft d = gguf_start(3, 9, 1);
    put_string(&d, "depth"), put_number(&d, INT16_VALUE, 4), put_number(&d, (uint64_t)-2, 2);
    put_matrix(&d, "packed", 1, 32, KN_Q8_0, 0);
    put_matrix(&d, "plain", 2, 3, I8, 64);
    put_matrix(&d, "first", 1, 33, I8, 96);
    put_matrix(&d, "second", 1, 1, I8, 128);
    put_matrix(&d, "foreign", 1, 256, Q5_K, 160);
    put_matrix(&d, "oversized", 1 << 20, 1 << 20, F32, 0);
    put_matrix(&d, "vast", 2, UINT64_MAX, F32, 0);
    put_matrix(&d, "ragged", 32, 1, KN_Q4_0, 0);
    put_matrix(&d, "misplaced", 1, 1, I8, 65);
    d.size += -d.size % 32;
    const char *path = saved(&d, scratch_path("x.gguf"), 200);
    assert_same(tensor_of(path, "plain"), array_of(KN_INT8, KN_INTS(2, 3), VALUES(64, 65, 66, 67, 68, 69)));
    assert_refused(path, "first", KN_ERROR_FORMAT, "overlap those of 'second'");
    assert_refused(path, "second", KN_ERROR_FORMAT, "overlap those of 'first'");
    assert_refused(path, "foreign", KN_ERROR_TYPE, "13 (Q5_K) is not supported");
    assert_refused(path, "oversized", KN_ERROR_FORMAT, "cut short");
    assert_refused(path, "vast", KN_ERROR_FORMAT, "too many elements");
    assert_refused(path, "ragged", KN_ERROR_FORMAT, "multiple of 32");
    assert_refused(path, "misplaced", KN_ERROR_FORMAT, "offset 65");

    kn_archive *archive = NULL;
    assert_ok(kn_archive_open(path, &archive));
    assert_int_equal(kn_archive_metadata(archive, "depth")->integers[0], -2);
    assert_int_equal(kn_archive_quantization(archive, "packed"), KN_Q8_0);
    kn_quantized *w = kn_archive_load_quantized(s, NULL, archive, "packed");
    kn_archive_close(archive);
    assert_same(kn_quantized_bytes(s, w), counting(KN_UINT8, KN_INTS(1, 34)));
    assert_same(tensor_of(path, "packed"), kn_dequantize(s, w));
    assert_true(doubles_of(kn_dequantize(s, w))[31] == 33 * 0x1p-16);
}

TEST(a_gguf_header_is_checked_before_memory_is_taken) {
    enum { STRING = 8, LIST = 9 };
    const char *path = scratch_path("x.gguf");
    draft d = gguf_start(1, 0, 0);
    assert_does_not_open(saved(&d, path, 0), KN_ERROR_FORMAT, "version 1");
    d = gguf_start(3 << 24, 0, 0);
    assert_does_not_open(saved(&d, path, 0), KN_ERROR_FORMAT, "big-endian");
    d = gguf_start(3, UINT64_MAX, 0);
    assert_does_not_open(saved(&d, path, 0), KN_ERROR_FORMAT, "the limits");
    d = gguf_start(3, 1, 0), put_string(&d, "w");
    assert_does_not_open(saved(&d, path, 3), KN_ERROR_FORMAT, "tensor 'w': the file is cut short");
    d = gguf_start(3, 2, 0), put_matrix(&d, "w", 1, 1, 0, 0), put_matrix(&d, "w", 1, 1, 0, 32);
    assert_does_not_open(saved(&d, path, 0), KN_ERROR_FORMAT, "two tensors have the name 'w'");
    d = gguf_start(3, 0, 1), put_string(&d, "k"), put_number(&d, STRING, 4), put_number(&d, UINT64_MAX, 8);
    assert_does_not_open(saved(&d, path, 9), KN_ERROR_FORMAT, "key 'k': the file is cut short");
    d = gguf_start(3, 0, 1), put_string(&d, "k"), put_number(&d, LIST, 4);
    for (int i = 0; i < 10; i++) put_number(&d, LIST, 4), put_number(&d, 1, 8);
    assert_does_not_open(saved(&d, path, 0), KN_ERROR_FORMAT, "8 deep");
    d = gguf_start(3, 0, 1), put_string(&d, "general.alignment"), put_number(&d, 0, 4), put_number(&d, 0, 1);
    assert_does_not_open(saved(&d, path, 0), KN_ERROR_FORMAT, "power of two");
}
