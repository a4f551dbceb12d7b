/* One MMA of either architecture as matrices: where each element of each operand is. The source of a
 * tcgen05.cp counts as an A of bytes. */
#pragma once

#include "debug/spot.h"

enum matrix_role { MATRIX_A, MATRIX_B, MATRIX_A_SCALES, MATRIX_B_SCALES, MATRIX_D, MATRIX_ROLES };

/* "A", "B", "SFA", "SFB" and "D". */
extern const char *const matrix_role_names[MATRIX_ROLES];

struct product {
    struct op op;
    enum arch arch;
    unsigned first_rank, ctas;
    unsigned m, n;
    bool accumulates;
    /* A row of B is a column of the product. A matrix that the MMA lacks has no rows. */
    struct product_matrix {
        enum type type;
        unsigned rows, columns;
        bool has_descriptor, transposed;
        uint64_t descriptor;
        struct tmem_cell start;
        unsigned first_byte; /* of the scales, in their cell */
    } matrices[MATRIX_ROLES];
    unsigned slot_bits;        /* that an element of A or B takes, padding included */
    struct tmem_layout layout; /* tcgen05 */
    /* wgmma: the issuer's place in its warpgroup, its registers, and the distance to the next warp's */
    unsigned warp;
    struct spot a_registers[A_FRAGMENT_REGISTERS], d_registers[WGMMA_MAX_D_REGISTERS];
    uint64_t warp_bytes;
};

static inline bool op_has_descriptor(const struct op *op)
{
    return op->kind == OP_WGMMA || op->kind == OP_TCGEN05_MMA || op->kind == OP_TMEM_COPY;
}

/* False if the instruction descriptor is illegal; the matrices then have descriptors but no shape. */
bool product_of(const struct replay *replay, const struct warp *warp, const struct op *op,
                struct product *product);

/* The element of a matrix that goes into D[m, n]; `k` counts along its row. */
struct spot product_spot(const struct product *product, enum matrix_role role, unsigned m, unsigned n,
                         unsigned k);

/* The same by the matrix's own indices. Where TMEM has several copies, it is the first. */
struct spot product_element(const struct product *product, enum matrix_role role, unsigned row,
                            unsigned column);

/* Whether the issuer's part of D has this spot, and as which element. */
bool product_writes(const struct product *product, struct spot spot, unsigned *m, unsigned *n);
