// What the host gives a persistent GEMM kernel, and how a block finds its work in it.
#pragma once

#include "kernels/common/output.cuh"
#include "kernels/common/tile_order.cuh"

namespace tck
{

template <typename Out, int ClusterRows, int TileColumns> struct GemmArguments {
    CUtensorMap a, b;
    Output<Out> d;
    TileOrder<ClusterRows, TileColumns> order; // of a whole cluster's tiles
    int slices;                                // of K
};

// Calls `work` with the origin of each of this block's tiles. The blocks of a cluster take tiles one above
// the other. All make the same number of calls, even if that puts a tile wholly below D: the others depend on
// its loads.
template <typename G, typename Work>
__device__ void for_each_tile(const typename G::Arguments &arguments, Work work)
{
    int cluster = blockIdx.x / G::cluster_blocks, clusters = gridDim.x / G::cluster_blocks;
    int rank = G::cluster_blocks == 1 ? 0 : cluster_rank();
    for (int index = cluster; index < arguments.order.count(); index += clusters) {
        Coordinates origin = arguments.order.origin(index);
        work(Coordinates{origin.row + rank * G::tile_m, origin.column});
    }
}

} // namespace tck
