#include "num/mma_paths.h"

bool mma_supports(const struct mma_arithmetic *arithmetic)
{
    return dot_rule_for(arithmetic) != NULL;
}

/* Collects the elements of column `n` of B that row `m` of A multiplies. */
static void gather_column(const struct mma_tile *tile, size_t size, unsigned m, unsigned n, uint8_t *column)
{
    size_t stored = MMA_K_BYTES / size, depth = tile->b_index ? 2 * stored : stored;
    for (size_t i = 0; i < stored; i++) {
        size_t k = tile->b_index ? tile->b_index[m * stored + i] : i;
        store_bytes(column + i * size, load_bytes(tile->b + (n * depth + k) * size, size), size);
    }
}

void mma_compute_plain(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    struct dot_working working;
    uint8_t column[MMA_K_BYTES];
    for (unsigned m = 0; m < tile->m; m++) {
        for (unsigned n = 0; n < tile->n; n++) {
            uint32_t *d = mma_d_row(tile, m) + n;
            gather_column(tile, type_bytes(arithmetic->b), m, n, column);
            struct dot_operands operands = {tile->a + m * MMA_K_BYTES, column,
                                            .c = tile->accumulate ? *d : 0};
            if (arithmetic->scale_count) {
                operands.a_scales = tile->a_scales + m * MMA_MAX_SCALES;
                operands.b_scales = tile->b_scales + n * MMA_MAX_SCALES;
            }
            *d = dot_product(arithmetic, &operands, &working);
        }
    }
}

const struct mma_path *const mma_paths[] = {
#ifdef __x86_64__
    &mma_avx512, &mma_avx2,
#endif
    &mma_portable, NULL};

void mma_compute_from(const struct mma_path *const *path, const struct mma_arithmetic *arithmetic,
                      const struct mma_tile *tile)
{
    for (size_t done = 0; *path && done < tile->n; path++) {
        size_t end = tile->n - tile->n % (*path)->lanes;
        if (end > done && (*path)->is_usable()) {
            (*path)->compute(arithmetic, tile, done, end);
            done = end;
        }
    }
}

void mma_compute(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    mma_compute_from(mma_paths, arithmetic, tile);
}
