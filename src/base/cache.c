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

static cache_entry **bucket_of(const cache *c, uint64_t hash) {
    return &c->buckets[hash & (uint64_t)(c->bucket_count - 1)];
}

static void add_to_bucket(cache *c, cache_entry *entry) {
    cache_entry **bucket = bucket_of(c, entry->hash);
    entry->next_in_bucket = *bucket, *bucket = entry;
}

static bool add_buckets(cache *c) {
    const int count = c->bucket_count ? 4 * c->bucket_count : 64;
    cache_entry **buckets = calloc((size_t)count, sizeof(cache_entry *));
    if (!buckets) return false;
    free(c->buckets);
    c->buckets = buckets, c->bucket_count = count;
    for (cache_entry *entry = c->oldest; entry; entry = entry->newer) add_to_bucket(c, entry);
    return true;
}

void *cache_find(cache *c, const void *key, size_t size) {
    if (!c->count) return NULL;
    const uint64_t hash = hash_bytes(0, key, size);
    for (cache_entry *entry = *bucket_of(c, hash); entry; entry = entry->next_in_bucket) {
        if (entry->hash != hash || entry->size != size || memcmp(entry->key, key, size) != 0) continue;
        unlist(c, entry);
        list_as_newest(c, entry);
        return entry->value;
    }
    return NULL;
}

kn_status cache_add(cache *c, const void *key, size_t size, void *value) {
    cache_entry *entry = malloc(sizeof *entry + size);
    if (!entry || (c->count == c->bucket_count && !add_buckets(c))) return free(entry), FAIL_HOST_MEMORY();
    *entry = (cache_entry){.value = value, .hash = hash_bytes(0, key, size), .size = size};
    memcpy(entry->key, key, size);
    add_to_bucket(c, entry);
    list_as_newest(c, entry);
    c->count++;
    return KN_OK;
}

void *cache_evict(cache *c) {
    cache_entry *entry = c->oldest;
    if (!entry) return NULL;
    cache_entry **link = bucket_of(c, entry->hash);
    while (*link != entry) link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    unlist(c, entry);
    if (!--c->count) free(c->buckets), *c = (cache){0};
    void *value = entry->value;
    free(entry);
    return value;
}
