/* The frame of the kernel, and the guards around its statements. */
#include "verify/device/device.h"
#include "verify/replay/emitter.h"

enum { CHUNK = 16, WATCHDOG_SECONDS = 5, MAX_WORK_BYTES = 1 << 30 };

/* The second cluster only waits for the first, and traps if it takes too long. That bounds every wait, also
 * those at barriers that have no timeout of their own. */
static const char watchdog[] = "watchdog:\n"
                               "    or.b32 %%r0, %%cta, %%thread;\n"
                               "    setp.ne.u32 %%p0, %%r0, 0;\n"
                               "    @%%p0 exit;\n"
                               "    mov.u64 %%d0, %%globaltimer;\n"
                               "watch:\n"
                               "    ld.acquire.gpu.global.u32 %%r0, [%%work+%d];\n"
                               "    setp.eq.u32 %%p0, %%r0, %u;\n"
                               "    @%%p0 exit;\n"
                               "    mov.u64 %%d1, %%globaltimer;\n"
                               "    sub.s64 %%d1, %%d1, %%d0;\n"
                               "    setp.lt.s64 %%p0, %%d1, %d000000000;\n"
                               "    @%%p0 bra watch;\n"
                               "    trap;\n"
                               "}\n";

/* Shared addresses are the trace's own, so the window must start where the emulator's does. */
static const char opening[] = "    ld.param.u64 %%work, [work_area];\n"
                              "    mov.u32 %%thread, %%tid.x;\n"
                              "    mov.u32 %%cta, %%cluster_ctarank;\n"
                              "    mov.u32 %%r0, %%clusterid.x;\n"
                              "    setp.ne.u32 %%p0, %%r0, 0;\n"
                              "    @%%p0 bra watchdog;\n"
                              "    mov.u32 %%window, shared_memory;\n"
                              "    and.b32 %%r0, %%window, 0xffffff;\n"
                              "    setp.ne.u32 %%p0, %%r0, %d;\n"
                              "    @%%p0 trap;\n"
                              "    mad.lo.u32 %%r0, %%cta, %u, %%thread;\n"
                              "    mad.wide.u32 %%mine, %%r0, 8, %%work;\n"
                              "    mad.wide.u32 %%image, %%cta, %u, %%work;\n"
                              "    shl.b32 %%cta_bit, 1, %%cta;\n"
                              "    shr.u32 %%r0, %%thread, 5;\n"
                              "    shl.b32 %%warp_bit, 1, %%r0;\n"
                              "    mov.u32 %%lane_bit, %%lanemask_eq;\n"
                              "    shl.b32 %%r4, %%thread, 4;\n";

/* Warps leave for good, as they do in the trace. The last thread of each CTA stays, to keep its shared memory
 * alive until the whole cluster is done, and then saves it. */
static const char closing[] = "    cp.async.wait_all;\n"
                              "    cp.async.bulk.commit_group;\n"
                              "    cp.async.bulk.wait_group 0;\n"
                              "    mad.wide.u32 %%d0, %%cta, 4, %%work;\n"
                              "    atom.acq_rel.gpu.global.add.u32 %%r0, [%%d0+%d], 1;\n"
                              "    setp.ne.u32 %%p0, %%r0, %u;\n"
                              "    @%%p0 exit;\n"
                              "    red.release.gpu.global.add.u32 [%%work+%d], 1;\n"
                              "linger:\n"
                              "    ld.acquire.gpu.global.u32 %%r0, [%%work+%d];\n"
                              "    setp.ne.u32 %%p0, %%r0, %u;\n"
                              "    @%%p0 bra linger;\n"
                              "    mov.u32 %%r4, 0;\n";

static const char copy_loop[] = "%s:\n"
                                "    setp.ge.u32 %%p0, %%r4, %u;\n"
                                "    @%%p0 bra %s_end;\n"
                                "    add.u32 %%r5, %%window, %%r4;\n"
                                "    mad.wide.u32 %%d0, %%r4, 1, %%image;\n"
                                "    ld.%s.v4.b32 {%%r0, %%r1, %%r2, %%r3}, [%s+%d];\n"
                                "    st.%s.v4.b32 [%s+%d], {%%r0, %%r1, %%r2, %%r3};\n"
                                "    add.u32 %%r4, %%r4, %u;\n"
                                "    bra %s;\n"
                                "%s_end:\n";

void emit_line(struct emitter *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_puts(self->ptx, "    ");
    text_vprintf(self->ptx, format, arguments);
    text_puts(self->ptx, "\n");
    va_end(arguments);
}

static void append_bytes(struct text *text, int byte, size_t count)
{
    char block[256];
    memset(block, byte, sizeof block);
    for (size_t done = 0; done < count; done += sizeof block)
        text_append(text, block, MIN(sizeof block, count - done));
}

size_t add_rows(struct translation *translation, size_t count)
{
    size_t offset = translation->work.length;
    append_bytes(&translation->work, POISON_BYTE, count * translation->row_bytes);
    return offset;
}

