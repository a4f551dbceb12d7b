#include "verify/capture/account.h"

#include <inttypes.h>

void account_put_output(struct text *text, const struct account *self)
{
    const struct output *output = &self->view->output;
    const struct tiling *tiling = &output->tiling;
    if (self->view->buffer->variable)
        text_printf(text, "%s ", self->view->buffer->variable);
    if (tiling->rows > 1)
        text_printf(text, "%s[%zu,%zu]", type_name(output->type), tiling->rows, tiling->columns);
    else
        text_printf(text, "%s[%" PRIu64 "]", type_name(output->type),
                    tiling->rows ? tiling->columns : output->size);
}

void account_put_name(struct text *text, const struct account *self)
{
    text_printf(text, "launch %" PRIu64 " of %s", self->hearing->capture->number, self->hearing->kernel);
    if (self->view) {
        text_puts(text, ", ");
        account_put_output(text, self);
    }
}

static void note_repeats(const struct account *self, struct findings *findings)
{
    const struct capture *capture = self->hearing->capture;
    if (capture->runs < 2)
        report_note(findings, NULL, "the GPU ran it only once");
    else if (self->view->gpu_varies)
        report_note(findings, NULL, "the GPU does not repeat itself: %u of %u more runs left other bytes",
                    capture->differing_runs, capture->runs - 1);
    else
        report_note(findings, NULL, "the GPU repeats itself: %u runs gave the same %s", capture->runs,
                    capture->differing_runs ? "values, within any bounds" : "bits");
}

/* Where a result is not fixed to the bit. */
static void note_freedoms(const struct account *self, struct findings *findings)
{
    const struct hearing *hearing = self->hearing;
    if (self->view->writes->sums)
        report_note(findings, self->view->writes->sum_place, "these atomic additions may come in any order");
    if (self->view->leeway && hearing->writes.read_sum && !self->view->writes->sums)
        report_note(findings, hearing->writes.read_sum,
                    "these atomic additions may come in any order, and the kernel reads their sums");
    if (self->view->leeway && hearing->writes.shared_sum)
        report_note(findings, hearing->writes.shared_sum,
                    "these atomic additions in shared memory may come in any order");
    size_t products = hearing->fusable.products.count;
    if (self->view->leeway && products)
        report_note(findings, &hearing->fusable.products.items[0]->place,
                    products == 1 ? "ptxas may fuse this product into an addition"
                                  : "ptxas may fuse this product into an addition, and %zu more like it",
                    products - 1);
}

static void note_trace_test(const struct account *self, struct findings *findings)
{
    const struct trace_test *test = &self->cause->trace_test;
    const tcemu_finding *error = trace_test_error(test);
    if (test->outcome == TRACE_AGREES) {
        report_note(findings, NULL,
                    "replayed on the GPU, the block's trace agrees with the emulator bit for bit");
    } else if (test->outcome == TRACE_DIFFERS) {
        report_note(findings, &(struct place){.file = error->source.file, .line = error->source.line},
                    "in a replay of the block's trace, %s", error->message);
    } else if (test->outcome == TRACE_NOT_REPLAYED) {
        report_note(findings, NULL, "the block's trace was not replayed on a GPU: %s",
                    error ? error->message : "the runner failed");
    }
    if (test->outcome != TRACE_UNTRIED && self->keeps_trace)
        report_note(findings, NULL, "the trace is %s", text_string(&test->path));
}

static void note_cause(const struct account *self, struct findings *findings)
{
    const struct cause *cause = self->cause;
    const struct tile *tile = &self->view->difference.differing.items[0].bad.tile;
    if (cause->emulator_varies)
        report_note(findings, NULL, "under another --schedule, the emulator does not repeat itself");
    if (cause->k_fault.id)
        report_note(findings, cause->k_fault.place, "in tile (%zu,%zu), %s%s", tile->row, tile->column,
                    text_string(&cause->k_fault.words),
                    cause->k_fault.is_exact ? "; given that fault, the emulator agrees with the GPU" : "");
    note_trace_test(self, findings);
    if (cause->odd_one_out != CULPRIT_UNKNOWN)
        report_help(findings, "the odd one out is the %s: %s", culprit_names[cause->odd_one_out],
                    cause->reason);
    else if (cause->reason)
        report_help(findings, "%s", cause->reason);
}

static void report_tiles(const struct account *self, const char *name, struct findings *findings)
{
    difference_report(&self->view->difference, &self->view->output, name, findings);
    note_repeats(self, findings);
    note_freedoms(self, findings);
    if (self->hearing->writes.exchange)
        report_note(
            findings, self->hearing->writes.exchange,
            "what this atomic returns depends on the order of the threads, and no bound allows for that");
    if (self->cause)
        note_cause(self, findings);
    else
        report_help(findings, "only the first mismatch is traced to its cause; --launches chooses another");
}

void account_report(const struct account *self, struct findings *findings)
{
    const struct difference *difference = &self->view->difference;
    struct text name = {0};
    account_put_name(&name, self);
    if (difference->differing.count) {
        report_tiles(self, text_string(&name), findings);
    } else if (difference->inexact) {
        report(findings, FINDING_WITHIN_BOUND, NULL,
               "%s: %zu of %zu elements differ in their bits, within bounds of up to %.3g",
               text_string(&name), difference->inexact, difference->elements, difference->widest_bound);
        note_freedoms(self, findings);
    }
    if (!difference->differing.count && self->view->gpu_varies) {
        report(findings, FINDING_MISMATCH, NULL,
               "%s: only the GPU's first run is known to agree with the emulator", text_string(&name));
        note_repeats(self, findings);
        report_help(findings, "the odd one out is the kernel: its result depends on timing");
    }
    if (self->view->stray_bytes)
        report(findings, FINDING_MISMATCH, NULL,
               "%s: the GPU changed %" PRIu64
               " byte%s that the emulator did not write, first at offset %" PRIu64
               " of the allocation at 0x%" PRIx64,
               text_string(&name), self->view->stray_bytes, plural(self->view->stray_bytes),
               self->view->first_stray, self->view->buffer->address);
    text_free(&name);
}
