#include "ptx/launch.h"

#include "api/context.h"

tcemu_status context_load_ptx(tcemu_context *context, const struct ptx_input *input, tcemu_module **module)
{
    *module = NULL;
    if (!VEC_RESERVE(&context->modules, context->modules.count + 1))
        return report_out_of_memory(&context->findings);
    *module =
        module_parse(input, context->arch, context->arch_is_fixed, &context->global, &context->findings);
    if (!*module)
        return findings_get(&context->findings, findings_count(&context->findings) - 1)->status;
    context->modules.items[context->modules.count++] = *module;
    context_use_arch(context, (*module)->arch);
    return TCEMU_OK;
}

tcemu_status tcemu_load_ptx(tcemu_context *context, const char *name, const char *text, size_t size,
                            tcemu_module **module)
{
    return context_load_ptx(context, &(struct ptx_input){name, text, size, .defers_kernels = false}, module);
}

static void forget_primary(tcemu_context *context)
{
    overlap_clear(&context->overlap);
    context->primary = NULL;
}

void tcemu_unload(tcemu_context *context, tcemu_module *module)
{
    VEC_FOR_EACH (loaded, &context->modules) {
        if (*loaded == module) {
            *loaded = context->modules.items[--context->modules.count];
            repeats_free(&context->repeats);
            forget_primary(context);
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

void tcemu_set_interrupt(tcemu_context *context, bool interrupt)
{
    context->options.interrupted = interrupt;
}

/* The launch of interest is the first with a tensor-core pipeline, or one before it that goes wrong. So each
 * of those before it is recorded over the last, unless it is long, as those that fill matrices are. */
static enum recording recording_for(const tcemu_context *context, const struct launch *launch)
{
    const struct run_options *options = &context->options;
    if (!options->record || context->recorded)
        return RECORD_NOTHING;
    if (options->record_launch)
        return options->record_launch == launch->number ? RECORD_ALWAYS : RECORD_NOTHING;
    return launch->kernel->uses_tensor_cores ? RECORD_ALWAYS : RECORD_IF_SHORT;
}

static bool is_chosen(const struct launch_filter *choice, const struct launch *launch)
{
    return (!choice->kernel || strstr(launch->kernel->info.name, choice->kernel)) &&
           (!choice->first || (launch->number >= choice->first && launch->number <= choice->last));
}

/* `repeat` is NULL if there is no choice to make. */
static tcemu_status run(tcemu_context *context, struct launch launch, struct repeat *repeat, bool is_primary)
{
    struct running_kernel trail = {launch.number, .name = launch.kernel->shown_name};
    if (context->options.check && (is_primary || context->overlap.count)) {
        launch.earlier = &context->overlap;
        launch.trail = &trail;
    }
    if (launch.options->check && context->primary && !context->overlap.count)
        report(launch.findings, FINDING_CHECK_INCOMPLETE, NULL,
               "%s is not checked for a missing griddepcontrol.wait: the launch before it was skipped",
               trail.name);
    tcemu_status status = repeat ? repeat_run(repeat, launch) : launch_run(&launch);
    if (launch.trail)
        overlap_add(&context->overlap, &trail);
    return status;
}

static tcemu_status run_as_chosen(tcemu_context *context, struct launch launch, bool is_primary,
                                  enum treatment *treatment)
{
    const struct launch_filter *choice = &context->choice;
    if (!choice->kernel && !choice->first && !choice->once)
        return run(context, launch, NULL, is_primary);
    struct repeat *repeat = repeats_find(&context->repeats, &launch, context->primary);
    if (!repeat)
        return report_out_of_memory(launch.findings);
    if (is_chosen(choice, &launch) && (!choice->once || repeat_take_first(repeat)))
        return run(context, launch, repeat, is_primary);
    if (launch.record != RECORD_ALWAYS && !launch.profile && repeat_recall(repeat, &context->global)) {
        *treatment = LAUNCH_SKIPPED;
        overlap_clear(&context->overlap);
        return TCEMU_OK;
    }
    struct run_options unchecked = *launch.options;
    unchecked.check = false;
    launch.options = &unchecked;
    *treatment = LAUNCH_UNCHECKED;
    return run(context, launch, repeat, is_primary);
}

tcemu_status tcemu_launch(tcemu_context *context, const tcemu_kernel *kernel,
                          const tcemu_launch_config *config, void *const *arguments)
{
    return tcemu_launch_as(context, kernel, config, arguments, 0);
}

tcemu_status tcemu_launch_as(tcemu_context *context, const tcemu_kernel *kernel,
                             const tcemu_launch_config *config, void *const *arguments, unsigned flags)
{
    context_use_arch(context, ((const struct kernel *)kernel)->module->arch);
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
        .is_cooperative = flags & TCEMU_LAUNCH_COOPERATIVE,
    };
    tcemu_status status = launch_validate(&launch);
    if (status == TCEMU_OK && !context->options.only_block)
        status = context_find_profile(context, &launch.profile);
    if (status != TCEMU_OK)
        return status;
    const char *name = arena_string(&context->launch_names, kernel->name, strlen(kernel->name));
    if (!name ||
        !VEC_PUSH(&context->launches, (struct launch_record){name, launch.config, LAUNCH_CHOSEN, NULL}))
        return report_out_of_memory(&context->findings);
    context->launch_count++;
    launch.record = recording_for(context, &launch);
    launch.timing = &VEC_LAST(&context->launches)->timing;
    if (!(flags & TCEMU_LAUNCH_DEPENDENT))
        forget_primary(context);
    status = run_as_chosen(context, launch, flags & TCEMU_LAUNCH_PRIMARY,
                           &VEC_LAST(&context->launches)->treatment);
    context->modelled_microseconds += json_number_value(json_object_get(*launch.timing, "microseconds"));
    context->primary = launch.kernel;
    if (!(flags & TCEMU_LAUNCH_PRIMARY))
        forget_primary(context);
    context->recorded |=
        launch.record == RECORD_ALWAYS || (launch.record == RECORD_IF_SHORT && status != TCEMU_OK);
    return status;
}
