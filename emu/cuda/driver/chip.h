/* Which chip the device is. It follows the program's code until the program has learnt something that depends
 * on it; from then on, or from the start with --arch, it is settled. */
#pragma once

#include "base/arch.h"
#include "cuda/driver/call.h"

/* What the emulator's own description of a chip leaves out. */
struct chip {
    const char *name;
    size_t memory_bytes;
    const unsigned *group_sms; /* multiprocessors in each group that a cluster must stay within */
    size_t group_count;
    int attributes[CU_DEVICE_ATTRIBUTE_MAX]; /* where they differ from an H100's */
};

/* Counts an image among the program's code. `size` may be UNKNOWN_SIZE. */
void chip_consider(const void *image, size_t size);

/* The program uses what only `arch` has. Settles the chip: on that one, unless the program's code says
 * otherwise. */
void chip_settle_towards(enum arch arch);

const struct chip *chip_so_far(void);

/* These settle it. `chip_attribute` does so only if the chips differ in that attribute. */
const struct chip *chip_settle(void);
int chip_attribute(CUdevice_attribute attribute);

/* Whether an image needs another chip than the settled one. If so, the last finding gets help. */
bool chip_explain_mismatch(const void *image, size_t size);
