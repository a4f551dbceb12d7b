/* The TMA engine of an SM. It takes copies in order, a part at a time, so that those of all SMs share the way
 * to L2 and DRAM evenly and end together. */
#pragma once

#include "timing/action.h"

enum { REMEMBERED_MAPS = 8, REMEMBERED_COPIES = 64 };

struct chip;
struct runner;
struct sm;

struct copy {
    struct runner *runner;
    const struct action *action;
    const uint32_t *gates;
    uint64_t address;
    double issued, done;
    unsigned parts_sent;
};

/* The two arrays are rings. */
struct engine {
    double now;
    VEC(struct copy) copies;
    struct runner *waiting; /* for one of those to end */

    uint64_t copy_count; /* that it is through with */
    double copy_ends[REMEMBERED_COPIES];
    struct known_map {
        uint64_t address;
        double ready;
    } maps[REMEMBERED_MAPS];
    unsigned map_count;
};

/* Copies are numbered from 1, and this is the latest. */
static inline uint64_t engine_last_copy(const struct engine *self)
{
    return self->copy_count + self->copies.count;
}

/* When the engine is through with a copy. Negative while that is not known. */
static inline double engine_end_of(const struct engine *self, uint64_t number)
{
    if (number > self->copy_count)
        return -1;
    const bool is_long_past = !number || self->copy_count - number >= REMEMBERED_COPIES;
    return is_long_past ? 0 : self->copy_ends[(number - 1) % REMEMBERED_COPIES];
}

void engine_take(struct chip *chip, struct copy copy);

/* Sends one part. */
void engine_advance(struct chip *chip, struct sm *sm);
