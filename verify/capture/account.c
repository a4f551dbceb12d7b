#include "verify/capture/account.h"

#include <inttypes.h>

#include "trace/element.h"
#include "verify/capture/pattern.h"

enum { MOST_TILES_IN_TEXT = 6 };

void account_put_output(struct text *text, const struct account *self)
{
    const struct output *output = self->output;
    if (output->buffer->variable)
        text_printf(text, "%s ", output->buffer->variable);
    if (output->rows > 1)
        text_printf(text, "%s[%zu,%zu]", type_name(output->type), output->rows, output->columns);
    else
        text_printf(text, "%s[%" PRIu64 "]", type_name(output->type),
                    output->rows ? output->columns : output->buffer->size);
}

void account_put_name(struct text *text, const struct account *self)
{
    text_printf(text, "launch %" PRIu64 " of %s", self->hearing->capture->number,
                hearing_kernel(self->hearing));
    if (self->output) {
        text_puts(text, ", ");
        account_put_output(text, self);
    }
}

static void put_element(struct text *text, const char *side, const struct output *output,
                        const uint8_t *bytes, uint64_t offset)
{
    uint64_t bits = output_bits(output, bytes, offset);
    text_printf(text, "%s 0x%0*" PRIx64 " (", side, 2 * (int)type_bytes(output->type), bits);
    put_number(text, output->type, bits);
    text_puts(text, ")");
}

static void put_indices(struct text *text, size_t first, size_t count)
{
    text_printf(text, count == 1 ? "[%zu]" : "[%zu-%zu]", first, first + count - 1);
}

static void note_tile(const struct account *self, const struct differing_tile *tile,
                      struct findings *findings)
{
    const struct output *output = self->output;
    const struct area *extent = &tile->extent;
    const tcemu_dim block = block_at(self->hearing->capture, tile->block);
    struct text text = {0};
    text_printf(&text, "tile (%zu,%zu), of block (%u,%u,%u): %zu of %zu elements", tile->row, tile->column,
                block.x, block.y, block.z, tile->count, tile->written);
    if (tile->count > 1) {
        text_puts(&text, " in ");
        put_indices(&text, extent->top, extent->height);
        put_indices(&text, extent->left, extent->width);
    }
    if (tile->nans < tile->count)
        text_printf(&text, ", up to %" PRIu64 " ulp%s apart", tile->ulps, tile->ulps == 1 ? "" : "s");
    if (tile->nans)
        text_printf(&text, ", %zu with a NaN", tile->nans);
    text_printf(&text, "; first [%zu][%zu]: ", extent->top, tile->first_column);
    put_element(&text, "GPU", output, output->buffer->bytes[AFTER], first_offset(output, tile));
    put_element(&text, ", emulator", output, output->emulated, first_offset(output, tile));
    struct tile_pattern pattern = tile_pattern_of(output, tile);
    report_note(findings, NULL, "%s%s%s", text_string(&text), pattern.id ? "; " : "", pattern.words);
    text_free(&text);
}

static void note_repeats(const struct account *self, struct findings *findings)
{
    const struct capture *capture = self->hearing->capture;
    if (capture->runs < 2)
        report_note(findings, NULL, "the GPU ran it only once");
    else if (self->difference->gpu_varies)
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
    if (self->output->writes->sums)
        report_note(findings, self->output->writes->sum_place,
                    "these atomic additions may come in any order");
    if (self->output->leeway && hearing->writes.shared_sum)
        report_note(findings, hearing->writes.shared_sum,
                    "these atomic additions in shared memory may come in any order");
    size_t products = hearing->fusable.products.count;
    if (self->output->leeway && products)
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
    const struct differing_tile *tile = &self->difference->differing.items[0];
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
    const size_t count = self->difference->differing.count;
    report(findings, FINDING_MISMATCH, NULL, "%s: the GPU and the emulator differ in %zu of %zu tiles", name,
           count, self->difference->tiles);
    for (size_t i = 0; i < MIN(count, MOST_TILES_IN_TEXT); i++)
        note_tile(self, &self->difference->differing.items[i], findings);
    if (count > MOST_TILES_IN_TEXT)
        report_note(findings, NULL, "and %zu more; --json lists every tile", count - MOST_TILES_IN_TEXT);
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
    const struct difference *difference = self->difference;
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
    if (!difference->differing.count && self->difference->gpu_varies) {
        report(findings, FINDING_MISMATCH, NULL,
               "%s: only the GPU's first run is known to agree with the emulator", text_string(&name));
        note_repeats(self, findings);
        report_help(findings, "the odd one out is the kernel: its result depends on timing");
    }
    if (difference->stray_bytes)
        report(findings, FINDING_MISMATCH, NULL,
               "%s: the GPU changed %" PRIu64
               " byte%s that the emulator did not write, first at offset %" PRIu64
               " of the allocation at 0x%" PRIx64,
               text_string(&name), difference->stray_bytes, difference->stray_bytes == 1 ? "" : "s",
               difference->first_stray, self->output->buffer->address);
    text_free(&name);
}
