#include "verify/sweep/parts/mma_layout.h"

#include "verify/sweep/parts/shared_matrix.h"

/* Beside D, tensor memory has a slot for each of A, the metadata and the two scales. */
enum { SLOTS = 4, SLOT_COLUMNS = 8, D_ALIGNMENT = 16, MOST_COLUMN_SHIFT = 32 };

/* What a case's instruction descriptor says about the layout. */
struct choices {
    bool a_transposed, b_transposed;
    unsigned selector, scale_a_byte, scale_b_byte;
};

static unsigned cta_rows(const struct mma_form *form)
{
    return form->m / form->ctas;
}

/* With fewer than 128 rows, layouts B, E and G cut N into parts that lie one above the other. */
static unsigned n_parts(const struct mma_form *form)
{
    bool is_cut = form->stationary || (form->ctas == 2 && !form->sparse);
    return is_cut ? RIG_LANES / cta_rows(form) : 1;
}

/* Layouts C and F use 16 lanes of each 32 instead. */
static bool uses_half_the_lanes(const struct mma_form *form)
{
    return cta_rows(form) * n_parts(form) < RIG_LANES;
}

/* Of a row of a matrix that has the lanes of D, at `address`. */
static uint32_t *row_cells(const struct slab *slab, const struct mma_form *form, uint32_t address, unsigned m,
                           unsigned part)
{
    unsigned row = m % cta_rows(form);
    unsigned lane = uses_half_the_lanes(form) ? 32 * (row / 16) + row % 16 : row + part * cta_rows(form);
    return slab_lane(slab, m / cta_rows(form), (address >> 16) + lane) + (address & 0xffff);
}

static uint32_t *d_cell(const struct slab *slab, const struct mma_form *form, unsigned m, unsigned n)
{
    unsigned width = form->n / n_parts(form);
    return row_cells(slab, form, slab->arguments[MMA_D], m, n / width) + n % width;
}

bool mma_find_element(const struct slab *slab, const struct mma_form *form, const uint32_t *cell,
                      unsigned *row, unsigned *column)
{
    for (*row = 0; *row < form->m; ++*row)
        for (*column = 0; *column < form->n; ++*column)
            if (d_cell(slab, form, *row, *column) == cell)
                return true;
    return false;
}

static unsigned b_rows(const struct mma_form *form)
{
    return form->n / form->ctas + (form->stationary && form->variant == MMA_MASKED ? MOST_COLUMN_SHIFT : 0);
}

struct rig_shape mma_rig_shape(const struct mma_form *form)
{
    return (struct rig_shape){
        .ctas = form->ctas,
        .threads = RIG_LANES,
        .registers = MMA_MASK_REGISTER + 4 * form->ctas,
        .shared_bytes =
            shared_matrix_room(b_rows(form)) + (form->a_in_tmem ? 0 : shared_matrix_room(cta_rows(form))),
        .cta_group = form->ctas,
        .tmem_columns = (unsigned)align_up(form->n / n_parts(form), D_ALIGNMENT) + SLOTS * SLOT_COLUMNS,
        .output_registers = 1,
        .output_bytes = 4};
}

static void draw_addresses(struct slab *slab, const struct mma_form *form, struct random *random)
{
    static const enum mma_argument slotted[SLOTS] = {MMA_A, MMA_SPARSITY, MMA_SCALE_A, MMA_SCALE_B};
    uint32_t lane = uses_half_the_lanes(form) && one_in(random, 2) ? 16 << 16 : 0;
    bool d_is_first = one_in(random, 2);
    uint32_t first_slot = d_is_first ? slab->shape.tmem_columns - SLOTS * SLOT_COLUMNS : 0;
    slab->arguments[MMA_D] = lane + (d_is_first ? 0 : SLOTS * SLOT_COLUMNS);
    for (unsigned i = 0, turn = random_below(random, SLOTS); i < SLOTS; i++)
        slab->arguments[slotted[i]] = lane + first_slot + (i + turn) % SLOTS * SLOT_COLUMNS;
    slab->arguments[MMA_SPARSITY] += 4 * random_below(random, 2) + (form->variant == MMA_ODD_METADATA);
}

