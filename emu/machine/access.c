/* Accesses in which each lane has its own address: loads, stores, atomics, st.async and cp.async. */
#include "machine/memory.h"

static uint8_t *lane_bytes(struct warp *warp, const struct op *op, unsigned lane, unsigned size,
                           enum access access)
{
    struct span span = {op->access.space, op->access.address->lane[lane], size, size, access};
    return memory_at(warp, op, 1U << lane, span);
}

/* Strong accesses to global memory are how clusters talk, so they happen in a fixed order of clusters. */
static void keep_cluster_order(struct warp *warp, const struct op *op)
{
    if (op->access.space == SPACE_GLOBAL && (op->order != ORDER_WEAK || op->kind == OP_ATOMIC))
        cluster_wait_turn(warp->cta->cluster);
}

static inline __attribute__((always_inline)) void load_elements(const struct op *op, uint8_t *const *bytes,
                                                                unsigned size)
{
    const struct access_op *access = &op->access;
    uint64_t sign = type_is_signed(access->type) ? UINT64_C(1) << (8 * size - 1) : 0;
    for (unsigned i = 0; i < access->count; i++) {
        struct row *result = access->results[i];
        FOR_EACH_LANE (lane, result ? op->lanes : 0)
            result->lane[lane] = (load_bytes(bytes[lane] + i * size, size) ^ sign) - sign;
    }
}

tcemu_status execute_load(struct warp *warp, struct op *op)
{
    unsigned size = type_bytes(op->access.type);
    uint8_t *bytes[WARP_LANES];
    keep_cluster_order(warp, op);
    warp->cta->cluster->global_reads += op->access.space == SPACE_GLOBAL;
    FOR_EACH_LANE (lane, op->lanes) {
        bytes[lane] = lane_bytes(warp, op, lane, size * op->access.count, ACCESS_READ);
        if (!bytes[lane])
            return TCEMU_FAULT;
    }
    if (size == 4)
        load_elements(op, bytes, 4);
    else
        load_elements(op, bytes, size);
    return TCEMU_OK;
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
    keep_cluster_order(warp, op);
    FOR_EACH_LANE (lane, op->lanes) {
        uint8_t *bytes = lane_bytes(warp, op, lane, size * access->count, ACCESS_WRITE);
        if (!bytes)
            return TCEMU_FAULT;
        for (unsigned i = 0; i < access->count; i++)
            put_element(warp->cta->cluster, bytes + i * size, size, access->values[i]->lane[lane]);
    }
    return TCEMU_OK;
}

static tcemu_status update_lane(struct warp *warp, const struct op *op, unsigned lane)
{
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    uint8_t *bytes = lane_bytes(warp, op, lane, size * access->count, ACCESS_UPDATE);
    if (!bytes)
        return TCEMU_FAULT;

    uint64_t old[MAX_VECTOR] = {0}, width = low_mask(8 * size);
    bool matches = true;
    for (unsigned i = 0; i < access->count; i++) {
        old[i] = load_bytes(bytes + i * size, size);
        if (i < ARRAY_SIZE(access->compare) && access->compare[i])
            matches &= old[i] == (access->compare[i]->lane[lane] & width);
    }
    bool flush = access->space == SPACE_GLOBAL; /* ISA, atom: only global f32 atomics flush subnormals */
    for (unsigned i = 0; matches && i < access->count; i++)
        put_element(
            warp->cta->cluster, bytes + i * size, size,
            reduce(access->reduction, access->type, flush, old[i], access->values[i]->lane[lane] & width));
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
            from = memory_at(
                warp, op, 1U << lane,
                (struct span){SPACE_GLOBAL, copy->from->lane[lane], read, copy->bytes, ACCESS_READ});
            if (!from)
                return TCEMU_FAULT;
        }
        uint8_t *to = memory_at(
            warp, op, 1U << lane,
            (struct span){SPACE_SHARED, copy->to->lane[lane], copy->bytes, copy->bytes, ACCESS_WRITE});
        if (!to)
            return TCEMU_FAULT;
        memset(to, 0, copy->bytes);
        if (from)
            memcpy(to, from, read);
    }
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}
