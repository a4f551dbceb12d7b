/* From one MMA of a chain to the next, A and B must move along K together. Convolutions, batches and sparse
 * blocks move in other ways too, so a step is reported only if the piece that should have come next is in
 * shared memory. */
#include <inttypes.h>

#include "check/mma.h"

/* One operand's step from the chain's latest MMA. */
struct step {
    const struct fetched *fetched;
    const struct link *link;
    bool is_known;     /* both ends are in one tensor */
    int64_t distance;  /* in global memory */
    int64_t natural;   /* to the next piece of K */
    int64_t crosswise; /* to what would be the next piece in the other major order */
};

static struct step measure(const struct fetched *fetched, const struct link *link)
{
    struct step step = {fetched, link, .is_known = false};
    if (!fetched || link->latest.kind != PATTERN_REGULAR)
        return step;
    const struct shared_operand *operand = &fetched->reading.operand;
    const struct origin *now = &fetched->pattern.first, *before = &link->latest.first;
    int64_t along_line = (int64_t)operand->k_bytes / CHUNK_BYTES * before->bytes;
    int64_t across_lines = operand->k_bytes / operand->element_bytes * link->latest.pitch;
    step.is_known = now->place && now->tensor == before->tensor;
    step.distance = (int64_t)(now->address - before->address);
    step.natural = operand->transposed ? across_lines : along_line;
    step.crosswise = operand->transposed ? along_line : across_lines;
    return step;
}

static bool is_natural(const struct step *step)
{
    return step->is_known && step->distance == step->natural;
}

static uint64_t pair_of(const struct fetched *operands[2])
{
    uint64_t sources[2] = {0};
    for (unsigned i = 0; i < 2; i++)
        sources[i] = operands[i] ? operands[i]->pattern.first.address : 0;
    return hash_bytes(HASH_START, sources, sizeof sources);
}

static bool repeats_a_product(const struct chain *chain, const struct fetched *operands[2])
{
    uint64_t pair = pair_of(operands);
    for (unsigned i = 0; i < MIN(chain->length, (unsigned)PAIRS_KEPT); i++)
        if (chain->pairs[i] == pair)
            return true;
    return false;
}

/* It starts in another row of A or column of B than before. */
static bool slips(const struct checker *checker, const struct step *step)
{
    const struct reading *reading = &step->fetched->reading;
    const struct origin *now = &step->fetched->pattern.first, *before = &step->link->latest.first;
    unsigned width = reading->layout.row_bytes, mn = !reading->operand.transposed;
    uint32_t start = matrix_decode(checker->cluster->shape->arch, step->link->descriptor).start;
    if (now->kind == OP_TENSOR_LOAD && before->kind == OP_TENSOR_LOAD)
        return now->in_box[mn] != before->in_box[mn] && now->box_origin[mn] == before->box_origin[mn];
    return mn && width != NO_SWIZZLE && reading->layout.start / width % 8 != start / width % 8;
}

static bool report_crosswise(struct checker *checker, const struct chain *chain, const struct step *step,
                             const struct step *other)
{
    const struct reading *given = &step->fetched->reading;
    const struct pattern *first = &step->link->first;
    int64_t travelled = (int64_t)(step->fetched->pattern.first.address - first->first.address);
    /* Tiles that lie one after the other in global memory look the same. */
    bool is_tiled =
        !given->operand.transposed && chain->length > 1 && first->pitch <= step->natural * chain->length;
    struct reading solved;
    if (!step->is_known || !is_natural(other) || !other->link->has_been_natural || is_tiled ||
        travelled != step->crosswise * chain->length || !solve_layout(checker, given, true, &solved) ||
        !draft(checker, FINDING_MAJOR_MISMATCH, checker->op->place,
               "%s is read as %s-major, but it moves along K as if it were %s-major", given->operand.name,
               given->operand.transposed ? "MN" : "K", solved.operand.transposed ? "MN" : "K"))
        return false;
    note_origin(checker, given, &step->fetched->pattern.first);
    note_example(checker, given, &solved);
    if (chain->length == 1)
        note(checker, NULL,
             "if it really is %s-major, it is the start address that steps in the wrong direction",
             given->operand.transposed ? "MN" : "K");
    help_with_descriptor(checker, given, &solved);
    publish(checker);
    return true;
}

