#include "ptx/launch.h"

#include "api/context.h"

tcemu_status tcemu_load_ptx(tcemu_context *context, const char *name, const char *text, size_t size,
                            tcemu_module **module)
{
    *module = NULL;
    if (!VEC_RESERVE(&context->modules, context->modules.count + 1))
        return report_out_of_memory(&context->findings);
    *module = module_parse(name, text, size, context->arch, &context->global, &context->findings);
    if (!*module)
        return findings_get(&context->findings, findings_count(&context->findings) - 1)->status;
    context->modules.items[context->modules.count++] = *module;
    return TCEMU_OK;
}

void tcemu_unload(tcemu_context *context, tcemu_module *module)
{
    VEC_FOR_EACH (loaded, &context->modules) {
        if (*loaded == module) {
            *loaded = context->modules.items[--context->modules.count];
            module_destroy(module);
            return;
        }
    }
}

const tcemu_kernel *tcemu_get_kernel(const tcemu_module *module, size_t index)
{
    return index < module->kernels.count ? &module->kernels.items[index]->info : NULL;
}

const tcemu_kernel *tcemu_find_kernel(const tcemu_module *module, const char *name)
{
    VEC_FOR_EACH (kernel, &module->kernels)
        if (strcmp((*kernel)->info.name, name) == 0)
            return &(*kernel)->info;
    return NULL;
}

bool tcemu_find_variable(const tcemu_module *module, const char *name, uint64_t *address, uint64_t *size)
{
    VEC_FOR_EACH (variable, &module->variables) {
        if (strcmp((*variable)->name, name) == 0) {
            *address = (*variable)->location;
            *size = (*variable)->size;
            return true;
        }
    }
    return false;
}

void tcemu_set_output(tcemu_context *context, tcemu_output_fn *output, void *user)
{
    context->output = output;
    context->output_user = user;
}

static bool should_record(const tcemu_context *context, const struct launch *launch)
{
    const struct run_options *options = &context->options;
    if (!options->record || context->recorded)
        return false;
    return options->record_launch ? options->record_launch == launch->number
                                  : launch->kernel->uses_tensor_cores;
}

tcemu_status tcemu_launch(tcemu_context *context, const tcemu_kernel *kernel,
                          const tcemu_launch_config *config, void *const *arguments)
{
    struct launch launch = {
        .kernel = (struct kernel *)kernel,
        .config = *config,
        .arguments = arguments,
        .number = context->launch_count + 1,
        .arch = context->arch,
        .device = &context->device,
        .options = &context->options,
        .output = context->output,
        .output_user = context->output_user,
        .findings = &context->findings,
    };
    tcemu_status status = launch_validate(&launch);
    if (status != TCEMU_OK)
        return status;
    const char *name = arena_string(&context->launch_names, kernel->name, strlen(kernel->name));
    if (!name || !VEC_PUSH(&context->launches, (struct launch_record){name, launch.config}))
        return report_out_of_memory(&context->findings);
    context->launch_count++;
    launch.record = should_record(context, &launch);
    context->recorded |= launch.record;
    return launch_run(&launch, config->cluster.x != 0 || kernel->required_cluster.x != 0);
}
