/* What the compiler knows of a kind of device: its prices, its schedules and its libraries. Nothing that a
 * schedule decides changes a result. */
#ifndef KILN_TARGET_TARGET_H
#define KILN_TARGET_TARGET_H

#include "lower/kernel.h"
#include "vendor/gemm.h"
#include "vendor/solver.h"

/* On a GPU, in the unit of `costs`. The first three are for each term of a product, and the others for each
 * sum. */
typedef struct product_prices {
    double by_library, by_tiles;
    double of_slow_loads; /* more, for each factor that is not loaded ahead */
    double of_block;      /* filling the pipeline, where a block has one square */
    double of_store;      /* leaving the registers for memory, less what another block hides */
    double of_side;       /* reading another array of the product's size */
    double of_consumer;   /* for each addition, less what another block's multiplying hides */
} product_prices;

typedef struct target {
    costs prices;
    /* The second is for 16-bit floats on a GPU with warp groups. Both are zero if products are not lowered to
     * tiles. */
    product_prices float_products, half_products;

    /* What a nest's `resident` would be, if this is its only cooperative loop. */
    int (*residence)(const lowering *l, const value *loop);
    /* Shares the rows of the kernel's latest nest among threads, and adds its blocks to the kernel's. */
    void (*schedule)(const kn_device *device, const lowering *l, kernel *k);
    /* Whether the nest that has just been lowered may join a kernel. */
    bool (*can_follow)(const nest *first, const lowering *next);

    /* The library for a product, or NULL. It widens the problem's types to those that the library reads and
     * writes, and gives the same answer if asked again. Narrow floats must accumulate in float32. */
    const gemm_library *(*blas)(const device_facts *facts, gemm_problem *p);
    /* Reading a narrow factor gives just what reading its float32 copy would. */
    bool blas_widens_factors;
    /* Generated sums read a matrix at the speed of memory, which its product with a vector may not. */
    bool reads_vectors_faster_than_blas;
    /* Takes the steps of vendor/solver.h; NULL if the host must. */
    const routine *solver;
} target;

extern const target cpu_target, cuda_target, opencl_target;

const target *target_of(const kn_device *device);
const gemm_library *gemm_library_for(const kn_device *device, gemm_problem *p);

/* Puts the lowered nest in order and schedules it, as the kernel's latest. False if it does not fit. */
bool schedule_nest(const kn_device *device, sequencer *s, const lowering *l, kernel *k);

/* For the targets. */

/* How often a row's cooperative loop is gone through, unless it is resident. */
int count_passes(const lowering *l);
/* In steps, of the latest nest. */
double work_per_row(const kernel *k);
/* A missing library is looked for only once, since every product asks. One that there is no room to load is
 * not missing, and its launch fails. */
bool library_is_installed(kn_status (*load)(void), atomic_bool *is_missing);

#endif
