#include "api/context.h"
#include "base/file.h"
#include "timing/timing.h"
#include "trace/replay.h"

struct tcemu_trace {
    struct trace *parsed;
    struct replay *replay;
    bool replayed;
};

static tcemu_status parse_for(tcemu_context *context, struct trace_source source, struct trace **trace)
{
    source.allowed_folder = context->options.allowed_folder;
    source.arch = context->arch_is_fixed ? &context->arch : NULL;
    tcemu_status status = trace_parse(&source, &context->findings, trace);
    if (status == TCEMU_OK)
        context_use_arch(context, (*trace)->arch);
    return status;
}

tcemu_status context_load_trace(tcemu_context *context, const char *path, struct trace **trace)
{
    struct text text = {0};
    char *folder = trace_folder(path);
    *trace = NULL;
    tcemu_status status = file_read(path, &text, &context->findings);
    if (status == TCEMU_OK)
        status = parse_for(
            context, (struct trace_source){path, folder, text_string(&text), .size = text.length}, trace);
    text_free(&text);
    free(folder);
    return status;
}

/* Takes the parsed trace over, even if it fails. */
static tcemu_status make_ready(tcemu_context *context, struct trace *parsed, tcemu_trace **trace)
{
    *trace = calloc(1, sizeof **trace);
    if (!*trace) {
        trace_free(parsed);
        return report_out_of_memory(&context->findings);
    }
    (*trace)->parsed = parsed;
    tcemu_status status = replay_create(parsed, &context->findings, &(*trace)->replay);
    if (status != TCEMU_OK) {
        tcemu_free_trace(*trace);
        *trace = NULL;
    }
    return status;
}

tcemu_status tcemu_parse_trace(tcemu_context *context, const char *name, const char *folder, const char *text,
                               size_t size, tcemu_trace **trace)
{
    struct trace *parsed;
    *trace = NULL;
    tcemu_status status =
        parse_for(context, (struct trace_source){name, folder, text, .size = size}, &parsed);
    return status == TCEMU_OK ? make_ready(context, parsed, trace) : status;
}

tcemu_status tcemu_load_trace(tcemu_context *context, const char *path, tcemu_trace **trace)
{
    struct trace *parsed;
    *trace = NULL;
    tcemu_status status = context_load_trace(context, path, &parsed);
    return status == TCEMU_OK ? make_ready(context, parsed, trace) : status;
}

void tcemu_free_trace(tcemu_trace *trace)
{
    if (!trace)
        return;
    replay_destroy(trace->replay);
    trace_free(trace->parsed);
    free(trace);
}

/* A trace is reported as a launch of one cluster. */
static tcemu_status replay_timed(tcemu_context *context, struct replay *replay, const struct profile *profile)
{
    const struct cluster_shape *shape = &replay->shape;
    const struct run_options *options = &context->options;
    const char *name = replay->trace->name;
    struct chip *chip = chip_create(&(struct timed_launch){
        profile, shape, &context->device, 1, shape->thread_registers, options->cold_l2, options->timeline});
    struct scribe *scribe = chip ? chip_watch(chip, replay->cluster) : NULL;
    tcemu_status status =
        scribe ? replay_run(replay, options, &context->findings) : report_out_of_memory(&context->findings);
    const tcemu_dim blocks = {shape->cta_count, 1, 1};
    struct launch_record launch = {arena_string(&context->launch_names, name, strlen(name)),
                                   {blocks, {shape->cta_threads, 1, 1}, .cluster = blocks},
                                   .timing = NULL};
    if (scribe && replay->finished) {
        chip_admit(chip, scribe_finish(scribe));
        launch.timing = chip_finish(chip);
    } else {
        script_free(scribe_finish(scribe));
    }
    chip_destroy(chip);
    if (launch.kernel && (launch.timing || !replay->finished) && VEC_PUSH(&context->launches, launch))
        return status;
    json_decref(launch.timing);
    return report_out_of_memory(&context->findings);
}

tcemu_status tcemu_replay(tcemu_context *context, tcemu_trace *trace)
{
    if (trace->replayed) {
        struct replay *fresh;
        tcemu_status status = replay_create(trace->parsed, &context->findings, &fresh);
        if (status != TCEMU_OK)
            return status;
        replay_destroy(trace->replay);
        trace->replay = fresh;
    }
    trace->replayed = true;
    const struct profile *profile;
    context_use_arch(context, trace->parsed->arch);
    tcemu_status status = context_find_profile(context, &profile);
    if (status != TCEMU_OK)
        return status;
    return profile ? replay_timed(context, trace->replay, profile)
                   : replay_run(trace->replay, &context->options, &context->findings);
}

const tcemu_replay_summary *tcemu_get_replay_summary(const tcemu_trace *trace)
{
    return &trace->replay->summary;
}

const void *tcemu_find_trace_buffer(const tcemu_trace *trace, const char *name, unsigned cta, size_t *size)
{
    const struct buffer *buffer = trace_find_buffer(trace->parsed, name);
    if (!buffer || cta >= trace->parsed->cta_count)
        return NULL;
    *size = buffer->size;
    return replay_buffer(trace->replay, buffer, cta);
}

tcemu_status tcemu_print_trace_values(tcemu_context *context, const tcemu_trace *trace, const char *name,
                                      char **text)
{
    struct text values = {0};
    tcemu_status status = replay_print(trace->replay, name, &values, &context->findings);
    *text = status == TCEMU_OK ? text_take(&values) : NULL;
    text_free(&values);
    return status == TCEMU_OK && !*text ? report_out_of_memory(&context->findings) : status;
}
