/* Every form of wgmma.mma_async, one instruction in each case. */
#include <inttypes.h>

#include "desc/fragment.h"
#include "desc/matrix.h"
#include "verify/sweep/parts/wgmma_operands.h"
#include "verify/sweep/rig.h"

enum { THREADS = 128, A_REGION = 16 * 1024, B_REGION = 48 * 1024, MARGIN = 16 * 1024 };

/* The arguments of a case. Each descriptor takes two. */
enum { A_DESCRIPTOR = 0, B_DESCRIPTOR = 2, SCALE_D = 4, NEGATIONS = 5 };

/* clang-format off */
#define FAMILY(d_type, a_type, b_type, saturates) \
    {ARCH_SM90A, TYPE_##a_type, TYPE_##b_type, TYPE_##d_type, .saturate = (saturates)}
#define MIXES(d, x, y, saturates) \
    FAMILY(d, x, x, saturates), FAMILY(d, x, y, saturates), FAMILY(d, y, x, saturates), FAMILY(d, y, y, saturates)

static const struct mma_arithmetic families[] = {
    FAMILY(F32, F16, F16, false), FAMILY(F16, F16, F16, false), FAMILY(F32, BF16, BF16, false),
    FAMILY(F32, TF32, TF32, false), MIXES(F32, E4M3, E5M2, false), MIXES(F16, E4M3, E5M2, false),
    MIXES(S32, S8, U8, false), MIXES(S32, S8, U8, true), FAMILY(S32, B1, B1, false),
};
/* clang-format on */

enum {
    TRANSPOSE_B = 1,
    TRANSPOSE_A = 2,
    A_IN_REGISTERS = 4,
    SELECTOR = 8,
    SPARSE = 16,
    VARIANTS = 32,
};

static size_t find_form(size_t index, struct wgmma_form *form)
{
    size_t before = 0;
    for (size_t i = 0; i < ARRAY_SIZE(families) * VARIANTS; i++) {
        struct wgmma_form instruction = {.arithmetic = families[i / VARIANTS],
                                         .n = 8,
                                         .sparse = i & SPARSE,
                                         .selector = (i & SELECTOR) != 0,
                                         .a_in_registers = i & A_IN_REGISTERS,
                                         .transpose_a = i & TRANSPOSE_A,
                                         .transpose_b = i & TRANSPOSE_B};
        if (wgmma_form_problem(&instruction))
            continue;
        bool every_n = type_is_float(instruction.arithmetic.d);
        size_t sizes = every_n ? 32 : 18, nth = index - before;
        if (nth < sizes) {
            instruction.n = (unsigned)(every_n || nth < 4 ? 8 * (nth + 1) : 16 * (nth - 1));
            *form = instruction;
            return index;
        }
        before += sizes;
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct wgmma_form, find_form)

static void put_form_name(struct text *text, size_t index)
{
    struct wgmma_form form = nth_form(index);
    const struct mma_arithmetic *types = &form.arithmetic;
    text_printf(text, "%sm64n%uk%u%s.%s.%s.%s %s%s%s%s", form.sparse ? "sp." : "", form.n, wgmma_k(&form),
                types->saturate ? ".satfinite" : "", type_name(types->d), type_name(types->a),
                type_name(types->b), form.a_in_registers ? "rs" : "ss", form.transpose_a ? " trans-a" : "",
                form.transpose_b ? " trans-b" : "", form.selector ? " selector-1" : "");
}

/* The registers are D, then A, then the metadata. */
static struct rig_shape shape(size_t index)
{
    struct wgmma_form form = nth_form(index);
    return (struct rig_shape){.ctas = 1,
                              .threads = THREADS,
                              .registers = wgmma_d_registers(&form) + A_FRAGMENT_REGISTERS + 1,
                              .shared_bytes = A_REGION + B_REGION,
                              .shared_room = RIG_MAX_SHARED - A_REGION - B_REGION,
                              .output_registers = wgmma_d_registers(&form),
                              .output_bytes = type_bytes(form.arithmetic.d)};
}

static void put_registers(struct text *ptx, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        text_printf(ptx, "%s%%r%u", i ? ", " : " {", first + i);
    text_puts(ptx, "},");
}

static void put_instruction(struct text *ptx, const struct wgmma_form *form)
{
    unsigned d_registers = wgmma_d_registers(form);
    text_puts(ptx, "wgmma.fence.sync.aligned;\n");
    wgmma_put_name(ptx, form);
    put_registers(ptx, 0, d_registers);
    if (form->a_in_registers)
        put_registers(ptx, d_registers, A_FRAGMENT_REGISTERS);
    text_puts(ptx, form->a_in_registers ? " %w1," : " %w0, %w1,");
    if (form->sparse)
        text_printf(ptx, " %%r%u, %u,", d_registers + A_FRAGMENT_REGISTERS, form->selector);
    text_puts(ptx, " %p1");
    wgmma_put_immediates(ptx, form);
    text_puts(ptx, ";\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n");
}

/* The four negations share a kernel, which saves compiling its loads and stores four times. */
static void put_body(struct text *ptx, size_t index)
{
    struct wgmma_form form = nth_form(index);
    text_puts(ptx, "bfe.u32 %t0, %shared, 4, 14;\n"
                   "add.u32 %t1, %a0, %t0;\nmov.b64 %w0, {%t1, %a1};\n"
                   "add.u32 %t1, %a2, %t0;\nmov.b64 %w1, {%t1, %a3};\n"
                   "setp.ne.u32 %p1, %a4, 0;\n");
    for (unsigned negations = 0; negations < (wgmma_has_scales(&form) ? 4 : 1); negations++) {
        form.arithmetic.negate_a = negations & 1;
        form.arithmetic.negate_b = negations & 2;
        text_printf(ptx, "setp.ne.u32 %%p0, %%a5, %u;\n@%%p0 bra.uni NOT_%u;\n", negations, negations);
        put_instruction(ptx, &form);
        text_printf(ptx, "bra.uni DONE;\nNOT_%u:\n", negations);
    }
}

static unsigned b_k_bytes(const struct wgmma_form *form)
{
    return form->sparse ? 2 * MMA_K_BYTES : MMA_K_BYTES;
}

/* The data repeats after a prime number of words, so a wrong address all but never finds the right value. */
static void fill_region(struct random *random, uint8_t *to, size_t size, enum type type,
                        const struct spread *spread, bool extreme)
{
    enum { PERIOD = 4 * 1021 };
    fill_wgmma_operand(random, to, PERIOD, type, spread, extreme);
    repeat_bytes(to, size, PERIOD);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct wgmma_form form = nth_form(sweep_case->form);
    const struct mma_arithmetic *types = &form.arithmetic;
    struct wgmma_data data = draw_wgmma_data(random, types);

    enum descriptor_style style = sweep_case->number % DESCRIPTOR_STYLES;
    struct operand_shape a = {WGMMA_M, WGMMA_M, MMA_K_BYTES, form.transpose_a, 0, A_REGION};
    struct operand_shape b = {form.n, MMA_MAX_N, b_k_bytes(&form), form.transpose_b, A_REGION, B_REGION};
    store_bytes(&slab->arguments[A_DESCRIPTOR], draw_descriptor(random, &a, style), 8);
    store_bytes(&slab->arguments[B_DESCRIPTOR], draw_descriptor(random, &b, style), 8);
    slab->arguments[SCALE_D] = !one_in(random, 5);
    if (wgmma_has_scales(&form))
        slab->arguments[NEGATIONS] = (sweep_case->number + form.n / 8) % 4;
    slab->shared_offset = 1024 * random_below(random, (slab->shape.shared_room - MARGIN) / 1024 + 1);

    fill_region(random, slab->shared, A_REGION, types->a, &data.a, data.extreme);
    fill_region(random, slab->shared + A_REGION, B_REGION, types->b, &data.b, data.extreme);
    unsigned d_registers = wgmma_d_registers(&form);
    size_t pitch = THREADS * sizeof(uint32_t);
    fill_wgmma_operand(random, (uint8_t *)slab->registers, d_registers * pitch, types->d, &data.d,
                       data.extreme);
    fill_wgmma_operand(random, (uint8_t *)slab_register(slab, d_registers), A_FRAGMENT_REGISTERS * pitch,
                       types->a, &data.a, data.extreme);
    uint32_t *metadata = slab_register(slab, d_registers + A_FRAGMENT_REGISTERS);
    for (unsigned thread = 0; form.sparse && thread < THREADS; thread++)
        metadata[thread] = draw_metadata(random, types->a);
}

static const struct rig rig = {shape, put_body, prepare};

static void put_shared_row(struct text *text, const struct slab *slab, unsigned argument, bool mn_major,
                           unsigned row, unsigned k_bytes, unsigned size)
{
    struct matrix_layout layout = matrix_decode(ARCH_SM90A, load_bytes(&slab->arguments[argument], 8));
    for (unsigned k = 0; k < k_bytes / size; k++) {
        uint32_t at = mn_major ? matrix_mn_major_address(&layout, row * size, k)
                               : matrix_k_major_address(&layout, row, k * size);
        text_printf(text, " %0*" PRIx64, 2 * (int)size,
                    load_bytes(slab->shared + at % (A_REGION + B_REGION), size));
    }
}

static void put_register_row(struct text *text, const struct slab *slab, unsigned first_register,
                             unsigned row, unsigned size)
{
    for (unsigned byte = 0; byte < MMA_K_BYTES; byte += size) {
        unsigned word = byte / 4, thread = row / FRAGMENT_ROWS * 32 + row % 8 * 4 + word % 4;
        const uint32_t *value = &slab_register(slab, first_register + row / 8 % 2 + word / 4 * 2)[thread];
        text_printf(text, " %0*" PRIx64, 2 * (int)size, load_bytes((const char *)value + byte % 4, size));
    }
}

static void put_metadata(struct text *text, const struct slab *slab, const struct wgmma_form *form,
                         unsigned row)
{
    const uint32_t *words = slab_register(slab, wgmma_d_registers(form) + A_FRAGMENT_REGISTERS);
    unsigned bits = type_bits(form->arithmetic.a);
    text_puts(text, "metadata of that row:");
    for (unsigned group = 0; group < (bits == 8 ? 16 : 8); group++) {
        struct metadata_nibble at = metadata_nibble(bits, form->selector, row % FRAGMENT_ROWS, group);
        text_printf(text, " %x", words[row / FRAGMENT_ROWS * 32 + at.lane] >> 4 * at.nibble & 15);
    }
    text_puts(text, "\n");
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    struct slab slab;
    if (!slab_create(&slab, &rig, sweep_case))
        return;
    struct wgmma_form form = nth_form(sweep_case->form);
    unsigned size = type_bytes(form.arithmetic.a), d_size = slab.shape.output_bytes, packed = 4 / d_size;
    unsigned thread = output / packed % THREADS,
             value = (unsigned)(output / packed / THREADS * packed + output % packed);
    struct fragment_cell cell = d_fragment_cell(thread % 32, value);
    cell.row += thread / 32 * FRAGMENT_ROWS;
    const uint32_t *arguments = slab.arguments;

    text_printf(text, "data aimed at %s; scale-d %" PRIu32 ", scale-a %d, scale-b %d\n",
                draw_wgmma_data(&(struct random){sweep_case->seed}, &form.arithmetic).aim, arguments[SCALE_D],
                arguments[NEGATIONS] & 1 ? -1 : 1, arguments[NEGATIONS] & 2 ? -1 : 1);
    text_printf(text,
                "descriptors A 0x%016" PRIx64 ", B 0x%016" PRIx64 ", before the tile's address is added\n",
                load_bytes(&arguments[A_DESCRIPTOR], 8), load_bytes(&arguments[B_DESCRIPTOR], 8));
    text_printf(text, "D[%u][%u] is of a | b | c =", cell.row, cell.column);
    if (form.a_in_registers)
        put_register_row(text, &slab, wgmma_d_registers(&form), cell.row, size);
    else
        put_shared_row(text, &slab, A_DESCRIPTOR, form.transpose_a, cell.row, MMA_K_BYTES, size);
    text_puts(text, " |");
    put_shared_row(text, &slab, B_DESCRIPTOR, form.transpose_b, cell.column, b_k_bytes(&form), size);
    text_printf(text, " | %0*" PRIx64 "\n", 2 * (int)d_size,
                load_bytes((const char *)slab.registers + output * d_size, d_size));
    if (form.sparse)
        put_metadata(text, &slab, &form, cell.row);
    slab_free(&slab);
}

const struct sweep_part wgmma_part = {.name = "wgmma",
                                      .revision = 1,
                                      .cases = 4,
                                      .batch_cases = 64,
                                      .has_form = sweep_on_sm90a,
                                      .form_count = form_count,
                                      .put_form_name = put_form_name,
                                      .rig = &rig,
                                      .describe = describe};
