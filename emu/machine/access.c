/* Accesses in which each lane has its own address: loads, stores, atomics, st.async and cp.async. */
#include "base/vector_target.h"
#include "machine/memory.h"

static uint8_t *lane_bytes(struct warp *warp, const struct op *op, unsigned lane, enum access access)
{
    return memory_at(warp, op, 1U << lane, lane_span(&op->access, lane, access));
}

/* Strong accesses to global memory are how clusters talk, so they happen in a fixed order of clusters. */
static void keep_cluster_order(struct warp *warp, const struct op *op)
{
    if (op->access.space == SPACE_GLOBAL && (op->order != ORDER_WEAK || op->kind == OP_ATOMIC))
        cluster_wait_turn(warp->cta->cluster);
}

/* Usually the memory that holds the first lane's bytes holds those of all, and one check does for them.
 * Returns that memory, with no host bytes if it does not. */
__attribute__((always_inline)) static inline struct window
window_of_lanes(struct warp *warp, enum space space, const uint64_t *addresses, uint32_t lanes, unsigned size)
{
    struct window window =
        window_around(warp, (struct span){space, addresses[lowest_bit(lanes)], .size = size});
    const uint64_t last = window.size - size;
    uint64_t outside = 0, bits = 0;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint64_t address =
            lanes == ALL_LANES || lanes >> lane & 1 ? addresses[lane] : addresses[lowest_bit(lanes)];
        outside |= (address - window.address) | (last - (address - window.address));
        bits |= address;
    }
    window.host = outside >> 63 || bits & (size - 1) ? NULL : window.host;
    return window;
}

static bool locate_together(struct warp *warp, const struct op *op, unsigned size, uint8_t **bytes)
{
    const uint64_t *addresses = op->access.address->lane;
    const enum space space = op->access.space;
    const struct window window = op->lanes == ALL_LANES
                                     ? window_of_lanes(warp, space, addresses, ALL_LANES, size)
                                     : window_of_lanes(warp, space, addresses, op->lanes, size);
    FOR_EACH_LANE (lane, window.host ? op->lanes : 0)
        bytes[lane] = window.host + (addresses[lane] - window.address);
    return window.host;
}

/* Finds every lane's bytes. False after a finding. */
static bool locate(struct warp *warp, const struct op *op, enum access access, uint8_t **bytes)
{
    unsigned size = type_bytes(op->access.type) * op->access.count;
    if (op->lanes && locate_together(warp, op, size, bytes)) {
        announce_lanes(warp, op, access);
        return true;
    }
    FOR_EACH_LANE (lane, op->lanes) {
        bytes[lane] = lane_bytes(warp, op, lane, access);
        if (!bytes[lane])
            return false;
    }
    return true;
}

tcemu_status execute_load(struct warp *warp, struct op *op)
{
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    uint8_t *bytes[WARP_LANES];
    keep_cluster_order(warp, op);
    warp->cta->cluster->global_reads += access->space == SPACE_GLOBAL;
    if (!locate(warp, op, ACCESS_READ, bytes))
        return TCEMU_FAULT;
    bool is_plain_word = size == 4 && !type_is_signed(access->type); /* the commonest, in a loop of its own */
    for (unsigned i = 0; i < access->count; i++) {
        struct row *result = access->results[i];
        FOR_EACH_LANE (lane, result && is_plain_word ? op->lanes : 0)
            result->lane[lane] = load_bytes(bytes[lane] + 4 * i, 4);
        FOR_EACH_LANE (lane, result && !is_plain_word ? op->lanes : 0)
            result->lane[lane] = load_element(bytes[lane] + size * i, access->type);
    }
    return TCEMU_OK;
}

/* Most often, the lanes of each half of a warp read one word, or words that lie side by side. */
__attribute__((always_inline)) static inline bool load_coalesced(struct warp *warp, enum space space,
                                                                 const struct row *bases, uint64_t offset,
                                                                 struct row *result)
{
    enum { HALF = WARP_LANES / 2, FOURS = HALF / 4 };
    typedef uint32_t four_words __attribute__((vector_size(16), aligned(4), may_alias));
    const uint64_t mask = space == SPACE_GLOBAL ? UINT64_MAX : UINT32_MAX;
    const bool is_run = (bases->lane[1] - bases->lane[0]) & mask;
    const uint64_t step = is_run ? 4 : 0;
    const uint8_t *starts[2];
    four_lanes astray = {0};
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        const uint64_t first = bases->lane[half * HALF], address = (first + offset) & mask;
        four_lanes expected = first + (is_run ? (four_lanes){0, 4, 8, 12} : (four_lanes){0});
#pragma GCC unroll 4
        for (size_t i = 0; i < FOURS; i++, expected += 4 * step)
            astray |= ((const four_lanes *)bases)[half * FOURS + i] ^ expected;
        starts[half] = address % 4
                           ? NULL
                           : find_span(warp, (struct span){space, address, .size = 4 + (HALF - 1) * step});
    }
    if (!starts[0] || !starts[1] || (astray[0] | astray[1] | astray[2] | astray[3]) & mask)
        return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < WARP_LANES / 4; i++) {
        const uint8_t *start = starts[i / FOURS];
        if (is_run)
            ((four_lanes *)result)[i] =
                __builtin_convertvector(((const four_words *)start)[i % FOURS], four_lanes);
        else
            ((four_lanes *)result)[i] = (four_lanes){0} + load_bytes(start, 4);
    }
    return true;
}

