/* Finding elements. */
#ifndef KILN_SEARCH_H
#define KILN_SEARCH_H

#include <kiln/base.h>

/* The int64 positions of x's nonzero elements, in row-major order: row d of the result, whose shape is
 * (dimensions of x, how many there are), holds those along axis d. It waits for their number. */
KN_API kn_array *kn_nonzero(kn_scope *scope, kn_array *x);

typedef struct kn_searchsorted_options {
    size_t size KN_ZERO;
    bool right KN_ZERO;       /* after equal elements, not before them */
    kn_array *sorter KN_ZERO; /* positions that sort the vector, if it is not sorted itself */
} kn_searchsorted_options;
#define KN_SEARCHSORTED(...) KN_OPTIONS(kn_searchsorted_options, __VA_ARGS__)

/* For each value, the int64 position at which it would go in an ascending vector. */
KN_API kn_array *kn_searchsorted(kn_scope *scope, kn_array *sorted, kn_array *values,
                                 const kn_searchsorted_options *options);

/* Whether each element of x equals some element of `candidates`. */
KN_API kn_array *kn_isin(kn_scope *scope, kn_array *x, kn_array *candidates);

/* For each element of x, the int64 number of its bin among edges that ascend or descend; 0 lies before the
 * first. A bin has its lesser edge, or with `right` its greater. Edges that do neither fail the read. */
KN_API kn_array *kn_digitize(kn_scope *scope, kn_array *x, kn_array *edges, bool right);

#endif
