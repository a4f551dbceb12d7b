/* The tcgen05 instructions. */
#include "machine/describe.h"
#include "ptx/insns/copy.h"
#include "ptx/insns/operands.h"

static uint32_t tmem_operand(const struct exec *exec, const struct insn *insn, unsigned index)
{
    return (uint32_t)uniform_address(exec, insn, index);
}

/* For an instruction that the whole warp executes as one. */
static bool lanes_agree(struct exec *exec, const struct insn *insn, unsigned index, const char *what)
{
    uint32_t others = exec->lanes & ~lanes_that_agree(exec, &insn->operands[index], lowest_bit(exec->lanes));
    if (others)
        warp_fail(exec, insn, others, FINDING_WRONG_THREADS,
                  "`%s` needs the same %s in every lane of the warp", insn->spelling->text, what);
    return !others;
}

/* Triton gives a shared address where a generic one belongs; the low 32 bits of the two are the same. */
static bool shared_operand(struct exec *exec, const struct insn *insn, uint32_t *address)
{
    bool is_short = uniform_address(exec, insn, 0) < WINDOW_BYTES;
    return uniform_shared_address(exec, insn, 0, is_short ? STATE_CLUSTER : insn_space(insn, 0), address);
}

/* alloc [result], columns    dealloc address, columns    relinquish_alloc_permit */
static void allocation(struct exec *exec, const struct insn *insn)
{
    struct op op = {(enum op_kind)insn->form->variant,
                    .allocation = {has(insn, MOD_PAIRED), .space = SPACE_SHARED}};
    if (op.kind != OP_TMEM_RELINQUISH) {
        if (!lanes_agree(exec, insn, 0, "address") || !lanes_agree(exec, insn, 1, "number of columns"))
            return;
        op.allocation.address = tmem_operand(exec, insn, 0);
        op.allocation.columns = (unsigned)uniform(exec, insn, 1);
    }
    if (op.kind != OP_TMEM_ALLOC || shared_operand(exec, insn, &op.allocation.address))
        warp_issue(exec, insn, &op);
}

static struct tmem_access_op read_access(const struct insn *insn)
{
    return (struct tmem_access_op){(enum tmem_shape)which_of(insn, MOD_32X32B, MOD_16X32BX2, 0),
                                   1U << which_of(insn, MOD_X1, MOD_X128, 0),
                                   .halves = has(insn, MOD_PACK) || has(insn, MOD_UNPACK)};
}

static const struct operand *access_registers(const struct insn *insn)
{
    return &insn->operands[insn->form->variant == OP_TMEM_LOAD ? 0 : insn->operand_count - 1];
}

/* ld {registers}, [address] [, split]    st [address] [, split], {registers} */
static void move_registers(struct exec *exec, const struct insn *insn)
{
    struct op op = {(enum op_kind)insn->form->variant, .tmem_access = read_access(insn)};
    const struct operand *registers = access_registers(insn);
    unsigned address = op.kind == OP_TMEM_LOAD;
    struct row *rows[TMEM_MAX_REGISTERS];
    for (uint32_t i = 0; i < registers->count; i++)
        rows[i] = row_of(exec, &registers->items[i]);
    op.tmem_access.registers = rows;
    op.tmem_access.address = tmem_operand(exec, insn, address);
    op.tmem_access.split =
        op.tmem_access.shape == SHAPE_16X32BX2 ? (uint32_t)insn->operands[address + 1].value : 0;
    if (lanes_agree(exec, insn, address, "address"))
        warp_issue(exec, insn, &op);
}

static const char *prepare_access(struct insn *insn)
{
    struct tmem_access_op access = read_access(insn);
    unsigned count = access.repeats * tmem_shape_registers(access.shape);
    if (count > TMEM_MAX_REGISTERS)
        return "it moves at most 128 registers";
    return access_registers(insn)->count == count ? NULL
                                                  : "it has the wrong number of registers for this shape";
}

/* cp [address], descriptor    shift [address] */
UNIFORM_HANDLER(copy_or_shift)
{
    warp_issue(
        exec, insn,
        &(struct op){(enum op_kind)insn->form->variant,
                     .tmem_copy = {has(insn, MOD_PAIRED), tmem_operand(exec, insn, 0),
                                   (enum tmem_copy_shape)which_of(insn, MOD_128X256B, MOD_4X256B, 0),
                                   padded_bits_of(insn), is_given(insn, 1) ? uniform(exec, insn, 1) : 0}});
}

static const char *prepare_copy(struct insn *insn)
{
    bool has_source = padded_bits_of(insn) != 0;
    return has_source == (strstr(insn->spelling->text, ".b8x16") != NULL)
               ? NULL
               : "it decompresses with .b8x16 and one of .b4x16_p64 and .b6x16_p32";
}

/* mma [d], a, b [, [metadata]], idesc, and then one of
 *     [{disabled lanes},] accumulate [, scale-input-d]
 *     [a scales], [b scales], accumulate
 *     accumulate [, zero columns] */
enum { D, A, B, METADATA };

static unsigned idesc_index(const struct insn *insn)
{
    return has(insn, MOD_SP) ? METADATA + 1 : METADATA;
}