static void emit_declarations(struct emitter *self)
{
    const struct trace *trace = self->translation->trace;
    put_ptx_header(self->ptx, trace->arch);
    text_printf(self->ptx,
                "\n.extern .shared .align 1024 .b8 shared_memory[];\n\n"
                ".visible .entry " TRANSLATION_KERNEL "(.param .u64 work_area)\n"
                ".maxntid %u, 1, 1\n.explicitcluster\n.reqnctapercluster %u, 1, 1\n{\n",
                trace->cta_threads, trace->cta_count);
    emit_line(self, ".reg .pred %%passed, %%p<%d>;", TEMPORARIES);
    emit_line(self, ".reg .b16 %%h<%d>;", TEMPORARIES);
    emit_line(self, ".reg .b32 %%thread, %%cta, %%window, %%cta_bit, %%warp_bit, %%lane_bit, %%r<%d>;",
              TEMPORARIES);
    emit_line(self, ".reg .b64 %%work, %%mine, %%image, %%d<%d>;", TEMPORARIES);
    VEC_FOR_EACH (array, &trace->arrays)
        emit_line(self, ".reg .b%u %%_%s_<%u>;", type_bits((*array)->type), (*array)->name, (*array)->count);
}

static void emit_opening(struct emitter *self)
{
    const struct trace *trace = self->translation->trace;
    uint32_t bytes = self->translation->shared_bytes;
    text_printf(self->ptx, opening, SHARED_START, trace_warps(trace) * WARP_LANES, bytes);
    text_printf(self->ptx, copy_loop, "load", bytes, "load", "global", "%d0", WORK_SHARED, "shared", "%r5", 0,
                CHUNK * trace->cta_threads, "load", "load");
    VEC_FOR_EACH (item, &trace->arrays) {
        const struct register_array *array = *item;
        for (unsigned i = 0; i < array->count; i++)
            emit_line(self, "mov.b%u %%_%s_%u, -1;", type_bits(array->type), array->name, i);
    }
    emit_line(self, "fence.proxy.async;");
    emit_line(self, "barrier.cluster.arrive;");
    emit_line(self, "barrier.cluster.wait;");
}

static void emit_closing(struct emitter *self)
{
    struct translation *translation = self->translation;
    const struct trace *trace = translation->trace;
    text_puts(self->ptx, "finish:\n");
    translation->final_rows = add_rows(translation, trace->register_count);
    VEC_FOR_EACH (array, &trace->arrays)
        emit_saves(self, *array, 0, (*array)->count,
                   translation->final_rows + (*array)->first * translation->row_bytes);
    text_printf(self->ptx, closing, WORK_THREADS_DONE, trace->cta_threads - 1, WORK_CTAS_DONE, WORK_CTAS_DONE,
                trace->cta_count);
    text_printf(self->ptx, copy_loop, "save", translation->shared_bytes, "save", "shared", "%r5", 0, "global",
                "%d0", WORK_SHARED, CHUNK, "save", "save");
    emit_line(self, "red.release.gpu.global.add.u32 [%%work+%d], 1;", WORK_CTAS_SAVED);
    emit_line(self, "exit;");
    text_printf(self->ptx, watchdog, WORK_CTAS_SAVED, trace->cta_count, WATCHDOG_SECONDS);
}

static void emit_skip_unless(struct emitter *self, const char *bit, const char *mask)
{
    emit_line(self, "and.b32 %%r0, %%%s_bit, %s;", bit, mask);
    emit_line(self, "setp.eq.u32 %%p0, %%r0, 0;");
    emit_line(self, "@%%p0 bra skip%zu;", self->step_number);
}

/* Returns whether some warp's lanes go different ways. */
static bool open_guard(struct emitter *self)
{
    const struct trace *trace = self->translation->trace;
    const struct step *step = self->step;
    bool all_lanes = true, diverges = false;
    if (step->ctas != low_mask(trace->cta_count)) {
        emit_line(self, "mov.b32 %%r1, 0x%x;", step->ctas);
        emit_skip_unless(self, "cta", "%r1");
    }
    if (step->warps != low_mask(trace_warps(trace))) {
        emit_line(self, "mov.b32 %%r1, 0x%x;", step->warps);
        emit_skip_unless(self, "warp", "%r1");
    }
    uint32_t masks[TRACE_MAX_CTAS][MAX_CTA_WARPS];
    memcpy(masks, self->lanes, sizeof masks);
    FOR_EACH_WARP (cta, warp, step) {
        all_lanes &= masks[cta][warp] == ALL_LANES;
        diverges |= masks[cta][warp] != ALL_LANES && masks[cta][warp] != 0;
        self->lanes[cta][warp] = ALL_LANES;
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            self->values[thread_number(trace, cta, warp, lane)] = masks[cta][warp];
    }
    if (!all_lanes) {
        emit_values(self, "%r1", 32);
        emit_skip_unless(self, "lane", "%r1");
    }
    memcpy(self->lanes, masks, sizeof masks);
    return diverges;
}

