#include <stdio.h>

#include "api/context.h"
#include "cuda/driver/chip.h"

enum { ADDRESS_ALIGNMENT = 16 };

static CUresult refuse_map(const char *reason)
{
    report(gpu.findings, FINDING_INVALID_TENSOR_MAP, NULL, "%s", reason);
    return CUDA_ERROR_INVALID_VALUE;
}

static bool needs_blackwell(const tcemu_tiled_map *tensor)
{
    return tensor->data_type > CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ ||
           tensor->swizzle > CU_TENSOR_MAP_SWIZZLE_128B;
}

/* What the three encoders have in common. */
static CUresult read_tensor(tcemu_tiled_map *tensor, const cuuint64_t *dims, const cuuint64_t *strides,
                            const cuuint32_t *element_strides, bool has_the_rest)
{
    /* The driver wants strides even for a rank of 1, which has none. */
    if (!dims || !strides || !element_strides || !has_the_rest)
        return refuse_map("the map, or an array of its sizes or strides, is a null pointer");
    if (needs_blackwell(tensor))
        chip_settle_towards(ARCH_SM100A);
    for (unsigned i = 0; tensor->rank <= TCEMU_MAX_RANK && i < tensor->rank; i++) {
        tensor->dims[i] = dims[i];
        tensor->element_strides[i] = element_strides[i];
        if (i > 0)
            tensor->strides[i - 1] = strides[i - 1];
    }
    return CUDA_SUCCESS;
}

static CUresult verdict(tcemu_status status, const tcemu_tiled_map *tensor)
{
    if (status == TCEMU_OK)
        return CUDA_SUCCESS;
    if (needs_blackwell(tensor) && gpu.emulator->arch < ARCH_SM100A)
        report_help(gpu.findings, "types under a byte and swizzles with wide atoms need `--arch sm_100a`");
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *dims, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2_promotion,
                                CUtensorMapFloatOOBfill fill)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    tcemu_tiled_map tiled = {type,         rank, (uintptr_t)address, .interleave = interleave, swizzle,
                             l2_promotion, fill};
    REQUIRE(read_tensor(&tiled, dims, strides, element_strides, map && box) == CUDA_SUCCESS);
    for (unsigned i = 0; rank <= TCEMU_MAX_RANK && i < rank; i++)
        tiled.box[i] = box[i];
    return verdict(tcemu_encode_tiled_map(gpu.emulator, &tiled, (uint8_t *)map), &tiled);
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                 const cuuint64_t *dims, const cuuint64_t *strides, const int *lower_corner,
                                 const int *upper_corner, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t *element_strides, CUtensorMapInterleave interleave,
                                 CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2_promotion,
                                 CUtensorMapFloatOOBfill fill)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    tcemu_im2col_map im2col = {.tensor = {type, rank, (uintptr_t)address, .box = {channels, pixels},
                                          .interleave = interleave, swizzle, l2_promotion, fill}};
    REQUIRE(read_tensor(&im2col.tensor, dims, strides, element_strides,
                        map && lower_corner && upper_corner) == CUDA_SUCCESS);
    for (unsigned i = 0; rank <= TCEMU_MAX_RANK && i + 2 < rank; i++) {
        im2col.lower_corner[i] = lower_corner[i];
        im2col.upper_corner[i] = upper_corner[i];
    }
    return verdict(tcemu_encode_im2col_map(gpu.emulator, &im2col, (uint8_t *)map), &im2col.tensor);
}

#if CUDA_VERSION >= 12080
CUresult cuTensorMapEncodeIm2colWide(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                     void *address, const cuuint64_t *dims, const cuuint64_t *strides,
                                     int lower_corner, int upper_corner, cuuint32_t channels,
                                     cuuint32_t pixels, const cuuint32_t *element_strides,
                                     CUtensorMapInterleave interleave, CUtensorMapIm2ColWideMode mode,
                                     CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2_promotion,
                                     CUtensorMapFloatOOBfill fill)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    tcemu_im2col_map im2col = {{type, rank, (uintptr_t)address, .box = {channels, pixels},
                                .interleave = interleave, swizzle, l2_promotion, fill},
                               {lower_corner},
                               {upper_corner},
                               .is_wide = true,
                               mode};
    REQUIRE(read_tensor(&im2col.tensor, dims, strides, element_strides, map) == CUDA_SUCCESS);
    return verdict(tcemu_encode_im2col_map(gpu.emulator, &im2col, (uint8_t *)map), &im2col.tensor);
}
#endif

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(map);
    if (!address || (uintptr_t)address % ADDRESS_ALIGNMENT != 0)
        return refuse_map("the new global address is null or not a multiple of 16");
    char setting[32];
    snprintf(setting, sizeof setting, "address=%p", address);
    REQUIRE(tcemu_encode(gpu.emulator, "tensormap", &(const char *){setting}, 1, (uint8_t *)map) == TCEMU_OK);
    return CUDA_SUCCESS;
}
