// The library's GEMM with one part at a time replaced by a faulty one.
#include <iterator>

#include "kernels/sm90/gemm.cuh"

namespace tck::sm90
{

template <typename Out> using Sound = Gemm<Bf16, Out, 128, 2, 1>;

template <typename Out> struct DropsAStep : Sound<Out> {
};

// Leaves out k = 80 to 95.
template <typename G>
__device__ void multiply_but_for_one_step(Accumulator<128> &sums, const typename G::Stage &stage, int row,
                                          int slice)
{
    for (int k = 0; k < G::tile_k; k += 16) {
        if (slice == 1 && k == 16)
            continue;
        wgmma_fence();
        wgmma(Bf16{}, sums, describe(stage.a, row, k), describe(stage.b, 0, k), slice > 0 || k > 0);
        wgmma_commit();
        wgmma_wait<0>();
    }
}

template <>
__device__ void multiply<DropsAStep<Bf16>>(Accumulator<128> &sums, const Sound<Bf16>::Stage &stage, int row,
                                           int slice)
{
    multiply_but_for_one_step<Sound<Bf16>>(sums, stage, row, slice);
}

template <>
__device__ void multiply<DropsAStep<F32>>(Accumulator<128> &sums, const Sound<F32>::Stage &stage, int row,
                                          int slice)
{
    multiply_but_for_one_step<Sound<F32>>(sums, stage, row, slice);
}

// The producer waits for a warp that does not exist.
struct Deadlocks : Sound<F32> {
    static constexpr int consumer_warps = Sound<F32>::consumer_warps + 1;
};

struct UsesASurface : Sound<F32> {
};

template <>
__device__ void multiply<UsesASurface>(Accumulator<128> &, const Sound<F32>::Stage &, int row, int slice)
{
    asm volatile("sust.b.1d.b32.trap [%0, {%1}], {%2};" ::"l"(uint64_t{1}), "r"(row), "r"(slice));
}

constexpr tck_row faulty_catalogue[] = {
    gemm_row<DropsAStep<Bf16>>("drops_a_step_bf16"),
    gemm_row<DropsAStep<F32>>("drops_a_step_f32"),
    gemm_row<Deadlocks>("deadlocks"),
    gemm_row<UsesASurface>("uses_a_surface"),
};

} // namespace tck::sm90

const tck_row *tck_get_row(size_t index)
{
    return index < std::size(tck::sm90::faulty_catalogue) ? &tck::sm90::faulty_catalogue[index] : nullptr;
}
