/* The system's C compiler, and loading what it builds. No shell is involved. */
#include "backends/cpu/compiler.h"

#include "backends/cpu/loops.h"
#include "backends/cpu/temporary.h"
#include "base/error.h"
#include "base/util.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *compiler_name(void) {
    const char *name = secure_getenv("KILN_CC");
    return name && *name ? name : "cc";
}

bool compiler_find(char path[PATH_MAX], struct stat *facts) {
    const char *name = compiler_name(), *folders = getenv("PATH");
    if (strchr(name, '/')) return realpath(name, path) && stat(path, facts) == 0;
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder += strcspn(folder, ":") + 1) {
        const int length = (int)strcspn(folder, ":");
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(candidate, X_OK) == 0 && realpath(candidate, path) && stat(path, facts) == 0 &&
            S_ISREG(facts->st_mode))
            return true;
        if (!folder[length]) return false;
    }
}

/* Every process asks, so the compiler is known by its file, and is not run for its version. */
void compiler_identity(char *identity, size_t room) {
    char path[PATH_MAX];
    struct stat facts = {0};
    struct utsname host;
    if (!compiler_find(path, &facts)) *path = '\0';
    uname(&host);
    snprintf(identity, room, "cpu %.16s %s, glibc %s, %.300s %016" PRIx64 " of %lld bytes at %lld",
             host.machine, cpu_loops_chosen()->name, gnu_get_libc_version(), compiler_name(),
             hash_bytes(0, path, strlen(path)), (long long)facts.st_size, (long long)facts.st_mtime);
}

/* What -march=x86-64-v3 and v4 stand for, since gcc 10 and clang 11 lack those names. */
#define AVX2_FLAGS "-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mlzcnt", "-mmovbe"
#define AVX512_FLAGS "-mavx512f", "-mavx512bw", "-mavx512cd", "-mavx512dq", "-mavx512vl"

/* Copies those that the chosen loops allow. */
static void add_target_flags(const char **arguments) {
    static const char *const avx2[] = {AVX2_FLAGS}, *const avx512[] = {AVX2_FLAGS, AVX512_FLAGS};
    const char *loops = cpu_loops_chosen()->name;
    while (*arguments) arguments++;
    if (!strcmp(loops, "avx2")) memcpy(arguments, avx2, sizeof avx2);
    if (!strcmp(loops, "avx512")) memcpy(arguments, avx512, sizeof avx512);
}

/* The program's environment, with another TMPDIR. The list is malloc'd, and the strings are borrowed. */
static char **environment_with(char *tmpdir_setting) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    char **settings = calloc(count + 2, sizeof *settings);
    if (!settings) return NULL;
    settings[kept++] = tmpdir_setting;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0) settings[kept++] = environ[i];
    return settings;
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

