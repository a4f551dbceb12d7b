/* Executable graphs. Their nodes run one at a time, in the order added as far as their dependencies allow. */
#include "cuda/driver/device.h"
#include "cuda/driver/graph.h"
#include "cuda/driver/handle.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/stream.h"

static bool is_ready(CUgraphNode node)
{
    VEC_FOR_EACH (dependency, &node->dependencies)
        if (!dependency->node->is_done)
            return false;
    return !node->is_done;
}

/* `previous` is the node that was visited last, or NULL. */
typedef CUresult visitor(CUgraphNode node, CUgraphNode previous);

static CUresult visit_in_order(CUgraph graph, visitor *visit)
{
    VEC_FOR_EACH (node, &graph->nodes)
        (*node)->is_done = false;
    CUgraphNode previous = NULL;
    for (size_t left = graph->nodes.count; left > 0;) {
        size_t left_before = left;
        VEC_FOR_EACH (node, &graph->nodes) {
            if (!is_ready(*node))
                continue;
            TRY(visit(*node, previous));
            (*node)->is_done = true;
            previous = *node;
            left--;
        }
        if (left == left_before)
            return refuse(CUDA_ERROR_INVALID_VALUE, "the graph's dependencies form a cycle");
    }
    return CUDA_SUCCESS;
}

static CUresult check_node(CUgraphNode node, CUgraphNode previous UNUSED)
{
    return node->work.type == CU_GRAPH_NODE_TYPE_GRAPH ? visit_in_order(node->work.graph, check_node)
                                                       : CUDA_SUCCESS;
}

static CUresult run_node(CUgraphNode node, CUgraphNode previous)
{
    if (node->is_disabled || gpu.fault != CUDA_SUCCESS)
        return CUDA_SUCCESS;
    const struct dependency *dependency = node_dependency_on(node, previous);
    TRY(work_run(&node->work, node, dependency && dependency->is_programmatic ? previous : NULL));
    call_publish();
    return CUDA_SUCCESS;
}

/* It runs a copy, since another thread may change or destroy the graph during a host function. */
CUresult graph_run(CUgraph graph)
{
    CUgraph copy;
    TRY(graph_copy(&copy, graph));
    CUresult result = visit_in_order(copy, run_node);
    graph_destroy(copy);
    gpu.latest_kernel_holder = NULL;
    return result;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *made, CUgraph graph, unsigned long long flags)
{
    GRAPH_CALL(graph, graph);
    REQUIRE(made);
    if (graph_has_memory_nodes(graph) && handle_exists(HANDLE_EXECUTABLE, graph->executable) &&
        graph_find_copy(graph->executable->graph, graph->nodes.items[0]))
        return refuse(CUDA_ERROR_NOT_SUPPORTED,
                      "a graph that allocates or frees can have one executable at a time");
    TRY(visit_in_order(graph, check_node));
    CUgraphExec executable = handle_create(HANDLE_EXECUTABLE, sizeof *executable);
    if (!executable || graph_copy(&executable->graph, graph) != CUDA_SUCCESS) {
        handle_destroy(HANDLE_EXECUTABLE, executable);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    executable->flags = flags;
    *made = graph->executable = executable;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *made, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(parameters);
    CUresult result = cuGraphInstantiateWithFlags(made, graph, parameters->flags);
    parameters->hErrNode_out = NULL;
    parameters->result_out =
        result == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
    return result;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    GRAPH_CALL(executable, executable);
    graph_destroy(executable->graph);
    handle_destroy(HANDLE_EXECUTABLE, executable);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t *flags)
{
    GRAPH_CALL(executable, executable);
    return GIVE(flags, executable->flags & ~(cuuint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream)
{
    STREAM_CALL(stream);
    return executable_check(executable);
}

static CUresult free_last_launch(CUgraphExec executable)
{
    VEC_FOR_EACH (node, &executable->graph->nodes) {
        const struct work *work = &(*node)->work;
        if (work->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC || !allocation_at(work->memory.address))
            continue;
        if (!(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH))
            return refuse(CUDA_ERROR_INVALID_VALUE,
                          "what the graph allocated at its last launch is not yet freed");
        TRY(memory_free(work->memory.address));
    }
    return CUDA_SUCCESS;
}

static CUresult launch_graph(CUgraphExec executable, CUstream stream)
{
    TRY(executable_check(executable));
    TRY(stream_refuse_capture(stream));
    TRY(free_last_launch(executable));
    return stream_submit(stream, WORK(GRAPH, .graph = executable->graph));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    LAUNCH_CALL(launch_graph(executable, stream));
}

CUresult executable_node(CUgraphNode *node, CUgraphExec executable, CUgraphNode original)
{
    TRY(executable_check(executable));
    TRY(node_check(original));
    *node = graph_find_copy(executable->graph, original);
    return *node ? CUDA_SUCCESS
                 : refuse(CUDA_ERROR_INVALID_VALUE, "the node is not of the graph that was instantiated");
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(executable_node(&node, executable, node));
    REQUIRE(node->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    node->is_disabled = !is_enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned *is_enabled)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(executable_node(&node, executable, node));
    return GIVE(is_enabled, !node->is_disabled);
}

/* Nodes are paired in the order that they were added. */
static CUgraphExecUpdateResultInfo compare_shapes(CUgraph old, CUgraph new)
{
    if (old->nodes.count != new->nodes.count)
        return (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
    VEC_FOR_EACH (listed, &new->nodes) {
        CUgraphNode node = *listed, twin = old->nodes.items[node->index];
        bool is_alike = node->dependencies.count == twin->dependencies.count;
        VEC_FOR_EACH (dependency, &node->dependencies)
            is_alike &= node_dependency_on(twin, old->nodes.items[dependency->node->index]) != NULL;
        if (!is_alike)
            return (CUgraphExecUpdateResultInfo){CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
                                                 .errorNode = node};
        if (node->work.type != twin->work.type)
            return (CUgraphExecUpdateResultInfo){CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED,
                                                 .errorNode = node};
    }
    return (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

/* Programs try this and instantiate anew if it fails, so a failure gives no warning. */
CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *outcome)
{
    GRAPH_CALL(executable, executable);
    TRY(graph_check(graph));
    TRY(GIVE(outcome, compare_shapes(executable->graph, graph)));
    if (outcome->result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    VEC_FOR_EACH (node, &graph->nodes)
        TRY(node_set_work(executable->graph->nodes.items[(*node)->index], &(*node)->work));
    return CUDA_SUCCESS;
}

/* Graphs keep no memory between their launches. */
CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    DEVICE_CALL(device);
    return CUDA_SUCCESS;
}
