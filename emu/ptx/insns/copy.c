/* The asynchronous copies, and the instructions that edit tensor maps. */
#include "ptx/insns/copy.h"

#include <inttypes.h>

#include "ptx/insns/operands.h"

/* cp.async [to], [from], bytes [, source bytes or ignore-source] [, policy] */
static void copy_async(struct exec *exec, const struct insn *insn)
{
    struct row to, from, source_bytes;
    struct op op = {OP_CP_ASYNC, .cp_async = {&to, &from, .bytes = (unsigned)insn->operands[2].value}};
    lane_addresses(exec, &insn->operands[0], STATE_SHARED, &to);
    lane_addresses(exec, &insn->operands[1], STATE_GLOBAL, &from);
    if (is_given(insn, has(insn, MOD_CACHE_HINT) ? 4 : 3)) {
        const struct operand *operand = &insn->operands[3];
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {
            uint64_t value = value_in(exec, operand, lane);
            source_bytes.lane[lane] = operand->bits != 1 ? value : value ? 0 : op.cp_async.bytes;
        }
        op.cp_async.source_bytes = &source_bytes;
    }
    warp_issue(exec, insn, &op);
}

static const char *prepare_copy_async(struct insn *insn)
{
    int64_t bytes = insn->operands[2].value;
    bool is_small = (bytes == 4 || bytes == 8) && !strstr(insn->spelling->text, ".cg");
    return is_small || bytes == 16 ? NULL : "it copies 16 bytes, or with .ca 4 or 8";
}

void commit_group(struct exec *exec, const struct insn *insn)
{
    warp_issue(exec, insn, &(struct op){OP_COMMIT_GROUP, .group.kind = (enum group_kind)insn->form->variant});
}

void wait_group(struct exec *exec, const struct insn *insn)
{
    unsigned pending = is_given(insn, 0) ? (unsigned)insn->operands[0].value : 0;
    warp_issue(exec, insn,
               &(struct op){OP_WAIT_GROUP,
                            .group = {(enum group_kind)insn->form->variant, pending, has(insn, MOD_READ)}});
}

static void wait_all(struct exec *exec, const struct insn *insn)
{
    commit_group(exec, insn);
    wait_group(exec, insn);
}

static enum space copy_space(const struct insn *insn, unsigned index)
{
    return insn_space(insn, index) == STATE_GLOBAL ? SPACE_GLOBAL : shared_space(insn_space(insn, index));
}

static uint64_t copy_address(const struct exec *exec, const struct insn *insn, unsigned index)
{
    uint64_t address = uniform_address(exec, insn, index);
    return insn_space(insn, index) == STATE_GLOBAL ? address : (uint32_t)address;
}

/* A multicast to nobody copies nothing. */
static bool read_multicast(const struct exec *exec, const struct insn *insn, unsigned index, uint16_t *ranks)
{
    *ranks = has(insn, MOD_MULTICAST) ? (uint16_t)uniform(exec, insn, index) : 0;
    return *ranks || !has(insn, MOD_MULTICAST);
}

static const char *prepare_multicast(struct insn *insn)
{
    return has(insn, MOD_MULTICAST) && !is_given(insn, insn->operand_count - 2) ? "it needs a mask of ranks"
                                                                                : NULL;
}

/* cp.async.bulk [to], [from], bytes [, [mbarrier] [, ranks]] [, policy] [, byte mask] */
UNIFORM_HANDLER(copy_bulk)
{
    struct op op = {OP_BULK_COPY, .bulk = {.to_space = copy_space(insn, 0),
                                           .from_space = copy_space(insn, 1),
                                           .to = copy_address(exec, insn, 0),
                                           .from = copy_address(exec, insn, 1),
                                           .bytes = (uint32_t)uniform(exec, insn, 2),
                                           .reduction = reduction_of(insn),
                                           .type = insn_type(insn, 0)}};
    if (op.bulk.to_space != SPACE_GLOBAL)
        op.bulk.mbarrier = (uint32_t)uniform_address(exec, insn, 3);
    if (has(insn, MOD_CP_MASK))
        op.bulk.skipped_bytes = (uint16_t)~uniform(exec, insn, is_given(insn, 4) ? 4 : 3);
    if (read_multicast(exec, insn, 4, &op.bulk.multicast))
        warp_issue(exec, insn, &op);
}

