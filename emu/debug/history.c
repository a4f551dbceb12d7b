#include "debug/history.h"

#include "machine/describe.h"

static const struct spot nowhere = {0};

static void add(struct history *history, struct event event)
{
    history->out_of_memory |= !VEC_PUSH(&history->events, event);
}

static bool combines(const struct op *op)
{
    return op->kind == OP_TENSOR_STORE  ? op->tensor.reduction != REDUCE_NONE
           : op->kind == OP_BULK_COPY   ? op->bulk.reduction != REDUCE_NONE || op->bulk.skipped_bytes
           : op->kind <= OP_STORE_ASYNC ? op->access.reduction != REDUCE_NONE
                                        : false;
}

static void add_copy(struct history *history, const struct op *op, struct spot to, struct spot from,
                     uint64_t size)
{
    if (to.store && size)
        add(history, (struct event){op_noun(op), op->place, NULL, to, from, size, combines(op)});
}

static void add_exchange(struct history *history, const struct op *op, bool loads, struct spot near,
                         struct spot far, uint64_t size)
{
    add_copy(history, op, loads ? near : far, loads ? far : near, size);
}

static void add_access(struct history *history, const struct op *op)
{
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    FOR_EACH_LANE (lane, op->lanes) {
        for (unsigned i = 0; i < access->count; i++) {
            struct spot memory = memory_spot(access->space, access->address->lane[lane] + (size_t)i * size);
            add_copy(history, op, register_spot(history->replay, access->results[i], lane), memory, size);
            if (op->kind != OP_LOAD)
                add_copy(history, op, memory, register_spot(history->replay, access->values[i], lane), size);
        }
    }
}

/* Only 8x8 matrices between memory and registers are followed. */
static void add_matrices(struct history *history, const struct op *op)
{
    const struct matrix_op *move = &op->matrix;
    bool is_followed = move->shape == MATRIX_8X8 && op->kind != OP_MOVMATRIX, loads = op->kind != OP_STMATRIX;
    for (unsigned i = 0; i < ARRAY_SIZE(move->results); i++) {
        const struct row *row = loads ? move->results[i] : move->values[i];
        for (unsigned half = 0; row && half < 2 * WARP_LANES; half++) {
            unsigned line = move->transpose ? half % 8 : half / 8,
                     along = move->transpose ? half / 8 : half % 8;
            add_exchange(
                history, op, loads, spot_after(register_spot(history->replay, row, half / 2), half % 2 * 16),
                is_followed ? memory_spot(SPACE_SHARED, move->address->lane[8 * i + line] + 2UL * along)
                            : nowhere,
                2);
        }
    }
}

static void add_tmem_access(struct history *history, const struct warp *warp, const struct op *op)
{
    const struct tmem_access_op *move = &op->tmem_access;
    struct tmem_cell start = tmem_decode(move->address);
    unsigned first_lane = warp->index % QUARTERS * QUARTER_LANES + start.lane % QUARTER_LANES;
    for (unsigned i = 0; i < move->repeats * tmem_shape_registers(move->shape); i++) {
        FOR_EACH_LANE (thread, ALL_LANES) {
            struct tmem_cell cell = tmem_register_cell(move->shape, thread, i);
            unsigned column = start.column + (cell.column << move->halves) +
                              (move->shape == SHAPE_16X32BX2 && thread >= WARP_LANES / 2 ? move->split : 0);
            for (unsigned half = 0; half <= move->halves; half++)
                add_exchange(
                    history, op, op->kind == OP_TMEM_LOAD,
                    spot_after(register_spot(history->replay, move->registers[i], thread), 16 * half),
                    tmem_spot(warp->cta->rank, first_lane + cell.lane, column + half), 4 >> move->halves);
        }
    }
}

static void add_product(struct history *history, const struct warp *warp, const struct op *op)
{
    struct product *product = arena_alloc(&history->arena, 1, sizeof *product);
    history->out_of_memory |= !product;
    if (product && product_of(history->replay, warp, op, product))
        add(history, (struct event){op_noun(op), op->place, .product = product});
}

static void on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct history *history = (struct history *)observer;
    history->source = (struct span){0};
    if (op->kind <= OP_STORE_ASYNC)
        add_access(history, op);
    else if (op->kind == OP_TMEM_LOAD || op->kind == OP_TMEM_STORE)
        add_tmem_access(history, warp, op);
}

static void on_complete(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct history *history = (struct history *)observer;
    if (op->kind >= OP_LDMATRIX && op->kind <= OP_MOVMATRIX)
        add_matrices(history, op);
    else if (op->kind == OP_WGMMA || op->kind == OP_TCGEN05_MMA)
        add_product(history, warp, op);
}

