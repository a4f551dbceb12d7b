#include "api/context.h"

uint64_t tcemu_alloc(tcemu_context *context, uint64_t size)
{
    context->global.threads = context->options.threads;
    return global_alloc(&context->global, HEAP_GLOBAL, size, 1);
}

bool tcemu_map(tcemu_context *context, uint64_t address, void *host, uint64_t size)
{
    return global_map(&context->global, address, host, size);
}

bool tcemu_free(tcemu_context *context, uint64_t address)
{
    return global_free(&context->global, address);
}

const tcemu_allocation *tcemu_find_allocation(const tcemu_context *context, uint64_t address)
{
    const tcemu_allocation *allocation = global_at_or_below(&context->global, address);
    return allocation && allocation_holds(allocation, address, 0) ? allocation : NULL;
}

void *tcemu_host_pointer(const tcemu_context *context, uint64_t address, uint64_t size)
{
    void *bytes = global_bytes(&context->global, address, size);
    if (bytes)
        global_note_filled(&((tcemu_context *)context)->global, address, size);
    return bytes;
}
