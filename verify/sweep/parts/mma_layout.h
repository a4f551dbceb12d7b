/* Where the matrices of a tcgen05.mma lie, and the operands that say so. Like shared_matrix.h, it spells
 * every layout out for itself. */
#pragma once

#include "verify/sweep/parts/mma_case.h"
#include "verify/sweep/rig.h"

/* A case's arguments. A descriptor takes two, and an address in tensor memory counts from %tmem. The lane
 * mask is in the registers from MMA_MASK_REGISTER on. */
enum mma_argument {
    MMA_A,
    MMA_B = MMA_A + 2,
    MMA_INSTRUCTION = MMA_B + 2,
    MMA_D,
    MMA_SPARSITY,
    MMA_SCALE_A,
    MMA_SCALE_B,
    MMA_ACCUMULATES,
    MMA_ZERO_COLUMNS,
};

enum { MMA_MASK_REGISTER = 1 };

struct rig_shape mma_rig_shape(const struct mma_form *form);

/* Fills both memories with noise, then puts the matrices at random places in them. */
void mma_lay_out(struct slab *slab, const struct mma_case *mma, struct random *random);

/* Finds the element of D that a cell of tensor memory holds. False if it holds none. */
bool mma_find_element(const struct slab *slab, const struct mma_form *form, const uint32_t *cell,
                      unsigned *row, unsigned *column);
