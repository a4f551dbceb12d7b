/* Layouts, products, memory, reports and interruption, through the installed headers alone. */
#include <stdlib.h>
#include <tcemu.h>

#include "tests/support/suite.h"

static const char *first_id(const tcemu_context *context)
{
    return tcemu_finding_count(context) ? tcemu_get_finding(context, 0)->id : "";
}

/* The ISA's 128B swizzle: the number of a 16-byte chunk is XORed with that of its row. */
TEST(a_box_has_addresses_and_descriptors)
{
    tcemu_context *context = tcemu_create();
    tcemu_layout *layout;
    ck_assert_int_eq(tcemu_create_layout(context, "box=64,16 swizzle=128B type=bf16", false, &layout),
                     TCEMU_OK);
    ck_assert_uint_eq(tcemu_get_layout_summary(layout)->mn, 16);
    ck_assert_uint_eq(tcemu_get_layout_summary(layout)->k, 64);
    for (unsigned mn = 0; mn < 16; mn++)
        for (unsigned k = 0; k < 64; k++)
            ck_assert_uint_eq(tcemu_element_bit(layout, mn, k) / 8,
                              0x400 + mn * 128 + (k / 8 ^ mn % 8) * 16 + k % 8 * 2);
    ck_assert_uint_eq(tcemu_element_bit(layout, 16, 0), UINT32_MAX);

    uint64_t descriptor;
    ck_assert_int_eq(tcemu_derive_descriptor(context, layout, 8, 16, &descriptor), TCEMU_OK);
    ck_assert_uint_eq(descriptor, UINT64_C(0x4000004000000082));
    ck_assert_int_eq(tcemu_derive_descriptor(context, layout, 0, 8, &descriptor), TCEMU_BAD_INPUT);
    tcemu_free_layout(layout);
    tcemu_destroy(context);
}

TEST(layouts_that_differ_are_still_drawn)
{
    tcemu_context *context = tcemu_create();
    tcemu_layout *layout;
    ck_assert_int_eq(tcemu_create_layout(context, "box=64,64 swizzle=128B type=bf16 vs sbo=512 swizzle=64B",
                                         false, &layout),
                     TCEMU_OK);
    ck_assert(tcemu_get_layout_summary(layout)->differs);
    char *text = tcemu_layout_text(layout, 0, 0, false);
    assert_contains(text, "NOT read from where");
    free(text);
    tcemu_free_layout(layout);
    tcemu_destroy(context);
}

TEST(an_instruction_has_tables_but_no_addresses)
{
    tcemu_context *context = tcemu_create();
    tcemu_layout *layout;
    unsigned rows, columns;
    tcemu_set_option(context, "arch", "sm_100a");
    ck_assert_int_eq(tcemu_create_layout(context, " tcgen05.mma m=128 n=64", false, &layout), TCEMU_OK);
    ck_assert_ptr_nonnull(tcemu_get_layout_table(layout, 0, &rows, &columns));
    ck_assert_ptr_nonnull(tcemu_get_layout_cell(layout, 0, rows - 1, columns - 1));
    ck_assert_ptr_null(tcemu_get_layout_cell(layout, 0, rows, 0));
    ck_assert_uint_eq(tcemu_element_bit(layout, 0, 0), UINT32_MAX);
    tcemu_free_layout(layout);

    ck_assert_int_eq(tcemu_create_layout(context, "", false, &layout), TCEMU_BAD_INPUT);
    ck_assert_ptr_null(layout);
    tcemu_destroy(context);
}

TEST(a_matrix_product_with_ragged_tiles)
{
    enum { M = 70, N = 131, K = 45 };
    static int8_t a[M][K], b[N][K];
    static uint32_t d[M][N];
    for (int k = 0; k < K; k++) {
        for (int m = 0; m < M; m++)
            a[m][k] = (int8_t)((m * 7 + k * k) % 201 - 100);
        for (int n = 0; n < N; n++)
            b[n][k] = (int8_t)((n * n + k * 3) % 199 - 100);
    }
    tcemu_context *context = tcemu_create();
    ck_assert_int_eq(tcemu_matmul(context, &(tcemu_dot_form){"s8", "s8", "s32", false}, M, N, K, a, b, *d),
                     TCEMU_OK);
    int wrong = 0;
    for (int i = 0; i < M * N; i++) {
        int sum = 0;
        for (int k = 0; k < K; k++)
            sum += a[i / N][k] * b[i % N][k];
        wrong += d[i / N][i % N] != (uint32_t)sum;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(tcemu_matmul(context, &(tcemu_dot_form){"b1", "b1", "s32", false}, 1, 1, 8, a, b, *d),
                     TCEMU_BAD_INPUT);
    tcemu_destroy(context);
}

TEST(a_report_is_read_back_and_repeats_are_counted)
{
    tcemu_context *first = tcemu_create(), *second = tcemu_create();
    tcemu_set_option(first, "sms", "0");
    char *json = tcemu_report_json(first);
    ck_assert_int_eq(tcemu_add_report(second, json), TCEMU_OK);
    ck_assert_int_eq(tcemu_add_report(second, json), TCEMU_OK);
    ck_assert_uint_eq(tcemu_finding_count(second), 1);
    ck_assert_uint_eq(tcemu_get_finding(second, 0)->count, 2);
    ck_assert_str_eq(tcemu_get_finding(second, 0)->message, tcemu_get_finding(first, 0)->message);
    ck_assert_int_eq(tcemu_add_report(second, "[]"), TCEMU_BAD_INPUT);
    free(json);
    tcemu_destroy(first);
    tcemu_destroy(second);
}

TEST(an_interrupted_launch_has_no_verdict)
{
    static const char ptx[] = ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() { ret; }";
    const tcemu_launch_config config = {.grid = {1000, 1, 1}, .block = {32, 1, 1}};
    tcemu_context *context = tcemu_create();
    tcemu_module *module;
    ck_assert_int_eq(tcemu_load_ptx(context, "k.ptx", ptx, sizeof ptx - 1, &module), TCEMU_OK);
    tcemu_set_interrupt(context, true);
    ck_assert_int_eq(tcemu_launch(context, tcemu_get_kernel(module, 0), &config, NULL), TCEMU_NOT_MODELLED);
    ck_assert_str_eq(first_id(context), "interrupted");
    ck_assert_uint_eq(tcemu_finding_count(context), 1);
    tcemu_set_interrupt(context, false);
    ck_assert_int_eq(tcemu_launch(context, tcemu_get_kernel(module, 0), &config, NULL), TCEMU_OK);
    tcemu_destroy(context);
}

TEST(a_large_allocation_is_poison_to_its_last_byte)
{
    enum { SIZE = (9 << 20) + 5 };
    tcemu_context *context = tcemu_create();
    ck_assert_int_eq(tcemu_set_option(context, "threads", "3"), TCEMU_OK);
    const uint8_t *bytes = tcemu_host_pointer(context, tcemu_alloc(context, SIZE), SIZE);
    size_t poisoned = 0;
    for (size_t i = 0; i < SIZE; i++)
        poisoned += bytes[i] == 0xff;
    ck_assert_uint_eq(poisoned, SIZE);
    tcemu_destroy(context);
}
