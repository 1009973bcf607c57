/* What recording a tape and playing it share. */
#ifndef KILN_RUNTIME_TAPE_PARTS_H
#define KILN_RUNTIME_TAPE_PARTS_H

#include "base/error.h"
#include "runtime/tape.h"

typedef struct taped_launch {
    launch launch;
    launch_geometry geometry;
    char name[64];
    bytes memory[LAUNCH_MAX_BUFFERS];
    int64_t words[LAUNCH_MAX_WORDS];
    int keys[LAUNCH_MAX_WORDS]; /* for each word, 1 + the key that it is, or 0 */
    bool has_keys;
    /* If it starts a run of plain kernels that the back end launches as one: */
    backend_graph *graph;
    int run_length;
} taped_launch;

typedef struct taped_key {
    uint64_t bits;
    key_derivation *derive;
    uint64_t parent, number, domain;
} taped_key;

typedef struct taped_buffer {
    buffer *buffer;
    bool is_written;
} taped_buffer;

/* A growing array of pointers to malloc'd items. */
typedef struct item_list {
    void **items;
    int count, capacity;
} item_list;

struct tape {
    kn_device *device;
    tape *next; /* of the device's */
    uint64_t epoch;
    item_list launches, keys, buffers;
    fault_set *check, *constant_faults;
    bool checks_indices, has_routines, has_graphs;
    kn_status status;
    char message[ERROR_MESSAGE_BYTES];
};

#endif
