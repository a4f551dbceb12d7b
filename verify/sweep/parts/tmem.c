/* tcgen05.cp, shift, commit and alloc, each with both values of cta_group. */
#include "verify/sweep/parts/shared_matrix.h"
#include "verify/sweep/rig.h"

enum { COLUMNS = 32, COMMIT_CTAS = 4 };

/* The arguments of a case. The descriptor takes two. An allocating case has three sizes instead. */
enum { DESCRIPTOR, ADDRESS = DESCRIPTOR + 2, SENDER, RECEIVERS, TARGET };

enum action { COPY, SHIFT, COMMIT, MULTICAST, ALLOCATE };

#define COPIES(shape, its_rows, its_bytes)                                       \
    {"cp", "." shape, COPY, .rows = its_rows, its_bytes},                        \
        {"cp", "." shape ".b8x16.b4x16_p64", COPY, .rows = its_rows, its_bytes}, \
    {                                                                            \
        "cp", "." shape ".b8x16.b6x16_p32", COPY, .rows = its_rows, its_bytes    \
    }

static const struct operation {
    const char *name, *modifiers; /* before and after the cta_group */
    enum action action;
    const char *remark;
    unsigned rows, bytes; /* that it copies; a commit may follow a copy or nothing */
    enum matrix_style style;
    bool any_lane, is_risky;
} operations[] = {
    COPIES("128x256b", 128, 32),
    COPIES("128x128b", 128, 16),
    COPIES("64x128b.warpx2::02_13", 64, 16),
    COPIES("64x128b.warpx2::01_23", 64, 16),
    COPIES("32x128b.warpx4", 32, 16),
    COPIES("4x256b", 4, 32),
    {"cp", ".128x256b", COPY, "base-offset", 128, 32, .style = BASE_OFFSET},
    {"cp", ".128x256b", COPY, "unaligned", 128, 32, .style = UNALIGNED, .is_risky = true},
    {"cp", ".4x256b", COPY, "any-lane", 4, 32, .any_lane = true, .is_risky = true},
    {"shift", ".down", .action = SHIFT},
    {"commit", "", COMMIT, "to any CTA", .rows = 128, 32},
    {"commit", ".multicast::cluster", MULTICAST, .rows = 128, 32},
    {"commit", ".multicast::cluster", MULTICAST, .remark = "with nothing pending"},
    {"alloc", "", .action = ALLOCATE},
};

static const struct operation *operation_of(size_t form)
{
    return &operations[form / 2];
}

static unsigned group_of(size_t form)
{
    return 1 + form % 2;
}

static size_t form_count(void)
{
    return 2 * ARRAY_SIZE(operations);
}

static bool is_risky(size_t form)
{
    return operation_of(form)->is_risky;
}

static void put_form_name(struct text *text, size_t form)
{
    const struct operation *operation = operation_of(form);
    text_printf(text, "tcgen05.%s.cta_group::%u%s", operation->name, group_of(form), operation->modifiers);
    if (operation->remark)
        text_printf(text, " %s", operation->remark);
}

static struct rig_shape shape(size_t form)
{
    const struct operation *operation = operation_of(form);
    bool allocates = operation->action == ALLOCATE;
    return (struct rig_shape){
        .ctas = operation->action == COMMIT || operation->action == MULTICAST ? COMMIT_CTAS : group_of(form),
        .threads = allocates ? 32 : RIG_LANES,
        .registers = 7,
        .shared_bytes = operation->rows ? shared_matrix_room(operation->rows) : 0,
        .cta_group = group_of(form),
        .tmem_columns = allocates ? 0 : COLUMNS,
        .output_registers = allocates ? 7 : 2,
        .output_bytes = 4};
}

/* Allocation i has %a<i> columns and the address %t<i>. Its first and last columns get two registers. */
static void put_allocation(struct text *ptx, const struct rig_shape *rig_shape, unsigned i)
{
    text_printf(ptx, "tcgen05.alloc.cta_group::%u.sync.aligned.shared::cta.b32 [%%bar+%u], %%a%u;\n",
                rig_shape->cta_group, 8 + 4 * i, i);
    rig_put_meeting(ptx, rig_shape);
    text_printf(ptx, "ld.shared.u32 %%t%u, [%%bar+%u];\n", i, 8 + 4 * i);
    text_printf(ptx, "add.u32 %%t%u, %%t%u, %%a%u;\nsub.u32 %%t%u, %%t%u, 1;\n", 4 + i, i, i, 4 + i, 4 + i);
    for (unsigned end = 0; end < 2; end++)
        text_printf(ptx, "tcgen05.st.sync.aligned.32x32b.x1.b32 [%%t%u], {%%r%u};\n", 4 * end + i,
                    2 * i + end);
    text_puts(ptx, "tcgen05.wait::st.sync.aligned;\n");
}

/* Reads the two columns back, each into the other's register. */
static void put_release(struct text *ptx, const struct rig_shape *rig_shape, unsigned i)
{
    for (unsigned end = 0; end < 2; end++)
        text_printf(ptx, "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%%r%u}, [%%t%u];\n", 2 * i + 1 - end,
                    4 * end + i);
    text_puts(ptx, "tcgen05.wait::ld.sync.aligned;\n");
    rig_put_meeting(ptx, rig_shape);
    text_printf(ptx, "tcgen05.dealloc.cta_group::%u.sync.aligned.b32 %%t%u, %%a%u;\n", rig_shape->cta_group,
                i, i);
}

