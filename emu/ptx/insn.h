/* A parsed instruction, and what its handler sees of the warp that executes it. */
#pragma once

#include "timing/instruction.h"

enum modifier {
#define MODIFIER(name, text) MOD_##name,
#include "ptx/modifiers.def"
#undef MODIFIER
    MODIFIER_COUNT
};

enum state_space {
    STATE_GENERIC,
    STATE_GLOBAL,
    STATE_SHARED,
    STATE_CLUSTER,
    STATE_LOCAL,
    STATE_CONST,
    STATE_PARAM,
};

/* What the dotted name of an instruction says. */
struct spelling {
    const char *text;
    uint64_t modifiers[(MODIFIER_COUNT + 63) / 64];
    enum type types[4];         /* in the order written */
    enum state_space spaces[2]; /* likewise */
    unsigned m, n, k;
};

/* The first two index exec->banks. The parser turns special registers, negated predicates and the addresses
 * of variables into registers or constants, a sink into a spare register, and a .b128 register into a vector
 * of two. */
enum operand_kind {
    OPERAND_REGISTER,
    OPERAND_CONSTANT,
    OPERAND_VECTOR,
    OPERAND_LABEL,
    OPERAND_PARAM, /* of a call: `value` bytes at `offset` in the frame */
    OPERAND_ABSENT,
};

/* The bytes or halfwords that a video instruction selects, as .b3210 or .h1 writes them. */
struct parts {
    uint8_t count, bits;
    uint16_t indices; /* four bits each, the last one written lowest */
};

struct operand {
    enum operand_kind kind;
    uint32_t row;  /* in its bank */
    uint16_t bits; /* as the register was declared */
    bool is_sink, is_address;
    bool is_written, is_read;
    bool keeps_its_row; /* no other register gets it, since an asynchronous instruction goes on reading it */
    bool is_negated;
    struct parts parts;
    uint32_t count; /* of items: the parts of a D, S or M, even a single one, or a tensor's coordinates */
    struct operand *items;
    int64_t value;  /* of a constant, or a label's instruction index */
    int64_t offset; /* of an address */
};

struct insn;

/* Valid for one instruction. */
struct exec {
    struct row *banks[2]; /* the function's registers and constants */
    uint32_t lanes;       /* those that execute it: never none */
    struct row *carry;    /* the flag of add.cc, in bit 0 */
    struct ptx_warp *warp;
};

typedef void execute_fn(struct exec *exec, const struct insn *insn);

struct insn {
    execute_fn *execute;
    struct operand *operands; /* one for each letter of the form, OPERAND_ABSENT where left out */
    unsigned operand_count;
    struct operand *guard; /* NULL if it has none */
    bool guard_negated;
    bool is_scalar;       /* arithmetic on registers alone */
    bool is_debug;        /* built with -G */
    uint32_t accumulator; /* of a wgmma: a bit for it, or 0 if the machine may not keep it */
    uint32_t settles;     /* the accumulators that must be back in their registers before this executes */
    struct register_uses uses;
    struct instruction timed;
    const struct form *form;
    const struct spelling *spelling;
    uint32_t rank; /* diverged lanes run the lowest first, so that they meet again where their paths join */
    uint64_t prepared; /* for the form's prepare function to fill */
    struct place place;
    const struct insn *original;       /* set in a short-lived copy with other operands */
    const struct source_frame *source; /* only while the module is parsed */
};

static inline bool has(const struct insn *insn, enum modifier modifier)
{
    return insn->spelling->modifiers[modifier / 64] >> modifier % 64 & 1;
}

/* Which of the modifiers from `first` to `last` it has, counting from 0; `otherwise` if none. */
static inline int which_of(const struct insn *insn, enum modifier first, enum modifier last, int otherwise)
{
    const uint64_t *words = &insn->spelling->modifiers[first / 64];
    uint64_t found = words[0] >> first % 64;
    if (last / 64 != first / 64)
        found |= words[1] << (64 - first % 64);
    found &= low_mask(last - first + 1);
    return found ? (int)lowest_bit(found) : otherwise;
}

static inline enum type insn_type(const struct insn *insn, unsigned index)
{
    return insn->spelling->types[index];
}

static inline bool is_given(const struct insn *insn, unsigned index)
{
    return index < insn->operand_count && insn->operands[index].kind != OPERAND_ABSENT;
}

static inline struct row *row_of(const struct exec *exec, const struct operand *operand)
{
    return &exec->banks[operand->kind][operand->row];
}

static inline const struct row *source(const struct exec *exec, const struct insn *insn, unsigned index)
{
    return row_of(exec, &insn->operands[index]);
}

/* Copies the executing lanes of `value`. A destination may be the same row as a source, so a handler computes
 * all its results before it writes any. */
static inline void write_row(const struct exec *exec, const struct operand *operand, const struct row *value)
{
    struct row *to = row_of(exec, operand);
    if (exec->lanes == ALL_LANES) {
        *to = *value;
        return;
    }
    FOR_EACH_LANE (lane, exec->lanes)
        to->lane[lane] = value->lane[lane];
}

static inline void write_result(const struct exec *exec, const struct insn *insn, unsigned index,
                                const struct row *value)
{
    write_row(exec, &insn->operands[index], value);
}
