/* Instructions in which the lanes of a warp exchange values. Each lane has its own mask of members. */
#include "ptx/insns/operands.h"
#include "ptx/scalar/lane.h"

static uint32_t members(const struct exec *exec, const struct insn *insn, unsigned lane)
{
    return ((uint32_t)source(exec, insn, insn->operand_count - 1)->lane[lane] & exec->lanes) | 1U << lane;
}

uint32_t shuffle_sources(const struct exec *exec, const struct insn *insn, uint8_t from[WARP_LANES])
{
    enum { UP, DOWN, BUTTERFLY, INDEX };
    int mode = which_of(insn, MOD_UP, MOD_IDX, INDEX);
    const struct row *steps = source(exec, insn, 3), *limits = source(exec, insn, 4);
    uint32_t in_range = 0;
    for (int lane = 0; lane < WARP_LANES; lane++) {
        int b = (int)(steps->lane[lane] & 31), clamp = (int)(limits->lane[lane] & 31),
            segment = (int)(limits->lane[lane] >> 8 & 31);
        int bound = (lane & segment) | (clamp & ~segment);
        const int choices[] = {[UP] = lane - b,
                               [DOWN] = lane + b,
                               [BUTTERFLY] = lane ^ b,
                               [INDEX] = (lane & segment) | (b & ~segment)};
        bool valid = mode == UP ? choices[mode] >= bound : choices[mode] <= bound;
        in_range |= (uint32_t)valid << lane;
        from[lane] = (uint8_t)(valid ? choices[mode] : lane);
    }
    return in_range;
}

/* shfl.sync d|p, a, b, c, members */
static void shuffle(struct exec *exec, const struct insn *insn)
{
    uint8_t from[WARP_LANES];
    uint32_t valid = shuffle_sources(exec, insn, from);
    const struct row *values = source(exec, insn, 2);
    struct row result, in_range;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        in_range.lane[lane] = valid >> lane & 1;
        result.lane[lane] = values->lane[from[lane]];
    }
    write_result(exec, insn, 0, &result);
    write_result(exec, insn, 1, &in_range);
}

/* vote.sync d, predicate, members */
static void vote(struct exec *exec, const struct insn *insn)
{
    enum { ALL, ANY, UNIFORM, BALLOT };
    int mode = which_of(insn, MOD_ALL, MOD_BALLOT, BALLOT);
    uint32_t ayes = true_lanes(source(exec, insn, 1));
    struct row result;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint32_t voters = members(exec, insn, lane), ballot = ayes & voters;
        const uint32_t answers[] = {[ALL] = ballot == voters,
                                    [ANY] = ballot != 0,
                                    [UNIFORM] = !ballot || ballot == voters,
                                    [BALLOT] = ballot};
        result.lane[lane] = answers[mode];
    }
    write_result(exec, insn, 0, &result);
}

/* match.sync d|p, a, members */
static void match(struct exec *exec, const struct insn *insn)
{
    const struct row *values = source(exec, insn, 2);
    uint64_t width = low_mask(type_bits(insn_type(insn, 0)));
    struct row result, all_equal;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint32_t equal = 0;
        FOR_EACH_LANE (other, members(exec, insn, lane))
            equal |= (uint32_t)(((values->lane[other] ^ values->lane[lane]) & width) == 0) << other;
        all_equal.lane[lane] = equal == members(exec, insn, lane);
        result.lane[lane] = has(insn, MOD_ANY) || all_equal.lane[lane] ? equal : 0;
    }
    write_result(exec, insn, 0, &result);
    write_result(exec, insn, 1, &all_equal);
}

static uint64_t reduce_two(const struct insn *insn, uint64_t total, uint32_t value)
{
    if (insn_type(insn, 0) != TYPE_F32)
        return reduce(reduction_of(insn), insn_type(insn, 0), false, total, value);
    return extreme_of(insn, (struct float_mode){.type = TYPE_F32}, has(insn, MOD_MIN) ? LESS : GREATER, total,
                      value);
}

/* redux.sync d, a, members */
static void reduce_across(struct exec *exec, const struct insn *insn)
{
    const struct row *values = source(exec, insn, 1);
    bool is_float = insn_type(insn, 0) == TYPE_F32; /* then even a lone value goes through .abs, or is NaN */
    struct row result = {0};
    uint32_t summed = 0;
    uint64_t total = 0;
    FOR_EACH_LANE (lane, exec->lanes) {
        uint32_t group = members(exec, insn, lane);
        if (group != summed) {
            total = (uint32_t)values->lane[lowest_bit(group)];
            FOR_EACH_LANE (other, is_float ? group : group & (group - 1))
                total = reduce_two(insn, total, (uint32_t)values->lane[other]);
            summed = group;
        }
        result.lane[lane] = total;
    }
    write_result(exec, insn, 0, &result);
}

/* elect.sync d|p, members */
static void elect(struct exec *exec, const struct insn *insn)
{
    struct row leader, is_leader;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        leader.lane[lane] = lowest_bit(members(exec, insn, lane));
        is_leader.lane[lane] = leader.lane[lane] == lane;
    }
    write_result(exec, insn, 0, &leader);
    write_result(exec, insn, 1, &is_leader);
}

static void active_mask(struct exec *exec, const struct insn *insn)
{
    write_uniform(exec, &insn->operands[0], exec->lanes);
}

UNIFORM_HANDLER(synchronise)
{
    warp_issue(exec, insn, &(struct op){.kind = OP_WARP_SYNC});
}

const struct form warp_forms[] = {
    {"shfl.sync.up|down|bfly|idx.b32", "pssss", shuffle, .flags = FORM_MEMBERS},
    {"vote.sync.all|any|uni.pred", "dss", vote, .flags = FORM_MEMBERS},
    {"vote.sync.ballot.b32", "dss", vote, .flags = FORM_MEMBERS},
    {"match.any|all.sync.b32|b64", "pss", match, .flags = FORM_MEMBERS},
    {"redux.sync.add|min|max.u32|s32", "dss", reduce_across, .flags = FORM_MEMBERS},
    {"redux.sync.and|or|xor.b32", "dss", reduce_across, .flags = FORM_MEMBERS},
    {"redux.sync.min|max.[abs].[NaN].f32", "dss", reduce_across,
     .flags = FORM_MEMBERS | FORM_SM100 | FORM_ARCH_SPECIFIC},
    {"elect.sync", "ps", elect, .flags = FORM_MEMBERS},
    {"activemask.b32", "d", .execute = active_mask},
    {"bar.warp.sync", "s", synchronise, .flags = FORM_MEMBERS},
    {0},
};
