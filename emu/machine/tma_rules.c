#include "machine/tma_rules.h"

#include <inttypes.h>

#include "desc/swizzle.h"

#define REQUIRE(condition, finding, ...)                                          \
    do {                                                                          \
        if (!(condition))                                                         \
            return warp_report(warp, op->lanes, finding, op->place, __VA_ARGS__); \
    } while (0)

static bool is_valid(const struct tensor_map *map, enum arch arch)
{
    if (map->type == TYPE_NONE || map->rank > MAX_RANK || (tensor_map_is_sub_byte(map) && arch == ARCH_SM90A))
        return false;
    if ((map->interleave_bytes || map->im2col) && map->rank < 3)
        return false;
    if (map->interleave_bytes)
        return map->interleave_bytes <= 32;
    uint32_t row_bits = map->box[0] * (map->padded ? 8 : map->element_bits);
    return row_bits % (8 * CHUNK_BYTES) == 0 &&
           (map->swizzle_bytes == NO_SWIZZLE || row_bits <= 8 * map->swizzle_bytes);
}

/* ISA 9.7.9.27.1.1. The driver checks some of these, but tensormap.replace does not. */
static tcemu_status check_sub_byte(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    bool is_store = op->kind == OP_TENSOR_STORE;
    REQUIRE(!map->interleave_bytes, FINDING_NOT_MODELLED,
            "interleaved tensors of sub-byte types are not modelled");
    REQUIRE(op->tensor.reduction == REDUCE_NONE, FINDING_INVALID_OPERAND,
            "TMA cannot reduce a sub-byte type");
    REQUIRE(!map->fill_nan, FINDING_INVALID_OPERAND, "a tensor map of a sub-byte type cannot fill with NaN");
    if (!map->padded) {
        REQUIRE(map->dims[0] % 2 == 0, FINDING_INVALID_OPERAND,
                "dimension 0 of the tensor map has %" PRIu64 " 4-bit elements; it must have an even number",
                map->dims[0]);
        return TCEMU_OK;
    }
    REQUIRE(!is_store || map->element_bits == 6, FINDING_INVALID_OPERAND,
            "TMA cannot store b4x16_p64 (16U4_ALIGN16B); it only loads it");
    REQUIRE(map->box[0] == PADDED_ROW_ELEMENTS && map->dims[0] % PADDED_ROW_ELEMENTS == 0,
            FINDING_INVALID_OPERAND,
            "along dimension 0 the box has %u elements and the tensor %" PRIu64
            "; a padded type needs 128 and a multiple of 128",
            map->box[0], map->dims[0]);
    REQUIRE(op->tensor.coordinates[0] % PADDED_ROW_ELEMENTS == 0, FINDING_MISALIGNED_BOX,
            "the box starts at coordinate %d; a padded type needs a multiple of 128",
            op->tensor.coordinates[0]);
    uint64_t address_bits = map->address;
    for (unsigned i = 1; i < map->rank; i++)
        address_bits |= map->strides[i];
    REQUIRE(address_bits % 32 == 0, FINDING_MISALIGNED,
            "a padded type needs a global address and strides that are multiples of 32");
    REQUIRE(!map->flip, FINDING_INVALID_OPERAND, "a padded type cannot have the swizzle with the 8B flip");
    /* The ISA allows this, and the driver's manual does not. */
    REQUIRE(is_store || map->atom_bytes != 64, FINDING_NOT_MODELLED,
            "loads of a padded type with 64B swizzle atoms are not modelled");
    return TCEMU_OK;
}

/* ISA 5.5.5 shows the wide modes mostly in figures. */
static tcemu_status check_wide(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    const struct tensor_op *load = &op->tensor;
    unsigned halo = load->offsets[W_HALO], limit = load->mode == TENSOR_IM2COL_W ? 512 : 32;
    REQUIRE(!map->interleave_bytes, FINDING_INVALID_OPERAND,
            "the wide im2col modes take no interleaved tensor");
    REQUIRE(halo < limit, FINDING_INVALID_OPERAND, "wHalo is %u; in this mode it must be below %u", halo,
            limit);
    REQUIRE(load->offsets[W_OFFSET] < 32, FINDING_INVALID_OPERAND, "wOffset is %u; it must be below 32",
            load->offsets[W_OFFSET]);
    warp_assume(warp, op,
                halo ? "a wide im2col copy's halo is the pixels that come next, stored after their run"
                     : "a wide im2col copy goes on at the same row of the next image");
    return TCEMU_OK;
}

