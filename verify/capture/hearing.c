#include "verify/capture/hearing.h"

#include <inttypes.h>

#include "api/report.h"
#include "base/interrupt.h"

/* Takes the document over. */
static tcemu_status absorb(struct cli *cli, json_t *document)
{
    char *text = document ? json_dumps(document, 0) : NULL;
    tcemu_status status =
        text ? report_absorb(cli->context, text).status : report_out_of_memory(cli->findings);
    free(text);
    json_decref(document);
    return status;
}

/* TCEMU_OK if the GPU left something to compare with. */
static tcemu_status hear_gpu(const struct hearing *self, struct cli *cli)
{
    const struct capture *capture = self->capture;
    if (capture->outcome == OUTCOME_FINISHED)
        return TCEMU_OK;
    size_t earlier = findings_count(cli->findings);
    tcemu_status status = absorb(cli, json_pack("{sO*}", "findings", capture->findings));
    if (status == TCEMU_OK) {
        status = report(cli->findings, FINDING_GPU_ERROR, NULL, "the program ended before its kernel did");
        report_help(cli->findings,
                    "a kernel that takes longer than --gpu-timeout counts as hung, and is killed");
    }
    if (findings_count(cli->findings) > earlier)
        report_note(cli->findings, NULL, "in launch %" PRIu64 ", of %s", capture->number, self->kernel);
    return status;
}

static tcemu_status emulate(struct hearing *self, bool may_sample, struct cli *cli)
{
    struct rerun *rerun = &self->rerun;
    tcemu_status status = rerun_open(rerun, self->capture, cli);
    if (!rerun->context)
        return status;
    struct run_options *options = &rerun->context->options;
    if (status == TCEMU_OK &&
        !(writes_init(&self->writes, rerun) && fusable_find(&self->fusable, rerun->kernel)))
        status = report_out_of_memory(&rerun->context->findings);
    options->observer = &self->writes.observer;
    options->sample = may_sample ? options->sample : 0;
    if (status == TCEMU_OK)
        status = rerun_launch(rerun);
    options->observer = NULL;
    options->check = options->timing = false;
    self->sample = sample_of(rerun->context, 0);
    return self->writes.out_of_memory ? report_out_of_memory(&rerun->context->findings) : status;
}

static void close_emulator(struct hearing *self)
{
    VEC_FREE(&self->fusable.products);
    writes_free(&self->writes);
    rerun_close(&self->rerun);
    self->writes = (struct writes){0};
}

/* Clusters that share sums or wait for each other do something else in a sample, and a sample that writes
 * nothing shows nothing. Then they all run. */
static tcemu_status hear_emulator(struct hearing *self, struct cli *cli)
{
    tcemu_status status = emulate(self, true, cli);
    if (self->sample.total &&
        (status != TCEMU_OK || self->writes.has_updates || !writes_any(&self->writes))) {
        close_emulator(self);
        status = emulate(self, false, cli);
    }
    const tcemu_context *context = self->rerun.context;
    if (context) {
        self->verdict = tcemu_verdict(context);
        self->has_error = findings_status(&context->findings) != TCEMU_OK;
        absorb(cli, report_document(context));
    }
    return status;
}

static bool gather_views(struct hearing *self, enum type type)
{
    for (size_t i = 0; i < self->capture->buffers.count; i++) {
        const uint8_t *const *real = self->capture->buffers.items[i].bytes;
        bool gpu_wrote = !self->sample.total && real[AFTER_ANOTHER_RUN] != real[BEFORE];
        struct view view;
        if ((self->writes.buffers[i].is_written || gpu_wrote) &&
            !(view_infer(&view, &self->rerun, &self->writes, i, type) && VEC_PUSH(&self->views, view)))
            return false;
    }
    return true;
}

static bool compare_views(struct hearing *self, bool *differs)
{
    VEC_FOR_EACH (view, &self->views) {
        if (!view_compare(view, self->sample.total))
            return false;
        *differs |= view->difference.differing.count > 0 || view->gpu_varies;
    }
    return true;
}

/* Leeway costs more runs, so it is measured only if the bits differ. Without all of them, a result that is
 * within its bound could seem wrong. */
static tcemu_status compare(struct hearing *self, enum type type, struct findings *findings)
{
    bool differs = false;
    if (!gather_views(self, type) || !compare_views(self, &differs))
        return report_out_of_memory(findings);
    if (!differs || !has_leeway(&self->fusable, &self->writes))
        return TCEMU_OK;
    if (!leeway_measure(&self->fusable, &self->writes, &self->rerun, self->views.items, self->views.count))
        return report_out_of_memory(findings);
    if (interrupt_is_caught())
        return interrupt_report(findings);
    return compare_views(self, &differs) ? TCEMU_OK : report_out_of_memory(findings);
}

/* If the GPU faulted or hung, the emulator may well say why. */
void hearing_open(struct hearing *self, const struct capture *capture, enum type type, struct cli *cli)
{
    *self = (struct hearing){.capture = capture};
    self->kernel = readable_name(&self->names, capture->kernel, false);
    self->stopped = hear_gpu(self, cli);
    tcemu_status emulated = capture->outcome == OUTCOME_NOT_CAPTURED ? TCEMU_OK : hear_emulator(self, cli);
    self->stopped = self->stopped != TCEMU_OK ? self->stopped : emulated;
    if (self->stopped == TCEMU_OK)
        self->stopped = compare(self, type, cli->findings);
}

void hearing_close(struct hearing *self)
{
    VEC_FOR_EACH (view, &self->views)
        difference_free(&view->difference);
    VEC_FREE(&self->views);
    arena_free(&self->names);
    close_emulator(self);
}

tcemu_status hearing_status(const struct hearing *self, const struct view *view)
{
    if (self->stopped != TCEMU_OK)
        return self->stopped;
    VEC_FOR_EACH (own, &self->views)
        if ((!view || view == own) && view_fails(own))
            return TCEMU_FAULT;
    return self->verdict;
}
