// O = P V with P = weight(Q K^T), in the manner of attention, for three blocks of keys. One warpgroup turns
// the scores S into P, which takes their place in tensor memory as operand A. A second stores O, and a thread
// of the third issues the MMAs. In some cases the first passes the second statistics of each row, beside P.
#pragma once

#include "tests/check/sm100_host.cuh"

namespace attention
{

constexpr int queries = tmem_lanes, width = 32, block_keys = 32, blocks = 3, keys = blocks * block_keys;
constexpr int row_bytes = width * sizeof(Bf16), group_threads = 128, threads = 3 * group_threads;
constexpr int mma_k = 16, columns = block_keys + width;

struct Shared {
    unsigned char q[queries * row_bytes], k[keys * row_bytes], v[keys * row_bytes];
    Mbarrier loaded, s_full, p_full, p_read, o_full, statistics_full;
    TmemAddress tmem;

    __device__ TmemAddress scores() const
    {
        return tmem;
    }
    __device__ TmemAddress output() const
    {
        return tmem.at(0, block_keys);
    }
};

struct Arguments {
    CUtensorMap q, k, v;
    float *o;
    Trial trial;
};

// Stands for the softmax, and keeps the sums exact.
__host__ __device__ inline float weight(float score)
{
    return fminf(fmaxf(score, 0), 7);
}

__device__ inline uint32_t weigh_pair(const RowSegment &scores, int first)
{
    return __float_as_uint(weight(scores.values[first])) >> 16 |
           (__float_as_uint(weight(scores.values[first + 1])) & 0xffff0000);
}

__device__ __forceinline__ void issue_mmas(const Arguments &arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    const Layout layout = {swizzle_64, 8 * row_bytes};
    uint32_t q = shared_address(shared.q), k = shared_address(shared.k), v = shared_address(shared.v);
    shared.loaded.arrive_expecting(sizeof shared.q + sizeof shared.k + sizeof shared.v);
    load_box(q, arguments.q, {0, 0}, shared.loaded);
    load_box(k, arguments.k, {0, 0}, shared.loaded);
    load_box(v, arguments.v, {0, 0}, shared.loaded);
    wait_for_tmem(shared.loaded, 0);

    for (int block = 0; block < blocks; block++) {
        if (block > 0 && !trial.has(scores_overwrite_p_behind_mmas)) {
            commit<1>(shared.p_read);
            wait_for_tmem(shared.p_read, (block - 1) % 2);
        }
        for (int at = 0; at < row_bytes; at += mma_k_bytes) {
            uint64_t a = layout.at(q + at), b = layout.at(k + block * block_keys * row_bytes + at);
            // blames: scores_overwrite_p_behind_mmas
            multiply(shared.scores(), a, b, {queries, block_keys}, at > 0);
        }
        commit<1>(shared.s_full);

        if (!trial.has(no_wait_for_p))
            wait_for_tmem(shared.p_full, block % 2);
        for (int key = 0; key < block_keys; key += mma_k) {
            TmemAddress a = shared.scores().at(0, trial.has(p_steps_by_elements) ? key : key / 2);
            uint64_t b = layout.at(v + (block * block_keys + key) * row_bytes);
            // blames: no_wait_for_p p_steps_by_elements
            multiply(shared.output(), a, b, {queries, width, false, true}, block > 0 || key > 0);
        }
    }
    commit<1>(trial.has(output_known_from_later_commit) ? shared.s_full : shared.o_full);
}

__device__ __forceinline__ void weigh_scores(Trial trial)
{
    Shared &shared = dynamic_shared<Shared>();
    TmemAddress row = shared.scores().at(own_lanes(), 0);
    for (int block = 0; block < blocks; block++) {
        // blames: ring_parity_on_one_barrier
        wait_for_tmem(shared.s_full, (trial.has(ring_parity_on_one_barrier) ? block / 2 : block) % 2);
        RowSegment s = start_load(row); // blames: scores_used_without_load_wait
        if (!trial.has(scores_used_without_load_wait))
            wait_for_loads();
#pragma unroll
        for (int i = 0; i < block_keys; i += 8)
            start_store(row.at(0, i / 2),
                        {weigh_pair(s, i), weigh_pair(s, i + 2), weigh_pair(s, i + 4), weigh_pair(s, i + 6)});
        if (!trial.has(p_signalled_before_store_wait))
            wait_for_stores();
        fence_before_sync();
        shared.p_full.arrive(); // blames: p_signalled_before_store_wait
    }
    if (trial.about(statistics_signalled_before_store_wait, statistics_not_awaited)) {
        start_store(row.at(0, block_keys / 2), {}); // blames: statistics_signalled_before_store_wait
        if (!trial.has(statistics_signalled_before_store_wait))
            wait_for_stores();
        fence_before_sync();
        shared.statistics_full.arrive();
    }
    if (trial.has(output_known_from_later_commit)) {
        wait_for_tmem(shared.s_full, blocks % 2);
        fence_before_sync();
        shared.o_full.arrive();
    }
}

__device__ __forceinline__ void store_output(Trial trial, float *o)
{
    Shared &shared = dynamic_shared<Shared>();
    wait_for_tmem(shared.o_full, 0);
    if (trial.about(statistics_signalled_before_store_wait, statistics_not_awaited)) {
        if (!trial.has(statistics_not_awaited))
            wait_for_tmem(shared.statistics_full, 0);
        load_tmem(shared.scores().at(own_lanes(), 0)); // blames: statistics_not_awaited
    }
    write_row(&o[threadIdx.x % group_threads * width], load_tmem(shared.output().at(own_lanes(), 0)));
}

// ptxas fails on setmaxnreg together with calls, so the roles are inlined.
__global__ void __launch_bounds__(threads, 1) kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    int group = threadIdx.x / group_threads;
    if (warp_id() == 0)
        allocate(shared_address(&shared.tmem), columns);
    if (threadIdx.x == 0) {
        shared.loaded.init(1);
        shared.s_full.init(1);
        shared.p_full.init(group_threads);
        shared.p_read.init(1);
        shared.statistics_full.init(group_threads);
        shared.o_full.init(trial.has(output_known_from_later_commit) ? group_threads : 1);
    }
    sync_all();

