/* Graphs of work. An executable graph is a copy of one. */
#pragma once

#include "cuda/driver/work.h"

struct dependency {
    CUgraphNode node;
    bool is_programmatic; /* the dependent kernel may start early */
};

struct CUgraphNode_st {
    CUgraph graph;
    size_t index;
    uint64_t id, original; /* its own, and that of the node that it is a copy of */
    struct work work;
    VEC(struct dependency) dependencies;
    bool is_disabled, is_done;
};

struct CUgraph_st {
    VEC(CUgraphNode) nodes; /* in the order added */
    CUgraphExec executable; /* the latest one made of it */
    bool is_owned;          /* by a capture or a node, not by the program */
};

struct CUgraphExec_st {
    CUgraph graph;
    unsigned long long flags;
};

/* These check a handle. The driver calls a bad one an invalid value. */
CUresult graph_check(CUgraph graph);
CUresult node_check(CUgraphNode node);
CUresult executable_check(CUgraphExec executable);

/* Opens an API function that is given a handle of that kind. */
#define GRAPH_CALL(kind, handle) \
    DRIVER_CALL(NEEDS_INIT);     \
    TRY(kind##_check(handle))

CUresult graph_copy(CUgraph *copy, CUgraph graph);
void graph_destroy(CUgraph graph);
bool graph_has_memory_nodes(CUgraph graph);

/* Adds a copy of the work. */
CUresult graph_add(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                   const struct work *work);

/* These return NULL if there is none. */
struct dependency *node_dependency_on(CUgraphNode node, CUgraphNode earlier);
CUgraphNode graph_find_copy(CUgraph graph, CUgraphNode original);

/* Finds an executable graph's copy of a node. */
CUresult executable_node(CUgraphNode *node, CUgraphExec executable, CUgraphNode original);

/* Work of the node's own type. */
CUresult node_set_work(CUgraphNode node, const struct work *work);
