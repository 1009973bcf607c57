/* A loop nest: what lowering makes of a piece of the graph, and what a kernel is built from.
 *
 * The steps run once for each row, and rows are independent. A serial loop runs within one thread. A
 * cooperative loop is shared by the row's lanes: the threads of a group on a GPU, SIMD lanes on a CPU. The
 * nest holds no extent, stride or scalar, only slots of the launch's words, so one kernel serves them all. It
 * is plain data without padding, compared and hashed as bytes. */
#ifndef KILN_IR_NEST_H
#define KILN_IR_NEST_H

#include "base/text.h"
#include "ir/op.h"
#include "ir/sampler.h"

enum { NEST_MAX_STEPS = 2048, NEST_MAX_LOOPS = 16, NEST_MAX_OUTPUTS = 7, NO_STEP = -1 };

/* Slots that need no word. */
enum { SLOT_ZERO = -1, SLOT_ONE = -2 };

/* On a GPU, a lane of a cooperative loop takes a pack of neighbouring elements at a time, unless lanes
 * interleave. */
enum { GPU_PACK = 4, GPU_BLOCK = 256, GPU_TILE = 32 };
/* Elements of a row in one thread. With the fewer, it still needs only 64 registers. */
enum { GPU_MOST_RESIDENT = 32, GPU_EASILY_RESIDENT = 28 };
enum { GPU_LARGEST_BLOCK = 1024 };
enum { GPU_LONGEST_UNROLLED_LOOP = 16 }; /* in steps */
/* On a CPU, a cooperative loop has as many lanes as a strip. */
enum { CPU_LANES = 32 };
/* A stencil's rows are the cells of a grid, which wraps round. */
enum { STENCIL_AXES = 3, LONGEST_SHIFT = 15, STENCIL_MOST_CELLS = 32 /* in one thread */ };

typedef enum step_kind {
    /* Indices. a and b are indices too, unless said otherwise. */
    STEP_ROW,     /* the row's number */
    STEP_LOOP,    /* the counter, from 0 to slot x, or to index a if there is one and it is less. On a GPU, y
                     trips may load ahead together */
    STEP_LITERAL, /* x itself: a turn of an unrolled loop */
    STEP_OFFSET,  /* slot x */
    STEP_SCALE,   /* a * slot x, plus b if there is one */
    STEP_DIGIT,   /* a / slot x % slot y. SLOT_ZERO as y leaves out the modulo */
    STEP_REPEAT_INDEX, /* CPU: each line's a, for all of the line's elements */
    STEP_CELL,         /* stencil: the cell's coordinate along axis x */
    STEP_CLAMP,        /* stencil: the index nearest to a on an axis of extent slot x */
    STEP_PICK, /* the int64 value a, as a position on an axis of extent slot x. Bounds are in `bounds` */
    /* Values. */
    STEP_SCALAR,   /* the element in slot x and, if it is a complex128, the next slot */
    STEP_POSITION, /* index a, as an int64 */
    STEP_REPEAT,   /* CPU: each line's a, for all of the line's elements */
    STEP_WITHIN,   /* stencil: whether index a is on an axis of extent slot x */
    STEP_SHIFT,    /* stencil: what a is in another cell, as far away as shift_along says */
    STEP_LOAD,     /* buffer x at index a */
    STEP_APPLY,    /* op of a, b and c */
    STEP_DRAW,     /* element a of the random_stream at slot x, by the sampler `op` with operands b and c */
    STEP_START,    /* an accumulator for the fold `op` */
    STEP_RESULT,   /* what accumulator a holds, over all lanes, once its loop's elements are in */
    STEP_SCAN,     /* takes b into accumulator a, and gives the running result; c is the loop */
    /* Effects. */
    STEP_FOLD,  /* takes b into accumulator a; c is the loop */
    STEP_STORE, /* buffer x at index a gets b, if c is absent or true. `op` may fold it in: on a GPU, the sum
                   of int64 or the maximum of float32's bits */
    STEP_END    /* of loop a */
} step_kind;

/* How a position that comes from data is kept within its axis. */
typedef enum bounds {
    BOUNDS_KNOWN, /* it cannot be out of range */
    BOUNDS_CLAMP, /* silently: the nearest position in range is used */
    BOUNDS_SKIP,  /* in a store, where no two are equal: a negative one stores nothing */
    BOUNDS_CHECK  /* a negative one counts from the end; one out of range sets the launch's fault cell */
} bounds;

enum step_flags {
    STEP_VARIES = 1,      /* between the lanes, or rows, that one thread holds at once */
    STEP_COOPERATIVE = 2, /* a loop, or an accumulator of one, that the lanes share */
    STEP_PACKED = 4,      /* GPU: an access or draw of a whole pack. CPU: of a column, in the group y */
    STEP_PER_PACK = 8,    /* GPU: it varies, but not within a pack */
    STEP_AHEAD = 16,      /* GPU: a load that is made ahead, or a part of its address */
    STEP_PER_LINE = 32,   /* CPU: in a batch, it has one element for each row */
    STEP_ALIGNED =
        64 /* GPU: a load of a pack's first element, which the compiler may join with the others' */
};

typedef struct step {
    uint8_t kind, dtype, flags;
    uint8_t op; /* or `bounds` */
    int16_t a, b, c;
    int16_t x, y;
} step;

/* A slot that holds a divisor is followed by its magic number, m + (s << 32), for which
 * n / d == (mulhi32(n, m) + n) >> s whenever n < 2^31. */

