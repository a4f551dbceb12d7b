/* Times kernels beside the vendor's, on the same operands. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "verify/catalogue/vendor.h"
#include "verify/tiles/matrix.h"

enum { OURS, VENDOR, CONTENDERS };

enum {
    WARMUP_ROUNDS = 3,
    /* Operands repeat this many random elements. It is a prime, so that their rows differ. */
    POOL_ELEMENTS = 1000003,
    /* Of the last row of each output, to see that both solved the same problem. */
    COMPARED_COLUMNS = 4096,
};

struct bench {
    int64_t rounds, seconds;
    cudaEvent_t start, stop;
    char *flush; /* four times as large as the L2 cache */
    size_t flush_bytes;
    struct random random;
};

static char *random_operand(struct bench *bench, tck_type type, int64_t elements)
{
    struct matrix pool;
    if (!matrix_create(&pool, element_type_named(tck_type_name(type)), 1, MIN(elements, POOL_ELEMENTS), 0))
        quit(BAD_USAGE, "the host is out of memory");
    matrix_fill(&pool, &patterns[PATTERN_RANDOM], &bench->random);
    size_t bytes = bytes_of(elements, type), filled = bytes_of((int64_t)pool.columns, type);
    char *operand = allocate_on_device(bytes);
    check(cudaMemcpy(operand, pool.bytes, filled, cudaMemcpyHostToDevice), "cudaMemcpy");
    for (; filled < bytes; filled *= 2)
        check(cudaMemcpy(operand + filled, operand, MIN(filled, bytes - filled), cudaMemcpyDeviceToDevice),
              "cudaMemcpy");
    matrix_free(&pool);
    return operand;
}

struct contest {
    tck_gemm_problem problem;
    const tck_output *c;        /* for SwiGLU */
    struct vendor_gemm *vendor; /* or NULL */
};

/* The flush also keeps the GPU busy while the host prepares the launch, so that this is not timed. */
static double time_once(const struct bench *bench, const struct contest *contest, int contender)
{
    set_deadline(bench->seconds);
    check(cudaMemsetAsync(bench->flush, 0, bench->flush_bytes, NULL), "cudaMemsetAsync");
    check(cudaEventRecord(bench->start, NULL), "cudaEventRecord");
    if (contender == OURS)
        launch(&contest->problem, contest->c);
    else
        vendor_launch(contest->vendor);
    check(cudaEventRecord(bench->stop, NULL), "cudaEventRecord");
    check(cudaEventSynchronize(bench->stop), contest->problem.variant);
    set_deadline(0);
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, bench->start, bench->stop), "cudaEventElapsedTime");
    return milliseconds / 1e3;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The two take turns to go first, so that heat and power limits treat them alike. */
static void find_medians(const struct bench *bench, const struct contest *contest, double medians[CONTENDERS])
{
    const int contenders = contest->vendor ? CONTENDERS : 1;
    const int64_t rounds = bench->rounds;
    double *seconds = allocate_on_host(sizeof *seconds * CONTENDERS * rounds);
    for (int64_t round = 0; round < WARMUP_ROUNDS + rounds; round++) {
        for (int turn = 0; turn < contenders; turn++) {
            int contender = (int)((round + turn) % contenders);
            seconds[contender * rounds + MAX(round - WARMUP_ROUNDS, 0)] =
                time_once(bench, contest, contender);
        }
    }
    for (int contender = 0; contender < contenders; contender++) {
        double *own = seconds + contender * rounds;
        qsort(own, rounds, sizeof *own, compare_seconds);
        medians[contender] = (own[(rounds - 1) / 2] + own[rounds / 2]) / 2;
    }
    free(seconds);
}

/* The distance between samples of two outputs, as a share of the second's length. */
static double difference(const tck_gemm_problem *problem, char *const outputs[CONTENDERS])
{
    size_t last_row = bytes_of(problem->batch * problem->d_stride - problem->d.leading, problem->d.type);
    struct matrix rows;
    if (!matrix_create(&rows, element_type_named(tck_type_name(problem->d.type)), CONTENDERS,
                       MIN(problem->n, COMPARED_COLUMNS), 0))
        quit(BAD_USAGE, "the host is out of memory");
    for (int i = 0; i < CONTENDERS; i++)
        check(cudaMemcpy(matrix_element(&rows, i, 0), outputs[i] + last_row, rows.columns * rows.type->bytes,
                         cudaMemcpyDeviceToHost),
              "cudaMemcpy");
    double distance = 0, length = 0;
    for (size_t i = 0; i < rows.columns; i++) {
        distance = hypot(distance, matrix_value(&rows, OURS, i) - matrix_value(&rows, VENDOR, i));
        length = hypot(length, matrix_value(&rows, VENDOR, i));
    }
    matrix_free(&rows);
    return distance == 0 ? 0 : distance / length;
}

