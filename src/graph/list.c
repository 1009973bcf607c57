/* Lists of nodes that do not keep them alive. */
#include "graph/list.h"

#include "base/thread.h"

node *list_add(node_list *list, node *n) {
    spin_lock(&list->locked);
    n->list = list, n->newer = NULL, n->older = list->newest;
    if (n->older) n->older->newer = n;
    list->newest = n;
    list->count++;
    spin_unlock(&list->locked);
    return n;
}

void list_remove(node *n) {
    node_list *list = n->list;
    if (!list) return;
    spin_lock(&list->locked);
    *(n->newer ? &n->newer->older : &list->newest) = n->older;
    if (n->older) n->older->newer = n->newer;
    list->count--;
    spin_unlock(&list->locked);
    n->list = NULL;
}

int list_members(node_list *list, node **members, int room) {
    int count = 0;
    spin_lock(&list->locked);
    for (node *n = list->newest; n && count < room; n = n->older) {
        int references = n->references; /* 0 if another thread is about to free it */
        while (references && !atomic_compare_exchange_weak(&n->references, &references, references + 1))
            continue;
        if (references) members[count++] = n;
    }
    spin_unlock(&list->locked);
    return count;
}
