/* Recording a step once, and replaying it with new inputs, scalars and random keys. A replay builds no graph
 * and compiles nothing, and on CUDA its kernels go out together, as a CUDA graph. */
#ifndef KILN_REPLAY_H
#define KILN_REPLAY_H

#include <kiln/random.h>

typedef struct kn_recording kn_recording;

/* Sets each output to an array in the scope. It is traced, not run, so what it does must depend only on its
 * inputs' shapes and types:
 * - it may not read a value that depends on an input or on `key`, nor call what waits for one, such as
 *   kn_nonzero, a linear solve or a read through a mask;
 * - it may write to its inputs and to arrays that it makes, but to no other, nor to wrapped memory;
 * - any other array that it uses is read anew by each replay, and is kept alive by the recording;
 * - it may not read a value from such an array if that is wrapped or lent, nor hand work to another thread;
 * - its draws must come from `key`, directly or by splitting and folding in, or else from a fixed key. */
typedef kn_status kn_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                          void *context);

typedef struct kn_record_options {
    size_t size KN_ZERO;
    void *context KN_ZERO;     /* for the step */
    kn_device *device KN_ZERO; /* if there are no inputs */
} kn_record_options;
#define KN_RECORD(...) KN_OPTIONS(kn_record_options, __VA_ARGS__)

/* Calls the step twice, on stand-ins with the examples' shapes and types, and compiles what it builds. A step
 * whose calls differ, as one that draws from a generator does, is refused; if they differ in their
 * operations, it gets a third call, in case the first was setting up. An example that is a weak scalar
 * promotes as one. */
KN_API kn_status kn_record(kn_step *step, int input_count, kn_array *const *examples, int output_count,
                           const kn_record_options *options, kn_recording **recording);

/* Starts the step again, and gives what calling it would give. An input has its example's shape and type, or
 * is a weak scalar. One that the step writes to gets its new value, in place if nothing else needs the old.
 * It may not be another input too, and a write at a position out of range fails it. The key's offset must be
 * 0. The outputs belong to the scope, and carry any failure. */
KN_API kn_status kn_replay(kn_scope *scope, kn_recording *recording, int input_count, kn_array *const *inputs,
                           kn_key key, int output_count, kn_array **outputs);

/* Whether a replay writes to the input at this position. */
KN_API bool kn_recording_writes(const kn_recording *recording, int input);

/* Replays that have begun go on. NULL is allowed. */
KN_API void kn_recording_free(kn_recording *recording);

#endif
