/* Instructions in which a warp's lanes exchange data, with each other or with shared memory. */
#include "verify/sweep/rig.h"

enum { LANES = 32, ROWS = 64, ROW_BYTES = 16 };

/* %r0-%r3 are data. Then come the offsets of two 16-byte rows, and a number from 0 to 16. */
enum { DATA_REGISTERS = 4, OWN_ROW = 4, ANY_ROW, SIZE, REGISTERS };

/* In `operands`, %t1 and %t2 address the rows in shared memory and %w1 the second one in global memory. */
#define LDMATRIX(count, registers)                                                         \
    {                                                                                      \
        "ldmatrix.sync.aligned.m8n8." count ".shared.b16", .operands = registers ", [%t2]" \
    }
#define STMATRIX(count, registers)                                                         \
    {                                                                                      \
        "stmatrix.sync.aligned.m8n8." count ".shared.b16", .operands = "[%t1], " registers \
    }
#define LDMATRIX_BYTES(shape, format, registers)                                           \
    {                                                                                      \
        "ldmatrix.sync.aligned." shape ".shared." format, .operands = registers ", [%t2]", \
                                                          .needs_sm100 = true              \
    }
#define LDMATRIX_NARROW(shape, registers) \
    LDMATRIX_BYTES(shape, "b8x16.b4x16_p64", registers), LDMATRIX_BYTES(shape, "b8x16.b6x16_p32", registers)
#define STMATRIX_BYTES(count, registers)                                                          \
    {                                                                                             \
        "stmatrix.sync.aligned.m16n8." count ".trans.shared.b8", .operands = "[%t1], " registers, \
                                                                 .needs_sm100 = true              \
    }
#define CP_ASYNC(cache, size, variant, source)                                               \
    {                                                                                        \
        "cp.async." cache ".shared.global " #size variant, "min.u32 %t3, %r6, " #size ";\n", \
            "[%t1], [%w1], " #size source, .after = "cp.async.wait_all;\n"                   \
    }
#define CP_ASYNCS(cache, size)                                                  \
    CP_ASYNC(cache, size, "", ""), CP_ASYNC(cache, size, " src-size", ", %t3"), \
        CP_ASYNC(cache, size, " ignore-src", ", %p1")
#define KEEP_PREDICATE "selp.u32 %r1, 1, 0, %p2;\n"
#define SHFL(mode)                                                                                    \
    {"shfl.sync." mode ".b32 any-clamp", "", "%r0|%p2, %r0, %r2, %r3, -1", .after = KEEP_PREDICATE},  \
    {                                                                                                 \
        "shfl.sync." mode ".b32 one-clamp", "", "%r0|%p2, %r0, %r6, %a1, -1", .after = KEEP_PREDICATE \
    }
#define VOTE(mode)                                                                      \
    {                                                                                   \
        "vote.sync." mode ".pred", SOME_LANES, "%p2, %p1, %a0", .after = KEEP_PREDICATE \
    }
#define REDUX(operation)                                                 \
    {                                                                    \
        "redux.sync." operation, SOME_LANES, .operands = "%r0, %r0, %a0" \
    }
#define REDUX_F32(modifiers)                                                                \
    {"redux.sync.min" modifiers ".f32", SOME_LANES, "%r0, %r0, %a0", .needs_sm100 = true},  \
    {                                                                                       \
        "redux.sync.max" modifiers ".f32", SOME_LANES, "%r0, %r0, %a0", .needs_sm100 = true \
    }
#define SOME_LANES "bfe.u32 %t3, %a0, %thread, 1;\nsetp.eq.u32 %p3, %t3, 0;\n@%p3 bra DONE;\n"
#define WIDE "mov.b64 %w2, {%r0, %r1};\n"

