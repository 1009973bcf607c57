/* The path and version of everything that Kiln opens. */
#include "backends/cpu/compiler.h"
#include "backends/cuda/nvrtc.h"
#include "backends/opencl/loader.h"
#include "base/error.h"
#include "base/util.h"
#include "fft/lines.h"
#include "io/jansson.h"
#include "io/libzip.h"
#include "trace/nvtx.h"
#include "vendor/gemm_routines.h"
#include "vendor/nccl_api.h"
#include "vendor/openblas.h"
#include "vendor/solver.h"
#include "vendor/toolkit.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <kiln/device.h>
#include <kiln/libraries.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define SET(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

/* Each function opens the row's library and writes its version; also its path, if the row has no library. */
typedef struct row {
    const char *name;
    kn_status (*describe)(const struct row *, kn_library_info *);
    library *library;
    const char *version_symbol;
} row;

/* A file such as libclblast.so.1.5.3 is all that some have to show. */
static kn_status by_file_name(const row *r, kn_library_info *info) {
    TRY(library_load(r->library));
    char file[PATH_MAX];
    const char *suffix = realpath(library_path(r->library), file) ? strstr(strrchr(file, '/'), ".so.") : NULL;
    if (suffix) SET(info->version, "%.64s", suffix + strlen(".so."));
    return KN_OK;
}

static kn_status by_function(const row *r, kn_library_info *info) {
    TRY(library_load(r->library));
    const char *(*version)(void) = library_find(r->library, r->version_symbol);
    if (version) SET(info->version, "%s", version());
    return KN_OK;
}

static kn_status describe_blas(const row *r, kn_library_info *info) {
    TRY(openblas_load());
    return by_function(r, info);
}

static kn_status describe_lapack(const row *r, kn_library_info *info) {
    TRY(openblas_load_with(r->library));
    void (*version)(int *major, int *minor, int *patch) = library_find(r->library, r->version_symbol);
    int major, minor, patch;
    if (version) version(&major, &minor, &patch), SET(info->version, "%d.%d.%d", major, minor, patch);
    return KN_OK;
}

static kn_status describe_fftw(const row *r, kn_library_info *info) {
    TRY(line_library_load(r->library == &fftw_wide_library));
    const char *version = library_find(r->library, r->version_symbol);
    if (version) SET(info->version, "%s", version);
    return KN_OK;
}

static kn_status describe_libmvec(const row *r, kn_library_info *info) {
    SET(info->version, "glibc %s", gnu_get_libc_version());
    return library_load(r->library);
}

/* It builds and loads a program, since a compiler that is there may still be unable to. */
static kn_status describe_compiler(const row *r, kn_library_info *info) {
    (void)r;
    bytes object;
    TRY(compiler_build("const char version[] =\n#ifndef __clang__\n\"gcc \"\n#endif\n__VERSION__;\n",
                       BUILD_USERS_KERNEL, &object));
    void *program = NULL;
    const kn_status status = compiler_open(object, &program);
    free(object.data);
    TRY(status);
    const char *version = dlsym(program, "version");
    if (version) SET(info->version, "%s", version);
    dlclose(program);
    _Static_assert(sizeof info->path >= PATH_MAX, "");
    compiler_find(info->path, &(struct stat){0});
    return KN_OK;
}

static kn_status describe_driver(const row *r, kn_library_info *info) {
    TRY(library_load(r->library));
    int version = 0;
    if (!cuda.cuDriverGetVersion(&version))
        SET(info->version, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    return KN_OK;
}

/* Without one, the first copy that is found will do. */
static void open_gpu(void) {
    int count = 0;
    (void)kn_device_count("cuda", &count);
    for (int number = 0; number < count; number++) {
        char name[32];
        SET(name, "cuda:%d", number);
        if (kn_device_open(name, &(kn_device *){NULL}) == KN_OK) return;
    }
}

static kn_status describe_nvrtc(const row *r, kn_library_info *info) {
    (void)r;
    open_gpu();
    const char *path;
    nvrtc_version version;
    TRY(nvrtc_describe(&path, &version));
    SET(info->path, "%s", path), SET(info->version, "%d.%d", version.major, version.minor);
    return KN_OK;
}

static kn_status describe_toolkit(const row *r, kn_library_info *info) {
    toolkit_library *wanted = (toolkit_library *)r->library;
    open_gpu();
    TRY(toolkit_load(wanted));
    const toolkit_version version = toolkit_version_of(wanted);
    SET(info->version, "%d.%d.%d", version.major, version.minor, version.patch);
    return KN_OK;
}

static kn_status describe_nccl(const row *r, kn_library_info *info) {
    TRY(library_load(r->library));
    nccl_result (*version)(int *) = library_find(r->library, r->version_symbol);
    int code = 0;
    if (version && !version(&code))
        SET(info->version, "%d.%d.%d", code / 10000, code / 100 % 100, code % 100);
    return KN_OK;
}

static library libmvec_library = {.name = "glibc's vector functions",
                                  .package = "a glibc that has libmvec",
                                  .candidates = (const char *const[]){"libmvec.so.1", NULL},
                                  .symbols = (const library_symbol[]){{NULL, NULL}}};

static const row rows[] = {{"blas", describe_blas, &openblas_library, "openblas_get_config"},
                           {"lapack", describe_lapack, &lapack_library, "ilaver_"},
                           {"fftw", describe_fftw, &fftw_wide_library, "fftw_version"},
                           {"fftwf", describe_fftw, &fftw_narrow_library, "fftwf_version"},
                           {"libmvec", describe_libmvec, &libmvec_library, NULL},
                           {"cc", describe_compiler, NULL, NULL},
                           {"libcuda", describe_driver, &cuda_library, NULL},
                           {"nvrtc", describe_nvrtc, NULL, NULL},
                           {"cublaslt", describe_toolkit, &cublaslt_library.library, NULL},
                           {"cusolver", describe_toolkit, &cusolver_library.library, NULL},
                           {"cusparse", describe_toolkit, &cusparse_library.library, NULL},
                           {"cufft", describe_toolkit, &cufft_library.library, NULL},
                           {"nccl", describe_nccl, &nccl_library, "ncclGetVersion"},
                           {"nvtx", by_file_name, &nvtx_library, NULL},
                           {"libopencl", by_file_name, &opencl_library, NULL},
                           {"clblast", by_file_name, &clblast_library, NULL},
                           {"libzip", by_function, &libzip_library, "zip_libzip_version"},
                           {"jansson", by_function, &jansson_library, "jansson_version_str"}};

const char *kn_library_name(int position) {
    return position >= 0 && position < LENGTH(rows) ? rows[position].name : NULL;
}

kn_status kn_library_describe(const char *name, kn_library_info *info) {
    if (!name) return FAIL(KN_ERROR_VALUE, "library_describe: the name is NULL");
    if (!info || info->size < offsetof(kn_library_info, warning))
        return FAIL(KN_ERROR_VALUE,
                    "library_describe: set the struct's size field to sizeof(kn_library_info)");
    info->path[0] = info->version[0] = '\0';
    const bool takes_warning = info->size >= sizeof *info;
    if (takes_warning) info->warning[0] = '\0';
    for (const row *r = rows; r < rows + LENGTH(rows); r++) {
        if (strcmp(name, r->name) != 0) continue;
        TRY(r->describe(r, info));
        if (r->library) SET(info->path, "%s", library_path(r->library));
        if (r->library && takes_warning) SET(info->warning, "%s", r->library->warning);
        return KN_OK;
    }
    return FAIL(KN_ERROR_VALUE, "library_describe: Kiln opens no library called \"%.64s\"", name);
}
