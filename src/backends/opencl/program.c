/* Builds OpenCL kernels, from source or from a saved binary. */
#include "backends/opencl/program.h"

#include "backends/opencl/signature.h"
#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file and line that #line directives give a line of the source. */
static void add_origin(const char *source, long line, text *out) {
    char file[128] = "<kernel>";
    long number = 1;
    for (const char *at = source; at && --line > 0; at = strchr(at, '\n'), at = at ? at + 1 : NULL)
        if (*at != '#' || sscanf(at, "#line %ld \"%127[^\"\n]", &number, file) < 1) number++;
    text_add(out, "%s:%ld", file, number);
}

/* NVIDIA's compiler pays no heed to #line, and calls the source <kernel>. */
static kn_status fail_with_log(backend_device *device, opencl_program program, const char *source) {
    size_t size = 0;
    opencl.clGetProgramBuildInfo(program, device->id, OPENCL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) opencl.clGetProgramBuildInfo(program, device->id, OPENCL_PROGRAM_BUILD_LOG, size, log, NULL);
    text message = {0};
    char *rest = log;
    for (char *mark = NULL; rest && (mark = strstr(rest, "<kernel>:"));) {
        text_add(&message, "%.*s", (int)(mark - rest), rest);
        add_origin(source, strtol(mark + strlen("<kernel>:"), &rest, 10), &message);
    }
    error_record(KN_ERROR_COMPILE, "compiling an OpenCL kernel:\n%s%s", message.chars ? message.chars : "",
                 rest ? rest : "");
    free(log), free(message.chars);
    return KN_ERROR_COMPILE;
}

static kn_status build(backend_device *device, const kernel_signature *declared, opencl_program program,
                       const char *source, backend_kernel **kernel) {
    opencl_guard_exit(device);
    char flags[128];
    /* The dialect makes some warnings errors, which -w would silence too. */
    snprintf(flags, sizeof flags, "%s%s", device->build_flags,
             !declared             ? " -w"
             : declared->is_native ? " -w -cl-kernel-arg-info"
                                   : "");
    opencl_result result = opencl.clBuildProgram(program, 1, &device->id, flags, NULL, NULL);
    if (result == OPENCL_BUILD_PROGRAM_FAILURE) return fail_with_log(device, program, source);
    TRY(opencl_check("compiling an OpenCL kernel", result));

    backend_kernel *built = calloc(1, sizeof *built);
    if (!built) return FAIL_HOST_MEMORY();
    built->entry = opencl.clCreateKernel(program, declared ? declared->entry : KERNEL_ENTRY, &result);
    if (!result)
        result = opencl.clGetKernelWorkGroupInfo(built->entry, device->id, OPENCL_KERNEL_LOCAL_MEM_SIZE,
                                                 sizeof built->shared_bytes, &built->shared_bytes, NULL);
    if (device->counts_shared_twice) built->shared_bytes /= 2;
    kn_status status = opencl_check("loading an OpenCL kernel", result);
    if (declared && result == OPENCL_INVALID_KERNEL_NAME)
        status = FAIL(KN_ERROR_COMPILE, "the source has no __kernel of that name");
    if (declared && status == KN_OK) status = opencl_match_signature(declared, built);
    if (status == KN_OK) *kernel = built;
    else opencl_unload(device, built);
    return status;
}

/* A binary is only ever a shortcut, so any trouble gives none. */
static bytes binary_of(opencl_program program) {
    size_t size = 0;
    opencl.clGetProgramInfo(program, OPENCL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    void *data = size ? malloc(size) : NULL;
    if (data && !opencl.clGetProgramInfo(program, OPENCL_PROGRAM_BINARIES, sizeof data, &data, NULL))
        return (bytes){data, size};
    free(data);
    return (bytes){0};
}

kn_status opencl_compile(backend_device *device, const kernel_signature *declared, bytes source,
                         backend_kernel **kernel, bytes *binary) {
    *binary = (bytes){0};
    TRY(opencl_enter(device));
    opencl_result result;
    const char *chars = source.data;
    opencl_program program = opencl.clCreateProgramWithSource(device->context, 1, &chars, NULL, &result);
    TRY(opencl_check("compiling an OpenCL kernel", result));
    const kn_status status = build(device, declared, program, chars, kernel);
    /* A binary need not say what its parameters are. */
    if (status == KN_OK && device->keeps_binaries && !(declared && declared->is_native))
        *binary = binary_of(program);
    opencl.clReleaseProgram(program);
    return status;
}

kn_status opencl_load(backend_device *device, const kernel_signature *declared, bytes binary,
                      backend_kernel **kernel) {
    TRY(opencl_enter(device));
    opencl_result result;
    const unsigned char *code = binary.data;
    opencl_program program =
        opencl.clCreateProgramWithBinary(device->context, 1, &device->id, &binary.size, &code, NULL, &result);
    TRY(opencl_check("loading an OpenCL kernel", result));
    const kn_status status = build(device, declared, program, "", kernel);
    opencl.clReleaseProgram(program);
    return status;
}

void opencl_unload(backend_device *device, backend_kernel *kernel) {
    (void)device;
    if (kernel->entry && opencl_is_usable()) opencl.clReleaseKernel(kernel->entry);
    free(kernel);
}
