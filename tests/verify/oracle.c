#include <math.h>

#include "tests/support/suite.h"
#include "verify/tiles/result.h"

struct product {
    struct matrix a, b;
    size_t batch;
    struct summation summation;
    struct oracle oracle;
};

static struct product typed_operands(const char *type, size_t m, size_t n, size_t k,
                                     const struct pattern *pattern)
{
    struct product product = {.batch = 1};
    struct random random = {m + n + k};
    ck_assert(matrix_create(&product.a, element_type_named(type), m, k, 0));
    ck_assert(matrix_create(&product.b, element_type_named(type), n, k, 0));
    matrix_fill(&product.a, pattern, &random);
    matrix_fill(&product.b, pattern, &random);
    return product;
}

static struct product operands(size_t m, size_t n, size_t k, const struct pattern *pattern)
{
    return typed_operands("bf16", m, n, k, pattern);
}

static tcemu_status multiply(struct product *product)
{
    struct findings findings = {0};
    tcemu_status status = oracle_compute(&product->oracle, &product->a, &product->b, product->batch,
                                         product->summation, NULL, 2, &findings);
    findings_free(&findings);
    return status;
}

static void product_free(struct product *product)
{
    matrix_free(&product->a);
    matrix_free(&product->b);
    oracle_free(&product->oracle);
}

static struct expectation expect(const struct product *product, size_t row, size_t column, const char *type)
{
    return oracle_expect(&product->oracle, row, column, element_type_named(type));
}

/* Exact: these products are multiples of 2^-36, and their sums stay below 2^17, unless they are integers. */
static double plain_sum(const struct product *product, size_t row, size_t column, size_t from, size_t to)
{
    double sum = 0;
    for (size_t k = from; k < to; k++)
        sum += matrix_value(&product->a, row, k) * matrix_value(&product->b, column, k);
    return sum;
}

static float draw_zero(struct random *random, const struct element_type *type)
{
    (void)type;
    return random_below(random, 2) ? 0.0F : -0.0F;
}

/* These fill the slots of a packed row to the brim. */
static float draw_largest(struct random *random, const struct element_type *type)
{
    (void)type;
    (void)random;
    return 0x1.fep-1F;
}

static float draw_extremes(struct random *random, const struct element_type *type)
{
    (void)type;
    return (const float[]){-0x1.fep-1F, 0x1.02p-8F}[random_below(random, 300) == 0];
}

static float draw_positive(struct random *random, const struct element_type *type)
{
    return fabsf(patterns[PATTERN_RANDOM].draw(random, type));
}

static const struct pattern zeros = {"zeros", draw_zero}, largest = {"largest", draw_largest},
                            extremes = {"extremes", draw_extremes}, positive = {"positive", draw_positive};

static const struct {
    size_t m, n, k;
    const struct pattern *pattern;
} problems[] = {
    {1, 1, 1, &patterns[PATTERN_RANDOM]},
    {257, 258, 19, &patterns[PATTERN_RANDOM]},
    {3, 513, 600, &patterns[PATTERN_RANDOM]},
    {5, 7, 9000, &patterns[PATTERN_RANDOM]},
    {9, 300, 513, &patterns[PATTERN_INTEGERS]},
    {4, 5, 6, &zeros},
    {2, 260, 512, &largest},
    {6, 260, 512, &extremes},
    {6, 6, 9000, &positive},
};

TEST_ROWS(every_element_is_the_plain_sum, ARRAY_SIZE(problems))
{
    struct product product =
        operands(problems[row].m, problems[row].n, problems[row].k, problems[row].pattern);
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    size_t wrong = 0;
    for (size_t i = 0; i < problems[row].m; i++)
        for (size_t j = 0; j < problems[row].n; j++)
            wrong += expect(&product, i, j, "f32").exact != plain_sum(&product, i, j, 0, problems[row].k);
    ck_assert_uint_eq(wrong, 0);
    product_free(&product);
}

static double truncate_to(double value, int exponent)
{
    return ldexp(trunc(ldexp(value, -exponent)), exponent);
}

/* The published rule for a chain of wgmmas (Khattak and Mikaitis, arXiv:2512.07004), in doubles. It takes the
 * steps from `from` to `to` that start in the first `turn` products of every `period`. */
static double chain(const struct product *product, size_t row, size_t column, size_t from, size_t to,
                    size_t turn, size_t period)
{
    const bool is_fp8 = product->a.type->bytes == 1;
    const int window = is_fp8 ? 13 : 25, fraction_bits = is_fp8 ? 13 : 23;
    const size_t step = 32 / product->a.type->bytes;
    double sum = 0;
    for (size_t first = from; first < MIN(to, product->a.columns); first += step) {
        if ((first - from) % period >= turn)
            continue;
        size_t end = MIN(first + step, product->a.columns);
        int top = sum != 0 ? ilogb(sum) : -133;
        for (size_t k = first; k < end; k++) {
            double a = matrix_value(&product->a, row, k), b = matrix_value(&product->b, column, k);
            top = a * b != 0 ? MAX(top, ilogb(a) + ilogb(b)) : top;
        }
        sum = truncate_to(sum, top - window);
        for (size_t k = first; k < end; k++)
            sum += truncate_to(plain_sum(product, row, column, k, k + 1), top - window);
        sum = sum != 0 ? truncate_to(sum, ilogb(sum) - fraction_bits) : 0;
    }
    return sum;
}

