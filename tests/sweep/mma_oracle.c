/* The emulator's tcgen05.mma against plain loops, on the sweep's cases of small whole numbers. The sweep puts
 * the operands in place and this file finds D, each by its own formulas and neither by the emulator's.
 * TCEMU_EVERY_FORM=1 takes every form in place of a sample. */
#include <math.h>

#include "tests/support/suite.h"
#include "verify/sweep/parts/mma_layout.h"

enum { ROWS = 4, SAMPLE_STEP = 11, MOST_MN = 256, MOST_K = 128 };

static double value_of(enum type type, uint32_t bits)
{
    const struct type_info *info = &type_table[type];
    if (!type_is_float(type))
        return type_is_signed(type) ? (double)sign_extend(bits, info->bits) : bits;
    if (type == TYPE_UE8M0)
        return ldexp(1, (int)bits - 127);
    unsigned fraction_bits = info->bits - 1 - info->exponent_bits;
    int exponent = (int)(bits >> fraction_bits & low_mask(info->exponent_bits));
    double significand =
        (exponent > 0) + ldexp((double)(bits & low_mask(fraction_bits)), -(int)fraction_bits);
    double magnitude = ldexp(significand, MAX(exponent, 1) + 1 - (1 << (info->exponent_bits - 1)));
    return bits >> (info->bits - 1) & 1 ? -magnitude : magnitude;
}

static double scale_at(const struct mma_case *mma, enum mma_matrix scales, unsigned row, unsigned k)
{
    const struct mma_kind_row *kind = mma->form.kind;
    return kind->scale_count
               ? value_of(kind->scale, mma_element(mma, scales, row, k * kind->scale_count / mma->form.k))
               : 1;
}

/* Where along K a stored element of a sparse row belongs. */
static unsigned logical_k(const struct mma_case *mma, unsigned m, unsigned stored)
{
    if (mma->form.a == TYPE_TF32)
        return 2 * stored + (mma_element(mma, MATRIX_SPARSITY, m, stored) == 0xe);
    unsigned run = mma_is_nibbled(&mma->form) ? 2 : 1, group = stored / run / 2;
    unsigned position = mma_element(mma, MATRIX_SPARSITY, m, group) >> stored / run % 2 * 2 & 3;
    return (4 * group + position) * run + stored % run;
}

/* Walks the spans, as the ISA's examples draw them. */
static bool is_zero_column(const struct mma_case *mma, unsigned n)
{
    const struct mma_zero_columns *mask = &mma->zero_columns;
    if (!mask->enabled)
        return false;
    unsigned width = MAX(mma->form.n * mma->form.m / 128, 1), at = n % width + mask->start_counts[n / width];
    bool is_zero = mask->first_spans[n / width];
    for (; at > (is_zero ? mask->skip : mask->use); is_zero = !is_zero)
        at -= 1 + (is_zero ? mask->skip : mask->use);
    return is_zero;
}

struct operands {
    double a[MOST_MN][MOST_K], b[MOST_MN][MOST_K];
};

/* Dense, scaled and signed. `operands` starts as zeros. */
static void expand(struct operands *operands, const struct mma_case *mma)
{
    const struct mma_form *form = &mma->form;
    for (unsigned m = 0; m < form->m; m++) {
        for (unsigned stored = 0; stored < form->kind->k; stored++) {
            unsigned k = form->sparse ? logical_k(mma, m, stored) : stored;
            operands->a[m][k] = value_of(form->a, mma_element(mma, MATRIX_A, m, stored)) *
                                scale_at(mma, MATRIX_SCALE_A, m, k) * (mma->negates_a ? -1 : 1);
        }
    }
    for (unsigned n = 0; n < form->n; n++)
        for (unsigned k = 0; k < form->k && !is_zero_column(mma, n); k++)
            operands->b[n][k] =
                value_of(form->b, mma_element(mma, MATRIX_B, n + mma->zero_columns.shift, k)) *
                scale_at(mma, MATRIX_SCALE_B, n, k) * (mma->negates_b ? -1 : 1);
}

static double expected_element(const struct operands *operands, const struct mma_case *mma, unsigned m,
                               unsigned n)
{
    const struct mma_form *form = &mma->form;
    double sum = 0, before = value_of(form->d, mma_element(mma, MATRIX_D, m, n));
    for (unsigned k = 0; k < form->k; k++)
        sum += operands->a[m][k] * operands->b[n][k];
    return (form->variant == MMA_COLLECTS ? 2 * sum : sum) +
           (mma->accumulates ? ldexp(before, -(int)form->input_scale) : 0);
}

struct cell {
    unsigned cta, lane, column;
};

