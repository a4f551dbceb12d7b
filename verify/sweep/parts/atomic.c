/* atom and red: every operation and type, in global, shared and another CTA's shared memory. Each thread has
 * a cell of its own, because the order in which threads reach one cell is open. */
#include "verify/sweep/rig.h"

enum { THREADS = 128, CELL_BYTES = 16, CELL_WORDS = 4 };

enum space { GLOBAL, SHARED, PEER, SPACES };
static const char *const space_names[SPACES] = {"global", "shared::cta", "shared::cluster"};

#define INTEGER(name, bits)         \
    {                               \
        name, TYPE_U##bits, bits, 1 \
    }
#define HALF(name, type)         \
    {                            \
        name, TYPE_##type, 16, 1 \
    }
#define HALVES(operation, type, name)                                                                     \
    {operation ".noftz.v2." name, TYPE_##type, 16, 2}, {operation ".noftz.v4." name, TYPE_##type, 16, 4}, \
        {operation ".noftz.v8." name, TYPE_##type, 16, 8},                                                \
        {operation ".noftz.v2." name "x2", TYPE_##type, 32, 2},                                           \
    {                                                                                                     \
        operation ".noftz.v4." name "x2", TYPE_##type, 32, 4                                              \
    }

static const struct operation {
    const char *name;
    enum type type;       /* of the values to draw */
    unsigned bits, count; /* of its registers */
} operations[] = {
    /* clang-format off */
    INTEGER("add.u32", 32), INTEGER("add.s32", 32), INTEGER("add.u64", 64), INTEGER("inc.u32", 32),
    INTEGER("dec.u32", 32), INTEGER("min.u32", 32), INTEGER("min.s32", 32), INTEGER("min.u64", 64),
    INTEGER("min.s64", 64), INTEGER("max.u32", 32), INTEGER("max.s32", 32), INTEGER("max.u64", 64),
    INTEGER("max.s64", 64), INTEGER("and.b32", 32), INTEGER("and.b64", 64), INTEGER("or.b32", 32),
    INTEGER("or.b64", 64), INTEGER("xor.b32", 32), INTEGER("xor.b64", 64),
    INTEGER("exch.b32", 32), INTEGER("exch.b64", 64), {"exch.b128", TYPE_U64, 128, 1},
    INTEGER("cas.b16", 16), INTEGER("cas.b32", 32), INTEGER("cas.b64", 64), {"cas.b128", TYPE_U64, 128, 1},
    {"add.f32", TYPE_F32, 32, 1}, {"add.f64", TYPE_F64, 64, 1},
    HALF("add.noftz.f16", F16), {"add.noftz.f16x2", TYPE_F16, 32, 1},
    HALF("add.noftz.bf16", BF16), {"add.noftz.bf16x2", TYPE_BF16, 32, 1},
    {"add.v2.f32", TYPE_F32, 32, 2}, {"add.v4.f32", TYPE_F32, 32, 4},
    HALVES("add", F16, "f16"), HALVES("min", F16, "f16"), HALVES("max", F16, "f16"),
    HALVES("add", BF16, "bf16"), HALVES("min", BF16, "bf16"), HALVES("max", BF16, "bf16"),
    /* clang-format on */
};

struct form {
    const struct operation *operation;
    enum space space;
    bool returns; /* atom, not red */
};

static bool compares(const struct operation *operation)
{
    return strncmp(operation->name, "cas", 3) == 0;
}

static bool is_possible(const struct form *form)
{
    bool swaps = compares(form->operation) || strncmp(form->operation->name, "exch", 4) == 0;
    /* As ptxas 13.0 compiles them, these add their bits as integers when the address is in another CTA. */
    if (form->space == PEER && form->operation->bits == 32 && type_bits(form->operation->type) == 16)
        return false;
    return (form->returns || !swaps) && (form->space == GLOBAL || form->operation->count == 1);
}

static size_t find_form(size_t index, struct form *form)
{
    size_t before = 0;
    for (size_t i = 0; i < ARRAY_SIZE(operations) * SPACES * 2; i++) {
        *form = (struct form){&operations[i / 2 / SPACES], i / 2 % SPACES, i % 2 == 0};
        if (is_possible(form) && before++ == index)
            return index;
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct form, find_form)

static void put_form_name(struct text *text, size_t index)
{
    struct form form = nth_form(index);
    text_printf(text, "%s.%s.%s", form.returns ? "atom" : "red", space_names[form.space],
                form.operation->name);
}

/* %r0-%r3 hold the operand and get the result; %r4-%r7 hold what atom.cas compares with. */
static struct rig_shape shape(size_t index)
{
    struct form form = nth_form(index);
    return (struct rig_shape){.ctas = form.space == PEER ? 2 : 1,
                              .threads = THREADS,
                              .registers = 2 * CELL_WORDS,
                              .shared_bytes = form.space == GLOBAL ? 0 : THREADS * CELL_BYTES,
                              .global_bytes = form.space == GLOBAL ? THREADS * CELL_BYTES : 0,
                              .output_registers = form.returns ? CELL_WORDS : 0,
                              .output_shared = form.space != GLOBAL,
                              .output_global = form.space == GLOBAL,
                              .output_bytes = type_bytes(form.operation->type)};
}

static const struct width {
    unsigned bits;
    const char *name;
    const char *unpack, *pack; /* between %r0-%r7 and registers of this width */
} widths[] = {
    {16, "%h",
     "mov.b32 {%h0, %h1}, %r0;\nmov.b32 {%h2, %h3}, %r1;\nmov.b32 {%h4, %h5}, %r2;\nmov.b32 {%h6, %h7}, %r3;\n"
     "mov.b32 {%h8, %h9}, %r4;\n",
     "mov.b32 %r0, {%h0, %h1};\nmov.b32 %r1, {%h2, %h3};\nmov.b32 %r2, {%h4, %h5};\nmov.b32 %r3, {%h6, %h7};\n"},
    {32, "%r", "", ""},
    {64, "%w", "mov.b64 %w0, {%r0, %r1};\nmov.b64 %w2, {%r4, %r5};\n", "mov.b64 {%r0, %r1}, %w0;\n"},
    {128, "%q",
     ".reg .b128 %q<2>;\nmov.b64 %w0, {%r0, %r1};\nmov.b64 %w1, {%r2, %r3};\nmov.b128 %q0, {%w0, %w1};\n"
     "mov.b64 %w2, {%r4, %r5};\nmov.b64 %w3, {%r6, %r7};\nmov.b128 %q1, {%w2, %w3};\n",
     "mov.b128 {%w0, %w1}, %q0;\nmov.b64 {%r0, %r1}, %w0;\nmov.b64 {%r2, %r3}, %w1;\n"},
};

static void put_operand(struct text *ptx, const struct width *width, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        text_printf(ptx, "%s%s%u", i > 0 ? ", " : count > 1 ? " {" : " ", width->name, i);
    text_puts(ptx, count > 1 ? "}" : "");
}

static void put_body(struct text *ptx, size_t index)
{
    static const char *const find_cell[SPACES] = {
        "mad.wide.u32 %w7, %thread, 16, %global;\n", "mad.lo.u32 %t0, %thread, 16, %shared;\n",
        "mad.lo.u32 %t0, %thread, 16, %shared;\nxor.b32 %t1, %rank, 1;\nmapa.shared::cluster.u32 %t0, %t0, %t1;\n"};
    struct form form = nth_form(index);
    const struct width *width = &widths[lowest_bit(form.operation->bits / 16)];
    text_printf(ptx, "%s%s", find_cell[form.space], width->unpack);
    put_form_name(ptx, index);
    if (form.returns)
        put_operand(ptx, width, form.operation->count);
    text_printf(ptx, "%s [%s],", form.returns ? "," : "", form.space == GLOBAL ? "%w7" : "%t0");
    if (compares(form.operation))
        text_printf(ptx, " %s%u,", width->name, 8 * CELL_BYTES / width->bits);
    put_operand(ptx, width, form.operation->count);
    text_printf(ptx, ";\n%s", width->pack);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct form form = nth_form(sweep_case->form);
    unsigned threads = slab->shape.ctas * THREADS;
    for (unsigned thread = 0; thread < threads; thread++) {
        uint8_t *cells = form.space == GLOBAL ? slab->global : slab->shared;
        uint8_t *cell = cells + (size_t)(thread + THREADS) % threads * CELL_BYTES;
        uint32_t words[2 * CELL_WORDS];
        fill_edgy(random, cell, CELL_BYTES, form.operation->type);
        fill_edgy(random, (uint8_t *)words, sizeof words, form.operation->type);
        /* What is compared is often equal, or equal in its first bytes. */
        memcpy(words + CELL_WORDS, cell, one_in(random, 2) ? CELL_BYTES : random_below(random, CELL_BYTES));
        for (unsigned i = 0; i < ARRAY_SIZE(words); i++)
            slab_register(slab, i)[thread] = words[i];
    }
}

static const struct rig rig = {shape, put_body, prepare};

/* An output in memory also needs the operand, which is in the registers of the cell's thread. */
static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    struct rig_shape its = shape(sweep_case->form);
    size_t threads = (size_t)its.ctas * THREADS, byte = output * its.output_bytes;
    size_t register_bytes = its.output_registers * sizeof(uint32_t) * threads;
    rig_describe(&rig, text, sweep_case, output);
    struct slab slab;
    if (byte < register_bytes || !slab_create(&slab, &rig, sweep_case))
        return;
    size_t thread = ((byte - register_bytes) / CELL_BYTES + THREADS) % threads;
    const uint32_t *word = &slab_register(&slab, byte % CELL_BYTES / 4)[thread];
    uint64_t operand =
        its.output_bytes == 8 ? *word | (uint64_t)word[threads] << 32 : *word >> 8 * (byte % 4);
    text_printf(text, "the operand was 0x%0*llx\n", 2 * (int)its.output_bytes,
                (unsigned long long)(operand & low_mask(8 * its.output_bytes)));
    slab_free(&slab);
}

const struct sweep_part atomic_part = {.name = "atomic",
                                       .revision = 1,
                                       .cases = 16,
                                       .batch_cases = 256,
                                       .form_count = form_count,
                                       .put_form_name = put_form_name,
                                       .rig = &rig,
                                       .describe = describe};
