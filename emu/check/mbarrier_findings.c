/* What is said about an mbarrier that breaks one of the rules in mbarriers.c, or that a deadlock waits for.
 */
#include "check/checker.h"

enum { MOST_NOTES = 8 };

/* Appends "warps 0-3 of rank 1" for the warps that did the same as one contribution, and adds up their
 * shares. */
static struct contribution gather_alike(const struct checker *checker, const struct phase *phase,
                                        size_t first, struct text *who)
{
    const struct contribution *list = phase->contributions.items;
    const struct cta *cta = machine_warp(checker, list[first].warp)->cta;
    struct contribution total = {list[first].place, .kind = list[first].kind};
    uint32_t warps = 0;
    for (size_t i = 0; i < phase->contributions.count; i++) {
        if (!same_instruction(list[i].place, total.place) || machine_warp(checker, list[i].warp)->cta != cta)
            continue;
        if (i < first)
            return (struct contribution){0};
        warps |= 1U << machine_warp(checker, list[i].warp)->index;
        total.arrivals += list[i].arrivals;
        total.expected += list[i].expected;
        total.delivered += list[i].delivered;
    }
    describe_set(who, "warp", warps);
    if (checker->cluster->shape->cta_count > 1)
        text_printf(who, " of rank %u", cta->rank);
    return total;
}

void note_contributions(struct checker *checker, struct findings *findings, const struct phase *phase,
                        uint32_t number)
{
    for (size_t i = 0, notes = 0; i < phase->contributions.count && notes < MOST_NOTES; i++) {
        struct text who = {0}, what = {0};
        struct contribution total = gather_alike(checker, phase, i, &who);
        if (total.arrivals)
            text_printf(&what, "%u arrival%s", total.arrivals, plural(total.arrivals));
        if (total.expected)
            text_printf(&what, "%san expect_tx of %u bytes", total.arrivals ? " and " : "", total.expected);
        if (total.delivered)
            text_printf(&what, "%u bytes", total.delivered);
        if (what.length) {
            report_note(findings, total.place, "phase %u gets %s here, from %s", number, text_string(&what),
                        text_string(&who));
            notes++;
        }
        text_free(&who);
        text_free(&what);
    }
}

static bool draft_extra_bytes(struct checker *checker, const struct watched_barrier *barrier)
{
    const struct place *place = checker->op->place;
    uint32_t expected = 0, delivered = 0;
    VEC_FOR_EACH (entry, &barrier->last.contributions) {
        expected += entry->expected;
        place = entry->expected || (entry->arrivals && !expected) ? entry->place : place;
    }
    VEC_FOR_EACH (entry, &barrier->open.contributions)
        delivered += entry->delivered;
    if (!draft(checker, FINDING_MBARRIER_BYTES, place,
               "phase %u of the mbarrier at %s expects %u bytes, but %u more can be delivered to it",
               barrier->phases - 1, WHERE(checker, barrier->address), expected, delivered))
        return false;
    help(checker, "expect the bytes of all the copies that signal this phase, a peer's too: %u or more",
         expected + delivered);
    return true;
}

static bool draft_extra_arrivals(struct checker *checker, const struct watched_barrier *barrier,
                                 bool by_one_instruction)
{
    const struct op *op = checker->op;
    if (by_one_instruction) {
        if (!draft(
                checker, op->kind == OP_TCGEN05_COMMIT ? FINDING_WRONG_THREADS : FINDING_MBARRIER_COUNT,
                op->place,
                "%u lanes of a warp each arrive at the mbarrier at %s, which is more than the phase has left of its %u",
                count_bits(op->lanes), WHERE(checker, barrier->address), barrier->count))
            return false;
        note(checker, barrier->init.place, "it is initialised here");
        help(checker, "let one lane arrive, after __syncwarp(), or count every lane");
        return true;
    }
    if (!draft(checker, FINDING_MBARRIER_COUNT, barrier->init.place,
               "the mbarrier at %s counts %u arrival%s, but more can reach its phase %u",
               WHERE(checker, barrier->address), barrier->count, plural(barrier->count), barrier->phases - 1))
        return false;
    help(checker,
         "count every arrival of a phase, or order those of the next phase after a wait for this one");
    return true;
}

void report_overrun(struct checker *checker, struct watched_barrier *barrier,
                    const struct mbarrier_event *event, bool by_one_instruction)
{
    const struct watched_barrier *awaited = checker->self->awaited;
    const struct waiter *wait = awaited ? find_waiter(awaited, checker->self->index) : NULL;
    if (findings_count(&barrier->overrun))
        return;
    if (wait && wait->is_stale && !by_one_instruction &&
                (wait->phases || barrier->phases > 1 || event->bytes >= 0)
            ? !draft_stale_wait(checker, awaited, wait)
        : event->bytes < 0 ? !draft_extra_bytes(checker, barrier)
                           : !draft_extra_arrivals(checker, barrier, by_one_instruction))
        return;
    if (!by_one_instruction) {
        note_contributions(checker, &checker->draft, &barrier->last, barrier->phases - 1);
        note(checker, checker->op->place,
             "here %s signals %s again, with nothing to order that after the end of phase %u",
             name_lanes(checker, checker->self->index, checker->op->lanes).text,
             WHERE(checker, barrier->address), barrier->phases - 1);
    }
    hold_back(checker, &barrier->overrun);
}

static void help_parity(struct checker *checker, bool is_first)
{
    help(
        checker,
        is_first
            ? "a wait for data starts with parity 0; only one for a buffer that is free at first starts with 1"
            : "flip the parity each time this warp comes round to the same mbarrier, and keep it from tile to tile");
}

