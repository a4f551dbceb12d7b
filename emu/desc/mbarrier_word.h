/* The 64 bits in which the hardware keeps an mbarrier. The token of an arrival is the word before it. */
#pragma once

#include "desc/field.h"

enum { MBARRIER_BYTES = 8, MBARRIER_MAX_COUNT = (1 << 20) - 1 };

extern const struct format mbarrier_format;

struct mbarrier {
    bool valid; /* false for bits that mbarrier.init cannot have written, such as those of fresh memory */
    unsigned parity;
    int32_t expected, pending; /* arrivals */
    int32_t tx;                /* bytes expected and not yet delivered; negative if they came early */
};

struct mbarrier mbarrier_decode(uint64_t word);
uint64_t mbarrier_encode(const struct mbarrier *barrier);
