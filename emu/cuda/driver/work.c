#include "cuda/driver/work.h"

#include "cuda/driver/graph.h"
#include "cuda/driver/memory.h"

static CUresult copy_arguments(struct kernel_work *kernel)
{
    void **from = kernel->arguments;
    size_t size = kernel->argument_count * sizeof *from + kernel->argument_bytes;
    kernel->arguments = malloc(size + 1);
    if (!kernel->arguments)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(kernel->arguments, from, size);
    for (size_t i = 0; i < kernel->argument_count; i++)
        kernel->arguments[i] = (char *)kernel->arguments + ((char *)from[i] - (char *)from);
    return CUDA_SUCCESS;
}

CUresult work_copy(struct work *to, const struct work *from)
{
    struct work copy = *from;
    if (from->type == CU_GRAPH_NODE_TYPE_KERNEL)
        TRY(copy_arguments(&copy.kernel));
    if (from->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        TRY(graph_copy(&copy.graph, from->graph));
        copy.graph->is_owned = true;
    }
    *to = copy;
    return CUDA_SUCCESS;
}

void work_free(struct work *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        free(work->kernel.arguments);
    if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        graph_destroy(work->graph);
    work->type = CU_GRAPH_NODE_TYPE_EMPTY;
}

CUresult work_run(const struct work *work, const void *holder, const void *primary)
{
    bool is_dependent = primary && primary == gpu.latest_kernel_holder;
    gpu.latest_kernel_holder = work->type == CU_GRAPH_NODE_TYPE_KERNEL ? holder : NULL;
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_run(&work->kernel, is_dependent);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return copy_run(&work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return fill_run(&work->fill);
    case CU_GRAPH_NODE_TYPE_HOST:
        wait_for_device();
        call_program(work->host.fn, work->host.userData);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return graph_run(work->graph);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return event_stamp(work->event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return memory_allocate_at(work->memory.address, work->memory.size);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return memory_free(work->memory.address);
    default:
        return CUDA_SUCCESS;
    }
}
