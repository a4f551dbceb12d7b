#include "verify/capture/k_search.h"

#include <inttypes.h>
#include <math.h>

#include "verify/compare/value.h"

enum {
    /* Steps are tried in groups, by one digit of their number after another. A stale step would cancel
     * against its source if they were in one group, so the radix is no likely length for a ring of stages. */
    RADIX = 13,
    MOST_STAGES = RADIX - 1,
    LEAST_DEVIATIONS = 4, /* by which a correlation must beat chance */
};

/* An MMA that is suspected. */
struct suspect {
    const struct issuer *issuer;
    struct product *product;
};

/* How far an experiment and the GPU are from the emulator, in one element. */
struct errors {
    double tried, real;
    double weight; /* 1, or 0 if the element does not count */
};

struct search {
    struct experiment *experiment;
    const struct output *output;
    const uint8_t *latest; /* the output, as the latest experiment left it */
    const struct differing_tile *tile;
    struct errors *errors; /* room for the tile's extent */
    uint64_t steps;
    VEC(struct suspect) suspects;
};

/* The GPU's error against that of an experiment. */
struct likeness {
    double slope;      /* 1 if the GPU lacks what was left out, -1 if it has that twice */
    double deviations; /* of their correlation from chance; signed */
};

/* Of the elements that the experiment moved, since an MMA may have only some of the rows. */
static struct errors errors_at(const struct search *search, uint64_t offset)
{
    const struct output *output = search->output;
    if (!output_differs(output, offset))
        return (struct errors){0};
    double emulated = value_at(output->type, output->emulated + offset);
    double tried = value_at(output->type, search->latest + offset) - emulated,
           real = value_at(output->type, output->real + offset) - emulated;
    return tried != 0 && isfinite(tried) && isfinite(real) ? (struct errors){tried, real, 1}
                                                           : (struct errors){0};
}

/* With positive data, much of a step's share is constant along rows or columns, and like any other step's. */
static void remove_mean(struct errors *line, size_t count, size_t stride)
{
    struct errors sum = {0};
    for (size_t i = 0; i < count; i++) {
        const struct errors *at = &line[i * stride];
        sum = (struct errors){sum.tried + at->tried, sum.real + at->real, sum.weight + at->weight};
    }
    for (size_t i = 0; sum.weight > 1 && i < count; i++) {
        struct errors *at = &line[i * stride];
        at->tried -= at->weight * sum.tried / sum.weight;
        at->real -= at->weight * sum.real / sum.weight;
    }
}

static struct likeness run_and_correlate(const struct search *search)
{
    if (!experiment_run(search->experiment))
        return (struct likeness){0};
    const struct area extent = search->tile->extent;
    struct errors *errors = search->errors, *end = errors;
    FOR_EACH_CELL (row, column, extent)
        *end++ = errors_at(search, output_offset(search->output, row, column));
    for (size_t row = 0; row < extent.height; row++)
        remove_mean(errors + row * extent.width, extent.width, 1);
    for (size_t column = 0; column < extent.width; column++)
        remove_mean(errors + column, extent.height, extent.width);
    double count = 0, tried = 0, real = 0, both = 0;
    for (const struct errors *at = errors; at < end; at++) {
        count += at->weight;
        tried += at->tried * at->tried;
        real += at->real * at->real;
        both += at->tried * at->real;
    }
    return both != 0 ? (struct likeness){both / tried, both / sqrt(tried) / sqrt(real) * sqrt(count)}
                     : (struct likeness){0};
}

/* Both errors have the emulator's rounding in them, which alone can give a slope of a half. */
static bool is_convincing(struct likeness likeness, int sign)
{
    return sign * likeness.slope > 0.7 && sign * likeness.deviations > LEAST_DEVIATIONS;
}

static struct likeness without_steps(const struct search *search, uint64_t residue, uint64_t modulus)
{
    FOR_EACH_PRODUCT (issuer, product, search->experiment)
        if (product->position.serial % modulus == residue)
            product->change = CHANGE_OMIT;
    return run_and_correlate(search);
}

/* The serial number of the step whose share is most surely lacking, or with a sign of -1 doubled. */
static bool find_step(const struct search *search, int sign, uint64_t *serial)
{
    struct likeness best = {0};
    *serial = 0;
    for (uint64_t unit = 1; unit == 1 || unit < search->steps; unit *= RADIX) {
        const uint64_t low_digits = *serial;
        best = (struct likeness){0};
        for (uint64_t residue = low_digits; residue < MIN(search->steps, unit * RADIX); residue += unit) {
            struct likeness likeness = without_steps(search, residue, unit * RADIX);
            if (sign * likeness.deviations > sign * best.deviations) {
                best = likeness;
                *serial = residue;
            }
        }
    }
    return sign * best.deviations > LEAST_DEVIATIONS;
}

static bool find_suspects(struct search *search, uint64_t serial, int sign)
{
    search->suspects.count = 0;
    FOR_EACH_PRODUCT (issuer, product, search->experiment) {
        if (product->position.serial != serial)
            continue;
        product->change = CHANGE_OMIT;
        if (is_convincing(run_and_correlate(search), sign) &&
            !VEC_PUSH(&search->suspects, (struct suspect){issuer, product}))
            return false;
    }
    return search->suspects.count > 0;
}

static bool gives_gpus_bits(const struct search *search, enum change change)
{
    VEC_FOR_EACH (suspect, &search->suspects)
        suspect->product->change = change;
    return experiment_run(search->experiment) &&
           output_agrees_in(search->output, search->latest, search->output->real,
                            search->tile->bad.tile.area);
}

