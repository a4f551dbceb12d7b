/* Traces: tensor-core instructions with concrete operands, as text. docs/traces.md defines the format. */
#ifndef TCEMU_TRACE_H
#define TCEMU_TRACE_H

#include <tcemu/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tcemu_trace tcemu_trace;

/* Reads a trace from a file; the path "-" is standard input. The context takes the trace's architecture; if
 * the option `arch` has fixed another, that is TCEMU_BAD_INPUT. */
tcemu_status tcemu_load_trace(tcemu_context *context, const char *path, tcemu_trace **trace);

/* Reads a trace from memory. `name` stands for it in findings. `folder` is where its .npy files are; with
 * NULL it can read no file. */
tcemu_status tcemu_parse_trace(tcemu_context *context, const char *name, const char *folder, const char *text,
                               size_t size, tcemu_trace **trace);

/* Takes NULL too. */
void tcemu_free_trace(tcemu_trace *trace);

/* Runs a trace from its start, in memory of its own, under the options `check`, `schedule` and `record`. An
 * expect line that does not hold gives TCEMU_FAULT and the finding "mismatch". */
tcemu_status tcemu_replay(tcemu_context *context, tcemu_trace *trace);

typedef struct tcemu_replay_summary {
    unsigned ctas, threads;         /* the threads of one CTA */
    uint64_t operations;            /* instructions, counted once for each warp */
    uint64_t tma_loads, tma_stores; /* plain bulk copies too */
    uint64_t mmas;   /* a wgmma counts once for its warpgroup, and a tcgen05.mma once for its pair */
    uint64_t checks; /* expect lines, counted once for each warp */
    uint64_t gpu_checks, emulator_checks; /* those that say where their values came from */
    uint64_t mismatches;
} tcemu_replay_summary;

/* The calls below see what the latest replay left, even if it faulted; before the first, the start. What they
 * hand out lasts until the trace is replayed or freed. */
const tcemu_replay_summary *tcemu_get_replay_summary(const tcemu_trace *trace);

/* The bytes of a named buffer, or NULL if there is none. `cta` is the rank whose shared memory to look in. */
const void *tcemu_find_trace_buffer(const tcemu_trace *trace, const char *name, unsigned cta, size_t *size);

/* The values of a buffer, of registers or of named columns of tensor memory as rows of numbers, for the
 * caller to free(). Unless the trace declares it, the name "tmem" stands for all of tensor memory. */
tcemu_status tcemu_print_trace_values(tcemu_context *context, const tcemu_trace *trace, const char *name,
                                      char **text);

#ifdef __cplusplus
}
#endif

#endif
