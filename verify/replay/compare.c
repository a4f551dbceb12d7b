#include "verify/replay/compare.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/progress.h"
#include "desc/mbarrier_word.h"

enum { DEVICE_ALIGNMENT = 256, SCRATCH_HALF = WARP_LANES * sizeof(uint64_t) * TRACE_MAX_REGISTERS };

const struct run_options in_file_order = {.max_steps = UINT64_MAX, .keeps_going = progress_tick};

tcemu_status comparison_rehearse(struct comparison *self, const struct run_options *options)
{
    tcemu_status status = trace_parse(&self->source, self->findings, &self->trace);
    for (size_t i = 0; status == TCEMU_OK && i < self->omitted_count; i++)
        self->trace->steps.items[self->omitted[i].step]->kind = STEP_WOULD_COPY; /* which does nothing */
    if (status == TCEMU_OK)
        status = replay_create(self->trace, self->findings, &self->start);
    if (status == TCEMU_OK)
        status = replay_create(self->trace, self->findings, &self->rehearsal);
    if (status != TCEMU_OK)
        return status;
    relocation_watch(&self->relocation, self->rehearsal);
    turns_watch(&self->turns, self->rehearsal);
    status = self->verdict = replay_run(self->rehearsal, options, self->findings);
    progress_end();
    if (interrupt_is_caught())
        return interrupt_report(self->findings);
    if (!self->rehearsal->finished)
        report_note(self->findings, NULL,
                    "a trace that does not run to its end in the emulator is not sent to the GPU");
    return self->rehearsal->finished && status == TCEMU_FAULT ? TCEMU_OK : status;
}

tcemu_status comparison_put_ptx(const struct comparison *self, struct text *ptx)
{
    struct translation translation = {&self->relocation, &self->turns, .probes_mmas = self->each_mma};
    tcemu_status status = translate(self->start, &translation, self->findings);
    text_append(ptx, text_string(&translation.ptx), translation.ptx.length);
    translation_free(&translation);
    return ptx->failed ? report_out_of_memory(self->findings) : status;
}

/* Buffers keep their alignment. */
static tcemu_status move_to_device(struct comparison *self, struct device *device)
{
    const struct trace *trace = self->trace;
    struct relocation *relocation = &self->relocation;
    relocation->addresses = calloc(trace->buffers.count + 1, sizeof *relocation->addresses);
    if (!relocation->addresses)
        return report_out_of_memory(self->findings);
    for (size_t i = 0; i < trace->buffers.count; i++) {
        const struct buffer *buffer = trace->buffers.items[i];
        if (!buffer->is_allocation)
            continue;
        uint64_t skew = buffer->address % DEVICE_ALIGNMENT;
        relocation->addresses[i] = device_alloc(device, skew + buffer->size) + skew;
        device_write(device, relocation->addresses[i], replay_buffer(self->start, buffer, 0), buffer->size);
    }
    struct text substitutes = {0};
    relocation_put_substitutes(relocation, &substitutes);
    relocation->out_of_memory |= substitutes.failed;
    relocation->substitutes_address = device_upload(device, substitutes.data, substitutes.length);
    text_free(&substitutes);
    return device->status;
}

static tcemu_status launch(struct comparison *self, struct device *device)
{
    struct translation *translation = &self->translation;
    const struct trace *trace = self->trace;
    uint64_t work = device_upload(device, translation->work.data, translation->work.length);
    struct device_module *module =
        device_load_ptx(device, "the trace's kernel", text_string(&translation->ptx));
    tcemu_launch_config config = translation_config(translation);
    bool was_ready = device->status == TCEMU_OK;
    if (device_launch(device, module, TRANSLATION_KERNEL, &config, (void *[]){&work}) != TCEMU_OK &&
        was_ready)
        report_note(self->findings, NULL,
                    "a trap means that the trace hung there: it relies on the order of the "
                    "file where no barrier enforces it");
    device_read(device, translation->work.data, work, translation->work.length);
    self->global = calloc(trace->buffers.count + 1, sizeof *self->global);
    for (size_t i = 0; i < trace->buffers.count && device->status == TCEMU_OK; i++) {
        const struct buffer *buffer = trace->buffers.items[i];
        if (!buffer->is_allocation)
            continue;
        if (!self->global || !(self->global[i] = malloc(buffer->size)))
            return report_out_of_memory(self->findings);
        device_read(device, self->global[i], self->relocation.addresses[i], buffer->size);
    }
    return device->status;
}

const uint8_t *comparison_real_buffer(const struct comparison *self, size_t index, unsigned cta)
{
    const struct buffer *buffer = self->trace->buffers.items[index];
    return buffer->space == SPACE_GLOBAL ? self->global[index]
                                         : translation_shared(&self->translation, cta, buffer->address);
}

