#include "timing/memory.h"

enum { FLIGHTS = 1 << 13, CACHE_ENTRIES = 1 << 18, MOST_EXTENTS = 256 };

/* A read that is under way for some neighbouring SMs. */
struct flight {
    uint64_t address;
    unsigned neighbourhood;
    double done;
};

struct cached {
    uint64_t address;
    double used; /* `bytes_cached` at that time */
    double ready;
};

struct memory_system *memory_create(const struct profile *profile, bool is_cold)
{
    struct memory_system *self = calloc(1, sizeof *self);
    if (self)
        *self = (struct memory_system){profile, .is_cold = is_cold,
                                       .flights = calloc(FLIGHTS, sizeof *self->flights)};
    if (self && self->flights)
        return self;
    memory_destroy(self);
    return NULL;
}

void memory_destroy(struct memory_system *self)
{
    if (!self)
        return;
    VEC_FREE(&self->extents);
    free(self->flights);
    free(self->cache);
    free(self);
}

static double capacity(const struct memory_system *self)
{
    return self->profile->l2.megabytes * 1024 * 1024;
}

bool memory_is_warm(const struct memory_system *self)
{
    return !self->is_cold && self->footprint <= capacity(self);
}

bool memory_note_extent(struct memory_system *self, struct extent extent)
{
    VEC_FOR_EACH (known, &self->extents)
        if (extent.address - known->address < known->bytes)
            return true;
    if (!extent.bytes || self->extents.count == MOST_EXTENTS)
        return true;
    self->footprint += (double)extent.bytes;
    if (!memory_is_warm(self) && !self->cache && !(self->cache = calloc(CACHE_ENTRIES, sizeof *self->cache)))
        return false;
    return VEC_PUSH(&self->extents, extent);
}

static size_t slot_of(uint64_t key, size_t slots)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % slots;
}

/* Returns when L2 has the data. It keeps what was used since as many bytes as it holds came in. What is
 * written passes through DRAM too, as it pushes an earlier result out. */
static double find_in_l2(struct memory_system *self, const struct request *request)
{
    if (!self->cache)
        return request->now;
    struct cached *entry = &self->cache[slot_of(request->address, CACHE_ENTRIES)];
    if (entry->address != request->address || self->bytes_cached - entry->used > capacity(self)) {
        entry->ready = serve(&self->dram, request->now, request->bytes / self->profile->dram.bytes_per_cycle);
        self->bytes_cached += request->bytes;
    }
    entry->address = request->address;
    entry->used = self->bytes_cached;
    return entry->ready;
}

/* Measured: a group's reads and writes take turns on its link to L2. */
static double cycles_on_link(const struct profile *profile, const struct request *request,
                             double bytes_per_cycle)
{
    return fmax(request->bytes, request->requests * profile->l2.least_request) * profile->chip.gpcs /
           bytes_per_cycle;
}

/* Measured: SMs that lie close together, and ask for the same whole lines at about the same time, get it for
 * the price of one. */
static double fetch(struct memory_system *self, const struct request *request)
{
    const struct profile *profile = self->profile;
    const unsigned neighbourhood = request->sm->neighbourhood;
    struct flight *flight = &self->flights[slot_of(request->address + neighbourhood, FLIGHTS)];
    if (request->bytes >= LINE_BYTES * request->requests && flight->address == request->address &&
        flight->neighbourhood == neighbourhood && flight->done + profile->l2.latency > request->now)
        return flight->done;
    double done = serve(&self->links[request->sm->gpc], request->now,
                        cycles_on_link(profile, request, profile->l2.read_bytes_per_cycle));
    if (self->cache)
        done = fmax(done, find_in_l2(self, request) + profile->dram.latency);
    *flight = (struct flight){request->address, neighbourhood, done};
    return done;
}

double memory_deliver(struct memory_system *self, struct sm *sm, struct request request)
{
    return serve(&sm->inward, fmax(request.now, request.not_before),
                 request.bytes / self->profile->sm.bytes_in) +
           self->profile->l2.latency;
}

double memory_read(struct memory_system *self, struct request request)
{
    const double fetched = request.bytes > 0 ? fetch(self, &request) + self->profile->l2.latency : 0;
    return fmax(fetched, memory_deliver(self, request.sm, request));
}

double memory_write(struct memory_system *self, struct request request)
{
    const struct profile *profile = self->profile;
    struct sm *sm = request.sm;
    const double sent =
        serve(&sm->outward, fmax(request.now, request.not_before), request.bytes / profile->sm.bytes_out);
    const double crossing = cycles_on_link(profile, &request, profile->l2.write_bytes_per_cycle);
    const double taken =
        fmax(serve(&self->links[sm->gpc], request.now, crossing), find_in_l2(self, &request));
    return sm->stores_done = fmax(sm->stores_done, fmax(sent, taken));
}
