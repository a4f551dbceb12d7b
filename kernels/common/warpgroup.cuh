// Four warps that trade registers as one.
#pragma once

#include "kernels/common/barrier.cuh"

namespace tck
{

constexpr int warpgroup_warps = 4, warpgroup_threads = warpgroup_warps * warp_threads;

template <int Registers> __device__ void shrink_registers()
{
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers> __device__ void grow_registers()
{
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

} // namespace tck
