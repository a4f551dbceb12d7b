/* mma.sync and wmma. As in ptxas, a wmma.load or wmma.store is a few ordinary accesses. */
#include <inttypes.h>

#include "ptx/insns/operands.h"

/* mma {d}, {a}, {b}, {c} [, metadata, selector] */
enum { D, A, B, C, METADATA, SELECTOR };

/* The layouts are the only modifiers whose order matters, so they are kept in insn->prepared. */
enum { FIRST_BY_COLUMNS = 1, SECOND_BY_ROWS = 2 };

static struct warp_mma_form read_form(const struct insn *insn)
{
    const struct spelling *name = insn->spelling;
    bool implies_f16 = insn_type(insn, 2) == TYPE_NONE, ordered = has(insn, MOD_SP_ORDERED);
    return (struct warp_mma_form){
        .arithmetic = {.a = implies_f16 ? TYPE_F16 : insn_type(insn, 1),
                       .b = implies_f16 ? TYPE_F16 : insn_type(insn, 2),
                       .c = insn_type(insn, implies_f16 ? 1 : 3),
                       .d = insn_type(insn, 0),
                       .m = name->m,
                       .n = name->n,
                       .k = name->k,
                       .is_wmma = name->text[0] == 'w',
                       .sparse = ordered || has(insn, MOD_SP),
                       .saturate = has(insn, MOD_SATFINITE),
                       .xor_bits = has(insn, MOD_XOR),
                       .rounding = which_of(insn, MOD_RN, MOD_RP, ROUND_NEAREST_EVEN)},
        .a_by_columns = insn->prepared & FIRST_BY_COLUMNS,
        .b_by_rows = insn->prepared & SECOND_BY_ROWS,
        .ordered = ordered,
        .selector = is_given(insn, SELECTOR) ? (unsigned)insn->operands[SELECTOR].value : 0,
    };
}

static const char *check_fragment(const struct operand *operand, const struct warp_mma_form *form,
                                  enum fragment fragment)
{
    static const char *const problems[] = {
        "A has the wrong number of registers", "B has the wrong number of registers",
        "C has the wrong number of registers", "D has the wrong number of registers"};
    for (uint32_t i = 0; i < operand->count; i++)
        if (operand->items[i].bits &&
            operand->items[i].bits < MAX(type_bits(fragment_type(form, fragment)), 32))
            return "a register is too narrow";
    return operand->count == fragment_registers(form, fragment) ? NULL : problems[fragment];
}

static const char *prepare_mma(struct insn *insn)
{
    const char *row = strstr(insn->spelling->text, ".row"), *column = strstr(insn->spelling->text, ".col");
    bool starts_by_columns = column && (!row || column < row);
    insn->prepared = (starts_by_columns ? FIRST_BY_COLUMNS : 0) |
                     (row && (starts_by_columns || !column) ? SECOND_BY_ROWS : 0);
    struct warp_mma_form form = read_form(insn);
    const char *problem = warp_mma_problem(&form);
    for (enum fragment fragment = FRAGMENT_A; !problem && fragment <= FRAGMENT_D; fragment++)
        problem = check_fragment(&insn->operands[fragment == FRAGMENT_D ? D : A + fragment], &form, fragment);
    return problem;
}

static void multiply(struct exec *exec, const struct insn *insn)
{
    struct op op = {OP_WARP_MMA, .warp_mma.form = read_form(insn)};
    for (enum fragment fragment = FRAGMENT_A; fragment <= FRAGMENT_C; fragment++) {
        const struct operand *registers = &insn->operands[A + fragment];
        const struct row **rows = &op.warp_mma.values[(size_t)fragment * FRAGMENT_MAX_REGISTERS];
        unsigned distinct = op.warp_mma.form.arithmetic.is_wmma
                                ? fragment_distinct_registers(&op.warp_mma.form, fragment)
                                : registers->count;
        for (uint32_t i = 0; i < registers->count; i++) /* the repeats are never read */
            rows[i] = i < distinct ? row_of(exec, &registers->items[i]) : rows[i - distinct];
    }
    if (is_given(insn, METADATA))
        op.warp_mma.values[WARP_MMA_METADATA] = source(exec, insn, METADATA);
    for (uint32_t i = 0; i < insn->operands[D].count; i++)
        op.warp_mma.results[i] = result_row(exec, &insn->operands[D].items[i]);
    warp_issue(exec, insn, &op);
}

