// The GEMM's other ending: AB12 = alpha A B, and C = input * gate * sigmoid(gate).
#pragma once

#include "kernels/common/swiglu.cuh"
#include "kernels/sm90/epilogue.cuh"

namespace tck::sm90
{

// Starts storing the warp's 16 rows of C, and of AB12 if it is wanted. A thread holds the gate of each of its
// inputs, since it has the same share of every 8 columns.
template <typename Element, int N, typename Arguments>
__device__ void store_swiglu(Epilogue<Element> &epilogue, Accumulator<N> &sums, const Arguments &arguments,
                             Coordinates to)
{
#pragma unroll
    for (float &value : sums.values)
        value = __fmul_rn(value, arguments.alpha);
    if (arguments.d.data)
        epilogue.store_sums(sums, arguments.d, to);

    constexpr int block = TCK_SWIGLU_BLOCK / 2; // values that a thread has of one
    Accumulator<N / 2> c;
#pragma unroll
    for (int i = 0; i < N / 4; i++) {
        const float *input = &sums.values[i / block * 2 * block + i % block];
        c.values[i] = swiglu_of(input[0], input[block]);
    }
    epilogue.store_sums(c, arguments.c, {to.row, to.column / 2, to.matrix});
}

} // namespace tck::sm90
