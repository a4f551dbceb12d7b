/* Does an MMA read an operand as it was written? Rows may be gathered from anywhere, and a tile may be read
 * past its end, so a reading that is not regular is reported only with evidence: another descriptor that is,
 * or a swizzle that is not the tensor map's. */
#include <inttypes.h>
#include <stdio.h>

#include "check/mma.h"

static struct phrase name_swizzle(unsigned row_bytes, unsigned atom_bytes)
{
    struct phrase phrase;
    if (row_bytes == NO_SWIZZLE)
        snprintf(phrase.text, sizeof phrase.text, "no swizzle");
    else
        snprintf(phrase.text, sizeof phrase.text,
                 atom_bytes == CHUNK_BYTES ? "the %uB swizzle" : "the %uB swizzle in %uB atoms", row_bytes,
                 atom_bytes);
    return phrase;
}

static struct phrase swizzle_of(const struct reading *reading)
{
    return name_swizzle(reading->ignores_swizzle ? NO_SWIZZLE : reading->layout.row_bytes,
                        CHUNK_BYTES << reading->layout.wide_atoms);
}

/* "A[m][k]" or "B[k][n]", counted from the instruction's first element. */
static struct phrase name_element(const struct reading *reading, int64_t line, int64_t chunk)
{
    int64_t along = chunk * chunk_elements(&reading->operand);
    bool line_first = reading->operand.transposed == is_b(reading);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%c[%" PRId64 "][%" PRId64 "]", is_b(reading) ? 'B' : 'A',
             line_first ? line : along, line_first ? along : line);
    return phrase;
}

static struct phrase name_contents(const struct checker *checker, const struct reading *solved,
                                   uint32_t address)
{
    struct pattern wanted = find_pattern(checker, solved, NULL);
    const struct origin *found = origin_at(checker, address);
    struct phrase phrase;
    if (!found || found->tensor != wanted.first.tensor || wanted.pitch <= 0) {
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 !is_in_range(checker, address)        ? "is out of range"
                 : chunk_at(checker, address)->written ? "holds other data"
                                                       : "nothing has written");
        return phrase;
    }
    /* A TMA box tells a late column from an early one of the next line. */
    int64_t distance = (int64_t)(found->address - wanted.first.address),
            back = found->tensor ? found->box_origin[0] + found->in_box[0] -
                                       (wanted.first.box_origin[0] + wanted.first.in_box[0])
                                 : distance % wanted.pitch;
    snprintf(phrase.text, sizeof phrase.text,
             back < 0 || distance < back ? "holds %.64s, counting from this instruction's first element"
                                         : "holds %.64s",
             name_element(solved, (distance - back) / wanted.pitch, back / found->bytes).text);
    return phrase;
}

void note_example(struct checker *checker, const struct reading *given, const struct reading *solved)
{
    attach_layouts(checker, given, solved);
    if (given->operand.transposed != solved->operand.transposed) {
        note(checker, NULL, "so its rows and columns change places: what is read as %s is %s",
             name_element(given, 1, 0).text, name_element(solved, 1, 0).text);
        return;
    }
    for (unsigned i = 0; i < given->lines * given->chunks; i++) {
        unsigned line = i / given->chunks, chunk = i % given->chunks;
        uint32_t read = reading_address(given, line, chunk), stored = reading_address(solved, line, chunk);
        if (read != stored) {
            note(checker, NULL, "%s was stored at 0x%x but is read from 0x%x, which %s",
                 name_element(given, line, chunk).text, shared_offset(stored), shared_offset(read),
                 name_contents(checker, solved, read).text);
            return;
        }
    }
}

void note_origin(struct checker *checker, const struct reading *reading, const struct origin *origin)
{
    struct text fields = {0};
    struct format shown = matrix_formats[checker->cluster->shape->arch];
    shown.field_count = MATRIX_SWIZZLE + 1;
    format_put_fields(&fields, &shown, &reading->operand.descriptor);
    note(checker, NULL, "its descriptor is 0x%016" PRIx64 ": %s, %s-major", reading->operand.descriptor,
         text_string(&fields), reading->operand.transposed ? "MN" : "K");
    text_free(&fields);
    uint32_t start = shared_address(reading->operand.rank, reading->layout.start);
    if (origin->kind == OP_TENSOR_LOAD)
        note(checker, origin->place, "this copy wrote the tile that holds %s, in rows of %u bytes with %s",
             WHERE(checker, start), origin->box_size[0],
             name_swizzle(origin->swizzle_bytes, origin->atom_bytes).text);
    else if (origin->place)
        note(checker, origin->place, "this wrote %s", WHERE(checker, start));
}

