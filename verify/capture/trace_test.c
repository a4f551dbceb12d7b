#include "verify/capture/trace_test.h"

#include <inttypes.h>
#include <unistd.h>

#include "api/report.h"
#include "base/file.h"
#include "cli/companion.h"
#include "verify/common/child.h"
#include "verify/device/gpu_side.h"

static bool record(struct trace_test *self, struct experiment *experiment)
{
    tcemu_context *context = experiment->rerun->context;
    uint64_t launch = experiment->rerun->capture->number;
    text_printf(&self->path, "%s/launch-%" PRIu64 ".trace", self->folder, launch);
    context->options.record_launch = launch;
    context->options.record_block = experiment->block;
    bool recorded = !self->path.failed && tcemu_set_option(context, "record", self->path.data) == TCEMU_OK &&
                    experiment_run(experiment);
    if (!recorded)
        findings_merge(&self->replay->findings, &context->findings);
    return recorded;
}

/* The report is a file beside the trace, since a runner need not pass descriptors on. */
static enum trace_outcome replay(struct trace_test *self, const char *tcemu, const char *script,
                                 const char *report_path)
{
    struct findings *findings = &self->replay->findings;
    const char *const argv[] = {"sh",    "-c",         script,       "tcemu",  tcemu,       "replay",
                                "--gpu", "--each-mma", "--no-check", "--json", report_path, self->path.data,
                                NULL};
    struct child child = {argv, .captures_errors = true};
    struct text answer = {0};
    bool answered =
        child_run(&child, findings) == TCEMU_OK && file_read(report_path, &answer, findings) == TCEMU_OK;
    unlink(report_path);
    report_absorb(self->replay, text_string(&answer));
    bool agrees = answered && findings_status(findings) == TCEMU_OK && child.exit_status == 0;
    text_free(&answer);
    child_free(&child);
    const tcemu_finding *error = trace_test_error(self);
    return agrees                                        ? TRACE_AGREES
           : error && strcmp(error->id, "mismatch") == 0 ? TRACE_DIFFERS
                                                         : TRACE_NOT_REPLAYED;
}

void trace_test_run(struct trace_test *self, struct experiment *experiment)
{
    self->replay = cli_value(self->cli, "no-gpu") ? NULL : tcemu_create();
    if (!self->replay)
        return;
    self->outcome = TRACE_NOT_REPLAYED;
    char *tcemu = record(self, experiment) ? companion_program("tcemu", &self->replay->findings) : NULL;
    struct text script = {0}, report_path = {0};
    gpu_side_put_script(&script, self->cli);
    text_printf(&report_path, "%s.json", text_string(&self->path));
    if (tcemu && !script.failed && !report_path.failed)
        self->outcome = replay(self, tcemu, script.data, report_path.data);
    text_free(&report_path);
    text_free(&script);
    free(tcemu);
}

const tcemu_finding *trace_test_error(const struct trace_test *self)
{
    for (size_t i = 0; self->replay && i < tcemu_finding_count(self->replay); i++)
        if (tcemu_get_finding(self->replay, i)->status != TCEMU_OK)
            return tcemu_get_finding(self->replay, i);
    return NULL;
}

void trace_test_free(struct trace_test *self)
{
    text_free(&self->path);
    tcemu_destroy(self->replay);
}
