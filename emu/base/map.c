#include "base/map.h"

#include <stdlib.h>

#include "base/bits.h"

struct map_entry {
    const void *key;
    size_t length;
    void *value;
};

/* The entry that has the key, or the empty one where it belongs. */
static struct map_entry *probe(const struct map *map, const void *key, size_t length)
{
    uint64_t hash = hash_words(HASH_START, key, length);
    for (size_t i = hash ^ hash >> 32;; i++) {
        struct map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->length == length && memcmp(entry->key, key, length) == 0))
            return entry;
    }
}

static bool grow(struct map *map)
{
    struct map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *probe(&grown, map->entries[i].key, map->entries[i].length) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

void *map_get(const struct map *map, const void *key, size_t length)
{
    return map->count ? probe(map, key, length)->value : NULL;
}

bool map_put(struct map *map, const void *key, size_t length, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    struct map_entry *entry = probe(map, key, length);
    map->count += !entry->key;
    *entry = (struct map_entry){key, length, value};
    return true;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
