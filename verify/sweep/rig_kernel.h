/* What the rig's kernel and its host side agree on. */
#pragma once

#include "verify/sweep/rig.h"

/* Before the case's shared memory, which it keeps aligned. */
enum { BARRIER_ROOM = 1024 };

/* A slab in device memory starts with this. */
struct header {
    uint8_t map[TCEMU_TENSOR_MAP_BYTES];
    uint32_t arguments[RIG_ARGUMENTS];
    uint32_t shared_offset;
};

struct span {
    size_t offset, size;
};

struct slab_layout {
    struct span registers, shared, global, tmem;
    size_t size;
};

/* The bytes that one register of every thread takes. */
static inline size_t register_pitch(const struct rig_shape *shape)
{
    return sizeof(uint32_t) * shape->ctas * shape->threads;
}

struct slab_layout slab_layout_of(const struct rig_shape *shape);

/* Appends the kernel `form<number>`, whose parameter is the address of its first slab. */
void rig_put_kernel(struct text *ptx, const struct rig *rig, size_t form);
