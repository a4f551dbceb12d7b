#include "verify/tiles/explain.h"

enum { MOST_TILES_IN_TEXT = 6 };

static const char *const side_names[SIDES] = {"emulator", "GPU"};

static const char *const faults[COMPARISON_KINDS] = {
    [EMULATOR_WITH_ORACLE] = "the oracle rejects the emulator's result",
    [GPU_WITH_EMULATOR] = "the GPU and the emulator differ",
    [GPU_WITH_ORACLE] = "the oracle rejects the GPU's result",
};

static void put_element(struct text *text, enum side side, const struct matrix *matrix,
                        const struct bad_tile *bad)
{
    text_printf(text, "%s %s (", side_names[side], element_hex(matrix, bad->row, bad->column).digits);
    if (matrix_was_written(matrix_element(matrix, bad->row, bad->column), matrix->type))
        text_printf(text, "%.9g)", matrix_value(matrix, bad->row, bad->column));
    else
        text_puts(text, "never written)");
}

static void put_expectation(struct text *text, struct expectation expected)
{
    text_printf(text, "oracle %.9g", expected.exact);
    if (expected.least != expected.most)
        text_printf(text, " (allows %.9g to %.9g)", expected.least, expected.most);
    else if (expected.least != expected.exact)
        text_printf(text, " (rounds to %.9g)", expected.least);
}

static void note_tile(const struct comparison *comparison, const struct bad_tile *bad,
                      struct findings *findings)
{
    struct text values = {0};
    put_element(&values, comparison->side, comparison->output, bad);
    text_puts(&values, ", ");
    if (comparison->twin)
        put_element(&values, EMULATOR, comparison->twin, bad);
    else
        put_expectation(&values,
                        problem_expect(comparison->problem, comparison->kernel, bad->row, bad->column));
    const struct tile tile = bad->tile;
    report_note(findings, NULL, "tile (%zu,%zu): %zu of %zu elements, first %s[%zu][%zu]: %s", tile.row,
                tile.column, bad->bad_elements, tile.height * tile.width,
                result_names[comparison->kernel->result], bad->row, bad->column, text_string(&values));
    text_free(&values);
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
    report(findings, FINDING_MISMATCH, NULL, "%s: %s in %zu of %zu tiles", name, faults[kind], count,
           tiling_count(trial_tiling(trial)));
    for (size_t i = 0; i < MIN(count, MOST_TILES_IN_TEXT); i++)
        note_tile(comparison, &comparison->bad_tiles.items[i], findings);
    if (count > MOST_TILES_IN_TEXT)
        report_note(findings, NULL, "and %zu more; --json lists every tile", count - MOST_TILES_IN_TEXT);
    if (diagnosis(trial, kind))
        report_help(findings, "%s", diagnosis(trial, kind));
}

void explain_trial(const struct trial *trial, struct findings *findings)
{
    struct text name = {0};
    case_put_name(&name, trial->which);
    const char *output = result_names[trial->which->kernel->result];
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        explain_comparison(trial, kind, text_string(&name), findings);
    for (int side = 0; side < SIDES; side++) {
        struct stray_writes strays = trial->strays[side];
        if (strays.count)
            report(findings, FINDING_MISMATCH, NULL,
                   "%s: the %s wrote %zu element%s of the padding around %s, first at %s[%td][%td]",
                   text_string(&name), side_names[side], strays.count, strays.count == 1 ? "" : "s", output,
                   output, strays.row, strays.column);
    }
    text_free(&name);
}
