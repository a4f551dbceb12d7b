/* A launch as the program asks for it, with a capture taken around it. */
#pragma once

#include <cuda.h>
#include <stdbool.h>

struct request {
    CUresult (*start)(const struct request *request); /* hands it to the driver */
    const CUlaunchConfig *config;
    CUstream default_stream;
    CUfunction function;
    void **arguments, **extra;
};

/* Returns what the driver does. The program sees the memory that the first run left. */
CUresult launch_and_capture(const struct request *request);

/* A launch then only adds a node to a graph, and waiting for the GPU would spoil that. */
bool stream_builds_graph(CUstream stream);

/* For a graph whose kernels were not captured, which must not look like a pass. */
void note_whole_graph(void);
