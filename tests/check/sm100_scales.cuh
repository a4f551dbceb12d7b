// One tile of a block-scaled GEMM in e2m1: MXFP4, with a ue8m0 scale for every 32 along K, or NVFP4, with a
// ue4m3 for every 16. tcgen05.cp takes the scales to tensor memory in blocks of four for each of 128 rows.
#pragma once

#include "tests/check/sm100_host.cuh"

namespace scales
{

constexpr int tile_m = tmem_lanes, tile_n = 32, tile_k = 256, mma_k = 64, row_bytes = tile_k / 2;
constexpr int block_scales = 4, block_bytes = tmem_lanes * block_scales, block_columns = 4, most_blocks = 4;
constexpr int threads = 128, columns = tile_n + 2 * most_blocks * block_columns;

struct Shared {
    unsigned char a[tile_m * row_bytes], b[tile_n * row_bytes];
    unsigned char a_scales[most_blocks][block_bytes], b_scales[most_blocks][block_bytes];
    Mbarrier operands_full, scales_full, summed;
    TmemAddress tmem;
};

struct Arguments {
    CUtensorMap a, b;
    const uint8_t *a_scales, *b_scales;
    float *d;
    bool by_16, is_ue4m3;
    Trial trial;
};

__device__ inline void copy_scales(TmemAddress to, const void *block)
{
    uint64_t from = Layout{unswizzled, 8 * 16}.at(shared_address(block));
    asm volatile("tcgen05.cp.cta_group::1.32x128b.warpx4 [%0], %1;" ::"r"(to.bits), "l"(from) : "memory");
}

// `selector` is the first byte of a column of scales that the MMA takes.
__device__ inline uint32_t instruction_descriptor(bool is_ue8m0, uint32_t selector)
{
    constexpr uint32_t e2m1 = 1;
    return selector << 29 | tile_m / 128 << 27 | is_ue8m0 << 23 | tile_n / 8 << 17 | e2m1 << 10 | e2m1 << 7 |
           selector << 4;
}

__device__ inline void multiply_scaled(bool by_16, TmemAddress d, uint64_t a, uint64_t b,
                                       uint32_t instruction, TmemAddress a_scales, TmemAddress b_scales,
                                       bool accumulate)
{
#define MMA(vector)                                                                                     \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %6, 0; tcgen05.mma.cta_group::1.kind::mxf4nvf4"        \
                 ".block_scale.scale_vec::" vector " [%0], %1, %2, %3, [%4], [%5], p; }" ::"r"(d.bits), \
                 "l"(a), "l"(b), "r"(instruction), "r"(a_scales.bits), "r"(b_scales.bits),              \
                 "r"(int(accumulate))                                                                   \
                 : "memory")
    if (by_16)
        MMA("4X");
    else
        MMA("2X");
#undef MMA
}

ROLE void load_tile(const Arguments &arguments, int blocks)
{
    Shared &shared = dynamic_shared<Shared>();
    shared.operands_full.arrive_expecting(sizeof shared.a + sizeof shared.b);
    load_box(shared_address(shared.a), arguments.a, {0, 0}, shared.operands_full);
    load_box(shared_address(shared.b), arguments.b, {0, 0}, shared.operands_full);
    shared.scales_full.arrive_expecting(2 * blocks * block_bytes);
    load_bytes(shared.a_scales, arguments.a_scales, blocks * block_bytes, shared.scales_full);
    load_bytes(shared.b_scales, arguments.b_scales, blocks * block_bytes, shared.scales_full);
}

ROLE void multiply_tile(const Arguments &arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    bool says_ue8m0 =
        trial.has(ue4m3_read_as_ue8m0) || (!arguments.is_ue4m3 && !trial.has(ue8m0_read_as_ue4m3));
    int per_mma = arguments.by_16 ? 4 : 2;
    wait_for_tmem(shared.operands_full, 0);
    if (!trial.has(no_wait_for_scales))
        wait_for_tmem(shared.scales_full, 0);
    for (int step = 0; step < tile_k / mma_k; step++) {
        int block = step * per_mma / block_scales, selector = step * per_mma % block_scales;
        int a_slot = trial.has(scales_overwritten_behind_mmas) ? 0 : block;
        TmemAddress a_scales = shared.tmem.at(0, tile_n + a_slot * block_columns);
        TmemAddress b_scales = shared.tmem.at(0, tile_n + (most_blocks + block) * block_columns);
        if (selector == 0)
            // blames: no_wait_for_scales scales_overwritten_behind_mmas padded_scales_unwritten
            copy_scales(a_scales, shared.a_scales[block]);
        if (selector == 0 && !trial.has(b_scales_not_copied))
            copy_scales(b_scales, shared.b_scales[block]); // blames: short_scales_row_major

        uint32_t instruction =
            instruction_descriptor(says_ue8m0, trial.has(scale_selector_frozen) ? 0 : selector);
        uint64_t a = Layout().at(shared_address(shared.a) + step * mma_k_bytes);
        uint64_t b = Layout().at(shared_address(shared.b) + step * mma_k_bytes);
        // blames: scale_selector_frozen ue4m3_read_as_ue8m0 ue8m0_read_as_ue4m3 b_scales_not_copied
        multiply_scaled(arguments.by_16, shared.tmem, a, b, instruction, a_scales, b_scales, step > 0);
    }
    commit<1>(shared.summed);
}

