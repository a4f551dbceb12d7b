/* What a descriptor reads, in terms of global memory, and the search for one that reads a piece of a matrix.
 */
#include <limits.h>

#include "check/mma.h"

struct reading reading_of(const struct checker *checker, struct shared_operand operand)
{
    return (struct reading){operand, matrix_decode(checker->cluster->shape->arch, operand.descriptor),
                            .lines = operand_lines(&operand),
                            .chunks = operand_line_bytes(&operand) / CHUNK_BYTES};
}

static uint32_t address_in(const struct reading *reading, const uint32_t *addresses, unsigned line,
                           unsigned chunk)
{
    return addresses ? addresses[line * reading->chunks + chunk] : reading_address(reading, line, chunk);
}

/* Of `count` chunks, `step` apart among the addresses, how many from the first on are the same bytes of rows
 * that follow each other in its box. */
static size_t rows_in_box(const struct chunk *chunks, const struct loaded_box *box, const uint32_t *addresses,
                          size_t step, size_t count)
{
    const unsigned swizzle_bytes = box->first.swizzle_bytes, atom_bytes = box->first.atom_bytes,
                   row_bytes = 1U << box->log2_row_bytes,
                   origin = chunks[shared_offset(*addresses) / CHUNK_BYTES].origin;
    uint32_t unswizzled = swizzle_atoms(*addresses, swizzle_bytes, atom_bytes, 0);
    size_t rows = 0;
    for (; rows < count; rows++, addresses += step, unswizzled += row_bytes)
        if (*addresses != swizzle_atoms(unswizzled, swizzle_bytes, atom_bytes, 0) ||
            chunks[shared_offset(*addresses) / CHUNK_BYTES].origin != origin)
            break;
    return rows;
}

/* The usual case, in a loop of its own, which gives no chunk of a box an origin of its own. */
static bool is_all_regular(const struct checker *checker, const struct reading *reading,
                           const uint32_t *addresses, const struct pattern *pattern)
{
    const struct chunk *chunks = checker->ctas[reading->operand.rank].chunks;
    const uint64_t pitch = (uint64_t)pattern->pitch;
    for (size_t chunk = 0; chunk < reading->chunks; chunk++) {
        for (size_t line = 0, run; line < reading->lines; line += run) {
            const uint32_t *at = addresses + line * reading->chunks + chunk;
            const unsigned kept_in = chunks[shared_offset(*at) / CHUNK_BYTES].origin;
            const struct loaded_box *box =
                kept_in >= FIRST_BOX ? &checker->boxes.items[kept_in - FIRST_BOX] : NULL;
            const struct origin *own =
                &checker->ctas[reading->operand.rank].origins[shared_offset(*at) / CHUNK_BYTES];
            const uint64_t source = pattern->first.address + line * pitch + chunk * pattern->first.bytes;
            if (box ? source_in_box(box, place_in_box(box, shared_offset(*at))) != source
                    : kept_in == NO_ORIGIN || !tells_layout(own) || own->address != source)
                return false;
            run = box && box->stride == pitch
                      ? rows_in_box(chunks, box, at, reading->chunks, reading->lines - line)
                      : 1;
        }
    }
    return true;
}

struct pattern find_pattern(const struct checker *checker, const struct reading *reading,
                            const uint32_t *addresses)
{
    const struct origin *first = origin_at(checker, address_in(reading, addresses, 0, 0));
    const struct origin *second = origin_at(checker, address_in(reading, addresses, 1, 0));
    if (!first || !second)
        return (struct pattern){PATTERN_UNKNOWN, .first = first ? *first : (struct origin){0}};
    struct pattern pattern = {PATTERN_REGULAR, *first, .pitch = (int64_t)(second->address - first->address)};
    /* The rows of a box that is wider than its tensor overlap, where TMA fills them. */
    bool is_next_in_box = first->kind == OP_TENSOR_LOAD && second->in_box[1] == first->in_box[1] + 1;
    if (pattern.pitch < (is_next_in_box ? 1 : (int64_t)reading->chunks * first->bytes) ||
        second->in_box[0] != first->in_box[0])
        pattern.kind = PATTERN_SEPARABLE;
    if (addresses && pattern.kind == PATTERN_REGULAR && is_all_regular(checker, reading, addresses, &pattern))
        return pattern;
    for (unsigned line = 0; line < reading->lines; line++) {
        for (unsigned chunk = 0; chunk < reading->chunks; chunk++) {
            uint32_t address = address_in(reading, addresses, line, chunk);
            const struct origin *origin = origin_at(checker, address);
            if (!origin) {
                pattern.has_unknowns = true;
                pattern.has_holes |= !is_in_range(checker, address) || !chunk_at(checker, address)->written;
                continue;
            }
            if (origin->address ==
                    first->address + line * (uint64_t)pattern.pitch + (uint64_t)chunk * first->bytes &&
                pattern.kind == PATTERN_REGULAR)
                continue;
            const struct origin *in_line = origin_at(checker, address_in(reading, addresses, line, 0));
            const struct origin *across = origin_at(checker, address_in(reading, addresses, 0, chunk));
            bool separates =
                !in_line || !across || origin->address - in_line->address == across->address - first->address;
            /* Lines may be gathered from anywhere, but not from a little to the side of where they belong. */
            int64_t aside = (int64_t)(origin->address - first->address - line * (uint64_t)pattern.pitch);
            separates &= chunk != 0 || aside == 0 || llabs(aside) >= reading->layout.row_bytes;
            pattern.kind = MIN(pattern.kind, separates ? PATTERN_SEPARABLE : PATTERN_SCRAMBLED);
        }
    }
    return pattern;
}

