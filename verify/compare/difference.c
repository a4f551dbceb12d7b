#include "verify/compare/difference.h"

#include <math.h>

#include "verify/compare/value.h"

static void add_element(struct differing_tile *tile, const struct output *output, size_t row, size_t column)
{
    uint64_t offset = output_offset(output, row, column);
    struct area *extent = &tile->extent;
    if (tile->bad.count++ == 0) {
        *extent = (struct area){row, column, 1, 1};
        tile->bad.row = row;
        tile->bad.column = column;
        if (output->writers)
            tile->block = block_at(output->grid, output_writer(output, offset) - 1);
    }
    size_t left = MIN(extent->left, column), right = MAX(extent->left + extent->width, column + 1);
    *extent = (struct area){extent->top, left, row + 1 - extent->top, right - left};

    uint64_t emulated = output_bits(output, output->emulated, offset),
             real = output_bits(output, output->real, offset);
    if (isnan(value_of_bits(output->type, emulated)) || isnan(value_of_bits(output->type, real)))
        tile->nans++;
    else
        tile->ulps = MAX(tile->ulps, ulps_between(output->type, emulated, real));
}

bool difference_add(struct difference *self, const struct output *output, struct tile tile)
{
    struct differing_tile found = {.bad.tile = tile};
    FOR_EACH_CELL (row, column, tile.area) {
        uint64_t offset = output_offset(output, row, column);
        if (!output_writer(output, offset))
            continue;
        found.written++;
        if (output_bits(output, output->emulated, offset) == output_bits(output, output->real, offset))
            continue;
        if (output_differs(output, offset)) {
            add_element(&found, output, row, column);
        } else {
            self->inexact++;
            self->widest_bound = fmax(self->widest_bound, output->bound(output, offset));
        }
    }
    self->elements += found.written;
    return (!found.written || VEC_PUSH(&self->compared.list, tile)) &&
           (!found.bad.count || VEC_PUSH(&self->differing, found));
}

void difference_free(struct difference *self)
{
    VEC_FREE(&self->compared.list);
    VEC_FREE(&self->differing);
    *self = (struct difference){0};
}
