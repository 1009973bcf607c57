/* kiln eval and kiln explain: a formula over files and numbers. */
#include "cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* No tuple has more items. */
enum { MOST_RESULTS = KN_FORMULA_MAX_LENGTH };

typedef struct request {
    const char *formula, *output, *device, *seed, *grad;
    bool explains, prints_all, wants_help;
    kn_explain_options stages;
    int count;
    const char **names;
    char **sources;
    kn_array **operands;
} request;

/* A name with no extension, such as /dev/fd/63, promises no other format. */
static bool is_npy(const char *path) { return matches(path, "*.npy") || !strchr(basename(path), '.'); }

static int check_output(request *r) {
    if (!*r->output || strncmp(r->output, "--", 2) == 0) return complain(EXIT_USAGE, "-o needs a file name");
    if (!is_npy(r->output) && !holds_several(r->output) && !is_matrix_market(r->output))
        return complain(EXIT_USAGE,
                        "-o writes .safetensors, .npy, .npz, .mtx or .mtx.gz, not a %s file; "
                        "'-o -' writes .npy to standard output",
                        strrchr(r->output, '.'));
    if (strcmp(r->output, "-") != 0) return EXIT_SUCCESS;
    r->output = "/dev/stdout";
    return isatty(STDOUT_FILENO) ? complain(EXIT_USAGE, "'-o -' writes .npy, which a terminal cannot show")
                                 : EXIT_SUCCESS;
}

/* Takes "--name VALUE" and "--name=VALUE". The value is "" if the arguments end first. */
static bool take_option(const char *name, char ***at, const char **value) {
    const char *argument = **at;
    const size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0 || (argument[length] && argument[length] != '=')) return false;
    *value = argument[length] ? argument + length + 1 : (*at)[1] ? *++*at : "";
    return true;
}

static bool take_stage(const char *argument, kn_explain_options *stages) {
    bool *stage = strcmp(argument, "--graph") == 0     ? &stages->graph
                  : strcmp(argument, "--tasks") == 0   ? &stages->tasks
                  : strcmp(argument, "--program") == 0 ? &stages->program
                  : strcmp(argument, "--nests") == 0   ? &stages->nests
                                                       : NULL;
    if (stage) *stage = true;
    return stage != NULL;
}

/* Not getopt, since a formula may begin with a minus sign. */
static int read_arguments(char **at, request *r) {
    for (; *at; at++) {
        if (take_option("-o", &at, &r->output) || take_option("--output", &at, &r->output) ||
            take_option("--device", &at, &r->device) || take_option("--seed", &at, &r->seed) ||
            take_option("--grad", &at, &r->grad) || (r->explains && take_stage(*at, &r->stages)))
            continue;
        char *equals = strchr(*at, '=');
        if (strcmp(*at, "--full") == 0) r->prints_all = true;
        else if (strcmp(*at, "--help") == 0) r->wants_help = true;
        else if (strncmp(*at, "--", 2) == 0) return complain(EXIT_USAGE, "unknown option '%s'", *at);
        else if (!r->formula) r->formula = *at;
        else if (!equals || equals == *at || !equals[1])
            return complain(EXIT_USAGE,
                            "expected NAME=FILE or NAME=NUMBER, not '%s'; a formula with spaces needs quotes",
                            *at);
        else *equals = '\0', r->names[r->count] = *at, r->sources[r->count++] = equals + 1;
    }
    if (r->device && !*r->device) return complain(EXIT_USAGE, "--device needs a name, such as cpu or cuda:0");
    if (r->grad && (!*r->grad || strlen(r->grad) > MOST_RESULTS))
        return complain(EXIT_USAGE, "--grad needs the names of operands, such as x or a,b");
    return r->output ? check_output(r) : EXIT_SUCCESS;
}

static bool has_member(const kn_archive *archive, const char *name) {
    for (int i = 0; i < kn_archive_count(archive); i++)
        if (strcmp(kn_archive_name(archive, i), name) == 0) return true;
    return false;
}

static kn_array *load_sparse(kn_scope *s, kn_device *device, const char *path) {
    return kn_sparse_to_dense(s, kn_sparse_load(s, device, path));
}