static const struct record *copy_into(const struct checker *checker, uint32_t address)
{
    FOR_EACH_RECORD (record, chunk_at(checker, address)->history)
        if (record->writes && record->channel == CHANNEL_PHASE)
            return record;
    return NULL;
}

static bool is_in_one_stage(const struct checker *checker, const struct reading *reading)
{
    const struct record *first = copy_into(checker, reading_address(reading, 0, 0));
    const struct record *last =
        copy_into(checker, reading_address(reading, reading->lines - 1, reading->chunks - 1));
    return !first || !last || first->barrier == last->barrier;
}

bool is_past_tile(const struct checker *checker, const struct fetched *fetched, unsigned index)
{
    const struct pattern *pattern = &fetched->pattern;
    unsigned line = index / fetched->reading.chunks;
    if (pattern->first.kind != OP_TENSOR_LOAD || fetched->reading.operand.transposed ||
        pattern->first.in_box[1] + line < pattern->first.box_size[1])
        return false;
    const struct record *first = copy_into(checker, fetched->addresses[0]),
                        *own = copy_into(checker, fetched->addresses[index]);
    const struct origin *origin = origin_at(checker, fetched->addresses[line * fetched->reading.chunks]);
    return first && !(own && own->barrier == first->barrier) &&
           !(origin && origin->address == pattern->first.address + line * (uint64_t)pattern->pitch);
}

static const struct field *field_of(const struct checker *checker, enum matrix_field field)
{
    return &matrix_formats[checker->cluster->shape->arch].fields[field];
}

static bool set_field(const struct checker *checker, struct reading *reading, enum matrix_field field,
                      uint64_t value)
{
    bool ignores_swizzle = reading->ignores_swizzle;
    if (!field_put(field_of(checker, field), &reading->operand.descriptor, value))
        return false;
    *reading = reading_of(checker, reading->operand);
    reading->ignores_swizzle = ignores_swizzle;
    return true;
}

static uint32_t unswizzled(const struct reading *reading, uint32_t address)
{
    return reading->ignores_swizzle ? shared_offset(address)
                                    : matrix_swizzle(&reading->layout, shared_offset(address));
}

/* The first chunk that a stride moves is moved by exactly that stride, and by no other. */
static bool solve_stride(const struct checker *checker, struct reading *reading, enum matrix_field field,
                         const struct pattern *wanted)
{
    struct reading still = *reading, moved;
    set_field(checker, &still, field, 0);
    moved = still;
    set_field(checker, &moved, field, 1024);
    for (unsigned line = 0; line < reading->lines; line++) {
        for (unsigned chunk = 0; chunk < reading->chunks; chunk++) {
            uint32_t from = reading_address(&still, line, chunk);
            if (from == reading_address(&moved, line, chunk))
                continue;
            uint64_t source = wanted->first.address + line * (uint64_t)wanted->pitch +
                              (uint64_t)chunk * wanted->first.bytes;
            const struct origin *origin = origin_at(checker, reading_address(reading, line, chunk));
            if (origin && origin->address == source)
                return true;
            for (uint32_t at = from & ~127U; is_in_range(checker, at); at += CHUNK_BYTES)
                if ((origin = origin_at(checker, at)) && origin->address == source &&
                    unswizzled(reading, at) > unswizzled(reading, from))
                    return set_field(checker, reading, field,
                                     unswizzled(reading, at) - unswizzled(reading, from));
            return false;
        }
    }
    return true;
}

