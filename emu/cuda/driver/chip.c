#include "cuda/driver/chip.h"

#include "api/context.h"
#include "cuda/driver/device.h"
#include "cuda/fatbin.h"

#define IS(name) [CU_DEVICE_ATTRIBUTE_##name]

static const int h100_attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
#include "cuda/driver/h100.inc"
};

/* The groups differ from one card to the next. These give the answers of one H100 for every cluster size, at
 * 1, 2 and 8 blocks to a multiprocessor. A B200's are assumed to be its eight GPCs, filled evenly. */
static const unsigned h100_groups[] = {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2};
static const unsigned b200_groups[] = {20, 20, 18, 18, 18, 18, 18, 18};

static const struct chip chips[ARCH_COUNT] = {
    [ARCH_SM90A] = {"NVIDIA H100", 85017493504, h100_groups, ARRAY_SIZE(h100_groups), {0}},
    /* As owners of the 180 GB card have published them. The persisting part of L2 is assumed to be 5/8, as on
     * an H100. */
    [ARCH_SM100A] = {"NVIDIA B200",
                     191503138816,
                     b200_groups,
                     ARRAY_SIZE(b200_groups),
                     {
                         IS(CLOCK_RATE) = 1965000,
                         IS(MEMORY_CLOCK_RATE) = 3996000,
                         IS(GLOBAL_MEMORY_BUS_WIDTH) = 7680,
                         IS(L2_CACHE_SIZE) = 132644864,
                         IS(MAX_PERSISTING_L2_CACHE_SIZE) = 82903040,
                     }},
};

static enum aim aims[ARCH_COUNT]; /* of all the images so far */
static const char *settling_call; /* NULL until the program has settled the chip */

/* The older chip wins a tie. */
static enum arch best_aimed_at(const enum aim by_arch[ARCH_COUNT])
{
    enum arch best = 0;
    for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
        best = by_arch[arch] > by_arch[best] ? arch : best;
    return best;
}

void chip_consider(const void *image, size_t size)
{
    if (gpu.emulator->arch_is_fixed)
        return;
    image_raise_aims(image, size, aims);
    context_use_arch(gpu.emulator, best_aimed_at(aims));
}

const struct chip *chip_so_far(void)
{
    return &chips[gpu.emulator->arch];
}

const struct chip *chip_settle(void)
{
    if (!gpu.emulator->arch_is_fixed)
        settling_call = call_name();
    gpu.emulator->arch_is_fixed = true;
    return chip_so_far();
}

void chip_settle_towards(enum arch arch)
{
    if (!gpu.emulator->arch_is_fixed && aims[gpu.emulator->arch] == AIM_NONE)
        context_use_arch(gpu.emulator, arch);
    chip_settle();
}

bool chip_explain_mismatch(const void *image, size_t size)
{
    enum aim own[ARCH_COUNT] = {0};
    image_raise_aims(image, size, own);
    enum arch wanted = best_aimed_at(own);
    bool runs_on_later_chips = own[wanted] <= AIM_GENERIC;
    if (own[gpu.emulator->arch] != AIM_NONE || (runs_on_later_chips && wanted <= gpu.emulator->arch))
        return false;
    const char *name = arch_devices[wanted].arch;
    if (!settling_call)
        report_help(gpu.findings, "give tcemu `--arch %s`, or no --arch", name);
    else if (aims[gpu.emulator->arch] != AIM_NONE)
        report_help(gpu.findings, "the program also has code for %s; give tcemu `--arch %s` to run this code",
                    gpu.device->arch, name);
    else
        report_help(gpu.findings, "%s needed a chip before this code was loaded; give tcemu `--arch %s`",
                    settling_call, name);
    return true;
}

static int attribute_on(enum arch arch, CUdevice_attribute attribute)
{
    const tcemu_device *device = &arch_devices[arch];
    const unsigned emulated[CU_DEVICE_ATTRIBUTE_MAX] = {
        IS(COMPUTE_CAPABILITY_MAJOR) = device->major,
        IS(COMPUTE_CAPABILITY_MINOR) = device->minor,
        IS(MULTIPROCESSOR_COUNT) = gpu.emulator->sms ? gpu.emulator->sms : device->sms,
        IS(MAX_THREADS_PER_BLOCK) = device->max_threads_per_block,
        IS(MAX_THREADS_PER_MULTIPROCESSOR) = device->max_threads_per_sm,
        IS(MAX_BLOCKS_PER_MULTIPROCESSOR) = device->max_blocks_per_sm,
        IS(MAX_REGISTERS_PER_BLOCK) = device->registers_per_sm,
        IS(MAX_REGISTERS_PER_MULTIPROCESSOR) = device->registers_per_sm,
        IS(MAX_SHARED_MEMORY_PER_BLOCK) = DEFAULT_SHARED_BYTES,
        IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = device->max_shared_per_block,
        IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = device->shared_per_sm,
        IS(RESERVED_SHARED_MEMORY_PER_BLOCK) = device->reserved_shared_per_block,
        IS(WARP_SIZE) = WARP_THREADS,
    };
    if (emulated[attribute])
        return (int)emulated[attribute];
    return chips[arch].attributes[attribute] ? chips[arch].attributes[attribute] : h100_attributes[attribute];
}

int chip_attribute(CUdevice_attribute attribute)
{
    int value = attribute_on(gpu.emulator->arch, attribute);
    for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
        if (attribute_on(arch, attribute) != value)
            chip_settle();
    return value;
}
