// Three warpgroups that start with 168 registers a thread, and trade them with setmaxnreg.
#pragma once

#include "tests/check/sm90_problem.cuh"

namespace budget
{

__global__ void __launch_bounds__(3 * warpgroup_threads, 1) kernel(Trial t, const float *a, float *d)
{
    if (threadIdx.x < warpgroup_threads) {
        if (!t.has(registers_never_freed))
            shrink_registers<40>();
    } else if (t.has(registers_overdrawn)) {
        grow_registers<240>(); // blames: registers_overdrawn
    } else {
        grow_registers<232>(); // blames: registers_never_freed
    }
    d[threadIdx.x] = a[threadIdx.x];
}

inline bool is_right(Trial t)
{
    Matrix<float> a(3, warpgroup_threads), d(3, warpgroup_threads);
    a.fill(a_value);
    d.fill(not_a_result);
    kernel<<<1, 3 * warpgroup_threads>>>(t, a.data, d.data);
    return d.equals(a_value);
}

} // namespace budget
