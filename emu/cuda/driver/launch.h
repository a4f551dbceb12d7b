#pragma once

#include "cuda/driver/module.h"

/* The cluster that a launch asks for, else the one that its function requires, else zeros. */
tcemu_dim launch_cluster(const CUlaunchConfig *config, CUfunction function);

/* The most blocks that a cluster of this function may have. */
unsigned largest_cluster(CUfunction function);

static inline uint64_t dim_volume(tcemu_dim dim)
{
    return (uint64_t)dim.x * dim.y * dim.z;
}
