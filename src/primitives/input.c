/* What stands for memory in a captured graph: a strided view of one of the program's inputs. */
#include "primitives/primitives.h"

#include "lower/notes.h"

#include <inttypes.h>

static int64_t *describe(const node *n, int64_t *words) {
    for (int d = 0; d < n->shape.ndim; d++) *words++ = n->shape.extents[d] > 1 ? n->layout.strides[d] : 0;
    return words;
}

static const int64_t *parameters(const node *n, int *count) {
    *count = 1;
    return &n->layout.offset;
}

static void print(const node *n, text *out) {
    if (n->axis < 0) text_add(out, "place[");
    else text_add(out, "input[%d, ", n->axis);
    if (n->marks & MARK_MOVES) text_add(out, "any offset");
    else text_add(out, "offset %" PRId64, n->layout.offset);
    for (int d = 0; d < n->shape.ndim; d++)
        text_add(out, "%s %" PRId64, d ? "" : ", strides", n->layout.strides[d]);
    text_add(out, "]");
}

const primitive input_primitive = {.name = "input",
                                   .fuses_as = CLASS_MEMORY,
                                   .describe = describe,
                                   .parameters = parameters,
                                   .print = print};

node *node_input(const node *like, int which, const layout *where) {
    node *n = node_new(&input_primitive, like->device, like->dtype, &like->shape, 0, NULL);
    if (!n) return NULL;
    n->axis = which, n->buffer = NULL, n->layout = *where;
    node_take_facts(n, like);
    return n;
}
