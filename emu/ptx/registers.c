/* Register allocation by liveness and linear scan. Kernels declare some 12,000 registers, of which a few
 * hundred are live at once; rows for them all would make a warp 3 MB. Each lane has its own column of a row,
 * so what holds for one thread's path holds for a diverged warp. */
#include "ptx/flow.h"

#define NONE UINT32_MAX

struct lifetime {
    uint32_t first, last; /* instruction indices; `first` is NONE for a register that is never used */
    uint32_t written_in;  /* the block being scanned, once it has overwritten the register */
    uint32_t bit;         /* in the liveness sets, for a register that is live into some block; else NONE */
    uint32_t row;
    unsigned words; /* of a GPU's registers: none for a predicate, or a constant made where it is used */
    uint32_t next_starting, next_ending; /* lists of the registers that start or end at one instruction */
};

struct allocator {
    struct function *function;
    struct flow *flow;
    struct lifetime *lifetimes;
    uint32_t *register_of_bit;
    uint32_t bit_count;
    size_t words;              /* in one set */
    uint64_t *live_in, *kills; /* a set for each block */
    uint32_t block, position;
};

typedef void visitor(struct allocator *allocator, const struct insn *insn, struct operand *operand);

static void visit_operand(struct allocator *allocator, const struct insn *insn, struct operand *operand,
                          visitor *visit)
{
    if (operand->kind == OPERAND_REGISTER)
        visit(allocator, insn, operand);
    for (uint32_t i = 0; i < operand->count; i++)
        if (operand->items[i].kind == OPERAND_REGISTER)
            visit(allocator, insn, &operand->items[i]);
}

/* Calls each visitor in turn with all the registers of one instruction, then goes on to the next. */
static void visit_function(struct allocator *allocator, visitor *const *visitors)
{
    for (allocator->block = 0; allocator->block < allocator->flow->block_count; allocator->block++) {
        const struct block *block = &allocator->flow->blocks[allocator->block];
        for (allocator->position = block->first; allocator->position < block->end; allocator->position++) {
            const struct insn *insn = &allocator->function->insns[allocator->position];
            for (visitor *const *visit = visitors; *visit; visit++) {
                if (insn->guard)
                    (*visit)(allocator, insn, insn->guard);
                for (unsigned i = 0; i < insn->operand_count; i++)
                    visit_operand(allocator, insn, &insn->operands[i], *visit);
            }
        }
    }
}

static void cover(struct lifetime *lifetime, uint32_t position)
{
    lifetime->first = MIN(lifetime->first, position);
    lifetime->last = MAX(lifetime->last, position);
}

static uint64_t *set_word(const struct allocator *allocator, uint64_t *sets, uint32_t bit)
{
    return &sets[allocator->block * allocator->words + bit / 64];
}

/* The first pass numbers the registers that are read before they are written; the second fills in the sets.
 */
static void note_read(struct allocator *allocator, const struct insn *insn, struct operand *operand)
{
    (void)insn;
    struct lifetime *lifetime = &allocator->lifetimes[operand->row];
    cover(lifetime, allocator->position);
    if (!operand->is_read || lifetime->written_in == allocator->block)
        return;
    if (lifetime->bit == NONE) {
        lifetime->bit = allocator->bit_count++;
        allocator->register_of_bit[lifetime->bit] = operand->row;
    }
    if (allocator->live_in)
        *set_word(allocator, allocator->live_in, lifetime->bit) |= UINT64_C(1) << lifetime->bit % 64;
}

static void note_write(struct allocator *allocator, const struct insn *insn, struct operand *operand)
{
    struct lifetime *lifetime = &allocator->lifetimes[operand->row];
    if (operand->is_written && insn->timed.needs_register)
        lifetime->words = (operand->bits + 30U) / 32;
    if (!operand->is_written || insn->guard)
        return;
    lifetime->written_in = allocator->block;
    if (allocator->kills && lifetime->bit != NONE)
        *set_word(allocator, allocator->kills, lifetime->bit) |= UINT64_C(1) << lifetime->bit % 64;
}

static void scan_blocks(struct allocator *allocator)
{
    for (uint32_t i = 0; i < allocator->function->register_count; i++)
        allocator->lifetimes[i].written_in = NONE;
    visit_function(allocator, (visitor *const[]){note_read, note_write, NULL});
}

static uint64_t live_out(const struct allocator *allocator, const struct block *block, size_t word)
{
    uint64_t live = 0;
    for (uint32_t i = 0; i < block->successor_count; i++)
        live |= allocator->live_in[block->successors[i] * allocator->words + word];
    return live;
}

static void cover_all(struct allocator *allocator, size_t word, uint64_t live, uint32_t position)
{
    for (; live; live &= live - 1)
        cover(&allocator->lifetimes[allocator->register_of_bit[64 * word + lowest_bit(live)]], position);
}

