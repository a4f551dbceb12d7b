/* The driver's side of a tensor map: the rules of the cuTensorMapEncode calls and the bytes that they write.
 * They are those of driver 580, where it departs from its manual; those for sm_100a's modes are the manual's.
 */
#include <inttypes.h>
#include <limits.h>

#include "desc/swizzle.h"
#include "desc/tensor_map.h"

enum { INTERLEAVE_32B = 2, ADDRESS_BITS = 57, MAX_BOX_BYTES = 228 * 1024, MAX_PIXELS = 1024 };

/* From CUtensorMapDataType to the numbering of tensormap.replace. */
static const unsigned replace_codes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12, 13, 14, 15};

/* CUtensorMapSwizzle goes on from 128B with the other atomicities of that width. */
enum { SWIZZLE_128B = 3, SWIZZLE_ATOM_32B, SWIZZLE_ATOM_32B_FLIP, SWIZZLE_ATOM_64B };

static const struct {
    unsigned types, swizzles;
} mode_counts[ARCH_COUNT] = {[ARCH_SM90A] = {13, 4}, [ARCH_SM100A] = {16, 7}};

#define REQUIRE(condition, ...)                                                      \
    do {                                                                             \
        if (!(condition))                                                            \
            return report(findings, FINDING_INVALID_TENSOR_MAP, place, __VA_ARGS__); \
    } while (0)

static tcemu_status check_modes(enum arch arch, const tcemu_tiled_map *map, struct findings *findings,
                                const struct place *place)
{
    REQUIRE(map->data_type < mode_counts[arch].types, "%s has no tensor-map data type %u",
            arch_devices[arch].arch, map->data_type);
    REQUIRE(map->rank >= 1 && map->rank <= MAX_RANK, "the rank is %u; it must be 1 to 5", map->rank);
    REQUIRE(map->interleave <= 2, "there is no interleave mode %u", map->interleave);
    REQUIRE(map->swizzle < mode_counts[arch].swizzles, "%s has no swizzle mode %u", arch_devices[arch].arch,
            map->swizzle);
    REQUIRE(map->l2_promotion <= 3, "there is no L2 promotion mode %u", map->l2_promotion);
    REQUIRE(map->oob_fill <= 1, "there is no out-of-bounds fill mode %u", map->oob_fill);
    REQUIRE(!map->interleave || map->rank >= 3, "an interleaved tensor needs a rank of 3 or more");
    return TCEMU_OK;
}

static tcemu_status check_sub_byte(const tcemu_tiled_map *map, const struct tensor_map *modes,
                                   struct findings *findings, const struct place *place)
{
    unsigned multiple = modes->padded ? PADDED_ROW_ELEMENTS : 2;
    REQUIRE(!map->oob_fill, "NaN fill needs a floating-point type, not a sub-byte one");
    REQUIRE(map->dims[0] % multiple == 0,
            "dimension 0 has %" PRIu64 " elements; with this sub-byte type it must have a multiple of %u",
            map->dims[0], multiple);
    if (!modes->padded)
        return TCEMU_OK;
    bool six_bits = modes->element_bits == 6;
    REQUIRE(map->box[0] == PADDED_ROW_ELEMENTS,
            "the box is %u along dimension 0; with a padded type it must be %d", map->box[0],
            PADDED_ROW_ELEMENTS);
    REQUIRE(!six_bits || !map->interleave, "a tensor of 6-bit elements cannot be interleaved");
    REQUIRE(!map->swizzle || map->swizzle == SWIZZLE_128B || map->swizzle == SWIZZLE_ATOM_32B ||
                (six_bits && map->swizzle == SWIZZLE_ATOM_64B),
            "the swizzle mode is %u; with this padded type it must be 0 (none), 3 (128B) or %s", map->swizzle,
            six_bits ? "4 or 6 (128B with 32B or 64B atoms)" : "4 (128B with 32B atoms)");
    return TCEMU_OK;
}

static unsigned bits_in_shared(const struct tensor_map *modes)
{
    return modes->padded ? 8 : modes->element_bits;
}

