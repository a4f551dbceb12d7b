/* TMA: copies of a box between a tensor in global memory and a swizzled tile in shared memory. */
#include <inttypes.h>

#include "desc/padded.h"
#include "machine/memory.h"
#include "machine/tma_plain.h"
#include "machine/tma_rules.h"

enum { MAX_ROW_CHUNKS = MAX_ROW_BYTES / CHUNK_BYTES, OUT_OF_BOUNDS_NAN = 0x7ff7 };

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
    struct box_row along_row;   /* what the rows that are inside the tensor have in common */
};

static struct box_row measure_row(const struct box *box)
{
    const struct tensor_map *map = &box->map;
    struct box_row row = {map, .inside = box->row_bytes, .chunks = box_row_chunks(map)};
    row.chunk_bytes = box->row_bytes / MAX(row.chunks, 1U);
    if (map->interleave_bytes)
        return row;
    const int64_t bits = map->element_bits, first = MAX(box->origin[0], 0),
                  end = MIN(box->origin[0] + (int64_t)map->box[0], (int64_t)map->dims[0]);
    row.start = (uint64_t)(box->origin[0] * bits / 8);
    row.skipped = first < end ? (uint32_t)((first - box->origin[0]) * bits / 8) : 0;
    row.inside = first < end ? (uint32_t)((end - first) * bits / 8) : 0;
    return row;
}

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
    box->along_row = measure_row(box);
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
        uint32_t further = row < box->extents[i] ? 0 : row / box->extents[i]; /* mostly, with no division */
        at[i] = box->four_rows
                    ? box->origin[1 + row]
                    : box->origin[i] + (int64_t)(row - further * box->extents[i]) * box->map.steps[i];
        row = further;
    }
}

/* Fills in the global side. */
static void locate_row(const struct box *box, uint32_t index, struct box_row *row)
{
    const struct tensor_map *map = &box->map;
    uint64_t start = map->address;
    int64_t at[MAX_RANK] = {0};
    bool inside = true;
    row_coordinates(box, index, at);
    for (unsigned i = box->first_outer; i < map->rank; i++) {
        inside &= at[i] >= 0 && (uint64_t)at[i] < map->dims[i];
        start += (uint64_t)at[i] * map->strides[i];
    }
    *row = box->along_row;
    row->index = index;
    row->start += start;
    if (!inside)
        row->skipped = row->inside = 0;
}

/* Fills in the shared side, for the tile at `tile`, an address in shared::cluster. Returns the shared memory
 * of that tile's CTA, or NULL after a finding. */
static uint8_t *place_row(struct warp *warp, const struct op *op, uint32_t tile, struct box_row *row,
                          uint32_t addresses[MAX_ROW_CHUNKS])
{
    struct cluster *cluster = warp->cta->cluster;
    const struct tensor_map map = *row->map; /* a copy, which no store can change */
    const bool is_load = op->kind == OP_TENSOR_LOAD;
    const uint32_t first = tile + row->index * box_row_pitch(&map), chunks = row->chunks;
    for (uint32_t i = 0; i < chunks; i++)
        addresses[i] = box_swizzle(&map, first + i * CHUNK_BYTES);
    /* A swizzle keeps a chunk within its line of BOX_ALIGNMENT bytes. */
    const uint32_t lowest = first - first % BOX_ALIGNMENT;
    const bool is_in_range = find_shared(
        warp, (struct span){SPACE_CLUSTER, lowest,
                            .size = align_up(first - lowest + chunks * CHUNK_BYTES, BOX_ALIGNMENT)});
    for (uint32_t i = 0; !is_in_range && i < chunks; i++) {
        struct span span = {SPACE_CLUSTER, addresses[i], is_load ? row->chunk_bytes : CHUNK_BYTES, 1,
                            .access = is_load ? ACCESS_WRITE : ACCESS_READ};
        if (!find_shared(warp, span)) {
            report_bad_span(warp, op, op->lanes, span);
            return NULL;
        }
    }
    row->shared = addresses;
    for (struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->touch_box)
            observer->touch_box(observer, warp, op, row);
    return cluster->ctas[shared_rank(tile)].shared;
}

static void copy_chunk(uint8_t *to, const uint8_t *from, bool flips)
{
    unsigned first = flips ? CHUNK_BYTES / 2 : 0;
    memcpy(to, from + first, CHUNK_BYTES / 2);
    memcpy(to + CHUNK_BYTES / 2, from + (CHUNK_BYTES / 2 - first), CHUNK_BYTES / 2);
}

/* `from` is as in global memory. Padding stays as it was. */
static void put_row(const struct box_row *row, const uint8_t *from, uint8_t *shared)
{
    const struct tensor_map *map = row->map;
    const uint32_t *addresses = row->shared;
    const size_t chunks = row->chunks, bytes = row->chunk_bytes;
    if (map->padded)
        for (size_t i = 0; i < chunks; i++)
            memcpy(shared + shared_offset(addresses[i]), from + i * bytes, bytes);
    else if (map->flip)
        for (size_t i = 0; i < chunks; i++)
            copy_chunk(shared + shared_offset(addresses[i]), from + i * bytes, box_flips(map, addresses[i]));
    else
        for (size_t i = 0; i < chunks; i++)
            memcpy(shared + shared_offset(addresses[i]), from + i * CHUNK_BYTES, CHUNK_BYTES);
}

