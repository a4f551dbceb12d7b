#include "ptx/insns/operands.h"

#include <inttypes.h>

#include "ptx/insns/stack.h"

void do_nothing(struct exec *exec, const struct insn *insn)
{
    (void)exec;
    (void)insn;
}

void lane_addresses(const struct exec *exec, const struct operand *operand, enum state_space space,
                    struct row *addresses)
{
    const struct row *base = row_of(exec, operand);
    bool is_short =
        operand->bits == 32 || space == STATE_SHARED || space == STATE_CLUSTER || space == STATE_LOCAL;
    uint64_t mask = is_short ? UINT32_MAX : UINT64_MAX, offset = (uint64_t)operand->offset;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        addresses->lane[lane] = (base->lane[lane] + offset) & mask;
}

static bool from_generic(struct exec *exec, const struct insn *insn, unsigned lane, uint64_t *address)
{
    if (!in_window(*address, SHARED_WINDOW)) {
        warp_fail(exec, insn, 1U << lane, FINDING_OUT_OF_RANGE,
                  "`%s` needs shared memory, but the generic address 0x%" PRIx64 " is not in it",
                  insn->spelling->text, *address);
        if (*address < WINDOW_BYTES)
            report_help(warp_findings(exec->warp),
                        "for a 32-bit shared address, add .shared to the instruction");
        return false;
    }
    *address -= SHARED_WINDOW;
    return true;
}

bool lane_shared_addresses(struct exec *exec, const struct insn *insn, unsigned index, enum state_space space,
                           struct row *addresses)
{
    lane_addresses(exec, &insn->operands[index], space, addresses);
    FOR_EACH_LANE (lane, space == STATE_GENERIC ? exec->lanes : 0)
        if (!from_generic(exec, insn, lane, &addresses->lane[lane]))
            return false;
    return true;
}

bool uniform_shared_address(struct exec *exec, const struct insn *insn, unsigned index,
                            enum state_space space, uint32_t *address)
{
    uint64_t given = uniform_address(exec, insn, index);
    bool is_shared = space != STATE_GENERIC || from_generic(exec, insn, lowest_bit(exec->lanes), &given);
    *address = (uint32_t)given;
    return is_shared;
}

uint32_t lanes_that_agree(const struct exec *exec, const struct operand *operand, unsigned with)
{
    if (operand->kind != OPERAND_REGISTER || !operand->is_read)
        return ALL_LANES;
    const struct row *row = row_of(exec, operand);
    uint64_t mask = operand_mask(operand);
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        lanes |= (uint32_t)(((row->lane[lane] ^ row->lane[with]) & mask) == 0) << lane;
    return lanes;
}

void for_like_lanes(struct exec *exec, const struct insn *insn, execute_fn *execute)
{
    struct exec part = *exec;
    for (uint32_t left = exec->lanes; left && exec->warp->status == TCEMU_OK; left &= ~part.lanes) {
        part.lanes = left;
        for (unsigned i = 0; i < insn->operand_count && !is_power_of_two(part.lanes); i++) {
            const struct operand *operand = &insn->operands[i];
            part.lanes &= lanes_that_agree(exec, operand, lowest_bit(left));
            for (uint32_t k = 0; k < operand->count; k++)
                part.lanes &= lanes_that_agree(exec, &operand->items[k], lowest_bit(left));
        }
        execute(&part, insn);
    }
}

uint8_t *local_bytes(struct exec *exec, const struct insn *insn, unsigned lane, uint64_t address,
                     unsigned size)
{
    struct ptx_warp *warp = exec->warp;
    const struct frame *frame = warp->strand->frame;
    uint32_t end = frame->local_start + frame->function->frame_bytes;
    uint8_t *allocated = address >= ALLOCA_START ? alloca_bytes(warp, lane, address, size) : NULL;
    if (!allocated && address >= ALLOCA_START && warp->stacks) {
        warp_fail(exec, insn, 1U << lane, FINDING_OUT_OF_RANGE,
                  "an access of %u bytes at local address 0x%" PRIx64
                  " is outside what alloca has given the thread",
                  size, address);
        return NULL;
    }
    if (!allocated && address + size > end) {
        warp_fail(exec, insn, 1U << lane, FINDING_OUT_OF_RANGE,
                  "an access of %u bytes at local address 0x%" PRIx64
                  " is outside the thread's %u bytes of stack",
                  size, address, end);
        return NULL;
    }
    if (address & (size - 1)) {
        warp_fail(exec, insn, 1U << lane, FINDING_MISALIGNED,
                  "local address 0x%" PRIx64 " is not a multiple of %u", address, size);
        return NULL;
    }
    return allocated ? allocated : warp->local + (size_t)lane * warp->local_bytes + address;
}
