#include "api/repeats.h"

#include <stdatomic.h>

#include "base/text.h"
#include "ptx/launch.h"

enum { READS = 1, WRITES = 2 };

/* An allocation that the launch used when it last ran. Contents are known by their hashes. */
struct buffer {
    uint64_t address, size;
    unsigned use;
    bool knows_before;
    uint64_t before, after, now;
    void *result; /* the bytes after, if they were not those before */
};

struct repeat {
    struct text key;
    bool is_taken, is_known;
    bool is_hashed;             /* the buffers' `now` is of the launch at hand */
    VEC(struct buffer) buffers; /* by address */
};

/* Notes how each allocation is used, from any thread. */
struct usage {
    struct observer observer;    /* first */
    struct global_memory memory; /* a copy of the table of allocations, which a launch adds its own to */
    _Atomic uint8_t *uses;
    tcemu_output_fn *output;
    void *output_user;
    bool has_printed;
};

/* One to one in each argument, so a change in a single word always changes a hash. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    uint64_t mixed = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
    return mixed ^ mixed >> 29;
}

/* In four chains, so that it keeps up with memory. */
static uint64_t hash_contents(const uint8_t *bytes, uint64_t size)
{
    uint64_t chains[4] = {1, 2, 3, 4}, at = 0;
    for (; at + sizeof chains <= size; at += sizeof chains)
        for (size_t i = 0; i < ARRAY_SIZE(chains); i++)
            chains[i] = mix(chains[i], load_bytes(bytes + at + 8 * i, 8));
    uint64_t hash = hash_bytes(HASH_START, bytes + at, size - at);
    for (size_t i = 0; i < ARRAY_SIZE(chains); i++)
        hash = mix(hash, chains[i]);
    return hash;
}

static void forget(struct repeat *repeat)
{
    VEC_FOR_EACH (buffer, &repeat->buffers)
        free(buffer->result);
    VEC_FREE(&repeat->buffers);
    repeat->is_known = false;
}

struct repeat *repeats_find(struct repeats *repeats, const struct launch *launch,
                            const struct kernel *primary)
{
    const tcemu_launch_config *config = &launch->config;
    const tcemu_dim dims[] = {config->grid, config->block, config->cluster};
    const uint64_t words[] = {(uintptr_t)launch->kernel, (uintptr_t)primary, config->dynamic_shared_bytes,
                              launch->is_cooperative, launch->has_clusters};
    struct text key = {0};
    text_append(&key, (const char *)dims, sizeof dims);
    text_append(&key, (const char *)words, sizeof words);
    for (size_t i = 0; i < launch->kernel->info.parameter_count; i++)
        text_append(&key, launch->arguments[i], launch->kernel->info.parameters[i].size);
    struct repeat *repeat = key.failed ? NULL : map_get(&repeats->by_key, key.data, key.length);
    if (repeat || key.failed || !VEC_RESERVE(&repeats->list, repeats->list.count + 1) ||
        (repeat = calloc(1, sizeof *repeat)) == NULL) {
        text_free(&key);
        return repeat;
    }
    repeat->key = key;
    repeats->list.items[repeats->list.count++] = repeat;
    return map_put(&repeats->by_key, key.data, key.length, repeat) ? repeat : NULL;
}

void repeats_free(struct repeats *repeats)
{
    VEC_FOR_EACH (repeat, &repeats->list) {
        forget(*repeat);
        text_free(&(*repeat)->key);
        free(*repeat);
    }
    VEC_FREE(&repeats->list);
    map_free(&repeats->by_key);
}

bool repeat_take_first(struct repeat *repeat)
{
    bool is_first = !repeat->is_taken;
    repeat->is_taken = true;
    return is_first;
}

/* Writing the same bytes again changes nothing, in a buffer that is not also read. */
static bool stays(const struct buffer *buffer)
{
    bool is_unchanged = buffer->knows_before && buffer->before == buffer->after;
    return buffer->now == buffer->after && (buffer->use != (READS | WRITES) || is_unchanged);
}

