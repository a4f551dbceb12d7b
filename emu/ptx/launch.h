/* A kernel launch, from its configuration to its findings. */
#pragma once

#include "check/overlap.h"
#include "ptx/module.h"
#include "timing/timing.h"

enum recording { RECORD_NOTHING, RECORD_IF_SHORT, RECORD_ALWAYS };

struct launch {
    struct kernel *kernel;
    tcemu_launch_config config;
    void *const *arguments;
    uint64_t number; /* launches so far, with this one */
    enum arch arch;
    const tcemu_device *device;
    const struct run_options *options;
    enum recording record; /* the cluster of options->record_block, to options->record */
    tcemu_output_fn *output;
    void *output_user;
    struct findings *findings;
    bool has_clusters; /* it or its kernel asks for them */
    bool is_cooperative;
    /* Both are NULL unless dependent launches are checked: the kernels that may still be running, and where
     * to leave what this one does. */
    const struct overlap *earlier;
    struct running_kernel *trail;
    const struct profile *profile; /* NULL unless it is timed */
    json_t **timing;               /* gets the estimate, if it runs to its end */
};

/* Refuses what the GPU would, and fills in the cluster's size. */
tcemu_status launch_validate(struct launch *launch);

/* Results, findings and output are the same for any number of threads. */
tcemu_status launch_run(const struct launch *launch);
