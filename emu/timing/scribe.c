#include "timing/scribe_state.h"

enum {
    LONG_PATH = 512, /* paces, after which a stretch ends at the next jump */
    LONGEST_PATH = 8192,
    L1_BYTES = 256 * 1024,      /* with shared memory */
    CONSTANT_ADDRESS_BITS = 32, /* parameters and constants lie below this, and have a cache of their own */
};

void script_free(struct script *script)
{
    if (!script)
        return;
    for (unsigned i = 0; script->streams && i < script->warp_count; i++)
        VEC_FREE(&script->streams[i]);
    VEC_FREE(&script->actions);
    VEC_FREE(&script->signal_counts);
    VEC_FREE(&script->extents);
    arena_free(&script->arena);
    free(script);
}

struct scribe *scribe_attach(struct cluster *cluster, struct repertoire *repertoire)
{
    struct scribe *self = calloc(1, sizeof *self);
    struct script *script = self ? calloc(1, sizeof *script) : NULL;
    if (!script) {
        free(self);
        return NULL;
    }
    const unsigned blocks = cluster->shape->cta_count;
    script->warp_count = blocks * cluster->ctas[0].warp_count;
    script->streams = arena_alloc(&script->arena, script->warp_count, sizeof *script->streams);
    *self = (struct scribe){
        {deeds_on_issue, deeds_on_complete, .next = cluster->observers, .signal = deeds_on_signal},
        cluster,
        repertoire,
        repertoire->profile,
        script,
        calloc(script->warp_count, sizeof *self->pens),
        .named_gates = calloc(blocks, sizeof *self->named_gates)};
    if (!script->streams || !self->pens || !self->named_gates) {
        self->failed = true;
        scribe_finish(self);
        return NULL;
    }
    cluster->observers = &self->observer;
    return self;
}

struct script *scribe_finish(struct scribe *self)
{
    if (!self)
        return NULL;
    for (struct observer **link = &self->cluster->observers; *link; link = &(*link)->next) {
        if (*link == &self->observer) {
            *link = self->observer.next;
            break;
        }
    }
    for (unsigned i = 0; self->pens && i < self->script->warp_count; i++)
        VEC_FREE(&self->pens[i].path);
    struct script *script = self->failed ? NULL : self->script;
    script_free(self->failed ? self->script : NULL);
    map_free(&self->actions);
    VEC_FREE(&self->gates);
    VEC_FREE(&self->mbarriers);
    free(self->named_gates);
    free(self->pens);
    free(self->l1);
    free(self);
    return script;
}

static uint64_t hash_path(const struct pen *pen)
{
    uint64_t hash = HASH_START;
    VEC_FOR_EACH (pace, &pen->path)
        hash = hash_word(hash, (uintptr_t)pace->instruction << 8 | (uint8_t)*pace->recipe);
    return hash;
}

static const struct stretch *find_stretch(struct repertoire *repertoire, const struct pen *pen, uint64_t path)
{
    pthread_mutex_lock(&repertoire->lock);
    const struct stretch *stretch = map_get(&repertoire->stretches, &path, sizeof path);
    const uint64_t *key = stretch ? NULL : arena_copy(&repertoire->arena, &path, 1, sizeof path);
    if (key)
        stretch = stretch_schedule(pen->path.items, pen->path.count, repertoire->profile, &repertoire->arena);
    if (key && stretch)
        map_put(&repertoire->stretches, key, sizeof *key, (void *)stretch); /* only to save time */
    pthread_mutex_unlock(&repertoire->lock);
    return stretch;
}

struct numbered_action {
    struct action action;
    uint32_t number;
};

static const struct numbered_action *find_action(struct scribe *self, const struct pen *pen,
                                                 const struct deed *deed)
{
    struct script *script = self->script;
    struct numbered_action *found = map_get(&self->actions, deed, sizeof *deed);
    if (found || !(found = arena_alloc(&script->arena, 1, sizeof *found)))
        return found;
    found->action = (struct action){
        *deed, find_stretch(self->repertoire, pen, deed->path),
        .warps = arena_alloc(&script->arena, self->cluster->shape->cta_count, sizeof(uint32_t))};
    found->number = (uint32_t)script->actions.count;
    return found->action.stretch && found->action.warps && VEC_PUSH(&script->actions, &found->action) &&
                   map_put(&self->actions, &found->action.deed, sizeof *deed, found)
               ? found
               : NULL;
}

