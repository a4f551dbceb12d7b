#include "base/arch.h"

#include <ctype.h>
#include <strings.h>

#include "base/finding.h"

const tcemu_device arch_devices[ARCH_COUNT] = {
    /* As cudaGetDeviceProperties describes an H100 SXM. */
    [ARCH_SM90A] = {.arch = "sm_90a",
                    .major = 9,
                    .minor = 0,
                    .sms = 132,
                    .max_threads_per_block = 1024,
                    .max_threads_per_sm = 2048,
                    .max_blocks_per_sm = 32,
                    .max_cluster_blocks = 16,
                    .registers_per_sm = 65536,
                    .shared_per_sm = 233472,
                    .max_shared_per_block = 232448,
                    .reserved_shared_per_block = 1024},
};

tcemu_status arch_parse(const char *name, enum arch *arch, struct findings *findings,
                        const struct place *place)
{
    static const struct {
        const char *name;
        enum arch arch;
    } spellings[] = {
        {"sm_90a", ARCH_SM90A}, {"sm90a", ARCH_SM90A}, {"sm_90", ARCH_SM90A}, {"sm90", ARCH_SM90A}};

    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
        if (strcasecmp(name, spellings[i].name) == 0) {
            *arch = spellings[i].arch;
            return TCEMU_OK;
        }
    }
    if (strncasecmp(name, "sm_", 3) == 0 && isdigit((unsigned char)name[3]))
        return report(findings, FINDING_NOT_MODELLED, place, "%s is not modelled; sm_90a is", name);
    return report(findings, FINDING_BAD_INPUT, place, "`%s` is not an architecture; use sm_90a", name);
}
