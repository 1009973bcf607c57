/* Compiles CUDA source to machine code with NVRTC. */
#include "backends/cuda/nvrtc.h"

#include "backends/cuda/nvrtc_api.h"
#include "backends/cuda/places.h"
#include "base/error.h"
#include "base/library.h"
#include "base/util.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define FIELD(result, name, parameters) result(*name) parameters;
/* The NVRTC that serves one architecture. */
typedef struct compiler {
    NVRTC_FUNCTIONS(FIELD)
    int architecture, driver;
    int target; /* what it builds for */
    nvrtc_version version;
    const char *path;
    struct compiler *next;
} compiler;

static _Atomic(compiler *) compilers; /* the latest first */
static atomic_bool exiting;

/* Runs before NVRTC's own destructors, and so before any exit handler that would find it in pieces. */
static void note_exit(void) { exiting = true; }

static int folder_length(const compiler *nvrtc) {
    const char *slash = strrchr(nvrtc->path, '/');
    return slash ? (int)(slash + 1 - nvrtc->path) : 0;
}

/* NVRTC opens its builtins by bare name, which fails outside the loader's path unless they are loaded
 * already. If they are missing, the first compile says so. */
static void load_builtins(const compiler *nvrtc) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d", folder_length(nvrtc), nvrtc->path,
             nvrtc->version.major, nvrtc->version.minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* A cubin runs on later minor revisions too. One for a Tegra does not, and those are never a family's first.
 */
static kn_status choose_target(compiler *nvrtc) {
    int known[256], count = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) || count < 1 || count > LENGTH(known) ||
        nvrtc->nvrtcGetSupportedArchs(known))
        return FAIL(KN_ERROR_UNAVAILABLE, "NVRTC does not list its architectures");
    const int wanted = nvrtc->architecture;
    nvrtc->target = 0;
    for (int i = 0; i < count; i++)
        if (known[i] == wanted || known[i] == wanted / 10 * 10) nvrtc->target = known[i];
    if (nvrtc->target) return KN_OK;
    return FAIL(KN_ERROR_UNAVAILABLE,
                "NVRTC %d.%d cannot compile for sm_%d (it knows sm_%d to sm_%d): use %s toolkit",
                nvrtc->version.major, nvrtc->version.minor, wanted, known[0], known[count - 1],
                wanted < known[0] ? "an older" : "a newer");
}

static kn_status check_suitability(const library *bound, void *context) {
    compiler *nvrtc = context;
    nvrtc->path = library_path(bound);
    nvrtc->nvrtcVersion(&nvrtc->version.major, &nvrtc->version.minor);
    if (nvrtc->architecture != NVRTC_ANY) TRY(choose_target(nvrtc));
    const int driver_major = nvrtc->driver / 1000;
    if (nvrtc->driver == NVRTC_ANY || nvrtc->version.major <= driver_major) return KN_OK;
    return FAIL(KN_ERROR_UNAVAILABLE,
                "NVRTC %d.%d builds kernels that a CUDA %d.%d driver cannot load: update the driver%s",
                nvrtc->version.major, nvrtc->version.minor, driver_major, nvrtc->driver % 1000 / 10,
                driver_major == 12 ? ", or use CUDA 12" : "");
}

/* NVRTC needs no other library, and any copy serves its other users. So a toolkit, which has all the
 * headers, comes before the wheels, and CUDA 13's anywhere before CUDA 12's. */
#define COPIES(package, soname) "/usr/local/cuda/lib64/" soname, soname, CUDA_IN_WHEEL(package, soname)
static const char *const candidates[] = {CUDA_CHOSEN("libnvrtc.so.13"), CUDA_CHOSEN("libnvrtc.so.12"),
                                         COPIES("cu13", "libnvrtc.so.13"),
                                         COPIES("cuda_nvrtc", "libnvrtc.so.12"), NULL};

static kn_status load(compiler *nvrtc) {
#define SYMBOL(result, name, parameters) {#name, &nvrtc->name},
    library wanted = {
        .name = "NVRTC, the CUDA run-time compiler",
        .package = CUDA_PACKAGE("12 or 13", "cuda-nvrtc"),
        .candidates = candidates,
        .symbols = (const library_symbol[]){NVRTC_FUNCTIONS(SYMBOL){NULL, NULL}},
    };
    TRY(library_load_checked(&wanted, check_suitability, nvrtc));
    load_builtins(nvrtc);
    atexit(note_exit);
    return KN_OK;
}

