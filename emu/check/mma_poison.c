/* Poison through an MMA: in a row of A it spoils that row of D, and in a column of B that column. */
#include "check/mma.h"

/* Whether any element of 1 or 2 bytes has all its bits set. */
static inline bool has_all_ones(const uint8_t *bytes, unsigned element_bytes)
{
    uint64_t ones = element_bytes == 1 ? UINT64_C(0x0101010101010101) : UINT64_C(0x0001000100010001);
    uint64_t low = load_bytes(bytes, 8), high = load_bytes(bytes + 8, 8);
    return (((~low - ones) & low) | ((~high - ones) & high)) & ones << (element_bytes == 1 ? 7 : 15);
}

/* The bytes of a chunk whose elements look like those of global memory that nothing has written. */
static uint16_t unwritten_in_global(const struct checker *checker, uint32_t address, unsigned element_bytes)
{
    const uint8_t *bytes = shared_bytes(checker, address);
    const struct origin *origin = chunk_origin(checker, address);
    uint16_t found = 0;
    for (unsigned at = 0; at < CHUNK_BYTES; at += element_bytes)
        if (load_bytes(bytes + at, element_bytes) == low_mask(8 * element_bytes) && origin->known >> at & 1 &&
            global_may_be_unwritten(checker->cluster->shape->global, origin->address + at))
            found |= byte_mask(at, element_bytes);
    return found;
}

static bool has_nan(enum type type)
{
    return type_is_float(type) && !type_table[type].no_nan;
}

static void mark_poison(struct fetched *fetched, unsigned index, uint16_t bytes, taint_id taint)
{
    const struct shared_operand *operand = &fetched->reading.operand;
    unsigned line = index / fetched->reading.chunks, first = index % fetched->reading.chunks * CHUNK_BYTES;
    if (!fetched->has_poison)
        memset(fetched->poison, 0, sizeof fetched->poison);
    fetched->has_poison = true;
    FOR_EACH_BIT (byte, bytes) {
        unsigned mn = operand->transposed ? (first + byte) / operand->element_bytes : line;
        fetched->taints[mn] = fetched->poison[mn] ? fetched->taints[mn] : taint;
        fetched->poison[mn] |= UINT64_C(1)
                               << (operand->transposed ? line * operand->element_bytes : first + byte);
    }
}

static bool is_unawaited(const struct checker *checker, const struct chunk *chunk)
{
    struct viewer viewer = current_viewer(checker);
    FOR_EACH_RECORD (record, chunk->history)
        if (record->writes && !knows(checker, &viewer, record, (enum channel)record->channel))
            return true;
    return false;
}

/* The usual case, with no branch for each chunk: all its bytes have been written, and no element can have all
 * its bits set. With an `element_bytes` of 0, they may. */
static bool is_plainly_sound(const struct checker *checker, const struct fetched *fetched,
                             unsigned element_bytes)
{
    typedef int8_t bytes __attribute__((vector_size(CHUNK_BYTES), aligned(1), may_alias));
    typedef int16_t pairs __attribute__((vector_size(CHUNK_BYTES), aligned(1), may_alias));
    typedef uint64_t halves __attribute__((vector_size(CHUNK_BYTES)));
    const unsigned rank = fetched->reading.operand.rank;
    const struct chunk *chunks = checker->ctas[rank].chunks;
    const uint8_t *shared = checker->cluster->ctas[rank].shared;
    uint16_t written = UINT16_MAX;
    bytes full_bytes = {0}, full_pairs = {0};
    for (unsigned i = 0, count = fetched->reading.lines * fetched->reading.chunks; i < count; i++) {
        const uint32_t offset = shared_offset(fetched->addresses[i]);
        written &= chunks[offset / CHUNK_BYTES].written;
        full_bytes |= *(const bytes *)(shared + offset) == -1;
        full_pairs |= (bytes)(*(const pairs *)(shared + offset) == -1);
    }
    const halves full = (halves)(element_bytes == 1 ? full_bytes : full_pairs);
    return written == UINT16_MAX && (!element_bytes || !(full[0] | full[1]));
}

