/* tcgen05.mma and tcgen05.commit. Each quarter of the lanes multiplies its own rows of A, with its own copy
 * of the scales, by its part of B. */
#include <inttypes.h>

#include "desc/idesc.h"
#include "desc/zero_columns.h"
#include "machine/tmem.h"

/* The scale operands of CUTLASS carry a byte's index in their top bits. */
#define SCALE_ADDRESS_MASK UINT32_C(0x3fffffff)

struct mma {
    struct warp *warp;
    const struct op *op;
    const struct tcgen05_op *given;
    struct idesc idesc;
    struct tmem_layout layout;
    unsigned first_lane; /* within each quarter */
    unsigned width;      /* the columns of D in each lane */
    unsigned element_bytes, b_bytes;
    struct mma_buffers *buffers;
    const uint8_t *b; /* column 0, in the buffers */
};

static unsigned padded_bits(const struct mma *mma, enum type type)
{
    return type_bits(type) < 8 && !mma_is_packed(mma->given->form.kind) ? type_bits(type) : 0;
}

static struct shared_operand describe_operand(const struct mma *mma, bool is_b, unsigned rank, unsigned mn)
{
    enum type type = is_b ? mma->idesc.arithmetic.b : mma->idesc.arithmetic.a;
    return (struct shared_operand){.name = is_b ? "B" : "A",
                                   .descriptor = is_b ? mma->given->b_descriptor : mma->given->a_descriptor,
                                   .rank = rank,
                                   .transposed = is_b ? mma->idesc.transpose_b : mma->idesc.transpose_a,
                                   .mn = mn,
                                   .k_bytes = is_b ? mma->b_bytes : MMA_K_BYTES,
                                   .element_bytes = mma->element_bytes,
                                   .type = type,
                                   .padded_bits = padded_bits(mma, type)};
}

/* Each CTA of a pair has half of the columns. */
static tcemu_status fetch_b(struct mma *mma, uint32_t ranks)
{
    uint64_t zeros = mma->given->zero_columns;
    unsigned shift = zero_columns_shift(zeros), columns = mma->idesc.n / count_bits(ranks) + shift;
    uint8_t *to = mma->buffers->b, *first = to + (size_t)shift * mma->b_bytes;
    if (mma->idesc.transpose_b)
        columns = (unsigned)align_up(columns, CHUNK_BYTES / mma->element_bytes);
    FOR_EACH_BIT (rank, ranks) {
        struct shared_operand b = describe_operand(mma, true, rank, columns);
        if (fetch_operand(mma->warp, mma->op, &b, to) != TCEMU_OK)
            return TCEMU_FAULT;
        to += (size_t)columns * mma->b_bytes;
    }
    for (unsigned n = 0; zeros && n < mma->idesc.n; n++)
        if (zero_columns_mask(zeros, n / mma->width, n % mma->width))
            memset(first + (size_t)n * mma->b_bytes, 0, mma->b_bytes);
    mma->b = first;
    return TCEMU_OK;
}

/* One quarter of one CTA. */
struct slice {
    const struct mma *mma;
    unsigned rank, quarter;
    unsigned first_row; /* in the buffers */
    uint32_t lanes;
};

static struct slice slice_of(const struct mma *mma, unsigned rank, unsigned quarter)
{
    unsigned rows = mma->layout.quarter_rows;
    return (struct slice){mma, rank, quarter, quarter * rows, (uint32_t)low_mask(rows) << mma->first_lane};
}

static const uint32_t *read_cells(const struct slice *slice, enum tmem_operand operand, uint32_t lanes,
                                  unsigned column, unsigned columns)
{
    return tmem_at(
        slice->mma->warp, slice->mma->op,
        (struct tmem_span){operand, slice->rank, slice->quarter, lanes, column, columns, ACCESS_READ});
}

