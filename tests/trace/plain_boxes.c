/* A TMA load that is taken whole gives the bytes and the findings that it gives row by row. */
#include "tests/trace/support.h"
#include "trace/replay.h"
#include "trace/trace.h"
#include "verify/sweep/values.h"

enum { TILE_BYTES = 0x6000, SEEDS = 400 };

/* Mostly the first. */
static unsigned usually(struct random *random, unsigned usual, unsigned other)
{
    return one_in(random, 6) ? other : usual;
}

struct box {
    unsigned swizzle, row_bytes, rows, step;
};

static const char *const swizzles[] = {"none", "32B", "64B", "128B"};

static void put_load(struct text *text, struct random *random, struct box box, unsigned tile, unsigned y)
{
    const bool multicasts = one_in(random, 4);
    text_printf(text,
                "warp 4:\n mbarrier.expect_tx full, %u\n"
                "@(cta < %d) cp.async.bulk.tensor.2d%s tiles + %u, map, {%u, %u}, full%s\n",
                box.rows * box.row_bytes, 2 - multicasts, multicasts ? ".multicast::cluster" : "", tile,
                usually(random, 0, 8 * random_below(random, 17)), y, multicasts ? ", 3" : "");
}

/* Loads a tile in two boxes, and multiplies by it. Any step may be wrong or missing. */
static void put_round(struct text *text, struct random *random, struct box box, unsigned round)
{
    const unsigned tile = usually(random, 1024, 128) * random_below(random, 3), y = random_below(random, 200),
                   pitch = MAX(box.row_bytes, 16U << box.swizzle);
    if (one_in(random, 8))
        text_printf(text, "warp 4:\n cp.async.bulk G[%u], spare, 256\n", y + random_below(random, 8));
    put_load(text, random, box, tile, y);
    put_load(text, random, box, tile + box.rows * pitch, usually(random, y + box.rows * box.step, 250));
    text_puts(text, "mbarrier.arrive full\n");
    if (one_in(random, 25)) /* more loads than the checker keeps boxes for */
        text_puts(text, "for i in range(600):\n mbarrier.arrive.expect_tx other, 16\n"
                        "cp.async.bulk.tensor.2d spare + 256, small, {0, i % 256}, other\n"
                        "mbarrier.try_wait.parity other, i % 2\n end\n");
    text_printf(text, "warps 0-3:\n @(%u) mbarrier.try_wait.parity full, %u\n", usually(random, 1, 0),
                round % 2);
    if (one_in(random, 4))
        text_printf(text, "@(warp + lane == 0) %s\n fence.proxy.async\n bar.sync 1, 128\n",
                    one_in(random, 2) ? "st.shared.u32 [tiles + 1024 + 288], 0"
                                      : "ld.shared.u32 _, [tiles + 288]");
    text_puts(text, "wgmma.fence\n");
    for (unsigned k = 0; k < 2; k++)
        text_printf(
            text,
            "wgmma.mma_async.m64n16k16.f32.f16.f16 acc, a, desc(start=tiles + %u, lbo=128, sbo=%u, "
            "swizzle=%s), %u, 1, 1, %u\n",
            tile + k * usually(random, pitch > 32 ? 32 : 0, 8 * pitch), usually(random, 8 * pitch, 512),
            swizzles[usually(random, box.swizzle, random_below(random, 4))], k, usually(random, 0, 1));
    text_puts(text, "wgmma.commit_group\n wgmma.wait_group 0\n st.global.f32 [C[cta, warp, lane]], acc[7]\n");
    if (!one_in(random, 6))
        text_puts(text, "warps 0-4:\n barrier.cluster.arrive\n barrier.cluster.wait\n");
}

