/* How the command line has other processes reach the GPU: --gpu-runner and --gpu-timeout. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

/* Fails if this machine has no GPU that is modelled, unless a runner may lead to one elsewhere. */
tcemu_status gpu_side_require(const struct cli *cli);

/* After how long a kernel counts as hung; 0 for never. */
tcemu_status gpu_side_timeout(struct cli *cli, uint64_t *seconds);

/* For sh -c. These append what goes before a command, and a whole script that runs its arguments. */
void gpu_side_put_runner(struct text *script, const struct cli *cli);
void gpu_side_put_script(struct text *script, const struct cli *cli);
