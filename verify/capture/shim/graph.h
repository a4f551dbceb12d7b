/* A graph's kernels are captured by doing its nodes one at a time, from a copy that is taken when the program
 * instantiates it. Any thread may call. */
#pragma once

#include <cuda.h>

/* `exec` now does what `graph` does. With no graph, that is not known. */
void graph_remember(CUgraphExec exec, CUgraph graph);

/* `launch` is the driver's function, for a graph that cannot be taken apart. */
CUresult graph_launch(CUgraphExec exec, CUstream stream, CUresult (*launch)(CUgraphExec, CUstream));
