#include "verify/catalogue/race.h"

#include <math.h>
#include <stdlib.h>

#include "verify/tiles/matrix.h"

enum {
    WARMUP_ROUNDS = 3,
    /* Operands repeat this many random elements. It is a prime, so that their rows differ. */
    POOL_ELEMENTS = 1000003,
    COMPARED_COLUMNS = 4096,
};

struct track track_open(int64_t rounds, int64_t seconds)
{
    struct track track = {rounds, seconds, .random = {1}};
    int cache_bytes = 0;
    check(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, 0), "cudaDeviceGetAttribute");
    track.flush_bytes = 4 * (size_t)cache_bytes;
    track.flush = allocate_on_device(track.flush_bytes);
    check(cudaEventCreate(&track.start), "cudaEventCreate");
    check(cudaEventCreate(&track.stop), "cudaEventCreate");
    return track;
}

void track_close(struct track *track)
{
    check(cudaEventDestroy(track->start), "cudaEventDestroy");
    check(cudaEventDestroy(track->stop), "cudaEventDestroy");
    check(cudaFree(track->flush), "cudaFree");
}

static struct matrix create_matrix(tck_type type, size_t rows, size_t columns)
{
    struct matrix matrix;
    if (!matrix_create(&matrix, element_type_named(tck_type_name(type)), rows, columns, 0))
        quit(BAD_USAGE, "the host is out of memory");
    return matrix;
}

char *random_operand(struct track *track, tck_type type, int64_t elements)
{
    const size_t bytes = bytes_of(elements, type);
    /* Any byte is a pair of e2m1. */
    struct matrix pool = create_matrix(type == TCK_E2M1 ? TCK_U8 : type, 1, MIN(elements, POOL_ELEMENTS));
    matrix_fill(&pool, &patterns[pool.type->block ? PATTERN_POSITIVE : PATTERN_RANDOM], &track->random);
    size_t filled = MIN(pool.columns * pool.type->bytes, bytes);
    char *operand = allocate_on_device(bytes);
    check(cudaMemcpy(operand, pool.bytes, filled, cudaMemcpyHostToDevice), "cudaMemcpy");
    for (; filled < bytes; filled *= 2)
        check(cudaMemcpy(operand + filled, operand, MIN(filled, bytes - filled), cudaMemcpyDeviceToDevice),
              "cudaMemcpy");
    matrix_free(&pool);
    return operand;
}

/* The flush also keeps the GPU busy while the host prepares the launch, so that this is not timed. */
static double time_once(const struct race *race, const struct track *track, int contender)
{
    set_deadline(track->seconds);
    check(cudaMemsetAsync(track->flush, 0, track->flush_bytes, NULL), "cudaMemsetAsync");
    check(cudaEventRecord(track->start, NULL), "cudaEventRecord");
    if (contender == OURS)
        race->launch(race->problem);
    else
        race->baseline->launch(race->baseline);
    check(cudaEventRecord(track->stop, NULL), "cudaEventRecord");
    check(cudaEventSynchronize(track->stop), race->name);
    set_deadline(0);
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, track->start, track->stop), "cudaEventElapsedTime");
    return milliseconds / 1e3;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The two take turns to go first, so that heat and power limits treat them alike. */
static void find_medians(const struct race *race, const struct track *track, double medians[CONTENDERS])
{
    const int contenders = race->baseline ? CONTENDERS : 1;
    const int64_t rounds = track->rounds;
    double *seconds = allocate_on_host(sizeof *seconds * CONTENDERS * rounds);
    for (int64_t round = 0; round < WARMUP_ROUNDS + rounds; round++) {
        for (int turn = 0; turn < contenders; turn++) {
            int contender = (int)((round + turn) % contenders);
            seconds[contender * rounds + MAX(round - WARMUP_ROUNDS, 0)] = time_once(race, track, contender);
        }
    }
    for (int contender = 0; contender < contenders; contender++) {
        double *own = seconds + contender * rounds;
        qsort(own, rounds, sizeof *own, compare_seconds);
        medians[contender] = (own[(rounds - 1) / 2] + own[rounds / 2]) / 2;
    }
    free(seconds);
}

/* The distance between the two rows, as a share of the second's length. */
static double difference(const struct race *race)
{
    struct matrix rows = create_matrix(race->type, CONTENDERS, MIN(race->columns, COMPARED_COLUMNS));
    for (int i = 0; i < CONTENDERS; i++)
        check(cudaMemcpy(matrix_element(&rows, i, 0), race->rows[i], rows.columns * rows.type->bytes,
                         cudaMemcpyDeviceToHost),
              "cudaMemcpy");
    double distance = 0, length = 0;
    for (size_t i = 0; i < rows.columns; i++) {
        distance = hypot(distance, matrix_value(&rows, OURS, i) - matrix_value(&rows, THEIRS, i));
        length = hypot(length, matrix_value(&rows, THEIRS, i));
    }
    matrix_free(&rows);
    return distance == 0 ? 0 : distance / length;
}

void race_run(const struct race *race, const struct track *track)
{
    double medians[CONTENDERS] = {0};
    find_medians(race, track, medians);
    printf("%.6e", medians[OURS]);
    if (race->baseline) {
        printf(" %s %.6e", race->baseline->name, medians[THEIRS]);
        if (race->columns)
            printf(" %.3e", difference(race));
        race->baseline->free(race->baseline);
    }
    putchar('\n');
    fflush(stdout);
}
