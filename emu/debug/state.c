/* Where the warps are, and what the barriers hold. */
#include <inttypes.h>

#include "debug/session.h"
#include "debug/statement.h"
#include "debug/table.h"
#include "desc/mbarrier_word.h"
#include "machine/describe.h"

enum { LINES_AROUND = 5 };

static void put_ending(struct debugger *debugger)
{
    const struct replay *replay = debugger->replay;
    struct findings found = {0};
    tcemu_status status = replay_findings(replay, &found);
    findings_free(&found);
    text_puts(debugger->out, replay->finished ? "the replay has ended; " : "the replay cannot go on; ");
    if (status == TCEMU_OK && debugger->trace->is_edited && !replay->summary.checks)
        text_puts(debugger->out, "ok: no error, but no value was checked");
    else
        replay_put_verdict(debugger->out, &replay->summary, status);
    text_puts(debugger->out, "\n");
}

static bool is_waiting(const struct player *player)
{
    return player->warp->blocked || player->state == PLAYER_SPINNING ||
           (player->state == PLAYER_POLLING && !player_can_move(player));
}

static bool are_together(const struct player *a, const struct player *b)
{
    if (a->state == PLAYER_DONE || b->state == PLAYER_DONE)
        return a->state == b->state;
    if (is_waiting(a) || is_waiting(b))
        return is_waiting(a) && is_waiting(b) && a->warp->waits_on.place == b->warp->waits_on.place;
    return a->next == b->next;
}

/* The warps of its CTA that are where it is. */
static uint32_t company_of(const struct player *player)
{
    const struct player *first = player - player->warp->index;
    uint32_t warps = 0;
    for (unsigned i = 0; i < player->warp->cta->warp_count; i++)
        warps |= (uint32_t)are_together(player, &first[i]) << i;
    return warps;
}

tcemu_status show_place(struct debugger *debugger, const char *words)
{
    const struct player *player = debugger->replay->upcoming;
    (void)words;
    if (!player) {
        put_ending(debugger);
        return TCEMU_OK;
    }
    const struct step *step = player_step(debugger->replay, player);
    put_warps(debugger->out, debugger->trace, 1U << player->warp->cta->rank, company_of(player));
    text_puts(debugger->out, " at ");
    put_step_place(debugger->out, debugger->trace, step);
    text_puts(debugger->out, ":\n    ");
    put_step(debugger->out, step);
    text_puts(debugger->out, "\n");
    return TCEMU_OK;
}

tcemu_status list_lines(struct debugger *debugger, const char *words)
{
    const struct replay *replay = debugger->replay;
    uint64_t next = replay->upcoming ? player_step(replay, replay->upcoming)->place.line : 0, middle = next;
    if (*words && (take_number(debugger, &words, "", &middle) != TCEMU_OK ||
                   expect_no_more(debugger, words) != TCEMU_OK))
        return TCEMU_BAD_INPUT;
    uint64_t number = 1;
    size_t before = debugger->out->length;
    for (const char *line = debugger->trace->text; *line; number++) {
        size_t length = strcspn(line, "\n");
        if (MAX(number, middle) - MIN(number, middle) <= LINES_AROUND) {
            text_printf(debugger->out, "%s%5" PRIu64 "  %*s", number == next ? "=>" : "  ", number,
                        (int)MIN(strspn(line, " \t"), 40U), "");
            put_trace_line(debugger->out, line);
            text_puts(debugger->out, "\n");
        }
        line += length + (line[length] != '\0');
    }
    return debugger->out->length > before ? TCEMU_OK
                                          : complain(debugger, "the trace has %" PRIu64 " lines", number - 1);
}

static void put_activity(struct text *cells, const struct replay *replay, const struct player *player)
{
    const struct step *step = player_step(replay, player);
    const struct place *place = player->warp->waits_on.place;
    if (is_waiting(player)) {
        text_printf(cells, "\tline %u\twaiting ", place ? place->line : 0);
        describe_wait(cells, player->warp);
    } else if (step) {
        text_printf(cells, "\tline %u\t", step->place.line);
        put_step(cells, step);
    } else {
        text_puts(cells, player->state == PLAYER_DONE ? "\texited" : "\tat the end");
    }
}

tcemu_status show_warps(struct debugger *debugger, const char *words)
{
    const struct replay *replay = debugger->replay;
    struct text cells = {0};
    (void)words;
    for (const struct player *player = replay->players; player < replay->players + replay->player_count;
         player++) {
        uint32_t warps = company_of(player);
        if (lowest_bit(warps) != player->warp->index)
            continue;
        put_warps(&cells, debugger->trace, 1U << player->warp->cta->rank, warps);
        put_activity(&cells, replay, player);
        text_puts(&cells, "\n");
    }
    table_put(debugger->out, &cells, "  ", ALIGN_LEFT);
    return TCEMU_OK;
}

