/* The data types of PTX, one row each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* clang-format off */
enum type {
    TYPE_NONE, TYPE_PRED,
    TYPE_B1, TYPE_B8, TYPE_B16, TYPE_B32, TYPE_B64, TYPE_B128,
    TYPE_U2, TYPE_U4, TYPE_U8, TYPE_U16, TYPE_U32, TYPE_U64, TYPE_U16X2,
    TYPE_S2, TYPE_S4, TYPE_S8, TYPE_S16, TYPE_S32, TYPE_S64, TYPE_S16X2,
    TYPE_E4M3, TYPE_E5M2, TYPE_F16, TYPE_BF16, TYPE_TF32, TYPE_F32, TYPE_F64,
    TYPE_E4M3X2, TYPE_E5M2X2, TYPE_F16X2, TYPE_BF16X2,
    TYPE_E2M1, TYPE_E2M3, TYPE_E3M2, TYPE_UE8M0, TYPE_UE4M3,
    TYPE_E2M1X2, TYPE_E2M3X2, TYPE_E3M2X2, TYPE_UE8M0X2, TYPE_S2F6X2, TYPE_F32X2,
    TYPE_E2M1X4, TYPE_E2M3X4, TYPE_E3M2X4, TYPE_E4M3X4, TYPE_E5M2X4,
    TYPE_COUNT
};
/* clang-format on */

enum type_kind { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT };

struct type_info {
    const char *name;
    unsigned bits; /* of storage, for all elements of a packed type */
    enum type_kind kind;
    enum type element; /* the type itself unless it is packed; a 6-bit one takes a byte there */
    /* Floats only. The fields sit at the top of the storage: tf32 leaves 13 bits unused below them. */
    unsigned exponent_bits, fraction_bits;
    bool no_infinity; /* the top exponent is ordinary, and only an all-ones magnitude is NaN */
    bool no_nan;      /* nor is that */
};

extern const struct type_info type_table[TYPE_COUNT];

/* In either letter case. TYPE_NONE if there is no such type. */
enum type type_from_name(const char *name, size_t length);

static inline const char *type_name(enum type type)
{
    return type_table[type].name;
}

static inline unsigned type_bits(enum type type)
{
    return type_table[type].bits;
}

static inline unsigned type_bytes(enum type type)
{
    return (type_table[type].bits + 7) / 8;
}

static inline bool type_is_float(enum type type)
{
    return type_table[type].kind == KIND_FLOAT;
}

static inline bool type_is_signed(enum type type)
{
    return type_table[type].kind == KIND_SIGNED;
}
