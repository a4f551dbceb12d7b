#include "verify/capture/experiment.h"

static bool is_block(const struct experiment *self, const struct cta *cta)
{
    return memcmp(&cta->id, &self->block, sizeof self->block) == 0;
}

/* One block of a pair issues the MMAs of both. */
static bool concerns_block(const struct experiment *self, const struct warp *warp, bool paired)
{
    const struct cta *cta = warp->cta;
    unsigned peer = cta->rank ^ 1;
    return is_block(self, cta) ||
           (paired && peer < cta->cluster->shape->cta_count && is_block(self, &cta->cluster->ctas[peer]));
}

static void count_steps(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct experiment *self = (struct experiment *)observer;
    if (concerns_block(self, warp, true))
        k_counter_see(&self->counter, warp, op);
}

static struct issuer *issuer_of(struct experiment *self, const struct warp *warp, const struct op *op)
{
    const struct issuer wanted = {warp->cta->rank, mma_issuer(warp, op),
                                  .is_warpgroup = op->kind == OP_WGMMA};
    VEC_FOR_EACH (issuer, &self->issuers)
        if (issuer->rank == wanted.rank && issuer->warp == wanted.warp)
            return issuer;
    return VEC_PUSH(&self->issuers, wanted) ? VEC_LAST(&self->issuers) : NULL;
}

static void multiply_as_told(struct experiment *self, struct product *product,
                             const struct mma_arithmetic *arithmetic, struct mma_tile tile)
{
    switch (product->change) {
    case CHANGE_OMIT:
        for (size_t m = 0; !tile.accumulate && m < tile.m; m++)
            memset(mma_d_row(&tile, m), 0, tile.n * sizeof *tile.d);
        return;
    case CHANGE_REPEAT:
        mma_compute(arithmetic, &tile);
        tile.accumulate = true;
        break;
    case CHANGE_BORROW:
        tile.a = product->borrows & BORROWS_A ? product->lender->a : tile.a;
        tile.b = product->borrows & BORROWS_B ? product->lender->b : tile.b;
        break;
    case CHANGE_KEEP_OPERANDS:
        product->a = arena_copy(&self->rerun->arena, tile.a, product->a_bytes, 1);
        product->b = arena_copy(&self->rerun->arena, tile.b, product->b_bytes, 1);
        break;
    case CHANGE_NONE:
        break;
    }
    mma_compute(arithmetic, &tile);
}

static void multiply(void *user, const struct warp *warp, const struct op *op,
                     const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    struct experiment *self = user;
    struct product own = {.place = op->place,
                          .a_bytes = (size_t)tile->m * MMA_K_BYTES,
                          .b_bytes = (size_t)tile->n * MMA_K_BYTES << (tile->b_index != NULL)},
                   *product = &own;
    if (concerns_block(self, warp, op->kind == OP_TCGEN05_MMA && op->tcgen05.form.paired)) {
        struct issuer *issuer = issuer_of(self, warp, op);
        own.position = k_position_of(&self->counter, warp, op);
        self->out_of_memory |= !issuer || (self->is_listing && !VEC_PUSH(&issuer->products, own));
        /* A changed value may have led the kernel another way. */
        struct product *listed =
            issuer && issuer->done < issuer->products.count ? &issuer->products.items[issuer->done++] : &own;
        product = listed->a_bytes == own.a_bytes && listed->b_bytes == own.b_bytes ? listed : &own;
    }
    multiply_as_told(self, product, arithmetic, *tile);
}

bool experiment_run(struct experiment *self)
{
    struct run_options *options = &self->rerun->context->options;
    options->observer = self->is_listing ? &self->observer : NULL;
    options->multiplier = &self->multiplier;
    options->only_block = self->is_alone ? &self->block : NULL;
    bool ended = rerun_launch(self->rerun) == TCEMU_OK;
    options->observer = NULL;
    options->multiplier = NULL;
    options->only_block = NULL;
    VEC_FOR_EACH (issuer, &self->issuers)
        issuer->done = 0;
    FOR_EACH_PRODUCT (issuer, product, self)
        product->change = CHANGE_NONE;
    self->is_listing = false;
    return ended && !self->out_of_memory;
}

bool experiment_begin(struct experiment *self, struct rerun *rerun, tcemu_dim block, bool is_alone)
{
    *self = (struct experiment){{.issue = count_steps}, {multiply, self}, rerun, block, is_alone,
                                .is_listing = true};
    return experiment_run(self);
}

void experiment_end(struct experiment *self)
{
    VEC_FOR_EACH (issuer, &self->issuers)
        VEC_FREE(&issuer->products);
    VEC_FREE(&self->issuers);
}
