/* The instruction table. A row gives one line of the ISA's syntax and the function that executes it. */
#pragma once

#include "ptx/insn.h"

enum form_flag {
    FORM_APPROXIMATE = 1 << 0,   /* the ISA gives an error bound, not the bits */
    FORM_ALIGNED = 1 << 1,       /* waits until the warp's live lanes are all here */
    FORM_BARRIER = 1 << 2,       /* waits until they are all at such an instruction, here or elsewhere */
    FORM_MEMBERS = 1 << 3,       /* likewise, for the lanes that its last operand names */
    FORM_BRANCH = 1 << 4,        /* goes on at its label or labels */
    FORM_LEAVES = 1 << 5,        /* does not go on in this function */
    FORM_TENSOR_CORE = 1 << 6,   /* part of a tensor-core pipeline, which makes a launch worth recording */
    FORM_ARCH_SPECIFIC = 1 << 7, /* needs a target such as sm_90a or sm_100f */
    FORM_SM90_ONLY = 1 << 8,     /* later architectures dropped it */
    FORM_SM100 = 1 << 9,         /* needs sm_100 or later */
    FORM_ISA_9_1 = 1 << 10,      /* needs the assembler of CUDA 13.1 */
    FORM_MMA = 1 << 11,          /* multiplies matrices; observers find its registers in its operation */
    FORM_CALL = 1 << 12,         /* runs another function */
};

/* `syntax` is the mnemonic, then groups of modifiers joined by dots: "add.[rn|rz].[ftz].f32|f64". A group
 * offers its alternatives once, or at most once if it is in brackets. Types must come in the order of their
 * groups, and so must state spaces; other modifiers may come in any order. The word "shape" stands for any
 * mMnNkK.
 *
 * `operands` has a letter for each operand. A '?' after one makes it optional.
 *   d  destination register, or _          D  the same, or a vector of them
 *   s  source: register, constant or name  S  the same, or a vector of them
 *   p  destination d or d|p, which fills two operands; the second is _ if absent
 *   M  vector of registers that are read and written
 *   i  integer constant                    l  label or list of branch targets
 *   c  all the operands of a call
 *   v  source that may be negated, and may select parts as in %r.b0; w is such a destination
 *   e  either a source or an [address]
 *   a  [address]                           t  [tensor map, {coordinates}] */
struct form {
    const char *syntax;
    const char *operands;
    execute_fn *execute;
    int variant; /* for the handler, when several rows share it */
    unsigned flags;
    /* Optional. Runs once after parsing; returns the rule that the instruction breaks, or NULL. It may
     * replace insn->execute with a handler for that one spelling. */
    const char *(*prepare)(struct insn *insn);
};

/* Each list ends with a zeroed row. */
extern const struct form integer_forms[], bit_forms[], float_forms[], compare_forms[], convert_forms[];
extern const struct form approximate_forms[], video_forms[];
extern const struct form move_forms[], memory_forms[], control_forms[], warp_forms[], sync_forms[];
extern const struct form mbarrier_forms[], copy_forms[], matrix_forms[], tcgen05_forms[], cancel_forms[];
extern const struct form warp_mma_forms[], stack_forms[];

/* What the parser inserts to turn a name or a negation into a register. Each is "d, constant" or "d, s". */
extern const struct form special_register_form, frame_address_form, shared_address_form, negation_form;
extern const struct form displacement_form; /* for register + constant */

/* Stands for an instruction that is valid PTX and matches no row. */
extern const struct form unmodelled_form;

/* Calls `visit` with every spelling that a row accepts, its modifiers in the row's order. */
void form_each_spelling(const struct form *form, void (*visit)(void *user, const char *spelling), void *user);
