/* The text is parsed a second time with its global buffers at the device's addresses, which moves every
 * operand and tensor map that names them. */
#include "verify/replay/compare.h"

#include "desc/mbarrier_word.h"

enum { DEVICE_ALIGNMENT = 256, SCRATCH_HALF = WARP_LANES * sizeof(uint64_t) * TRACE_MAX_REGISTERS };

static const struct run_options in_file_order = {.max_steps = UINT64_MAX};

static tcemu_status check_portable(const struct trace *trace, struct findings *findings)
{
    const struct step *cancel = trace_first_step(trace, OP_TRY_CANCEL);
    if (trace->uses_reserved_shared)
        return report(findings, FINDING_NOT_MODELLED, &(struct place){.file = trace->name},
                      "a trace that uses the system's first KiB of shared memory cannot run on the GPU");
    if (cancel)
        return report(findings, FINDING_NOT_MODELLED, &cancel->place,
                      "a trace with try_cancel cannot run on the GPU, which would give its own answers");
    return TCEMU_OK;
}

tcemu_status comparison_rehearse(struct comparison *self, const struct run_options *options)
{
    tcemu_status status = trace_parse(&self->source, self->findings, &self->written);
    if (status == TCEMU_OK)
        status = check_portable(self->written, self->findings);
    if (status == TCEMU_OK)
        status = replay_create(self->written, self->findings, &self->rehearsal);
    if (status != TCEMU_OK)
        return status;
    status = replay_run(self->rehearsal, options, self->findings);
    if (!self->rehearsal->finished)
        report_note(self->findings, NULL,
                    "a trace that does not run to its end in the emulator is not sent to the GPU");
    return self->rehearsal->finished && status == TCEMU_FAULT ? TCEMU_OK : status;
}

/* Buffers keep their alignment. */
static tcemu_status move_to_device(struct comparison *self, struct device *device)
{
    uint64_t *addresses = calloc(self->written->buffers.count + 1, sizeof *addresses), *next = addresses;
    if (!addresses)
        return report_out_of_memory(self->findings);
    VEC_FOR_EACH (item, &self->written->buffers) {
        uint64_t skew = (*item)->address % DEVICE_ALIGNMENT;
        if ((*item)->is_allocation)
            *next++ = device_alloc(device, skew + (*item)->size) + skew;
    }
    struct trace_source source = self->source;
    source.addresses = addresses;
    tcemu_status status =
        device->status == TCEMU_OK ? trace_parse(&source, self->findings, &self->moved) : device->status;
    free(addresses);
    return status;
}

/* A replay that takes no notice of expect lines: the rehearsal has reported those. */
static tcemu_status replay_moved(struct comparison *self)
{
    struct findings findings = {0};
    replay_run(self->end, &in_file_order, &findings);
    tcemu_status status = TCEMU_OK;
    if (!self->end->finished) {
        const tcemu_location *where = &findings_get(&findings, findings_count(&findings) - 1)->where;
        struct place place = {
            .file = where->file, .line_start = where->text, .line = where->line, .column = where->column};
        status =
            report(self->findings, FINDING_NOT_MODELLED, &place,
                   "this uses a global address that is a plain number, so it cannot be moved to the GPU");
        report_help(self->findings, "write global addresses with the names of their buffers");
    }
    findings_free(&findings);
    return status;
}

static tcemu_status launch(struct comparison *self, struct device *device)
{
    struct translation *translation = &self->translation;
    const struct trace *trace = self->moved;
    VEC_FOR_EACH (item, &trace->buffers)
        if ((*item)->is_allocation)
            device_write(device, (*item)->address, replay_buffer(self->start, *item, 0), (*item)->size);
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
        device_read(device, self->global[i], buffer->address, buffer->size);
    }
    return device->status;
}

const uint8_t *device_buffer(const struct comparison *self, size_t index, unsigned cta)
{
    const struct buffer *buffer = self->moved->buffers.items[index];
    return buffer->space == SPACE_GLOBAL ? self->global[index]
                                         : translation_shared(&self->translation, cta, buffer->address);
}

void device_registers(const struct comparison *self, const struct site *site, uint8_t *bytes)
{
    const struct translation *translation = &self->translation;
    size_t first = site->array->first + site->first;
    translation_read_registers(translation, translation->final_rows + first * translation->row_bytes, site,
                               bytes);
}

