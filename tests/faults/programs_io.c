/* Programs over files, text and other libraries' memory. */
#include "faults/sweep.h"

#include <kiln/dlpack.h>

PROGRAM(npy_files, ON_MOCK) {
    kn_array *x = kn_matrix_transpose(s, matrix());
    INSIST(kn_save_npy("x.npy", x));
    SHOW(kn_load_npy(s, NULL, "x.npy"));
}

PROGRAM(npz_files, 0) {
    kn_array *x = matrix(), *k = positions();
    INSIST(kn_save_npz("x.npz", 2, KN_ITEMS(const char *, "x", "k"), KN_ITEMS(kn_array *, x, k),
                       KN_SAVE_NPZ(.compressed = true)));
    kn_npz *archive = NULL;
    if (kn_scope_status(s) == KN_OK) INSIST(kn_npz_open("x.npz", &archive));
    if (archive) INSIST(show_array(kn_npz_load(s, NULL, archive, "k")));
    kn_npz_close(archive);
}

PROGRAM(quantized_weights, 0) {
    kn_array *x = kn_broadcast_to(s, kn_reshape(s, positions(), KN_INTS(-1, 1)), KN_INTS(6, 32));
    kn_quantized *w = kn_quantize(s, x, KN_Q4_0);
    SHOW(kn_quantized_matmul(s, kn_quantized_take(s, w, kn_int(s, 0)), w, true));
}

static void show_member(const char *path, const char *name) {
    kn_archive *archive = NULL;
    if (kn_scope_status(s) == KN_OK) INSIST(kn_archive_open(path, &archive));
    if (archive) INSIST(show_array(kn_archive_load(s, NULL, archive, name)));
    kn_archive_close(archive);
}

PROGRAM(sharded_safetensors_files, 0) {
    kn_array *x = matrix(), *k = positions();
    INSIST(kn_save_safetensors(
        "x.safetensors.index.json", 2, KN_ITEMS(const char *, "x", "k"), KN_ITEMS(kn_array *, x, k),
        KN_SAVE_SAFETENSORS(.metadata = KN_ITEMS(const char *, "a", "b", NULL), .shard_bytes = 1)));
    show_member("x.safetensors.index.json", "k");
}

PROGRAM(gguf_files, 0) {
    static const char contents[128] = "GGUF\3\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"
                                      "\1\0\0\0\0\0\0\0k\10\0\0\0\1\0\0\0\0\0\0\0v"
                                      "\1\0\0\0\0\0\0\0w\1\0\0\0\2";
    FILE *file = fopen("w.gguf", "w");
    EXPECT(file && fwrite(contents, sizeof contents, 1, file) == 1);
    if (file) fclose(file);
    show_member("w.gguf", "w");
}

static void save_and_load(const char *path, const kn_save_mtx_options *options) {
    fault_pause(true);
    kn_sparse *a = kn_sparse_from_dense(s, matrix());
    fault_pause(false);
    INSIST(strstr(path, ".npz") ? kn_sparse_save_npz(path, a, NULL) : kn_sparse_save_mtx(path, a, options));
    SHOW(kn_sparse_values(s, kn_sparse_load(s, NULL, path)));
}

PROGRAM(mtx_files, 0) { save_and_load("a.mtx", KN_SAVE_MTX(.symmetry = KN_MTX_SYMMETRIC)); }
PROGRAM(gzipped_mtx_files, 0) { save_and_load("a.mtx.gz", KN_SAVE_MTX(.dense = true)); }
PROGRAM(sparse_npz_files, 0) { save_and_load("a.npz", NULL); }

PROGRAM(mtx_files_with_both_triangles, 0) {
    FILE *file = fopen("b.mtx", "w");
    EXPECT(file &&
           fputs("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 2 0.1\n3 1 1e-320\n", file) >= 0);
    if (file) fclose(file);
    SHOW(kn_sparse_values(s, kn_sparse_load(s, NULL, "b.mtx")));
}

PROGRAM(printing, ON_MOCK) {
    kn_array *x = matrix();
    char text[256] = "";
    INSIST(kn_format(text, sizeof text, NULL, x, KN_PRINT(.threshold = 4, .edge_items = 1)));
    show_bytes(text, sizeof text);
}

PROGRAM(explaining_several_results, ON_MOCK) {
    kn_array *x = matrix();
    kn_formula_result results[2] = {{0}};
    int count = 0;
    char text[1024] = "";
    INSIST(kn_formula_results(s, "x, exp(x) - sum(x)", 1, KN_ITEMS(const char *, "x"), &x, NULL, 2, results,
                              &count));
    INSIST(kn_explain(text, sizeof text, NULL, KN_LIST(kn_array *, x, count ? results[1].array : x), NULL));
    show_bytes(text, sizeof text);
}

static void count_call(void *calls) { ++*(int *)calls; }

/* The deleter runs once, whatever fails. */
PROGRAM(wrapped_memory, 0) {
    double host[4] = {1, 2, 3, 4};
    int calls = 0;
    kn_array *x = kn_wrap(s, KN_FLOAT64, KN_INTS(4), host, KN_WRAP(.deleter = count_call, .context = &calls));
    kn_array *before = kn_negative(s, x);
    INSIST(kn_assign(x, 0, NULL, kn_flip(s, x, 0, NULL)));
    SHOW(before);
    show_bytes(host, sizeof host);
    kn_scope_clear(s);
    INSIST(kn_synchronize(NULL));
    EXPECT(calls == 1);
}

PROGRAM(dlpack, ON_MOCK | ON_GPU | RAW_POINTERS) {
    kn_array *x = kn_negative(s, vector()), *other = kn_copy(s, x);
    struct DLManagedTensorVersioned *tensor = NULL;
    INSIST(kn_to_dlpack(x, NULL, &tensor));
    if (tensor) SHOW(kn_add(s, kn_from_dlpack(s, tensor), other));
    void *address = NULL;
    INSIST(kn_data_pointer(other, &address));
    SHOW(other);
}
