/* A block's shared memory is there only from when it starts until its last warp exits. */
#include "check/checker.h"

static bool knows_it_started(const struct checker *checker, unsigned rank)
{
    struct viewer viewer = current_viewer(checker);
    unsigned each = own_cta(checker)->warp_count;
    for (unsigned i = 0; i < each; i++)
        if (viewer_knows_of_any(&viewer, &checker->order.warps[rank * each + i], CHANNEL_ISSUED, 1))
            return true;
    return false;
}

static void report_late_visit(struct checker *checker, const struct record *visit, unsigned rank)
{
    if (!draft(checker, FINDING_EXITED_PEER, visit->place,
               "%s by %s reaches rank %u, which may have exited by then", noun_of(visit->kind),
               WHO(checker, visit), rank))
        return;
    note(checker, checker->ctas[rank].exit, "rank %u exits%s, and nothing orders that afterwards", rank,
         checker->ctas[rank].exit ? " here" : "");
    help(checker,
         "end the kernel with a cluster barrier, or let each block wait for the last that its peers send it");
    publish(checker);
}

/* An mbarrier has a check of its own, that it has been initialised. */
void visit_peer(struct checker *checker, unsigned rank, bool at_mbarrier)
{
    struct record *visit = &checker->ctas[rank].visits[checker->self->index];
    bool is_first = visit->time == 0;
    if (visit->time == checker->self->order->now)
        return;
    *visit = current_record(checker, CHANNEL_ISSUED, true);
    if (!checker->cluster->ctas[rank].live_warps) {
        report_late_visit(checker, visit, rank);
    } else if (is_first && !at_mbarrier && !knows_it_started(checker, rank) &&
               draft(checker, FINDING_EXITED_PEER, visit->place,
                     "%s by %s reaches rank %u, which may not have started yet", noun_of(visit->kind),
                     WHO(checker, visit), rank)) {
        help(checker, "begin the kernel with a cluster barrier");
        publish(checker);
    }
}

void check_peer_started(struct checker *checker)
{
    unsigned peer = own_cta(checker)->rank ^ 1;
    if (peer < checker->cluster->shape->cta_count && !knows_it_started(checker, peer) &&
        draft(checker, FINDING_IMPLIED_PEER_START, checker->op->place,
              "nothing tells this block that its peer has started"))
        publish(checker);
}

static void cta_exiting(struct checker *checker, const struct cta *cta)
{
    struct watched_cta *watched_cta = &checker->ctas[cta->rank];
    const struct viewer everyone = {NULL, &watched_cta->exited, 0};
    check_register_budget(checker, cta);
    for (unsigned i = 0; i < checker->order.warp_count; i++) {
        const struct record *visit = &watched_cta->visits[i], *store = &checker->warps[i].unread_store;
        if (visit->time &&
            !viewer_knows_of_any(&everyone, &checker->order.warps[i], CHANNEL_ISSUED, visit->time))
            report_late_visit(checker, visit, cta->rank);
        if (machine_warp(checker, i)->cta == cta && store->time &&
            !knows(checker, &everyone, store, CHANNEL_BULK_READ) &&
            draft(checker, FINDING_STORE_AT_EXIT, store->place,
                  "the block exits while %s may still be reading its shared memory", noun_of(store->kind))) {
            help(checker, "commit the store, and execute cp.async.bulk.wait_group.read 0 before exiting");
            publish(checker);
        }
    }
}

void warp_exiting(struct checker *checker)
{
    const struct warp *warp = checker->self->order->warp;
    struct watched_cta *cta = &checker->ctas[warp->cta->rank];
    order_release(&checker->order, checker->self->order, checker->op->lanes, &cta->exited);
    cta->exit = checker->op->place;
    if (warp->cta->live_warps == 1U << warp->index && !(warp->alive & ~checker->op->lanes))
        cta_exiting(checker, warp->cta);
}
