/* Sums a launch up, as docs/timing.md describes its members of the report. */
#include "machine/describe.h"
#include "timing/advice.h"
#include "timing/memory.h"
#include "timing/timeline.h"
#include "timing/words.h"

enum { MOST_STALLS = 32 };

/* A unit that is busy for less of the time than this is not what the launch waits for. */
#define SATURATION 0.6

/* A trace has a place for each round of a loop. */
static bool are_one_place(const struct place *a, const struct place *b)
{
    return a == b || (a && b && a->file == b->file && a->line == b->line && a->column == b->column);
}

static struct stall *find_stall(struct chip *chip, const struct deed *deed, enum op_kind op)
{
    VEC_FOR_EACH (stall, &chip->stalls)
        if (stall->op == op && are_one_place(stall->place, deed->place))
            return stall;
    chip->failed |= !VEC_PUSH(&chip->stalls, (struct stall){deed->place, .op = op, .queue = deed->queue,
                                                            .first_barrier = UINT32_MAX});
    return chip->failed ? NULL : VEC_LAST(&chip->stalls);
}

static void add_stall(struct chip *chip, const struct action *action, enum op_kind op,
                      const double cycles[CAUSES])
{
    double total = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        total += cycles[cause];
    struct stall *stall = total > 0 ? find_stall(chip, &action->deed, op) : NULL;
    if (!stall)
        return;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        stall->cycles[cause] += cycles[cause];
    for (unsigned rank = 0; rank < chip->launch.shape->cta_count; rank++)
        stall->warps[rank] |= action->warps[rank];
    if (total > stall->largest_part) {
        stall->largest_part = total;
        stall->culprit = op == OP_LOAD || op == OP_STORE ? NULL : action->culprit;
    }
    stall->total += total;
    stall->first_barrier = MIN(stall->first_barrier, action->deed.barrier);
    stall->last_barrier = MAX(stall->last_barrier, action->deed.barrier);
}

void account_for_stalls(struct chip *chip, const struct resident *resident)
{
    VEC_FOR_EACH (action, &resident->script->actions) {
        add_stall(chip, *action, (*action)->deed.op, (*action)->stalled);
        add_stall(chip, *action, OP_LOAD, (double[CAUSES]){[CAUSE_LOAD] = (*action)->stalled_for_loads});
        add_stall(chip, *action, OP_STORE,
                  (double[CAUSES]){[CAUSE_STORE] = (*action)->stalled_behind_stores});
    }
}

static json_t *share_json(double part, double whole)
{
    return json_real(whole > 0 ? round(1000 * fmin(part / whole, 1)) / 1000 : 0);
}

static json_t *barrier_json(const struct chip *chip, const struct stall *stall)
{
    struct text name = {0};
    if (stall->op == OP_MBARRIER_WAIT) {
        describe_shared(&name, &(struct cluster){.shape = chip->launch.shape}, stall->first_barrier);
        if (stall->last_barrier != stall->first_barrier)
            text_printf(&name, " to 0x%x", stall->last_barrier);
    } else if (stall->op == OP_BARRIER_SYNC) {
        text_printf(&name, stall->last_barrier == stall->first_barrier ? "barrier %u" : "barriers %u to %u",
                    stall->first_barrier, stall->last_barrier);
    }
    json_t *json = name.length ? json_string(text_string(&name)) : NULL;
    text_free(&name);
    return json;
}

static enum cause main_cause(const struct stall *stall)
{
    enum cause most = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        most = stall->cycles[cause] > stall->cycles[most] ? cause : most;
    return most;
}

/* Unrolling makes many instructions of one line of the source. */
static bool are_copies(const struct stall *a, const struct stall *b)
{
    const struct place *x = a->place, *y = b->place;
    if (!x || !y || a->op != b->op || a->queue != b->queue || main_cause(a) != main_cause(b) ||
        memcmp(a->warps, b->warps, sizeof a->warps) != 0)
        return false;
    return x->source_file ? x->source_file == y->source_file && x->source_line == y->source_line &&
                                x->caller_line == y->caller_line
                          : x->line == y->line;
}

static void merge_copies(struct chip *chip)
{
    struct stall *stalls = chip->stalls.items;
    size_t kept = 0;
    for (size_t i = 0; i < chip->stalls.count; i++) {
        struct stall *first = stalls;
        while (first < stalls + kept && !are_copies(first, &stalls[i]))
            first++;
        if (first == stalls + kept) {
            stalls[kept++] = stalls[i];
            continue;
        }
        first->total += stalls[i].total;
        first->first_barrier = MIN(first->first_barrier, stalls[i].first_barrier);
        first->last_barrier = MAX(first->last_barrier, stalls[i].last_barrier);
    }
    chip->stalls.count = kept;
}

