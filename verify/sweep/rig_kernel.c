#include "verify/sweep/rig_kernel.h"

enum { SLAB_ALIGNMENT = 256 };

static struct span take_span(size_t *end, size_t size)
{
    struct span span = {align_up(*end, SLAB_ALIGNMENT), size};
    *end = align_up(span.offset + size, SLAB_ALIGNMENT);
    return span;
}

struct slab_layout slab_layout_of(const struct rig_shape *shape)
{
    struct slab_layout layout = {.size = sizeof(struct header)};
    layout.registers = take_span(&layout.size, shape->registers * register_pitch(shape));
    layout.shared = take_span(&layout.size, (size_t)shape->ctas * shape->shared_bytes);
    layout.global = take_span(&layout.size, shape->global_bytes);
    layout.tmem = take_span(&layout.size, sizeof(uint32_t) * shape->ctas * RIG_LANES * shape->tmem_columns);
    return layout;
}

static void put_setup(struct text *ptx, const struct rig_shape *shape)
{
    struct slab_layout layout = slab_layout_of(shape);
    text_printf(ptx, ".reg .b32 %%a<%d>, %%r<%u>;\n", RIG_ARGUMENTS, MAX(shape->registers, 1));
    text_puts(ptx, ".reg .pred %first, %p<4>;\n"
                   ".reg .b16 %h<16>;\n"
                   ".reg .b32 %t<8>, %thread, %rank, %shared, %bar;\n"
                   ".reg .b64 %w<8>, %map, %global, %registers, %image;\n"
                   "mov.u32 %thread, %tid.x;\n"
                   "mov.u32 %rank, %cluster_ctarank;\n"
                   "setp.eq.u32 %first, %thread, 0;\n"
                   "ld.param.u64 %map, [slabs];\n"
                   "mov.u32 %t0, %clusterid.x;\n");
    text_printf(ptx, "mad.wide.u32 %%map, %%t0, %zu, %%map;\n", layout.size);
    text_printf(ptx, "add.u64 %%global, %%map, %zu;\n", layout.global.offset);
    text_printf(ptx, "mad.lo.u32 %%t0, %%rank, %u, %%thread;\n", shape->threads);
    text_puts(ptx, "mad.wide.u32 %registers, %t0, 4, %map;\n");
    text_printf(ptx, "mad.wide.u32 %%image, %%rank, %u, %%map;\n", shape->shared_bytes);
    for (unsigned i = 0; i < RIG_ARGUMENTS; i += 4)
        text_printf(ptx, "ld.global.v4.u32 {%%a%u, %%a%u, %%a%u, %%a%u}, [%%map+%zu];\n", i, i + 1, i + 2,
                    i + 3, offsetof(struct header, arguments) + sizeof(uint32_t) * i);
    text_printf(ptx, "ld.global.u32 %%t0, [%%map+%zu];\n", offsetof(struct header, shared_offset));
    text_printf(ptx, "mov.u32 %%bar, memory;\nadd.u32 %%shared, %%bar, %d;\n", BARRIER_ROOM);
    text_puts(ptx, "add.u32 %shared, %shared, %t0;\n"
                   "@%first mbarrier.init.shared::cta.b64 [%bar], 1;\n");
}

static void put_shared_copy(struct text *ptx, const struct rig_shape *shape, bool load)
{
    const char *label = load ? "LOAD" : "STORE", *values = "{%t4, %t5, %t6, %t7}";
    size_t offset = slab_layout_of(shape).shared.offset;
    text_printf(ptx, "shl.b32 %%t0, %%thread, 4;\n%s:\n", label);
    text_printf(ptx, "setp.ge.u32 %%p0, %%t0, %u;\n@%%p0 bra %s_END;\n", shape->shared_bytes, label);
    text_puts(ptx, "add.u32 %t1, %shared, %t0;\ncvt.u64.u32 %w0, %t0;\nadd.u64 %w0, %w0, %image;\n");
    if (load)
        text_printf(ptx, "ld.global.v4.u32 %s, [%%w0+%zu];\nst.shared.v4.u32 [%%t1], %s;\n", values, offset,
                    values);
    else
        text_printf(ptx, "ld.shared.v4.u32 %s, [%%t1];\nst.global.v4.u32 [%%w0+%zu], %s;\n", values, offset,
                    values);
    text_printf(ptx, "add.u32 %%t0, %%t0, %u;\nbra %s;\n%s_END:\n", 16 * shape->threads, label, label);
}

void rig_put_meeting(struct text *ptx, const struct rig_shape *shape)
{
    text_puts(ptx, shape->cta_group ? "tcgen05.fence::before_thread_sync;\n" : "");
    text_puts(ptx,
              shape->ctas > 1 ? "barrier.cluster.arrive;\nbarrier.cluster.wait;\n" : "barrier.sync 0;\n");
    /* Aligned instructions follow, for which the lanes must have come together. */
    text_puts(ptx, shape->cta_group ? "bar.warp.sync -1;\ntcgen05.fence::after_thread_sync;\n" : "");
}

