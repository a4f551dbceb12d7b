#include "check/history.h"

uint32_t record_lanes_at(const struct record *record, unsigned byte)
{
    if (!record->lane_bytes)
        return record->lanes;
    uint32_t lanes = record->lanes;
    for (unsigned before = (byte - record->first_byte) / record->lane_bytes; before > 0; before--)
        lanes &= lanes - 1;
    return lanes & -lanes;
}

/* Whatever is ordered after the new access is then ordered after the old one too. */
static bool stands_in_for(const struct record *added, const struct record *old)
{
    bool same_warp = added->warp == old->warp;
    if (added->writes && !(added->is_strong && old->is_strong))
        return true;
    return same_warp && added->writes == old->writes && added->channel == old->channel &&
           (added->time != old->time || added->lanes == old->lanes);
}

bool history_merge(struct history *history, struct arena *arena, const struct record *added)
{
    uint16_t kept = 0;
    for (uint16_t i = 0; i < history->count; i++) {
        struct record *old = &history->records[i];
        if (old->parts & added->parts && stands_in_for(added, old))
            old->parts &= (uint16_t)~added->parts;
        if (old->parts && kept++ != i)
            history->records[kept - 1] = *old;
    }
    history->count = kept;
    if (kept == history->capacity) {
        size_t capacity = MAX(2 * (size_t)kept, 3U);
        struct record *records =
            capacity <= UINT16_MAX ? arena_alloc(arena, capacity, sizeof *records) : NULL;
        if (!records)
            return false;
        if (kept)
            memcpy(records, history->records, kept * sizeof *records);
        *history = (struct history){records, kept, (uint16_t)capacity};
    }
    history->records[history->count++] = *added;
    return true;
}

bool history_has_write(const struct history *history)
{
    FOR_EACH_RECORD (record, history)
        if (record->writes)
            return true;
    return false;
}
