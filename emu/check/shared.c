/* Accesses to shared memory: each is checked against a chunk's history, and then joins it. */
#include <limits.h>

#include "check/checker.h"

static bool is_async_proxy(unsigned kind)
{
    return kind == OP_BULK_COPY || kind == OP_TENSOR_LOAD || kind == OP_TENSOR_STORE || kind == OP_WGMMA ||
           kind == OP_TCGEN05_MMA || kind == OP_TMEM_COPY || kind == OP_TRY_CANCEL;
}

static enum channel channel_of(const struct op *op)
{
    switch (op->kind) {
    case OP_CP_ASYNC:
        return CHANNEL_COPIED;
    case OP_TENSOR_STORE:
        return CHANNEL_BULK_READ;
    case OP_BULK_COPY:
        return op->bulk.to_space == SPACE_GLOBAL ? CHANNEL_BULK_READ : CHANNEL_PHASE;
    case OP_TENSOR_LOAD:
    case OP_STORE_ASYNC:
    case OP_TRY_CANCEL:
        return CHANNEL_PHASE;
    default:
        return CHANNEL_ISSUED;
    }
}

/* Within a warp, a lane is ordered with itself, and lanes that store the same bytes together each stored
 * them. */
static bool is_ordered_lane_by_lane(const struct checker *checker, const struct viewer *viewer,
                                    const struct record *earlier, const struct record *later,
                                    enum channel channel)
{
    FOR_EACH_BIT (byte, earlier->parts & later->parts) {
        struct viewer lanes = order_viewer(viewer->warp, record_lanes_at(later, byte));
        struct record part = *earlier;
        part.lanes = record_lanes_at(earlier, byte);
        if (part.writes && !is_power_of_two(part.lanes) &&
            viewer_knows_of_any(&lanes, &checker->order.warps[part.warp], channel, part.time) &&
            (part.warp != later->warp || !(lanes.lanes & ~part.lanes)))
            continue;
        if (!knows(checker, &lanes, &part, channel))
            return false;
    }
    return true;
}

bool is_ordered(const struct checker *checker, const struct viewer *viewer, const struct record *earlier,
                const struct record *later, enum channel channel)
{
    return knows(checker, viewer, earlier, channel) ||
           (channel != CHANNEL_PHASE && is_ordered_lane_by_lane(checker, viewer, earlier, later, channel));
}

/* Compilers have every warp store what they all hold. */
static bool stores_the_same(const struct checker *checker, const struct piece *piece,
                            const struct record *earlier)
{
    if (!piece || !earlier->writes || !piece->record.writes || earlier->channel != piece->record.channel ||
        earlier->channel == CHANNEL_PHASE)
        return false;
    const uint8_t *now = shared_bytes(checker, piece->address);
    FOR_EACH_BIT (byte, earlier->parts & piece->record.parts)
        if (now[byte] != piece->before[byte])
            return false;
    return true;
}

static bool conflicts(const struct record *earlier, const struct record *later)
{
    return earlier->parts & later->parts && (earlier->writes || later->writes) &&
           !(earlier->is_strong && later->is_strong) &&
           !(earlier->warp == later->warp && earlier->time == later->time &&
             earlier->channel == later->channel && later->channel != CHANNEL_PHASE);
}

static void check_history(struct checker *checker, const struct viewer *viewer, uint32_t address,
                          const struct record *later, struct piece *piece)
{
    const struct history *history = chunk_at(checker, address)->history;
    for (size_t newest_first = history ? history->count : 0; newest_first-- > 0;) {
        const struct record *earlier = &history->records[newest_first];
        if (!conflicts(earlier, later) ||
            (earlier->is_duplicate && !later->writes && later->channel == CHANNEL_ISSUED))
            continue;
        if (is_ordered(checker, viewer, earlier, later, (enum channel)earlier->channel)) {
            if (is_async_proxy(later->kind) && earlier->channel <= CHANNEL_COPIED)
                check_proxies(checker, viewer, address, earlier, later);
        } else if (stores_the_same(checker, piece, earlier)) {
            piece->record.is_duplicate = true;
        } else {
            report_race(checker, viewer, WHERE(checker, address + lowest_bit(earlier->parts & later->parts)),
                        history, earlier, later);
        }
    }
}

void shared_check(struct checker *checker, const struct viewer *viewer, uint32_t address,
                  const struct record *record)
{
    check_history(checker, viewer, address, record, NULL);
}

static void add_record(struct checker *checker, uint32_t address, const struct record *record)
{
    struct chunk *chunk = chunk_at(checker, address);
    have_memory(checker, history_add(&checker->histories, &chunk->history, record));
    if (record->writes && chunk->has_barrier)
        mbarrier_overwritten(checker, address, record->parts);
}