static bool report_step(struct checker *checker, const struct chain *chain, const struct step *step,
                        const char *fault)
{
    const struct reading *given = &step->fetched->reading;
    const struct link *link = step->link;
    uint64_t next = link->latest.first.address + (uint64_t)step->natural;
    bool ends_line = !given->operand.transposed && next - link->lowest >= (uint64_t)link->latest.pitch;
    struct reading solved;
    if (ends_line || !solve_start(checker, given, next, &solved) ||
        !draft(checker, FINDING_DESCRIPTOR_STEP, checker->op->place, "at step %u of K, %s %s", chain->length,
               given->operand.name, fault))
        return false;
    uint32_t before = matrix_decode(checker->cluster->shape->arch, link->descriptor).start;
    note_origin(checker, given,
                step->fetched->pattern.first.place ? &step->fetched->pattern.first : &link->latest.first);
    note_example(checker, given, &solved);
    note(
        checker, NULL,
        "the start moves by %d bytes from the step before; the next piece of K is %d bytes on, which is %d in the descriptor",
        (int)(given->layout.start - before), (int)(solved.layout.start - before),
        (int)(solved.layout.start - before) / CHUNK_BYTES);
    help_with_descriptor(checker, given, &solved);
    publish(checker);
    return true;
}

/* A line that starts late in a row of the swizzle runs on into the next row. */
static void check_spill(struct checker *checker, const struct fetched *fetched)
{
    const struct reading *given = &fetched->reading;
    const struct origin *origin = &fetched->pattern.first;
    unsigned width = given->layout.row_bytes, into = given->layout.start % width;
    unsigned length = MIN(given->chunks * CHUNK_BYTES, width);
    if (into + length <= width || origin->kind != OP_TENSOR_LOAD || origin->swizzle_bytes != width ||
        fetched->pattern.kind == PATTERN_REGULAR ||
        !draft(
            checker, FINDING_DESCRIPTOR_STEP, checker->op->place,
            "%s starts %u bytes into a %u-byte row of its swizzle, so the %u bytes that are read run on into the next row",
            given->operand.name, into, width, length))
        return;
    note_origin(checker, given, origin);
    help(checker, "split the operand only at multiples of %u bytes, or write it with a narrower swizzle",
         length);
    publish(checker);
}

/* NULL if nothing is wrong with the step on the face of it. */
static const char *fault_of(const struct checker *checker, const struct chain *chain,
                            const struct fetched *operands[2], const struct step *step,
                            const struct step *other)
{
    const struct origin *origin = &step->fetched->pattern.first;
    bool of_b = is_b(&step->fetched->reading);
    if (!step->is_known) {
        bool is_in_other =
            origin->tensor && other->natural && origin->tensor == other->link->latest.first.tensor;
        return is_in_other || !chunk_at(checker, step->fetched->addresses[0])->written
                   ? "moves out of its tiles"
                   : NULL;
    }
    if (slips(checker, step))
        return of_b ? "slips to other columns (n)" : "slips to other rows (m)";
    if (!other->is_known)
        return NULL;
    if ((double)step->distance * (double)other->natural != (double)other->distance * (double)step->natural)
        return of_b ? "does not move along K as A does" : "does not move along K as B does";
    if (step->distance > 0 && step->distance < step->natural)
        return "overlaps the piece of K before it";
    return repeats_a_product(chain, operands) ? "goes back to a piece of K that has been multiplied already"
                                              : NULL;
}

/* While B goes on within one box, an A in TMEM has no reason to do anything but go on too. */
static void check_tmem_step(struct checker *checker, const struct chain *chain, const struct step *b)
{
    const struct tcgen05_op *op = &checker->op->tcgen05;
    int32_t columns = (int32_t)(op->a - chain->a_in_tmem);
    if (!is_natural(b) || !b->fetched->pattern.first.tensor ||
        b->fetched->pattern.first.serial != b->link->latest.first.serial || columns == TMEM_A_COLUMNS ||
        columns < 0 || columns > 4 * TMEM_A_COLUMNS ||
        !draft(checker, FINDING_DESCRIPTOR_STEP, checker->op->place,
               "at step %u of K, A moves on by %d columns of TMEM, but each MMA takes 8", chain->length,
               columns))
        return;
    help(checker, "add 8 to A's address for each step: a column has 4 bytes of K");
    publish(checker);
}

static bool changes_box(const struct step *step)
{
    const struct origin *now = &step->fetched->pattern.first;
    return now->kind == OP_TENSOR_LOAD && now->serial != step->link->latest.first.serial;
}

/* Neither operand goes on along K, and just one turns to another box: the taps of a convolution, or a sum of
 * products with one factor. */
static bool starts_to_wander(const struct step steps[2])
{
    return steps[0].is_known && steps[1].is_known && !is_natural(&steps[0]) && !is_natural(&steps[1]) &&
           changes_box(&steps[0]) != changes_box(&steps[1]);
}

