/* ldmatrix, stmatrix and movmatrix: 8x8 matrices of 16-bit elements, two elements in each lane. */
#include "machine/memory.h"

enum { SIDE = 8, ROW_BYTES = 16 };

struct matrix {
    uint16_t at[SIDE][SIDE];
};

static uint16_t *element(struct matrix *matrix, bool transpose, unsigned lane, unsigned half)
{
    unsigned row = lane / 4, column = 2 * (lane % 4) + half;
    return transpose ? &matrix->at[column][row] : &matrix->at[row][column];
}

static void to_register(struct matrix *matrix, bool transpose, struct row *result)
{
    for (unsigned lane = 0; result && lane < WARP_LANES; lane++)
        result->lane[lane] =
            *element(matrix, transpose, lane, 0) | (uint32_t)*element(matrix, transpose, lane, 1) << 16;
}

static void from_register(struct matrix *matrix, bool transpose, const struct row *value)
{
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        for (unsigned half = 0; half < 2; half++)
            *element(matrix, transpose, lane, half) = (uint16_t)(value->lane[lane] >> 16 * half);
}

/* Lane 8i + r gives the address of row r of matrix i. */
static uint8_t *row_bytes(struct warp *warp, const struct op *op, unsigned lane, enum access access)
{
    return memory_at(
        warp, op, 1U << lane,
        (struct span){SPACE_SHARED, op->matrix.address->lane[lane], ROW_BYTES, ROW_BYTES, access});
}

tcemu_status execute_ldmatrix(struct warp *warp, struct op *op)
{
    struct matrix matrices[4] = {0};
    for (unsigned lane = 0; lane < SIDE * op->matrix.count; lane++) {
        const uint8_t *bytes = row_bytes(warp, op, lane, ACCESS_READ);
        if (!bytes)
            return TCEMU_FAULT;
        memcpy(matrices[lane / SIDE].at[lane % SIDE], bytes, ROW_BYTES);
    }
    for (unsigned i = 0; i < op->matrix.count; i++)
        to_register(&matrices[i], op->matrix.transpose, op->matrix.results[i]);
    return TCEMU_OK;
}

tcemu_status execute_stmatrix(struct warp *warp, struct op *op)
{
    for (unsigned i = 0; i < op->matrix.count; i++) {
        struct matrix matrix;
        from_register(&matrix, op->matrix.transpose, op->matrix.values[i]);
        for (unsigned row = 0; row < SIDE; row++) {
            uint8_t *bytes = row_bytes(warp, op, SIDE * i + row, ACCESS_WRITE);
            if (!bytes)
                return TCEMU_FAULT;
            memcpy(bytes, matrix.at[row], ROW_BYTES);
        }
    }
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}

tcemu_status execute_movmatrix(struct warp *warp, struct op *op)
{
    (void)warp;
    struct matrix matrix;
    from_register(&matrix, false, op->matrix.values[0]);
    to_register(&matrix, true, op->matrix.results[0]);
    return TCEMU_OK;
}
