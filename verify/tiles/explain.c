#include "verify/tiles/explain.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_TILES_IN_TEXT = 6 };

static const char *const side_names[SIDES] = {"emulator", "GPU"};
static const char *const side_keys[SIDES] = {"emulator", "gpu"};

static const struct comparison_words {
    enum side side;
    const char *key, *fault;
} comparison_words[COMPARISON_KINDS] = {
    [EMULATOR_WITH_ORACLE] = {EMULATOR, "emulator_vs_oracle", "the oracle rejects the emulator's result"},
    [GPU_WITH_EMULATOR] = {GPU, "gpu_vs_emulator", "the GPU and the emulator differ"},
    [GPU_WITH_ORACLE] = {GPU, "gpu_vs_oracle", "the oracle rejects the GPU's result"},
};

struct hex {
    char digits[11];
};

static struct hex element_hex(const struct matrix *matrix, const struct bad_tile *tile)
{
    struct hex hex;
    snprintf(hex.digits, sizeof hex.digits, "0x%0*" PRIx32, (int)MIN(2 * matrix->type->bytes, 8),
             matrix_bits(matrix, tile->row, tile->column));
    return hex;
}

static void put_element(struct text *text, const char *owner, const struct matrix *matrix,
                        const struct bad_tile *tile)
{
    text_printf(text, "%s %s (", owner, element_hex(matrix, tile).digits);
    if (matrix_was_written(matrix_element(matrix, tile->row, tile->column), matrix->type))
        text_printf(text, "%.9g)", matrix_value(matrix, tile->row, tile->column));
    else
        text_puts(text, "never written)");
}

static struct expectation first_expectation(const struct comparison *comparison, const struct bad_tile *tile)
{
    return result_expect(comparison->witness.result, comparison->witness.oracle, tile->row, tile->column,
                         comparison->output->type);
}

static void put_expectation(struct text *text, struct expectation expected)
{
    text_printf(text, "oracle %.9g", expected.exact);
    if (expected.least != expected.most)
        text_printf(text, " (allows %.9g to %.9g)", expected.least, expected.most);
    else if (expected.least != expected.exact)
        text_printf(text, " (rounds to %.9g)", expected.least);
}

static void note_tile(const struct comparison *comparison, enum side side, const struct bad_tile *tile,
                      struct findings *findings)
{
    struct text values = {0};
    put_element(&values, side_names[side], comparison->output, tile);
    text_puts(&values, ", ");
    if (comparison->witness.matrix)
        put_element(&values, side_names[EMULATOR], comparison->witness.matrix, tile);
    else
        put_expectation(&values, first_expectation(comparison, tile));
    report_note(findings, NULL, "tile (%zu,%zu): %zu of %zu elements, first D[%zu][%zu]: %s", tile->tile_row,
                tile->tile_column, tile->bad_elements, tile->elements, tile->row, tile->column,
                text_string(&values));
    text_free(&values);
}

static size_t trial_tiles(const struct trial *trial)
{
    return count_tiles(trial->kernel, trial->problem->shape);
}

/* Which witness is the odd one out, where the comparisons tell. NULL if they do not. */
static const char *diagnosis(const struct trial *trial, enum comparison_kind kind)
{
    const struct comparison *all = trial->comparisons;
    if (kind == EMULATOR_WITH_ORACLE && all[GPU_WITH_EMULATOR].output &&
        !all[GPU_WITH_EMULATOR].bad_tiles.count)
        return "the GPU gives the same bits, so the fault is in the kernel";
    if (kind == GPU_WITH_EMULATOR && !all[EMULATOR_WITH_ORACLE].bad_tiles.count &&
        !all[GPU_WITH_ORACLE].bad_tiles.count)
        return "the oracle allows both, so they differ in rounding or in the order of a sum";
    return NULL;
}

