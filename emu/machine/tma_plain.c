#include "machine/tma_plain.h"

#include "machine/memory.h"

static bool needs_rows(const struct observer *observer)
{
    while (observer && (!observer->touch_box || observer->touch_plain_box))
        observer = observer->next;
    return observer != NULL;
}

static void announce_box(struct warp *warp, const struct op *op, const struct plain_box *box)
{
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next) {
        if (observer->touch_plain_box)
            observer->touch_plain_box(observer, warp, op, box);
        for (uint32_t row = 0; observer->touch && !observer->touch_plain_box && row < box->rows; row++) {
            const struct span span = plain_row_span(box, row);
            observer->touch(observer, warp, op, op->lanes, &span);
        }
    }
}

/* A row lies within one line of the swizzle, or there is no swizzle. So one XOR moves all of its chunks. */
static void put_rows(struct plain_box box, const uint8_t *from, uint8_t *shared)
{
    const struct tensor_map *map = box.first.map;
    const uint32_t bytes = box.first.inside;
    const size_t wanted = (size_t)2 * bytes; /* the next box along K mostly follows soon */
    uint8_t rounded[MAX_ROW_BYTES];
    for (uint32_t row = 0; row < MIN(box.rows, (uint32_t)ROWS_AHEAD); row++)
        prefetch_bytes(from + row * box.stride, wanted);
    for (uint32_t row = 0; row < box.rows; row++) {
        const uint8_t *source = from + row * box.stride;
        if (row + ROWS_AHEAD < box.rows)
            prefetch_bytes(source + ROWS_AHEAD * box.stride, wanted);
        if (map->round_to_tf32) {
            tma_round_to_tf32(rounded, source, bytes / 4);
            source = rounded;
        }
        const size_t start = box.tile + row * bytes, moved = start ^ box_swizzle(map, (uint32_t)start);
        for (size_t at = 0; at < bytes; at += CHUNK_BYTES)
            memcpy(shared + ((start + at) ^ moved), source + at, CHUNK_BYTES);
    }
}

bool tma_load_plain(struct warp *warp, const struct op *op, const struct plain_box *box)
{
    struct cluster *cluster = warp->cta->cluster;
    const struct span all = plain_box_span(box);
    const size_t bytes = plain_box_chunks(box) * CHUNK_BYTES;
    const uint8_t *from = find_span(warp, all);
    if (!from || (all.address | box->stride) % CHUNK_BYTES != 0 ||
        !owns_shared(cluster->shape, box->tile, bytes) || needs_rows(cluster->observers))
        return false;
    announce_box(warp, op, box);
    uint8_t *first = cluster->ctas[lowest_bit(box->ranks)].shared;
    put_rows(*box, from, first);
    FOR_EACH_BIT (rank, box->ranks & (box->ranks - 1))
        memcpy(cluster->ctas[rank].shared + box->tile, first + box->tile, bytes);
    return true;
}
