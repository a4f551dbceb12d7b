/* What is said of a difference, as a finding and as JSON. */
#include <inttypes.h>

#include "trace/element.h"
#include "verify/compare/pattern.h"
#include "verify/compare/value.h"

static void put_element(struct text *text, const char *side, const struct output *output,
                        const uint8_t *bytes, uint64_t offset)
{
    uint64_t bits = output_bits(output, bytes, offset);
    text_printf(text, "%s 0x%0*" PRIx64 " (", side, 2 * (int)type_bytes(output->type), bits);
    put_number(text, output->type, bits);
    text_puts(text, ")");
}

static void put_indices(struct text *text, size_t first, size_t count)
{
    text_printf(text, count == 1 ? "[%zu]" : "[%zu-%zu]", first, first + count - 1);
}

static void put_distance(struct text *text, const struct differing_tile *tile)
{
    if (tile->nans < tile->bad.count) {
        text_put_count(text, tile->bad.count > 1 ? ", up to " : ", ", tile->ulps, "ulp");
        text_puts(text, " apart");
    }
    if (tile->nans && tile->bad.count > 1)
        text_printf(text, ", %zu with a NaN", tile->nans);
}

static void note_tile(const struct output *output, const struct differing_tile *tile,
                      struct findings *findings)
{
    const struct bad_tile *bad = &tile->bad;
    const uint64_t first = output_offset(output, bad->row, bad->column);
    struct text text = {0};
    text_printf(&text, "tile (%zu,%zu)", bad->tile.row, bad->tile.column);
    if (output->writers)
        text_printf(&text, ", of block (%u,%u,%u)", tile->block.x, tile->block.y, tile->block.z);
    text_printf(&text, ": %zu of %zu elements", bad->count, tile->written);
    if (bad->count > 1) {
        text_puts(&text, " in ");
        put_indices(&text, tile->extent.top, tile->extent.height);
        put_indices(&text, tile->extent.left, tile->extent.width);
        put_distance(&text, tile);
    }
    text_printf(&text, "%c first %s[%zu][%zu]: ", bad->count > 1 ? ';' : ',', output->name, bad->row,
                bad->column);
    put_element(&text, "GPU", output, output->real, first);
    put_element(&text, ", emulator", output, output->emulated, first);
    if (bad->count == 1)
        put_distance(&text, tile);
    struct tile_pattern pattern = tile_pattern_of(output, tile);
    report_note(findings, NULL, "%s%s%s", text_string(&text), pattern.id ? "; " : "", pattern.words);
    text_free(&text);
}

void difference_report(const struct difference *self, const struct output *output, const char *name,
                       struct findings *findings)
{
    const size_t count = self->differing.count;
    report(findings, FINDING_MISMATCH, NULL, "%s: the GPU and the emulator differ in %zu of %zu tiles", name,
           count, self->compared.list.count);
    for (size_t i = 0; i < MIN(count, (size_t)MOST_TILES_IN_TEXT); i++)
        note_tile(output, &self->differing.items[i], findings);
    if (count > MOST_TILES_IN_TEXT)
        report_note(findings, NULL, "and %zu more; --json lists every tile", count - MOST_TILES_IN_TEXT);
}

static bool sides_agree(const void *output, size_t row, size_t column)
{
    return !output_differs(output, output_offset(output, row, column));
}

static json_t *side_json(const struct output *output, const uint8_t *bytes, uint64_t offset)
{
    return element_json(output_bits(output, bytes, offset), type_bytes(output->type),
                        value_at(output->type, bytes + offset));
}

static json_t *sides_json(const void *user, size_t row, size_t column)
{
    const struct output *output = user;
    const uint64_t offset = output_offset(output, row, column);
    return json_pack("{so so}", "gpu", side_json(output, output->real, offset), "emulator",
                     side_json(output, output->emulated, offset));
}

json_t *difference_json(const struct difference *self, const struct output *output)
{
    json_t *tiles = json_array();
    VEC_FOR_EACH (tile, &self->differing) {
        const bool is_detailed = json_array_size(tiles) < MOST_DETAILED_TILES;
        json_t *object =
            bad_tile_json(&tile->bad, &(struct witnesses){sides_agree, sides_json, output}, is_detailed);
        if (output->writers)
            json_object_set_new(
                object, "block",
                json_pack("[iii]", (int)tile->block.x, (int)tile->block.y, (int)tile->block.z));
        json_object_set_new(object, "ulps", json_integer((json_int_t)MIN(tile->ulps, (uint64_t)INT64_MAX)));
        if (is_detailed)
            json_object_update_new(object, json_pack("{ss?}", "pattern", tile_pattern_of(output, tile).id));
        json_array_append_new(tiles, object);
    }
    return tiles;
}
