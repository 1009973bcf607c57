/* Lists of nodes that do not keep them alive. A node is in at most one, and leaves it when it is stored or
 * freed. */
#ifndef KILN_GRAPH_LIST_H
#define KILN_GRAPH_LIST_H

#include "graph/node.h"

/* Needs the device's lock, unless no other thread has seen the node yet. */
node *list_add(node_list *list, node *n);
/* Needs the device's lock, or the node's last reference. */
void list_remove(node *n);

/* Retains up to `room` members, the newest first, and returns their number. */
int list_members(node_list *list, node **members, int room);

#endif
