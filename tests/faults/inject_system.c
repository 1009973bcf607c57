/* The C library's functions that hand out memory, threads, descriptors and processes. */
#include "faults/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

/* Blocks are listed, and not just counted, since the library also frees some that others have allocated. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[1 << 16];
static int block_count;

static void *listed(void *block) {
    if (!block) return NULL;
    pthread_mutex_lock(&lock);
    if (block_count == sizeof blocks / sizeof *blocks) abort();
    blocks[block_count++] = block, note_held(HOST_BLOCKS, 1);
    pthread_mutex_unlock(&lock);
    return block;
}

static void *unlisted(void *block) {
    if (!block) return NULL;
    pthread_mutex_lock(&lock);
    int i = block_count;
    while (i && blocks[i - 1] != block) i--;
    if (i) blocks[i - 1] = blocks[--block_count], note_held(HOST_BLOCKS, -1);
    pthread_mutex_unlock(&lock);
    return block;
}

static bool runs_out(fault_kind kind, const char *function) {
    if (!strikes(kind, function)) return false;
    errno = kind == FAULT_MEMORY ? ENOMEM : EMFILE;
    return true;
}

#define FALLIBLE(kind, result, name, parameters, failure, success) \
    result real_##name parameters __asm__("__real_" #name);        \
    result fallible_##name parameters __asm__("__wrap_" #name);    \
    result fallible_##name parameters { return runs_out(kind, #name) ? (failure) : (success); }
#define MEMORY(...) FALLIBLE(FAULT_MEMORY, __VA_ARGS__)
#define DESCRIPTOR(...) FALLIBLE(FAULT_DESCRIPTOR, __VA_ARGS__)

/* clang-format off */
MEMORY(void *, malloc, (size_t size), NULL, listed(real_malloc(size)))
MEMORY(void *, calloc, (size_t count, size_t size), NULL, listed(real_calloc(count, size)))
MEMORY(void *, realloc, (void *old, size_t size), NULL, listed(real_realloc(unlisted(old), size)))
MEMORY(void *, aligned_alloc, (size_t unit, size_t size), NULL, listed(real_aligned_alloc(unit, size)))
MEMORY(int, posix_memalign, (void **block, size_t unit, size_t size), ENOMEM,
       real_posix_memalign(block, unit, size) || !listed(*block) ? ENOMEM : 0)
MEMORY(char *, strdup, (const char *text), NULL, listed(real_strdup(text)))
MEMORY(char *, strndup, (const char *text, size_t size), NULL, listed(real_strndup(text, size)))
MEMORY(locale_t, newlocale, (int parts, const char *name, locale_t base), (locale_t)0,
       real_newlocale(parts, name, base))
MEMORY(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset), MAP_FAILED,
       real_mmap(at, size, access, flags, file, offset))
MEMORY(int, pthread_create, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *with),
       EAGAIN, real_pthread_create(thread, how, run, with))

DESCRIPTOR(FILE *, fopen, (const char *path, const char *mode), NULL, real_fopen(path, mode))
DESCRIPTOR(int, mkostemp, (char *pattern, int flags), -1, real_mkostemp(pattern, flags))
DESCRIPTOR(int, eventfd, (unsigned count, int flags), -1, real_eventfd(count, flags))
DESCRIPTOR(int, memfd_create, (const char *name, unsigned flags), -1, real_memfd_create(name, flags))
#define SPAWN(name) \
    DESCRIPTOR(int, name, (pid_t *child, const char *path, const void *actions, const void *how, \
                           char *const *words, char *const *environment), \
               EMFILE, real_##name(child, path, actions, how, words, environment))
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
/* clang-format on */

INTERCEPT(free);
void fallible_free(void *block) { real_free(unlisted(block)); }

INTERCEPT(asprintf);
int fallible_asprintf(char **text, const char *format, ...) {
    if (runs_out(FAULT_MEMORY, "asprintf")) return -1;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(text, format, arguments);
    va_end(arguments);
    return length >= 0 && listed(*text) ? length : -1;
}

INTERCEPT(open);
int fallible_open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return runs_out(FAULT_DESCRIPTOR, "open") ? -1 : real_open(path, flags, mode);
}

INTERCEPT(fcntl);
int fallible_fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_DUPFD_CLOEXEC && runs_out(FAULT_DESCRIPTOR, "fcntl")) return -1;
    return real_fcntl(descriptor, command, argument);
}
