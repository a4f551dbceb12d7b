/* Accesses to tensor memory. A history belongs to one column of one quarter, and its parts are the two halves
 * of the lanes. */
#include <stdio.h>

#include "check/mma.h"

struct tmem_column *tmem_columns(struct checker *checker, unsigned rank, unsigned quarter)
{
    struct watched_cta *cta = &checker->ctas[rank];
    if (!cta->tmem)
        cta->tmem = calloc(QUARTERS, sizeof *cta->tmem);
    return have_memory(checker, cta->tmem) ? cta->tmem[quarter] : NULL;
}

static enum channel channel_of(const struct op *op)
{
    return op->kind == OP_TMEM_LOAD      ? CHANNEL_TMEM_LOADED
           : op->kind == OP_TMEM_STORE   ? CHANNEL_TMEM_STORED
           : op->kind == OP_TMEM_DEALLOC ? CHANNEL_ISSUED
                                         : CHANNEL_MMA;
}

static struct phrase name_cells(const struct checker *checker, const struct tmem_span *span)
{
    struct phrase phrase;
    unsigned first = QUARTER_LANES * span->quarter + lowest_bit(span->lanes);
    int length =
        snprintf(phrase.text, sizeof phrase.text, "TMEM lanes %u-%u, columns %u-%u", first,
                 first + count_bits(span->lanes) - 1, span->column, span->column + span->columns - 1);
    if (checker->cluster->shape->cta_count > 1)
        snprintf(phrase.text + length, sizeof phrase.text - (size_t)length, " of rank %u", span->rank);
    return phrase;
}

static void check_thread_fences(struct checker *checker, const struct viewer *viewer,
                                const struct tmem_span *span, const struct record *earlier)
{
    struct viewer fenced = {NULL, &checker->self->after_thread_sync, viewer->lanes};
    bool lacks_before =
        earlier->channel != CHANNEL_MMA && !knows(checker, viewer, earlier, CHANNEL_TMEM_FENCED);
    if ((!lacks_before && knows(checker, &fenced, earlier, CHANNEL_ISSUED)) ||
        !draft(checker, FINDING_IMPLIED_THREAD_FENCE, lacks_before ? earlier->place : checker->op->place,
               "%s pass from one thread to another with no tcgen05.fence::%s_thread_sync %s this",
               name_cells(checker, span).text, lacks_before ? "before" : "after",
               lacks_before ? "after" : "before"))
        return;
    note(checker, lacks_before ? checker->op->place : earlier->place, "the other thread's access is here");
    publish(checker);
}

static bool has_been_read_back(const struct checker *checker, const struct viewer *viewer,
                               const struct history *history)
{
    FOR_EACH_RECORD (record, history)
        if (record->kind == OP_TMEM_LOAD && (knows(checker, viewer, record, CHANNEL_TMEM_LOADED) ||
                                             knows(checker, viewer, record, CHANNEL_TMEM_LOAD_USED)))
            return true;
    return false;
}

/* Shipped kernels rely on a warp's loads and stores running in order, and on a load being complete once its
 * result is used. CUTLASS's attention also relies on a load not overtaking a store that another warp of the
 * same quarter has issued, and so on that store being complete once the load is. */
static bool is_implied_finished(const struct checker *checker, const struct viewer *viewer,
                                const struct history *history, const struct record *earlier,
                                const struct record *later)
{
    if (earlier->channel > CHANNEL_MMA && later->channel > CHANNEL_MMA && earlier->warp == later->warp)
        return true;
    if (earlier->kind == OP_TMEM_STORE)
        return knows(checker, viewer, earlier, CHANNEL_ISSUED) &&
               (later->kind == OP_TMEM_LOAD || has_been_read_back(checker, viewer, history));
    return !earlier->writes && knows(checker, viewer, earlier, CHANNEL_TMEM_LOAD_USED);
}

/* They also rely on a thread's MMAs, copies and shifts running in order. */
static void check_pair(struct checker *checker, const struct viewer *viewer, const struct tmem_span *span,
                       const struct history *history, const struct record *earlier,
                       const struct record *later)
{
    bool same_warp = earlier->warp == later->warp;
    bool both_queued = earlier->channel == CHANNEL_MMA && later->channel == CHANNEL_MMA;
    if (both_queued && same_warp) {
        if (checker->options->pedantic && !earlier->writes && later->kind != OP_TMEM_SHIFT &&
            span->access != ACCESS_UPDATE && !knows(checker, viewer, earlier, CHANNEL_MMA) &&
            draft(checker, FINDING_IMPLIED_MMA_ORDER, later->place,
                  "%s overwrites %s straight behind an MMA that reads them", noun_of(later->kind),
                  name_cells(checker, span).text)) {
            note(checker, earlier->place, "that MMA is here");
            publish(checker);
        }
        return;
    }
    if (!knows(checker, viewer, earlier, both_queued ? CHANNEL_ISSUED : (enum channel)earlier->channel)) {
        if (!is_implied_finished(checker, viewer, history, earlier, later)) {
            report_race(checker, viewer, name_cells(checker, span).text, history, earlier, later);
        } else if (checker->options->pedantic &&
                   draft(checker, FINDING_IMPLIED_LOAD_WAIT, earlier->place,
                         "no tcgen05.wait::%s follows this before %s are used again",
                         earlier->writes ? "st" : "ld", name_cells(checker, span).text)) {
            note(checker, later->place, "%s uses them here", noun_of(later->kind));
            publish(checker);
        }
    } else if (checker->options->pedantic && !same_warp && later->kind != OP_TMEM_DEALLOC) {
        check_thread_fences(checker, viewer, span, earlier);
    }
}