/* wmma.load {registers}, [address] [, stride]    wmma.store [address], {registers} [, stride] */
enum { STRIDE = 2 };

struct transfer {
    struct exec *exec;
    const struct insn *insn;
    struct wmma_move move;
    enum type type;
    const struct operand *registers;
    uint64_t start, stride; /* the latter in elements */
};

static const char *read_move(const struct insn *insn, struct wmma_move *move)
{
    const struct spelling *name = insn->spelling;
    return wmma_move_of((enum fragment)insn->form->variant, insn_type(insn, 0), name->m, name->n, name->k,
                        has(insn, MOD_COL), move);
}

static const char *prepare_move(struct insn *insn)
{
    struct wmma_move move;
    const char *problem = read_move(insn, &move);
    return problem ? problem
                   : check_fragment(&insn->operands[move.fragment == FRAGMENT_D], &move.form, move.fragment);
}

static uint64_t address_of(const struct transfer *transfer, unsigned lane, unsigned element)
{
    const struct wmma_move *move = &transfer->move;
    struct fragment_cell cell = fragment_cell(&move->form, move->fragment, lane, element);
    uint64_t index = move->by_columns ? cell.column * transfer->stride + cell.row
                                      : cell.row * transfer->stride + cell.column;
    uint64_t address = transfer->start + index * type_bits(transfer->type) / 8;
    return insn_space(transfer->insn, 0) == STATE_SHARED ? (uint32_t)address : address;
}

/* Whether a lane's first two elements are neighbours in memory. */
static bool pairs_are_adjacent(const struct transfer *transfer)
{
    const struct wmma_move *move = &transfer->move;
    struct fragment_cell second = fragment_cell(&move->form, move->fragment, 0, 1);
    return (move->by_columns ? second.row : second.column) == 1;
}

static struct row *register_at(const struct transfer *transfer, unsigned index)
{
    return row_of(transfer->exec, &transfer->registers->items[index]);
}

/* Each register is a matrix of 8 rows of 16 bytes. */
static void load_as_matrices(const struct transfer *transfer, unsigned first, unsigned count)
{
    struct row addresses;
    struct op op = {
        OP_LDMATRIX,
        .matrix = {.count = count, .transpose = !pairs_are_adjacent(transfer), .address = &addresses}};
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        unsigned element = (first + lane / 8 % count) * elements_per_register(transfer->type), row = lane % 8;
        addresses.lane[lane] = op.matrix.transpose ? address_of(transfer, row / 2, element + row % 2)
                                                   : address_of(transfer, 4 * row, element);
    }
    for (unsigned i = 0; i < count; i++)
        op.matrix.results[i] = register_at(transfer, first + i);
    warp_issue(transfer->exec, transfer->insn, &op);
}

/* Loads or stores `count` values of `type`, from each lane's `element` on. */
static void access_elements(const struct transfer *transfer, unsigned element, enum type type, unsigned count,
                            struct row *const *rows)
{
    bool is_store = transfer->move.fragment == FRAGMENT_D;
    struct row addresses;
    struct op op = {is_store ? OP_STORE : OP_LOAD, .scope = SCOPE_GPU,
                    .access = {.type = type, .count = count, .address = &addresses}};
    for (unsigned i = 0; i < count; i++) {
        op.access.values[i] = is_store ? rows[i] : NULL;
        op.access.results[i] = is_store ? NULL : rows[i];
    }
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        addresses.lane[lane] = address_of(transfer, lane, element);
    route_access(transfer->exec, transfer->insn, &op, &addresses);
}