uint64_t mbarrier_phase(const struct cta *cta, uint32_t offset)
{
    VEC_FOR_EACH (history, &cta->mbarriers)
        if (history->offset == offset)
            return history->phase;
    return 0;
}

void put_mbarrier_name(struct text *text, const struct debugger *debugger, const struct cta *cta,
                       uint32_t offset)
{
    const struct buffer *buffer = stretch_at(debugger->trace, memory_spot(SPACE_SHARED, offset)).buffer;
    if (!buffer)
        text_printf(text, "0x%x", offset);
    else if (buffer->size == MBARRIER_BYTES)
        text_puts(text, buffer->name);
    else if (buffer->role == BUFFER_MBARRIERS)
        text_printf(text, "%s[%" PRIu64 "]", buffer->name, (offset - buffer->address) / MBARRIER_BYTES);
    else
        text_printf(text, "%s+%" PRIu64, buffer->name, offset - buffer->address);
    if (debugger->trace->cta_count > 1)
        text_printf(text, " in CTA %u", cta->rank);
}

static void put_mbarrier(struct text *cells, const struct debugger *debugger, const struct cta *cta,
                         const struct mbarrier_history *history)
{
    struct mbarrier state = mbarrier_decode(load_bytes(cta->shared + history->offset, MBARRIER_BYTES));
    uint32_t waiting = 0;
    for (unsigned i = 0; i < cta->warp_count; i++) {
        const struct player *player = &debugger->replay->players[cta->rank * cta->warp_count + i];
        if (player->state == PLAYER_POLLING &&
            history->offset == shared_offset(cta->warps[i].waits_on.mbarrier.address))
            waiting |= 1U << i;
    }
    put_mbarrier_name(cells, debugger, cta, history->offset);
    if (!state.valid) {
        text_puts(cells, "\tinvalid\n");
        return;
    }
    text_printf(cells, "\t%" PRIu64 "\t%d of %d\t%" PRIu64 " of %" PRIu64 "\tparity %u", history->phase,
                state.expected - state.pending, state.expected, history->bytes_delivered,
                history->bytes_expected, state.parity ^ 1);
    if (waiting)
        describe_set(cells, "\twarp", waiting);
    text_puts(cells, "\n");
}

/* By address. The first comes after NULL, and NULL after the last. */
static const struct mbarrier_history *next_mbarrier(const struct cta *cta,
                                                    const struct mbarrier_history *previous)
{
    const struct mbarrier_history *next = NULL;
    VEC_FOR_EACH (history, &cta->mbarriers)
        if ((!previous || history->offset > previous->offset) && (!next || history->offset < next->offset))
            next = history;
    return next;
}

static void put_named_barriers(struct text *text, const struct trace *trace, const struct cta *cta)
{
    for (unsigned id = 0; id < NAMED_BARRIERS; id++) {
        const struct named_barrier *barrier = &cta->barriers[id];
        if (!barrier->arrivals)
            continue;
        text_printf(text, "  barrier %u has %u of %u threads, from ", id, WARP_LANES * barrier->arrivals,
                    barrier->threads ? barrier->threads : WARP_LANES * count_bits(cta->live_warps));
        put_warps(text, trace, 1U << cta->rank, barrier->arrived);
        text_puts(text, "\n");
    }
}

tcemu_status show_barriers(struct debugger *debugger, const char *words)
{
    const struct cluster *cluster = debugger->replay->cluster;
    const struct cta *end = cluster->ctas + debugger->trace->cta_count;
    struct text cells = {0};
    (void)words;
    for (const struct cta *cta = cluster->ctas; cta < end; cta++) {
        for (const struct mbarrier_history *history = NULL;
             (history = next_mbarrier(cta, history)) != NULL;) {
            text_puts(&cells, cells.length ? "" : "mbarrier\tphase\tarrivals\tbytes\tpasses\twaiting\n");
            put_mbarrier(&cells, debugger, cta, history);
        }
    }
    text_puts(&cells, cells.length ? "" : "no mbarrier has been initialised\n");
    table_put(debugger->out, &cells, "  ", ALIGN_LEFT);
    for (const struct cta *cta = cluster->ctas; cta < end; cta++)
        put_named_barriers(debugger->out, debugger->trace, cta);
    if (cluster->barrier_arrivals)
        text_printf(debugger->out, "  the cluster barrier has %u of %u warps\n", cluster->barrier_arrivals,
                    cluster->live_warps);
    return TCEMU_OK;
}