static bool put_address(stream_words *stream, uint64_t address)
{
    return VEC_PUSH(stream, (uint32_t)address) && VEC_PUSH(stream, (uint32_t)(address >> 32));
}

void scribe_write(struct scribe *self, const struct warp *warp, const struct op *op, struct deed deed,
                  uint64_t tma_address)
{
    struct pen *pen = pen_of(self, warp);
    stream_words *stream = &self->script->streams[pen - self->pens];
    deed.path = hash_path(pen);
    deed.place = op->place;
    deed.op = op->kind;
    deed.loads = pen->next.loads;
    deed.copies = pen->next.copies;
    deed.stores = pen->next.stores;
    deed.wavefronts = pen->next.wavefronts;
    deed.gates = (uint32_t)self->gates.count;
    const struct numbered_action *found = find_action(self, pen, &deed);
    bool written = found && VEC_PUSH(stream, found->number) &&
                   (!stretch_has_address(&deed) ||
                    (put_address(stream, pen->read_address) && put_address(stream, pen->write_address))) &&
                   (!deed.copied.bytes || put_address(stream, tma_address));
    VEC_FOR_EACH (gate, &self->gates) {
        written = written && VEC_PUSH(stream, *gate);
        self->script->signal_counts.items[*gate] += deed.kind != DEED_WAIT;
    }
    self->failed |= !written;
    self->gates.count = pen->path.count = 0;
    self->signals_peer = false;
    pen->next = (struct deed){0};
    pen->polled = NULL;
}

/* ptxas loads a constant for all lanes or for each, and the two go through different caches. In its code,
 * most lines that are read more than once are read both ways. */
static void use_constant_line(struct scribe *self, const struct warp *warp, const struct place *place,
                              unsigned line)
{
    uint64_t *used = pen_of(self, warp)->constant_lines;
    const unsigned cache = used[0] >> line & 1;
    if (!(used[cache] >> line & 1))
        scribe_write(self, warp, &(struct op){OP_LOAD, .place = place},
                     (struct deed){.kind = DEED_CONSTANT, .barrier = cache * CONSTANT_LINES + line}, 0);
    used[cache] |= UINT64_C(1) << line;
}

static bool is_branch(const char *recipe)
{
    return recipe[0] == WORK_BRANCH && (!recipe[1] || recipe[1] == WORK_JOINING);
}

static const char *branch_recipe(const struct instruction *branch, uint32_t lanes, uint32_t present)
{
    if (lanes && lanes != present)
        return "v";
    if (!lanes || branch->falls_through)
        return branch->recipe;
    return branch->recipe[1] == WORK_JOINING ? "jy" : "j";
}

void scribe_step(struct scribe *self, const struct warp *warp, const struct instruction *instruction,
                 uint32_t lanes, uint32_t present)
{
    struct pen *pen = pen_of(self, warp);
    const char *recipe = instruction->recipe;
    self->has_instructions = true;
    if (pen->path.count >= LONG_PATH &&
        (*VEC_LAST(&pen->path)->recipe == WORK_JUMP || pen->path.count >= LONGEST_PATH))
        scribe_write(self, warp, &(struct op){OP_LOAD, .place = instruction->place}, (struct deed){0}, 0);
    if (is_branch(recipe))
        recipe = branch_recipe(instruction, lanes, present);
    else if (*recipe && !lanes)
        recipe = "i";
    self->failed |= !VEC_PUSH(&pen->path, (struct pace){instruction, recipe});
    if (instruction->driver_line)
        use_constant_line(self, warp, instruction->place, instruction->driver_line);
}

void scribe_use_constant(struct scribe *self, const struct warp *warp, const struct place *place,
                         uint64_t address)
{
    enum { CONSTANT_LINE_BYTES = 64 };
    use_constant_line(self, warp, place, (DRIVER_LINES + address / CONSTANT_LINE_BYTES) % CONSTANT_LINES);
}

void scribe_name_work(struct scribe *self, const struct warp *warp, const char *recipe)
{
    static const struct instruction of_trace = {0};
    struct pen *pen = pen_of(self, warp);
    if (!self->has_instructions)
        self->failed |= !VEC_PUSH(&pen->path, (struct pace){&of_trace, recipe});
    else if (pen->path.count)
        VEC_LAST(&pen->path)->recipe = recipe;
}

