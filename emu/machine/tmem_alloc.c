/* tcgen05.alloc, dealloc and relinquish_alloc_permit. On the GPU the CTAs of one SM share a tensor memory;
 * here each has its own. */
#include "machine/memory.h"
#include "machine/tmem.h"

void tmem_note_allocations(const struct cta *cta)
{
    for (unsigned block = 0; block < TMEM_BLOCKS; block++) {
        const struct tmem_allocation *allocation = &cta->allocator.at[block];
        if (allocation->columns)
            report_note(&cta->cluster->findings, allocation->made, "columns %u-%u were allocated here",
                        block * TMEM_BLOCK_COLUMNS, block * TMEM_BLOCK_COLUMNS + allocation->columns - 1);
    }
}

static struct cta *peer_of(const struct cta *cta)
{
    return &cta->cluster->ctas[cta->rank ^ 1];
}

/* The warp of the peer that waits in the same instruction, or NULL. */
static struct warp *find_partner(const struct warp *warp)
{
    struct cta *peer = peer_of(warp->cta);
    FOR_EACH_BIT (index, peer->live_warps)
        if (peer->warps[index].blocked && peer->warps[index].waits_on.kind == warp->waits_on.kind)
            return &peer->warps[index];
    return NULL;
}

void tmem_describe_wait(struct text *text, const struct warp *warp)
{
    const struct op *op = &warp->waits_on;
    if (op->allocation.paired && !find_partner(warp))
        text_printf(text, "for a warp of rank %u to execute %s too", warp->cta->rank ^ 1, op_noun(op));
    else
        text_printf(text, "for %u columns of TMEM, of which %u are free", op->allocation.columns,
                    TMEM_COLUMNS - TMEM_BLOCK_COLUMNS * count_bits(warp->cta->allocator.taken));
}

/* Alone on an SM it is the lowest that fits, since kernels count on 0 for the first. TMEM_COLUMNS if none
 * does. */
static unsigned find_room(const struct cta *cta, unsigned columns)
{
    for (unsigned tried = 0; tried < TMEM_COLUMNS; tried += columns) {
        unsigned column = cta->cluster->has_neighbours ? TMEM_COLUMNS - columns - tried : tried;
        if (!(tmem_blocks(column, columns) & cta->allocator.taken))
            return column;
    }
    return TMEM_COLUMNS;
}

static tcemu_status take(struct warp *warp, unsigned column)
{
    const struct op *op = &warp->waits_on;
    struct tmem_allocator *allocator = &warp->cta->allocator;
    uint8_t *result =
        memory_at(warp, op, op->lanes,
                  (struct span){op->allocation.space, op->allocation.address, 4, 4, .access = ACCESS_WRITE});
    uint32_t *cells = result ? cta_tmem(warp->cta) : NULL;
    if (!cells)
        return TCEMU_FAULT;
    store_bytes(result, tmem_address(0, column), 4);
    allocator->taken |= tmem_blocks(column, op->allocation.columns);
    allocator->at[column / TMEM_BLOCK_COLUMNS] =
        (struct tmem_allocation){op->allocation.columns, op->place, NULL};
    for (size_t lane = 0; lane < TMEM_LANES; lane++)
        memset(&cells[lane * TMEM_COLUMNS + column], POISON_BYTE, op->allocation.columns * sizeof *cells);
    return TCEMU_OK;
}

static tcemu_status give_back(struct warp *warp, unsigned column)
{
    const struct op *op = &warp->waits_on;
    uint32_t blocks = tmem_blocks(column, op->allocation.columns);
    FOR_EACH_BIT (block, blocks)
        warp->cta->allocator.at[block] = (struct tmem_allocation){.freed = op->place};
    warp->cta->allocator.taken &= ~blocks;
    return TCEMU_OK;
}

static tcemu_status check_partner(struct warp *warp, const struct warp *partner)
{
    const struct op *op = &warp->waits_on, *other = &partner->waits_on;
    if (op->allocation.columns == other->allocation.columns &&
        (op->kind == OP_TMEM_ALLOC || op->allocation.address == other->allocation.address))
        return TCEMU_OK;
    warp_report(warp, op->lanes, FINDING_TMEM_ALLOCATION, op->place,
                "the blocks of a pair name different columns in %s", op_noun(op));
    report_note(&warp->cta->cluster->findings, other->place,
                "rank %u names %u columns here, and rank %u names %u", partner->cta->rank,
                other->allocation.columns, warp->cta->rank, op->allocation.columns);
    return TCEMU_FAULT;
}

/* Finishes a blocked warp's instruction if it can be finished now. */
static tcemu_status serve(struct warp *warp)
{
    const struct op *op = &warp->waits_on;
    struct warp *partner = op->allocation.paired ? find_partner(warp) : NULL;
    bool allocates = op->kind == OP_TMEM_ALLOC;
    unsigned column = allocates ? find_room(warp->cta, op->allocation.columns) : op->allocation.address;
    if ((op->allocation.paired && !partner) || column == TMEM_COLUMNS)
        return TCEMU_OK;
    tcemu_status (*change)(struct warp *, unsigned) = allocates ? take : give_back;
    if ((partner && (check_partner(warp, partner) != TCEMU_OK || change(partner, column) != TCEMU_OK)) ||
        change(warp, column) != TCEMU_OK)
        return TCEMU_FAULT;
    warp->cta->cluster->changes++;
    if (partner)
        warp_release(partner);
    warp_release(warp);
    return TCEMU_OK;
}

