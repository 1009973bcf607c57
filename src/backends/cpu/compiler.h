/* The system's C compiler, and loading what it builds. */
#ifndef KILN_BACKENDS_CPU_COMPILER_H
#define KILN_BACKENDS_CPU_COMPILER_H

#include "backends/backend.h"

/* What a build depends on, apart from its source. */
void compiler_identity(char *identity, size_t room);

/* `object` gets the malloc'd bytes of a shared library. KN_ERROR_COMPILE has the log in its message. */
kn_status compiler_build(const char *source, bytes *object);

/* `library` gets a handle for dlsym and dlclose. */
kn_status compiler_open(bytes object, void **library);

#endif
