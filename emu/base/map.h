/* A hash table from byte strings to pointers. It does not copy its keys. A zeroed map is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, const void *key, size_t length);

/* Adds or replaces. False when out of memory. */
bool map_put(struct map *map, const void *key, size_t length, void *value);

void map_free(struct map *map);
