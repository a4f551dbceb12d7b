/* A buffer that a launch writes, seen as a matrix with a tile for each block. Nothing in a program declares
 * that view, so it is inferred; it shapes what is said of a mismatch, and every byte is compared whatever it
 * is. */
#pragma once

#include "verify/capture/writes.h"
#include "verify/compare/difference.h"

struct view {
    struct output output;
    const struct captured_buffer *buffer;
    const struct buffer_writes *writes;
    const uint8_t *latest; /* as the rerun's latest launch left it */

    /* For each block, how far the assembler's freedom may move what it writes; or NULL. */
    double *leeway;

    struct difference difference;
    uint64_t stray_bytes, first_stray; /* that only the GPU changed */
    bool gpu_varies;                   /* another run left other values than the first, beyond their bounds */
};

/* Of one of the capture's buffers, after the rerun's first launch. `type` may be TYPE_NONE. If the emulator
 * wrote nothing, there are no rows. These return false when out of memory. */
bool view_infer(struct view *self, struct rerun *rerun, const struct writes *writes, size_t index,
                enum type type);

/* In a sample, the bytes that only the GPU changed belong to the other clusters. */
bool view_compare(struct view *self, bool is_sample);

static inline bool view_fails(const struct view *self)
{
    return self->difference.differing.count || self->stray_bytes || self->gpu_varies;
}
