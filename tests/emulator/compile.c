/* Builds a kernel's OpenCL text into a shared object, and loads it. */
#include "emulator/emulator.h"

#include "base/error.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef EMULATOR_FOLDER
#define EMULATOR_FOLDER "tests/emulator"
#endif

/* A pack that is loaded from a misaligned address traps, as it would on a GPU. */
#define COMPILE                                                                                \
    "gcc -xc - -O0 -w -pipe -fPIC -shared -nostdlib -fsigned-char -ffp-contract=off "          \
    "-fno-asynchronous-unwind-tables -fsanitize=alignment -fsanitize-undefined-trap-on-error " \
    "-include '" EMULATOR_FOLDER "/opencl_as_c.cl' -lgcc -o "

/* The dialect is redefined just after it: one block runs at a time, so shared memory can be static. */
static void write_kernel(FILE *out, const char *source) {
    const char *rest = strstr(source, "#define KN_THREAD ");
    fprintf(out, "%.*s", (int)(rest - source), source);
    fputs("#define KN_SHARED static\n#define KN_SHARED_POINTER\n#define KN_FUNCTION static inline\n", out);
    fputs(rest, out);
}

/* The kernel takes its buffers, and then a struct of words. */
static void write_entry(FILE *out, const char *source) {
    const char *at = strstr(source, KERNEL_ENTRY "("), *end = strchr(at, ')');
    const char *last = (const char *)memrchr(at, ',', (size_t)(end - at)), *type = strstr(last, "const ");
    fputs("void emulated_entry(void *const *buffers, const void *given) { " KERNEL_ENTRY "(", out);
    for (int count = 0; at <= last; at++)
        if (*at == ',') fprintf(out, "buffers[%d], ", count++);
    fprintf(out, "*(%.*s *)given); }\n", (int)(end - type - strlen(" w")), type);
}

static bool build(const char *source, const char *path) {
    char command[4096];
    snprintf(command, sizeof command, "exec %s%s", COMPILE, path);
    FILE *compiler = popen(command, "we");
    if (!compiler) return false;
    write_kernel(compiler, source), write_entry(compiler, source);
    return pclose(compiler) == 0;
}

kn_status emulator_compile(backend_device *device, const kernel_signature *declared, bytes source,
                           backend_kernel **kernel, bytes *binary) {
    (void)device;
    *binary = (bytes){0};
    if (declared) return FAIL(KN_ERROR_UNAVAILABLE, "the emulator runs no user's kernel");
    /* The loader knows a library by its path, so none is used twice. */
    static atomic_int count;
    char path[64];
    snprintf(path, sizeof path, P_tmpdir "/kiln-emulated-%d-XXXXXX", count++);
    const int file = mkstemp(path);
    if (file < 0) return FAIL(KN_ERROR_COMPILE, "the emulator cannot make %s", path);
    close(file);
    const bool is_built = build(source.data, path);
    void *library = is_built ? dlopen(path, RTLD_NOW) : NULL;
    unlink(path);
    if (!library) return FAIL(KN_ERROR_COMPILE, "the emulator: %s", is_built ? dlerror() : "gcc failed");
    if (!(*kernel = malloc(sizeof **kernel))) abort();
    **kernel = (backend_kernel){library, dlsym(library, "emulated_place"), dlsym(library, "emulated_entry")};
    return KN_OK;
}

void emulator_unload(backend_device *device, backend_kernel *kernel) {
    (void)device;
    dlclose(kernel->library);
    free(kernel);
}
