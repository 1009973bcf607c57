/* The strides of nodes in memory, and of views of them. */
#ifndef KILN_GRAPH_LAYOUT_H
#define KILN_GRAPH_LAYOUT_H

#include "graph/node.h"

layout dense_layout(const shape *s);
bool layout_is_dense(const layout *where, const shape *s);

/* Replaces the layout of a view's input with the view's own. False if strides cannot describe the view. */
bool layout_through(const node *view_node, layout *where);

/* If strides can describe the node as it is, gives the buffer that it lies in, else NULL. Needs the lock. */
buffer *node_locate(const node *n, layout *where);

/* Whether the node is, or is a view of, memory that someone outside Kiln may change. Needs the lock. */
bool shows_shared_memory(const node *n);

#endif