static json_t *stall_json(const struct chip *chip, const struct stall *stall)
{
    static const char *const causes[CAUSES] = {"warps", "loads",         "stores",
                                               "MMAs",  "tensor memory", "a fence"};
    double lifetime = 0;
    uint32_t warps = 0;
    for (unsigned rank = 0; rank < MOST_RANKS; rank++) {
        warps |= stall->warps[rank];
        FOR_EACH_BIT (index, stall->warps[rank])
            lifetime += chip->lifetimes[rank][index];
    }
    struct text who = {0};
    text_put_ranges(&who, warps);
    const struct place nowhere = {0}, *place = stall->place ? stall->place : &nowhere;
    const struct place caller = {.file = place->caller_file, .line = place->caller_line};
    json_t *json = json_pack(
        "{ss so* ss so sI so ss* si so* si ss so*}", "instruction", wait_name(stall->op, stall->queue),
        "barrier", barrier_json(chip, stall), "warps", text_string(&who), "share",
        share_json(stall->total, lifetime), "cycles", llround(stall->total), "at", place_name(place), "file",
        NULL, "line", (int)(place->source_file ? place->source_line : place->line), "called_at",
        caller.file ? place_name(&caller) : NULL, "instruction_line", (int)place->line, "waits_for",
        causes[main_cause(stall)], "last_signal", stall->culprit ? place_name(stall->culprit) : NULL);
    json_object_set_new(json, "file", json_string(place->source_file ? place->source_file : place->file));
    text_free(&who);
    return json;
}

static int compare_stalls(const void *left, const void *right)
{
    const struct stall *a = left, *b = right;
    if (a->total != b->total)
        return a->total < b->total ? 1 : -1;
    return a->place && b->place ? (int)a->place->line - (int)b->place->line : 0;
}

static json_t *stalls_json(struct chip *chip)
{
    json_t *list = json_array();
    merge_copies(chip);
    if (chip->stalls.count)
        qsort(chip->stalls.items, chip->stalls.count, sizeof *chip->stalls.items, compare_stalls);
    for (size_t i = 0; i < MIN(chip->stalls.count, (size_t)MOST_STALLS); i++)
        json_array_append_new(list, stall_json(chip, &chip->stalls.items[i]));
    return list;
}

enum resource {
    TENSOR_CORE,
    SHARED_MEMORY,
    ISSUE,
    LOGIC,
    SPECIAL_FUNCTIONS,
    TMA,
    SM_IN,
    SM_OUT,
    L2,
    DRAM,
    RESOURCES
};

static const char *const resource_names[RESOURCES] = {
    "tensor_core", "shared_memory", "issue",  "logic", "special_functions",
    "tma",         "sm_in",         "sm_out", "l2",    "dram"};

/* The busy cycles of each resource: the mean of the SMs that had a block, or of the chip's. Returns the
 * former.
 */
static unsigned sum_busy(const struct chip *chip, double busy[RESOURCES])
{
    unsigned used = 0;
    for (const struct sm *sm = chip->sms; sm < chip->sms + chip->sm_count; sm++) {
        used += sm->is_used;
        busy[TENSOR_CORE] += sm->math;
        busy[SHARED_MEMORY] += sm->operands + sm->banks.busy;
        busy[TMA] += sm->tma.busy;
        busy[SM_IN] += sm->inward.busy;
        busy[SM_OUT] += sm->outward.busy;
        busy[ISSUE] += sm->math * chip->profile->mma.issue_share + sm->issued / SCHEDULERS;
        for (unsigned i = 0; i < SCHEDULERS; i++) {
            busy[LOGIC] += sm->pipes[i][PIPE_LOGIC].busy / SCHEDULERS;
            busy[SPECIAL_FUNCTIONS] += sm->pipes[i][PIPE_SPECIAL].busy / SCHEDULERS;
        }
    }
    for (enum resource resource = 0; resource < L2; resource++)
        busy[resource] /= MAX(used, 1U);
    busy[L2] = memory_busiest_link(chip->memory);
    busy[DRAM] = chip->memory->l2.dram.busy;
    return used;
}

json_t *account_for_launch(struct chip *chip)
{
    double span = 0, end = 0, occupied = 0, busy[RESOURCES] = {0};
    for (const struct sm *sm = chip->sms; sm < chip->sms + chip->sm_count; sm++) {
        span = fmax(span, sm->last_end - sm->first_start);
        occupied += sm->last_end - sm->first_start;
        end = fmax(end, fmax(sm->last_end, sm->stores_done));
    }
    const unsigned used = sum_busy(chip, busy);
    json_t *utilisation = json_object();
    enum resource busiest = 0;
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        json_object_set_new(utilisation, resource_names[resource], share_json(busy[resource], span));
        busiest = busy[resource] > busy[busiest] ? resource : busiest;
    }
    const struct profile *profile = chip->profile;
    const double cycles = end + profile->chip.launch_gap, blocks = (double)MAX(chip->block_count, 1U);
    json_t *account = json_pack(
        "{sI sI s{sI sI sI} sf s{so* so*} si si si si sb so ss so}", "cycles", llround(cycles), "sm_cycles",
        llround(span), "cta_cycles", "min", llround(fmin(chip->least_block, chip->most_block)), "mean",
        llround(chip->block_cycles / blocks), "max", llround(chip->most_block), "microseconds",
        round(1000 * cycles / profile->chip.megahertz) / 1000, "profile", "name", json_string(profile->name),
        "standing", json_string(profile->standing), "sms", (int)chip->sm_count, "sms_used", (int)used,
        "ctas_per_sm", (int)chip->blocks_per_sm, "registers", (int)chip->launch.thread_registers, "warm_l2",
        cache_is_warm(&chip->memory->l2), "utilisation", utilisation, "bound",
        busy[busiest] >= SATURATION * span && span > 0 ? resource_names[busiest] : "latency", "stalls",
        stalls_json(chip));
    json_object_set_new(account, "advice", advise(account, span > 0 ? occupied / used / span : 1));
    if (chip->timeline)
        json_object_set_new(account, "timeline", timeline_json(chip->timeline));
    return account;
}
