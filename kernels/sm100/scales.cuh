// Block scales on their way from global memory, through shared memory, to tensor memory. The tiles in which
// the caller gives them are what tcgen05.cp and the MMAs expect, so nothing is rearranged.
#pragma once

#include "kernels/common/gemm_launch.cuh"
#include "kernels/sm100/cluster.cuh"

namespace tck::sm100
{

// The scales of `Rows` rows of one operand, for a slice that is `Along` tiles deep.
template <int Rows, int Along> class alignas(128) OperandScales
{
    // A box is at most 256 elements wide, so the tensor map's are large.
    using Word = uint64_t;
    static constexpr int tile_words = TCK_SCALE_TILE_BYTES / sizeof(Word),
                         down = divide_up(Rows, TCK_SCALE_TILE_ROWS);

    // In tensor memory, a column has the scales of 32 rows.
    static constexpr int tile_columns = TCK_SCALE_TILE_ROWS / warp_threads;

  public:
    static constexpr int columns = Along * down * tile_columns;

    static tck_status describe(BatchMap &map, tck_scales scales, int64_t rows,
                               const tck_gemm_problem &problem, tck_error *error)
    {
        constexpr tck_box box = {CU_TENSOR_MAP_DATA_TYPE_UINT64, sizeof(Word), down, Along * tile_words,
                                 CU_TENSOR_MAP_SWIZZLE_NONE};
        const int64_t width = tck_scales_bytes(scales.type, 1, problem.k) / sizeof(Word);
        return describe_tensor(map,
                               {scales.data, divide_up(static_cast<int>(rows), TCK_SCALE_TILE_ROWS), width,
                                width, problem.batch, scales.stride / box.element_bytes},
                               box, error);
    }

    // They are few, so one sharer loads them all.
    template <int Blocks, int Count>
    __device__ void load(const BatchMap &map, int row, int slice, int matrix, Mbarrier &full,
                         Sharers<Count> sharers)
    {
        if (sharers.index == 0)
            load_box<Blocks>(shared_address(tiles), map,
                             {row / TCK_SCALE_TILE_ROWS, slice * Along * tile_words, matrix}, full, sharers);
    }

    template <int Blocks> __device__ void copy(TmemAddress to) const
    {
        constexpr int line_bytes = 16;
#pragma unroll
        for (int along = 0; along < Along; along++) {
#pragma unroll
            for (int i = 0; i < down; i++) {
                uint32_t start = descriptor_address(tiles[i][along]);
                copy_to_every_quarter<Blocks>(to.at(0, column(along, 0) + i * tile_columns),
                                              matrix_descriptor(start, 0, 8 * line_bytes, SwizzleMode::none));
            }
        }
    }

    // Where the copy puts the scales from `row` on, if they were loaded for that row. It may lie in the
    // middle of a tile.
    __device__ static int column(int along, int row)
    {
        return along * down * tile_columns +
               (Rows % TCK_SCALE_TILE_ROWS ? row % TCK_SCALE_TILE_ROWS / warp_threads : 0);
    }

  private:
    Word tiles[down][Along][tile_words];
};

// Those of one stage. Both blocks of a pair need all of B's, though each has only half of B.
template <int TileN, int Along> struct StageScales {
    using A = OperandScales<tmem_lanes, Along>;
    using B = OperandScales<TileN, Along>;
    static constexpr int bytes = sizeof(A) + sizeof(B), columns = A::columns + B::columns;

    A a_scales;
    B b_scales;

    template <int Blocks> __device__ void copy_scales(TmemAddress to) const
    {
        a_scales.template copy<Blocks>(to);
        b_scales.template copy<Blocks>(to.at(0, A::columns));
    }

    // In a copy, those from this block of K on, for the tile of D that starts at this column.
    __device__ static TmemScales find_scales(TmemAddress copy, unsigned block, int column)
    {
        int along = block / TCK_SCALE_TILE_BLOCKS;
        return {copy.at(0, A::column(along, 0)), copy.at(0, A::columns + B::column(along, column)),
                block % TCK_SCALE_TILE_BLOCKS};
    }
};

template <int TileN> struct StageScales<TileN, 0> {
    static constexpr int bytes = 0, columns = 0;
};

} // namespace tck::sm100
