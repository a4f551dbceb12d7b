/* What the two x86-64 paths share. */
#pragma once

#include <immintrin.h>

/* Exceptions are masked, and nothing is flushed. */
#define WITH_ROUNDING_TOWARD_ZERO(statement)               \
    do {                                                   \
        unsigned callers = _mm_getcsr();                   \
        _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_TOWARD_ZERO); \
        statement;                                         \
        _mm_setcsr(callers);                               \
    } while (0)

/* The primitives that are one instruction at either width. */
#define X86_BINARY(type, name, instruction)                      \
    VECTOR type name(type a, type b)                             \
    {                                                            \
        return (type)X86(instruction)((x86_ints)a, (x86_ints)b); \
    }
X86_BINARY(ints, max_ints, max_epi32)
X86_BINARY(ints, min_ints, min_epi32)
X86_BINARY(shorts, max_shorts, max_epi16)
X86_BINARY(shorts, min_shorts, min_epi16)
X86_BINARY(bytes, max_bytes, max_epu8)
X86_BINARY(halfwords, subtract_down_to_0, subs_epu16)

VECTOR doubles in_register(doubles x)
{
    __asm__("" : "+v"(x));
    return x;
}

VECTOR floats multiply_add_floats(floats a, floats b, floats c)
{
    return X86(fmadd_ps)(a, b, c);
}

VECTOR doubles multiply_add(doubles a, doubles b, doubles c)
{
    return X86(fmadd_pd)(a, b, c);
}

VECTOR shorts multiply_byte_pairs(halfwords unsigned_pairs, words signed_pairs)
{
    return (shorts)X86(maddubs_epi16)((x86_ints)unsigned_pairs, (x86_ints)signed_pairs);
}

VECTOR shorts count_ones_by_table(halfwords x)
{
    const x86_ints in_nibble =
        in_every_16_bytes(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const halfwords in_bytes = (halfwords)X86(shuffle_epi8)(in_nibble, (x86_ints)(x & 0x0f0f)) +
                               (halfwords)X86(shuffle_epi8)(in_nibble, (x86_ints)(x >> 4 & 0x0f0f));
    return multiply_byte_pairs(in_bytes, (words){0} + 0x01010101);
}

VECTOR doubles widen_floats(few_floats x)
{
    return X86(cvtps_pd)(x);
}

VECTOR doubles widen_ints(few_ints x)
{
    return X86(cvtepi32_pd)((x86_few_ints)x);
}

VECTOR words narrow_to_f16(floats x)
{
    return (words)X86(cvtepu16_epi32)(X86(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT));
}

/* Rows i, i + 4, i + 8 and so on. */
VECTOR x86_ints load_every_fourth_row(const uint8_t *from, size_t stride);

VECTOR void transpose_words(const uint8_t *from, size_t stride, words columns[4])
{
    x86_ints rows[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        rows[i] = load_every_fourth_row(from + i * stride, stride);
    x86_ints low01 = X86(unpacklo_epi32)(rows[0], rows[1]), high01 = X86(unpackhi_epi32)(rows[0], rows[1]);
    x86_ints low23 = X86(unpacklo_epi32)(rows[2], rows[3]), high23 = X86(unpackhi_epi32)(rows[2], rows[3]);
    columns[0] = (words)X86(unpacklo_epi64)(low01, low23);
    columns[1] = (words)X86(unpackhi_epi64)(low01, low23);
    columns[2] = (words)X86(unpacklo_epi64)(high01, high23);
    columns[3] = (words)X86(unpackhi_epi64)(high01, high23);
}