static bool gather_a(const struct slice *slice)
{
    const struct mma *mma = slice->mma;
    const uint32_t *cells =
        read_cells(slice, TMEM_A, slice->lanes, tmem_decode(mma->given->a).column, TMEM_A_COLUMNS);
    unsigned bits = padded_bits(mma, mma->idesc.arithmetic.a);
    for (size_t i = 0; cells && i < mma->layout.quarter_rows; i++) {
        uint8_t *row = mma->buffers->a[slice->first_row + i];
        memcpy(row, cells + (mma->first_lane + i) * TMEM_COLUMNS, MMA_K_BYTES);
        for (unsigned k = 0; bits && k < MMA_K_BYTES; k++)
            row[k] = (uint8_t)(row[k] >> tmem_element_shift(bits) & low_mask(bits));
    }
    return cells;
}

static bool gather_metadata(const struct slice *slice)
{
    const struct mma *mma = slice->mma;
    unsigned groups = sparse_groups(mma->element_bytes);
    const uint32_t *cells =
        read_cells(slice, TMEM_METADATA, slice->lanes,
                   tmem_decode(mma->given->metadata).column + mma->idesc.selector, groups / 8);
    uint8_t *index = &mma->buffers->b_index[slice->first_row * MMA_K_BYTES / mma->element_bytes];
    uint32_t nibbles = 0;
    size_t row = slice->first_row;
    FOR_EACH_LANE (lane, cells ? slice->lanes : 0) {
        /* Past the end of a matrix, TMA gives zeros for both data and metadata. */
        bool matters = memcmp(mma->buffers->a[row++], (uint8_t[MMA_K_BYTES]){0}, MMA_K_BYTES) != 0;
        for (unsigned group = 0; group < groups; group++) {
            struct tmem_nibble where = tmem_metadata_nibble(mma->given->form.kind, lane, group);
            uint32_t cell = cells[where.cell.lane * TMEM_COLUMNS + where.cell.column];
            index = place_sparse_group(index, group, cell >> where.first_bit & 15, mma->element_bytes);
            nibbles |= (uint32_t)matters << (cell >> where.first_bit & 15);
        }
    }
    check_sparse_groups(mma->warp, mma->op, nibbles, mma->element_bytes);
    return cells;
}

/* The factors of rows or columns `first` to `first + count - 1`, where `first` is a multiple of 32. */
static bool gather_scales(const struct slice *slice, enum tmem_operand operand, uint32_t address, unsigned id,
                          unsigned first, unsigned count, uint8_t (*to)[MMA_MAX_SCALES])
{
    const uint32_t *cells = read_cells(slice, operand, (uint32_t)low_mask(count),
                                       tmem_decode(address).column + tmem_scale_cell(0, first).column,
                                       (unsigned)divide_up(count, QUARTER_LANES));
    for (unsigned i = 0; cells && i < count; i++) {
        struct tmem_cell cell = tmem_scale_cell(0, i);
        uint64_t factors = cells[cell.lane * TMEM_COLUMNS + cell.column] >> 8 * id;
        store_bytes(to[i], factors & low_mask(8 * slice->mma->given->form.scale_count), MMA_MAX_SCALES);
    }
    return cells;
}

static bool gather_operands(const struct slice *slice)
{
    const struct mma *mma = slice->mma;
    const struct tcgen05_op *given = mma->given;
    if ((given->form.a_in_tmem && !gather_a(slice)) || (given->form.sparse && !gather_metadata(slice)))
        return false;
    return !given->form.scale_count ||
           (gather_scales(slice, TMEM_A_SCALES, given->a_scales, mma->idesc.a_scale_id,
                          tmem_first_row(&mma->layout, slice->quarter), QUARTER_LANES,
                          &mma->buffers->a_scales[slice->first_row]) &&
            gather_scales(slice, TMEM_B_SCALES, given->b_scales, mma->idesc.b_scale_id, 0, mma->width,
                          mma->buffers->b_scales[slice->quarter]));
}

static uint32_t enabled_lanes(const struct slice *slice)
{
    const struct tcgen05_op *given = slice->mma->given;
    return slice->lanes &
           ~given->disabled_lanes[(given->form.paired ? slice->rank % 2 * QUARTERS : 0) + slice->quarter];
}

static uint32_t *buffered_row(const struct slice *slice, unsigned lane)
{
    const struct mma *mma = slice->mma;
    return &mma->buffers->d[(size_t)(slice->first_row + lane - mma->first_lane) * mma->width];
}

