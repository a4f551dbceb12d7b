/* What --sample left out. */
#pragma once

#include "api/context.h"

struct sample {
    uint64_t clusters, total; /* both are 0 if every cluster ran */
};

/* Of the context's launches from `first` on. */
static inline struct sample sample_of(const tcemu_context *context, size_t first)
{
    struct sample sample = {0};
    for (size_t i = first; context->options.sample && i < context->launches.count; i++) {
        const tcemu_dim grid = context->launches.items[i].config.grid,
                        cluster = context->launches.items[i].config.cluster;
        const uint64_t total =
            (uint64_t)grid.x * grid.y * grid.z / MAX(cluster.x * cluster.y * cluster.z, 1U);
        sample.clusters += MIN(total, context->options.sample);
        sample.total += total;
    }
    return sample.clusters < sample.total ? sample : (struct sample){0};
}
