/* With 8-bit floats, wgmma keeps only 13 bits below the largest term, also of an f32 accumulator. One element
 * of each chain is summed exactly beside it. */
#include <math.h>

#include "check/mma.h"
#include "num/real.h"

/* Of the sum of the terms' magnitudes, so that cancellation alone raises no alarm. */
#define MOST_ERROR 0.01

static double value_of(enum type type, uint64_t bits)
{
    struct real x = real_unpack(type, bits);
    double magnitude = x.class == REAL_FINITE ? ldexp((double)x.significand, x.exponent)
                       : x.class == REAL_ZERO ? 0
                                              : NAN;
    return x.negative ? -magnitude : magnitude;
}

static uint8_t first_line_byte(const struct checker *checker, const struct fetched *fetched, unsigned k)
{
    return shared_bytes(checker, fetched->addresses[k / CHUNK_BYTES])[k % CHUNK_BYTES];
}

void check_precision(struct checker *checker, struct chain *chain, uint32_t result)
{
    const struct wgmma_op *op = &checker->op->wgmma;
    const struct mma_arithmetic *types = &op->form.arithmetic;
    if (checker->op->kind != OP_WGMMA || types->d != TYPE_F32 || type_bits(types->a) != 8 || op->form.sparse)
        return;
    if (chain->length == 0) {
        chain->exact = op->accumulate ? value_of(TYPE_F32, checker->mma->first_d) : 0;
        chain->magnitude = fabs(chain->exact);
    }
    for (unsigned k = 0; k < MMA_K_BYTES; k++) {
        uint8_t a = op->form.a_in_registers
                        ? (uint8_t)(op->a[k / CHUNK_BYTES * 2]->lane[k % CHUNK_BYTES / 4] >> 8 * (k % 4))
                        : first_line_byte(checker, checker->mma->a, k);
        double term =
            value_of(types->a, a) * value_of(types->b, first_line_byte(checker, checker->mma->b, k));
        chain->exact += types->negate_a != types->negate_b ? -term : term;
        chain->magnitude += fabs(term);
    }
    double error = fabs(value_of(TYPE_F32, result) - chain->exact);
    if (!(error > MOST_ERROR * chain->magnitude) ||
        !draft(
            checker, FINDING_ACCUMULATION_ERROR, checker->op->place,
            "after K = %u, the first element of D is %.7g, and exactly it would be %.7g: the tensor core has lost %.1f%%",
            (chain->length + 1) * MMA_K_BYTES, value_of(TYPE_F32, result), chain->exact,
            100 * error / chain->magnitude))
        return;
    note(
        checker, NULL,
        "that is no fault of logic: with 8-bit inputs it keeps 13 bits of the sum, so the loss grows with K");
    help(checker,
         "add the accumulator to a separate f32 sum every 128 elements of K or so, and start it from zero");
    publish(checker);
}