bool draft_stale_wait(struct checker *checker, const struct watched_barrier *barrier,
                      const struct waiter *waiter)
{
    struct text passed = {0};
    if (waiter->phases)
        text_printf(&passed, "on phase %u, which it has waited for before", waiter->phases - 1);
    else
        text_puts(&passed, "at once, since no phase has completed");
    bool drafted = draft(checker, FINDING_MBARRIER_PARITY, waiter->place,
                         "%s needs phase %u of the mbarrier at %s, but its wait for parity %u passes %s",
                         name_lanes(checker, waiter->warp, ALL_LANES).text, waiter->phases,
                         WHERE(checker, barrier->address), (waiter->phases + 1) % 2, text_string(&passed));
    text_free(&passed);
    if (drafted)
        help_parity(checker, waiter->phases == 0 && !waiter->is_repeat);
    return drafted;
}

/* The wait is for `target` phases, and could as well have passed when there were two fewer. */
void report_unsure_wait(struct checker *checker, struct watched_barrier *barrier, uint32_t target)
{
    const struct waiter *before = find_waiter(barrier, checker->self->index);
    const struct waiter early = {checker->op->place, .phases = target - 2, .warp = checker->self->index};
    if (before ? before->phases == target - 2 : target == 2) {
        if (!draft_stale_wait(checker, barrier, &early))
            return;
        note(checker, NULL, "that is if it comes before the end of phase %u; if after, it waits for phase %u",
             target - 2, target - 1);
    } else {
        if (!draft(
                checker, FINDING_MBARRIER_LAPPED, checker->op->place,
                "this wait on the mbarrier at %s could be for phase %u or for phase %d, which have the same parity",
                WHERE(checker, barrier->address), target - 1, (int)target - 3))
            return;
        note(checker, NULL, "nothing orders the wait of %s after the end of phase %u",
             name_lanes(checker, checker->self->index, checker->op->lanes).text, target - 2);
        help(checker, "let the warp take part in every phase, so that the mbarrier cannot get ahead of it");
    }
    publish(checker);
}

void report_lapped(struct checker *checker, const struct watched_barrier *barrier,
                   const struct waiter *waiter)
{
    if (waiter->is_stale && (waiter->phases || checker->warps[waiter->warp].released.time > waiter->time)
            ? !draft_stale_wait(checker, barrier, waiter)
            : !draft(checker, FINDING_MBARRIER_LAPPED, waiter->place,
                     "the mbarrier at %s can complete phase %u before %s has %s",
                     WHERE(checker, barrier->address), barrier->phases,
                     name_lanes(checker, waiter->warp, ALL_LANES).text,
                     barrier->phases ? "seen the phase before it" : "passed its first wait, for parity 1"))
        return;
    note_contributions(checker, &checker->draft, &barrier->open, barrier->phases);
    note(checker, NULL,
         "none of that is ordered after the wait, and a warp that is late then waits for the wrong phase");
    if (!findings_last(&checker->draft)->help)
        help(
            checker,
            "let every warp that waits also arrive on the mbarrier that releases the stage, or join them before one "
            "does; a warp that needs nothing from the wait can leave it out");
    publish(checker);
}

static uint32_t arrivals_of(const struct phase *phase, unsigned warp)
{
    uint32_t arrivals = 0;
    VEC_FOR_EACH (entry, &phase->contributions)
        arrivals += entry->warp == warp ? entry->arrivals : 0;
    return arrivals;
}

static void explain_wait(struct checker *checker, struct findings *findings,
                         const struct watched_barrier *barrier)
{
    report_note(findings, barrier->init.place, "%s is initialised here, to count %u arrival%s",
                WHERE(checker, barrier->address), barrier->count, plural(barrier->count));
    note_contributions(checker, findings, &barrier->open, barrier->phases);
    size_t notes = 0;
    VEC_FOR_EACH (entry, &barrier->last.contributions)
        if (entry->arrivals && !arrivals_of(&barrier->open, entry->warp) && notes++ < MOST_NOTES)
            report_note(findings, entry->place, "%s arrived here in phase %u, and owes phase %u that arrival",
                        name_lanes(checker, entry->warp, ALL_LANES).text, barrier->phases - 1,
                        barrier->phases);
}

/* The finding is at the wait that is the likeliest cause. */
void explain_deadlock(struct checker *checker, struct findings *findings)
{
    const struct warp *warp = deadlock_cause(checker->cluster);
    const struct watched_barrier *barrier = warp && warp->waits_on.kind == OP_MBARRIER_WAIT
                                                ? find_barrier(checker, warp->waits_on.mbarrier.address)
                                                : NULL;
    if (!barrier || !findings_last(findings))
        return;
    explain_wait(checker, findings, barrier);
    struct contribution total = {0};
    VEC_FOR_EACH (entry, &barrier->open.contributions) {
        total.arrivals += entry->arrivals;
        total.expected += entry->expected;
    }
    if (findings_last(findings)->help)
        return;
    if (total.expected && !total.arrivals)
        report_help(findings, "expect_tx is no arrival: use mbarrier.arrive.expect_tx");
    else if (total.arrivals)
        report_help(findings, "if no other thread is meant to arrive, initialise it with a count of %u",
                    total.arrivals);
    else if (lags_behind_twin(warp))
        report_help(
            findings,
            "the same mbarrier in another block has been signalled: send that signal to this block too");
    else if (barrier->phases == 0 && warp->waits_to_copy)
        report_help(findings, "a producer's wait for a buffer that is free at first starts with parity 1");
}
