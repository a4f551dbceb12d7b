/* The driver's side of a tensor map: the rules of cuTensorMapEncodeTiled and the bytes that it writes.
 * They are those of driver 580, where it departs from its manual. */
#include <inttypes.h>

#include "desc/swizzle.h"
#include "desc/tensor_map.h"

enum { INTERLEAVE_32B = 2, ADDRESS_BITS = 57, MAX_BOX_BYTES = 228 * 1024 };

/* From CUtensorMapDataType to the numbering of tensormap.replace. */
static const unsigned replace_codes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};

#define REQUIRE(condition, ...)                                                      \
    do {                                                                             \
        if (!(condition))                                                            \
            return report(findings, FINDING_INVALID_TENSOR_MAP, place, __VA_ARGS__); \
    } while (0)

static tcemu_status check_modes(const tcemu_tiled_map *map, struct findings *findings,
                                const struct place *place)
{
    REQUIRE(map->data_type < ARRAY_SIZE(replace_codes), "sm_90a has no tensor-map data type %u",
            map->data_type);
    REQUIRE(map->rank >= 1 && map->rank <= MAX_RANK, "the rank is %u; it must be 1 to 5", map->rank);
    REQUIRE(map->interleave <= 2, "there is no interleave mode %u", map->interleave);
    REQUIRE(map->swizzle <= 3, "sm_90a has no swizzle mode %u", map->swizzle);
    REQUIRE(map->l2_promotion <= 3, "there is no L2 promotion mode %u", map->l2_promotion);
    REQUIRE(map->oob_fill <= 1, "there is no out-of-bounds fill mode %u", map->oob_fill);
    REQUIRE(!map->interleave || map->rank >= 3, "an interleaved tensor needs a rank of 3 or more");
    return TCEMU_OK;
}

static tcemu_status check_sizes(const tcemu_tiled_map *map, enum type type, struct findings *findings,
                                const struct place *place)
{
    unsigned alignment = map->interleave == INTERLEAVE_32B ? 32 : 16;
    REQUIRE(map->address % alignment == 0, "the global address 0x%" PRIx64 " is not a multiple of %u",
            map->address, alignment);
    REQUIRE(map->address >> ADDRESS_BITS == 0, "the global address 0x%" PRIx64 " has more than %d bits",
            map->address, ADDRESS_BITS);
    REQUIRE(!map->oob_fill || type_is_float(type), "NaN fill needs a floating-point type, not %s",
            type_name(type));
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
    unsigned inner = map->box[0] * type_bytes(type), width = (unsigned)NO_SWIZZLE << map->swizzle;
    REQUIRE(inner % 16 == 0, "a row of the box has %u bytes; it must have a multiple of 16", inner);
    REQUIRE(map->interleave || !map->swizzle || inner <= width,
            "a row of the box has %u bytes, more than the %uB swizzle spans", inner, width);
    return TCEMU_OK;
}

static void put(uint8_t *bytes, unsigned field, uint64_t value)
{
    field_put_truncated(&tensor_map_format.fields[field], bytes, value);
}

tcemu_status tensor_map_encode_tiled(const tcemu_tiled_map *map, uint8_t bytes[TENSOR_MAP_BYTES],
                                     struct findings *findings, const struct place *place)
{
    tcemu_status status = check_modes(map, findings, place);
    if (status != TCEMU_OK)
        return status;
    uint8_t encoded[TENSOR_MAP_BYTES] = {0};
    tensor_map_replace(encoded, MAP_TYPE, replace_codes[map->data_type]);
    enum type type = tensor_map_decode(encoded).type;
    status = check_sizes(map, type, findings, place);
    if (status != TCEMU_OK)
        return status;

    put(encoded, MAP_ADDRESS, map->address);
    put(encoded, MAP_RANK, map->rank);
    put(encoded, MAP_INTERLEAVE, map->interleave);
    put(encoded, MAP_SWIZZLE, map->swizzle);
    put(encoded, MAP_FILL, map->oob_fill);
    put(encoded, MAP_L2_PROMOTION, map->l2_promotion);
    uint64_t box_bytes = type_bytes(type);
    for (unsigned i = 0; i < map->rank; i++) {
        if (i > 0)
            put(encoded, MAP_STRIDE + i - 1, map->strides[i - 1]);
        put(encoded, MAP_DIM + i, map->dims[i]);
        put(encoded, MAP_STEP + i, map->element_strides[i]);
        put(encoded, MAP_BOX + i, map->box[i]);
        box_bytes *= map->box[i] / map->element_strides[i]; /* the driver rounds down where TMA rounds up */
    }
    REQUIRE(box_bytes <= MAX_BOX_BYTES, "the box has %" PRIu64 " bytes, more than the %d of shared memory",
            box_bytes, MAX_BOX_BYTES);
    put(encoded, MAP_BOX_BYTES, box_bytes);
    put(encoded, MAP_PATTERN_BYTES, map->swizzle ? 8U * NO_SWIZZLE << map->swizzle : NO_SWIZZLE);
    memcpy(bytes, encoded, sizeof encoded);
    return TCEMU_OK;
}