bool scribe_fold_poll(struct scribe *self, const struct warp *warp, const struct op *op)
{
    struct pen *pen = pen_of(self, warp);
    const bool repeats = pen->polled && pen->polled == op->place;
    if (repeats)
        pen->path.count = pen->polled_at;
    pen->polled = op->place;
    pen->polled_at = pen->path.count;
    return repeats;
}

void scribe_note_extent(struct scribe *self, struct extent extent)
{
    VEC_FOR_EACH (known, &self->script->extents) {
        if (known->address == extent.address) {
            known->is_written |= extent.is_written;
            return;
        }
    }
    self->failed |= !VEC_PUSH(&self->script->extents, extent);
}

static void tally_global(struct scribe *self, const struct warp *warp, struct traffic *sum,
                         struct traffic traffic, uint64_t address)
{
    struct pen *pen = pen_of(self, warp);
    const bool writes = sum == &pen->next.stores;
    const tcemu_allocation *allocation =
        traffic.bytes ? global_at_or_below(self->cluster->shape->global, address) : NULL;
    if (allocation)
        scribe_note_extent(self, (struct extent){allocation->address, allocation->size, writes});
    if (writes && !sum->bytes)
        pen->write_address = address;
    if (!writes && !pen->next.loads.bytes && !pen->next.copies.bytes)
        pen->read_address = address;
    sum->bytes += traffic.bytes;
    sum->requests += traffic.requests;
}

/* Each block is taken to have an L1 of its own, and to find there only what it has loaded itself. */
static struct traffic miss_l1(struct scribe *self, const struct warp *warp, const struct op *op)
{
    const struct cluster_shape *shape = self->cluster->shape;
    const size_t lines = MIN((L1_BYTES - shape->shared_end) / LINE_BYTES, 1021U) | 1;
    if (!self->l1 && op->order == ORDER_WEAK)
        self->failed |= !(self->l1 = calloc(lines * shape->cta_count, sizeof *self->l1));
    const bool is_cached = self->l1 && op->order == ORDER_WEAK;
    return coalesce(op->access.address, op->lanes, is_cached ? self->l1 + lines * warp->cta->rank : NULL,
                    lines);
}

static void tally_global_access(struct scribe *self, const struct warp *warp, const struct op *op)
{
    struct pen *pen = pen_of(self, warp);
    const uint64_t address = op->access.address->lane[lowest_bit(op->lanes)];
    const bool has_result = op->kind != OP_STORE && op->access.results[0];
    if (address >> CONSTANT_ADDRESS_BITS == 0 && op->kind == OP_LOAD) {
        scribe_use_constant(self, warp, op->place, address);
        return;
    }
    if (has_result && op->order != ORDER_WEAK && address == pen->read_address &&
        scribe_fold_poll(self, warp, op))
        return;
    const struct traffic traffic = miss_l1(self, warp, op);
    if (op->kind == OP_LOAD || has_result) {
        scribe_name_work(self, warp, traffic.bytes ? "g" : "c");
        tally_global(self, warp, &pen->next.loads, traffic, address);
    } else {
        scribe_name_work(self, warp, "G");
        tally_global(self, warp, &pen->next.stores, coalesce(op->access.address, op->lanes, NULL, 0),
                     address);
    }
}

static void tally_copy(struct scribe *self, const struct warp *warp, const struct op *op)
{
    uint32_t reading = op->lanes;
    FOR_EACH_LANE (lane, op->cp_async.source_bytes ? op->lanes : 0)
        reading &= ~((uint32_t)((uint32_t)op->cp_async.source_bytes->lane[lane] == 0) << lane);
    if (!self->has_instructions)
        scribe_name_work(self, warp, "C");
    if (reading)
        tally_global(self, warp, &pen_of(self, warp)->next.copies,
                     coalesce(op->cp_async.from, reading, NULL, 0),
                     op->cp_async.from->lane[lowest_bit(reading)]);
}

bool scribe_tally_access(struct scribe *self, const struct warp *warp, const struct op *op)
{
    const bool is_plain = op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_ATOMIC;
    if (op->kind == OP_CP_ASYNC) {
        tally_copy(self, warp, op);
    } else if (is_plain && op->access.space == SPACE_GLOBAL) {
        tally_global_access(self, warp, op);
    } else if (is_plain || op->kind == OP_LDMATRIX || op->kind == OP_STMATRIX) {
        scribe_name_work(self, warp, op_loads_shared(op) ? "l" : "L");
        pen_of(self, warp)->next.wavefronts += shared_wavefronts(op);
    } else {
        return false;
    }
    return true;
}