/* NULL after a finding. */
static uint32_t *cells_of_d(const struct slice *slice)
{
    const struct mma *mma = slice->mma;
    return tmem_at(mma->warp, mma->op,
                   (struct tmem_span){TMEM_D, slice->rank, slice->quarter, enabled_lanes(slice),
                                      tmem_decode(mma->given->d).column, mma->width,
                                      mma->given->accumulate ? ACCESS_UPDATE : ACCESS_WRITE});
}

static void gather_d(const struct slice *slice, const uint32_t *cells)
{
    const struct mma *mma = slice->mma;
    FOR_EACH_LANE (lane, mma->given->accumulate ? slice->lanes : 0) {
        uint32_t *row = memcpy(buffered_row(slice, lane), cells + (size_t)lane * TMEM_COLUMNS,
                               mma->width * sizeof *cells);
        for (unsigned n = 0; mma->idesc.arithmetic.d == TYPE_F16 && n < mma->width; n++)
            row[n] &= 0xffff;
    }
}

static void scatter_d(const struct slice *slice, uint32_t *cells)
{
    FOR_EACH_LANE (lane, enabled_lanes(slice))
        memcpy(cells + (size_t)lane * TMEM_COLUMNS, buffered_row(slice, lane),
               slice->mma->width * sizeof *cells);
}

static bool multiply_alike(const struct mma *mma, unsigned quarter, unsigned other)
{
    return tmem_part(&mma->layout, quarter) == tmem_part(&mma->layout, other) &&
           (!mma->given->form.scale_count ||
            memcmp(mma->buffers->b_scales[quarter], mma->buffers->b_scales[other],
                   (size_t)mma->width * MMA_MAX_SCALES) == 0);
}

/* Quarters with the same B go through the arithmetic together, so that it is decoded once. */
static void compute(const struct mma *mma, uint32_t *d, size_t pitch)
{
    struct mma_buffers *buffers = mma->buffers;
    for (unsigned first = 0, end = 0; first < QUARTERS; first = end) {
        while (end < QUARTERS && multiply_alike(mma, first, end))
            end++;
        size_t row = (size_t)first * mma->layout.quarter_rows;
        warp_multiply(mma->warp, mma->op, &mma->idesc.arithmetic,
                      &(struct mma_tile){
                          .m = (end - first) * mma->layout.quarter_rows,
                          .n = mma->width,
                          .a = buffers->a[row],
                          .b = mma->b + (size_t)tmem_part(&mma->layout, first) * mma->width * mma->b_bytes,
                          .b_index = mma->idesc.sparse
                                         ? &buffers->b_index[row * MMA_K_BYTES / mma->element_bytes]
                                         : NULL,
                          .d = d + row * pitch,
                          .d_gap = pitch - mma->width,
                          .accumulate = mma->given->accumulate,
                          .a_scales = buffers->a_scales[row],
                          .b_scales = buffers->b_scales[first][0]});
    }
}

static tcemu_status multiply_in(const struct mma *mma, unsigned rank)
{
    struct mma_buffers *buffers = mma->buffers;
    unsigned rows = mma->layout.rows;
    if (!mma->given->form.a_in_tmem) {
        struct shared_operand a = describe_operand(mma, false, rank, rows);
        if (fetch_operand(mma->warp, mma->op, &a, (uint8_t *)buffers->a) != TCEMU_OK)
            return TCEMU_FAULT;
        for (size_t part = 1; part < mma->layout.parts; part++)
            memcpy(buffers->a + part * rows, buffers->a, rows * sizeof *buffers->a);
    }
    struct slice slices[QUARTERS];
    uint32_t *d[QUARTERS];
    bool is_in_place = mma->idesc.arithmetic.d != TYPE_F16;
    for (unsigned quarter = 0; quarter < QUARTERS; quarter++) {
        slices[quarter] = slice_of(mma, rank, quarter);
        d[quarter] = gather_operands(&slices[quarter]) ? cells_of_d(&slices[quarter]) : NULL;
        if (!d[quarter])
            return TCEMU_FAULT;
        is_in_place &= enabled_lanes(&slices[quarter]) == ALL_LANES;
    }
    if (is_in_place) {
        compute(mma, d[0], TMEM_COLUMNS);
    } else {
        for (unsigned quarter = 0; quarter < QUARTERS; quarter++)
            gather_d(&slices[quarter], d[quarter]);
        compute(mma, buffers->d, mma->width);
        for (unsigned quarter = 0; quarter < QUARTERS; quarter++)
            scatter_d(&slices[quarter], d[quarter]);
    }
    return mma->given->form.shift_a ? tmem_shift(mma->warp, mma->op, rank, tmem_decode(mma->given->a).column)
                                    : TCEMU_OK;
}