/* Whether the rows or elements that a GPU's thread holds are neighbours, and if so whether all packs are
 * full. */
typedef enum packing { PACKS_NONE, PACKS_FULL, PACKS_RAGGED } packing;

/* Along one axis of a stencil, a block takes a tile of threads * patch cells. The tile's ends are its halo:
 * shifts bring wrong values into those cells, so they are not stored, and the next tile overlaps them. */
typedef struct tiled_axis {
    int16_t extent; /* slot */
    int16_t threads, patch, halo_before, halo_after;
} tiled_axis;

/* Before it waits for earlier kernels, each block fetches its share of a buffer into the cache. */
enum { NEST_MOST_PREFETCHES = 4 };
typedef struct prefetch {
    int16_t buffer;
    int16_t first, share, blocks; /* slots */
} prefetch;

typedef struct nest {
    int16_t step_count;
    int16_t is_followed; /* by another nest of the same kernel, straight after its steps */
    int16_t end_block;   /* GPU, slot: if it is followed, where the next one's blocks begin */

    /* These four are the same in all of a kernel's nests. */
    int16_t buffer_count, word_count;
    int16_t output_count; /* the buffers after those are only read, but for the next */
    int16_t fault_buffer; /* where a failed check writes the last word, the position and the extent; or -1 */
    int16_t rows;         /* slot */
    int16_t lanes;        /* 1 if no loop is cooperative, and then a thread holds several rows at once */
    uint16_t resident; /* if not 0, the only cooperative loop encloses the row's steps, and its one trip takes
                         this many elements at most: in all on a CPU, and for each lane on a GPU */
    int16_t tile_width; /* slot: rows are taken in tiles of a matrix this wide. SLOT_ZERO if they are not */
    int16_t threads;    /* GPU: in a block */
    /* GPU: a row with more lanes than that takes a cluster of blocks. Otherwise a thread acts as several. */
    int16_t has_clusters;
    int16_t held;   /* GPU: the rows, or the elements of a cooperative loop, that a thread holds at once */
    int16_t packed; /* GPU: a `packing` */
    int16_t wide;   /* GPU: indices need 64 bits */
    int16_t interleaves; /* GPU: as in a reduction_order */
    int16_t is_abreast;  /* GPU: neighbouring threads take neighbouring rows, and not lanes */
    int16_t
        held_apart; /* GPU, slot: how far apart a thread's rows are. SLOT_ZERO if they lie within its block */
    int16_t staged; /* GPU: if not 0, each row stores this many neighbours, by way of shared memory */
    int16_t filling;          /* GPU: if not 0, this many threads are to share a multiprocessor's registers */
    int16_t tiled_axis_count; /* GPU: if not 0, it is a stencil */
    tiled_axis tiled_axes[STENCIL_AXES];
    int16_t prefetch_count; /* GPU */
    prefetch prefetches[NEST_MOST_PREFETCHES];
    int16_t period; /* CPU, slot: a block of rows does not cross a multiple of this */
    /* CPU, slot: a block is made of lines this long. With lanes, a line is a row's loop, and the nest is a
     * batch. */
    int16_t line;
    int16_t rows_per_task; /* CPU, slot */
    step steps[];
} nest;

/* Of a nest and all that follow it, such as "multiply, exp, sum: float32". */
enum { NEST_DESCRIPTION_BYTES = 96 };
void nest_describe(const nest *first, char description[NEST_DESCRIPTION_BYTES]);

/* A line for each step of a kernel's nests, with the values of its words if they are given. */
void nest_print(const nest *n, const int64_t *words, text *out);
/* Checks that operands come first, are of the right sort and in scope, and that slots and buffers exist. */
kn_status nest_verify(const nest *n);

static inline size_t nest_bytes(const nest *n) { return sizeof *n + (size_t)n->step_count * sizeof(step); }
static inline const nest *nest_next(const nest *n) {
    return n->is_followed ? (const nest *)&n->steps[n->step_count] : NULL;
}
/* Of a nest and all that follow it. */
static inline size_t nests_bytes(const nest *n) {
    return nest_bytes(n) + (n->is_followed ? nests_bytes(nest_next(n)) : 0);
}
static inline bool step_is_index(const step *s) { return s->kind <= STEP_PICK; }
/* Whether lanes exchange values for it on every trip. */
static inline bool step_scans(const step *s) {
    return s->kind == STEP_SCAN || (s->kind == STEP_FOLD && s->op == OP_scan_add);
}

static inline int lanes_in_thread(const nest *n) {
    return n->lanes > n->threads && !n->has_clusters ? n->lanes / n->threads : 1;
}

/* A shift's x has five bits for each axis. */
static inline int shift_along(int64_t x, int axis) { return (int)((x >> 5 * axis & 31) ^ 16) - 16; }
static inline int shift_code(int cells, int axis) { return (cells & 31) << 5 * axis; }

/* The cells of a tile that are stored. */
static inline int tile_core(const tiled_axis *a) {
    return a->threads * a->patch - a->halo_before - a->halo_after;
}

/* With a gap after every 32, so that neighbouring rows use different banks. */
static inline int nest_stage_elements(int threads, int staged) {
    return threads * staged + threads * staged / 32;
}

static inline int64_t slot_value(const int64_t *words, int slot) {
    return slot >= 0 ? words[slot] : slot == SLOT_ONE;
}

#endif