static bool solve_strides(const struct checker *checker, struct reading *reading)
{
    struct reading corner = *reading; /* the part that no stride moves */
    corner.lines = reading->layout.wide_atoms ? 4 : 8;
    corner.chunks = MIN(reading->chunks, reading->layout.row_bytes / CHUNK_BYTES);
    if (reading->lines < corner.lines || reading->chunks == 0)
        return false;
    struct pattern wanted = find_pattern(checker, &corner, NULL);
    if (wanted.kind != PATTERN_REGULAR || !solve_stride(checker, reading, MATRIX_LBO, &wanted) ||
        !solve_stride(checker, reading, MATRIX_SBO, &wanted))
        return false;
    wanted = find_pattern(checker, reading, NULL);
    return wanted.kind == PATTERN_REGULAR && !wanted.has_holes && is_in_one_stage(checker, reading);
}

static bool can_transpose(const struct checker *checker, const struct shared_operand *operand)
{
    if (checker->op->kind == OP_WGMMA)
        return operand->element_bytes == 2;
    return checker->op->kind == OP_TCGEN05_MMA && !mma_is_packed(checker->op->tcgen05.form.kind);
}

/* Of a candidate. Changing the major order, or how the tile is written, comes last. */
static unsigned cost_of(const struct reading *given, const struct reading *solved)
{
    const struct matrix_layout *a = &given->layout, *b = &solved->layout;
    unsigned fields = (a->lbo != b->lbo) + (a->sbo != b->sbo) +
                      (a->row_bytes != b->row_bytes || a->wide_atoms != b->wide_atoms) +
                      (a->base_offset != b->base_offset && b->row_bytes != NO_SWIZZLE);
    return 2 * fields + (b->base_offset != 0) + 16U * solved->ignores_swizzle +
           32U * (given->operand.transposed != solved->operand.transposed);
}

/* Contiguous memory that threads copied is a matrix with rows of any length, so narrower rows are no
 * evidence. */
static bool is_credible(const struct checker *checker, const struct reading *given,
                        const struct reading *solved)
{
    struct pattern pattern = find_pattern(checker, solved, NULL);
    return pattern.first.kind == OP_TENSOR_LOAD || pattern.pitch > solved->layout.row_bytes ||
           solved->layout.row_bytes >= given->layout.row_bytes;
}

bool solve_layout(const struct checker *checker, const struct reading *reading, bool flipped,
                  struct reading *solved)
{
    enum { BASE_OFFSETS = 8, WITHOUT_XOR = BASE_OFFSETS };
    const struct field *swizzle = field_of(checker, MATRIX_SWIZZLE);
    unsigned fewest = UINT_MAX;
    for (unsigned flip = flipped; flip <= can_transpose(checker, &reading->operand); flip++) {
        for (unsigned code = 0; code < 1U << swizzle->bits; code++) {
            for (unsigned base = 0; field_value_name(swizzle, code) && base <= WITHOUT_XOR; base++) {
                struct reading candidate = *reading;
                candidate.operand.transposed ^= flip;
                candidate.ignores_swizzle = base == WITHOUT_XOR;
                set_field(checker, &candidate, MATRIX_SWIZZLE, code);
                set_field(checker, &candidate, MATRIX_BASE_OFFSET, base % BASE_OFFSETS);
                if (candidate.layout.wide_atoms ==
                        (candidate.operand.transposed && candidate.operand.element_bytes == 4) &&
                    solve_strides(checker, &candidate) && cost_of(reading, &candidate) < fewest &&
                    is_credible(checker, reading, &candidate)) {
                    fewest = cost_of(reading, &candidate);
                    *solved = candidate;
                }
            }
        }
    }
    return fewest != UINT_MAX;
}

bool solve_start(const struct checker *checker, const struct reading *reading, uint64_t source,
                 struct reading *solved)
{
    uint32_t newest = 0;
    for (uint32_t at = shared_address(reading->operand.rank, SHARED_START); is_in_range(checker, at);
         at += CHUNK_BYTES) {
        const struct origin *origin = origin_at(checker, at);
        struct reading candidate = *reading;
        if (!origin || origin->address != source || origin->serial <= newest ||
            !set_field(checker, &candidate, MATRIX_START, unswizzled(reading, at)))
            continue;
        struct pattern pattern = find_pattern(checker, &candidate, NULL);
        if (pattern.kind == PATTERN_REGULAR && !pattern.has_holes) {
            newest = origin->serial;
            *solved = candidate;
        }
    }
    return newest != 0;
}
