/* Prints the speed of mma_compute on 64 x 256 tiles, operand decoding included: `make tests/num/bench`. */
#include <stdio.h>
#include <time.h>

#include "tests/num/tiles.h"

enum { TILES_PER_CHAIN = 64, REPEATS = 20 };

static const struct benchmark {
    const char *name;
    enum type input, accumulator;
    enum distribution distribution;
    bool sparse, plain;
} benchmarks[] = {
    {"bf16", TYPE_BF16, TYPE_F32, .distribution = DATA_BELL},
    {"bf16, mostly zeros", TYPE_BF16, TYPE_F32, .distribution = DATA_MASKED},
    {"bf16, wide exponents", TYPE_BF16, TYPE_F32, .distribution = DATA_WIDE},
    {"bf16, infinities and NaN", TYPE_BF16, TYPE_F32, .distribution = DATA_SPECIALS},
    {"bf16, sparse", TYPE_BF16, TYPE_F32, .sparse = true},
    {"bf16, plain path", TYPE_BF16, TYPE_F32, .plain = true},
    {"f16", TYPE_F16, TYPE_F32, .distribution = DATA_BELL},
    {"f16 into f16", TYPE_F16, TYPE_F16, .distribution = DATA_BELL},
    {"tf32", TYPE_TF32, TYPE_F32, .distribution = DATA_BELL},
    {"e4m3", TYPE_E4M3, TYPE_F32, .distribution = DATA_BELL},
    {"s8", TYPE_S8, TYPE_S32, .distribution = DATA_BELL},
    {"b1", TYPE_B1, TYPE_S32, .distribution = DATA_BELL},
};

static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double best_gmacs(const struct benchmark *benchmark)
{
    static struct test_tile test = {.tile = {.m = MMA_MAX_M, .n = MMA_MAX_N}};
    struct mma_arithmetic arithmetic = {ARCH_SM90A, benchmark->input, benchmark->input,
                                        .d = benchmark->accumulator};
    unsigned tiles = benchmark->plain ? 1 : TILES_PER_CHAIN;
    double best = 0, products = (double)tiles * MMA_MAX_M * MMA_MAX_N * dot_length(&arithmetic);
    fill_tile(&test, &arithmetic, benchmark->distribution, benchmark->sparse, &(struct random){1});
    for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
        double start = processor_seconds();
        for (unsigned i = 0; i < tiles; i++) {
            test.tile.accumulate = i > 0;
            (benchmark->plain ? mma_compute_plain : mma_compute)(&arithmetic, &test.tile);
        }
        double rate = products / (processor_seconds() - start) * 1e-9;
        best = MAX(best, rate);
    }
    return best;
}

int main(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(benchmarks); i++)
        printf("%-26s %7.2f GMAC/s\n", benchmarks[i].name, best_gmacs(&benchmarks[i]));
    return 0;
}
