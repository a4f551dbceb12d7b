/* Hands what the machine shows to the parts of the checker. */
#include "check/mma.h"

static struct checker *enter(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct checker *checker = (struct checker *)observer;
    checker->self = watched(checker, warp);
    checker->op = op;
    return checker;
}

static bool is_mma(const struct op *op)
{
    return op->kind == OP_WGMMA || op->kind == OP_TCGEN05_MMA || op->kind == OP_TMEM_COPY;
}

/* Each lane would do the whole of it again. */
static void check_single_issuer(struct checker *checker)
{
    const struct op *op = checker->op;
    bool is_once = op->kind == OP_TCGEN05_MMA || op->kind == OP_TMEM_SHIFT || op->kind == OP_TENSOR_LOAD ||
                   (op->kind == OP_BULK_COPY && op->bulk.to_space != SPACE_GLOBAL) ||
                   (op->kind == OP_TENSOR_STORE && op->tensor.reduction != REDUCE_NONE);
    if (!is_once || is_power_of_two(op->lanes) ||
        !draft(checker, FINDING_WRONG_THREADS, op->place,
               "%u lanes of a warp each issue %s with the same operands", count_bits(op->lanes), op_noun(op)))
        return;
    help(checker, "let one lane issue it, picked by elect.sync or by its index");
    publish(checker);
}

static void on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct checker *checker = enter(observer, warp, op);
    if (checker->order.failed) {
        *observer = (struct observer){.next = observer->next};
        return;
    }
    order_tick(&checker->order, checker->self->order);
    checker->pieces.count = checker->box_chunks.count = 0;
    checker->operations++;
    checker->read_poison = false;
    check_single_issuer(checker);
    sync_issue(checker);
    registers_issue(checker);
    if (op->kind == OP_WARP_MMA)
        checker->warp_mma = warp_mma_poison(checker);
    maps_operation(checker);
    tmem_operation(checker);
    if (is_mma(op))
        mma_issue(checker);
    else if (op->kind == OP_SETMAXNREG)
        set_register_limit(checker);
    else if (op->kind == OP_EXIT)
        warp_exiting(checker);
    else if (op->kind == OP_CP_ASYNC_ARRIVE)
        mbarrier_operation(checker);
}

static void on_complete(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct checker *checker = enter(observer, warp, op);
    shared_complete(checker);
    if (op->kind == OP_MBARRIER_INIT || op->kind == OP_MBARRIER_INVAL || op->kind == OP_MBARRIER_WAIT)
        mbarrier_operation(checker);
    if (op->kind == OP_TMEM_DEALLOC)
        tmem_freed(checker);
    registers_complete(checker);
    poison_complete(checker);
    if (is_mma(op))
        mma_complete(checker);
    sync_complete(checker);
}

static void on_touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                     const struct span *span)
{
    struct checker *checker = enter(observer, warp, op);
    (span->space == SPACE_GLOBAL ? global_touch : shared_touch)(checker, lanes, span);
}

static void on_touch_lanes(struct observer *observer, const struct warp *warp, const struct op *op,
                           enum access access)
{
    struct checker *checker = enter(observer, warp, op);
    bool is_global = op->access.space == SPACE_GLOBAL;
    if (is_global && op->order == ORDER_WEAK && !checker->store_count && !checker->heard_of.count &&
        !checker->maps.count)
        return;
    FOR_EACH_LANE (lane, op->lanes) {
        struct span span = lane_span(&op->access, lane, access);
        (is_global ? global_touch : shared_touch)(checker, 1U << lane, &span);
    }
}

static void on_touch_box(struct observer *observer, const struct warp *warp, const struct op *op,
                         const struct box_row *row)
{
    shared_touch_box(enter(observer, warp, op), row);
}

static void on_touch_plain_box(struct observer *observer, const struct warp *warp, const struct op *op,
                               const struct plain_box *box)
{
    shared_touch_plain_box(enter(observer, warp, op), box);
}

static void on_fetch(struct observer *observer, const struct warp *warp, const struct op *op,
                     const struct shared_operand *operand, const uint32_t *offsets, bool is_all_in_range)
{
    mma_fetch(enter(observer, warp, op), operand, offsets, is_all_in_range);
}

static void on_touch_tmem(struct observer *observer, const struct warp *warp, const struct op *op,
                          const struct tmem_span *span)
{
    tmem_touch(enter(observer, warp, op), span);
}

static void on_signal(struct observer *observer, const struct warp *warp, const struct op *op,
                      const struct mbarrier_event *event)
{
    mbarrier_signalled(enter(observer, warp, op), event);
}

static void on_compute(struct observer *observer, const struct warp *warp,
                       const struct computation *computation)
{
    registers_compute(enter(observer, warp, NULL), computation);
}

static void on_settle(struct observer *observer, const struct warp *warp)
{
    registers_settle(enter(observer, warp, NULL));
}

