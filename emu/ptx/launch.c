/* Runs the clusters of a grid on several threads, with the results of running them one by one.
 *
 * Clusters start in order, in waves of as many as the chip has room for. Each runs to its end, or until it
 * has nothing to do but poll global memory; those are set aside and tried again after the wave. A cluster
 * runs alongside earlier ones only up to its first atomic, strong access or device-wide fence, where it waits
 * for them. So clusters talk to each other in a fixed order. */
#include "ptx/launch.h"

#include <fenv.h>
#include <inttypes.h>

#include "base/parallel.h"
#include "ptx/schedule.h"
#include "trace/record.h"

enum { SHORT_RECORDING = 20000 }; /* statements */
enum { EXTRA_BYTES = 48 << 20 };  /* for clusters beyond one for each thread */

/* One cluster's place in a wave. */
struct slot {
    uint64_t index;
    struct cluster_run *run; /* NULL before it starts, and once it has finished unless it is being recorded */
    struct overlap_watch *watch;
    enum run_state state;
    bool changed_something;
    struct text output;
    struct findings findings; /* of a cluster that has finished or stopped */
    struct script *script;    /* of one that has finished, if the launch is timed */
};

struct runner {
    const struct launch *launch;
    struct grid grid;
    struct backlog backlog;
    struct publications publications;
    bool has_error;         /* one that let its cluster go on */
    VEC(struct slot) slots; /* those set aside, then the wave */
    size_t first_slot;      /* of those being run */
    _Atomic uint64_t first_fault;
    uint64_t recorded_index; /* UINT64_MAX for none */
    struct recorder *recorder;
    struct chip *chip; /* NULL unless the launch is timed */
};

struct turn {
    struct parallel_worker *worker;
    size_t position;
    struct cluster *cluster;
};

static void wait_turn(void *user)
{
    struct turn *turn = user;
    parallel_wait_turn(turn->worker, turn->position);
    turn->cluster->wait_turn = NULL;
}

/* Registers would limit this too, but PTX does not say how many a thread will get. */
static size_t blocks_per_sm(const struct grid *grid)
{
    const tcemu_device *device = grid->device;
    size_t blocks = MIN(device->max_blocks_per_sm,
                        device->max_threads_per_sm / align_up(grid->shape.cta_threads, WARP_LANES));
    return MIN(blocks, device->shared_per_sm / grid->shape.shared_end);
}

static size_t resident_clusters(const struct grid *grid)
{
    return MAX(grid->device->sms * blocks_per_sm(grid) / grid->shape.cta_count, 1U);
}

/* Under --schedule, blocks that may share an SM are made to notice. A recording could not say so. */
static bool has_neighbours(const struct runner *runner, const struct slot *slot)
{
    const struct grid *grid = &runner->grid;
    return grid->options->schedule && slot->index != runner->recorded_index && blocks_per_sm(grid) > 1 &&
           volume(grid->config.grid) > grid->device->sms;
}

static bool start_cluster(struct runner *runner, struct slot *slot)
{
    slot->run = cluster_run_create(&runner->grid, slot->index);
    if (slot->run) {
        slot->run->cluster->has_neighbours = has_neighbours(runner, slot);
        slot->run->cluster->observers = runner->launch->options->observer;
        slot->run->cluster->multiplier = runner->launch->options->multiplier;
    }
    if (slot->run && runner->launch->trail) {
        slot->watch =
            overlap_watch_attach(slot->run->cluster, runner->launch->earlier, runner->launch->options);
        slot->run->overlap = slot->watch;
        if (!slot->watch)
            return false;
    }
    if (slot->run && runner->chip && !(slot->run->scribe = chip_watch(runner->chip, slot->run->cluster)))
        return false;
    if (!slot->run || slot->index != runner->recorded_index)
        return slot->run && cluster_run_start(slot->run);
    tcemu_dim block = first_block_of(&runner->grid, slot->index);
    struct text title = {0};
    text_printf(&title, "Launch %" PRIu64 ", block (%u,%u,%u), of %s", runner->launch->number, block.x,
                block.y, block.z, runner->launch->kernel->shown_name);
    runner->recorder = recorder_attach(slot->run->cluster, text_string(&title));
    if (runner->recorder && runner->launch->record == RECORD_IF_SHORT)
        recorder_limit(runner->recorder, SHORT_RECORDING);
    text_free(&title);
    return runner->recorder && cluster_run_start(slot->run);
}

