/* Data has an age: how many other bytes have been used since it was. L2 keeps the youngest. Addresses fall
 * unevenly on its sets, so over a range of ages a growing share of the data is gone. */
#include "timing/cache.h"

enum { CACHE_ENTRIES = 1 << 18, MOST_EXTENTS = 256 };

struct cached {
    uint64_t name;
    double used; /* by the cache's clock */
    double ready;
    unsigned halves; /* of the chip, that have used it */
};

static double capacity(const struct cache *self)
{
    return self->profile->l2.megabytes * 1024 * 1024;
}

static double missing_share(const struct cache *self, double age)
{
    const double depth = age / fmax(capacity(self), 1), spread = self->profile->l2.spread;
    return fmin(fmax((depth - 1 + spread) / (2 * spread), 0), 1);
}

static double room_taken(const struct cache *self)
{
    return self->footprint + self->written * self->profile->l2.written_room;
}

bool cache_note_extent(struct cache *self, struct extent extent)
{
    VEC_FOR_EACH (known, &self->extents) {
        if (extent.address - known->address < known->bytes) {
            self->written += extent.is_written && !known->is_written ? (double)known->bytes : 0;
            known->is_written |= extent.is_written;
            return true;
        }
    }
    if (!extent.bytes || self->extents.count == MOST_EXTENTS)
        return true;
    self->footprint += (double)extent.bytes;
    self->written += extent.is_written ? (double)extent.bytes : 0;
    const double oldest = room_taken(self) + self->footprint * self->profile->l2.second_copy;
    if (!self->entries && (self->is_cold || missing_share(self, oldest) > 0) &&
        !(self->entries = calloc(CACHE_ENTRIES, sizeof *self->entries)))
        return false;
    return VEC_PUSH(&self->extents, extent);
}

void cache_free(struct cache *self)
{
    VEC_FREE(&self->extents);
    free(self->entries);
}

/* What this launch has not met yet was last used a whole launch ago. */
static double first_age(const struct cache *self)
{
    return self->is_cold ? INFINITY
                         : room_taken(self) + self->footprint * self->doubled / fmax(self->distinct, 1);
}

bool cache_is_warm(const struct cache *self)
{
    return missing_share(self, first_age(self)) == 0;
}

/* Of what a miss pushes out, and so must go to DRAM. */
static double dirty_share(const struct cache *self)
{
    return self->is_cold && self->clock < capacity(self) ? 0 : self->written / self->footprint;
}

static double dram_cycles(const struct cache *self)
{
    const double mixed = 2 * fmin(self->fetched, self->evicted);
    return (self->fetched + self->evicted + self->profile->dram.mixing * mixed) /
           self->profile->dram.bytes_per_cycle;
}

static void note_half(struct cache *self, struct cached *entry, const struct request *request)
{
    const unsigned half = 1U << request->sm->gpc % 2;
    if (entry->halves && !(entry->halves & half)) {
        self->clock += request->bytes * self->profile->l2.second_copy;
        self->doubled += request->bytes * self->profile->l2.second_copy;
    }
    entry->halves |= half;
}

double cache_access(struct cache *self, const struct request *request, bool reads)
{
    if (!self->entries)
        return request->now;
    struct cached *entry = &self->entries[slot_of(request->name, CACHE_ENTRIES)];
    const bool is_known = entry->name == request->name;
    const double age = is_known ? self->clock - entry->used : first_age(self),
                 missing = missing_share(self, age);
    if (!is_known) {
        *entry = (struct cached){.name = request->name};
        self->distinct += request->bytes;
    }
    note_half(self, entry, request);
    if (missing > 0) {
        const double before = dram_cycles(self);
        self->fetched += missing * reads * request->bytes;
        self->evicted += missing * dirty_share(self) * request->bytes;
        entry->ready = serve(&self->dram, request->now, dram_cycles(self) - before) +
                       (reads ? self->profile->dram.latency : 0);
    }
    /* Using young data again makes little else older. */
    entry->used = self->clock += request->bytes * (reads ? 1 : 1 + self->profile->l2.written_room) *
                                 fmin(age / fmax(capacity(self), 1), 1);
    return entry->ready;
}
