/* From each operation to its deeds, with their costs from the profile. */
#include <math.h>

#include "desc/idesc.h"
#include "timing/scribe_state.h"

static uint32_t new_gate(struct scribe *self)
{
    if (VEC_PUSH(&self->script->signal_counts, 0))
        return (uint32_t)self->script->signal_counts.count - 1;
    self->failed = true;
    return NO_GATE;
}

static void add_gate(struct scribe *self, uint32_t gate)
{
    if (gate != NO_GATE && !(self->gates.count && *VEC_LAST(&self->gates) == gate))
        self->failed |= !VEC_PUSH(&self->gates, gate);
}

static struct mbarrier_gates *gates_of(struct scribe *self, uint32_t address)
{
    VEC_FOR_EACH (gates, &self->mbarriers)
        if (gates->address == address)
            return gates;
    self->failed |= !VEC_PUSH(&self->mbarriers, (struct mbarrier_gates){address, NO_GATE, NO_GATE});
    return self->failed ? NULL : VEC_LAST(&self->mbarriers);
}

void deeds_on_signal(struct observer *observer, const struct warp *warp, const struct op *op,
                     const struct mbarrier_event *event)
{
    (void)op;
    struct scribe *self = (struct scribe *)observer;
    struct mbarrier_gates *gates = gates_of(self, event->address);
    if (!gates)
        return;
    if (gates->current == NO_GATE)
        gates->current = new_gate(self);
    add_gate(self, gates->current);
    self->signals_peer |= shared_rank(event->address) != warp->cta->rank;
    if (event->completes)
        *gates = (struct mbarrier_gates){event->address, gates->current, NO_GATE};
}

static float signal_delay(const struct scribe *self)
{
    return (float)(self->signals_peer ? self->profile->mbarrier.remote_latency
                                      : self->profile->mbarrier.latency);
}

static void write_deed(struct scribe *self, const struct warp *warp, const struct op *op, struct deed deed)
{
    scribe_write(self, warp, op, deed, 0);
}

static void release_to_cluster(struct scribe *self, const struct warp *warp, const struct op *op)
{
    if (op->order == ORDER_RELEASE && op->scope >= SCOPE_CLUSTER &&
        (op->kind != OP_CLUSTER_ARRIVE || self->cluster->shape->cta_count > 1))
        write_deed(self, warp, op, (struct deed){.kind = DEED_CHIP_FENCE});
}

static void meet_at_barrier(struct scribe *self, const struct warp *warp, const struct op *op)
{
    const unsigned id = op->barrier.id % NAMED_BARRIERS;
    const unsigned warps =
        op->barrier.threads ? op->barrier.threads / WARP_LANES : count_bits(warp->cta->live_warps);
    uint32_t *gate = &self->named_gates[warp->cta->rank][id];
    if (warp->cta->barriers[id].arrivals == 0)
        *gate = new_gate(self);
    add_gate(self, *gate);
    write_deed(self, warp, op,
               (struct deed){.kind = DEED_SIGNAL,
                             .delay = (float)(self->profile->barrier.latency +
                                              self->profile->barrier.per_warp * warps)});
    if (op->kind != OP_BARRIER_SYNC)
        return;
    add_gate(self, *gate);
    write_deed(self, warp, op, (struct deed){.kind = DEED_WAIT, .barrier = id});
}

static void arrive_in_cluster(struct scribe *self, const struct warp *warp, const struct op *op)
{
    release_to_cluster(self, warp, op);
    if (self->cluster_phase != self->cluster->barrier_phase + 1)
        self->cluster_gate = new_gate(self);
    self->cluster_phase = self->cluster->barrier_phase + 1;
    add_gate(self, pen_of(self, warp)->cluster_gate = self->cluster_gate);
    write_deed(self, warp, op,
               (struct deed){.kind = DEED_SIGNAL, .delay = (float)self->profile->barrier.cluster_latency});
}

/* These must be seen before they take effect. */
void deeds_on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct scribe *self = (struct scribe *)observer;
    if (op->kind == OP_BARRIER_SYNC || op->kind == OP_BARRIER_ARRIVE)
        meet_at_barrier(self, warp, op);
    else if (op->kind == OP_CLUSTER_ARRIVE)
        arrive_in_cluster(self, warp, op);
    else if (op->kind == OP_MBARRIER_ARRIVE)
        release_to_cluster(self, warp, op);
}

