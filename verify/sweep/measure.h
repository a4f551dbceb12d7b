/* The GPU's half of a sweep. */
#pragma once

#include "verify/sweep/agenda.h"

/* Looks for a GPU of a modelled architecture, in another process. False if there is none. */
bool find_gpu_arch(enum arch *arch);

/* Runs every batch on the GPU and fills in the agenda's device and entries. A batch that fails, or an
 * interrupt, gives a finding, and no more are started. Call it before this process has used the driver or
 * made a thread. */
tcemu_status measure_on_gpu(struct agenda *agenda, unsigned processes, struct findings *findings);