void help_with_descriptor(struct checker *checker, const struct reading *given, const struct reading *solved)
{
    const struct field *fields = matrix_formats[checker->cluster->shape->arch].fields;
    struct text text = {0};
    if (given->operand.transposed != solved->operand.transposed && checker->op->kind == OP_WGMMA)
        text_printf(&text, " trans-%c=%d", is_b(given) ? 'b' : 'a', solved->operand.transposed);
    else if (given->operand.transposed != solved->operand.transposed)
        text_printf(&text, " %c_major=%s", is_b(given) ? 'b' : 'a', solved->operand.transposed ? "MN" : "K");
    for (const struct field *field = fields; field <= fields + MATRIX_SWIZZLE; field++) {
        char value[32];
        field_print(field, &solved->operand.descriptor, value, sizeof value);
        if (field_get(field, &given->operand.descriptor) != field_get(field, &solved->operand.descriptor))
            text_printf(&text, " %s=%s", field->name, value);
    }
    if (given->operand.descriptor != solved->operand.descriptor)
        text_printf(&text, ", which makes the descriptor 0x%016" PRIx64, solved->operand.descriptor);
    struct phrase swizzle = name_swizzle(solved->layout.row_bytes, CHUNK_BYTES << solved->layout.wide_atoms);
    if (!solved->ignores_swizzle)
        help(checker, "for %s, set%s", given->operand.name, text_string(&text));
    else
        help(
            checker,
            "write %s with %s: in its tensor map, or by storing at address ^ ((address >> 7) %% %u << 4)%s%s",
            given->operand.name, swizzle.text, solved->layout.row_bytes / CHUNK_BYTES,
            text.length ? "; and set" : "", text_string(&text));
    text_free(&text);
}

/* How far along K the operand's element `k` is from its first, in elements. */
static int64_t k_position(const struct checker *checker, const struct fetched *fetched, unsigned k)
{
    const struct reading *reading = &fetched->reading;
    unsigned each = chunk_elements(&reading->operand);
    const struct origin *origin =
        origin_at(checker, fetched->addresses[reading->operand.transposed ? k * reading->chunks : k / each]);
    int64_t distance = origin ? (int64_t)(origin->address - fetched->pattern.first.address) : 0;
    if (!origin || fetched->pattern.pitch == 0)
        return k;
    return reading->operand.transposed ? distance / fetched->pattern.pitch
                                       : distance / origin->bytes * each + k % each;
}

static unsigned k_length(const struct reading *reading)
{
    return reading->operand.transposed ? reading->lines : reading->chunks * chunk_elements(&reading->operand);
}

enum disorder { DISORDER_OF_ROWS, DISORDER_OF_K, DISORDER_BEYOND_DOUBT };

/* A reading may be meant if it takes distinct, whole lines of one matrix, or distinct pieces of the same
 * lines. */
static enum disorder judge_disorder(const struct checker *checker, const struct fetched *fetched)
{
    const struct reading *reading = &fetched->reading;
    const struct pattern *pattern = &fetched->pattern;
    bool lines_move = false, chunks_move = false;
    if (pattern->kind != PATTERN_SEPARABLE || pattern->has_holes || pattern->pitch <= 0)
        return DISORDER_BEYOND_DOUBT;
    for (unsigned i = 1; i < reading->lines * reading->chunks; i++) {
        unsigned line = i / reading->chunks, chunk = i % reading->chunks;
        const struct origin *origin = origin_at(checker, fetched->addresses[i]);
        int64_t distance = origin ? (int64_t)(origin->address - pattern->first.address) : 0;
        for (unsigned before = 0; before < i; before++)
            if (fetched->addresses[before] == fetched->addresses[i])
                return DISORDER_BEYOND_DOUBT;
        if (!origin || origin->tensor != pattern->first.tensor ||
            (chunk == 0 && distance % pattern->pitch != 0) ||
            (line == 0 && llabs(distance) >= pattern->pitch))
            return DISORDER_BEYOND_DOUBT;
        lines_move |= chunk == 0 && distance != line * pattern->pitch;
        chunks_move |= line == 0 && distance != (int64_t)chunk * origin->bytes;
    }
    return (reading->operand.transposed ? lines_move : chunks_move) ? DISORDER_OF_K : DISORDER_OF_ROWS;
}

static bool steps_through_k_alike(const struct checker *checker, const struct fetched *a,
                                  const struct fetched *b)
{
    if (k_length(&a->reading) != k_length(&b->reading))
        return false;
    for (unsigned k = 0; k < k_length(&a->reading); k++)
        if (k_position(checker, a, k) != k_position(checker, b, k))
            return false;
    return true;
}

