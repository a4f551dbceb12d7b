// One tile, loaded by TMA and multiplied by one warpgroup. The kernel does as it is told: the bugs are in the
// host's account of the layouts.
#pragma once

#include <algorithm>
#include <cuda_fp16.h>

#include "tests/check/sm90_problem.cuh"

namespace layouts
{

// A matrix in shared memory: boxes one swizzle wide and of all its rows, one after the other.
struct Operand {
    CUtensorMap map;
    int rows, columns, swizzle;
    int tile; // from tile_memory()
    int first_column;
    Reading reading;

    __host__ __device__ int box_columns() const
    {
        return swizzle / 2;
    }
    __host__ __device__ int box_bytes() const
    {
        return rows * swizzle;
    }
    __host__ __device__ int bytes() const
    {
        return rows * columns * 2;
    }
};

struct Arguments {
    Operand a, b;
    int steps, stored_rows;
};

__global__ void kernel(Trial t, const __grid_constant__ Arguments p, float *d)
{
    __shared__ Mbarrier full;
    const uint32_t a = tile_memory() + p.a.tile, b = tile_memory() + p.b.tile;
    if (threadIdx.x == 0) {
        full.init(1);
        fence_async_proxy();
        full.arrive_expecting(p.a.bytes() + p.b.bytes());
        for (int box = 0; box * p.a.box_columns() < p.a.columns; box++)
            // blames: coordinate_off_by_2 map_outruns_allocation
            load_box(a + box * p.a.box_bytes(), p.a.map, {0, p.a.first_column + box * p.a.box_columns()},
                     full);
        for (int box = 0; box * p.b.box_columns() < p.b.columns; box++)
            load_box(b + box * p.b.box_bytes(), p.b.map, {0, box * p.b.box_columns()}, full);
    }
    __syncthreads();
    if (!t.has(tile_not_awaited))
        Watchdog().wait(full, 0);

    Sums sums = {};
#pragma unroll 1
    for (int step = 0; step < p.steps; step++) {
        const uint64_t of_a = p.a.reading.descriptor(a, step), of_b = p.b.reading.descriptor(b, step);
        wgmma_fence();
        if (p.b.reading.transposed)
            // blames: n_major_with_k_major_lbo n_major_strides_exchanged k_major_transposed
            // blames: n_major_steps_as_k_major n_split_inside_atom n_major_read_as_64b
            wgmma_bf16<1>(sums, of_a, of_b, true);
        else
            // blames: needless_base_offset tile_not_awaited sbo_halved sbo_in_chunks lbo_and_sbo_exchanged
            // blames: unswizzled_lbo_of_b_for_a n_major_not_transposed f16_read_as_bf16
            // blames: steps_straight_past_atom step_not_divided_by_16 step_in_elements b_does_not_step
            // blames: atom_stride_of_slice read_as_64b read_unswizzled written_as_64b
            // blames: map_covers_unwritten_tail pitch_assumed_packed
            wgmma_bf16(sums, of_a, of_b, true);
        wgmma_commit();
        wgmma_wait<0>();
    }
    sums.pin();
    store_sums(d, sums, p.stored_rows);
    Watchdog().wait(full, 0); // so that no mutant exits with a copy in flight
}

// The strides are those of "Canonical Layouts" in the PTX ISA's chapter on wgmma.
inline Operand k_major(int rows, int k, int swizzle)
{
    Operand operand = {{}, rows, k, swizzle, 0, 0, {}};
    operand.reading.fields = {swizzle == 16 ? operand.box_bytes() : 16u, 8u * swizzle, 0, unsigned(swizzle)};
    for (int step = 0, along = 0; step < most_steps; step++, along += step_bytes)
        operand.reading.offsets[step] = along / swizzle * operand.box_bytes() + along % swizzle;
    return operand;
}

inline Operand n_major(int n, int k, int swizzle, int first_n)
{
    Operand operand = {{}, k, n, swizzle, 0, 0, {}};
    operand.reading.fields = {unsigned(operand.box_bytes()), 8u * swizzle, 0, unsigned(swizzle)};
    operand.reading.transposed = 1;
    const int first = first_n * 2 / swizzle * operand.box_bytes() + first_n * 2 % swizzle;
    for (int step = 0; step < most_steps; step++)
        operand.reading.offsets[step] = first + step * step_k * swizzle;
    return operand;
}

// The first of B's columns that the tile takes.
inline int first_n(Trial t)
{
    return t.about(n_split_inside_atom) ? 32 : 0;
}

inline bool is_n_major(Trial t)
{
    return t.about(n_major_with_k_major_lbo, n_major_strides_exchanged, n_major_not_transposed,
                   n_major_steps_as_k_major, n_split_inside_atom, n_major_read_as_64b);
}

inline Arguments plan(Trial t)
{
    int k = t.about(steps_straight_past_atom, atom_stride_of_slice) ? 2 * tile_k : tile_k;
    // On a square tile this bug issues the very instructions of k_major_transposed, whose fix is another.
    if (t.about(n_major_steps_as_k_major))
        k = 32;
    const int a_rows = t.about(atom_stride_of_slice, unswizzled_lbo_of_b_for_a) ? 128 : 64;
    int swizzle = 128;
    if (t.about(lbo_and_sbo_exchanged, unswizzled_lbo_of_b_for_a))
        swizzle = 16;
    if (t.about(written_as_64b, n_major_with_k_major_lbo, n_major_strides_exchanged))
        swizzle = 64;
    if (t.about(n_split_inside_atom) && t.twin)
        swizzle = 64; // which makes column 32 the start of an atom

    Arguments p = {k_major(a_rows, k, std::min(swizzle, 2 * k)), k_major(tile_n, k, swizzle), k / step_k,
                   wgmma_rows};
    if (is_n_major(t))
        p.b = n_major(tile_n + 2 * first_n(t), k, swizzle, first_n(t));
    if (t.about(needless_base_offset))
        p.a.tile = 128;
    if (t.about(unwritten_rows_by_tma))
        p.stored_rows = 40;
    p.b.tile = p.a.bytes() + (p.a.tile ? 1024 : 0);
    return p;
}

inline void mutate(int bug, Reading &a, Reading &b)
{
    // clang-format off
    switch (bug) {
    case needless_base_offset:      a.fields.base_offset = 1; break;
    case sbo_halved:                b.fields.sbo /= 2; break;
    case sbo_in_chunks:             a.fields.sbo /= 16; break;
    case lbo_and_sbo_exchanged:     std::swap(a.fields.lbo, a.fields.sbo); break;
    case unswizzled_lbo_of_b_for_a: a.fields.lbo = b.fields.lbo; break;
    case n_major_with_k_major_lbo:  b.fields.lbo = 16; break;
    case n_major_strides_exchanged: std::swap(b.fields.lbo, b.fields.sbo); break;
    case n_major_not_transposed:    b.transposed = 0; break;
    case k_major_transposed:        b.transposed = 1; break;
    case steps_straight_past_atom:  a.step_by(step_bytes), b.step_by(step_bytes); break;
    case step_not_divided_by_16:    a.step_by(step_bytes * 16); break;
    case step_in_elements:          b.step_by(step_k); break;
    case b_does_not_step:           b.step_by(0); break;
    case atom_stride_of_slice:      a = b; break;
    case n_major_steps_as_k_major:  b.step_by(step_bytes); break;
    case read_as_64b:               a.fields.swizzle = 64; break;
    case read_unswizzled:           b.fields.swizzle = 16; break;
    case written_as_64b:            b.fields = Descriptor(); break;
    case n_major_read_as_64b:       b.fields.swizzle = 64; break;
    case unused_lbo:                a.fields.lbo = 0, b.fields.lbo = 0x3ff0; break;
    case k_steps_permuted_in_both:  std::swap(a.offsets[0], a.offsets[2]), b = a; break;
    }
    // clang-format on
}

template <class T>
CUtensorMap map_for(const Operand &operand, const Matrix<T> &matrix, int width, int pitch = 0)
{
    const std::map<int, CUtensorMapSwizzle> modes = {
        {16, CU_TENSOR_MAP_SWIZZLE_NONE}, {64, CU_TENSOR_MAP_SWIZZLE_64B}, {128, swizzle_128}};
    return matrix.map(std::is_same_v<T, bf16> ? bf16_map : CU_TENSOR_MAP_DATA_TYPE_FLOAT16, operand.rows,
                      operand.box_columns(), modes.at(operand.swizzle), width, pitch);
}

template <class ElementOfA> bool multiplies_right(Trial t)
{
    Arguments p = plan(t);
    if (!t.twin)
        mutate(t.mutant, p.a.reading, p.b.reading);
    p.a.reading.apply_settings('A');
    p.b.reading.apply_settings('B');

    // Past a ragged K, TMA fills with zeros. The padding of A's rows is never written.
    const int k = t.about(map_covers_unwritten_tail) ? 40 : p.a.columns;
    const int pitch = t.about(pitch_assumed_packed) ? k + 8 : p.a.columns;
    Matrix<ElementOfA> a(p.a.rows, pitch);
    a.fill(a_value, k, t.about(unwritten_rows_by_tma) ? p.stored_rows : a.rows);
    const int map_pitch = t.has(pitch_assumed_packed) ? k : t.has(map_outruns_allocation) ? 2 * k : pitch;
    p.a.map = map_for(p.a, a, t.has(map_covers_unwritten_tail) ? pitch : k, map_pitch);
    p.a.first_column = t.has(coordinate_off_by_2) ? 2 : 0;

    Matrix<bf16> b(p.b.rows, p.b.columns);
    b.fill([&](int row, int column) { return is_n_major(t) ? b_value(column, row) : b_value(row, column); });
    p.b.map = map_for(p.b, b, is_n_major(t) ? b.columns : k);

    Matrix<float> d(p.stored_rows, tile_n);
    d.fill(not_a_result);
    constexpr int shared_bytes = 64 * 1024;
    OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    kernel<<<1, warpgroup_threads, shared_bytes>>>(t, p, d.data);
    const Product product(d.rows, tile_n + first_n(t), k);
    return d.equals([&](int m, int n) { return product(m, first_n(t) + n); });
}

inline bool is_right(Trial t)
{
    return t.has(f16_read_as_bf16) ? multiplies_right<__half>(t) : multiplies_right<bf16>(t);
}

} // namespace layouts
