#include "debug/product.h"

#include "desc/idesc.h"
#include "desc/zero_columns.h"

const char *const matrix_role_names[MATRIX_ROLES] = {"A", "B", "SFA", "SFB", "D"};

static void describe_matrices(struct product *product, const struct mma_arithmetic *types, bool sparse)
{
    unsigned k = 8 * MMA_K_BYTES / product->slot_bits, m = product->m, n = product->n;
    struct product_matrix *matrices = product->matrices;
    matrices[MATRIX_A] = (struct product_matrix){types->a, m, .columns = k};
    matrices[MATRIX_B] = (struct product_matrix){types->b, n, k << sparse, .has_descriptor = true};
    matrices[MATRIX_D] = (struct product_matrix){types->d, m, .columns = n};
    if (types->scale_count) {
        matrices[MATRIX_A_SCALES] = (struct product_matrix){types->scale, m, .columns = types->scale_count};
        matrices[MATRIX_B_SCALES] = (struct product_matrix){types->scale, n, .columns = types->scale_count};
    }
}

static void describe_wgmma(const struct replay *replay, const struct warp *warp, struct product *product)
{
    const struct wgmma_op *mma = &product->op.wgmma;
    struct product_matrix *a = &product->matrices[MATRIX_A], *b = &product->matrices[MATRIX_B];
    product->m = WGMMA_M;
    product->n = mma->form.n;
    product->accumulates = mma->accumulate;
    product->slot_bits = type_bits(mma->form.arithmetic.a);
    product->warp = warp->index % WARPGROUP_WARPS;
    product->warp_bytes = replay->trace->register_count * sizeof(struct row);
    describe_matrices(product, &mma->form.arithmetic, mma->form.sparse);
    a->has_descriptor = !mma->form.a_in_registers;
    a->descriptor = mma->a_descriptor;
    b->descriptor = mma->b_descriptor;
    a->transposed = mma->form.transpose_a;
    b->transposed = mma->form.transpose_b;
    for (unsigned i = 0; i < A_FRAGMENT_REGISTERS; i++)
        product->a_registers[i] = register_spot(replay, mma->a[i], 0);
    for (unsigned i = 0; i < wgmma_d_registers(&mma->form); i++)
        product->d_registers[i] = register_spot(replay, mma->d[i], 0);
}

static bool describe_tcgen05(struct product *product)
{
    const struct tcgen05_op *mma = &product->op.tcgen05;
    struct product_matrix *matrices = product->matrices;
    struct text problem = {0};
    bool is_legal = idesc_is_legal(&mma->form, mma->idesc, &problem);
    text_free(&problem);
    if (!is_legal) {
        matrices[MATRIX_A] =
            (struct product_matrix){.has_descriptor = !mma->form.a_in_tmem, .descriptor = mma->a_descriptor};
        matrices[MATRIX_B] = (struct product_matrix){.has_descriptor = true, .descriptor = mma->b_descriptor};
        return false;
    }
    struct idesc idesc = idesc_decode(&mma->form, mma->idesc);
    product->first_rank &= ~(unsigned)mma->form.paired;
    product->ctas <<= mma->form.paired;
    product->m = idesc.m;
    product->n = idesc.n;
    product->accumulates = mma->accumulate;
    product->slot_bits = mma_is_packed(mma->form.kind) ? 4 : 8 * mma_element_bytes(mma->form.kind);
    product->layout = tmem_layout_of(&mma->form, idesc.m);
    describe_matrices(product, &idesc.arithmetic, mma->form.sparse);
    const uint32_t addresses[MATRIX_ROLES] = {mma->a, 0, mma->a_scales, mma->b_scales, mma->d};
    for (enum matrix_role role = 0; role < MATRIX_ROLES; role++)
        matrices[role].start = tmem_decode(addresses[role]);
    matrices[MATRIX_A].has_descriptor = !mma->form.a_in_tmem;
    matrices[MATRIX_A].descriptor = mma->a_descriptor;
    matrices[MATRIX_B].descriptor = mma->b_descriptor;
    matrices[MATRIX_A].transposed = idesc.transpose_a;
    matrices[MATRIX_B].transposed = idesc.transpose_b;
    matrices[MATRIX_A_SCALES].first_byte = idesc.a_scale_id;
    matrices[MATRIX_B_SCALES].first_byte = idesc.b_scale_id;
    return true;
}

static void describe_copy(struct product *product)
{
    const struct tmem_copy_op *copy = &product->op.tmem_copy;
    const struct tmem_copy_info *shape = &tmem_copy_shapes[copy->shape];
    product->m = shape->rows;
    product->slot_bits = 8;
    product->matrices[MATRIX_A] = (struct product_matrix){
        TYPE_B8, shape->rows, shape->row_bytes, .has_descriptor = true, .descriptor = copy->descriptor};
}

bool product_of(const struct replay *replay, const struct warp *warp, const struct op *op,
                struct product *product)
{
    *product = (struct product){*op, replay->trace->arch, warp->cta->rank, .ctas = 1};
    if (op->kind == OP_WGMMA)
        describe_wgmma(replay, warp, product);
    else if (op->kind == OP_TMEM_COPY)
        describe_copy(product);
    return op->kind != OP_TCGEN05_MMA || describe_tcgen05(product);
}

