/* Loads, stores and atomics. Local memory is private to a thread and is handled here; the rest is the
 * machine's. */
#include "base/vector_target.h"
#include "ptx/insns/operands.h"

/* Operand positions differ by instruction. */
struct layout {
    enum op_kind kind;
    int results, address, compare, values, mbarrier; /* -1 if there is none */
};

enum { LOAD, STORE, ATOM, CAS, RED, ASYNC };

static const struct layout layouts[] = {
    [LOAD] = {OP_LOAD, 0, 1, -1, -1, -1},  [STORE] = {OP_STORE, -1, 0, -1, 1, -1},
    [ATOM] = {OP_ATOMIC, 0, 1, -1, 2, -1}, [CAS] = {OP_ATOMIC, 0, 1, 2, 3, -1},
    [RED] = {OP_ATOMIC, -1, 0, -1, 1, -1}, [ASYNC] = {OP_STORE_ASYNC, -1, 0, -1, 1, 2},
};

static enum type element_type(const struct insn *insn)
{
    return insn_type(insn, 0) == TYPE_B128 ? TYPE_B64 : insn_type(insn, 0);
}

static unsigned element_count(const struct insn *insn)
{
    return (insn_type(insn, 0) == TYPE_B128 ? 2U : 1U) << (which_of(insn, MOD_V2, MOD_V8, -1) + 1);
}

/* What is known of a register goes with it into a word of local memory, and comes back. */
static void show_local_access(struct exec *exec, const struct insn *insn, const struct op *op, unsigned lane)
{
    struct warp *machine = exec->warp->machine;
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    for (unsigned i = 0; i < access->count; i++) {
        uint64_t address = access->address->lane[lane] + (uint64_t)i * size;
        uint32_t row = register_index(&machine->registers,
                                      op->kind == OP_STORE ? access->values[i] : access->results[i]);
        for (unsigned byte = 0; op->kind == OP_STORE && byte < size; byte += 4)
            machine_assign(machine, &insn->place, 1U << lane, DEPENDS_ON_ITS_OWN, local_row(address + byte),
                           size == 4 ? row : NO_ROW);
        if (op->kind == OP_LOAD && size == 4)
            machine_assign(machine, &insn->place, 1U << lane, DEPENDS_ON_ITS_OWN, row, local_row(address));
    }
}

static void access_local(struct exec *exec, const struct insn *insn, const struct op *op, uint32_t lanes)
{
    const struct access_op *access = &op->access;
    unsigned size = type_bytes(access->type);
    if (op->kind != OP_LOAD && op->kind != OP_STORE) {
        warp_fail(exec, insn, lanes, FINDING_OUT_OF_RANGE, "`%s` cannot work on local memory",
                  insn->spelling->text);
        return;
    }
    FOR_EACH_LANE (lane, lanes) {
        uint8_t *bytes = local_bytes(exec, insn, lane, access->address->lane[lane], size * access->count);
        if (!bytes)
            return;
        if (exec->warp->machine->registers.watched)
            show_local_access(exec, insn, op, lane);
        for (unsigned i = 0; i < access->count; i++, bytes += size) {
            if (op->kind == OP_STORE)
                store_bytes(bytes, access->values[i]->lane[lane], size);
            else if (access->results[i])
                access->results[i]->lane[lane] = load_element(bytes, access->type);
        }
    }
}

static void issue_in(struct exec *exec, const struct insn *insn, struct op *op, enum space space,
                     uint32_t lanes)
{
    op->access.space = space;
    op->lanes = lanes;
    if (lanes)
        warp_issue(exec, insn, op);
}

/* A loop with a strong read may be waiting for another thread, and surely is if it reads the same place
 * again. */
static void note_poll(struct ptx_warp *warp, uint64_t address)
{
    warp->poll = MAX(warp->poll, address == warp->polled_address ? POLL_IN_VAIN : POLL_READ);
    warp->polled_address = address;
}