static int64_t aligned(int64_t elements, tck_type type)
{
    return (int64_t)align_up(elements, TCK_ALIGNMENT / bytes_of(1, type));
}

static tck_gemm_problem read_problem(const tck_variant *kernel, char **words)
{
    int64_t size[TIME_ARGUMENTS];
    for (size_t i = 0; i < TIME_ARGUMENTS; i++)
        if ((size[i] = read_size(words[i])) == 0)
            quit(BAD_USAGE, "an empty problem cannot be timed");
    const int64_t given[GEMM_ARGUMENTS] = {
        [GEMM_M] = size[TIME_M],
        [GEMM_N] = size[TIME_N],
        [GEMM_K] = size[TIME_K],
        [GEMM_LEADING_A] = aligned(size[kernel->a_layout == TCK_ROW_MAJOR ? TIME_K : TIME_M], kernel->a_type),
        [GEMM_LEADING_B] = aligned(size[kernel->b_layout == TCK_ROW_MAJOR ? TIME_N : TIME_K], kernel->b_type),
        [GEMM_LEADING_D] = aligned(size[TIME_N], kernel->d_type),
        [GEMM_BATCH] = size[TIME_BATCH],
    };
    return describe_problem(kernel, given);
}

/* SwiGLU stores only C, and its baseline is the bare GEMM, so their outputs cannot be compared. */
static void time_case(struct bench *bench, const tck_variant *kernel, char **words)
{
    tck_gemm_problem problem = read_problem(kernel, words);
    char *a = random_operand(bench, problem.a.type, problem.batch * problem.a_stride);
    char *b = random_operand(bench, problem.b.type, problem.batch * problem.b_stride);
    char *outputs[CONTENDERS];
    for (int i = 0; i < CONTENDERS; i++)
        outputs[i] = allocate_on_device(bytes_of(problem.batch * problem.d_stride, problem.d.type));
    problem.a.data = a;
    problem.b.data = b;
    problem.d.data = outputs[VENDOR];
    const tck_output c = {outputs[OURS], problem.d.type, TCK_ROW_MAJOR, problem.n / 2};
    struct contest contest = {problem, strcmp(kernel->operation, "swiglu") == 0 ? &c : NULL,
                              vendor_prepare(&problem)};
    contest.problem.d.data = contest.c ? NULL : outputs[OURS];

    double medians[CONTENDERS] = {0};
    find_medians(bench, &contest, medians);
    printf("%.6e", medians[OURS]);
    if (contest.vendor)
        printf(" %s %.6e", vendor_name(contest.vendor), medians[VENDOR]);
    if (contest.vendor && !contest.c)
        printf(" %.3e", difference(&problem, outputs));
    putchar('\n');
    fflush(stdout);

    vendor_free(contest.vendor);
    char *buffers[] = {a, b, outputs[OURS], outputs[VENDOR]};
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        check(cudaFree(buffers[i]), "cudaFree");
}

void time_kernels(char **words)
{
    struct bench bench = {.rounds = read_size(words[0]), .seconds = read_size(words[1]), .random = {1}};
    if (bench.rounds == 0)
        quit(BAD_USAGE, "there must be at least one round");
    int cache_bytes = 0;
    check(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, 0), "cudaDeviceGetAttribute");
    bench.flush_bytes = 4 * (size_t)cache_bytes;
    bench.flush = allocate_on_device(bench.flush_bytes);
    check(cudaEventCreate(&bench.start), "cudaEventCreate");
    check(cudaEventCreate(&bench.stop), "cudaEventCreate");
    for (words += 2; *words; words += 1 + TIME_ARGUMENTS)
        time_case(&bench, find_kernel(words[0]), words + 1);
    check(cudaEventDestroy(bench.start), "cudaEventDestroy");
    check(cudaEventDestroy(bench.stop), "cudaEventDestroy");
    check(cudaFree(bench.flush), "cudaFree");
}
