#include "trace/element.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { UE8M0_NAN = 0xff };

uint64_t element_get(enum type type, const uint8_t *bytes, uint64_t index)
{
    unsigned width = type_bits(type), shift = (unsigned)(index * width % 8);
    return load_bytes(bytes + index * width / 8, divide_up(shift + width, 8)) >> shift & low_mask(width);
}

void element_set(enum type type, uint8_t *bytes, uint64_t index, uint64_t bits)
{
    unsigned width = type_bits(type), shift = (unsigned)(index * width % 8);
    uint8_t *start = bytes + index * width / 8;
    size_t size = divide_up(shift + width, 8);
    uint64_t mask = low_mask(width) << shift;
    store_bytes(start, (load_bytes(start, size) & ~mask) | (bits << shift & mask), size);
}

static bool is_scale(enum type type)
{
    return type == TYPE_UE8M0 || type == TYPE_UE4M3;
}

uint64_t element_round(enum type type, struct real x)
{
    x.negative &= !is_scale(type);
    if (type != TYPE_UE8M0)
        return real_pack(type == TYPE_UE4M3 ? TYPE_E4M3 : type, ROUND_NEAREST_EVEN, x);
    if (x.class != REAL_FINITE)
        return x.class == REAL_ZERO ? 0 : UE8M0_NAN;
    int code = real_log2(x) + float_bias(type);
    return (uint64_t)MIN(MAX(code, 0), UE8M0_NAN - 1);
}

static uint64_t to_f64(struct real x)
{
    return real_pack(TYPE_F64, ROUND_NEAREST_EVEN, x);
}

bool element_admits(enum type type, struct real x)
{
    if (x.class == REAL_NAN)
        return !type_table[type].no_nan;
    if (type == TYPE_UE8M0)
        return to_f64(real_unpack(type, element_round(type, x))) == to_f64(x);
    return !(x.negative && is_scale(type));
}

static void put_float(struct text *text, enum type type, uint64_t bits)
{
    uint64_t wide = to_f64(real_unpack(type, bits));
    double value;
    memcpy(&value, &wide, sizeof value);
    if (value > -1e9 && value < 1e9 && value == (double)(int32_t)value) {
        text_printf(text, "%.0f", value);
        return;
    }
    char digits[32];
    for (int precision = 3; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        double read = strtod(digits, NULL);
        memcpy(&wide, &read, sizeof wide);
        struct real x = real_unpack(TYPE_F64, wide);
        if (element_admits(type, x) && element_round(type, x) == bits)
            break;
    }
    char *comma = strchr(digits, ','); /* the locale's */
    if (comma)
        *comma = '.';
    text_puts(text, digits);
}

/* Not so for a NaN, or where bits that the type ignores are set. */
static bool reads_back(enum type type, uint64_t bits)
{
    struct real x = real_unpack(type, bits);
    return x.class != REAL_NAN && element_round(type, x) == bits;
}

void put_number(struct text *text, enum type type, uint64_t bits)
{
    if (type_is_float(type) && reads_back(type, bits))
        put_float(text, type, bits);
    else if (type_is_signed(type))
        text_printf(text, "%" PRId64, sign_extend(bits, type_bits(type)));
    else if (type_table[type].kind == KIND_UNSIGNED)
        text_printf(text, "%" PRIu64, bits);
    else
        text_printf(text, "0x%0*" PRIx64, (int)divide_up(type_bits(type), 4), bits);
}
