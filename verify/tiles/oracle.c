/* Both operands are scaled to integers. Then many columns of B are packed side by side into one long integer
 * (Kronecker substitution), so that one GMP multiplication by an element of A serves a whole row of D. */
#include "verify/tiles/oracle.h"

#include <gmp.h>
#include <math.h>

#include "base/parallel.h"

enum {
    /* A thread takes a square block of D at a time, and K in segments of at most SEGMENT, after each of which
     * the bound is brought up to date. */
    BLOCK = 256,
    SEGMENT_BITS = 8,
    SEGMENT = 1 << SEGMENT_BITS,

    /* Inputs between 2^-40 and 2^40 are normal, and no sum of their products underflows or overflows. */
    WIDEST_EXPONENT = 40,
};

/* A step aligns its products and the accumulator to `aligned_bits` below the largest, and truncates their sum
 * to `sum_bits`. Hopper's fp8 steps, and those into f16, lose so much that the bound must follow them
 * closely. */
static const struct arithmetic {
    int aligned_bits, sum_bits;
    size_t segment;
    double least_normal; /* of the sums, if the data can come near it */
} wide_arithmetic = {25, 24, SEGMENT, 0}, fp8_arithmetic = {13, 14, STEP_BYTES, 0},
  f16_arithmetic = {25, 11, STEP_BYTES, 0x1p-14};

enum { F32_BITS = 24 };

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
    const struct tiles *wanted;
    struct fixed a, b;
    size_t height;                       /* of one product */
    const struct arithmetic *arithmetic; /* NULL for integers, which lose nothing */
    struct summation summation;
    size_t step, segment;            /* products in each */
    struct oracle_element *parts[2]; /* the accumulators, unless they are the oracle's own elements */
    int slot_bits;                   /* enough for a segment's sum and its sign */
};

struct range {
    size_t first, count;
};

