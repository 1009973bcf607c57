/* A user's kernel: what they gave, and what has been built from it. */
#ifndef KILN_USER_KERNEL_H
#define KILN_USER_KERNEL_H

#include "base/cache.h"
#include "base/text.h"
#include "base/thread.h"
#include "function/operation.h"
#include "ops/call.h"
#include "primitives/call.h"
#include "user/words.h"

#include <kiln/kernel.h>

/* Valid in one generation of a device's kernels. A portable kernel is built for each shape of block. */
typedef struct built_kernel {
    const kn_device *device;
    uint64_t generation;
    int threads[3];
    backend_kernel *kernel;
} built_kernel;

struct kn_kernel {
    attachment lifetime; /* a launch that is a node keeps it alive */
    char name[256];
    operation as_operation; /* which has that name, and no rules */
    kernel_signature signature;
    kn_language language;
    bytes code; /* terminated */
    text helpers;
    char origin[128]; /* the line and the file that messages place a portable body at, as #line takes them */
    bool has_products, keeps_rows_whole, needs_whole_warps;
    backend_kernel *compiled_in; /* by the user's own compiler, for this process's CPU */
    bool is_unmeasured;          /* its stack frame; under the CPU's lock */

    spin locked;    /* guards what follows */
    cache variants; /* by the text of their constants */
    cache winners;  /* of tuning: 1 + a candidate's number */
    unsigned build_count;
    built_kernel builds[4];
};

/* signature.c */
kn_status signature_parse(const char *written, kernel_signature *out);

/* kernel.c */
kn_status kernel_of_definition(kn_kernel_definition *definition, kn_kernel **kernel);
/* The same kernel from text, with other helpers. */
kn_status kernel_with_helpers(const kn_kernel *k, const char *helpers, kn_kernel **other);
/* Needs the device's lock. If it may, it lets go of that while it compiles. */
kn_status kernel_built_for(kn_kernel *k, kn_device *device, const int threads[3], bool may_unlock,
                           backend_kernel **built);

/* variant.c. The kernel with those constants, which the caller frees. */
kn_status kernel_variant(kn_kernel *k, const char *constants, kn_kernel **variant);

/* names.c. Refuses an unknown name or a misused tile, and notes how products are used. */
kn_status check_names(kn_kernel *k);

/* sizes.c. Refuses a size that plainly comes from the launch, and notes any other that may be no constant. */
kn_status read_declared_sizes(kn_kernel *k);

/* source.c. Whether the text occurs in a portable kernel's body or helpers. */
bool mentions(const kn_kernel *k, const char *part);
/* A whole file for a portable kernel. */
void write_portable_source(const kn_kernel *k, kernel_language language, const device_facts *facts,
                           const int threads[3], text *out);

/* One launch. `nodes` has the arrays, and `words` the values, each in the order of the parameters. */
typedef struct user_launch {
    kn_kernel *kernel;
    kn_device *device;
    launch_geometry geometry;
    bool is_awaited;
    int array_count, word_count;
    kn_array *written[KERNEL_MAX_PARAMETERS]; /* NULL for an array that is only read */
    node *nodes[KERNEL_MAX_PARAMETERS + 1];
    int64_t words[KERNEL_MAX_PARAMETERS];
} user_launch;

/* launch.c. An argument is an array, or points to a value. It ends the call. */
kn_status launch_with(call *c, kn_kernel *k, const kn_launch_options *options, const void *const *arguments,
                      kn_future **done);

/* tune.c. The launch has its arguments and its device. If no candidate works, it gives the first. */
kn_status choose_candidate(const user_launch *u, const kn_launch_options *const *candidates,
                           const void *const *arguments, const kn_launch_options **chosen);

/* callee.c */
/* Compiles ahead, so that a failure comes at the call. Needs the lock, and lets go of it meanwhile. */
bool build_for_launch(call *c, const user_launch *u);
/* Queues the kernel on the nodes, which are stored and dense. Needs the lock. */
kn_status run_on_stored(const user_launch *u);
/* The `build` of every kernel's operation. */
void build_launch(call *c, const application *a, node **results);
/* Makes the launch a node, and replaces each of `nodes` that is written with its result. A checked launch
 * gets its report after them. Not under the lock. */
bool add_launch_to_graph(call *c, user_launch *u);

/* write.c. Gives the written arrays their new values. With `done`, it does not wait. */
void carry_out_launch(call *c, user_launch *u, kn_future **done);
/* Whether it would become a node, having no values to run on. */
bool launch_is_recorded(const user_launch *u);

/* check.c. Runs the kernel on copies, in both orders, and fails the call if it is at fault. */
void check_user_launch(call *c, const user_launch *u);

#endif
