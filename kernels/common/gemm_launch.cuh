// The host side of a persistent GEMM. `G` describes the kernel: its types, tiles, boxes and threads.
#pragma once

#include <algorithm>

#include "kernels/common/gemm_arguments.cuh"

namespace tck
{

// These make each kind of source from a batch of matrices.
inline tck_status describe_tensor(CUtensorMap &map, tck_tensor tensor, tck_box box, tck_error *error)
{
    tensor.matrices = 0;
    return tck_encode_map(&map, tensor, box, error);
}

inline tck_status describe_tensor(BatchMap &batch, tck_tensor tensor, tck_box box, tck_error *error)
{
    batch.step = tensor.matrices > 1 && tensor.stride != 0;
    if (!batch.step) {
        // The stride is never used, but must be one that the driver takes.
        int64_t longest = (int64_t{1} << 39) / box.element_bytes;
        tensor.stride =
            std::min(tensor.rows, std::max<int64_t>(longest / tensor.leading, 1)) * tensor.leading;
        tensor.matrices = 1;
    }
    return tck_encode_map(&batch.map, tensor, box, error);
}

inline tck_status describe_tensor(tck_tensor &plain, tck_tensor tensor, tck_box, tck_error *)
{
    plain = tensor;
    return TCK_OK;
}

// `tensor` has K along its rows, as a tile does.
template <typename Tile, typename Source>
tck_status describe_operand(Source &source, tck_tensor tensor, tck_box box, tck_error *error)
{
    tensor.columns /= Tile::Element::packing;
    tensor.leading /= Tile::Element::packing;
    tensor.stride /= Tile::Element::packing;
    if (Tile::transposed)
        std::swap(tensor.rows, tensor.columns);
    return describe_tensor(source, tensor, box, error);
}

// An output with no data stays zero.
template <typename Element, typename Map>
tck_status describe_output(Output<Element, Map> &output, tck_output matrix, int64_t columns, int64_t stride,
                           const tck_gemm_problem &problem, tck_box box, tck_error *error)
{
    constexpr int chunk = TCK_ALIGNMENT / sizeof(Element);
    if (!matrix.data)
        return TCK_OK;
    output.data = static_cast<Element *>(matrix.data);
    output.leading = matrix.leading;
    output.stride = stride;
    output.rows = static_cast<int>(problem.m);
    output.columns = static_cast<int>(columns);
    output.mapped_columns = output.columns / chunk * chunk;
    if (output.mapped_columns == 0)
        return TCK_OK;
    return describe_tensor(
        output.map,
        {output.data, output.rows, output.mapped_columns, output.leading, problem.batch, output.stride}, box,
        error);
}

template <typename G>
tck_status describe_work(typename G::Arguments &arguments, const tck_work &work, tck_error *error)
{
    const tck_gemm_problem &gemm = work.gemm;
    arguments.order = {static_cast<int>(gemm.m), static_cast<int>(gemm.n)};
    arguments.slices = divide_up(static_cast<int>(gemm.k), G::tile_k);
    arguments.batch = static_cast<int>(gemm.batch);
    const tck_tensor a = {gemm.a.data, gemm.m, gemm.k, gemm.a.leading, gemm.batch, gemm.a_stride},
                     b = {gemm.b.data, gemm.n, gemm.k, gemm.b.leading, gemm.batch, gemm.b_stride};
    tck_status status = describe_operand<typename G::ATile>(arguments.a, a, G::a_box, error);
    if (status == TCK_OK)
        status = describe_operand<typename G::BTile>(arguments.b, b, G::b_box, error);
    if (status == TCK_OK)
        status = describe_output(arguments.d, gemm.d, gemm.n, gemm.d_stride, gemm, G::d_box, error);
    return status;
}

// A cluster lies within one group of multiprocessors, so large ones leave some unused. One cluster too many
// would start its share of the tiles only when another had finished.
inline tck_status limit_large_clusters(int &clusters, const void *kernel, const cudaLaunchConfig_t &config,
                                       tck_error *error)
{
    int resident = 0;
    cudaError_t result = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    if (result == cudaSuccess)
        result = cudaOccupancyMaxActiveClusters(&resident, kernel, &config);
    clusters = std::clamp(resident, 1, clusters);
    return tck_check_cuda(result, "find how many clusters fit", error);
}

// `Describe` fills in the arguments.
template <typename G, void (*Kernel)(typename G::Arguments), auto Describe = describe_work<G>>
tck_status launch_gemm(const tck_work *work, int multiprocessors, tck_stream stream, tck_error *error)
{
    const void *kernel = reinterpret_cast<const void *>(Kernel);
    constexpr int shared_bytes = sizeof(typename G::Shared);
    typename G::Arguments arguments = {};

    // This comes first because it gives a new thread the context that the driver's encoder needs.
    tck_status status = tck_check_cuda(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "reserve shared memory", error);
    if (status == TCK_OK)
        status = Describe(arguments, *work, error);
    if (status != TCK_OK)
        return status;

    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {G::cluster_blocks, 1, 1};
    cudaLaunchConfig_t config = {};
    config.gridDim = G::cluster_blocks;
    config.blockDim = G::threads;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    config.attrs = &cluster;
    config.numAttrs = G::cluster_blocks > 1;
    const int tiles = arguments.order.count() * arguments.batch;
    int clusters = std::clamp(multiprocessors / G::cluster_blocks, 1, tiles);
    if (G::cluster_blocks > 2)
        status = limit_large_clusters(clusters, kernel, config, error);
    if (status != TCK_OK)
        return status;
    // The fewest that need no more rounds. Tiles that share operands then tend to run side by side.
    clusters = divide_up(tiles, divide_up(tiles, clusters));
    config.gridDim = clusters * G::cluster_blocks;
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
    variant.a_layout = G::ATile::transposed ? TCK_COLUMN_MAJOR : TCK_ROW_MAJOR;
    variant.b_layout = G::BTile::transposed ? TCK_ROW_MAJOR : TCK_COLUMN_MAJOR;
    variant.d_layout = TCK_ROW_MAJOR;
    variant.tile_m = G::tile_m;
    variant.tile_n = G::tile_n;
    variant.tile_k = G::tile_k;
    variant.stages = G::stages;
    variant.cluster_m = G::cluster_m;
    variant.cluster_n = G::cluster_n;
    variant.mma_blocks = 1;
    return variant;
}

} // namespace tck