/* `ending` is left alone if the program reaps the compiler first. */
static kn_status run_compiler(build_kind kind, int source, int log, const temporary_file *output,
                              int *ending) {
    enum { MOST_ARGUMENTS = 40 };
    const char *arguments[MOST_ARGUMENTS] = {compiler_name(),
                                             kind == BUILD_UNASKED ? "-O2" : "-O3",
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
                                             output->path,
                                             "-x",
                                             "c",
                                             "-",
                                             "-lm"};
    add_target_flags(arguments);
    char tmpdir_setting[PATH_MAX]; /* the compiler has files of its own to write */
    snprintf(tmpdir_setting, sizeof tmpdir_setting, "TMPDIR=%s", output->folder);
    char **environment = environment_with(tmpdir_setting);
    if (!environment) return FAIL_HOST_MEMORY();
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
    /* Under an emulator, posix_spawnp does not report a missing program. */
    if (!error && !compiler_find((char[PATH_MAX]){0}, &(struct stat){0})) error = ENOENT;
    if (!error && kind == BUILD_UNASKED) error = make_abandonable(&attributes);
    if (!error)
        error =
            posix_spawnp(&child, arguments[0], &actions, &attributes, (char *const *)arguments, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return FAIL(KN_ERROR_UNAVAILABLE,
                    "cannot run the C compiler %s (%s): install gcc or clang, or name one in KILN_CC",
                    arguments[0], strerror(error));
    /* The program may reap its children itself, so the output is what tells of success. */
    if (kind == BUILD_UNASKED) unasked_compiler = child;
    while (waitpid(child, ending, 0) < 0 && errno == EINTR) continue;
    if (kind == BUILD_UNASKED) unasked_compiler = 0;
    return KN_OK;
}

/* A user's lines have names of their own. Notes on the others only trace the dialect's macros. */
static kn_status failure_from(int log, int ending) {
    char words[4 * ERROR_MESSAGE_BYTES] = "", kept[sizeof words + 1] = "", *end = kept, *rest = NULL;
    const bool has_words = pread(log, words, sizeof words - 1, 0) > 0;
    for (char *line = has_words ? strtok_r(words, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        if (strstr(line, "<stdin>") != line || !strstr(line, ": note: "))
            end = stpcpy(stpcpy(end, line), "\n");
    char outcome[32] = "built nothing";
    if (WIFSIGNALED(ending)) snprintf(outcome, sizeof outcome, "was ended by signal %d", WTERMSIG(ending));
    else if (ending) snprintf(outcome, sizeof outcome, "exited with status %d", WEXITSTATUS(ending));
    return FAIL(KN_ERROR_COMPILE, "compiling a CPU kernel: %s %s%s%s", compiler_name(), outcome,
                *kept ? ":\n" : "", kept);
}

static kn_status read_output(const char *path, int log, int ending, bytes *object) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC); /* a linker makes its file anew */
    struct stat facts = {0};
    if (descriptor >= 0) fstat(descriptor, &facts);
    *object = (bytes){facts.st_size ? malloc((size_t)facts.st_size) : NULL, (size_t)facts.st_size};
    const bool is_read = object->data && read(descriptor, object->data, object->size) == facts.st_size;
    if (descriptor >= 0) close(descriptor);
    if (is_read) return KN_OK;
    free(object->data);
    if (facts.st_size) return FAIL_HOST_MEMORY();
    return failure_from(log, ending);
}

kn_status compiler_build(const char *source, build_kind kind, bytes *object) {
    temporary_file output;
    TRY(temporary_create(&output));
    const int input = memfd_create("source", MFD_CLOEXEC), log = memfd_create("log", MFD_CLOEXEC);
    kn_status status = fill(log < 0 ? log : input, source, strlen(source));
    int ending = 0;
    if (status == KN_OK) status = run_compiler(kind, input, log, &output, &ending);
    if (status == KN_OK) status = read_output(output.path, log, ending, object);
    close(input), close(log);
    temporary_discard(&output);
    return status;
}

static kn_status open_through(kn_status (*create)(temporary_file *), bytes object, void **library) {
    temporary_file file;
    TRY(create(&file));
    kn_status status = fill(file.descriptor, object.data, object.size);
    if (status == KN_OK && !(*library = dlopen(file.path, RTLD_NOW | RTLD_LOCAL)))
        status = FAIL(KN_ERROR_COMPILE, "loading a CPU kernel: %s", dlerror());
    temporary_discard(&file);
    return status;
}

/* A folder may be mounted noexec. It comes first since a debugger cannot follow a path under /proc/self. */
kn_status compiler_open(bytes object, void **library) {
    const kn_status status = open_through(temporary_create, object, library);
    if (status == KN_OK) return KN_OK;
    char first[ERROR_MESSAGE_BYTES];
    snprintf(first, sizeof first, "%s", kn_last_error());
    if (open_through(temporary_create_in_memory, object, library) == KN_OK) return KN_OK;
    return FAIL(status, "%s; and from memory: %s", first, kn_last_error());
}