__attribute__((always_inline)) static inline bool load_scattered(struct warp *warp, enum space space,
                                                                 const struct row *bases, uint64_t offset,
                                                                 struct row *result)
{
    const uint64_t mask = space == SPACE_GLOBAL ? UINT64_MAX : UINT32_MAX;
    uint64_t addresses[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        addresses[lane] = (bases->lane[lane] + offset) & mask;
    const struct window window = window_of_lanes(warp, space, addresses, ALL_LANES, 4);
    if (!window.host)
        return false;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        result->lane[lane] = load_bytes(window.host + (addresses[lane] - window.address), 4);
    return true;
}

VECTOR_TARGET bool machine_load_words(struct warp *warp, enum space space, const struct row *bases,
                                      uint64_t offset, struct row *result)
{
    struct cluster *cluster = warp->cta->cluster;
    for (const struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (!observer->ignores_loads)
            return false;
    if (!load_coalesced(warp, space, bases, offset, result) &&
        !load_scattered(warp, space, bases, offset, result))
        return false;
    cluster->global_reads += space == SPACE_GLOBAL;
    return true;
}

/* A store that changes nothing must not count as progress, or a loop that repeats it would never be seen to
 * spin. */
static void put_element(struct cluster *cluster, uint8_t *bytes, unsigned size, uint64_t value)
{
    cluster->changes += load_bytes(bytes, size) != (value & low_mask(8 * size));
    store_bytes(bytes, value, size);
}

tcemu_status execute_store(struct warp *warp, struct op *op)
{
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    uint8_t *bytes[WARP_LANES];
    keep_cluster_order(warp, op);
    if (!locate(warp, op, ACCESS_WRITE, bytes))
        return TCEMU_FAULT;
    FOR_EACH_LANE (lane, op->lanes)
        for (unsigned i = 0; i < access->count; i++)
            put_element(warp->cta->cluster, bytes[lane] + i * size, size, access->values[i]->lane[lane]);
    return TCEMU_OK;
}

static tcemu_status update_lane(struct warp *warp, const struct op *op, unsigned lane)
{
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    uint8_t *bytes = lane_bytes(warp, op, lane, ACCESS_UPDATE);
    if (!bytes)
        return TCEMU_FAULT;

    uint64_t old[MAX_VECTOR] = {0}, width = low_mask(8 * size);
    bool matches = true;
    for (unsigned i = 0; i < access->count; i++) {
        old[i] = load_bytes(bytes + i * size, size);
        if (i < ARRAY_SIZE(access->compare) && access->compare[i])
            matches &= old[i] == (access->compare[i]->lane[lane] & width);
    }
    for (unsigned i = 0; matches && i < access->count; i++) {
        uint64_t operand = access->values[i]->lane[lane] & width;
        /* ISA, atom: only global f32 atomics flush subnormals. */
        uint64_t value = access->space == SPACE_GLOBAL
                             ? reduce_in_l2(access->reduction, access->type, true, old[i], operand)
                             : reduce(access->reduction, access->type, false, old[i], operand);
        put_element(warp->cta->cluster, bytes + i * size, size, value);
    }
    for (unsigned i = 0; i < access->count; i++)
        if (access->results[i])
            access->results[i]->lane[lane] = old[i];
    return TCEMU_OK;
}

tcemu_status execute_atomic(struct warp *warp, struct op *op)
{
    keep_cluster_order(warp, op);
    warp->cta->cluster->global_reads += op->access.space == SPACE_GLOBAL;
    FOR_EACH_LANE (lane, op->lanes)
        if (update_lane(warp, op, lane) != TCEMU_OK)
            return TCEMU_FAULT;
    return TCEMU_OK;
}

tcemu_status execute_store_async(struct warp *warp, struct op *op)
{
    const struct access_op *access = &op->access;
    FOR_EACH_LANE (lane, op->lanes) {
        tcemu_status status = update_lane(warp, op, lane);
        if (status == TCEMU_OK)
            status = mbarrier_deliver(warp, op, (uint32_t)access->mbarrier->lane[lane],
                                      type_bytes(access->type) * access->count);
        if (status != TCEMU_OK)
            return status;
    }
    return TCEMU_OK;
}

tcemu_status execute_cp_async(struct warp *warp, struct op *op)
{
    const struct cp_async_op *copy = &op->cp_async;
    FOR_EACH_LANE (lane, op->lanes) {
        uint32_t read = copy->source_bytes ? (uint32_t)copy->source_bytes->lane[lane] : copy->bytes;
        if (read > copy->bytes)
            return warp_report(warp, 1U << lane, FINDING_INVALID_OPERAND, op->place,
                               "cp.async reads %u bytes but copies only %u", read, copy->bytes);
        const uint8_t *from = NULL;
        if (read) {
            from = memory_at(warp, op, 1U << lane,
                             (struct span){SPACE_GLOBAL, copy->from->lane[lane], read, copy->bytes,
                                           .access = ACCESS_READ});
            if (!from)
                return TCEMU_FAULT;
        }
        uint8_t *to = memory_at(warp, op, 1U << lane,
                                (struct span){SPACE_SHARED, copy->to->lane[lane], copy->bytes, copy->bytes,
                                              .access = ACCESS_WRITE});
        if (!to)
            return TCEMU_FAULT;
        memset(to, 0, copy->bytes);
        if (from)
            memcpy(to, from, read);
    }
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}