static double hardware_sum(const struct product *product, size_t row, size_t column)
{
    const size_t depth = product->a.columns, split = product->summation.split_k;
    if (split)
        return (float)chain(product, row, column, 0, depth, split, 2 * split) +
               (float)chain(product, row, column, split, depth, split, 2 * split);
    const size_t length = product->summation.promotion_k ? product->summation.promotion_k : depth;
    float total = 0;
    for (size_t first = 0; first < depth; first += length)
        total += (float)chain(product, row, column, first, first + length, 1, 1);
    return total;
}

TEST_ROWS(the_bound_allows_what_the_hardware_does, ARRAY_SIZE(problems))
{
    size_t m = MIN(problems[row].m, 8), n = MIN(problems[row].n, 8);
    struct product product = operands(m, n, problems[row].k, problems[row].pattern);
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    for (size_t i = 0; i < m * n; i++) {
        struct expectation expected = expect(&product, i / n, i % n, "f32");
        double sum = hardware_sum(&product, i / n, i % n);
        ck_assert_double_ge(sum, expected.least);
        ck_assert_double_le(sum, expected.most);
    }
    product_free(&product);
}

/* With terms of one sign all errors add up, so a bound much wider than they are would be slack. */
TEST(the_bound_is_within_a_small_factor_of_the_worst_errors)
{
    struct product product = operands(1, 1, 9000, &positive);
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    struct expectation expected = expect(&product, 0, 0, "f32");
    ck_assert_double_lt(expected.exact - expected.least, 5 * (expected.exact - hardware_sum(&product, 0, 0)));
    product_free(&product);
}

static const struct {
    size_t k;
    const char *type;
} depths[] = {{32, "f32"}, {2048, "f32"}, {2048, "bf16"}, {16384, "f32"}, {16384, "bf16"}};

TEST_ROWS(a_dropped_step_puts_most_elements_outside_the_bound, ARRAY_SIZE(depths))
{
    enum { SIZE = 12 };
    struct product product = operands(SIZE, SIZE, depths[row].k, &patterns[PATTERN_RANDOM]);
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    size_t rejected = 0;
    for (size_t i = 0; i < SIZE; i++) {
        for (size_t j = 0; j < SIZE; j++) {
            struct expectation expected = expect(&product, i, j, depths[row].type);
            double sum = expected.exact - plain_sum(&product, i, j, 16, 32);
            rejected += sum < expected.least || sum > expected.most;
        }
    }
    ck_assert_uint_gt(rejected, SIZE * SIZE * 3 / 4);
    product_free(&product);
}

static const struct {
    const char *type;
    struct summation summation;
} ways[] = {
    {"f16", {0}},
    {"tf32", {0}},
    {"e4m3", {0}},
    {"e5m2", {0}},
    {"e4m3", {.promotion_k = 128}},
    {"e5m2", {.promotion_k = 128}},
    {"bf16", {.split_k = 32}},
};

/* Terms of one sign, whose errors all add up. */
TEST_ROWS(each_way_of_summing_is_inside_its_bound_and_not_far_inside, ARRAY_SIZE(ways))
{
    enum { SIZE = 4, DEPTH = 5000 };
    struct product product = typed_operands(ways[row].type, SIZE, SIZE, DEPTH, &positive);
    product.summation = ways[row].summation;
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    for (size_t i = 0; i < (size_t)SIZE * SIZE; i++) {
        struct expectation expected = expect(&product, i / SIZE, i % SIZE, "f32");
        double sum = hardware_sum(&product, i / SIZE, i % SIZE);
        ck_assert_double_eq(expected.exact, plain_sum(&product, i / SIZE, i % SIZE, 0, DEPTH));
        ck_assert_double_ge(sum, expected.least);
        ck_assert_double_le(sum, expected.most);
        if (!product.summation.promotion_k) {
            ck_assert_double_lt(expected.exact - expected.least, 40 * (expected.exact - sum));
        } else {
            /* The bound tells a kernel that fails to promote. */
            struct product unpromoted = {.a = product.a, .b = product.b};
            ck_assert_double_lt(hardware_sum(&unpromoted, i / SIZE, i % SIZE), expected.least);
        }
    }
    product_free(&product);
}

