/* What the GPU faults on. The emulator must give a finding for exactly those, and the same memory otherwise.
 */
#include "num/reduce.h"
#include "verify/sweep/parts/tensor_types.h"
#include "verify/sweep/rig.h"

enum { SHARED_BYTES = 4096, GLOBAL_BYTES = 4096 };

/* The tensor has 64 x 4 (x 1) elements and the box 16 x 4 (x 1). The body runs in CTA 1 of 2, where %t1 is
 * %shared with no rank. */
#define ONE_THREAD "@!%first bra DONE;\nfence.proxy.tensormap::generic.acquire.sys [%map], 128;\n"
#define AWAIT(bytes) "mov.u32 %t0, " #bytes ";\n" RIG_AWAIT_BYTES
#define LOAD_VIA(rank, to, map, coordinates, barrier, bytes)                                              \
    ONE_THREAD "cp.async.bulk.tensor." #rank "d.shared::cluster.global.mbarrier::complete_tx::bytes [" to \
               "], [" map ", {" coordinates "}], [" barrier "];\n" AWAIT(bytes)
#define LOAD(rank, to, coordinates) LOAD_VIA(rank, to, "%map", coordinates, "%bar", 128)
#define STORE(rank, from, coordinates)                                                              \
    ONE_THREAD "cp.async.bulk.tensor." #rank "d.global.shared::cta.bulk_group [%map, {" coordinates \
               "}], [" from "];\n" RIG_AWAIT_GROUP
#define BULK_LOAD(to, from, bytes)                                                                  \
    ONE_THREAD "mov.u32 %t4, " #bytes ";\nadd.u32 %t4, %t4, %a15;\n"                                \
               "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [" to "], [" from \
               "], %t4, [%bar];\n" AWAIT(bytes)
#define BULK_STORE(to, from) \
    ONE_THREAD "cp.async.bulk.global.shared::cta.bulk_group [" to "], [" from "], 64;\n" RIG_AWAIT_GROUP
#define WGMMA(offset)                                                                      \
    "add.u32 %t4, %t1, " #offset                                                           \
    ";\nshr.u32 %t4, %t4, 4;\nor.b32 %t4, %t4, 0x80000;\nmov.b64 %w0, {%t4, %a15};\n"      \
    "wgmma.fence.sync.aligned;\n"                                                          \
    "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%r0, %r1, %r2, %r3}, %w0, %w0, 0;\n" \
    "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n"
#define MBARRIER(operation) \
    ONE_THREAD operation    \
        ";\nmbarrier.test_wait.parity.shared::cta.b64 %p0, [%bar], 0;\nselp.u32 %r0, 1, 0, %p0;\n"
#define MAP_AT(offset)                                                                                             \
    "setp.lt.u32 %p0, %thread, 32;\nmad.wide.u32 %w0, %thread, 4, %map;\nmad.wide.u32 %w1, %thread, 4, %global;\n" \
    "@%p0 ld.global.u32 %t4, [%w0];\n@%p0 st.global.u32 [%w1+3072+" #offset "], %t4;\n"                            \
    "fence.proxy.tensormap::generic.release.sys;\nbarrier.sync 1;\nadd.u64 %w2, %global, 3072+" #offset            \
    ";\n" LOAD_VIA(2, "%shared", "%w2", "0, 0", "%bar", 128) "st.global.v2.u32 [%w2], {0, 0};\n"

