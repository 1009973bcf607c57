/* Evaluation: captures a graph, finds or compiles its program, and queues the work.
 *
 * All of it needs the device's lock, and lets go of that while kernels compile. So a handle may have another
 * value afterwards than it had before. */
#ifndef KILN_EXEC_EVALUATE_H
#define KILN_EXEC_EVALUATE_H

#include "passes/compile.h"

/* Stores the roots, which are on one device. Each that is pending gets row-major memory. */
kn_status evaluate(node *const *roots, int count);

/* The same, but a view of an array in memory shares its buffer, unless that would keep a far larger one in
 * use. */
kn_status evaluate_sharing(node *const *roots, int count);

/* Whether a view takes up enough of a buffer to keep all of it in use. */
static inline bool is_worth_sharing(const node *view_node, size_t buffer_bytes) {
    return node_bytes(view_node) >= buffer_bytes / 4;
}
/* The buffer that evaluate_sharing gives to a view of an array in memory, or NULL. */
buffer *buffer_to_share(const node *n, layout *where);

/* Writes a value of the same shape and type to a stored node, or to a place in one as node_scatter takes it.
 */
kn_status evaluate_into(node *place, node *value, op combine);

/* A new row-major stored node with the same elements and memory of its own, or NULL with the failure
 * recorded.
 */
node *evaluate_copy(node *value);

/* One try, with nothing done to make room. */
kn_status evaluate_request(request r);

/* The first half of that. The capture and the loaded program last until the lock is let go, or anything else
 * is evaluated. The holders are as capture_graph takes them. */
kn_status prepare_request(request r, holder_list *holders, capture **source, program **p);
/* Frees the cached programs, and the lists that evaluations reuse. */
void forget_programs(kn_device *device);

/* A program that is not cached. `seen` is as assumptions_new takes it. */
kn_status compile_capture(kn_device *device, const capture *source, const assumptions *seen, reports wanted,
                          program **out);
/* Compiles what evaluating the roots would run, for people to read. It runs and keeps nothing. */
kn_status compile_aside(node *const *roots, int count, reports wanted, program **out);

#endif
