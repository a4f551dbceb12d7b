#include "verify/compare/tiling.h"

size_t tiling_down(struct tiling tiling)
{
    return tiling.rows ? tiling.rows / tiling.height * divide_up(tiling.height, tiling.tile_height) : 0;
}

size_t tiling_across(struct tiling tiling)
{
    return tiling.columns ? divide_up(tiling.columns, tiling.tile_width) : 0;
}

struct tile tiling_nth(struct tiling tiling, size_t index)
{
    const size_t across = divide_up(tiling.columns, tiling.tile_width), row = index / across,
                 column = index % across;
    const size_t down_one = divide_up(tiling.height, tiling.tile_height);
    const size_t above = row % down_one * tiling.tile_height, left = column * tiling.tile_width;
    return (struct tile){row,
                         column,
                         {row / down_one * tiling.height + above, left,
                          MIN(tiling.tile_height, tiling.height - above),
                          MIN(tiling.tile_width, tiling.columns - left)}};
}

static bool areas_meet(struct area a, struct area b)
{
    return a.top < b.top + b.height && b.top < a.top + a.height && a.left < b.left + b.width &&
           b.left < a.left + a.width;
}

bool tiles_meet(const struct tiles *tiles, struct area area)
{
    for (size_t i = 0; tiles && i < tiles->list.count; i++)
        if (areas_meet(tiles->list.items[i].area, area))
            return true;
    return !tiles;
}
