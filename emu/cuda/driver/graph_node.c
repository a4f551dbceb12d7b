/* Nodes that a program adds by hand, and their parameters. */
#include "cuda/driver/graph.h"
#include "cuda/driver/launch.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/stream.h"

/* Where a new node goes, in the parameters of each function that adds one. */
#define POSITION CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count
#define ADD(work) graph_add(node, graph, dependencies, count, work)

static CUresult check_type(CUgraphNode node, CUgraphNodeType type)
{
    TRY(node_check(node));
    return node->work.type == type ? CUDA_SUCCESS
                                   : refuse(CUDA_ERROR_INVALID_VALUE, "the node is of another type");
}

CUresult node_set_work(CUgraphNode node, const struct work *work)
{
    struct work copy;
    TRY(check_type(node, work->type));
    TRY(work_copy(&copy, work));
    work_free(&node->work);
    node->work = copy;
    return CUDA_SUCCESS;
}

/* Defines the four functions for a kind of node whose parameters are kept as they are given. */
#define PLAIN_NODE(Name, KIND, member, parameter_type, is_valid, ...)                               \
    CUresult cuGraphAdd##Name##Node(POSITION, const parameter_type *job __VA_OPT__(, ) __VA_ARGS__) \
    {                                                                                               \
        DRIVER_CALL(NEEDS_INIT);                                                                    \
        REQUIRE(job && (is_valid));                                                                 \
        return ADD(WORK(KIND, .member = *job));                                                     \
    }                                                                                               \
    CUresult cuGraph##Name##NodeGetParams(CUgraphNode node, parameter_type *job)                    \
    {                                                                                               \
        DRIVER_CALL(NEEDS_INIT);                                                                    \
        TRY(check_type(node, CU_GRAPH_NODE_TYPE_##KIND));                                           \
        return GIVE(job, node->work.member);                                                        \
    }                                                                                               \
    CUresult cuGraph##Name##NodeSetParams(CUgraphNode node, const parameter_type *job)              \
    {                                                                                               \
        DRIVER_CALL(NEEDS_INIT);                                                                    \
        REQUIRE(job && (is_valid));                                                                 \
        return node_set_work(node, WORK(KIND, .member = *job));                                     \
    }                                                                                               \
    CUresult cuGraphExec##Name##NodeSetParams(CUgraphExec executable, CUgraphNode node,             \
                                              const parameter_type *job __VA_OPT__(, ) __VA_ARGS__) \
    {                                                                                               \
        DRIVER_CALL(NEEDS_INIT);                                                                    \
        TRY(executable_node(&node, executable, node));                                              \
        return cuGraph##Name##NodeSetParams(node, job);                                             \
    }

PLAIN_NODE(Memcpy, MEMCPY, copy, CUDA_MEMCPY3D, job->WidthInBytes > 0, CUcontext context UNUSED)
PLAIN_NODE(Memset, MEMSET, fill, CUDA_MEMSET_NODE_PARAMS,
           is_power_of_two(job->elementSize) && job->elementSize <= 4, CUcontext context UNUSED)
PLAIN_NODE(Host, HOST, host, CUDA_HOST_NODE_PARAMS, job->fn)

/* A node keeps the attributes of `earlier`, which may be NULL. */
static CUresult prepare_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS *job,
                               const struct kernel_work *earlier)
{
    REQUIRE(job);
    CUlaunchAttribute attributes[] = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE},
                                      {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}};
    if (earlier) {
        attributes[0].value.cooperative = earlier->is_cooperative;
        memcpy(&attributes[1].value.clusterDim, &earlier->config.cluster, sizeof(tcemu_dim));
    }
    const CUlaunchConfig config = {job->gridDimX,  job->gridDimY,         job->gridDimZ,       job->blockDimX,
                                   job->blockDimY, job->blockDimZ,        job->sharedMemBytes, NULL,
                                   attributes,     ARRAY_SIZE(attributes)};
    return launch_prepare(work, &config, job->func ? job->func : (CUfunction)job->kern, job->kernelParams,
                          job->extra);
}

CUresult cuGraphAddKernelNode(POSITION, const CUDA_KERNEL_NODE_PARAMS *job)
{
    DRIVER_CALL(NEEDS_INIT);
    struct work work;
    TRY(prepare_kernel(&work, job, NULL));
    CUresult result = ADD(&work);
    work_free(&work);
    return result;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *job)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL));
    const struct kernel_work *kernel = &node->work.kernel;
    tcemu_dim grid = kernel->config.grid, block = kernel->config.block;
    return GIVE(job, ((CUDA_KERNEL_NODE_PARAMS){kernel->function, grid.x, grid.y, grid.z, block.x, block.y,
                                                block.z, (unsigned)kernel->config.dynamic_shared_bytes,
                                                .kernelParams = kernel->arguments}));
}

static CUresult set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *job,
                           const struct kernel_work *attributes)
{
    struct work work;
    TRY(prepare_kernel(&work, job, attributes));
    work_free(&node->work);
    node->work = work;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *job)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL));
    return set_kernel(node, job, &node->work.kernel);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *job)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(executable_node(&node, executable, node));
    return cuGraphKernelNodeSetParams(node, job);
}

/* The other attributes only tune caches and scheduling. */
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue *value)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(value);
    CUDA_KERNEL_NODE_PARAMS job;
    TRY(cuGraphKernelNodeGetParams(node, &job));
    struct kernel_work attributes = node->work.kernel;
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        attributes.is_cooperative = value->cooperative;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&attributes.config.cluster, &value->clusterDim, sizeof(tcemu_dim));
    return set_kernel(node, &job, &attributes);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue *value)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL));
    TRY(GIVE(value, (CUkernelNodeAttrValue){0}));
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = node->work.kernel.is_cooperative;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&value->clusterDim, &node->work.kernel.config.cluster, sizeof(tcemu_dim));
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(POSITION)
{
    DRIVER_CALL(NEEDS_INIT);
    return ADD(WORK(EMPTY, .graph = NULL));
}

CUresult cuGraphAddChildGraphNode(POSITION, CUgraph child)
{
    GRAPH_CALL(graph, child);
    if (graph_has_memory_nodes(child))
        return refuse(CUDA_ERROR_NOT_SUPPORTED, "the child graph allocates or frees memory");
    return ADD(WORK(GRAPH, .graph = child));
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_GRAPH));
    return GIVE(child, node->work.graph);
}

CUresult cuGraphAddEventRecordNode(POSITION, CUevent event)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(event_check(event));
    return ADD(WORK(EVENT_RECORD, .event = event));
}

CUresult cuGraphAddEventWaitNode(POSITION, CUevent event)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(event_check(event));
    return ADD(WORK(WAIT_EVENT, .event = event));
}

CUresult cuGraphAddMemAllocNode(POSITION, CUDA_MEM_ALLOC_NODE_PARAMS *job)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(job && job->bytesize > 0);
    TRY(memory_reserve(&job->dptr, job->bytesize, 0));
    return ADD(WORK(MEM_ALLOC, .memory = {job->dptr, job->bytesize}));
}

CUresult cuGraphAddMemFreeNode(POSITION, CUdeviceptr address)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(memory_is_reserved(address));
    return ADD(WORK(MEM_FREE, .memory.address = address));
}
