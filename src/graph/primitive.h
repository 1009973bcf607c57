/* What the compiler knows of a kind of node. Each primitive is one constant of this type, in a file of its
 * own with the function that makes its nodes. Nothing lists them. */
#ifndef KILN_GRAPH_PRIMITIVE_H
#define KILN_GRAPH_PRIMITIVE_H

#include "base/shape.h"
#include "base/text.h"

typedef struct node node;
struct costs;
struct lowering;
struct position;
struct store;

/* How a primitive's nodes may share a kernel with others. */
typedef enum fusion_class {
    CLASS_MEMORY,      /* a leaf that is loaded */
    CLASS_GENERATED,   /* a leaf that is computed from its position */
    CLASS_VIEW,        /* moves no data: strides can often describe it */
    CLASS_ELEMENTWISE, /* an element needs one element of each input, at a position that its own gives */
    CLASS_GATHER,      /* the same, at a position that is data */
    CLASS_REDUCTION,   /* has an `op`, an `axis` and an `order`, as has the next */
    CLASS_SCAN,
    CLASS_PIECEWISE, /* each box of the result comes from one input */
    CLASS_SCATTER,   /* overwrites parts of its first input's memory; only its operands fuse */
    CLASS_OPAQUE     /* reads and writes whole arrays in memory */
} fusion_class;

/* Which position along an input's axis an element of the result needs. With `flat` as the row-major position
 * among the result's `axes`, it is (start + step * flat) / divisor, modulo the extent if it wraps. */
typedef struct axis_map {
    uint32_t axes;
    bool is_free; /* it may be any position, though it depends on no other axes */
    bool wraps;
    int64_t start, step, divisor; /* a divisor of 0 is none */
} axis_map;

static inline axis_map following(int axis) { return (axis_map){.axes = 1U << axis, .step = 1}; }

/* Whether it is start + step * (the position along at most one axis). */
static inline bool axis_map_is_affine(axis_map m) {
    return !m.is_free && !m.wraps && m.divisor <= 1 && !(m.axes & (m.axes - 1));
}

/* Of one element, without its inputs, in additions: the time that it takes, and the code that it adds. */
typedef struct element_cost {
    int arithmetic, code;
} element_cost;

/* Only `name` and `fuses_as` are needed by all; `map` by those with inputs; `lower` or `write` by those that
 * fuse. */
typedef struct primitive {
    const char *name;
    fusion_class fuses_as;
    bool permutes; /* so its input is stored in its place, which then serves other readers too */
    axis_map (*map)(const node *n, int input, int axis);

    /* Appends the attributes that a program depends on, besides `op` and `axis`, and gives their end. */
    int64_t *(*describe)(const node *n, int64_t *words);
    /* The attributes that a program takes as parameters, and their number. */
    const int64_t *(*parameters)(const node *n, int *count);
    void (*print)(const node *n, text *out);
    element_cost (*cost)(const node *n, const struct costs *prices);

    /* The value of the element at a position, in the kernel that is being built. */
    int16_t (*lower)(struct lowering *l, const node *n, const struct position *at);
    /* For a scatter: what is stored, and where, for the element of its second input at a position. */
    void (*write)(struct lowering *l, const node *n, const struct position *at, struct store *out);

    /* Has a copy take its own hold on whatever the attributes hold, and lets go. A captured copy holds
     * nothing. */
    void (*retain)(node *n);
    void (*destroy)(node *n);
} primitive;

/* Besides one for each word of a node's extra attributes. */
enum { MOST_DESCRIBED_WORDS = 3 * KN_MAX_DIMS };

/* Two maps that many primitives have: NumPy's broadcasting, and needing all of every input. */
axis_map map_by_broadcasting(const node *n, int input, int axis);
axis_map map_to_whole_input(const node *n, int input, int axis);

#endif