static void lower_to(_Atomic uint64_t *variable, uint64_t value)
{
    uint64_t seen = atomic_load(variable);
    while (value < seen && !atomic_compare_exchange_weak(variable, &seen, value))
        ;
}

static void conclude(struct slot *slot)
{
    checker_conclude(slot->run->checker, slot->run->cluster, &slot->findings);
    tcemu_finding *last = findings_last(&slot->findings);
    if (slot->run->lacked_workspace && last && strcmp(last->id, "trap") == 0)
        report_help(&slot->findings,
                    "if this is grid.sync(), launch the kernel with cudaLaunchCooperativeKernel");
    if (slot->watch)
        overlap_watch_conclude(slot->watch, &slot->findings);
}

static void run_slot(void *user, size_t position, struct parallel_worker *worker)
{
    struct runner *runner = user;
    struct slot *slot = &runner->slots.items[runner->first_slot + position];
    slot->state = atomic_load(&runner->first_fault) < slot->index ? RUN_CANCELLED : RUN_FAULTED;
    if (slot->state != RUN_CANCELLED && (slot->run || start_cluster(runner, slot))) {
        struct cluster *cluster = slot->run->cluster;
        struct turn turn = {worker, position, cluster};
        uint64_t changes = cluster->changes;
        cluster->wait_turn = wait_turn;
        cluster->wait_turn_user = &turn;
        slot->state = cluster_run_resume(slot->run, &runner->first_fault, worker);
        cluster->wait_turn_user = NULL;
        slot->changed_something = cluster->changes != changes;
        slot->output = slot->run->output;
        slot->run->output = (struct text){0};
    }
    if (slot->state == RUN_FAULTED)
        lower_to(&runner->first_fault, slot->index);
    if (slot->run && (slot->state == RUN_FINISHED || slot->state == RUN_FAULTED))
        conclude(slot);
    if (slot->state == RUN_FINISHED) {
        parallel_allow_extra(worker, EXTRA_BYTES / cluster_run_bytes(slot->run));
        slot->script = scribe_finish(slot->run->scribe);
        slot->run->scribe = NULL;
    }
    if (slot->state == RUN_FINISHED && slot->index != runner->recorded_index) {
        cluster_run_destroy(slot->run);
        slot->run = NULL;
    }
}

/* After the checker's first error, what it finds in other clusters is mostly the same mistake again. */
static void pass_on(struct runner *runner, const struct slot *slot)
{
    const struct launch *launch = runner->launch;
    const struct findings *findings = &slot->findings;
    const tcemu_dim block = first_block_of(&runner->grid, slot->index);
    for (size_t i = 0; i < findings_count(findings); i++) {
        const tcemu_finding *finding = findings_get(findings, i);
        bool ends_checking = finding->went_on && !is_hazard(finding);
        if (ends_checking ? runner->has_error
                          : (finding->went_on || finding->status == TCEMU_OK) &&
                                findings_have_like(launch->findings, finding))
            continue;
        runner->has_error |= ends_checking;
        findings_copy(launch->findings, finding);
        report_note(launch->findings, NULL, "in launch %" PRIu64 ", of %s", launch->number,
                    launch->kernel->shown_name);
        if (launch->options->record && finding->status != TCEMU_OK && slot->index != runner->recorded_index)
            report_note(launch->findings, NULL,
                        "this cluster was not recorded: add --record-launch %" PRIu64
                        " --record-block %u,%u,%u",
                        launch->number, block.x, block.y, block.z);
    }
}