void rig_put_commit(struct text *ptx, unsigned cta_group)
{
    text_puts(
        ptx, cta_group == 1
                 ? "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%bar];\n"
                 : "mov.b16 %h0, 3;\n"
                   "tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 "
                   "[%bar], %h0;\n");
    text_puts(ptx, "AWAIT:\n" RIG_AWAIT_PHASE "tcgen05.fence::after_thread_sync;\n");
}

static unsigned allocated_columns(const struct rig_shape *shape)
{
    unsigned columns = 32;
    while (columns < shape->tmem_columns)
        columns *= 2;
    return columns;
}

/* The first meeting makes sure that the peer has started. */
static void put_allocation(struct text *ptx, const struct rig_shape *shape)
{
    text_puts(ptx, ".reg .pred %warp0;\n.reg .b32 %tmem, %quarter;\nsetp.lt.u32 %warp0, %thread, 32;\n");
    rig_put_meeting(ptx, shape);
    text_printf(ptx, "@%%warp0 tcgen05.alloc.cta_group::%u.sync.aligned.shared::cta.b32 [%%bar+8], %u;\n",
                shape->cta_group, allocated_columns(shape));
    text_printf(ptx, "@%%warp0 tcgen05.relinquish_alloc_permit.cta_group::%u.sync.aligned;\n",
                shape->cta_group);
    rig_put_meeting(ptx, shape);
    text_puts(ptx, "ld.shared.u32 %tmem, [%bar+8];\n"
                   "and.b32 %t0, %thread, 96;\nmad.lo.u32 %quarter, %t0, 65536, %tmem;\n");
}

/* Each thread moves its own lane. */
static void put_tmem_copy(struct text *ptx, const struct rig_shape *shape, bool load)
{
    const char *label = load ? "LOAD_TMEM" : "STORE_TMEM", *values = "{%t4, %t5, %t6, %t7}";
    text_printf(ptx, "mad.lo.u32 %%t0, %%rank, %d, %%thread;\n", RIG_LANES);
    text_printf(ptx, "mad.wide.u32 %%w0, %%t0, %u, %%map;\n", 4 * shape->tmem_columns);
    text_printf(ptx, "add.u64 %%w0, %%w0, %zu;\n", slab_layout_of(shape).tmem.offset);
    text_printf(ptx, "mov.u32 %%t0, 0;\n%s:\nadd.u32 %%t1, %%quarter, %%t0;\n", label);
    if (load)
        text_printf(ptx,
                    "ld.global.v4.u32 %s, [%%w0];\ntcgen05.st.sync.aligned.32x32b.x4.b32 [%%t1], %s;\n"
                    "tcgen05.wait::st.sync.aligned;\n",
                    values, values);
    else
        text_printf(ptx,
                    "tcgen05.ld.sync.aligned.32x32b.x4.b32 %s, [%%t1];\ntcgen05.wait::ld.sync.aligned;\n"
                    "st.global.v4.u32 [%%w0], %s;\n",
                    values, values);
    text_puts(ptx, "add.u64 %w0, %w0, 16;\nadd.u32 %t0, %t0, 4;\n");
    text_printf(ptx, "setp.lt.u32 %%p0, %%t0, %u;\n@%%p0 bra.uni %s;\n", shape->tmem_columns, label);
}

void rig_put_kernel(struct text *ptx, const struct rig *rig, size_t form)
{
    struct rig_shape shape = rig->shape(form);
    size_t registers = slab_layout_of(&shape).registers.offset, pitch = register_pitch(&shape);
    text_printf(ptx, ".visible .entry form%zu(.param .u64 slabs) .maxntid %u\n{\n", form, shape.threads);
    put_setup(ptx, &shape);
    if (shape.tmem_columns) {
        put_allocation(ptx, &shape);
        put_tmem_copy(ptx, &shape, true);
    }
    put_shared_copy(ptx, &shape, true);
    for (unsigned i = 0; i < shape.registers; i++)
        text_printf(ptx, "ld.global.u32 %%r%u, [%%registers+%zu];\n", i, registers + i * pitch);
    text_puts(ptx, "fence.proxy.async;\n");
    rig_put_meeting(ptx, &shape);
    text_puts(ptx, "\n");
    rig->put_body(ptx, form);
    text_puts(ptx, "\nDONE:\n");
    rig_put_meeting(ptx, &shape);
    if (shape.tmem_columns) {
        put_tmem_copy(ptx, &shape, false);
        rig_put_meeting(ptx, &shape);
        text_printf(ptx, "@%%warp0 tcgen05.dealloc.cta_group::%u.sync.aligned.b32 %%tmem, %u;\n",
                    shape.cta_group, allocated_columns(&shape));
    }
    for (unsigned i = 0; i < shape.output_registers; i++)
        text_printf(ptx, "st.global.u32 [%%registers+%zu], %%r%u;\n", registers + i * pitch, i);
    if (shape.output_shared)
        put_shared_copy(ptx, &shape, false);
    text_puts(ptx, "ret;\n}\n");
}