static const struct trial {
    const char *name, *body;
    unsigned swizzle, interleave;
    bool in_first_cta;
} trials[] = {
    {"tensor load", .body = LOAD(2, "%shared", "8, 1")},
    {"tensor load at inner coordinate 1", .body = LOAD(2, "%shared", "1, 0")},
    {"tensor load at inner coordinate 4", .body = LOAD(2, "%shared", "4, 0")},
    {"tensor load at inner coordinate -1", .body = LOAD(2, "%shared", "-1, 0")},
    {"tensor load at inner coordinate 1, all outside", .body = LOAD(2, "%shared", "1, 100")},
    {"tensor load at inner coordinate 1, interleaved",
     .body = LOAD_VIA(3, "%shared", "%map", "1, 0, 0", "%bar", 256), .interleave = 1},
    {"tensor load at the least coordinates", .body = LOAD(2, "%shared", "0x80000000, 0x80000000")},
    {"tensor load at the greatest coordinates", .body = LOAD(2, "%shared", "0x7ffffff8, 0x7fffffff")},
    {"tensor load to shared + 16", .body = LOAD(2, "%shared+16", "0, 0")},
    {"tensor load to shared + 64", .body = LOAD(2, "%shared+64", "0, 0")},
    {"tensor load to shared + 128, swizzled", .body = LOAD(2, "%shared+128", "0, 0"), .swizzle = 1},
    {"tensor load to the end of shared memory", .body = LOAD(2, "%shared+3968", "0, 0")},
    {"tensor load past shared memory", .body = LOAD(2, "%shared+8192", "0, 0")},
    {"tensor load of rank 1 with a map of rank 2", .body = LOAD(1, "%shared", "0")},
    {"tensor load of rank 3 with a map of rank 2", .body = LOAD(3, "%shared", "0, 0, 0")},
    {"tensor load with a map at 64 bytes", .body = MAP_AT(64)},
    {"tensor load with a map at 32 bytes", .body = MAP_AT(32)},
    {"tensor store", .body = STORE(2, "%shared", "8, 1")},
    {"tensor store at inner coordinate 1", .body = STORE(2, "%shared", "1, 0")},
    {"tensor store at inner coordinate -8", .body = STORE(2, "%shared", "-8, 0")},
    {"tensor store at outer coordinate -1", .body = STORE(2, "%shared", "0, -1")},
    {"tensor store at outer coordinate -100", .body = STORE(2, "%shared", "0, -100")},
    {"tensor store from shared + 64", .body = STORE(2, "%shared+64", "0, 0")},
    {"tensor store from past shared memory", .body = STORE(2, "%shared+8192", "0, 0")},
    {"tensor store of rank 1 with a map of rank 2", .body = STORE(1, "%shared", "0")},
    {"tensor store of rank 3 with a map of rank 2", .body = STORE(3, "%shared", "0, 0, 0")},
    {"tensor store from shared::cta with no rank", .body = STORE(2, "%t1", "0, 0")},
    {"bulk load of 0 bytes", .body = BULK_LOAD("%shared", "%global", 0)},
    {"bulk load to shared + 8", .body = BULK_LOAD("%shared+8", "%global", 64)},
    {"bulk load from global + 8", .body = BULK_LOAD("%shared", "%global+8", 64)},
    {"bulk load past shared memory", .body = BULK_LOAD("%shared+8192", "%global", 64)},
    {"bulk store to global + 8", .body = BULK_STORE("%global+8", "%shared")},
    {"bulk store from shared::cta with no rank", .body = BULK_STORE("%global", "%t1")},
    {"ld.shared::cta with no rank", .body = "ld.shared::cta.u32 %r0, [%t1];\n"},
    {"ld.shared::cta with a rank outside the cluster", .body = "ld.shared::cta.u32 %r0, [%t1+0x3000000];\n"},
    {"ld.shared::cta with the rank of another CTA",
     .body = "xor.b32 %t4, %t1, 0x1000000;\nld.shared::cta.u32 %r0, [%t4];\n", .in_first_cta = true},
    {"st.shared::cta with no rank", .body = "st.shared::cta.u32 [%t1], 7;\n"},
    {"ld.shared::cluster with no rank", .body = "ld.shared::cluster.u32 %r0, [%t1];\n"},
    {"ld.shared::cluster with a rank outside the cluster",
     .body = "ld.shared::cluster.u32 %r0, [%t1+0x3000000];\n"},
    {"ld.shared of the last word", .body = "ld.shared.u32 %r0, [%shared+4092];\n"},
    {"ld.shared past shared memory", .body = "ld.shared.u32 %r0, [%shared+4096];\n"},
    {"ldmatrix with no rank", .body = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%t1];\n"},
    {"ldmatrix at shared + 8", .body = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%shared+8];\n"},
    {"wgmma of the end of shared memory", .body = WGMMA(3840)},
    {"wgmma 4 KiB past shared memory", .body = WGMMA(8192)},
    {"wgmma past any shared memory", .body = WGMMA(245760)},
    {"mbarrier.arrive.shared::cta with no rank",
     .body = MBARRIER("and.b32 %t4, %bar, 0xffffff;\nmbarrier.arrive.shared::cta.b64 _, [%t4]")},
    {"mbarrier.arrive of more than are pending",
     .body = MBARRIER("mbarrier.arrive.shared::cta.b64 _, [%bar], 2")},
    {"mbarrier.expect_tx of 2^20 bytes",
     .body = MBARRIER("add.u32 %t4, %a15, 0x100000;\nmbarrier.expect_tx.shared::cta.b64 [%bar], %t4")},
    {"mbarrier.expect_tx that ends a phase",
     .body = MBARRIER(
         "mbarrier.complete_tx.shared::cta.b64 [%bar], 16;\nmbarrier.arrive.shared::cta.b64 _, [%bar];\nmbarrier.expect_tx.shared::cta.b64 [%bar], 16")},
};

