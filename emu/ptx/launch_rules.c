/* The shapes of launch that the GPU accepts. */
#include <inttypes.h>

#include "ptx/launch.h"
#include "ptx/schedule.h"

#define REQUIRE(condition, format, ...)                                                                \
    do {                                                                                               \
        if (!(condition))                                                                              \
            return report(launch->findings, FINDING_INVALID_LAUNCH, NULL, "cannot launch %s: " format, \
                          launch->kernel->shown_name, __VA_ARGS__);                                    \
    } while (0)

#define DIM "(%u,%u,%u)"
#define XYZ(dim) (dim).x, (dim).y, (dim).z

static bool is_within(tcemu_dim dim, unsigned x, unsigned y, unsigned z)
{
    return dim.x >= 1 && dim.x <= x && dim.y >= 1 && dim.y <= y && dim.z >= 1 && dim.z <= z;
}

static bool same_dim(tcemu_dim a, tcemu_dim b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static tcemu_status validate_cluster(struct launch *launch)
{
    const struct kernel *kernel = launch->kernel;
    tcemu_dim *cluster = &launch->config.cluster, required = kernel->info.required_cluster,
              grid = launch->config.grid;
    bool given = cluster->x || cluster->y || cluster->z;
    REQUIRE(!given || !required.x || same_dim(*cluster, required),
            "it requires clusters of " DIM ", not " DIM, XYZ(required), XYZ(*cluster));
    REQUIRE(given || required.x || !kernel->explicit_cluster, "%s", "it must be given a cluster size");
    launch->has_clusters = given || required.x;
    if (!given)
        *cluster = required.x ? required : (tcemu_dim){1, 1, 1};
    unsigned most = launch->device->max_cluster_blocks;
    if (kernel->max_cluster_blocks)
        most = MIN(most, kernel->max_cluster_blocks);
    REQUIRE(is_within(*cluster, most, most, most) && volume(*cluster) <= most,
            "a cluster of " DIM " is empty or has more than %u blocks", XYZ(*cluster), most);
    REQUIRE(grid.x % cluster->x == 0 && grid.y % cluster->y == 0 && grid.z % cluster->z == 0,
            "the grid " DIM " is not a multiple of the cluster " DIM, XYZ(grid), XYZ(*cluster));
    return TCEMU_OK;
}

tcemu_status launch_validate(struct launch *launch)
{
    const tcemu_kernel *info = &launch->kernel->info;
    const tcemu_launch_config *config = &launch->config;
    REQUIRE(is_within(config->grid, INT32_MAX, UINT16_MAX, UINT16_MAX),
            "the grid " DIM " is empty or larger than (2147483647,65535,65535)", XYZ(config->grid));
    REQUIRE(is_within(config->block, 1024, 1024, 64),
            "the block " DIM " is empty or larger than (1024,1024,64)", XYZ(config->block));
    REQUIRE(volume(config->block) <= info->max_threads,
            "a block has %" PRIu64 " threads; the kernel's limit is %u", volume(config->block),
            info->max_threads);
    REQUIRE(!info->required_block.x || same_dim(config->block, info->required_block),
            "it requires blocks of " DIM ", not " DIM, XYZ(info->required_block), XYZ(config->block));
    size_t most = launch->device->max_shared_per_block,
           before_dynamic = launch->kernel->dynamic_start - SHARED_START;
    REQUIRE(config->dynamic_shared_bytes <= most && before_dynamic + config->dynamic_shared_bytes <= most,
            "%zu static and %zu dynamic bytes of shared memory are more than the limit of %zu",
            before_dynamic, config->dynamic_shared_bytes, most);
    REQUIRE(launch->arguments || info->parameter_count == 0,
            "it has %zu parameters and was given no arguments", info->parameter_count);
    return validate_cluster(launch);
}
