#include "verify/tiles/tiling.h"

struct tiling tiling_of(const struct kernel *kernel, struct shape shape)
{
    struct tiling tiling = {.rows = shape_matrices(shape) * shape.m,
                            .columns = shape.n / result_narrowing(kernel->result),
                            .height = shape.m,
                            .tile_height = kernel->tile_m,
                            .tile_width = kernel->tile_n / result_narrowing(kernel->result),
                            .down = shape_matrices(shape) * divide_up(shape.m, kernel->tile_m)};
    if (result_is_attention(kernel->result))
        tiling.columns = tiling.tile_width = kernel->result == RESULT_LOG_SUM_EXP ? 1 : shape.k;
    tiling.across = divide_up(tiling.columns, tiling.tile_width);
    return tiling;
}

struct tile tiling_nth(struct tiling tiling, size_t index)
{
    const size_t row = index / tiling.across, column = index % tiling.across;
    const size_t down_one = divide_up(tiling.height, tiling.tile_height);
    const size_t above = row % down_one * tiling.tile_height, left = column * tiling.tile_width;
    return (struct tile){row,
                         column,
                         row / down_one * tiling.height + above,
                         left,
                         MIN(tiling.tile_height, tiling.height - above),
                         MIN(tiling.tile_width, tiling.columns - left)};
}