/* A parameter is local in a function and global in a kernel. */
void route_access(struct exec *exec, const struct insn *insn, struct op *op, struct row *addresses)
{
    enum state_space space = insn_space(insn, 0);
    uint32_t shared = space == STATE_SHARED || space == STATE_CLUSTER ? exec->lanes : 0;
    uint32_t local = space == STATE_LOCAL ? exec->lanes : 0;
    FOR_EACH_LANE (lane, space == STATE_PARAM ? exec->lanes : 0)
        local |= (uint32_t)(addresses->lane[lane] < MAX_LOCAL_BYTES || op->kind == OP_STORE) << lane;
    FOR_EACH_LANE (lane, space == STATE_GENERIC ? exec->lanes : 0) {
        uint64_t *address = &addresses->lane[lane];
        shared |= (uint32_t)in_window(*address, SHARED_WINDOW) << lane;
        local |= (uint32_t)in_window(*address, LOCAL_WINDOW) << lane;
        if ((shared | local) >> lane & 1)
            *address = (uint32_t)*address;
    }
    if ((shared | local) && insn->form->flags & FORM_SM100) {
        warp_fail(exec, insn, shared | local, FINDING_OUT_OF_RANGE, "`%s` works only on global memory",
                  insn->spelling->text);
        return;
    }
    if (op->access.results[0] && op->order != ORDER_WEAK && exec->lanes & ~local)
        note_poll(exec->warp, addresses->lane[lowest_bit(exec->lanes & ~local)]);
    if (local)
        access_local(exec, insn, op, local);
    issue_in(exec, insn, op, shared_space(space), shared);
    issue_in(exec, insn, op, SPACE_GLOBAL, exec->lanes & ~shared & ~local);
}

static void access_memory(struct exec *exec, const struct insn *insn)
{
    const struct layout *layout = &layouts[insn->form->variant];
    const struct operand *operands = insn->operands;
    bool is_plain = layout->kind == OP_LOAD || layout->kind == OP_STORE;
    struct row addresses, mbarriers;
    struct op op = {.kind = layout->kind,
                    .order = order_of(insn, is_plain ? ORDER_WEAK : ORDER_RELAXED),
                    .scope = scope_of(insn, layout->kind == OP_STORE_ASYNC ? SCOPE_CLUSTER : SCOPE_GPU),
                    .access = {.type = element_type(insn),
                               .count = (unsigned)insn->prepared,
                               .address = &addresses,
                               .reduction = is_plain ? REDUCE_NONE : reduction_of(insn)}};
    for (unsigned i = 0; i < op.access.count; i++) {
        if (layout->results >= 0)
            op.access.results[i] = result_row(exec, &operands[layout->results].items[i]);
        if (layout->values >= 0)
            op.access.values[i] = row_of(exec, &operands[layout->values].items[i]);
        if (layout->compare >= 0 && i < ARRAY_SIZE(op.access.compare))
            op.access.compare[i] = row_of(exec, &operands[layout->compare].items[i]);
    }
    if (layout->mbarrier >= 0) {
        op.access.mbarrier = &mbarriers;
        if (lane_shared_addresses(exec, insn, 0, insn_space(insn, 0), &addresses) &&
            lane_shared_addresses(exec, insn, (unsigned)layout->mbarrier, insn_space(insn, 0), &mbarriers))
            issue_in(exec, insn, &op, SPACE_CLUSTER, exec->lanes);
        return;
    }
    lane_addresses(exec, &operands[layout->address], insn_space(insn, 0), &addresses);
    route_access(exec, insn, &op, &addresses);
}

/* Kernels reload their parameters all the time, and every lane gets the same. */
static void load_uniform(struct exec *exec, const struct insn *insn)
{
    const struct operand *results = &insn->operands[0];
    uint64_t address = uniform_address(exec, insn, 1);
    unsigned size = type_bytes(element_type(insn)), total = size * results->count;
    const uint8_t *bytes = global_bytes(exec->warp->run->grid->shape.global, address, total);
    if (!bytes || address & (total - 1)) {
        access_memory(exec, insn);
        return;
    }
    if (exec->warp->run->scribe && *insn->timed.recipe)
        scribe_use_constant(exec->warp->run->scribe, exec->warp->machine, &insn->place, address);
    for (unsigned i = 0; i < results->count; i++)
        write_uniform(exec, &results->items[i], load_element(bytes + i * size, element_type(insn)));
}

