#include "verify/compare/output.h"

#include <math.h>

#include "verify/compare/value.h"

uint32_t output_writer(const struct output *self, uint64_t offset)
{
    uint64_t end = offset + type_bytes(self->type);
    if (!self->writers)
        return end <= self->size;
    for (uint64_t at = offset; at < end && end <= self->size; at++)
        if (self->writers[at])
            return self->writers[at];
    return 0;
}

uint64_t block_number(tcemu_dim grid, tcemu_dim block)
{
    return block.x + grid.x * (block.y + (uint64_t)grid.y * block.z);
}

tcemu_dim block_at(tcemu_dim grid, uint64_t number)
{
    return (tcemu_dim){number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y};
}

bool output_agrees(const struct output *self, const uint8_t *one, const uint8_t *other, uint64_t offset)
{
    if (!output_writer(self, offset) || output_bits(self, one, offset) == output_bits(self, other, offset))
        return true;
    double bound = self->bound ? self->bound(self, offset) : 0;
    return bound > 0 && isfinite(bound) &&
           fabs(value_at(self->type, one + offset) - value_at(self->type, other + offset)) <= bound;
}

bool output_agrees_in(const struct output *self, const uint8_t *one, const uint8_t *other, struct area area)
{
    FOR_EACH_CELL (row, column, area)
        if (!output_agrees(self, one, other, output_offset(self, row, column)))
            return false;
    return true;
}
