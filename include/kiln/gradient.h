/* Derivatives of functions of arrays, and vectorising them. These compose with each other to any order, and
 * with loops and recordings.
 *
 * The function is called once, on stand-ins that have the arguments' values. It may read values and branch on
 * them, though no derivative passes through the host; and it may write to what it is given, which leaves the
 * caller's arrays as they were. What it builds is an ordinary lazy graph, as is the derivative. An operation
 * that has no derivative is an error that names it. Results belong to the scope, and carry any failure.
 *
 * A cotangent is multiplied by the transposed Jacobian without conjugation, as in JAX. So the gradient of a
 * real function of z = x + iy is df/dx - i df/dy, and descent goes against its conjugate. */
#ifndef KILN_GRADIENT_H
#define KILN_GRADIENT_H

#include <kiln/replay.h>

typedef struct kn_function_options {
    size_t size KN_ZERO;
    void *context KN_ZERO;     /* for the function */
    kn_device *device KN_ZERO; /* if no argument is on one */
    kn_key key KN_ZERO;        /* for the function */
    /* For each argument, whether to differentiate with respect to it. NULL: every real or complex one. The
     * derivatives that belong to the others are set to NULL. */
    const bool *with_respect_to KN_ZERO;
    /* The function sets so many more outputs after its others. They are not differentiated, and go here. */
    int auxiliary_count KN_ZERO;
    kn_array **auxiliary KN_ZERO;
    /* If given, the function may set fewer outputs than there is room for, and this gets their number. Those
     * that are short are the auxiliary ones if there are any, and else the others. */
    int *output_count KN_ZERO;
    bool holomorphic KN_ZERO; /* a promise, which lets a gradient's or Jacobian's function be complex */
} kn_function_options;
#define KN_CALLING(...) KN_OPTIONS(kn_function_options, __VA_ARGS__)

/* For a function with one output of shape (): its gradient in each argument. */
KN_API kn_status kn_grad(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                         kn_array **gradients, const kn_function_options *options);
/* The same, and it returns that output. */
KN_API kn_array *kn_value_and_grad(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                                   kn_array **gradients, const kn_function_options *options);

/* Forward mode: the outputs, and their derivatives along the tangents, which have the arguments' shapes. A
 * tangent that is NULL is zero. */
KN_API kn_status kn_jvp(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                        kn_array *const *tangents, int output_count, kn_array **outputs,
                        kn_array **output_tangents, const kn_function_options *options);

typedef struct kn_pullback kn_pullback;
/* Reverse mode: the outputs, and a pullback, which keeps the values that it needs alive. */
KN_API kn_status kn_vjp(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                        int output_count, kn_array **outputs, const kn_function_options *options,
                        kn_pullback **pullback);
/* Takes cotangents of the outputs to those of the arguments, as often as is wanted. One that is NULL is zero.
 */
KN_API kn_status kn_pull_back(kn_scope *scope, const kn_pullback *pullback, int output_count,
                              kn_array *const *cotangents, int count, kn_array **gradients);
/* NULL is allowed. */
KN_API void kn_pullback_free(kn_pullback *pullback);

/* jacobians[i * count + j] has output i's axes and then argument j's. It uses whichever mode has less to do.
 */
KN_API kn_status kn_jacobian(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                             int output_count, kn_array **jacobians, const kn_function_options *options);
/* For a function with one output: hessians[i * count + j] has its axes, then argument i's, then argument j's.
 */
KN_API kn_status kn_hessian(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                            kn_array **hessians, const kn_function_options *options);

/* The function's outputs for each position along an axis of the arguments, stacked along a new first axis.
 * `axes` has one for each argument, or KN_NONE where all positions get the whole; NULL is 0 for all. The
 * function cannot read a value that differs among them. A draw from one key is the same at each. */
KN_API kn_status kn_vmap(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                         const int64_t *axes, int output_count, kn_array **outputs,
                         const kn_function_options *options);

/* Calls the function. Reverse mode then computes its inner values again, and does not keep them. */
KN_API kn_status kn_checkpoint(kn_scope *scope, kn_step *function, int count, kn_array *const *arguments,
                               int output_count, kn_array **outputs, const kn_function_options *options);

/* Replaces outputs, which the caller has computed from the arguments in any way, by arrays with the same
 * values whose derivative is this rule. The rule gets the arguments, the outputs and the outputs' cotangents,
 * and sets each argument's, or leaves it NULL for zero. It is traced now, if anything is being
 * differentiated, so it may use any other array, but cannot read those that it gets after the arguments. It
 * must be linear in the cotangents, and then serves forward mode too. */
KN_API kn_status kn_custom_vjp(kn_scope *scope, kn_step *rule, int count, kn_array *const *arguments,
                               int output_count, kn_array **outputs, const kn_function_options *options);

/* The same value, with a derivative of 0. */
KN_API kn_array *kn_stop_gradient(kn_scope *scope, kn_array *x);

/* Whether x depends on the argument of a function that is being traced, for a derivative, vmap or loop. */
KN_API bool kn_array_is_traced(const kn_array *x);
/* Whether a derivative that some thread is taking passes through x, and so would be lost with a copy of x's
 * values. */
KN_API bool kn_array_is_differentiated(kn_array *x);
/* How many derivatives the calling thread is in the middle of taking. */
KN_API int kn_derivative_depth(void);

#endif