static tcemu_status take_findings(struct runner *runner, const struct slot *slot)
{
    const struct launch *launch = runner->launch;
    const struct findings *findings = &slot->findings;
    if (findings_status(findings) == TCEMU_OK)
        return report_out_of_memory(launch->findings);
    pass_on(runner, slot);
    return findings_status(findings);
}

static tcemu_status retire(struct runner *runner, struct slot *slot)
{
    tcemu_status status = TCEMU_OK;
    if (slot->index == runner->recorded_index && runner->recorder) {
        status = recorder_finish(runner->recorder, runner->launch->options->record, &slot->findings,
                                 runner->launch->options, runner->launch->findings);
        runner->recorder = NULL;
    }
    if (runner->chip && slot->state == RUN_FINISHED)
        chip_admit(runner->chip, slot->script);
    cluster_run_destroy(slot->run);
    overlap_watch_finish(slot->watch, runner->launch->trail);
    text_free(&slot->output);
    findings_free(&slot->findings);
    return status;
}

/* Runs the slots from `first` on, and keeps those that are still waiting. */
static tcemu_status run_slots(struct runner *runner, size_t first, unsigned threads, bool *progress)
{
    const struct launch *launch = runner->launch;
    runner->first_slot = first;
    parallel_for(threads, runner->slots.count - first, run_slot, runner);

    tcemu_status status = TCEMU_OK;
    size_t kept = first;
    for (size_t i = first; i < runner->slots.count; i++) {
        struct slot *slot = &runner->slots.items[i];
        if (status == TCEMU_OK && slot->output.length && launch->output)
            launch->output(launch->output_user, slot->output.data, slot->output.length);
        text_free(&slot->output);
        *progress |= slot->changed_something;
        if (status == TCEMU_OK && slot->state == RUN_FINISHED)
            pass_on(runner, slot);
        if (status == TCEMU_OK && slot->state == RUN_FAULTED)
            status = take_findings(runner, slot);
        if (status == TCEMU_OK && slot->state == RUN_FINISHED)
            status = retire(runner, slot);
        else
            runner->slots.items[kept++] = *slot;
    }
    runner->slots.count = kept;
    return status;
}

static tcemu_status report_grid_deadlock(struct runner *runner, uint64_t not_started)
{
    struct slot *first = &runner->slots.items[0];
    struct findings *findings = &first->run->cluster->findings;
    uint64_t blocks = runner->grid.shape.cta_count;
    cluster_run_report_deadlock(first->run);
    if (runner->slots.count > 1)
        report_note(findings, NULL, "%" PRIu64 " blocks wait like this, for global memory to change",
                    runner->slots.count * blocks);
    if (not_started)
        report_note(findings, NULL,
                    "%" PRIu64 " more blocks cannot start until some of those end: the chip is full",
                    not_started * blocks);
    else if (!runner->launch->is_cooperative)
        report_note(
            findings, NULL,
            "a wait for the host or for another stream cannot end here, where launches run one by one");
    if (runner->launch->options->sample)
        report_note(findings, NULL, "they may be waiting for a block that --sample left out");
    checker_conclude(first->run->checker, first->run->cluster, &first->findings);
    return take_findings(runner, first);
}

static bool is_deadlocked(const struct runner *runner)
{
    uint64_t steps_in_vain = 0;
    bool all_stuck = true;
    VEC_FOR_EACH (slot, &runner->slots) {
        const struct idleness *idle = &slot->run->idle;
        if (!idle->is_stuck && idle->steps_in_vain == 0)
            return false;
        all_stuck &= idle->is_stuck;
        steps_in_vain += idle->steps_in_vain;
    }
    return runner->slots.count && (all_stuck || steps_in_vain > patience(runner->launch->options));
}

static uint64_t cluster_of(const struct grid *grid, tcemu_dim block)
{
    tcemu_dim size = grid->config.cluster, clusters = grid_clusters(grid);
    return block.x / size.x + clusters.x * (block.y / size.y + (uint64_t)clusters.y * (block.z / size.z));
}

