// The arguments of a GEMM that ends in SwiGLU, and the activation itself.
#pragma once

#include "kernels/common/gemm_launch.cuh"

namespace tck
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
        status =
            describe_output(arguments.c, work.c, work.gemm.n / 2, work.c_stride, work.gemm, G::d_box, error);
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

} // namespace tck