/* A copy of contiguous memory, as it is, may be of data that has been arranged for the MMA already. */
static bool may_be_prearranged(const struct checker *checker, const struct fetched *fetched)
{
    const struct origin *first = &fetched->pattern.first;
    if (first->swizzle_bytes > NO_SWIZZLE)
        return false;
    for (unsigned i = 0; i < fetched->reading.lines * fetched->reading.chunks; i++) {
        const struct origin *origin = origin_at(checker, fetched->addresses[i]);
        if (origin && origin->address - first->address !=
                          (uint64_t)((int64_t)fetched->addresses[i] - fetched->addresses[0]))
            return false;
    }
    return true;
}

static bool draft_swizzle(struct checker *checker, const struct fetched *fetched, const char *written)
{
    const struct reading *given = &fetched->reading;
    bool is_matrix =
        type_is_float((enum type)fetched->pattern.first.type) && given->layout.row_bytes != NO_SWIZZLE;
    enum finding_id id = !is_matrix && may_be_prearranged(checker, fetched) ? FINDING_SUSPECT_LAYOUT
                                                                            : FINDING_SWIZZLE_MISMATCH;
    if (strcmp(swizzle_of(given).text, written) == 0)
        return draft(
            checker, id, checker->op->place,
            "%s is read with no swizzle, as blocks of 8 rows of 16 bytes, but was written in longer rows",
            given->operand.name);
    return draft(checker, id, checker->op->place, "%s is read with %s but was written with %s",
                 given->operand.name, swizzle_of(given).text, written);
}

static bool draft_mismatch(struct checker *checker, const struct fetched *fetched,
                           const struct fetched *other, const struct reading *solved)
{
    const struct reading *given = &fetched->reading;
    const struct matrix_layout *has = &given->layout, *needs = &solved->layout;
    const struct place *place = checker->op->place;
    const char *name = given->operand.name;
    if (given->operand.transposed != solved->operand.transposed)
        return draft(checker, FINDING_MAJOR_MISMATCH, place,
                     "%s is read as %s-major but was written %s-major", name,
                     given->operand.transposed ? "MN" : "K", solved->operand.transposed ? "MN" : "K");
    if (solved->ignores_swizzle || has->row_bytes != needs->row_bytes || has->wide_atoms != needs->wide_atoms)
        return draft_swizzle(checker, fetched, swizzle_of(solved).text);
    if (has->base_offset != needs->base_offset && has->row_bytes != NO_SWIZZLE)
        return draft(checker, FINDING_BASE_OFFSET_MISMATCH, place,
                     "%s is read with base offset %u, but its swizzle needs %u", name, has->base_offset,
                     needs->base_offset);

    enum disorder disorder = judge_disorder(checker, fetched);
    bool other_is_known = other && other->pattern.kind >= PATTERN_SEPARABLE;
    if (disorder == DISORDER_OF_K && other_is_known && steps_through_k_alike(checker, fetched, other))
        return false;
    enum finding_id id = disorder == DISORDER_OF_ROWS || (disorder == DISORDER_OF_K && !other_is_known)
                             ? FINDING_SUSPECT_LAYOUT
                             : FINDING_STRIDE_MISMATCH;
    if (has->lbo != needs->lbo && has->sbo != needs->sbo)
        return draft(checker, id, place,
                     "%s is read with LBO %u and SBO %u, but was written for LBO %u and SBO %u", name,
                     has->lbo, has->sbo, needs->lbo, needs->sbo);
    bool is_lbo = has->lbo != needs->lbo;
    return draft(checker, id, place, "%s is read with %s %u, but was written for %u", name,
                 is_lbo ? "LBO" : "SBO", is_lbo ? has->lbo : has->sbo, is_lbo ? needs->lbo : needs->sbo);
}

/* Gathered rows are never regular, and the search is slow: it is made for an instruction ever more rarely. */
static bool is_time_to_solve(struct checker *checker, const struct reading *reading)
{
    struct tally {
        uintptr_t key;
        uint64_t count;
    };
    uintptr_t key = (uintptr_t)checker->op->place + is_b(reading);
    struct tally *tally = map_get(&checker->unsolved, &key, sizeof key);
    if (!tally) {
        tally = arena_alloc(&checker->arena, 1, sizeof *tally);
        if (!have_memory(checker, tally))
            return false;
        tally->key = key;
        have_memory(checker, map_put(&checker->unsolved, &tally->key, sizeof key, tally));
    }
    return is_power_of_two(++tally->count);
}

