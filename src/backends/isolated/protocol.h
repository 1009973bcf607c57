/* What a program and its worker say to each other. They share one anonymous mapping and nothing else, and run
 * the same build, so structs cross as they are. */
#ifndef KILN_BACKENDS_ISOLATED_PROTOCOL_H
#define KILN_BACKENDS_ISOLATED_PROTOCOL_H

#include "backends/isolated/ring.h"
#include "base/error.h"

/* A worker starts as `kiln-worker LIBRARY BUILD PARENT KIND NUMBER`, with the channel as a descriptor. */
enum {
    ARGUMENT_LIBRARY = 1,
    ARGUMENT_BUILD,
    ARGUMENT_PARENT,
    ARGUMENT_KIND,
    ARGUMENT_NUMBER,
    ARGUMENT_COUNT
};
enum { CHANNEL_DESCRIPTOR = 3, EXIT_NO_LIBRARY = 120, EXIT_OTHER_BUILD, EXIT_NO_CHANNEL };

enum { KEPT_TIMES = 1 << 16 };

typedef struct channel {
    ring commands, replies; /* the first reply is to opening the device, with device_facts attached */
    counter finished;       /* tickets whose work has ended */
    counter alarms;         /* the supervisor has something to look at */
    atomic_bool has_failed; /* the worker cannot go on, and has said why */
    char failure[ERROR_MESSAGE_BYTES];
    atomic_bool has_counted_gpus;
    atomic_int gpus;                         /* NVIDIA's, usable or not */
    _Atomic double finish_times[KEPT_TIMES]; /* by ticket, for a trace */
} channel;

typedef enum command_kind {
    COMMAND_MARK, /* does nothing but take a ticket */
    COMMAND_ALLOCATE,
    COMMAND_RELEASE,
    COMMAND_UPLOAD,   /* `size` bytes follow */
    COMMAND_DOWNLOAD, /* `size` bytes come back ahead of the reply */
    COMMAND_COMPILE,  /* a kernel_signature follows if `is_declared`, and then `size` bytes of code */
    COMMAND_LOAD,     /* likewise */
    COMMAND_UNLOAD,
    COMMAND_LAUNCH /* `size` bytes of a sent_launch follow */
} command_kind;

typedef struct command {
    command_kind kind;
    bool has_ticket; /* `finished` rises when this command's work, and all before it, has ended */
    bool is_awaited; /* it gets a reply. If any other fails, nobody can be told, so the worker ends */
    bool is_declared;
    void *handle; /* the worker's memory or kernel */
    size_t offset, size;
} command;

typedef struct sent_launch {
    size_t routine, static_kernel; /* places in the library's image, or 0 */
    int64_t blocks;
    int threads, buffer_count, word_count;
    bool brief, may_overlap, has_geometry;
    launch_geometry geometry;
    int64_t arguments[LAUNCH_MAX_ARGUMENTS + LAUNCH_MAX_BUFFERS]; /* the words, and then the buffers */
} sent_launch;

typedef struct reply {
    kn_status status;
    void *handle;
    size_t size; /* of what is attached: a failure's message, or a compiled kernel's binary */
} reply;

/* A wake-up costs some 50 us. Beside a GPU, cores are idle and both sides stay awake until that is 1% of the
 * wait; elsewhere the kernels may need them. */
static inline double spin_seconds_for(const backend *served) {
    return served->language == LANGUAGE_CUDA ? 5e-3 : 50e-6;
}

/* The worker's main function. It is exported for kiln-worker alone, and is no part of the API. */
KN_VISIBLE int kn_worker_main(int count, char **arguments);

#endif
