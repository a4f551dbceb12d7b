/* A kernel that applies one scalar instruction to operands from memory, where ptxas can neither fold nor fuse
 * it.
 *
 * Its parameters are the addresses of the inputs and of the outputs. Each thread has a 64-bit input for each
 * source, complemented: undoing that leaves ones above a narrow value in the emulator's registers, which an
 * instruction must ignore. */
#pragma once

#include "base/text.h"
#include "verify/scalar/catalogue.h"

enum { SCALAR_BLOCK_THREADS = 256 };

/* A thread writes its result, then the second predicate or the carry if there is one. */
static inline unsigned scalar_outputs_per_input(const struct scalar_form *form)
{
    return 1 + (form->has_predicate || form->sets_carry);
}

/* For sm_100a it asks for a later ISA than the other parts do: min and max of three came with 8.8. */
void scalar_put_header(struct text *ptx, enum arch arch);

/* `table` is the constant of lop3. */
void scalar_put_kernel(struct text *ptx, const char *name, const struct scalar_form *form, unsigned table);
