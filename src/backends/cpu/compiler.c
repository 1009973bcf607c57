/* The system's C compiler, and loading what it builds. No shell is involved. */
#include "backends/cpu/compiler.h"

#include "backends/cpu/loops.h"
#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *compiler_name(void) {
    const char *name = secure_getenv("KILN_CC");
    return name && *name ? name : "cc";
}

static const char *target_flag(void) {
    const char *loops = cpu_loops_chosen()->name;
    return !strcmp(loops, "avx512") ? "-march=x86-64-v4"
           : !strcmp(loops, "avx2") ? "-march=x86-64-v3"
                                    : "-pipe";
}

void compiler_identity(char *identity, size_t room) {
    snprintf(identity, room, "cpu %s, %.400s", cpu_loops_chosen()->name, compiler_name());
}

typedef struct temporary_file {
    char path[PATH_MAX];
    int descriptor;
} temporary_file;

static kn_status create(temporary_file *file) {
    const char *folder = secure_getenv("TMPDIR");
    snprintf(file->path, sizeof file->path, "%s/kiln-XXXXXX", folder && *folder ? folder : P_tmpdir);
    file->descriptor = mkostemp(file->path, O_CLOEXEC);
    return file->descriptor < 0 ? FAIL(KN_ERROR_IO, "cannot create %s: %m", file->path) : KN_OK;
}

static void discard(const temporary_file *file) {
    close(file->descriptor);
    unlink(file->path);
}

static kn_status fill(int descriptor, const void *data, size_t size) {
    if (descriptor >= 0 && pwrite(descriptor, data, size, 0) == (ssize_t)size) return KN_OK;
    return FAIL(KN_ERROR_IO, "cannot write a file for the compiler: %m");
}

/* It leads a group of its own, with the programs that it starts. */
static _Atomic pid_t unasked_compiler;

void compiler_abandon(void) {
    const pid_t leader = unasked_compiler;
    if (leader) kill(-leader, SIGTERM);
}

/* The thread that starts it may have every signal blocked. */
static int make_abandonable(posix_spawnattr_t *attributes) {
    sigset_t none;
    sigemptyset(&none);
    return posix_spawnattr_setsigmask(attributes, &none) |
           posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
}

static kn_status run_compiler(build_kind kind, int source, int log, const char *output) {
    const char *const arguments[] = {compiler_name(),
                                     kind == BUILD_UNASKED ? "-O2" : "-O3",
                                     target_flag(),
                                     "-ffp-contract=off",
                                     "-fno-math-errno",
                                     "-fno-trapping-math",
                                     "-Werror=implicit-function-declaration",
                                     "-Werror=incompatible-pointer-types",
                                     "-Werror=int-conversion",
                                     COMPILER_FRAME_LIMIT,
                                     "-fPIC",
                                     "-shared",
                                     "-s",
                                     "-pipe",
                                     "-o",
                                     output,
                                     "-x",
                                     "c",
                                     "-",
                                     "-lm",
                                     NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34) /* it runs unasked, and must not keep the program's pipes and sockets open */
    if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
    pid_t child = 0;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (!error && kind == BUILD_UNASKED) error = make_abandonable(&attributes);
    if (!error)
        error = posix_spawnp(&child, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return FAIL(KN_ERROR_UNAVAILABLE,
                    "cannot run the C compiler %s (%s): install gcc or clang, or name one in KILN_CC",
                    arguments[0], strerror(error));
    /* The program may reap its children itself, so the output is what tells of success. */
    if (kind == BUILD_UNASKED) unasked_compiler = child;
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    if (kind == BUILD_UNASKED) unasked_compiler = 0;
    return KN_OK;
}

static kn_status read_output(const char *path, int log, bytes *object) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC); /* a linker makes its file anew */
    struct stat facts = {0};
    if (descriptor >= 0) fstat(descriptor, &facts);
    *object = (bytes){facts.st_size ? malloc((size_t)facts.st_size) : NULL, (size_t)facts.st_size};
    const bool is_read = object->data && read(descriptor, object->data, object->size) == facts.st_size;
    if (descriptor >= 0) close(descriptor);
    if (is_read) return KN_OK;
    free(object->data);
    if (facts.st_size) return FAIL_HOST_MEMORY();
    char words[ERROR_MESSAGE_BYTES] = "";
    return FAIL(KN_ERROR_COMPILE, "compiling a CPU kernel:\n%s",
                pread(log, words, sizeof words - 1, 0) > 0 ? words : "");
}

kn_status compiler_build(const char *source, build_kind kind, bytes *object) {
    temporary_file output;
    TRY(create(&output));
    const int input = memfd_create("source", MFD_CLOEXEC), log = memfd_create("log", MFD_CLOEXEC);
    kn_status status = fill(log < 0 ? log : input, source, strlen(source));
    if (status == KN_OK) status = run_compiler(kind, input, log, output.path);
    if (status == KN_OK) status = read_output(output.path, log, object);
    close(input), close(log);
    discard(&output);
    return status;
}

kn_status compiler_open(bytes object, void **library) {
    temporary_file file;
    TRY(create(&file));
    kn_status status = fill(file.descriptor, object.data, object.size);
    if (status == KN_OK && !(*library = dlopen(file.path, RTLD_NOW | RTLD_LOCAL)))
        status = FAIL(KN_ERROR_COMPILE, "loading a CPU kernel: %s", dlerror());
    discard(&file);
    return status;
}