static void wait_for_mbarrier(struct scribe *self, const struct warp *warp, const struct op *op)
{
    const uint32_t offset = shared_offset(op->mbarrier.address);
    scribe_fold_poll(self, warp, op);
    const struct mbarrier_gates *gates =
        op->mbarrier.passed ? gates_of(self, shared_address(warp->cta->rank, offset)) : NULL;
    if (!gates)
        return;
    add_gate(self, gates->open);
    write_deed(
        self, warp, op,
        (struct deed){.kind = DEED_WAIT, .barrier = offset, .hold = (float)self->profile->mbarrier.wait});
}

static void initialise_mbarrier(struct scribe *self, const struct warp *warp, const struct op *op)
{
    struct mbarrier_gates *gates = gates_of(self, op->mbarrier.address);
    if (gates)
        gates->open = gates->current = NO_GATE;
    scribe_name_work(self, warp, "n");
}

/* An MMA takes 32 bytes along K whatever its types, so its shape alone gives its time. `columns` are those
 * that each of the tensor core's rows works through. */
static struct deed mma_deed(const struct profile *profile, unsigned columns, unsigned a_rows, unsigned b_rows)
{
    const double math = columns * profile->mma.cycles_per_column;
    const double operands = (a_rows + b_rows) * MMA_K_BYTES / profile->shared.bytes_per_cycle;
    const double least =
        a_rows ? profile->mma.least_shared : profile->mma.least + profile->mma.least_per_column * columns;
    return (struct deed){.queue = QUEUE_MMA,
                         .hold = (float)(profile->mma.issue + profile->mma.issue_per_column * columns),
                         .delay = (float)(a_rows ? profile->mma.latency_shared : profile->mma.latency),
                         .busy = (float)fmax(fmax(math, operands), least),
                         .math = (float)math,
                         .operands = (float)operands};
}

static struct deed wgmma_deed(const struct profile *profile, const struct wgmma_form *form)
{
    struct deed deed =
        mma_deed(profile, form->n, form->a_in_registers ? 0 : WGMMA_M, form->n << form->sparse);
    deed.kind = DEED_WGMMA;
    return deed;
}

static uint32_t peer_of(const struct warp *warp, bool paired)
{
    return paired ? 1U << (warp->cta->rank ^ 1) : 0;
}

static struct deed tcgen05_deed(const struct profile *profile, const struct warp *warp,
                                const struct tcgen05_op *mma)
{
    const struct idesc idesc = idesc_decode(&mma->form, mma->idesc);
    const struct tmem_layout layout = tmem_layout_of(&mma->form, idesc.m);
    const bool reuses = mma->collector_use >= COLLECTOR_USE, reuses_b = reuses && mma->form.weight_stationary;
    const unsigned rows = idesc.m >> mma->form.paired,
                   b_rows = idesc.n >> mma->form.paired << mma->form.sparse;
    struct deed deed =
        mma_deed(profile, idesc.n / layout.parts, mma->form.a_in_tmem || (reuses && !reuses_b) ? 0 : rows,
                 reuses_b ? 0 : b_rows);
    deed.kind = DEED_TCGEN05;
    deed.math *= (float)(rows * layout.parts) / TMEM_LANES;
    deed.other_ranks = peer_of(warp, mma->form.paired);
    return deed;
}

/* Assumed: it takes its turn among the MMAs, for as long as it reads shared memory. */
static struct deed tmem_copy_deed(const struct profile *profile, const struct warp *warp, const struct op *op)
{
    const struct tmem_copy_info *shape = &tmem_copy_shapes[op->tmem_copy.shape];
    const double reading =
        op->kind == OP_TMEM_COPY ? shape->rows * shape->row_bytes / profile->shared.bytes_per_cycle : 0;
    return (struct deed){.kind = DEED_TCGEN05,
                         .hold = (float)profile->mma.issue,
                         .delay = (float)profile->mma.latency,
                         .busy = (float)fmax(reading, profile->mma.least),
                         .operands = (float)reading,
                         .other_ranks = peer_of(warp, op->tmem_copy.paired)};
}

static struct deed tmem_move_deed(const struct profile *profile, const struct op *op)
{
    const unsigned registers = op->tmem_access.repeats * tmem_shape_registers(op->tmem_access.shape);
    return (struct deed){
        .kind = DEED_TMEM_MOVE,
        .queue = op->kind == OP_TMEM_LOAD ? QUEUE_TMEM_LOAD : QUEUE_TMEM_STORE,
        .delay = (float)profile->tmem.latency,
        .busy = (float)(registers * WARP_LANES * sizeof(uint32_t) / profile->tmem.bytes_per_cycle)};
}

