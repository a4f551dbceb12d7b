#include "api/context.h"

#include "base/parallel.h"

/* About a minute of emulation; a CTA of an 8192^3 GEMM takes a few million. */
#define DEFAULT_MAX_STEPS UINT64_C(1000000000)

const char *tcemu_version(void)
{
    return PACKAGE_VERSION;
}

void context_use_arch(tcemu_context *context, enum arch arch)
{
    context->arch = arch;
    context->device = arch_devices[arch];
    if (context->sms)
        context->device.sms = context->sms;
}

tcemu_status context_find_profile(tcemu_context *context, const struct profile **profile)
{
    struct profile *kept = &context->profile;
    *profile = context->options.timing ? kept : NULL;
    if (*profile && context->options.sample)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "a sample of a launch cannot be timed");
    if (!*profile || (*kept->name && kept->arch == context->arch))
        return TCEMU_OK;
    if (!context->profile_is_fixed)
        return profile_load(kept, default_profile_name(context->arch), &context->findings);
    return report(&context->findings, FINDING_BAD_INPUT, NULL,
                  "the profile %s is of a chip for %s, and cannot time %s", kept->name,
                  arch_devices[kept->arch].arch, context->device.arch);
}

tcemu_context *tcemu_create(void)
{
    tcemu_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context_use_arch(context, ARCH_SM90A);
    context->options =
        (struct run_options){.check = true, .threads = parallel_processors(), .max_steps = DEFAULT_MAX_STEPS};
    context->findings.unwanted = &context->options.suppressions;
    return context;
}

void tcemu_destroy(tcemu_context *context)
{
    if (!context)
        return;
    while (context->modules.count)
        tcemu_unload(context, *VEC_LAST(&context->modules));
    VEC_FREE(&context->modules);
    tcemu_clear_report(context);
    global_free_all(&context->global);
    suppressions_free(&context->options.suppressions);
    free(context->options.record);
    free(context->options.allowed_folder);
    free(context->choice.kernel);
    free(context);
}

const tcemu_device *tcemu_get_device(const tcemu_context *context)
{
    return &context->device;
}

size_t tcemu_finding_count(const tcemu_context *context)
{
    return findings_count(&context->findings);
}

const tcemu_finding *tcemu_get_finding(const tcemu_context *context, size_t index)
{
    return findings_get(&context->findings, index);
}

tcemu_status tcemu_verdict(const tcemu_context *context)
{
    tcemu_status status = findings_status(&context->findings);
    return status == TCEMU_OK && context->options.werror && tcemu_finding_count(context) ? TCEMU_FAULT
                                                                                         : status;
}

void tcemu_clear_findings(tcemu_context *context)
{
    findings_free(&context->findings);
}

void tcemu_clear_report(tcemu_context *context)
{
    tcemu_clear_findings(context);
    VEC_FOR_EACH (launch, &context->launches)
        json_decref(launch->timing);
    VEC_FREE(&context->launches);
    arena_free(&context->launch_names);
}