static bool has_lane_mask(const struct insn *insn)
{
    return insn->operands[idesc_index(insn) + 1].count > 1;
}

static unsigned accumulate_index(const struct insn *insn)
{
    return idesc_index(insn) +
           (insn->operands[idesc_index(insn) + 1].is_address ? 3 : 1 + has_lane_mask(insn));
}

/* An operand that could have been a lane mask is a vector of one. */
static const struct operand *scalar_operand(const struct insn *insn, unsigned index)
{
    const struct operand *operand = &insn->operands[index];
    return operand->kind == OPERAND_VECTOR ? operand->items : operand;
}

static struct tcgen05_form read_form(const struct insn *insn)
{
    unsigned last = accumulate_index(insn) + 1;
    unsigned block = has(insn, MOD_BLOCK16) ? 16 : has(insn, MOD_BLOCK32) ? 32 : 0;
    enum mma_kind kind = (enum mma_kind)which_of(insn, MOD_KIND_F16, MOD_KIND_MXF4NVF4, 0);
    int vector = which_of(insn, MOD_SCALES_1, MOD_SCALES_4, -1);
    return (struct tcgen05_form){
        .kind = kind,
        .paired = has(insn, MOD_PAIRED),
        .sparse = has(insn, MOD_SP),
        .weight_stationary = has(insn, MOD_WS),
        .a_in_tmem = insn->operands[A].is_address,
        .shift_a = has(insn, MOD_ASHIFT),
        .scale_count = vector < 0 ? tcgen05_scale_count(kind, block) : 1U << vector,
        .d_shift = is_given(insn, last) && !has(insn, MOD_WS) ? (unsigned)insn->operands[last].value : 0,
    };
}

/* insn->prepared gets the buffer's number times 4, plus its use. */
static void read_collector(struct insn *insn)
{
    static const char *const uses[] = {"::discard", "::fill", "::use", "::lastuse"};
    const char *word = strstr(insn->spelling->text, ".collector::");
    for (size_t use = 0; word && use < ARRAY_SIZE(uses); use++)
        if (strstr(word, uses[use]))
            insn->prepared =
                4 * (uint64_t)(has(insn, MOD_WS) ? word[strlen(".collector::b")] - '0' : 0) + use;
}

static const char *prepare_mma(struct insn *insn)
{
    read_collector(insn);
    if (has(insn, MOD_ASHIFT) && (insn->prepared == COLLECTOR_FILL || insn->prepared == COLLECTOR_USE))
        return ".ashift cannot keep A in the collector buffer";
    struct tcgen05_form form = read_form(insn);
    unsigned accumulate = accumulate_index(insn);
    if (has_lane_mask(insn) && insn->operands[accumulate - 1].count != (unsigned)QUARTERS << form.paired)
        return "disable-output-lane has 4 words, or 8 with cta_group::2";
    if (!is_given(insn, accumulate) || is_given(insn, accumulate + 2))
        return "it has the wrong number of operands";
    if (is_given(insn, accumulate + 1) && !form.weight_stationary &&
        insn->operands[accumulate + 1].kind != OPERAND_CONSTANT)
        return "scale-input-d is a constant";
    return tcgen05_form_problem(&form);
}

UNIFORM_HANDLER(multiply)
{
    unsigned lane = lowest_bit(exec->lanes), idesc = idesc_index(insn), accumulate = accumulate_index(insn);
    struct op op = {OP_TCGEN05_MMA,
                    .tcgen05 = {.form = read_form(insn),
                                .d = tmem_operand(exec, insn, D),
                                .b_descriptor = uniform(exec, insn, B),
                                .idesc = (uint32_t)uniform(exec, insn, idesc),
                                .accumulate = value_in(exec, scalar_operand(insn, accumulate), lane) != 0}};
    struct tcgen05_op *mma = &op.tcgen05;
    mma->collector_use = (enum collector_use)(insn->prepared % 4);
    mma->collector = (unsigned)(insn->prepared / 4);
    if (mma->form.a_in_tmem)
        mma->a = tmem_operand(exec, insn, A);
    else
        mma->a_descriptor = uniform(exec, insn, A);
    if (mma->form.sparse)
        mma->metadata = tmem_operand(exec, insn, METADATA);
    if (mma->form.scale_count) {
        mma->a_scales = tmem_operand(exec, insn, idesc + 1);
        mma->b_scales = tmem_operand(exec, insn, idesc + 2);
    }
    for (uint32_t i = 0; has_lane_mask(insn) && i < insn->operands[idesc + 1].count; i++)
        mma->disabled_lanes[i] = (uint32_t)value_in(exec, &insn->operands[idesc + 1].items[i], lane);
    if (mma->form.weight_stationary && is_given(insn, accumulate + 1))
        mma->zero_columns = uniform(exec, insn, accumulate + 1);
    warp_issue(exec, insn, &op);
}

