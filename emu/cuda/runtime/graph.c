/* Graphs are the driver's own. Only kernels and copies are described differently. */
#include "cuda/runtime/copy.h"
#include "cuda/runtime/registry.h"

_Static_assert(sizeof(struct cudaMemsetParams) == sizeof(CUDA_MEMSET_NODE_PARAMS) &&
                   sizeof(struct cudaHostNodeParams) == sizeof(CUDA_HOST_NODE_PARAMS) &&
                   sizeof(struct cudaMemAllocNodeParams) == sizeof(CUDA_MEM_ALLOC_NODE_PARAMS),
               "these are passed on as they are");

/* Where a new node goes, in the parameters of each function that adds one. */
#define POSITION cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count

/* Like RUNTIME_CALL, with `converted` standing for the driver's description of a job. */
#define CONVERTED_CALL(type, convert, job, work)    \
    type converted;                                 \
    runtime_begin(__func__);                        \
    CUresult conversion = convert(job, &converted); \
    return runtime_end((cudaError_t)(conversion == CUDA_SUCCESS ? (work) : conversion))
#define KERNEL_CALL(job, work) CONVERTED_CALL(CUDA_KERNEL_NODE_PARAMS, convert_kernel, job, work)
#define COPY_CALL(job, work) CONVERTED_CALL(CUDA_MEMCPY3D, convert_copy, job, work)

static CUresult convert_kernel(const struct cudaKernelNodeParams *job, CUDA_KERNEL_NODE_PARAMS *converted)
{
    REQUIRE(job);
    dim3 grid = job->gridDim, block = job->blockDim;
    *converted = (CUDA_KERNEL_NODE_PARAMS){NULL,
                                           grid.x,
                                           grid.y,
                                           grid.z,
                                           block.x,
                                           block.y,
                                           block.z,
                                           job->sharedMemBytes,
                                           job->kernelParams,
                                           .extra = job->extra};
    return registry_function(job->func, &converted->func);
}

static CUresult get_kernel(cudaGraphNode_t node, struct cudaKernelNodeParams *job)
{
    CUDA_KERNEL_NODE_PARAMS kept;
    TRY(cuGraphKernelNodeGetParams(node, &kept));
    return GIVE(job, ((struct cudaKernelNodeParams){(void *)registry_kernel(kept.func),
                                                    {kept.gridDimX, kept.gridDimY, kept.gridDimZ},
                                                    {kept.blockDimX, kept.blockDimY, kept.blockDimZ},
                                                    kept.sharedMemBytes,
                                                    .kernelParams = kept.kernelParams}));
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    return RUNTIME_CALL(cuGraphCreate(graph, flags));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return RUNTIME_CALL(cuGraphDestroy(graph));
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph)
{
    return RUNTIME_CALL(cuGraphClone(clone, graph));
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *node, cudaGraphNode_t original, cudaGraph_t clone)
{
    return RUNTIME_CALL(cuGraphNodeFindInClone(node, original, clone));
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node)
{
    return RUNTIME_CALL(cuGraphDestroyNode(node));
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type)
{
    return RUNTIME_CALL(cuGraphNodeGetType(node, (CUgraphNodeType *)type));
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return RUNTIME_CALL(cuGraphGetNodes(graph, nodes, count));
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return RUNTIME_CALL(cuGraphGetRootNodes(graph, nodes, count));
}

#if CUDART_VERSION >= 13000
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              cudaGraphEdgeData *data, size_t *count)
{
    return RUNTIME_CALL(cuGraphGetEdges(graph, from, to, (CUgraphEdgeData *)data, count));
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *from, cudaGraphEdgeData *data,
                                         size_t *count)
{
    return RUNTIME_CALL(cuGraphNodeGetDependencies(node, from, (CUgraphEdgeData *)data, count));
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *to, cudaGraphEdgeData *data,
                                           size_t *count)
{
    return RUNTIME_CALL(cuGraphNodeGetDependentNodes(node, to, (CUgraphEdgeData *)data, count));
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *data, size_t count)
{
    return RUNTIME_CALL(cuGraphAddDependencies(graph, from, to, (const CUgraphEdgeData *)data, count));
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to, const cudaGraphEdgeData *data,
                                        size_t count)
{
    return RUNTIME_CALL(cuGraphRemoveDependencies(graph, from, to, (const CUgraphEdgeData *)data, count));
}
#endif

cudaError_t cudaGraphAddKernelNode(POSITION, const struct cudaKernelNodeParams *job)
{
    KERNEL_CALL(job, cuGraphAddKernelNode(node, graph, dependencies, count, &converted));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *job)
{
    return RUNTIME_CALL(get_kernel(node, job));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams *job)
{
    KERNEL_CALL(job, cuGraphKernelNodeSetParams(node, &converted));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *job)
{
    KERNEL_CALL(job, cuGraphExecKernelNodeSetParams(executable, node, &converted));
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue *value)
{
    return RUNTIME_CALL(
        cuGraphKernelNodeGetAttribute(node, (CUkernelNodeAttrID)id, (CUkernelNodeAttrValue *)value));
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue *value)
{
    return RUNTIME_CALL(
        cuGraphKernelNodeSetAttribute(node, (CUkernelNodeAttrID)id, (const CUkernelNodeAttrValue *)value));
}

cudaError_t cudaGraphAddMemcpyNode(POSITION, const struct cudaMemcpy3DParms *job)
{
    COPY_CALL(job, cuGraphAddMemcpyNode(node, graph, dependencies, count, &converted, NULL));
}

