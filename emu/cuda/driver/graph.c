/* The shape of a graph. */
#include "cuda/driver/graph.h"

#include "cuda/driver/handle.h"

static CUresult check_handle(enum handle_kind kind, const void *handle, const char *noun)
{
    return handle_exists(kind, handle)
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_INVALID_VALUE, "the %s is destroyed or never existed", noun);
}

CUresult graph_check(CUgraph graph)
{
    return check_handle(HANDLE_GRAPH, graph, "graph");
}

CUresult node_check(CUgraphNode node)
{
    return check_handle(HANDLE_NODE, node, "node");
}

CUresult executable_check(CUgraphExec executable)
{
    return check_handle(HANDLE_EXECUTABLE, executable, "executable graph");
}

static void destroy_node(CUgraphNode node)
{
    work_free(&node->work);
    VEC_FREE(&node->dependencies);
    handle_destroy(HANDLE_NODE, node);
}

void graph_destroy(CUgraph graph)
{
    VEC_FOR_EACH (node, &graph->nodes)
        destroy_node(*node);
    VEC_FREE(&graph->nodes);
    handle_destroy(HANDLE_GRAPH, graph);
}

struct dependency *node_dependency_on(CUgraphNode node, CUgraphNode earlier)
{
    VEC_FOR_EACH (dependency, &node->dependencies)
        if (dependency->node == earlier)
            return dependency;
    return NULL;
}

