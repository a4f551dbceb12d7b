/* What sm_100a adds to TMA and the bulk copies. Expected layouts are the tables of PTX ISA 5.5. */
#include <stdio.h>

#include "desc/tensor_map.h"
#include "tests/ptx/harness.h"

enum { U8 = 0, U4_PACKED = 13, U4_PADDED, U6_PADDED };
enum { NONE, SWIZZLE_64B = 2, SWIZZLE_128B, ATOM_32B, ATOM_32B_FLIP, ATOM_64B };

/* Both start as a pattern. They are in `out`, the tile as it is at the end. */
enum { TILE_AT = 0x1000, TILE_BYTES = 0x800, TENSOR_AT = 0x10000, TENSOR_BYTES = 0x1000, STRIDE = 256 };

static uint8_t tensor_pattern(unsigned offset)
{
    return (uint8_t)(offset * 0x9e3779b1 >> 24);
}

static uint8_t tile_pattern(unsigned offset)
{
    return (uint8_t)(offset * 0x85ebca6b >> 24);
}

static const uint8_t *tile_of(const struct outcome *outcome, unsigned rank)
{
    return (const uint8_t *)outcome->out + TILE_AT + rank * TILE_BYTES;
}

static const uint8_t *tensor_of(const struct outcome *outcome)
{
    return (const uint8_t *)outcome->out + TENSOR_AT;
}

/* 16 rows of 256 elements. */
static tcemu_tiled_map map_of(unsigned type, unsigned swizzle, unsigned width, unsigned height)
{
    return (tcemu_tiled_map){
        type, 2, 0x7000000000 + TENSOR_AT, {256, 16}, {STRIDE}, {width, height}, {1, 1}, .swizzle = swizzle};
}

/* One thread of each block runs `copy`, with the map's address in v, and then waits for `bytes`. */
static const struct outcome *run_encoded(const uint8_t *encoded, const char *copy, const char *bytes,
                                         unsigned cluster)
{
    struct text declarations = {0}, body = {0};
    text_puts(&declarations,
              ".shared .align 1024 .b8 tile[2048]; .shared .b64 bar; .global .align 128 .b8 map[] = {");
    for (size_t i = 0; i < TENSOR_MAP_BYTES; i++)
        text_printf(&declarations, "%u%s", encoded[i], i + 1 < TENSOR_MAP_BYTES ? "," : "};");
    text_printf(
        &body,
        "mov.u32 x, 0; FILL: mul.lo.u32 y, x, 0x9e3779b1; shr.u32 y, y, 24; mad.wide.u32 u, x, 1, out;"
        "st.global.u8 [u+%d], y; mul.lo.u32 y, x, 0x85ebca6b; shr.u32 y, y, 24; setp.lt.u32 p, x, %d;"
        "mov.u32 z, tile; add.u32 z, z, x; @p st.shared.u8 [z], y; add.u32 x, x, 1; setp.lt.u32 p, x, %d;"
        "@p bra FILL; mbarrier.init.shared.b64 [bar], 1; fence.proxy.async; barrier.cluster.arrive;"
        "barrier.cluster.wait; mov.u64 v, map; %s; mbarrier.arrive.expect_tx.shared.b64 _, [bar], %s;"
        "WAIT: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @!p bra WAIT; barrier.cluster.arrive;"
        "barrier.cluster.wait; mad.wide.u32 u, b, %d, out;"
        "cp.async.bulk.global.shared::cta.bulk_group [u+%d], [tile], %d;",
        TENSOR_AT, TILE_BYTES, TENSOR_BYTES, copy, bytes, TILE_BYTES, TILE_AT, TILE_BYTES);
    const struct outcome *outcome =
        run((struct program){declarations.data, body.data, .threads = 1, .blocks = cluster,
                             .cluster = cluster, .option = "check", .value = "no", .target = "sm_100a"});
    text_free(&declarations);
    text_free(&body);
    return outcome;
}

static const struct outcome *run_copy(tcemu_tiled_map map, const char *copy, const char *bytes,
                                      unsigned cluster)
{
    uint8_t encoded[TENSOR_MAP_BYTES];
    struct findings findings = {0};
    ck_assert_int_eq(tensor_map_encode_tiled(ARCH_SM100A, &map, encoded, &findings, NULL), TCEMU_OK);
    return run_encoded(encoded, copy, bytes, cluster);
}

static const struct outcome *clean(const struct outcome *outcome)
{
    ck_assert_msg(outcome->status == TCEMU_OK && !outcome->findings[0], "%.1500s", outcome->findings);
    return outcome;
}

