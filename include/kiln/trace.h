/* A timeline of kernels, copies and compiles, in Chrome's trace format, which Perfetto opens. */
#ifndef KILN_TRACE_H
#define KILN_TRACE_H

#include <kiln/base.h>

/* Starts writing the work that any thread queues on any device to this file, with the times at which it runs.
 * "%p" in the path stands for the process id. A process has one trace at a time, and a child of fork starts
 * with none. KILN_TRACE=path traces a whole program. */
KN_API kn_status kn_trace_start(const char *path);

/* Waits for the traced work, completes the file, and reports any failure to write it. Exit completes it too.
 */
KN_API kn_status kn_trace_stop(void);

#endif