cudaError_t cudaGraphAddMemcpyNode1D(POSITION, void *to, const void *from, size_t size,
                                     enum cudaMemcpyKind kind)
{
    const struct cudaMemcpy3DParms job = linear_copy(to, from, size, kind);
    COPY_CALL(&job, cuGraphAddMemcpyNode(node, graph, dependencies, count, &converted, NULL));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const struct cudaMemcpy3DParms *job)
{
    COPY_CALL(job, cuGraphMemcpyNodeSetParams(node, &converted));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from, size_t size,
                                           enum cudaMemcpyKind kind)
{
    const struct cudaMemcpy3DParms job = linear_copy(to, from, size, kind);
    COPY_CALL(&job, cuGraphMemcpyNodeSetParams(node, &converted));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaMemcpy3DParms *job)
{
    COPY_CALL(job, cuGraphExecMemcpyNodeSetParams(executable, node, &converted, NULL));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void *to,
                                               const void *from, size_t size, enum cudaMemcpyKind kind)
{
    const struct cudaMemcpy3DParms job = linear_copy(to, from, size, kind);
    COPY_CALL(&job, cuGraphExecMemcpyNodeSetParams(executable, node, &converted, NULL));
}

cudaError_t cudaGraphAddMemsetNode(POSITION, const struct cudaMemsetParams *job)
{
    return RUNTIME_CALL(
        cuGraphAddMemsetNode(node, graph, dependencies, count, (const CUDA_MEMSET_NODE_PARAMS *)job, NULL));
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *job)
{
    return RUNTIME_CALL(cuGraphMemsetNodeGetParams(node, (CUDA_MEMSET_NODE_PARAMS *)job));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const struct cudaMemsetParams *job)
{
    return RUNTIME_CALL(cuGraphMemsetNodeSetParams(node, (const CUDA_MEMSET_NODE_PARAMS *)job));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaMemsetParams *job)
{
    return RUNTIME_CALL(
        cuGraphExecMemsetNodeSetParams(executable, node, (const CUDA_MEMSET_NODE_PARAMS *)job, NULL));
}

cudaError_t cudaGraphAddHostNode(POSITION, const struct cudaHostNodeParams *job)
{
    return RUNTIME_CALL(
        cuGraphAddHostNode(node, graph, dependencies, count, (const CUDA_HOST_NODE_PARAMS *)job));
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *job)
{
    return RUNTIME_CALL(cuGraphHostNodeGetParams(node, (CUDA_HOST_NODE_PARAMS *)job));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const struct cudaHostNodeParams *job)
{
    return RUNTIME_CALL(cuGraphHostNodeSetParams(node, (const CUDA_HOST_NODE_PARAMS *)job));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const struct cudaHostNodeParams *job)
{
    return RUNTIME_CALL(cuGraphExecHostNodeSetParams(executable, node, (const CUDA_HOST_NODE_PARAMS *)job));
}

cudaError_t cudaGraphAddEmptyNode(POSITION)
{
    return RUNTIME_CALL(cuGraphAddEmptyNode(node, graph, dependencies, count));
}

cudaError_t cudaGraphAddChildGraphNode(POSITION, cudaGraph_t child)
{
    return RUNTIME_CALL(cuGraphAddChildGraphNode(node, graph, dependencies, count, child));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child)
{
    return RUNTIME_CALL(cuGraphChildGraphNodeGetGraph(node, child));
}

cudaError_t cudaGraphAddEventRecordNode(POSITION, cudaEvent_t event)
{
    return RUNTIME_CALL(cuGraphAddEventRecordNode(node, graph, dependencies, count, event));
}

cudaError_t cudaGraphAddEventWaitNode(POSITION, cudaEvent_t event)
{
    return RUNTIME_CALL(cuGraphAddEventWaitNode(node, graph, dependencies, count, event));
}

cudaError_t cudaGraphAddMemAllocNode(POSITION, struct cudaMemAllocNodeParams *job)
{
    return RUNTIME_CALL(
        cuGraphAddMemAllocNode(node, graph, dependencies, count, (CUDA_MEM_ALLOC_NODE_PARAMS *)job));
}

cudaError_t cudaGraphAddMemFreeNode(POSITION, void *pointer)
{
    return RUNTIME_CALL(cuGraphAddMemFreeNode(node, graph, dependencies, count, device_address(pointer)));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags)
{
    return RUNTIME_CALL(cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return RUNTIME_CALL(cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *parameters)
{
    return RUNTIME_CALL(
        cuGraphInstantiateWithParams(executable, graph, (CUDA_GRAPH_INSTANTIATE_PARAMS *)parameters));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return RUNTIME_CALL(cuGraphExecDestroy(executable));
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long *flags)
{
    return RUNTIME_CALL(cuGraphExecGetFlags(executable, (cuuint64_t *)flags));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *outcome)
{
    return RUNTIME_CALL(cuGraphExecUpdate(executable, graph, (CUgraphExecUpdateResultInfo *)outcome));
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled)
{
    return RUNTIME_CALL(cuGraphNodeSetEnabled(executable, node, is_enabled));
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned *is_enabled)
{
    return RUNTIME_CALL(cuGraphNodeGetEnabled(executable, node, is_enabled));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream)
{
    return RUNTIME_CALL(cuGraphUpload(executable, stream));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    return RUNTIME_CALL(cuGraphLaunch(executable, stream));
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    return RUNTIME_CALL(cuDeviceGraphMemTrim(device));
}
