/* Calling the user's function on nodes. */
#ifndef KILN_TRANSFORM_CALLBACK_H
#define KILN_TRANSFORM_CALLBACK_H

#include "ops/build.h"

#include <kiln/replay.h>

enum { MOST_CALLBACK_ARRAYS = 1 << 16 };

typedef struct callback {
    kn_step *function;
    void *context;
    kn_device *device;
    int fixed_count; /* arrays that it gets as they are, after the nodes */
    kn_array *const *fixed;
    int least_outputs, most_outputs;
    bool allows_gaps; /* any output may be left NULL */
} callback;

/* Refuses a list that is missing, or has a negative or an absurd length. False if the call has failed. */
bool call_list(call *c, int count, const void *items);
/* The arguments' values, all on devices. `device`, if NULL, becomes the first's or the default. */
node **call_arguments(call *c, int count, kn_array *const *arguments, kn_device **device);
/* A weak scalar lands on the device, and goes on promoting as a weak one. */
node *weakly_placed(call *c, node *x, kn_device *device);

/* Gives the outputs' values, which are on devices, and their number; -1 if the call has failed. With
 * `takes_inputs` it takes over references to those, so that a write to one need not copy it. */
int call_back(call *c, const callback *f, int count, node *const *inputs, bool takes_inputs, kn_key key,
              node **outputs);

/* Gives each node a handle, which carries the call's failure if it has one. A node that is NULL gives NULL.
 */
void give_results(call *c, int count, node *const *nodes, kn_array **results);

/* Whether two buffers of a device hold the same. It waits for both. */
bool have_same_bytes(call *c, buffer *a, buffer *b);

#endif
