/* Dot products that others measured with wmma and mma.sync on an H100 and a B200, through those same
 * instructions. docs/numerics.md says where they are from. */
#include <stdio.h>
#include <stdlib.h>
#include <tcemu.h>

#include "base/text.h"
#include "tests/support/suite.h"

NEEDS_ENVIRONMENT("TCEMU_VECTORS", "the folder of published dot products")

enum { VECTORS = 5000, PER_WARP = 8, SIDE = 16, LINE_BYTES = 32 };

/* Vector i of a warp is row i of A, column i of B, and element i of the diagonal. */
static struct {
    uint8_t a[SIDE][LINE_BYTES], b[SIDE][LINE_BYTES], d[SIDE * SIDE * 4];
} tiles[VECTORS / PER_WARP];

#define FOUR(name) "{" #name "0, " #name "1, " #name "2, " #name "3}"
#define EIGHT(name) \
    "{" #name "0, " #name "1, " #name "2, " #name "3, " #name "4, " #name "5, " #name "6, " #name "7}"
#define WMMA(shape, input, registers, output, sums, types)                                                   \
    "wmma.load.a.sync.aligned.row." shape "." input                                                          \
    " " registers(a) ", [tile];"                                                                             \
                     "wmma.load.b.sync.aligned.col." shape "." input                                         \
                     " " registers(b) ", [tile+512];"                                                        \
                                      "wmma.load.c.sync.aligned.row." shape "." output                       \
                                      " " sums(d) ", [tile+1024];"                                           \
                                                  "wmma.mma.sync.aligned.row.col." shape "." types           \
                                                  " " sums(d) ", " registers(a) ", " registers(b) ", " sums( \
                                                      d) ";"                                                 \
                                                         "wmma.store.d.sync.aligned.row." shape "." output   \
                                                         " [tile+1024], " sums(d) ";"

/* Lane 4g + t has word t and word t + 4 of line g, and elements 2t and 2t + 1 of row g. */
#define FP8(input, output, size, pair, sums, zeros)                                                  \
    "mad.lo.u32 x, g, 8, t; mad.wide.u32 at, x, 4, tile; ld.u32 a0, [at]; ld.u32 a2, [at+16];"       \
    "ld.u32 b0, [at+512]; ld.u32 b1, [at+528]; mad.wide.u32 at, x, 2 * " size                        \
    ", tile; ld" pair(", [at+1024]") "mma.sync.aligned.m16n8k32.row.col." output "." input "." input \
                                     "." output " {" sums "}, {a0, 0, a2, 0}, {b0, b1}, {" zeros "};"
#define FP8_F32(input)                                                                   \
    FP8(input, "f32", "4", PAIR_F32, "d0, d1, d2, d3", "d0, d1, 0f00000000, 0f00000000") \
    "st.v2.b32 [at+1024], {d0, d1};"
#define FP8_F16(input) FP8(input, "f16", "2", PAIR_F16, "d0, d1", "d0, 0") "st.b32 [at+1024], d0;"
#define PAIR_F32(from) ".v2.b32 {d0, d1}" from ";"
#define PAIR_F16(from) ".b32 d0" from ";"

/* clang-format off */
#define ON_BOTH(name, ...) {"h100_" name, "sm_90a", __VA_ARGS__}, {"b200_" name, "sm_100a", __VA_ARGS__}