void check_steps(struct checker *checker, struct chain *chain, const struct fetched *operands[2])
{
    const struct step steps[2] = {measure(chain->length ? operands[0] : NULL, &chain->links[0]),
                                  measure(chain->length ? operands[1] : NULL, &chain->links[1])};
    chain->wanders = chain->length && (chain->wanders || starts_to_wander(steps));
    for (unsigned i = 0; i < 2 && !chain->wanders; i++) {
        const struct step *step = &steps[i], *other = &steps[!i];
        if (!step->natural || is_natural(step) ||
            (chain->length == 1 && report_crosswise(checker, chain, step, other)))
            continue;
        const char *fault = fault_of(checker, chain, operands, step, other);
        if (!fault || !report_step(checker, chain, step, fault))
            report_crosswise(checker, chain, step, other);
    }
    if (checker->op->kind == OP_TCGEN05_MMA && checker->op->tcgen05.form.a_in_tmem) {
        check_tmem_step(checker, chain, &steps[1]);
        chain->a_in_tmem = checker->op->tcgen05.a;
    }
    for (unsigned i = 0; i < 2; i++)
        if (operands[i])
            check_spill(checker, operands[i]);
}

/* Where along K, in elements, the operand's box starts and ends, and where it reads. */
struct place_in_k {
    int64_t origin, size, position;
};

static struct place_in_k place_in_k(const struct fetched *fetched)
{
    const struct origin *origin = &fetched->pattern.first;
    bool across = fetched->reading.operand.transposed;
    int64_t elements = across ? 1 : chunk_elements(&fetched->reading.operand),
            bytes = across ? 1 : origin->bytes;
    return (struct place_in_k){origin->box_origin[across] * elements / bytes,
                               origin->box_size[across] * elements / bytes,
                               origin->in_box[across] * elements / bytes};
}

void check_same_k(struct checker *checker, const struct fetched *operands[2])
{
    for (unsigned i = 0; i < 2; i++)
        if (!operands[i] || operands[i]->pattern.kind != PATTERN_REGULAR ||
            operands[i]->pattern.first.kind != OP_TENSOR_LOAD)
            return;
    const struct place_in_k places[2] = {place_in_k(operands[0]), place_in_k(operands[1])};
    if (operands[0]->reading.operand.k_bytes != operands[1]->reading.operand.k_bytes ||
        places[0].origin != places[1].origin || places[0].size != places[1].size ||
        places[0].position == places[1].position ||
        operands[0]->pattern.first.tensor == operands[1]->pattern.first.tensor)
        return;

    /* The one with a base offset is at fault, or else the one that is ahead. */
    const bool has_base[2] = {operands[0]->reading.layout.base_offset != 0,
                              operands[1]->reading.layout.base_offset != 0};
    unsigned wrong = has_base[0] != has_base[1] ? has_base[1] : places[1].position > places[0].position;
    const struct fetched *fetched = operands[wrong];
    struct reading given = fetched->reading, solved;
    int64_t behind = places[wrong].position - places[!wrong].position;
    uint64_t wanted = fetched->pattern.first.address -
                      (uint64_t)(given.operand.transposed ? behind * fetched->pattern.pitch
                                                          : behind * fetched->pattern.first.bytes /
                                                                chunk_elements(&given.operand));
    field_put(&matrix_formats[checker->cluster->shape->arch].fields[MATRIX_BASE_OFFSET],
              &given.operand.descriptor, 0);
    given = reading_of(checker, given.operand);
    if (!solve_start(checker, &given, wanted, &solved) ||
        !draft(
            checker,
            solved.layout.start == given.layout.start ? FINDING_BASE_OFFSET_MISMATCH
                                                      : FINDING_DESCRIPTOR_STEP,
            checker->op->place,
            "A is read from k = %" PRId64 " and B from k = %" PRId64 ", in boxes that both start at %" PRId64,
            places[0].origin + places[0].position, places[1].origin + places[1].position, places[0].origin))
        return;
    note_origin(checker, &fetched->reading, &fetched->pattern.first);
    note_example(checker, &fetched->reading, &solved);
    help_with_descriptor(checker, &fetched->reading, &solved);
    publish(checker);
}

void extend_chain(struct chain *chain, const struct fetched *operands[2])
{
    for (unsigned i = 0; i < 2; i++) {
        struct link *link = &chain->links[i];
        struct pattern pattern = operands[i] ? operands[i]->pattern : (struct pattern){0};
        struct step step = measure(operands[i], link);
        if (chain->length == 0)
            *link = (struct link){pattern, .lowest = UINT64_MAX, .has_been_natural = true};
        else
            link->has_been_natural &= is_natural(&step);
        link->latest = pattern;
        link->descriptor = operands[i] ? operands[i]->reading.operand.descriptor : 0;
        link->lowest = MIN(link->lowest, pattern.first.address);
    }
    chain->pairs[chain->length++ % PAIRS_KEPT] = pair_of(operands);
}