static struct choices draw_choices(struct random *random, const struct mma_form *form)
{
    bool always = form->variant == MMA_NARROW_TRANSPOSED;
    bool b_can = type_bits(form->b) > 8 || (type_bits(form->b) == 8 && form->n % (16 * form->ctas) == 0);
    bool shifts_columns = b_rows(form) > form->n;
    struct choices choices = {0};
    choices.a_transposed = always || (!form->a_in_tmem && type_bits(form->a) >= 8 && one_in(random, 2));
    choices.b_transposed = always || (b_can && !shifts_columns && one_in(random, 2));
    if (form->sparse && mma_sparse_groups(form) == 8 && form->variant != MMA_ODD_METADATA)
        choices.selector = random_below(random, 2);
    unsigned count = form->kind->scale_count;
    if (count) {
        choices.scale_a_byte = count * random_below(random, 4 / count);
        choices.scale_b_byte = count * random_below(random, 4 / count);
    }
    return choices;
}

static uint32_t instruction_descriptor(const struct mma_case *mma, const struct choices *choices)
{
    const struct mma_form *form = &mma->form;
    const struct mma_kind_row *kind = form->kind;
    uint32_t common = form->sparse << 2 | kind->codes[form->a_index] << 7 | kind->codes[form->b_index] << 10 |
                      mma->negates_a << 13 | mma->negates_b << 14 | choices->a_transposed << 15 |
                      choices->b_transposed << 16 | form->n / 8 << 17 | form->m / 16 << 24;
    if (kind->scale_count)
        return common | choices->scale_b_byte << 4 | (kind->scale == TYPE_UE8M0) << 23 |
               choices->scale_a_byte << 29;
    unsigned shift = mma->zero_columns.shift;
    uint32_t d_code = form->d == TYPE_F16 ? 0 : form->d == TYPE_F32 ? 1 : 2;
    uint32_t most_shift_code = (shift > 0) + (shift > 8) + (shift > 16);
    return common | choices->selector | mma->saturates << 3 | d_code << 4 | most_shift_code << 30;
}

static uint64_t zero_columns_descriptor(const struct mma_zero_columns *mask)
{
    uint64_t bits = (uint64_t)mask->enabled << 39 | (uint64_t)mask->skip << 40 | (uint64_t)mask->use << 48 |
                    (uint64_t)mask->shift << 56;
    for (unsigned i = 0; i < ARRAY_SIZE(mask->start_counts); i++)
        bits |= (uint64_t)mask->start_counts[i] << 8 * i | (uint64_t)mask->first_spans[i] << (32 + i);
    return bits;
}

/* Each CTA has its share of the rows, from row 0 of the same descriptor. */
static void put_in_shared(struct slab *slab, const struct mma_case *mma, enum mma_matrix which,
                          bool transposed, struct random *random)
{
    const struct mma_form *form = &mma->form;
    bool is_a = which == MATRIX_A;
    struct shared_matrix matrix = {.rows = is_a ? cta_rows(form) : b_rows(form),
                                   .depth = is_a ? form->kind->k : form->k,
                                   .bits = type_bits(is_a ? form->a : form->b),
                                   .mn_major = transposed};
    matrix.padded = matrix.bits < 8 && !mma_is_nibbled(form);
    enum matrix_style style = form->variant == MMA_BASE_OFFSET ? BASE_OFFSET
                              : form->variant == MMA_UNALIGNED ? UNALIGNED
                                                               : ALIGNED;
    shared_matrix_draw(&matrix, random, is_a ? shared_matrix_room(b_rows(form)) : 0, style);
    store_bytes(&slab->arguments[is_a ? MMA_A : MMA_B], shared_matrix_descriptor(&matrix), sizeof(uint64_t));
    for (unsigned row = 0; row < matrix.rows * form->ctas; row++) {
        uint8_t *shared = slab->shared + (size_t)(row / matrix.rows) * slab->shape.shared_bytes;
        for (unsigned k = 0; k < matrix.depth; k++)
            shared_matrix_put(&matrix, shared, row % matrix.rows, k, mma_element(mma, which, row, k));
    }
}