TEST(each_product_of_a_batch_has_its_own_operands_and_s8_is_exact)
{
    enum { BATCH = 3, M = 257, N = 5, DEPTH = 300 };
    struct product product =
        typed_operands("s8", (size_t)BATCH * M, (size_t)BATCH * N, DEPTH, &patterns[PATTERN_RANDOM]);
    product.batch = BATCH;
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    size_t wrong = 0;
    for (size_t i = 0; i < (size_t)BATCH * M; i++) {
        for (size_t j = 0; j < N; j++) {
            struct expectation expected = expect(&product, i, j, "s32");
            wrong += expected.least != expected.most ||
                     expected.least != plain_sum(&product, i, i / M * N + j, 0, DEPTH);
        }
    }
    ck_assert_uint_eq(wrong, 0);
    product_free(&product);
}

/* From IEEE 754, and table 1 of Micikevicius et al., FP8 Formats for Deep Learning (arXiv:2209.05433). */
static const struct {
    const char *type;
    uint32_t bits;
    double value;
} codes[] = {
    {"e4m3", 0x7e, 448},
    {"e4m3", 0x08, 0x1p-6},
    {"e4m3", 0x81, -0x1p-9},
    {"e5m2", 0x7b, 57344},
    {"e5m2", 0x04, 0x1p-14},
    {"e5m2", 0x01, 0x1p-16},
    {"f16", 0x7bff, 65504},
    {"f16", 0xc000, -2},
    {"f16", 0x0001, 0x1p-24},
    {"bf16", 0x4049, 3.140625},
    {"tf32", 0x3f802000, 0x1.004p0},
    {"f32", 0x00000001, 0x1p-149},
    {"s8", 0x80, -128},
    {"s32", 0xffffffff, -1},
};

TEST_ROWS(elements_have_their_published_codes, ARRAY_SIZE(codes))
{
    const struct element_type *type = element_type_named(codes[row].type);
    ck_assert_double_eq(element_decode(type, codes[row].bits), codes[row].value);
    ck_assert_uint_eq(element_encode(type, codes[row].value), codes[row].bits);
    if (!element_is_integer(type))
        ck_assert_double_nan(element_decode(type, (uint32_t)low_mask(8 * type->bytes)));
}

/* With alpha = 3/8 the input is 6 and the gate -3, and 6 * -3 / (1 + e^3) = -0.853665717196202. */
TEST(swiglu_pairs_an_input_with_the_gate_32_columns_on)
{
    struct product product = operands(1, 128, 1, &zeros);
    matrix_set(&product.a, 0, 0, 1);
    matrix_set(&product.b, 69, 0, 16);
    matrix_set(&product.b, 101, 0, -8);
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    struct expectation c =
        result_expect(RESULT_SWIGLU_C, &product.oracle, 0.375, 0, 37, element_type_named("f32"));
    ck_assert(c.least < -0.853665717196202 && c.most > -0.853665717196202);
    ck_assert_double_lt(c.most - c.least, 2e-6);
    product_free(&product);
}

TEST(integers_are_exact_at_any_depth_and_random_data_is_not)
{
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        struct product product = operands(1, 2, 1 << 20, &patterns[pattern]);
        ck_assert_int_eq(multiply(&product), TCEMU_OK);
        ck_assert(product.oracle.is_exact == (pattern == PATTERN_INTEGERS));
        product_free(&product);
    }
}

static const struct {
    float first, second;
    double stored;
} roundings[] = {
    {256, 1, 256}, {256, 3, 260}, {-256, -1, -256}, {-256, -3, -260},
    {512, 3, 516}, {512, 1, 512}, {510, 1, 512},    {254, 1, 255},
};

TEST_ROWS(an_exact_sum_is_stored_as_the_nearest_even_bf16, ARRAY_SIZE(roundings))
{
    struct product product = operands(1, 1, 2, &zeros);
    matrix_set(&product.a, 0, 0, roundings[row].first);
    matrix_set(&product.a, 0, 1, roundings[row].second);
    matrix_set(&product.b, 0, 0, 1);
    matrix_set(&product.b, 0, 1, 1);
    ck_assert_int_eq(multiply(&product), TCEMU_OK);
    ck_assert_double_eq(expect(&product, 0, 0, "bf16").least, roundings[row].stored);
    ck_assert_double_eq(expect(&product, 0, 0, "bf16").most, roundings[row].stored);
    product_free(&product);
}

static const float unboundable[] = {NAN, INFINITY, 0x1p-127F, 0x1p100F, 0x1p25F};

TEST_ROWS(data_that_the_bound_does_not_cover_gets_no_verdict, ARRAY_SIZE(unboundable))
{
    struct product product = operands(4, 4, 16, &patterns[PATTERN_RANDOM]);
    matrix_set(&product.b, 3, 15, unboundable[row]);
    ck_assert_int_eq(multiply(&product), TCEMU_NOT_MODELLED);
    product_free(&product);
}
