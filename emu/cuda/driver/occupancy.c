/* How many blocks and clusters the chip holds at once. */
#include "cuda/driver/chip.h"
#include "cuda/driver/device.h"
#include "cuda/driver/launch.h"

/* The units in which a multiprocessor hands out its resources, as in the toolkit's cuda_occupancy.h. */
enum { SHARED_UNIT = 128, REGISTER_UNIT = 256, PARTITIONS = 4 };

static unsigned blocks_per_sm(CUfunction function, uint64_t threads, size_t dynamic_shared)
{
    const tcemu_device *device = gpu.device;
    const int *attributes = function->attributes;
    if (threads == 0 || threads > device->max_threads_per_block ||
        dynamic_shared > (size_t)attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES])
        return 0;
    uint64_t warp_registers =
        align_up((uint64_t)attributes[CU_FUNC_ATTRIBUTE_NUM_REGS] * WARP_THREADS, REGISTER_UNIT);
    uint64_t warps = MIN(device->max_threads_per_sm / WARP_THREADS,
                         device->registers_per_sm / PARTITIONS / warp_registers * PARTITIONS);
    uint64_t shared =
        align_up(function->kernel->static_shared_bytes + dynamic_shared + device->reserved_shared_per_block,
                 SHARED_UNIT);
    uint64_t blocks = MIN(warps / divide_up(threads, WARP_THREADS), device->shared_per_sm / shared);
    return (unsigned)MIN(blocks, device->max_blocks_per_sm);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function, int threads,
                                                              size_t dynamic_shared, unsigned flags)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    REQUIRE(threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    return GIVE(blocks, (int)blocks_per_sm(function, (uint64_t)threads, dynamic_shared));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t dynamic_shared)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, dynamic_shared, 0);
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for_block, size_t dynamic_shared,
                                                   int block_limit, unsigned flags UNUSED)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    REQUIRE(grid && block && block_limit >= 0);
    unsigned limit = function->kernel->max_threads, most_threads = 0;
    limit = block_limit ? MIN(limit, (unsigned)block_limit) : limit;
    *grid = *block = 0;
    for (unsigned warps = (unsigned)divide_up(limit, WARP_THREADS); warps > 0; warps--) {
        unsigned threads = MIN(warps * WARP_THREADS, limit);
        unsigned blocks = blocks_per_sm(function, threads,
                                        shared_for_block ? shared_for_block((int)threads) : dynamic_shared);
        if (blocks * threads > most_threads) {
            most_threads = blocks * threads;
            *grid = (int)(blocks * gpu.device->sms);
            *block = (int)threads;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for_block, size_t dynamic_shared,
                                          int block_limit)
{
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for_block, dynamic_shared,
                                                     block_limit, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, CUfunction function, int blocks, int threads)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    REQUIRE(blocks > 0 && threads > 0 && (unsigned)blocks <= blocks_per_sm(function, (uint64_t)threads, 0));
    /* The driver does not take off the bytes that each block reserves. */
    size_t share = gpu.device->shared_per_sm / (unsigned)blocks / SHARED_UNIT * SHARED_UNIT;
    size_t left = share - function->kernel->static_shared_bytes;
    return GIVE(bytes,
                MIN(left, (size_t)function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]));
}

static unsigned launch_blocks_per_sm(CUfunction function, const CUlaunchConfig *config)
{
    tcemu_dim block = {config->blockDimX, config->blockDimY, config->blockDimZ};
    return blocks_per_sm(function, dim_volume(block), config->sharedMemBytes);
}

enum { CLUSTERED_BLOCKS_PER_SM = 8 };

/* A cluster stays within a group that has a multiprocessor for each of its blocks. */
static unsigned active_clusters(uint64_t size, unsigned per_sm)
{
    const struct chip *chip = chip_settle();
    uint64_t clusters = 0;
    for (unsigned group = 0, left = gpu.device->sms; left > 0; group++) {
        unsigned sms = MIN(chip->group_sms[group % chip->group_count], left);
        if (size > 0 && size <= sms)
            clusters += sms * MIN(per_sm, CLUSTERED_BLOCKS_PER_SM) / size;
        left -= sms;
    }
    return (unsigned)clusters;
}

uint64_t resident_blocks(CUfunction function, const tcemu_launch_config *config)
{
    unsigned per_sm = blocks_per_sm(function, dim_volume(config->block), config->dynamic_shared_bytes);
    uint64_t size = dim_volume(config->cluster);
    return size > 1 ? active_clusters(size, per_sm) * size : (uint64_t)per_sm * gpu.device->sms;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function, const CUlaunchConfig *config)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    REQUIRE(config);
    uint64_t size = dim_volume(launch_cluster(config, function));
    if (size > largest_cluster(function))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    return GIVE(clusters, (int)active_clusters(size, launch_blocks_per_sm(function, config)));
}

CUresult cuOccupancyMaxPotentialClusterSize(int *size, CUfunction function, const CUlaunchConfig *config)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    REQUIRE(config);
    return GIVE(size, launch_blocks_per_sm(function, config) ? (int)largest_cluster(function) : 0);
}
