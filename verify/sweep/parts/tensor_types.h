/* The element types of a tensor map, in the driver's numbering. */
#pragma once

#include "num/type.h"

/* clang-format off */
enum tensor_type {
    TENSOR_U8, TENSOR_U16, TENSOR_U32, TENSOR_S32, TENSOR_U64, TENSOR_S64, TENSOR_F16, TENSOR_F32, TENSOR_F64,
    TENSOR_BF16, TENSOR_F32_FTZ, TENSOR_TF32, TENSOR_TF32_FTZ, TENSOR_TYPES
};

static const struct {
    const char *name;
    enum type type;
} tensor_types[TENSOR_TYPES] = {
    {"u8", TYPE_U8}, {"u16", TYPE_U16}, {"u32", TYPE_U32}, {"s32", TYPE_S32}, {"u64", TYPE_U64},
    {"s64", TYPE_S64}, {"f16", TYPE_F16}, {"f32", TYPE_F32}, {"f64", TYPE_F64}, {"bf16", TYPE_BF16},
    {"f32.ftz", TYPE_F32}, {"tf32", TYPE_TF32}, {"tf32.ftz", TYPE_TF32},
};
/* clang-format on */
