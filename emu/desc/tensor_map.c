#include "desc/tensor_map.h"

#include "desc/swizzle.h"

/* Type codes as stored. tensormap.replace has tf32 and tf32.ftz before the sub-byte types. */
enum { CODE_F32 = 7, CODE_F32_FTZ = 8, CODE_4_BITS = 11, CODE_4_BITS_PADDED, CODE_6_BITS_PADDED };
enum { CODE_TF32 = 11, CODE_TF32_FTZ = 12, TF32_CODES = 2 };

enum { ATOMICITY_FLIP = 2 };
static const unsigned atom_sizes[] = {16, 32, 32, 64};

/* Later chips keep a fifth swizzle mode here; replacing the mode clears it on this one too. */
enum { SWIZZLE_96B_BIT = 8 * 8 + 22 };

static const enum type stored_types[16] = {TYPE_U8,   TYPE_U16, TYPE_U32, TYPE_S32, TYPE_U64,
                                           TYPE_S64,  TYPE_F16, TYPE_F32, TYPE_F32, TYPE_F64,
                                           TYPE_BF16, TYPE_U8,  TYPE_U8,  TYPE_U8};
static const char *const type_names[] = {"u8",   "u16",   "u32",       "s32",       "u64",
                                         "s64",  "f16",   "f32",       "f32.ftz",   "f64",
                                         "bf16", "b4x16", "b4x16_p64", "b6x16_p32", NULL};
static const char *const mode_names[] = {"tiled", "im2col", NULL};
static const char *const interleave_names[] = {"none", "16B", "32B", NULL};
static const char *const swizzle_names[] = {"none", "32B", "64B", "128B", NULL};
static const char *const atomicity_names[] = {"16B", "32B", "32B_flip_8B", "64B", NULL};
static const char *const fill_names[] = {"zero", "nan", NULL};
static const char *const promotion_names[] = {"none", "64B", "128B", "256B", NULL};
static const char *const no_yes[] = {"no", "yes", NULL};

#define BYTE(offset) (8 * (offset))
#define STRIDE(i)                                                                         \
    [MAP_STRIDE - 1 + (i)] = {"stride" #i,       "bytes between indices",                 \
                              BYTE(8 + 4 * (i)), 32,                                      \
                              .unit = 16,        .top_first_bit = BYTE(28) - 4 + 4 * (i), \
                              .top_bits = 4}
