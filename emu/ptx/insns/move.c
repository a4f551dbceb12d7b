/* mov, and the conversions between address spaces. */
#include "ptx/insns/operands.h"

enum { MOST_PARTS = 4 };

static void move_one(struct exec *exec, const struct insn *insn)
{
    const struct operand *to = insn->operands[0].items, *from = insn->operands[1].items;
    if (row_of(exec, to) != row_of(exec, from))
        write_row(exec, to, row_of(exec, from));
}

/* The two vectors may name the same registers in another order. */
static void move_vector(struct exec *exec, const struct insn *insn)
{
    const struct operand *to = &insn->operands[0], *from = &insn->operands[1];
    struct row values[MOST_PARTS];
    for (uint32_t i = 0; i < to->count; i++)
        values[i] = *row_of(exec, &from->items[i]);
    for (uint32_t i = 0; i < to->count; i++)
        write_row(exec, &to->items[i], &values[i]);
}

/* Packs and unpacks: both sides are one run of bits, cut into equal parts. */
static void move_repacked(struct exec *exec, const struct insn *insn)
{
    const struct operand *to = &insn->operands[0], *from = &insn->operands[1];
    unsigned bits = type_bits(insn_type(insn, 0)), from_bits = bits / from->count, to_bits = bits / to->count;
    struct row words[2] = {0};
    for (unsigned i = 0; i < from->count; i++) {
        const struct row *part = row_of(exec, &from->items[i]);
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            words[i * from_bits / 64].lane[lane] |= (part->lane[lane] & low_mask(from_bits))
                                                    << i * from_bits % 64;
    }
    for (unsigned i = 0; i < to->count; i++) {
        struct row part;
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            part.lane[lane] = words[i * to_bits / 64].lane[lane] >> i * to_bits % 64;
        write_row(exec, &to->items[i], &part);
    }
}

static const char *prepare_move(struct insn *insn)
{
    const struct operand *to = &insn->operands[0], *from = &insn->operands[1];
    unsigned vector = 1U << (which_of(insn, MOD_V2, MOD_V4, -1) + 1),
             bits = type_bits(insn_type(insn, 0)) * vector;
    for (const struct operand *side = to; side <= from; side++)
        if (!is_power_of_two(side->count) || side->count > MOST_PARTS || bits / side->count > 64 ||
            (side->count > 1 && bits / side->count < 8))
            return "its operands do not divide the type into 1, 2 or 4 registers";
    for (const struct operand *side = to; side <= from; side++)
        for (const struct operand *part = side->items; part < side->items + side->count; part++)
            if (part->kind == OPERAND_REGISTER && part->bits && !part->is_sink &&
                part->bits * side->count != bits)
                return "a register is not as wide as the type";
    if (to->count != from->count && vector > 1)
        return "both operands must be vectors of that length";
    if (to->count != from->count || (to->count > 1 && vector == 1))
        insn->execute = move_repacked;
    else if (to->count > 1)
        insn->execute = move_vector;
    return NULL;
}

/* The handlers below give d as a function of a, for each lane. */
#define LANEWISE(name, setup, expression)                                  \
    static void name(struct exec *exec, const struct insn *insn)           \
    {                                                                      \
        const struct row *input = source(exec, insn, 1);                   \
        uint64_t mask = operand_mask(&insn->operands[1]), given = (setup); \
        struct row result;                                                 \
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {               \
            uint64_t a = input->lane[lane] & mask;                         \
            result.lane[lane] = (expression);                              \
        }                                                                  \
        write_result(exec, insn, 0, &result);                              \
    }

static uint64_t window_of(const struct insn *insn)
{
    enum state_space space = insn_space(insn, 0);
    return space == STATE_SHARED || space == STATE_CLUSTER ? SHARED_WINDOW
           : space == STATE_LOCAL                          ? LOCAL_WINDOW
                                                           : 0;
}

static uint64_t own_shared_window(const struct exec *exec)
{
    return SHARED_WINDOW + shared_address(exec->warp->machine->cta->rank, 0);
}

