/* The hardware's bit formats: descriptors, TMEM addresses, tensor maps and mbarrier words. */
#ifndef TCEMU_FORMATS_H
#define TCEMU_FORMATS_H

#include <tcemu/context.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TCEMU_TENSOR_MAP_BYTES = 128, TCEMU_MAX_RANK = 5 };

/* The arguments of cuTensorMapEncodeTiled, with the driver's numbering of each enumeration. */
typedef struct tcemu_tiled_map {
    unsigned data_type, rank;
    uint64_t address;
    uint64_t dims[TCEMU_MAX_RANK];
    uint64_t strides[TCEMU_MAX_RANK - 1]; /* in bytes, of dimensions 1 and up */
    uint32_t box[TCEMU_MAX_RANK], element_strides[TCEMU_MAX_RANK];
    unsigned interleave, swizzle, l2_promotion, oob_fill;
} tcemu_tiled_map;

/* Writes the bytes that the driver would. What it would refuse gives the finding "invalid-tensor-map". */
tcemu_status tcemu_encode_tiled_map(tcemu_context *context, const tcemu_tiled_map *map,
                                    uint8_t bytes[TCEMU_TENSOR_MAP_BYTES]);

/* The arguments of cuTensorMapEncodeIm2col, or of cuTensorMapEncodeIm2colWide. */
typedef struct tcemu_im2col_map {
    tcemu_tiled_map tensor; /* its box[0] is channelsPerPixel, and its box[1] pixelsPerColumn */
    int32_t lower_corner[TCEMU_MAX_RANK - 2], upper_corner[TCEMU_MAX_RANK - 2]; /* W, H, D; if wide, only W */
    unsigned is_wide, wide_mode;
} tcemu_im2col_map;

tcemu_status tcemu_encode_im2col_map(tcemu_context *context, const tcemu_im2col_map *map,
                                     uint8_t bytes[TCEMU_TENSOR_MAP_BYTES]);

/* `format` is "descriptor", "tensormap", "mbarrier", "tmem", "zero-columns", or "idesc." and an MMA kind such
 * as "f16". Returns 0 for any other. Unless the option `arch` is set, a descriptor's version field says which
 * architecture it is for. */
size_t tcemu_format_bytes(const char *format);

typedef struct tcemu_field {
    const char *name; /* as tcemu_encode takes it */
    const char *meaning;
    unsigned first_bit, bits;
    uint64_t stored;
    char value[32]; /* as tcemu_encode takes it */
} tcemu_field;

typedef void tcemu_field_fn(void *user, const tcemu_field *field);

/* Calls `visit` for each field. Bits that belong to no field give the warning "reserved-bits", and a value
 * that no instruction takes gives TCEMU_FAULT and the finding "invalid-descriptor". */
tcemu_status tcemu_decode(tcemu_context *context, const char *format, const uint8_t *bytes,
                          tcemu_field_fn *visit, void *user);

/* Applies settings such as "swizzle=128B" or "box=64,8" to `bytes`; other fields keep their bits. If all are
 * zero, fields with one legal value get it. An illegal result is stored, and reported as by tcemu_decode. */
tcemu_status tcemu_encode(tcemu_context *context, const char *format, const char *const *settings,
                          size_t setting_count, uint8_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
