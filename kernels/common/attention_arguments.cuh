// What the host gives an attention kernel, and the copies between its tensors and shared memory.
#pragma once

#include "kernels/common/attention_order.cuh"
#include "kernels/common/tma.cuh"

namespace tck
{

// A tensor map of columns, rows, heads and sequences.
struct HeadsMap {
    CUtensorMap map;
    int head_step, sequence_step; // 1, or 0 if all share the same data
};

struct HeadCoordinates {
    int row, column, head, sequence;
};

struct AttentionArguments {
    HeadsMap q, k, v, o;
    AttentionOrder order;
    int group;         // heads of Q for each of K and V
    float score_scale; // scale * log2(e)
    float output_scale;
    float *log_sum_exp; // may be null
};

// Rows of a head, in panels that are each one swizzle wide.
template <typename ElementType, int Rows, int Columns> struct HeadTile {
    using Element = ElementType;
    static constexpr int rows = Rows, columns = Columns, row_bytes = Columns * sizeof(Element);
    using Panel = SwizzledTile<Element, Rows, (row_bytes < 128 ? row_bytes : 128)>;

    Panel panels[Columns / Panel::columns];

    __device__ Element *at(int row, unsigned column)
    {
        return panels[column / Panel::columns].at(row, column % Panel::columns);
    }
};

template <typename Element, int Rows, int Columns>
__device__ void tma_load(HeadTile<Element, Rows, Columns> &tile, const HeadsMap &heads, HeadCoordinates from,
                         Mbarrier &full)
{
#pragma unroll
    for (auto &panel : tile.panels) {
        asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(panel.unswizzled_address(0)),
                     "l"(&heads.map), "r"(from.column), "r"(from.row), "r"(from.head * heads.head_step),
                     "r"(from.sequence * heads.sequence_step), "r"(full.address())
                     : "memory");
        from.column += panel.columns;
    }
}

template <typename Tile>
__device__ void tma_store(const Tile &tile, const HeadsMap &heads, HeadCoordinates to)
{
    asm volatile("cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];" ::"l"(
                     &heads.map),
                 "r"(to.column), "r"(to.row), "r"(to.head), "r"(to.sequence), "r"(tile.unswizzled_address(0))
                 : "memory");
}

} // namespace tck