/* The third allocation may need the room of the first. Only the first address is an output, since kernels
 * rely on its being 0. */
static void put_allocations(struct text *ptx, const struct rig_shape *rig_shape)
{
    put_allocation(ptx, rig_shape, 0);
    put_allocation(ptx, rig_shape, 1);
    put_release(ptx, rig_shape, 0);
    put_allocation(ptx, rig_shape, 2);
    text_printf(ptx, "tcgen05.relinquish_alloc_permit.cta_group::%u.sync.aligned;\n", rig_shape->cta_group);
    put_release(ptx, rig_shape, 1);
    put_release(ptx, rig_shape, 2);
    text_puts(ptx, "mov.u32 %r6, %t0;\n");
}

/* %r0 becomes 1 where the arrival came in time, and %r1 wherever the phase has ended once all have waited. */
static void put_commit(struct text *ptx, const struct operation *operation, const struct rig_shape *rig_shape)
{
    text_puts(ptx, "cvt.u16.u32 %h0, %a4;\nmapa.shared::cluster.u32 %t2, %bar, %a5;\n");
    text_printf(ptx, "tcgen05.commit.cta_group::%u.mbarrier::arrive::one.shared::cluster%s.b64 %s;\n",
                rig_shape->cta_group, operation->modifiers,
                operation->action == MULTICAST ? "[%bar], %h0" : "[%t2]");
    text_puts(ptx, "AWAIT:\nbfe.u32 %t0, %a4, %rank, 1;\nsetp.ne.and.u32 %p0, %t0, 0, %first;\n"
                   "@!%p0 bra LOOK;\n" RIG_AWAIT_PHASE "LOOK:\n");
    rig_put_meeting(ptx, rig_shape);
    text_puts(ptx, "mbarrier.test_wait.parity.shared::cta.b64 %p0, [%bar], 0;\nselp.u32 %r1, 1, 0, %p0;\n");
}

static void put_body(struct text *ptx, size_t form)
{
    const struct operation *operation = operation_of(form);
    struct rig_shape rig_shape = shape(form);
    if (operation->action == ALLOCATE) {
        put_allocations(ptx, &rig_shape);
        return;
    }
    bool commits = operation->action == COMMIT || operation->action == MULTICAST;
    text_puts(ptx, commits ? "" : "@!%first bra DONE;\n");
    text_puts(ptx, "setp.eq.and.u32 %p2, %rank, %a3, %first;\n@!%p2 bra AWAIT;\n"
                   "add.u32 %t1, %tmem, %a2;\n" PUT_DESCRIPTOR("%w1", "%a0", "%a1"));
    if (operation->action == SHIFT)
        text_printf(ptx, "tcgen05.shift.cta_group::%u.down [%%t1];\n", group_of(form));
    else if (operation->rows)
        text_printf(ptx, "tcgen05.cp.cta_group::%u%s [%%t1], %%w1;\n", group_of(form),
                    commits ? ".128x256b" : operation->modifiers);
    if (commits)
        put_commit(ptx, operation, &rig_shape);
    else
        rig_put_commit(ptx, group_of(form));
}

/* A CTA's allocations must not grow, and two are live at a time. */
static void prepare_allocations(struct slab *slab, struct random *random)
{
    for (unsigned i = 0, sizes = 4; i < 3; i++) {
        sizes = one_in(random, 2) ? sizes : 1 + random_below(random, sizes);
        slab->arguments[i] = 16U << sizes;
    }
    fill_random(random, (uint8_t *)slab->registers,
                sizeof(uint32_t) * slab->shape.registers * slab->shape.ctas * slab->shape.threads);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    const struct operation *operation = operation_of(sweep_case->form);
    uint32_t *arguments = slab->arguments, ctas = slab->shape.ctas, group = slab->shape.cta_group;
    if (operation->action == ALLOCATE) {
        prepare_allocations(slab, random);
        return;
    }
    if (operation->rows) {
        struct shared_matrix source = {.rows = operation->rows, .depth = operation->bytes, .bits = 8};
        shared_matrix_draw(&source, random, 0, operation->style);
        store_bytes(&arguments[DESCRIPTOR], shared_matrix_descriptor(&source), sizeof(uint64_t));
    }
    unsigned columns = operation->bytes == 16 ? 4 : 8;
    arguments[ADDRESS] = columns * random_below(random, COLUMNS / columns);
    arguments[ADDRESS] += operation->any_lane ? random_below(random, RIG_LANES) << 16 : 0;
    arguments[SENDER] = group * random_below(random, ctas / group);
    arguments[TARGET] = random_below(random, ctas);
    arguments[RECEIVERS] =
        operation->action == MULTICAST ? 1 + random_below(random, (1U << ctas) - 1) : 1U << arguments[TARGET];
    slab_fill_memories(slab, random);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part tmem_ops_part = {.name = "tmem",
                                         .revision = 1,
                                         .cases = 32,
                                         .batch_cases = 128,
                                         .has_form = sweep_on_sm100a,
                                         .is_risky = is_risky,
                                         .form_count = form_count,
                                         .put_form_name = put_form_name,
                                         .rig = &rig};
