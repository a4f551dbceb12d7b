#include "desc/matrix.h"

enum { START, LBO, SBO, BASE_OFFSET, SWIZZLE, FIELD_COUNT };

static const char *const swizzle_names[] = {"none", "128B", "64B", "32B", NULL};
static const unsigned swizzle_row_bytes[] = {NO_SWIZZLE, 128, 64, 32};

static const struct field fields[FIELD_COUNT] = {
    [START] = {"start", "start address", 0, 14, .unit = 16, .style = STYLE_ADDRESS},
    [LBO] = {"lbo", "leading byte offset", 16, 14, .unit = 16},
    [SBO] = {"sbo", "stride byte offset", 32, 14, .unit = 16},
    [BASE_OFFSET] = {"base_offset", "128-byte line at which the swizzle pattern starts", 49, 3, .unit = 1},
    [SWIZZLE] = {"swizzle", "swizzle mode", 62, 2, .unit = 1, .names = swizzle_names},
};

const struct format matrix_format = {"descriptor", sizeof(uint64_t), fields, FIELD_COUNT};

struct matrix_layout matrix_decode(uint64_t descriptor)
{
    return (struct matrix_layout){
        .start = (uint32_t)field_get(&fields[START], &descriptor),
        .lbo = (uint32_t)field_get(&fields[LBO], &descriptor),
        .sbo = (uint32_t)field_get(&fields[SBO], &descriptor),
        .base_offset = (unsigned)field_get(&fields[BASE_OFFSET], &descriptor),
        .row_bytes = swizzle_row_bytes[field_get(&fields[SWIZZLE], &descriptor)],
    };
}
