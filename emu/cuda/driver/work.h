/* One thing that a stream does, or a node of a graph. */
#pragma once

#include "cuda/driver/call.h"

struct kernel_work {
    CUfunction function;
    tcemu_launch_config config;
    bool is_cooperative;
    bool may_start_early; /* programmatic stream serialisation */
    void **arguments;     /* one block: a pointer for each parameter, then the bytes that they point at */
    size_t argument_count, argument_bytes;
};

struct work {
    CUgraphNodeType type;
    union {
        struct kernel_work kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUgraph graph;
        CUevent event;
        struct {
            CUdeviceptr address;
            size_t size;
        } memory;
    };
};

#define WORK(kind, ...) (&(struct work){CU_GRAPH_NODE_TYPE_##kind, __VA_ARGS__})

/* A copy has arguments, or a graph, of its own. */
CUresult work_copy(struct work *to, const struct work *from);
void work_free(struct work *work);

/* Does it now. `holder` is its stream or node. A kernel may overlap with the one before, if that was the
 * latest work of all and its holder was `primary`. */
CUresult work_run(const struct work *work, const void *holder, const void *primary);

/* The parts of that. */
CUresult kernel_run(const struct kernel_work *kernel, bool is_dependent);
CUresult copy_run(const CUDA_MEMCPY3D *job);
CUresult fill_run(const CUDA_MEMSET_NODE_PARAMS *job);
CUresult graph_run(CUgraph graph);
CUresult event_stamp(CUevent event);
