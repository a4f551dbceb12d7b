#include "verify/capture/hearing.h"

#include <inttypes.h>

#include "api/report.h"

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
static tcemu_status hear_gpu(const struct capture *capture, struct cli *cli)
{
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
        report_note(cli->findings, NULL, "in launch %" PRIu64 ", of %s", capture->number, capture->kernel);
    return status;
}

static tcemu_status emulate(struct hearing *self, struct cli *cli)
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
    if (status == TCEMU_OK)
        status = rerun_launch(rerun);
    options->observer = NULL;
    options->check = false;
    if (self->writes.out_of_memory)
        status = report_out_of_memory(&rerun->context->findings);
    self->verdict = tcemu_verdict(rerun->context);
    self->has_error = findings_status(&rerun->context->findings) != TCEMU_OK;
    absorb(cli, report_document(rerun->context));
    return status;
}

static bool gather_outputs(struct hearing *self, enum type type)
{
    for (size_t i = 0; i < self->capture->buffers.count; i++) {
        const struct captured_buffer *buffer = &self->capture->buffers.items[i];
        if (!self->writes.buffers[i].is_written && buffer->bytes[AFTER_ANOTHER_RUN] == buffer->bytes[BEFORE])
            continue;
        const uint8_t *emulated =
            arena_copy(&self->rerun.arena, self->rerun.buffers[i].bytes, buffer->size, 1);
        if (!emulated || !VEC_PUSH(&self->outputs, (struct output){i, buffer, &self->writes.buffers[i],
                                                                   .emulated = emulated}))
            return false;
        output_infer_view(VEC_LAST(&self->outputs), self->rerun.kernel, type);
    }
    self->differences = calloc(self->outputs.count + 1, sizeof *self->differences);
    return self->differences != NULL;
}

static bool compare_outputs(struct hearing *self, bool *differs)
{
    for (size_t i = 0; i < self->outputs.count; i++) {
        difference_free(&self->differences[i]);
        if (!difference_find(&self->differences[i], &self->outputs.items[i]))
            return false;
        *differs |= self->differences[i].differing.count > 0 || self->differences[i].gpu_varies;
    }
    return true;
}

/* Leeway costs more runs, so it is measured only if the bits differ. */
static bool compare(struct hearing *self, enum type type)
{
    bool differs = false, reorders = self->writes.shared_sum != NULL;
    if (!gather_outputs(self, type) || !compare_outputs(self, &differs))
        return false;
    if (!differs || (!self->fusable.products.count && !reorders))
        return true;
    return leeway_measure(&self->fusable, reorders, &self->rerun, self->outputs.items, self->outputs.count) &&
           compare_outputs(self, &differs);
}

/* If the GPU faulted or hung, the emulator may well say why. */
void hearing_open(struct hearing *self, const struct capture *capture, enum type type, struct cli *cli)
{
    *self = (struct hearing){.capture = capture};
    self->stopped = hear_gpu(capture, cli);
    tcemu_status emulated = capture->outcome == OUTCOME_NOT_CAPTURED ? TCEMU_OK : emulate(self, cli);
    self->stopped = self->stopped != TCEMU_OK ? self->stopped : emulated;
    if (self->stopped == TCEMU_OK && !compare(self, type))
        self->stopped = report_out_of_memory(cli->findings);
    if (self->stopped != TCEMU_OK && !self->differences)
        self->outputs.count = 0;
}

void hearing_close(struct hearing *self)
{
    for (size_t i = 0; i < self->outputs.count; i++)
        difference_free(&self->differences[i]);
    free(self->differences);
    VEC_FREE(&self->outputs);
    VEC_FREE(&self->fusable.products);
    writes_free(&self->writes);
    rerun_close(&self->rerun);
}

tcemu_status hearing_status(const struct hearing *self, const struct difference *difference)
{
    if (self->stopped != TCEMU_OK)
        return self->stopped;
    for (const struct difference *own = self->differences; own < self->differences + self->outputs.count;
         own++)
        if ((!difference || difference == own) && difference_fails(own))
            return TCEMU_FAULT;
    return self->verdict;
}
