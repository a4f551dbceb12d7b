/* TMA: copies of a box between a tensor in global memory and a swizzled tile in shared memory. */
#include <inttypes.h>

#include "desc/swizzle.h"
#include "machine/memory.h"

enum { TILE_ALIGNMENT = 128, MAX_ROW_BYTES = 256 * 8, OUT_OF_BOUNDS_NAN = 0x7ff7 };

/* The box of one copy. A row is its extent along dimension 0; if the tensor is interleaved, one slice of
 * that. */
struct box {
    struct tensor_map map;
    const int32_t *origin;
    unsigned first_outer;       /* the first dimension along which rows follow one another */
    uint32_t extents[MAX_RANK]; /* rows along each of those */
    uint32_t rows, row_bytes;
    uint32_t pitch; /* between rows in shared memory */
};

/* The part of one row that lies inside the tensor. */
struct row_part {
    uint64_t address;
    uint32_t skipped, bytes;
};

static bool is_valid(const struct tensor_map *map)
{
    if (map->type == TYPE_NONE || map->rank > MAX_RANK)
        return false;
    if (map->interleave_bytes || map->im2col)
        return map->rank >= 3 && map->interleave_bytes <= 32;
    uint64_t row_bytes = map->box[0] * map->strides[0];
    return row_bytes % CHUNK_BYTES == 0 &&
           (map->swizzle_bytes == NO_SWIZZLE || row_bytes <= map->swizzle_bytes);
}

static tcemu_status check_map(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    if (!is_valid(map))
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "the 128 bytes at 0x%" PRIx64 " are not a valid tensor map", op->tensor.map);
    if (map->im2col)
        return warp_report(warp, op->lanes, FINDING_NOT_MODELLED, op->place,
                           "im2col tensor maps are not modelled");
    if (map->rank != op->tensor.rank)
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "a %ud copy uses a tensor map of rank %u", op->tensor.rank, map->rank);
    int64_t first_byte = op->tensor.coordinates[0] * (int64_t)map->strides[0];
    if (first_byte % CHUNK_BYTES != 0)
        return warp_report(warp, op->lanes, FINDING_MISALIGNED, op->place,
                           "the box starts at coordinate %d, byte %" PRId64
                           " of a row, which is not a multiple of 16",
                           op->tensor.coordinates[0], first_byte);
    return TCEMU_OK;
}

/* Measured: the GPU faults on every other pair of reduction and type. */
static bool can_reduce(enum reduction reduction, enum type type)
{
    bool word = type == TYPE_U32 || type == TYPE_S32 || type == TYPE_U64;
    switch (reduction) {
    case REDUCE_NONE:
        return true;
    case REDUCE_ADD:
        return word || type_is_float(type);
    case REDUCE_MIN:
    case REDUCE_MAX:
        return word || type == TYPE_S64 || type == TYPE_F16 || type == TYPE_BF16;
    case REDUCE_INC:
    case REDUCE_DEC:
        return type == TYPE_U32;
    default:
        return word;
    }
}

static tcemu_status check_store(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    const struct tensor_op *store = &op->tensor;
    if (!can_reduce(store->reduction, map->type))
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "TMA has no .%s for the tensor map's type, %s", reduction_names[store->reduction],
                           type_name(map->type));
    for (unsigned i = 0; i < map->rank; i++)
        if (store->coordinates[i] < 0)
            return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                               "a TMA store has coordinate %d in dimension %u; only loads may start below 0",
                               store->coordinates[i], i);
    return TCEMU_OK;
}

static tcemu_status open_box(struct warp *warp, const struct op *op, struct box *box)
{
    const uint8_t *bytes = memory_at(
        warp, op, op->lanes,
        (struct span){SPACE_GLOBAL, op->tensor.map, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, ACCESS_READ});
    if (!bytes)
        return TCEMU_FAULT;
    *box = (struct box){.map = tensor_map_decode(bytes), .origin = op->tensor.coordinates};
    const struct tensor_map *map = &box->map;
    tcemu_status status = check_map(warp, op, map);
    if (status == TCEMU_OK && op->kind == OP_TENSOR_STORE)
        status = check_store(warp, op, map);
    if (status != TCEMU_OK)
        return status;

    /* Measured: a row narrower than the swizzle still takes its whole width, and the element stride of
     * dimension 0 counts only with interleaving, where the box always holds one group of channels. */
    bool interleaved = map->interleave_bytes != 0;
    box->first_outer = interleaved ? 0 : 1;
    box->row_bytes = interleaved ? map->interleave_bytes : map->box[0] * (uint32_t)map->strides[0];
    box->pitch = interleaved ? box->row_bytes : MAX(box->row_bytes, map->swizzle_bytes);
    uint64_t rows = 1;
    for (unsigned i = box->first_outer; i < map->rank; i++) {
        bool channels = interleaved && i == map->rank - 2;
        box->extents[i] = channels ? 1 : (uint32_t)divide_up(map->box[i], map->steps[i]);
        rows *= box->extents[i];
    }
    box->rows = (uint32_t)MIN(rows, UINT32_MAX);
    warp->cta->cluster->changes++;
    return TCEMU_OK;
}

