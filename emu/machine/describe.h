/* The words that findings have in common. */
#pragma once

#include "machine/machine.h"

/* "a TMA load", and "reads". */
const char *op_noun(const struct op *op);
extern const char *const access_verbs[];

/* Append "`tile`+0x40 (shared 0x440)", and "(1,0,0)". */
void describe_shared(struct text *text, const struct cluster *cluster, uint32_t offset);
void describe_block(struct text *text, const struct cta *cta);

/* Appends "warp 3" or "warps 0-3", given "warp". */
void describe_set(struct text *text, const char *noun, uint32_t mask);

/* Appends what a warp that cannot move waits for: "for `full` (shared 0x400) phase 0: 0 of 1 arrivals". */
void describe_wait(struct text *text, const struct warp *warp);

/* Warns, once for each instruction, that the result rests on something that no source establishes. */
void warp_assume(struct warp *warp, const struct op *op, const char *assumption);
