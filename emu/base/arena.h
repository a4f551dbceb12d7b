/* Memory that is released all at once. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *blocks;
};

/* These return NULL when out of memory. Memory is zeroed and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_string(struct arena *arena, const char *text, size_t length);

size_t arena_bytes(const struct arena *arena);
void arena_free(struct arena *arena);
