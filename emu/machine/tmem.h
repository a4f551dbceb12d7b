/* What the tcgen05 units share. */
#pragma once

#include "machine/units.h"

/* The span's first column in the first lane of its quarter. NULL after a finding, which is a TCEMU_FAULT. */
uint32_t *tmem_at(struct warp *warp, const struct op *op, struct tmem_span span);

/* "D", "the scales of A" and so on. */
extern const char *const tmem_operand_names[];

/* NULL after a finding. */
uint32_t *cta_tmem(struct cta *cta);

/* The CTAs that an instruction with that cta_group works in. */
tcemu_status cta_group_ranks(struct warp *warp, const struct op *op, bool paired, uint32_t *ranks);

/* In each quarter, every lane but the last takes 32 bytes from the lane after it. */
tcemu_status tmem_shift(struct warp *warp, const struct op *op, unsigned rank, unsigned column);

/* For when the last warp of a CTA exits. */
tcemu_status tmem_check_freed(struct warp *warp, const struct op *op);

/* Adds a note for each live allocation. */
void tmem_note_allocations(const struct cta *cta);

/* Appends what a warp that is blocked in tcgen05.alloc or dealloc waits for. */
void tmem_describe_wait(struct text *text, const struct warp *warp);

static inline uint32_t tmem_blocks(unsigned column, unsigned columns)
{
    return (uint32_t)(low_mask((unsigned)divide_up(column + columns, TMEM_BLOCK_COLUMNS)) &
                      ~low_mask(column / TMEM_BLOCK_COLUMNS));
}
