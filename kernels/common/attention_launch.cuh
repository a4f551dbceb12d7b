// The host side of a persistent attention kernel. `A` describes it: its types, tiles, boxes and threads.
#pragma once

#include <algorithm>

#include "kernels/common/attention_arguments.cuh"

namespace tck
{

inline tck_status describe_heads(HeadsMap &map, const tck_attention_problem &problem, tck_heads_input tensor,
                                 int64_t heads, int64_t rows, tck_box box, tck_error *error)
{
    int64_t sizes[] = {problem.head_size, rows, heads, problem.batch};
    int64_t strides[] = {tensor.row_stride, tensor.head_stride, tensor.batch_stride};
    for (int i = 0; i < 3; i++) {
        if (sizes[i + 1] == 1 || strides[i] == 0) {
            // The stride is never used, but must be one that the driver takes.
            sizes[i + 1] = 1;
            strides[i] = problem.head_size;
        }
    }
    map.head_step = sizes[2] > 1;
    map.sequence_step = sizes[3] > 1;
    return tck_encode_heads_map(&map.map, tensor.data, sizes, strides, box, error);
}

template <typename A>
tck_status describe_attention(AttentionArguments &arguments, const tck_attention_problem &problem,
                              tck_error *error)
{
    constexpr double log2_e = 0x1.71547652b82fep0;
    arguments.order = {problem, A::cluster_blocks * A::tile_m, A::row_granule};
    arguments.group = static_cast<int>(problem.heads / problem.kv_heads);
    arguments.score_scale = static_cast<float>(problem.scale * log2_e);
    arguments.output_scale = problem.output_scale;
    arguments.log_sum_exp = problem.log_sum_exp;

    const tck_heads_input o = {problem.o.data, problem.o.type, problem.o.batch_stride, problem.o.head_stride,
                               problem.o.row_stride};
    tck_status status =
        describe_heads(arguments.q, problem, problem.q, problem.heads, problem.q_length, A::q_box, error);
    if (status == TCK_OK)
        status = describe_heads(arguments.k, problem, problem.k, problem.kv_heads, problem.kv_length,
                                A::k_box, error);
    if (status == TCK_OK)
        status = describe_heads(arguments.v, problem, problem.v, problem.kv_heads, problem.kv_length,
                                A::v_box, error);
    if (status == TCK_OK)
        status = describe_heads(arguments.o, problem, o, problem.heads, problem.q_length, A::o_box, error);
    return status;
}

template <typename A, void (*Kernel)(AttentionArguments)>
tck_status launch_attention(const tck_work *work, int multiprocessors, tck_stream stream, tck_error *error)
{
    const void *kernel = reinterpret_cast<const void *>(Kernel);
    constexpr int shared_bytes = sizeof(typename A::Shared);
    AttentionArguments arguments = {};

    // This comes first because it gives a new thread the context that the driver's encoder needs.
    tck_status status = tck_check_cuda(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "reserve shared memory", error);
    if (status == TCK_OK)
        status = describe_attention<A>(arguments, work->attention, error);
    if (status != TCK_OK)
        return status;

    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {A::cluster_blocks, 1, 1};
    cudaLaunchConfig_t config = {};
    config.gridDim = std::clamp<unsigned>(multiprocessors / A::cluster_blocks, 1, arguments.order.count()) *
                     A::cluster_blocks;
    config.blockDim = A::threads;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    config.attrs = &cluster;
    config.numAttrs = A::cluster_blocks > 1;
    void *parameters[] = {&arguments};
    return tck_check_cuda(cudaLaunchKernelExC(&config, kernel, parameters), "launch the kernel", error);
}

template <typename A, void (*Kernel)(AttentionArguments)> constexpr tck_row attention_row(const char *name)
{
    tck_row row = {};
    row.launch = launch_attention<A, Kernel>;
    row.takes_batches = true;
    tck_variant &variant = row.variant;
    variant.name = name;
    variant.operation = "attention";
    variant.compute_capability = A::compute_capability;
    variant.a_type = variant.b_type = A::In::type;
    variant.d_type = A::Out::type;
    variant.a_layout = variant.b_layout = variant.d_layout = TCK_ROW_MAJOR;
    variant.tile_m = A::tile_m;
    variant.tile_n = A::tile_n;
    variant.tile_k = A::head_size;
    variant.stages = A::stages;
    variant.cluster_m = A::cluster_blocks;
    variant.cluster_n = variant.mma_blocks = 1;
    variant.promotion_k = A::promotion_k;
    return row;
}

} // namespace tck
