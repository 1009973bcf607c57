/* A plan: the kernels that carry out one evaluation. It names nodes by their places in the walk, so it serves
 * every graph of the same structure and shapes. */
#ifndef KILN_PLAN_PLAN_H
#define KILN_PLAN_PLAN_H

#include "plan/hot.h"
#include "plan/lower.h"

typedef struct planned_kernel {
    nest *nest;
    char name[NEST_DESCRIPTION_BYTES]; /* set when it is built */
    int64_t blocks;
    int threads;
    bool brief;
    double work; /* on the CPU, in steps */
    int buffers[LAUNCH_MAX_BUFFERS];
    int64_t words[LAUNCH_MAX_WORDS];
    struct {
        int slot, place;
    } constants[LAUNCH_MAX_WORDS];
    int constant_count;
    /* What each output depends on, as in a value. */
    uint32_t inputs_of[NEST_MAX_OUTPUTS], checks_of[NEST_MAX_OUTPUTS];
    size_t temporary_bytes; /* if not 0, its one output is a window of this size */

    backend_kernel *built; /* valid in this generation of the device's kernels */
    uint64_t generation;
    hot_nest *hot;
    struct planned_kernel *next;
} planned_kernel;

typedef struct plan {
    planned_kernel *kernels;
    /* For each place: how many of its elements are computed and thrown away, or PLAN_STORES_IT. */
    int64_t discarded[];
} plan;
enum { PLAN_STORES_IT = -1 };

/* The steps of a nest before they are put in order, and the loops that they lie in. */
typedef struct sequencer sequencer;
sequencer *sequencer_new(void);

typedef struct planner {
    walk walk;
    lowering lowering;
    sequencer *sequencer;
} planner;

/* Plans the planner's walk. */
kn_status plan_new(planner *p, kn_device *device, plan **out);
void plan_free(plan *p);

/* Puts a draft's values in order. `k->nest` is left in the sequencer's memory. False if they do not fit. */
bool sequence(sequencer *s, const lowering *l, int resident, planned_kernel *k);

/* The most elements that a row may have for its loop to be resident, if this draft's is; else 0. */
int schedule_residence(const kn_device *device, const lowering *l);
/* Decides how the device's threads share the rows. False if that needs more words than there are. */
bool schedule(const kn_device *device, const lowering *l, planned_kernel *k);
/* Their parts. */
int cpu_residence(const lowering *l, const value *loop);
/* How often a row's cooperative loop is gone through, unless it is resident. */
int count_passes(const lowering *l);
void schedule_cpu(const kn_device *device, const lowering *l, planned_kernel *k);
void schedule_gpu(const kn_device *device, const lowering *l, planned_kernel *k);
/* Marks the steps that gain from packs, if packs pay. */
packing choose_packing(const lowering *l, planned_kernel *k);
/* Marks the loads whose addresses are whole packs, so that the turns of an unrolled axis share accesses. */
void mark_aligned_loads(const lowering *l, planned_kernel *k);
/* In steps. */
double work_per_row(const planned_kernel *k);

/* The slot of a number, or SLOT_ZERO with the count past its limit if there is no room. */
int16_t kernel_add_word(planned_kernel *k, int64_t number);

#endif