/* A store of 6-bit elements finds one in each byte. */
static void take_row(const struct box_row *row, const uint8_t *shared, uint8_t *to)
{
    for (size_t i = 0; i < row->chunks; i++, to += row->chunk_bytes) {
        const uint8_t *chunk = shared + shared_offset(row->shared[i]);
        if (row->map->padded)
            pack_chunk(to, chunk, row->map->element_bits);
        else
            copy_chunk(to, chunk, box_flips(row->map, row->shared[i]));
    }
}

static void prefetch_row(const struct warp *warp, const struct box *box, uint64_t start)
{
    const uint8_t *bytes = find_span(warp, (struct span){SPACE_GLOBAL, start, .size = box->row_bytes});
    if (bytes)
        prefetch_bytes(bytes, box->row_bytes);
}

/* The bytes that a load gives: in global memory if they are all there, else in `buffer`. NULL after a
 * finding. */
static const uint8_t *fetch_row(struct warp *warp, const struct op *op, const struct box *box,
                                const struct box_row *row, uint8_t *buffer)
{
    for (uint32_t byte = 0; row->inside < box->row_bytes && byte < box->row_bytes; byte += 2)
        store_bytes(buffer + byte, box->map.fill_nan ? OUT_OF_BOUNDS_NAN : 0, 2);
    if (row->inside == 0)
        return buffer;
    if (row->index + ROWS_AHEAD < box->rows)
        prefetch_row(warp, box, row->start + ROWS_AHEAD * box->map.strides[1]);
    const uint8_t *from = memory_at(warp, op, op->lanes,
                                    (struct span){SPACE_GLOBAL, row->start + row->skipped, row->inside,
                                                  CHUNK_BYTES, .access = ACCESS_READ});
    if (!from || (row->inside == box->row_bytes && !box->map.round_to_tf32))
        return from;
    /* Measured: a load flushes nothing, even through a .ftz map. */
    if (box->map.round_to_tf32)
        tma_round_to_tf32(buffer + row->skipped, from, row->inside / 4);
    else
        memcpy(buffer + row->skipped, from, row->inside);
    return buffer;
}

/* ISA, cp.async.bulk.tensor: under cta_group::2 the mbarrier's address picks one block of each pair. */
static uint32_t signalled_mbarrier(const struct tensor_op *load, unsigned destination)
{
    unsigned rank = load->paired ? (destination & ~1U) | (shared_rank(load->mbarrier) & 1) : destination;
    return shared_address(rank, shared_offset(load->mbarrier));
}

static tcemu_status load_rows(struct warp *warp, const struct op *op, const struct box *box, uint32_t ranks)
{
    uint32_t offset = shared_offset(op->tensor.shared);
    for (uint32_t index = 0; index < box->rows; index++) {
        uint8_t buffer[MAX_ROW_BYTES];
        uint32_t addresses[MAX_ROW_CHUNKS];
        struct box_row row;
        locate_row(box, index, &row);
        const uint8_t *from = fetch_row(warp, op, box, &row, buffer);
        FOR_EACH_BIT (rank, ranks) {
            uint8_t *shared =
                from ? place_row(warp, op, shared_address(rank, offset), &row, addresses) : NULL;
            if (!shared)
                return TCEMU_FAULT;
            put_row(&row, from, shared);
        }
    }
    return TCEMU_OK;
}

/* Whether the box has the shape of a plain one, and lies within its tensor. If so, describes it. */
static bool is_plain(const struct box *box, struct plain_box *plain)
{
    const struct tensor_map *map = &box->map;
    if (map->im2col || box->four_rows || map->interleave_bytes || map->padded || map->flip || map->rank < 2 ||
        box->rows != box->extents[1] || box->row_bytes != box_row_pitch(map) ||
        !is_power_of_two(box->row_bytes))
        return false;
    struct box_row last;
    locate_row(box, 0, &plain->first);
    locate_row(box, box->rows - 1, &last);
    plain->rows = box->rows;
    plain->stride = map->strides[1] * map->steps[1];
    return plain->first.inside == box->row_bytes && last.inside == box->row_bytes;
}

static tcemu_status load_box(struct warp *warp, const struct op *op, const struct box *box, uint32_t ranks)
{
    struct plain_box plain = {.tile = shared_offset(op->tensor.shared), .ranks = ranks};
    if (!(is_plain(box, &plain) && tma_load_plain(warp, op, &plain)) &&
        load_rows(warp, op, box, ranks) != TCEMU_OK)
        return TCEMU_FAULT;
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
    for (uint32_t index = 0; index < box->rows; index++) {
        uint8_t buffer[MAX_ROW_BYTES];
        uint32_t addresses[MAX_ROW_CHUNKS];
        struct box_row row;
        locate_row(box, index, &row);
        const uint8_t *shared = place_row(warp, op, tile, &row, addresses);
        if (!shared)
            return TCEMU_FAULT;
        if (row.inside == 0)
            continue;
        take_row(&row, shared, buffer);
        /* Measured: whole chunks are written, even past the end of a row. */
        const uint64_t bytes = align_up(row.inside, CHUNK_BYTES);
        uint8_t *to = memory_at(
            warp, op, op->lanes,
            (struct span){SPACE_GLOBAL, row.start + row.skipped, bytes, CHUNK_BYTES, .access = access});
        if (!to)
            return TCEMU_FAULT;
        reduce_bytes(to, buffer + row.skipped, bytes, tensor->reduction, box->map.type, box->map.flush);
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
