/* The coefficients of the special function unit. */
#pragma once

#include <stdint.h>

enum { SFU_OFFSET_BITS = 17, SFU_MOST_SEGMENTS = 128 };

/* At an offset x into a segment, a function's value in units of 2^-40 is
 *     bias + constant * 2^14 + linear * x + quadratic * sfu_square(x). */
struct sfu_table {
    int32_t bias;
    struct sfu_segment {
        int32_t constant, linear, quadratic;
    } segments[SFU_MOST_SEGMENTS];
};

extern const struct sfu_table sfu_rcp_table, sfu_rsqrt_table, sfu_sqrt_table, sfu_lg2_table, sfu_ex2_table,
    sfu_sin_table, sfu_tanh_table;

/* tanh cuts each binade, from that of 2^-8 on, into 2^index_bits segments. */
struct sfu_binade {
    int32_t first_segment, index_bits;
};

extern const struct sfu_binade sfu_tanh_binades[];