static const struct set {
    const char *name, *target;
    unsigned input_bytes, output_bytes;
    const char *body;
} sets[] = {
    ON_BOTH("f16_f32_wmma", 2, 4, WMMA("m16n16k16", "f16", EIGHT, "f32", EIGHT, "f32.f32")),
    ON_BOTH("f16_f16_wmma", 2, 2, WMMA("m16n16k16", "f16", EIGHT, "f16", FOUR, "f16.f16")),
    ON_BOTH("bf16_f32_wmma", 2, 4, WMMA("m16n16k16", "bf16", FOUR, "f32", EIGHT, "f32.bf16.bf16.f32")),
    ON_BOTH("tf32_f32_wmma", 4, 4, WMMA("m16n16k8", "tf32", FOUR, "f32", EIGHT, "f32.tf32.tf32.f32")),
    ON_BOTH("e4m3_f16_mmasync", 1, 2, FP8_F16("e4m3")),
    ON_BOTH("e5m2_f16_mmasync", 1, 2, FP8_F16("e5m2")),
    {"b200_e4m3_f32_mmasync", "sm_100a", 1, 4, FP8_F32("e4m3")},
    {"b200_e5m2_f32_mmasync", "sm_100a", 1, 4, FP8_F32("e5m2")},
};
/* clang-format on */

static uint8_t *diagonal(const struct set *set, size_t vector)
{
    return tiles[vector / PER_WARP].d + vector % PER_WARP * (SIDE + 1) * set->output_bytes;
}

/* Reads the numbers up to the next bar, and returns what follows it. */
static char *read_field(char *text, uint8_t *to, unsigned size)
{
    for (char *end;; text = end, to += size) {
        unsigned long value = strtoul(text, &end, 16);
        if (end == text)
            return text + strspn(text, " |");
        store_bytes(to, value, size);
    }
}

static void read_set(const struct set *set, uint32_t *measured)
{
    char line[1024];
    ck_assert_int_eq(setenv("SET", set->name, true), 0);
    FILE *lines = popen("gzip -dc \"$TCEMU_VECTORS/$SET.txt.gz\"", "r"); /* NOLINT(cert-env33-c) */
    ck_assert_ptr_nonnull(lines);
    memset(tiles, 0, sizeof tiles);
    size_t count = 0;
    while (count < VECTORS && fgets(line, sizeof line, lines)) {
        if (line[0] == '#')
            continue;
        char *rest = read_field(line, tiles[count / PER_WARP].a[count % PER_WARP], set->input_bytes);
        rest = read_field(rest, tiles[count / PER_WARP].b[count % PER_WARP], set->input_bytes);
        rest = read_field(rest, diagonal(set, count), set->output_bytes);
        measured[count++] = (uint32_t)strtoul(rest, NULL, 16);
    }
    pclose(lines);
    ck_assert_uint_eq(count, VECTORS);
}

TEST_ROWS(published_dot_products_come_out_of_their_own_instructions, ARRAY_SIZE(sets))
{
    static uint32_t measured[VECTORS];
    const struct set *set = &sets[row];
    read_set(set, measured);
    struct text ptx = {0};
    text_printf(
        &ptx,
        ".version 8.7\n.target %s\n.address_size 64\n.entry k(.param .u64 tiles) {\n"
        ".reg .b32 a<8>, b<8>, d<8>, g, t, x; .reg .b64 tile, at; ld.param.u64 tile, [tiles];\n"
        "mov.u32 x, %%ctaid.x; mad.wide.u32 tile, x, %zu, tile; shr.u32 g, %%laneid, 2; and.b32 t, %%laneid, 3;\n%s }\n",
        set->target, sizeof *tiles, set->body);
    tcemu_context *context = tcemu_create();
    tcemu_module *module;
    uint64_t address = 0x7000000000;
    ck_assert(tcemu_map(context, address, tiles, sizeof tiles));
    ck_assert_int_eq(tcemu_load_ptx(context, "vectors.ptx", ptx.data, ptx.length, &module), TCEMU_OK);
    tcemu_launch_config config = {.grid = {ARRAY_SIZE(tiles), 1, 1}, .block = {32, 1, 1}};
    ck_assert_int_eq(tcemu_launch(context, tcemu_find_kernel(module, "k"), &config, (void *[]){&address}),
                     TCEMU_OK);
    tcemu_destroy(context);
    text_free(&ptx);
    size_t same = 0;
    while (same < VECTORS && load_bytes(diagonal(set, same), set->output_bytes) == measured[same])
        same++;
    ck_assert_msg(same == VECTORS, "vector %zu of %s differs", same, set->name);
}
