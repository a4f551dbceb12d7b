#include "kernels/common/host.h"

#include <cudaTypedefs.h>
#include <stdarg.h>
#include <stdio.h>

static const struct type {
    const char *name;
    int bits;
} types[] = {
    [TCK_F32] = {"f32", 32},   [TCK_BF16] = {"bf16", 16},  [TCK_F16] = {"f16", 16},
    [TCK_TF32] = {"tf32", 32}, [TCK_E4M3] = {"e4m3", 8},   [TCK_E5M2] = {"e5m2", 8},
    [TCK_S8] = {"s8", 8},      [TCK_S32] = {"s32", 32},    [TCK_U8] = {"u8", 8},
    [TCK_E2M1] = {"e2m1", 4},  [TCK_UE8M0] = {"ue8m0", 8}, [TCK_UE4M3] = {"ue4m3", 8},
};

static struct type describe_type(tck_type type)
{
    return (size_t)type < sizeof types / sizeof types[0] ? types[type] : (struct type){0};
}

const char *tck_type_name(tck_type type)
{
    return describe_type(type).name;
}

int tck_type_bits(tck_type type)
{
    return describe_type(type).bits;
}

size_t tck_scales_bytes(tck_type type, int64_t rows, int64_t k)
{
    int64_t tiles_down = (rows + TCK_SCALE_TILE_ROWS - 1) / TCK_SCALE_TILE_ROWS;
    int64_t tile_k = (int64_t)TCK_SCALE_TILE_BLOCKS * TCK_SCALE_BLOCK(type);
    if (tile_k == 0 || rows <= 0 || k <= 0)
        return 0;
    return (size_t)(tiles_down * ((k + tile_k - 1) / tile_k) * TCK_SCALE_TILE_BYTES);
}

/* A tile is 32 lines of 16 bytes. Line i has the four scales of rows i, i + 32, i + 64 and i + 96. */
size_t tck_scale_offset(tck_type type, int64_t k, int64_t row, int64_t block)
{
    if (TCK_SCALE_BLOCK(type) == 0)
        return 0;
    int64_t within = row % 32 * 16 + row % TCK_SCALE_TILE_ROWS / 32 * 4 + block % TCK_SCALE_TILE_BLOCKS;
    return tck_scales_bytes(type, row - row % TCK_SCALE_TILE_ROWS, k) +
           (size_t)(block / TCK_SCALE_TILE_BLOCKS * TCK_SCALE_TILE_BYTES + within);
}

const tck_variant *tck_get_variant(size_t index)
{
    const struct tck_row *row = tck_get_row(index);
    return row ? &row->variant : NULL;
}

tck_status tck_fail(tck_error *error, tck_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (error)
        vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

tck_status tck_check_cuda(cudaError_t result, const char *doing, tck_error *error)
{
    if (result == cudaSuccess)
        return TCK_OK;
    return tck_fail(error, TCK_CUDA_ERROR, "cannot %s: %s", doing, cudaGetErrorString(result));
}

/* Asking the runtime for it spares users from linking with libcuda. NULL if the driver lacks it. */
static PFN_cuTensorMapEncodeTiled_v12000 find_encoder(void)
{
    void *function = NULL;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault, NULL);
#else
    cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault, NULL);
#endif
    return (PFN_cuTensorMapEncodeTiled_v12000)function;
}

static tck_status encode_map(CUtensorMap *map, const void *data, cuuint32_t rank, const int64_t *sizes,
                             const int64_t *strides, struct tck_box box, tck_error *error)
{
    PFN_cuTensorMapEncodeTiled_v12000 encode = find_encoder();
    if (!encode)
        return tck_fail(error, TCK_CUDA_ERROR, "the driver has no cuTensorMapEncodeTiled");

    cuuint64_t size[4] = {sizes[0]}, stride_bytes[3] = {0};
    for (cuuint32_t i = 1; i < rank; i++) {
        size[i] = sizes[i];
        stride_bytes[i - 1] = strides[i - 1] * box.element_bytes;
    }
    const cuuint32_t box_size[] = {box.columns, box.rows, 1, 1}, every_element[] = {1, 1, 1, 1};
    CUresult result = encode(map, box.type, rank, (void *)data, size, stride_bytes, box_size, every_element,
                             CU_TENSOR_MAP_INTERLEAVE_NONE, box.swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
                             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result != CUDA_SUCCESS)
        return tck_fail(error, TCK_CUDA_ERROR, "cuTensorMapEncodeTiled failed with error %d", (int)result);
    return TCK_OK;
}

tck_status tck_encode_map(CUtensorMap *map, struct tck_tensor tensor, struct tck_box box, tck_error *error)
{
    const int64_t sizes[] = {tensor.columns, tensor.rows, tensor.matrices},
                  strides[] = {tensor.leading, tensor.stride};
    return encode_map(map, tensor.data, tensor.matrices ? 3 : 2, sizes, strides, box, error);
}

tck_status tck_encode_heads_map(CUtensorMap *map, const void *data, const int64_t sizes[4],
                                const int64_t strides[3], struct tck_box box, tck_error *error)
{
    return encode_map(map, data, 4, sizes, strides, box, error);
}
