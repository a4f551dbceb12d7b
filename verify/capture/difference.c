#include "verify/capture/difference.h"

#include <math.h>

#include "verify/capture/value.h"

static void add_element(struct differing_tile *tile, const struct output *output, size_t row, size_t column)
{
    uint64_t offset = output_offset(output, row, column);
    struct area *extent = &tile->extent;
    if (tile->count++ == 0) {
        *extent = (struct area){row, column, 1, 1};
        tile->first_column = column;
        tile->block = output_writer(output, offset) - 1;
    }
    size_t left = MIN(extent->left, column), right = MAX(extent->left + extent->width, column + 1);
    *extent = (struct area){extent->top, left, row + 1 - extent->top, right - left};

    uint64_t emulated = output_bits(output, output->emulated, offset),
             real = output_bits(output, output->buffer->bytes[AFTER], offset);
    if (isnan(value_of_bits(output->type, emulated)) || isnan(value_of_bits(output->type, real)))
        tile->nans++;
    else
        tile->ulps = MAX(tile->ulps, ulps_between(output->type, emulated, real));
}

static struct differing_tile compare_tile(struct difference *self, const struct output *output, size_t index)
{
    struct differing_tile tile = {index / self->across, .column = index % self->across};
    size_t top = tile.row * output->tile_height, left = tile.column * output->tile_width;
    tile.area = (struct area){top, left, MIN(output->tile_height, output->rows - top),
                              MIN(output->tile_width, output->columns - left)};
    FOR_EACH_CELL (row, column, tile.area) {
        uint64_t offset = output_offset(output, row, column);
        if (!output_writer(output, offset))
            continue;
        tile.written++;
        if (output_bits(output, output->emulated, offset) ==
            output_bits(output, output->buffer->bytes[AFTER], offset))
            continue;
        if (output_differs(output, offset)) {
            add_element(&tile, output, row, column);
        } else {
            self->inexact++;
            self->widest_bound = fmax(self->widest_bound, output_bound(output, offset));
        }
    }
    return tile;
}

bool difference_find(struct difference *self, const struct output *output)
{
    *self = (struct difference){divide_up(output->rows, output->tile_height),
                                .across = divide_up(output->columns, output->tile_width)};
    const uint8_t *const *real = output->buffer->bytes;
    self->gpu_varies = real[AFTER_ANOTHER_RUN] != real[AFTER] &&
                       !output_agrees_in(output, real[AFTER], real[AFTER_ANOTHER_RUN], output_area(output));
    for (uint64_t at = output->buffer->size; at-- > 0;) {
        if ((output->emulated[at] != real[AFTER][at] ||
             output->emulated[at] != real[AFTER_ANOTHER_RUN][at]) &&
            !output->writes->writers[at]) {
            self->stray_bytes++;
            self->first_stray = at;
        }
    }
    for (size_t i = 0; i < self->down * self->across; i++) {
        struct differing_tile tile = compare_tile(self, output, i);
        self->tiles += tile.written > 0;
        self->elements += tile.written;
        if (tile.count && !VEC_PUSH(&self->differing, tile))
            return false;
    }
    return true;
}

void difference_free(struct difference *self)
{
    VEC_FREE(&self->differing);
}
