/* Each device lists the handles whose values are pending, newest first. They are the roots of all the work
 * that callers may yet ask for. */
#ifndef KILN_GRAPH_HOLDERS_H
#define KILN_GRAPH_HOLDERS_H

#include "graph/array.h"

/* Puts the handle at the front, or takes it out. */
void holders_add(kn_array *x);
void holders_remove(kn_array *x);

typedef struct holder {
    node *node;   /* a reference */
    bool is_firm; /* the caller has kept it on purpose, and has not merely left it in a scope */
} holder;

typedef struct holder_list {
    holder *items;
    int count;
    size_t capacity;
} holder_list;

/* Lists at most so many of the handles that were given their values since a serial, oldest first. Needs the
 * device's lock. The list starts zeroed, and is to be freed even after a failure. */
kn_status holders_list(kn_device *device, uint64_t since, int most, holder_list *out);
void holder_list_free(holder_list *list);

#endif