/* st.bulk [to], bytes, 0 */
UNIFORM_HANDLER(clear_bulk)
{
    uint64_t bytes = uniform(exec, insn, 1);
    uint32_t address;
    if (bytes > UINT32_MAX)
        warp_fail(exec, insn, exec->lanes, FINDING_OUT_OF_RANGE,
                  "st.bulk clears %" PRIu64 " bytes, more than shared memory has", bytes);
    else if (uniform_shared_address(exec, insn, 0, insn_space(insn, 0), &address))
        warp_issue(exec, insn,
                   &(struct op){OP_BULK_CLEAR,
                                .bulk = {.to_space = SPACE_SHARED, .to = address, .bytes = (uint32_t)bytes}});
}

static const char *prepare_clear(struct insn *insn)
{
    return insn->operands[2].value == 0 ? NULL : "the only value that it stores is 0";
}

static bool has_four_rows(const struct insn *insn)
{
    return has(insn, MOD_GATHER) || has(insn, MOD_SCATTER);
}

static unsigned tensor_rank(const struct insn *insn)
{
    return 1 + (unsigned)which_of(insn, MOD_D1, MOD_D5, 0);
}

static enum tensor_mode tensor_mode(const struct insn *insn)
{
    return has(insn, MOD_IM2COL_STORE)
               ? TENSOR_IM2COL
               : (enum tensor_mode)(TENSOR_IM2COL + which_of(insn, MOD_IM2COL, MOD_IM2COL_W128, -1));
}

/* load: [tile], [map, {coordinates}], [mbarrier] [, {offsets}] [, ranks] [, policy]
 * store: [map, {coordinates}], [tile] [, policy] */
enum { OFFSETS = 3 };

UNIFORM_HANDLER(copy_tensor)
{
    bool is_load = insn->form->variant == OP_TENSOR_LOAD;
    unsigned tensor = is_load, tile = !is_load;
    struct op op = {(enum op_kind)insn->form->variant,
                    .tensor = {.map = uniform_address(exec, insn, tensor),
                               .rank = tensor_rank(insn),
                               .space = copy_space(insn, tile),
                               .shared = (uint32_t)uniform_address(exec, insn, tile),
                               .mbarrier = is_load ? (uint32_t)uniform_address(exec, insn, 2) : 0,
                               .reduction = reduction_of(insn),
                               .paired = has(insn, MOD_PAIRED),
                               .four_rows = has_four_rows(insn),
                               .mode = tensor_mode(insn)}};
    unsigned offsets = is_load ? tensor_offset_count(&op.tensor) : 0;
    for (unsigned i = 0; i < offsets; i++)
        op.tensor.offsets[i] =
            (uint16_t)value_in(exec, &insn->operands[OFFSETS].items[i], lowest_bit(exec->lanes));
    for (unsigned i = 0; i < insn->operands[tensor].count; i++)
        op.tensor.coordinates[i] =
            (int32_t)value_in(exec, &insn->operands[tensor].items[i], lowest_bit(exec->lanes));
    if (in_window(op.tensor.map, SHARED_WINDOW) || in_window(op.tensor.map, LOCAL_WINDOW)) {
        warp_fail(exec, insn, exec->lanes, FINDING_OUT_OF_RANGE,
                  "the tensor map is in %s memory, where TMA cannot read it",
                  in_window(op.tensor.map, SHARED_WINDOW) ? "shared" : "local");
        report_help(
            warp_findings(exec->warp),
            "keep it in global or constant memory, or pass it as a const __grid_constant__ parameter");
    } else if (read_multicast(exec, insn, OFFSETS + (offsets > 0), &op.tensor.multicast)) {
        warp_issue(exec, insn, &op);
    }
}

static const char *prepare_tensor(struct insn *insn)
{
    unsigned coordinates = insn->operands[insn->form->variant == OP_TENSOR_LOAD].count;
    if (has_four_rows(insn) && coordinates != 5)
        return "its coordinates are a column and four rows";
    if (!has_four_rows(insn) && coordinates != tensor_rank(insn))
        return "it needs one coordinate for each dimension";
    struct tensor_op load = {.rank = tensor_rank(insn), .mode = tensor_mode(insn)};
    if (load.mode && insn->form->variant == OP_TENSOR_LOAD &&
        insn->operands[OFFSETS].count != tensor_offset_count(&load))
        return load.mode == TENSOR_IM2COL ? "it needs an offset for each of W, H and D that it has"
                                          : "it needs {wHalo, wOffset}";
    return prepare_multicast(insn);
}

