/* What the handlers of memory and synchronisation instructions share. */
#pragma once

#include "ptx/warp.h"

#define SCOPES "cta|cluster|gpu|sys"
#define SHARED "shared|shared::cta"
#define ANY_SHARED SHARED "|shared::cluster"
#define ON_MBARRIER ".mbarrier::complete_tx::bytes"
#define PIPELINE .flags = FORM_TENSOR_CORE

static inline enum state_space insn_space(const struct insn *insn, unsigned index)
{
    return insn->spelling->spaces[index];
}

static inline enum order order_of(const struct insn *insn, enum order otherwise)
{
    return (enum order)which_of(insn, MOD_WEAK, MOD_SC, (int)otherwise);
}

static inline enum scope scope_of(const struct insn *insn, enum scope otherwise)
{
    return (enum scope)which_of(insn, MOD_CTA, MOD_SYS, (int)otherwise);
}

static inline enum reduction reduction_of(const struct insn *insn)
{
    return (enum reduction)which_of(insn, MOD_EXCH, MOD_XOR, REDUCE_NONE);
}

/* How wide the packed elements are that it pads to a byte each; 0 if it does not. */
static inline unsigned padded_bits_of(const struct insn *insn)
{
    return has(insn, MOD_PADDED_4) ? 4 : has(insn, MOD_PADDED_6) ? 6 : 0;
}

/* The bits of an operand that count. */
static inline uint64_t operand_mask(const struct operand *operand)
{
    return operand->bits ? low_mask(operand->bits) : UINT64_MAX;
}

static inline uint64_t value_in(const struct exec *exec, const struct operand *operand, unsigned lane)
{
    return row_of(exec, operand)->lane[lane] & operand_mask(operand);
}

/* For operands that all the executing lanes agree on. */
static inline uint64_t uniform(const struct exec *exec, const struct insn *insn, unsigned index)
{
    return value_in(exec, &insn->operands[index], lowest_bit(exec->lanes));
}

static inline uint64_t uniform_address(const struct exec *exec, const struct insn *insn, unsigned index)
{
    return uniform(exec, insn, index) + (uint64_t)insn->operands[index].offset;
}

static inline struct row *result_row(const struct exec *exec, const struct operand *operand)
{
    return operand->is_sink ? NULL : row_of(exec, operand);
}

static inline bool in_window(uint64_t address, uint64_t window)
{
    return address - window < WINDOW_BYTES;
}

/* Every lane's address. One in shared or local memory has 32 bits, whatever register holds it. */
void lane_addresses(const struct exec *exec, const struct operand *operand, enum state_space space,
                    struct row *addresses);

/* For instructions that only work on shared memory: turns generic addresses into shared ones. False after a
 * finding. */
bool lane_shared_addresses(struct exec *exec, const struct insn *insn, unsigned index, enum state_space space,
                           struct row *addresses);
bool uniform_shared_address(struct exec *exec, const struct insn *insn, unsigned index,
                            enum state_space space, uint32_t *address);

/* A generic address may be in any CTA of the cluster. */
static inline enum space shared_space(enum state_space space)
{
    return space == STATE_SHARED ? SPACE_SHARED : SPACE_CLUSTER;
}

/* The lanes in which an operand has the value that it has in the lane `with`. */
uint32_t lanes_that_agree(const struct exec *exec, const struct operand *operand, unsigned with);

/* Calls `execute` once for each set of lanes whose sources are all the same. */
void for_like_lanes(struct exec *exec, const struct insn *insn, execute_fn *execute);

/* Defines the handler `name`, whose body sees only lanes that agree on every source. */
#define UNIFORM_HANDLER(name)                                    \
    static execute_fn name##_alike;                              \
    static void name(struct exec *exec, const struct insn *insn) \
    {                                                            \
        for_like_lanes(exec, insn, name##_alike);                \
    }                                                            \
    static void name##_alike(struct exec *exec, const struct insn *insn)

/* Sends each lane of a load, store or atomic to the memory that its address is in. */
void route_access(struct exec *exec, const struct insn *insn, struct op *op, struct row *addresses);

/* One lane's bytes at a local address. NULL after a finding. */
uint8_t *local_bytes(struct exec *exec, const struct insn *insn, unsigned lane, uint64_t address,
                     unsigned size);

/* The row by which observers know a word of local memory; NO_ROW if they do not. */
static inline uint32_t local_row(uint64_t address)
{
    return address / 4 < LOCAL_ROWS ? (uint32_t)(address / 4) : NO_ROW;
}

/* For hints, and for what only matters to a GPU's timing. */
execute_fn do_nothing;