/* For a register whose elements lie in different lines. Observers see it hold the first of them. */
static void access_singly(const struct transfer *transfer, unsigned index)
{
    struct row *whole = register_at(transfer, index), part;
    unsigned each = elements_per_register(transfer->type), bits = type_bits(transfer->type);
    bool is_store = transfer->move.fragment == FRAGMENT_D;
    for (unsigned i = 0; i < each; i++) {
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            part.lane[lane] = whole->lane[lane] >> i * bits;
        access_elements(transfer, index * each + i, bits == 8 ? TYPE_B8 : TYPE_B16, 1,
                        &(struct row *){i ? &part : whole});
        for (unsigned lane = 0; i && !is_store && lane < WARP_LANES; lane++)
            whole->lane[lane] |= part.lane[lane] << i * bits;
    }
}

static void transfer_fragment(const struct transfer *transfer)
{
    const struct wmma_move *move = &transfer->move;
    unsigned count = fragment_distinct_registers(&move->form, move->fragment),
             bits = type_bits(transfer->type);
    bool adjacent = pairs_are_adjacent(transfer);
    bool by_ldmatrix = insn_space(transfer->insn, 0) == STATE_SHARED && move->fragment < FRAGMENT_C &&
                       (bits == 16 || (bits < 16 && adjacent));
    unsigned step = by_ldmatrix                                              ? MIN(count, 4)
                    : bits >= 32 && move->fragment >= FRAGMENT_C && adjacent ? 2
                                                                             : 1;
    for (unsigned i = 0; i < count; i += step) {
        if (by_ldmatrix)
            load_as_matrices(transfer, i, step);
        else if (bits < 32 && !adjacent)
            access_singly(transfer, i);
        else
            access_elements(transfer, i * elements_per_register(transfer->type),
                            bits == 64 ? TYPE_B64 : TYPE_B32, step,
                            (struct row *[]){register_at(transfer, i), register_at(transfer, i + step - 1)});
    }
    for (unsigned i = count; i < transfer->registers->count; i++)
        *register_at(transfer, i) = *register_at(transfer, i - count);
}

/* How many elements a row has in memory, or a column if that is what is contiguous. */
static unsigned line_length(const struct wmma_move *move)
{
    struct fragment_cell extent = fragment_extent(&move->form, move->fragment);
    return move->by_columns ? extent.row : extent.column;
}

/* ISA, "Matrix Storage for WMMA": each line starts at a multiple of the bytes of a lane's fragment. CUDA's
 * programming guide asks instead for 32 bytes of the start, and 16 of the stride. Either will do. */
static void check_storage(const struct transfer *transfer)
{
    enum { GUIDE_START = 32, GUIDE_STRIDE = 16 };
    const struct ptx_warp *warp = transfer->exec->warp;
    const struct place *place = &transfer->insn->place;
    struct findings *findings = warp_findings(warp);
    unsigned bits = type_bits(transfer->type),
             fragment_bytes = MAX(transfer->registers->count, 1U) * MAX(bits, 32U) / 8;
    const unsigned start_unit = MIN(fragment_bytes, GUIDE_START), length = line_length(&transfer->move),
                   stride_unit = 8 * MIN(fragment_bytes, GUIDE_STRIDE) / bits;
    bool is_allowed = transfer->start % start_unit == 0 && transfer->stride % stride_unit == 0 &&
                      transfer->stride >= length;
    bool warns = !is_allowed && warp->status == TCEMU_OK && warp->run->grid->options->check &&
                 !findings_have(findings, FINDING_WMMA_STORAGE, place);
    if (warns && transfer->start % start_unit)
        warp_report(warp->machine, ALL_LANES, FINDING_WMMA_STORAGE, place,
                    "a wmma matrix starts at 0x%" PRIx64 ", which is not a multiple of %u", transfer->start,
                    start_unit);
    else if (warns)
        warp_report(warp->machine, ALL_LANES, FINDING_WMMA_STORAGE, place,
                    "a wmma matrix has a stride of %" PRIu64 " elements, which is %s %u", transfer->stride,
                    transfer->stride < length ? "less than" : "not a multiple of",
                    transfer->stride < length ? length : stride_unit);
    if (warns || findings_have(findings, FINDING_MISALIGNED, place))
        report_help(
            findings,
            "start the matrix at a multiple of %d bytes, and make its stride a multiple of %d bytes and at least %u elements",
            GUIDE_START, GUIDE_STRIDE, length);
}

