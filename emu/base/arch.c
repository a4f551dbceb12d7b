#include "base/arch.h"

#include <ctype.h>
#include <strings.h>

#include "base/finding.h"

/* These are the same on both chips. */
#define SM_LIMITS                                                                       \
    .max_threads_per_block = 1024, .max_threads_per_sm = 2048, .max_blocks_per_sm = 32, \
    .max_cluster_blocks = 16, .registers_per_sm = 65536, .shared_per_sm = 233472,       \
    .max_shared_per_block = 232448, .reserved_shared_per_block = 1024

const tcemu_device arch_devices[ARCH_COUNT] = {
    /* As cudaGetDeviceProperties describes an H100 SXM. */
    [ARCH_SM90A] = {.arch = "sm_90a", .major = 9, .minor = 0, .sms = 132, SM_LIMITS},
    /* As NVIDIA's documents describe a B200. */
    [ARCH_SM100A] = {.arch = "sm_100a", .major = 10, .minor = 0, .sms = 148, SM_LIMITS},
};

/* Takes "sm_90a", "SM90", "compute_100f" or "100a", and leaves *rest at the letter. */
static unsigned long read_number(const char *name, char **rest)
{
    if (strncasecmp(name, "compute", 7) == 0)
        name += 7;
    else if (strncasecmp(name, "sm", 2) == 0)
        name += 2;
    name += *name == '_';
    return isdigit((unsigned char)*name) ? strtoul(name, rest, 10) : 0;
}

tcemu_status arch_parse(const char *name, enum arch *arch, struct findings *findings,
                        const struct place *place)
{
    char *letter = NULL;
    unsigned long number = read_number(name, &letter);
    if (number == 0 || (*letter && (letter[1] || !strchr("afAF", *letter))))
        return report(findings, FINDING_BAD_INPUT, place,
                      "`%s` is not an architecture; use sm_90a or sm_100a", name);
    for (enum arch known = 0; known < ARCH_COUNT; known++) {
        if (number == arch_number(known)) {
            *arch = known;
            return TCEMU_OK;
        }
    }
    return report(findings, FINDING_NOT_MODELLED, place, "%s is not modelled; sm_90a and sm_100a are", name);
}
