/* clusterlaunchcontrol.try_cancel. Its response is opaque; here it is a block's x, y and z, then a flag. */
#include "machine/memory.h"

tcemu_status execute_try_cancel(struct warp *warp, struct op *op)
{
    const struct cancel_op *cancel = &op->cancel;
    const uint32_t response[] = {cancel->first_block[0], cancel->first_block[1], cancel->first_block[2],
                                 cancel->cancelled};
    struct span span = {SPACE_SHARED, cancel->response, sizeof response, sizeof response,
                        .access = ACCESS_WRITE};
    if (!find_span(warp, span)) {
        report_bad_span(warp, op, op->lanes, span);
        return TCEMU_FAULT;
    }
    span.space = SPACE_CLUSTER;
    uint32_t everyone = (uint32_t)low_mask(warp->cta->cluster->shape->cta_count);
    FOR_EACH_BIT (rank, cancel->multicast ? everyone : 1U << warp->cta->rank) {
        span.address = shared_address(rank, shared_offset(cancel->response));
        uint8_t *to = memory_at(warp, op, op->lanes, span);
        if (!to)
            return TCEMU_FAULT;
        memcpy(to, response, sizeof response);
        if (mbarrier_deliver(warp, op, shared_address(rank, shared_offset(cancel->mbarrier)),
                             sizeof response) != TCEMU_OK)
            return TCEMU_FAULT;
    }
    return TCEMU_OK;
}
