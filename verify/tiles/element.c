#include "verify/tiles/element.h"

#include <math.h>

static const struct element_type types[] = {
    {"f32", 4, 8, 24, .largest = 0x1.fffffep127},
    {"tf32", 4, 8, 11, .largest = 0x1.ffcp127},
    {"bf16", 2, 8, 8, .largest = 0x1.fep127},
    {"f16", 2, 5, 11, .largest = 65504},
    {"e4m3", 1, 4, 4, .largest = 448},
    {"e5m2", 1, 5, 3, .largest = 57344},
    {"e2m1", 1, 2, 2, .largest = 6, .is_nibble = true},
    {"s8", 1, .largest = INT8_MAX},
    {"u8", 1, .largest = UINT8_MAX, .is_unsigned = true},
    {"s32", 4, .largest = INT32_MAX},
    {"ue4m3", 1, 4, 4, .largest = 448, .block = 16},                          /* an e4m3 that is positive */
    {"ue8m0", 1, 8, 1, .largest = 0x1p127, .is_unsigned = true, .block = 32}, /* but for code 0, 2^-127 */
};

const struct element_type *element_type_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

static uint32_t sign_bit(const struct element_type *type)
{
    return type->is_unsigned ? 0 : UINT32_C(1) << (8 * type->bytes - 1);
}

static int unread_bits(const struct element_type *type)
{
    return 8 * (int)type->bytes - type->exponent_bits - type->precision + type->is_unsigned;
}

/* Of the last significant bit of a finite value. */
static int unit_exponent(const struct element_type *type, double value)
{
    int least = element_least_exponent(type);
    return (value == 0 ? least : MAX(ilogb(value), least)) - (type->precision - 1);
}

/* Without its sign, a floating value's code counts up through the binades, the subnormal one first. Past the
 * largest value come infinity, which e4m3 lacks, and the NaNs. */
double element_decode(const struct element_type *type, uint32_t bits)
{
    uint32_t sign = bits & sign_bit(type);
    if (element_is_integer(type))
        return (double)(bits - sign) - sign;
    int fraction_bits = type->precision - 1;
    uint32_t code = (bits - sign) >> unread_bits(type), binade = MAX(code >> fraction_bits, 1) - 1;
    double size =
        ldexp(code - (binade << fraction_bits), (int)binade + element_least_exponent(type) - fraction_bits);
    if (size > type->largest)
        size = code & low_mask(fraction_bits) ? NAN : INFINITY;
    return sign ? -size : size;
}

uint32_t element_encode(const struct element_type *type, double value)
{
    if (element_is_integer(type))
        return (uint32_t)((uint64_t)(int64_t)value & low_mask(8 * type->bytes));
    if (!(fabs(value) <= type->largest))
        return sign_bit(type) - 1; /* a NaN in every type */
    int unit = unit_exponent(type, value);
    uint32_t binade = unit - unit_exponent(type, 0);
    uint32_t code = (binade << (type->precision - 1)) + (uint32_t)ldexp(fabs(value), -unit);
    return code << unread_bits(type) | (signbit(value) ? sign_bit(type) : 0);
}

double element_nearest(const struct element_type *type, double value)
{
    if (type->bytes == 1)
        value = fmin(fmax(value, type->is_unsigned ? 0 : -type->largest - element_is_integer(type)),
                     type->largest);
    if (element_is_integer(type))
        return element_decode(type, element_encode(type, rint(value)));
    if (!isfinite(value))
        return value;
    int unit = unit_exponent(type, value);
    double rounded = ldexp(rint(ldexp(value, -unit)), unit);
    return fabs(rounded) > type->largest ? copysign(INFINITY, value) : rounded;
}
