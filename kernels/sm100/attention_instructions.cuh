// The instructions that attention needs besides a GEMM's.
#pragma once

#include "kernels/common/attention_arguments.cuh"
#include "kernels/sm100/tcgen05.cuh"

namespace tck::sm100
{

// Fills a tile of this block, and gives its bytes to the leader's twin of `full`.
template <int Blocks, typename Tile>
__device__ void load_for_leader(Tile &tile, const HeadsMap &heads, HeadCoordinates from, Mbarrier &full)
{
    if constexpr (Blocks == 1) {
        tma_load(tile, heads, from, full);
    } else {
#pragma unroll
        for (auto &panel : tile.panels) {
            asm volatile(
                "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.cta_group::2"
                " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(panel.unswizzled_address(0)),
                "l"(&heads.map), "r"(from.column), "r"(from.row), "r"(from.head * heads.head_step),
                "r"(from.sequence * heads.sequence_step), "r"(full.address_in_block(leader_rank))
                : "memory");
            from.column += panel.columns;
        }
    }
}

// A matrix descriptor that is worked out once. Only its address, in the low word, changes from MMA to MMA.
template <typename Tile> class Descriptor
{
  public:
    // The leading offset serves an MN-major operand, and is ignored for a K-major one.
    __device__ explicit Descriptor(const Tile &tile) : bits(describe(tile.panels[0], 0))
    {
        bits |= sizeof(typename Tile::Panel) / 16 << 16;
    }

    // For the operand that starts at this place of the nth tile from the one described.
    __device__ uint64_t at(int nth, int row, int column) const
    {
        using Panel = typename Tile::Panel;
        uint32_t bytes =
            column / Panel::columns * sizeof(Panel) + Panel::offset(row, column % Panel::columns);
        uint32_t low = static_cast<uint32_t>(bits) + nth * uint32_t{sizeof(Tile) / 16} + bytes / 16;
        return bits >> 32 << 32 | low;
    }

  private:
    uint64_t bits;
};

// Starts D = A B, or D += A B, for an A of 16-bit elements in tensor memory: a row to a lane, two to a
// column.
template <int Blocks>
__device__ void mma_from_tmem(TmemAddress d, TmemAddress a, uint64_t b, uint32_t instruction, bool accumulate)
{
    TCK_FOR_GROUP("{ .reg .pred accumulate; setp.ne.b32 accumulate, %4, 0;\n\ttcgen05.mma",
                  ".kind::f16 [%0], [%1], %2, %3, accumulate; }", "r"(d.bits), "r"(a.bits), "l"(b),
                  "r"(instruction), "r"(static_cast<int>(accumulate)));
}

// A lane's own row, for as many columns as one store takes.
struct Words {
    static constexpr int columns = 16;
    uint32_t values[columns];
};

#define TCK_WORDS_4(i) \
    "r"(row.values[i]), "r"(row.values[i + 1]), "r"(row.values[i + 2]), "r"(row.values[i + 3])

// By a whole warp, from the first lane of its quarter.
__device__ inline void start_storing_tmem(TmemAddress to, const Words &row)
{
    __syncwarp(); // the lanes must arrive together
    asm volatile("tcgen05.st.sync.aligned.32x32b.x16.b32 [%0], "
                 "{%1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16};" ::"r"(to.bits),
                 TCK_WORDS_4(0), TCK_WORDS_4(4), TCK_WORDS_4(8), TCK_WORDS_4(12)
                 : "memory");
}
#undef TCK_WORDS_4

__device__ inline void finish_storing_tmem()
{
    asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
}

} // namespace tck::sm100
