/* The emulated device, its options and its findings.
 *
 * The library has no global state, never prints and never exits. A call that fails adds a finding to its
 * context and returns that finding's status. A context serves one thread at a time. Structures that the
 * library hands out by pointer may gain members at their end. */
#ifndef TCEMU_CONTEXT_H
#define TCEMU_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values are the exit statuses of the tcemu command. */
typedef enum tcemu_status {
    TCEMU_OK = 0,
    TCEMU_FAULT = 1,        /* the kernel or trace is wrong, or a result does not match */
    TCEMU_BAD_INPUT = 2,    /* bad usage or unreadable input */
    TCEMU_NOT_MODELLED = 3, /* no verdict: the emulator does not model something that was used */
    TCEMU_NO_GPU = 77,      /* a GPU was required and there is none */
} tcemu_status;

typedef struct tcemu_context tcemu_context;

const char *tcemu_version(void);

/* Returns NULL when out of memory. */
tcemu_context *tcemu_create(void);
void tcemu_destroy(tcemu_context *context);

/* Options have the names and values of the command line:
 *   arch           sm_90a or sm_100a; by default, what the PTX or trace was written for
 *   check          yes or no: look for mistakes that do not stop the kernel
 *   pedantic       yes or no: also report departures from the ISA's text that working kernels rely on
 *   werror         yes or no: any finding makes tcemu_verdict a fault
 *   suppress       ID[@FILE[:LINE]] of findings to leave out, or several, one a line; each call adds to them
 *   suppressions   a file of those
 *   allow-files    a folder, besides its own, in which a trace may name files
 *   threads        host threads; default: one for each processor
 *   sms            multiprocessors of the emulated chip
 *   schedule       seed of another legal interleaving; 0 is round robin
 *   max-steps      instructions that one cluster may execute
 *   sample         clusters of each launch that run, from the first to the last; default: all
 *   kernel         check only the launches of kernels with this in their names
 *   launches       N, N-M or N-: check only these launches, counted from 1
 *   once           yes or no: do not check a launch with the kernel, shape and arguments of an earlier one.
 *                  Launches that these three leave out run unchecked, unless their result is already known
 *   timing         yes or no: add each launch's estimated cycles to the report. The next three turn it on
 *   profile        h100, h200, b200 or a file; default: h100 or b200, by the architecture
 *   cold-l2        yes or no: time each launch as if L2 had been flushed
 *   timeline       yes or no: add each launch's timeline to the report
 *   record         file to which one cluster of one launch, or a replay, is written as a trace
 *   record-launch  which launch, from 1; default: the first that faults or uses mbarriers, async copies or
 *                  wgmma, else the last
 *   record-block   x[,y[,z]] of a block in the cluster to record; default: the first */
tcemu_status tcemu_set_option(tcemu_context *context, const char *name, const char *value);

typedef struct tcemu_device {
    const char *arch; /* "sm_90a" */
    unsigned major, minor;
    unsigned sms;
    unsigned max_threads_per_block, max_threads_per_sm, max_blocks_per_sm, max_cluster_blocks;
    unsigned registers_per_sm;
    unsigned shared_per_sm, max_shared_per_block, reserved_shared_per_block;
} tcemu_device;

const tcemu_device *tcemu_get_device(const tcemu_context *context);

typedef struct tcemu_location {
    const char *file;      /* NULL if there is no location */
    unsigned line, column; /* from 1; 0 if unknown */
    const char *text;      /* the line itself, or NULL */
} tcemu_location;

typedef struct tcemu_note {
    tcemu_location where;
    const char *message;
} tcemu_note;

typedef struct tcemu_finding {
    const char *id;       /* stable, such as "deadlock" */
    const char *severity; /* "error", "warning" or "pedantic" */
    tcemu_status status;
    const char *message;
    tcemu_location where;  /* in the PTX, trace or other input */
    tcemu_location source; /* in the code that the input was compiled from */
    const tcemu_note *notes;
    size_t note_count;
    const char *help; /* NULL if no fix is known */
    bool went_on;     /* an error that only the checker saw: the kernel was not stopped, as on a GPU */
    unsigned count;   /* 1, or in the report of a whole program, how many launches or calls gave it */
    /* How an operand was written and how it is read, as `tcemu layout` takes them; else both are NULL. */
    const char *written_layout, *read_layout;
} tcemu_finding;

/* Findings come first cause first. A pointer lasts until the next call that can add or clear findings. */
size_t tcemu_finding_count(const tcemu_context *context);
const tcemu_finding *tcemu_get_finding(const tcemu_context *context, size_t index);
void tcemu_clear_findings(tcemu_context *context);

/* The status of the first error among the findings. With the option werror, warnings alone are a fault. */
tcemu_status tcemu_verdict(const tcemu_context *context);

/* Forgets the launches of the report as well as the findings. */
void tcemu_clear_report(tcemu_context *context);

/* These return text for the caller to free(), or NULL when out of memory. A finding's text quotes the source
 * files that it names, if they can be read. Paths in SARIF are relative to the working folder. */
char *tcemu_finding_text(const tcemu_finding *finding, bool colour);
char *tcemu_report_json(const tcemu_context *context);
char *tcemu_report_sarif(const tcemu_context *context);

/* Adds the launches and findings of a JSON report to the context's. A finding with the id and place of an
 * earlier one adds to its count. The status says only whether the text is a report. */
tcemu_status tcemu_add_report(tcemu_context *context, const char *json);

/* What all findings with one id have in common. */
typedef struct tcemu_finding_kind {
    const char *id, *severity;
    tcemu_status status;
    bool suppressible;
    const char *summary; /* one line, with no capital or full stop */
    const char *meaning;
    const char *on_gpu; /* why a GPU may or may not show it; NULL if it is not about a kernel */
    const char *fix;
} tcemu_finding_kind;

/* These return NULL past the last kind, or for an unknown id. Pointers last for ever. */
const tcemu_finding_kind *tcemu_get_finding_kind(size_t index);
const tcemu_finding_kind *tcemu_find_finding_kind(const char *id);

#ifdef __cplusplus
}
#endif

#endif
