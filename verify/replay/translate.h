/* A trace as a kernel. All threads run the same code: the statements in the order of the file, each guarded
 * by its CTAs, warps and lanes. What differs from thread to thread comes from a table in the work area. */
#pragma once

#include "verify/replay/relocate.h"
#include "verify/replay/turns.h"

#define TRANSLATION_KERNEL "replay"

/* Offsets in the work area. A row has 8 bytes for each thread of the cluster. */
enum {
    WORK_THREADS_DONE = 0, /* a counter for each CTA */
    WORK_CTAS_DONE = 4 * TRACE_MAX_CTAS,
    WORK_CTAS_SAVED = WORK_CTAS_DONE + 4,
    WORK_TURNS = WORK_CTAS_SAVED + 4,
    WORK_SHARED = 256, /* each CTA's shared memory, before the launch and after it */
};

struct translation {
    const struct relocation *relocation;
    const struct turns *turns;
    bool probes_mmas; /* each wgmma is waited for at once, and leaves a digest of its accumulator */

    const struct trace *trace;
    struct text ptx;
    struct text work;      /* the kernel's one parameter points to these bytes */
    uint32_t shared_bytes; /* the last of them stand for the system's first KiB, if the trace uses that */
    size_t row_bytes;
    size_t final_rows; /* where every register is left */
    size_t *step_rows; /* for each step: where an `expect` leaves its registers, or a wgmma its digest */
};

/* A digest starts as 0. The factor is odd, so a change in any one register changes the result. */
enum { DIGEST_FACTOR = 0x01000193 };

static inline uint32_t digest_add(uint32_t digest, uint32_t bits)
{
    return digest * DIGEST_FACTOR + bits;
}

/* The first three members are set and the rest are zero. `start` is a replay that has not run. Free the
 * translation whatever the status. */
tcemu_status translate(const struct replay *start, struct translation *translation,
                       struct findings *findings);
void translation_free(struct translation *translation);

/* The grid has a second cluster, the watchdog. */
tcemu_launch_config translation_config(const struct translation *translation);

/* Copies registers out of the work area; `rows` is where the first of the site's is. */
void translation_read_registers(const struct translation *translation, size_t rows, const struct site *site,
                                uint8_t *bytes);

static inline uint32_t translation_offset(const struct translation *translation, uint32_t offset)
{
    return offset < SHARED_START && translation->trace->uses_reserved_shared
               ? translation->shared_bytes + offset
               : offset;
}

static inline uint8_t *translation_shared(const struct translation *translation, unsigned cta,
                                          uint64_t offset)
{
    return (uint8_t *)translation->work.data + WORK_SHARED + (size_t)cta * translation->shared_bytes +
           translation_offset(translation, (uint32_t)offset) - SHARED_START;
}