static void explain_comparison(const struct trial *trial, enum comparison_kind kind, const char *name,
                               struct findings *findings)
{
    const struct comparison *comparison = &trial->comparisons[kind];
    size_t count = comparison->bad_tiles.count;
    if (count == 0)
        return;
    report(findings, FINDING_MISMATCH, NULL, "%s: %s in %zu of %zu tiles", name, comparison_words[kind].fault,
           count, trial_tiles(trial));
    for (size_t i = 0; i < MIN(count, MOST_TILES_IN_TEXT); i++)
        note_tile(comparison, comparison_words[kind].side, &comparison->bad_tiles.items[i], findings);
    if (count > MOST_TILES_IN_TEXT)
        report_note(findings, NULL, "and %zu more; --json lists every tile", count - MOST_TILES_IN_TEXT);
    if (diagnosis(trial, kind))
        report_help(findings, "%s", diagnosis(trial, kind));
}

void explain_trial(const struct trial *trial, struct findings *findings)
{
    struct text name = {0};
    text_printf(&name, "%s, %s, %s", trial->kernel->name, name_shape(trial->problem->shape).text,
                trial->problem->pattern->name);
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        explain_comparison(trial, kind, text_string(&name), findings);
    for (int side = 0; side < SIDES; side++) {
        struct stray_writes strays = trial->strays[side];
        if (strays.count)
            report(findings, FINDING_MISMATCH, NULL,
                   "%s: the %s wrote %zu element%s of the padding around D, first at D[%td][%td]",
                   text_string(&name), side_names[side], strays.count, strays.count == 1 ? "" : "s",
                   strays.row, strays.column);
    }
    text_free(&name);
}

static json_t *pair_json(json_int_t first, json_int_t second)
{
    return json_pack("[II]", first, second);
}

/* JSON has no NaN or infinity; the bits tell those. */
static json_t *element_json(const struct matrix *matrix, const struct bad_tile *tile)
{
    double value = matrix_value(matrix, tile->row, tile->column);
    return json_pack("{ss so}", "bits", element_hex(matrix, tile).digits, "value",
                     isfinite(value) ? json_real(value) : json_null());
}

static json_t *tile_json(const struct comparison *comparison, enum side side, const struct bad_tile *tile)
{
    json_t *object = json_pack("{so sI so so}", "tile", pair_json(tile->tile_row, tile->tile_column), "count",
                               (json_int_t)tile->bad_elements, "first", pair_json(tile->row, tile->column),
                               side_keys[side], element_json(comparison->output, tile));
    if (comparison->witness.matrix) {
        json_object_set_new(object, side_keys[EMULATOR], element_json(comparison->witness.matrix, tile));
    } else {
        struct expectation expected = first_expectation(comparison, tile);
        json_object_set_new(
            object, "oracle",
            json_pack("{sf sf sf}", "exact", expected.exact, "least", expected.least, "most", expected.most));
    }
    return object;
}

static json_t *comparison_json(const struct comparison *comparison, enum side side)
{
    if (!comparison->output)
        return json_null();
    json_t *tiles = json_array();
    VEC_FOR_EACH (tile, &comparison->bad_tiles)
        json_array_append_new(tiles, tile_json(comparison, side, tile));
    return tiles;
}

json_t *trial_json(const struct trial *trial)
{
    const struct problem *problem = trial->problem;
    json_t *shape = pair_json(problem->shape.m, problem->shape.n), *strays = json_array();
    json_array_append_new(shape, json_integer(problem->shape.k));
    for (int side = 0; side < SIDES; side++) {
        struct stray_writes found = trial->strays[side];
        if (found.count)
            json_array_append_new(strays, json_pack("{ss sI so}", "side", side_keys[side], "count",
                                                    (json_int_t)found.count, "first",
                                                    pair_json(found.row, found.column)));
    }
    json_t *object = json_pack("{ss so sI ss si sI sb so}", "kernel", trial->kernel->name, "shape", shape,
                               "batch", (json_int_t)problem->shape.batch, "data", problem->pattern->name,
                               "status", (int)trial_status(trial), "tiles", (json_int_t)trial_tiles(trial),
                               "exact", trial_is_exact(trial), "stray_writes", strays);
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        json_object_set_new(object, comparison_words[kind].key,
                            comparison_json(&trial->comparisons[kind], comparison_words[kind].side));
    return object;
}
