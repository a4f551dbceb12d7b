/* Prints each path's speed on 128 x 256 tiles, operand decoding included: `make tests/num/bench`. */
#include <stdio.h>
#include <time.h>

#include "tests/num/tiles.h"

enum { TILES_PER_CHAIN = 32, REPEATS = 10 };

#define SM90(input, accumulator)                   \
    {                                              \
        ARCH_SM90A, input, input, .d = accumulator \
    }
#define SM100(input, ...)                      \
    {                                          \
        ARCH_SM100A, input, input, __VA_ARGS__ \
    }
#define SCALED(input, count, type) SM100(input, TYPE_F32, .scale_count = count, .scale = type)

static const struct benchmark {
    const char *name;
    struct mma_arithmetic arithmetic;
    enum distribution distribution;
    bool sparse;
} benchmarks[] = {
    {"bf16", SM90(TYPE_BF16, TYPE_F32), .distribution = DATA_BELL},
    {"bf16, mostly zeros", SM90(TYPE_BF16, TYPE_F32), .distribution = DATA_MASKED},
    {"bf16, wide exponents", SM90(TYPE_BF16, TYPE_F32), .distribution = DATA_WIDE},
    {"bf16, infinities and NaN", SM90(TYPE_BF16, TYPE_F32), .distribution = DATA_SPECIALS},
    {"bf16, sparse", SM90(TYPE_BF16, TYPE_F32), .sparse = true},
    {"bf16, scale-input-d", SM100(TYPE_BF16, TYPE_F32, .d_shift = 1), .distribution = DATA_BELL},
    {"f16", SM90(TYPE_F16, TYPE_F32), .distribution = DATA_BELL},
    {"f16 into f16", SM90(TYPE_F16, TYPE_F16), .distribution = DATA_BELL},
    {"tf32", SM90(TYPE_TF32, TYPE_F32), .distribution = DATA_BELL},
    {"e4m3, wgmma", SM90(TYPE_E4M3, TYPE_F32), .distribution = DATA_BELL},
    {"f8f6f4, e4m3", SM100(TYPE_E4M3, .d = TYPE_F32), .distribution = DATA_BELL},
    {"f8f6f4, e2m1 into f16", SM100(TYPE_E2M1, .d = TYPE_F16), .distribution = DATA_BELL},
    {"f8f6f4, sparse", SM100(TYPE_E4M3, .d = TYPE_F32), .sparse = true},
    {"mxf8f6f4", SCALED(TYPE_E4M3, 1, TYPE_UE8M0), .distribution = DATA_BELL},
    {"mxf8f6f4, scales of 2^-127", SCALED(TYPE_E4M3, 1, TYPE_UE8M0), .distribution = DATA_MASKED},
    {"mxf8f6f4, sparse", SCALED(TYPE_E4M3, 1, TYPE_UE8M0), .sparse = true},
    {"mxf4", SCALED(TYPE_E2M1, 2, TYPE_UE8M0), .distribution = DATA_BELL},
    {"mxf4nvf4", SCALED(TYPE_E2M1, 4, TYPE_UE4M3), .distribution = DATA_BELL},
    {"mxf4nvf4, sparse", SCALED(TYPE_E2M1, 4, TYPE_UE4M3), .sparse = true},
    {"s8", SM90(TYPE_S8, TYPE_S32), .distribution = DATA_BELL},
    {"b1", SM90(TYPE_B1, TYPE_S32), .distribution = DATA_BELL},
};

static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double best_gmacs(const struct benchmark *benchmark, const struct mma_path *const *path)
{
    static struct test_tile test = {.tile = {.m = MMA_MAX_M, .n = MMA_MAX_N}};
    const struct mma_arithmetic *arithmetic = &benchmark->arithmetic;
    double best = 0, products = (double)TILES_PER_CHAIN * MMA_MAX_M * MMA_MAX_N * dot_length(arithmetic);
    fill_tile(&test, arithmetic, benchmark->distribution, benchmark->sparse, &(struct random){1});
    for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
        double start = processor_seconds();
        for (unsigned i = 0; i < TILES_PER_CHAIN; i++) {
            test.tile.accumulate = i > 0;
            mma_compute_from(path, arithmetic, &test.tile);
        }
        double rate = products / (processor_seconds() - start) * 1e-9;
        best = MAX(best, rate);
    }
    return best;
}

int main(void)
{
    printf("%-28s", "Billion multiply-adds a second");
    for (const struct mma_path *const *path = mma_paths; *path; path++)
        if ((*path)->is_usable())
            printf("%10s", (*path)->name);
    for (size_t i = 0; i < ARRAY_SIZE(benchmarks); i++) {
        printf("\n%-30s", benchmarks[i].name);
        for (const struct mma_path *const *path = mma_paths; *path; path++)
            if ((*path)->is_usable())
                printf("%10.2f", best_gmacs(&benchmarks[i], path));
    }
    putchar('\n');
    return 0;
}