static tcemu_status check_descriptors(struct warp *warp, const struct op *op, unsigned m)
{
    const struct tcgen05_op *given = &op->tcgen05;
    struct text problem = {0};
    tcemu_status status = TCEMU_OK;
    if (!idesc_is_legal(&given->form, given->idesc, &problem)) {
        status =
            warp_report(warp, op->lanes, FINDING_INVALID_DESCRIPTOR, op->place,
                        "in the instruction descriptor, 0x%08x, %s", given->idesc, text_string(&problem));
        text_free(&problem);
        format_put_fields(&problem, &idesc_formats[given->form.kind], &given->idesc);
        report_note(&warp->cta->cluster->findings, NULL, "it decodes as %s", text_string(&problem));
    } else if (!zero_columns_are_legal(given->zero_columns, m, &problem)) {
        status = warp_report(warp, op->lanes, FINDING_INVALID_DESCRIPTOR, op->place,
                             "in the zero-column mask, 0x%016" PRIx64 ", %s", given->zero_columns,
                             text_string(&problem));
    }
    text_free(&problem);
    return status;
}

static tcemu_status check_lanes(const struct mma *mma)
{
    const struct tcgen05_op *given = mma->given;
    bool halved = mma->layout.quarter_rows < QUARTER_LANES, scaled = given->form.scale_count;
    const struct {
        enum tmem_operand operand;
        bool is_used;
        uint32_t address;
        unsigned lane;
    } operands[] = {
        {TMEM_D, true, given->d, mma->first_lane},
        {TMEM_A, given->form.a_in_tmem, given->a, mma->first_lane},
        {TMEM_METADATA, given->form.sparse, given->metadata, mma->first_lane},
        {TMEM_A_SCALES, scaled, given->a_scales & SCALE_ADDRESS_MASK, 0},
        {TMEM_B_SCALES, scaled, given->b_scales & SCALE_ADDRESS_MASK, 0},
    };
    for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
        if (operands[i].is_used && tmem_decode(operands[i].address).lane != operands[i].lane)
            return warp_report(mma->warp, mma->op->lanes, FINDING_TMEM_LANE, mma->op->place,
                               "the address of %s, 0x%x, has lane %u; with M = %u (layout %c) it must be %s",
                               tmem_operand_names[operands[i].operand], operands[i].address,
                               tmem_decode(operands[i].address).lane, mma->idesc.m, mma->layout.letter,
                               !halved ? "0"
                               : i     ? "that of D"
                                       : "0 or 16");
    return TCEMU_OK;
}

/* A collector buffer only permits caching, so what a stale one gives is not known. */
static void check_collector(const struct mma *mma)
{
    const struct tcgen05_op *given = mma->given;
    bool is_b = given->form.weight_stationary;
    struct collected *buffer = &mma->warp->cta->collectors[is_b][given->collector];
    uint64_t operand = is_b ? given->b_descriptor : given->form.a_in_tmem ? given->a : given->a_descriptor;
    if (given->collector_use >= COLLECTOR_USE && (!buffer->is_filled || buffer->operand != operand))
        warp_assume(mma->warp, mma->op,
                    "an operand is read afresh if its collector buffer was not filled with it");
    else if (given->collector_use >= COLLECTOR_USE &&
             zero_columns_shift(given->zero_columns) > mma->idesc.max_shift)
        warp_assume(
            mma->warp, mma->op,
            "B is read afresh if its column shift is more than the instruction descriptor's max_shift");
    *buffer = (struct collected){
        given->collector_use == COLLECTOR_FILL || given->collector_use == COLLECTOR_USE, operand};
}

