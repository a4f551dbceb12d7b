#pragma once

#include "cuda/driver/module.h"
#include "cuda/driver/work.h"

/* Checks a launch as the driver does, and makes work of it, for the caller to free. */
CUresult launch_prepare(struct work *work, const CUlaunchConfig *request, CUfunction function,
                        void **arguments, void **extra);

/* How many blocks of a launch the chip holds at once. */
uint64_t resident_blocks(CUfunction function, const tcemu_launch_config *config);

/* The cluster that a launch asks for, else the one that its function requires, else zeros. */
tcemu_dim launch_cluster(const CUlaunchConfig *config, CUfunction function);

/* The most blocks that a cluster of this function may have. */
unsigned largest_cluster(CUfunction function);

static inline uint64_t dim_volume(tcemu_dim dim)
{
    return (uint64_t)dim.x * dim.y * dim.z;
}
