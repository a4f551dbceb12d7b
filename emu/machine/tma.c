/* TMA: copies of a box between a tensor in global memory and a swizzled tile in shared memory. */
#include <inttypes.h>

#include "desc/padded.h"
#include "machine/memory.h"
#include "machine/tma_rules.h"

enum { MAX_ROW_BYTES = 256 * 8, OUT_OF_BOUNDS_NAN = 0x7ff7 };

/* The box of one copy. A row is its extent along dimension 0; if the tensor is interleaved, one slice of
 * that. */
struct box {
    struct tensor_map map;
    const int32_t *origin;
    struct im2col_walk walk;
    unsigned first_outer;       /* the first dimension along which rows follow one another */
    uint32_t extents[MAX_RANK]; /* rows along each of those */
    bool four_rows;             /* `origin` lists them, after the column */
    uint32_t rows, row_bytes;   /* the latter in global memory, and as the mbarrier counts them */
    uint32_t chunks;            /* of a row, in shared memory */
};

/* The part of one row that lies inside the tensor. */
struct row_part {
    uint64_t start; /* where the whole row would be */
    uint32_t skipped, bytes;
};

static tcemu_status open_box(struct warp *warp, const struct op *op, struct box *box)
{
    const uint8_t *bytes = memory_at(warp, op, op->lanes,
                                     (struct span){SPACE_GLOBAL, op->tensor.map, TENSOR_MAP_BYTES,
                                                   TENSOR_MAP_ALIGNMENT, .access = ACCESS_READ});
    if (!bytes)
        return TCEMU_FAULT;
    *box = (struct box){
        .map = tensor_map_decode(bytes), .origin = op->tensor.coordinates, .four_rows = op->tensor.four_rows};
    const struct tensor_map *map = &box->map;
    box->walk = (struct im2col_walk){map, op->tensor.mode, box->origin, op->tensor.offsets};
    /* Atomicity means nothing before sm_100a, or with no swizzle. */
    if (warp->cta->cluster->shape->arch == ARCH_SM90A || map->swizzle_bytes == NO_SWIZZLE) {
        box->map.atom_bytes = CHUNK_BYTES;
        box->map.flip = false;
    }
    tcemu_status status = tma_check_box(warp, op, map);
    if (status != TCEMU_OK)
        return status;
    if (map->flip)
        warp_assume(warp, op, "the lines that the swizzle's 8B flip applies to are the odd ones");

    /* Measured: the element stride of dimension 0 counts only with interleaving, where the box always holds
     * one group of channels. */
    bool interleaved = map->interleave_bytes != 0;
    box->first_outer = interleaved ? 0 : 1;
    box->row_bytes = interleaved ? map->interleave_bytes : map->box[0] * map->element_bits / 8;
    box->chunks = box_row_chunks(map);
    uint64_t rows = 1;
    for (unsigned i = box->first_outer; i < map->rank; i++) {
        bool channels = interleaved && i == map->rank - 2;
        box->extents[i] = channels ? 1 : (uint32_t)divide_up(map->box[i], map->steps[i]);
        rows *= box->extents[i];
    }
    box->rows = map->im2col ? im2col_rows(&box->walk) : box->four_rows ? 4 : (uint32_t)MIN(rows, UINT32_MAX);
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}

static void row_coordinates(const struct box *box, uint32_t row, int64_t at[MAX_RANK])
{
    if (box->map.im2col) {
        im2col_locate(&box->walk, row, at);
        return;
    }
    for (unsigned i = box->first_outer; i < box->map.rank; i++) {
        at[i] = box->four_rows ? box->origin[1 + row]
                               : box->origin[i] + (int64_t)(row % box->extents[i]) * box->map.steps[i];
        row /= box->extents[i];
    }
}

static struct row_part locate_row(const struct box *box, uint32_t row)
{
    const struct tensor_map *map = &box->map;
    uint64_t start = map->address;
    int64_t at[MAX_RANK] = {0};
    bool inside = true;
    row_coordinates(box, row, at);
    for (unsigned i = box->first_outer; i < map->rank; i++) {
        inside &= at[i] >= 0 && (uint64_t)at[i] < map->dims[i];
        start += (uint64_t)at[i] * map->strides[i];
    }
    if (map->interleave_bytes)
        return (struct row_part){start, 0, inside ? box->row_bytes : 0};
    unsigned bits = map->element_bits;
    int64_t first = MAX(box->origin[0], 0);
    int64_t end = MIN(box->origin[0] + (int64_t)map->box[0], (int64_t)map->dims[0]);
    start += (uint64_t)(box->origin[0] * (int64_t)bits / 8);
    if (!inside || first >= end)
        return (struct row_part){start, 0, 0};
    return (struct row_part){start, (uint32_t)(first - box->origin[0]) * bits / 8,
                             (uint32_t)(end - first) * bits / 8};
}

