/* Shared memory remembers where in global memory each chunk came from, and by which copy or store. */
#include "check/checker.h"

enum { SWIZZLE_ROWS = 8, MOST_BOXES = 1024 };

static struct origin *own_origin(const struct checker *checker, uint32_t address)
{
    chunk_at(checker, address)->origin = OWN_ORIGIN;
    return &checker->ctas[shared_rank(address)].origins[shared_offset(address) / CHUNK_BYTES];
}

struct origin *chunk_origin(const struct checker *checker, uint32_t address)
{
    const unsigned kept_in = chunk_at(checker, address)->origin;
    struct origin *origin = own_origin(checker, address);
    if (kept_in == NO_ORIGIN) {
        *origin = (struct origin){0};
    } else if (kept_in >= FIRST_BOX) {
        const struct loaded_box *box = &checker->boxes.items[kept_in - FIRST_BOX];
        const struct in_box place = place_in_box(box, shared_offset(address) & -CHUNK_BYTES);
        *origin = box->first;
        origin->address = source_in_box(box, place);
        origin->in_box[0] = (uint16_t)place.byte;
        origin->in_box[1] = (uint16_t)place.row;
    }
    return origin;
}

void origins_overwritten(struct checker *checker, uint32_t address, uint16_t bytes)
{
    struct chunk *chunk = chunk_at(checker, address);
    chunk->off_period = false;
    if (chunk->origin != NO_ORIGIN)
        chunk_origin(checker, address)->known &= (uint16_t)~bytes;
}

/* Some bytes of one chunk, of which the first is from `source`. */
static void set_origin(struct checker *checker, uint32_t address, uint64_t source, unsigned size)
{
    struct origin *origin = chunk_origin(checker, address);
    uint64_t first = source - address % CHUNK_BYTES;
    uint16_t known = origin->address == first && origin->kind == checker->op->kind ? origin->known : 0;
    *origin = (struct origin){checker->op->place,         first,
                              ++checker->copies,          known | byte_mask(address, size),
                              (uint8_t)checker->op->kind, .bytes = CHUNK_BYTES};
    chunk_at(checker, address)->off_period = false;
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
        .is_gathered = load->four_rows || map->im2col,
    };
}

void origins_box_loaded(struct checker *checker, const struct box_row *row)
{
    if (row->index == 0)
        checker->box = origin_of_box(checker, row);
    const uint16_t height = MAX(checker->box.box_size[1], 1),
                   line = (uint16_t)(row->index < height ? row->index : row->index % height);
    const bool off_period = is_off_period(checker->op, row->map);
    for (size_t i = 0, count = row->chunks, bytes = row->chunk_bytes; i < count; i++) {
        struct origin *origin = own_origin(checker, row->shared[i]);
        chunk_at(checker, row->shared[i])->off_period = off_period;
        *origin = checker->box;
        origin->address = row->start + i * bytes;
        origin->in_box[0] = (uint16_t)(i * bytes);
        origin->in_box[1] = line;
    }
}

/* Most have been overwritten by now. The chunks of the others get origins of their own. */
static void forget_boxes(struct checker *checker)
{
    for (unsigned rank = 0; rank < checker->cluster->shape->cta_count; rank++)
        for (uint32_t i = 0; i < checker->ctas[rank].chunk_count; i++)
            if (checker->ctas[rank].chunks[i].origin >= FIRST_BOX)
                chunk_origin(checker, shared_address(rank, i * CHUNK_BYTES));
    checker->boxes.count = 0;
}

void origins_plain_box_loaded(struct checker *checker, const struct plain_box *box)
{
    struct loaded_box loaded = {origin_of_box(checker, &box->first), box->stride, box->tile,
                                lowest_bit(box->first.inside)};
    loaded.first.address = box->first.start;
    if (checker->boxes.count == MOST_BOXES)
        forget_boxes(checker);
    if (!have_memory(checker, VEC_PUSH(&checker->boxes, loaded)))
        return;
    const uint16_t origin = (uint16_t)(FIRST_BOX + checker->boxes.count - 1);
    const bool off_period = is_off_period(checker->op, box->first.map);
    FOR_EACH_BIT (rank, box->ranks) {
        struct chunk *chunk = chunk_at(checker, shared_address(rank, box->tile));
        for (const struct chunk *end = chunk + plain_box_chunks(box); chunk < end; chunk++) {
            chunk->origin = origin;
            chunk->off_period = off_period;
        }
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
