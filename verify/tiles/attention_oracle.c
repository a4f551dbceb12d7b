/* The scores are the product oracle's exact integers. A key's weight is exp(-rate * gap), where the gap to
 * the row's top score is an integer too, so a weight is a product of a few powers from MPFR: one for each
 * digit of the gap. */
#include "verify/tiles/attention_oracle.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>

#include "base/parallel.h"
#include "verify/tiles/protocol.h"

enum {
    BAND = 256, /* queries whose scores are held at a time */
    DIGIT_BITS = 6,
    DIGITS = 11,
    LANES = 8, /* every head size is a multiple of this, which lets the compiler vectorise */
};

/* Half a unit in the last place of an f32, and the ISA's limit for `lg2.approx`. */
static const double rounding = 0x1p-24, approximation = 0x1p-22;

/* Far more than the rounding errors made here with doubles, and than all that a kernel flushes to zero. */
static const double safety = 1 + 0x1p-20, flushed = 0x1p-100;

/* What it costs to take weights through the tensor cores, as shares of a weight or of the row's largest. */
static const struct weight_format {
    const char *input;
    double relative, absolute; /* rounding a weight */
    double least_normal;       /* a smaller weight is aligned as if it were this */
    size_t step;               /* keys in one instruction */
    double step_loss;
} weight_formats[] = {
    {"bf16", 0x1p-8, 0x1p-126, 0x1p-126, 16, 21 * 0x1p-25},
    {"f16", 0x1p-11, 0x1p-25, 0x1p-14, 16, 21 * 0x1p-25},
    {"e4m3", 0x1p-4, 0x1p-18, 0x1p-14, 32, 34 * 0x1p-13}, /* times 256 */
    {"s8", 0, 1.0 / 510, 0, 32, 0},                       /* times 255, as u8 */
};

struct key {
    double weight;      /* 1 for the row's top score */
    double drift;       /* how far the kernel's weight can be from it, alike in both sums */
    double value_error; /* how much more of this key's value the kernel can gain or lose */
};

struct band {
    struct attention_oracle *oracle;
    const struct attention *attention;
    const struct weight_format *format;
    struct key_order order;
    size_t first_row, rows;
    struct oracle scores;
    double rate; /* from a score's integer to a natural logarithm */
    double powers[DIGITS][1 << DIGIT_BITS];
    float *values;    /* one head of V */
    struct key *keys; /* for each row */
};

/* The sum of a row's weights, and the least and most that the kernel's can add up to. */
struct total {
    double exact, least, most;
};

static const struct weight_format *format_for(const struct element_type *input)
{
    for (size_t i = 0; i < ARRAY_SIZE(weight_formats); i++)
        if (strcmp(weight_formats[i].input, input->name) == 0)
            return &weight_formats[i];
    return NULL;
}

bool attention_has_oracle(const struct element_type *input)
{
    return format_for(input) != NULL;
}

/* Correctly rounded. */
static double apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), double argument)
{
    MPFR_DECL_INIT(number, DBL_MANT_DIG);
    mpfr_set_d(number, argument, MPFR_RNDN);
    function(number, number, MPFR_RNDN);
    return mpfr_get_d(number, MPFR_RNDN);
}

/* The arguments are exact: the rate has only an f32's bits. */
static void tabulate_powers(struct band *band)
{
    for (int place = 0; place < DIGITS; place++)
        for (int digit = 0; digit < 1 << DIGIT_BITS; digit++)
            band->powers[place][digit] = apply(mpfr_exp, -ldexp(band->rate * digit, place * DIGIT_BITS));
}

static double weight_of(const struct band *band, uint64_t gap)
{
    double weight = 1;
    for (int place = 0; gap; place++, gap >>= DIGIT_BITS)
        weight *= band->powers[place][gap & low_mask(DIGIT_BITS)];
    return weight;
}

