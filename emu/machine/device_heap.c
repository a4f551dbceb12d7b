/* The heap of the malloc and free that kernels call: one allocation, dealt out first fit. */
#include "base/bits.h"
#include "machine/global.h"

enum { DEFAULT_HEAP_BYTES = 8 << 20, BLOCK_ALIGNMENT = 16 };

bool device_heap_reserve(struct global_memory *memory)
{
    struct device_heap *heap = &memory->device_heap;
    heap->size = heap->size ? heap->size : DEFAULT_HEAP_BYTES;
    if (!heap->start || !global_bytes(memory, heap->start, 1)) {
        heap->start = global_alloc(memory, HEAP_GLOBAL, heap->size, 0);
        heap->blocks.count = heap->packed = 0;
    }
    return heap->start != 0;
}

bool device_heap_resize(struct global_memory *memory, uint64_t size)
{
    struct device_heap *heap = &memory->device_heap;
    if (heap->blocks.count && global_bytes(memory, heap->start, 1))
        return false;
    heap->size = size;
    return !global_free(memory, heap->start) || device_heap_reserve(memory);
}

uint64_t device_heap_alloc(struct global_memory *memory, uint64_t size, uint64_t alignment)
{
    struct device_heap *heap = &memory->device_heap;
    if (!heap->start || size > heap->size || alignment > heap->size ||
        !VEC_RESERVE(&heap->blocks, heap->blocks.count + 1))
        return 0;
    size = align_up(MAX(size, 1), BLOCK_ALIGNMENT);
    struct address_range *blocks = heap->blocks.items;
    for (size_t i = heap->packed; i <= heap->blocks.count; i++) {
        uint64_t gap = i ? blocks[i - 1].end : heap->start,
                 start = align_up(gap, MAX(alignment, BLOCK_ALIGNMENT));
        uint64_t next = i < heap->blocks.count ? blocks[i].start : heap->start + heap->size;
        heap->packed += i == heap->packed && i < heap->blocks.count && gap == next;
        if (start + size <= next) {
            memmove(blocks + i + 1, blocks + i, (heap->blocks.count++ - i) * sizeof *blocks);
            blocks[i] = (struct address_range){start, start + size};
            memset(global_bytes(memory, start, size), POISON_BYTE, size);
            return start;
        }
    }
    return 0;
}

static int compare_start(const void *address, const void *block)
{
    uint64_t wanted = *(const uint64_t *)address, start = ((const struct address_range *)block)->start;
    return (wanted > start) - (wanted < start);
}

bool device_heap_free(struct global_memory *memory, uint64_t address)
{
    struct device_heap *heap = &memory->device_heap;
    struct address_range *block =
        heap->blocks.count
            ? bsearch(&address, heap->blocks.items, heap->blocks.count, sizeof *block, compare_start)
            : NULL;
    if (!block)
        return false;
    size_t index = (size_t)(block - heap->blocks.items);
    memset(global_bytes(memory, address, block->end - address), POISON_BYTE, block->end - address);
    memmove(block, block + 1, (--heap->blocks.count - index) * sizeof *block);
    heap->packed = MIN(heap->packed, index);
    return true;
}
