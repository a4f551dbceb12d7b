/* Expected values are worked out by hand from the PTX ISA's tables. */
#include "desc/matrix.h"
#include "desc/tensor_map.h"
#include "desc/zero_columns.h"
#include "tests/support/suite.h"

TEST(a_descriptor_decodes_to_bytes)
{
    struct matrix_layout layout = matrix_decode(ARCH_SM90A, 0xc00a002000100042);
    ck_assert_uint_eq(layout.start, 0x420);
    ck_assert_uint_eq(layout.lbo, 256);
    ck_assert_uint_eq(layout.sbo, 512);
    ck_assert_uint_eq(layout.base_offset, 5);
    ck_assert_uint_eq(layout.row_bytes, 32);
}

static const struct {
    struct matrix_layout layout;
    bool mn_major;
    unsigned mn, k; /* of a 16-bit element */
    uint32_t address;
} addresses[] = {
    {{0x420, 0, 1024, 0, 128, false}, false, 11, 9, 0x982},
    {{0x400, 128, 256, 0, NO_SWIZZLE, false}, false, 9, 10, 0x400 + 256 + 16 + 128 + 4},
    {{0x400, 0, 512, 0, 64, false}, false, 7, 0, 0x5c0 ^ 0x30},
    {{0x480, 0, 1024, 1, 128, false}, false, 1, 0, 0x500 ^ 0x10},
    {{0x400, 128, 256, 0, NO_SWIZZLE, false}, true, 9, 10, 0x400 + 2 + 256 + 32 + 128},
    {{0x400, 2048, 1024, 0, 128, false}, true, 65, 10, (0x400 + 2 + 2048 + 256 + 1024) ^ 0x20},
};

TEST_ROWS(an_element_is_where_the_isa_puts_it, ARRAY_SIZE(addresses))
{
    const struct matrix_layout *layout = &addresses[row].layout;
    unsigned mn = addresses[row].mn, k = addresses[row].k;
    ck_assert_uint_eq(addresses[row].mn_major ? matrix_mn_major_address(layout, 2 * mn, k)
                                              : matrix_k_major_address(layout, mn, 2 * k),
                      addresses[row].address);
}

TEST(a_field_never_truncates_silently)
{
    const struct field *start = &matrix_formats[ARCH_SM90A].fields[0];
    uint64_t bits = 0x40;
    ck_assert(!field_put(start, &bits, 0x408));
    ck_assert(!field_put(start, &bits, 0x40000));
    ck_assert_uint_eq(bits, 0x40);
}

TEST(a_stride_keeps_its_top_bits_apart)
{
    uint8_t bytes[TENSOR_MAP_BYTES] = {0};
    tensor_map_replace(bytes, MAP_STRIDE + 1, UINT64_C(0xa123456780));
    ck_assert_uint_eq(load_bytes(bytes + 16, 4), 0x12345678);
    ck_assert_uint_eq(bytes[28], 0xa0);
    ck_assert_uint_eq(tensor_map_decode(bytes).strides[2], UINT64_C(0xa123456780));
}

/* The fourth example in the ISA's section on the zero-column mask, with column 0 on the left. */
TEST(each_part_of_n_has_its_own_mask_of_zero_columns)
{
    static const char *const masks[] = {"11100001110000", "1100001110000", "001110000111", "0001110000111"};
    uint64_t descriptor = 0x0203028301020100;
    ck_assert_uint_eq(zero_columns_shift(descriptor), 2);
    for (unsigned part = 0; part < ARRAY_SIZE(masks); part++)
        for (unsigned column = 0; masks[part][column]; column++)
            ck_assert_int_eq(zero_columns_mask(descriptor, part, column), masks[part][column] == '1');
}