void comparison_real_registers(const struct comparison *self, const struct site *site, uint8_t *bytes)
{
    const struct translation *translation = &self->translation;
    size_t first = site->array->first + site->first;
    translation_read_registers(translation, translation->final_rows + first * translation->row_bytes, site,
                               bytes);
}

static void advise(struct findings *findings)
{
    report_help(findings, "look for a missing wait or fence, which the emulator's order hides; if there is "
                          "none, this is a bug in tcemu");
}

/* Only the first difference is reported: the rest usually follow from it. */
static void compare(struct comparison *self, const struct site *site, const uint8_t *emulated,
                    const uint8_t *real, uint64_t size, const struct place *place)
{
    if (memcmp(emulated, real, size) == 0 || self->differences++ > 0)
        return;
    site_compare(site, emulated, real, size, "the GPU has", self->findings, place);
    advise(self->findings);
}

static void count_k_steps(struct observer *observer, const struct warp *warp, const struct op *op)
{
    k_counter_see(&((struct comparison *)observer)->k_counter, warp, op);
}

static uint32_t digest_of(const struct wgmma_op *mma, unsigned lane)
{
    uint32_t digest = 0;
    for (unsigned i = 0; i < wgmma_d_registers(&mma->form); i++)
        digest = digest_add(digest, (uint32_t)mma->d[i]->lane[lane]);
    return digest;
}

void report_first_mma(struct findings *findings, const struct place *place, struct k_position position)
{
    report(findings, FINDING_MISMATCH, place,
           "the GPU's accumulator first differs after MMA %u of K step %" PRIu64, position.mma,
           position.step);
    advise(findings);
}

static size_t step_number_of(const struct trace *trace, const struct op *op)
{
    size_t number = 0;
    while (&trace->steps.items[number]->place != op->place)
        number++;
    return number;
}

static void compare_mma(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct comparison *self = (struct comparison *)observer;
    if (op->kind == OP_TCGEN05_MMA && op->tcgen05.accumulate &&
        !VEC_PUSH(&self->additions, (struct addition){step_number_of(self->trace, op),
                                                      k_position_of(&self->k_counter, warp, op)}))
        report_out_of_memory(self->findings);
    if (op->kind != OP_WGMMA)
        return;
    self->mmas += warp->index == mma_issuer(warp, op);
    const size_t step_number = step_number_of(self->trace, op);
    uint32_t real[WARP_LANES];
    const struct site site = {self->trace, warp->cta->rank,
                              .array = &(struct register_array){.type = TYPE_B32}, .warp = warp->index,
                              .count = 1};
    translation_read_registers(&self->translation, self->translation.step_rows[step_number], &site,
                               (uint8_t *)real);
    unsigned lane = 0;
    while (lane < WARP_LANES && digest_of(&op->wgmma, lane) == real[lane])
        lane++;
    if (lane == WARP_LANES || self->differences++ > 0)
        return;
    report_first_mma(self->findings, op->place, k_position_of(&self->k_counter, warp, op));
    report_note(self->findings, NULL, "in CTA %u, warp %u, lane %u", site.cta, site.warp, lane);
}

static void compare_at_expect(void *user, size_t step_number, const struct site *site,
                              const uint8_t *emulated)
{
    struct comparison *self = user;
    uint8_t *real = self->scratch;
    /* A thread that has exited no longer saves its registers; they are compared at the end. */
    if (self->end->cluster->ctas[site->cta].warps[site->warp].alive !=
        self->start->cluster->ctas[site->cta].warps[site->warp].alive)
        return;
    translation_read_registers(&self->translation, self->translation.step_rows[step_number], site, real);
    compare(self, site, emulated, real, site_register_bytes(site),
            &self->trace->steps.items[step_number]->place);
    self->register_bytes += site_register_bytes(site);
}

static void compare_registers(struct comparison *self, const struct place *place)
{
    const struct trace *trace = self->trace;
    uint8_t *emulated = self->scratch, *real = emulated + SCRATCH_HALF;
    VEC_FOR_EACH (array, &trace->arrays) {
        struct site site = {trace, .array = *array, .count = (*array)->count};
        for (site.cta = 0; site.cta < trace->cta_count; site.cta++) {
            for (site.warp = 0; site.warp < trace_warps(trace); site.warp++) {
                replay_read_registers(self->end, &site, emulated);
                comparison_real_registers(self, &site, real);
                compare(self, &site, emulated, real, site_register_bytes(&site), place);
                self->register_bytes += site_register_bytes(&site);
            }
        }
    }
}

