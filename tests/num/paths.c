/* Every vector path that this processor has, against the plain definition. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "tests/num/tiles.h"
#include "tests/support/suite.h"

#define SM90(...)               \
    {                           \
        ARCH_SM90A, __VA_ARGS__ \
    }
#define SM100(...)               \
    {                            \
        ARCH_SM100A, __VA_ARGS__ \
    }
#define SCALED(a, b, count, type) SM100(a, b, TYPE_F32, .scale_count = count, .scale = type)

/* Every d_shift stands for a random one. */
static const struct mma_arithmetic forms[] = {
    SM90(TYPE_F16, TYPE_F16, .d = TYPE_F32),
    SM90(TYPE_F16, TYPE_F16, .d = TYPE_F16),
    SM90(TYPE_BF16, TYPE_BF16, .d = TYPE_F32),
    SM90(TYPE_TF32, TYPE_TF32, .d = TYPE_F32),
    SM90(TYPE_E4M3, TYPE_E4M3, .d = TYPE_F32),
    SM90(TYPE_E4M3, TYPE_E5M2, .d = TYPE_F32),
    SM90(TYPE_E5M2, TYPE_E4M3, .d = TYPE_F16),
    SM90(TYPE_E5M2, TYPE_E5M2, .d = TYPE_F16),
    SM90(TYPE_S8, TYPE_S8, .d = TYPE_S32),
    SM90(TYPE_S8, TYPE_U8, .d = TYPE_S32),
    SM90(TYPE_U8, TYPE_U8, .d = TYPE_S32),
    SM90(TYPE_B1, TYPE_B1, .d = TYPE_S32),
    SM100(TYPE_F16, TYPE_F16, TYPE_F32, .d_shift = 1),
    SM100(TYPE_F16, TYPE_F16, TYPE_F16, .d_shift = 1),
    SM100(TYPE_BF16, TYPE_BF16, TYPE_F32, .d_shift = 1),
    SM100(TYPE_TF32, TYPE_TF32, TYPE_F32, .d_shift = 1),
    SM100(TYPE_U8, TYPE_S8, .d = TYPE_S32),
    SM100(TYPE_E4M3, TYPE_E4M3, .d = TYPE_F32),
    SM100(TYPE_E5M2, TYPE_E2M3, .d = TYPE_F32),
    SM100(TYPE_E3M2, TYPE_E2M1, .d = TYPE_F32),
    SM100(TYPE_E2M1, TYPE_E3M2, .d = TYPE_F16),
    SM100(TYPE_E2M3, TYPE_E4M3, .d = TYPE_F16),
    SM100(TYPE_E5M2, TYPE_E5M2, .d = TYPE_F16),
    SCALED(TYPE_E4M3, TYPE_E4M3, 1, TYPE_UE8M0),
    SCALED(TYPE_E5M2, TYPE_E5M2, 1, TYPE_UE8M0),
    SCALED(TYPE_E2M1, TYPE_E2M3, 1, TYPE_UE8M0),
    SCALED(TYPE_E2M1, TYPE_E2M1, 2, TYPE_UE8M0),
    SCALED(TYPE_E2M1, TYPE_E2M1, 4, TYPE_UE8M0),
    SCALED(TYPE_E2M1, TYPE_E2M1, 4, TYPE_UE4M3),
};

enum { VARIANTS = 8, EDGE_TILES = 3000 };

static struct test_tile sample;
static uint32_t expected[ARRAY_SIZE(sample.d)], computed[ARRAY_SIZE(sample.d)];

/* `alike` says that all outputs are the same sum, so that the definition need work out only one. */
static void compare_paths(const struct mma_arithmetic *arithmetic, const char *label, bool alike)
{
    const size_t outputs = (size_t)sample.tile.m * sample.tile.n;
    struct mma_tile tile = sample.tile;
    if (alike)
        tile.m = tile.n = 1;
    tile.d = memcpy(expected, sample.d, sizeof *expected * outputs);
    mma_compute_plain(arithmetic, &tile);
    for (const struct mma_path *const *path = mma_paths; *path; path++) {
        if (!(*path)->is_usable())
            continue;
        tile = sample.tile;
        tile.d = memcpy(computed, sample.d, sizeof *computed * outputs);
        mma_compute_from(path, arithmetic, &tile);
        for (size_t i = 0; i < outputs; i++)
            if (computed[i] != expected[alike ? 0 : i])
                ck_abort_msg("%s path, %s x %s + %s, %s: output %zu is %08x, not %08x", (*path)->name,
                             type_name(arithmetic->a), type_name(arithmetic->b), type_name(arithmetic->d),
                             label, i, computed[i], expected[alike ? 0 : i]);
    }
}

TEST(the_portable_path_is_always_among_them)
{
    const struct mma_path *last = NULL;
    for (const struct mma_path *const *path = mma_paths; *path; last = *path++)
        printf("%s path: %s\n", (*path)->name,
               (*path)->is_usable() ? "tested" : "skipped, for want of the processor");
    ck_assert(last == &mma_portable && last->is_usable());
}

