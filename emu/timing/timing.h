/* Estimates how many cycles a launch takes, and where they go. docs/timing.md describes the model.
 *
 * A scribe writes down what each cluster does as the emulator runs it. The scripts are then played on one
 * model of the chip, which holds only as many as the chip has room for. */
#pragma once

#include <jansson.h>

#include "timing/scribe.h"

/* What it points to must outlive the chip. */
struct timed_launch {
    const struct profile *profile;
    const struct cluster_shape *shape;
    const tcemu_device *device;
    uint64_t clusters;
    unsigned thread_registers;
    bool is_cold; /* L2 starts with none of its data */
    bool wants_timeline;
};

/* NULL when out of memory. */
struct chip *chip_create(const struct timed_launch *launch);

/* Takes NULL too. */
void chip_destroy(struct chip *chip);

/* Any thread may call this. NULL when out of memory. */
struct scribe *chip_watch(struct chip *chip, struct cluster *cluster);

/* Starts a cluster as soon as there is room, and takes its script over. That is NULL if memory ran out. */
void chip_admit(struct chip *chip, struct script *script);

/* Runs what is left, and returns the launch's members of the JSON report. NULL if memory ran out. */
json_t *chip_finish(struct chip *chip);
