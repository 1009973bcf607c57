/* A recording is a program, with where its inputs come from and where its results go. */
#ifndef KILN_SERVICE_RECORDING_H
#define KILN_SERVICE_RECORDING_H

#include "passes/program.h"
#include "service/trace.h"

typedef struct recorded_input {
    kn_dtype dtype;
    shape shape;
    bool is_weak;
} recorded_input;

/* An array from outside whose value the step has read on the host, and which must therefore stay as it is. */
typedef struct pinned_array {
    kn_array *handle;
    node *value;
} pinned_array;

typedef struct recorded_result {
    int slot; /* -1 for an input that is not written */
    kn_dtype dtype;
    shape shape;
} recorded_result;

/* It holds references to the arrays, buffers, nodes and attachments that it names. */
struct kn_recording {
    kn_device *device;
    int input_count, output_count;
    recorded_input *inputs;
    recorded_result *results; /* as in a trace */

    program *program; /* NULL if the step has no results */
    input_source *sources;
    int64_t *parameters;

    key_notes keys;
    binding *key_uses; /* of key `word` as a parameter */
    pinned_array *pinned;
    attachment **attachments;
    int key_use_count, pinned_count, attachment_count;
};

#endif
