/* The forms of wgmma.mma_async: everything about one that is fixed when it is assembled. */
#pragma once

#include "base/finding.h"
#include "base/text.h"
#include "num/mma.h"

enum { WGMMA_M = 64, WGMMA_MAX_D_REGISTERS = MMA_MAX_N / 2 };

struct wgmma_form {
    struct mma_arithmetic arithmetic;
    unsigned n;
    bool sparse;
    unsigned selector; /* which threads give the sparsity metadata */
    bool a_in_registers;
    bool transpose_a, transpose_b; /* MN-major */
};

/* The K of the instruction's name. */
unsigned wgmma_k(const struct wgmma_form *form);

/* For each thread. */
unsigned wgmma_d_registers(const struct wgmma_form *form);

/* Which immediate operands the instruction has after scale-d. */
bool wgmma_has_scales(const struct wgmma_form *form);
bool wgmma_has_transposes(const struct wgmma_form *form);

/* NULL if the hardware has this form; else the rule that it breaks. */
const char *wgmma_form_problem(const struct wgmma_form *form);

/* Appends the instruction's name as ptxas takes it. */
void wgmma_put_name(struct text *text, const struct wgmma_form *form);

/* Appends the operands that follow scale-d, each after a comma. */
void wgmma_put_immediates(struct text *text, const struct wgmma_form *form);
