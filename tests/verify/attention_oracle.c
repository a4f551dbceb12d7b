#include <math.h>

#include "tests/support/suite.h"
#include "verify/tiles/attention_oracle.h"
#include "verify/tiles/protocol.h"

enum { BLOCK = 128, MOST_KEYS = 4096, MOST_COLUMNS = 256 };

enum fault {
    SOUND,
    DROPS_A_SCORE_STEP,
    DROPS_A_VALUE_STEP,
    SKIPS_A_BLOCK,
    SEES_ONE_MORE,
    SEES_ONE_FEWER,
    READS_THE_WRONG_HEAD,
    FAULTS
};

static const struct format {
    const char *input, *output;
    size_t step;
} formats[] = {{"bf16", "bf16", 16}, {"f16", "f16", 16}, {"e4m3", "bf16", 32}, {"s8", "bf16", 32}};

struct subject {
    const struct format *format;
    struct attention attention;
    struct attention_oracle oracle;
};

static tcemu_status compute(struct subject *subject)
{
    struct findings findings = {0};
    const struct key_order order = {BLOCK, subject->attention.q.type->bytes == 1 ? BLOCK : 0};
    attention_oracle_free(&subject->oracle);
    tcemu_status status =
        attention_oracle_compute(&subject->oracle, &subject->attention, order, NULL, 2, &findings);
    findings_free(&findings);
    return status;
}

static struct subject subject_create(const struct format *format, struct shape shape, size_t pattern)
{
    struct subject subject = {.format = format};
    ck_assert(attention_create(&subject.attention, shape, element_type_named(format->input),
                               &patterns[pattern], &(struct random){1}));
    ck_assert_int_eq(compute(&subject), TCEMU_OK);
    return subject;
}

static void subject_free(struct subject *subject)
{
    attention_free(&subject->attention);
    attention_oracle_free(&subject->oracle);
}

static double round_weight(const struct element_type *type, double weight)
{
    if (type->bytes == 2)
        return element_nearest(type, weight);
    return element_is_integer(type) ? rint(weight * 255) / 255 : element_nearest(type, weight * 256) / 256;
}

/* The masks as tcemu_kernels.h words them, moved by `shift`. */
static bool is_visible(struct shape shape, int64_t i, int64_t j, int shift)
{
    if (shape.mask == TCK_MASK_NONE)
        return true;
    return j <= i + shift + (shape.mask == TCK_MASK_CAUSAL ? (int64_t)shape.n - (int64_t)shape.m : 0);
}

/* The textbook's formula, with one fault. `result` gets a row of O, and then its log-sum-exp. */
static void attend(const struct subject *subject, size_t row, enum fault fault, bool rounds, double *result)
{
    const struct attention *attention = &subject->attention;
    const struct shape shape = attention->shape;
    const size_t step = subject->format->step, head = row / shape.m % shape.heads;
    const size_t kv_head =
        fault == READS_THE_WRONG_HEAD ? head % shape.kv_heads : head / (shape.heads / shape.kv_heads);
    const size_t first = (row / shape.m / shape.heads * shape.kv_heads + kv_head) * shape.n;
    double query[MOST_COLUMNS], scores[MOST_KEYS], top = -INFINITY, total = 0, sums[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < shape.k; i++)
        query[i] = fault == DROPS_A_SCORE_STEP && i < step ? 0 : matrix_value(&attention->q, row, i);
    for (size_t j = 0; j < shape.n; j++) {
        const bool is_seen =
            is_visible(shape, row % shape.m, j, (fault == SEES_ONE_MORE) - (fault == SEES_ONE_FEWER)) &&
            !(fault == SKIPS_A_BLOCK && j / BLOCK == 1);
        scores[j] = is_seen ? 0 : -INFINITY;
        for (size_t i = 0; is_seen && i < shape.k; i++)
            scores[j] += query[i] * matrix_value(&attention->k, first + j, i) * attention->scale;
        top = fmax(top, scores[j]);
    }
    for (size_t j = 0; j < shape.n && top > -INFINITY; j++) {
        double weight = exp(scores[j] - top);
        total += weight;
        weight = rounds ? round_weight(attention->q.type, weight) : weight;
        for (size_t i = 0; weight > 0 && i < shape.k && !(fault == DROPS_A_VALUE_STEP && j / step == 1); i++)
            sums[i] += weight * matrix_value(&attention->v, first + j, i);
    }
    for (size_t i = 0; i < shape.k; i++)
        result[i] = total > 0 ? sums[i] / total * ATTENTION_OUTPUT_SCALE : 0;
    result[shape.k] = top + log(total);
}

static bool allows(const struct subject *subject, size_t row, size_t column, const char *output, double value)
{
    const struct element_type *type = element_type_named(output);
    const struct expectation expected = attention_expect(&subject->oracle, row, column, type);
    return element_nearest(type, value) >= expected.least && element_nearest(type, value) <= expected.most;
}

