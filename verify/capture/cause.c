#include "verify/capture/cause.h"

#include "base/interrupt.h"
#include "verify/compare/pattern.h"

enum { OTHER_SCHEDULES = 2, MOST_BLOCKS_TO_REPEAT = 64 };

const char *const culprit_names[CULPRITS] = {[CULPRIT_KERNEL] = "kernel",
                                             [CULPRIT_EMULATOR] = "emulator",
                                             [CULPRIT_ASSEMBLER_AND_HARDWARE] = "assembler and hardware"};

static const struct differing_tile *first_tile(const struct view *view)
{
    return &view->difference.differing.items[0];
}

static bool repeats_tile(const struct view *view)
{
    return output_agrees_in(&view->output, view->latest, view->output.emulated,
                            first_tile(view)->bad.tile.area);
}

/* A block that takes its work from a queue, or shares a sum, does something else when it is alone. */
static bool begin_experiment(struct experiment *experiment, struct rerun *rerun, const struct view *view)
{
    if (experiment_begin(experiment, rerun, first_tile(view)->block, true) && repeats_tile(view))
        return true;
    experiment_end(experiment);
    return experiment_begin(experiment, rerun, first_tile(view)->block, false) && repeats_tile(view);
}

static bool varies_with_schedule(struct experiment *experiment, const struct view *view)
{
    struct run_options *options = &experiment->rerun->context->options;
    const uint64_t own = options->schedule;
    bool varies = false;
    for (unsigned i = 1; i <= OTHER_SCHEDULES && !varies; i++) {
        options->schedule = own + i;
        varies = experiment_run(experiment) && !repeats_tile(view);
    }
    options->schedule = own;
    return varies;
}

static void weigh(struct cause *self, const struct hearing *hearing, const struct view *view,
                  enum oracle_vote vote)
{
    const enum trace_outcome replay = self->trace_test.outcome;
    const struct {
        bool holds;
        enum culprit culprit;
        const char *reason;
    } arguments[] = {
        {hearing->has_error, CULPRIT_KERNEL,
         "the checker found an error in it, after which no result is certain"},
        {view->gpu_varies, CULPRIT_KERNEL, "its result depends on timing"},
        {self->emulator_varies, CULPRIT_KERNEL, "its result depends on the order of its warps"},
        {vote == ORACLE_WITH_GPU, CULPRIT_EMULATOR, "exact arithmetic sides with the GPU"},
        {vote == ORACLE_WITH_EMULATOR, CULPRIT_ASSEMBLER_AND_HARDWARE,
         "exact arithmetic sides with the emulator"},
        {replay == TRACE_DIFFERS, CULPRIT_EMULATOR,
         "given the same operands, the GPU does something else; please report the trace, unless the checker was off"},
        {replay == TRACE_AGREES && self->k_fault.id, CULPRIT_ASSEMBLER_AND_HARDWARE,
         "the GPU agrees with the emulator on these very MMAs, so the program's machine code does not do what this PTX says"},
        {replay == TRACE_AGREES, CULPRIT_UNKNOWN,
         "the copies and MMAs are cleared, which leaves the assembler, or the emulator's scalar instructions"},
        {self->k_fault.is_exact, CULPRIT_UNKNOWN,
         "suspect machine code that does not do what this PTX says, or a race; a replay on a GPU would clear the emulator"},
        {true, CULPRIT_UNKNOWN, NULL},
    };
    size_t first = 0;
    while (!arguments[first].holds)
        first++;
    self->odd_one_out = arguments[first].culprit;
    self->reason = arguments[first].reason;
}

void cause_find(struct cause *self, struct hearing *hearing, const struct view *view, enum oracle_vote vote)
{
    struct experiment experiment;
    const tcemu_dim grid = hearing->capture->config.grid;
    if (begin_experiment(&experiment, &hearing->rerun, view)) {
        self->emulator_varies = varies_with_schedule(&experiment, view);
        /* Values that are out of place lack the share of every step. */
        bool is_affordable =
            experiment.is_alone || (uint64_t)grid.x * grid.y * grid.z <= MOST_BLOCKS_TO_REPEAT;
        if (experiment.issuers.count && is_affordable && !tile_pattern_of(&view->output, first_tile(view)).id)
            k_search(&self->k_fault, &experiment, view);
        if (hearing->rerun.kernel->uses_tensor_cores && !hearing->has_error)
            trace_test_run(&self->trace_test, &experiment);
    }
    experiment_end(&experiment);
    if (interrupt_is_caught()) /* an experiment that was cut short looks like one that found nothing */
        self->k_fault.id = NULL;
    weigh(self, hearing, view, vote);
}

void cause_free(struct cause *self)
{
    text_free(&self->k_fault.words);
    trace_test_free(&self->trace_test);
}