/* Threads that race here each add the same choice. */
static kn_status compiler_for(int architecture, int driver, const compiler **chosen) {
    if (exiting) return FAIL(KN_ERROR_UNAVAILABLE, "NVRTC has shut down, as the process is exiting");
    for (*chosen = compilers; *chosen; *chosen = (*chosen)->next)
        if (architecture == NVRTC_ANY || (*chosen)->architecture == architecture) return KN_OK;
    compiler *added = malloc(sizeof *added);
    if (!added) return FAIL_HOST_MEMORY();
    *added = (compiler){.architecture = architecture, .driver = driver};
    const kn_status status = load(added);
    if (status != KN_OK) return free(added), status;
    while (!atomic_compare_exchange_weak(&compilers, &added->next, added)) continue;
    *chosen = added;
    return KN_OK;
}

kn_status nvrtc_start(int architecture, int driver, nvrtc_version *version) {
    const compiler *nvrtc;
    TRY(compiler_for(architecture, driver, &nvrtc));
    *version = nvrtc->version;
    return KN_OK;
}

kn_status nvrtc_describe(const char **path, nvrtc_version *version) {
    const compiler *nvrtc;
    TRY(compiler_for(NVRTC_ANY, NVRTC_ANY, &nvrtc));
    *path = nvrtc->path, *version = nvrtc->version;
    return KN_OK;
}

static kn_status fail_with_log(const compiler *nvrtc, nvrtc_program program, nvrtc_result result) {
    size_t size = 0;
    char *log = program && !nvrtc->nvrtcGetProgramLogSize(program, &size) ? calloc(size + 1, 1) : NULL;
    if (log) nvrtc->nvrtcGetProgramLog(program, log);
    const kn_status status = result == NVRTC_OUT_OF_MEMORY ? KN_ERROR_MEMORY : KN_ERROR_COMPILE;
    error_record(status, "compiling a CUDA kernel: %s\n%s", nvrtc->nvrtcGetErrorString(result),
                 log ? log : "");
    free(log);
    return status;
}

static nvrtc_result run_compiler(const compiler *nvrtc, nvrtc_program program, bool is_for_user) {
    /* From NVRTC's folder: a toolkit's headers, those that CUDA 13 keeps apart, and pip's for CUDA 12. */
    static const char *const headers[] = {"../include", "../include/cccl", "../../cuda_runtime/include",
                                          "../../cuda_cccl/include", "../../cuda_nvcc/include"};
    char target[48], includes[LENGTH(headers)][PATH_MAX];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d%s", nvrtc->target,
             nvrtc->architecture == 90 ? "a" : "");
    /* Warnings would crowd the errors out of the message. */
    const char *flags[3 + LENGTH(headers)] = {target, NVRTC_NO_CONTRACTION, "--disable-warnings"};
    int count = 3;
    for (int i = 0; is_for_user && i < LENGTH(headers); i++) {
        snprintf(includes[i], sizeof includes[i], "-I%.*s%s", folder_length(nvrtc), nvrtc->path, headers[i]);
        flags[count++] = includes[i];
    }
    /* From 12.4, NVRTC can leave out the textures and the device's runtime, which only a user's kernel might
     * need. */
    if (!is_for_user && (nvrtc->version.major > 12 || nvrtc->version.minor >= 4))
        flags[count++] = "--minimal";
    return nvrtc->nvrtcCompileProgram(program, count, flags);
}

static kn_status build(const compiler *nvrtc, nvrtc_program program, bool is_for_user, bytes *cubin) {
    size_t size = 0;
    nvrtc_result result = run_compiler(nvrtc, program, is_for_user);
    if (!result) result = nvrtc->nvrtcGetCUBINSize(program, &size);
    if (result) return fail_with_log(nvrtc, program, result);

    char *code = malloc(size);
    if (!code) return FAIL_HOST_MEMORY();
    result = nvrtc->nvrtcGetCUBIN(program, code);
    if (result) {
        free(code);
        return fail_with_log(nvrtc, program, result);
    }
    *cubin = (bytes){code, size};
    return KN_OK;
}

static kn_status compile(const char *source, int architecture, bool is_for_user, bytes *cubin) {
    *cubin = (bytes){0};
    const compiler *nvrtc;
    TRY(compiler_for(architecture, NVRTC_ANY, &nvrtc));
    nvrtc_program program;
    const nvrtc_result result = nvrtc->nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL);
    if (result) return fail_with_log(nvrtc, NULL, result);
    const kn_status status = build(nvrtc, program, is_for_user, cubin);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

kn_status nvrtc_compile(const char *source, int architecture, bytes *cubin) {
    return compile(source, architecture, false, cubin);
}

kn_status nvrtc_compile_for_user(const char *source, int architecture, bytes *cubin) {
    return compile(source, architecture, true, cubin);
}
