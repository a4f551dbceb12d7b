// The host side of a persistent GEMM. `G` describes the kernel: its types, tiles, boxes and threads.
#pragma once

#include <algorithm>

#include "kernels/common/gemm_arguments.cuh"

namespace tck
{

template <typename Element>
tck_status describe_output(Output<Element> &output, const tck_gemm_problem &problem, tck_box box,
                           tck_error *error)
{
    constexpr int chunk = TCK_ALIGNMENT / sizeof(Element);
    output.data = static_cast<Element *>(problem.d.data);
    output.leading = problem.d.leading;
    output.rows = static_cast<int>(problem.m);
    output.columns = static_cast<int>(problem.n);
    output.mapped_columns = output.columns / chunk * chunk;
    if (output.mapped_columns == 0)
        return TCK_OK;
    return tck_encode_map(&output.map, {output.data, output.rows, output.mapped_columns, output.leading}, box,
                          error);
}

template <typename G, void (*Kernel)(typename G::Arguments)>
tck_status launch_gemm(const tck_gemm_problem *problem, int multiprocessors, tck_stream stream,
                       tck_error *error)
{
    const void *kernel = reinterpret_cast<const void *>(Kernel);
    constexpr int shared_bytes = sizeof(typename G::Shared);
    const int m = static_cast<int>(problem->m), n = static_cast<int>(problem->n),
              k = static_cast<int>(problem->k);
    typename G::Arguments arguments = {{}, {}, {}, {m, n}, divide_up(k, G::tile_k)};

    // This comes first because it gives a new thread the context that the driver's encoder needs.
    tck_status status = tck_check_cuda(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "reserve shared memory", error);
    if (status == TCK_OK)
        status = tck_encode_map(&arguments.a, {problem->a.data, m, k, problem->a.leading}, G::a_box, error);
    if (status == TCK_OK)
        status = tck_encode_map(&arguments.b, {problem->b.data, n, k, problem->b.leading}, G::b_box, error);
    if (status == TCK_OK)
        status = describe_output(arguments.d, *problem, G::d_box, error);
    if (status != TCK_OK)
        return status;

    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {G::cluster_blocks, 1, 1};
    cudaLaunchConfig_t config = {};
    config.gridDim =
        std::clamp(multiprocessors / G::cluster_blocks, 1, arguments.order.count()) * G::cluster_blocks;
    config.blockDim = G::threads;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    config.attrs = &cluster;
    config.numAttrs = G::cluster_blocks > 1;
    void *parameters[] = {&arguments};
    return tck_check_cuda(cudaLaunchKernelExC(&config, kernel, parameters), "launch the kernel", error);
}

template <typename G> constexpr tck_variant describe_gemm(const char *name)
{
    tck_variant variant = {};
    variant.name = name;
    variant.operation = "gemm";
    variant.compute_capability = G::compute_capability;
    variant.a_type = variant.b_type = G::In::type;
    variant.d_type = G::Out::type;
    variant.a_layout = variant.d_layout = TCK_ROW_MAJOR;
    variant.b_layout = TCK_COLUMN_MAJOR;
    variant.tile_m = G::tile_m;
    variant.tile_n = G::tile_n;
    variant.tile_k = G::tile_k;
    variant.stages = G::stages;
    variant.cluster_m = G::cluster_blocks;
    variant.cluster_n = 1;
    return variant;
}

} // namespace tck
