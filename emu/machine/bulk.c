/* cp.async.bulk, cp.reduce.async.bulk and st.bulk: runs of bytes, with no tensor map. */
#include "desc/swizzle.h"
#include "machine/memory.h"

void reduce_bytes(uint8_t *to, const uint8_t *from, size_t bytes, enum reduction reduction, enum type type,
                  bool flush)
{
    if (reduction == REDUCE_NONE) {
        memmove(to, from, bytes);
        return;
    }
    unsigned size = type_bytes(type);
    for (size_t i = 0; i < bytes; i += size)
        store_bytes(
            to + i,
            reduce_in_l2(reduction, type, flush, load_bytes(to + i, size), load_bytes(from + i, size)), size);
}

tcemu_status copy_destinations(struct warp *warp, const struct op *op, enum space space, uint32_t address,
                               uint16_t multicast, uint32_t *ranks)
{
    unsigned cta_count = warp->cta->cluster->shape->cta_count;
    if (multicast >> cta_count)
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "the multicast mask 0x%x names rank %u in a cluster of %u", multicast,
                           cta_count + lowest_bit((uint32_t)multicast >> cta_count), cta_count);
    const struct cta *cta = multicast ? warp->cta : addressed_cta(warp, space, address);
    if (!cta) {
        report_bad_span(warp, op, op->lanes,
                        (struct span){space, address, CHUNK_BYTES, 1, .access = ACCESS_WRITE});
        return TCEMU_FAULT;
    }
    *ranks = multicast ? multicast : 1U << cta->rank;
    return TCEMU_OK;
}

tcemu_status check_signal(struct warp *warp, const struct op *op, uint32_t destination, uint32_t mbarrier)
{
    if (shared_rank(mbarrier) == shared_rank(destination))
        return TCEMU_OK;
    tcemu_status status =
        warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                    "a copy to rank %u names an mbarrier in rank %u; both must be in one block",
                    shared_rank(destination), shared_rank(mbarrier));
    report_help(&warp->cta->cluster->findings, "use mapa on the mbarrier's address too");
    return status;
}

static void copy_masked(uint8_t *to, const uint8_t *from, size_t bytes, uint16_t skipped)
{
    for (size_t i = 0; i < bytes; i++)
        if (!(skipped >> i % CHUNK_BYTES & 1))
            to[i] = from[i];
}

static tcemu_status move(struct warp *warp, const struct op *op, enum space to_space, uint64_t to_address)
{
    const struct bulk_op *bulk = &op->bulk;
    enum access access =
        bulk->reduction == REDUCE_NONE && !bulk->skipped_bytes ? ACCESS_WRITE : ACCESS_UPDATE;
    const uint8_t *from = memory_at(
        warp, op, op->lanes,
        (struct span){bulk->from_space, bulk->from, bulk->bytes, CHUNK_BYTES, .access = ACCESS_READ});
    uint8_t *to =
        from ? memory_at(warp, op, op->lanes,
                         (struct span){to_space, to_address, bulk->bytes, CHUNK_BYTES, .access = access})
             : NULL;
    if (!to)
        return TCEMU_FAULT;
    if (bulk->skipped_bytes)
        copy_masked(to, from, bulk->bytes, bulk->skipped_bytes);
    else /* measured: add.f32 keeps subnormals, although the ISA says that it flushes them */
        reduce_bytes(to, from, bulk->bytes, bulk->reduction, bulk->type, false);
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}

static tcemu_status copy_to_shared(struct warp *warp, const struct op *op)
{
    const struct bulk_op *bulk = &op->bulk;
    uint32_t ranks = 0;
    tcemu_status status =
        copy_destinations(warp, op, bulk->to_space, (uint32_t)bulk->to, bulk->multicast, &ranks);
    if (status == TCEMU_OK && !bulk->multicast)
        status = check_signal(warp, op, (uint32_t)bulk->to, bulk->mbarrier);
    FOR_EACH_BIT (rank, ranks) {
        if (status == TCEMU_OK)
            status = move(warp, op, SPACE_CLUSTER, shared_address(rank, shared_offset((uint32_t)bulk->to)));
        if (status == TCEMU_OK)
            status =
                mbarrier_deliver(warp, op, shared_address(rank, shared_offset(bulk->mbarrier)), bulk->bytes);
    }
    return status;
}

tcemu_status execute_bulk_copy(struct warp *warp, struct op *op)
{
    const struct bulk_op *bulk = &op->bulk;
    if (bulk->bytes % CHUNK_BYTES != 0)
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "a bulk copy moves a multiple of 16 bytes, not %u", bulk->bytes);
    if (bulk->to_space == SPACE_GLOBAL && bulk->reduction != REDUCE_NONE)
        cluster_wait_turn(warp->cta->cluster);
    tcemu_status status = TCEMU_OK;
    for (unsigned i = 0; bulk->bytes && i < count_bits(op->lanes) && status == TCEMU_OK; i++)
        status = bulk->to_space == SPACE_GLOBAL ? move(warp, op, SPACE_GLOBAL, bulk->to)
                                                : copy_to_shared(warp, op);
    return status;
}

tcemu_status execute_bulk_clear(struct warp *warp, struct op *op)
{
    enum { UNIT = 8 };
    const struct bulk_op *bulk = &op->bulk;
    if (bulk->bytes % UNIT != 0)
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "st.bulk clears a multiple of 8 bytes, not %u", bulk->bytes);
    if (bulk->bytes == 0)
        return TCEMU_OK;
    uint8_t *to = memory_at(warp, op, op->lanes,
                            (struct span){SPACE_SHARED, bulk->to, bulk->bytes, 1, .access = ACCESS_WRITE});
    if (!to)
        return TCEMU_FAULT;
    if (bulk->to % UNIT != 0)
        warp_assume(warp, op, "st.bulk may start at an address that is not a multiple of 8");
    memset(to, 0, bulk->bytes);
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}