/* tensormap.replace [map] [, ordinal], value */
UNIFORM_HANDLER(replace_field)
{
    uint64_t address = uniform_address(exec, insn, 0);
    bool is_shared = insn_space(insn, 0) == STATE_SHARED || in_window(address, SHARED_WINDOW);
    int64_t ordinal = insn->operand_count == 3 ? insn->operands[1].value : 0;
    uint64_t value = uniform(exec, insn, insn->operand_count - 1) & low_mask(type_bits(insn_type(insn, 0)));
    warp_issue(exec, insn,
               &(struct op){OP_TENSORMAP_REPLACE,
                            .map_edit = {is_shared ? SPACE_SHARED : SPACE_GLOBAL,
                                         is_shared ? (uint32_t)address : address,
                                         (enum map_field)(insn->form->variant + ordinal), .value = value}});
}

static const char *prepare_ordinal(struct insn *insn)
{
    uint64_t ordinal = (uint64_t)insn->operands[1].value;
    return ordinal < MAX_RANK - (insn->form->variant == MAP_STRIDE ? 1U : 0U) ? NULL
                                                                              : "there is no such dimension";
}

static const char *prepare_atomicity(struct insn *insn)
{
    return (uint64_t)insn->operands[1].value <= 3
               ? NULL
               : "the atomicity is 0 (16B), 1 (32B), 2 (32B with 8B flip) or 3 (64B)";
}

/* tensormap.cp_fenceproxy [global], [shared], 128 */
static void publish_map(struct exec *exec, const struct insn *insn)
{
    warp_issue(exec, insn,
               &(struct op){OP_TENSORMAP_COPY, .order = ORDER_RELEASE, .scope = scope_of(insn, SCOPE_GPU),
                            .map_edit = {SPACE_GLOBAL, uniform_address(exec, insn, 0),
                                         .from = (uint32_t)uniform_address(exec, insn, 1)}});
}

#define HINT ".[L2::cache_hint]"
#define TO_SHARED ".shared::cluster|shared::cta.global" ON_MBARRIER ".[multicast::cluster]" HINT
#define TO_OWN ".shared::cta.global" ON_MBARRIER HINT
#define TO_CLUSTER ".shared::cluster.global" ON_MBARRIER ".[multicast::cluster]" HINT
#define TO_GLOBAL ".global.shared::cta.bulk_group" HINT
#define TO_PEER ".shared::cluster.shared::cta" ON_MBARRIER
#define TENSOR ".tensor.1d|2d|3d|4d|5d.[tile]"
#define OPERATION ".add|min|max|inc|dec|and|or|xor"
#define REPLACE(field, type) "tensormap.replace.tile." field ".[global|shared::cta].b1024." type
#define CTA_GROUPS "cta_group::1|cta_group::2"
#define GATHER ".tensor.2d.tile::gather4"
#define SM100A .flags = FORM_SM100 | FORM_ARCH_SPECIFIC
#define SM100_PIPELINE .flags = FORM_TENSOR_CORE | FORM_SM100
#define SM100A_PIPELINE SM100_PIPELINE | FORM_ARCH_SPECIFIC
#define LOAD_ROW(syntax, flags)                                                               \
    {                                                                                         \
        "cp.async.bulk" syntax, "atas?s?", copy_tensor, OP_TENSOR_LOAD, flags, prepare_tensor \
    }
#define IM2COL(modes) ".tensor.3d|4d|5d." modes
#define IM2COL_ROW(syntax, flags)                                                              \
    {                                                                                          \
        "cp.async.bulk" syntax, "ataSs?s?", copy_tensor, OP_TENSOR_LOAD, flags, prepare_tensor \
    }
#define EDIT .flags = FORM_ARCH_SPECIFIC

