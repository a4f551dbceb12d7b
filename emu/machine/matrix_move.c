/* ldmatrix, stmatrix and movmatrix: 8x8 matrices of 16-bit elements, two elements in each lane, and the byte
 * matrices of sm_100a. */
#include "desc/padded.h"
#include "machine/memory.h"

enum { SIDE = 8, ROW_BYTES = 16 };

struct matrix {
    uint16_t at[SIDE][SIDE];
};

static uint16_t *element(struct matrix *matrix, bool transpose, unsigned lane, unsigned half)
{
    struct fragment_cell cell = cell_of_8x8(lane, half, transpose);
    return &matrix->at[cell.row][cell.column];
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
        (struct span){SPACE_SHARED, op->matrix.address->lane[lane], ROW_BYTES, ROW_BYTES, .access = access});
}

/* A sub-byte element comes out in the low bits of its byte, as CUTLASS's sm120 kernels rely on. */
static tcemu_status load_byte_matrices(struct warp *warp, const struct op *op)
{
    const struct matrix_op *load = &op->matrix;
    unsigned registers = load->shape == MATRIX_16X16 ? 2 : 1, height = SIDE * registers;
    uint8_t rows[WARP_LANES][ROW_BYTES] = {0};
    for (unsigned lane = 0; lane < height * load->count; lane++) {
        const uint8_t *bytes = row_bytes(warp, op, lane, ACCESS_READ);
        if (!bytes)
            return TCEMU_FAULT;
        memcpy(rows[lane], bytes, ROW_BYTES);
        if (load->padded_bits)
            spread_chunk(rows[lane], load->padded_bits, 0);
    }
    for (unsigned i = 0; i < registers * load->count; i++) {
        for (unsigned lane = 0; load->results[i] && lane < WARP_LANES; lane++) {
            uint8_t word[4];
            for (unsigned byte = 0; byte < sizeof word; byte++) {
                struct fragment_cell cell = load->shape == MATRIX_16X16
                                                ? cell_of_16x16_transposed(lane, 4 * (i % 2) + byte)
                                                : cell_of_8x16(lane, byte);
                word[byte] = rows[i / registers * height + cell.row][cell.column];
            }
            load->results[i]->lane[lane] = load_bytes(word, sizeof word);
        }
    }
    return TCEMU_OK;
}

static void bytes_from_register(struct matrix *matrix, const struct row *value)
{
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        for (unsigned byte = 0; byte < 4; byte++) {
            struct fragment_cell cell = cell_of_16x8_transposed(lane, byte);
            ((uint8_t *)matrix->at[cell.row])[cell.column] = (uint8_t)(value->lane[lane] >> 8 * byte);
        }
    }
}

tcemu_status execute_ldmatrix(struct warp *warp, struct op *op)
{
    if (op->matrix.shape != MATRIX_8X8)
        return load_byte_matrices(warp, op);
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
        if (op->matrix.shape == MATRIX_16X8)
            bytes_from_register(&matrix, op->matrix.values[i]);
        else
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
