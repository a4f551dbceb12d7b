// The GEMM's other ending: AB12 = alpha A B, and C = input * gate * sigmoid(gate).
#pragma once

#include "kernels/common/gemm_launch.cuh"
#include "kernels/sm90/epilogue.cuh"

namespace tck::sm90
{

// D is AB12, and may have no data.
template <typename GemmArguments> struct SwigluArguments : GemmArguments {
    typename GemmArguments::Destination c;
    float alpha;
};

template <typename G>
tck_status describe_swiglu(typename G::Arguments &arguments, const tck_work &work, tck_error *error)
{
    arguments.alpha = work.alpha;
    tck_status status = describe_work<G>(arguments, work, error);
    if (status == TCK_OK)
        status = describe_output(arguments.c, work.c, work.gemm.n / 2, work.gemm, G::d_box, error);
    return status;
}

// Every rounding is spelt out, so that ptxas can fuse nothing. Where the power overflows, the sigmoid is 0.
__device__ inline float swiglu_of(float input, float gate)
{
    constexpr float log2_e = 0x1.715476p0f;
    float power, sigmoid;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(__fmul_rn(gate, -log2_e)));
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(sigmoid) : "f"(__fadd_rn(1, power)));
    return __fmul_rn(input, __fmul_rn(gate, sigmoid));
}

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