bool repeat_recall(struct repeat *repeat, struct global_memory *global)
{
    bool is_known = repeat->is_known;
    VEC_FOR_EACH (buffer, &repeat->buffers) {
        const uint8_t *bytes = global_bytes(global, buffer->address, buffer->size);
        if (!bytes) {
            forget(repeat);
            return false;
        }
        buffer->now = hash_contents(bytes, buffer->size);
        is_known &= stays(buffer) || (buffer->result && buffer->now == buffer->before);
    }
    VEC_FOR_EACH (buffer, &repeat->buffers)
        if (is_known && !stays(buffer))
            memcpy(global_bytes(global, buffer->address, buffer->size), buffer->result, buffer->size);
    repeat->is_hashed = !is_known;
    return is_known;
}

static void note_use(const struct usage *usage, uint64_t address, enum access access)
{
    const tcemu_allocation *allocation = global_at_or_below(&usage->memory, address);
    if (!allocation || !allocation_holds(allocation, address, 1))
        return;
    _Atomic uint8_t *use = &usage->uses[allocation - usage->memory.allocations.items];
    unsigned bits = access == ACCESS_READ ? READS : access == ACCESS_WRITE ? WRITES : READS | WRITES;
    if (bits & ~(unsigned)atomic_load_explicit(use, memory_order_relaxed))
        atomic_fetch_or(use, bits);
}

static void touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                  const struct span *span)
{
    (void)warp, (void)op, (void)lanes;
    if (span->space == SPACE_GLOBAL)
        note_use((struct usage *)observer, span->address, span->access);
}

/* One allocation holds what all the lanes access. */
static void touch_lanes(struct observer *observer, const struct warp *warp, const struct op *op,
                        enum access access)
{
    struct span span = lane_span(&op->access, lowest_bit(op->lanes), access);
    touch(observer, warp, op, op->lanes, &span);
}

static void pass_output_on(void *user, const char *text, size_t size)
{
    struct usage *usage = user;
    usage->has_printed = true;
    if (usage->output)
        usage->output(usage->output_user, text, size);
}

static struct buffer learn_buffer(const struct repeat *earlier, const tcemu_allocation *allocation,
                                  unsigned use)
{
    struct buffer buffer = {allocation->address, allocation->size, use,
                            .after = hash_contents(allocation->host, allocation->size)};
    VEC_FOR_EACH (known, &earlier->buffers) {
        if (earlier->is_hashed && known->address == buffer.address && known->size == buffer.size) {
            buffer.knows_before = true;
            buffer.before = known->now;
        }
    }
    buffer.result = buffer.knows_before && buffer.before != buffer.after ? malloc(buffer.size) : NULL;
    if (buffer.result)
        memcpy(buffer.result, allocation->host, buffer.size);
    return buffer;
}

static void learn(struct repeat *repeat, const struct usage *usage, bool is_repeatable)
{
    struct repeat learnt = {repeat->key, repeat->is_taken, .is_known = is_repeatable};
    for (size_t i = 0; learnt.is_known && i < usage->memory.allocations.count; i++)
        if (usage->uses[i])
            learnt.is_known = VEC_PUSH(
                &learnt.buffers, learn_buffer(repeat, &usage->memory.allocations.items[i], usage->uses[i]));
    forget(repeat);
    *repeat = learnt;
}

tcemu_status repeat_run(struct repeat *repeat, struct launch launch)
{
    const tcemu_module *module = launch.kernel->module;
    size_t count = module->global->allocations.count;
    struct usage usage = {{.touch = touch, .touch_lanes = touch_lanes},
                          .uses = calloc(count + 1, sizeof *usage.uses),
                          .output = launch.output,
                          .output_user = launch.output_user};
    bool has_memory = usage.uses;
    VEC_FOR_EACH (allocation, &module->global->allocations)
        has_memory = has_memory && VEC_PUSH(&usage.memory.allocations, *allocation);

    struct run_options options = *launch.options;
    options.observer = &usage.observer;
    launch.options = &options;
    launch.output = pass_output_on;
    launch.output_user = &usage;
    tcemu_status status = has_memory ? launch_run(&launch) : report_out_of_memory(launch.findings);

    /* Observers are not shown every load of a constant. */
    VEC_FOR_EACH (variable, &module->variables)
        if (has_memory && (*variable)->space == STATE_CONST)
            note_use(&usage, (*variable)->location, ACCESS_READ);
    bool has_other_state = launch.kernel->uses_grid_id || module->global->device_heap.start;
    learn(repeat, &usage, status == TCEMU_OK && !usage.has_printed && !has_other_state);
    VEC_FREE(&usage.memory.allocations);
    free((void *)usage.uses);
    return status;
}
