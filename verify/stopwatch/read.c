#include <math.h>

#include "verify/stopwatch/stopwatch.h"

enum { MOST_SMS = 1024 };
enum figure { PERIOD, SM_CYCLES, LEAST, MEAN, MOST, FIGURES };

static struct reading end_of(const struct block_readings *block)
{
    struct reading end = block->start;
    for (unsigned warp = 0; warp < MAX_CTA_WARPS; warp++)
        if (block->ends[warp].cycle > end.cycle)
            end = block->ends[warp];
    return end;
}

static uint64_t first_nanosecond(const struct block_readings *launch, size_t blocks)
{
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < blocks; i++)
        first = MIN(first, launch[i].start.nanosecond);
    return first;
}

/* The clock's rate moves with power, so it is taken from the launches themselves. */
static double cycles_per_nanosecond(const struct block_readings *readings, size_t count)
{
    double cycles = 0, nanoseconds = 0;
    for (const struct block_readings *block = readings; block < readings + count; block++) {
        const struct reading end = end_of(block);
        cycles += (double)(end.cycle - block->start.cycle);
        nanoseconds += (double)(end.nanosecond - block->start.nanosecond);
    }
    return cycles / fmax(nanoseconds, 1);
}

static void read_launch(const struct block_readings *launch, size_t blocks, double figures[FIGURES])
{
    struct {
        uint64_t start, end;
    } sms[MOST_SMS] = {0};
    figures[LEAST] = INFINITY;
    for (const struct block_readings *block = launch; block < launch + blocks; block++) {
        const uint64_t start = block->start.cycle, end = end_of(block).cycle, sm = block->sm % MOST_SMS;
        sms[sm].start = sms[sm].end ? MIN(sms[sm].start, start) : start;
        sms[sm].end = MAX(sms[sm].end, end);
        figures[SM_CYCLES] = fmax(figures[SM_CYCLES], (double)(sms[sm].end - sms[sm].start));
        figures[LEAST] = fmin(figures[LEAST], (double)(end - start));
        figures[MEAN] += (double)(end - start) / (double)blocks;
        figures[MOST] = fmax(figures[MOST], (double)(end - start));
    }
    figures[PERIOD] = (double)(first_nanosecond(launch + blocks, blocks) - first_nanosecond(launch, blocks));
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

json_t *stopwatch_read(const struct block_readings *readings, size_t blocks, size_t launches)
{
    const size_t count = launches - 2;
    double *series = calloc(FIGURES * count, sizeof *series), medians[FIGURES];
    if (!series)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        double figures[FIGURES] = {0};
        read_launch(readings + (i + 1) * blocks, blocks, figures);
        for (size_t figure = 0; figure < FIGURES; figure++)
            series[figure * count + i] = figures[figure];
    }
    for (size_t figure = 0; figure < FIGURES; figure++) {
        qsort(series + figure * count, count, sizeof *series, compare_doubles);
        medians[figure] = series[figure * count + count / 2];
    }
    free(series);
    const double rate = cycles_per_nanosecond(readings, blocks * launches);
    return json_pack("{sI sI s{sI sI sI} sI}", "cycles", llround(medians[PERIOD] * rate), "sm_cycles",
                     llround(medians[SM_CYCLES]), "cta_cycles", "min", llround(medians[LEAST]), "mean",
                     llround(medians[MEAN]), "max", llround(medians[MOST]), "megahertz",
                     llround(1000 * rate));
}
