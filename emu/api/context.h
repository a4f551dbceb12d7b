/* What is behind the opaque context. */
#pragma once

#include <jansson.h>
#include <tcemu.h>

#include "api/repeats.h"
#include "base/arch.h"
#include "base/finding.h"
#include "check/overlap.h"
#include "machine/global.h"
#include "machine/options.h"
#include "timing/profile.h"

/* Which launches are checked. */
struct launch_filter {
    char *kernel;         /* a part of its name, or NULL */
    uint64_t first, last; /* zeros for all */
    bool once;
};

enum treatment { LAUNCH_CHOSEN, LAUNCH_UNCHECKED, LAUNCH_SKIPPED, TREATMENTS };
extern const char *const treatment_names[TREATMENTS]; /* in reports; the first has none */

struct launch_record {
    const char *kernel;
    tcemu_launch_config config;
    enum treatment treatment;
    json_t *timing; /* more members for the report, or NULL */
};

struct tcemu_context {
    enum arch arch;
    bool arch_is_fixed;  /* by the option; otherwise it follows the input */
    unsigned sms;        /* 0 for as many as the chip has */
    tcemu_device device; /* the architecture's, with `sms` applied */
    struct run_options options;
    struct findings findings;
    struct global_memory global;
    VEC(tcemu_module *) modules;
    VEC(struct launch_record) launches;
    struct arena launch_names;
    uint64_t launch_count; /* also those cleared from the report */
    struct launch_filter choice;
    struct repeats repeats;
    const struct kernel *primary; /* of the latest launch, if the next may depend on it */
    struct overlap overlap;       /* empty if that launch was skipped */
    bool recorded;
    struct profile profile;
    bool profile_is_fixed;        /* by the option; otherwise it follows the architecture */
    double modelled_microseconds; /* of all timed launches */
    tcemu_output_fn *output;
    void *output_user;
};

struct ptx_input;
struct trace;

tcemu_status context_load_ptx(tcemu_context *context, const struct ptx_input *input, tcemu_module **module);

/* Reads a trace's file, for the context's architecture if that is fixed. */
tcemu_status context_load_trace(tcemu_context *context, const char *path, struct trace **trace);

/* The profile for a launch or a trace of the present architecture; NULL with TCEMU_OK if it is not to be
 * timed. */
tcemu_status context_find_profile(tcemu_context *context, const struct profile **profile);

void context_use_arch(tcemu_context *context, enum arch arch);
