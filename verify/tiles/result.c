#include "verify/tiles/result.h"

#include <math.h>

#include "kernels/tcemu_kernels.h"

const char *const result_names[] = {
    [RESULT_PRODUCT] = "D",   [RESULT_SWIGLU_C] = "C",      [RESULT_SWIGLU_AB12] = "AB12",
    [RESULT_ATTENTION] = "O", [RESULT_LOG_SUM_EXP] = "LSE",
};

static struct expectation rounded(struct expectation value, const struct element_type *type)
{
    return (struct expectation){value.exact, element_nearest(type, value.least),
                                element_nearest(type, value.most)};
}

static struct expectation times(struct expectation a, struct expectation b)
{
    double low = a.least * b.least, high = a.most * b.most, one = a.least * b.most, other = a.most * b.least;
    return (struct expectation){a.exact * b.exact, fmin(fmin(low, high), fmin(one, other)),
                                fmax(fmax(low, high), fmax(one, other))};
}

static double sigmoid(double gate)
{
    return 1 / (1 + exp(-gate));
}

/* The PTX ISA allows ex2.approx 2 units in the last place, and rcp.approx 1. Rounding their argument, and the
 * constant in it, costs |gate| units, and the addition a half. Either may flush what is tiny to zero. */
static struct expectation approximate_sigmoid(struct expectation gate)
{
    const double error = expm1((fmax(-gate.least, gate.most) + 4) * 0x1p-23), flushed = 0x1p-125;
    return (struct expectation){sigmoid(gate.exact), fmax(sigmoid(gate.least) * (1 - error) - flushed, 0),
                                sigmoid(gate.most) * (1 + error) + flushed};
}

double result_alpha(enum result result, double typical, const struct element_type *output)
{
    /* C goes by the square of its gates, and large ones would hide the sigmoid. */
    const double room = result == RESULT_SWIGLU_C ? fmin(sqrt(output->largest), 256) : output->largest;
    return ldexp(0.375, typical > room ? -1 - ilogb(typical / room) : 0);
}

struct expectation result_expect(enum result result, const struct oracle *oracle, double alpha, size_t row,
                                 size_t column, const struct element_type *output)
{
    if (result == RESULT_PRODUCT && alpha == 1)
        return oracle_expect(oracle, row, column, output);

    const struct element_type *f32 = element_type_named("f32");
    const struct expectation factor = {alpha, alpha, alpha};
    if (result == RESULT_SWIGLU_C)
        column += column / TCK_SWIGLU_BLOCK * TCK_SWIGLU_BLOCK;
    struct expectation value = rounded(times(factor, oracle_expect(oracle, row, column, f32)), f32);
    if (result == RESULT_SWIGLU_C) {
        struct expectation gate =
            rounded(times(factor, oracle_expect(oracle, row, column + TCK_SWIGLU_BLOCK, f32)), f32);
        value = rounded(times(value, rounded(times(gate, approximate_sigmoid(gate)), f32)), f32);
    }
    return rounded(value, output);
}
