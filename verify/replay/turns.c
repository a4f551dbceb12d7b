#include "verify/replay/turns.h"

struct turn {
    struct taker {
        const struct place *statement;
        uint32_t cta, warp;
    } taker;
    uint32_t lanes_before;
};

bool takes_turn(const struct op *op)
{
    return op->kind == OP_ATOMIC ||
           ((op->kind == OP_LOAD || op->kind == OP_STORE) && op->order != ORDER_WEAK);
}

static void on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct turns *self = (struct turns *)observer;
    if (!takes_turn(op))
        return;
    struct turn *turn =
        arena_copy(&self->arena, &(struct turn){{op->place, warp->cta->rank, warp->index}, self->lanes}, 1,
                   sizeof *turn);
    self->out_of_memory |= !turn || !map_put(&self->turn_of, &turn->taker, sizeof turn->taker, turn);
    self->lanes += count_bits(op->lanes);
}

void turns_watch(struct turns *self, struct replay *replay)
{
    self->observer = (struct observer){.issue = on_issue, .next = replay->cluster->observers};
    replay->cluster->observers = &self->observer;
}

uint32_t turns_before(const struct turns *self, const struct step *step, unsigned cta, unsigned warp)
{
    const struct taker taker = {&step->place, cta, warp};
    const struct turn *turn = map_get(&self->turn_of, &taker, sizeof taker);
    return turn ? turn->lanes_before : 0;
}

void turns_free(struct turns *self)
{
    map_free(&self->turn_of);
    arena_free(&self->arena);
}