static void load_words(struct exec *exec, const struct insn *insn)
{
    struct warp *machine = exec->warp->machine;
    const struct operand *address = &insn->operands[1];
    if (exec->lanes != ALL_LANES ||
        !machine_load_words(machine, insn_space(insn, 0) == STATE_GLOBAL ? SPACE_GLOBAL : SPACE_SHARED,
                            row_of(exec, address), (uint64_t)address->offset,
                            row_of(exec, insn->operands[0].items)))
        access_memory(exec, insn);
}

static bool loads_words(const struct insn *insn)
{
    enum state_space space = insn_space(insn, 0);
    return insn->form->variant == LOAD && order_of(insn, ORDER_WEAK) == ORDER_WEAK && insn->prepared == 1 &&
           type_bits(element_type(insn)) == 32 && !type_is_signed(element_type(insn)) &&
           insn->operands[0].items && !insn->operands[0].items->is_sink &&
           (space == STATE_SHARED || (space == STATE_GLOBAL && insn->operands[1].bits != 32));
}

/* The elements that are not `_`, one at a time. */
static void store_with_gaps(struct exec *exec, const struct insn *insn)
{
    const struct operand *values = &insn->operands[1];
    for (uint32_t i = 0; i < values->count; i++) {
        struct operand operands[] = {insn->operands[0],
                                     {OPERAND_VECTOR, .count = 1, .items = &values->items[i]}};
        struct insn single = *insn;
        operands[0].offset += (int64_t)i * type_bytes(element_type(insn));
        single.operands = operands;
        single.prepared = 1;
        single.original = insn;
        if (!values->items[i].is_sink)
            access_memory(exec, &single);
    }
}

static const char *prepare_access(struct insn *insn)
{
    insn->prepared = element_count(insn);
    for (const struct operand *operand = insn->operands; operand < insn->operands + insn->operand_count;
         operand++) {
        if (operand->kind == OPERAND_VECTOR &&
            (operand->count != insn->prepared || operand->count > MAX_VECTOR))
            return "an operand has the wrong number of registers";
        for (const struct operand *item = operand->items; item && item < operand->items + operand->count;
             item++) {
            if (item->bits && item->bits < type_bits(element_type(insn)))
                return "a register is narrower than the type";
            if (item->is_sink && insn->form->variant == STORE)
                insn->execute = store_with_gaps;
        }
    }
    enum state_space space = insn_space(insn, 0);
    if (insn->form->variant == LOAD && (space == STATE_PARAM || space == STATE_CONST) &&
        insn->operands[1].kind == OPERAND_CONSTANT)
        insn->execute = load_uniform;
    if (loads_words(insn) && HAS_VECTOR_TARGET())
        insn->execute = load_words;
    return NULL;
}

/* A cache policy is opaque, and changes no result. */
static void create_policy(struct exec *exec, const struct insn *insn)
{
    write_uniform(exec, &insn->operands[0], 0);
}

#define UP_TO_64_BITS "b8|b16|b32|b64|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64"
#define DATA UP_TO_64_BITS "|b128"
#define EVICTION                                                                             \
    ".[L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate]" \
    ".[L2::evict_normal|L2::evict_first|L2::evict_last].[L2::cache_hint]"
#define ATOMIC ".[relaxed|acquire|release|acq_rel].[" SCOPES "].[global|" ANY_SHARED "].[L2::cache_hint]"
#define PRIORITY "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"
#define TO_PEER ".[shared::cluster]" ON_MBARRIER
#define ACCESS(variant) access_memory, variant, .prepare = prepare_access

/* atom and red take the same operations. */
#define ATOM_AND_RED(syntax)                       \
    {"atom" ATOMIC syntax, "DaSs?", ACCESS(ATOM)}, \
    {                                              \
        "red" ATOMIC syntax, "aSs?", ACCESS(RED)   \
    }

