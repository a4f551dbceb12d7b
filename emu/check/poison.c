/* Bytes that nobody wrote. Reading them is harmless, and padding often is read; it is reported when something
 * that depends on them is stored to global memory. */
#include <inttypes.h>

#include "check/mma.h"

enum { MOST_TAINTS = 4096, MATRIX_SIDE = 8 };

static taint_id keep_taint(struct checker *checker, struct taint taint)
{
    bool is_full = checker->taints.count == MOST_TAINTS;
    for (size_t id = checker->taints.count - 1; id > 0; id--) {
        const struct taint *known = &checker->taints.items[id];
        if (known->read_at == taint.read_at && known->source == taint.source &&
            known->may_be_padding == taint.may_be_padding && (is_full || known->address == taint.address))
            return (taint_id)id;
        if (!is_full)
            break;
    }
    if (!is_full && !have_memory(checker, VEC_PUSH(&checker->taints, taint)))
        return 0;
    return (taint_id)(checker->taints.count - 1);
}

taint_id new_taint(struct checker *checker, enum taint_source source, uint64_t address,
                   const struct place *carried_at)
{
    return keep_taint(checker, (struct taint){source, address, checker->op->place, carried_at,
                                              .kind = (uint8_t)checker->op->kind});
}

taint_id used_taint(struct checker *checker, taint_id id, const struct place *place)
{
    struct taint taint = checker->taints.items[id];
    if (id != UNWRITTEN_REGISTER && !taint.may_be_padding)
        return id;
    taint.read_at = taint.read_at ? taint.read_at : place;
    taint.may_be_padding = false;
    return keep_taint(checker, taint);
}

taint_id shared_taint(struct checker *checker, uint32_t address, uint16_t bytes)
{
    const struct chunk *chunk = chunk_at(checker, address);
    uint16_t unwritten = bytes & (uint16_t)~chunk->written;
    if (!unwritten)
        return 0;
    if (chunk->taint)
        return chunk->taint;
    const struct op *op = checker->op;
    return keep_taint(
        checker, (struct taint){TAINT_SHARED, (address & ~(CHUNK_BYTES - 1U)) + lowest_bit(unwritten),
                                op->place, .kind = (uint8_t)op->kind, op->kind == OP_LOAD && chunk->written});
}

static void describe_taint(struct text *text, const struct checker *checker, const struct taint *taint)
{
    struct tmem_cell cell = tmem_decode((uint32_t)taint->address);
    text_printf(text, "%s reads ", taint->source == TAINT_REGISTER ? "this" : noun_of(taint->kind));
    if (taint->source == TAINT_SHARED || taint->source == TAINT_UNAWAITED)
        text_puts(text, WHERE(checker, (uint32_t)taint->address));
    else if (taint->source == TAINT_GLOBAL)
        text_printf(text, "a copy of global address 0x%" PRIx64, taint->address);
    else if (taint->source == TAINT_TMEM || taint->source == TAINT_TMEM_ACCUMULATOR)
        text_printf(text, "TMEM lane %u, column %u", cell.lane, cell.column);
    else
        text_puts(text, taint->source == TAINT_REGISTER ? "a register" : "its accumulator");
    text_puts(text, taint->source == TAINT_UNAWAITED ? ", past its tile, where a copy may still be writing"
                                                     : ", which nothing has written");
}

void poison_reaches_output(struct checker *checker, taint_id id, uint64_t address)
{
    static const char start_from_zero[] =
        "let a tile's first MMA start from zero, with a false scale-d or enable-input-d";
    static const char *const fixes[] = {
        [TAINT_SHARED] = "write it first, padding too: multiplying by zero does not remove a NaN",
        [TAINT_UNAWAITED] = "wait for that copy too, or keep the descriptor within its own tile",
        [TAINT_GLOBAL] =
            "write the padding, or copy only what is valid: with the right extent and pitch, TMA fills the rest with zeros",
        [TAINT_TMEM] =
            "see that something writes these cells first; an MMA with M = 64 fills only 16 lanes of every 32",
        [TAINT_TMEM_ACCUMULATOR] = start_from_zero,
        [TAINT_ACCUMULATOR] = start_from_zero,
        [TAINT_FRAGMENT] = "set the accumulator to zero first, as wmma::fill_fragment does",
        [TAINT_REGISTER] = "give it a value on every path, also where a loop runs no times",
    };
    const struct taint *taint = &checker->taints.items[id];
    struct text what = {0};
    if (findings_count(&checker->poisoned))
        return;
    describe_taint(&what, checker, taint);
    bool drafted =
        draft(checker, taint->source == TAINT_UNAWAITED ? FINDING_MISSING_WAIT : FINDING_UNINITIALISED,
              taint->read_at ? taint->read_at : checker->op->place, "%s, and an output depends on it",
              text_string(&what));
    text_free(&what);
    if (!drafted)
        return;
    if (taint->carried_at)
        note(checker, taint->carried_at, "this brought it into shared memory");
    note(checker, checker->op->place, "%s puts the result at global address 0x%" PRIx64, op_noun(checker->op),
         address);
    help(checker, "%s", fixes[taint->source]);
    hold_back(checker, &checker->poisoned);
}