/* ISA 5.5.4.1, and for stores the restrictions of cp.async.bulk.tensor. */
static tcemu_status check_im2col(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    const struct tensor_op *tensor = &op->tensor;
    bool is_wide = tensor->mode != TENSOR_IM2COL;
    for (unsigned i = 0; i < (is_wide ? 1 : map->rank - 2); i++) {
        int32_t start = tensor->coordinates[im2col_first_spatial(map) + i];
        int64_t last = im2col_end(map, i) - 1;
        REQUIRE(map->lower[i] <= last && start <= last && (start >= map->lower[i] || is_wide),
                FINDING_INVALID_OPERAND,
                "an im2col copy starts at %c = %d, outside its bounding box of %d to %" PRId64, "WHD"[i],
                start, map -> lower[i], last);
        REQUIRE(op->kind == OP_TENSOR_LOAD || (map->lower[i] >= 0 && map->upper[i] <= 0),
                FINDING_INVALID_OPERAND,
                "along %c the corners are %d and %d; the bounding box of a store must lie within the image",
                "WHD"[i], map -> lower[i], map -> upper[i]);
    }
    return is_wide ? check_wide(warp, op, map) : TCEMU_OK;
}

static tcemu_status check_map(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    const struct tensor_op *tensor = &op->tensor;
    REQUIRE(is_valid(map, warp->cta->cluster->shape->arch), FINDING_INVALID_OPERAND,
            "the 128 bytes at 0x%" PRIx64 " are not a valid tensor map", tensor->map);
    REQUIRE(map->im2col == (tensor->mode != TENSOR_TILED), FINDING_INVALID_OPERAND,
            map->im2col ? "a tiled copy uses an im2col tensor map"
                        : "an im2col copy uses a tiled tensor map");
    REQUIRE(map->rank == tensor->rank, FINDING_INVALID_OPERAND, "a %ud copy uses a tensor map of rank %u",
            tensor->rank, map->rank);
    REQUIRE(
        map->atom_bytes == CHUNK_BYTES || map->swizzle_bytes == 128, FINDING_INVALID_OPERAND,
        "the tensor map has %uB atoms and the %uB swizzle; only the 128B swizzle has atoms wider than 16B",
        map->atom_bytes, map->swizzle_bytes);
    REQUIRE(!tensor->four_rows || map->box[1] == 1, FINDING_INVALID_OPERAND,
            "the tensor map's box has %u rows; gather4 and scatter4 need a box of one", map->box[1]);
    tcemu_status status = tensor_map_is_sub_byte(map) ? check_sub_byte(warp, op, map) : TCEMU_OK;
    if (status == TCEMU_OK && map->im2col)
        status = check_im2col(warp, op, map);
    if (status != TCEMU_OK)
        return status;
    int64_t first_bit = tensor->coordinates[0] *
                        (int64_t)(map->interleave_bytes ? 8 * map->interleave_bytes : map->element_bits);
    REQUIRE(first_bit % (8 * CHUNK_BYTES) == 0, FINDING_MISALIGNED_BOX,
            "the box starts at coordinate %d, byte %" PRId64 "%s of a row, which is not a multiple of 16",
            tensor->coordinates[0], first_bit / 8, first_bit % 8 ? ".5" : "");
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
    for (unsigned i = 0; i < (store->four_rows ? 5 : map->rank); i++)
        if (store->coordinates[i] < 0)
            return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                               "a TMA store has coordinate %d in dimension %u; only loads may start below 0",
                               store->coordinates[i], MIN(i, map->rank - 1));
    return TCEMU_OK;
}

tcemu_status tma_check_box(struct warp *warp, const struct op *op, const struct tensor_map *map)
{
    tcemu_status status = check_map(warp, op, map);
    return status == TCEMU_OK && op->kind == OP_TENSOR_STORE ? check_store(warp, op, map) : status;
}

tcemu_status tma_check_signal(struct warp *warp, const struct op *op)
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
        report_help(&warp->cta->cluster->findings,
                    "use mapa on the mbarrier's address too, or .cta_group::2 to signal the peer's");
    return status;
}
