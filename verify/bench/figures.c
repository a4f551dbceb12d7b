#include "verify/bench/figures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Far above what rounding does, even to a fast fp8 sum; outputs of unrelated problems differ by 1.4. */
static const double most_difference = 0.1;

struct timing {
    double seconds;
    const char *baseline; /* or NULL */
    double baseline_seconds, difference;
};

struct widths {
    int kernel, shape;
};

struct mean {
    double sum_of_logs;
    size_t ratios, cases;
};

static bool parse_number(const char *word, double *number)
{
    char *end = NULL;
    *number = word ? strtod(word, &end) : 0;
    return word && *end == '\0';
}

/* SECONDS [BASELINE SECONDS [DIFFERENCE]] */
static bool parse_timing(char *line, struct timing *timing)
{
    char *rest;
    *timing = (struct timing){0};
    if (!parse_number(strtok_r(line, " ", &rest), &timing->seconds) || !(timing->seconds > 0))
        return false;
    timing->baseline = strtok_r(NULL, " ", &rest);
    if (!timing->baseline)
        return true;
    if (!parse_number(strtok_r(NULL, " ", &rest), &timing->baseline_seconds) ||
        !(timing->baseline_seconds > 0))
        return false;
    const char *difference = strtok_r(NULL, " ", &rest);
    return !difference || parse_number(difference, &timing->difference);
}

static tcemu_status print_case(const struct timing_case *at, struct timing timing, struct widths widths,
                               struct mean *mean, struct findings *findings)
{
    struct shape shape = at->shape;
    double teraops = 1e-12 * shape_operations(shape);
    printf("%-*s  %-*s  %9.1f  %7.1f  ", widths.kernel, at->kernel->name, widths.shape,
           name_shape(shape).text, timing.seconds * 1e6, teraops / timing.seconds);
    mean->cases++;
    if (!timing.baseline) {
        puts("none");
        return TCEMU_OK;
    }
    printf("%-8s  %7.1f  ", timing.baseline, teraops / timing.baseline_seconds);
    if (!(timing.difference <= most_difference)) {
        puts("DIFFER");
        return report(findings, FINDING_MISMATCH, NULL, "%s, %s: its output is %.0f%% away from that of %s",
                      at->kernel->name, name_shape(shape).text, 100 * timing.difference, timing.baseline);
    }
    printf("%.3f\n", timing.baseline_seconds / timing.seconds);
    mean->sum_of_logs += log(timing.baseline_seconds / timing.seconds);
    mean->ratios++;
    return TCEMU_OK;
}

/* A mean that left out a shape would not compare with the others. */
static void print_mean(const struct kernel *kernel, struct mean mean, struct widths widths)
{
    if (mean.ratios == mean.cases && mean.cases > 1)
        printf("%-*s  %-*s  %9s  %7s  %8s  %7s  %.3f\n", widths.kernel, kernel->name, widths.shape,
               "geometric mean", "", "", "", "", exp(mean.sum_of_logs / (double)mean.ratios));
}

tcemu_status print_figures(const struct timing_case *cases, size_t count, char *lines, size_t *printed,
                           struct findings *findings)
{
    struct widths widths = {(int)strlen("kernel"), (int)strlen("geometric mean")};
    for (size_t i = 0; i < count; i++) {
        widths.kernel = MAX(widths.kernel, (int)strlen(cases[i].kernel->name));
        widths.shape = MAX(widths.shape, (int)strlen(name_shape(cases[i].shape).text));
    }
    printf("%-*s  %-*s  %9s  %7s  %-8s  %7s  ratio\n", widths.kernel, "kernel", widths.shape, "shape", "us",
           "TFLOP/s", "baseline", "TFLOP/s");

    tcemu_status status = TCEMU_OK;
    struct mean mean = {0};
    char *rest, *line = lines ? strtok_r(lines, "\r\n", &rest) : NULL;
    for (*printed = 0; line && *printed < count; line = strtok_r(NULL, "\r\n", &rest)) {
        const struct timing_case *at = &cases[*printed];
        struct timing timing;
        if (!parse_timing(line, &timing))
            return report(findings, FINDING_GPU_ERROR, NULL, "the answer for %s, %s is no timing",
                          at->kernel->name, name_shape(at->shape).text);
        if (print_case(at, timing, widths, &mean, findings) != TCEMU_OK)
            status = TCEMU_FAULT;
        if (++*printed == count || at[1].kernel != at->kernel) {
            print_mean(at->kernel, mean, widths);
            mean = (struct mean){0};
        }
    }
    return status;
}
