/* mbarriers. Their state is the hardware's word in shared memory; the history beside it only serves findings.
 */
#include "desc/mbarrier_word.h"
#include "machine/memory.h"

/* A barrier that an operation is working on. */
struct open_barrier {
    struct warp *warp;
    const struct op *op;
    uint8_t *word;
    uint32_t offset;
    struct mbarrier state;
    struct mbarrier_history *history;
    struct mbarrier_event event;
};

struct mbarrier_history *mbarrier_history(const struct cta *cta, uint32_t offset)
{
    VEC_FOR_EACH (history, &cta->mbarriers)
        if (history->offset == offset)
            return history;
    return NULL;
}

static uint8_t *find_word(struct warp *warp, const struct op *op, enum space space, uint32_t address,
                          enum access access)
{
    return memory_at(warp, op, op->lanes,
                     (struct span){space, address, MBARRIER_BYTES, MBARRIER_BYTES, access, true});
}

PRINTF_LIKE(3)
static tcemu_status report_barrier(const struct open_barrier *barrier, enum finding_id id, const char *format,
                                   ...)
{
    struct text message = {0};
    text_puts(&message, "the mbarrier at ");
    describe_shared(&message, barrier->warp->cta->cluster, barrier->offset);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    tcemu_status status =
        warp_report(barrier->warp, barrier->op->lanes, id, barrier->op->place, "%s", text_string(&message));
    if (barrier->history)
        report_note(&barrier->warp->cta->cluster->findings, barrier->history->initialised,
                    "it was initialised here");
    text_free(&message);
    return status;
}

static bool open_barrier(struct open_barrier *barrier, struct warp *warp, const struct op *op,
                         enum space space, uint32_t address, enum access access)
{
    *barrier = (struct open_barrier){
        .warp = warp, .op = op, .offset = shared_offset(address), .event.address = address};
    barrier->word = find_word(warp, op, space, address, access);
    if (!barrier->word)
        return false;
    barrier->state = mbarrier_decode(load_bytes(barrier->word, MBARRIER_BYTES));
    barrier->history = mbarrier_history(addressed_cta(warp, space, address), barrier->offset);
    if (barrier->state.valid && barrier->history)
        return true;
    report_barrier(barrier, FINDING_MBARRIER_UNINITIALISED,
                   barrier->history ? " is used after it was invalidated or overwritten"
                                    : " is used before it is initialised");
    if (!barrier->history)
        report_help(&warp->cta->cluster->findings,
                    "let one thread initialise it, and put a barrier for the block or cluster after that");
    return false;
}

static bool open_operand(struct open_barrier *barrier, struct warp *warp, const struct op *op,
                         enum access access)
{
    return open_barrier(barrier, warp, op, op->mbarrier.space, op->mbarrier.address, access);
}

static void write_back(struct open_barrier *barrier)
{
    struct mbarrier *state = &barrier->state;
    barrier->event.completes = state->pending == 0 && state->tx == 0;
    if (barrier->event.completes) {
        state->parity ^= 1;
        state->pending = state->expected;
        *barrier->history = (struct mbarrier_history){.offset = barrier->offset,
                                                      .phase = barrier->history->phase + 1,
                                                      .initialised = barrier->history->initialised};
    }
    store_bytes(barrier->word, mbarrier_encode(state), MBARRIER_BYTES);
    struct cluster *cluster = barrier->warp->cta->cluster;
    cluster->changes++;
    for (struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->signal)
            observer->signal(observer, barrier->warp, barrier->op, &barrier->event);
}

static tcemu_status add_bytes(struct open_barrier *barrier, int64_t bytes)
{
    int64_t tx = barrier->state.tx + bytes;
    if (tx > MBARRIER_MAX_COUNT || tx < -MBARRIER_MAX_COUNT)
        return report_barrier(barrier, FINDING_MBARRIER_COUNT,
                              " would have %lld bytes outstanding; the limit is %d", (long long)tx,
                              MBARRIER_MAX_COUNT);
    barrier->state.tx = (int32_t)tx;
    barrier->event.bytes = bytes;
    if (bytes > 0) {
        barrier->history->bytes_expected += (uint64_t)bytes;
        barrier->history->expected_bytes = barrier->op->place;
    } else {
        barrier->history->bytes_delivered += (uint64_t)-bytes;
    }
    return TCEMU_OK;
}

static tcemu_status arrive(struct open_barrier *barrier, uint32_t count, bool drop, bool no_complete)
{
    struct mbarrier *state = &barrier->state;
    if (count > (uint32_t)state->pending)
        return report_barrier(barrier, FINDING_MBARRIER_COUNT,
                              " gets %u more arrival%s when %d of its %d are outstanding, with %d bytes",
                              count, plural(count), state->pending, state->expected, state->tx);
    barrier->event.arrivals = count;
    state->pending -= (int32_t)count;
    state->expected -= drop ? (int32_t)count : 0;
    if (no_complete && state->pending == 0 && state->tx == 0)
        return report_barrier(barrier, FINDING_MBARRIER_COUNT,
                              " completes its phase on a .noComplete arrival");
    write_back(barrier);
    return TCEMU_OK;
}

