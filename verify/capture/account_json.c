/* Cases of the same form as the catalogue's. docs/verify.md and docs/capture.md describe them. */
#include <inttypes.h>
#include <math.h>

#include "api/report.h"
#include "verify/capture/account.h"
#include "verify/capture/pattern.h"
#include "verify/capture/value.h"

/* Beyond these a report would mostly grow. */
enum { MOST_DETAILED_TILES = 16, MOST_LISTED_ELEMENTS = 32, DIGIT_BITS = 4 };

static json_t *pair(uint64_t first, uint64_t second)
{
    return json_pack("[II]", (json_int_t)first, (json_int_t)second);
}

/* Frees the text. */
static json_t *string_of(struct text *text)
{
    json_t *string = json_any_string(text_string(text));
    text_free(text);
    return string;
}

static json_t *side_json(const struct output *output, const uint8_t *bytes, uint64_t offset)
{
    double value = value_at(output->type, bytes + offset);
    return json_pack(
        "{so so}", "bits",
        json_sprintf("0x%0*" PRIx64, 2 * (int)type_bytes(output->type), output_bits(output, bytes, offset)),
        "value", isfinite(value) ? json_real(value) : json_null());
}

static json_t *cell_json(const struct output *output, const char *key, size_t row, size_t column)
{
    uint64_t offset = output_offset(output, row, column);
    return json_pack("{so so so}", key, pair(row, column), "gpu",
                     side_json(output, output->buffer->bytes[AFTER], offset), "emulator",
                     side_json(output, output->emulated, offset));
}

static json_t *details_json(const struct output *output, const struct differing_tile *tile)
{
    json_t *elements = json_array();
    struct text mask = {0};
    unsigned digit = 0, bits = 0;
    FOR_EACH_CELL (row, column, tile->area) {
        bool differs = output_differs(output, output_offset(output, row, column));
        if (differs && json_array_size(elements) < MOST_LISTED_ELEMENTS)
            json_array_append_new(elements, cell_json(output, "at", row, column));
        digit = digit << 1 | differs;
        if (++bits == DIGIT_BITS) {
            text_printf(&mask, "%x", digit);
            digit = bits = 0;
        }
    }
    if (bits)
        text_printf(&mask, "%x", digit << (DIGIT_BITS - bits));
    return json_pack("{so so ss?}", "mask", string_of(&mask), "elements", elements, "pattern",
                     tile_pattern_of(output, tile).id);
}

static json_t *tiles_json(const struct account *self)
{
    json_t *tiles = json_array();
    VEC_FOR_EACH (tile, &self->difference->differing) {
        const tcemu_dim block = block_at(self->hearing->capture, tile->block);
        json_t *object =
            json_pack("{so sI so so s[iii] sI}", "tile", pair(tile->row, tile->column), "count",
                      (json_int_t)tile->count, "origin", pair(tile->area.top, tile->area.left), "size",
                      pair(tile->area.height, tile->area.width), "block", (int)block.x, (int)block.y,
                      (int)block.z, "ulps", (json_int_t)MIN(tile->ulps, (uint64_t)INT64_MAX));
        json_object_update_new(object,
                               cell_json(self->output, "first", tile->extent.top, tile->first_column));
        if (json_array_size(tiles) < MOST_DETAILED_TILES)
            json_object_update_new(object, details_json(self->output, tile));
        json_array_append_new(tiles, object);
    }
    return tiles;
}

/* Rows before the first that the emulator wrote are negative. */
static json_t *strays_json(const struct account *self)
{
    const struct output *output = self->output;
    if (!self->difference->stray_bytes)
        return json_array();
    double element =
        floor(((double)self->difference->first_stray - (double)output->origin) / type_bytes(output->type));
    double row = floor(element / (double)output->pitch);
    return json_pack("[{ss sI s[II]}]", "side", "gpu", "count",
                     (json_int_t)divide_up(self->difference->stray_bytes, type_bytes(output->type)), "first",
                     (json_int_t)row, (json_int_t)(element - row * (double)output->pitch));
}

static json_t *output_json(const struct account *self)
{
    const struct output *output = self->output;
    const struct difference *difference = self->difference;
    struct text shape = {0};
    account_put_output(&shape, self);
    return json_pack(
        "{s[IIi] so ss so so sI so sb so so}", "shape", (json_int_t)output->rows, (json_int_t)output->columns,
        0, "shape_name", string_of(&shape), "type", type_name(output->type), "address",
        json_sprintf("0x%" PRIx64, output->buffer->address + output->origin), "tile",
        pair(output->tile_height, output->tile_width), "tiles", (json_int_t)difference->tiles, "tile_grid",
        pair(difference->down, difference->across), "exact", difference->inexact == 0, "stray_writes",
        strays_json(self), "gpu_vs_emulator", tiles_json(self));
}

static json_t *cause_json(const struct cause *cause)
{
    const struct k_fault *fault = &cause->k_fault;
    json_t *k_step =
        fault->id ? json_pack("{ss sI si sb}", "fault", fault->id, "step", (json_int_t)fault->position.step,
                              "mma", (int)fault->position.mma, "exact", fault->is_exact)
                  : json_null();
    return json_pack("{ss? so}", "odd_one_out", culprit_names[cause->odd_one_out], "k_step", k_step);
}

json_t *account_json(const struct account *self)
{
    const struct capture *capture = self->hearing->capture;
    const tcemu_context *context = self->hearing->rerun.context;
    struct text name = {0};
    account_put_name(&name, self);
    json_t *object =
        json_pack("{so so sI si si ss si sI si}", "name", string_of(&name), "kernel",
                  json_any_string(hearing_kernel(self->hearing)), "launch", (json_int_t)capture->number,
                  "runs", (int)capture->runs, "differing_runs", (int)capture->differing_runs, "data",
                  "captured", "batch", 1, "schedule", (json_int_t)(context ? context->options.schedule : 0),
                  "status", (int)hearing_status(self->hearing, self->difference));
    json_object_update_new(object,
                           json_pack("{s[iii] ss si s[ii] sb s[] sn sn sn}", "shape", 0, 0, 0, "shape_name",
                                     "", "tiles", 0, "tile_grid", 0, 0, "exact", true, "stray_writes",
                                     "emulator_vs_oracle", "gpu_vs_emulator", "gpu_vs_oracle"));
    if (self->output)
        json_object_update_new(object, output_json(self));
    if (self->cause)
        json_object_update_new(object, cause_json(self->cause));
    return object;
}