/* A sample has the first cluster, the last, and others at equal distances. */
static bool is_chosen(const struct runner *runner, uint64_t index)
{
    const struct run_options *options = runner->launch->options;
    const uint64_t last = runner->backlog.total - 1, gaps = options->sample - 1;
    if (options->only_block)
        return index == cluster_of(&runner->grid, *options->only_block);
    if (!options->sample || gaps >= last || index == 0 || index == runner->recorded_index)
        return true;
    return gaps && (index == last || (index % (last / gaps) == 0 && index / (last / gaps) < gaps));
}

static tcemu_status run_grid(struct runner *runner)
{
    uint64_t total = volume(grid_clusters(&runner->grid));
    size_t room = (size_t)MIN(resident_clusters(&runner->grid), total);
    runner->grid.backlog = &runner->backlog;
    runner->grid.publications = &runner->publications;
    if (!VEC_RESERVE(&runner->slots, room) || !backlog_init(&runner->backlog, total, room))
        return report_out_of_memory(runner->launch->findings);
    while (runner->backlog.next < total || runner->slots.count) {
        size_t set_aside = runner->slots.count;
        for (uint64_t index; runner->slots.count < room && backlog_start(&runner->backlog, &index);)
            if (is_chosen(runner, index))
                runner->slots.items[runner->slots.count++] = (struct slot){.index = index};
        bool progress = runner->slots.count > set_aside;
        tcemu_status status = run_slots(runner, set_aside, runner->launch->options->threads, &progress);
        if (status == TCEMU_OK)
            status = run_slots(runner, 0, 1, &progress);
        if (status != TCEMU_OK)
            return status;
        VEC_FOR_EACH (slot, &runner->slots)
            if (progress)
                cluster_run_wake(slot->run);
        if (is_deadlocked(runner))
            return report_grid_deadlock(runner, backlog_length(&runner->backlog));
    }
    return runner->has_error ? TCEMU_FAULT : TCEMU_OK;
}

static tcemu_status choose_recording(struct runner *runner)
{
    const struct launch *launch = runner->launch;
    tcemu_dim block = launch->options->record_block, grid = launch->config.grid;
    bool has_block = block.x < grid.x && block.y < grid.y && block.z < grid.z;
    if (launch->record == RECORD_NOTHING || (launch->record == RECORD_IF_SHORT && !has_block))
        return TCEMU_OK;
    if (!has_block)
        return report(launch->findings, FINDING_BAD_INPUT, NULL,
                      "cannot record block (%u,%u,%u): launch %" PRIu64 " has a grid of (%u,%u,%u)", block.x,
                      block.y, block.z, launch->number, grid.x, grid.y, grid.z);
    runner->recorded_index = cluster_of(&runner->grid, block);
    return TCEMU_OK;
}

static bool prepare(const struct launch *launch)
{
    struct kernel *kernel = launch->kernel;
    for (size_t i = 0; i < kernel->reachable_count; i++)
        if (!function_prepare(kernel->reachable[i], &kernel->module->arena))
            return false;
    kernel->regions[kernel->region_count - 1].size = (uint32_t)launch->config.dynamic_shared_bytes;
    struct global_memory *global = kernel->module->global;
    if (!global_alloc_at(global, PARAMETER_ADDRESS, kernel->parameter_bytes))
        return false;
    if (launch->is_cooperative && global_alloc_at(global, GRID_WORKSPACE_ADDRESS, GRID_WORKSPACE_BYTES))
        memset(global_bytes(global, GRID_WORKSPACE_ADDRESS, GRID_WORKSPACE_BYTES), 0, GRID_WORKSPACE_BYTES);
    for (size_t i = 0; i < kernel->info.parameter_count; i++) {
        const tcemu_parameter *parameter = &kernel->info.parameters[i];
        if (parameter->size)
            memcpy(global_bytes(global, PARAMETER_ADDRESS + parameter->offset, parameter->size),
                   launch->arguments[i], parameter->size);
    }
    return true;
}