static void move_fragment(struct exec *exec, const struct insn *insn)
{
    struct transfer transfer = {exec, insn, .type = insn_type(insn, 0)};
    read_move(insn, &transfer.move);
    unsigned address = transfer.move.fragment != FRAGMENT_D, first = lowest_bit(exec->lanes);
    uint32_t alike = exec->lanes & lanes_that_agree(exec, &insn->operands[address], first) &
                     lanes_that_agree(exec, &insn->operands[STRIDE], first);
    if (alike != ALL_LANES) {
        warp_fail(exec, insn, exec->lanes == ALL_LANES ? ~alike : exec->lanes, FINDING_WRONG_THREADS,
                  "`%s` needs all 32 lanes of a warp, with one address and one stride", insn->spelling->text);
        return;
    }
    transfer.registers = &insn->operands[!address];
    transfer.start = uniform_address(exec, insn, address);
    transfer.stride =
        is_given(insn, STRIDE) ? (uint32_t)uniform(exec, insn, STRIDE) : line_length(&transfer.move);
    if (!exec->warp->is_synchronised)
        warp_issue(exec, insn, &(struct op){.kind = OP_WARP_SYNC});
    transfer_fragment(&transfer);
    check_storage(&transfer);
}

#define ACCUMULATOR "f16|f32|s32|f64"
#define INPUT "f16|bf16|tf32|e4m3|e5m2|s8|u8|s4|u4|f64"
#define SHAPED ".sync.aligned.shape.row|col.row|col"
#define TYPED ".[satfinite].[rn|rz|rm|rp]." ACCUMULATOR "." INPUT "." INPUT "." ACCUMULATOR
#define OF_BITS ".s32.b1.b1.s32.and|xor.popc"
#define OF_A_KIND ".kind::f8f6f4.f16|f32.e4m3|e5m2.e4m3|e5m2.f16|f32"
#define IN_MEMORY ".sync.aligned.shape.row|col.[global|" SHARED "]."
#define MMA_ON(target) multiply, .flags = FORM_ALIGNED | FORM_TENSOR_CORE | FORM_MMA | (target), prepare_mma
#define MMA MMA_ON(0)
#define MOVE(fragment) move_fragment, fragment, FORM_ALIGNED, prepare_move

const struct form warp_mma_forms[] = {
    {"mma" SHAPED TYPED, "DSSS", MMA},
    {"mma" SHAPED OF_BITS, "DSSS", MMA},
    {"mma.sp|sp::ordered_metadata" SHAPED TYPED, "DSSSsi", MMA},
    /* The ISA has this kind only on sm_120; ptxas takes it for the 8-bit types, and ignores it. */
    {"mma" SHAPED OF_A_KIND, "DSSS", MMA_ON(FORM_SM100)},
    {"mma.sp::ordered_metadata" SHAPED OF_A_KIND, "DSSSsi", MMA_ON(FORM_SM100)},
    {"wmma.mma" SHAPED ".f16|f32.f16|f32", "DSSS", MMA},
    {"wmma.mma" SHAPED TYPED, "DSSS", MMA},
    {"wmma.mma" SHAPED OF_BITS, "DSSS", MMA},
    {"wmma.load.a" IN_MEMORY INPUT "|b1", "Das?", MOVE(FRAGMENT_A)},
    {"wmma.load.b" IN_MEMORY INPUT "|b1", "Das?", MOVE(FRAGMENT_B)},
    {"wmma.load.c" IN_MEMORY ACCUMULATOR, "Das?", MOVE(FRAGMENT_C)},
    {"wmma.store.d" IN_MEMORY ACCUMULATOR, "aSs?", MOVE(FRAGMENT_D)},
    {0},
};