/* Only the first difference is reported: the rest usually follow from it. */
static void compare(struct comparison *self, const struct site *site, const uint8_t *emulated,
                    const uint8_t *real, uint64_t size, const struct place *place)
{
    if (memcmp(emulated, real, size) == 0 || self->differences++ > 0)
        return;
    site_compare(site, emulated, real, size, "the GPU has", self->findings, place);
    report_help(self->findings,
                "look for a missing wait or fence, which the emulator's order hides; if there is "
                "none, this is a bug in tcemu");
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
            &self->moved->steps.items[step_number]->place);
    self->register_bytes += site_register_bytes(site);
}

static void compare_registers(struct comparison *self, const struct place *place)
{
    const struct trace *trace = self->moved;
    uint8_t *emulated = self->scratch, *real = emulated + SCRATCH_HALF;
    VEC_FOR_EACH (array, &trace->arrays) {
        struct site site = {trace, .array = *array, .count = (*array)->count};
        for (site.cta = 0; site.cta < trace->cta_count; site.cta++) {
            for (site.warp = 0; site.warp < trace_warps(trace); site.warp++) {
                replay_read_registers(self->end, &site, emulated);
                device_registers(self, &site, real);
                compare(self, &site, emulated, real, site_register_bytes(&site), place);
                self->register_bytes += site_register_bytes(&site);
            }
        }
    }
}

/* The bits of an mbarrier are the hardware's own business. */
static void hide_mbarriers(struct comparison *self)
{
    VEC_FOR_EACH (item, &self->moved->steps) {
        const struct step *step = *item;
        if (step->kind != STEP_OP || step->op.kind != OP_MBARRIER_INIT)
            continue;
        FOR_EACH_WARP (cta, warp, step) {
            struct evaluation thread = {.cta = cta, .warp = warp};
            FOR_EACH_LANE (lane, step_lanes(step, &thread)) {
                thread.lane = lane;
                uint32_t offset =
                    shared_offset((uint32_t)expr_evaluate(step->arguments[0].items[0], &thread));
                if (offset < SHARED_START || offset + MBARRIER_BYTES > self->moved->shared_end)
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
    struct site site = {self->moved, cta, .buffer = buffer};
    compare(self, &site, replay_buffer(self->end, buffer, cta), real, buffer->size, place);
}

static void compare_memory(struct comparison *self, const struct place *place)
{
    const struct trace *trace = self->moved;
    uint64_t size = MAX(trace->shared_end, (uint32_t)SHARED_START) - SHARED_START;
    struct buffer all_shared = {
        "shared",  .space = SPACE_SHARED,        .size = SHARED_START + size, .type = TYPE_B8,
        .rank = 1, .dims = {SHARED_START + size}};
    hide_mbarriers(self);
    for (unsigned cta = 0; cta < trace->cta_count; cta++) {
        unsigned before = self->differences;
        for (size_t i = 0; i < trace->buffers.count; i++)
            if (trace->buffers.items[i]->space != SPACE_GLOBAL)
                compare_buffer(self, trace->buffers.items[i], cta, device_buffer(self, i, cta), place);
        if (self->differences == before)
            compare(self, &(struct site){trace, cta, &all_shared, .offset = SHARED_START},
                    self->end->cluster->ctas[cta].shared + SHARED_START,
                    translation_shared(&self->translation, cta, SHARED_START), size, place);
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
    tcemu_status status = move_to_device(self, device);
    if (status == TCEMU_OK)
        status = replay_create(self->moved, self->findings, &self->start);
    if (status == TCEMU_OK)
        status = replay_create(self->moved, self->findings, &self->end);
    if (status == TCEMU_OK)
        status = replay_moved(self);
    if (status == TCEMU_OK)
        status = translate(self->start, &self->translation, self->findings);
    return status == TCEMU_OK ? launch(self, device) : status;
}

tcemu_status comparison_judge(struct comparison *self)
{
    replay_destroy(self->end);
    tcemu_status status = replay_create(self->moved, self->findings, &self->end);
    self->scratch = malloc(2 * (size_t)SCRATCH_HALF);
    if (status != TCEMU_OK || !self->scratch)
        return status != TCEMU_OK ? status : report_out_of_memory(self->findings);
    self->end->on_registers = compare_at_expect;
    self->end->user = self;
    replay_moved(self);
    struct place whole_file = {.file = self->moved->name};
    compare_registers(self, &whole_file);
    compare_memory(self, &whole_file);
    return self->differences ? TCEMU_FAULT : TCEMU_OK;
}

void comparison_free(struct comparison *self)
{
    for (size_t i = 0; self->global && i < self->moved->buffers.count; i++)
        free(self->global[i]);
    free(self->global);
    free(self->scratch);
    translation_free(&self->translation);
    replay_destroy(self->rehearsal);
    replay_destroy(self->start);
    replay_destroy(self->end);
    trace_free(self->written);
    trace_free(self->moved);
}