/* Without a name, the archive's only member, or its sparse matrix. NULL after a complaint. */
static kn_array *load_member(kn_scope *s, kn_device *device, const char *path, const char *name) {
    kn_archive *archive = NULL;
    if (kn_archive_open(path, &archive) != KN_OK) return complain(EXIT_FAILURE, "%s", kn_last_error()), NULL;
    if (!name && kn_archive_count(archive) == 1) name = kn_archive_name(archive, 0);
    kn_array *x = name                                            ? kn_archive_load(s, device, archive, name)
                  : is_npz(path) && has_member(archive, "format") ? load_sparse(s, device, path)
                                                                  : NULL;
    if (kn_array_status(x) == KN_ERROR_VALUE) {
        if (x) complain(EXIT_FAILURE, "%s", kn_array_message(x));
        else complain(EXIT_FAILURE, "name one member, as in %s:MEMBER", path);
        for (int i = 0; i < kn_archive_count(archive); i++)
            fprintf(stderr, "  %s:%s\n", path, kn_archive_name(archive, i));
        x = NULL;
    }
    kn_archive_close(archive);
    return x;
}

/* Where the path ends, in FILE or FILE:MEMBER. NULL if that is no archive. */
static char *end_of_archive(char *source) {
    static const char *const extensions[] = {".npz", ".safetensors", ".gguf", ".json", NULL};
    for (char *dot = source; (dot = strchr(dot, '.')); dot++) {
        char *end = dot + strcspn(dot, ":");
        for (const char *const *known = extensions; *known; known++)
            if (dot + strlen(*known) == end && strncasecmp(dot, *known, strlen(*known)) == 0) return end;
    }
    return NULL;
}

/* A number is whatever gives one as a formula, unless a file has that name. NULL after a complaint. */
static kn_array *load_operand(kn_scope *s, kn_device *device, char *source) {
    if (strcmp(source, "-") == 0) return kn_load_npy(s, device, "/dev/stdin");
    const bool exists = access(source, F_OK) == 0;
    kn_array *number =
        exists ? NULL : kn_formula(s, source, 0, NULL, NULL, KN_FORMULA_OPTIONS(.device = device));
    if (kn_array_status(number) == KN_OK && !kn_array_device(number)) return number;
    char *end = end_of_archive(source);
    if (end) {
        const char *member = *end ? end + 1 : NULL;
        *end = '\0';
        return load_member(s, device, source, member);
    }
    if (!exists && source[strspn(source, "0123456789+-.,eE ")] == '\0')
        return complain(EXIT_FAILURE, "'%s' is neither a file nor a number, such as 1234.5", source), NULL;
    return (is_matrix_market(source) ? load_sparse : kn_load_npy)(s, device, source);
}

/* Shows the line of the formula that a message speaks of, with a mark under the column. */
static void point_at_failure(const char *formula, const char *message) {
    const char *const before_line = "formula: line ", *const before_column = ", column ";
    if (!(message = strstr(message, before_line))) return;
    char *rest = NULL;
    long line = strtol(message + strlen(before_line), &rest, 10);
    const long column = strtol(rest + strlen(before_column), NULL, 10);
    for (; line > 1; line--) {
        formula += strcspn(formula, "\r\n");
        formula += strncmp(formula, "\r\n", 2) == 0 ? 2 : 1;
    }
    fprintf(stderr, "  %.*s\n  ", (int)strcspn(formula, "\r\n"), formula);
    for (long i = 1; i < column; i++) fputc(formula[i - 1] == '\t' ? '\t' : ' ', stderr);
    fputs("^\n", stderr);
}

/* Without --seed, every run draws differently. */
static int read_seed(const char *text, uint64_t *seed) {
    if (!text && getentropy(seed, sizeof *seed) != 0)
        return complain(EXIT_FAILURE, "cannot get a seed from the system: %s; give --seed", strerror(errno));
    if (!text) return EXIT_SUCCESS;
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    if (*text && !text[strspn(text, "0123456789")] && !errno) return EXIT_SUCCESS;
    return complain(EXIT_USAGE, "--seed needs a whole number from 0 to 2^64 - 1, not '%s'", text);
}

