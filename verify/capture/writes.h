/* Watches a rerun: which block writes each byte, how it does so, and where the order of atomics matters. */
#pragma once

#include <stdatomic.h>

#include "verify/capture/rerun.h"

/* The floating-point atomic additions to one element. */
struct atomic_sum {
    double latest, magnitudes; /* the value before the latest addition, and the sum of |term| up to there */
    uint64_t additions;
};

struct buffer_writes {
    uint32_t *writers; /* for each byte, one more than the number of the last block to write it; or 0 */
    atomic_bool is_written;

    /* What the instructions tell of the buffer, or 0. If they disagree, the largest holds. */
    _Atomic uint64_t type, map_pitch, lane_pitch;

    enum type sum_type;
    struct atomic_sum *sums; /* for each element of that type, or NULL */
    const struct place *_Atomic sum_place;
};

struct writes {
    struct observer observer;
    const struct rerun *rerun;
    struct buffer_writes *buffers;
    const struct place *_Atomic shared_sum; /* a floating-point atomic addition in shared memory */
    const struct place *_Atomic read_sum;   /* one in global memory, whose sum the kernel goes on to read */
    const struct place *_Atomic exchange;   /* any other atomic that returns what it found */
    atomic_bool has_updates;                /* atomics or reducing copies, in global memory */
    bool out_of_memory;
};

/* False when out of memory. Free it either way, before the rerun. */
bool writes_init(struct writes *self, const struct rerun *rerun);
void writes_free(struct writes *self);

bool writes_any(const struct writes *self);

/* How far apart two orders of the atomic additions can leave the element at `offset`. */
double writes_sum_bound(const struct buffer_writes *writes, const uint8_t *emulated, uint64_t offset);
