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

static size_t capacity_of(unsigned size_class)
{
    return (size_t)3 << size_class;
}

/* A history with one user and the same records, and with room for one more. NULL when out of memory. */
static struct history *copy_of(struct histories *histories, const struct history *old)
{
    const uint16_t count = old ? old->count : 0;
    uint8_t size_class = 0;
    while (capacity_of(size_class) <= count)
        size_class++;
    if (size_class == HISTORY_SIZE_CLASSES)
        return NULL;
    struct history *copy = histories->spare[size_class];
    if (copy)
        histories->spare[size_class] = copy->next;
    else
        copy =
            arena_alloc(histories->arena, 1, sizeof *copy + capacity_of(size_class) * sizeof *copy->records);
    if (!copy)
        return NULL;
    *copy = (struct history){.users = 1, .count = count, .size_class = size_class};
    for (size_t i = 0; i < count; i++)
        copy->records[i] = old->records[i];
    return copy;
}

bool history_add(struct histories *histories, struct history **history, const struct record *added)
{
    struct history *own = *history;
    if (!own || own->users > 1 || own->count == capacity_of(own->size_class)) {
        own = copy_of(histories, stands_in_for_all(added) ? NULL : own);
        if (!own)
            return false;
        history_drop(histories, history);
        *history = own;
    }
    uint16_t kept = 0;
    for (uint16_t i = 0; i < own->count; i++) {
        struct record *old = &own->records[i];
        if (old->parts & added->parts && stands_in_for(added, old))
            old->parts &= (uint16_t)~added->parts;
        if (old->parts && kept++ != i)
            own->records[kept - 1] = *old;
    }
    own->records[kept] = *added;
    own->count = kept + 1;
    return true;
}

bool history_has_write(const struct history *history)
{
    FOR_EACH_RECORD (record, history)
        if (record->writes)
            return true;
    return false;
}
