/* What a device needs in the place of a trace's global addresses. Only operands move. Memory keeps the
 * trace's own addresses, on both sides, so a copy goes through a moved duplicate of the tensor map that it
 * names. */
#pragma once

#include "base/map.h"
#include "trace/replay.h"

/* A zeroed one moves nothing. */
struct relocation {
    struct observer observer;
    const struct trace *trace;
    uint64_t *addresses; /* on the device, for each of the trace's buffers that is an allocation; or NULL */

    /* The tensor maps, and the answers of try_cancel, as the replay had them when they were used. */
    VEC(struct substitute *) substitutes;
    uint64_t substitutes_address;
    struct map substitute_for;
    struct arena arena;
    bool out_of_memory;
};

/* Collects the substitutes from a replay that has not run yet. */
void relocation_watch(struct relocation *self, struct replay *replay);

/* Appends what belongs at `substitutes_address`, which must be a multiple of a tensor map's size. */
void relocation_put_substitutes(const struct relocation *self, struct text *bytes);

uint64_t relocate(const struct relocation *self, uint64_t address);

/* Where a warp's copy finds the map that the trace has at `address`; with 0, where try_cancel finds its
 * answer. */
uint64_t relocation_substitute(const struct relocation *self, const struct step *step, unsigned cta,
                               unsigned warp, uint64_t address);

void relocation_free(struct relocation *self);
