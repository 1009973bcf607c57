/* The graph. A node describes an array's value; it is computed at most once, and then holds the result. */
#ifndef KILN_GRAPH_NODE_H
#define KILN_GRAPH_NODE_H

#include "base/shape.h"
#include "ir/nest.h"
#include "runtime/device.h"

typedef enum node_kind {
    NODE_STORED,
    NODE_CONSTANT,
    NODE_INDEX, /* each element's position along one axis, as int64 */
    NODE_APPLY, /* an elementwise op. Its inputs are of one type, and are broadcast */
    NODE_DRAW,  /* element i is a stream's element `phase` + i, by a sampler whose operands are the inputs */
    NODE_VIEW,  /* each axis of the input follows at most one axis of the view */
    NODE_RESHAPE, /* the same elements in row-major order */
    NODE_GATHER,  /* inputs[0], at the int64 positions inputs[1] along one axis; the other axes broadcast */
    NODE_REDUCE,  /* folds one axis away or, if it has a chunk, down to one result per chunk */
    NODE_SCAN,    /* running results. With a chunk, each chunk goes on from its element of inputs[1] */
    NODE_PRODUCT  /* of two stacks of matrices. The planner never meets one: see `settle` */
} node_kind;

/* Where a stored node's elements lie, counted in elements. */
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
typedef struct fold_order {
    int lanes;        /* 1: one after another */
    int64_t chunk;    /* 0: the whole axis */
    bool interleaves; /* a GPU's lanes take elements one at a time, not in packs */
} fold_order;

static inline bool have_same_lanes(fold_order a, fold_order b) {
    return a.lanes == b.lanes && a.interleaves == b.interleaves;
}

typedef struct node node;

/* Replaces, or stores, all products beneath the roots. It is called with the lock, before they are planned.
 */
typedef kn_status settler(node *const *roots, int count);
struct node {
    atomic_int references;
    atomic_int depth; /* the longest chain of pending nodes that ends here */

    _Atomic int64_t backing; /* as `footprint`, but counting what has been stored since */

    _Atomic(settler *) settle; /* not NULL if a product may lie beneath */

    /* These never change. */
    kn_device *device; /* NULL for a weak scalar, which is always a constant */
    kn_dtype dtype;
    int fast_axis; /* along which the data beneath lies closest together; -1 if none stands out */
    int64_t size;
    int64_t run;       /* so many neighbouring elements lie at even steps in every array beneath */
    int64_t footprint; /* the most elements in an array that it is computed from */
    int64_t span;      /* the most elements in any step of computing it */
    shape shape;

    /* The nodes that read just a part of this one, so that a write can copy them out instead of everything.
     */
    node_list readers;
    node_list *list; /* that it is in itself */
    node *newer, *older;

    /* The device's lock guards the rest. */
    node_kind kind;
    int input_count;
    node *inputs[3];
    int64_t computed; /* elements that earlier evaluations computed and threw away */
    uint64_t walk;    /* the last walk to have seen it, and its place in that walk */
    int place;
    op op;
    int axis;
    union {
        struct {
            buffer *buffer;
            layout layout;
        };
        scalar constant;
        view view;
        bounds bounds;
        fold_order order;
        bool allows_tf32;
        struct {
            random_stream stream;
            sampler sampler;
            int phase;
        };
    };
};

/* Each gives one reference, or NULL with the failure recorded. Arguments have been checked by the caller. */
node *node_stored(buffer *b, kn_dtype dtype, const shape *s, const layout *where /* NULL: row-major */);
node *node_allocate(kn_device *device, kn_dtype dtype, const shape *s);
node *node_constant(kn_device *device, kn_dtype dtype, const shape *s, scalar value);
node *node_index(kn_device *device, const shape *s, int axis);
node *node_apply(op o, kn_dtype dtype, const shape *s, node *const *inputs);
node *node_draw(kn_device *device, kn_dtype dtype, const shape *s, sampler how, random_stream from, int phase,
                node *const *operands);
node *node_view(node *x, const shape *s, const view *v);
node *node_reshape(node *x, const shape *s);
node *node_gather(node *x, node *positions, int axis, const shape *s, bounds b);
node *node_reduce(node *x, op fold, int axis, fold_order order);
node *node_scan(node *x, op fold, int axis, fold_order order, node *carries);

node *node_product(node *a, node *b, bool allows_tf32, settler *settle);
/* A pending node's operation on other inputs of the same shapes. */
node *node_like(const node *n, node *const *inputs);

static inline node *node_retain(node *n) {
    atomic_fetch_add_explicit(&n->references, 1, memory_order_relaxed);
    return n;
}
void node_release(node *n);

/* Makes the node hold this buffer, and lets go of whatever it held or was computed from. */
void node_store(node *n, buffer *b, const layout *where /* NULL: row-major */);

/* Makes a pending node stand for another, of the same size, in place of what it was computed from. */
void node_become(node *n, node *other);
/* The same, for a value that every element has been found to have. */
void node_set_constant(node *n, scalar value);

static inline bool node_is_view(const node *n) { return n->kind == NODE_VIEW || n->kind == NODE_RESHAPE; }
static inline bool node_is_leaf(const node *n) { return n->kind <= NODE_INDEX; }
static inline size_t node_bytes(const node *n) { return (size_t)n->size * (size_t)dtype_bytes(n->dtype); }

/* Whether storing it takes no more memory than its sources do. All pairs of n points, say, would take more.
 */
static inline bool node_is_compact(const node *n) { return n->size <= n->backing || n->size <= 4096; }

static inline bool node_is_chunked(const node *n) {
    return (n->kind == NODE_REDUCE || n->kind == NODE_SCAN) && n->order.chunk;
}

/* Where a chunked reduction puts its axis of chunks: so that neighbouring rows read neighbouring memory. */
static inline int chunks_axis(int axis, fold_order order) { return order.lanes == 1 ? 0 : axis; }

/* The reduction's axis that an axis of its input becomes. The folded one becomes that of the chunks, or -1.
 */
static inline int reduced_axis_of(const node *n, int input_axis) {
    const int chunks = n->order.chunk ? chunks_axis(n->axis, n->order) : -1;
    const int kept = input_axis - (input_axis > n->axis);
    return input_axis == n->axis ? chunks : kept + (chunks >= 0 && kept >= chunks);
}

#endif
