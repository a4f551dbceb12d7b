// Kernels that order TMA against global memory: a flag between blocks, and a tensor map that is edited.
#pragma once

#include "tests/check/sm90_problem.cuh"

constexpr int side = 32; // of a box of floats

inline CUtensorMap map_of_box(const Matrix<float> &matrix)
{
    return matrix.map(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, side, side, CU_TENSOR_MAP_SWIZZLE_NONE);
}

// As in split K: block 0 stores a partial tile by TMA, and block 1 adds its own to it.
namespace flags
{

__global__ void kernel(Trial t, const float *a, const __grid_constant__ CUtensorMap map, const float *partial,
                       int *flag, float *d)
{
    __shared__ alignas(128) float box[side * side];
    const int i = threadIdx.x;
    if (blockIdx.x == 1) {
        Watchdog().wait(flag);
        d[i] = a[i] + partial[i];
        return;
    }
    box[i] = a[i];
    fence_async_proxy();
    __syncthreads();
    if (i == 0) {
        store_box(shared_address(box), map, {0, 0});
        tma_commit_stores();
        if (t.has(flag_after_read_wait))
            tma_wait_for_reads<0>();
        else
            tma_wait_for_writes();
        fence_async_proxy_global();
        raise_flag(flag); // blames: flag_after_read_wait
    }
}

inline bool is_right(Trial t)
{
    Matrix<float> a(side, side), partial(side, side), d(side, side);
    Matrix<int> flag(1, 1);
    a.fill(a_value);
    partial.fill(not_a_result);
    d.fill(not_a_result);
    OK(cudaMemset(flag.data, 0, sizeof(int)));
    kernel<<<2, side * side>>>(t, a.data, map_of_box(partial), partial.data, flag.data, d.data);
    return d.equals([](int row, int column) { return 2 * a_value(row, column); });
}

} // namespace flags

// As in a grouped GEMM: one map in global memory is pointed at each group's matrix in turn.
namespace groups
{

constexpr int count = 3;

__global__ void kernel(Trial t, CUtensorMap *map, const float *matrices, float *d)
{
    __shared__ alignas(128) float boxes[count][side * side];
    __shared__ Mbarrier full[count];
    const Watchdog watchdog;
    if (threadIdx.x == 0) {
        for (int group = 0; group < count; group++) {
            full[group].init(1);
            fence_async_proxy();
            if (group > 0 && !t.has(map_edited_in_flight))
                watchdog.wait(full[group - 1], 0);
            replace_address(map, matrices + group * side * side); // blames: map_edited_in_flight
            if (!t.has(map_edit_not_released))
                release_maps();
            if (!t.has(map_edit_not_acquired))
                acquire_map(map);
            full[group].arrive_expecting(sizeof boxes[0]);
            // blames: map_edit_not_released map_edit_not_acquired
            load_box(shared_address(boxes[group]), *map, {0, 0}, full[group]);
        }
    }
    __syncthreads();
    for (int group = 0; group < count; group++) {
        watchdog.wait(full[group], 0);
        for (int i = threadIdx.x; i < side * side; i += blockDim.x)
            d[group * side * side + i] = boxes[group][i];
    }
}

inline bool is_right(Trial t)
{
    Matrix<float> matrices(count * side, side), d(count * side, side);
    Matrix<CUtensorMap> map(1, 1);
    matrices.fill(a_value);
    d.fill(not_a_result);
    const CUtensorMap first = map_of_box(matrices);
    OK(cudaMemcpy(map.data, &first, sizeof first, cudaMemcpyHostToDevice));
    kernel<<<1, warpgroup_threads>>>(t, map.data, matrices.data, d.data);
    return d.equals(a_value);
}

} // namespace groups