static bool rejects(const struct subject *subject, enum fault fault)
{
    for (size_t row = 0; row < subject->attention.q.rows; row++) {
        double result[MOST_COLUMNS + 1];
        attend(subject, row, fault, true, result);
        for (size_t i = 0; i < subject->attention.shape.k; i++)
            if (!allows(subject, row, i, subject->format->output, result[i]))
                return true;
        const size_t last = subject->attention.shape.k;
        if (!allows(subject, row, last, "f32", result[last]))
            return true;
    }
    return false;
}

static const struct shape shapes[] = {
    {1, 1, 16, 1, 1, 1, TCK_MASK_NONE},
    {7, 150, 32, 2, 4, 2, TCK_MASK_NONE},
    {9, 140, 48, 1, 3, 1, TCK_MASK_CAUSAL},
    {270, 20, 16, 1, 2, 2, TCK_MASK_CAUSAL},
    {30, 9, 16, 2, 1, 1, TCK_MASK_CAUSAL_TOP_LEFT},
    {9, 30, 256, 1, 1, 1, TCK_MASK_CAUSAL_TOP_LEFT},
};

TEST_ROWS(the_values_are_the_formulas_and_rounded_weights_stay_within_the_bound,
          ARRAY_SIZE(shapes) * ARRAY_SIZE(formats))
{
    const struct shape shape = shapes[row / ARRAY_SIZE(formats)];
    struct subject subject = subject_create(&formats[row % ARRAY_SIZE(formats)], shape,
                                            (row + row / ARRAY_SIZE(formats)) % PATTERNS);
    size_t wrong = 0;
    for (size_t query = 0; query < subject.attention.q.rows; query++) {
        double result[MOST_COLUMNS + 1];
        attend(&subject, query, SOUND, false, result);
        for (size_t i = 0; i <= shape.k; i++) {
            double exact = attention_expect(&subject.oracle, query, i, element_type_named("f32")).exact;
            wrong += !(exact == result[i] || fabs(exact - result[i]) < 1e-10);
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(!rejects(&subject, SOUND));
    subject_free(&subject);
}

/* With the largest head, one step is the smallest share of a score. */
TEST_ROWS(every_fault_shows_for_every_type_and_kind_of_data, ARRAY_SIZE(formats) * PATTERNS)
{
    const struct shape shape = {24, 260, MOST_COLUMNS, 1, 4, 2, TCK_MASK_CAUSAL};
    struct subject subject = subject_create(&formats[row / PATTERNS], shape, row % PATTERNS);
    for (int fault = SOUND + 1; fault < FAULTS; fault++)
        ck_assert_msg(rejects(&subject, fault), "fault %d goes unseen in %s %s", fault,
                      patterns[row % PATTERNS].name, subject.format->input);
    subject_free(&subject);
}

/* But for s8, the last format: rounding so many weights to integers can lose more than one step of P V. */
TEST_ROWS(so_it_does_among_thousands_of_keys, ARRAY_SIZE(formats) - 1)
{
    const struct shape shape = {64, MOST_KEYS, 64, 1, 4, 2, TCK_MASK_CAUSAL};
    struct subject subject = subject_create(&formats[row], shape, PATTERN_RANDOM);
    for (int fault = SOUND + 1; fault < FAULTS; fault++)
        ck_assert_msg(rejects(&subject, fault), "fault %d goes unseen in %s", fault, subject.format->input);
    subject_free(&subject);
}

/* Scores of zero weigh all keys alike. The log-sum-exp then counts them, and is sharp enough to miss one. */
TEST_ROWS(equal_scores_give_the_mean_and_the_logarithm_of_the_count, ARRAY_SIZE(formats))
{
    struct subject subject =
        subject_create(&formats[row], (struct shape){2, 1000, 16, 1, 1, 1, TCK_MASK_NONE}, PATTERN_INTEGERS);
    for (size_t i = 0; i < 16; i++)
        matrix_set(&subject.attention.q, 1, i, 0);
    for (size_t j = 0; j < 1000; j++)
        matrix_set(&subject.attention.v, j, 5, j < 250 ? 8 : 0);
    ck_assert_int_eq(compute(&subject), TCEMU_OK);
    ck_assert_double_eq(attention_expect(&subject.oracle, 1, 5, element_type_named("f32")).exact, 0.75);
    ck_assert(allows(&subject, 1, 16, "f32", 6.907755278982137));
    ck_assert(!allows(&subject, 1, 16, "f32", log(999)) && !allows(&subject, 1, 16, "f32", log(1001)));
    subject_free(&subject);
}

TEST_ROWS(a_query_that_sees_no_key_allows_only_zeros_and_minus_infinity, ARRAY_SIZE(formats))
{
    struct subject subject =
        subject_create(&formats[row], (struct shape){3, 2, 16, 1, 1, 1, TCK_MASK_CAUSAL}, PATTERN_RANDOM);
    ck_assert(allows(&subject, 0, 15, "f32", 0) && !allows(&subject, 0, 15, "f32", 0x1p-149));
    ck_assert(allows(&subject, 0, 16, "f32", -INFINITY) && !allows(&subject, 0, 16, "f32", -3e38));
    ck_assert(!allows(&subject, 1, 16, "f32", -INFINITY));
    subject_free(&subject);
}
