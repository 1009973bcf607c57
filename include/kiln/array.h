/* Scopes, the lifetime of arrays, and what an array says about itself.
 *
 * Operands are borrowed. A result belongs to the scope passed first or, if that is NULL, to the caller. No
 * operation returns NULL: a failed one returns an array that carries its error through later operations. */
#ifndef KILN_ARRAY_H
#define KILN_ARRAY_H

#include <kiln/base.h>

/* A scope owns the arrays made in it, and is used by one thread at a time. Never NULL: with no memory left,
 * the result is a scope in which every operation fails. */
KN_API kn_scope *kn_scope_new(void);

/* Releases the scope's arrays and forgets its failure. */
KN_API void kn_scope_clear(kn_scope *scope);

/* Releases the scope's arrays and the scope. NULL is allowed. */
KN_API void kn_scope_free(kn_scope *scope);

/* The first failure of an operation in this scope, or KN_OK. */
KN_API kn_status kn_scope_status(const kn_scope *scope);

/* Its message, or "". Valid until the scope is cleared. */
KN_API const char *kn_scope_message(const kn_scope *scope);

/* Adds a reference to the handle and returns it. NULL is allowed. */
KN_API kn_array *kn_retain(kn_array *x);

/* Drops a reference that the caller owns. NULL is allowed. */
KN_API void kn_release(kn_array *x);

/* Retains value, releases *slot, and stores value there. Either may be NULL. */
KN_API void kn_set(kn_array **slot, kn_array *value);

/* The error that the array carries, or KN_OK. It does not evaluate: a fault that only running can find, such
 * as an index out of range, is reported by the read or the wait. */
KN_API kn_status kn_array_status(const kn_array *x);

/* The error's message, or "". Valid as long as the array is. */
KN_API const char *kn_array_message(const kn_array *x);

/* The element type; KN_DEFAULT_DTYPE for a failed array. */
KN_API kn_dtype kn_array_dtype(const kn_array *x);

/* The number of dimensions; 0 for a failed array. */
KN_API int kn_array_ndim(const kn_array *x);

/* The extents. Never NULL, and valid as long as the array is. */
KN_API const int64_t *kn_array_shape(const kn_array *x);

/* The number of elements; 0 for a failed array. */
KN_API int64_t kn_array_size(const kn_array *x);

/* Where the array lives; NULL for a weak scalar or a failed array. */
KN_API kn_device *kn_array_device(const kn_array *x);

#endif
