/* The ways to compute a tile. They all give the same bits. */
#pragma once

#include "num/dot.h"
#include "num/f32.h"

void mma_compute_plain(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile);

struct mma_path {
    const char *name;
    unsigned lanes;
    bool (*is_usable)(void); /* on this processor */
    /* The columns from `first` up to `end`, whose number is a multiple of `lanes`. */
    void (*compute)(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile, size_t first,
                    size_t end);
};

extern const struct mma_path mma_avx512, mma_avx2, mma_portable;

/* From the widest to the narrowest, and then NULL. */
extern const struct mma_path *const mma_paths[];

/* Uses this path of the list if it can, and the later ones for the columns that it leaves. */
void mma_compute_from(const struct mma_path *const *path, const struct mma_arithmetic *arithmetic,
                      const struct mma_tile *tile);
