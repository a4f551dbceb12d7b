#include "desc/matrix.h"

#include <inttypes.h>

/* Codes as sm_100a has them. Those of sm_90a are the same without their lowest bit. */
enum { WIDE_ATOM_CODE = 1, SM100_VERSION = 1 };
static const unsigned swizzle_row_bytes[8] = {NO_SWIZZLE, 128,        128, NO_SWIZZLE,
                                              64,         NO_SWIZZLE, 32,  NO_SWIZZLE};

static const char *const sm90_swizzles[] = {"none", "128B", "64B", "32B", NULL};
static const char *const sm100_swizzles[] = {"none", "128B_atom32B", "128B", "", "64B", "", "32B", NULL};
static const char *const lbo_modes[] = {"relative", "absolute", NULL};

#define COMMON_FIELDS                                                                                  \
    [MATRIX_START] = {"start", "start address", 0, 14, .unit = 16, .style = STYLE_ADDRESS},            \
    [MATRIX_LBO] = {"lbo", "leading byte offset", 16, 14, .unit = 16},                                 \
    [MATRIX_SBO] = {"sbo", "stride byte offset", 32, 14, .unit = 16},                                  \
    [MATRIX_BASE_OFFSET] = {"base_offset", "128-byte line at which the swizzle pattern starts", 49, 3, \
                            .unit = 1}

static const struct field sm90_fields[] = {
    COMMON_FIELDS,
    [MATRIX_SWIZZLE] = {"swizzle", "swizzle mode", 62, 2, .unit = 1, .names = sm90_swizzles},
};

static const struct field sm100_fields[] = {
    COMMON_FIELDS,
    [MATRIX_SWIZZLE] = {"swizzle", "swizzle mode", 61, 3, .unit = 1, .names = sm100_swizzles},
    [MATRIX_VERSION] = {"version", "1 for tcgen05", 46, 3, .unit = 1},
    [MATRIX_LBO_MODE] = {"lbo_mode", "whether LBO is an offset or, on sm_103a, an address", 52, 1, .unit = 1,
                         .names = lbo_modes},
};

const struct format matrix_formats[ARCH_COUNT] = {
    [ARCH_SM90A] = {"descriptor", sizeof(uint64_t), sm90_fields, .field_count = ARRAY_SIZE(sm90_fields)},
    [ARCH_SM100A] = {"descriptor", sizeof(uint64_t), sm100_fields, .field_count = ARRAY_SIZE(sm100_fields)},
};

uint64_t matrix_blank(enum arch arch)
{
    return arch == ARCH_SM100A ? (uint64_t)SM100_VERSION << sm100_fields[MATRIX_VERSION].first_bit : 0;
}

struct matrix_layout matrix_decode(enum arch arch, uint64_t descriptor)
{
    const struct field *fields = matrix_formats[arch].fields;
    uint64_t code = field_get(&fields[MATRIX_SWIZZLE], &descriptor) << (arch == ARCH_SM90A);
    return (struct matrix_layout){
        .start = (uint32_t)field_get(&fields[MATRIX_START], &descriptor),
        .lbo = (uint32_t)field_get(&fields[MATRIX_LBO], &descriptor),
        .sbo = (uint32_t)field_get(&fields[MATRIX_SBO], &descriptor),
        .base_offset = (unsigned)field_get(&fields[MATRIX_BASE_OFFSET], &descriptor),
        .row_bytes = swizzle_row_bytes[code],
        .wide_atoms = code == WIDE_ATOM_CODE,
    };
}

bool matrix_is_legal(enum arch arch, uint64_t descriptor, struct text *problem)
{
    if (arch == ARCH_SM90A)
        return true;
    const struct field *version = &sm100_fields[MATRIX_VERSION], *mode = &sm100_fields[MATRIX_SWIZZLE],
                       *lbo_mode = &sm100_fields[MATRIX_LBO_MODE];
    if (field_get(version, &descriptor) != SM100_VERSION) {
        field_put_title(problem, version);
        text_printf(problem, " is %" PRIu64 "%s; it must be 1", field_get(version, &descriptor),
                    field_get(version, &descriptor) ? "" : ", as in a descriptor for sm_90a");
    } else if (!field_value_name(mode, field_get(mode, &descriptor))) {
        field_put_title(problem, mode);
        text_printf(problem, " is %" PRIu64 "; it must be ", field_get(mode, &descriptor));
        field_put_names(problem, mode, true);
    } else if (field_get(lbo_mode, &descriptor)) {
        field_put_title(problem, lbo_mode);
        text_puts(problem, " is 1 (absolute), which only sm_103a has; it must be 0 (relative)");
    } else {
        return true;
    }
    return false;
}

bool matrix_suits_order(const struct matrix_layout *layout, bool mn_major, unsigned element_bytes,
                        struct text *problem)
{
    bool needs_wide_atoms = mn_major && element_bytes == 4;
    if (layout->wide_atoms == needs_wide_atoms)
        return true;
    field_put_title(problem, &sm100_fields[MATRIX_SWIZZLE]);
    text_puts(problem,
              needs_wide_atoms
                  ? " must be 1 (128B_atom32B) for MN-major tf32"
                  : " is 1 (128B_atom32B), which only MN-major tf32 takes; it must be 0 (none), 2 (128B), "
                    "4 (64B) or 6 (32B); on sm_90a 1 means 128B, but that field starts at bit 62");
    return false;
}