static void check_type(struct checker *checker, const struct fetched *fetched)
{
    const struct shared_operand *operand = &fetched->reading.operand;
    enum type written = (enum type)fetched->pattern.first.type,
              read = operand->type == TYPE_TF32 ? TYPE_F32 : operand->type;
    if (!type_is_float(written) || read == TYPE_NONE || written == read ||
        !draft(checker, FINDING_TYPE_MISMATCH, checker->op->place,
               "%s is read as %s, but its tensor map says %s", operand->name, type_name(operand->type),
               type_name(written)))
        return;
    note(checker, fetched->pattern.first.place, "this copy wrote it");
    help(
        checker,
        "give the MMA the data's type; if the tensor map only stands for the size, give that an integer type");
    publish(checker);
}

/* Rows or the end of K may be unwritten, and then any other descriptor that avoids them fits as well. */
static bool differs_only_in_strides(const struct reading *a, const struct reading *b)
{
    return a->operand.transposed == b->operand.transposed && a->layout.row_bytes == b->layout.row_bytes &&
           a->layout.base_offset == b->layout.base_offset && !b->ignores_swizzle;
}

/* The chunks of each row are out of order, and those of the other operand are not, or not in that way. */
static bool draft_order_of_k(struct checker *checker, const struct fetched *fetched,
                             const struct fetched *other)
{
    if (fetched->reading.operand.transposed || !other || other->pattern.kind < PATTERN_SEPARABLE ||
        k_length(&fetched->reading) != k_length(&other->reading) ||
        judge_disorder(checker, fetched) != DISORDER_OF_K || steps_through_k_alike(checker, fetched, other))
        return false;
    unsigned k = 0;
    while (k_position(checker, fetched, k) == k_position(checker, other, k))
        k++;
    return draft(checker, FINDING_DESCRIPTOR_STEP, checker->op->place,
                 "A and B go through K in different orders: at k = %u, %s is %" PRId64
                 " elements from its first, and %s %" PRId64,
                 k, fetched->reading.operand.name, k_position(checker, fetched, k),
                 other->reading.operand.name, k_position(checker, other, k));
}

void check_layout(struct checker *checker, const struct fetched *fetched, const struct fetched *other)
{
    const struct reading *given = &fetched->reading;
    const struct origin *origin = &fetched->pattern.first;
    bool is_by_tma = origin->kind == OP_TENSOR_LOAD;
    bool swizzles_differ = is_by_tma && (origin->swizzle_bytes != given->layout.row_bytes ||
                                         origin->atom_bytes != CHUNK_BYTES << given->layout.wide_atoms);
    struct reading solved;
    check_type(checker, fetched);
    /* Gathered rows that happen to start with a regular run would fit a transposed descriptor. */
    if (origin->is_gathered && !swizzles_differ && fetched->pattern.kind == PATTERN_SEPARABLE)
        return;
    if ((fetched->pattern.kind == PATTERN_UNKNOWN && !swizzles_differ) ||
        (fetched->pattern.kind == PATTERN_REGULAR && !fetched->pattern.has_holes) ||
        !is_time_to_solve(checker, given))
        return;
    if (!is_by_tma && may_be_prearranged(checker, fetched) &&
        (!other || other->pattern.kind == PATTERN_UNKNOWN || may_be_prearranged(checker, other)))
        return;
    if (solve_layout(checker, given, false, &solved)) {
        if ((fetched->pattern.kind == PATTERN_REGULAR && !differs_only_in_strides(given, &solved)) ||
            !draft_mismatch(checker, fetched, other, &solved))
            return;
        note_origin(checker, given, origin);
        note_example(checker, given, &solved);
        help_with_descriptor(checker, given, &solved);
    } else if (swizzles_differ &&
               (fetched->pattern.kind == PATTERN_SCRAMBLED || origin->swizzle_bytes != NO_SWIZZLE)) {
        if (!draft_swizzle(checker, fetched, name_swizzle(origin->swizzle_bytes, origin->atom_bytes).text))
            return;
        note_origin(checker, given, origin);
        attach_box_layout(checker, given, origin);
        help(checker, "give the tensor map and the descriptor the same swizzle");
    } else if (
        fetched->pattern.kind == PATTERN_SCRAMBLED && !may_be_prearranged(checker, fetched) &&
        draft(
            checker, FINDING_SUSPECT_LAYOUT, checker->op->place,
            "the rows of %s that this reads are not alike along their length, and no descriptor would make them so",
            given->operand.name)) {
        note_origin(checker, given, origin);
        help(checker, "compare the swizzle of the stores with the descriptor's");
    } else if (draft_order_of_k(checker, fetched, other)) {
        note_origin(checker, given, origin);
        help(checker, "write both operands in the same order along K");
    } else {
        return;
    }
    publish(checker);
}
