/* Capture: lists the pending graph beneath some roots, and splits it into a key, which is all that its
 * program depends on, and the parameters and buffers that the program is run with. It needs the device's
 * lock. */
#ifndef KILN_PASSES_CAPTURE_H
#define KILN_PASSES_CAPTURE_H

#include "graph/graph.h"
#include "graph/holders.h"

typedef enum goal {
    STORE_ROOTS,
    STORE_ROOTS_FRUGALLY, /* and nothing for later */
    RECORD,               /* store the roots at each replay, from the stand-ins' values then */
    ADVANCE /* store a loop's state at the end of some turn, and what the caller holds from before that */
} goal;

typedef struct request {
    node *const *roots;
    int count;
    goal goal;
} request;

enum capture_flags {
    IS_ROOT = 1,
    IS_REFERENCED = 2, /* from outside the captured graph */
    HAS_HANDLE = 4,
    IS_HELD = 8, /* by a firm handle; noted only to advance */
    IS_WORTH_KEEPING = 16,
    IS_LOCATED = 32,   /* strides describe it, in an input or a blank */
    IS_EXCLUSIVE = 64, /* it is stored, fills its buffer row-major, and is all that holds that */
    IS_MISALIGNED = 128,
    IS_HUGE = 256
};

typedef struct captured {
    unsigned flags;
    int uses;
    int first_parameter;
    int64_t largest_source;
    int input; /* these two if it is located; -1 is a blank */
    layout layout;
} captured;

typedef struct capture {
    goal goal;
    bool wants_small_turns; /* if the graph is an irregular loop's; not in the key */
    graph graph;
    captured *facts; /* by place */
    int64_t *key, *parameters;
    buffer **inputs;
    size_t key_length;
    int parameter_count, input_count;
    size_t fact_capacity, key_capacity, parameter_capacity, input_capacity;
} capture;

/* Reuses the memory of the capture, which starts zeroed. The roots keep its nodes alive, with the handles
 * that are added to `holders` in order to advance. */
kn_status capture_graph(capture *out, request r, holder_list *holders);
void capture_free(capture *out);

/* What a node becomes if a program fails after overwriting its memory. Nothing can be computed from it. */
extern const primitive lost_primitive;

#endif
