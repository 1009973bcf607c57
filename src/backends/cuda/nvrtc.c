/* Compiles CUDA source to machine code with NVRTC. */
#include "backends/cuda/nvrtc.h"

#include "backends/cuda/nvrtc_api.h"
#include "base/error.h"
#include "base/library.h"
#include "base/util.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define FIELD(result, name, parameters) result(*name) parameters;
static struct { NVRTC_FUNCTIONS(FIELD) } nvrtc;

#define SYMBOL(result, name, parameters) {#name, &nvrtc.name},
#define VERSIONS_IN(folder) folder "libnvrtc.so.13", folder "libnvrtc.so.12"
static library nvrtc_library = {
    .name = "NVRTC, the CUDA run-time compiler",
    .package = "it from CUDA 12 or 13 (NVIDIA's package is cuda-nvrtc), or set CUDA_HOME",
    /* The variables come first, so that they can choose between toolkits. */
    .candidates = (const char *const[]){VERSIONS_IN("$CUDA_HOME/lib64/"), VERSIONS_IN("$CUDA_HOME/lib/"),
                                        VERSIONS_IN("$CUDA_PATH/lib64/"), VERSIONS_IN("$CUDA_PATH/lib/"),
                                        VERSIONS_IN(""), VERSIONS_IN("/usr/local/cuda/lib64/"), NULL},
    .symbols = (const library_symbol[]){NVRTC_FUNCTIONS(SYMBOL){NULL, NULL}},
};

static nvrtc_version loaded_version;
static char include_flag[PATH_MAX] = "-I.";
static atomic_bool exiting;

/* Runs before NVRTC's own destructors, and so before any exit handler that would find it in pieces. */
static void note_exit(void) { exiting = true; }

/* NVRTC opens its builtins by bare name, which fails outside the loader's path unless they are loaded
 * already. If they are missing, the first compile says so. */
static void find_toolkit(void) {
    Dl_info self;
    if (!dladdr((void *)nvrtc.nvrtcVersion, &self)) return;
    const char *slash = strrchr(self.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d",
             slash ? (int)(slash + 1 - self.dli_fname) : 0, self.dli_fname, loaded_version.major,
             loaded_version.minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (slash)
        snprintf(include_flag, sizeof include_flag, "-I%.*s/../include", (int)(slash - self.dli_fname),
                 self.dli_fname);
}

static void prepare(void) {
    nvrtc.nvrtcVersion(&loaded_version.major, &loaded_version.minor);
    find_toolkit();
    atexit(note_exit);
}

static kn_status check_architecture(int architecture) {
    int known[256], count = 0;
    if (nvrtc.nvrtcGetNumSupportedArchs(&count) || count < 1 || count > LENGTH(known) ||
        nvrtc.nvrtcGetSupportedArchs(known))
        return FAIL(KN_ERROR_UNAVAILABLE, "NVRTC does not list its architectures");
    for (int i = 0; i < count; i++)
        if (known[i] == architecture) return KN_OK;
    return FAIL(KN_ERROR_UNAVAILABLE,
                "NVRTC %d.%d cannot compile for sm_%d (it knows sm_%d to sm_%d): set CUDA_HOME to %s toolkit",
                loaded_version.major, loaded_version.minor, architecture, known[0], known[count - 1],
                architecture < known[0] ? "an older" : "a newer");
}

kn_status nvrtc_start(int architecture, nvrtc_version *version) {
    if (exiting) return FAIL(KN_ERROR_UNAVAILABLE, "NVRTC has shut down, as the process is exiting");
    TRY(library_load(&nvrtc_library));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    *version = loaded_version;
    return check_architecture(architecture);
}

static kn_status fail_with_log(nvrtc_program program, nvrtc_result result) {
    size_t size = 0;
    char *log = program && !nvrtc.nvrtcGetProgramLogSize(program, &size) ? calloc(size + 1, 1) : NULL;
    if (log) nvrtc.nvrtcGetProgramLog(program, log);
    const kn_status status = result == NVRTC_OUT_OF_MEMORY ? KN_ERROR_MEMORY : KN_ERROR_COMPILE;
    error_record(status, "compiling a CUDA kernel: %s\n%s", nvrtc.nvrtcGetErrorString(result),
                 log ? log : "");
    free(log);
    return status;
}

static kn_status build(nvrtc_program program, int architecture, bool is_for_user, bytes *cubin) {
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d%s", architecture,
             architecture == 90 ? "a" : "");
    /* Warnings would crowd the errors out of the message. From 12.4, NVRTC can leave out the textures and the
     * device's runtime, which only a user's kernel might need. */
    const bool has_minimal = loaded_version.major > 12 || loaded_version.minor >= 4;
    const char *const flags[] = {target, NVRTC_NO_CONTRACTION, "--disable-warnings",
                                 is_for_user ? include_flag : "--minimal"};
    size_t size = 0;
    nvrtc_result result =
        nvrtc.nvrtcCompileProgram(program, LENGTH(flags) - !(is_for_user || has_minimal), flags);
    if (!result) result = nvrtc.nvrtcGetCUBINSize(program, &size);
    if (result) return fail_with_log(program, result);

    char *code = malloc(size);
    if (!code) return FAIL_HOST_MEMORY();
    result = nvrtc.nvrtcGetCUBIN(program, code);
    if (result) {
        free(code);
        return fail_with_log(program, result);
    }
    *cubin = (bytes){code, size};
    return KN_OK;
}

static kn_status compile(const char *source, int architecture, bool is_for_user, bytes *cubin) {
    *cubin = (bytes){0};
    nvrtc_version version;
    TRY(nvrtc_start(architecture, &version));
    nvrtc_program program;
    const nvrtc_result result = nvrtc.nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL);
    if (result) return fail_with_log(NULL, result);
    const kn_status status = build(program, architecture, is_for_user, cubin);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

kn_status nvrtc_compile(const char *source, int architecture, bytes *cubin) {
    return compile(source, architecture, false, cubin);
}

kn_status nvrtc_compile_for_user(const char *source, int architecture, bytes *cubin) {
    return compile(source, architecture, true, cubin);
}
