// What ordinary CUDA code does around its tensor cores, rightly and wrongly: reductions, structures, atomics
// and cuda::barrier. The commands are those in mutant.cuh. None of this is for a GPU, since no wait is
// bounded.
#include <cuda/barrier>

#include "kernels/common/barrier.cuh"
#include "tests/check/mutant.cuh"

using namespace tck;

// clang-format off
#define IDIOMS(X) \
    X(sum_takes_unwritten_lanes,   4, "uninitialised",   block_sum::is_right) \
    X(sum_skips_unwritten_lanes,   0, "none",            block_sum::is_right) \
    X(padding_copied,              0, "none",            best::is_right) \
    X(member_never_set,            4, "uninitialised",   best::is_right) \
    X(counters_not_zeroed,         4, "uninitialised",   histogram::is_right) \
    X(library_barrier_counts_more, 8, "deadlock",        library_barrier::is_right) \
    X(stale_rows_without_a_race,   6, "mbarrier-parity", hand_over::is_right) \
    X(waits_again_on_purpose,      0, "none",            hand_over::is_right) \
    X(race_behind_a_hazard,       19, "mbarrier-lapped+race",         onlooker::is_right) \
    X(fault_behind_a_hazard,      19, "mbarrier-lapped+out-of-range", onlooker::is_right) \
    X(lane_arrives_at_each_block,  0, "none",            all_blocks::is_right)
// clang-format on

enum { IDIOMS(MUTANT_ENUMERATOR) };

static int value_of(int row, int column)
{
    return small_integer(1, row, column);
}

namespace block_sum
{
constexpr int warps = 4;

__device__ int sum_down(int value, int lanes)
{
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

__global__ void kernel(Trial t, const int *values, int *total)
{
    __shared__ int sums[warp_threads];
    const int sum = sum_down(values[threadIdx.x], warp_threads);
    if (lane_id() == 0)
        sums[threadIdx.x / warp_threads] = sum;
    __syncthreads();
    int all = sums[lane_id()]; // blames: sum_takes_unwritten_lanes
    all = sum_down(all, t.has(sum_takes_unwritten_lanes) ? warp_threads : warps);
    if (threadIdx.x == 0)
        *total = all;
}

bool is_right(Trial t)
{
    Matrix<int> values(1, warps * warp_threads), total(1, 1);
    values.fill(value_of);
    kernel<<<1, values.columns>>>(t, values.data, total.data);
    int sum = 0;
    for (int i = 0; i < values.columns; i++)
        sum += value_of(0, i);
    return total.equals([sum](int, int) { return sum; });
}
} // namespace block_sum

namespace best
{
struct alignas(16) Candidate {
    double score;
    int index;
};

__global__ void kernel(Trial t, Candidate *out, int *indices)
{
    __shared__ Candidate candidates[warp_threads];
    candidates[threadIdx.x].score = threadIdx.x;
    if (!t.has(member_never_set))
        candidates[threadIdx.x].index = threadIdx.x;
    __syncthreads();
    const Candidate next = candidates[(threadIdx.x + 1) % warp_threads]; // blames: member_never_set
    out[threadIdx.x] = next;
    indices[threadIdx.x] = 3 * next.index;
}

bool is_right(Trial t)
{
    Matrix<Candidate> out(1, warp_threads);
    Matrix<int> indices(1, warp_threads);
    kernel<<<1, warp_threads>>>(t, out.data, indices.data);
    return indices.equals([](int, int lane) { return 3 * ((lane + 1) % warp_threads); });
}
} // namespace best

namespace histogram
{
constexpr int bins = 8, threads = 64;

__global__ void kernel(Trial t, int *out)
{
    __shared__ int counts[bins];
    if (threadIdx.x < bins && !t.has(counters_not_zeroed))
        counts[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&counts[threadIdx.x % bins], 1); // blames: counters_not_zeroed
    __syncthreads();
    if (threadIdx.x < bins)
        out[threadIdx.x] = counts[threadIdx.x];
}

bool is_right(Trial t)
{
    Matrix<int> counts(1, bins);
    kernel<<<1, threads>>>(t, counts.data);
    return counts.equals([](int, int) { return threads / bins; });
}
} // namespace histogram

// Its wait reads the clock, so no state ever repeats.
namespace library_barrier
{
constexpr int threads = 128;

__global__ void kernel(Trial t, int *out)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int values[threads];
    if (threadIdx.x == 0)
        init(&barrier, threads + t.has(library_barrier_counts_more));
    __syncthreads();
    values[threadIdx.x] = threadIdx.x;
    barrier.arrive_and_wait(); // blames: library_barrier_counts_more
    out[threadIdx.x] = values[threads - 1 - threadIdx.x];
}

bool is_right(Trial t)
{
    Matrix<int> out(1, threads);
    kernel<<<1, threads>>>(t, out.data);
    return out.equals([](int, int thread) { return threads - 1 - thread; });
}
} // namespace library_barrier

