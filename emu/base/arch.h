/* The chips that can be emulated. */
#pragma once

#include <tcemu/context.h>

enum arch { ARCH_SM90A, ARCH_SM100A, ARCH_COUNT };

extern const tcemu_device arch_devices[ARCH_COUNT];

/* The 90 of sm_90a. */
static inline unsigned arch_number(enum arch arch)
{
    return 10 * arch_devices[arch].major + arch_devices[arch].minor;
}

struct findings;
struct place;

/* Reads a name such as "sm_90a". Another real architecture is not modelled; anything else is bad input. */
tcemu_status arch_parse(const char *name, enum arch *arch, struct findings *findings,
                        const struct place *place);
