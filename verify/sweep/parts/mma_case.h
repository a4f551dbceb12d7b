/* One tcgen05.mma as mathematics: its matrices and flags, with no word of where they lie. */
#pragma once

#include "verify/sweep/parts/mma_forms.h"
#include "verify/sweep/parts/wgmma_operands.h"

/* One case in this many has small whole numbers, whose sums are exact. */
enum { MMA_EXACT_EVERY = 4 };

/* The fields of a zero-column mask. N is cut into 128 / M parts. */
struct mma_zero_columns {
    bool enabled;
    unsigned skip, use, shift;
    unsigned start_counts[4];
    bool first_spans[4];
};

struct mma_case {
    struct mma_form form;
    uint64_t seed; /* of the elements, which are drawn when they are asked for */
    bool is_exact;
    struct wgmma_data data;
    unsigned scale_spread; /* binades to either side of one */
    bool accumulates, negates_a, negates_b, saturates;
    uint32_t disabled_lanes[8];
    struct mma_zero_columns zero_columns;
};

struct mma_case mma_case_draw(size_t form, unsigned number, struct random *random);

enum mma_matrix {
    MATRIX_A,       /* [M][K], or [M][K / 2] if sparse */
    MATRIX_B,       /* [N + the column shift][K] */
    MATRIX_D,       /* [M][N], beforehand */
    MATRIX_SCALE_A, /* [M][scale count] */
    MATRIX_SCALE_B, /* [N][scale count] */
    MATRIX_SPARSITY /* [M][group]: nibbles */
};

/* The bits of an element. */
uint32_t mma_element(const struct mma_case *mma, enum mma_matrix matrix, unsigned row, unsigned column);

/* How many nibbles of metadata a row has. */
static inline unsigned mma_sparse_groups(const struct mma_form *form)
{
    return type_bits(form->a) >= 16 ? 8 : 16;
}
