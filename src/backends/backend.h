/* What the runtime asks of a kind of device. A back end knows no operation: it moves bytes and runs kernels,
 * in order, on a queue. Every function may be called from any thread, and records a message
 * with FAIL when it does not return KN_OK. */
#ifndef KILN_BACKENDS_BACKEND_H
#define KILN_BACKENDS_BACKEND_H

#include <kiln/base.h>

/* Defined by each back end. */
typedef struct backend_device backend_device;
typedef struct backend_kernel backend_kernel;
typedef struct backend_event backend_event;
typedef struct backend_stamp backend_stamp;
typedef struct backend_graph backend_graph;

/* What `compile` and `load` are given: a loop nest as it is, or source text. */
typedef enum kernel_language { LANGUAGE_NEST, LANGUAGE_CUDA, LANGUAGE_OPENCL } kernel_language;

/* The name of the one entry point in a kernel's source. Its parameters are the launch's buffers, then, unless
 * there are none, its words as one struct passed by value. */
#define KERNEL_ENTRY "kiln_kernel"

enum { KERNEL_MAX_PARAMETERS = 16 };

typedef struct kernel_parameter {
    char name[64];
    kn_dtype dtype;
    bool is_array, is_written;
} kernel_parameter;

/* What a user's kernel has instead: the next buffer for each array, and the next word for each value. */
typedef struct kernel_signature {
    char entry[256];
    bool is_native;           /* written by hand, so that it may differ from what is declared */
    bool has_variable_arrays; /* shared or private ones, whose size C may learn only as it runs */
    int count;
    kernel_parameter parameters[KERNEL_MAX_PARAMETERS];
} kernel_signature;

/* A checked launch on the CPU takes blocks and thread loops in this order, and has a check_report as its last
 * buffer. */
typedef enum check_order { UNCHECKED, CHECKED_FORWARDS, CHECKED_BACKWARDS } check_order;

typedef struct check_report {
    char message[512]; /* the first breach, or "" */
    bool has_float_atomics;
} check_report;

/* How a user's kernel is launched. */
typedef struct launch_geometry {
    int64_t grid[3];
    int threads[3];
    check_order check;
    size_t shared_bytes;
} launch_geometry;

typedef struct device_facts {
    char description[512]; /* for people: the hardware, and the libraries with their versions */
    char identity[512];    /* all that a compiled kernel depends on: architecture, compiler, flags */
    size_t memory_bytes;
    _Atomic int processors; /* multiprocessors of a GPU; threads of a CPU, which change under its lock */
    int max_block_threads;
    bool shuns_tiles;       /* it cannot run the kernels of fused attention and of contractions */
    bool overlaps_launches; /* it heeds `may_overlap` */
    int max_cluster_blocks; /* 0 if blocks cannot share their memory */
    size_t max_shared_bytes, max_user_shared_bytes; /* the second is for a kernel that asks for more */
    bool has_float64;
    bool has_warp_groups;   /* which multiply from shared memory, as on sm_90 */
    bool multiplies_float8; /* in tensor cores */
    bool has_tensor_cores;  /* that take bfloat16, as from sm_80 */
    bool adds_atomically;   /* it is a GPU with 64-bit atomics, and keeps subnormal numbers */
} device_facts;

typedef struct bytes {
    void *data;
    size_t size;
} bytes;

typedef struct launch launch;

/* Work that another library does. `run` is called at launch, in the process that has the device and with its
 * context current, and queues the work: on the native queue, or with cpu_queue_launch. A routine is a static
 * object, and the launch's buffers and words are all that it is told. */
typedef struct routine {
    const char *name;
    kn_status (*run)(backend_device *device, const launch *l);
} routine;

struct launch {
    backend_kernel *kernel;
    int64_t blocks;   /* at least 1. On the CPU, tasks for the thread pool */
    int threads;      /* per block */
    bool brief;       /* so little work that the caller should join in, and not just hand it over */
    bool may_overlap; /* the kernel begins with KN_AWAIT_EARLIER, so it can start before the last one ends */
    int buffer_count, word_count;
    const bytes *buffers; /* `data` is what `allocate` gave: a pointer, a CUdeviceptr or a cl_mem */
    const int64_t *words;
    const routine *routine;          /* in place of a kernel */
    const launch_geometry *geometry; /* in place of `blocks` and `threads`, for a user's kernel */
    const char *name;                /* of a kernel, for a trace; it need not outlast the call */
};

/* A launch's buffers and words together fill at most the 1,024 bytes that OpenCL promises. */
enum { LAUNCH_MAX_ARGUMENTS = 128, LAUNCH_MAX_BUFFERS = 112, LAUNCH_MAX_WORDS = 120 };