void find_poison(struct checker *checker, struct fetched *fetched)
{
    const struct shared_operand *operand = &fetched->reading.operand;
    unsigned element_bytes = operand->type == TYPE_NONE ? 4
                             : has_nan(operand->type)   ? operand->element_bytes
                                                        : 0;
    uint16_t payload = operand->padded_bits ? (uint16_t)low_mask(2 * operand->padded_bits) : UINT16_MAX;
    fetched->has_poison = false;
    if (!fetched->may_pass_tile && is_plainly_sound(checker, fetched, element_bytes))
        return;
    const struct chunk *chunks = checker->ctas[operand->rank].chunks;
    const uint8_t *shared = checker->cluster->ctas[operand->rank].shared;
    for (unsigned i = 0, count = fetched->reading.lines * fetched->reading.chunks; i < count; i++) {
        uint32_t address = fetched->addresses[i];
        const struct chunk *chunk = &chunks[shared_offset(address) / CHUNK_BYTES];
        uint16_t bytes = payload & (uint16_t)~chunk->written;
        if (bytes)
            mark_poison(fetched, i, bytes, shared_taint(checker, address, bytes));
        else if (fetched->may_pass_tile && is_past_tile(checker, fetched, i) && is_unawaited(checker, chunk))
            mark_poison(fetched, i, payload,
                        new_taint(checker, TAINT_UNAWAITED, address, chunk_origin(checker, address)->place));
        bytes = element_bytes && !operand->padded_bits &&
                        has_all_ones(shared + shared_offset(address), element_bytes)
                    ? unwritten_in_global(checker, address, element_bytes)
                    : 0;
        if (bytes) {
            const struct origin *origin = chunk_origin(checker, address);
            mark_poison(fetched, i, bytes,
                        new_taint(checker, TAINT_GLOBAL, origin->address + lowest_bit(bytes), origin->place));
        }
    }
}

/* The bytes along K at which some element of the operand is not zero; all, if it is not in shared memory. */
static uint64_t nonzero_along_k(const struct checker *checker, const struct fetched *fetched)
{
    if (!fetched)
        return UINT64_MAX;
    const struct reading *reading = &fetched->reading;
    uint64_t nonzero = 0;
    for (unsigned i = 0; i < reading->lines * reading->chunks; i++)
        for (unsigned byte = 0; byte < CHUNK_BYTES; byte++)
            if (shared_bytes(checker, fetched->addresses[i])[byte])
                nonzero |= UINT64_C(1)
                           << (reading->operand.transposed ? i / reading->chunks
                                                           : i % reading->chunks * CHUNK_BYTES + byte);
    return nonzero;
}

/* Of `count` rows or columns from `first` on, those that spoil their part of D. Garbage of a type with no NaN
 * is harmless where the other operand is zero, and a sparse A takes only some of B. */
static uint32_t spoilt(const struct checker *checker, const struct fetched *fetched,
                       const struct fetched *other, unsigned first, unsigned count, taint_id *taint)
{
    if (!fetched || !fetched->has_poison)
        return 0;
    const struct shared_operand *operand = &fetched->reading.operand;
    uint64_t matters = has_nan(operand->type) ? UINT64_MAX : nonzero_along_k(checker, other);
    uint32_t found = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t poison = fetched->poison[first + i];
        if (poison & matters &&
            (operand->k_bytes == MMA_K_BYTES || count_bits(poison) >= MMA_K_BYTES / operand->element_bytes)) {
            *taint = found ? *taint : fetched->taints[first + i];
            found |= 1U << i;
        }
    }
    return found;
}

void poison_accumulator(struct checker *checker)
{
    const struct wgmma_op *op = &checker->op->wgmma;
    const struct fetched *a = checker->mma->a_count ? checker->mma->a : NULL, *b = checker->mma->b;
    unsigned first_row = checker->self->order->warp->index % WARPGROUP_WARPS * FRAGMENT_ROWS;
    taint_id row_taint = 0;
    uint32_t rows = spoilt(checker, a, b, first_row, FRAGMENT_ROWS, &row_taint);
    for (unsigned index = 0; !a && has_nan(op->form.arithmetic.a) && index < A_FRAGMENT_REGISTERS; index++) {
        const struct register_shadow *shadow = peek_shadow(checker->self, op->a[index]);
        row_taint = shadow->poisoned ? shadow->taint : row_taint;
        FOR_EACH_LANE (lane, shadow->poisoned)
            rows |= 1U << a_fragment_cell(lane, index).row;
    }
    unsigned values = op->form.arithmetic.d == TYPE_F16 ? 2 : 1;
    for (unsigned index = 0; (rows || b->has_poison) && index < op->form.n / 2; index += values) {
        taint_id taint = row_taint;
        uint32_t columns = spoilt(checker, b, a, index / 4 * 8, 8, &taint), lanes = 0;
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {
            struct fragment_cell cell = d_fragment_cell(lane, index);
            uint32_t own = (uint32_t)low_mask(values) << cell.column % 8;
            lanes |= (uint32_t)(rows >> cell.row & 1 || (columns & own) == own) << lane;
        }
        poison_register(checker, checker->self, op->d[index / values], lanes, taint);
    }
}