static void close_guard(struct emitter *self, size_t first_step, bool diverged)
{
    text_printf(self->ptx, "skip%zu:\n", first_step);
    if (diverged)
        emit_line(self, "bar.warp.sync 0xffffffff;");
}

/* Neighbouring statements for the same threads share one guard. */
static void emit_steps(struct emitter *self)
{
    const struct trace *trace = self->translation->trace;
    size_t guarded_from = 0;
    bool diverged = false;
    for (size_t i = 0; i < trace->steps.count; i++) {
        const struct step *step = trace->steps.items[i];
        uint32_t lanes[TRACE_MAX_CTAS][MAX_CTA_WARPS] = {{0}};
        FOR_EACH_WARP (cta, warp, step)
            lanes[cta][warp] = step_lanes(step, &(struct evaluation){.cta = cta, .warp = warp}) &
                               (step->kind == STEP_WRITE ? 1 : ALL_LANES);
        bool same_threads = i > 0 && memcmp(lanes, self->lanes, sizeof lanes) == 0;
        memcpy(self->lanes, lanes, sizeof lanes);
        self->step = step;
        self->step_number = i;
        if (!same_threads) {
            if (i > 0)
                close_guard(self, guarded_from, diverged);
            guarded_from = i;
            diverged = open_guard(self);
        }
        emit_step(self);
        if (self->translation->work.length > MAX_WORK_BYTES)
            return;
    }
    if (trace->steps.count)
        close_guard(self, guarded_from, diverged);
}

tcemu_status translate(const struct replay *start, struct translation *translation, struct findings *findings)
{
    const struct trace *trace = start->trace;
    uint32_t own = (uint32_t)align_up(MAX(trace->shared_end, (uint32_t)SHARED_START) - SHARED_START, CHUNK);
    uint32_t reserved = trace->uses_reserved_shared ? SHARED_START : 0;
    if (own + reserved > arch_devices[trace->arch].max_shared_per_block)
        return report(findings, FINDING_NOT_MODELLED, &(struct place){.file = trace->name},
                      "the trace's own shared memory leaves no room for a copy of the system's first KiB");
    translation->trace = trace;
    translation->shared_bytes = own + reserved;
    translation->row_bytes = sizeof(uint64_t) * thread_number(trace, trace->cta_count, 0, 0);
    translation->step_rows = calloc(trace->steps.count + 1, sizeof(size_t));
    struct emitter emitter = {
        .translation = translation, .ptx = &translation->ptx, .values = calloc(1, translation->row_bytes)};
    bool ready = translation->step_rows && emitter.values;
    if (ready) {
        append_bytes(&translation->work, 0, WORK_SHARED);
        for (unsigned rank = 0; rank < trace->cta_count; rank++) {
            const char *shared = (const char *)start->cluster->ctas[rank].shared;
            text_append(&translation->work, shared + SHARED_START, own);
            append_bytes(&translation->work, POISON_BYTE, reserved);
        }
        emit_declarations(&emitter);
        emit_opening(&emitter);
        emit_steps(&emitter);
        emit_closing(&emitter);
    }
    free(emitter.values);
    if (!ready || translation->ptx.failed || translation->work.failed ||
        translation->relocation->out_of_memory || translation->turns->out_of_memory)
        return report_out_of_memory(findings);
    if (translation->work.length > MAX_WORK_BYTES)
        return report(findings, FINDING_NOT_MODELLED, NULL,
                      "%s is too long for the GPU: its operands exceed 1 GiB", trace->name);
    return TCEMU_OK;
}

void translation_free(struct translation *translation)
{
    text_free(&translation->ptx);
    text_free(&translation->work);
    free(translation->step_rows);
    translation->step_rows = NULL;
}

/* TMEM addresses are the trace's own too. So each CTA needs an SM's TMEM to itself, and gets it by taking
 * more than half of the shared memory. */
tcemu_launch_config translation_config(const struct translation *translation)
{
    const struct trace *trace = translation->trace;
    size_t least = trace_first_step(trace, OP_TMEM_ALLOC) ? arch_devices[trace->arch].shared_per_sm / 2 : 0;
    return (tcemu_launch_config){.grid = {2 * trace->cta_count, 1, 1},
                                 .block = {trace->cta_threads, 1, 1},
                                 .cluster = {trace->cta_count, 1, 1},
                                 .dynamic_shared_bytes = MAX(translation->shared_bytes, least)};
}

void translation_read_registers(const struct translation *translation, size_t rows, const struct site *site,
                                uint8_t *bytes)
{
    unsigned size = type_bytes(site->array->type);
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        size_t thread = thread_number(translation->trace, site->cta, site->warp, lane);
        for (unsigned i = 0; i < site->count; i++, bytes += size)
            memcpy(bytes,
                   translation->work.data + rows + i * translation->row_bytes + thread * sizeof(uint64_t),
                   size);
    }
}