typedef struct backend {
    const char *kind;
    kernel_language language;

    /* Succeeds only with a count of at least 1; otherwise the message says what is missing. */
    kn_status (*count)(int *count);
    /* Called once for each number. Devices are never closed. */
    kn_status (*open)(int number, backend_device **device, device_facts *facts);

    /* `size` is never 0, and the memory is aligned to at least 64 bytes. Exhaustion is KN_ERROR_MEMORY. */
    kn_status (*allocate)(backend_device *device, size_t size, void **memory);
    /* No queued work uses the memory any more. */
    void (*release)(backend_device *device, bytes memory);
    /* Optional, for a device that can lose its memory and go on. Fails, as any use would, if this is gone. */
    kn_status (*check_memory)(backend_device *device, const void *memory);

    /* Both follow all queued work, and return when the host's bytes may be reused or read. */
    kn_status (*upload)(backend_device *device, void *memory, size_t offset, const void *host, size_t size);
    kn_status (*download)(backend_device *device, void *memory, size_t offset, void *host, size_t size);

    /* Optional: a small download that does not wait for queued work, none of which writes that memory. */
    kn_status (*peek)(backend_device *device, void *memory, void *host, size_t size);

    /* Builds terminated source text. `binary` gets malloc'd bytes for `load`, or nothing if there is nothing
     * worth keeping on disk. `declared` is NULL for the library's own kernels; a user's is checked against
     * it, and on the CPU is C. */
    kn_status (*compile)(backend_device *device, const kernel_signature *declared, bytes source,
                         backend_kernel **kernel, bytes *binary);
    kn_status (*load)(backend_device *device, const kernel_signature *declared, bytes binary,
                      backend_kernel **kernel);
    /* No queued work uses the kernel any more. */
    void (*unload)(backend_device *device, backend_kernel *kernel);
    /* Queues a kernel and copies its arguments. Blocks while the queue is long, to keep memory flat. */
    kn_status (*launch)(backend_device *device, const launch *launch);

    /* An event completes when all work queued before it has. */
    kn_status (*record)(backend_device *device, backend_event **event);
    /* A NULL event stands for all work queued so far, and then `seconds` is INFINITY. 0 seconds polls.
     * KN_ERROR_TIMEOUT records no message. */
    kn_status (*wait)(backend_device *device, backend_event *event, double seconds);
    void (*forget)(backend_device *device, backend_event *event);

    /* Optional, for a trace. A stamp notes when the work queued before it ends, and is NULL if it cannot.
     * Reading one gives false until then. After that it frees the stamp, and sets the time by clock_seconds
     * unless the device has failed. One thread reads at a time, through the first queue. Neither blocks, or
     * records a message. */
    backend_stamp *(*stamp)(backend_device *device);
    bool (*read_stamp)(backend_device *device, backend_stamp *stamp, double *seconds);

    /* The queue as other libraries know it: a CUstream, a cl_command_queue, or NULL. */
    void *(*native_queue)(backend_device *device);
    /* Orders work without blocking: what is queued on `later` from now on waits for what is on `earlier`.
     * Both are native queues. NULL where the platform has no such thing. */
    kn_status (*order_queues)(backend_device *device, void *earlier, void *later);

    /* The rest may be NULL, a group at a time. */

    /* Another queue: the same device, with which it shares memory, kernels and events. `native` points to the
     * caller's own queue, if the back end can close queues, or is NULL. */
    kn_status (*open_queue)(backend_device *device, void *const *native, backend_device **sibling);
    /* Makes what is queued from now on wait for an event of another queue. */
    kn_status (*await)(backend_device *device, backend_event *event);
    /* Queues a copy from the start of the memory, or to it, and returns. */
    kn_status (*start_copy)(backend_device *device, void *memory, bytes host, bool is_upload);

    /* Fills the start of the memory from another device of this back end, on which no work is left that
     * writes those bytes. It follows all queued work, and returns when the copy has ended. */
    kn_status (*copy_from_peer)(backend_device *device, void *memory, backend_device *peer, void *its_memory,
                                size_t offset, size_t size);

    /* It has no work left. */
    void (*close_queue)(backend_device *sibling);

    kn_status (*allocate_host)(backend_device *device, size_t size, void **memory);
    void (*release_host)(backend_device *device, void *memory);

    /* Kernels that are launched as one, in order. A change to one's words holds for later launches. */
    kn_status (*make_graph)(backend_device *device, int count, const launch *const *launches,
                            backend_graph **graph);
    kn_status (*change_graph)(backend_device *device, backend_graph *graph, int position,
                              const launch *changed);
    kn_status (*launch_graph)(backend_device *device, backend_graph *graph);
    void (*free_graph)(backend_device *device, backend_graph *graph);
} backend;

extern const backend cpu_backend, cuda_backend, opencl_backend;

#endif