/* The share of the sum of |P V| that adding it up can lose. Each block rounds the sum twice more. */
static double summing_loss(const struct band *band, size_t count, double blocks)
{
    size_t unbroken = band->order.promotion ? MIN(band->order.promotion, count) : count;
    double steps = (double)divide_up(unbroken, band->format->step);
    double promotions = (double)divide_up(count, unbroken);
    return expm1(steps * band->format->step_loss + 2 * (blocks + promotions) * rounding);
}

/* Returns the scaled top score. */
static double weigh_keys(const struct band *band, const struct oracle_element *scores, size_t count,
                         struct key *keys, struct total *total)
{
    int64_t top = INT64_MIN, reach = 0;
    for (size_t j = 0; j < count; j++) {
        top = MAX(top, scores[j].sum);
        reach = MAX(reach, llabs(scores[j].sum));
    }
    const double blocks = (double)divide_up(count, band->order.block);
    const double exponent_error = approximation * (band->rate * (double)reach + 2 * blocks + 16);
    double largest = 0;
    *total = (struct total){0};
    for (size_t j = 0; j < count; j++) {
        double weight = weight_of(band, (uint64_t)(top - scores[j].sum));
        double growth = expm1(band->rate * scores[j].bound + exponent_error);
        keys[j] = (struct key){.weight = weight, .drift = weight * growth};
        largest = fmax(largest, weight + keys[j].drift);
        total->exact += weight;
        total->least += weight / (1 + growth);
        total->most += weight + keys[j].drift;
    }
    const struct weight_format *format = band->format;
    const double loss = summing_loss(band, count, blocks);
    for (struct key *key = keys; key < keys + count; key++) {
        double most = key->weight + key->drift;
        /* Zero can be represented, so rounding costs no more than the whole weight. */
        double rounded_off = fmin(most, fmax(most * format->relative, largest * format->absolute));
        key->value_error = rounded_off + loss * (most + rounded_off + largest * format->least_normal);
    }
    return band->rate * (double)top;
}

/* Estimates LANES columns of O. `late_loss` is what the division by the total adds. */
static void mix_values(const struct band *band, const struct key *keys, size_t count, struct total total,
                       double late_loss, size_t first_column, struct estimate *estimates)
{
    const size_t width = band->oracle->columns;
    const float *values = band->values + first_column;
    double means[LANES] = {0}, errors[LANES] = {0};
    for (size_t j = 0; j < count; j++)
        for (size_t i = 0; i < LANES; i++)
            means[i] += keys[j].weight * values[j * width + i];
    for (size_t i = 0; i < LANES; i++)
        means[i] /= total.exact;
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0; i < LANES; i++) {
            double value = values[j * width + i];
            errors[i] += keys[j].drift * fabs(value - means[i]) + keys[j].value_error * fabs(value);
        }
    }
    for (size_t i = 0; i < LANES; i++) {
        double error = errors[i] / total.least;
        error += (fabs(means[i]) + error) * late_loss + flushed;
        estimates[first_column + i] =
            (struct estimate){means[i] * ATTENTION_OUTPUT_SCALE, error * safety * ATTENTION_OUTPUT_SCALE};
    }
}

static void estimate_row(void *user, size_t index, struct parallel_worker *worker)
{
    (void)worker;
    const struct band *band = user;
    const struct attention_oracle *oracle = band->oracle;
    const struct shape shape = band->attention->shape;
    const size_t row = band->first_row + index, count = shape_visible_keys(shape, row % shape.m);
    struct estimate *estimates = oracle->estimates + row * (oracle->columns + 1);
    struct estimate *log_sum = &estimates[oracle->columns];
    if (count == 0) {
        log_sum->value = -INFINITY;
        return;
    }
    struct key *keys = band->keys + index * shape.n;
    struct total total;
    double top = weigh_keys(band, band->scores.elements + index * band->scores.columns, count, keys, &total);

    /* The total takes an addition for each key, in any order, and up to three roundings for each block. */
    const double total_loss = rounding * (double)(count + 3 * divide_up(count, band->order.block));
    for (size_t column = 0; column < oracle->columns; column += LANES)
        mix_values(band, keys, count, total, expm1(total_loss + 8 * rounding), column, estimates);

    log_sum->value = top + apply(mpfr_log, total.exact);
    log_sum->bound = safety * (log(fmax(total.most / total.exact, total.exact / total.least)) + total_loss +
                               approximation * (fabs(log_sum->value) + 32));
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* it would outlive this thread */
}

