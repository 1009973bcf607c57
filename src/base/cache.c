/* Chained buckets, with the entries also listed in order of use. */
#include "base/cache.h"

#include "base/error.h"
#include "base/util.h"

#include <stdlib.h>

struct cache_entry {
    cache_entry *next_in_bucket, *newer, *older;
    void *value;
    uint64_t hash;
    size_t size;
    char key[];
};

static void unlist(cache *c, cache_entry *entry) {
    *(entry->newer ? &entry->newer->older : &c->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &c->oldest) = entry->newer;
}

static void list_as_newest(cache *c, cache_entry *entry) {
    entry->newer = NULL;
    entry->older = c->newest;
    *(c->newest ? &c->newest->newer : &c->oldest) = entry;
    c->newest = entry;
}

void *cache_find(cache *c, const void *key, size_t size) {
    const uint64_t hash = hash_bytes(0, key, size);
    for (cache_entry *entry = c->buckets[hash % CACHE_BUCKETS]; entry; entry = entry->next_in_bucket) {
        if (entry->hash != hash || entry->size != size || memcmp(entry->key, key, size) != 0) continue;
        unlist(c, entry);
        list_as_newest(c, entry);
        return entry->value;
    }
    return NULL;
}

kn_status cache_add(cache *c, const void *key, size_t size, void *value) {
    cache_entry *entry = malloc(sizeof *entry + size);
    if (!entry) return FAIL_HOST_MEMORY();
    const uint64_t hash = hash_bytes(0, key, size);
    cache_entry **bucket = &c->buckets[hash % CACHE_BUCKETS];
    *entry = (cache_entry){.next_in_bucket = *bucket, .value = value, .hash = hash, .size = size};
    memcpy(entry->key, key, size);
    *bucket = entry;
    list_as_newest(c, entry);
    c->count++;
    return KN_OK;
}

void *cache_evict(cache *c) {
    cache_entry *entry = c->oldest;
    if (!entry) return NULL;
    cache_entry **link = &c->buckets[entry->hash % CACHE_BUCKETS];
    while (*link != entry) link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    unlist(c, entry);
    c->count--;
    void *value = entry->value;
    free(entry);
    return value;
}
