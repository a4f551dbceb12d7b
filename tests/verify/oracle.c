#include "verify/tiles/oracle.h"

#include <math.h>

#include "tests/support/suite.h"

enum { INTEGERS, RANDOM };

struct product {
    struct matrix a, b;
    struct oracle oracle;
};

static struct product operands(size_t m, size_t n, size_t k, const struct pattern *pattern)
{
    struct product product = {0};
    struct random random = {m + n + k};
    ck_assert(matrix_create(&product.a, element_type_named("bf16"), m, k, 0));
    ck_assert(matrix_create(&product.b, element_type_named("bf16"), n, k, 0));
    matrix_fill(&product.a, pattern, &random);
    matrix_fill(&product.b, pattern, &random);
    return product;
}

static tcemu_status multiply(struct product *product)
{
    struct findings findings = {0};
    tcemu_status status = oracle_compute(&product->oracle, &product->a, &product->b, 2, &findings);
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

/* Exact: these products are multiples of 2^-30, and their sums stay below 2^23. */
static double plain_sum(const struct product *product, size_t row, size_t column, size_t from, size_t to)
{
    double sum = 0;
    for (size_t k = from; k < to; k++)
        sum += matrix_value(&product->a, row, k) * matrix_value(&product->b, column, k);
    return sum;
}

static float draw_zero(struct random *random)
{
    return random_below(random, 2) ? 0.0F : -0.0F;
}

/* These fill the slots of a packed row to the brim. */
static float draw_largest(struct random *random)
{
    (void)random;
    return 0x1.fep-1F;
}

static float draw_extremes(struct random *random)
{
    return (const float[]){-0x1.fep-1F, 0x1.02p-8F}[random_below(random, 300) == 0];
}

static float draw_positive(struct random *random)
{
    return fabsf(patterns[RANDOM].draw(random));
}

static const struct pattern zeros = {"zeros", draw_zero}, largest = {"largest", draw_largest},
                            extremes = {"extremes", draw_extremes}, positive = {"positive", draw_positive};

static const struct {
    size_t m, n, k;
    const struct pattern *pattern;
} problems[] = {
    {1, 1, 1, &patterns[RANDOM]},    {257, 258, 19, &patterns[RANDOM]},  {3, 513, 600, &patterns[RANDOM]},
    {5, 7, 9000, &patterns[RANDOM]}, {9, 300, 513, &patterns[INTEGERS]}, {4, 5, 6, &zeros},
    {2, 260, 512, &largest},         {6, 260, 512, &extremes},           {6, 6, 9000, &positive},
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

/* The published rule for a chain of bf16 wgmmas (Khattak and Mikaitis, arXiv:2512.07004), in doubles. */
static double hardware_sum(const struct product *product, size_t row, size_t column)
{
    double sum = 0;
    for (size_t first = 0; first < product->a.columns; first += 16) {
        size_t end = MIN(first + 16, product->a.columns);
        int top = sum != 0 ? ilogb(sum) : -133;
        for (size_t k = first; k < end; k++) {
            double a = matrix_value(&product->a, row, k), b = matrix_value(&product->b, column, k);
            top = a * b != 0 ? MAX(top, ilogb(a) + ilogb(b)) : top;
        }
        sum = truncate_to(sum, top - 25);
        for (size_t k = first; k < end; k++)
            sum += truncate_to(plain_sum(product, row, column, k, k + 1), top - 25);
        sum = sum != 0 ? truncate_to(sum, ilogb(sum) - 23) : 0;
    }
    return sum;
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
    struct product product = operands(SIZE, SIZE, depths[row].k, &patterns[RANDOM]);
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

TEST(integers_are_exact_at_any_depth_and_random_data_is_not)
{
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        struct product product = operands(1, 2, 1 << 20, &patterns[pattern]);
        ck_assert_int_eq(multiply(&product), TCEMU_OK);
        ck_assert(product.oracle.is_exact == (pattern == INTEGERS));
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
    struct product product = operands(4, 4, 16, &patterns[RANDOM]);
    matrix_set(&product.b, 3, 15, unboundable[row]);
    ck_assert_int_eq(multiply(&product), TCEMU_NOT_MODELLED);
    product_free(&product);
}