static tcemu_status check_request(struct warp *warp, const struct op *op)
{
    unsigned columns = op->allocation.columns;
    uint32_t ranks;
    if (cta_group_ranks(warp, op, op->allocation.paired, &ranks) != TCEMU_OK)
        return TCEMU_FAULT;
    if (is_power_of_two(columns) && columns >= TMEM_BLOCK_COLUMNS && columns <= TMEM_COLUMNS)
        return TCEMU_OK;
    warp_report(warp, op->lanes, FINDING_TMEM_ALLOCATION, op->place,
                "%s takes 32, 64, 128, 256 or 512 columns, not %u", op_noun(op), columns);
    if (columns < TMEM_COLUMNS)
        report_help(&warp->cta->cluster->findings, "round it up to a power of two");
    return TCEMU_FAULT;
}

tcemu_status execute_tmem_alloc(struct warp *warp, struct op *op)
{
    struct tmem_allocator *allocator = &warp->cta->allocator;
    struct findings *findings = &warp->cta->cluster->findings;
    if (check_request(warp, op) != TCEMU_OK)
        return TCEMU_FAULT;
    if (allocator->relinquished) {
        warp_report(warp, op->lanes, FINDING_TMEM_ALLOCATION, op->place,
                    "the block allocates TMEM after tcgen05.relinquish_alloc_permit");
        report_note(findings, allocator->relinquished, "it gave that up here");
        return TCEMU_FAULT;
    }
    if (warp->cta->cluster->check && allocator->latest.columns &&
        op->allocation.columns > allocator->latest.columns) {
        warp_report(warp, op->lanes, FINDING_TMEM_ALLOCATION, op->place,
                    "an allocation of %u columns follows a smaller one, which the ISA forbids",
                    op->allocation.columns);
        report_note(findings, allocator->latest.made, "%u columns were allocated here",
                    allocator->latest.columns);
        report_help(findings, "allocate the largest first");
        return TCEMU_FAULT;
    }
    allocator->latest = (struct tmem_allocation){op->allocation.columns, op->place, NULL};
    warp_block(warp, op);
    return serve(warp);
}

/* Allocations that lie side by side may be freed together. */
static bool is_whole_allocations(const struct tmem_allocator *allocator, uint32_t address, unsigned columns)
{
    uint32_t at = address;
    while (at < address + columns && at < TMEM_COLUMNS && at % TMEM_BLOCK_COLUMNS == 0 &&
           allocator->at[at / TMEM_BLOCK_COLUMNS].columns)
        at += allocator->at[at / TMEM_BLOCK_COLUMNS].columns;
    return at == address + columns;
}

tcemu_status execute_tmem_dealloc(struct warp *warp, struct op *op)
{
    struct cta *cta = warp->cta;
    uint32_t address = op->allocation.address;
    if (check_request(warp, op) != TCEMU_OK)
        return TCEMU_FAULT;
    if (!is_whole_allocations(&cta->allocator, address, op->allocation.columns)) {
        warp_report(warp, op->lanes, FINDING_TMEM_ALLOCATION, op->place,
                    "tcgen05.dealloc frees %u columns at 0x%x, which is not what was allocated",
                    op->allocation.columns, address);
        if (address < TMEM_COLUMNS && cta->allocator.at[address / TMEM_BLOCK_COLUMNS].freed)
            report_note(&cta->cluster->findings, cta->allocator.at[address / TMEM_BLOCK_COLUMNS].freed,
                        "they were already freed here");
        tmem_note_allocations(cta);
        return TCEMU_FAULT;
    }
    warp_block(warp, op);
    tcemu_status status = serve(warp);
    FOR_EACH_BIT (index, cta->live_warps)
        if (status == TCEMU_OK && cta->warps[index].blocked &&
            cta->warps[index].waits_on.kind == OP_TMEM_ALLOC)
            status = serve(&cta->warps[index]);
    return status;
}

tcemu_status execute_tmem_relinquish(struct warp *warp, struct op *op)
{
    uint32_t ranks;
    warp->cta->allocator.relinquished = op->place;
    return cta_group_ranks(warp, op, op->allocation.paired, &ranks);
}

tcemu_status tmem_check_freed(struct warp *warp, const struct op *op)
{
    const struct cta *cta = warp->cta;
    if (!cta->allocator.taken || !cta->cluster->check)
        return TCEMU_OK;
    warp_report(warp, op->lanes, FINDING_TMEM_LEAK, cta->allocator.at[lowest_bit(cta->allocator.taken)].made,
                "the block exits with %u columns of TMEM still allocated",
                TMEM_BLOCK_COLUMNS * count_bits(cta->allocator.taken));
    report_help(&cta->cluster->findings, "free them with tcgen05.dealloc when every warp is done with them");
    return TCEMU_FAULT;
}