static void copy_chunk(uint8_t *to, const uint8_t *from, const struct box *box, uint32_t address)
{
    unsigned first = box_flips(&box->map, address) ? CHUNK_BYTES / 2 : 0;
    memcpy(to, from + first, CHUNK_BYTES / 2);
    memcpy(to + CHUNK_BYTES / 2, from + (CHUNK_BYTES / 2 - first), CHUNK_BYTES / 2);
}

/* Moves one row between a buffer, where it is as in global memory, and the tile at `tile`, an address in
 * shared::cluster. A load leaves padding as it was; a store of 6-bit elements finds one in each byte. */
static tcemu_status move_tile_row(struct warp *warp, const struct op *op, const struct box *box,
                                  uint32_t tile, uint32_t row, uint8_t *buffer, enum access access)
{
    const struct tensor_map *map = &box->map;
    struct row_part part = locate_row(box, row);
    bool is_load = access == ACCESS_WRITE;
    unsigned packed_bytes = box->row_bytes / box->chunks, size = is_load ? packed_bytes : CHUNK_BYTES;
    for (uint32_t i = 0; i < box->chunks; i++, buffer += packed_bytes) {
        uint32_t address = box_chunk_address(map, tile, row, i);
        struct span span = {SPACE_CLUSTER, address, size, 1, .access = access};
        uint8_t *chunk = find_shared(warp, span);
        if (!chunk) {
            report_bad_span(warp, op, op->lanes, span);
            return TCEMU_FAULT;
        }
        uint32_t first = i * packed_bytes, end = MIN(first + packed_bytes, part.skipped + part.bytes);
        if (warp->cta->cluster->observers)
            announce_box_chunk(warp, op, span,
                               &(struct box_chunk){map, row, i, part.start + first, packed_bytes,
                                                   first >= part.skipped && end > first ? end - first : 0});
        if (!map->padded)
            copy_chunk(is_load ? chunk : buffer, is_load ? buffer : chunk, box, address);
        else if (is_load)
            memcpy(chunk, buffer, size);
        else
            pack_chunk(buffer, chunk, map->element_bits);
    }
    return TCEMU_OK;
}

static tcemu_status fetch_row(struct warp *warp, const struct op *op, const struct box *box, uint32_t row,
                              uint8_t *buffer)
{
    struct row_part part = locate_row(box, row);
    for (uint32_t byte = 0; part.bytes < box->row_bytes && byte < box->row_bytes; byte += 2)
        store_bytes(buffer + byte, box->map.fill_nan ? OUT_OF_BOUNDS_NAN : 0, 2);
    if (part.bytes == 0)
        return TCEMU_OK;
    const uint8_t *from = memory_at(warp, op, op->lanes,
                                    (struct span){SPACE_GLOBAL, part.start + part.skipped, part.bytes,
                                                  CHUNK_BYTES, .access = ACCESS_READ});
    if (!from)
        return TCEMU_FAULT;
    uint8_t *to = memcpy(buffer + part.skipped, from, part.bytes);
    /* Measured: a load flushes nothing, even through a .ftz map. */
    for (uint32_t byte = 0; box->map.round_to_tf32 && byte + 4 <= part.bytes; byte += 4)
        store_bytes(to + byte, tma_round_to_tf32((uint32_t)load_bytes(to + byte, 4)), 4);
    return TCEMU_OK;
}

/* ISA, cp.async.bulk.tensor: under cta_group::2 the mbarrier's address picks one block of each pair. */
static uint32_t signalled_mbarrier(const struct tensor_op *load, unsigned destination)
{
    unsigned rank = load->paired ? (destination & ~1U) | (shared_rank(load->mbarrier) & 1) : destination;
    return shared_address(rank, shared_offset(load->mbarrier));
}

static tcemu_status load_box(struct warp *warp, const struct op *op, const struct box *box, uint32_t ranks)
{
    uint32_t offset = shared_offset(op->tensor.shared);
    for (uint32_t row = 0; row < box->rows; row++) {
        uint8_t buffer[MAX_ROW_BYTES];
        if (fetch_row(warp, op, box, row, buffer) != TCEMU_OK)
            return TCEMU_FAULT;
        FOR_EACH_BIT (rank, ranks)
            if (move_tile_row(warp, op, box, shared_address(rank, offset), row, buffer, ACCESS_WRITE) !=
                TCEMU_OK)
                return TCEMU_FAULT;
    }
    FOR_EACH_BIT (rank, ranks)
        if (mbarrier_deliver(warp, op, signalled_mbarrier(&op->tensor, rank), box->rows * box->row_bytes) !=
            TCEMU_OK)
            return TCEMU_FAULT;
    return TCEMU_OK;
}

