/* The 128-byte tensor map that TMA reads. Kernels copy and edit these bytes, so they are all there is. */
#pragma once

#include <tcemu/formats.h>

#include "base/arch.h"
#include "desc/field.h"
#include "desc/swizzle.h"
#include "num/type.h"

enum { TENSOR_MAP_BYTES = TCEMU_TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT = 64, MAX_RANK = TCEMU_MAX_RANK };

/* Indices into tensor_map_format.fields. Fields that come one for each dimension are consecutive. */
enum map_field {
    MAP_ADDRESS,
    MAP_MODE,
    MAP_VERSION,
    MAP_RANK,
    MAP_TYPE,
    MAP_INTERLEAVE,
    MAP_SWIZZLE,
    MAP_FILL,
    MAP_TF32,
    MAP_L2_PROMOTION,
    MAP_ATOMICITY,
    MAP_LARGE,
    MAP_STRIDE, /* of dimension 1 */
    MAP_DIM = MAP_STRIDE + MAX_RANK - 1,
    MAP_STEP = MAP_DIM + MAX_RANK,
    MAP_BOX = MAP_STEP + MAX_RANK,
    MAP_BOX_BYTES = MAP_BOX + MAX_RANK,
    MAP_PATTERN_BYTES,
    MAP_FIELD_COUNT
};

/* From MAP_BOX on, the variant for an im2col map has other fields: channels, pixels, the lower corner, the
 * upper corner, and the driver's two notes. */
enum { MAP_CHANNELS = MAP_BOX, MAP_PIXELS, MAP_CORNERS };

extern const struct format tensor_map_format;

/* One of tensor_map_format's fields. A value keeps the bits that fit. */
static inline uint64_t map_field_get(const uint8_t *bytes, unsigned field)
{
    return field_get(&tensor_map_format.fields[field], bytes);
}

static inline void map_field_put(uint8_t *bytes, unsigned field, uint64_t value)
{
    field_put_truncated(&tensor_map_format.fields[field], bytes, value);
}

/* The W, H and D of a corner share a halfword, and so do an instruction's offsets. */
static inline unsigned im2col_corner_bits(unsigned rank)
{
    return 16 / (rank - 2);
}

struct tensor_map {
    uint64_t address;
    bool im2col;
    unsigned rank;
    enum type type;        /* TYPE_NONE if the code names no type; u8 for the sub-byte ones */
    unsigned element_bits; /* in global memory */
    bool padded;           /* every 16 sub-byte elements take a whole chunk of shared memory */
    bool flush, round_to_tf32, fill_nan;
    unsigned interleave_bytes; /* 0, 16 or 32 */
    unsigned swizzle_bytes;    /* NO_SWIZZLE, 32, 64 or 128 */
    unsigned atom_bytes;       /* the pieces that the swizzle moves: 16, 32 or 64 */
    bool flip;                 /* in every other line, the halves of each chunk change places too */
    uint64_t dims[MAX_RANK];
    uint64_t strides[MAX_RANK]; /* in bytes; strides[0] is that of `type`, or of an interleaved slice */
    uint32_t box[MAX_RANK], steps[MAX_RANK];          /* with im2col, the box is channels by pixels */
    int32_t lower[MAX_RANK - 2], upper[MAX_RANK - 2]; /* the corners of im2col's bounding box */
};

/* A box starts at a multiple of this in shared memory. */
enum { BOX_ALIGNMENT = 128 };

/* A row of a box of padded elements has this many, and starts at a multiple of it. */
enum { PADDED_ROW_ELEMENTS = 128 };

static inline bool tensor_map_is_sub_byte(const struct tensor_map *map)
{
    return map->element_bits < 8;
}

/* The chunks that one row of a box fills in shared memory. Of an interleaved tensor, a row is one slice. */
static inline unsigned box_row_chunks(const struct tensor_map *map)
{
    unsigned bits = map->padded ? 8 : map->element_bits;
    return (map->interleave_bytes ? map->interleave_bytes : map->box[0] * bits / 8) / CHUNK_BYTES;
}

/* Measured: a row narrower than the swizzle still takes its whole width. */
static inline unsigned box_row_pitch(const struct tensor_map *map)
{
    return MAX(box_row_chunks(map) * CHUNK_BYTES, map->interleave_bytes ? 0 : map->swizzle_bytes);
}

/* Its own inverse. */
static inline uint32_t box_swizzle(const struct tensor_map *map, uint32_t address)
{
    return swizzle_atoms(address, map->swizzle_bytes, map->atom_bytes, 0);
}

/* Where a chunk of a box lies, if the box is copied to or from `tile`. */
static inline uint32_t box_chunk_address(const struct tensor_map *map, uint32_t tile, unsigned row,
                                         unsigned chunk)
{
    return box_swizzle(map, tile + row * box_row_pitch(map) + chunk * CHUNK_BYTES);
}

/* Whether the halves of the chunk at this address change places. */
static inline bool box_flips(const struct tensor_map *map, uint32_t address)
{
    return map->flip && address >> 7 & 1;
}

struct tensor_map tensor_map_decode(const uint8_t bytes[TENSOR_MAP_BYTES]);

/* What tensormap.replace does. `field` includes the ordinal; `value` is in the instruction's numbering. */
void tensor_map_replace(uint8_t bytes[TENSOR_MAP_BYTES], enum map_field field, uint64_t value);

/* What cuTensorMapEncodeTiled does. */
tcemu_status tensor_map_encode_tiled(enum arch arch, const tcemu_tiled_map *map,
                                     uint8_t bytes[TENSOR_MAP_BYTES], struct findings *findings,
                                     const struct place *place);

/* Likewise cuTensorMapEncodeIm2col and cuTensorMapEncodeIm2colWide. */
tcemu_status tensor_map_encode_im2col(enum arch arch, const tcemu_im2col_map *map,
                                      uint8_t bytes[TENSOR_MAP_BYTES], struct findings *findings,
                                      const struct place *place);

/* The CUtensorMapDataType and the CUtensorMapSwizzle that give a map's fields; UINT_MAX if none does. */
unsigned tensor_map_driver_type(const uint8_t bytes[TENSOR_MAP_BYTES]);
unsigned tensor_map_driver_swizzle(const uint8_t bytes[TENSOR_MAP_BYTES]);