    if (group == 2) {
        if (!trial.has(registers_not_given_up))
            asm volatile("setmaxnreg.dec.sync.aligned.u32 40;"); // from 168
        if (threadIdx.x == 2 * group_threads)
            issue_mmas(arguments);
    } else {
        if (trial.has(registers_over_budget))
            asm volatile("setmaxnreg.inc.sync.aligned.u32 240;"); // blames: registers_over_budget
        else
            asm volatile("setmaxnreg.inc.sync.aligned.u32 232;"); // blames: registers_not_given_up
        if (group == 0)
            weigh_scores(trial);
        else
            store_output(trial, arguments.o);
    }
    sync_all();
    if (warp_id() == 0)
        deallocate(shared.tmem, columns);
}

inline bool is_right(Trial trial)
{
    Input q(1, queries, width), k(2, keys, width), v(3, keys, width);
    Matrix<float> o(queries, width);
    auto map = [](const Input &input) { return input.map(input.rows, width, CU_TENSOR_MAP_SWIZZLE_64B); };
    launch<Shared>(kernel, 1, threads, Arguments{map(q), map(k), map(v), o.data, trial});

    std::vector<float> p;
    for (int i = 0; i < queries * keys; i++)
        p.push_back(weight(dot(q, i / keys, k, i % keys, width)));
    return o.equals([&](int query, int column) {
        float sum = 0;
        for (int key = 0; key < keys; key++)
            sum += p[query * keys + key] * v(key, column);
        return sum;
    });
}

} // namespace attention
