/* mma.sync and wmma.mma: from the registers of a warp to a tile, and back. */
#include "machine/units.h"

/* Where a lane's elements are in the tile, counted in elements. Outside Volta's shape the layouts are affine
 * in the lane's group of four and in its place there. */
struct spread {
    unsigned per_row, per_column;
    unsigned lanes[WARP_LANES];
};

static unsigned place_of(const struct spread *spread, struct fragment_cell cell)
{
    return cell.row * spread->per_row + cell.column * spread->per_column;
}

static void spread_lanes(struct spread *spread, const struct warp_mma_form *form, enum fragment fragment)
{
    const struct warp_mma_arithmetic *shape = &form->arithmetic;
    unsigned pitch = fragment < FRAGMENT_C
                         ? 8 * warp_mma_pitch(shape, fragment == FRAGMENT_B) / type_bits(shape->a)
                         : shape->n;
    spread->per_row = fragment == FRAGMENT_B ? 1 : pitch;
    spread->per_column = fragment == FRAGMENT_B ? pitch : 1;
    unsigned in_group = place_of(spread, fragment_cell(form, fragment, 1, 0));
    unsigned between_groups = place_of(spread, fragment_cell(form, fragment, 4, 0));
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        spread->lanes[lane] = lane / 4 * between_groups + lane % 4 * in_group;
    for (unsigned lane = 0; warp_mma_products(shape) > 1 && lane < WARP_LANES; lane++)
        spread->lanes[lane] = place_of(spread, fragment_cell(form, fragment, lane, 0));
}

static void gather_volta_lines(const struct warp_mma_op *mma, enum fragment fragment, uint8_t *lines)
{
    struct spread spread;
    spread_lanes(&spread, &mma->form, fragment);
    for (unsigned element = 0; element < 4; element++) {
        unsigned first = place_of(&spread, fragment_cell(&mma->form, fragment, 0, element));
        const struct row *row = warp_mma_rows(mma, fragment)[element / 2];
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            store_bytes(lines + 2 * (size_t)(first + spread.lanes[lane]),
                        row->lane[lane] >> 16 * (element % 2), 2);
    }
}

/* A group of four lanes has four words that follow one another in a line. */
static void gather_lines(const struct warp_mma_op *mma, enum fragment fragment, uint8_t *lines)
{
    const struct warp_mma_arithmetic *shape = &mma->form.arithmetic;
    bool is_b = fragment == FRAGMENT_B;
    size_t pitch = warp_mma_pitch(shape, is_b);
    if (warp_mma_line_bytes(shape, is_b) < pitch)
        memset(lines, 0, (is_b ? shape->n : shape->m) * pitch);
    const struct row *const *rows = warp_mma_rows(mma, fragment);
    for (unsigned i = 0, count = fragment_distinct_registers(&mma->form, fragment); i < count; i++) {
        struct fragment_cell first =
            fragment_cell(&mma->form, fragment, 0, i * elements_per_register(shape->a));
        uint8_t *to = lines + (is_b ? first.column : first.row) * pitch +
                      (is_b ? first.row : first.column) * type_bits(shape->a) / 8;
        for (const uint64_t *from = rows[i]->lane; from < rows[i]->lane + WARP_LANES;
             from += 4, to += pitch) {
            if (shape->a == TYPE_F64)
                memcpy(to, from, 4 * sizeof *from);
            else
                memcpy(
                    to,
                    (uint32_t[]){(uint32_t)from[0], (uint32_t)from[1], (uint32_t)from[2], (uint32_t)from[3]},
                    4 * sizeof(uint32_t));
        }
    }
}

