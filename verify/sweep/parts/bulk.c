/* Bulk copies and reductions in every direction, and asynchronous stores to another CTA. */
#include "verify/sweep/rig.h"

/* Sources are in the first half of each memory, and destinations in the second. */
enum { HALF = 2048, CTAS = 4, THREADS = 32 };

/* The arguments of a case. */
enum { TO, FROM, BYTES, SENDER, RECEIVERS, TARGET };

enum route { TO_SELF, TO_ANY, TO_MANY, TO_PEER, TO_GLOBAL, REGISTERS_TO_PEER, MASKED_TO_GLOBAL, ZEROS };

#define SIGNALS ".mbarrier::complete_tx::bytes"
#define PEER(operation, type)                                                                             \
    {                                                                                                     \
        "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNALS "." operation, TO_PEER, TYPE_##type, 0 \
    }
#define GLOBAL(operation, type)                                                                    \
    {                                                                                              \
        "cp.reduce.async.bulk.global.shared::cta.bulk_group." operation, TO_GLOBAL, TYPE_##type, 0 \
    }
#define ST_ASYNC(suffix, words)                                                                \
    {                                                                                          \
        "st.async.weak.shared::cluster" SIGNALS "." suffix, REGISTERS_TO_PEER, TYPE_U32, words \
    }
#define RED_ASYNC(operation, type, words)                                                                  \
    {                                                                                                      \
        "red.async.relaxed.cluster.shared::cluster" SIGNALS "." operation, REGISTERS_TO_PEER, TYPE_##type, \
            words                                                                                          \
    }

static const struct form {
    const char *name;
    enum route route;
    enum type type;
    unsigned words; /* that each thread sends from its registers */
} forms[] = {
    /* clang-format off */
    {"cp.async.bulk.shared::cta.global" SIGNALS, TO_SELF, TYPE_U64, 0},
    {"cp.async.bulk.shared::cluster.global" SIGNALS, TO_ANY, TYPE_U64, 0},
    {"cp.async.bulk.shared::cluster.global" SIGNALS ".multicast::cluster", TO_MANY, TYPE_U64, 0},
    {"cp.async.bulk.shared::cluster.shared::cta" SIGNALS, TO_PEER, TYPE_U64, 0},
    {"cp.async.bulk.global.shared::cta.bulk_group", TO_GLOBAL, TYPE_U64, 0},
    PEER("add.u32", U32), PEER("add.s32", S32), PEER("add.u64", U64), PEER("inc.u32", U32), PEER("dec.u32", U32),
    PEER("min.u32", U32), PEER("min.s32", S32), PEER("max.u32", U32), PEER("max.s32", S32),
    PEER("and.b32", U32), PEER("or.b32", U32), PEER("xor.b32", U32),
    GLOBAL("add.u32", U32), GLOBAL("add.s32", S32), GLOBAL("add.u64", U64), GLOBAL("add.f32", F32),
    GLOBAL("add.f64", F64), GLOBAL("add.noftz.f16", F16), GLOBAL("add.noftz.bf16", BF16),
    GLOBAL("min.u32", U32), GLOBAL("min.s32", S32), GLOBAL("min.u64", U64), GLOBAL("min.s64", S64),
    GLOBAL("max.u32", U32), GLOBAL("max.s32", S32), GLOBAL("max.u64", U64), GLOBAL("max.s64", S64),
    GLOBAL("min.f16", F16), GLOBAL("min.bf16", BF16), GLOBAL("max.f16", F16), GLOBAL("max.bf16", BF16),
    GLOBAL("inc.u32", U32), GLOBAL("dec.u32", U32), GLOBAL("and.b32", U32), GLOBAL("and.b64", U64),
    GLOBAL("or.b32", U32), GLOBAL("or.b64", U64), GLOBAL("xor.b32", U32), GLOBAL("xor.b64", U64),
    ST_ASYNC("b32", 1), ST_ASYNC("v2.b32", 2), ST_ASYNC("v4.b32", 4),
    RED_ASYNC("add.u32", U32, 1), RED_ASYNC("add.s32", S32, 1), RED_ASYNC("add.u64", U64, 2),
    RED_ASYNC("min.u32", U32, 1), RED_ASYNC("min.s32", S32, 1), RED_ASYNC("max.u32", U32, 1),
    RED_ASYNC("max.s32", S32, 1), RED_ASYNC("inc.u32", U32, 1), RED_ASYNC("dec.u32", U32, 1),
    RED_ASYNC("and.b32", U32, 1), RED_ASYNC("or.b32", U32, 1), RED_ASYNC("xor.b32", U32, 1),
    {"cp.async.bulk.global.shared::cta.bulk_group.cp_mask", MASKED_TO_GLOBAL, TYPE_U64, 0},
    {"st.bulk.weak.shared::cta", ZEROS, TYPE_U64, 0},
    /* clang-format on */
};

RIG_TABLE_FUNCTIONS(forms)

static bool has_form(enum arch arch, size_t index)
{
    return arch == ARCH_SM100A || forms[index].route < MASKED_TO_GLOBAL;
}

static bool goes_to_global(const struct form *form)
{
    return form->route == TO_GLOBAL || form->route == MASKED_TO_GLOBAL;
}

static struct rig_shape shape(size_t index)
{
    const struct form *form = &forms[index];
    bool to_global = goes_to_global(form);
    return (struct rig_shape){.ctas = to_global || form->route == TO_SELF || form->route == ZEROS ? 1 : CTAS,
                              .threads = THREADS,
                              .registers = 7,
                              .shared_bytes = 2 * HALF,
                              .global_bytes = 2 * HALF,
                              .output_registers = to_global ? 0 : 3,
                              .output_shared = !to_global,
                              .output_global = to_global,
                              .output_bytes = type_bytes(form->type)};
}

static const char *operands(const struct form *form)
{
    static const char *const by_route[] = {[TO_SELF] = "[%t1], [%w1], %a2, [%bar]",
                                           [TO_ANY] = "[%t3], [%w1], %a2, [%t4]",
                                           [TO_MANY] = "[%t1], [%w1], %a2, [%bar], %h0",
                                           [TO_PEER] = "[%t3], [%t2], %a2, [%t4]",
                                           [TO_GLOBAL] = "[%w0], [%t2], %a2",
                                           [MASKED_TO_GLOBAL] = "[%w0], [%t2], %a2, %h0",
                                           [ZEROS] = "[%t1], %w3, 0"};
    static const char *const by_words[] = {[1] = "[%t3], %r3, [%t4]",
                                           [2] = "[%t3], {%r3, %r4}, [%t4]",
                                           [4] = "[%t3], {%r3, %r4, %r5, %r6}, [%t4]"};
    if (form->route != REGISTERS_TO_PEER)
        return by_route[form->route];
    return form->type == TYPE_U64 ? "[%t3], %w2, [%t4]" : by_words[form->words];
}

static void put_body(struct text *ptx, size_t index)
{
    const struct form *form = &forms[index];
    text_printf(ptx, "mad.lo.u32 %%t0, %%thread, %u, %%a0;\n", 4 * form->words);
    text_puts(ptx, "add.u32 %t1, %shared, %t0;\nadd.u32 %t2, %shared, %a1;\n"
                   "mapa.shared::cluster.u32 %t3, %t1, %a5;\nmapa.shared::cluster.u32 %t4, %bar, %a5;\n"
                   "mad.wide.u32 %w0, %a0, 1, %global;\nmad.wide.u32 %w1, %a1, 1, %global;\n"
                   "mov.b64 %w2, {%r3, %r4};\ncvt.u16.u32 %h0, %a4;\ncvt.u64.u32 %w3, %a2;\n"
                   "setp.eq.u32 %p2, %rank, %a3;\n");
    if (form->route != REGISTERS_TO_PEER)
        text_puts(ptx, "and.pred %p2, %p2, %first;\n");
    text_printf(ptx, "@%%p2 %s %s;\n@!%%first bra DONE;\n", form->name, operands(form));
    if (form->route != ZEROS)
        text_puts(ptx, goes_to_global(form)
                           ? RIG_AWAIT_GROUP
                           : "bfe.u32 %t0, %a4, %rank, 1;\nmul.lo.u32 %t0, %t0, %a2;\n" RIG_AWAIT_BYTES);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    const struct form *form = &forms[sweep_case->form];
    uint32_t *arguments = slab->arguments, ctas = slab->shape.ctas;
    arguments[BYTES] = form->words ? 4 * form->words * THREADS : 16 * (1 + random_below(random, HALF / 16));
    uint32_t places = (HALF - arguments[BYTES]) / 16 + 1;
    arguments[FROM] = 16 * random_below(random, places);
    arguments[TO] = HALF + 16 * random_below(random, places);
    arguments[SENDER] = random_below(random, ctas);
    bool to_peer = form->route == TO_PEER || form->route == REGISTERS_TO_PEER;
    arguments[TARGET] = (arguments[SENDER] + to_peer + random_below(random, ctas - to_peer)) % ctas;
    arguments[RECEIVERS] =
        form->route == TO_MANY ? 1 + random_below(random, (1U << ctas) - 1) : 1U << arguments[TARGET];
    if (form->route == MASKED_TO_GLOBAL)
        arguments[RECEIVERS] = random_below(random, 1U << 16); /* the bytes of each chunk that it copies */
    if (form->route == ZEROS) {                                /* it works in units of 8 bytes */
        arguments[TO] -= 8 * random_below(random, 2);
        arguments[BYTES] -= arguments[BYTES] > 16 ? 8 * random_below(random, 2) : 0;
    }
    fill_edgy(random, slab->shared, (size_t)ctas * 2 * HALF, form->type);
    fill_edgy(random, slab->global, (size_t)2 * HALF, form->type);
    fill_edgy(random, (uint8_t *)slab_register(slab, 3), 4 * sizeof(uint32_t) * ctas * THREADS, TYPE_U32);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part bulk_part = {.name = "bulk",
                                     .revision = 1,
                                     .cases = 32,
                                     .batch_cases = 256,
                                     .has_form = has_form,
                                     .form_count = form_count,
                                     .put_form_name = put_form_name,
                                     .rig = &rig};
