/* While a thread records a step, the step builds its graph on stand-ins: for its inputs, and for each array
 * from outside that it reads. What depends on an input or on the step's key can never be evaluated. */
#ifndef KILN_GRAPH_RECORDER_H
#define KILN_GRAPH_RECORDER_H

#include "base/error.h"
#include "graph/array.h"
#include "graph/tracer.h"

/* Its `original` is the value of an array from outside, or NULL for an input. */
extern const primitive stand_in_primitive;
/* For an input with the example's type and shape. */
node *node_stand_in(const node *example, kn_device *device);

typedef struct outside_array {
    kn_array *handle; /* these three are references */
    node *value, *stand_in;
} outside_array;

typedef struct recorder {
    uint64_t epoch; /* no other has the same, and none has 0 */
    struct recorder *next;
    bool is_used_elsewhere; /* whether another thread has tried to use one of its arrays */
    outside_array *outside;
    size_t outside_count, outside_capacity;
    key_notes keys;
    kn_status status; /* the first refusal, even if the step took no notice of it */
    char message[ERROR_MESSAGE_BYTES];
} recorder;

/* Starts a zeroed one on the calling thread. It is to be freed even after a failure. */
kn_status recorder_start(recorder *r, uint64_t key);
/* Gives its first refusal. */
kn_status recorder_stop(recorder *r);
void recorder_free(recorder *r);

bool step_is_being_recorded(void);
/* Whether what the thread builds will be applied again, so that nothing should be computed before its time.
 */
static inline bool is_building_only(void) { return step_is_being_recorded() || tracers_running(FOR_BODY); }
/* That of the calling thread's recorder, or 0. A handle notes it when it is made, and is outside any other.
 */
uint64_t recorder_epoch(void);

/* As array_node, but an array from outside the step that is being recorded gives its stand-in. */
node *recorded_operand(kn_array *x);
/* Derives a key, and tells the thread's recorder and tracers. */
uint64_t noted_key(key_derivation *derive, uint64_t bits, uint64_t number, uint64_t domain);
bool recorder_knows_key(uint64_t bits);

/* Each fails, and fails the recording, if a replay would not do the same. `action` completes "may not ...".
 */
kn_status recorder_allows(const char *action);
kn_status recorder_allows_writing(const kn_array *x);

#endif
