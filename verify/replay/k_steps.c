#include "verify/replay/k_steps.h"

static bool adds_to_zeros(const struct wgmma_op *mma)
{
    for (unsigned i = 0; mma->accumulate && i < wgmma_d_registers(&mma->form); i++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            if ((uint32_t)mma->d[i]->lane[lane] != 0)
                return false;
    return true;
}

/* A warpgroup that promotes its sums starts afresh many times in one tile, but stores nothing in between. */
static bool starts_tile(const struct k_issuer *issuer, const struct op *op)
{
    if (issuer->steps == 0)
        return true;
    return op->kind == OP_WGMMA ? issuer->has_stored && adds_to_zeros(&op->wgmma) : !op->tcgen05.accumulate;
}

void k_counter_see(struct k_counter *self, const struct warp *warp, const struct op *op)
{
    struct k_issuer *issuer = &self->issuers[warp->cta->rank][warp->index];
    bool is_mma = op->kind == OP_WGMMA || op->kind == OP_TCGEN05_MMA;
    if (is_mma && issuer->in_step) {
        issuer->latest.mma++;
    } else if (is_mma) {
        uint64_t step = starts_tile(issuer, op) ? 0 : issuer->latest.step + 1;
        *issuer = (struct k_issuer){{issuer->steps, step, 0}, issuer->steps + 1, .in_step = true};
    } else if (op->kind == OP_TCGEN05_COMMIT ||
               (op->kind == OP_COMMIT_GROUP && op->group.kind == GROUP_WGMMA)) {
        issuer->in_step = false;
    } else {
        issuer->has_stored |= op->kind == OP_STORE || op->kind == OP_STMATRIX || op->kind == OP_ATOMIC;
    }
}