/* After the trials come the tensor reductions: each operation with each type. */
enum { REDUCTIONS = (REDUCE_COUNT - 1) * TENSOR_TYPES };

static enum reduction reduction_of(size_t form)
{
    return form < ARRAY_SIZE(trials) ? REDUCE_NONE : 1 + (form - ARRAY_SIZE(trials)) / TENSOR_TYPES;
}

static enum tensor_type type_of(size_t form)
{
    return form < ARRAY_SIZE(trials) ? TENSOR_U16 : (form - ARRAY_SIZE(trials)) % TENSOR_TYPES;
}

static size_t form_count(void)
{
    return ARRAY_SIZE(trials) + REDUCTIONS;
}

static bool has_form(enum arch arch, size_t form)
{
    return arch == ARCH_SM90A || reduction_of(form) || !strstr(trials[form].name, "wgmma");
}

static void put_form_name(struct text *text, size_t form)
{
    if (reduction_of(form))
        text_printf(text, "tensor reduction %s.%s", reduction_names[reduction_of(form)],
                    tensor_types[type_of(form)].name);
    else
        text_puts(text, trials[form].name);
}

static struct rig_shape shape(size_t form)
{
    (void)form;
    return (struct rig_shape){.ctas = 2,
                              .threads = 128,
                              .registers = 4,
                              .shared_bytes = SHARED_BYTES,
                              .global_bytes = GLOBAL_BYTES,
                              .output_registers = 4,
                              .output_shared = true,
                              .output_global = true,
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t form)
{
    text_puts(ptx, "setp.ne.u32 %p0, %rank, %a0;\n@%p0 bra.uni DONE;\nand.b32 %t1, %shared, 0xffffff;\n");
    if (reduction_of(form))
        text_printf(
            ptx,
            "%scp.reduce.async.bulk.tensor.2d.global.shared::cta.%s.bulk_group [%%map, {0, 0}], [%%shared];\n%s",
            ONE_THREAD, reduction_names[reduction_of(form)], RIG_AWAIT_GROUP);
    else
        text_puts(ptx, trials[form].body);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct trial trial = reduction_of(sweep_case->form) ? (struct trial){0} : trials[sweep_case->form];
    slab->arguments[0] = !trial.in_first_cta;
    slab->map = (tcemu_tiled_map){.data_type = type_of(sweep_case->form),
                                  .rank = trial.interleave ? 3 : 2,
                                  .dims = {trial.interleave ? 24 : 64, 4, 1},
                                  .strides = {512, 2048},
                                  .box = {16, 4, 1},
                                  .element_strides = {1, 1, 1},
                                  .swizzle = trial.swizzle,
                                  .interleave = trial.interleave};
    fill_random(random, slab->shared, (size_t)2 * SHARED_BYTES);
    fill_random(random, slab->global, GLOBAL_BYTES);
}

static const struct rig rig = {shape, put_body, prepare};

/* The first output is 1 after a fault, and then it is the only one. */
static tcemu_status run(struct device *device, struct sweep_case *cases, size_t count)
{
    (void)count;
    uint32_t faulted = false;
    text_append(&cases->outputs, (char *)&faulted, sizeof faulted);
    tcemu_status status = rig_run(&rig, device, cases, 1);
    cases->output_bytes = sizeof faulted;
    faulted = device->lost || (status == TCEMU_FAULT && strcmp(device->name, "emulator") == 0);
    if (!cases->outputs.failed)
        memcpy(cases->outputs.data, &faulted, sizeof faulted);
    return faulted ? TCEMU_OK : status;
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    if (output == 0)
        text_puts(text, "the output is 1 if the kernel faults\n");
    else
        rig_describe(&rig, text, sweep_case, output - 1);
}

const struct sweep_part fault_part = {.name = "fault",
                                      .revision = 1,
                                      .cases = 1,
                                      .batch_cases = 1,
                                      .only_when_named = true,
                                      .has_form = has_form,
                                      .form_count = form_count,
                                      .put_form_name = put_form_name,
                                      .run = run,
                                      .describe = describe};
