/* tcgen05.ld, st, cp and shift. */
#include "desc/tmem.h"
#include "machine/tmem.h"

enum { HALF_QUARTER = QUARTER_LANES / 2 };

/* DeepGEMM names lane 0 from all four warps, so the hardware must put in the warp's own quarter. And kernels
 * that number a pair's lanes from 0 to 255 are published with results from a B200. */
static tcemu_status check_lane(struct warp *warp, const struct op *op, unsigned lane, unsigned lanes)
{
    unsigned own = warp->index % QUARTERS * QUARTER_LANES, first = lane % QUARTER_LANES,
             named = lane % TMEM_LANES - first;
    if (lane >= 2 * TMEM_LANES)
        return warp_report(warp, op->lanes, FINDING_OUT_OF_RANGE, op->place,
                           "the TMEM address 0x%x has lane %u, but the last is 127", op->tmem_access.address,
                           lane);
    if (first + lanes > QUARTER_LANES || (warp->cta->cluster->check && named != 0 && named != own)) {
        warp_report(warp, op->lanes, FINDING_TMEM_LANE, op->place,
                    "%s names TMEM lanes %u-%u, but warp %u reaches only lanes %u-%u", op_noun(op), lane,
                    lane + lanes - 1, warp->index, own, own + QUARTER_LANES - 1);
        report_help(
            &warp->cta->cluster->findings,
            "a warp's lanes start at 32 * (its index in the block %% 4), and so do the rows that it gets");
        return TCEMU_FAULT;
    }
    if (first % HALF_QUARTER != 0)
        return warp_report(warp, op->lanes, FINDING_NOT_MODELLED, op->place,
                           "%s from lane %u, which is not a multiple of 16, is not modelled", op_noun(op),
                           lane);
    return TCEMU_OK;
}

/* bases[0] is the first cell of threads 0 to 15, and bases[1] that of the others. */
static tcemu_status locate(struct warp *warp, const struct op *op, enum access access, uint32_t *bases[2])
{
    const struct tmem_access_op *move = &op->tmem_access;
    struct tmem_cell start = tmem_decode(move->address);
    unsigned lanes = move->shape == SHAPE_32X32B ? QUARTER_LANES : HALF_QUARTER,
             first = start.lane % QUARTER_LANES;
    tcemu_status status = check_lane(warp, op, start.lane, lanes);
    if (status != TCEMU_OK)
        return status;
    struct tmem_span span = {.rank = warp->cta->rank,
                             .quarter = warp->index % QUARTERS,
                             .lanes = (uint32_t)low_mask(lanes) << first,
                             .column = start.column,
                             .columns = move->repeats * tmem_shape_columns(move->shape) << move->halves,
                             .access = access};
    bases[0] = bases[1] = tmem_at(warp, op, span);
    if (access == ACCESS_WRITE && move->shape == SHAPE_16X32BX2 && move->split < span.columns)
        warp_assume(warp, op, "where the two halves of a 16x32bx2 store overlap, the later register wins");
    span.column += move->split;
    if (bases[0] && move->shape == SHAPE_16X32BX2)
        bases[1] = tmem_at(warp, op, span);
    if (!bases[1])
        return TCEMU_FAULT;
    bases[0] += (size_t)first * TMEM_COLUMNS;
    bases[1] += (size_t)first * TMEM_COLUMNS;
    return TCEMU_OK;
}

static inline uint32_t *cell_of(uint32_t *const bases[2], const struct tmem_access_op *move, unsigned thread,
                                unsigned index)
{
    struct tmem_cell cell = tmem_register_cell(move->shape, thread, index);
    return bases[thread / HALF_QUARTER] + (size_t)cell.lane * TMEM_COLUMNS + (cell.column << move->halves);
}

tcemu_status execute_tmem_load(struct warp *warp, struct op *op)
{
    const struct tmem_access_op move = op->tmem_access;
    uint32_t *bases[2];
    tcemu_status status = locate(warp, op, ACCESS_READ, bases);
    for (unsigned index = 0; status == TCEMU_OK && index < move.repeats * tmem_shape_registers(move.shape);
         index++) {
        for (unsigned thread = 0; move.registers[index] && thread < WARP_LANES; thread++) {
            const uint32_t *cell = cell_of(bases, &move, thread, index);
            move.registers[index]->lane[thread] = move.halves ? (cell[0] & 0xffff) | cell[1] << 16 : cell[0];
        }
    }
    return status;
}

