/* The ways to compute a tile. They all give the same bits. */
#pragma once

#include "num/dot.h"

void mma_compute_plain(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile);

/* Returns false, having done nothing, if this processor lacks AVX2. */
bool mma_compute_avx2(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile);