/* One thread's block of D, and the segment of B that it is at. */
struct block {
    const struct job *job;
    struct range rows, columns, segment;
    size_t first_of_b; /* the row of `b` for its first column */
    mpz_t offset;      /* half of its range in every slot, which keeps signed slots from borrowing */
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
            if (!element_is_integer(matrix->type) && ilogb(value) < element_least_exponent(matrix->type))
                return false;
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
        columns[i] = segment_of(&block->job->b, block->first_of_b + i, block->segment);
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
static double relative_loss(const struct job *job, size_t products)
{
    const struct arithmetic *arithmetic = job->arithmetic;
    if (!arithmetic)
        return 0;
    double per_step =
        ldexp((double)job->step + 1, -arithmetic->aligned_bits) + ldexp(1, 1 - arithmetic->sum_bits);
    return expm1((double)divide_up(products, job->step) * log1p(per_step));
}

/* `norms` is at least the sum of the magnitudes of the segment's products, by Cauchy and Schwarz. Integers
 * that stay below `exact_below` lose nothing. */
static void add_segment(struct oracle_element *element, int64_t sum, double norms, double loss,
                        double exact_below)
{
    double largest = ((double)magnitude(element->sum) + norms + element->bound) * safety;
    if (largest >= exact_below)
        element->bound += largest * loss;
    element->sum += sum;
}

/* Adds an accumulator to the total as one f32 addition does, and clears it. */
static void promote(const struct block *block, struct oracle_element *parts)
{
    const struct oracle *oracle = block->job->oracle;
    for (size_t row = block->rows.first; row < block->rows.first + block->rows.count; row++) {
        size_t first = row * oracle->columns + block->columns.first;
        for (size_t i = first; i < first + block->columns.count; i++) {
            struct oracle_element *total = &oracle->elements[i];
            total->sum += parts[i].sum;
            total->bound += parts[i].bound;
            if (block->job->arithmetic)
                add_segment(total, 0, 0, 1.0 / (1 << F32_BITS), 1 << F32_BITS);
            parts[i] = (struct oracle_element){0};
        }
    }
}

static void multiply_segment(const struct block *block, struct oracle_element *accumulators)
{
    const struct job *job = block->job;
    double loss = relative_loss(job, block->segment.count);
    double exact_below = job->arithmetic ? ldexp(1, job->arithmetic->sum_bits) : INFINITY;
    /* A subnormal sum loses as much as the least normal one. */
    double least = job->arithmetic ? job->arithmetic->least_normal / job->oracle->unit : 0;
    mpz_t packed_sums;
    mpz_init(packed_sums);
    for (size_t row = block->rows.first; row < block->rows.first + block->rows.count; row++) {
        const int32_t *a = segment_of(&block->job->a, row, block->segment);
        mpz_set(packed_sums, block->offset);
        for (size_t k = 0; k < block->segment.count; k++)
            (a[k] < 0 ? mpz_submul_ui : mpz_addmul_ui)(packed_sums, block->packed_b[k], magnitude(a[k]));

        int64_t sums[BLOCK];
        unpack(sums, block, packed_sums);
        struct oracle_element *elements = accumulators + row * job->oracle->columns + block->columns.first;
        double a_norm = norm(a, block->segment.count);
        for (size_t i = 0; i < block->columns.count; i++)
            add_segment(&elements[i], sums[i], a_norm * block->b_norms[i] + least, loss, exact_below);
    }
    mpz_clear(packed_sums);
}

static struct range nth_range(size_t n, size_t length, size_t total)
{
    return (struct range){n * length, MIN(length, total - n * length)};
}

static void sum_block(struct block *block)
{
    const struct job *job = block->job;
    const struct summation order = job->summation;
    for (size_t n = 0; n < divide_up(job->a.columns, job->segment); n++) {
        block->segment = nth_range(n, job->segment, job->a.columns);
        struct oracle_element *part =
            job->parts[order.split_k ? block->segment.first / order.split_k % 2 : 0];
        load_segment_of_b(block);
        multiply_segment(block, part ? part : job->oracle->elements);
        if (part && order.promotion_k && (n + 1) * job->segment % order.promotion_k == 0)
            promote(block, part);
    }
    for (size_t i = 0; i < ARRAY_SIZE(job->parts) && job->parts[i]; i++)
        promote(block, job->parts[i]);
}

static void compute_block(void *user, size_t index, struct parallel_worker *worker)
{
    (void)worker;
    const struct job *job = user;
    size_t across = divide_up(job->oracle->columns, BLOCK), down = divide_up(job->height, BLOCK);
    size_t product = index / across / down;
    struct block block = {.job = job,
                          .rows = nth_range(index / across % down, BLOCK, job->height),
                          .columns = nth_range(index % across, BLOCK, job->oracle->columns)};
    block.rows.first += product * job->height;
    if (!tiles_meet(job->wanted, (struct area){block.rows.first, block.columns.first, block.rows.count,
                                               block.columns.count}))
        return;
    block.first_of_b = product * job->oracle->columns + block.columns.first;
    mpz_init(block.offset);
    pack(block.offset, &block, (int64_t[BLOCK]){0});
    for (size_t k = 0; k < SEGMENT; k++)
        mpz_init(block.packed_b[k]);

    sum_block(&block);

    for (size_t k = 0; k < SEGMENT; k++)
        mpz_clear(block.packed_b[k]);
    mpz_clear(block.offset);
}

/* A segment must lie within one turn of one accumulator. False if the turns are no whole steps. */
static bool choose_arithmetic(struct job *job, const struct element_type *input)
{
    const enum sums sums = job->summation.sums;
    if (!element_is_integer(input))
        job->arithmetic = sums == SUMS_IN_F16                              ? &f16_arithmetic
                          : sums == SUMS_AS_ON_HOPPER && input->bytes == 1 ? &fp8_arithmetic
                                                                           : &wide_arithmetic;
    job->step = job->summation.step ? job->summation.step : STEP_BYTES / input->bytes;
    job->segment = job->arithmetic ? job->arithmetic->segment : SEGMENT;
    size_t turn = job->summation.promotion_k + job->summation.split_k;
    while (turn % job->segment != 0)
        job->segment /= 2;
    return job->segment >= job->step && !(job->summation.promotion_k && job->summation.split_k);
}

static bool allocate_sums(struct job *job, size_t count)
{
    size_t parts = job->summation.split_k ? 2 : job->summation.promotion_k != 0;
    bool have_memory = (job->oracle->elements = calloc(count, sizeof(struct oracle_element))) != NULL;
    for (size_t i = 0; i < parts; i++)
        have_memory &= (job->parts[i] = calloc(count, sizeof(struct oracle_element))) != NULL;
    return have_memory;
}

tcemu_status oracle_compute(struct oracle *oracle, const struct matrix *a, const struct matrix *b,
                            size_t batch, struct summation summation, const struct tiles *wanted,
                            unsigned threads, struct findings *findings)
{
    *oracle = (struct oracle){.rows = a->rows, .columns = b->rows / batch, .is_exact = true};
    struct job job = {oracle, wanted, .height = a->rows / batch, .summation = summation};
    if (!choose_arithmetic(&job, a->type))
        return report(findings, FINDING_NOT_MODELLED, NULL,
                      "the oracle has no bound for summing K in this order");
    if (!choose_scale(&job.a, a) || !choose_scale(&job.b, b) ||
        job.a.bits + job.b.bits + MAX(bit_length(a->columns), SEGMENT_BITS) > 62)
        return report(findings, FINDING_NOT_MODELLED, NULL,
                      "the oracle cannot bound data of so wide a range");
    job.slot_bits = job.a.bits + job.b.bits + SEGMENT_BITS + 1;
    oracle->unit = ldexp(1, job.a.exponent + job.b.exponent);

    size_t count = oracle->rows * oracle->columns;
    bool have_memory = allocate_sums(&job, count) && scale(&job.a, a) && scale(&job.b, b);
    if (have_memory) {
        parallel_for(threads, batch * divide_up(job.height, BLOCK) * divide_up(oracle->columns, BLOCK),
                     compute_block, &job);
        for (size_t i = 0; i < count && oracle->is_exact; i++)
            oracle->is_exact = oracle->elements[i].bound == 0;
    }
    free(job.parts[0]);
    free(job.parts[1]);
    free(job.a.values);
    free(job.b.values);
    return have_memory ? TCEMU_OK : report_out_of_memory(findings);
}

void oracle_free(struct oracle *oracle)
{
    free(oracle->elements);
    *oracle = (struct oracle){0};
}

/* Rounding keeps order, so the rounded ends of the accumulator's range enclose what is stored. */
struct expectation oracle_expect(const struct oracle *oracle, size_t row, size_t column,
                                 const struct element_type *output)
{
    struct oracle_element element = oracle->elements[row * oracle->columns + column];
    double sum = (double)element.sum, bound = ceil(element.bound);
    return (struct expectation){sum * oracle->unit, element_nearest(output, (sum - bound) * oracle->unit),
                                element_nearest(output, (sum + bound) * oracle->unit)};
}