tcemu_status execute_tmem_store(struct warp *warp, struct op *op)
{
    const struct tmem_access_op move = op->tmem_access;
    uint32_t *bases[2];
    tcemu_status status = locate(warp, op, ACCESS_WRITE, bases);
    for (unsigned index = 0; status == TCEMU_OK && index < move.repeats * tmem_shape_registers(move.shape);
         index++) {
        for (unsigned thread = 0; thread < WARP_LANES; thread++) {
            uint32_t *cell = cell_of(bases, &move, thread, index),
                     value = (uint32_t)move.registers[index]->lane[thread];
            cell[0] = move.halves ? value & 0xffff : value; /* assumed: unpacking clears the upper halves */
            if (move.halves)
                cell[1] = value >> 16;
        }
    }
    return status;
}

static tcemu_status copy_in(struct warp *warp, const struct op *op, unsigned rank)
{
    const struct tmem_copy_op *copy = &op->tmem_copy;
    const struct tmem_copy_info *shape = &tmem_copy_shapes[copy->shape];
    struct tmem_cell start = tmem_decode(copy->address);
    uint8_t rows[TMEM_LANES * MMA_K_BYTES];
    const struct shared_operand source = {"the source",
                                          copy->descriptor,
                                          rank,
                                          .mn = shape->rows,
                                          .k_bytes = shape->row_bytes,
                                          .element_bytes = 1,
                                          .padded_bits = copy->padded_bits};
    if (fetch_operand(warp, op, &source, rows) != TCEMU_OK)
        return TCEMU_FAULT;
    for (unsigned i = 0; copy->padded_bits && i < shape->rows * shape->row_bytes; i++)
        rows[i] <<= tmem_element_shift(copy->padded_bits);

    unsigned first = start.lane % QUARTER_LANES, lanes = copy->shape == COPY_4X256B ? 1 : QUARTER_LANES;
    for (unsigned quarter = 0; quarter < QUARTERS; quarter++) {
        uint32_t *cells =
            tmem_at(warp, op,
                    (struct tmem_span){TMEM_DATA, rank, quarter, (uint32_t)low_mask(lanes) << first,
                                       start.column, shape->row_bytes / 4, ACCESS_WRITE});
        if (!cells)
            return TCEMU_FAULT;
        for (size_t i = 0; i < lanes; i++)
            memcpy(cells + (first + i) * TMEM_COLUMNS,
                   rows + (shape->first_rows[quarter] + i) * shape->row_bytes, shape->row_bytes);
    }
    return TCEMU_OK;
}

tcemu_status execute_tmem_copy(struct warp *warp, struct op *op)
{
    const struct tmem_copy_op *copy = &op->tmem_copy;
    unsigned lane = tmem_decode(copy->address).lane;
    if (lane >= TMEM_LANES)
        return warp_report(warp, op->lanes, FINDING_OUT_OF_RANGE, op->place,
                           "the TMEM address 0x%x has lane %u, but the last is 127", copy->address, lane);
    if (lane != 0 && copy->shape != COPY_4X256B)
        return warp_report(warp, op->lanes, FINDING_TMEM_LANE, op->place,
                           "this tcgen05.cp fills all 128 lanes, so its address must have lane 0, not %u",
                           lane);
    if (lane % QUARTER_LANES != 0)
        warp_assume(warp, op, "a 4x256b copy writes the lane that its address names within each quarter");
    uint32_t ranks = 0;
    tcemu_status status = cta_group_ranks(warp, op, copy->paired, &ranks);
    FOR_EACH_BIT (rank, ranks)
        if (status == TCEMU_OK)
            status = copy_in(warp, op, rank);
    return status;
}

tcemu_status tmem_shift(struct warp *warp, const struct op *op, unsigned rank, unsigned column)
{
    for (unsigned quarter = 0; quarter < QUARTERS; quarter++) {
        uint32_t *cells = tmem_at(
            warp, op,
            (struct tmem_span){TMEM_DATA, rank, quarter, ALL_LANES, column, TMEM_A_COLUMNS, ACCESS_UPDATE});
        if (!cells)
            return TCEMU_FAULT;
        for (unsigned lane = 0; lane + 1 < QUARTER_LANES; lane++, cells += TMEM_COLUMNS)
            memcpy(cells, cells + TMEM_COLUMNS, TMEM_A_COLUMNS * sizeof *cells);
    }
    return TCEMU_OK;
}

tcemu_status execute_tmem_shift(struct warp *warp, struct op *op)
{
    struct tmem_cell start = tmem_decode(op->tmem_copy.address);
    if (start.lane % QUARTER_LANES != 0 || start.lane >= TMEM_LANES)
        return warp_report(warp, op->lanes, FINDING_TMEM_LANE, op->place,
                           "the address of tcgen05.shift must have lane 0, 32, 64 or 96, not %u", start.lane);
    uint32_t ranks = 0;
    tcemu_status status = cta_group_ranks(warp, op, op->tmem_copy.paired, &ranks);
    for (unsigned i = 0; i < count_bits(op->lanes); i++)
        FOR_EACH_BIT (rank, ranks)
            if (status == TCEMU_OK)
                status = tmem_shift(warp, op, rank, start.column);
    return status;
}
