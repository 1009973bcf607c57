/* The system's C compiler, and loading what it builds. */
#ifndef KILN_BACKENDS_CPU_COMPILER_H
#define KILN_BACKENDS_CPU_COMPILER_H

#include "backends/backend.h"

#include <limits.h>
#include <sys/stat.h>

/* Shared memory is on the stack, which too much of it would overflow. A source begins with the pragmas, since
 * gcc and clang have no flag in common that makes this warning an error. */
enum { COMPILER_FRAME_BYTES = 2097152 };
#define COMPILER_FRAME_LIMIT "-Wframe-larger-than=2097152"
#define COMPILER_PRAGMAS                                                          \
    "#ifdef __clang__\n#pragma clang diagnostic error \"-Wframe-larger-than=\"\n" \
    "#else\n#pragma GCC diagnostic error \"" COMPILER_FRAME_LIMIT "\"\n#endif\n"

/* The file that posix_spawnp would run, with its links followed. */
bool compiler_find(char path[PATH_MAX], struct stat *facts);

/* What a build depends on, apart from its source. */
void compiler_identity(char *identity, size_t room);

/* An unasked build is of code that has its vectors already. There is one at a time. */
typedef enum build_kind { BUILD_USERS_KERNEL, BUILD_UNASKED } build_kind;

/* `object` gets the malloc'd bytes of a shared library. KN_ERROR_COMPILE has the log in its message. */
kn_status compiler_build(const char *source, build_kind kind, bytes *object);
/* Ends the compiler of an unasked build, if one is running, so that the build fails. */
void compiler_abandon(void);

/* `library` gets a handle for dlsym and dlclose. */
kn_status compiler_open(bytes object, void **library);

#endif
