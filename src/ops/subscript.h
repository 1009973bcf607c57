/* Subscripts, by NumPy's rules. */
#ifndef KILN_OPS_SUBSCRIPT_H
#define KILN_OPS_SUBSCRIPT_H

#include "ops/build.h"

#include <kiln/index.h>

/* What subscripts select: a view, and then, if there are arrays among them, positions along its axes. */
typedef struct selection {
    shape shape;
    view view;
    uint32_t picked_axes; /* of the view */
    uint32_t masked_axes; /* among those. A mask, or the positions that it gives, go with its last axis */
    node *positions[KN_MAX_DIMS]; /* by axis of the view; unchecked */
    bool picks_are_apart;         /* then the positions' axes come first in the result */
} selection;

bool select_by(call *c, const shape *s, kn_device *device, int count, const kn_subscript *subscripts,
               selection *out);
/* Replaces each mask with its row-major positions, as the functions below need. It waits for their number. */
bool search_masks(call *c, selection *chosen);

/* gather.c: the picked axes of a selection's view become one, and positions along it, checked, broadcast. */
typedef struct picks {
    node *positions;
    shape before, after;    /* the axes that are not picked, on either side of the positions' in the result */
    int order[KN_MAX_DIMS]; /* of the view's axes, before they were merged */
} picks;
node *picked_axes_merged(call *c, node *x, const selection *chosen, picks *out);
/* Undoes that, for an array with the three axes. */
node *picked_axes_restored(call *c, node *merged, const selection *chosen, const picks *p);
shape picked_shape(const picks *p);
node *picked_from(call *c, node *x, const selection *chosen);

#endif
