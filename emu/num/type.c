#include "num/type.h"

#include <string.h>
#include <strings.h>

#define INTEGER(type, text, width, its_kind) \
    [type] = {.name = text, .bits = width, .kind = its_kind, .element = type}
#define FLOAT(type, text, width, ...) [type] = {.name = text, width, KIND_FLOAT, type, __VA_ARGS__}
#define PACKED(type, text, width, its_kind, element) [type] = {.name = text, width, its_kind, element}

const struct type_info type_table[TYPE_COUNT] = {
    INTEGER(TYPE_NONE, "", 0, KIND_BITS),
    INTEGER(TYPE_PRED, "pred", 1, KIND_BITS),
    INTEGER(TYPE_B1, "b1", 1, KIND_BITS),
    INTEGER(TYPE_B8, "b8", 8, KIND_BITS),
    INTEGER(TYPE_B16, "b16", 16, KIND_BITS),
    INTEGER(TYPE_B32, "b32", 32, KIND_BITS),
    INTEGER(TYPE_B64, "b64", 64, KIND_BITS),
    INTEGER(TYPE_B128, "b128", 128, KIND_BITS),
    INTEGER(TYPE_U2, "u2", 2, KIND_UNSIGNED),
    INTEGER(TYPE_U4, "u4", 4, KIND_UNSIGNED),
    INTEGER(TYPE_U8, "u8", 8, KIND_UNSIGNED),
    INTEGER(TYPE_U16, "u16", 16, KIND_UNSIGNED),
    INTEGER(TYPE_U32, "u32", 32, KIND_UNSIGNED),
    INTEGER(TYPE_U64, "u64", 64, KIND_UNSIGNED),
    PACKED(TYPE_U16X2, "u16x2", 32, KIND_UNSIGNED, TYPE_U16),
    INTEGER(TYPE_S2, "s2", 2, KIND_SIGNED),
    INTEGER(TYPE_S4, "s4", 4, KIND_SIGNED),
    INTEGER(TYPE_S8, "s8", 8, KIND_SIGNED),
    INTEGER(TYPE_S16, "s16", 16, KIND_SIGNED),
    INTEGER(TYPE_S32, "s32", 32, KIND_SIGNED),
    INTEGER(TYPE_S64, "s64", 64, KIND_SIGNED),
    PACKED(TYPE_S16X2, "s16x2", 32, KIND_SIGNED, TYPE_S16),
    FLOAT(TYPE_E4M3, "e4m3", 8, 4, 3, .no_infinity = true),
    FLOAT(TYPE_E5M2, "e5m2", 8, 5, 2),
    FLOAT(TYPE_F16, "f16", 16, 5, 10),
    FLOAT(TYPE_BF16, "bf16", 16, 8, 7),
    FLOAT(TYPE_TF32, "tf32", 32, 8, 10),
    FLOAT(TYPE_F32, "f32", 32, 8, 23),
    FLOAT(TYPE_F64, "f64", 64, 11, 52),
    PACKED(TYPE_E4M3X2, "e4m3x2", 16, KIND_FLOAT, TYPE_E4M3),
    PACKED(TYPE_E5M2X2, "e5m2x2", 16, KIND_FLOAT, TYPE_E5M2),
    PACKED(TYPE_F16X2, "f16x2", 32, KIND_FLOAT, TYPE_F16),
    PACKED(TYPE_BF16X2, "bf16x2", 32, KIND_FLOAT, TYPE_BF16),
    FLOAT(TYPE_E2M1, "e2m1", 4, 2, 1, .no_infinity = true, .no_nan = true),
    FLOAT(TYPE_E2M3, "e2m3", 6, 2, 3, .no_infinity = true, .no_nan = true),
    FLOAT(TYPE_E3M2, "e3m2", 6, 3, 2, .no_infinity = true, .no_nan = true),
    FLOAT(TYPE_UE8M0, "ue8m0", 8, 8, 0, .no_infinity = true),
    FLOAT(TYPE_UE4M3, "ue4m3", 8, 4, 3, .no_infinity = true),
    PACKED(TYPE_E2M1X2, "e2m1x2", 8, KIND_FLOAT, TYPE_E2M1),
    PACKED(TYPE_E2M3X2, "e2m3x2", 16, KIND_FLOAT, TYPE_E2M3),
    PACKED(TYPE_E3M2X2, "e3m2x2", 16, KIND_FLOAT, TYPE_E3M2),
    PACKED(TYPE_UE8M0X2, "ue8m0x2", 16, KIND_FLOAT, TYPE_UE8M0),
    PACKED(TYPE_S2F6X2, "s2f6x2", 16, KIND_SIGNED, TYPE_S8), /* in 64ths */
    PACKED(TYPE_F32X2, "f32x2", 64, KIND_FLOAT, TYPE_F32),
    PACKED(TYPE_E2M1X4, "e2m1x4", 16, KIND_FLOAT, TYPE_E2M1),
    PACKED(TYPE_E2M3X4, "e2m3x4", 32, KIND_FLOAT, TYPE_E2M3),
    PACKED(TYPE_E3M2X4, "e3m2x4", 32, KIND_FLOAT, TYPE_E3M2),
    PACKED(TYPE_E4M3X4, "e4m3x4", 32, KIND_FLOAT, TYPE_E4M3),
    PACKED(TYPE_E5M2X4, "e5m2x4", 32, KIND_FLOAT, TYPE_E5M2),
};

enum type type_from_name(const char *name, size_t length)
{
    for (enum type type = TYPE_NONE; type < TYPE_COUNT; type++)
        if (strlen(type_name(type)) == length && strncasecmp(type_name(type), name, length) == 0)
            return type;
    return TYPE_NONE;
}
