/* tcgen05.mma. The outputs are whether its commit arrived, and all the tensor memory in and around D. */
#include <inttypes.h>

#include "verify/sweep/parts/mma_layout.h"
#include "verify/sweep/parts/shared_matrix.h"

static bool is_risky(size_t index)
{
    return mma_form_at(index).variant >= MMA_FIRST_RISKY;
}

static struct rig_shape shape(size_t index)
{
    struct mma_form form = mma_form_at(index);
    return mma_rig_shape(&form);
}

/* `collect` is what it does with a collector buffer, or NULL. */
static void put_mma(struct text *ptx, const struct mma_form *form, const char *collect,
                    const char *accumulates)
{
    text_puts(ptx, "tcgen05.");
    mma_put_instruction(ptx, form);
    if (collect && form->stationary)
        text_printf(ptx, ".collector::b%u::%s", form->collector, collect);
    else if (collect)
        text_printf(ptx, ".collector::a::%s", collect);
    text_printf(ptx, " [%%t1], %s, %%w2, %s%%a4, ", form->a_in_tmem ? "[%t2]" : "%w1",
                form->sparse ? "[%t3], " : "");
    if (form->kind->scale_count)
        text_puts(ptx, "[%t4], [%t5], ");
    if (form->variant == MMA_MASKED && !form->stationary)
        text_printf(ptx, "{%%r1, %%r2, %%r3, %%r4%s}, ", form->ctas == 2 ? ", %r5, %r6, %r7, %r8" : "");
    text_puts(ptx, accumulates);
    if (form->variant == MMA_MASKED && form->stationary)
        text_puts(ptx, ", %w3");
    if (form->variant == MMA_INPUT_SCALE)
        text_printf(ptx, ", %u", form->input_scale);
    text_puts(ptx, ";\n");
}

static void put_body(struct text *ptx, size_t index)
{
    struct mma_form form = mma_form_at(index);
    text_printf(ptx, "@!%%first bra DONE;\nsetp.eq.u32 %%p2, %%rank, %d;\n@!%%p2 bra AWAIT;\n",
                form.variant == MMA_ODD_ISSUER);
    text_puts(ptx, PUT_DESCRIPTOR("%w1", "%a0", "%a1") PUT_DESCRIPTOR("%w2", "%a2", "%a3"));
    text_puts(ptx, "add.u32 %t1, %tmem, %a5;\nadd.u32 %t2, %tmem, %a0;\nadd.u32 %t3, %tmem, %a6;\n"
                   "add.u32 %t4, %tmem, %a7;\nadd.u32 %t5, %tmem, %a8;\n"
                   "setp.ne.u32 %p3, %a9, 0;\nmov.b64 %w3, {%a10, %a11};\n");
    put_mma(ptx, &form, form.variant == MMA_COLLECTS ? "fill" : NULL, "%p3");
    if (form.variant == MMA_COLLECTS)
        put_mma(ptx, &form, "lastuse", "%p2");
    rig_put_commit(ptx, form.ctas);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct mma_case mma = mma_case_draw(sweep_case->form, sweep_case->number, random);
    mma_lay_out(slab, &mma, random);
}

static const struct rig rig = {shape, put_body, prepare};

static void put_row(struct text *text, const char *label, const struct mma_case *mma, enum mma_matrix matrix,
                    unsigned row, unsigned count, unsigned bits)
{
    if (count == 0)
        return;
    text_printf(text, "%s:", label);
    for (unsigned i = 0; i < count; i++)
        text_printf(text, " %0*" PRIx32, (int)(bits + 3) / 4, mma_element(mma, matrix, row, i));
    text_puts(text, "\n");
}

static void describe_element(struct text *text, const struct mma_case *mma, unsigned m, unsigned n)
{
    const struct mma_form *form = &mma->form;
    text_printf(text, "that is D[%u][%u]\n", m, n);
    put_row(text, "its row of A", mma, MATRIX_A, m, form->kind->k, type_bits(form->a));
    put_row(text, "the row's metadata", mma, MATRIX_SPARSITY, m, form->sparse ? mma_sparse_groups(form) : 0,
            4);
    put_row(text, "the row's scales", mma, MATRIX_SCALE_A, m, form->kind->scale_count, 8);
    put_row(text, "its column of B", mma, MATRIX_B, n + mma->zero_columns.shift, form->k, type_bits(form->b));
    put_row(text, "the column's scales", mma, MATRIX_SCALE_B, n, form->kind->scale_count, 8);
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    struct slab slab;
    if (!slab_create(&slab, &rig, sweep_case))
        return;
    struct mma_case mma =
        mma_case_draw(sweep_case->form, sweep_case->number, &(struct random){sweep_case->seed});
    size_t threads = (size_t)slab.shape.ctas * slab.shape.threads;
    unsigned m, n;
    if (output < threads)
        text_printf(text, "the output is 1 if the commit reached CTA %zu\n", output / slab.shape.threads);
    else
        slab_describe_output(text, &slab, output);
    if (output >= threads && mma_find_element(&slab, &mma.form, slab.tmem + (output - threads), &m, &n))
        describe_element(text, &mma, m, n);
    const uint32_t *arguments = slab.arguments;
    text_printf(text,
                "instruction descriptor 0x%08" PRIx32 ", A 0x%" PRIx64 ", B 0x%" PRIx64 ", D 0x%" PRIx32
                ", enable-input-d %d",
                arguments[MMA_INSTRUCTION], load_bytes(&arguments[MMA_A], 8),
                load_bytes(&arguments[MMA_B], 8), arguments[MMA_D], mma.accumulates);
    if (mma.form.variant == MMA_MASKED && mma.form.stationary)
        text_printf(text, ", zero-column mask 0x%" PRIx64, load_bytes(&arguments[MMA_ZERO_COLUMNS], 8));
    text_printf(text, "\nthe data aims at %s\n", mma.data.aim);
    slab_free(&slab);
}

const struct sweep_part mma_part = {.name = "mma",
                                    .revision = 1,
                                    .cases = MMA_EXACT_EVERY,
                                    .batch_cases = 64,
                                    .has_form = sweep_on_sm100a,
                                    .is_risky = is_risky,
                                    .form_count = mma_form_count,
                                    .put_form_name = mma_put_form_name,
                                    .rig = &rig,
                                    .describe = describe};
