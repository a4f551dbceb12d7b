/* Every spelling of every scalar row of the instruction table, with what its operands mean. */
#pragma once

#include "base/arch.h"
#include "ptx/form.h"

enum { SCALAR_MAX_SOURCES = 5 };

enum role {
    ROLE_VALUE,
    ROLE_AMOUNT,   /* a shift count, or the position or length of a field */
    ROLE_POSITION, /* of a bit in a word; the ISA defines nothing above 31 */
    ROLE_TABLE,    /* the constant of lop3 */
    ROLE_CARRY,    /* not written as an operand */
};

struct scalar_operand {
    enum type type;
    enum role role;
};

struct scalar_form {
    char spelling[56];
    const struct form *row;
    enum type result;
    bool has_predicate; /* its destination is d|p */
    bool sets_carry;
    bool has_vector; /* its first four sources are one operand */
    unsigned source_count;
    struct scalar_operand sources[SCALAR_MAX_SOURCES];
    size_t input_count; /* of a full case: a power of two, at least 256 */
    bool exhaustive;    /* the inputs hold every value of an element */
};

/* The catalogue is built on first use. It is empty if memory ran out. An architecture has its first so many
 * forms. Those of PTX ISA 9.1 are left out, since CUDA 13.0 cannot assemble them. */
size_t scalar_form_count(enum arch arch);
const struct scalar_form *scalar_form_at(size_t index);

/* Whether the mnemonic, or one of the modifiers, is `word`. */
bool scalar_form_has(const struct scalar_form *form, const char *word);