/* The zeros that fill a short row of A multiply those that fill B. */
static void gather_b_index(const struct warp_mma_op *mma, uint8_t *index)
{
    enum { FIRST_TWO = 0x4 };
    const struct row *metadata = mma->values[WARP_MMA_METADATA];
    unsigned bytes = type_bytes(mma->form.arithmetic.a);
    unsigned groups = sparse_groups(bytes) * warp_mma_line_bytes(&mma->form.arithmetic, false) / MMA_K_BYTES;
    for (unsigned row = 0; row < FRAGMENT_ROWS; row++) {
        for (unsigned group = 0; group < sparse_groups(bytes); group++) {
            struct metadata_nibble where = warp_mma_metadata_nibble(&mma->form, row, group % groups);
            index = place_sparse_group(
                index, group,
                group < groups ? metadata->lane[where.lane] >> 4 * where.nibble & 15 : FIRST_TWO, bytes);
        }
    }
}

static void gather_c(const struct warp_mma_op *mma, const struct spread *spread, struct warp_mma_tile *tile)
{
    enum type type = mma->form.arithmetic.c;
    unsigned each = elements_per_register(type), count = each * fragment_registers(&mma->form, FRAGMENT_C);
    const struct row *const *rows = warp_mma_rows(mma, FRAGMENT_C);
    for (unsigned element = 0; element < count; element++) {
        unsigned first = place_of(spread, fragment_cell(&mma->form, FRAGMENT_C, 0, element));
        const uint64_t *from = rows[element / each]->lane;
        unsigned shift = 16 * (element % each);
        uint32_t mask = (uint32_t)low_mask(type_bits(type));
        for (unsigned lane = 0; type == TYPE_F64 && lane < WARP_LANES; lane++)
            tile->d.doubles[first + spread->lanes[lane]] = from[lane];
        for (unsigned lane = 0; type != TYPE_F64 && lane < WARP_LANES; lane++)
            tile->d.words[first + spread->lanes[lane]] = (uint32_t)from[lane] >> shift & mask;
    }
}

static void scatter_d(const struct warp_mma_op *mma, const struct spread *spread,
                      const struct warp_mma_tile *tile)
{
    enum type type = mma->form.arithmetic.d;
    unsigned each = elements_per_register(type), count = each * fragment_registers(&mma->form, FRAGMENT_D);
    for (unsigned element = 0; element < count; element++) {
        if (!mma->results[element / each])
            continue;
        unsigned first = place_of(spread, fragment_cell(&mma->form, FRAGMENT_D, 0, element));
        uint64_t *to = mma->results[element / each]->lane;
        for (unsigned lane = 0; type == TYPE_F64 && lane < WARP_LANES; lane++)
            to[lane] = tile->d.doubles[first + spread->lanes[lane]];
        for (unsigned lane = 0; type != TYPE_F64 && element % each == 0 && lane < WARP_LANES; lane++)
            to[lane] = tile->d.words[first + spread->lanes[lane]];
        for (unsigned lane = 0; element % each && lane < WARP_LANES; lane++)
            to[lane] |= tile->d.words[first + spread->lanes[lane]] << 16;
    }
}

tcemu_status execute_warp_mma(struct warp *warp, struct op *op)
{
    const struct warp_mma_op *mma = &op->warp_mma;
    const struct warp_mma_arithmetic *arithmetic = &mma->form.arithmetic;
    struct warp_mma_tile tile;
    struct spread spread;
    for (enum fragment fragment = FRAGMENT_A; fragment <= FRAGMENT_B; fragment++)
        (warp_mma_products(arithmetic) > 1 ? gather_volta_lines : gather_lines)(
            mma, fragment, fragment == FRAGMENT_A ? tile.a : tile.b);
    if (arithmetic->sparse)
        gather_b_index(mma, tile.b_index);
    spread_lanes(&spread, &mma->form, FRAGMENT_C);
    gather_c(mma, &spread, &tile);
    warp_mma_compute(warp->cta->cluster->shape->arch, arithmetic, &tile);
    if (arithmetic->c != arithmetic->d)
        spread_lanes(&spread, &mma->form, FRAGMENT_D);
    scatter_d(mma, &spread, &tile);
    return TCEMU_OK;
}
