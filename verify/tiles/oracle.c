/* Both operands are scaled to integers. Then many columns of B are packed side by side into one long integer
 * (Kronecker substitution), so that one GMP multiplication by an element of A serves a whole row of D. */
#include "verify/tiles/oracle.h"

#include <gmp.h>
#include <math.h>

#include "base/parallel.h"

enum {
    /* A thread takes a square block of D at a time, and K in segments, after each of which the bound is
     * brought up to date. */
    BLOCK = 256,
    SEGMENT_BITS = 8,
    SEGMENT = 1 << SEGMENT_BITS,

    /* Inputs between 2^-40 and 2^40 are normal, and no sum of their products underflows or overflows. */
    WIDEST_EXPONENT = 40,
};

/* One wgmma or tcgen05.mma aligns its products and the accumulator to ALIGNED_BITS below the largest, and
 * truncates their sum to SUM_BITS. */
enum { PRODUCTS_PER_STEP = 16, ALIGNED_BITS = 25, SUM_BITS = 24 };

/* Far more than the rounding errors made in computing a bound with doubles. */
static const double safety = 1 + 0x1p-20;

/* A matrix as integers below 2^bits, times 2^exponent. */
struct fixed {
    int32_t *values;
    size_t columns;
    int exponent, bits;
};

struct job {
    struct oracle *oracle;
    struct fixed a, b;
    int slot_bits; /* enough for a segment's sum and its sign */
};

struct range {
    size_t first, count;
};

/* One thread's block of D, and the segment of B that it is at. */
struct block {
    const struct job *job;
    struct range rows, columns, segment;
    mpz_t offset; /* half of its range in every slot, which keeps signed slots from borrowing */
    mpz_t packed_b[SEGMENT];
    double b_norms[BLOCK];
};

static int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Finds the lowest and highest bit that any element uses. False if the bound would not hold for one. */
static bool choose_scale(struct fixed *fixed, const struct matrix *matrix)
{
    int lowest = WIDEST_EXPONENT, highest = -WIDEST_EXPONENT;
    for (size_t row = 0; row < matrix->rows; row++) {
        for (size_t column = 0; column < matrix->columns; column++) {
            double value = fabs(matrix_value(matrix, row, column));
            if (!isfinite(value))
                return false;
            if (value == 0)
                continue;
            int top;
            uint64_t significand = (uint64_t)(frexp(value, &top) * 0x1p32);
            highest = MAX(highest, top);
            lowest = MIN(lowest, top - 32 + (int)lowest_bit(significand));
        }
    }
    *fixed = (struct fixed){.columns = matrix->columns, .exponent = lowest, .bits = MAX(highest - lowest, 0)};
    return lowest >= -WIDEST_EXPONENT && highest <= WIDEST_EXPONENT && fixed->bits < 32;
}

static bool scale(struct fixed *fixed, const struct matrix *matrix)
{
    int32_t *value = fixed->values = calloc(matrix->rows, matrix->columns * sizeof *value);
    double factor = ldexp(1, -fixed->exponent);
    for (size_t row = 0; value && row < matrix->rows; row++)
        for (size_t column = 0; column < matrix->columns; column++)
            *value++ = (int32_t)(matrix_value(matrix, row, column) * factor);
    return value != NULL;
}

static const int32_t *segment_of(const struct fixed *fixed, size_t row, struct range segment)
{
    return fixed->values + row * fixed->columns + segment.first;
}

static double norm(const int32_t *values, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    return sqrt(squares);
}

static int64_t slot_offset(const struct block *block)
{
    return INT64_C(1) << (block->job->slot_bits - 1);
}

/* The sum of (values[i] + offset) * 2^(i * slot_bits). GMP skips the unused "nail" bits of each word. */
static void pack(mpz_t packed, const struct block *block, int64_t *values)
{
    for (size_t i = 0; i < block->columns.count; i++)
        values[i] += slot_offset(block);
    mpz_import(packed, block->columns.count, -1, sizeof *values, 0, 64 - block->job->slot_bits, values);
}

static void unpack(int64_t *values, const struct block *block, const mpz_t packed)
{
    mpz_export(values, NULL, -1, sizeof *values, 0, 64 - block->job->slot_bits, packed);
    for (size_t i = 0; i < block->columns.count; i++)
        values[i] -= slot_offset(block);
}

static void load_segment_of_b(struct block *block)
{
    const int32_t *columns[BLOCK];
    for (size_t i = 0; i < block->columns.count; i++) {
        columns[i] = segment_of(&block->job->b, block->columns.first + i, block->segment);
        block->b_norms[i] = norm(columns[i], block->segment.count);
    }
    for (size_t k = 0; k < block->segment.count; k++) {
        int64_t row[BLOCK];
        for (size_t i = 0; i < block->columns.count; i++)
            row[i] = columns[i][k];
        pack(block->packed_b[k], block, row);
        mpz_sub(block->packed_b[k], block->packed_b[k], block->offset);
    }
}

/* The share of the largest magnitude met that the instructions over `products` products can lose together. */
static double relative_loss(size_t products)
{
    double per_step = ldexp(PRODUCTS_PER_STEP + 1, -ALIGNED_BITS) + ldexp(1, 1 - SUM_BITS);
    return expm1((double)divide_up(products, PRODUCTS_PER_STEP) * log1p(per_step));
}