static tcemu_status store_box(struct warp *warp, const struct op *op, const struct box *box, uint32_t ranks)
{
    const struct tensor_op *tensor = &op->tensor;
    uint32_t tile = shared_address(lowest_bit(ranks), shared_offset(tensor->shared));
    enum access access = tensor->reduction == REDUCE_NONE ? ACCESS_WRITE : ACCESS_UPDATE;
    for (uint32_t row = 0; row < box->rows; row++) {
        uint8_t buffer[MAX_ROW_BYTES];
        if (move_tile_row(warp, op, box, tile, row, buffer, ACCESS_READ) != TCEMU_OK)
            return TCEMU_FAULT;
        struct row_part part = locate_row(box, row);
        if (part.bytes == 0)
            continue;
        /* Measured: whole chunks are written, even past the end of a row. */
        part.bytes = (uint32_t)align_up(part.bytes, CHUNK_BYTES);
        uint8_t *to = memory_at(warp, op, op->lanes,
                                (struct span){SPACE_GLOBAL, part.start + part.skipped, part.bytes,
                                              CHUNK_BYTES, .access = access});
        if (!to)
            return TCEMU_FAULT;
        reduce_bytes(to, buffer + part.skipped, part.bytes, tensor->reduction, box->map.type, box->map.flush);
    }
    return TCEMU_OK;
}

static tcemu_status report_misaligned_tile(struct warp *warp, const struct op *op)
{
    struct findings *findings = &warp->cta->cluster->findings;
    struct text tile = {0};
    describe_shared(&tile, warp->cta->cluster, shared_offset(op->tensor.shared));
    warp_report(warp, op->lanes, FINDING_MISALIGNED, op->place,
                "TMA needs a shared address that is a multiple of 128, not 0x%x", op->tensor.shared);
    report_note(findings, NULL, "%s is %u bytes past one", text_string(&tile),
                op->tensor.shared % BOX_ALIGNMENT);
    report_help(
        findings,
        "align the buffer, and the stride between its stages, to 128 bytes; with a swizzle, to 8 of its rows");
    text_free(&tile);
    return TCEMU_FAULT;
}

static void note_box(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    struct text text = {0};
    for (unsigned i = 0; i < MIN(map->rank, op->tensor.rank); i++) {
        text_printf(&text, "; dimension %u is %" PRIu64 " by %" PRIu64 " bytes,", i, map->dims[i],
                    map->strides[i]);
        if (!map->im2col)
            text_printf(&text, " with a box of %u", map->box[i]);
        text_printf(&text, " from %d", op->tensor.coordinates[i]);
    }
    if (map->im2col)
        text_printf(&text, "; a column is %u pixels of %u channels", map->box[1], map->box[0]);
    report_note(&warp->cta->cluster->findings, NULL, "the tensor map is of %s at 0x%" PRIx64 "%s",
                type_name(map->type), map->address, text_string(&text));
    text_free(&text);
}

static tcemu_status copy_box(struct warp *warp, const struct op *op,
                             tcemu_status (*move)(struct warp *, const struct op *, const struct box *,
                                                  uint32_t))
{
    const struct tensor_op *tensor = &op->tensor;
    if (tensor->shared % BOX_ALIGNMENT != 0)
        return report_misaligned_tile(warp, op);
    struct box box = {0};
    uint32_t ranks = 0;
    tcemu_status status = open_box(warp, op, &box);
    if (status == TCEMU_OK)
        status = copy_destinations(warp, op, tensor->space, tensor->shared, tensor->multicast, &ranks);
    if (status == TCEMU_OK && op->kind == OP_TENSOR_LOAD)
        status = tma_check_signal(warp, op);
    for (unsigned i = 0; i < count_bits(op->lanes) && status == TCEMU_OK; i++)
        status = move(warp, op, &box, ranks);
    if (status == TCEMU_FAULT && box.map.type != TYPE_NONE)
        note_box(warp, op, &box.map);
    return status;
}

tcemu_status execute_tensor_load(struct warp *warp, struct op *op)
{
    return copy_box(warp, op, load_box);
}

tcemu_status execute_tensor_store(struct warp *warp, struct op *op)
{
    if (op->tensor.reduction != REDUCE_NONE)
        cluster_wait_turn(warp->cta->cluster);
    return copy_box(warp, op, store_box);
}

static uint8_t *map_at(struct warp *warp, const struct op *op, enum space space, uint64_t address,
                       enum access access)
{
    warp->cta->cluster->changes++;
    return memory_at(warp, op, op->lanes,
                     (struct span){space, address, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, .access = access});
}

tcemu_status execute_tensormap_replace(struct warp *warp, struct op *op)
{
    uint8_t *map = map_at(warp, op, op->map_edit.space, op->map_edit.map, ACCESS_UPDATE);
    if (!map)
        return TCEMU_FAULT;
    tensor_map_replace(map, op->map_edit.field, op->map_edit.value);
    return TCEMU_OK;
}

tcemu_status execute_tensormap_copy(struct warp *warp, struct op *op)
{
    const uint8_t *from = map_at(warp, op, SPACE_SHARED, op->map_edit.from, ACCESS_READ);
    uint8_t *to = from ? map_at(warp, op, SPACE_GLOBAL, op->map_edit.map, ACCESS_WRITE) : NULL;
    if (!to)
        return TCEMU_FAULT;
    memcpy(to, from, TENSOR_MAP_BYTES);
    return TCEMU_OK;
}
