#include "verify/sweep/sweep.h"

#include "verify/sweep/rig.h"

bool sweep_on_sm90a(enum arch arch, size_t form)
{
    (void)form;
    return arch == ARCH_SM90A;
}

bool sweep_on_sm100a(enum arch arch, size_t form)
{
    (void)form;
    return arch == ARCH_SM100A;
}

bool sweep_has_form(const struct sweep_part *part, enum arch arch, size_t form)
{
    return !part->has_form || part->has_form(arch, form);
}

bool sweep_is_risky(const struct sweep_part *part, size_t form)
{
    return part->is_risky && part->is_risky(form);
}

tcemu_status sweep_run(const struct sweep_part *part, struct device *device, struct sweep_case *cases,
                       size_t count)
{
    return part->run ? part->run(device, cases, count) : rig_run(part->rig, device, cases, count);
}

void sweep_describe(const struct sweep_part *part, struct text *text, const struct sweep_case *sweep_case,
                    size_t output)
{
    if (part->describe)
        part->describe(text, sweep_case, output);
    else
        rig_describe(part->rig, text, sweep_case, output);
}

bool sweep_has_part(const struct sweep_part *part, enum arch arch)
{
    for (size_t form = 0, count = part->form_count(); form < count; form++)
        if (sweep_has_form(part, arch, form))
            return true;
    return false;
}

tcemu_status sweep_read_outputs(struct device *device, struct sweep_case *sweep_case, uint64_t from,
                                size_t count, unsigned output_bytes)
{
    size_t size = count * output_bytes;
    char *bytes = malloc(MAX(size, 1));
    if (!bytes)
        return device->status = report_out_of_memory(device->findings);
    if (device_read(device, bytes, from, size) == TCEMU_OK)
        text_append(&sweep_case->outputs, bytes, size);
    sweep_case->output_bytes = output_bytes;
    free(bytes);
    return device->status;
}