/* A plain copy reads its source and then writes. Whatever else is written has no source that is followed. */
static void on_touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                     const struct span *span)
{
    struct history *history = (struct history *)observer;
    struct spot to = memory_spot(span->space, span->address);
    (void)warp;
    (void)lanes;
    if (span->access == ACCESS_READ) {
        history->source = *span;
    } else if (op->kind > OP_STORE_ASYNC && op->kind != OP_TENSOR_STORE && !span->is_mbarrier) {
        if (history->source.size < span->size)
            add_copy(history, op, to, nowhere, span->size);
        add_copy(history, op, to, memory_spot(history->source.space, history->source.address),
                 history->source.size);
        history->source.size = 0;
    }
}

static void on_touch_box(struct observer *observer, const struct warp *warp, const struct op *op,
                         const struct box_row *row)
{
    struct history *history = (struct history *)observer;
    const bool loads = op->kind == OP_TENSOR_LOAD;
    (void)warp;
    for (unsigned i = 0; i < row->chunks; i++) {
        struct spot tile = memory_spot(SPACE_CLUSTER, row->shared[i]),
                    tensor = memory_spot(SPACE_GLOBAL, row->start + (uint64_t)i * row->chunk_bytes);
        unsigned inside = box_bytes_inside(row, i);
        if (loads && inside < row->chunk_bytes)
            add(history, (struct event){"TMA's fill", op->place, .to = tile, .size = row->chunk_bytes});
        if (row->map->flip || (row->map->padded && !loads)) /* the bytes do not keep their order */
            add_copy(history, op, loads ? tile : tensor, nowhere, inside);
        else
            add_exchange(history, op, loads, tile, tensor, inside);
    }
}

static void on_touch_tmem(struct observer *observer, const struct warp *warp, const struct op *op,
                          const struct tmem_span *span)
{
    struct history *history = (struct history *)observer;
    struct product copy;
    if (span->operand != TMEM_DATA || op->kind == OP_TMEM_LOAD || op->kind == OP_TMEM_STORE)
        return;
    bool is_followed = op->kind == OP_TMEM_COPY && !op->tmem_copy.padded_bits &&
                       product_of(history->replay, warp, op, &copy);
    copy.first_rank = span->rank;
    FOR_EACH_LANE (lane, span->lanes) {
        struct spot to = tmem_spot(span->rank, span->quarter * QUARTER_LANES + lane, span->column);
        for (unsigned byte = 0; byte < 4 * span->columns; byte += CHUNK_BYTES) {
            struct spot from = nowhere;
            if (is_followed)
                from = product_element(&copy, MATRIX_A,
                                       tmem_copy_shapes[op->tmem_copy.shape].first_rows[span->quarter] +
                                           lane - lowest_bit(span->lanes),
                                       byte);
            add_copy(history, op, spot_after(to, 8UL * byte), from, CHUNK_BYTES);
        }
    }
}

/* The machine does not see `set` and `write`. */
static void add_statement(struct history *history, const struct player *player)
{
    const struct step *step = player_step(history->replay, player);
    struct evaluation thread = {.cta = player->warp->cta->rank, .warp = player->warp->index};
    if (!step || (step->kind != STEP_SET && step->kind != STEP_WRITE))
        return;
    uint32_t lanes = step_lanes(step, &thread) & player->warp->alive;
    if (step->kind == STEP_WRITE && lanes)
        add(history, (struct event){"`write`", &step->place, .size = step->data.size,
                                    .to = memory_spot(SPACE_GLOBAL, expr_evaluate(step->address, &thread))});
    for (unsigned i = 0; step->kind == STEP_SET && i < step->count; i++) {
        const struct row *row = &player->binding.registers[step->array->first + step->first + i];
        FOR_EACH_LANE (lane, lanes == ALL_LANES ? 1 : lanes)
            add(history,
                (struct event){"`set`", &step->place, .to = register_spot(history->replay, row, lane),
                               .size = lanes == ALL_LANES ? sizeof *row : sizeof *row->lane});
    }
}

tcemu_status history_of(const struct replay *replay, struct history *history, struct findings *findings)
{
    *history = (struct history){.observer = {on_issue, on_complete, on_touch, .touch_box = on_touch_box,
                                             .touch_tmem = on_touch_tmem}};
    tcemu_status status = replay_create(replay->trace, findings, &history->replay);
    if (status != TCEMU_OK)
        return status;
    history->replay->cluster->observers = &history->observer;
    for (replay_start(history->replay, replay->options);
         history->replay->upcoming && history->replay->moves < replay->moves; replay_move(history->replay))
        add_statement(history, history->replay->upcoming);
    return history->out_of_memory ? report_out_of_memory(findings) : TCEMU_OK;
}

void history_free(struct history *history)
{
    replay_destroy(history->replay);
    arena_free(&history->arena);
    VEC_FREE(&history->events);
}

const struct event *history_find(const struct history *history, struct spot spot, const struct event *before)
{
    unsigned m, n;
    for (size_t i = before ? (size_t)(before - history->events.items) : history->events.count; i-- > 0;) {
        const struct event *event = &history->events.items[i];
        if (event->product ? product_writes(event->product, spot, &m, &n)
                           : event->to.store == spot.store && spot.address - event->to.address < event->size)
            return event;
    }
    return NULL;
}