void poison_register(struct checker *checker, struct watched_warp *warp, const struct row *row,
                     uint32_t lanes, taint_id taint)
{
    struct register_shadow *shadow = lanes && taint ? shadow_of(checker, warp, row) : NULL;
    if (!shadow)
        return;
    shadow->poisoned |= lanes;
    shadow->taint = taint;
    shadow_changed(warp, shadow);
}

/* The bytes of shared memory that one lane's register is loaded from or stored to, in one piece or two. */
static unsigned register_bytes(const struct checker *checker, unsigned lane, unsigned index,
                               uint32_t addresses[2], unsigned *size)
{
    const struct op *op = checker->op;
    const uint32_t *given = checker->lane_addresses;
    if (op->kind != OP_LDMATRIX && op->kind != OP_STMATRIX) {
        *size = type_bytes(op->access.type);
        addresses[0] = given[lane] + index * *size;
        return 1;
    }
    *size = op->matrix.transpose ? 2 : 4;
    for (unsigned half = 0; half < 2; half++)
        addresses[half] = op->matrix.transpose
                              ? given[MATRIX_SIDE * index + 2 * (lane % 4) + half] + 2 * (lane / 4)
                              : given[MATRIX_SIDE * index + lane / 4] + 4 * (lane % 4);
    return op->matrix.shape != MATRIX_8X8 || index >= op->matrix.count ? 0 : 1 + op->matrix.transpose;
}

static void load_from_shared(struct checker *checker, struct row_list results)
{
    for (unsigned index = 0; index < results.count; index++) {
        uint32_t lanes = 0, addresses[2];
        taint_id taint = 0;
        FOR_EACH_LANE (lane, results.rows[index] ? checker->op->lanes : 0) {
            unsigned size, pieces = register_bytes(checker, lane, index, addresses, &size);
            bool is_poison = pieces > 0;
            for (unsigned i = 0; i < pieces; i++)
                is_poison &= !(chunk_at(checker, addresses[i])->written & byte_mask(addresses[i], size));
            if (is_poison && (!taint || (checker->taints.items[taint].may_be_padding &&
                                         !chunk_at(checker, addresses[0])->written)))
                taint = shared_taint(checker, addresses[0], byte_mask(addresses[0], size));
            lanes |= (uint32_t)is_poison << lane;
        }
        poison_register(checker, checker->self, results.rows[index], lanes, taint);
    }
}

/* Compilers copy a structure's padding with it, or fill it from a register that has no value. */
static bool stores_padding(const struct checker *checker, const struct register_shadow *shadow)
{
    const struct access_op *store = &checker->op->access;
    return checker->taints.items[shadow->taint].may_be_padding ||
           (shadow->taint == UNWRITTEN_REGISTER &&
            !(peek_shadow(checker->self, store->values[0])->poisoned & checker->op->lanes));
}

static void store_register(struct checker *checker, unsigned index, const struct register_shadow *shadow)
{
    const struct op *op = checker->op;
    if (op->kind != OP_STMATRIX && op->access.space == SPACE_GLOBAL) {
        unsigned lane = lowest_bit(shadow->poisoned & op->lanes);
        if (!stores_padding(checker, shadow))
            poison_reaches_output(checker, shadow->taint,
                                  op->access.address->lane[lane] +
                                      (uint64_t)index * type_bytes(op->access.type));
        return;
    }
    FOR_EACH_LANE (lane, shadow->poisoned & op->lanes) {
        uint32_t addresses[2];
        unsigned size, pieces = register_bytes(checker, lane, index, addresses, &size);
        for (unsigned i = 0; i < pieces; i++) {
            chunk_at(checker, addresses[i])->written &= (uint16_t)~byte_mask(addresses[i], size);
            chunk_at(checker, addresses[i])->taint = shadow->taint;
        }
    }
}

