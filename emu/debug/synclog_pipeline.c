#include "debug/synclog_pipeline.h"

/* The latest wait of a warp. */
struct producer {
    struct logged_barrier *awaited;
    bool has_loaded;
};

static bool note_load(struct logged_pipeline *pipeline, const struct entry *entry, struct producer *producer)
{
    struct logged_barrier *full = barrier_of(pipeline, entry);
    struct logged_barrier *empty = producer->awaited == full ? NULL : producer->awaited;
    struct logged_tile **slot = &pipeline->chunks[entry->fields[ENTRY_TILE] / 16];
    if (!*slot) {
        *slot = arena_alloc(&pipeline->arena, 1, sizeof **slot);
        if (!*slot)
            return false;
        **slot = (struct logged_tile){(uint32_t)entry->fields[ENTRY_TILE], entry->fields[ENTRY_MAP],
                                      .full = full, .empty = empty};
    }
    struct logged_tile *tile = *slot;
    tile->total_loads++;
    tile->full = tile->full == full ? full : NULL;
    tile->empty = tile->empty == empty ? empty : NULL;
    if (empty && !producer->has_loaded)
        empty->refills++;
    producer->has_loaded = true;
    return true;
}

static bool note_entry(struct logged_pipeline *pipeline, const struct entry *entry, struct producer *producer)
{
    struct logged_barrier **slot = &pipeline->barriers[entry->fields[ENTRY_BARRIER] / 8];
    if (!*slot)
        *slot = arena_alloc(&pipeline->arena, 1, sizeof **slot);
    struct logged_barrier *barrier = *slot;
    if (!barrier)
        return false;
    barrier->address = (uint32_t)entry->fields[ENTRY_BARRIER];
    barrier->loads += entry->kind == ENTRY_LOAD;
    barrier->arrivals += entry->kind == ENTRY_ARRIVE || entry->kind == ENTRY_ARRIVE_EXPECT;
    if (entry->kind == ENTRY_INIT) {
        barrier->inits++;
        barrier->count = entry->fields[ENTRY_NUMBER];
    } else if (entry->kind == ENTRY_WAIT) {
        barrier->waits++;
        barrier->waiters |= 1U << entry->warp;
        *producer = (struct producer){.awaited = barrier};
    } else if (entry->kind == ENTRY_ARRIVE_EXPECT || entry->kind == ENTRY_EXPECT) {
        barrier->most_bytes = MAX(barrier->most_bytes, entry->fields[ENTRY_NUMBER]);
    }
    return entry->kind != ENTRY_LOAD || note_load(pipeline, entry, producer);
}

/* No more than its barrier expects, or than lies between any tile of its tensor map and the next tile. */
static uint64_t most_bytes(const struct logged_pipeline *pipeline, const struct logged_tile *tile)
{
    uint64_t most =
        MIN(tile->full ? tile->full->most_bytes : 0, (uint64_t)SYNCLOG_SHARED_BYTES - tile->start);
    for (size_t i = 0; i + 1 < pipeline->tiles.count; i++) {
        const struct logged_tile *other = pipeline->tiles.items[i];
        if (other->map == tile->map)
            most = MIN(most, (uint64_t)pipeline->tiles.items[i + 1]->start - other->start);
    }
    return most;
}

static bool settle_tiles(struct logged_pipeline *pipeline)
{
    for (size_t i = 0; i < ARRAY_SIZE(pipeline->chunks); i++)
        if (pipeline->chunks[i] && !VEC_PUSH(&pipeline->tiles, pipeline->chunks[i]))
            return false;
    VEC_FOR_EACH (item, &pipeline->tiles) {
        struct logged_tile *tile = *item;
        for (uint64_t i = 0, chunks = most_bytes(pipeline, tile) / 16; i < chunks; i++)
            pipeline->chunks[tile->start / 16 + i] = tile;
        /* The log may end between the loads of one run. */
        if (tile->empty &&
            (tile->total_loads < 2 || tile->empty->refills - tile->total_loads > 1 || tile->empty->inits > 1))
            tile->empty = NULL;
        if (tile->empty)
            tile->empty->frees_tiles = true;
    }
    return true;
}

struct logged_pipeline *pipeline_infer(const struct synclog *log)
{
    struct producer producers[SYNCLOG_WARPS] = {0};
    struct logged_pipeline *pipeline = calloc(1, sizeof *pipeline);
    bool has_memory = pipeline != NULL;
    VEC_FOR_EACH (entry, &log->entries)
        if (has_memory && entry_has_barrier(entry))
            has_memory = note_entry(pipeline, entry, &producers[entry->warp]);
    if (has_memory && settle_tiles(pipeline))
        return pipeline;
    pipeline_free(pipeline);
    return NULL;
}

void pipeline_free(struct logged_pipeline *pipeline)
{
    if (!pipeline)
        return;
    arena_free(&pipeline->arena);
    VEC_FREE(&pipeline->tiles);
    free(pipeline);
}