#define LD(spaces)                                                                                       \
    "ld.[mmio].[weak|volatile|relaxed|acquire].[" SCOPES "].[" spaces "].[ca|cg|cs|lu|cv].[nc]" EVICTION \
    ".[L2::64B|L2::128B|L2::256B]"
#define ST(spaces) \
    "st.[mmio].[weak|volatile|relaxed|release].[" SCOPES "].[" spaces "].[wb|cg|cs|wt]" EVICTION
#define SM100_ACCESS(variant) access_memory, variant, FORM_SM100, prepare_access

const struct form memory_forms[] = {
    /* Those of 256 bits come first, or the next rows would take them. */
    {LD("global") ".v8.b32|u32|s32|f32", "Das?", SM100_ACCESS(LOAD)},
    {LD("global") ".v4.b64|u64|s64|f64", "Das?", SM100_ACCESS(LOAD)},
    {ST("global") ".v8.b32|u32|s32|f32", "aSs?", SM100_ACCESS(STORE)},
    {ST("global") ".v4.b64|u64|s64|f64", "aSs?", SM100_ACCESS(STORE)},
    {LD("global|local|const|param|param::entry|param::func|" ANY_SHARED) ".[v2|v4]." DATA, "Das?",
     ACCESS(LOAD)},
    {"ldu.[global].[v2|v4]." DATA, "Da", ACCESS(LOAD)},
    {ST("global|local|param|param::func|" ANY_SHARED) ".[v2|v4]." DATA, "aSs?", ACCESS(STORE)},

    ATOM_AND_RED(".and|or|xor.b32|b64"),
    ATOM_AND_RED(".inc|dec.u32"),
    ATOM_AND_RED(".min|max.u32|s32|u64|s64"),
    ATOM_AND_RED(".add.u32|s32|u64|f64"),
    ATOM_AND_RED(".add.[v2|v4].f32"),
    ATOM_AND_RED(".add|min|max.noftz.[v2|v4|v8].f16|bf16|f16x2|bf16x2"),
    {"atom" ATOMIC ".exch.b32|b64|b128", "DaSs?", ACCESS(ATOM)},
    {"atom" ATOMIC ".cas.b16|b32|b64|b128", "DaSS", ACCESS(CAS)},

    {"st.async.[weak].[cluster]" TO_PEER ".[v2|v4].b32|b64|u32|u64|s32|s64|f32|f64", "aSa", ACCESS(ASYNC)},
    {"red.async.relaxed.cluster" TO_PEER ".add|min|max|inc|dec|and|or|xor.b32|u32|s32|u64", "aSa",
     ACCESS(ASYNC)},
    {"st.async.release.gpu|sys.[global]." UP_TO_64_BITS, "aS", SM100_ACCESS(STORE)},
    {"st.async.mmio.release.sys.[global]." UP_TO_64_BITS, "aS", SM100_ACCESS(STORE)},
    {"red.async.release.gpu|sys.[global].add.u32|s32|u64|s64", "aS", SM100_ACCESS(RED)},
    {"red.async.mmio.release.sys.[global].add.u32|s32|u64|s64", "aS", SM100_ACCESS(RED)},

    {"prefetch.[global|local|const|param].L1|L2|L2::evict_last|L2::evict_normal|tensormap", "a",
     .execute = do_nothing},
    {"prefetchu.L1", "a", .execute = do_nothing},
    {"applypriority.[global].L2::evict_normal", "as", .execute = do_nothing},
    {"discard.[global].L2", "as", .execute = do_nothing},
    {"createpolicy.fractional." PRIORITY ".[" PRIORITY "].b64", "ds?", .execute = create_policy},
    {"createpolicy.range.[global]." PRIORITY ".[" PRIORITY "].b64", "dass", .execute = create_policy},
    {"createpolicy.cvt.L2.b64", "ds", .execute = create_policy},
    {0},
};
