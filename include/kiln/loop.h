/* Loops whose step is built once, and not again at each turn.
 *
 * Each gives what the plain loop would, to the bit. The step is called on stand-ins until two calls in a row
 * build the same work, which is then repeated; so what it does must not change later on. A step whose calls
 * differ, as where it draws from a generator, reads a value, keeps an array or writes to one from outside,
 * is called for every turn. One that fails twice on stand-ins is called on arrays instead. A failure that
 * does not repeat, or follows a write to an array from outside, ends the loop.
 *
 * The step sets the new states, which keep their shapes and types; only a weak scalar may become an array.
 * It may write to the states that it is given, which leaves the caller's as they were. At turn i its key is
 * kn_key_fold_in(key, i). The results belong to the scope, and carry any failure. */
#ifndef KILN_LOOP_H
#define KILN_LOOP_H

#include <kiln/replay.h>

typedef struct kn_loop_options {
    size_t size KN_ZERO;
    void *context KN_ZERO;            /* for the step, and the condition */
    kn_device *device KN_ZERO;        /* if no argument is on one */
    kn_key key KN_ZERO;               /* its offset must be 0 */
    int64_t first_turn KN_ZERO;       /* the number that the turns count from */
    const char *const *names KN_ZERO; /* of the states, for messages */
    /* For kn_scan. */
    int64_t steps KN_ZERO;     /* if there is nothing to scan over */
    bool reverse KN_ZERO;      /* from the last row to the first */
    int *output_count KN_ZERO; /* if given, the step may set fewer outputs than there is room for, and this
                                  gets their number */
} kn_loop_options;
#define KN_LOOP(...) KN_OPTIONS(kn_loop_options, __VA_ARGS__)

/* Calls the step so many times on the arguments, of which the first `state_count` are replaced by its
 * outputs, and gives their last values. */
KN_API kn_status kn_loop(kn_scope *scope, kn_step *step, int64_t steps, int count, kn_array *const *arguments,
                         int state_count, kn_array **results, const kn_loop_options *options);

/* The same for as long as the condition, a function of the arguments with one output of one element, is not
 * 0. It waits for that at each turn. */
KN_API kn_status kn_loop_while(kn_scope *scope, kn_step *condition, kn_step *step, int count,
                               kn_array *const *arguments, int state_count, kn_array **results,
                               const kn_loop_options *options);

/* One turn for each position along the first axis of the arguments after the states. The step gets the states
 * and that row of each, and sets the new states and `output_count` more arrays. The results are the last
 * states, and then those arrays stacked. */
KN_API kn_status kn_scan(kn_scope *scope, kn_step *step, int count, kn_array *const *arguments,
                         int state_count, int output_count, kn_array **results,
                         const kn_loop_options *options);

/* Whether the calling thread is building work that will be applied to other values, as a step on stand-ins or
 * a vectorised function is. A binding then keeps a position in the graph, where it would else read it. */
KN_API bool kn_is_on_stand_ins(void);

/* Has every long loop of the process call this about 50 times a second, on the thread that runs it and with
 * no lock held. If it gives true, the loop fails with KN_ERROR_INTERRUPTED. NULL is none. */
KN_API void kn_set_interrupt_check(bool (*is_interrupted)(void));

#endif
