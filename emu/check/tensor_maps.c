/* Tensor maps that a kernel edits in global memory. TMA reads them through a proxy of its own, and caches
 * them. */
#include <inttypes.h>

#include "check/checker.h"

enum { USES_KEPT = 8, ACQUIRES_KEPT = 8 };

struct watched_map {
    uint64_t address;
    struct record edit, release; /* a time of 0 for none */
    struct record acquires[ACQUIRES_KEPT];
    unsigned acquire_count;
    struct map_use {
        struct record issue, phase; /* it is over when either its bulk group or its mbarrier's phase is */
    } uses[USES_KEPT];
    unsigned use_count;
};

static struct watched_map *find_map(struct checker *checker, uint64_t address, bool add)
{
    VEC_FOR_EACH (map, &checker->maps)
        if (address - (*map)->address < TENSOR_MAP_BYTES)
            return *map;
    struct watched_map *map = add ? arena_alloc(&checker->arena, 1, sizeof *map) : NULL;
    if (!add || !have_memory(checker, map && VEC_PUSH(&checker->maps, map)))
        return NULL;
    map->address = address;
    checker->edited =
        (struct address_range){checker->maps.count > 1 ? MIN(checker->edited.start, address) : address,
                               MAX(checker->edited.end, address + TENSOR_MAP_BYTES)};
    return map;
}

void maps_written(struct checker *checker, uint32_t lanes, const struct span *span)
{
    const struct op *op = checker->op;
    bool is_edit = op->kind == OP_TENSORMAP_REPLACE || op->kind == OP_TENSORMAP_COPY;
    struct watched_map *map =
        is_edit || (span->address >= checker->edited.start && span->address < checker->edited.end)
            ? find_map(checker, span->address, is_edit)
            : NULL;
    if (!map)
        return;
    struct viewer viewer = order_viewer(checker->self->order, lanes);
    for (const struct map_use *use = map->uses; use < map->uses + MIN(map->use_count, (unsigned)USES_KEPT);
         use++) {
        if (knows(checker, &viewer, &use->issue, CHANNEL_BULK_READ) ||
            (use->phase.time && knows(checker, &viewer, &use->phase, CHANNEL_PHASE)) ||
            !draft(checker, FINDING_TENSOR_MAP_RACE, op->place,
                   "the tensor map at 0x%" PRIx64 " is edited while %s may still be reading it", map->address,
                   noun_of(use->issue.kind)))
            continue;
        note(checker, use->issue.place, "%s issued that here", WHO(checker, &use->issue));
        help(
            checker,
            "first wait for the copies that use it: on their mbarriers, or with cp.async.bulk.commit_group and wait_group.read 0");
        publish(checker);
    }
    *map = (struct watched_map){map->address, .edit = current_record(checker, CHANNEL_ISSUED, true)};
    map->edit.lanes = lanes & -lanes;
    if (op->kind == OP_TENSORMAP_COPY)
        map->release = map->edit;
}

static bool is_acquired(const struct checker *checker, const struct watched_map *map)
{
    struct viewer viewer = current_viewer(checker);
    for (unsigned i = 0; i < MIN(map->acquire_count, (unsigned)ACQUIRES_KEPT); i++)
        if (viewer_knows_of_any(&viewer, &checker->order.warps[map->acquires[i].warp], CHANNEL_ISSUED,
                                map->acquires[i].time))
            return true;
    return map->acquire_count > ACQUIRES_KEPT;
}

static void use_map(struct checker *checker)
{
    const struct op *op = checker->op;
    struct watched_map *map = find_map(checker, op->tensor.map, true);
    if (!map)
        return;
    map->uses[map->use_count++ % USES_KEPT] =
        (struct map_use){.issue = current_record(checker, CHANNEL_BULK_READ, false)};
    if (!map->edit.time || is_acquired(checker, map) ||
        !draft(checker, FINDING_TENSOR_MAP_FENCE, op->place,
               "%s uses the tensor map at 0x%" PRIx64 " after an edit, with no %s fence between the two",
               op_noun(op), map->address, map->release.time ? "acquiring" : "releasing"))
        return;
    note(checker, map->edit.place, "%s edited it here", WHO(checker, &map->edit));
    help(
        checker,
        "follow the edit with fence.proxy.tensormap::generic.release, unless it is a tensormap.cp_fenceproxy, and "
        "put fence.proxy.tensormap::generic.acquire between that and the copy");
    publish(checker);
}

void maps_signalled(struct checker *checker, const struct watched_barrier *barrier)
{
    struct watched_map *map =
        checker->op->kind == OP_TENSOR_LOAD ? find_map(checker, checker->op->tensor.map, false) : NULL;
    struct map_use *use = map && map->use_count ? &map->uses[(map->use_count - 1) % USES_KEPT] : NULL;
    if (use && (!use->phase.time || shared_rank(barrier->address) == own_cta(checker)->rank))
        use->phase = (struct record){.time = barrier->base + barrier->phases + 1, .barrier = barrier->index};
}

static void fence(struct checker *checker)
{
    const struct op *op = checker->op;
    struct viewer viewer = current_viewer(checker);
    VEC_FOR_EACH (item, &checker->maps) {
        struct watched_map *map = *item;
        const struct record *after = op->order == ORDER_ACQUIRE ? &map->release : &map->edit;
        if (!after->time ||
            !viewer_knows_of_any(&viewer, &checker->order.warps[after->warp], CHANNEL_ISSUED, after->time))
            continue;
        if (op->order != ORDER_ACQUIRE && !map->release.time)
            map->release = current_record(checker, CHANNEL_ISSUED, false);
        else if (op->order == ORDER_ACQUIRE && op->fence.map == map->address)
            map->acquires[map->acquire_count++ % ACQUIRES_KEPT] =
                current_record(checker, CHANNEL_ISSUED, false);
    }
}

void maps_operation(struct checker *checker)
{
    const struct op *op = checker->op;
    if (op->kind == OP_TENSOR_LOAD || op->kind == OP_TENSOR_STORE)
        use_map(checker);
    else if (op->kind == OP_FENCE && op->fence.kind == FENCE_PROXY_TENSORMAP)
        fence(checker);
}