/* For one register of a tcgen05.ld or st. */
static void move_in_tmem(struct checker *checker, unsigned index, const struct row *row)
{
    const struct tmem_access_op *move = &checker->op->tmem_access;
    unsigned quarter = checker->self->order->warp->index % QUARTERS;
    struct tmem_column *columns = tmem_columns(checker, own_cta(checker)->rank, quarter);
    const struct register_shadow *shadow = peek_shadow(checker->self, row);
    struct tmem_cell start = tmem_decode(move->address);
    uint32_t lanes = 0;
    taint_id taint = 0;
    for (unsigned thread = 0; columns && thread < WARP_LANES; thread++) {
        struct tmem_cell cell = tmem_register_cell(move->shape, thread, index);
        unsigned lane = start.lane % QUARTER_LANES + cell.lane;
        unsigned at =
            start.column + (cell.column << move->halves) + (thread >= WARP_LANES / 2 ? move->split : 0);
        if (checker->op->kind == OP_TMEM_STORE) {
            for (unsigned half = 0; shadow->poisoned >> thread & 1 && half <= move->halves; half++) {
                columns[at + half].written &= ~(1U << lane);
                columns[at + half].taint = shadow->taint;
            }
        } else if (!((columns[at].written | columns[at + move->halves].written) >> lane & 1)) {
            lanes |= 1U << thread;
            taint = taint ? taint : tmem_taint(checker, quarter, &columns[at], at, 1U << lane);
        }
    }
    poison_register(checker, checker->self, row, lanes, taint);
}

taint_id tmem_taint(struct checker *checker, unsigned quarter, const struct tmem_column *column,
                    unsigned index, uint32_t lanes)
{
    if (!(lanes & ~column->written))
        return 0;
    return column->taint
               ? column->taint
               : new_taint(
                     checker, TAINT_TMEM,
                     tmem_address(QUARTER_LANES * quarter + lowest_bit(lanes & ~column->written), index),
                     NULL);
}

void poison_in_tmem(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns)
{
    enum op_kind kind = checker->op->kind;
    if (span->operand != TMEM_DATA) {
        mma_touch_tmem(checker, span, columns);
        return;
    }
    for (unsigned i = 0; i < span->columns; i++) {
        struct tmem_column *column = &columns[span->column + i];
        if (kind == OP_TMEM_LOAD)
            checker->read_poison |= (span->lanes & ~column->written) != 0;
        else if (span->access == ACCESS_UPDATE)
            column->written = column->written >> 1 | (column->written & 1U << (QUARTER_LANES - 1));
        else
            column->written |= span->lanes;
        if (kind == OP_TMEM_COPY && checker->mma)
            copy_poison(checker, span, i, column);
    }
}

void poison_complete(struct checker *checker)
{
    const struct op *op = checker->op;
    bool is_mma = op->kind == OP_WGMMA || op->kind == OP_WARP_MMA;
    struct row_list values = is_mma ? (struct row_list){0} : op_values(op), results = op_results(op);
    for (unsigned i = 0; op->kind == OP_WARP_MMA && i < results.count; i++)
        poison_register(checker, checker->self, results.rows[i], checker->warp_mma.lanes[i],
                        checker->warp_mma.taint);
    if (checker->read_poison && op->kind != OP_TMEM_LOAD && op->kind != OP_ATOMIC)
        load_from_shared(checker, results);
    for (unsigned i = 0; checker->read_poison && op->kind == OP_TMEM_LOAD && i < results.count; i++)
        move_in_tmem(checker, i, results.rows[i]);
    for (unsigned i = 0; i < values.count; i++) {
        const struct register_shadow *shadow = peek_shadow(checker->self, values.rows[i]);
        if (op->kind == OP_STORE && op->access.space != SPACE_GLOBAL && shadow->loaded & op->lanes)
            origins_stored(checker, i, shadow);
        if (shadow->poisoned & op->lanes && op->kind == OP_TMEM_STORE)
            move_in_tmem(checker, i, values.rows[i]);
        else if (shadow->poisoned & op->lanes && op->kind != OP_MOVMATRIX)
            store_register(checker, i, shadow);
    }
    checker->read_poison = false;
}