static struct text random_trace(uint64_t seed)
{
    struct random random = {seed};
    struct text text = {0};
    struct box box = {random_below(&random, 4), .rows = 8U << random_below(&random, 2)};
    box.row_bytes =
        box.swizzle ? 16U << usually(&random, box.swizzle, 0) : 16 + 16 * random_below(&random, 4);
    box.step = usually(&random, 1, 2);
    const bool is_tf32 = one_in(&random, 6);
    text_printf(
        &text,
        HEADER "cluster 2\n global G f16[256,128]\n data G bytes=%u random(seed=1)\n global C f32[2,4,32]\n"
               "tensormap map G type=%s dim=[%u,256] box=[%u,%u] step=[1,%u] swizzle=%s\n"
               "tensormap small G box=[8,1]\n shared tiles bytes=%d\n shared spare bytes=512 zeros\n"
               "mbarrier full count=1\n mbarrier other count=1\n registers a f16x2[4]\n"
               "registers acc f32[8]\n warps 0-3:\n set a = fill(1)\n",
        usually(&random, 256, 100) * 256, is_tf32 ? "f32 tf32=yes" : "f16", is_tf32 ? 64 : 128,
        box.row_bytes / (is_tf32 ? 4 : 2), box.rows * box.step, box.step, swizzles[box.swizzle], TILE_BYTES);
    for (unsigned round = 0; round < 2; round++)
        put_round(&text, &random, box, round);
    return text;
}

static void see_row(struct observer *observer, const struct warp *warp, const struct op *op,
                    const struct box_row *row)
{
    (void)observer, (void)warp, (void)op, (void)row;
}

/* Appends the findings, and then what each block's tiles hold. */
static void put_replay(struct text *text, const struct trace *trace, bool by_rows)
{
    const struct run_options options = {.check = true, .pedantic = true, .max_steps = UINT32_MAX};
    struct observer wants_rows = {.touch_box = see_row};
    struct findings findings = {0};
    struct replay *replay;
    ck_assert_int_eq(replay_create(trace, &findings, &replay), TCEMU_OK);
    replay->cluster->observers = by_rows ? &wants_rows : NULL;
    replay_run(replay, &options, &findings);
    for (size_t i = 0; i < findings_count(&findings); i++) {
        char *shown = tcemu_finding_text(findings_get(&findings, i), false);
        text_puts(text, shown);
        free(shown);
    }
    for (unsigned cta = 0; cta < trace->cta_count; cta++) {
        const uint8_t *tiles = replay_buffer(replay, trace_find_buffer(trace, "tiles"), cta);
        uint64_t hash = 0;
        for (size_t at = 0; at < TILE_BYTES; at += 8)
            hash = random_next(&(struct random){hash ^ load_bytes(tiles + at, 8)});
        text_printf(text, "tiles: %llx\n", (unsigned long long)hash);
    }
    replay_destroy(replay);
    findings_free(&findings);
}

TEST(a_whole_box_is_loaded_and_checked_as_its_rows_are)
{
    static const char *const provoked[] = {"[early-release]",   "[misaligned-tile]", "[missing-wait]",
                                           "[store-in-flight]", "[stride-mismatch]", "[swizzle-mismatch]",
                                           "[uninitialised]"};
    struct text all = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct text source = random_trace(seed), whole = {0}, by_rows = {0};
        struct findings findings = {0};
        struct trace *trace;
        const tcemu_status status =
            trace_parse(&(struct trace_source){.name = "t", .text = source.data, .size = source.length},
                        &findings, &trace);
        ck_assert_msg(status == TCEMU_OK, "%s", tcemu_finding_text(findings_get(&findings, 0), false));
        put_replay(&whole, trace, false);
        put_replay(&by_rows, trace, true);
        ck_assert_msg(strcmp(text_string(&whole), text_string(&by_rows)) == 0,
                      "seed %u gives\n%.900s\nand by rows\n%.900s", (unsigned)seed, whole.data, by_rows.data);
        text_puts(&all, text_string(&whole));
        trace_free(trace);
        findings_free(&findings);
        text_free(&source);
        text_free(&whole);
        text_free(&by_rows);
    }
    for (size_t i = 0; i < ARRAY_SIZE(provoked); i++)
        assert_contains(text_string(&all), provoked[i]);
    text_free(&all);
}
