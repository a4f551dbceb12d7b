/* The state of an mbarrier, as its tokens and waits show it, through random sequences of legal operations.
 * Loads do not show it: the SM keeps live barriers in a cache of their own. */
#include <inttypes.h>

#include "verify/sweep/rig.h"

enum { STEPS = 64, MOST = (1 << 20) - 1 };

enum operation {
    ARRIVE,
    ARRIVE_COUNT,
    ARRIVE_NO_COMPLETE,
    ARRIVE_EXPECT,
    EXPECT,
    COMPLETE,
    DROP,
    DROP_EXPECT,
    OPERATIONS
};

/* The barrier is at %shared; %t2 is the step's value and %w2 gets its token. */
static const struct {
    const char *name, *operands;
} operations[OPERATIONS] = {
    [ARRIVE] = {"arrive", "%w2, [%shared]"},
    [ARRIVE_COUNT] = {"arrive", "%w2, [%shared], %t2"},
    [ARRIVE_NO_COMPLETE] = {"arrive.noComplete",
                            "%w2, [%shared], %t2;\n@%p1 mbarrier.pending_count.b64 %t7, %w2"},
    [ARRIVE_EXPECT] = {"arrive.expect_tx", "%w2, [%shared], %t2"},
    [EXPECT] = {"expect_tx", "[%shared], %t2"},
    [COMPLETE] = {"complete_tx", "[%shared], %t2"},
    [DROP] = {"arrive_drop", "%w2, [%shared], %t2"},
    [DROP_EXPECT] = {"arrive_drop.expect_tx", "%w2, [%shared], %t2"},
};

/* One step in global memory: what to do, and what came of it. */
struct step {
    uint32_t operation, value;
    uint32_t token;   /* its top half; the other holds whatever the register did */
    uint32_t results; /* test_wait of parity 0, of parity 1 and of the token; from bit 8, the pending count */
};

static const char *const step_fields[] = {"operation", "value", "token's top half",
                                          "waits and pending count"};

static const struct form {
    const char *name;
    unsigned operations; /* the first so many */
    uint32_t most_arrivals, most_bytes;
} forms[] = {
    {"few arrivals", ARRIVE_EXPECT, 4, 0}, {"many arrivals", ARRIVE_EXPECT, MOST, 0},
    {"small transactions", DROP, 4, 64},   {"large transactions", DROP, 1024, MOST},
    {"few drops", OPERATIONS, 32, 64},     {"many drops", OPERATIONS, MOST, MOST},
};

RIG_TABLE_FUNCTIONS(forms)

static struct rig_shape shape(size_t index)
{
    (void)index;
    return (struct rig_shape){.ctas = 1,
                              .threads = 1,
                              .shared_bytes = 16,
                              .global_bytes = STEPS * sizeof(struct step),
                              .output_global = true,
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t index)
{
    text_puts(ptx, "mbarrier.init.shared::cta.b64 [%shared], %a0;\n"
                   "mov.u64 %w2, 0;\nmov.u32 %t0, 0;\nSTEP:\n"
                   "mad.wide.u32 %w1, %t0, 16, %global;\n"
                   "ld.global.v2.u32 {%t1, %t2}, [%w1];\nmov.u32 %t7, 0;\n");
    for (unsigned i = 0; i < forms[index].operations; i++)
        text_printf(ptx, "setp.eq.u32 %%p1, %%t1, %u;\n@%%p1 mbarrier.%s.shared::cta.b64 %s;\n", i,
                    operations[i].name, operations[i].operands);
    text_puts(ptx, "mbarrier.test_wait.parity.shared::cta.b64 %p0, [%shared], 0;\n"
                   "mbarrier.test_wait.parity.shared::cta.b64 %p1, [%shared], 1;\n"
                   "mbarrier.test_wait.shared::cta.b64 %p2, [%shared], %w2;\n"
                   "selp.u32 %t6, 1, 0, %p0;\n@%p1 or.b32 %t6, %t6, 2;\n@%p2 or.b32 %t6, %t6, 4;\n"
                   "mad.lo.u32 %t6, %t7, 256, %t6;\nmov.b64 {%t4, %t5}, %w2;\n"
                   "st.global.v2.u32 [%w1+8], {%t5, %t6};\n"
                   "add.u32 %t0, %t0, 1;\n");
    text_printf(ptx, "setp.lt.u32 %%p0, %%t0, %d;\n@%%p0 bra STEP;\n", STEPS);
}

/* The counts as the ISA describes them. They serve only to keep a sequence legal. */
struct counts {
    int expected, pending, tx;
};

/* From 1 to `most`, and often `special` if that is among them. */
static int draw_amount(struct random *random, int most, int special)
{
    return special >= 1 && special <= most && one_in(random, 2) ? special
                                                                : random_between(random, 1, MAX(most, 1));
}

/* False, with nothing changed, if the operation would be undefined now. */
static bool try_step(struct random *random, const struct form *form, struct counts *counts, struct step *step)
{
    enum operation operation = random_below(random, form->operations);
    bool expects = operation == ARRIVE_EXPECT || operation == EXPECT || operation == DROP_EXPECT;
    bool transacts = expects || operation == COMPLETE, drops = operation == DROP || operation == DROP_EXPECT;
    int value = transacts ? draw_amount(random, (int)form->most_bytes, expects ? -counts->tx : counts->tx)
                          : draw_amount(random, counts->pending, drops ? 1 : counts->pending);
    int arrivals = operation == EXPECT || operation == COMPLETE ? 0
                   : transacts || operation == ARRIVE           ? 1
                                                                : value;
    struct counts next = {counts->expected - (drops ? arrivals : 0), counts->pending - arrivals,
                          counts->tx + (expects     ? value
                                        : transacts ? -value
                                                    : 0)};
    bool completes = next.pending == 0 && next.tx == 0;
    if (next.expected < 1 || next.pending < 0 || abs(next.tx) > MOST ||
        (operation == ARRIVE_NO_COMPLETE && next.pending == 0) || (operation == EXPECT && completes))
        return false;
    if (completes)
        next.pending = next.expected;
    *counts = next;
    *step = (struct step){.operation = operation, .value = (uint32_t)value};
    return true;
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    const struct form *form = &forms[sweep_case->form];
    int arrivals = draw_amount(random, (int)form->most_arrivals, (int)form->most_arrivals);
    struct counts counts = {arrivals, arrivals, 0};
    slab->arguments[0] = (uint32_t)arrivals;
    struct step *steps = (void *)slab->global;
    for (unsigned done = 0; done < STEPS;)
        done += try_step(random, form, &counts, &steps[done]);
}

static const struct rig rig = {shape, put_body, prepare};

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    struct slab slab;
    if (!slab_create(&slab, &rig, sweep_case))
        return;
    const struct step *steps = (void *)slab.global;
    text_printf(text, "the output is the %s after: init %" PRIu32,
                step_fields[output % ARRAY_SIZE(step_fields)], slab.arguments[0]);
    for (size_t i = 0; i <= output / ARRAY_SIZE(step_fields); i++) {
        enum operation operation = steps[i].operation;
        text_printf(text, ", %s", operations[operation].name);
        if (operation != ARRIVE)
            text_printf(text, " %" PRIu32, steps[i].value);
    }
    text_puts(text, "\n");
    slab_free(&slab);
}

const struct sweep_part mbarrier_part = {.name = "mbarrier",
                                         .revision = 1,
                                         .cases = 256,
                                         .batch_cases = 256,
                                         .form_count = form_count,
                                         .put_form_name = put_form_name,
                                         .rig = &rig,
                                         .describe = describe};
