#include "verify/compare/pattern.h"

#include <stdio.h>

#include "verify/compare/value.h"

/* Fewer elements than this fit a pattern by chance. */
enum { LEAST_ELEMENTS = 4, ROUNDING_ULPS = 2 };

struct evidence {
    const struct output *output;
    const struct differing_tile *tile;
    struct tile_pattern *pattern;
};

PRINTF_LIKE(2) static bool conclude(const struct evidence *evidence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(evidence->pattern->words, sizeof evidence->pattern->words, format, arguments);
    va_end(arguments);
    return true;
}

static uint64_t real_bits(const struct output *output, uint64_t offset)
{
    return output_bits(output, output->real, offset);
}

static bool is_unwritten(const struct evidence *evidence)
{
    const struct output *output = evidence->output;
    FOR_EACH_CELL (row, column, evidence->tile->extent) {
        uint64_t offset = output_offset(output, row, column);
        if (output_differs(output, offset) &&
            real_bits(output, offset) != output_bits(output, output->before, offset))
            return false;
    }
    return conclude(evidence, "the GPU left them as they were");
}

static bool is_zeros(const struct evidence *evidence)
{
    const struct output *output = evidence->output;
    FOR_EACH_CELL (row, column, evidence->tile->extent) {
        uint64_t offset = output_offset(output, row, column);
        if (output_differs(output, offset) && value_of_bits(output->type, real_bits(output, offset)) != 0)
            return false;
    }
    return conclude(evidence, "the GPU has zeros there");
}

/* Whether the GPU has at one place what the emulator has at another. */
static bool came_from(const struct output *output, size_t row, size_t column, size_t from_row,
                      size_t from_column)
{
    uint64_t offset = output_offset(output, row, column), from = output_offset(output, from_row, from_column);
    return !output_differs(output, offset) ||
           (from_column < output->tiling.columns && output_writer(output, from) &&
            real_bits(output, offset) == output_bits(output, output->emulated, from));
}

static bool is_transposed_by(const struct evidence *evidence, size_t size)
{
    const struct area *area = &evidence->tile->bad.tile.area;
    FOR_EACH_CELL (row, column, evidence->tile->extent) {
        size_t down = (row - area->top) % size, along = (column - area->left) % size;
        if (!came_from(evidence->output, row, column, row - down + along, column - along + down))
            return false;
    }
    return conclude(evidence, "the GPU has them transposed, in blocks of %zux%zu", size, size);
}

static bool is_transposed(const struct evidence *evidence)
{
    size_t whole = MIN(evidence->tile->bad.tile.area.height, evidence->tile->bad.tile.area.width);
    for (size_t size = 2; size < whole; size *= 2)
        if (is_transposed_by(evidence, size))
            return true;
    return is_transposed_by(evidence, whole);
}

static bool is_copy_of(const struct evidence *evidence, struct tile other)
{
    const struct area *area = &evidence->tile->bad.tile.area;
    FOR_EACH_CELL (row, column, evidence->tile->extent)
        if (!came_from(evidence->output, row, column, row - area->top + other.area.top,
                       column - area->left + other.area.left))
            return false;
    return conclude(evidence, "the GPU has those of tile (%zu,%zu)", other.row, other.column);
}

static bool is_another_tile(const struct evidence *evidence)
{
    const struct tiling tiling = evidence->output->tiling;
    for (size_t i = 0; i < tiling_count(tiling); i++)
        if (is_copy_of(evidence, tiling_nth(tiling, i)))
            return true;
    return false;
}

/* The hashes of two bags of values have the same sum. FNV mixes its last bytes little, so they are squared.
 */
static bool is_shuffled(const struct evidence *evidence)
{
    const struct output *output = evidence->output;
    uint64_t balance = 0;
    FOR_EACH_CELL (row, column, evidence->tile->extent) {
        uint64_t offset = output_offset(output, row, column);
        if (!output_differs(output, offset))
            continue;
        uint64_t real = hash_bytes(HASH_START, output->real + offset, type_bytes(output->type)),
                 emulated = hash_bytes(HASH_START, output->emulated + offset, type_bytes(output->type));
        balance += real * real - emulated * emulated;
    }
    return balance == 0 && conclude(evidence, "the GPU has the same values in other places");
}

static bool is_rounding(const struct evidence *evidence)
{
    return type_is_float(evidence->output->type) && !evidence->tile->nans &&
           evidence->tile->ulps <= ROUNDING_ULPS &&
           conclude(evidence, "only the last places differ, as after another rounding");
}

struct tile_pattern tile_pattern_of(const struct output *output, const struct differing_tile *tile)
{
    static const struct {
        const char *id;
        bool (*fits)(const struct evidence *evidence);
        size_t least_elements;
    } tests[] = {
        {"unwritten", is_unwritten, 1},
        {"zeros", is_zeros, LEAST_ELEMENTS},
        {"transposed", is_transposed, LEAST_ELEMENTS},
        {"another-tile", is_another_tile, LEAST_ELEMENTS},
        {"shuffled", is_shuffled, 2},
        {"rounding", is_rounding, 1},
    };
    struct tile_pattern pattern = {0};
    for (size_t i = 0; i < ARRAY_SIZE(tests) && !pattern.id; i++)
        if (tile->bad.count >= tests[i].least_elements &&
            tests[i].fits(&(struct evidence){output, tile, &pattern}))
            pattern.id = tests[i].id;
    return pattern;
}
