/* Spans of work, for the trace file and for a profiler that reads NVTX. */
#ifndef KILN_TRACE_TRACE_H
#define KILN_TRACE_TRACE_H

#include "backends/backend.h"

#include <stdatomic.h>

typedef enum span_kind { SPAN_KERNEL, SPAN_COPY, SPAN_COMPILE, SPAN_REPLAY } span_kind;

/* A queue, as a track of the trace. */
typedef struct trace_place {
    const backend *backend;
    backend_device *first_queue, *queue; /* the second may be closed before its stamps are read */
    const char *device_name, *purpose;
    int queue_number;
} trace_place;

typedef struct span span;

extern atomic_uint trace_listeners;
static inline bool trace_is_on(void) { return atomic_load_explicit(&trace_listeners, memory_order_relaxed); }

/* One thread calls both, around queueing the work. `amount` is blocks, bytes or launches, by kind. Neither
 * waits for the device, fails, or changes the thread's latest error. */
span *span_begin(trace_place place, span_kind kind, const char *name, int64_t amount);
void span_end(span *s);

/* Does the work within a span if anything listens, and gives its status. */
#define TRACED(place, kind, name, amount, work)                     \
    (__builtin_expect(!trace_is_on(), 1) ? (work) : __extension__({ \
        span *traced_span = span_begin(place, kind, name, amount);  \
        const kn_status traced_status = (work);                     \
        span_end(traced_span);                                      \
        traced_status;                                              \
    }))

/* Acts on KILN_TRACE and NVTX_INJECTION64_PATH, until it has once succeeded. */
kn_status trace_read_environment(void);
/* Has exit complete the file before it dismantles any driver that has been loaded so far. */
void trace_guard_exit(void);

#endif
