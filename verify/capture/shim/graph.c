#include "verify/capture/shim/graph.h"

#include <pthread.h>

#include "base/bits.h"
#include "base/map.h"
#include "base/vec.h"
#include "verify/capture/shim/hooks.h"
#include "verify/capture/shim/launch.h"

typedef CUresult action(CUgraphNode node, CUstream stream);

struct step {
    CUgraphNode node;
    action *act;
};

struct copy {
    CUgraphExec exec;
    CUgraph graph;
    VEC(struct step) steps; /* each after those that it depends on */
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static VEC(struct copy) copies;

/* Through the shim's own hook. */
static CUresult launch_kernel(CUgraphNode node, CUstream stream)
{
    CUDA_KERNEL_NODE_PARAMS it;
    CUresult result = cuGraphKernelNodeGetParams(node, &it);
    if (result != CUDA_SUCCESS)
        return result;
    CUlaunchAttribute attributes[] = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE},
                                      {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}};
    for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
        cuGraphKernelNodeGetAttribute(node, attributes[i].id, &attributes[i].value);
    const CUlaunchConfig config = {
        it.gridDimX,  it.gridDimY,       it.gridDimZ, it.blockDimX, it.blockDimY,
        it.blockDimZ, it.sharedMemBytes, stream,      attributes,   attributes[1].value.clusterDim.x ? 2 : 1};
    return cuLaunchKernelEx(&config, it.func ? it.func : (CUfunction)it.kern, it.kernelParams, it.extra);
}

static CUresult copy_memory(CUgraphNode node, CUstream stream)
{
    CUDA_MEMCPY3D it;
    CUresult result = cuGraphMemcpyNodeGetParams(node, &it);
    return result == CUDA_SUCCESS ? cuMemcpy3DAsync(&it, stream) : result;
}

static CUresult set_memory(CUgraphNode node, CUstream stream)
{
    CUDA_MEMSET_NODE_PARAMS it;
    CUresult result = cuGraphMemsetNodeGetParams(node, &it);
    for (size_t row = 0; result == CUDA_SUCCESS && row < it.height; row++) {
        CUdeviceptr start = it.dst + row * it.pitch;
        result = it.elementSize == 1   ? cuMemsetD8Async(start, (uint8_t)it.value, it.width, stream)
                 : it.elementSize == 2 ? cuMemsetD16Async(start, (uint16_t)it.value, it.width, stream)
                                       : cuMemsetD32Async(start, it.value, it.width, stream);
    }
    return result;
}

static CUresult call_host(CUgraphNode node, CUstream stream)
{
    CUDA_HOST_NODE_PARAMS it;
    CUresult result = cuGraphHostNodeGetParams(node, &it);
    return result == CUDA_SUCCESS ? cuLaunchHostFunc(stream, it.fn, it.userData) : result;
}

static CUresult do_nothing(CUgraphNode node, CUstream stream)
{
    (void)node, (void)stream;
    return CUDA_SUCCESS;
}

/* NULL for a node that only a graph can do. */
static action *action_of(CUgraphNode node)
{
    static action *const actions[] = {[CU_GRAPH_NODE_TYPE_KERNEL] = launch_kernel,
                                      [CU_GRAPH_NODE_TYPE_MEMCPY] = copy_memory,
                                      [CU_GRAPH_NODE_TYPE_MEMSET] = set_memory,
                                      [CU_GRAPH_NODE_TYPE_HOST] = call_host,
                                      [CU_GRAPH_NODE_TYPE_EMPTY] = do_nothing};
    CUgraphNodeType type;
    return cuGraphNodeGetType(node, &type) == CUDA_SUCCESS && type < ARRAY_SIZE(actions) ? actions[type]
                                                                                         : NULL;
}

/* Since CUDA 12.3 an edge may have 8 bytes of data, and the older query then fails. */
static bool is_ready(CUgraphNode node, const struct map *done)
{
    CUresult (*get_dependencies)(CUgraphNode, CUgraphNode *, uint64_t *, size_t *) =
        __extension__(__typeof__(get_dependencies)) driver_function("cuGraphNodeGetDependencies_v2");
    size_t count = 0;
    if (!get_dependencies || get_dependencies(node, NULL, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *earlier = calloc(count + 1, sizeof(CUgraphNode));
    uint64_t *edges = calloc(count + 1, sizeof *edges);
    bool ready =
        earlier && edges && (!count || get_dependencies(node, earlier, edges, &count) == CUDA_SUCCESS);
    for (size_t i = 0; ready && i < count; i++)
        ready = map_get(done, &earlier[i], sizeof(CUgraphNode)) != NULL;
    free(edges);
    free(earlier);
    return ready;
}

/* Nodes that were added in order take one pass. */
static bool list_steps(struct copy *copy)
{
    size_t count = 0;
    CUgraphNode *nodes = cuGraphGetNodes(copy->graph, NULL, &count) == CUDA_SUCCESS
                             ? calloc(count + 1, sizeof(CUgraphNode))
                             : NULL;
    bool goes_on = nodes && (!count || cuGraphGetNodes(copy->graph, nodes, &count) == CUDA_SUCCESS);
    struct map done = {0};
    while (goes_on && copy->steps.count < count) {
        const size_t listed = copy->steps.count;
        for (CUgraphNode *node = nodes; goes_on && node < nodes + count; node++)
            if (!map_get(&done, node, sizeof(CUgraphNode)) && is_ready(*node, &done))
                goes_on = action_of(*node) && map_put(&done, node, sizeof(CUgraphNode), node) &&
                          VEC_PUSH(&copy->steps, (struct step){*node, action_of(*node)});
        goes_on &= copy->steps.count > listed;
    }
    map_free(&done);
    free(nodes);
    return goes_on;
}

static void discard(struct copy *copy)
{
    if (copy->graph)
        cuGraphDestroy(copy->graph);
    VEC_FREE(&copy->steps);
}

static struct copy *copy_of(CUgraphExec exec)
{
    VEC_FOR_EACH (copy, &copies)
        if (copy->exec == exec)
            return copy;
    return NULL;
}

void graph_remember(CUgraphExec exec, CUgraph graph)
{
    pthread_rwlock_wrlock(&lock);
    struct copy *copy = copy_of(exec), made = {.exec = exec};
    if (copy) {
        discard(copy);
        *copy = copies.items[--copies.count];
    }
    if (!graph || cuGraphClone(&made.graph, graph) != CUDA_SUCCESS || !list_steps(&made) ||
        !VEC_PUSH(&copies, made))
        discard(&made);
    pthread_rwlock_unlock(&lock);
}

CUresult graph_launch(CUgraphExec exec, CUstream stream, CUresult (*launch)(CUgraphExec, CUstream))
{
    if (stream_builds_graph(stream))
        return launch(exec, stream);
    pthread_rwlock_rdlock(&lock);
    const struct copy *copy = copy_of(exec);
    CUresult result = copy ? CUDA_SUCCESS : launch(exec, stream);
    for (size_t i = 0; copy && result == CUDA_SUCCESS && i < copy->steps.count; i++)
        result = copy->steps.items[i].act(copy->steps.items[i].node, stream);
    if (!copy && result == CUDA_SUCCESS)
        note_whole_graph();
    pthread_rwlock_unlock(&lock);
    return result;
}
