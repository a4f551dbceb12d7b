/* Which pixels an im2col copy takes. It walks a bounding box of the image, W first, and goes on in the next
 * image of the batch; each pixel's channels are one row in shared memory. */
#pragma once

#include "desc/tensor_map.h"

enum tensor_mode { TENSOR_TILED, TENSOR_IM2COL, TENSOR_IM2COL_W, TENSOR_IM2COL_W128 };

/* The wide modes have these two in the place of offsets. */
enum { W_HALO, W_OFFSET };
enum { W128_PIXELS = 128, W128_RUN = 32 };

struct im2col_walk {
    const struct tensor_map *map;
    enum tensor_mode mode;
    const int32_t *origin;
    const uint16_t *offsets;
};

/* The dimension that is W. H and D follow it. */
static inline unsigned im2col_first_spatial(const struct tensor_map *map)
{
    return map->interleave_bytes ? 0 : 1;
}

/* One past the bounding box, along W, H or D. */
static inline int64_t im2col_end(const struct tensor_map *map, unsigned spatial)
{
    return (int64_t)map->dims[im2col_first_spatial(map) + spatial] + map->upper[spatial];
}

static inline unsigned im2col_walked_dimensions(const struct im2col_walk *walk)
{
    return walk->mode == TENSOR_IM2COL ? walk->map->rank - 2 : 1;
}

static inline uint32_t im2col_rows(const struct im2col_walk *walk)
{
    if (walk->mode == TENSOR_IM2COL_W128)
        return W128_PIXELS + W128_PIXELS / W128_RUN * walk->offsets[W_HALO];
    return walk->map->box[1] + (walk->mode == TENSOR_IM2COL_W ? walk->offsets[W_HALO] : 0);
}

/* Measured: the offsets are added up as fields of one halfword, so one that is too large spills over. */
static inline unsigned im2col_offset(const struct im2col_walk *walk, unsigned spatial)
{
    if (walk->mode != TENSOR_IM2COL)
        return walk->offsets[W_OFFSET];
    unsigned bits = im2col_corner_bits(walk->map->rank), packed = 0;
    for (unsigned i = 0; i < walk->map->rank - 2; i++)
        packed += (unsigned)walk->offsets[i] << i * bits;
    return packed >> spatial * bits & (unsigned)low_mask(bits);
}

/* The coordinates of a row's first element. The origin must be before the end of the bounding box, and that
 * must not be empty. */
static inline void im2col_locate(const struct im2col_walk *walk, uint32_t row, int64_t at[MAX_RANK])
{
    const struct tensor_map *map = walk->map;
    int64_t steps = row;
    if (walk->mode == TENSOR_IM2COL_W128)
        steps -= (int64_t)(row / (W128_RUN + walk->offsets[W_HALO])) * walk->offsets[W_HALO];
    for (unsigned i = 0; i < map->rank; i++)
        at[i] = walk->origin[i];
    for (unsigned spatial = 0; spatial < im2col_walked_dimensions(walk); spatial++) {
        unsigned i = im2col_first_spatial(map) + spatial;
        int64_t step = map->steps[i], last = im2col_end(map, spatial) - 1;
        int64_t left = (last - at[i]) / step + 1, lap = (last - map->lower[spatial]) / step + 1;
        at[i] = steps < left ? at[i] + steps * step : map->lower[spatial] + (steps - left) % lap * step;
        at[i] += im2col_offset(walk, spatial);
        steps = steps < left ? 0 : 1 + (steps - left) / lap;
    }
    at[map->rank - 1] += steps * map->steps[map->rank - 1];
}