/* `norms` is at least the sum of the magnitudes of the segment's products, by Cauchy and Schwarz. */
static void add_segment(struct oracle_element *element, int64_t sum, double norms, double loss)
{
    double largest = ((double)magnitude(element->sum) + norms + element->bound) * safety;
    /* Integers that stay below 2^SUM_BITS lose nothing. */
    if (largest >= 1 << SUM_BITS)
        element->bound += largest * loss;
    element->sum += sum;
}

static void multiply_segment(const struct block *block)
{
    const struct oracle *oracle = block->job->oracle;
    double loss = relative_loss(block->segment.count);
    mpz_t packed_sums;
    mpz_init(packed_sums);
    for (size_t row = block->rows.first; row < block->rows.first + block->rows.count; row++) {
        const int32_t *a = segment_of(&block->job->a, row, block->segment);
        mpz_set(packed_sums, block->offset);
        for (size_t k = 0; k < block->segment.count; k++)
            (a[k] < 0 ? mpz_submul_ui : mpz_addmul_ui)(packed_sums, block->packed_b[k], magnitude(a[k]));

        int64_t sums[BLOCK];
        unpack(sums, block, packed_sums);
        struct oracle_element *elements = oracle->elements + row * oracle->columns + block->columns.first;
        double a_norm = norm(a, block->segment.count);
        for (size_t i = 0; i < block->columns.count; i++)
            add_segment(&elements[i], sums[i], a_norm * block->b_norms[i], loss);
    }
    mpz_clear(packed_sums);
}

static struct range nth_range(size_t n, size_t length, size_t total)
{
    return (struct range){n * length, MIN(length, total - n * length)};
}

static void compute_block(void *user, size_t index, struct parallel *loop)
{
    (void)loop;
    const struct job *job = user;
    size_t across = divide_up(job->oracle->columns, BLOCK), depth = job->a.columns;
    struct block block = {.job = job,
                          .rows = nth_range(index / across, BLOCK, job->oracle->rows),
                          .columns = nth_range(index % across, BLOCK, job->oracle->columns)};
    mpz_init(block.offset);
    pack(block.offset, &block, (int64_t[BLOCK]){0});
    for (size_t k = 0; k < SEGMENT; k++)
        mpz_init(block.packed_b[k]);

    for (size_t n = 0; n < divide_up(depth, SEGMENT); n++) {
        block.segment = nth_range(n, SEGMENT, depth);
        load_segment_of_b(&block);
        multiply_segment(&block);
    }

    for (size_t k = 0; k < SEGMENT; k++)
        mpz_clear(block.packed_b[k]);
    mpz_clear(block.offset);
}

tcemu_status oracle_compute(struct oracle *oracle, const struct matrix *a, const struct matrix *b,
                            unsigned threads, struct findings *findings)
{
    *oracle = (struct oracle){.rows = a->rows, .columns = b->rows, .is_exact = true};
    struct job job = {.oracle = oracle};
    if (!choose_scale(&job.a, a) || !choose_scale(&job.b, b) ||
        job.a.bits + job.b.bits + MAX(bit_length(a->columns), SEGMENT_BITS) > 62)
        return report(findings, FINDING_NOT_MODELLED, NULL,
                      "the oracle cannot bound data of so wide a range");
    job.slot_bits = job.a.bits + job.b.bits + SEGMENT_BITS + 1;
    oracle->unit = ldexp(1, job.a.exponent + job.b.exponent);

    size_t count = oracle->rows * oracle->columns;
    oracle->elements = calloc(count, sizeof *oracle->elements);
    bool have_memory = oracle->elements && scale(&job.a, a) && scale(&job.b, b);
    if (have_memory) {
        parallel_for(threads, divide_up(oracle->rows, BLOCK) * divide_up(oracle->columns, BLOCK),
                     compute_block, &job);
        for (size_t i = 0; i < count; i++)
            oracle->is_exact &= oracle->elements[i].bound == 0;
    }
    free(job.a.values);
    free(job.b.values);
    return have_memory ? TCEMU_OK : report_out_of_memory(findings);
}

void oracle_free(struct oracle *oracle)
{
    free(oracle->elements);
    *oracle = (struct oracle){0};
}

static double round_to_nearest_even(int64_t value, int precision)
{
    uint64_t size = magnitude(value);
    int dropped = bit_length(size) - precision;
    if (dropped > 0) {
        uint64_t step = UINT64_C(1) << dropped, is_odd = size / step % 2;
        size = (size + step / 2 - 1 + is_odd) & -step;
    }
    return value < 0 ? -(double)size : (double)size;
}

/* Rounding keeps order, so the rounded ends of the accumulator's range enclose what is stored. */
struct expectation oracle_expect(const struct oracle *oracle, size_t row, size_t column,
                                 const struct element_type *output)
{
    struct oracle_element element = oracle->elements[row * oracle->columns + column];
    int64_t bound = (int64_t)ceil(element.bound);
    return (struct expectation){(double)element.sum * oracle->unit,
                                round_to_nearest_even(element.sum - bound, output->precision) * oracle->unit,
                                round_to_nearest_even(element.sum + bound, output->precision) * oracle->unit};
}