/* The bits of an mbarrier are the hardware's own business. */
static void hide_mbarriers(struct comparison *self)
{
    VEC_FOR_EACH (item, &self->trace->steps) {
        const struct step *step = *item;
        if (step->kind != STEP_OP || step->op.kind != OP_MBARRIER_INIT)
            continue;
        FOR_EACH_WARP (cta, warp, step) {
            struct evaluation thread = {.cta = cta, .warp = warp};
            FOR_EACH_LANE (lane, step_lanes(step, &thread)) {
                thread.lane = lane;
                uint32_t offset =
                    shared_offset((uint32_t)expr_evaluate(step->arguments[0].items[0], &thread));
                if (!owns_shared(&self->end->shape, offset, MBARRIER_BYTES))
                    continue;
                memset(self->end->cluster->ctas[cta].shared + offset, POISON_BYTE, MBARRIER_BYTES);
                memset(translation_shared(&self->translation, cta, offset), POISON_BYTE, MBARRIER_BYTES);
            }
        }
    }
}

static void compare_buffer(struct comparison *self, const struct buffer *buffer, unsigned cta,
                           const uint8_t *real, const struct place *place)
{
    struct site site = {self->trace, cta, .buffer = buffer};
    compare(self, &site, replay_buffer(self->end, buffer, cta), real, buffer->size, place);
}

static void compare_memory(struct comparison *self, const struct place *place)
{
    const struct trace *trace = self->trace;
    uint64_t size = MAX(trace->shared_end, (uint32_t)SHARED_START) - SHARED_START;
    struct buffer all_shared = {
        "shared",  .space = SPACE_SHARED,        .size = SHARED_START + size, .type = TYPE_B8,
        .rank = 1, .dims = {SHARED_START + size}};
    hide_mbarriers(self);
    for (unsigned cta = 0; cta < trace->cta_count; cta++) {
        unsigned before = self->differences;
        for (size_t i = 0; i < trace->buffers.count; i++)
            if (trace->buffers.items[i]->space != SPACE_GLOBAL)
                compare_buffer(self, trace->buffers.items[i], cta, comparison_real_buffer(self, i, cta),
                               place);
        if (self->differences == before)
            compare(self, &(struct site){trace, cta, &all_shared, .offset = SHARED_START},
                    self->end->cluster->ctas[cta].shared + SHARED_START,
                    translation_shared(&self->translation, cta, SHARED_START), size, place);
        if (trace->uses_reserved_shared)
            compare(self, &(struct site){trace, cta, .buffer = &all_shared},
                    self->end->cluster->ctas[cta].shared, translation_shared(&self->translation, cta, 0),
                    SHARED_START, place);
        self->shared_bytes += size;
    }
    for (size_t i = 0; i < trace->buffers.count; i++) {
        if (trace->buffers.items[i]->is_allocation) {
            compare_buffer(self, trace->buffers.items[i], 0, self->global[i], place);
            self->global_bytes += trace->buffers.items[i]->size;
        }
    }
}

tcemu_status comparison_launch(struct comparison *self, struct device *device)
{
    self->translation = (struct translation){&self->relocation, &self->turns, .probes_mmas = self->each_mma};
    tcemu_status status = move_to_device(self, device);
    if (status == TCEMU_OK)
        status = translate(self->start, &self->translation, self->findings);
    return status == TCEMU_OK ? launch(self, device) : status;
}

tcemu_status comparison_judge(struct comparison *self)
{
    tcemu_status status = replay_create(self->trace, self->findings, &self->end);
    self->scratch = malloc(2 * (size_t)SCRATCH_HALF);
    if (status != TCEMU_OK || !self->scratch)
        return status != TCEMU_OK ? status : report_out_of_memory(self->findings);
    self->end->on_registers = compare_at_expect;
    self->end->user = self;
    self->observer = (struct observer){.issue = count_k_steps, .complete = compare_mma};
    self->end->cluster->observers = self->each_mma ? &self->observer : NULL;
    struct findings known = {0}; /* the rehearsal has reported the expect lines */
    replay_run(self->end, &in_file_order, &known);
    progress_end();
    findings_free(&known);
    if (interrupt_is_caught())
        return interrupt_report(self->findings);
    struct place whole_file = {.file = self->trace->name};
    compare_registers(self, &whole_file);
    compare_memory(self, &whole_file);
    return self->differences ? TCEMU_FAULT : TCEMU_OK;
}

void comparison_free(struct comparison *self)
{
    for (size_t i = 0; self->global && i < self->trace->buffers.count; i++)
        free(self->global[i]);
    free(self->global);
    free(self->scratch);
    VEC_FREE(&self->additions);
    translation_free(&self->translation);
    replay_destroy(self->rehearsal);
    replay_destroy(self->start);
    replay_destroy(self->end);
    relocation_free(&self->relocation);
    turns_free(&self->turns);
    trace_free(self->trace);
}