tcemu_status execute_mbarrier_init(struct warp *warp, struct op *op)
{
    const struct mbarrier_op *init = &op->mbarrier;
    uint8_t *word = find_word(warp, op, init->space, init->address, ACCESS_WRITE);
    if (!word)
        return TCEMU_FAULT;
    if (init->count < 1 || init->count > MBARRIER_MAX_COUNT)
        return warp_report(warp, op->lanes, FINDING_MBARRIER_COUNT, op->place,
                           "an mbarrier counts 1 to %d arrivals, not %u", MBARRIER_MAX_COUNT, init->count);

    struct cta *cta = addressed_cta(warp, init->space, init->address);
    struct mbarrier_history fresh = {.offset = shared_offset(init->address), .initialised = op->place};
    struct mbarrier_history *history = mbarrier_history(cta, fresh.offset);
    if (history)
        *history = fresh;
    else if (!VEC_PUSH(&cta->mbarriers, fresh))
        return report_out_of_memory(&cta->cluster->findings);
    struct mbarrier state = {.expected = (int32_t)init->count, .pending = (int32_t)init->count};
    store_bytes(word, mbarrier_encode(&state), MBARRIER_BYTES);
    cta->cluster->changes++;
    return TCEMU_OK;
}

tcemu_status execute_mbarrier_inval(struct warp *warp, struct op *op)
{
    uint8_t *word = find_word(warp, op, op->mbarrier.space, op->mbarrier.address, ACCESS_WRITE);
    if (!word)
        return TCEMU_FAULT;
    memset(word, POISON_BYTE, MBARRIER_BYTES);
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}

tcemu_status execute_mbarrier_arrive(struct warp *warp, struct op *op)
{
    const struct mbarrier_op *arrival = &op->mbarrier;
    struct open_barrier barrier;
    if (!open_operand(&barrier, warp, op, ACCESS_UPDATE))
        return TCEMU_FAULT;
    FOR_EACH_LANE (lane, op->lanes) {
        if (arrival->token)
            arrival->token->lane[lane] = mbarrier_encode(&barrier.state);
        if (add_bytes(&barrier, arrival->bytes) != TCEMU_OK ||
            arrive(&barrier, arrival->count, arrival->drop, arrival->no_complete) != TCEMU_OK)
            return TCEMU_FAULT;
    }
    return TCEMU_OK;
}

tcemu_status execute_mbarrier_tx(struct warp *warp, struct op *op)
{
    int64_t bytes = op->mbarrier.bytes;
    struct open_barrier barrier;
    if (!open_operand(&barrier, warp, op, ACCESS_UPDATE))
        return TCEMU_FAULT;
    for (unsigned i = 0; i < count_bits(op->lanes); i++) {
        if (add_bytes(&barrier, op->kind == OP_MBARRIER_EXPECT_TX ? bytes : -bytes) != TCEMU_OK)
            return TCEMU_FAULT;
        write_back(&barrier);
    }
    return TCEMU_OK;
}

/* The copies are already done. Without .noinc the arrival only takes back the count that it adds first. */
tcemu_status execute_cp_async_arrive(struct warp *warp, struct op *op)
{
    struct open_barrier barrier;
    if (!open_operand(&barrier, warp, op, ACCESS_UPDATE))
        return TCEMU_FAULT;
    for (unsigned i = 0; op->mbarrier.no_increment && i < count_bits(op->lanes); i++)
        if (arrive(&barrier, 1, false, false) != TCEMU_OK)
            return TCEMU_FAULT;
    return TCEMU_OK;
}

tcemu_status execute_mbarrier_wait(struct warp *warp, struct op *op)
{
    struct open_barrier barrier;
    if (!open_operand(&barrier, warp, op, ACCESS_READ))
        return TCEMU_FAULT;
    if (addressed_cta(warp, op->mbarrier.space, op->mbarrier.address) != warp->cta)
        return report_barrier(&barrier, FINDING_INVALID_OPERAND,
                              " is in another block and cannot be waited for");
    op->mbarrier.passed = barrier.state.parity != (op->mbarrier.parity & 1);
    if (!op->mbarrier.passed) {
        warp->waits_on = *op;
        warp->waits_since = warp->cta->cluster->changes;
    }
    return TCEMU_OK;
}

tcemu_status mbarrier_deliver(struct warp *warp, const struct op *op, uint32_t address, uint32_t bytes)
{
    struct open_barrier barrier;
    if (!open_barrier(&barrier, warp, op, SPACE_CLUSTER, address, ACCESS_UPDATE) ||
        add_bytes(&barrier, -(int64_t)bytes) != TCEMU_OK)
        return TCEMU_FAULT;
    write_back(&barrier);
    return TCEMU_OK;
}

tcemu_status mbarrier_signal(struct warp *warp, const struct op *op, uint32_t address)
{
    struct open_barrier barrier;
    if (!open_barrier(&barrier, warp, op, SPACE_CLUSTER, address, ACCESS_UPDATE))
        return TCEMU_FAULT;
    return arrive(&barrier, 1, false, false);
}
