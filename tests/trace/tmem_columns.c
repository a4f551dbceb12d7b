/* The checker takes like columns of tensor memory together, and still sees one that differs. */
#include "tests/trace/support.h"

enum { COLUMNS = 16 };

#define DECLARATIONS                                                                                        \
    HEADER "shared a bytes=4096 zeros\nshared b bytes=2048 zeros\nshared slot u32\nmbarrier done count=1\n" \
           "global C f32[32]\nregisters d f32[1]\nwarp 0: tcgen05.alloc slot, 128\n"
#define OPERANDS "[0], desc(start=a, lbo=128, sbo=256), desc(start=b, lbo=128, sbo=256)"
#define MEET                                                        \
    "warps 0-4:\n tcgen05.fence::before_thread_sync\n bar.sync 0\n" \
    "tcgen05.fence::after_thread_sync\n"
#define FINISH "tcgen05.commit done\nwarps 0-4: mbarrier.try_wait.parity done, 0\n" MEET
#define FREE MEET "warp 0: tcgen05.dealloc 0, 128\n"

/* `id` is NULL if there must be none. Frees the text. */
static void assert_finding(struct text *text, const char *id)
{
    struct outcome outcome = replay_text(text_string(text), NULL, NULL);
    if (id)
        assert_contains(text_string(&outcome.findings), id);
    else
        ck_assert_str_eq(text_string(&outcome.findings), "");
    outcome_free(&outcome);
    text_free(text);
}

/* The last row's column is past the accumulator. */
TEST_ROWS(an_mma_races_with_a_store_to_any_of_its_columns, COLUMNS + 1)
{
    struct text text = {0};
    text_printf(&text,
                DECLARATIONS MEET "warp 1: tcgen05.st.32x32b.x1 [tmem(32, %d)], 0\n tcgen05.wait::st\n"
                                  "warp 4: tcgen05.mma.kind::f16 " OPERANDS
                                  ", idesc(f16, d_type=f32, m=128, n=%d), 0\n" FINISH FREE,
                row, COLUMNS);
    assert_finding(&text, row < COLUMNS ? "[tmem-race]" : NULL);
}

/* The first MMA has all its scales. In row 1 those of B for the second are in columns that nothing wrote. */
TEST_ROWS(unwritten_scales_spoil_a_sound_accumulator, 2)
{
    struct text text = {0};
    text_puts(&text, DECLARATIONS MEET "warps 0-3: tcgen05.st.32x32b.x8 [tmem(32 * warp, 64)], "
                                       "{0, 0, 0, 0, 0, 0, 0, 0}\n tcgen05.wait::st\n" MEET "warp 4:\n");
    for (int k = 0; k < 2; k++)
        text_printf(&text,
                    "tcgen05.mma.kind::mxf4nvf4.block_scale.block16 " OPERANDS
                    ", idesc(mxf4nvf4, scale_type=ue4m3, m=128, n=%d), [64], [%d], %d\n",
                    COLUMNS, k && row ? 72 : 68, k);
    text_puts(&text, FINISH "warp 0: tcgen05.ld.32x32b.x1 d, [5]\n tcgen05.wait::ld\n"
                            "st.global.f32 [C[lane]], d[0]\n" FREE);
    assert_finding(&text, row ? "[uninitialised]" : NULL);
}
