/* What becomes of a formula's results: they are printed, saved or explained. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

static int exit_status_of(kn_status status) {
    return status == KN_OK ? EXIT_SUCCESS : complain(EXIT_FAILURE, "%s", kn_last_error());
}

/* Waits, so that a failure of one comes before any is printed. A lone result is left to its reader, which
 * may need only a part of it. */
static kn_status evaluate_together(const results *r) {
    if (r->count == 1) return KN_OK;
    kn_future *future = kn_eval_async(r->count, r->arrays);
    const kn_status status = kn_future_wait(future);
    kn_future_release(future);
    return status;
}

int print_results(const results *r, bool prints_all) {
    const kn_print_options *style = prints_all ? KN_PRINT(.threshold = INT64_MAX, .precision = -1) : NULL;
    kn_status status = evaluate_together(r);
    for (int i = 0; i < r->count && status == KN_OK; i++) status = kn_print(stdout, r->arrays[i], style);
    return exit_status_of(status);
}

/* Its variable's, unless it has none or an earlier result has that name. Then it is as numpy.savez's. */
static char *member_name(const results *r, int position, char *const *earlier) {
    const kn_formula_result *own = &r->items[position];
    char *name = own->name ? strndup(own->name, own->name_length) : NULL;
    bool is_unique = own->name != NULL;
    for (int i = 0; name && i < position; i++) is_unique &= strcmp(name, earlier[i]) != 0;
    if (is_unique) return name;
    free(name);
    return asprintf(&name, "arr_%d", position) < 0 ? NULL : name;
}

static int save_archive(const results *r, const char *path) {
    char **names = calloc((size_t)r->count, sizeof *names);
    int named = 0, exit_status;
    while (names && named < r->count && (names[named] = member_name(r, named, names))) named++;
    if (named < r->count) exit_status = complain(EXIT_FAILURE, "out of memory");
    else if ((exit_status = exit_status_of(evaluate_together(r))) == EXIT_SUCCESS)
        exit_status = exit_status_of(
            is_npz(path) ? kn_save_npz(path, named, (const char *const *)names, r->arrays, NULL)
                         : kn_save_safetensors(path, named, (const char *const *)names, r->arrays, NULL));
    while (named) free(names[--named]);
    free(names);
    return exit_status;
}

int save_results(kn_scope *s, const results *r, const char *path) {
    if (r->count > 1 && !holds_several(path))
        return complain(EXIT_USAGE,
                        "the formula has %d results, and only a .npz or .safetensors file holds several",
                        r->count);
    if (is_matrix_market(path))
        return exit_status_of(kn_sparse_save_mtx(path, kn_sparse_from_dense(s, r->arrays[0]), NULL));
    if (is_safetensors(path)) return save_archive(r, path);
    const int exit_status =
        is_npz(path) ? save_archive(r, path) : exit_status_of(kn_save_npy(path, r->arrays[0]));
    for (int i = 0; i < r->count && exit_status == EXIT_SUCCESS; i++) {
        const kn_dtype dtype = kn_array_dtype(r->arrays[i]);
        if (dtype == KN_BFLOAT16 || dtype == KN_FLOAT8_E4M3FN || dtype == KN_FLOAT8_E5M2)
            return complain(EXIT_SUCCESS, "note: .npy has no %s, so the values were saved as float32",
                            kn_dtype_name(dtype));
    }
    return exit_status;
}

int explain_results(const results *r, const kn_explain_options *stages) {
    size_t length = 0;
    kn_status status = kn_explain(NULL, 0, &length, r->count, r->arrays, stages);
    char *text = malloc(length + 1);
    if (!text) return complain(EXIT_FAILURE, "out of memory");
    if (status == KN_OK) status = kn_explain(text, length + 1, NULL, r->count, r->arrays, stages);
    if (status == KN_OK) puts(text);
    free(text);
    return exit_status_of(status);
}