#define assert_bytes(bytes, count, expression)   \
    for (unsigned i = 0; i < (count); i++)       \
        if ((bytes)[i] != (uint8_t)(expression)) \
    ck_abort_msg("byte %u is 0x%x, not 0x%x", i, (bytes)[i], (uint8_t)(expression))

#define LOAD_TO(space) "cp.async.bulk.tensor.2d." space ".global.mbarrier::complete_tx::bytes"
#define LOAD(coordinates) LOAD_TO("shared::cta") " [tile], [v, {" coordinates "}], [bar]"
#define GATHER(coordinates) LOAD_TO("shared::cta") ".tile::gather4 [tile], [v, {" coordinates "}], [bar]"
#define STORE_AS(mode, coordinates) \
    "cp.async.bulk.tensor.2d.global.shared::cta." mode ".bulk_group [v, {" coordinates "}], [tile]"
#define STORE(coordinates) STORE_AS("tile", coordinates)
#define REPLACE(field, value) "tensormap.replace.tile." field ".b1024.b32 [v], " value ";"
#define PAIRED LOAD_TO("shared::cluster") ".cta_group::2"

/* Block b loads row b. `y` is the bytes that its own mbarrier gets. */
static const struct {
    const char *copy;
    unsigned rows[4]; /* that each block ends with */
} pair_loads[] = {
    {"mov.u32 x, bar; and.b32 x, x, 0xfeffffff;" PAIRED
     " [tile], [v, {0, b}], [x]; not.b32 y, b; and.b32 y, y, 1; shl.b32 y, y, 8",
     {0, 1, 2, 3}},
    {"mov.u32 x, bar; or.b32 x, x, 0x1000000;" PAIRED
     " [tile], [v, {0, b}], [x]; and.b32 y, b, 1; shl.b32 y, y, 8",
     {0, 1, 2, 3}},
    {"mov.u32 x, tile; xor.b32 x, x, 0x1000000;" PAIRED " [x], [v, {0, b}], [bar]; mov.u32 y, 128",
     {1, 0, 3, 2}},
    {"mov.u32 x, bar; and.b32 x, x, 0xfeffffff; setp.lt.u32 p, b, 2; shl.b32 z, 5, b; { .reg .b16 ranks; cvt.u16.u32 ranks, z; @p " PAIRED
     ".multicast::cluster [tile], [v, {0, b}], [x], ranks; } not.b32 y, b; and.b32 y, y, 1; shl.b32 y, y, 8",
     {0, 1, 0, 1}},
    {"setp.eq.u32 p, b, 3; @p " LOAD_TO(
         "shared::cluster") ".cta_group::1.multicast::cluster [tile], [v, {0, b}], [bar], 15; mov.u32 y, 128",
     {3, 3, 3, 3}},
};

TEST_ROWS(the_mbarriers_address_picks_a_block_of_each_pair, ARRAY_SIZE(pair_loads))
{
    const struct outcome *outcome = clean(run_copy(map_of(U8, NONE, 128, 1), pair_loads[row].copy, "y", 4));
    for (unsigned rank = 0; rank < 4; rank++)
        assert_bytes(tile_of(outcome, rank), 128, tensor_pattern(pair_loads[row].rows[rank] * STRIDE + i));
}

/* The 8-byte pieces of a row, as each line of shared memory has them. */
static const struct {
    unsigned swizzle;
    const char *replace, *lines[4];
} swizzles[] = {
    {ATOM_32B,
     REPLACE("swizzle_atomicity", "1"),
     {"0123456789abcdef", "45670123cdef89ab", "89abcdef01234567", "cdef89ab45670123"}},
    {ATOM_32B_FLIP,
     REPLACE("swizzle_atomicity", "2"),
     {"0123456789abcdef", "54761032dcfe98ba", "89abcdef01234567", "dcfe98ba54761032"}},
    {ATOM_64B,
     REPLACE("swizzle_atomicity", "3"),
     {"0123456789abcdef", "89abcdef01234567", "0123456789abcdef", "89abcdef01234567"}},
};

static unsigned unswizzled(unsigned mode, unsigned offset)
{
    const char digit[] = {swizzles[mode].lines[offset / 128 % 4][offset % 128 / 8], '\0'};
    return offset / 128 * STRIDE + 8 * (unsigned)strtoul(digit, NULL, 16) + offset % 8;
}