__global__ void __launch_bounds__(threads) kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    if (warp_id() == 0)
        allocate(shared_address(&shared.tmem), columns);
    if (threadIdx.x == 0) {
        shared.operands_full.init(1);
        shared.scales_full.init(1);
        shared.summed.init(1);
    }
    sync_all();
    if (threadIdx.x == 0) {
        load_tile(arguments, arguments.by_16 ? most_blocks : most_blocks / 2);
        multiply_tile(arguments);
    }
    __syncwarp();
    wait_for_tmem(shared.summed, 0);
    write_row(&arguments.d[threadIdx.x * tile_n], load_tmem(shared.tmem.at(own_lanes(), 0)));
    sync_all();
    if (warp_id() == 0)
        deallocate(shared.tmem, columns);
}

// Two to a byte, the first in the low bits.
inline void pack_e2m1(Matrix<uint8_t> &to, const Integers &from)
{
    const int codes[] = {0b1101, 0b1100, 0b1010, 0b0000, 0b0010, 0b0100, 0b0101}; // -3 to 3
    to.fill(
        [&](int row, int i) { return codes[from(row, 2 * i) + 3] | codes[from(row, 2 * i + 1) + 3] << 4; });
}

// The scales of one operand are 1, 2 and 4.
struct Scales {
    int seed, rows;
    Matrix<uint8_t> device = {most_blocks, block_bytes};

    int exponent(int row, int index) const
    {
        return (small_integer(seed, row, index) + 3) % 3;
    }

    // In a block, row r's are at [r % 32][r / 32].
    void write(int count, bool is_ue4m3, bool row_major)
    {
        std::vector<uint8_t> bytes(most_blocks * block_bytes);
        for (int row = 0; row < rows; row++) {
            int place = row_major ? row : row % 32 * 4 + row / 32;
            for (int i = 0; i < count; i++)
                bytes[i / block_scales * block_bytes + place * block_scales + i % block_scales] =
                    is_ue4m3 ? (7 + exponent(row, i)) << 3 : 127 + exponent(row, i);
        }
        OK(cudaMemcpy2D(device.data, block_bytes, bytes.data(), block_bytes,
                        row_major ? rows * block_scales : block_bytes, divide_up(count, block_scales),
                        cudaMemcpyHostToDevice));
    }
};

inline bool is_right(Trial trial)
{
    bool by_16 = trial.about(ue4m3_read_as_ue8m0, ue8m0_read_as_ue4m3);
    bool is_ue4m3 = by_16 && !trial.about(ue8m0_read_as_ue4m3);
    int scale_k = by_16 ? 16 : 32, k = trial.about(padded_scales_unwritten) ? tile_k / 2 : tile_k;
    Integers a(1, tile_m, k), b(2, tile_n, k);
    Matrix<uint8_t> a_data(tile_m, k / 2), b_data(tile_n, k / 2);
    pack_e2m1(a_data, a);
    pack_e2m1(b_data, b);
    Scales a_scales = {3, tile_m}, b_scales = {4, tile_n};
    a_scales.write((trial.has(padded_scales_unwritten) ? k : tile_k) / scale_k, is_ue4m3,
                   trial.has(scales_row_major));
    b_scales.write(tile_k / scale_k, is_ue4m3, trial.has(short_scales_row_major));
    Matrix<float> d(tile_m, tile_n);

    auto map = [](const Matrix<uint8_t> &data) {
        return data.map(CU_TENSOR_MAP_DATA_TYPE_UINT8, data.rows, row_bytes, CU_TENSOR_MAP_SWIZZLE_128B);
    };
    launch<Shared>(kernel, 1, threads,
                   Arguments{map(a_data), map(b_data), a_scales.device.data, b_scales.device.data, d.data,
                             by_16, is_ue4m3, trial});
    return d.equals([&](int m, int n) {
        int sum = 0;
        for (int i = 0; i < k / scale_k; i++) {
            int scale = 1 << (a_scales.exponent(m, i) + b_scales.exponent(n, i));
            for (int j = i * scale_k; j < (i + 1) * scale_k; j++)
                sum += scale * a(m, j) * b(n, j);
        }
        return sum;
    });
}

} // namespace scales
