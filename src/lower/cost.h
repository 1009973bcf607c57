/* The cost model. Its unit is the time of one addition of one element, and a target supplies the prices. */
#ifndef KILN_LOWER_COST_H
#define KILN_LOWER_COST_H

#include "lower/notes.h"

/* An axis this short is always taken in order, and a short one may be. Only such loops nest inside others. */
enum { TINY_AXIS = 16, SHORT_AXIS = 64 };

/* Below this many elements a launch costs more than the work, so kernels are not specialised. */
enum { SMALL_WORK = 1 << 16 };

typedef struct costs {
    double byte;       /* moved to or from memory */
    double cache;      /* bytes that one launch can leave there for the next; 0 if none are counted on */
    double launch;     /* of a kernel, however small */
    double latency;    /* GPU: the whole time of a launch that does next to nothing */
    double code;       /* that a kernel has twice, for each of element_cost's units */
    int wrap;          /* an index that wraps round, for each element */
    int wide_function; /* what a function such as exp costs more in float64 */
    int rows_sharing_uniforms; /* a value that is the same for all rows is computed once for so many */
    int most_code;             /* in one kernel, so that it compiles quickly */
    bool has_half_arithmetic;  /* GPU: 16-bit floats are added and multiplied without being widened */

    /* Whether rows are taken in blocks, each step over a whole block. Indices are then cheap only while they
     * are linear, so it pays to split a loop where one wraps, and to loop over a short last axis. */
    bool is_interpreted;
} costs;

/* Of a GPU's kernel, in which moving and computing overlap for the most part. */
double launch_cost(const costs *prices, double bytes_moved, double arithmetic);

/* How much of a node the kernels that inline it compute between them. */
typedef struct demand {
    int64_t evaluations; /* of elements */
    int kernels, copies; /* of its code */
} demand;

/* Of a node, with all that is inlined beneath it. */
typedef struct inlined {
    double arithmetic; /* for one element */
    double bytes_read; /* for all */
    int code;
} inlined;
inlined inlined_cost(notes *all, const costs *prices, const node *n);

/* Whether a kernel of its own, and loading the result, costs less than that much inlining. */
bool storing_pays(notes *all, const costs *prices, const node *n, demand wanted);

/* Whether computing a large value twice more costs less than storing it and loading it twice. */
bool is_as_cheap_as_loading(notes *all, const costs *prices, const node *n);

/* Whether storing a value takes no more memory than the largest array that it is computed from. All pairs of
 * n points, say, would take more. */
static inline bool is_compact(int64_t size, int64_t largest_source) {
    return size <= largest_source || size <= 4096;
}

/* What a node counts for as such a source. */
int64_t size_as_source(const node *n);

/* Whether a pending node, of which earlier evaluations have computed and discarded a part, should be kept
 * this time. */
bool keeping_pays(const node *n, bool compact);

#endif
