/* The AVX2 path of the kinds that sum packed e2m1 in groups: mxf4 and mxf4nvf4. x86-64 only. */
#pragma once

#include "num/mma.h"

/* Needs MXCSR to round toward zero. */
void multiply_groups(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile);