/* `checked` has the latest read and write that were looked at, which are often those of the next column too.
 */
static void check_column(struct checker *checker, const struct viewer *viewer, const struct tmem_span *span,
                         const struct history *history, const struct record *later, struct record checked[2])
{
    FOR_EACH_RECORD (earlier, history) {
        struct record *known = &checked[earlier->writes];
        if (!(earlier->parts & later->parts) || !(earlier->writes || later->writes) ||
            (known->warp == earlier->warp && known->time == earlier->time && known->lanes == earlier->lanes))
            continue;
        check_pair(checker, viewer, span, history, earlier, later);
        *known = *earlier;
    }
}

/* Treats columns like the latest for as long as they have the history that it had. Returns how many did. */
static uint32_t add_to_run(struct checker *checker, struct tmem_column *columns,
                           const struct tmem_column *end, struct history *before,
                           const struct addition *access)
{
    struct history *const after = access->after;
    const bool writes = access->record.writes;
    struct tmem_column *column = columns;
    for (; column < end && column->history == before && !(column->scales.count && writes); column++)
        column->history = after;
    history_count_moves(&checker->histories, before, after, (uint32_t)(column - columns));
    return (uint32_t)(column - columns);
}

void tmem_touch(struct checker *checker, const struct tmem_span *span)
{
    struct tmem_column *columns = tmem_columns(checker, span->rank, span->quarter);
    if (!columns || !span->lanes)
        return;
    if (span->rank != own_cta(checker)->rank && checker->op->kind != OP_TMEM_DEALLOC)
        visit_peer(checker, span->rank, true);
    struct viewer viewer = current_viewer(checker);
    struct addition access = {
        .record = current_record(checker, channel_of(checker->op), span->access != ACCESS_READ)};
    const struct record *later = &access.record;
    const bool frees = later->kind == OP_TMEM_DEALLOC;
    struct record checked[2] = {0};
    access.record.parts = (span->lanes & 0xffff ? 0x00ff : 0) | (span->lanes >> 16 ? 0xff00 : 0);
    const struct history *latest = NULL; /* neighbouring columns mostly have the same */
    for (struct tmem_column *column = columns + span->column, *end = column + span->columns; column < end;
         column++) {
        struct history *const before = column->history;
        if (before != latest)
            check_column(checker, &viewer, span, before, later, checked);
        latest = before;
        if (column->scales.count && later->writes)
            scales_overwritten(checker, span->rank, span->quarter, (unsigned)(column - columns));
        if (!frees && have_memory(checker, history_add_alike(&checker->histories, &column->history, &access)))
            column += add_to_run(checker, column + 1, end, before, &access);
    }
    if (!frees)
        poison_in_tmem(checker, span, columns);
}

/* Freeing counts as writing, in both blocks of a pair. */
static void free_columns(struct checker *checker)
{
    const struct allocation_op *allocation = &checker->op->allocation;
    unsigned own = own_cta(checker)->rank;
    if (allocation->address > TMEM_COLUMNS || allocation->columns > TMEM_COLUMNS - allocation->address)
        return;
    for (unsigned rank = 0; rank < checker->cluster->shape->cta_count; rank++) {
        bool is_concerned = rank == own || (allocation->paired && rank == (own ^ 1));
        for (unsigned quarter = 0; is_concerned && checker->ctas[rank].tmem && quarter < QUARTERS; quarter++)
            tmem_touch(checker, &(struct tmem_span){TMEM_DATA, rank, quarter, ALL_LANES, allocation->address,
                                                    allocation->columns, ACCESS_WRITE});
    }
}

/* What is allocated next starts afresh. */
void tmem_freed(struct checker *checker)
{
    const struct allocation_op *allocation = &checker->op->allocation;
    struct watched_cta *cta = &checker->ctas[own_cta(checker)->rank];
    for (unsigned quarter = 0; cta->tmem && quarter < QUARTERS; quarter++) {
        for (unsigned i = allocation->address; i < allocation->address + allocation->columns; i++) {
            struct tmem_column *column = &cta->tmem[quarter][i];
            history_drop(&checker->histories, &column->history);
            *column = (struct tmem_column){0};
        }
    }
}

/* The machine has refused, or is about to refuse, every other address that is not the warp's own. */
static void check_implied_lane(struct checker *checker)
{
    const struct op *op = checker->op;
    unsigned own = checker->self->order->warp->index % QUARTERS * QUARTER_LANES,
             lane = tmem_decode(op->tmem_access.address).lane, named = lane - lane % QUARTER_LANES;
    if ((named != 0 && named != TMEM_LANES && named != TMEM_LANES + own) || named == own ||
        !draft(checker, FINDING_IMPLIED_LANE, op->place,
               "%s names lane %u, and gets that of its own quarter, from %u", op_noun(op), lane, own))
        return;
    help(checker, "start the address's lanes at 32 * (warp %% 4)");
    publish(checker);
}

void tmem_operation(struct checker *checker)
{
    const struct op *op = checker->op;
    if (op->kind == OP_TMEM_DEALLOC)
        free_columns(checker);
    if (op->kind == OP_TMEM_ALLOC && op->allocation.paired)
        check_peer_started(checker);
    if ((op->kind == OP_TMEM_LOAD || op->kind == OP_TMEM_STORE) && checker->options->pedantic)
        check_implied_lane(checker);
}