/* Each gradient is named after its operand. */
static kn_status differentiate(kn_scope *s, const request *r, const kn_formula_options *options,
                               results *out) {
    kn_array *value =
        kn_formula_grad(s, r->formula, r->count, r->names, r->operands, r->grad, out->arrays, options);
    for (const char *name = r->grad; out->count < MOST_RESULTS && out->arrays[out->count]; out->count++) {
        name += strspn(name, ", ");
        out->items[out->count] = (kn_formula_result){out->arrays[out->count], name, strcspn(name, ", ")};
        name += out->items[out->count].name_length;
    }
    return kn_array_status(value);
}

static int build(kn_scope *s, const request *r, results *out) {
    uint64_t seed = 0;
    const int exit_status = read_seed(r->seed, &seed);
    if (exit_status != EXIT_SUCCESS) return exit_status;
    const kn_key key = kn_key_from_seed(seed);
    if (!r->formula) return complain(EXIT_USAGE, "%s needs a formula", r->explains ? "explain" : "eval");
    kn_device *device = NULL;
    if (kn_device_open(r->device, &device) != KN_OK) return complain(EXIT_FAILURE, "%s", kn_last_error());
    if (!r->device && *kn_device_fallback_reason())
        complain(EXIT_SUCCESS, "using the CPU, as the GPU cannot be used (--device cpu silences this). %s",
                 kn_device_fallback_reason());
    for (int i = 0; i < r->count; i++) {
        r->operands[i] = load_operand(s, device, r->sources[i]);
        if (!r->operands[i]) return EXIT_FAILURE;
        if (kn_array_status(r->operands[i]) != KN_OK)
            return complain(EXIT_FAILURE, "%s", kn_array_message(r->operands[i]));
    }
    const kn_formula_options *options =
        KN_FORMULA_OPTIONS(.device = device, .key = &key, .most_turns = INT64_MAX);
    if ((r->grad ? differentiate(s, r, options, out)
                 : kn_formula_results(s, r->formula, r->count, r->names, r->operands, options, MOST_RESULTS,
                                      out->items, &out->count)) != KN_OK) {
        complain(EXIT_FAILURE, "%s", kn_last_error());
        point_at_failure(r->formula, kn_last_error());
        return EXIT_FAILURE;
    }
    for (int i = 0; i < out->count; i++) out->arrays[i] = out->items[i].array;
    return EXIT_SUCCESS;
}

static int carry_out(const request *r) {
    results made = {.items = calloc(MOST_RESULTS, sizeof(kn_formula_result)),
                    .arrays = calloc(MOST_RESULTS, sizeof(kn_array *))};
    kn_scope *s = kn_scope_new();
    int exit_status =
        made.items && made.arrays ? build(s, r, &made) : complain(EXIT_FAILURE, "out of memory");
    if (exit_status == EXIT_SUCCESS)
        exit_status = r->explains ? explain_results(&made, &r->stages)
                      : r->output ? save_results(s, &made, r->output)
                                  : print_results(&made, r->prints_all);
    kn_scope_free(s);
    free(made.items);
    free(made.arrays);
    return exit_status;
}

static int run_formula(int count, char **arguments, bool explains) {
    const size_t room = (size_t)count + 1;
    request r = {.explains = explains,
                 .stages = {.size = sizeof r.stages},
                 .names = calloc(room, sizeof(char *)),
                 .sources = calloc(room, sizeof(char *)),
                 .operands = calloc(room, sizeof(kn_array *))};
    int exit_status = r.names && r.sources && r.operands ? read_arguments(arguments, &r)
                                                         : complain(EXIT_FAILURE, "out of memory");
    if (exit_status == EXIT_SUCCESS) exit_status = r.wants_help ? run_help() : carry_out(&r);
    free(r.names);
    free(r.sources);
    free(r.operands);
    return exit_status;
}

int run_eval(int count, char **arguments) { return run_formula(count, arguments, false); }

/* A small sample would otherwise be computed as the formula is read, and leave nothing to show. */
int run_explain(int count, char **arguments) {
    setenv("KILN_IMMEDIATE", "0", true);
    return run_formula(count, arguments, true);
}