static tcemu_status check_standing(const struct mma *mma)
{
    const struct tcgen05_form *form = &mma->given->form;
    if (form->sparse && mma->idesc.selector > 1)
        return warp_report(mma->warp, mma->op->lanes, FINDING_NOT_MODELLED, mma->op->place,
                           "sparsity selector %u is not modelled: no source says where its metadata is",
                           mma->idesc.selector);
    if (form->sparse && tmem_decode(mma->given->metadata).column % 2 != 0)
        warp_assume(mma->warp, mma->op, "the sparsity metadata may start in an odd column");
    if ((mma->idesc.transpose_a && padded_bits(mma, mma->idesc.arithmetic.a)) ||
        (mma->idesc.transpose_b && padded_bits(mma, mma->idesc.arithmetic.b)))
        warp_assume(mma->warp, mma->op, "an MN-major operand of 4 or 6 bits is padded along M or N");
    unsigned a = tmem_decode(mma->given->a).column, d = tmem_decode(mma->given->d).column;
    uint64_t reserved = mma->given->zero_columns;
    format_clear_fields(&zero_columns_format, &reserved);
    check_collector(mma);
    if (reserved)
        warp_assume(mma->warp, mma->op, "reserved bits of a zero-column mask are ignored");
    if (form->a_in_tmem && a < d + mma->width && d < a + TMEM_A_COLUMNS)
        warp_assume(mma->warp, mma->op, "an A that overlaps D is read before D is written");
    if (mma->layout.letter == 'C')
        warp_assume(mma->warp, mma->op, "each block of a sparse pair with M = 128 has the layout of M = 64");
    if (form->paired && mma->warp->cta->rank % 2 != 0)
        warp_assume(mma->warp, mma->op,
                    "an MMA issued by the odd block of a pair works as one by the even block");
    return TCEMU_OK;
}

tcemu_status execute_tcgen05_mma(struct warp *warp, struct op *op)
{
    const struct tcgen05_op *given = &op->tcgen05;
    struct mma mma = {warp,
                      op,
                      given,
                      idesc_decode(&given->form, given->idesc),
                      .element_bytes = mma_element_bytes(given->form.kind),
                      .b_bytes = MMA_K_BYTES << given->form.sparse};
    uint32_t ranks = 0;
    if (cta_group_ranks(warp, op, given->form.paired, &ranks) != TCEMU_OK ||
        check_descriptors(warp, op, mma.idesc.m) != TCEMU_OK)
        return TCEMU_FAULT;
    mma.layout = tmem_layout_of(&given->form, mma.idesc.m);
    mma.width = mma.idesc.n / mma.layout.parts;
    mma.first_lane = tmem_decode(given->d).lane & (QUARTER_LANES - mma.layout.quarter_rows);
    mma.buffers = cluster_mma_buffers(warp->cta->cluster);
    tcemu_status status = mma.buffers ? check_lanes(&mma) : TCEMU_FAULT;
    if (status == TCEMU_OK)
        status = check_standing(&mma);
    if (status == TCEMU_OK)
        status = fetch_b(&mma, ranks);
    for (unsigned i = 0; i < count_bits(op->lanes); i++)
        FOR_EACH_BIT (rank, ranks)
            if (status == TCEMU_OK)
                status = multiply_in(&mma, rank);
    return status;
}

/* All that it would wait for is done already. */
tcemu_status execute_tcgen05_commit(struct warp *warp, struct op *op)
{
    const struct commit_op *commit = &op->commit;
    uint32_t ranks = 0;
    tcemu_status status = cta_group_ranks(warp, op, commit->paired, &ranks);
    if (status == TCEMU_OK)
        status = copy_destinations(warp, op, SPACE_CLUSTER, commit->mbarrier, commit->multicast, &ranks);
    for (unsigned i = 0; i < count_bits(op->lanes); i++)
        FOR_EACH_BIT (rank, ranks)
            if (status == TCEMU_OK)
                status = mbarrier_signal(warp, op, shared_address(rank, shared_offset(commit->mbarrier)));
    return status;
}
