/* Malformed PTX gets one message with its place. */
#include "base/random.h"
#include "tests/ptx/harness.h"

#define KERNEL(body) PTX_HEADER ".entry k() { .reg .b32 %r<4>; .reg .b64 %rd<2>; .reg .pred p;\n" body "\n}"

static const struct {
    const char *ptx, *place, *message;
} malformed[] = {
    {"", "1:1", "`.version`"},
    {"\177ELF", "1:1", "`.version`"},
    {KERNEL("addd.u32 %r0, %r0, 1;"), "5:1", "did you mean `add`?"},
    {KERNEL("ld.golbal.u32 %r0, [%rd0];"), "5:4", "did you mean `global`?"},
    {KERNEL("add.u32 %r0, %r4, 1;"), "5:14", "`%r4` is not declared"},
    {KERNEL("add.u32 %r0, %r1;"), "5:17", "needs more operands"},
    {KERNEL("add.u32 %r0, %r1, 1, 2;"), "5:20", "too many operands"},
    {KERNEL("add.u32 %r0, %r1, 1"), "6:1", "expected `;`"},
    {KERNEL("add.u32 %r0, %rd1, 1;"), "5:1", "a 64-bit register where it needs one of 32 bits"},
    {KERNEL("mul.wide.u32 %r0, %r1, %r2;"), "5:1", "needs one of 64 bits"},
    {KERNEL("selp.u32 %r0, 1, 2, %r1;"), "5:1", "needs a predicate"},
    {KERNEL("mov.u32 %r0, %rd1;"), "5:1", "not as wide"},
    {KERNEL("add.u32 %r0, %r0, 1.5;"), "5:19", "cannot be a u32"},
    {KERNEL("add.u32 5, %r1, 1;"), "5:9", "expected a register"},
    {KERNEL("@%r0 ret;"), "5:2", "not a predicate"},
    {KERNEL("bra NOWHERE;"), "5:5", "no label `NOWHERE`"},
    {KERNEL("L: L: ret;"), "5:4", "declared twice"},
    {KERNEL("mov.u64 %rd0, 0x1ffffffffffffffff;"), "5:15", "at most 64 bits"},
    {KERNEL("mov.f32 %r0, 0f3F80;"), "5:14", "8 hexadecimal digits"},
    {KERNEL("ld.global.v4.u32 {%r0, %r1}, [%rd0];"), "5:1", "wrong number of registers"},
    {KERNEL("wgmma.mma_async.sync.aligned.m64n12k16.f32.f16.f16 {%r0}, %rd0, %rd1, p, 1, 1, 0, 0;"), "5:1",
     "multiple of 8"},
    {KERNEL("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0}, %rd0, %rd1, p, 1, 1, 0, 0;"), "5:1",
     "wrong number of registers"},
    {KERNEL("/* never closed"), "5:1", "comment never ends"},
    {PTX_HEADER ".entry k() { ret;", "4:18", "the PTX ends here"},
    {PTX_HEADER ".global .u32 g[1] = {1, 2};", "4:19", "more than `g`"},
    {".version 8.0 .target sm_90 .address_size 64 .entry k() {\nwgmma.fence.sync.aligned; }", "2:1",
     "needs .target sm_90a"},
};

TEST_ROWS(malformed_ptx_is_located, ARRAY_SIZE(malformed))
{
    const struct outcome *outcome = load(malformed[row].ptx, strlen(malformed[row].ptx));
    assert_contains(outcome->findings, malformed[row].message);
    ck_assert_msg(strncmp(outcome->findings + strlen("test.ptx:"), malformed[row].place,
                          strlen(malformed[row].place)) == 0,
                  "%s", outcome->findings);
    ck_assert_int_eq(outcome->status, TCEMU_BAD_INPUT);
}

TEST(another_architecture_is_not_modelled)
{
    static const char ptx[] = ".version 8.8\n.target sm_120a\n.address_size 64\n";
    ck_assert_int_eq(load(ptx, sizeof ptx)->status, TCEMU_NOT_MODELLED);
}

TEST(a_file_saved_on_windows_loads)
{
    static const char ptx[] =
        "\xef\xbb\xbf.version 8.8\r\n.target sm_90a\r\n.address_size 64\r\n.entry k()\r\n{\r\n\tret;\r\n}\r\n";
    ck_assert_int_eq(load(ptx, sizeof ptx - 1)->status, TCEMU_OK);
}

TEST(deep_nesting_is_refused)
{
    struct text ptx = {0};
    text_puts(&ptx, PTX_HEADER ".entry k() ");
    for (int i = 0; i < 100000; i++)
        text_puts(&ptx, "{");
    assert_contains(load(ptx.data, ptx.length)->findings, "nested more than");
    text_free(&ptx);
}

TEST(damaged_kernels_end_with_a_verdict)
{
    static const char body[] =
        "{ .local .u32 l[2]; .param .b32 a; st.param.b32 [a], t; call (x), f, (a); st.local.u32 [l+4], x; } setp.eq.u32 p, t, 0;"
        "@p mbarrier.init.shared.b64 [bar], 32; bar.sync 0; mbarrier.arrive.shared.b64 v, [bar]; mov.b64 {x, y}, v;"
        "W: mbarrier.try_wait.shared.b64 q, [bar], v; @!q bra W; shfl.sync.idx.b32 r|q, t, 3, 31, -1; ld.global.v2.u32 {x, y}, [out+8];";
    static const char alphabet[] = "{}[](),;.:@!|_+- 0189xptrv";
    struct random random = {1};
    unsigned clean = 0, refused = 0;
    for (int round = 0; round < 600; round++) {
        char damaged[sizeof body];
        memcpy(damaged, body, sizeof body);
        damaged[random_below(&random, sizeof body - 1)] =
            alphabet[random_below(&random, sizeof alphabet - 1)];
        const struct outcome *outcome = run((struct program){
            ".shared .b64 bar; .func (.reg .b32 d) f(.param .b32 n) { ld.param.b32 d, [n]; }", damaged,
            .option = "max-steps", .value = "100000"});
        ck_assert_msg((outcome->status == TCEMU_OK) == !outcome->findings[0], "%s", damaged);
        clean += outcome->status == TCEMU_OK;
        refused += outcome->status == TCEMU_BAD_INPUT;
    }
    ck_assert(clean > 0 && refused > 0);
}
