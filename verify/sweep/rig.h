/* A test rig: the kernel around the few instructions that a form is about.
 *
 * Each case gets one cluster and one slab of global memory. The rig loads registers and shared memory from
 * the slab, runs the form's body, and stores them back. The body can use:
 *
 *   %a0-%a15  the case's arguments          %r0...   each thread's own registers
 *   %global   the address of global memory  %shared  that of shared memory, a multiple of 1024
 *   %map      that of the tensor map        %bar     that of an mbarrier that expects one arrival
 *   %thread   the index in the CTA          %rank    the CTA's rank
 *   %first    true in thread 0 of each CTA
 *   %p0-%p3, %h0-%h15, %t0-%t7, %w0-%w7     scratch: predicates, and 16, 32 and 64 bits
 *
 * A form with columns of tensor memory has 128 threads. The rig allocates and loads them too, and they are
 * its last output. The body then also has %tmem, their address, and %quarter, that of the warp's own lanes.
 *
 * A branch to DONE ends the body. */
#pragma once

#include "verify/sweep/sweep.h"
#include "verify/sweep/values.h"

enum { RIG_ARGUMENTS = 16, RIG_MAX_SHARED = 226 * 1024, RIG_LANES = 128, RIG_MAX_COLUMNS = 512 };

/* For one thread: waits for a bounded time for the first phase of %bar. %r0 becomes 1 if it ends. */
#define RIG_AWAIT_PHASE                                                           \
    "mov.u32 %t0, 0;\n"                                                           \
    "POLL:\n"                                                                     \
    "mbarrier.test_wait.parity.acquire.cluster.shared::cta.b64 %p0, [%bar], 0;\n" \
    "@!%p0 nanosleep.u32 500;\n"                                                  \
    "add.u32 %t0, %t0, 1;\n"                                                      \
    "setp.lt.and.u32 %p1, %t0, 20000, !%p0;\n"                                    \
    "@%p1 bra POLL;\n"                                                            \
    "selp.u32 %r0, 1, 0, %p0;\n"

/* The same, after arriving and expecting %t0 bytes. Bytes too many would show in the next phase: %r1 gets the
 * top half of its token, and %r2 1 if it ends. */
#define RIG_AWAIT_BYTES                                                                                  \
    "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], %t0;\n" RIG_AWAIT_PHASE "@!%p0 bra AWAITED;\n" \
    "mbarrier.arrive.shared::cta.b64 %w0, [%bar];\n"                                                     \
    "mov.b64 {%t0, %r1}, %w0;\n"                                                                         \
    "mbarrier.test_wait.parity.shared::cta.b64 %p0, [%bar], 1;\n"                                        \
    "selp.u32 %r2, 1, 0, %p0;\n"                                                                         \
    "AWAITED:\n"

#define RIG_AWAIT_GROUP "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n"

struct rig_shape {
    unsigned ctas, threads, registers;
    unsigned shared_bytes, global_bytes; /* multiples of 16; shared memory is for each CTA */
    unsigned shared_room;                /* how far a case may move shared memory up */
    unsigned cta_group;                  /* of its tcgen05 instructions; 0 if it has none */
    unsigned tmem_columns;               /* a multiple of 4 */
    /* The outputs, in this order. */
    unsigned output_registers;
    bool output_shared, output_global;
    unsigned output_bytes;
};

/* The inputs of a case. They start as zeros. */
struct slab {
    struct rig_shape shape;
    uint32_t arguments[RIG_ARGUMENTS];
    uint32_t *registers; /* [register][CTA][thread] */
    uint8_t *shared;     /* [CTA][byte] */
    uint8_t *global;
    uint32_t *tmem;                            /* [CTA][lane][column] */
    uint32_t shared_offset;                    /* a multiple of 1024, up to shape.shared_room */
    tcemu_tiled_map map;                       /* unused if its rank is 0; its address counts from `global` */
    tcemu_im2col_map im2col;                   /* likewise, in its place */
    uint8_t map_flips[TCEMU_TENSOR_MAP_BYTES]; /* bits to invert once it is encoded */
};

struct rig {
    struct rig_shape (*shape)(size_t form);
    void (*put_body)(struct text *ptx, size_t form);
    void (*prepare)(struct slab *slab, const struct sweep_case *sweep_case, struct random *random);
};

/* What a part with a rig does unless it has a `run` of its own. */
tcemu_status rig_run(const struct rig *rig, struct device *device, struct sweep_case *cases, size_t count);

/* Likewise for `describe`: the place of the output, what was there before, the arguments and the map. */
void rig_describe(const struct rig *rig, struct text *text, const struct sweep_case *sweep_case,
                  size_t output);

/* For all threads of a body: waits for the whole cluster, and orders what came before. */
void rig_put_meeting(struct text *ptx, const struct rig_shape *shape);

/* For the first thread of a CTA: commits its tcgen05 operations to %bar in its group of CTAs. Then comes the
 * label AWAIT, at which the first thread of each does RIG_AWAIT_PHASE. */
void rig_put_commit(struct text *ptx, unsigned cta_group);

/* These append the arguments of a cuTensorMapEncode call. */
void put_tiled_map(struct text *text, const tcemu_tiled_map *map);
void put_im2col_map(struct text *text, const tcemu_im2col_map *map);

/* The inputs of a case, to be given to slab_free. False when out of memory. */
bool slab_create(struct slab *slab, const struct rig *rig, const struct sweep_case *sweep_case);
void slab_free(struct slab *slab);

/* Appends a line with the place of an output, and what was there before. */
void slab_describe_output(struct text *text, const struct slab *slab, size_t output);

/* Fills shared, global and tensor memory with random bytes. */
void slab_fill_memories(struct slab *slab, struct random *random);

static inline uint32_t *slab_lane(const struct slab *slab, unsigned cta, unsigned lane)
{
    return slab->tmem + ((size_t)cta * RIG_LANES + lane) * slab->shape.tmem_columns;
}

/* One register of all the threads. */
static inline uint32_t *slab_register(const struct slab *slab, unsigned index)
{
    return slab->registers + (size_t)index * slab->shape.ctas * slab->shape.threads;
}

/* Defines `form_count` and `put_form_name` for forms that are the rows of a table, each with a `name`. */
#define RIG_TABLE_FUNCTIONS(table)                            \
    static size_t form_count(void)                            \
    {                                                         \
        return ARRAY_SIZE(table);                             \
    }                                                         \
    static void put_form_name(struct text *text, size_t form) \
    {                                                         \
        text_puts(text, (table)[form].name);                  \
    }

/* Defines `nth_form` and `form_count` from a function that goes through the forms: `find(index, &form)`
 * returns how many come before `index`, which is all of them if there is no such form. */
#define RIG_SEARCH_FUNCTIONS(form_type, find)   \
    static form_type nth_form(size_t index)     \
    {                                           \
        form_type form = {0};                   \
        find(index, &form);                     \
        return form;                            \
    }                                           \
    static size_t form_count(void)              \
    {                                           \
        return find(SIZE_MAX, &(form_type){0}); \
    }
