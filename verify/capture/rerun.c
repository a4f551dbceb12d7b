#include "verify/capture/rerun.h"

#include "base/progress.h"

/* The module's variables go this far into the emulator's heap, clear of any address that a capture has. */
#define VARIABLES_OFFSET (UINT64_C(1) << 44)

static tcemu_status configure(tcemu_context *context, const struct capture *capture, const struct cli *cli)
{
    context->sms = capture->sms;
    context->options.keeps_going = progress_tick;
    context->global.used[HEAP_GLOBAL] = VARIABLES_OFFSET;
    tcemu_status status = tcemu_set_option(context, "arch", arch_devices[capture->arch].arch);
    VEC_FOR_EACH (setting, &cli->settings)
        if (status == TCEMU_OK && strcmp(setting->name, "arch") != 0)
            status = tcemu_set_option(context, setting->name, setting->value);
    return status;
}

/* A variable is shown at the GPU's address too, since the program may have passed that on. */
static tcemu_status place_buffer(struct rerun *self, const struct captured_buffer *buffer,
                                 struct rerun_buffer *placed)
{
    tcemu_context *context = self->context;
    uint64_t size = 0;
    placed->own_address = buffer->address;
    if (buffer->variable &&
        tcemu_find_variable(self->kernel->module, buffer->variable, &placed->own_address, &size))
        placed->bytes = tcemu_host_pointer(context, placed->own_address, buffer->size);
    bool is_variable = placed->bytes != NULL;
    if (!is_variable && !(placed->bytes = arena_alloc(&self->arena, buffer->size, 1)))
        return report_out_of_memory(&context->findings);
    if (!tcemu_map(context, buffer->address, placed->bytes, buffer->size) && !is_variable)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "two buffers of the capture overlap");
    tcemu_host_pointer(context, buffer->address, buffer->size); /* so the checker takes it as written */
    return TCEMU_OK;
}

static tcemu_status find_kernel(struct rerun *self)
{
    const struct capture *capture = self->capture;
    struct findings *findings = &self->context->findings;
    tcemu_module *module;
    tcemu_status status =
        tcemu_load_ptx(self->context, capture->origin, capture->ptx, strlen(capture->ptx), &module);
    if (status != TCEMU_OK)
        return status;
    self->kernel = (const struct kernel *)tcemu_find_kernel(module, capture->kernel);
    if (!self->kernel)
        return report(findings, FINDING_NO_PTX, NULL, "%s has no kernel `%s`", capture->origin,
                      capture->kernel);
    if (self->kernel->parameter_bytes != capture->parameter_bytes)
        return report(findings, FINDING_BAD_INPUT, NULL,
                      "in %s, `%s` has %zu bytes of parameters; the capture has %zu", capture->origin,
                      capture->kernel, self->kernel->parameter_bytes, capture->parameter_bytes);
    return TCEMU_OK;
}

tcemu_status rerun_open(struct rerun *self, const struct capture *capture, const struct cli *cli)
{
    *self = (struct rerun){capture, .context = tcemu_create()};
    if (!self->context)
        return report_out_of_memory(cli->findings);
    tcemu_status status = configure(self->context, capture, cli);
    if (status == TCEMU_OK)
        status = find_kernel(self);
    if (status != TCEMU_OK)
        return status;
    const tcemu_kernel *kernel = &self->kernel->info;
    self->arguments = arena_alloc(&self->arena, kernel->parameter_count + 1, sizeof *self->arguments);
    self->buffers = arena_alloc(&self->arena, capture->buffers.count + 1, sizeof *self->buffers);
    if (!self->arguments || !self->buffers)
        return report_out_of_memory(&self->context->findings);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        self->arguments[i] = (void *)(capture->parameters + kernel->parameters[i].offset);
    for (size_t i = 0; i < capture->buffers.count && status == TCEMU_OK; i++)
        status = place_buffer(self, &capture->buffers.items[i], &self->buffers[i]);
    return status;
}

void rerun_close(struct rerun *self)
{
    tcemu_destroy(self->context);
    arena_free(&self->arena);
}

tcemu_status rerun_launch(struct rerun *self)
{
    const struct capture *capture = self->capture;
    for (size_t i = 0; i < capture->buffers.count; i++)
        memcpy(self->buffers[i].bytes, capture->buffers.items[i].bytes[BEFORE],
               capture->buffers.items[i].size);
    tcemu_clear_report(self->context);
    self->context->launch_count = capture->number - 1;
    tcemu_status status = tcemu_launch(self->context, &self->kernel->info, &capture->config, self->arguments);
    progress_end();
    return status == TCEMU_FAULT ? findings_stop_status(&self->context->findings) : status;
}

bool rerun_locate(const struct rerun *self, uint64_t address, size_t *index, uint64_t *offset)
{
    for (*index = 0; *index < self->capture->buffers.count; ++*index) {
        const struct captured_buffer *buffer = &self->capture->buffers.items[*index];
        *offset = MIN(address - buffer->address, address - self->buffers[*index].own_address);
        if (*offset < buffer->size)
            return true;
    }
    return false;
}
