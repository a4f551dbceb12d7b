/* The PTX ISA's error bounds for the approximate instructions. */
#pragma once

#include "verify/scalar/catalogue.h"

/* Replaces each element of a result by all ones if the ISA allows a range of values and it is in that range.
 * What is left, special cases and results out of bounds, can be compared bit for bit. */
uint64_t scalar_excuse_error(const struct scalar_form *form, const uint64_t *sources, uint64_t result);