#define DIM(i) \
    [MAP_DIM + (i)] = {"dim" #i, "elements in the tensor", BYTE(32 + 4 * (i)), 32, .unit = 1, .bias = 1}
#define STEP(i) [MAP_STEP + (i)] = {"step" #i, "element stride", BYTE(52) + 3 * (i), 3, .unit = 1, .bias = 1}
#define BOX(i) [MAP_BOX + (i)] = {"box" #i, "elements in the box", BYTE(55 + (i)), 8, .unit = 1, .bias = 1}

/* NVIDIA calls the map opaque. These positions are those of the driver's output on an H100; what
 * sm_100a adds is where ptxas has tensormap.replace put it. */
/* clang-format off */
#define TENSOR_FIELDS \
    [MAP_ADDRESS] = {"address", "global address", 0, 64, .unit = 1, .style = STYLE_ADDRESS}, \
    [MAP_MODE] = {"mode", "access mode", BYTE(8), 1, .unit = 1, .names = mode_names}, \
    [MAP_VERSION] = {"version", "format version", BYTE(8) + 1, 3, .unit = 1}, \
    [MAP_RANK] = {"rank", "dimensions", BYTE(8) + 4, 3, .unit = 1, .bias = 1}, \
    [MAP_TYPE] = {"type", "element type", BYTE(8) + 7, 4, .unit = 1, .names = type_names}, \
    [MAP_INTERLEAVE] = {"interleave", "interleaved layout", BYTE(8) + 11, 2, .unit = 1, \
                        .names = interleave_names}, \
    [MAP_SWIZZLE] = {"swizzle", "swizzle mode", BYTE(8) + 13, 2, .unit = 1, .names = swizzle_names}, \
    [MAP_FILL] = {"fill", "value outside the tensor", BYTE(8) + 15, 1, .unit = 1, .names = fill_names}, \
    [MAP_TF32] = {"tf32", "loads round f32 to tf32", BYTE(8) + 16, 1, .unit = 1, .names = no_yes}, \
    [MAP_L2_PROMOTION] = {"l2", "L2 promotion", BYTE(8) + 17, 2, .unit = 1, .names = promotion_names}, \
    [MAP_ATOMICITY] = {"atomicity", "what the 128B swizzle moves as one piece (sm_100a)", BYTE(8) + 19, 2, \
                       .unit = 1, .names = atomicity_names}, \
    [MAP_LARGE] = {"large", "addressing mode of large tensors; no effect on results", BYTE(8) + 21, 1, \
                   .unit = 1, .names = no_yes}, \
    STRIDE(1), STRIDE(2), STRIDE(3), STRIDE(4), \
    DIM(0), DIM(1), DIM(2), DIM(3), DIM(4), \
    STEP(0), STEP(1), STEP(2), STEP(3), STEP(4)
#define NOTES \
    {"box_bytes", "the driver's note; TMA ignores it", BYTE(64), 32, .unit = 1}, \
    {"pattern_bytes", "the driver's note; TMA ignores it", BYTE(72), 32, .unit = 1}
#define COLUMN \
    {"channels", "elements of each pixel", BYTE(55), 8, .unit = 1, .bias = 1}, \
    {"pixels", "pixels in the column", BYTE(60), 10, .unit = 1, .bias = 1}
#define LOWER(i, bits) \
    {"lower" #i, "the bounding box's start, from the image's", BYTE(56) + (i) * (bits), bits, .unit = 1, .style = STYLE_SIGNED}
#define UPPER(i, bits) \
    {"upper" #i, "its end, from the image's", BYTE(58) + (i) * (bits), bits, .unit = 1, .style = STYLE_SIGNED}

static const struct field
    fields[MAP_FIELD_COUNT] = {TENSOR_FIELDS, BOX(0), BOX(1), BOX(2), BOX(3), BOX(4), NOTES},
    im2col_3d[] = {TENSOR_FIELDS, COLUMN, LOWER(0, 16), UPPER(0, 16), NOTES},
    im2col_4d[] = {TENSOR_FIELDS, COLUMN, LOWER(0, 8), LOWER(1, 8), UPPER(0, 8), UPPER(1, 8), NOTES},
    im2col_5d[] = {TENSOR_FIELDS, COLUMN, LOWER(0, 5), LOWER(1, 5), LOWER(2, 5), UPPER(0, 5), UPPER(1, 5), UPPER(2, 5), NOTES};
/* clang-format on */

static const struct format *variant_of(const void *bytes)
{
    static const struct format im2col[] = {
        {"tensormap", TENSOR_MAP_BYTES, im2col_3d, .field_count = ARRAY_SIZE(im2col_3d)},
        {"tensormap", TENSOR_MAP_BYTES, im2col_4d, .field_count = ARRAY_SIZE(im2col_4d)},
        {"tensormap", TENSOR_MAP_BYTES, im2col_5d, .field_count = ARRAY_SIZE(im2col_5d)},
    };
    uint64_t beyond_3d = field_get(&fields[MAP_RANK], bytes) - 3;
    return field_get(&fields[MAP_MODE], bytes) && beyond_3d < ARRAY_SIZE(im2col) ? &im2col[beyond_3d]
                                                                                 : &tensor_map_format;
}

const struct format tensor_map_format = {"tensormap", TENSOR_MAP_BYTES, fields, MAP_FIELD_COUNT, variant_of};

static void decode_im2col(struct tensor_map *map, const struct field *own, const uint8_t *bytes)
{
    map->box[1] = (uint32_t)field_get(&own[MAP_PIXELS], bytes);
    for (unsigned i = 0, count = map->rank - 2; i < count; i++) {
        map->box[2 + i] = 1;
        map->lower[i] = (int32_t)field_get(&own[MAP_CORNERS + i], bytes);
        map->upper[i] = (int32_t)field_get(&own[MAP_CORNERS + count + i], bytes);
    }
}

struct tensor_map tensor_map_decode(const uint8_t bytes[TENSOR_MAP_BYTES])
{
    uint64_t code = field_get(&fields[MAP_TYPE], bytes), atomicity = field_get(&fields[MAP_ATOMICITY], bytes);
    struct tensor_map map = {
        .address = field_get(&fields[MAP_ADDRESS], bytes),
        .im2col = field_get(&fields[MAP_MODE], bytes),
        .rank = (unsigned)field_get(&fields[MAP_RANK], bytes),
        .type = stored_types[code],
        .element_bits = code < CODE_4_BITS           ? type_bits(stored_types[code])
                        : code == CODE_6_BITS_PADDED ? 6
                                                     : 4,
        .padded = code == CODE_4_BITS_PADDED || code == CODE_6_BITS_PADDED,
        .flush = code == CODE_F32_FTZ,
        .round_to_tf32 = field_get(&fields[MAP_TF32], bytes),
        .fill_nan = field_get(&fields[MAP_FILL], bytes),
        .interleave_bytes = 16 * (unsigned)field_get(&fields[MAP_INTERLEAVE], bytes),
        .swizzle_bytes = (unsigned)NO_SWIZZLE << field_get(&fields[MAP_SWIZZLE], bytes),
        .atom_bytes = atom_sizes[atomicity],
        .flip = atomicity == ATOMICITY_FLIP,
    };
    for (unsigned i = 0; i < MAX_RANK; i++) {
        map.dims[i] = field_get(&fields[MAP_DIM + i], bytes);
        map.strides[i] = i == 0 ? type_bytes(map.type) : field_get(&fields[MAP_STRIDE + i - 1], bytes);
        map.box[i] = (uint32_t)field_get(&fields[MAP_BOX + i], bytes);
        map.steps[i] = (uint32_t)field_get(&fields[MAP_STEP + i], bytes);
    }
    if (map.interleave_bytes)
        map.strides[0] = map.interleave_bytes;
    if (variant_of(bytes) != &tensor_map_format)
        decode_im2col(&map, variant_of(bytes)->fields, bytes);
    return map;
}

void tensor_map_replace(uint8_t bytes[TENSOR_MAP_BYTES], enum map_field field, uint64_t value)
{
    if (field == MAP_RANK)
        value++;
    if (field == MAP_TYPE) {
        bool tf32 = value == CODE_TF32 || value == CODE_TF32_FTZ;
        if (tf32) { /* measured: another type leaves the bit as it was */
            field_put_truncated(&fields[MAP_TF32], bytes, true);
            value = value == CODE_TF32 ? CODE_F32 : CODE_F32_FTZ;
        } else if (value > CODE_TF32_FTZ) {
            value -= TF32_CODES;
        }
    }
    if (field == MAP_SWIZZLE)
        bytes[SWIZZLE_96B_BIT / 8] &= ~(1U << SWIZZLE_96B_BIT % 8);
    field_put_truncated(&fields[field], bytes, value);
}
