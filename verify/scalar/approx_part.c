/* The part of `tcemu sweep` that compares the bits of the approximate instructions.
 *
 * Each warp owns one sign and exponent of an f32 and tries a scattered share of its fractions. The shares of
 * the first 4096 cases are all 2^32 words. Only a checksum of each warp's results leaves the device. */
#include <assert.h>

#include "num/f32.h"
#include "verify/scalar/kernel.h"
#include "verify/sweep/sweep.h"

enum { WARPS = 512, LANES = 32, FRACTIONS_PER_CASE = 2048 };

/* Odd, so that multiplying by it permutes the fractions. */
#define SCATTER "0x9e3779b1"

/* ptxas compiles a division by a constant in another way, so that is a form of its own. */
struct approx_form {
    const struct scalar_form *scalar;
    bool by_constant;
};

/* The forms are numbered in the order of the catalogue. One past the last has no `scalar`. */
static struct approx_form nth_form(size_t index)
{
    for (size_t i = 0, count = scalar_form_count(ARCH_SM90A); i < count; i++) {
        const struct scalar_form *scalar = scalar_form_at(i);
        size_t variants = scalar->row->flags & FORM_APPROXIMATE ? scalar->source_count : 0;
        if (index < variants)
            return (struct approx_form){scalar, index == 1};
        index -= variants;
    }
    return (struct approx_form){0};
}

static size_t form_count(void)
{
    size_t count = 0;
    while (nth_form(count).scalar)
        count++;
    return count;
}

static void put_form_name(struct text *text, size_t index)
{
    struct approx_form form = nth_form(index);
    assert(form.scalar);
    text_printf(text, "%s%s", form.scalar->spelling, form.by_constant ? " by a constant" : "");
}

/* From `word` to `result`. The other operand of a division, and the lower word of an f64, come from the seed.
 */
static void put_instruction(struct text *ptx, const struct sweep_case *sweep_case)
{
    struct approx_form approx = nth_form(sweep_case->form);
    const struct scalar_form *form = approx.scalar;
    assert(form);
    if (approx.by_constant)
        text_printf(ptx, "  %s result, word, 0f%08x;\n", form->spelling, (unsigned)(sweep_case->seed >> 32));
    else if (form->source_count == 2)
        text_printf(ptx, "  %s result, noise, word;\n", form->spelling);
    else if (type_bits(form->result) == 16)
        text_printf(ptx, "  cvt.u16.u32 half, word;\n  %s half, half;\n  cvt.u32.u16 result, half;\n",
                    form->spelling);
    else if (type_bits(form->result) == 32)
        text_printf(ptx, "  %s result, word;\n", form->spelling);
    else
        text_printf(ptx,
                    "  mov.b64 wide, {noise, word};\n  %s wide, wide;\n  mov.b64 {low, result}, wide;\n"
                    "  xor.b32 result, result, low;\n",
                    form->spelling);
}

/* The checksum weights each result with its own noise, so that errors do not cancel. */
static void put_kernel(struct text *ptx, const struct sweep_case *sweep_case)
{
    text_printf(ptx,
                ".visible .entry checksums(.param .u64 sums, .param .u32 first, .param .u32 seed)\n{\n"
                "  .reg .pred more;\n  .reg .b16 half;\n  .reg .b64 wide, sum, out;\n"
                "  .reg .b32 warp, top, stride, index, end, key, word, noise, low, result;\n"
                "  mov.u32 warp, %%ctaid.x;\n  shl.b32 top, warp, %d;\n"
                "  mad.lo.u32 stride, warp, 2, 1;\n  mul.lo.u32 stride, stride, " SCATTER ";\n"
                "  ld.param.u32 key, [seed];\n  ld.param.u32 index, [first];\n  add.u32 end, index, %d;\n"
                "  mov.u32 word, %%tid.x;\n  add.u32 index, index, word;\n  mov.u64 sum, 0;\n"
                "NEXT:\n"
                "  mul.lo.u32 word, index, stride;\n  and.b32 word, word, %d;\n  or.b32 word, word, top;\n"
                "  mad.lo.u32 noise, word, " SCATTER ", key;\n",
                F32_FRACTION_BITS, FRACTIONS_PER_CASE, F32_FRACTION);
    put_instruction(ptx, sweep_case);
    text_printf(ptx,
                "  mad.wide.u32 sum, result, noise, sum;\n"
                "  add.u32 index, index, %d;\n  setp.lt.u32 more, index, end;\n  @more bra NEXT;\n"
                "  ld.param.u64 out, [sums];\n  mad.wide.u32 out, warp, 8, out;\n"
                "  red.global.add.u64 [out], sum;\n  ret;\n}\n",
                LANES);
}

static struct device_module *load_kernel(struct device *device, const struct sweep_case *sweep_case)
{
    struct text ptx = {0};
    scalar_put_header(&ptx, device->arch);
    put_kernel(&ptx, sweep_case);
    if (ptx.failed)
        device->status = report_out_of_memory(device->findings);
    struct device_module *module = device_load_ptx(device, "approx.ptx", text_string(&ptx));
    text_free(&ptx);
    return module;
}

static tcemu_status run(struct device *device, struct sweep_case *cases, size_t count)
{
    static const uint64_t zeros[WARPS];
    const tcemu_launch_config config = {.grid = {WARPS, 1, 1}, .block = {LANES, 1, 1}};
    uint64_t sums = device_alloc(device, sizeof zeros);
    struct device_module *module = NULL;
    for (size_t i = 0; i < count && device->status == TCEMU_OK; i++) {
        if (i == 0 || cases[i].form != cases[i - 1].form || nth_form(cases[i].form).by_constant)
            module = load_kernel(device, &cases[i]);
        uint32_t first = cases[i].number * FRACTIONS_PER_CASE & F32_FRACTION, seed = (uint32_t)cases[i].seed;
        device_write(device, sums, zeros, sizeof zeros);
        device_launch(device, module, "checksums", &config, (void *[]){&sums, &first, &seed});
        sweep_read_outputs(device, &cases[i], sums, WARPS, sizeof zeros[0]);
    }
    return device->status;
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    size_t least = output << F32_FRACTION_BITS;
    text_printf(text, "a checksum of the results for %d words from 0x%08zx to 0x%08zx\n", FRACTIONS_PER_CASE,
                least, least | F32_FRACTION);
    put_instruction(text, sweep_case);
}

const struct sweep_part approx_part = {
    .name = "approx",
    .revision = 1,
    .cases = 4,
    .batch_cases = 64,
    .form_count = form_count,
    .put_form_name = put_form_name,
    .run = run,
    .describe = describe,
};