static void copy_by_tma(struct scribe *self, const struct warp *warp, const struct op *op)
{
    const struct profile *profile = self->profile;
    struct box_traffic box;
    struct deed deed = {.queue = QUEUE_TMA};
    if (op->kind == OP_BULK_COPY) {
        const struct bulk_op *bulk = &op->bulk;
        const uint32_t lines = (uint32_t)divide_up(bulk->bytes, LINE_BYTES);
        deed.kind = bulk->from_space == SPACE_GLOBAL ? DEED_TMA_LOAD
                    : bulk->to_space == SPACE_GLOBAL ? DEED_TMA_STORE
                                                     : DEED_TMA_TO_PEER;
        deed.other_ranks = bulk->multicast;
        box = (struct box_traffic){
            {bulk->bytes, lines}, lines, .address = deed.kind == DEED_TMA_LOAD ? bulk->from : bulk->to};
        const tcemu_allocation *allocation = global_at_or_below(self->cluster->shape->global, box.address);
        if (allocation && deed.kind != DEED_TMA_TO_PEER)
            box.tensor = (struct extent){allocation->address, .bytes = allocation->size};
    } else {
        deed.kind = op->kind == OP_TENSOR_LOAD ? DEED_TMA_LOAD : DEED_TMA_STORE;
        deed.other_ranks = op->tensor.multicast;
        deed.tensor_map = op->tensor.map;
        box = box_traffic(self->cluster, &op->tensor);
    }
    /* ptxas makes one store of those that all lanes ask for alike. */
    const enum reduction reduction = op->kind == OP_BULK_COPY ? op->bulk.reduction : op->tensor.reduction;
    const unsigned lanes =
        deed.kind == DEED_TMA_STORE && reduction == REDUCE_NONE ? 1 : count_bits(op->lanes);
    deed.other_ranks &= ~(1U << warp->cta->rank);
    deed.copied = (struct traffic){box.inside.bytes * lanes, box.inside.requests * lanes};
    deed.hold = (float)(profile->tma.issue * lanes);
    deed.busy = (float)(box.rows * lanes * profile->tma.cycles_per_row);
    deed.delay = deed.other_ranks ? (float)profile->tma.multicast_latency : 0;
    box.tensor.is_written = deed.kind == DEED_TMA_STORE;
    scribe_note_extent(self, box.tensor);
    scribe_write(self, warp, op, deed, box.address);
}

static void use_group(struct scribe *self, const struct warp *warp, const struct op *op)
{
    static const enum queue queues[] = {
        [GROUP_CP_ASYNC] = QUEUE_CP_ASYNC,
        [GROUP_BULK] = QUEUE_TMA,
        [GROUP_WGMMA] = QUEUE_MMA,
        [GROUP_TMEM_LOAD] = QUEUE_TMEM_LOAD,
        [GROUP_TMEM_STORE] = QUEUE_TMEM_STORE,
        [GROUP_USED_TMEM] = QUEUE_TMEM_LOAD,
    };
    if (op->group.kind == GROUP_USED_SHARED) /* a stretch's schedule has that */
        return;
    /* The use of a load is announced when the instruction is already on the path, but comes before it. */
    struct pen *pen = pen_of(self, warp);
    const bool comes_before = op->group.kind == GROUP_USED_TMEM && pen->path.count;
    const struct pace user = comes_before ? pen->path.items[--pen->path.count] : (struct pace){0};
    write_deed(self, warp, op,
               (struct deed){.kind = op->kind == OP_COMMIT_GROUP ? DEED_COMMIT : DEED_AWAIT,
                             .queue = queues[op->group.kind],
                             .pending = op->group.pending});
    if (comes_before)
        pen->path.items[pen->path.count++] = user;
}

/* A fence that only releases, to the cluster, is taken for the .sync_restrict that such fences have in
 * practice. */
