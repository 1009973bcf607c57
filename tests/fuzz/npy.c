/* A .npy file is refused in plain words, or gives an array that comes back from a save, whole and in shares.
 */
#include "support.h"

#include "io/npy.h"

/* A header that states its own length is hard to mutate. So an input that begins with a brace gets its first
 * 10 bytes here, and its header runs up to the first line break. */
static void write_input(const char *input, size_t size) {
    const size_t length = strcspn(input, "\n") + 1, prefix = *input == '{' ? 10 : 0;
    char *file = malloc(10 + size);
    REQUIRE(file);
    memcpy(file, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)length, (char)(length >> 8)}, 10);
    memcpy(file + prefix, input, size);
    write_file("in.npy", file, prefix + size);
    free(file);
}

static void check_share(kn_scope *s, kn_array *whole, npy_share share) {
    BEGIN_CALL(s, "share");
    kn_array *rows = call_result(c, npy_load(c, NULL, "in.npy", &share));
    REQUIRE(are_same(rows, kn_index(s, whole, KN_INDEX(KN_SLICE(share.first, share.first + share.count, 1))),
                     false));
}

void fuzz_one(kn_scope *s, char *input, size_t size) {
    write_input(input, size);
    kn_array *x = kn_load_npy(s, NULL, "in.npy");
    const kn_status status = kn_array_status(x);
    if (status != KN_OK) {
        REQUIRE((status == KN_ERROR_FORMAT || status == KN_ERROR_TYPE) && is_printable(kn_array_message(x)));
        return;
    }
    REQUIRE((size_t)kn_array_size(x) < size && kn_save_npy("out.npy", x) == KN_OK);
    const kn_dtype dtype = kn_array_dtype(x);
    kn_array *saved = dtype == KN_BFLOAT16 || dtype >= KN_FLOAT8_E4M3FN ? kn_astype(s, x, KN_FLOAT32) : x;
    REQUIRE(are_same(kn_load_npy(s, NULL, "out.npy"), saved, false) && remove("out.npy") == 0);
    if (kn_array_ndim(x)) check_share(s, x, (npy_share){.part = (int)(size % 3), .parts = 3});
}