static tcemu_status check_sizes(const tcemu_tiled_map *map, const struct tensor_map *modes,
                                struct findings *findings, const struct place *place)
{
    unsigned alignment = map->interleave == INTERLEAVE_32B || modes->padded ? 32 : 16;
    REQUIRE(map->address % alignment == 0, "the global address 0x%" PRIx64 " is not a multiple of %u",
            map->address, alignment);
    REQUIRE(map->address >> ADDRESS_BITS == 0, "the global address 0x%" PRIx64 " has more than %d bits",
            map->address, ADDRESS_BITS);
    REQUIRE(!map->oob_fill || type_is_float(modes->type), "NaN fill needs a floating-point type, not %s",
            type_name(modes->type));
    for (unsigned i = 0; i < map->rank; i++) {
        REQUIRE(map->dims[i] >= 1 && map->dims[i] <= UINT64_C(1) << 32,
                "dimension %u has %" PRIu64 " elements; it must have 1 to 2^32", i, map->dims[i]);
        REQUIRE(map->box[i] >= 1 && map->box[i] <= 256,
                "the box is %u along dimension %u; it must be 1 to 256", map->box[i], i);
        REQUIRE(map->element_strides[i] >= 1 && map->element_strides[i] <= 8,
                "the element stride of dimension %u is %u; it must be 1 to 8", i, map->element_strides[i]);
        REQUIRE(i == 0 || (map->strides[i - 1] % alignment == 0 && map->strides[i - 1] < UINT64_C(1) << 40),
                "the stride of dimension %u is %" PRIu64 " bytes; it must be a multiple of %u below 2^40", i,
                map->strides[i - 1], alignment);
    }
    unsigned inner = map->box[0] * bits_in_shared(modes) / 8, width = modes->swizzle_bytes;
    REQUIRE(map->box[0] * bits_in_shared(modes) % 8 == 0,
            "a row of the box has %u 4-bit elements; it must have a multiple of 32", map->box[0]);
    REQUIRE(inner % 16 == 0, "a row of the box has %u bytes; it must have a multiple of 16", inner);
    REQUIRE(map->interleave || !map->swizzle || inner <= width,
            "a row of the box has %u bytes, more than the %uB swizzle spans", inner, width);
    return TCEMU_OK;
}

static void put_swizzle(uint8_t *bytes, unsigned swizzle)
{
    map_field_put(bytes, MAP_SWIZZLE, MIN(swizzle, (unsigned)SWIZZLE_128B));
    map_field_put(bytes, MAP_ATOMICITY, MAX(swizzle, (unsigned)SWIZZLE_128B) - SWIZZLE_128B);
}

tcemu_status tensor_map_encode_tiled(enum arch arch, const tcemu_tiled_map *map,
                                     uint8_t bytes[TENSOR_MAP_BYTES], struct findings *findings,
                                     const struct place *place)
{
    tcemu_status status = check_modes(arch, map, findings, place);
    if (status != TCEMU_OK)
        return status;
    uint8_t encoded[TENSOR_MAP_BYTES] = {0};
    tensor_map_replace(encoded, MAP_TYPE, replace_codes[map->data_type]);
    put_swizzle(encoded, map->swizzle);
    struct tensor_map modes = tensor_map_decode(encoded);
    if (tensor_map_is_sub_byte(&modes))
        status = check_sub_byte(map, &modes, findings, place);
    if (status == TCEMU_OK)
        status = check_sizes(map, &modes, findings, place);
    if (status != TCEMU_OK)
        return status;

    map_field_put(encoded, MAP_ADDRESS, map->address);
    map_field_put(encoded, MAP_RANK, map->rank);
    map_field_put(encoded, MAP_INTERLEAVE, map->interleave);
    map_field_put(encoded, MAP_FILL, map->oob_fill);
    map_field_put(encoded, MAP_L2_PROMOTION, map->l2_promotion);
    uint64_t box_bits = bits_in_shared(&modes);
    for (unsigned i = 0; i < map->rank; i++) {
        if (i > 0)
            map_field_put(encoded, MAP_STRIDE + i - 1, map->strides[i - 1]);
        map_field_put(encoded, MAP_DIM + i, map->dims[i]);
        map_field_put(encoded, MAP_STEP + i, map->element_strides[i]);
        map_field_put(encoded, MAP_BOX + i, map->box[i]);
        box_bits *= map->box[i] / map->element_strides[i]; /* the driver rounds down where TMA rounds up */
    }
    uint64_t box_bytes = box_bits / 8;
    REQUIRE(box_bytes <= MAX_BOX_BYTES, "the box has %" PRIu64 " bytes, more than the %d of shared memory",
            box_bytes, MAX_BOX_BYTES);
    map_field_put(encoded, MAP_BOX_BYTES, box_bytes);
    map_field_put(encoded, MAP_PATTERN_BYTES, map->swizzle ? 8 * modes.swizzle_bytes : NO_SWIZZLE);
    memcpy(bytes, encoded, sizeof encoded);
    return TCEMU_OK;
}