/* The layouts of the PTX ISA's "Data Path Layout Organization". */
static struct cell place_of(const struct mma_form *form, unsigned m, unsigned n)
{
    unsigned half = MAX(form->n / 2, 1), quarter = MAX(form->n / 4, 1);
    if (form->m == 256) /* A */
        return (struct cell){m / 128, m % 128, n};
    if (form->ctas == 2 && !form->sparse) /* B */
        return (struct cell){m / 64, m % 64 + 64 * (n / half), n % half};
    if (form->ctas == 2) /* C */
        return (struct cell){m / 64, 32 * (m % 64 / 16) + m % 16, n};
    if (form->m == 128) /* D */
        return (struct cell){0, m, n};
    if (form->m == 64 && form->stationary) /* E */
        return (struct cell){0, m + 64 * (n / half), n % half};
    if (form->m == 64) /* F */
        return (struct cell){0, 32 * (m / 16) + m % 16, n};
    return (struct cell){0, m + 32 * (n / quarter), n % quarter}; /* G */
}

/* Checks each element of D in `after`, and copies it to the slab. */
static void check_d(struct slab *slab, const uint32_t *after, const struct mma_case *mma, const char *name)
{
    const struct mma_form *form = &mma->form;
    struct operands *operands = calloc(1, sizeof *operands);
    ck_assert_ptr_nonnull(operands);
    expand(operands, mma);
    for (unsigned i = 0; i < form->m * form->n; i++) {
        unsigned m = i / form->n, n = i % form->n;
        struct cell at = place_of(form, m, n);
        at.lane += slab->arguments[MMA_D] >> 16;
        if (mma->disabled_lanes[4 * at.cta + at.lane / 32] >> at.lane % 32 & 1)
            continue;
        uint32_t *cell = slab_lane(slab, at.cta, at.lane) + (slab->arguments[MMA_D] & 0xffff) + at.column;
        *cell = after[cell - slab->tmem];
        double got = value_of(form->d, *cell & low_mask(type_bits(form->d))),
               wanted = expected_element(operands, mma, m, n);
        if (got != wanted)
            ck_abort_msg("%s: D[%u][%u] is %g, not %g", name, m, n, got, wanted);
    }
    free(operands);
}

/* In each quarter, every lane but the last takes the 8 columns of the next. */
static void shift_a(struct slab *slab)
{
    unsigned column = slab->arguments[MMA_A] & 0xffff;
    for (unsigned cta = 0; cta < slab->shape.ctas; cta++)
        for (unsigned lane = 0; lane < RIG_LANES; lane++)
            if (lane % 32 < 31)
                memcpy(slab_lane(slab, cta, lane) + column, slab_lane(slab, cta, lane + 1) + column,
                       8 * sizeof(uint32_t));
}

static void check_outputs(const struct sweep_case *sweep_case, const char *name)
{
    struct slab slab;
    ck_assert(slab_create(&slab, mma_part.rig, sweep_case));
    struct mma_case mma =
        mma_case_draw(sweep_case->form, sweep_case->number, &(struct random){sweep_case->seed});
    size_t threads = (size_t)slab.shape.ctas * RIG_LANES, columns = slab.shape.tmem_columns;
    ck_assert_uint_eq(sweep_case->outputs.length, sizeof(uint32_t) * threads * (1 + columns));
    const uint32_t *committed = (const void *)sweep_case->outputs.data, *after = committed + threads;
    for (size_t thread = 0; thread < threads; thread += RIG_LANES)
        ck_assert_msg(committed[thread] == 1, "%s: a CTA saw no commit", name);

    check_d(&slab, after, &mma, name);
    if (mma.form.variant == MMA_SHIFTS_A)
        shift_a(&slab);
    for (size_t i = 0; i < threads * columns; i++)
        if (after[i] != slab.tmem[i])
            ck_abort_msg("%s: outside D, column %zu of lane %zu is 0x%x, not 0x%x", name, i % columns,
                         i / columns, after[i], slab.tmem[i]);
    slab_free(&slab);
}

TEST_ROWS(the_emulator_multiplies_what_was_put_in_place, ROWS)
{
    tcemu_context *context = tcemu_create();
    struct device *emulator;
    ck_assert_int_eq(tcemu_set_option(context, "arch", "sm_100a"), TCEMU_OK);
    ck_assert_int_eq(tcemu_set_option(context, "check", "no"), TCEMU_OK); /* the scales are random */
    ck_assert_int_eq(device_open_emulator(context, &emulator), TCEMU_OK);
    size_t step = getenv("TCEMU_EVERY_FORM") ? 1 : SAMPLE_STEP;
    for (size_t form = step * (size_t)row; form < mma_form_count(); form += step * ROWS) {
        struct text name = {0};
        mma_put_form_name(&name, form);
        struct sweep_case sweep_case = {.form = form, .seed = form};
        sweep_run(&mma_part, emulator, &sweep_case, 1);
        for (size_t i = 0; i < tcemu_finding_count(context); i++) {
            const tcemu_finding *finding = tcemu_get_finding(context, i);
            ck_assert_msg(strcmp(finding->id, "assumed") == 0, "%s: %s", name.data, finding->message);
        }
        check_outputs(&sweep_case, name.data);
        tcemu_clear_report(context);
        device_reset(emulator);
        text_free(&sweep_case.outputs);
        text_free(&name);
    }
    device_close(emulator);
    tcemu_destroy(context);
}