static bool is_in_space(const struct exec *exec, enum state_space space, uint64_t address)
{
    bool is_parameter = in_window(address, PARAMETER_ADDRESS),
         is_short = address >> 32 == 0 && address >= PARAMETER_ADDRESS;
    switch (space) {
    case STATE_SHARED:
        return address - own_shared_window(exec) < 1U << RANK_SHIFT;
    case STATE_CLUSTER:
        return in_window(address, SHARED_WINDOW);
    case STATE_LOCAL:
        return in_window(address, LOCAL_WINDOW);
    case STATE_CONST:
        return is_short && !is_parameter;
    case STATE_PARAM:
        return is_parameter;
    default: /* the ISA puts the parameter window inside the global one */
        return !in_window(address, SHARED_WINDOW) && !in_window(address, LOCAL_WINDOW) &&
               (!is_short || is_parameter);
    }
}

static uint64_t mapped(const struct exec *exec, const struct insn *insn, unsigned lane, uint64_t address)
{
    uint64_t rank = source(exec, insn, 2)->lane[lane] & 0xff;
    return (address & ~(UINT64_C(0xff) << RANK_SHIFT)) | rank << RANK_SHIFT;
}

LANEWISE(to_generic, window_of(insn), given ? given + (uint32_t)a : a)
LANEWISE(shared_to_generic, own_shared_window(exec), given + shared_offset((uint32_t)a))
LANEWISE(from_generic, window_of(insn), given ? (uint32_t)a : a)
LANEWISE(test_space, insn_space(insn, 0), is_in_space(exec, (enum state_space)given, a))
LANEWISE(map_to_rank, 0, mapped(exec, insn, lane, a) + given)
LANEWISE(rank_of, RANK_SHIFT, a >> given & 0xff)
LANEWISE(negate, 1, a ^ given)

static void address_in_frame(struct exec *exec, const struct insn *insn)
{
    const struct operand *offset = &insn->operands[1];
    write_uniform(exec, &insn->operands[0],
                  exec->warp->strand->frame->local_start + (uint64_t)offset->value +
                      (uint64_t)offset->offset);
}

/* Kernels rely on finding their own rank in the address of their own variables. */
static void address_in_shared(struct exec *exec, const struct insn *insn)
{
    const struct operand *variable = &insn->operands[1];
    uint32_t offset = exec->warp->run->grid->kernel->shared_offsets[variable->value];
    write_uniform(exec, &insn->operands[0],
                  shared_address(exec->warp->machine->cta->rank, offset) + (uint64_t)variable->offset);
}

static void displace(struct exec *exec, const struct insn *insn)
{
    struct row sum;
    lane_addresses(exec, &insn->operands[1], STATE_GENERIC, &sum);
    write_result(exec, insn, 0, &sum);
}

const struct form displacement_form = {"", "ds", .execute = displace};
const struct form frame_address_form = {"", "di", .execute = address_in_frame};
const struct form shared_address_form = {"", "di", .execute = address_in_shared};
const struct form negation_form = {"", "ds", .execute = negate};

#define PARAM "param|param::entry"

const struct form move_forms[] = {
    {"mov.[v2|v4].pred|b16|b32|b64|b128|u16|u32|u64|s16|s32|s64|f32|f64", "DS", move_one,
     .prepare = prepare_move},
    {"cvta." SHARED ".u32|u64", "ds", .execute = shared_to_generic},
    {"cvta.global|local|const|shared::cluster|" PARAM ".u32|u64", "ds", .execute = to_generic},
    {"cvta.to.global|local|const|" ANY_SHARED "|" PARAM ".u32|u64", "ds", .execute = from_generic},
    {"isspacep.global|local|const|" ANY_SHARED "|" PARAM, "ds", .execute = test_space},
    {"mapa.[shared::cluster].u32|u64", "dss", .execute = map_to_rank},
    {"getctarank.[shared::cluster].u32|u64", "ds", .execute = rank_of},
    {0},
};