// Thread 0 hands thread 32 one value at a time, and waits until it has been taken.
namespace hand_over
{
constexpr int rows = 2;

__global__ void kernel(Trial t, int *out)
{
    __shared__ Mbarrier full, empty;
    __shared__ int value;
    const bool is_stale = t.has(stale_rows_without_a_race);
    const int reads = t.has(waits_again_on_purpose) ? 3 : 1;
    if (threadIdx.x == 0) {
        full.init(1);
        empty.init(is_stale ? rows : reads);
    }
    __syncthreads();
    for (int row = 0; row < rows && threadIdx.x == 0; row++) {
        empty.wait<1>(row % 2 ^ 1);
        value = row + 1;
        full.arrive();
    }
#pragma unroll 1
    for (int read = 0; read < rows * reads && threadIdx.x == warp_threads; read++) {
        full.wait<1>(is_stale ? 0 : read / reads % 2); // blames: stale_rows_without_a_race
        out[read / reads] = value;
        empty.arrive();
    }
}

bool is_right(Trial t)
{
    Matrix<int> out(1, rows);
    kernel<<<1, 2 * warp_threads>>>(t, out.data);
    return out.equals([](int, int row) { return row + 1; });
}
} // namespace hand_over

// As a multicast pipeline releases a stage: in one instruction, lane r arrives at the mbarrier of rank r.
namespace all_blocks
{
constexpr int blocks = 2, phases = 6;

__global__ void __cluster_dims__(blocks) kernel(int *out)
{
    __shared__ Mbarrier full, empty;
    if (threadIdx.x == 0) {
        full.init(1);
        empty.init(blocks);
    }
    sync_cluster<blocks>();
    for (int phase = 0; phase < phases; phase++) {
        if (threadIdx.x == warp_threads) {
            empty.wait<blocks>(phase % 2 ^ 1);
            full.arrive();
        } else if (threadIdx.x < warp_threads) {
            full.wait<1>(phase % 2);
            __syncwarp();
            if (lane_id() < blocks)
                empty.arrive_in_block(lane_id());
        }
    }
    sync_cluster<blocks>();
    out[blockIdx.x] = phases;
}

bool is_right(Trial)
{
    Matrix<int> out(1, blocks);
    kernel<<<blocks, 2 * warp_threads>>>(out.data);
    return out.equals([](int, int) { return phases; });
}
} // namespace all_blocks

// A warp waits for phases that nothing holds back for it, as in many shipped kernels. That must not hide a
// second mistake, here one that only the last block makes.
namespace onlooker
{
constexpr int blocks = 3, threads = 2 * warp_threads;

__global__ void kernel(Trial t, int *out)
{
    __shared__ Mbarrier turn;
    __shared__ int value;
    const bool is_last = blockIdx.x == blocks - 1;
    if (threadIdx.x == 0)
        turn.init(1);
    __syncthreads();
    if (threadIdx.x == warp_threads)
        turn.wait<1>(1); // blames: race_behind_a_hazard fault_behind_a_hazard
    if (t.twin)
        __syncthreads();
    if (threadIdx.x == 0) {
        for (int nap = 0; nap < 2000; nap++) // which lets the onlooker pass in time
            __nanosleep(1);
        turn.arrive();
    }
    __syncthreads();

    if (threadIdx.x == 0)
        value = blockIdx.x;
    if (!(t.has(race_behind_a_hazard) && is_last))
        __syncthreads();
    const int seen = value; // blames: race_behind_a_hazard+
    const int overrun = t.has(fault_behind_a_hazard) && is_last ? 1 << 20 : 0;
    out[blockIdx.x * threads + threadIdx.x + overrun] = seen; // blames: fault_behind_a_hazard+
}

bool is_right(Trial t)
{
    Matrix<int> out(blocks, threads);
    kernel<<<blocks, threads>>>(t, out.data);
    return out.equals([](int block, int) { return block; });
}
} // namespace onlooker

static const Mutant mutants[] = {IDIOMS(MUTANT_ROW)};

int main(int argc, char **argv)
{
    return run_mutants(mutants, argc, argv);
}
