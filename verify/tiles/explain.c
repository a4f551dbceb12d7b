#include "verify/tiles/explain.h"

#include <inttypes.h>

static const char *const side_names[SIDES] = {"emulator", "GPU"};

static void put_element(struct text *text, enum side side, const struct matrix *matrix,
                        const struct bad_tile *bad)
{
    text_printf(text, "%s 0x%0*" PRIx32 " (", side_names[side], 2 * (int)matrix->type->bytes,
                matrix_bits(matrix, bad->row, bad->column));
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

static void note_tile(const struct judgement *judgement, const struct bad_tile *bad,
                      struct findings *findings)
{
    struct text values = {0};
    put_element(&values, judgement->side, judgement->output, bad);
    text_puts(&values, ", ");
    put_expectation(&values, judgement_expects(judgement, bad->row, bad->column));
    const struct tile tile = bad->tile;
    report_note(findings, NULL, "tile (%zu,%zu): %zu of %zu elements, first %s[%zu][%zu]: %s", tile.row,
                tile.column, bad->count, tile.area.height * tile.area.width,
                result_names[judgement->kernel->result], bad->row, bad->column, text_string(&values));
    text_free(&values);
}

static void explain_judgement(const struct trial *trial, enum side side, const char *name,
                              struct findings *findings)
{
    const struct judgement *judgement = &trial->judgements[side];
    const size_t count = judgement->bad_tiles.count;
    if (count == 0)
        return;
    report(findings, FINDING_MISMATCH, NULL, "%s: the oracle rejects the %s's result in %zu of %zu tiles",
           name, side_names[side], count, trial_tile_count(trial));
    for (size_t i = 0; i < MIN(count, (size_t)MOST_TILES_IN_TEXT); i++)
        note_tile(judgement, &judgement->bad_tiles.items[i], findings);
    if (count > MOST_TILES_IN_TEXT)
        report_note(findings, NULL, "and %zu more; --json lists every tile", count - MOST_TILES_IN_TEXT);
    if (trial->sides.real && !trial->difference.differing.count)
        report_help(findings, "the GPU gives the same bits, so the fault is in the kernel");
}

static void explain_difference(const struct trial *trial, const char *name, struct findings *findings)
{
    if (!trial->difference.differing.count)
        return;
    difference_report(&trial->difference, &trial->sides, name, findings);
    if (!trial->judgements[EMULATOR].bad_tiles.count && !trial->judgements[GPU].bad_tiles.count)
        report_help(findings, "the oracle allows both, so they differ in rounding or in the order of a sum");
}

void explain_trial(const struct trial *trial, struct findings *findings)
{
    struct text name = {0};
    case_put_name(&name, trial->which);
    const char *output = result_names[trial->which->kernel->result];
    explain_judgement(trial, EMULATOR, text_string(&name), findings);
    explain_difference(trial, text_string(&name), findings);
    explain_judgement(trial, GPU, text_string(&name), findings);
    for (int side = 0; side < SIDES; side++) {
        struct stray_writes strays = trial->strays[side];
        if (strays.count)
            report(findings, FINDING_MISMATCH, NULL,
                   "%s: the %s wrote %zu element%s of the padding around %s, first at %s[%td][%td]",
                   text_string(&name), side_names[side], strays.count, plural(strays.count), output, output,
                   strays.row, strays.column);
    }
    text_free(&name);
}
