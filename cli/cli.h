/* The kiln command's subcommands, and how they fail. */
#ifndef KILN_CLI_H
#define KILN_CLI_H

#include <fnmatch.h>
#include <kiln/kiln.h>

enum { EXIT_USAGE = 2 };

/* Each takes the arguments after its own name, and gives the exit status. */
int run_eval(int count, char **arguments);
int run_explain(int count, char **arguments);
int run_info(int count, char **arguments);
int run_help(void);

static inline bool matches(const char *path, const char *pattern) {
    return fnmatch(pattern, path, FNM_CASEFOLD) == 0;
}
static inline bool is_npz(const char *path) { return matches(path, "*.npz"); }
static inline bool is_safetensors(const char *path) {
    return matches(path, "*.safetensors") || matches(path, "*.safetensors.index.json");
}
static inline bool holds_several(const char *path) { return is_npz(path) || is_safetensors(path); }
static inline bool is_matrix_market(const char *path) {
    return matches(path, "*.mtx") || matches(path, "*.mtx.gz");
}

/* A formula's results, and their arrays again as a list. */
typedef struct results {
    int count;
    kn_formula_result *items;
    kn_array **arrays;
} results;

/* Each gives the exit status. */
int print_results(const results *r, bool prints_all);
int save_results(kn_scope *s, const results *r, const char *path);
int explain_results(const results *r, const kn_explain_options *stages);

/* Writes the message to standard error, and gives the exit status back. */
int complain(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
