/* Running expressions and reading their values. Reads evaluate what they need, and Kiln runs pending work by
 * itself when it grows long or holds much memory, so kn_eval is never required. */
#ifndef KILN_EVAL_H
#define KILN_EVAL_H

#include <kiln/base.h>

/* Starts computing these arrays together, so that they share kernels, and keeps their values. It does not
 * wait, so leave wrapped memory alone until the work has ended. A mere view of such memory stays a view. */
KN_API kn_status kn_eval(int count, kn_array *const *arrays);

/* The same, with a future that the caller releases. Never NULL: a failure is the future's result. */
KN_API kn_future *kn_eval_async(int count, kn_array *const *arrays);

/* Whether the work has ended, well or badly. It does not block. */
KN_API bool kn_future_ready(kn_future *future);

/* Waits for the work and gives its result, as often as it is asked. */
KN_API kn_status kn_future_wait(kn_future *future);

/* The same, but gives KN_ERROR_TIMEOUT once the time has passed. */
KN_API kn_status kn_future_wait_for(kn_future *future, double seconds);

/* The message of a future that has been seen to fail, or "". Valid as long as the future is. */
KN_API const char *kn_future_message(kn_future *future);

typedef void kn_callback(kn_future *future, kn_status status, void *context);

/* Has `callback` called once, on one of Kiln's threads, when the work has ended, even if the future has been
 * released by then. It may call Kiln. Callbacks of one device run one at a time, in the order given. */
KN_API kn_status kn_future_then(kn_future *future, kn_callback *callback, void *context);

/* Opens a descriptor for poll, epoll or an event loop, which turns readable once the work has ended, well or
 * badly, whatever callbacks and other futures are doing. kn_future_wait then gives the result at once. There
 * is no need to read it. The caller closes it, at any time, after taking it out of any epoll set; it does not
 * depend on their reference to the future. */
KN_API kn_status kn_future_open_fd(kn_future *future, int *descriptor);

/* Drops the caller's reference; the work goes on. NULL is allowed. */
KN_API void kn_future_release(kn_future *future);

/* Writes x's elements, row-major, to `size` bytes of host memory, which must be exactly what they take. On
 * the CPU the kernel writes there directly. */
KN_API kn_status kn_to_host(kn_array *x, void *data, size_t size);

/* Reads the only element of x, converted as by kn_astype. A complex one is refused. */
KN_API kn_status kn_item_f64(kn_array *x, double *value);

/* The same for a bool or an integer, exactly; a float, or a value that does not fit, is refused. */
KN_API kn_status kn_item_i64(kn_array *x, int64_t *value);

#endif
