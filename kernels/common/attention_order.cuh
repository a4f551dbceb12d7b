// Which keys a query sees, and the order in which a persistent grid visits the tiles of queries.
#pragma once

#include "kernels/common/barrier.cuh"

namespace tck
{

// Adjacent queries of one head.
struct alignas(16) QueryTile {
    int row, head, sequence;
    int key_blocks; // from key 0 on; at least one, even if it is all masked
};

class AttentionOrder
{
  public:
    int q_length, kv_length, heads;

    AttentionOrder() = default;

    // A head's first tile may start before row 0 by a multiple of `granule`, so that its last ends sooner.
    // Under a causal mask that puts the idle rows where there is least work.
    AttentionOrder(const tck_attention_problem &problem, int tile_rows, int granule)
        : q_length(static_cast<int>(problem.q_length)), kv_length(static_cast<int>(problem.kv_length)),
          heads(static_cast<int>(problem.heads)), causal(problem.mask != TCK_MASK_NONE),
          all_heads(static_cast<unsigned>(problem.batch * problem.heads)),
          head_tiles(divide_up(q_length, tile_rows))
    {
        int idle_rows = static_cast<int>(head_tiles) * tile_rows - q_length;
        last_row = q_length + (causal ? idle_rows % granule : idle_rows) - tile_rows;
        diagonal = !causal ? kv_length : problem.mask == TCK_MASK_CAUSAL ? kv_length - q_length : 0;
    }

    __host__ __device__ unsigned count() const
    {
        return all_heads * head_tiles;
    }

    // The query sees the keys below this, which may be negative.
    __device__ int keys_seen_by(int row) const
    {
        return min(row + 1, kv_length - diagonal) + diagonal;
    }

    // Calls `work` with each of this block's tiles. The blocks of a cluster take adjacent tiles, and the same
    // number of key blocks.
    template <int TileRows, int TileKeys, int ClusterBlocks = 1, typename Work>
    __device__ void for_each_tile(Work work) const
    {
        constexpr int rows = ClusterBlocks * TileRows;
        const unsigned cluster = blockIdx.x / ClusterBlocks, clusters = gridDim.x / ClusterBlocks;
        const int band = ClusterBlocks == 1 ? 0 : cluster_rank() * TileRows;
        const bool longest_first = causal && count() <= few_rounds * clusters;
#pragma unroll 1
        for (unsigned round = 0, index; (index = deal(round, cluster, clusters, longest_first)) < count();
             round++) {
            unsigned divisor = longest_first ? all_heads : head_tiles;
            unsigned slow = index / divisor, fast = index % divisor;
            unsigned head = longest_first ? fast : slow;
            int row = last_row - static_cast<int>(longest_first ? slow : fast) * rows;
            int keys = max(keys_seen_by(min(row + rows, q_length) - 1), 1);
            work(QueryTile{row + band, static_cast<int>(head % heads), static_cast<int>(head / heads),
                           divide_up(keys, TileKeys)});
        }
    }

  private:
    static constexpr unsigned few_rounds = 4;

    bool causal;
    unsigned all_heads, head_tiles;
    int last_row; // where a head's last tile starts
    int diagonal; // query i sees key i + diagonal, and none after it

    // The index of a cluster's next tile, or count() or more if it has none.
    //
    // Tiles are numbered head by head, so that those in flight find K and V in the L2 cache. Under a causal
    // mask their work differs, but the nth from either end always add up to the same, so they go in pairs.
    // Pairs are too coarse for a few rounds. Then tiles are numbered longest first, and dealt to and fro.
    __device__ unsigned deal(unsigned round, unsigned cluster, unsigned clusters, bool longest_first) const
    {
        if (!causal || longest_first)
            return round * clusters + (round % 2 == 0 ? cluster : clusters - 1 - cluster);
        unsigned pair = round / 2 * clusters + cluster;
        if (2 * pair + round % 2 >= count())
            return count();
        return round % 2 == 0 ? pair : count() - 1 - pair;
    }
};

} // namespace tck
