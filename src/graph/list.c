/* Lists of nodes that do not keep them alive. */
#include "graph/list.h"

#include "base/thread.h"

/* A fork may have cut a change short. The links to older nodes are whole even then, and give the rest. */
static void lock_list(node_list *list) {
    if (!spin_lock(&list->locked)) return;
    list->count = 0;
    for (node *n = list->newest, *newer = NULL; n; newer = n, n = n->older) {
        n->newer = newer;
        list->count++;
    }
}

node *list_add(node_list *list, node *n) {
    lock_list(list);
    n->list = list, n->newer = NULL, n->older = list->newest;
    if (n->older) n->older->newer = n;
    atomic_signal_fence(memory_order_release);
    list->newest = n;
    list->count++;
    spin_unlock(&list->locked);
    return n;
}

void list_remove(node *n) {
    node_list *list = n->list;
    if (!list) return;
    lock_list(list);
    *(n->newer ? &n->newer->older : &list->newest) = n->older;
    if (n->older) n->older->newer = n->newer;
    list->count--;
    spin_unlock(&list->locked);
    n->list = NULL;
}

int list_members(node_list *list, node **members, int room) {
    int count = 0;
    lock_list(list);
    for (node *n = list->newest; n && count < room; n = n->older) {
        int references = n->references; /* 0 if another thread is about to free it */
        while (references && !atomic_compare_exchange_weak(&n->references, &references, references + 1))
            continue;
        if (references) members[count++] = n;
    }
    spin_unlock(&list->locked);
    return count;
}