TEST_ROWS(wide_atoms_move_as_the_isa_shows, ARRAY_SIZE(swizzles))
{
    tcemu_tiled_map map = map_of(U8, swizzles[row].swizzle, 128, 8);
    const struct outcome *outcome = run_copy(map, LOAD("0, 0"), "1024", 1);
    ck_assert_int_eq(outcome->status, TCEMU_OK);
    ck_assert_int_eq(strstr(outcome->findings, "[assumed]") != NULL, map.swizzle == ATOM_32B_FLIP);
    assert_bytes(tile_of(outcome, 0), 1024, tensor_pattern(unswizzled(row, i)));

    char copy[256];
    snprintf(copy, sizeof copy, "%s" STORE("0, 0"), swizzles[row].replace);
    outcome = run_copy(map_of(U8, SWIZZLE_128B, 128, 8), copy, "0", 1);
    for (unsigned i = 0; i < 1024; i++)
        ck_assert_uint_eq(tensor_of(outcome)[unswizzled(row, i)], tile_pattern(i));
}

TEST(packed_nibbles_are_copied_as_they_are)
{
    /* Half of each row is outside, and so is the last row. */
    tcemu_tiled_map map = map_of(U4_PACKED, NONE, 128, 3);
    const struct outcome *outcome = clean(run_copy(map, LOAD("192, 14"), "192", 1));
    assert_bytes(tile_of(outcome, 0), 256,
                 i >= 192                   ? tile_pattern(i)
                 : i % 64 >= 32 || i >= 128 ? 0
                                            : tensor_pattern((14 + i / 64) * STRIDE + 96 + i % 64));
    outcome = clean(run_copy(map, STORE("32, 0"), "0", 1));
    assert_bytes(tensor_of(outcome), 4 * STRIDE,
                 i < 3 * STRIDE && i % STRIDE - 16 < 64 ? tile_pattern(i / STRIDE * 64 + i % STRIDE - 16)
                                                        : tensor_pattern(i));
}

static const struct {
    unsigned type, chunk_bytes;
    const char *copy, *bytes;
} padded_loads[] = {
    {U4_PADDED, 8, LOAD("128, 9"), "512"},
    {U6_PADDED, 12, LOAD("128, 9"), "768"},
    {U8, 8, REPLACE("elemtype", "14") LOAD("128, 9"), "512"},
    {U8, 12, REPLACE("elemtype", "15") LOAD("128, 9"), "768"},
};

TEST_ROWS(padding_is_neither_written_nor_counted, ARRAY_SIZE(padded_loads))
{
    unsigned size = padded_loads[row].chunk_bytes;
    const struct outcome *outcome = clean(run_copy(map_of(padded_loads[row].type, SWIZZLE_128B, 128, 8),
                                                   padded_loads[row].copy, padded_loads[row].bytes, 1));
    assert_bytes(tile_of(outcome, 0), 1024,
                 i % 16 >= size ? tile_pattern(i)
                 : i / 128 == 7
                     ? 0
                     : tensor_pattern((9 + i / 128) * STRIDE + (8 + (i / 16 % 8 ^ i / 128)) * size + i % 16));
}

TEST(a_store_packs_six_bits_of_each_byte)
{
    const uint8_t *tensor =
        tensor_of(clean(run_copy(map_of(U6_PADDED, NONE, 128, 2), STORE("128, 1"), "0", 1)));
    for (unsigned line = 0; line < 2; line++) {
        const uint8_t *packed = tensor + (1 + line) * STRIDE + 96;
        for (unsigned bit = 0; bit < 6 * 128; bit++)
            ck_assert_uint_eq(packed[bit / 8] >> bit % 8 & 1,
                              tile_pattern(128 * line + bit / 6) >> bit % 6 & 1);
        ck_assert_uint_eq(packed[96], tensor_pattern((1 + line) * STRIDE + 192));
    }
}

TEST(four_rows_are_gathered_and_scattered)
{
    static const int rows[] = {9, -1, 2, 9};
    tcemu_tiled_map map = map_of(U8, SWIZZLE_128B, 128, 1);
    const struct outcome *outcome = clean(
        run_copy(map,
                 "cp.async.bulk.prefetch.tensor.2d.L2.global.tile::gather4 [v, {16, 9, -1, 2, 9}];" GATHER(
                     "16, 9, -1, 2, 9"),
                 "512", 1));
    assert_bytes(tile_of(outcome, 0), 512,
                 rows[i / 128] < 0 ? 0
                                   : tensor_pattern(rows[i / 128] * STRIDE + 16 + (i % 128 ^ i / 128 * 16)));

    static const int lines[16] = {[5] = 1, [0] = 2, [15] = 4}; /* from 1; row 16 is outside */
    outcome =
        clean(run_copy(map_of(U8, NONE, 128, 1), STORE_AS("tile::scatter4", "128, 5, 0, 16, 15"), "0", 1));
    assert_bytes(tensor_of(outcome), TENSOR_BYTES,
                 lines[i / STRIDE] && i % STRIDE >= 128
                     ? tile_pattern((lines[i / STRIDE] - 1) * 128 + i % 128)
                     : tensor_pattern(i));
}

