/* Arrays that grow. */
#ifndef KILN_BASE_LIST_H
#define KILN_BASE_LIST_H

#include <kiln/base.h>

kn_status list_grow(void *items_pointer, size_t *capacity, size_t count, size_t item_size);

/* Makes room for `count` items in the malloc'd array `items`, which has room for `capacity`. */
// NOLINTNEXTLINE(bugprone-sizeof-expression)
#define RESERVE(items, capacity, count) \
    ((count) <= (capacity) ? KN_OK : list_grow(&(items), &(capacity), count, sizeof *(items)))

#endif