void copy_poison(struct checker *checker, const struct tmem_span *span, unsigned index,
                 struct tmem_column *column)
{
    const struct fetched *source = &checker->mma->a[checker->mma->a_count - 1];
    unsigned row = tmem_copy_shapes[checker->op->tmem_copy.shape].first_rows[span->quarter];
    FOR_EACH_LANE (lane, source->has_poison ? span->lanes : 0) {
        if ((source->poison[row] >> 4 * index & 15) == 15) {
            column->written &= ~(1U << lane);
            column->taint = source->taints[row];
        }
        row++;
    }
}

static void spoil(struct tmem_column *column, uint32_t lanes, taint_id taint)
{
    if (lanes & column->written)
        column->taint = taint;
    column->written &= ~lanes;
}

/* The usual case: all of D has been written, and so have any scales of B. */
static bool stays_sound(const struct mma_reading *mma, const struct tmem_span *span,
                        const struct tmem_column *columns)
{
    uint32_t poison = 0, written = ALL_LANES;
    for (size_t i = 0; i < ARRAY_SIZE(mma->poisoned_columns); i++)
        poison |= mma->poisoned_columns[i];
    for (const struct tmem_column *column = columns + span->column, *end = column + span->columns;
         column < end; column++)
        written &= column->written;
    return !poison && !(span->lanes & ~written);
}

static void write_d(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns)
{
    struct mma_reading *mma = checker->mma;
    const struct tcgen05_op *op = &checker->op->tcgen05;
    struct tmem_layout layout = tmem_layout_of(&op->form, mma->idesc.m);
    const struct fetched *a = op->form.a_in_tmem ? NULL : &mma->a[mma->a_count - 1];
    uint32_t lanes = mma->poisoned_lanes | spoilt(checker, a, mma->b, tmem_first_row(&layout, span->quarter),
                                                  layout.quarter_rows, &mma->lane_taint)
                                               << tmem_decode(op->d).lane;
    unsigned each = mma->idesc.n / mma->b_count;
    bool b_has_poison = !op->zero_columns && (mma->b[0].has_poison || mma->b[mma->b_count - 1].has_poison);
    if (op->accumulate && !lanes && !b_has_poison && stays_sound(mma, span, columns))
        return;
    for (unsigned i = 0; i < span->columns; i++) {
        struct tmem_column *column = &columns[span->column + i];
        unsigned n = tmem_part(&layout, span->quarter) * span->columns + i;
        taint_id taint = mma->column_taint;
        if (op->accumulate && span->lanes & ~column->written && !column->taint)
            column->taint = new_taint(
                checker, TAINT_TMEM_ACCUMULATOR,
                tmem_address(QUARTER_LANES * span->quarter + lowest_bit(span->lanes & ~column->written),
                             span->column + i),
                NULL);
        if (!op->accumulate) {
            column->written |= span->lanes;
            column->taint = 0;
        }
        spoil(column, lanes & span->lanes, mma->lane_taint);
        if (mma->poisoned_columns[i / QUARTER_LANES] >> i % QUARTER_LANES & 1 ||
            (b_has_poison && spoilt(checker, &mma->b[n / each], a, n % each, 1, &taint)))
            spoil(column, span->lanes, taint);
    }
    mma->poisoned_lanes = 0;
    memset(mma->poisoned_columns, 0, sizeof mma->poisoned_columns);
}

/* The machine names each quarter's D after its other operands. */
void mma_touch_tmem(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns)
{
    struct mma_reading *mma = checker->mma;
    if (!mma)
        return;
    if (span->operand == TMEM_D) {
        write_d(checker, span, columns);
        return;
    }
    if (span->operand == TMEM_A_SCALES || span->operand == TMEM_B_SCALES)
        scales_read(checker, span, columns, span->operand == TMEM_B_SCALES);
    for (unsigned i = 0; i < span->columns; i++) {
        const struct tmem_column *column = &columns[span->column + i];
        uint32_t lanes = span->lanes & ~column->written;
        if (!lanes || (span->operand == TMEM_A && !has_nan(mma->idesc.arithmetic.a)))
            continue;
        *(span->operand == TMEM_B_SCALES ? &mma->poisoned_columns[i] : &mma->poisoned_lanes) |= lanes;
        *(span->operand == TMEM_B_SCALES ? &mma->column_taint : &mma->lane_taint) =
            tmem_taint(checker, span->quarter, column, span->column + i, lanes);
    }
}