static struct row_part locate_row(const struct box *box, uint32_t row)
{
    const struct tensor_map *map = &box->map;
    uint64_t address = map->address;
    for (unsigned i = box->first_outer; i < map->rank; i++) {
        int64_t index = box->origin[i] + (int64_t)(row % box->extents[i]) * map->steps[i];
        if (index < 0 || (uint64_t)index >= map->dims[i])
            return (struct row_part){0};
        address += (uint64_t)index * map->strides[i];
        row /= box->extents[i];
    }
    if (map->interleave_bytes)
        return (struct row_part){address, 0, box->row_bytes};
    int64_t first = MAX(box->origin[0], 0);
    int64_t end = MIN(box->origin[0] + (int64_t)map->box[0], (int64_t)map->dims[0]);
    if (first >= end)
        return (struct row_part){0};
    uint32_t size = (uint32_t)map->strides[0];
    return (struct row_part){address + (uint64_t)first * size, (uint32_t)(first - box->origin[0]) * size,
                             (uint32_t)(end - first) * size};
}

/* Moves one row between a buffer and the tile at `tile`, an address in shared::cluster. */
static tcemu_status move_tile_row(struct warp *warp, const struct op *op, const struct box *box,
                                  uint32_t tile, uint32_t row, uint8_t *buffer, enum access access)
{
    for (uint32_t byte = 0; byte < box->row_bytes; byte += CHUNK_BYTES) {
        uint32_t address = swizzle(tile + row * box->pitch + byte, box->map.swizzle_bytes, 0);
        uint8_t *chunk =
            memory_at(warp, op, op->lanes, (struct span){SPACE_CLUSTER, address, CHUNK_BYTES, 1, access});
        if (!chunk)
            return TCEMU_FAULT;
        if (access == ACCESS_WRITE)
            memcpy(chunk, buffer + byte, CHUNK_BYTES);
        else
            memcpy(buffer + byte, chunk, CHUNK_BYTES);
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
    const uint8_t *from = memory_at(
        warp, op, op->lanes, (struct span){SPACE_GLOBAL, part.address, part.bytes, CHUNK_BYTES, ACCESS_READ});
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

static tcemu_status check_load_signal(struct warp *warp, const struct op *op)
{
    const struct tensor_op *load = &op->tensor;
    unsigned destination = shared_rank(load->shared), signalled = shared_rank(load->mbarrier);
    if (load->multicast || destination == signalled)
        return TCEMU_OK;
    bool is_peer = (destination ^ signalled) == 1;
    if (load->paired)
        return is_peer ? TCEMU_OK
                       : warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                                     "a copy to rank %u names an mbarrier in rank %u; with cta_group::2 it "
                                     "must be in rank %u or %u",
                                     destination, signalled, destination & ~1U, destination | 1);
    tcemu_status status = check_signal(warp, op, load->shared, load->mbarrier);
    if (is_peer && warp->cta->cluster->shape->arch == ARCH_SM100A)
        report_help(&warp->cta->cluster->findings, "or add .cta_group::2 to signal the peer's mbarrier");
    return status;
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
                                (struct span){SPACE_GLOBAL, part.address, part.bytes, CHUNK_BYTES, access});
        if (!to)
            return TCEMU_FAULT;
        reduce_bytes(to, buffer + part.skipped, part.bytes, tensor->reduction, box->map.type, box->map.flush);
    }
    return TCEMU_OK;
}

static tcemu_status copy_box(struct warp *warp, const struct op *op,
                             tcemu_status (*move)(struct warp *, const struct op *, const struct box *,
                                                  uint32_t))
{
    const struct tensor_op *tensor = &op->tensor;
    if (tensor->shared % TILE_ALIGNMENT != 0)
        return warp_report(warp, op->lanes, FINDING_MISALIGNED, op->place,
                           "TMA needs a shared address that is a multiple of 128, not 0x%x", tensor->shared);
    struct box box;
    uint32_t ranks = 0;
    tcemu_status status = open_box(warp, op, &box);
    if (status == TCEMU_OK)
        status = copy_destinations(warp, op, tensor->space, tensor->shared, tensor->multicast, &ranks);
    if (status == TCEMU_OK && op->kind == OP_TENSOR_LOAD)
        status = check_load_signal(warp, op);
    for (unsigned i = 0; i < count_bits(op->lanes) && status == TCEMU_OK; i++)
        status = move(warp, op, &box, ranks);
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
                     (struct span){space, address, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, access});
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