/* Lanes that access a chunk one after the other, or all the same bytes of it, share a record. */
static bool extend_piece(struct piece *piece, uint32_t address, uint32_t lanes, uint16_t bytes)
{
    struct record *record = &piece->record;
    bool is_first = is_power_of_two(record->lanes);
    if (piece->address != address || lanes <= record->lanes || !is_power_of_two(lanes))
        return false;
    if (bytes == record->parts && !record->lane_bytes) {
        record->lanes |= lanes;
        return true;
    }
    unsigned size = count_bits(bytes), had = count_bits(record->parts);
    if (lowest_bit(bytes) != lowest_bit(record->parts) + had || size != (is_first ? had : record->lane_bytes))
        return false;
    record->first_byte = (uint8_t)lowest_bit(record->parts);
    record->lane_bytes = (uint8_t)size;
    record->lanes |= lanes;
    record->parts |= bytes;
    return true;
}

static void add_piece(struct checker *checker, uint32_t address, uint32_t lanes, uint16_t bytes,
                      enum access access)
{
    const struct op *op = checker->op;
    struct chunk *chunk = chunk_at(checker, address);
    checker->read_poison |= access != ACCESS_WRITE && bytes & ~chunk->written;
    if (access != ACCESS_READ) {
        if (op->kind != OP_ATOMIC || op->access.reduction == REDUCE_NONE)
            chunk->written |= bytes;
        else if (!chunk->taint)
            chunk->taint = shared_taint(checker, address, bytes);
        origins_overwritten(checker, address, bytes);
    }
    if (checker->pieces.count && extend_piece(VEC_LAST(&checker->pieces), address, lanes, bytes))
        return;
    if (!have_memory(checker, VEC_RESERVE(&checker->pieces, checker->pieces.count + 1)))
        return;
    struct piece *piece = &checker->pieces.items[checker->pieces.count++];
    piece->address = address;
    piece->record = current_record(checker, channel_of(op), access != ACCESS_READ);
    piece->record.lanes = op->kind == OP_LDMATRIX || op->kind == OP_STMATRIX ? op->lanes : lanes;
    piece->record.parts = bytes;
    piece->record.is_strong = op->kind == OP_LOAD || op->kind == OP_STORE ? op->order != ORDER_WEAK
                              : op->kind == OP_STORE_ASYNC
                                  ? op->access.reduction != REDUCE_NONE
                                  : access == ACCESS_UPDATE && op->kind != OP_TENSORMAP_REPLACE;
    memcpy(piece->before, shared_bytes(checker, address), CHUNK_BYTES);
    if (piece->record.channel == CHANNEL_PHASE) {
        struct viewer viewer = order_viewer(checker->self->order, lanes);
        shared_check(checker, &viewer, address, &piece->record);
    }
}

void shared_touch(struct checker *checker, uint32_t lanes, const struct span *span)
{
    uint32_t address = (uint32_t)span->address, end = address + (uint32_t)span->size;
    if (shared_rank(address) != own_cta(checker)->rank)
        visit_peer(checker, shared_rank(address), span->is_mbarrier);
    if (span->is_mbarrier) {
        mbarrier_touched(checker, address);
        return;
    }
    checker->lane_addresses[lowest_bit(lanes)] = address;
    for (uint32_t at = address; at < end; at = (at | (CHUNK_BYTES - 1)) + 1)
        add_piece(checker, at & ~(CHUNK_BYTES - 1U), lanes, byte_mask(at, end - at), span->access);
    origins_copied(checker, lanes, span);
}

/* Room for that many more of `box_chunks`. NULL when out of memory. */
static uint32_t *more_box_chunks(struct checker *checker, size_t count)
{
    if (!have_memory(checker, VEC_RESERVE(&checker->box_chunks, checker->box_chunks.count + count)))
        return NULL;
    checker->box_chunks.count += count;
    return checker->box_chunks.items + checker->box_chunks.count - count;
}

/* They are in one block. Padding that a load leaves alone is nobody's to read, so it counts as written too.
 */
static void load_chunks(struct checker *checker, const uint32_t *addresses, size_t count)
{
    struct chunk *chunks = checker->ctas[shared_rank(addresses[0])].chunks;
    for (size_t i = 0; i < count; i++) {
        struct chunk *chunk = &chunks[shared_offset(addresses[i]) / CHUNK_BYTES];
        if (history_is_new_to(chunk->history, checker->operations)) {
            struct viewer viewer = current_viewer(checker);
            struct record write = current_record(checker, CHANNEL_PHASE, true);
            write.parts = UINT16_MAX;
            shared_check(checker, &viewer, addresses[i], &write);
        }
        chunk->written = UINT16_MAX;
    }
}

