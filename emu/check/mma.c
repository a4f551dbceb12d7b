/* An MMA, from its issue to its completion. Its operands are checked together, once all have been fetched:
 * how they are laid out first, since a wrong descriptor also reads what others are writing. */
#include "check/mma.h"

static struct watched_warp *first_of_group(const struct checker *checker)
{
    return checker->op->kind == OP_WGMMA ? checker->self - checker->self->order->warp->index % WARPGROUP_WARPS
                                         : checker->self;
}

static bool is_all_poison(const struct wgmma_op *mma)
{
    for (unsigned i = 0; i < wgmma_d_registers(&mma->form); i++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            if ((uint32_t)mma->d[i]->lane[lane] != UINT32_MAX)
                return false;
    return true;
}

static void check_reserved_bits(struct checker *checker, const char *name, uint64_t descriptor)
{
    const struct field *version = &matrix_formats[ARCH_SM100A].fields[MATRIX_VERSION];
    if (field_get(version, &descriptor) &&
        draft(checker, FINDING_RESERVED_BITS, checker->op->place,
              "the descriptor of %s has bits 46-48 set, as one for sm_100a does; on sm_90a they are reserved",
              name))
        publish(checker);
}

void mma_issue(struct checker *checker)
{
    const struct op *op = checker->op;
    struct watched_warp *self = checker->self;
    if (op->kind != OP_WGMMA)
        return;
    self->wgmmas++;
    order_release(&checker->order, self->order, ALL_LANES, &first_of_group(checker)->warpgroup);
    if (op->wgmma.accumulate && !self->order->warp->kept.rows && is_all_poison(&op->wgmma)) {
        taint_id taint = new_taint(checker, TAINT_ACCUMULATOR, 0, NULL);
        for (unsigned i = 0; i < wgmma_d_registers(&op->wgmma.form); i++)
            poison_register(checker, self, op->wgmma.d[i], ALL_LANES, taint);
    }
    if (!op->wgmma.form.a_in_registers)
        check_reserved_bits(checker, "A", op->wgmma.a_descriptor);
    check_reserved_bits(checker, "B", op->wgmma.b_descriptor);
    if (!self->wgmma_fence && draft(checker, FINDING_IMPLIED_WGMMA_FENCE, op->place,
                                    "no wgmma.fence comes before the warp's first wgmma"))
        publish(checker);
}

static uint32_t first_of_d(const struct checker *checker)
{
    const struct op *op = checker->op;
    if (op->kind == OP_WGMMA)
        return (uint32_t)first_of_group(checker)->order->warp->waits_on.wgmma.d[0]->lane[0];
    struct tmem_cell cell = tmem_decode(op->tcgen05.d);
    const uint32_t *tmem = own_cta(checker)->tmem;
    return op->kind == OP_TCGEN05_MMA && tmem && cell.column < TMEM_COLUMNS
               ? tmem[cell.lane * TMEM_COLUMNS + cell.column]
               : 0;
}

static struct mma_reading *open_reading(struct checker *checker)
{
    const struct op *op = checker->op;
    if (!checker->mma)
        checker->mma = calloc(1, sizeof *checker->mma);
    struct mma_reading *mma = checker->mma;
    if (!have_memory(checker, mma) || mma->is_open)
        return mma;
    mma->is_open = true;
    mma->a_count = mma->b_count = 0;
    mma->first_d = first_of_d(checker);
    if (op->kind == OP_TCGEN05_MMA)
        mma->idesc = idesc_decode(&op->tcgen05.form, op->tcgen05.idesc);
    return mma;
}

/* Compilers vectorise a loop of a fixed length more readily. */
static void list_addresses(uint32_t *restrict addresses, const uint32_t *restrict offsets, unsigned rank,
                           size_t count)
{
    const size_t group = 8;
    for (; count >= group; count -= group, addresses += group, offsets += group)
        for (size_t i = 0; i < group; i++)
            addresses[i] = shared_address(rank, offsets[i]);
    for (size_t i = 0; i < count; i++)
        addresses[i] = shared_address(rank, offsets[i]);
}

void mma_fetch(struct checker *checker, const struct shared_operand *operand, const uint32_t *offsets,
               bool is_all_in_range)
{
    struct mma_reading *mma = open_reading(checker);
    if (!mma)
        return;
    struct reading reading = reading_of(checker, *operand);
    unsigned *count = is_b(&reading) ? &mma->b_count : &mma->a_count;
    *count %= 2; /* each lane that issues it fetches A again */
    struct fetched *fetched = &(is_b(&reading) ? mma->b : mma->a)[(*count)++];
    const unsigned chunks = reading.lines * reading.chunks;
    const bool strays = !is_all_in_range || chunks == 0;
    fetched->reading = reading;
    list_addresses(fetched->addresses, offsets, operand->rank, chunks);
    fetched->pattern = find_pattern(checker, &reading, strays ? NULL : fetched->addresses);
    fetched->may_pass_tile = fetched->pattern.kind != PATTERN_REGULAR || fetched->pattern.has_unknowns;
    if (operand->rank != own_cta(checker)->rank)
        visit_peer(checker, operand->rank, true);
    if (strays)
        check_layout(checker, fetched, NULL); /* the machine is about to stop */
    else
        find_poison(checker, fetched);
}

/* That is often padding. But if a barrier goes wrong later, it was a missing wait. */
static void check_written(struct checker *checker, const struct fetched *fetched)
{
    const struct chunk *chunk = chunk_at(checker, fetched->addresses[0]);
    const struct watched_barrier *awaited = checker->self->awaited;
    const struct waiter *wait = awaited ? find_waiter(awaited, checker->self->index) : NULL;
    if (chunk->written || chunk->taint || findings_count(&checker->blind_read))
        return;
    if (wait && wait->phases == 0 && draft_stale_wait(checker, awaited, wait)) {
        note(checker, checker->op->place, "so %s reads %s before anything has written it",
             op_noun(checker->op), WHERE(checker, fetched->addresses[0]));
        publish(checker);
    } else if (draft(checker, FINDING_MISSING_WAIT, checker->op->place,
                     "%s reads %s before anything has written it", op_noun(checker->op),
                     WHERE(checker, fetched->addresses[0]))) {
        help(checker, "wait on the mbarrier that the copy signals");
        hold_back(checker, &checker->blind_read);
    }
}

/* Whether the only write in the history is that copy. */
static inline bool has_only(const struct history *history, const struct record *copy)
{
    FOR_EACH_RECORD (record, history)
        if (record->writes && (record->channel != CHANNEL_PHASE || record->barrier != copy->barrier ||
                               record->time != copy->time))
            return false;
    return true;
}

/* Each warp of a warpgroup reads all of B, and its own rows of A. Returns the chunk's copy if all the warps
 * know of that, so that the other chunks of the tile need no checking. */
static struct record check_chunk(struct checker *checker, const struct fetched *fetched, unsigned index,
                                 const struct record *read)
{
    const struct reading *reading = &fetched->reading;
    struct watched_warp *self = checker->self;
    struct record copy = {0};
    unsigned row = reading->operand.transposed ? index % reading->chunks * chunk_elements(&reading->operand)
                                               : index / reading->chunks;
    FOR_EACH_RECORD (record, chunk_at(checker, fetched->addresses[index])->history)
        copy = record->writes && record->channel == CHANNEL_PHASE ? *record : copy;
    for (unsigned warp = 0; warp < (read->kind == OP_WGMMA ? WARPGROUP_WARPS : 1); warp++) {
        checker->self = self + warp;
        struct viewer viewer = current_viewer(checker);
        if (read->kind != OP_WGMMA || is_b(reading) || warp == row / FRAGMENT_ROWS)
            shared_check(checker, &viewer, fetched->addresses[index], read);
        else if (copy.time && !knows(checker, &viewer, &copy, CHANNEL_PHASE))
            copy.time = 0;
    }
    checker->self = self;
    return copy;
}

/* Treats chunks like the latest for as long as they have the history that it had. Returns how many did. */
static unsigned add_to_run(struct checker *checker, struct chunk *chunks, const uint32_t *addresses,
                           unsigned count, const struct addition *read)
{
    struct history *const before = read->before, *const after = read->after;
    unsigned run = 0;
    for (; run < count; run++) {
        struct chunk *chunk = &chunks[shared_offset(addresses[run]) / CHUNK_BYTES];
        if (chunk->history != before)
            break;
        chunk->history = after;
    }
    history_count_moves(&checker->histories, before, after, run);
    return run;
}

static void check_order(struct checker *checker, const struct fetched *fetched)
{
    struct addition read = {.record = current_record(checker, CHANNEL_MMA, false)};
    struct record cleared = {0};
    struct chunk *chunks = checker->ctas[fetched->reading.operand.rank].chunks;
    bool is_cleared = false; /* the history that the latest chunk had */
    read.record.parts = UINT16_MAX;
    read.record.time = checker->op->kind == OP_WGMMA ? checker->self->wgmmas : read.record.time;
    check_written(checker, fetched);
    for (unsigned i = 0, count = fetched->reading.lines * fetched->reading.chunks; i < count; i++) {
        struct history **history = &chunks[shared_offset(fetched->addresses[i]) / CHUNK_BYTES].history;
        if (fetched->may_pass_tile && is_past_tile(checker, fetched, i))
            continue;
        is_cleared = (is_cleared && *history == read.before) || has_only(*history, &cleared);
        if (!is_cleared)
            cleared = check_chunk(checker, fetched, i, &read.record);
        if (!history_add_alike(&checker->histories, history, &read))
            have_memory(checker, false);
        else if (is_cleared && !fetched->may_pass_tile)
            i += add_to_run(checker, chunks, fetched->addresses + i + 1, count - i - 1, &read);
    }
}

/* A chain ends when anything else changes the accumulator. NULL when out of memory. */
static struct chain *find_chain(struct checker *checker)
{
    const struct op *op = checker->op;
    struct watched_warp *self = checker->self;
    if (!self->chains)
        self->chains = arena_alloc(&checker->arena, 1, sizeof *self->chains);
    if (!have_memory(checker, self->chains))
        return NULL;
    uintptr_t accumulator = op->kind == OP_WGMMA ? (uintptr_t)op->wgmma.d[0] : op->tcgen05.d + (uintptr_t)1;
    struct chain *chain = self->chains->list;
    while (chain < self->chains->list + CHAINS_KEPT && chain->accumulator != accumulator)
        chain++;
    if (chain == self->chains->list + CHAINS_KEPT)
        chain = &self->chains->list[self->chains->next++ % CHAINS_KEPT];
    if (chain->accumulator != accumulator || chain->first_d != checker->mma->first_d ||
        !(op->kind == OP_WGMMA ? op->wgmma.accumulate : op->tcgen05.accumulate))
        chain->length = 0;
    chain->accumulator = accumulator;
    return chain;
}

static void check_operands(struct checker *checker, struct mma_reading *mma)
{
    const struct fetched *operands[2] = {mma->a_count ? mma->a : NULL, mma->b_count ? mma->b : NULL};
    struct chain *chain = mma->b_count ? find_chain(checker) : NULL;
    bool shifts_b =
        checker->op->kind == OP_TCGEN05_MMA && checker->op->tcgen05.zero_columns; /* a convolution */
    if (chain && !shifts_b)
        check_steps(checker, chain, operands);
    for (unsigned i = 0; i < 2; i++) {
        if (i < mma->a_count && (mma->b_count || mma->a[i].reading.layout.row_bytes != NO_SWIZZLE))
            check_layout(checker, &mma->a[i], i < mma->b_count ? &mma->b[i] : NULL);
        if (i < mma->b_count)
            check_layout(checker, &mma->b[i], i < mma->a_count ? &mma->a[i] : NULL);
    }
    if (!shifts_b)
        check_same_k(checker, operands);
    for (unsigned i = 0; i < mma->a_count + mma->b_count; i++)
        check_order(checker, i < mma->a_count ? &mma->a[i] : &mma->b[i - mma->a_count]);
    if (!chain)
        return;
    chain->first_d = first_of_d(checker);
    check_precision(checker, chain, chain->first_d);
    extend_chain(chain, operands);
}

/* The warps of a warpgroup complete one after the other, the first first. */
void mma_complete(struct checker *checker)
{
    const struct op *op = checker->op;
    struct mma_reading *mma = checker->mma;
    if (mma && mma->is_open) {
        mma->is_open = false;
        check_operands(checker, mma);
    }
    if (!mma || op->kind != OP_WGMMA)
        return;
    claim_registers(checker);
    poison_accumulator(checker);
}
