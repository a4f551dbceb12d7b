/* The chips that can be emulated. */
#pragma once

#include <tcemu/context.h>

enum arch { ARCH_SM90A, ARCH_COUNT };

extern const tcemu_device arch_devices[ARCH_COUNT];

struct findings;
struct place;

/* Reads a name such as "sm_90a". Another real architecture is not modelled; anything else is bad input. */
tcemu_status arch_parse(const char *name, enum arch *arch, struct findings *findings,
                        const struct place *place);