void shared_touch_plain_box(struct checker *checker, const struct plain_box *box)
{
    const struct tensor_map map = *box->first.map; /* a copy, which no store can change */
    const size_t count = plain_box_chunks(box);
    global_touch_plain_box(checker, box);
    FOR_EACH_BIT (rank, box->ranks) {
        const uint32_t tile = shared_address(rank, box->tile);
        uint32_t *addresses = more_box_chunks(checker, count);
        if (!addresses)
            return;
        if (rank != own_cta(checker)->rank)
            visit_peer(checker, rank, false);
        for (uint32_t i = 0; i < count; i++)
            addresses[i] = box_swizzle(&map, tile + i * CHUNK_BYTES);
        load_chunks(checker, addresses, count);
    }
    origins_plain_box_loaded(checker, box);
}

void shared_touch_box(struct checker *checker, const struct box_row *row)
{
    if (shared_rank(row->shared[0]) != own_cta(checker)->rank)
        visit_peer(checker, shared_rank(row->shared[0]), false);
    if (checker->op->kind == OP_TENSOR_LOAD) {
        uint32_t *addresses = more_box_chunks(checker, row->chunks);
        if (addresses)
            load_chunks(checker, memcpy(addresses, row->shared, row->chunks * sizeof *addresses),
                        row->chunks);
        origins_box_loaded(checker, row);
        return;
    }
    origins_box_stored(checker, row);
    for (unsigned i = 0; i < row->chunks; i++) {
        taint_id taint = shared_taint(checker, row->shared[i], byte_mask(0, box_bytes_inside(row, i)));
        if (taint)
            poison_reaches_output(checker, taint, row->start + (uint64_t)i * row->chunk_bytes);
        add_piece(checker, row->shared[i], checker->op->lanes, UINT16_MAX, ACCESS_READ);
    }
}

static void box_signalled(struct checker *checker, const struct watched_barrier *barrier)
{
    struct addition write = {.record = current_record(checker, CHANNEL_PHASE, true)};
    const unsigned rank = shared_rank(checker->box_chunks.items[0]);
    struct chunk *chunks = checker->ctas[rank].chunks;
    size_t kept = 0;
    write.record.parts = UINT16_MAX;
    write.record.barrier = barrier->index;
    write.record.time = barrier->base + barrier->phases + 1;
    VEC_FOR_EACH (address, &checker->box_chunks) {
        if (shared_rank(*address) != rank) {
            checker->box_chunks.items[kept++] = *address;
            continue;
        }
        struct chunk *chunk = &chunks[shared_offset(*address) / CHUNK_BYTES];
        if (!history_add_alike(&checker->histories, &chunk->history, &write))
            have_memory(checker, false);
        if (chunk->has_barrier)
            mbarrier_overwritten(checker, *address, UINT16_MAX);
    }
    checker->box_chunks.count = kept;
}

/* A multicast signals for one destination after another. */
void shared_signalled(struct checker *checker, const struct watched_barrier *barrier)
{
    unsigned rank = UINT_MAX;
    size_t kept = 0;
    if (checker->box_chunks.count)
        box_signalled(checker, barrier);
    VEC_FOR_EACH (piece, &checker->pieces)
        if (piece->record.writes)
            rank = MIN(rank, shared_rank(piece->address));
    VEC_FOR_EACH (piece, &checker->pieces) {
        if (piece->record.writes && shared_rank(piece->address) != rank) {
            checker->pieces.items[kept++] = *piece;
            continue;
        }
        piece->record.barrier = barrier->index;
        piece->record.time = barrier->base + barrier->phases + 1;
        add_record(checker, piece->address, &piece->record);
    }
    checker->pieces.count = kept;
}

void shared_complete(struct checker *checker)
{
    uint64_t flags = 0;
    VEC_FOR_EACH (piece, &checker->pieces) {
        struct record *record = &piece->record;
        if (record->channel == CHANNEL_PHASE)
            continue;
        struct viewer viewer = order_viewer(&checker->order.warps[record->warp], record->lanes);
        check_history(checker, &viewer, piece->address, record, piece);
        if (chunk_at(checker, piece->address)->off_period && record->channel == CHANNEL_ISSUED) {
            const struct origin *origin = chunk_origin(checker, piece->address);
            report_off_period(checker, piece->address, origin->place, record->place, origin->swizzle_bytes);
        }
        add_record(checker, piece->address, record);
        FOR_EACH_BIT (byte, record->is_strong ? record->parts : 0)
            flags |= flag_bit(piece->address + byte);
    }
    checker->pieces.count = 0;
    if (flags)
        sync_flags(checker, flags, checker->op->kind != OP_STORE, checker->op->kind != OP_LOAD);
}
