// What the host gives a persistent GEMM kernel, and how a block finds its work in it.
#pragma once

#include <type_traits>

#include "kernels/common/output.cuh"
#include "kernels/common/tile_order.cuh"

namespace tck
{

// A `Source` is a CUtensorMap, a BatchMap, or a tck_tensor for a kernel that loads without TMA.
template <typename Out, int ClusterRows, int ClusterColumns, typename Source = CUtensorMap>
struct GemmArguments {
    static constexpr bool batched = !std::is_same_v<Source, CUtensorMap>;
    using Destination = Output<Out, std::conditional_t<batched, BatchMap, CUtensorMap>>;

    Source a, b;
    Destination d;
    TileOrder<ClusterRows, ClusterColumns> order; // of a whole cluster's tiles, in one product
    int slices;                                   // of K
    int batch;
};

// Calls `work` with the origin of each of this block's tiles. The blocks of a cluster take a rectangle of
// tiles, down one column after another. All make the same number of calls, even if that puts a tile wholly
// outside D: the others depend on its loads.
template <typename G, typename Work>
__device__ void for_each_tile(const typename G::Arguments &arguments, Work work)
{
    int cluster = blockIdx.x / G::cluster_blocks, clusters = gridDim.x / G::cluster_blocks;
    int rank = G::cluster_blocks == 1 ? 0 : cluster_rank();
    int down = G::cluster_n == 1 ? rank : rank % G::cluster_m,
        across = G::cluster_n == 1 ? 0 : rank / G::cluster_m;
    constexpr bool batched = G::Arguments::batched;
    for (int index = cluster; index < arguments.order.count() * (batched ? arguments.batch : 1);
         index += clusters) {
        int matrix = batched ? index / arguments.order.count() : 0;
        Coordinates origin = arguments.order.origin(index - matrix * arguments.order.count());
        work(Coordinates{origin.row + down * G::tile_m, origin.column + across * G::tile_n, matrix});
    }
}

} // namespace tck
