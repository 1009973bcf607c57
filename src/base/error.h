/* The calling thread's latest failure. */
#ifndef KILN_BASE_ERROR_H
#define KILN_BASE_ERROR_H

#include <kiln/base.h>

enum { ERROR_MESSAGE_BYTES = 1024 };

/* The arguments may include kn_last_error(), to add context to a failure from below. */
void error_record(kn_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
kn_status error_status(void);

/* Records a failure and yields its status. A macro, so that static analysis sees the value. */
#define FAIL(status, ...) (error_record((status), __VA_ARGS__), (status))
#define FAIL_HOST_MEMORY() FAIL(KN_ERROR_MEMORY, "out of host memory")

#define TRY(call)                         \
    do {                                  \
        const kn_status tried = (call);   \
        if (tried != KN_OK) return tried; \
    } while (0)

#endif
