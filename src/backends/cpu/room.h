/* Calls to libraries that end the process, or spin for ever, when they cannot get memory: FFTW and OpenBLAS.
 * Under a limit on address space, Kiln makes sure of the room first, and allocates nothing until they end. */
#ifndef KILN_BACKENDS_CPU_ROOM_H
#define KILN_BACKENDS_CPU_ROOM_H

#include "backends/backend.h"

/* It costs a system call, since the program may set the limit at any time. */
bool address_space_is_limited(void);

/* Whether so many more bytes could be mapped now. The second gives KN_ERROR_MEMORY, which names the user. */
bool has_room(size_t size);
kn_status room_check(const char *user, size_t size);

/* Under such a limit, stands for cpu_queue_launch. It uses as many of `threads` as there is room for, and
 * waits. The library takes `alone` bytes if the caller does all the work, and else `each` for every thread.
 */
kn_status launch_within_limit(const char *user, const launch *l, int threads, size_t alone, size_t each);

#endif
