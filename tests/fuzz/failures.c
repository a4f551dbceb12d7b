/* Inputs that once failed a target, cut down to what matters. Most need the sanitizers to fail again. */
#include "tests/fuzz/target.h"
#include "tests/support/suite.h"

#define PTX ".version 8.8\n.target sm_100a\n.address_size 64\n"
#define KERNEL(body) \
    PTX ".entry k(.param .u64 out) { .reg .pred p; .reg .b32 x, y; .reg .b64 u, v; " body " }"
#define TRACE "tcemu-trace 1\n"

/* try_ptx records only some of its inputs. */
static tcemu_status record_ptx(tcemu_context *context, struct input input)
{
    start_recording(context);
    return try_ptx(context, input);
}

static const struct {
    target_fn *target;
    const char *input;
    tcemu_status status;
    const char *finding; /* part of its text */
} failures[] = {
    /* A function with no body has no array to point into. */
    {try_ptx, PTX ".extern .func f();", TCEMU_OK, ""},
    {try_ptx, KERNEL("L: .branchtargets L, M; M: brx.idx 0, L;"), TCEMU_BAD_INPUT, "there is no label `L`"},
    /* A recording wrote such constants with their sign, and could not be read back. */
    {record_ptx, KERNEL("mov.u32 y, 0; tcgen05.ld.sync.aligned.16x32bx2.x1.b32 {x}, [y], -2;"), TCEMU_FAULT,
     ""},
    {record_ptx, KERNEL("cp.async.wait_group 0x80000000;"), TCEMU_OK, ""},
};

TEST_ROWS(an_input_that_once_failed, ARRAY_SIZE(failures))
{
    struct text shown = {0};
    const char *input = failures[row].input;
    const tcemu_status status = try_input(failures[row].target, (struct input){input, strlen(input)}, &shown);
    ck_assert_msg(status == failures[row].status, "status %d:\n%.1500s", status, text_string(&shown));
    assert_contains(text_string(&shown), failures[row].finding);
    text_free(&shown);
}