static void propagate_liveness(struct allocator *allocator)
{
    const struct flow *flow = allocator->flow;
    for (size_t word = 0; word < allocator->words; word++) {
        for (bool changed = true; changed;) {
            changed = false;
            for (uint32_t index = flow->block_count; index-- > 0;) {
                size_t at = index * allocator->words + word;
                uint64_t added = live_out(allocator, &flow->blocks[index], word) & ~allocator->kills[at] &
                                 ~allocator->live_in[at];
                allocator->live_in[at] |= added;
                changed |= added != 0;
            }
        }
        for (uint32_t index = 0; index < flow->block_count; index++) {
            const struct block *block = &flow->blocks[index];
            cover_all(allocator, word, allocator->live_in[index * allocator->words + word], block->first);
            cover_all(allocator, word, live_out(allocator, block, word), block->end - 1);
        }
    }
}

/* A caller writes and reads registers that are parameters and results. */
static void keep_throughout(struct allocator *allocator, const struct insn *insn, struct operand *operand)
{
    (void)insn;
    cover(&allocator->lifetimes[operand->row], 0);
    cover(&allocator->lifetimes[operand->row], (uint32_t)allocator->function->insn_count - 1);
}

static void keep_if_asked(struct allocator *allocator, const struct insn *insn, struct operand *operand)
{
    if (operand->keeps_its_row)
        keep_throughout(allocator, insn, operand);
}

static void rename_register(struct allocator *allocator, const struct insn *insn, struct operand *operand)
{
    (void)insn;
    operand->row = allocator->lifetimes[operand->row].row;
}

static bool assign_rows(struct allocator *allocator, uint32_t *row_count)
{
    const struct function *function = allocator->function;
    struct lifetime *lifetimes = allocator->lifetimes;
    uint32_t *starting = arena_alloc(&allocator->flow->arena, 2 * function->insn_count, sizeof *starting);
    uint32_t *free_rows = arena_alloc(&allocator->flow->arena, function->register_count, sizeof *free_rows);
    if (!starting || !free_rows)
        return false;
    uint32_t *ending = starting + function->insn_count, free_count = 0;
    for (size_t i = 0; i < function->insn_count; i++)
        starting[i] = ending[i] = NONE;
    for (uint32_t i = 0; i < function->register_count; i++) {
        if (lifetimes[i].first == NONE)
            continue;
        lifetimes[i].next_starting = starting[lifetimes[i].first];
        lifetimes[i].next_ending = ending[lifetimes[i].last];
        starting[lifetimes[i].first] = ending[lifetimes[i].last] = i;
    }
    for (unsigned position = 0, words = 0; position < function->insn_count; position++) {
        for (uint32_t i = starting[position]; i != NONE; i = lifetimes[i].next_starting) {
            lifetimes[i].row = free_count ? free_rows[--free_count] : (*row_count)++;
            words += lifetimes[i].words;
        }
        for (uint32_t i = ending[position]; i != NONE; i = lifetimes[i].next_ending) {
            free_rows[free_count++] = lifetimes[i].row;
            words -= lifetimes[i].words;
        }
        allocator->function->live_words = MAX(function->live_words, words);
    }
    return true;
}

static bool list_unwritten(const struct allocator *allocator, struct arena *arena)
{
    uint32_t *rows = arena_alloc(&allocator->flow->arena, allocator->bit_count, sizeof *rows);
    size_t count = 0;
    for (uint32_t bit = 0; rows && bit < allocator->bit_count; bit++)
        if (allocator->live_in[bit / 64] >> bit % 64 & 1)
            rows[count++] = allocator->lifetimes[allocator->register_of_bit[bit]].row;
    allocator->function->unwritten = rows ? arena_copy(arena, rows, count, sizeof *rows) : NULL;
    allocator->function->unwritten_count = count;
    return allocator->function->unwritten != NULL;
}

bool allocate_registers(struct function *function, struct flow *flow, struct arena *arena)
{
    struct allocator allocator = {
        .function = function,
        .flow = flow,
        .lifetimes = arena_alloc(&flow->arena, function->register_count, sizeof(struct lifetime)),
        .register_of_bit = arena_alloc(&flow->arena, function->register_count, sizeof(uint32_t)),
    };
    if (!allocator.lifetimes || !allocator.register_of_bit)
        return false;
    for (uint32_t i = 0; i < function->register_count; i++)
        allocator.lifetimes[i] = (struct lifetime){.first = NONE, .bit = NONE};
    scan_blocks(&allocator);

    allocator.words = divide_up(allocator.bit_count, 64);
    allocator.live_in = arena_alloc(&flow->arena, flow->block_count * allocator.words, sizeof(uint64_t));
    allocator.kills = arena_alloc(&flow->arena, flow->block_count * allocator.words, sizeof(uint64_t));
    if (!allocator.live_in || !allocator.kills)
        return false;
    scan_blocks(&allocator);
    propagate_liveness(&allocator);
    visit_function(&allocator, (visitor *const[]){keep_if_asked, NULL});
    visit_operand(&allocator, NULL, &function->parameters, keep_throughout);
    visit_operand(&allocator, NULL, &function->results, keep_throughout);

    uint32_t row_count = 0;
    if (!assign_rows(&allocator, &row_count) || !list_unwritten(&allocator, arena))
        return false;
    visit_function(&allocator, (visitor *const[]){rename_register, NULL});
    visit_operand(&allocator, NULL, &function->parameters, rename_register);
    visit_operand(&allocator, NULL, &function->results, rename_register);
    function->register_count = row_count;
    return true;
}
