#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/bits.h"

/* AddressSanitizer sees an overrun only if each allocation is a block of its own. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { BLOCK_BYTES = 0 };
#else
enum { BLOCK_BYTES = 64 * 1024 };
#endif

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) unsigned char bytes[];
};

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = BLOCK_BYTES > 0 ? align_up(count * size, alignof(max_align_t)) : count * size;
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < MAX(bytes, 1U)) {
        size_t capacity = MAX(bytes, (size_t)BLOCK_BYTES);
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            return NULL;
        block->next = arena->blocks;
        block->size = capacity;
        arena->blocks = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

size_t arena_bytes(const struct arena *arena)
{
    size_t bytes = 0;
    for (const struct arena_block *block = arena->blocks; block; block = block->next)
        bytes += block->size;
    return bytes;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