static tcemu_status check_column(const tcemu_im2col_map *map, struct findings *findings,
                                 const struct place *place)
{
    const tcemu_tiled_map *tensor = &map->tensor;
    REQUIRE(tensor->rank >= 3 && tensor->rank <= MAX_RANK, "the rank is %u; with im2col it must be 3 to 5",
            tensor->rank);
    REQUIRE(tensor->box[0] >= 1 && tensor->box[0] <= 256, "a pixel has %u channels; it must have 1 to 256",
            tensor->box[0]);
    REQUIRE(tensor->box[1] >= 1 && tensor->box[1] <= MAX_PIXELS,
            "the column has %u pixels; it must have 1 to %d", tensor->box[1], MAX_PIXELS);
    REQUIRE(!map->is_wide || map->wide_mode <= 1, "there is no wide mode %u", map->wide_mode);
    int32_t limit = 1 << (im2col_corner_bits(tensor->rank) - 1);
    for (unsigned i = 0; i < tensor->rank - 2; i++) {
        bool is_given = i == 0 || !map->is_wide;
        int32_t lower = is_given ? map->lower_corner[i] : 0, upper = is_given ? map->upper_corner[i] : 0;
        uint64_t size = tensor->dims[i + !tensor->interleave];
        REQUIRE(MIN(lower, upper) >= -limit && MAX(lower, upper) < limit,
                "along %c the corners are %d and %d; with a rank of %u they must be from %d to %d", "WHD"[i],
                lower, upper, tensor -> rank, -limit, limit - 1);
        REQUIRE((int32_t)(size + (uint64_t)upper) > lower,
                "along %c the bounding box is empty or passes 2^31: the image has %" PRIu64
                " pixels, and the corners are %d and %d",
                "WHD"[i], size, lower, upper);
    }
    return TCEMU_OK;
}

/* But for its column and corners, it is the tiled map of one pixel. A wide map has no mark of its own. */
tcemu_status tensor_map_encode_im2col(enum arch arch, const tcemu_im2col_map *map,
                                      uint8_t bytes[TENSOR_MAP_BYTES], struct findings *findings,
                                      const struct place *place)
{
    tcemu_tiled_map pixel = map->tensor;
    for (unsigned i = 1; i < MAX_RANK; i++)
        pixel.box[i] = 1;
    uint8_t encoded[TENSOR_MAP_BYTES];
    tcemu_status status = check_column(map, findings, place);
    if (status == TCEMU_OK)
        status = tensor_map_encode_tiled(arch, &pixel, encoded, findings, place);
    if (status != TCEMU_OK)
        return status;
    struct tensor_map modes = tensor_map_decode(encoded);
    uint32_t column_bytes = pixel.box[0] * bits_in_shared(&modes) / 8 * map->tensor.box[1];
    REQUIRE(column_bytes <= MAX_BOX_BYTES, "the column has %u bytes, more than the %d of shared memory",
            column_bytes, MAX_BOX_BYTES);
    map_field_put(encoded, MAP_MODE, true);
    map_field_put(encoded, MAP_BOX_BYTES, column_bytes);
    const struct field *own = format_variant(&tensor_map_format, encoded)->fields;
    field_put_truncated(&own[MAP_PIXELS], encoded, map->tensor.box[1]);
    for (unsigned i = 0; i < (map->is_wide ? 1 : pixel.rank - 2); i++) {
        field_put_truncated(&own[MAP_CORNERS + i], encoded, (uint64_t)map->lower_corner[i]);
        field_put_truncated(&own[MAP_CORNERS + pixel.rank - 2 + i], encoded, (uint64_t)map->upper_corner[i]);
    }
    memcpy(bytes, encoded, sizeof encoded);
    return TCEMU_OK;
}

unsigned tensor_map_driver_type(const uint8_t bytes[TENSOR_MAP_BYTES])
{
    for (unsigned type = 0; type < ARRAY_SIZE(replace_codes); type++) {
        uint8_t encoded[TENSOR_MAP_BYTES] = {0};
        tensor_map_replace(encoded, MAP_TYPE, replace_codes[type]);
        if (map_field_get(encoded, MAP_TYPE) == map_field_get(bytes, MAP_TYPE) &&
            map_field_get(encoded, MAP_TF32) == map_field_get(bytes, MAP_TF32))
            return type;
    }
    return UINT_MAX;
}

unsigned tensor_map_driver_swizzle(const uint8_t bytes[TENSOR_MAP_BYTES])
{
    unsigned width = map_field_get(bytes, MAP_SWIZZLE), atomicity = map_field_get(bytes, MAP_ATOMICITY);
    return width == SWIZZLE_128B || !atomicity ? width + atomicity : UINT_MAX;
}