static void pass_fence(struct scribe *self, const struct warp *warp, const struct op *op)
{
    const enum fence_kind kind = op->fence.kind;
    const bool is_restricted = op->scope == SCOPE_CLUSTER && op->order == ORDER_RELEASE;
    if (op->order == ORDER_ACQUIRE || kind == FENCE_MBARRIER_INIT || kind >= FENCE_WGMMA)
        return;
    const bool is_wide = kind == FENCE_MEMORY || kind == FENCE_PROXY_TENSORMAP
                             ? op->scope >= SCOPE_CLUSTER && !is_restricted
                             : kind == FENCE_PROXY_ASYNC || kind == FENCE_PROXY_ASYNC_GLOBAL;
    write_deed(self, warp, op,
               (struct deed){.kind = is_wide ? DEED_CHIP_FENCE : DEED_BLOCK_FENCE,
                             .hold = is_wide ? 0 : (float)self->profile->fence.block});
}

static void pause_for(struct scribe *self, const struct warp *warp, const struct op *op, double cycles)
{
    write_deed(self, warp, op, (struct deed){.kind = DEED_PAUSE, .hold = (float)cycles});
}

static void signal_gates(struct scribe *self, const struct warp *warp, const struct op *op, struct deed deed)
{
    deed.hold = (float)self->profile->mbarrier.arrive;
    write_deed(self, warp, op, deed);
}

void deeds_on_complete(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct scribe *self = (struct scribe *)observer;
    const struct profile *profile = self->profile;
    if (scribe_tally_access(self, warp, op))
        return;
    switch (op->kind) {
    case OP_MBARRIER_INIT:
        initialise_mbarrier(self, warp, op);
        break;
    case OP_MBARRIER_WAIT:
        wait_for_mbarrier(self, warp, op);
        break;
    case OP_MBARRIER_ARRIVE:
    case OP_MBARRIER_EXPECT_TX:
    case OP_MBARRIER_COMPLETE_TX:
    case OP_STORE_ASYNC:
        signal_gates(self, warp, op, (struct deed){.kind = DEED_SIGNAL, .delay = signal_delay(self)});
        break;
    case OP_TRY_CANCEL:
        signal_gates(self, warp, op,
                     (struct deed){.kind = DEED_SIGNAL, .delay = (float)profile->block.cancel_latency});
        break;
    case OP_CP_ASYNC_ARRIVE:
    case OP_TCGEN05_COMMIT:
        signal_gates(self, warp, op,
                     (struct deed){.kind = DEED_SIGNAL_AFTER,
                                   .queue = op->kind == OP_TCGEN05_COMMIT ? QUEUE_MMA : QUEUE_CP_ASYNC,
                                   .delay = signal_delay(self)});
        break;
    case OP_CLUSTER_WAIT:
        add_gate(self, pen_of(self, warp)->cluster_gate);
        write_deed(self, warp, op, (struct deed){.kind = DEED_WAIT});
        break;
    case OP_BULK_COPY:
    case OP_TENSOR_LOAD:
    case OP_TENSOR_STORE:
        copy_by_tma(self, warp, op);
        break;
    case OP_WGMMA:
        write_deed(self, warp, op, wgmma_deed(profile, &op->wgmma.form));
        break;
    case OP_TCGEN05_MMA:
        for (unsigned i = 0; i < count_bits(op->lanes); i++)
            write_deed(self, warp, op, tcgen05_deed(profile, warp, &op->tcgen05));
        break;
    case OP_TMEM_COPY:
    case OP_TMEM_SHIFT:
        write_deed(self, warp, op, tmem_copy_deed(profile, warp, op));
        break;
    case OP_TMEM_LOAD:
    case OP_TMEM_STORE:
        write_deed(self, warp, op, tmem_move_deed(profile, op));
        break;
    case OP_TMEM_ALLOC:
        self->script->tmem_columns =
            MAX(self->script->tmem_columns, TMEM_BLOCK_COLUMNS * count_bits(warp->cta->allocator.taken));
        pause_for(self, warp, op, profile->tmem.allocation);
        break;
    case OP_COMMIT_GROUP:
    case OP_WAIT_GROUP:
        use_group(self, warp, op);
        break;
    case OP_FENCE:
        pass_fence(self, warp, op);
        break;
    case OP_SETMAXNREG:
        pause_for(self, warp, op, profile->block.setmaxnreg);
        break;
    case OP_BULK_CLEAR:
        pause_for(self, warp, op, op->bulk.bytes / profile->shared.bytes_per_cycle);
        break;
    case OP_EXIT:
        pause_for(self, warp, op, 0);
        break;
    default:
        break;
    }
}