static CUresult add_dependency(CUgraphNode node, CUgraphNode earlier, bool is_programmatic)
{
    TRY(node_check(earlier));
    if (earlier->graph != node->graph)
        return refuse(CUDA_ERROR_INVALID_VALUE, "a node is to depend on one in another graph");
    if (earlier == node || node_dependency_on(node, earlier))
        return refuse(CUDA_ERROR_INVALID_VALUE, "a node is to depend on itself, or twice on another");
    return VEC_PUSH(&node->dependencies, (struct dependency){earlier, is_programmatic})
               ? CUDA_SUCCESS
               : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult graph_add(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                   const struct work *work)
{
    static uint64_t last_id;
    TRY(graph_check(graph));
    REQUIRE(added && (dependencies || count == 0));
    CUgraphNode node =
        VEC_RESERVE(&graph->nodes, graph->nodes.count + 1) ? handle_create(HANDLE_NODE, sizeof *node) : NULL;
    if (!node)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *node =
        (struct CUgraphNode_st){graph, graph->nodes.count, ++last_id, .work.type = CU_GRAPH_NODE_TYPE_EMPTY};
    CUresult result = work_copy(&node->work, work);
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
        result = add_dependency(node, dependencies[i], false);
    if (result == CUDA_SUCCESS)
        *added = graph->nodes.items[graph->nodes.count++] = node;
    else
        destroy_node(node);
    return result;
}

static CUresult copy_nodes(CUgraph to, CUgraph from)
{
    VEC_FOR_EACH (node, &from->nodes) {
        CUgraphNode copy;
        TRY(graph_add(&copy, to, NULL, 0, &(*node)->work));
        copy->original = (*node)->id;
        copy->is_disabled = (*node)->is_disabled;
    }
    VEC_FOR_EACH (node, &from->nodes)
        VEC_FOR_EACH (dependency, &(*node)->dependencies)
            TRY(add_dependency(to->nodes.items[(*node)->index], to->nodes.items[dependency->node->index],
                               dependency->is_programmatic));
    return CUDA_SUCCESS;
}

CUresult graph_copy(CUgraph *copy, CUgraph graph)
{
    TRY(cuGraphCreate(copy, 0));
    CUresult result = copy_nodes(*copy, graph);
    if (result != CUDA_SUCCESS)
        graph_destroy(*copy);
    return result;
}

CUgraphNode graph_find_copy(CUgraph graph, CUgraphNode original)
{
    VEC_FOR_EACH (node, &graph->nodes)
        if ((*node)->original == original->id)
            return *node;
    return NULL;
}

bool graph_has_memory_nodes(CUgraph graph)
{
    VEC_FOR_EACH (node, &graph->nodes)
        if ((*node)->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
            (*node)->work.type == CU_GRAPH_NODE_TYPE_MEM_FREE)
            return true;
    return false;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(graph && flags == 0);
    *graph = handle_create(HANDLE_GRAPH, sizeof **graph);
    return *graph ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    GRAPH_CALL(graph, graph);
    if (graph->is_owned)
        return refuse(CUDA_ERROR_INVALID_VALUE, "the graph belongs to a capture or to another graph");
    graph_destroy(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    GRAPH_CALL(graph, graph);
    if (graph_has_memory_nodes(graph))
        return refuse(CUDA_ERROR_NOT_SUPPORTED, "the graph allocates or frees memory");
    return graph_copy(clone, graph);
}

CUresult cuGraphNodeFindInClone(CUgraphNode *node, CUgraphNode original, CUgraph clone)
{
    GRAPH_CALL(graph, clone);
    TRY(node_check(original));
    REQUIRE(graph_find_copy(clone, original));
    return GIVE(node, graph_find_copy(clone, original));
}

static bool remove_dependency(CUgraphNode node, CUgraphNode earlier)
{
    struct dependency *found = node_dependency_on(node, earlier);
    if (found)
        memmove(found, found + 1,
                (size_t)(node->dependencies.items + --node->dependencies.count - found) * sizeof *found);
    return found;
}

CUresult cuGraphDestroyNode(CUgraphNode node)
{
    GRAPH_CALL(node, node);
    CUgraph graph = node->graph;
    size_t kept = 0;
    VEC_FOR_EACH (other, &graph->nodes) {
        remove_dependency(*other, node);
        (*other)->index = kept;
        if (*other != node)
            graph->nodes.items[kept++] = *other;
    }
    graph->nodes.count = kept;
    destroy_node(node);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    GRAPH_CALL(node, node);
    return GIVE(type, node->work.type);
}

/* A query gives as many items as there is room for, or with no arrays counts them all. */
static CUresult list_nodes(CUgraph graph, bool only_roots, CUgraphNode *nodes, size_t *count)
{
    REQUIRE(count);
    size_t room = nodes ? *count : SIZE_MAX;
    for (size_t i = 0; nodes && i < room; i++)
        nodes[i] = NULL;
    *count = 0;
    VEC_FOR_EACH (node, &graph->nodes) {
        if (*count == room || (only_roots && (*node)->dependencies.count))
            continue;
        if (nodes)
            nodes[*count] = *node;
        ++*count;
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    GRAPH_CALL(graph, graph);
    return list_nodes(graph, false, nodes, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    GRAPH_CALL(graph, graph);
    return list_nodes(graph, true, nodes, count);
}

#if CUDA_VERSION >= 12030
/* The edges from one node, to one node, or with neither all of them. */
struct edge_query {
    CUgraphNode only_from, only_to;
    CUgraphNode *from, *to;
    CUgraphEdgeData *data;
};

static CUresult list_edges(CUgraph graph, struct edge_query query, size_t *count)
{
    static const CUgraphEdgeData plain, programmatic = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                                        .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    REQUIRE(count);
    bool is_counting = !query.from && !query.to;
    size_t room = is_counting ? SIZE_MAX : *count;
    *count = 0;
    VEC_FOR_EACH (node, &graph->nodes) {
        VEC_FOR_EACH (dependency, &(*node)->dependencies) {
            if (*count == room || (query.only_to && query.only_to != *node) ||
                (query.only_from && query.only_from != dependency->node))
                continue;
            if (dependency->is_programmatic && !is_counting && !query.data)
                return CUDA_ERROR_LOSSY_QUERY;
            if (query.from)
                query.from[*count] = dependency->node;
            if (query.to)
                query.to[*count] = *node;
            if (query.data && !is_counting)
                query.data[*count] = dependency->is_programmatic ? programmatic : plain;
            ++*count;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                            size_t *count)
{
    GRAPH_CALL(graph, graph);
    return list_edges(graph, (struct edge_query){.from = from, .to = to, .data = data}, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *from, CUgraphEdgeData *data,
                                       size_t *count)
{
    GRAPH_CALL(node, node);
    return list_edges(node->graph, (struct edge_query){.only_to = node, .from = from, .data = data}, count);
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *to, CUgraphEdgeData *data,
                                         size_t *count)
{
    GRAPH_CALL(node, node);
    return list_edges(node->graph, (struct edge_query){.only_from = node, .to = to, .data = data}, count);
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *data, size_t count)
{
    GRAPH_CALL(graph, graph);
    REQUIRE(count == 0 || (from && to));
    for (size_t i = 0; i < count; i++) {
        TRY(node_check(to[i]));
        REQUIRE(to[i]->graph == graph);
        TRY(add_dependency(to[i], from[i], data && data[i].from_port != CU_GRAPH_KERNEL_NODE_PORT_DEFAULT));
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                      const CUgraphEdgeData *data UNUSED, size_t count)
{
    GRAPH_CALL(graph, graph);
    REQUIRE(count == 0 || (from && to));
    for (size_t i = 0; i < count; i++) {
        TRY(node_check(to[i]));
        REQUIRE(to[i]->graph == graph && remove_dependency(to[i], from[i]));
    }
    return CUDA_SUCCESS;
}
#endif
