/* The handles that callers hold, and the scopes that own them. */
#ifndef KILN_GRAPH_ARRAY_H
#define KILN_GRAPH_ARRAY_H

#include "base/thread.h"
#include "graph/node.h"

#include <kiln/array.h>

typedef enum write_mode {
    WRITE_VALUE,   /* no one else may see the write */
    WRITE_THROUGH, /* while the memory is shared, the write lands in it */
    WRITE_REFUSED
} write_mode;

/* Something counted that a handle keeps alive, such as the pattern that goes with a sparse matrix's values.
 */
typedef struct attachment {
    atomic_int references;
    void (*destroy)(struct attachment *self);
} attachment;

static inline attachment *attachment_retain(attachment *a) {
    atomic_fetch_add_explicit(&a->references, 1, memory_order_relaxed);
    return a;
}
void attachment_release(attachment *a);

struct kn_array {
    atomic_int references; /* 0 in a static one */
    spin locked;           /* guards `node`, which a write replaces under the device's lock */
    spin is_being_written; /* taken before the device's lock, which a write may let go of */
    _Atomic write_mode writes;
    node *node; /* NULL if it has failed */
    kn_status status;
    const char *message;
    kn_device *device;
    kn_dtype dtype;
    shape shape;
    attachment *attachment;             /* usually NULL */
    atomic_bool is_in_scope, is_traced; /* the second: its node reads an argument */
    atomic_int element_reads;           /* see count_element_read */
    /* See holders.h. */
    _Atomic uint64_t listed_at; /* the device's latest serial then; 0 if it is not listed */
    kn_array *newer, *older;
    uint64_t epoch, tracer_epoch; /* recorder_epoch and tracer_epoch when it was made */
};

/* Each gives a handle that belongs to the scope, and never NULL. */
kn_array *array_new(kn_scope *scope, node *n);
/* It takes over the caller's reference. */
kn_array *array_taking(kn_scope *scope, node *n);
/* It carries the thread's latest failure. */
kn_array *array_failed(kn_scope *scope);

/* A reference to the array's present value, or NULL with the array's failure recorded. */
node *array_node(kn_array *x);
/* Needs the device's lock. */
void array_replace_node(kn_array *x, node *n);

#endif
