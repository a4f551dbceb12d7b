/* wmma.load and wmma.store of every matrix, in each kind of memory. */
#include "verify/sweep/parts/fragment_registers.h"

enum { MEMORY_BYTES = 6144, ALIGNMENT = 32, MOST_START = 256, MOST_PADDING = 48 };
enum { START, STRIDE, IS_SHARED }; /* the arguments */

static const struct memory {
    const char *space, *operands;
    bool has_stride;
} memories[] = {
    {".global", "[%w0]", false},
    {".global", "[%w0]", true},
    {".shared", "[%t1]", true},
    {"", "[%w1]", true},
};

static const struct memory *memory_of(size_t index)
{
    return &memories[index % ARRAY_SIZE(memories)];
}

static struct wmma_move move_of(size_t index)
{
    struct wmma_move move;
    wmma_find_move(index / ARRAY_SIZE(memories), &move);
    return move;
}

static size_t form_count(void)
{
    struct wmma_move move;
    return wmma_find_move(SIZE_MAX, &move) * ARRAY_SIZE(memories);
}

static void put_form_name(struct text *text, size_t index)
{
    struct wmma_move move = move_of(index);
    wmma_put_move_name(text, &move, memory_of(index)->space);
    text_puts(text, memory_of(index)->has_stride ? " stride" : "");
}

static struct rig_shape shape(size_t index)
{
    struct wmma_move move = move_of(index);
    unsigned words = fragment_words(&move.form, move.fragment);
    bool is_store = move.fragment == FRAGMENT_D;
    return (struct rig_shape){.ctas = 1,
                              .threads = FRAGMENT_LANES,
                              .registers = words,
                              .shared_bytes = MEMORY_BYTES,
                              .global_bytes = MEMORY_BYTES,
                              .output_registers = is_store ? 0 : words,
                              .output_shared = is_store,
                              .output_global = is_store,
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t index)
{
    struct wmma_move move = move_of(index);
    const struct memory *memory = memory_of(index);
    enum type type = fragment_type(&move.form, move.fragment);
    unsigned words = fragment_words(&move.form, move.fragment);
    text_puts(ptx, "mad.wide.u32 %w0, %a0, 1, %global;\nadd.u32 %t1, %shared, %a0;\n"
                   "cvt.u64.u32 %w1, %t1;\ncvta.shared.u64 %w1, %w1;\n"
                   "setp.ne.u32 %p0, %a2, 0;\nselp.u64 %w1, %w1, %w0, %p0;\n");
    put_doubles(ptx, type, words);
    wmma_put_move_name(ptx, &move, memory->space);
    text_printf(ptx, move.fragment == FRAGMENT_D ? " %s, " : " ", memory->operands);
    put_fragment(ptx, &move.form, move.fragment, 0);
    if (move.fragment != FRAGMENT_D)
        text_printf(ptx, ", %s", memory->operands);
    text_puts(ptx, memory->has_stride ? ", %a1;\n" : ";\n");
    put_words_of_doubles(ptx, type, words);
}

/* The CUDA Programming Guide asks for a start that is a multiple of 32 bytes, and a stride of 16. */
static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct wmma_move move = move_of(sweep_case->form);
    struct fragment_cell extent = fragment_extent(&move.form, move.fragment);
    unsigned bits = type_bits(fragment_type(&move.form, move.fragment));
    uint32_t line_bytes = (uint32_t)align_up((move.by_columns ? extent.row : extent.column) * bits / 8, 16);
    slab->arguments[START] = ALIGNMENT * random_below(random, MOST_START / ALIGNMENT);
    slab->arguments[STRIDE] = 8 * (line_bytes + 16 * random_below(random, MOST_PADDING / 16 + 1)) / bits;
    slab->arguments[IS_SHARED] = sweep_case->number % 2;
    fill_random(random, (uint8_t *)slab->registers,
                sizeof(uint32_t) * slab->shape.registers * FRAGMENT_LANES);
    slab_fill_memories(slab, random);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part wmma_move_part = {.name = "wmma",
                                          .revision = 1,
                                          .cases = 8,
                                          .batch_cases = 256,
                                          .form_count = form_count,
                                          .put_form_name = put_form_name,
                                          .rig = &rig};