static const char *const masked_copies[] = {
    "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [out+0x10000], [tile], 48, 0x8013",
    "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint.cp_mask [out+0x10000], [tile], 48, v, 0x8013",
};

TEST_ROWS(a_mask_picks_bytes_of_every_chunk, ARRAY_SIZE(masked_copies))
{
    const struct outcome *outcome = clean(run_copy(map_of(U8, NONE, 16, 1), masked_copies[row], "0", 1));
    assert_bytes(tensor_of(outcome), 64,
                 i < 48 && 0x8013 >> i % 16 & 1 ? tile_pattern(i) : tensor_pattern(i));
}

TEST(st_bulk_clears_its_range)
{
    const struct outcome *outcome = clean(run_copy(
        map_of(U8, NONE, 16, 1),
        "st.bulk.weak.shared::cta [tile+8], 24, 0; cvta.shared.u64 u, tile; st.bulk [u+64], 8, 0", "0", 2));
    assert_bytes(tile_of(outcome, 1), 128, i - 8 < 24 || i - 64 < 8 ? 0 : tile_pattern(i));
}

static const struct {
    unsigned type, swizzle, height;
    const char *copy, *finding;
} faults[] = {
    {U8, NONE, 1, "mov.u32 x, bar; xor.b32 x, x, 0x2000000;" PAIRED " [tile], [v, {0, 0}], [x]",
     "with cta_group::2 it must be in rank"},
    {U8, NONE, 1,
     "mov.u32 x, bar; xor.b32 x, x, 0x1000000;" LOAD_TO("shared::cluster") " [tile], [v, {0, 0}], [x]",
     "or .cta_group::2"},
    {U8, NONE, 2, GATHER("0, 0, 1, 2, 3"), "need a box of one"},
    {U8, NONE, 1, GATHER("0, 0"), "a column and four rows"},
    {U8, NONE, 1, STORE_AS("tile::scatter4", "0, 0, 1, 2, -3"), "coordinate -3 in dimension 1"},
    {U4_PACKED, NONE, 1, LOAD("16, 0"), "byte 8 of a row"},
    {U4_PADDED, NONE, 1, LOAD("64, 0"), "a padded type needs a multiple of 128"},
    {U4_PADDED, NONE, 1, STORE("0, 0"), "it only loads it"},
    {U4_PADDED, NONE, 1, REPLACE("box_dim", "0, 64") LOAD("0, 0"), "the box has 64 elements"},
    {U4_PADDED, SWIZZLE_128B, 1, REPLACE("swizzle_atomicity", "2") LOAD("0, 0"), "the 8B flip"},
    {U6_PADDED, ATOM_64B, 1, LOAD("0, 0"), "[not-modelled]"},
    {U4_PACKED, SWIZZLE_64B, 1, REPLACE("swizzle_atomicity", "1") LOAD("0, 0"),
     "32B atoms and the 64B swizzle"},
    {U4_PACKED, NONE, 1,
     "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [v, {0, 0}], [tile]",
     "cannot reduce a sub-byte type"},
    {U8, NONE, 1, "mov.u64 u, 12; st.bulk.shared::cta [tile], u, 0", "a multiple of 8 bytes, not 12"},
    {U8, NONE, 1, "st.bulk.shared::cta [tile], 4096, 0", "[out-of-range]"},
};

TEST_ROWS(an_illegal_copy_is_a_finding, ARRAY_SIZE(faults))
{
    const struct outcome *outcome = run_copy(
        map_of(faults[row].type, faults[row].swizzle, 128, faults[row].height), faults[row].copy, "0", 4);
    ck_assert_int_ne(outcome->status, TCEMU_OK);
    assert_contains(outcome->findings, faults[row].finding);
}