/* In a kernel with setmaxnreg, ptxas gives each thread as many as the kernel's directives allow. */
static unsigned thread_registers(const struct launch *launch)
{
    enum { UNIT = 8, MOST = 256, WARPGROUP_THREADS = WARPGROUP_WARPS * WARP_LANES };
    const struct kernel *kernel = launch->kernel;
    if (!kernel->has_thread_limit)
        return kernel->info.max_registers;
    uint64_t threads =
        align_up(kernel->info.max_threads, WARPGROUP_THREADS) * MAX(kernel->min_blocks_per_sm, 1U);
    unsigned fitting = (unsigned)(launch->device->registers_per_sm / threads / UNIT * UNIT);
    return MIN(fitting, kernel->info.max_registers ? kernel->info.max_registers : MOST);
}

/* Without setmaxnreg, ptxas takes what the kernel needs: a few more than its values do. */
static unsigned likely_registers(const struct grid *grid)
{
    enum { SPARE = 8, MOST = 255 };
    const unsigned needed = grid->kernel->function->live_words + SPARE,
                   allowed = grid->shape.thread_registers;
    return MIN(needed, allowed ? allowed : MOST);
}

static tcemu_status run_timed(struct runner *runner)
{
    const struct launch *launch = runner->launch;
    const struct run_options *options = launch->options;
    runner->chip = chip_create(&(struct timed_launch){
        launch->profile, &runner->grid.shape, launch->device, volume(grid_clusters(&runner->grid)),
        likely_registers(&runner->grid), options->cold_l2, options->timeline});
    tcemu_status status = runner->chip ? run_grid(runner) : report_out_of_memory(launch->findings);
    const bool has_ended = runner->chip && !runner->slots.count && (status == TCEMU_OK || runner->has_error);
    if (has_ended && !(*launch->timing = chip_finish(runner->chip)))
        status = report_out_of_memory(launch->findings);
    json_object_set_new(*launch->timing, "title", json_string(launch->kernel->shown_name));
    json_object_set_new(*launch->timing, "fingerprint",
                        json_sprintf("%08x", kernel_fingerprint(launch->kernel)));
    return status;
}

tcemu_status launch_run(const struct launch *launch)
{
    const struct kernel *kernel = launch->kernel;
    const tcemu_launch_config *config = &launch->config;
    if (!prepare(launch))
        return report_out_of_memory(launch->findings);
    size_t shared_end = config->dynamic_shared_bytes ? kernel->dynamic_start + config->dynamic_shared_bytes
                                                     : SHARED_START + kernel->info.static_shared_bytes;
    struct runner runner = {
        .launch = launch,
        .grid = {kernel, *config, launch->has_clusters, launch->number, launch->device, launch->options,
                 .shape = {launch->arch, kernel->module->global, (unsigned)volume(config->cluster),
                           (unsigned)volume(config->block), (uint32_t)shared_end, kernel->regions,
                           kernel->region_count, kernel->uses_reserved_shared, kernel->has_mma,
                           thread_registers(launch)},
                 .workspace = launch->is_cooperative ? GRID_WORKSPACE_ADDRESS : 0},
        .first_fault = UINT64_MAX,
        .recorded_index = UINT64_MAX,
    };

    /* The host program may have changed the rounding mode or flush subnormals. New threads inherit this. */
    fenv_t callers_environment;
    fegetenv(&callers_environment);
    fesetenv(FE_DFL_ENV);
    tcemu_status status = choose_recording(&runner);
    if (status == TCEMU_OK)
        status = launch->profile ? run_timed(&runner) : run_grid(&runner);
    fesetenv(&callers_environment);

    VEC_FOR_EACH (slot, &runner.slots)
        retire(&runner, slot);
    chip_destroy(runner.chip);
    VEC_FREE(&runner.slots);
    backlog_free(&runner.backlog);
    VEC_FREE(&runner.publications.list);
    global_free(kernel->module->global, PARAMETER_ADDRESS);
    if (launch->is_cooperative)
        global_free(kernel->module->global, GRID_WORKSPACE_ADDRESS);
    return status;
}
