/* The smaller parsers. The input's first word picks one, and it gets what follows the space. */
#include "support.h"

#include "base/util.h"
#include "io/npz.h"
#include "user/kernel.h"

static void try_einsum(kn_scope *s, char *input, size_t size) {
    kn_array *operands[4];
    int count = 0;
    for (const char *at = input; at && count < LENGTH(operands); at = strchr(at + 1, ',')) {
        const int ndim = (int)min_i64((int64_t)strcspn(at + (count > 0), ",-"), 4);
        operands[count++] = kn_ones(s, NULL, KN_INT32, ndim, KN_ITEMS(int64_t, 2, 2, 2, 2));
        if (!size) break;
    }
    int64_t least = 0, most = 0;
    kn_array *result = kn_einsum(s, input, count, operands, NULL);
    if (kn_array_status(result) != KN_OK) return;
    REQUIRE(kn_item_i64(kn_min(s, result, NULL), &least) == KN_OK &&
            kn_item_i64(kn_max(s, result, NULL), &most) == KN_OK);
    REQUIRE(least == most && least > 0 && !(least & (least - 1))); /* a sum of ones over axes of 2 */
}

/* The name, a line break, and the signature. Nothing but identifiers may reach the source from either. */
static void try_kernel(kn_scope *s, char *input, size_t size) {
    (void)s, (void)size;
    const char *name = strsep(&input, "\n");
    kn_kernel *k = NULL;
    if (kn_kernel_new(name, input ? input : "", "", NULL, &k) != KN_OK) return;
    REQUIRE(!name[strspn(name, IDENTIFIER_CHARACTERS)]);
    text source = {0};
    write_portable_source(k, LANGUAGE_OPENCL, &(device_facts){0}, (int[]){1, 1, 1}, &source);
    const char *head = strstr(source.chars, "\nKN_ENTRY kiln_");
    REQUIRE(head && strncmp(head + strspn(head, IDENTIFIER_CHARACTERS "(){ *,=;\n"), "#line 1 \"", 9) == 0);
    free(source.chars);
    kn_kernel_free(k);
}

static void try_cubin(kn_scope *s, char *input, size_t size) {
    (void)s;
    kn_kernel *k = NULL;
    const kn_status status =
        kn_kernel_new("k", "", input, KN_KERNEL_OPTIONS(.language = KN_CUBIN, .code_size = size), &k);
    REQUIRE(status == KN_ERROR_FORMAT || (status == KN_OK && k->code.size == size));
    kn_kernel_free(k);
}

/* Names that would start a driver or a worker are left out. */
static void try_device(kn_scope *s, char *input, size_t size) {
    (void)s, (void)size;
    kn_device *device = NULL;
    if (strcasestr(input, "cuda") || strcasestr(input, "opencl") || strcasestr(input, "isolated:cpu")) return;
    REQUIRE(kn_device_open(input, &device) == KN_OK ? strcmp(kn_device_name(device), "cpu") == 0 : !device);
}

static void try_generator(kn_scope *s, char *input, size_t size) {
    (void)s;
    kn_generator *generator = NULL;
    char state[KN_GENERATOR_STATE_BYTES];
    if (kn_generator_restore(input, size, &generator) != KN_OK) return;
    REQUIRE(kn_generator_save(generator, state, size) == KN_OK && memcmp(state, input, size) == 0);
    kn_generator_free(generator);
}

/* Checksums would stop any change to an archive, so one is made from its format and lines of
 * "member=formula". */
static void try_sparse(kn_scope *s, char *input, size_t size) {
    (void)size;
    const char *tag = strsep(&input, "\n"), *names[8] = {"format"};
    kn_array *arrays[LENGTH(names)] = {NULL};
    int count = 1;
    for (char *line; count < LENGTH(names) && (line = strsep(&input, "\n")) && *line; count++) {
        names[count] = strsep(&line, "=");
        arrays[count] = kn_formula(s, line, 0, NULL, NULL, NULL);
        if (kn_array_status(arrays[count]) != KN_OK || kn_array_size(arrays[count]) > 1000) return;
    }
    remove("in.npz");
    if (strlen(tag) != NPY_TAG_LETTERS || npz_write("in.npz", count, names, arrays, tag, false) != KN_OK)
        return;
    kn_sparse *matrix = kn_sparse_load(s, NULL, "in.npz");
    if (kn_sparse_status(matrix) != KN_OK || kn_sparse_row_count(matrix) > 2000) return;
    REQUIRE(kn_sparse_save_npz("in.npz", matrix, NULL) == KN_OK);
    kn_sparse *loaded = kn_sparse_load(s, NULL, "in.npz");
    REQUIRE(are_same_matrix(loaded, matrix) || dtype_is_half(kn_array_dtype(kn_sparse_values(s, matrix))));
}

void fuzz_one(kn_scope *s, char *input, size_t size) {
    static const struct {
        const char *word;
        void (*try)(kn_scope *s, char *input, size_t size);
    } parsers[] = {{"einsum ", try_einsum}, {"kernel ", try_kernel},       {"cubin ", try_cubin},
                   {"device ", try_device}, {"generator ", try_generator}, {"sparse ", try_sparse}};
    for (int i = 0; i < LENGTH(parsers); i++) {
        const size_t length = strlen(parsers[i].word);
        if (strncmp(input, parsers[i].word, length) == 0) parsers[i].try(s, input + length, size - length);
    }
}