/* The bits of `variant` choose the options, so that VARIANTS of them cover every combination. */
static void compare_variant(struct mma_arithmetic arithmetic, enum distribution distribution,
                            unsigned variant, struct random *random)
{
    bool is_float = type_is_float(arithmetic.a), is_b1 = arithmetic.a == TYPE_B1;
    arithmetic.negate_a = is_float && random_below(random, 2);
    arithmetic.negate_b = is_float && random_below(random, 2);
    arithmetic.saturate = !is_float && !is_b1 && variant & 1;
    arithmetic.d_shift *= 1 + random_below(random, 15);
    /* Wide or tall, either of which may end in part of a panel. */
    const unsigned m = 2 + 2 * random_below(random, random_below(random, 2) ? 2 : 12);
    const unsigned n = 8 + 8 * random_below(random, m > 4 ? 4 : 18);
    sample.tile = (struct mma_tile){.m = m, .n = n, .accumulate = variant & 4};
    fill_tile(&sample, &arithmetic, distribution, !is_b1 && variant & 2, random);
    char label[64];
    snprintf(label, sizeof label, "distribution %d, variant %u", distribution, variant);
    compare_paths(&arithmetic, label, false);
}

/* TCEMU_ROUNDS asks for a longer run. */
static unsigned long rounds(void)
{
    const char *asked = getenv("TCEMU_ROUNDS");
    return asked ? strtoul(asked, NULL, 10) : 1;
}

TEST_ROWS(paths_agree, ARRAY_SIZE(forms))
{
    struct random random = {(uint64_t)row};
    for (unsigned variant = 0; variant < 2 * VARIANTS * rounds(); variant++)
        for (enum distribution distribution = 0; distribution < DISTRIBUTION_COUNT; distribution++)
            compare_variant(forms[row], distribution, variant, &random);
}

TEST_ROWS(paths_agree_at_the_edges, ARRAY_SIZE(forms))
{
    struct random random = {(uint64_t)row};
    for (unsigned i = 0; type_is_float(forms[row].d) && i < EDGE_TILES * rounds(); i++) {
        struct mma_arithmetic arithmetic = forms[row];
        arithmetic.d_shift *= 1 + random_below(&random, 15);
        fill_edge_tile(&sample, &arithmetic, &random);
        compare_paths(&arithmetic, "edges", true);
    }
}

TEST_ROWS(paths_agree_at_every_magnitude, ARRAY_SIZE(forms))
{
    struct random random = {(uint64_t)row};
    for (unsigned i = 0; type_is_float(forms[row].d) && i < EDGE_TILES * rounds(); i++) {
        struct mma_arithmetic arithmetic = forms[row];
        arithmetic.d_shift *= random_below(&random, 2) * random_below(&random, 16);
        fill_level_tile(&sample, &arithmetic, &random);
        compare_paths(&arithmetic, "level", true);
    }
    for (int exponent = -140; type_is_float(forms[row].d) && exponent < 128; exponent++) {
        fill_flat_tile(&sample, &forms[row], exponent, &random);
        compare_paths(&forms[row], "flat", true);
    }
}

TEST_ROWS(paths_agree_on_the_largest_tile, 2)
{
    static const struct mma_arithmetic largest[] = {SCALED(TYPE_E4M3, TYPE_E5M2, 1, TYPE_UE8M0),
                                                    SCALED(TYPE_E2M1, TYPE_E2M1, 4, TYPE_UE4M3)};
    sample.tile = (struct mma_tile){.m = MMA_MAX_M, .n = MMA_MAX_N, .accumulate = true};
    fill_tile(&sample, &largest[row], DATA_BELL, true, &(struct random){1});
    compare_paths(&largest[row], "the largest tile", false);
}

TEST_ROWS(rows_of_d_may_lie_apart, ARRAY_SIZE(forms))
{
    enum { M = 4, N = 88, GAP = 24, UNTOUCHED = 0x12345678 };
    sample.tile = (struct mma_tile){.m = M, .n = N, .accumulate = true};
    fill_tile(&sample, &forms[row], DATA_BELL, false, &(struct random){3});
    struct mma_tile together = sample.tile, apart = sample.tile;
    together.d = memcpy(expected, sample.d, sizeof(uint32_t[M][N]));
    apart.d = computed;
    apart.d_gap = GAP;
    for (size_t m = 0; m < M; m++)
        for (size_t n = 0; n < N + GAP; n++)
            computed[m * (N + GAP) + n] = n < N ? sample.d[m * N + n] : UNTOUCHED;
    mma_compute_plain(&forms[row], &together);
    mma_compute(&forms[row], &apart);
    for (size_t m = 0; m < M; m++)
        for (size_t n = 0; n < N + GAP; n++)
            ck_assert_uint_eq(computed[m * (N + GAP) + n], n < N ? expected[m * N + n] : UNTOUCHED);
}

TEST(the_callers_environment_is_ignored_and_kept)
{
    struct mma_arithmetic arithmetic = {ARCH_SM90A, TYPE_BF16, TYPE_BF16, .d = TYPE_F32};
    sample.tile = (struct mma_tile){.m = 16, .n = 64, .accumulate = true};
    fill_tile(&sample, &arithmetic, DATA_TINY, false, &(struct random){2});
    fenv_t before;
    fegetenv(&before);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    unsigned mxcsr = _mm_getcsr();
#endif
    compare_paths(&arithmetic, "rounding upward", false);
#ifdef __x86_64__
    ck_assert_uint_eq(_mm_getcsr(), mxcsr);
#endif
    ck_assert_int_eq(fetestexcept(FE_ALL_EXCEPT), 0);
    fesetenv(&before);
}