static const struct form {
    const char *name; /* its first word is the instruction */
    const char *before, *operands, *after;
    bool needs_sm100;
} forms[] = {
    LDMATRIX("x1", "{%r0}"),
    LDMATRIX("x2", "{%r0, %r1}"),
    LDMATRIX("x4", "{%r0, %r1, %r2, %r3}"),
    LDMATRIX("x1.trans", "{%r0}"),
    LDMATRIX("x2.trans", "{%r0, %r1}"),
    LDMATRIX("x4.trans", "{%r0, %r1, %r2, %r3}"),
    STMATRIX("x1", "{%r0}"),
    STMATRIX("x2", "{%r0, %r1}"),
    STMATRIX("x4", "{%r0, %r1, %r2, %r3}"),
    STMATRIX("x1.trans", "{%r0}"),
    STMATRIX("x2.trans", "{%r0, %r1}"),
    STMATRIX("x4.trans", "{%r0, %r1, %r2, %r3}"),
    {"movmatrix.sync.aligned.m8n8.trans.b16", .operands = "%r0, %r1"},
    CP_ASYNCS("ca", 4),
    CP_ASYNCS("ca", 8),
    CP_ASYNCS("ca", 16),
    CP_ASYNCS("cg", 16),
    SHFL("up"),
    SHFL("down"),
    SHFL("bfly"),
    SHFL("idx"),
    VOTE("all"),
    VOTE("any"),
    VOTE("uni"),
    {"vote.sync.ballot.b32", SOME_LANES, .operands = "%r0, !%p1, %a0"},
    {"match.any.sync.b32", SOME_LANES, .operands = "%r0, %r0, %a0"},
    {"match.any.sync.b64", SOME_LANES WIDE, .operands = "%r0, %w2, %a0"},
    {"match.all.sync.b32", SOME_LANES, "%r0|%p2, %r0, %a0", .after = KEEP_PREDICATE},
    {"match.all.sync.b64", SOME_LANES WIDE, "%r0|%p2, %w2, %a0", .after = KEEP_PREDICATE},
    REDUX("add.u32"),
    REDUX("add.s32"),
    REDUX("min.u32"),
    REDUX("min.s32"),
    REDUX("max.u32"),
    REDUX("max.s32"),
    REDUX("and.b32"),
    REDUX("or.b32"),
    REDUX("xor.b32"),
    {"elect.sync", SOME_LANES, "%r0|%p2, %a0", .after = KEEP_PREDICATE},
    LDMATRIX_BYTES("m16n16.x1.trans", "b8", "{%r0, %r1}"),
    LDMATRIX_BYTES("m16n16.x2.trans", "b8", "{%r0, %r1, %r2, %r3}"),
    LDMATRIX_NARROW("m16n16.x1.trans", "{%r0, %r1}"),
    LDMATRIX_NARROW("m16n16.x2.trans", "{%r0, %r1, %r2, %r3}"),
    LDMATRIX_NARROW("m8n16.x1", "{%r0}"),
    LDMATRIX_NARROW("m8n16.x2", "{%r0, %r1}"),
    LDMATRIX_NARROW("m8n16.x4", "{%r0, %r1, %r2, %r3}"),
    STMATRIX_BYTES("x1", "{%r0}"),
    STMATRIX_BYTES("x2", "{%r0, %r1}"),
    STMATRIX_BYTES("x4", "{%r0, %r1, %r2, %r3}"),
    REDUX_F32(""),
    REDUX_F32(".abs"),
    REDUX_F32(".NaN"),
    REDUX_F32(".abs.NaN"),
};

RIG_TABLE_FUNCTIONS(forms)

static bool has_form(enum arch arch, size_t index)
{
    return arch == ARCH_SM100A || !forms[index].needs_sm100;
}

static struct rig_shape shape(size_t index)
{
    (void)index;
    return (struct rig_shape){.ctas = 1,
                              .threads = LANES,
                              .registers = REGISTERS,
                              .shared_bytes = ROWS * ROW_BYTES,
                              .global_bytes = ROWS * ROW_BYTES,
                              .output_registers = DATA_REGISTERS,
                              .output_shared = true,
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t index)
{
    const struct form *form = &forms[index];
    text_puts(ptx, "add.u32 %t1, %shared, %r4;\nadd.u32 %t2, %shared, %r5;\n"
                   "mad.wide.u32 %w1, %r5, 1, %global;\nsetp.lt.s32 %p1, %r0, 0;\n");
    text_printf(ptx, "%s%.*s %s;\n%s", form->before ? form->before : "", (int)strcspn(form->name, " "),
                form->name, form->operands, form->after ? form->after : "");
}

/* Votes and matches need lanes that agree, so a register has from 1 to 32 different values. */
static void fill_register(struct random *random, uint32_t *lanes)
{
    uint32_t values[LANES], count = 1U << random_below(random, 6);
    fill_edgy(random, (uint8_t *)values, sizeof values, TYPE_U32);
    if (count == LANES)
        fill_random(random, (uint8_t *)values, sizeof values);
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes[lane] = values[count == LANES ? lane : random_below(random, count)];
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    (void)sweep_case;
    uint32_t members = one_in(random, 3) ? UINT32_MAX : (uint32_t)random_next(random);
    slab->arguments[0] = members | 1U << random_below(random, LANES);
    slab->arguments[1] = (uint32_t)random_next(random);
    for (unsigned i = 0; i < DATA_REGISTERS; i++)
        fill_register(random, slab_register(slab, i));
    unsigned row = random_below(random, ROWS), step = 2 * random_below(random, ROWS / 2) + 1;
    for (unsigned lane = 0; lane < LANES; lane++) {
        slab_register(slab, OWN_ROW)[lane] = (row + lane * step) % ROWS * ROW_BYTES;
        slab_register(slab, ANY_ROW)[lane] = random_below(random, ROWS) * ROW_BYTES;
        slab_register(slab, SIZE)[lane] = random_below(random, 17);
    }
    fill_random(random, slab->shared, slab->shape.shared_bytes);
    fill_random(random, slab->global, slab->shape.global_bytes);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part warp_part = {.name = "warp",
                                     .revision = 1,
                                     .cases = 64,
                                     .batch_cases = 256,
                                     .has_form = has_form,
                                     .form_count = form_count,
                                     .put_form_name = put_form_name,
                                     .rig = &rig};