/* Each CTA of a pair has half of the rows. */
static struct spot in_shared(const struct product *product, enum matrix_role role, unsigned row, unsigned k)
{
    const struct product_matrix *matrix = &product->matrices[role];
    struct matrix_layout layout = matrix_decode(product->arch, matrix->descriptor);
    unsigned rows = matrix->rows / product->ctas, rank = product->first_rank + row / rows, mn = row % rows;
    if (role == MATRIX_B && product->op.kind == OP_TCGEN05_MMA) {
        uint64_t zeros = product->op.tcgen05.zero_columns;
        unsigned width = product->n / product->layout.parts;
        if (zeros && zero_columns_mask(zeros, row / width, row % width))
            return (struct spot){0};
        mn += zero_columns_shift(zeros);
    }
    unsigned along = matrix->transposed ? mn : k, per_chunk = 8 * CHUNK_BYTES / product->slot_bits;
    uint32_t chunk = operand_offset(&layout, matrix->transposed, matrix->transposed ? k : mn,
                                    along / per_chunk * CHUNK_BYTES);
    return spot_after(memory_spot(SPACE_CLUSTER, shared_address(rank, chunk)),
                      along % per_chunk * type_bits(matrix->type));
}

static struct spot in_registers(const struct product *product, enum matrix_role role, unsigned m,
                                unsigned column)
{
    unsigned bits = type_bits(product->matrices[role].type), row = m % FRAGMENT_ROWS;
    struct fragment_holder holder =
        role == MATRIX_A ? a_fragment_holder(row, column * bits / 32) : d_fragment_holder(row, column);
    struct spot spot = role == MATRIX_A ? product->a_registers[holder.index]
                                        : product->d_registers[holder.index * bits / 32];
    spot.address += ((uint64_t)m / FRAGMENT_ROWS - product->warp) * product->warp_bytes;
    return spot_after(spot, 64 * holder.lane + column * bits % 32);
}

static struct spot in_tmem(const struct product *product, enum matrix_role role, unsigned m, unsigned n,
                           unsigned k)
{
    const struct product_matrix *matrix = &product->matrices[role];
    const struct tmem_layout *layout = &product->layout;
    unsigned width = product->n / layout->parts, rank = product->first_rank + m / layout->rows;
    unsigned index = n / width * layout->rows + m % layout->rows, quarter = index / layout->quarter_rows;
    struct tmem_cell cell = {
        QUARTER_LANES * quarter + matrix->start.lane % QUARTER_LANES + index % layout->quarter_rows, 0};
    unsigned bit = role == MATRIX_D ? 0 : 8 * (matrix->first_byte + k);
    if (role == MATRIX_D)
        cell.column = n % width;
    else if (role == MATRIX_A)
        bit = k * product->slot_bits +
              (product->slot_bits == 8 ? tmem_element_shift(type_bits(matrix->type)) : 0);
    else
        cell = tmem_scale_cell(quarter, role == MATRIX_A_SCALES ? m % layout->rows : n % width);
    return spot_after(tmem_spot(rank, cell.lane, matrix->start.column + cell.column + bit / 32), bit % 32);
}

struct spot product_spot(const struct product *product, enum matrix_role role, unsigned m, unsigned n,
                         unsigned k)
{
    if (product->matrices[role].has_descriptor)
        return in_shared(product, role, role == MATRIX_A ? m : n, k);
    if (product->op.kind == OP_WGMMA)
        return in_registers(product, role, m, role == MATRIX_A ? k : n);
    return in_tmem(product, role, m, n, k);
}

struct spot product_element(const struct product *product, enum matrix_role role, unsigned row,
                            unsigned column)
{
    bool is_of_b = role == MATRIX_B || role == MATRIX_B_SCALES;
    return product_spot(product, role, is_of_b ? 0 : row,
                        is_of_b            ? row
                        : role == MATRIX_D ? column
                                           : 0,
                        column);
}

static bool registers_hold(const struct product *product, struct spot spot, unsigned *m, unsigned *n)
{
    unsigned bytes = type_bytes(product->matrices[MATRIX_D].type), per_register = 4 / bytes;
    for (unsigned i = 0; i < product->n / 2 / per_register; i++) {
        uint64_t offset = spot.address - product->d_registers[i].address;
        if (product->d_registers[i].store != spot.store || offset >= sizeof(struct row))
            continue;
        struct fragment_cell cell =
            d_fragment_cell((unsigned)offset / 8, i * per_register + (unsigned)offset % 4 / bytes);
        *m = product->warp * FRAGMENT_ROWS + cell.row;
        *n = cell.column;
        return true;
    }
    return false;
}

static bool tmem_holds(const struct product *product, struct spot spot, unsigned *m, unsigned *n)
{
    const struct tmem_layout *layout = &product->layout;
    const struct tmem_cell *start = &product->matrices[MATRIX_D].start;
    unsigned cell = (unsigned)(spot.address / sizeof(uint32_t)), lane = cell / TMEM_COLUMNS % TMEM_LANES;
    unsigned cta = cell / TMEM_COLUMNS / TMEM_LANES - product->first_rank, quarter = lane / QUARTER_LANES;
    unsigned width = product->n / layout->parts, column = cell % TMEM_COLUMNS - start->column;
    unsigned row = lane % QUARTER_LANES - start->lane % QUARTER_LANES;
    *m = cta * layout->rows + tmem_first_row(layout, quarter) + row;
    *n = tmem_part(layout, quarter) * width + column;
    return spot.store == STORE_TMEM && cta < product->ctas && column < width && row < layout->quarter_rows &&
           !(product->op.tcgen05.disabled_lanes[QUARTERS * cta + quarter] >> lane % QUARTER_LANES & 1);
}

bool product_writes(const struct product *product, struct spot spot, unsigned *m, unsigned *n)
{
    return (product->op.kind == OP_WGMMA ? registers_hold : tmem_holds)(product, spot, m, n);
}
