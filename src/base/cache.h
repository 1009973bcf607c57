/* A map from bytes to pointers that knows which entry was used least recently. The owner does the locking. */
#ifndef KILN_BASE_CACHE_H
#define KILN_BASE_CACHE_H

#include <kiln/base.h>

typedef struct cache_entry cache_entry;
typedef struct cache {
    cache_entry **buckets; /* a power of two of them; an empty cache holds no memory */
    cache_entry *newest, *oldest;
    int count, bucket_count;
} cache;

void *cache_find(cache *c, const void *key, size_t size);
/* Copies the key, which must be absent. */
kn_status cache_add(cache *c, const void *key, size_t size, void *value);
/* Removes the least recently used entry and gives its value; NULL if there is none. */
void *cache_evict(cache *c);

#endif
