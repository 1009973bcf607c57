/* The strides of stored nodes, and of views of them. */
#ifndef KILN_GRAPH_LAYOUT_H
#define KILN_GRAPH_LAYOUT_H

#include "graph/node.h"

bool layout_is_dense(const layout *where, const shape *s);

/* If strides can describe the node as it is, gives the buffer that it lies in, else NULL. Needs the lock. */
buffer *node_locate(const node *n, layout *where);

/* Whether the node is, or is a view of, memory that someone outside Kiln may change. Needs the lock. */
bool shows_shared_memory(const node *n);

#endif
