// What goes on beside the MMAs of a GEMM: threads that read a stage, a tensor map that moves from group to
// group, and a tile that one block passes to another.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "tests/check/sm100_host.cuh"

inline int test_value(int row, int column)
{
    return small_integer(1, row, column);
}

// Two warpgroups each add up the scales that come with every slice, one for each thread.
namespace readers
{

constexpr int slices = 5, stages = 2, groups = 2, group_warps = 4, width = group_warps * warp_threads;
constexpr int threads = groups * width + warp_threads;

struct Shared {
    float scales[stages][width];
    Mbarrier full[stages], empty[stages];
};

struct Arguments {
    const float *scales;
    float *sums;
    Trial trial;
};

ROLE void load_scales(const Arguments &arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    RingPosition<stages> at;
    for (int slice = 0; slice < slices; slice++, at.advance()) {
        Mbarrier &full = shared.full[at.stage];
        shared.empty[at.stage].wait<1>(at.previous_parity());
        full.arrive_expecting(sizeof shared.scales[0]);
        // blames: scales_released_unfenced scales_used_and_released_unfenced second_warpgroup_not_counted
        load_bytes(shared.scales[at.stage], &arguments.scales[slice * width], sizeof shared.scales[0], full);
    }
}

ROLE float add_scales(Trial trial)
{
    Shared &shared = dynamic_shared<Shared>();
    bool releases = lane_id() == 0 && (threadIdx.x < width || !trial.has(second_warpgroup_not_counted));
    float sum = 0;
    RingPosition<stages> at;
    for (int slice = 0; slice < slices; slice++, at.advance()) {
        shared.full[at.stage].wait<1>(at.parity);
        float scale = shared.scales[at.stage][threadIdx.x % width];
        bool adds_first = trial.about(scales_used_and_released_unfenced);
        if (adds_first)
            asm volatile("add.f32 %0, %0, %1;" : "+f"(sum) : "f"(scale));
        if (!trial.has(scales_released_unfenced) && !trial.has(scales_used_and_released_unfenced))
            fence_async_proxy();
        if (!trial.has(lane_arrives_without_warp_sync))
            __syncwarp();
        if (releases)
            // blames: lane_arrives_without_warp_sync barrier_initialised_twice
            shared.empty[at.stage].arrive();
        if (!adds_first)
            asm volatile("add.f32 %0, %0, %1;" : "+f"(sum) : "f"(scale));
    }
    return sum;
}

__global__ void __launch_bounds__(threads) kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    for (int stage = 0; stage < stages && threadIdx.x == 0; stage++) {
        shared.full[stage].init(1);
        shared.empty[stage].init(trial.has(second_warpgroup_not_counted) ? group_warps
                                                                         : groups * group_warps);
    }
    __syncthreads();
    if (trial.has(scratch_over_barrier) && threadIdx.x == 0)
        *reinterpret_cast<volatile int *>(&shared.empty[1]) = 0; // blames: scratch_over_barrier
    if (trial.has(barrier_initialised_twice) && threadIdx.x == 0)
        shared.empty[1].init(groups * group_warps);
    if (threadIdx.x < groups * width)
        arguments.sums[threadIdx.x] = add_scales(trial);
    else if (elect_one())
        load_scales(arguments);
}

inline bool is_right(Trial trial)
{
    Matrix<float> scales(slices, width), sums(groups, width);
    scales.fill(test_value);
    launch<Shared>(kernel, 1, threads, Arguments{scales.data, sums.data, trial});
    return sums.equals([](int, int column) {
        int sum = 0;
        for (int slice = 0; slice < slices; slice++)
            sum += test_value(slice, column);
        return sum;
    });
}

} // namespace readers

// One warp loads a row from each group, through one tensor map whose address it replaces.
namespace grouped
{

constexpr int groups = 3, width = warp_threads;

struct Shared {
    float rows[groups][width];
    Mbarrier full[groups];
};

struct Arguments {
    CUtensorMap *map;
    const float *from;
    float *to;
    Trial trial;
};

ROLE void move_map(Trial trial, CUtensorMap *map, const float *address)
{
    // blames: map_edited_while_in_use
    asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(address));
    if (!trial.has(map_edit_not_released))
        asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
    if (!trial.has(map_edit_not_acquired))
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

__global__ void kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    for (int group = 0; group < groups && lane_id() == 0; group++) {
        Mbarrier &full = shared.full[group];
        if (group > 0 && !trial.has(map_edited_while_in_use))
            shared.full[group - 1].wait<1>(0);
        move_map(trial, arguments.map, &arguments.from[group * width]);
        full.init(1);
        full.arrive_expecting(sizeof shared.rows[0]);
        // blames: map_edit_not_released map_edit_not_acquired
        load_box(shared_address(shared.rows[group]), *arguments.map, {0, 0}, full);
    }
    __syncwarp();
    for (int group = 0; group < groups; group++) {
        shared.full[group].wait<1>(0);
        arguments.to[group * width + lane_id()] = shared.rows[group][lane_id()];
    }
}

inline bool is_right(Trial trial)
{
    Matrix<float> from(groups, width), to(groups, width);
    Matrix<CUtensorMap> map(1, 1);
    from.fill(test_value);
    CUtensorMap first = from.map(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, width, CU_TENSOR_MAP_SWIZZLE_NONE);
    OK(cudaMemcpy(map.data, &first, sizeof first, cudaMemcpyHostToDevice));
    launch<Shared>(kernel, 1, warp_threads, Arguments{map.data, from.data, to.data, trial});
    return to.equals(test_value);
}

} // namespace grouped

// As in a split along K: block 0 stores its share through TMA and raises a flag, and block 1 adds its own.
namespace flagged
{

constexpr int blocks = 2, width = warp_threads;

struct Arguments {
    CUtensorMap partial_map;
    const float *shares, *partial;
    float *total;
    int *flag;
    Trial trial;
};

ROLE void publish(const Arguments &arguments, float share)
{
    __shared__ alignas(128) float row[width];
    row[lane_id()] = share;
    fence_async_proxy();
    __syncwarp();
    if (lane_id() != 0)
        return;
    store_box(row, arguments.partial_map, {0, 0});
    tma_commit_stores();
    if (arguments.trial.has(flag_after_read_only_wait))
        tma_wait_for_reads<0>();
    else
        asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    // blames: flag_after_read_only_wait
    asm volatile("st.release.gpu.global.u32 [%0], 1;" ::"l"(arguments.flag) : "memory");
}

__global__ void kernel(const __grid_constant__ Arguments arguments)
{
    float share = arguments.shares[blockIdx.x * width + lane_id()];
    if (blockIdx.x == 0) {
        publish(arguments, share);
        return;
    }
    for (int is_raised = 0; !is_raised;)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                     : "=r"(is_raised)
                     : "l"(arguments.flag)
                     : "memory");
    arguments.total[lane_id()] = arguments.partial[lane_id()] + share;
}

inline bool is_right(Trial trial)
{
    Matrix<float> shares(blocks, width), partial(1, width), total(1, width);
    Matrix<int> flag(1, 1);
    shares.fill(test_value);
    flag.fill([](int, int) { return 0; });
    CUtensorMap map = partial.map(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, width, CU_TENSOR_MAP_SWIZZLE_NONE);
    kernel<<<blocks, warp_threads>>>({map, shares.data, partial.data, total.data, flag.data, trial});
    return total.equals([](int, int column) { return test_value(0, column) + test_value(1, column); });
}

} // namespace flagged
