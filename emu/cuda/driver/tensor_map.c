#include <stdio.h>

#include "api/context.h"
#include "cuda/driver/chip.h"

enum { ADDRESS_ALIGNMENT = 16 };

static CUresult refuse_map(const char *reason)
{
    report(gpu.findings, FINDING_INVALID_TENSOR_MAP, NULL, "%s", reason);
    return CUDA_ERROR_INVALID_VALUE;
}

static bool needs_blackwell(CUtensorMapDataType type, CUtensorMapSwizzle swizzle)
{
    return type > CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ || swizzle > CU_TENSOR_MAP_SWIZZLE_128B;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *dims, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2_promotion,
                                CUtensorMapFloatOOBfill fill)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    /* The driver wants strides even for a rank of 1, which has none. */
    if (!map || !dims || !strides || !box || !element_strides)
        return refuse_map("the map, or an array of its sizes or strides, is a null pointer");
    if (needs_blackwell(type, swizzle))
        chip_settle_towards(ARCH_SM100A);
    tcemu_tiled_map tiled = {.data_type = type,
                             .rank = rank,
                             .address = (uintptr_t)address,
                             .interleave = interleave,
                             .swizzle = swizzle,
                             .l2_promotion = l2_promotion,
                             .oob_fill = fill};
    for (unsigned i = 0; rank <= TCEMU_MAX_RANK && i < rank; i++) {
        tiled.dims[i] = dims[i];
        tiled.box[i] = box[i];
        tiled.element_strides[i] = element_strides[i];
        if (i > 0)
            tiled.strides[i - 1] = strides[i - 1];
    }
    if (tcemu_encode_tiled_map(gpu.emulator, &tiled, (uint8_t *)map) == TCEMU_OK)
        return CUDA_SUCCESS;
    if (needs_blackwell(type, swizzle) && gpu.emulator->arch < ARCH_SM100A)
        report_help(gpu.findings, "types under a byte and swizzles with wide atoms need `--arch sm_100a`");
    return CUDA_ERROR_INVALID_VALUE;
}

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