/* Every part of N has its own copy. An element that is padded in shared memory has a byte to itself here. */
static void put_a_in_tmem(struct slab *slab, const struct mma_case *mma)
{
    const struct mma_form *form = &mma->form;
    unsigned bits = 32 * SLOT_COLUMNS / form->kind->k, shift = bits == 8 && form->a == TYPE_E2M1 ? 2 : 0;
    for (unsigned m = 0; m < form->m; m++) {
        for (unsigned part = 0; part < n_parts(form); part++) {
            uint8_t *row = (uint8_t *)row_cells(slab, form, slab->arguments[MMA_A], m, part);
            for (unsigned k = 0; k < form->kind->k; k++)
                put_bits(row, k * bits, bits, mma_element(mma, MATRIX_A, m, k) << shift);
        }
    }
}

/* With 8 groups to a row, rows m and m + 8 share two lanes, half a cell in each. */
static void put_sparsity(struct slab *slab, const struct mma_case *mma, unsigned selector)
{
    const struct mma_form *form = &mma->form;
    unsigned groups = mma_sparse_groups(form);
    for (unsigned m = 0; m < form->m; m++) {
        for (unsigned i = 0; i < groups * n_parts(form); i++) {
            unsigned group = i % groups, holder = groups == 8 ? m / 16 * 16 + group / 4 * 8 + m % 8 : m;
            unsigned bit = groups == 8 ? 32 * selector + m / 8 % 2 * 16 + group % 4 * 4 : 4 * group;
            put_bits((uint8_t *)row_cells(slab, form, slab->arguments[MMA_SPARSITY], holder, i / groups), bit,
                     4, mma_element(mma, MATRIX_SPARSITY, m, group));
        }
    }
}

/* Every quarter of the lanes has the factors of all its CTA's rows, and of the columns of its part of N. */
static void put_scales(struct slab *slab, const struct mma_case *mma, enum mma_matrix which,
                       unsigned first_byte)
{
    const struct mma_form *form = &mma->form;
    bool is_a = which == MATRIX_SCALE_A;
    unsigned count = is_a ? cta_rows(form) : form->n / n_parts(form);
    uint32_t column = slab->arguments[is_a ? MMA_SCALE_A : MMA_SCALE_B];
    for (unsigned i = 0; i < 4 * form->ctas; i++) {
        unsigned cta = i / 4, quarter = i % 4, first = count * (is_a ? cta : quarter * n_parts(form) / 4);
        for (unsigned row = 0; row < count; row++) {
            uint8_t *cell = (uint8_t *)(slab_lane(slab, cta, 32 * quarter + row % 32) + column + row / 32);
            for (unsigned block = 0; block < form->kind->scale_count; block++)
                cell[first_byte + block] = (uint8_t)mma_element(mma, which, first + row, block);
        }
    }
}

static void put_d(struct slab *slab, const struct mma_case *mma)
{
    const struct mma_form *form = &mma->form;
    unsigned bits = form->variant == MMA_DIRTY_HALVES ? 16 : 32;
    for (unsigned m = 0; m < form->m; m++)
        for (unsigned n = 0; n < form->n; n++)
            put_bits((uint8_t *)d_cell(slab, form, m, n), 0, bits, mma_element(mma, MATRIX_D, m, n));
}

void mma_lay_out(struct slab *slab, const struct mma_case *mma, struct random *random)
{
    const struct mma_form *form = &mma->form;
    slab_fill_memories(slab, random);
    draw_addresses(slab, form, random);
    struct choices choices = draw_choices(random, form);
    if (form->a_in_tmem)
        put_a_in_tmem(slab, mma);
    else
        put_in_shared(slab, mma, MATRIX_A, choices.a_transposed, random);
    put_in_shared(slab, mma, MATRIX_B, choices.b_transposed, random);
    put_d(slab, mma);
    if (form->sparse)
        put_sparsity(slab, mma, choices.selector);
    if (form->kind->scale_count) {
        put_scales(slab, mma, MATRIX_SCALE_A, choices.scale_a_byte);
        put_scales(slab, mma, MATRIX_SCALE_B, choices.scale_b_byte);
    }
    slab->arguments[MMA_INSTRUCTION] = instruction_descriptor(mma, &choices);
    slab->arguments[MMA_ACCUMULATES] = mma->accumulates;
    store_bytes(&slab->arguments[MMA_ZERO_COLUMNS], zero_columns_descriptor(&mma->zero_columns),
                sizeof(uint64_t));
    for (unsigned i = 0; i < 4 * form->ctas; i++)
        *slab_register(slab, MMA_MASK_REGISTER + i) = mma->disabled_lanes[i];
}