struct loaded_lanes checker_loaded_lanes(const struct warp *warp, const struct row *row, unsigned bytes)
{
    struct observer *observer = warp->cta->cluster->observers;
    while (observer && observer->issue != on_issue)
        observer = observer->next;
    const struct register_shadow *shadow =
        observer ? peek_shadow(watched((struct checker *)observer, warp), row) : NULL;
    return shadow && shadow->loaded_bytes == bytes ? (struct loaded_lanes){shadow->loaded, shadow->addresses}
                                                   : (struct loaded_lanes){0};
}

static bool watch_cta(struct checker *checker, unsigned rank)
{
    struct watched_cta *cta = &checker->ctas[rank];
    cta->chunk_count =
        divide_up(MAX(checker->cluster->shape->shared_end, (uint32_t)SHARED_START), CHUNK_BYTES);
    cta->chunks = calloc(cta->chunk_count, sizeof *cta->chunks);
    cta->origins = malloc(cta->chunk_count * sizeof *cta->origins);
    cta->visits = calloc(checker->order.warp_count, sizeof *cta->visits);
    if (!cta->chunks || !cta->origins || !cta->visits)
        return false;
    const uint8_t *bytes = checker->cluster->ctas[rank].shared;
    for (size_t i = 0; i < cta->chunk_count; i++, bytes += CHUNK_BYTES)
        if (i < SHARED_START / CHUNK_BYTES || (load_bytes(bytes, 8) & load_bytes(bytes + 8, 8)) != UINT64_MAX)
            cta->chunks[i].written = UINT16_MAX;
    return true;
}

struct checker *checker_attach(struct cluster *cluster, const struct run_options *options,
                               struct publications *publications)
{
    struct checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return NULL;
    checker->cluster = cluster;
    checker->histories.arena = &checker->arena;
    checker->options = options;
    checker->publications = publications;
    bool built = order_init(&checker->order, cluster) && VEC_PUSH(&checker->taints, (struct taint){0}) &&
                 VEC_PUSH(&checker->taints, (struct taint){.source = TAINT_REGISTER});
    checker->warps = calloc(checker->order.warp_count, sizeof *checker->warps);
    checker->ctas = calloc(cluster->shape->cta_count, sizeof *checker->ctas);
    built = built && checker->warps && checker->ctas;
    for (unsigned i = 0; built && i < checker->order.warp_count; i++)
        checker->warps[i] = (struct watched_warp){&checker->order.warps[i], (uint16_t)i,
                                                  .register_limit = cluster->shape->thread_registers};
    for (unsigned rank = 0; built && rank < cluster->shape->cta_count; rank++)
        built = watch_cta(checker, rank);
    if (!built) {
        checker_free(checker);
        return NULL;
    }
    checker->observer = (struct observer){.issue = on_issue,
                                          .complete = on_complete,
                                          .touch = on_touch,
                                          .next = cluster->observers,
                                          .touch_lanes = on_touch_lanes,
                                          .touch_box = on_touch_box,
                                          .fetch = on_fetch,
                                          .touch_tmem = on_touch_tmem,
                                          .signal = on_signal,
                                          .compute = on_compute,
                                          .settle = on_settle,
                                          .touch_plain_box = on_touch_plain_box};
    cluster->observers = &checker->observer;
    return checker;
}

static void free_cta(struct watched_cta *cta)
{
    free(cta->chunks);
    free(cta->origins);
    free(cta->tmem);
    free(cta->visits);
    for (size_t id = 0; id < NAMED_BARRIERS; id++)
        clock_free(&cta->barriers[id]);
    clock_free(&cta->exited);
}

void checker_free(struct checker *checker)
{
    if (!checker)
        return;
    struct observer **link = &checker->cluster->observers;
    while (*link && *link != &checker->observer)
        link = &(*link)->next;
    if (*link)
        *link = checker->observer.next;
    for (unsigned rank = 0; checker->ctas && rank < checker->cluster->shape->cta_count; rank++)
        free_cta(&checker->ctas[rank]);
    for (unsigned i = 0; checker->warps && i < checker->order.warp_count; i++) {
        VEC_FREE(&checker->warps[i].registers);
        clock_free(&checker->warps[i].warpgroup);
        clock_free(&checker->warps[i].after_thread_sync);
    }
    for (size_t i = 0; i < FLAG_CLOCKS; i++)
        clock_free(&checker->flags[i]);
    clock_free(&checker->cluster_barrier[0]);
    clock_free(&checker->cluster_barrier[1]);
    mbarriers_free(checker);
    struct findings *lists[] = {&checker->draft,      &checker->warnings,   &checker->error,
                                &checker->poisoned,   &checker->blind_read, &checker->drift,
                                &checker->lanes_race, &checker->ignored,    &checker->hazards};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        findings_free(lists[i]);
    map_free(&checker->unsolved);
    VEC_FREE(&checker->taints);
    VEC_FREE(&checker->boxes);
    VEC_FREE(&checker->heard_of);
    VEC_FREE(&checker->maps);
    VEC_FREE(&checker->pieces);
    VEC_FREE(&checker->box_chunks);
    order_free(&checker->order);
    arena_free(&checker->arena);
    free(checker->mma);
    free(checker->warps);
    free(checker->ctas);
    free(checker);
}

size_t checker_history_bytes(const struct checker *checker)
{
    return checker ? arena_bytes(&checker->arena) : 0;
}
