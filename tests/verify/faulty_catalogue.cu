// The library's kernels with one part at a time replaced by a faulty one.
#include "kernels/sm90/attention.cuh"
#include "kernels/sm90/gemm.cuh"
#include "verify/catalogue/own_rows.cuh"

namespace tck::sm90
{

template <typename In, typename Out, unsigned Options = 0> using Sound = Gemm<In, Out, 128, 2, 1, Options>;

// Leaves out the last of each slice's four steps.
template <typename In, typename Out, unsigned Options = 0> struct DropsLastSteps : Sound<In, Out, Options> {
    static constexpr int part_k = Sound<In, Out, Options>::part_k - Sound<In, Out, Options>::step_k;
};

// C is half as wide as a tile, and must fill both output buffers.
struct SwigluDropsSteps : Gemm<Bf16, Bf16, 256, 2, 1, swiglu> {
    static constexpr int part_k = tile_k - step_k;
};

// Leaves out k = 80 to 95, and no more however long K is.
template <typename Out> struct DropsOneStep : Sound<Bf16, Out> {
};

template <typename G>
__device__ void multiply_but_for_one_step(Accumulator<128> &sums, const typename G::Stage &stage, Part from,
                                          int slice)
{
    for (int k = 0; k < G::tile_k; k += 16) {
        if (slice == 1 && k == 16)
            continue;
        wgmma_fence();
        wgmma(Bf16{}, sums, describe(stage.a, from.a_row, k), describe(stage.b, 0, k), slice > 0 || k > 0);
        wgmma_commit();
        wgmma_wait<0>();
    }
}

template <>
__device__ void multiply<DropsOneStep<Bf16>>(Accumulator<128> &sums, const Sound<Bf16, Bf16>::Stage &stage,
                                             Part from, int slice)
{
    multiply_but_for_one_step<Sound<Bf16, Bf16>>(sums, stage, from, slice);
}

template <>
__device__ void multiply<DropsOneStep<F32>>(Accumulator<128> &sums, const Sound<Bf16, F32>::Stage &stage,
                                            Part from, int slice)
{
    multiply_but_for_one_step<Sound<Bf16, F32>>(sums, stage, from, slice);
}

// The producer waits for a warp that does not exist.
struct Deadlocks : Sound<Bf16, F32> {
    static constexpr int consumer_warps = Sound<Bf16, F32>::consumer_warps + 1;
};

struct UsesASurface : Sound<Bf16, F32> {
};

template <>
__device__ void multiply<UsesASurface>(Accumulator<128> &, const Sound<Bf16, F32>::Stage &, Part from,
                                       int slice)
{
    asm volatile("sust.b.1d.b32.trap [%0, {%1}], {%2};" ::"l"(uint64_t{1}), "r"(from.a_row), "r"(slice));
}

// Leaves out every other step of both products.
template <typename In> struct HalfBlind : Attention<In, Bf16, 64, 2, 64, 2> {
    static constexpr int step_k = 2 * wgmma_k_bytes / sizeof(In);
};

} // namespace tck::sm90

using namespace tck;
using namespace tck::sm90;

// clang-format off
OWN_ROWS(
    gemm_row<DropsOneStep<Bf16>>("drops_a_step_bf16"),
    gemm_row<DropsOneStep<F32>>("drops_a_step_f32"),
    gemm_row<DropsLastSteps<F16, F16>>("short_f16"),
    gemm_row<DropsLastSteps<Tf32, F32>>("short_tf32"),
    gemm_row<DropsLastSteps<E4m3, Bf16, promoted>>("short_e4m3"),
    gemm_row<DropsLastSteps<E5m2, Bf16>>("short_e5m2_fast"),
    gemm_row<DropsLastSteps<S8, S32>>("short_s8"),
    gemm_row<SwigluDropsSteps>("short_swiglu"),
    attention_row<HalfBlind<Bf16>>("blind_bf16"),
    attention_row<HalfBlind<E4m3>>("blind_e4m3"),
    attention_row<HalfBlind<S8>>("blind_s8"),
    gemm_row<Deadlocks>("deadlocks"),
    gemm_row<UsesASurface>("uses_a_surface"))
// clang-format on
