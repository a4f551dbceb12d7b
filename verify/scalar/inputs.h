/* The operands on which a scalar instruction is tried: edge values crossed with each other, then random ones
 * aimed at ties, cancellation and the ends of each range. A lone 16-bit operand takes every value. */
#pragma once

#include "verify/scalar/catalogue.h"
#include "verify/sweep/sweep.h"

/* The first case of a form is a short sample, for records that must replay quickly. */
size_t scalar_input_count(const struct scalar_form *form, const struct sweep_case *sweep_case);

/* Fills in one value for each source. They depend on nothing but the form, the case's number and seed, and
 * `index`. */
void scalar_input(const struct scalar_form *form, const struct sweep_case *sweep_case, size_t index,
                  uint64_t *sources);
