/* A node describes an array's value: a primitive, its attributes and its inputs. The description never
 * changes. Once the value has been computed, the node holds it and lets go of its inputs. */
#ifndef KILN_GRAPH_NODE_H
#define KILN_GRAPH_NODE_H

#include "graph/primitive.h"
#include "ir/nest.h"
#include "runtime/device.h"

/* Where elements lie in a buffer, counted in elements. */
typedef struct layout {
    int64_t offset, strides[KN_MAX_DIMS];
} layout;

/* Along input axis d, the position is start[d] + step[d] * (the position along the view's axis follows[d]).
 */
typedef struct view {
    int8_t follows[KN_MAX_DIMS]; /* -1: none */
    int64_t start[KN_MAX_DIMS], step[KN_MAX_DIMS];
} view;

/* The order in which a reduction or scan takes its elements, which decides how floats round. It is fixed when
 * the node is made, so the node has one value whichever kernel computes it. */
typedef struct reduction_order {
    int lanes;        /* 1: one after another */
    int64_t chunk;    /* 0: the whole axis */
    bool interleaves; /* a GPU's lanes take elements one at a time, not in packs */
} reduction_order;

static inline bool have_same_lanes(reduction_order a, reduction_order b) {
    return a.lanes == b.lanes && a.interleaves == b.interleaves;
}

/* What a node inherits from any of its inputs. */
enum node_taints {
    READS_SHARED_MEMORY = 1, /* which someone outside Kiln may change */
    MAY_FAIL = 8,            /* it depends on a check that a kernel makes, which may have passed since */
    /* See recorder.h. */
    READS_STEP_INPUT = 2, /* or the step's key */
    READS_OUTSIDE_ARRAY = 4,
    /* See tracer.h. */
    READS_ARGUMENT = 16,
    READS_UNKNOWN = 32, /* an argument that has no value */
    IS_TRACED = READS_STEP_INPUT | READS_OUTSIDE_ARRAY | READS_ARGUMENT
};

struct node {
    atomic_int references;
    atomic_int handles; /* how many of those are arrays that callers hold */
    atomic_int depth;   /* of the pending nodes beneath it that exec/unasked.c has not looked at */
    atomic_int taints;

    kn_device *device; /* NULL for a weak scalar, which is always a constant */
    kn_dtype dtype;
    bool is_weak; /* it has a device, but promotes as a weak scalar does: it stands for one */
    int64_t size;
    uint64_t serial; /* later nodes have greater ones */

    /* Facts about the data beneath, from which a target chooses the order of a reduction. */
    int fast_axis;     /* along which it lies closest together; -1 if none stands out */
    int64_t run;       /* so many neighbouring elements lie at even steps in every array beneath */
    int64_t footprint; /* the most elements in an array that the node is computed from */
    int64_t span;      /* the most elements in any step of computing it */

    shape shape;

    _Atomic(node *)
        value; /* if it reads an argument: an ordinary node that is equal, once one has been needed */

    /* The device's lock guards the rest. */
    const primitive *primitive;
    int input_count, input_room;
    size_t extra_bytes;  /* of attributes, which follow the inputs */
    int64_t discarded;   /* elements that earlier evaluations computed and threw away */
    uint64_t listing;    /* the last graph to have listed it */
    int place;           /* its position there */
    int first_parameter; /* in a captured copy, the program's parameter that replaces its first word; or -1 */
    unsigned marks;      /* in a captured copy, what the passes have decided */

    op op;
    int axis;
    union {
        struct {
            buffer
                *buffer; /* NULL in a captured copy, whose `axis` says which of the program's inputs it is */
            layout layout;
        };
        scalar constant;
        view view;
        bounds bounds;
        reduction_order order;
        int64_t shift;
        struct {
            node *original;
            bool is_overwritable;
        };
        bool allows_tf32;
        struct {
            random_stream stream;
            sampler sampler;
            int phase;
        };
    };
    node *inputs[];
};

/* All that a node's consumers know of it. */
typedef struct value_type {
    kn_device *device;
    kn_dtype dtype;
    bool is_weak;
    int fast_axis;
    int64_t run, footprint, span;
    shape shape;
} value_type;

static inline value_type type_of(const node *n) {
    return (value_type){n->device, n->dtype,     n->is_weak, n->fast_axis,
                        n->run,    n->footprint, n->span,    n->shape};
}

extern const primitive stored_primitive;

/* Each of these gives one reference, or NULL with the failure recorded. */

/* The caller sets the attributes, and any facts that differ from those of a row-major array. */
node *node_new(const primitive *p, kn_device *device, kn_dtype dtype, const shape *s, int input_count,
               node *const *inputs);
/* The same with room for more inputs, and for attributes of any size at node_extra. */
node *node_new_with_room(const primitive *p, kn_device *device, kn_dtype dtype, const shape *s,
                         int input_count, node *const *inputs, int input_room, size_t extra_bytes);
/* A pending node's operation, attributes and facts, on other inputs of the same shapes. */
node *node_like(const node *n, node *const *inputs);
/* One whose type and facts are given. */
node *node_of_type(const primitive *p, const value_type *type, int input_count, node *const *inputs,
                   size_t extra_bytes);
node *node_stored(buffer *b, kn_dtype dtype, const shape *s, const layout *where /* NULL: row-major */);
node *node_allocate(kn_device *device, kn_dtype dtype, const shape *s);

static inline node *node_retain(node *n) {
    atomic_fetch_add_explicit(&n->references, 1, memory_order_relaxed);
    return n;
}
void node_release(node *n);

/* Makes the node hold this buffer, and lets go of whatever it held or was computed from. */
void node_store(node *n, buffer *b, const layout *where /* NULL: row-major */);
/* Lets go of what a pending node was computed from. The caller gives the result as this primitive has it. */
void node_resolve(node *n, const primitive *result);

/* Shortens n's run, given that it takes x's elements through the view, or by broadcasting if that is NULL. */
void node_inherit_run(node *n, const node *x, const view *v);
/* Gives a new node another's facts, and its weakness. */
void node_take_facts(node *n, const node *like);
/* Sets the facts of a node whose elements lie at these strides. */
void node_take_strides(node *n, const int64_t *strides);

/* An array that comes from no memory counts as if it came from this much, which is harmless to store. */
enum { GENERATED_FOOTPRINT = 1 << 26 };

static inline void *node_extra(const node *n) { return (void *)(n->inputs + n->input_room); }
static inline fusion_class node_class(const node *n) { return n->primitive->fuses_as; }
static inline bool node_is_stored(const node *n) { return n->primitive == &stored_primitive; }
static inline bool node_is_view(const node *n) { return node_class(n) == CLASS_VIEW; }
static inline bool node_is_leaf(const node *n) { return node_class(n) <= CLASS_GENERATED; }
static inline size_t node_bytes(const node *n) { return (size_t)n->size * (size_t)dtype_bytes(n->dtype); }

static inline bool node_is_chunked(const node *n) {
    return (node_class(n) == CLASS_REDUCTION || node_class(n) == CLASS_SCAN) && n->order.chunk;
}

/* The first node at or beneath this one that is no view. */
static inline node *beneath_views(const node *n) {
    while (node_is_view(n)) n = n->inputs[0];
    return (node *)n;
}

static inline axis_map node_axis_map(const node *n, int input, int axis) {
    return n->inputs[input]->shape.extents[axis] == 1 && node_class(n) != CLASS_PIECEWISE
               ? (axis_map){0}
               : n->primitive->map(n, input, axis);
}

#endif
