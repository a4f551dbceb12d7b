#include "timing/memory.h"

enum { FLIGHTS = 1 << 13, LOAD_MEMORY_CYCLES = 500 };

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

double memory_busiest_link(const struct memory_system *self)
{
    double most = 0;
    for (const struct link *link = self->links; link < self->links + MOST_GPCS; link++) {
        most = fmax(most, link->inward.busy);
        for (unsigned team = 0; team < GPC_TEAMS; team++)
            most = fmax(most, link->outward[team].busy);
    }
    return most;
}

static double cycles_on_link(const struct profile *profile, const struct request *request,
                             double bytes_per_cycle)
{
    return fmax(request->bytes, request->requests * profile->l2.least_request) * gpc_count(profile) /
           bytes_per_cycle;
}

static double reads_for(const struct profile *profile, unsigned readers)
{
    return readers ? fmax(readers / profile->l2.neighbours, 1) : 0;
}

/* Recent work counts most. */
static void add_load(struct link *link, double now, double cycles)
{
    link->load *= LOAD_MEMORY_CYCLES / (LOAD_MEMORY_CYCLES + fmax(now - link->load_time, 0));
    link->load += cycles / LOAD_MEMORY_CYCLES;
    link->load_time = fmax(link->load_time, now);
}

/* Lines meet others by chance on their way, the more so the busier it is. That also keeps the SMs from
 * staying in step, as real ones do not. */
static double chance_delay(const struct profile *profile, const struct link *link,
                           const struct request *request)
{
    enum { STEPS = 1024 };
    const size_t draw = slot_of(hash_word(hash_word(HASH_START, request->name), request->sm->number), STEPS);
    return profile->l2.crowding * fmin(link->load, 1) * 2 * (double)draw / STEPS;
}

/* Measured: each request goes out by itself, in turn with its team's writes. But SMs of one group share the
 * answers for the same data, a few to each, if the later asks while the earlier is still waiting. */
static double fetch(struct memory_system *self, const struct request *request)
{
    const struct profile *profile = self->profile;
    const unsigned gpc = request->sm->gpc;
    struct link *link = &self->links[gpc];
    struct unit *outward = &link->outward[request->sm->team];
    struct flight *flight = &self->flights[slot_of(request->name * MOST_GPCS + gpc, FLIGHTS)];
    const double start = fmax(request->now, outward->free_at),
                 asking = request->requests * gpc_count(profile) / profile->l2.requests_per_cycle;
    const bool can_join = flight->name == request->name && flight->gpc == gpc &&
                          flight->done + profile->l2.latency >= fmax(start, link->inward.free_at);
    if (!can_join)
        *flight = (struct flight){request->name, gpc, .done = cache_access(&self->l2, request, true)};
    const double reads = reads_for(profile, flight->readers + 1) - reads_for(profile, flight->readers),
                 answering = reads * cycles_on_link(profile, request, profile->l2.read_bytes_per_cycle);
    flight->readers++;
    if (reads > 0)
        flight->done = fmax(flight->done, serve(&link->inward, start, answering));
    add_load(link, request->now, answering);
    return fmax(flight->done, serve(outward, start, asking * GPC_TEAMS)) +
           chance_delay(profile, link, request);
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

/* Measured: a write keeps its team's way out until L2 has made room for it, and each line gets an answer. */
double memory_write(struct memory_system *self, struct request request)
{
    const struct profile *profile = self->profile;
    struct sm *sm = request.sm;
    struct link *link = &self->links[sm->gpc];
    const double sent = serve(&sm->outward, request.now, request.bytes / profile->sm.bytes_out);
    struct unit *outward = &link->outward[sm->team];
    serve(outward, request.now,
          cycles_on_link(profile, &request, profile->l2.write_bytes_per_cycle) * GPC_TEAMS);
    const double taken = outward->free_at = fmax(outward->free_at, cache_access(&self->l2, &request, false));
    request.bytes = 0;
    serve(&link->inward, request.now, cycles_on_link(profile, &request, profile->l2.read_bytes_per_cycle));
    return sm->stores_done = fmax(sm->stores_done, fmax(sent, taken));
}
