#include "timing/memory.h"

enum { FLIGHTS = 1 << 13 };

/* A read that is under way for a group of SMs. */
struct flight {
    uint64_t name;
    unsigned gpc, readers;
    double done;
};

struct memory_system *memory_create(const struct profile *profile, bool is_cold)
{
    struct memory_system *self = calloc(1, sizeof *self);
    if (self)
        *self = (struct memory_system){profile, .l2 = {profile, .is_cold = is_cold},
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
    cache_free(&self->l2);
    free(self->flights);
    free(self);
}

/* Measured: a group's reads and writes take turns on its link to L2. */
static double cycles_on_link(const struct profile *profile, const struct request *request,
                             double bytes_per_cycle)
{
    return fmax(request->bytes, request->requests * profile->l2.least_request) * profile->chip.gpcs /
           bytes_per_cycle;
}

static double reads_for(const struct profile *profile, unsigned readers)
{
    return readers ? fmax(readers / profile->l2.neighbours, 1) : 0;
}

/* Measured: SMs of one group share reads of the same whole lines, a few to each, if the later asks while the
 * earlier is still waiting for L2. */
static double fetch(struct memory_system *self, const struct request *request)
{
    const struct profile *profile = self->profile;
    const unsigned gpc = request->sm->gpc;
    struct unit *link = &self->links[gpc];
    struct flight *flight = &self->flights[slot_of(request->name * MOST_GPCS + gpc, FLIGHTS)];
    const bool can_join = request->bytes >= LINE_BYTES * request->requests && flight->name == request->name &&
                          flight->gpc == gpc &&
                          flight->done + profile->l2.latency >= fmax(request->now, link->free_at);
    if (!can_join)
        *flight = (struct flight){request->name, .gpc = gpc};
    const double reads = reads_for(profile, flight->readers + 1) - reads_for(profile, flight->readers);
    flight->readers++;
    if (reads > 0) {
        const double cycles = reads * cycles_on_link(profile, request, profile->l2.read_bytes_per_cycle);
        flight->done = fmax(flight->done, serve(link, request->now, cycles));
    }
    if (!can_join)
        flight->done = fmax(flight->done, cache_access(&self->l2, request, true));
    return flight->done;
}

double memory_deliver(struct memory_system *self, struct sm *sm, struct request request)
{
    return serve(&sm->inward, request.now, request.bytes / self->profile->sm.bytes_in) +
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
    const double sent = serve(&sm->outward, request.now, request.bytes / profile->sm.bytes_out);
    const double crossing = cycles_on_link(profile, &request, profile->l2.write_bytes_per_cycle);
    const double taken =
        fmax(serve(&self->links[sm->gpc], request.now, crossing), cache_access(&self->l2, &request, false));
    return sm->stores_done = fmax(sm->stores_done, fmax(sent, taken));
}