/* The product in the same place of another step, if its operands would fit. */
static const struct product *counterpart(const struct suspect *suspect, uint64_t serial)
{
    const struct product *own = suspect->product, *first = suspect->issuer->products.items, *start = own;
    while (start > first && start[-1].position.serial == own->position.serial)
        start--;
    size_t skipped = (size_t)(own - start);
    VEC_FOR_EACH (other, &suspect->issuer->products)
        if (other->position.serial == serial && skipped-- == 0)
            return other->a && other->b && other->a_bytes == own->a_bytes && other->b_bytes == own->b_bytes
                       ? other
                       : NULL;
    return NULL;
}

static bool borrowing_gives_gpus_bits(const struct search *search, uint64_t lending_step, unsigned operands)
{
    VEC_FOR_EACH (suspect, &search->suspects) {
        suspect->product->lender = counterpart(suspect, lending_step);
        suspect->product->borrows = operands;
        if (!suspect->product->lender)
            return false;
    }
    return gives_gpus_bits(search, CHANGE_BORROW);
}

static void put_issuer(struct text *words, const struct issuer *issuer)
{
    if (issuer->is_warpgroup)
        text_printf(words, "warps %u-%u", issuer->warp, issuer->warp + WARPGROUP_WARPS - 1);
    else
        text_printf(words, "warp %u", issuer->warp);
}

/* Starts the words with "K step 5 (MMAs 0-3 of warps 4-7)". */
static void accuse(struct k_fault *fault, const struct search *search, const char *id, bool is_exact)
{
    const struct suspect *first = search->suspects.items, *end = first + search->suspects.count;
    *fault = (struct k_fault){id, is_exact, first->product->position, .place = first->product->place};
    text_printf(&fault->words, "K step %" PRIu64 " (", fault->position.step);
    for (const struct suspect *at = first; at < end;) {
        const struct issuer *issuer = at->issuer;
        text_puts(&fault->words, at == first ? "" : "; ");
        uint64_t mmas = 0;
        for (; at < end && at->issuer == issuer; at++)
            mmas |= UINT64_C(1) << MIN(at->product->position.mma, 63U);
        text_puts(&fault->words, count_bits(mmas) == 1 ? "MMA " : "MMAs ");
        text_put_ranges(&fault->words, mmas);
        text_puts(&fault->words, " of ");
        put_issuer(&fault->words, issuer);
    }
    text_puts(&fault->words, ") ");
}

/* A stage that is read too early still has an earlier step, and one that is released too early has a later.
 */
static bool try_other_stages(struct k_fault *fault, const struct search *search, uint64_t serial)
{
    static const char *const operand_names[] = {
        [BORROWS_A] = "A", [BORROWS_B] = "B", [BORROWS_A | BORROWS_B] = "A and B"};
    FOR_EACH_PRODUCT (issuer, product, search->experiment)
        if (product->position.serial + MOST_STAGES >= serial &&
            product->position.serial <= serial + MOST_STAGES)
            product->change = CHANGE_KEEP_OPERANDS;
    experiment_run(search->experiment);
    for (unsigned attempt = 0; attempt < 2 * MOST_STAGES; attempt++) {
        unsigned distance = attempt / 2 + 1;
        bool is_stale = attempt % 2 == 0;
        for (unsigned operands = BORROWS_A | BORROWS_B; operands; operands--) {
            if (!borrowing_gives_gpus_bits(search, is_stale ? serial - distance : serial + distance,
                                           operands))
                continue;
            accuse(fault, search, is_stale ? "stale-stage" : "overwritten-stage", true);
            text_printf(&fault->words, "has the %s of %u step%s %s: its stage %s", operand_names[operands],
                        distance, plural(distance), is_stale ? "earlier" : "later",
                        is_stale ? "is stale" : "was filled again too soon");
            return true;
        }
    }
    return false;
}

/* The step that was found need not be the only one. */
static void accuse_first_spoiled_step(struct k_fault *fault, struct search *search, uint64_t serial)
{
    uint64_t step = serial - search->suspects.items[0].product->position.step;
    while (step <= serial && !(without_steps(search, step, UINT64_MAX).deviations > LEAST_DEVIATIONS &&
                               find_suspects(search, step, 1)))
        step++;
    if (step > serial)
        return;
    accuse(fault, search, "spoiled-step", false);
    text_puts(&fault->words, "is the first whose share the GPU's sums lack");
}

void k_search(struct k_fault *fault, struct experiment *experiment, const struct view *view)
{
    const struct differing_tile *tile = &view->difference.differing.items[0];
    struct search search = {experiment, &view->output, view->latest, tile,
                            .errors =
                                calloc(tile->extent.height * tile->extent.width, sizeof(struct errors))};
    if (!search.errors)
        return;
    FOR_EACH_PRODUCT (issuer, product, experiment)
        search.steps = MAX(search.steps, product->position.serial + 1);
    uint64_t serial;
    if (find_step(&search, 1, &serial) && find_suspects(&search, serial, 1)) {
        if (gives_gpus_bits(&search, CHANGE_OMIT)) {
            accuse(fault, &search, "missing-step", true);
            text_puts(&fault->words, "is missing");
        } else if (!try_other_stages(fault, &search, serial)) {
            accuse_first_spoiled_step(fault, &search, serial);
        }
    } else if (find_step(&search, -1, &serial) && find_suspects(&search, serial, -1)) {
        accuse(fault, &search, "repeated-step", gives_gpus_bits(&search, CHANGE_REPEAT));
        text_puts(&fault->words, "is added more than once");
    }
    VEC_FREE(&search.suspects);
    free(search.errors);
}
