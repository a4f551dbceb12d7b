/* setmaxnreg. A block owns the registers that it starts with, and an increase blocks until decreases have
 * freed enough of them. The machine does not block it, so this looks for one that the GPU would block for
 * ever. */
#include "check/checker.h"

enum { CHIP_REGISTERS = 65536 };

static struct watched_warp *first_warp(const struct checker *checker, const struct cta *cta)
{
    return watched(checker, cta->warps);
}

static unsigned pool_of(const struct checker *checker, const struct cta *cta)
{
    unsigned start = checker->cluster->shape->thread_registers;
    return start ? start * WARP_LANES * cta->warp_count : CHIP_REGISTERS;
}

static unsigned wanted_in(const struct checker *checker, const struct cta *cta)
{
    unsigned total = 0;
    for (unsigned i = 0; i < cta->warp_count; i++)
        total += WARP_LANES * first_warp(checker, cta)[i].register_limit;
    return total;
}

static void report_shortfall(struct checker *checker, const struct cta *cta, const struct record *increase)
{
    unsigned start = checker->cluster->shape->thread_registers;
    if (!draft(checker, FINDING_REGISTER_BUDGET, increase->place,
               "setmaxnreg.inc waits for ever: the block's warps want %u registers, and it owns %u",
               wanted_in(checker, cta), pool_of(checker, cta)))
        return;
    struct text holdings = {0};
    const struct watched_warp *warps = first_warp(checker, cta);
    for (uint32_t left = (uint32_t)low_mask(cta->warp_count); left;) {
        unsigned limit = warps[lowest_bit(left)].register_limit;
        uint32_t alike = 0;
        FOR_EACH_BIT (i, left)
            alike |= (uint32_t)(warps[i].register_limit == limit) << i;
        text_printf(&holdings, "%s%u for ", holdings.length ? ", " : "", limit);
        describe_set(&holdings, "warp", alike);
        left &= ~alike;
    }
    note(checker, NULL, "each thread has or wants %s", text_string(&holdings));
    text_free(&holdings);
    if (start)
        note(checker, NULL,
             "each starts with %u, the most that the kernel's .maxnreg, .maxntid and .minnctapersm allow",
             start);
    help(checker, "ask for %u fewer in all, or let other warps give up that many more with setmaxnreg.dec",
         wanted_in(checker, cta) - pool_of(checker, cta));
    publish(checker);
}

void check_register_budget(struct checker *checker, const struct cta *cta)
{
    for (unsigned i = 0; i < cta->warp_count; i++)
        if (first_warp(checker, cta)[i].wants_registers.time)
            report_shortfall(checker, cta, &first_warp(checker, cta)[i].wants_registers);
}

void set_register_limit(struct checker *checker)
{
    const struct registers_op *change = &checker->op->registers;
    const struct cta *cta = own_cta(checker);
    struct watched_warp *self = checker->self, *warps = first_warp(checker, cta);
    struct viewer viewer = current_viewer(checker);
    if (self->register_limit && !change->increase && change->count > self->register_limit &&
        draft(checker, FINDING_REGISTER_BUDGET, checker->op->place,
              "setmaxnreg.dec asks for %u registers, but the warp has only %u", change->count,
              self->register_limit))
        publish(checker);
    for (unsigned i = 0; !change->increase && i < cta->warp_count; i++)
        if (warps[i].wants_registers.time &&
            knows(checker, &viewer, &warps[i].wants_registers, CHANNEL_ISSUED))
            report_shortfall(checker, cta, &warps[i].wants_registers);

    self->register_limit = change->count;
    bool fits = wanted_in(checker, cta) <= pool_of(checker, cta);
    if (change->increase && !fits)
        self->wants_registers = current_record(checker, CHANNEL_ISSUED, false);
    for (unsigned i = 0; fits && i < cta->warp_count; i++)
        warps[i].wants_registers.time = 0;
}