/* From the driver's manual. */
static const struct {
    enum arch arch;
    unsigned type, swizzle, width;
    uint64_t dim, stride;
    const char *refusal; /* NULL if it is accepted */
} encodings[] = {
    {ARCH_SM90A, U4_PACKED, NONE, 128, 256, 256, "sm_90a has no tensor-map data type 13"},
    {ARCH_SM90A, U8, ATOM_32B, 128, 256, 256, "sm_90a has no swizzle mode 4"},
    {ARCH_SM100A, 16, NONE, 128, 256, 256, "sm_100a has no tensor-map data type 16"},
    {ARCH_SM100A, U8, 7, 128, 256, 256, "sm_100a has no swizzle mode 7"},
    {ARCH_SM100A, U8, ATOM_64B, 256, 256, 256, "more than the 128B swizzle spans"},
    {ARCH_SM100A, U4_PACKED, SWIZZLE_128B, 256, 250, 144, NULL},
    {ARCH_SM100A, U4_PACKED, SWIZZLE_64B, 256, 256, 256, "more than the 64B swizzle spans"},
    {ARCH_SM100A, U4_PACKED, NONE, 33, 256, 256, "a multiple of 32"},
    {ARCH_SM100A, U4_PACKED, NONE, 16, 256, 256, "has 8 bytes"},
    {ARCH_SM100A, U4_PACKED, NONE, 32, 255, 256, "a multiple of 2"},
    {ARCH_SM100A, U4_PADDED, NONE, 128, 192, 256, "a multiple of 128"},
    {ARCH_SM100A, U4_PADDED, NONE, 64, 256, 256, "it must be 128"},
    {ARCH_SM100A, U4_PADDED, NONE, 128, 256, 144, "a multiple of 32"},
    {ARCH_SM100A, U4_PADDED, ATOM_32B, 128, 256, 128, NULL},
    {ARCH_SM100A, U4_PADDED, ATOM_64B, 128, 256, 256, "the swizzle mode is 6"},
    {ARCH_SM100A, U6_PADDED, ATOM_64B, 128, 256, 192, NULL},
    {ARCH_SM100A, U6_PADDED, ATOM_32B_FLIP, 128, 256, 256, "the swizzle mode is 5"},
};

TEST_ROWS(the_encoder_has_the_drivers_rules, ARRAY_SIZE(encodings))
{
    tcemu_tiled_map map = map_of(encodings[row].type, encodings[row].swizzle, encodings[row].width, 8);
    map.dims[0] = encodings[row].dim;
    map.strides[0] = encodings[row].stride;
    uint8_t bytes[TENSOR_MAP_BYTES];
    struct findings findings = {0};
    tcemu_status status = tensor_map_encode_tiled(encodings[row].arch, &map, bytes, &findings, NULL);
    ck_assert_int_eq(status == TCEMU_OK, !encodings[row].refusal);
    if (status == TCEMU_OK) {
        ck_assert_uint_eq(tensor_map_driver_type(bytes), map.data_type);
        ck_assert_uint_eq(tensor_map_driver_swizzle(bytes), map.swizzle);
    } else {
        assert_contains(findings.list.items[0].message, encodings[row].refusal);
    }
    findings_free(&findings);
}

/* Images of 2 rows of 5 pixels. The box runs from W = -1 to 4, and wOffset moves it to 0 to 5. */
TEST(a_wide_im2col_load_keeps_its_row_and_adds_its_halo)
{
    enum { PIXEL = 16, OUTSIDE = -1 };
    const int pixels[] = {9, OUTSIDE, 15, 16, 17, 18, 19, OUTSIDE};
    const tcemu_im2col_map map = {{0,
                                   4,
                                   0x7000000000 + TENSOR_AT,
                                   {PIXEL, 5, 2, 3},
                                   {PIXEL, 5 * PIXEL, 10 * PIXEL},
                                   {PIXEL, 6},
                                   {1, 1, 1, 1},
                                   .swizzle = 2},
                                  .lower_corner = {-1},
                                  .is_wide = true};
    uint8_t encoded[TENSOR_MAP_BYTES];
    struct findings findings = {0};
    ck_assert_int_eq(tensor_map_encode_im2col(ARCH_SM100A, &map, encoded, &findings, NULL), TCEMU_OK);
    const struct outcome *outcome = run_encoded(
        encoded,
        "cp.async.bulk.tensor.4d.shared::cta.global.im2col::w.mbarrier::complete_tx::bytes [tile], [v, {0, 3, 1, 0}], [bar], {2, 1}",
        "128", 1);
    ck_assert_int_eq(outcome->status, TCEMU_OK);
    assert_contains(outcome->findings, "[assumed]");
    for (size_t i = 0; i < ARRAY_SIZE(pixels); i++)
        ck_assert_uint_eq(tile_of(outcome, 0)[64 * i + 16 * (i / 2)],
                          pixels[i] == OUTSIDE ? 0 : tensor_of(outcome)[pixels[i] * PIXEL]);
}
