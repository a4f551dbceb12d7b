/* What happened when: each block of the chip, and on the SMs of the first cluster each warp, copy and MMA. */
#pragma once

#include "timing/chip.h"

/* NULL when out of memory. */
struct timeline *timeline_create(void);
void timeline_destroy(struct timeline *timeline);

/* These do nothing if the chip has no timeline. A wait is at the runner's action. */
void timeline_add_block(struct chip *chip, const struct runner *first, double end);
void timeline_add_wait(struct chip *chip, const struct runner *runner, double end);
void timeline_add_work(struct chip *chip, const struct runner *runner, const struct deed *deed, double start,
                       double end);

/* As docs/timing.md describes it. */
json_t *timeline_json(const struct timeline *self);
