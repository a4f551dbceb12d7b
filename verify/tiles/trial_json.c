#include "verify/tiles/trial_json.h"

#include <math.h>

#include "api/report.h"

/* Beyond these a report would mostly grow. */
enum { MOST_MAPPED_TILES = 16, MOST_LISTED_ELEMENTS = 32 };

static const char *const side_keys[SIDES] = {"emulator", "gpu"};
static const char *const comparison_keys[COMPARISON_KINDS] = {[EMULATOR_WITH_ORACLE] = "emulator_vs_oracle",
                                                              [GPU_WITH_EMULATOR] = "gpu_vs_emulator",
                                                              [GPU_WITH_ORACLE] = "gpu_vs_oracle"};

static json_t *pair_json(json_int_t first, json_int_t second)
{
    return json_pack("[II]", first, second);
}

/* JSON has no NaN or infinity. */
static json_t *number_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* Frees the text. */
static json_t *text_json(struct text *text)
{
    json_t *string = json_any_string(text_string(text));
    text_free(text);
    return string;
}

static json_t *element_json(const struct matrix *matrix, size_t row, size_t column)
{
    return json_pack("{ss so}", "bits", element_hex(matrix, row, column).digits, "value",
                     number_json(matrix_value(matrix, row, column)));
}

/* Adds what each of the two witnesses has for an element. */
static json_t *with_values(json_t *object, const struct comparison *comparison, size_t row, size_t column)
{
    json_object_set_new(object, side_keys[comparison->side], element_json(comparison->output, row, column));
    if (comparison->twin) {
        json_object_set_new(object, side_keys[EMULATOR], element_json(comparison->twin, row, column));
        return object;
    }
    struct expectation expected = problem_expect(comparison->problem, comparison->kernel, row, column);
    json_object_set_new(object, "oracle",
                        json_pack("{so so so}", "exact", number_json(expected.exact), "least",
                                  number_json(expected.least), "most", number_json(expected.most)));
    return object;
}

/* A bit for each element of the tile, and the values of the first bad ones. */
static json_t *map_json(const struct comparison *comparison, struct tile tile)
{
    enum { DIGIT_BITS = 4 };
    json_t *elements = json_array();
    struct text mask = {0};
    const size_t count = tile.height * tile.width;
    unsigned digit = 0;
    for (size_t i = 0; i < align_up(count, DIGIT_BITS); i++) {
        const size_t row = tile.top + i / tile.width, column = tile.left + i % tile.width;
        const bool is_bad = i < count && !comparison_agrees(comparison, row, column);
        if (is_bad && json_array_size(elements) < MOST_LISTED_ELEMENTS)
            json_array_append_new(elements, with_values(json_pack("{so}", "at", pair_json(row, column)),
                                                        comparison, row, column));
        digit = (digit << 1 | is_bad) & low_mask(DIGIT_BITS);
        if (i % DIGIT_BITS == DIGIT_BITS - 1)
            text_printf(&mask, "%x", digit);
    }
    return json_pack("{so so}", "mask", text_json(&mask), "elements", elements);
}

static json_t *comparison_json(const struct comparison *comparison)
{
    if (!comparison->output)
        return json_null();
    json_t *tiles = json_array();
    VEC_FOR_EACH (bad, &comparison->bad_tiles) {
        const struct tile tile = bad->tile;
        json_t *object =
            json_pack("{so sI so so so}", "tile", pair_json(tile.row, tile.column), "count",
                      (json_int_t)bad->bad_elements, "first", pair_json(bad->row, bad->column), "origin",
                      pair_json(tile.top, tile.left), "size", pair_json(tile.height, tile.width));
        with_values(object, comparison, bad->row, bad->column);
        if (json_array_size(tiles) < MOST_MAPPED_TILES)
            json_object_update_new(object, map_json(comparison, tile));
        json_array_append_new(tiles, object);
    }
    return tiles;
}

static json_t *strays_json(const struct trial *trial)
{
    json_t *strays = json_array();
    for (int side = 0; side < SIDES; side++) {
        struct stray_writes found = trial->strays[side];
        if (found.count)
            json_array_append_new(strays, json_pack("{ss sI so}", "side", side_keys[side], "count",
                                                    (json_int_t)found.count, "first",
                                                    pair_json(found.row, found.column)));
    }
    return strays;
}

static json_t *case_json(const struct verify_case *which)
{
    const struct shape shape = which->shape;
    struct text name = {0};
    case_put_name(&name, which);
    json_t *object = json_pack("{so sI ss s[III] ss sI ss sI}", "name", text_json(&name), "index",
                               (json_int_t)which->index, "kernel", which->kernel->name, "shape",
                               (json_int_t)shape.m, (json_int_t)shape.n, (json_int_t)shape.k, "shape_name",
                               name_shape(shape).text, "batch", (json_int_t)shape.batch, "data",
                               which->pattern->name, "schedule", (json_int_t)which->emulation.schedule);
    if (shape.heads)
        json_object_update_new(object, json_pack("{sI sI ss}", "heads", (json_int_t)shape.heads, "kv_heads",
                                                 (json_int_t)shape.kv_heads, "mask", mask_names[shape.mask]));
    return object;
}

json_t *trial_json(const struct trial *trial, const struct cli *cli, size_t first_finding)
{
    const struct tiling tiling = trial_tiling(trial);
    json_t *object = case_json(trial->which), *findings = json_array();
    for (size_t i = first_finding; i < findings_count(cli->findings); i++)
        json_array_append_new(findings, json_integer((json_int_t)i));
    json_object_update_new(object,
                           json_pack("{si sI so sb so so}", "status", (int)trial_status(trial), "tiles",
                                     (json_int_t)tiling_count(tiling), "tile_grid",
                                     pair_json(tiling.down, tiling.across), "exact", trial_is_exact(trial),
                                     "stray_writes", strays_json(trial), "findings", findings));
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        json_object_set_new(object, comparison_keys[kind], comparison_json(&trial->comparisons[kind]));
    if (!trial->problem)
        json_object_set_new(object, "skipped", json_string("an earlier case of this kernel gave no output"));
    if (trial_status(trial) != TCEMU_OK) {
        struct text command = {0};
        case_put_command(&command, trial->which, cli);
        json_object_set_new(object, "command", text_json(&command));
    }
    return object;
}
