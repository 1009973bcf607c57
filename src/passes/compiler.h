/* The state of one compile, and its passes in the order that they run. A pass that fails says so in `call`,
 * and the later ones are skipped. */
#ifndef KILN_PASSES_COMPILER_H
#define KILN_PASSES_COMPILER_H

#include "passes/compile.h"
#include "primitives/primitives.h"
#include "target/target.h"

enum { MOST_BOXES = 256, MOST_STEPS_IN_KERNEL = 3 * NEST_MAX_STEPS };

struct workspace {
    lowering lowering;
    sequencer *sequencer;
    box boxes[MOST_BOXES];
    task task; /* being built */
    _Alignas(nest) char nests[MOST_STEPS_IN_KERNEL * sizeof(step)];
};

/* What a task does with a node: loads it, or computes that much of it. */
typedef struct use {
    int place;
    bool is_loaded;
    int copies;
    int64_t evaluations;
} use;

typedef struct use_list {
    use *items;
    int count;
    size_t capacity;
} use_list;

/* What the partitioner knows of a node. */
typedef struct decision {
    use_list uses;  /* of its own task, if it is stored */
    demand inlined; /* by the tasks after it */
    int loads;      /* how many of those load it */
    bool is_needed; /* it is stored, and something wants it */
    bool is_stale;  /* a node that its task inlines has been stored since */
    int stage;      /* the most reductions and calls on a path beneath it */
    int first_inlined, last_listed_at;
} decision;

/* A value in memory: an input of the program, or what a task stores. */
typedef struct storage {
    size_t bytes;
    bool outlives, is_done;
    int readers; /* the tasks that are yet to be scheduled */
    int memory;  /* the first storage to have had the same memory: itself, unless it overwrites another */
    int first_task, last_write, last_task, slot; /* of a memory */
} storage;

typedef struct compiler {
    call *call; /* holds all the nodes that the passes make */
    kn_device *device;
    const target *target;
    workspace *workspace;
    const capture *source;
    reports wanted;
    program *program;

    graph graph;         /* a private copy, so its nodes can be marked */
    node **image;        /* for each captured node, its value here; NULL once that is gone */
    uint64_t *turn_ends; /* serials */
    int turn_count;

    notes notes;
    box *required;
    decision *decisions;
    storage *storages;
    int storage_count;
    task **last_task;
    size_t *input_bytes; /* as in a stencil, once one is tried */
} compiler;

/* simplify.c: copies the captured graph, composing views and merging equal nodes. */
void simplify(compiler *k);
/* turns.c: finds where a loop's turns end, and marks its state there. To advance, drops what comes after. */
void separate_turns(compiler *k);
/* narrow.c: moves what is needed of each product down to its factors. */
void narrow_products(compiler *k);
/* attention.c: makes a softmax between two products one call. */
void fuse_attention(compiler *k);
/* contractions.c: lowers products to tiles, with their consumers, where that beats a library. */
void lower_contractions(compiler *k);
/* panels.c: has a large product, and what consumes it, computed in parts that stay in the cache. */
void cut_into_panels(compiler *k);
/* padding.c: rounds the extents of large 16-bit products up to those that tensor cores are fast at. */
void pad_products(compiler *k);
/* libraries.c: makes each product a call or a reduction. */
void choose_libraries(compiler *k);
/* operands.c: has the operands of calls and scatters stored as those need them, and decides which offsets
 * of inputs are parameters. */
void place_operands(compiler *k);
/* regions.c: finds the part of each node that is needed. */
void find_required_regions(compiler *k);
/* partition.c: decides what is stored. */
void partition(compiler *k);
/* memory.c: finds the values that are wanted after the run. */
void find_outliving(compiler *k);
/* tasks.c: puts the stored nodes in order, merges their kernels, and has them overwrite dead memory. */
void schedule_tasks(compiler *k);
/* memory.c: gives each storage a slot. */
void assign_memory(compiler *k);

/* What the passes share. */

/* Zeroed, or NULL with the compile failed. */
void *compiler_allocate(compiler *k, size_t count, size_t size);
/* Lists what the outputs need, in the order that it was made. */
void list_graph(compiler *k);

/* Gives what should stand for a node: `n` itself is `old` on the inputs that stand for its own. */
typedef node *rewrite_rule(compiler *k, node *n, const node *old, void *context);
void rewrite_graph(compiler *k, rewrite_rule *rule, void *context);

/* A copy that is stored. */
node *stored_copy(compiler *k, node *x, unsigned marks);

/* The node that a call's operand is a view of. */
node *base_of_operand(node *operand);
/* That, and the operand's layout in it. False if it has none. */
bool locate_operand(const node *operand, node **base, layout *where);

/* libraries.c: whether one takes products like this, if they fit. */
bool has_library(const compiler *k, const node *product);

/* partition.c: whether the kernels of the stored nodes at two places are likely to become one. */
bool will_merge(const compiler *k, int first, int second);

/* stencils.c: schedules a node with later ones as the stages of one kernel, if that pays. */
bool try_stencil(compiler *k, node *first);

/* tasks.c */
bool is_waiting(const compiler *k, const node *n);
/* Whether all that a node loads has been scheduled, or is among the others. */
bool is_ready_with(const compiler *k, const node *n, node *const *others, int count);
/* Changes the count of readers of all that a node loads. */
void count_readers(compiler *k, const node *n, int change);
void append_tasks(compiler *k, node *const *outputs, int count, const use_list *uses, task *tasks);
bool needs_kernel(const compiler *k, const node *n);
/* Whether b is fit to join a's kernel. */
bool can_share_kernel(const compiler *k, const node *a, const node *b);
/* The storage that a scatter would overwrite, if that were dead; or NO_STORAGE. */
int memory_of_base(const compiler *k, const node *scatter);

/* kernels.c */
typedef struct built_group {
    task *tasks;
    bool reads_elsewhere; /* as in a lowering */
    /* If it does not fit: what should be stored first, if anything stands out. */
    const node *to_store;
    const char *why;
} built_group;
/* Makes the kernels that store a group. What they use replaces the list's contents. */
bool build_group(compiler *k, const group *g, use_list *uses, built_group *out);

/* report.c */
void report_task(const compiler *k, node *const *outputs, int count, const use_list *uses, const task *tasks);

#endif