const struct form copy_forms[] = {
    {"cp.async.ca|cg." SHARED ".global" HINT ".[L2::64B|L2::128B|L2::256B]", "aais?s?", copy_async, PIPELINE,
     .prepare = prepare_copy_async},
    {"cp.async.commit_group", "", commit_group, .variant = GROUP_CP_ASYNC},
    {"cp.async.wait_group", "i", wait_group, .variant = GROUP_CP_ASYNC},
    {"cp.async.wait_all", "", wait_all, .variant = GROUP_CP_ASYNC},

    {"cp.async.bulk" TO_SHARED, "aasas?s?", copy_bulk, PIPELINE, .prepare = prepare_multicast},
    {"cp.async.bulk" TO_PEER, "aasa", copy_bulk, PIPELINE},
    {"cp.async.bulk" TO_GLOBAL, "aass?", copy_bulk, PIPELINE},
    {"cp.async.bulk" TO_GLOBAL ".cp_mask", "aasss?", copy_bulk, SM100_PIPELINE},
    {"st.bulk.[weak].[shared::cta]", "asi", clear_bulk, .flags = FORM_SM100, prepare_clear},
    {"cp.reduce.async.bulk" TO_PEER OPERATION ".b32|u32|s32|b64|u64", "aasa", copy_bulk, PIPELINE},
    {"cp.reduce.async.bulk" TO_GLOBAL OPERATION ".[noftz].f16|bf16|b32|u32|s32|b64|u64|s64|f32|f64", "aass?",
     copy_bulk, PIPELINE},
    LOAD_ROW(TENSOR TO_SHARED, PIPELINE),
    {"cp.async.bulk" TENSOR TO_GLOBAL, "tas?", copy_tensor, OP_TENSOR_STORE, PIPELINE, prepare_tensor},
    LOAD_ROW(TENSOR TO_OWN "." CTA_GROUPS, SM100A_PIPELINE),
    LOAD_ROW(TENSOR TO_CLUSTER "." CTA_GROUPS, SM100A_PIPELINE),
    LOAD_ROW(GATHER TO_OWN, SM100_PIPELINE),
    LOAD_ROW(GATHER TO_OWN "." CTA_GROUPS, SM100A_PIPELINE),
    LOAD_ROW(GATHER TO_CLUSTER ".[" CTA_GROUPS "]", SM100A_PIPELINE),
    {"cp.async.bulk.tensor.2d.tile::scatter4" TO_GLOBAL, "tas?", copy_tensor, OP_TENSOR_STORE,
     SM100A_PIPELINE, prepare_tensor},
    {"cp.reduce.async.bulk" TENSOR TO_GLOBAL OPERATION, "tas?", copy_tensor, OP_TENSOR_STORE, PIPELINE,
     prepare_tensor},
    IM2COL_ROW(IM2COL("im2col") TO_SHARED, PIPELINE),
    IM2COL_ROW(IM2COL("im2col::w") TO_OWN, SM100_PIPELINE),
    IM2COL_ROW(IM2COL("im2col|im2col::w|im2col::w::128") TO_SHARED ".[" CTA_GROUPS "]", SM100A_PIPELINE),
    {"cp.async.bulk" IM2COL("im2col_no_offs") TO_GLOBAL, "tas?", copy_tensor, OP_TENSOR_STORE, PIPELINE,
     prepare_tensor},
    {"cp.reduce.async.bulk" IM2COL("im2col_no_offs") TO_GLOBAL OPERATION, "tas?", copy_tensor,
     OP_TENSOR_STORE, PIPELINE, prepare_tensor},
    {"cp.async.bulk.commit_group", "", commit_group, .variant = GROUP_BULK},
    {"cp.async.bulk.wait_group.[read]", "i", wait_group, .variant = GROUP_BULK},
    {"cp.async.bulk.prefetch.L2.global" HINT, "ass?", .execute = do_nothing},
    {"cp.async.bulk.prefetch" TENSOR ".L2.global" HINT, "ts?", .execute = do_nothing},
    {"cp.async.bulk.prefetch" GATHER ".L2.global" HINT, "ts?", do_nothing, SM100A},
    {"cp.async.bulk.prefetch" IM2COL("im2col") ".L2.global" HINT, "tSs?", .execute = do_nothing},
    {"cp.async.bulk.prefetch" IM2COL("im2col::w|im2col::w::128") ".L2.global" HINT, "tSs?", do_nothing,
     SM100A},

    {REPLACE("global_address", "b64"), "as", replace_field, MAP_ADDRESS, EDIT},
    {REPLACE("rank", "b32"), "as", replace_field, MAP_RANK, EDIT},
    {REPLACE("box_dim", "b32"), "ais", replace_field, MAP_BOX, EDIT, prepare_ordinal},
    {REPLACE("global_dim", "b32"), "ais", replace_field, MAP_DIM, EDIT, prepare_ordinal},
    {REPLACE("global_stride", "b64"), "ais", replace_field, MAP_STRIDE, EDIT, prepare_ordinal},
    {REPLACE("element_stride", "b32"), "ais", replace_field, MAP_STEP, EDIT, prepare_ordinal},
    {REPLACE("elemtype", "b32"), "ai", replace_field, MAP_TYPE, EDIT},
    {REPLACE("interleave_layout", "b32"), "ai", replace_field, MAP_INTERLEAVE, EDIT},
    {REPLACE("swizzle_mode", "b32"), "ai", replace_field, MAP_SWIZZLE, EDIT},
    {REPLACE("swizzle_atomicity", "b32"), "ai", replace_field, MAP_ATOMICITY, SM100A, prepare_atomicity},
    {REPLACE("fill_mode", "b32"), "ai", replace_field, MAP_FILL, EDIT},
    {"tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release." SCOPES ".sync.aligned", "aai",
     publish_map, .flags = FORM_ALIGNED},
    {0},
};
