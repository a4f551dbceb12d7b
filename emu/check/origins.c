/* Shared memory remembers where in global memory each chunk came from, and by which copy or store. */
#include "check/checker.h"

enum { SWIZZLE_ROWS = 8 };

/* Some bytes of one chunk, of which the first is from `source`. */
static void set_origin(struct checker *checker, uint32_t address, uint64_t source, unsigned size)
{
    struct origin *origin = &chunk_at(checker, address)->origin;
    uint64_t first = source - address % CHUNK_BYTES;
    uint16_t known = origin->address == first && origin->kind == checker->op->kind ? origin->known : 0;
    *origin = (struct origin){checker->op->place,         first,
                              ++checker->copies,          known | byte_mask(address, size),
                              (uint8_t)checker->op->kind, .bytes = CHUNK_BYTES};
}

void origins_stored(struct checker *checker, unsigned index, const struct register_shadow *shadow)
{
    unsigned size = type_bytes(checker->op->access.type);
    FOR_EACH_LANE (lane, size == shadow->loaded_bytes ? shadow->loaded & checker->op->lanes : 0)
        set_origin(checker, checker->lane_addresses[lane] + index * size, shadow->addresses[lane], size);
}

void origins_copied(struct checker *checker, uint32_t lanes, const struct span *span)
{
    const struct op *op = checker->op;
    uint32_t address = (uint32_t)span->address;
    if (op->kind == OP_CP_ASYNC) {
        const struct row *sizes = op->cp_async.source_bytes;
        if (!sizes || (uint32_t)sizes->lane[lowest_bit(lanes)] != 0)
            set_origin(checker, address, op->cp_async.from->lane[lowest_bit(lanes)], op->cp_async.bytes);
    }
    for (uint32_t at = 0; op->kind == OP_BULK_COPY && at < span->size; at += CHUNK_BYTES) {
        taint_id taint = op->bulk.to_space == SPACE_GLOBAL
                             ? shared_taint(checker, address + at, (uint16_t)~op->bulk.skipped_bytes)
                             : 0;
        if (taint)
            poison_reaches_output(checker, taint, op->bulk.to + at);
        if (op->bulk.from_space == SPACE_GLOBAL)
            set_origin(checker, address + at, op->bulk.from + at, CHUNK_BYTES);
    }
}

static bool is_off_period(const struct op *op, const struct tensor_map *map)
{
    return map->swizzle_bytes != NO_SWIZZLE && !op->tensor.four_rows &&
           op->tensor.shared % (map->swizzle_bytes * SWIZZLE_ROWS * CHUNK_BYTES / map->atom_bytes) != 0;
}

static struct origin origin_of_box(struct checker *checker, const struct box_row *row)
{
    const struct tensor_op *load = &checker->op->tensor;
    const struct tensor_map *map = row->map;
    return (struct origin){
        .place = checker->op->place,
        .serial = ++checker->copies,
        .known = map->interleave_bytes ? 0 : UINT16_MAX,
        .kind = OP_TENSOR_LOAD,
        .bytes = (uint8_t)row->chunk_bytes,
        .tensor = map->address,
        .box_origin = {(int32_t)((int64_t)load->coordinates[0] * map->element_bits / 8),
                       load->coordinates[1]},
        .box_size = {(uint16_t)(map->box[0] * map->element_bits / 8),
                     (uint16_t)(load->four_rows || map->rank < 2 ? 1 : map->box[1])},
        .swizzle_bytes = (uint8_t)map->swizzle_bytes,
        .atom_bytes = (uint8_t)map->atom_bytes,
        .type = (uint8_t)map->type,
        .off_period = is_off_period(checker->op, map),
        .is_gathered = load->four_rows || map->im2col,
    };
}

void origins_box_loaded(struct checker *checker, const struct box_row *row)
{
    if (row->index == 0)
        checker->box = origin_of_box(checker, row);
    const uint16_t height = MAX(checker->box.box_size[1], 1),
                   line = (uint16_t)(row->index < height ? row->index : row->index % height);
    struct chunk *chunks = checker->ctas[shared_rank(row->shared[0])].chunks;
    for (size_t i = 0, count = row->chunks, bytes = row->chunk_bytes; i < count; i++) {
        struct origin *origin = &chunks[shared_offset(row->shared[i]) / CHUNK_BYTES].origin;
        *origin = checker->box;
        origin->address = row->start + i * bytes;
        origin->in_box[0] = (uint16_t)(i * bytes);
        origin->in_box[1] = line;
    }
}

void report_off_period(struct checker *checker, uint32_t address, const struct place *copy,
                       const struct place *access, unsigned swizzle_bytes)
{
    if (!draft(
            checker, FINDING_MISALIGNED_TILE, copy,
            "this tile has the %uB swizzle and does not start at a multiple of %u bytes, but threads access it too",
            swizzle_bytes, SWIZZLE_ROWS * swizzle_bytes))
        return;
    note(checker, access, "a thread accesses %s here", WHERE(checker, address));
    note(
        checker, NULL,
        "TMA swizzles the whole shared address; code that swizzles an offset within the tile disagrees with it");
    help(checker, "align the tile to %u bytes", SWIZZLE_ROWS * swizzle_bytes);
    publish(checker);
}

void origins_box_stored(struct checker *checker, const struct box_row *row)
{
    if (row->index || !is_off_period(checker->op, row->map))
        return;
    FOR_EACH_RECORD (record, chunk_at(checker, row->shared[0])->history)
        if (record->writes && record->channel == CHANNEL_ISSUED)
            report_off_period(checker, row->shared[0], checker->op->place, record->place,
                              row->map->swizzle_bytes);
}
