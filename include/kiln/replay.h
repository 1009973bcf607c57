/* Recording a step once, and replaying it with new inputs, scalars and random keys. A replay builds no graph
 * and makes no plan, and on CUDA its kernels go out together, as a CUDA graph. */
#ifndef KILN_REPLAY_H
#define KILN_REPLAY_H

#include <kiln/random.h>

typedef struct kn_recording kn_recording;

/* Sets each output to an array in the scope. All that it does must depend only on its inputs' shapes and
 * types:
 * - it may not read a value that it has computed, nor call what waits for one, such as kn_nonzero, a linear
 *   solve or an assignment through a mask;
 * - it may write only to its inputs, which are copies, and to arrays that it makes, and must keep none;
 * - any other array that it uses counts as a constant, with the value that it has now; but each replay reads
 *   wrapped or lent memory anew, so that must outlive the recording;
 * - draws are new in each replay if their keys come from `key`, directly or by splitting and folding in. */
typedef kn_status kn_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                          void *context);

typedef struct kn_record_options {
    size_t size KN_ZERO;
    void *context KN_ZERO;     /* for the step */
    kn_device *device KN_ZERO; /* if there are no inputs */
} kn_record_options;
#define KN_RECORD(...) KN_OPTIONS(kn_record_options, __VA_ARGS__)

/* Calls the step twice, on inputs with the examples' values, and keeps what the second call launches, with
 * the memory of all its results. The example for a scalar is an array with no dimensions, which gives it a
 * type. */
KN_API kn_status kn_record(kn_step *step, int input_count, kn_array *const *examples, int output_count,
                           const kn_record_options *options, kn_recording **recording);

/* Starts the step again, and gives what calling it would give. An input has its example's shape and type, or
 * is a weak scalar. The key's offset must be 0. The outputs belong to the scope, and carry any failure. */
KN_API kn_status kn_replay(kn_scope *scope, kn_recording *recording, int input_count, kn_array *const *inputs,
                           kn_key key, int output_count, kn_array **outputs);

/* Replays that have begun go on. NULL is allowed. */
KN_API void kn_recording_free(kn_recording *recording);

#endif
