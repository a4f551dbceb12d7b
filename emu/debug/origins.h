/* Where values came from, in words. */
#pragma once

#include "debug/history.h"

/* Follows an element back through copies to the MMAs that summed it, and names the inputs of each. */
void explain_element(struct text *text, const struct history *history, struct spot spot);

/* Appends where some elements of one row of an MMA's matrix come from, as "A[3,0:8], A[4,8:16]". */
void explain_row(struct text *text, const struct history *history, const struct product *product,
                 enum matrix_role role, unsigned row, unsigned first_column, unsigned end_column);
