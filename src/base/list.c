/* Arrays that grow. */
#include "base/list.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

kn_status list_grow(void *items_pointer, size_t *capacity, size_t count, size_t item_size) {
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, 2 * count * item_size);
    if (!items) return FAIL_HOST_MEMORY();
    memcpy(items_pointer, &items, sizeof items);
    *capacity = 2 * count;
    return KN_OK;
}
