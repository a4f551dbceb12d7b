/* What each warp of a replay did, as hashes to compare with those of another. */
#pragma once

#include "trace/replay.h"

enum aspect { ASPECT_OPERANDS, ASPECT_INPUTS, ASPECT_RESULTS, ASPECTS };

struct deed {
    const struct step *step;
    uint64_t time; /* among those of all warps */
    uint64_t hashes[ASPECTS];
};

struct transcript {
    struct observer observer;
    struct replay *replay;
    const struct trace *namesake;
    VEC(struct deed) deeds[TRACE_MAX_CTAS * MAX_CTA_WARPS]; /* by rank * MAX_CTA_WARPS + warp */
    uint64_t total;
    uint64_t wanted; /* the time of the deed whose facts are kept */
    struct text facts;
    bool finished, out_of_memory;
};

/* Replays the trace. NULL after a finding. For `namesake`, see put_facts. */
struct transcript *transcribe(const struct trace *trace, const struct trace *namesake, uint64_t wanted,
                              const struct run_options *options, struct findings *findings);

/* Takes NULL too. */
void transcript_free(struct transcript *transcript);