/* The band lies within one head. */
static tcemu_status estimate_band(struct band *band, unsigned threads, struct findings *findings)
{
    const struct attention *attention = band->attention;
    const struct shape shape = attention->shape;
    const size_t first_key = attention_first_key(shape, band->first_row);
    const size_t keys = MAX(shape_visible_keys(shape, (band->first_row + band->rows - 1) % shape.m), 1);
    const struct matrix q = matrix_rows(&attention->q, band->first_row, band->rows),
                        k = matrix_rows(&attention->k, first_key, keys);
    tcemu_status status =
        oracle_compute(&band->scores, &q, &k, 1, (struct summation){0}, NULL, threads, findings);
    if (status == TCEMU_OK) {
        for (size_t j = 0; j < keys; j++)
            for (size_t i = 0; i < shape.k; i++)
                band->values[j * shape.k + i] = (float)matrix_value(&attention->v, first_key + j, i);
        const double rate = attention->scale * band->scores.unit;
        if (rate != band->rate) {
            band->rate = rate;
            tabulate_powers(band);
        }
        parallel_for(threads, band->rows, estimate_row, band);
    }
    oracle_free(&band->scores);
    return status;
}

tcemu_status attention_oracle_compute(struct attention_oracle *oracle, const struct attention *attention,
                                      struct key_order order, const struct tiles *wanted, unsigned threads,
                                      struct findings *findings)
{
    const struct shape shape = attention->shape;
    const size_t rows = attention->q.rows;
    *oracle = (struct attention_oracle){shape.k, NULL};
    if (!attention_has_oracle(attention->q.type) || shape.k % LANES != 0)
        return report(findings, FINDING_NOT_MODELLED, NULL,
                      "there is no oracle for attention on heads of %zu %s", shape.k,
                      attention->q.type->name);
    oracle->estimates = calloc(rows, (shape.k + 1) * sizeof *oracle->estimates);
    struct band band = {.oracle = oracle,
                        .attention = attention,
                        .format = format_for(attention->q.type),
                        .order = order,
                        .values = calloc(shape.n, shape.k * sizeof *band.values),
                        .keys = calloc(shape.n, MIN(rows, BAND) * sizeof *band.keys)};
    const bool have_memory = oracle->estimates && band.values && band.keys;
    tcemu_status status = have_memory ? TCEMU_OK : report_out_of_memory(findings);
    for (size_t row = 0; have_memory && status == TCEMU_OK && row < rows; row += band.rows) {
        band.first_row = row;
        band.rows = MIN(shape.m - row % shape.m, BAND);
        if (tiles_meet(wanted, (struct area){row, 0, band.rows, shape.k}))
            status = estimate_band(&band, threads, findings);
    }
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    free(band.values);
    free(band.keys);
    return status;
}

void attention_oracle_free(struct attention_oracle *oracle)
{
    free(oracle->estimates);
    *oracle = (struct attention_oracle){0};
}

struct expectation attention_expect(const struct attention_oracle *oracle, size_t row, size_t column,
                                    const struct element_type *output)
{
    struct estimate estimate = oracle->estimates[row * (oracle->columns + 1) + column];
    return (struct expectation){estimate.value, element_nearest(output, estimate.value - estimate.bound),
                                element_nearest(output, estimate.value + estimate.bound)};
}
