/* The values and exponents of a vector of elements, and of block scales. */
#pragma once

#include <math.h>

#include "num/vector/lanes.h"

enum {
    F32_BIAS = 127,
    /* A product with a zero is below every real exponent, and one with an infinity or NaN is above. */
    EXPONENT_OF_ZERO = -1024,
    EXPONENT_OF_SPECIAL = 4096,
    EXPONENT_ABOVE_FINITE = 300, /* any term, block scales included */
};

struct decoded_scale {
    double value;
    int32_t exponent;
};

/* What decoding needs to know of a type, where no store of its results can change it. */
struct decoder {
    enum type type;
    unsigned bits;       /* that an element takes up */
    unsigned spare_bits; /* of those, above a 4-bit or 6-bit element */
    uint32_t used_bits;  /* of an element at the top of its lane */
    int16_t largest;     /* finite one, likewise, but only the upper half of the lane */
    int exponent_bits, bias;
};

/* `bits` is what an element takes up. Only those of 8 can have bits to spare. */
VECTOR struct decoder decoder_for(enum type type, unsigned bits)
{
    return (struct decoder){type,
                            bits,
                            bits > 8 ? 0 : bits - type_bits(type),
                            UINT32_MAX << (32 - type_bits(type) + float_padding(type)),
                            (int16_t)(float_largest(type) << (32 - type_bits(type)) >> 16),
                            (int)type_table[type].exponent_bits,
                            float_bias(type)};
}

/* Calls a function with the decoder of a type. Each call with constants compiles to loops of its own. */
#define WITH_DECODER(type, function, ...)                                      \
    ((type) == TYPE_BF16   ? function(decoder_for(TYPE_BF16, 16), __VA_ARGS__) \
     : (type) == TYPE_F16  ? function(decoder_for(TYPE_F16, 16), __VA_ARGS__)  \
     : (type) == TYPE_TF32 ? function(decoder_for(TYPE_TF32, 32), __VA_ARGS__) \
     : (type) == TYPE_E4M3 ? function(decoder_for(TYPE_E4M3, 8), __VA_ARGS__)  \
                           : function(decoder_for(type, 8), __VA_ARGS__))

/* ue4m3 ignores its top bit. */
VECTOR struct decoded_scale decode_scale(enum type type, unsigned bits)
{
    bool is_power = type == TYPE_UE8M0;
    unsigned largest = is_power ? 0xff : 0x7f, magnitude = bits & largest, field = magnitude >> 3;
    if (magnitude == largest)
        return (struct decoded_scale){NAN, EXPONENT_OF_SPECIAL};
    if (!is_power && magnitude == 0)
        return (struct decoded_scale){0, EXPONENT_OF_ZERO};
    int32_t exponent = is_power ? (int32_t)bits - 127 : (int32_t)MAX(field, 1) - 7;
    double power = (union f64){(uint64_t)(1023 + exponent) << 52}.value;
    return (struct decoded_scale){is_power ? power : power * ((field ? 8 : 0) + magnitude % 8) / 8, exponent};
}

/* In the low bits of an f16's exponent field, a narrower float's is off by the difference in bias. */
VECTOR floats widen_narrow(struct decoder decoder, words top)
{
    words magnitude = top & INT32_MAX;
    words as_f16 = (top ^ magnitude) | magnitude >> (5 - decoder.exponent_bits);
    if (decoder.type == TYPE_E4M3)
        as_f16 |= (words)(magnitude == 0x7f000000);
    return widen_f16(as_f16 >> 16) * (float)(1 << (15 - decoder.bias));
}

VECTOR floats values_of(struct decoder decoder, words top)
{
    switch (decoder.type) {
    case TYPE_E2M1:
    case TYPE_E2M3:
    case TYPE_E3M2:
    case TYPE_E4M3:
        return widen_narrow(decoder, top);
    case TYPE_E5M2:
    case TYPE_F16:
        return widen_f16(top >> 16);
    default:
        return (floats)top;
    }
}

/* The upper 16 bits of two vectors of elements, paired. A tf32's last is set if any below it is. */
VECTOR shorts paired_tops(struct decoder decoder, words even, words odd)
{
    const shorts tops = splice(even >> 16, odd);
    return decoder.bits == 32 ? tops | ((splice(even, odd << 16) != 0) & 1) : tops;
}

VECTOR shorts stored_exponents(struct decoder decoder, shorts tops)
{
    const shorts magnitude = tops & INT16_MAX;
    const shorts field = max_shorts(magnitude >> (15 - decoder.exponent_bits), (shorts){0} + 1);
    return field - (int16_t)decoder.bias +
           (((magnitude == 0) & EXPONENT_OF_ZERO) | ((magnitude > decoder.largest) & EXPONENT_OF_SPECIAL));
}