/* commit [mbarrier] [, ranks] */
UNIFORM_HANDLER(commit)
{
    struct op op = {OP_TCGEN05_COMMIT,
                    &insn->place,
                    exec->lanes,
                    ORDER_RELEASE,
                    SCOPE_CLUSTER,
                    .commit = {has(insn, MOD_PAIRED),
                               .multicast = has(insn, MOD_MULTICAST) ? (uint16_t)uniform(exec, insn, 1) : 0}};
    if (!op.commit.multicast && has(insn, MOD_MULTICAST))
        warp_assume(exec->warp->machine, &op, "a multicast to no block does nothing");
    else if (shared_operand(exec, insn, &op.commit.mbarrier))
        warp_issue(exec, insn, &op);
}

static void fence(struct exec *exec, const struct insn *insn)
{
    warp_issue(exec, insn, &(struct op){OP_FENCE, .fence.kind = (enum fence_kind)insn->form->variant});
}

#define THREAD (FORM_SM100 | FORM_ARCH_SPECIFIC | FORM_TENSOR_CORE)
#define WARP (THREAD | FORM_ALIGNED)
#define GROUP ".cta_group::1|cta_group::2"
#define REPEATS ".x1|x2|x4|x8|x16|x32|x64|x128"
#define WHOLE ".sync.[aligned].32x32b|16x64b|16x128b|16x256b" REPEATS
#define SPLIT ".sync.[aligned].16x32bx2" REPEATS
#define COPY(shape)                                                                                   \
    {                                                                                                 \
        "tcgen05.cp" GROUP shape ".[b8x16].[b4x16_p64|b6x16_p32]", "as", copy_or_shift, OP_TMEM_COPY, \
            THREAD, prepare_copy                                                                      \
    }

#define KINDS ".kind::f16|kind::tf32|kind::f8f6f4|kind::i8"
#define SCALED \
    ".kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4.block_scale.[scale_vec::1X|scale_vec::2X|scale_vec::4X|block16|block32]"
#define USES(buffer)                                                            \
    "collector::" buffer "::fill|collector::" buffer "::use|collector::" buffer \
    "::lastuse|collector::" buffer "::discard"
#define COLLECT_A ".[" USES("a") "]"
#define COLLECT_B ".[" USES("b0") "|" USES("b1") "|" USES("b2") "|" USES("b3") "]"
#define DENSE_AND_SPARSE(syntax, operands)                                          \
    {"tcgen05.mma" syntax, "aess" operands, multiply, 0, THREAD, prepare_mma},      \
    {                                                                               \
        "tcgen05.mma.sp" syntax, "aesas" operands, multiply, 0, THREAD, prepare_mma \
    }

const struct form tcgen05_forms[] = {
    {"tcgen05.alloc" GROUP ".sync.aligned.[shared::cta].b32", "as", allocation, OP_TMEM_ALLOC, .flags = WARP},
    {"tcgen05.dealloc" GROUP ".sync.aligned.b32", "ss", allocation, OP_TMEM_DEALLOC, .flags = WARP},
    {"tcgen05.relinquish_alloc_permit" GROUP ".sync.aligned", "", allocation, OP_TMEM_RELINQUISH,
     .flags = WARP},

    {"tcgen05.ld" WHOLE ".[pack::16b].b32", "Da", move_registers, OP_TMEM_LOAD, WARP, prepare_access},
    {"tcgen05.ld" SPLIT ".[pack::16b].b32", "Dai", move_registers, OP_TMEM_LOAD, WARP, prepare_access},
    {"tcgen05.st" WHOLE ".[unpack::16b].b32", "aS", move_registers, OP_TMEM_STORE, WARP, prepare_access},
    {"tcgen05.st" SPLIT ".[unpack::16b].b32", "aiS", move_registers, OP_TMEM_STORE, WARP, prepare_access},
    {"tcgen05.wait::ld.sync.aligned", "", wait_group, GROUP_TMEM_LOAD, .flags = WARP},
    {"tcgen05.wait::st.sync.aligned", "", wait_group, GROUP_TMEM_STORE, .flags = WARP},

    COPY(".128x256b|128x128b|4x256b"),
    COPY(".64x128b.warpx2::02_13|warpx2::01_23"),
    COPY(".32x128b.warpx4"),
    {"tcgen05.shift" GROUP ".down", "a", copy_or_shift, OP_TMEM_SHIFT, .flags = THREAD},

    DENSE_AND_SPARSE(GROUP KINDS ".[ashift]" COLLECT_A, "Ss?s?"),
    DENSE_AND_SPARSE(GROUP SCALED COLLECT_A, "aas"),
    DENSE_AND_SPARSE(".ws.cta_group::1" KINDS COLLECT_B, "ss?"),

    {"tcgen05.commit" GROUP ".mbarrier::arrive::one.[shared::cluster].b64", "a", commit, .flags = THREAD},
    {"tcgen05.commit" GROUP ".mbarrier::arrive::one.[shared::cluster].multicast::cluster.b64", "as", commit,
     .flags = THREAD},
    {"tcgen05.fence::before_thread_sync", "", fence, FENCE_BEFORE_THREAD_SYNC, .flags = THREAD},
    {"tcgen05.fence::after_thread_sync", "", fence, FENCE_AFTER_THREAD_SYNC, .flags = THREAD},
    {0},
};
