/* cuDNN's fused attention. Its C interface takes the formula as a graph of operations, and knows a kernel for
 * the whole of it. */
#include "verify/catalogue/baseline.h"

#ifdef HAVE_CUDNN

#include <cudnn.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define FUNCTIONS(X)                 \
    X(cudnnCreate)                   \
    X(cudnnGetErrorString)           \
    X(cudnnBackendCreateDescriptor)  \
    X(cudnnBackendDestroyDescriptor) \
    X(cudnnBackendSetAttribute)      \
    X(cudnnBackendGetAttribute)      \
    X(cudnnBackendFinalize)          \
    X(cudnnBackendExecute)
// clang-format on

static struct {
    FUNCTIONS(DECLARE_FUNCTION)
    cudnnHandle_t handle;
} dnn;

enum {
    RANK = 4,
    ROWS = 2,
    COLUMNS = 3,
    MOST_DESCRIPTORS = 80,
    MOST_OPERATIONS = 14,
    MOST_BOUND = 6,
    ENGINES = 4
};

typedef cudnnBackendDescriptor_t descriptor;

struct graph {
    struct baseline baseline;
    cudnnStatus_t status; /* of the first call that failed; later ones do nothing */
    descriptor made[MOST_DESCRIPTORS], operations[MOST_OPERATIONS], plan, arguments;
    int64_t made_count, operation_count;
    int64_t ids[MOST_BOUND], bound_count; /* the tensors that have data */
    const void *data[MOST_BOUND];
    float scale;
    void *workspace;
};

struct attribute {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count; /* 0 leaves it unset */
    const void *values;
};

#define ONE(name, type, value)                            \
    {                                                     \
        CUDNN_ATTR_##name, CUDNN_TYPE_##type, 1, &(value) \
    }
#define LINK(name, other)                                                           \
    {                                                                               \
        CUDNN_ATTR_##name, CUDNN_TYPE_BACKEND_DESCRIPTOR, (other) != NULL, &(other) \
    }
#define MAKE(graph, type, ...) \
    make(graph, CUDNN_BACKEND_##type##_DESCRIPTOR, (const struct attribute[]){__VA_ARGS__, {0}})

static descriptor create(struct graph *graph, cudnnBackendDescriptorType_t type)
{
    descriptor made = NULL;
    if (!graph->status)
        graph->status = dnn.cudnnBackendCreateDescriptor(type, &made);
    if (made)
        graph->made[graph->made_count++] = made;
    return made;
}

static descriptor make(struct graph *graph, cudnnBackendDescriptorType_t type, const struct attribute *at)
{
    descriptor made = create(graph, type);
    for (; at->values && !graph->status; at++)
        if (at->count)
            graph->status = dnn.cudnnBackendSetAttribute(made, at->name, at->type, at->count, at->values);
    if (!graph->status)
        graph->status = dnn.cudnnBackendFinalize(made);
    return made;
}

struct tensor {
    cudnnDataType_t type;
    int64_t sizes[RANK], strides[RANK];
    const void *data; /* NULL for one that exists only inside the kernel */
    bool is_on_host;
};

static descriptor add_tensor(struct graph *graph, struct tensor tensor)
{
    const int64_t id = graph->made_count + 1, alignment = TCK_ALIGNMENT;
    const bool is_virtual = !tensor.data;
    if (tensor.data) {
        graph->ids[graph->bound_count] = id;
        graph->data[graph->bound_count++] = tensor.data;
    }
    return MAKE(graph, TENSOR, ONE(TENSOR_DATA_TYPE, DATA_TYPE, tensor.type),
                {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, RANK, tensor.sizes},
                {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, RANK, tensor.strides},
                ONE(TENSOR_UNIQUE_ID, INT64, id), ONE(TENSOR_BYTE_ALIGNMENT, INT64, alignment),
                ONE(TENSOR_IS_VIRTUAL, BOOLEAN, is_virtual),
                ONE(TENSOR_IS_BY_VALUE, BOOLEAN, tensor.is_on_host));
}

static descriptor add_scalar(struct graph *graph, const float *value)
{
    return add_tensor(graph, (struct tensor){CUDNN_DATA_FLOAT, {1, 1, 1, 1}, {1, 1, 1, 1}, value, true});
}

/* With so many columns for each query. */
static descriptor add_virtual(struct graph *graph, const tck_attention_problem *problem, cudnnDataType_t type,
                              int64_t columns)
{
    const int64_t head = problem->q_length * columns;
    return add_tensor(graph, (struct tensor){type,
                                             {problem->batch, problem->heads, problem->q_length, columns},
                                             .strides = {problem->heads * head, head, columns, 1}});
}

static const cudnnDataType_t f32 = CUDNN_DATA_FLOAT;

/* These three return their result. */
static descriptor multiply_into(struct graph *graph, descriptor c, descriptor a, descriptor b)
{
    descriptor how = MAKE(graph, MATMUL, ONE(MATMUL_COMP_TYPE, DATA_TYPE, f32));
    graph->operations[graph->operation_count++] =
        MAKE(graph, OPERATION_MATMUL, LINK(OPERATION_MATMUL_ADESC, a), LINK(OPERATION_MATMUL_BDESC, b),
             LINK(OPERATION_MATMUL_CDESC, c), LINK(OPERATION_MATMUL_DESC, how));
    return c;
}

static descriptor reduce_into(struct graph *graph, descriptor y, cudnnReduceTensorOp_t mode, descriptor x)
{
    descriptor how = MAKE(graph, REDUCTION, ONE(REDUCTION_COMP_TYPE, DATA_TYPE, f32),
                          ONE(REDUCTION_OPERATOR, REDUCTION_OPERATOR_TYPE, mode));
    graph->operations[graph->operation_count++] =
        MAKE(graph, OPERATION_REDUCTION, LINK(OPERATION_REDUCTION_XDESC, x),
             LINK(OPERATION_REDUCTION_YDESC, y), LINK(OPERATION_REDUCTION_DESC, how));
    return y;
}

struct pointwise {
    cudnnPointwiseMode_t mode;
    descriptor x, b, condition;
    int64_t axis; /* of an index */
};

static descriptor map_into(struct graph *graph, descriptor y, struct pointwise op)
{
    const cudnnDataType_t precision = op.mode == CUDNN_POINTWISE_CMP_GE ? CUDNN_DATA_BOOLEAN : f32;
    descriptor how =
        MAKE(graph, POINTWISE, ONE(POINTWISE_MODE, POINTWISE_MODE, op.mode),
             ONE(POINTWISE_MATH_PREC, DATA_TYPE, precision),
             {CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, op.mode == CUDNN_POINTWISE_GEN_INDEX, &op.axis});
    graph->operations[graph->operation_count++] =
        MAKE(graph, OPERATION_POINTWISE, LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, how),
             LINK(OPERATION_POINTWISE_XDESC, op.x), LINK(OPERATION_POINTWISE_BDESC, op.b),
             LINK(OPERATION_POINTWISE_TDESC, op.condition), LINK(OPERATION_POINTWISE_YDESC, y));
    return y;
}

/* A value of this type for each query and key. */
#define FOR_EACH_SCORE(type, mode, ...)                                    \
    map_into(graph, add_virtual(graph, problem, type, problem->kv_length), \
             (struct pointwise){CUDNN_POINTWISE_##mode, __VA_ARGS__})

static descriptor hide_later_keys(struct graph *graph, const tck_attention_problem *problem,
                                  descriptor scores)
{
    static const float hidden = -INFINITY;
    descriptor query = FOR_EACH_SCORE(CUDNN_DATA_INT32, GEN_INDEX, .x = scores, .axis = ROWS);
    descriptor key = FOR_EACH_SCORE(CUDNN_DATA_INT32, GEN_INDEX, .x = scores, .axis = COLUMNS);
    descriptor sees = FOR_EACH_SCORE(CUDNN_DATA_BOOLEAN, CMP_GE, .x = query, .b = key);
    return FOR_EACH_SCORE(f32, BINARY_SELECT, .x = scores, .b = add_scalar(graph, &hidden),
                          .condition = sees);
}

static descriptor add_heads(struct graph *graph, const tck_attention_problem *problem, tck_heads_input from,
                            int64_t heads, int64_t rows, bool transposed)
{
    struct tensor tensor = {from.type == TCK_F16 ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16,
                            {problem->batch, heads},
                            {from.batch_stride, from.head_stride},
                            .data = from.data};
    tensor.sizes[transposed ? COLUMNS : ROWS] = rows;
    tensor.strides[transposed ? COLUMNS : ROWS] = from.row_stride;
    tensor.sizes[transposed ? ROWS : COLUMNS] = problem->head_size;
    tensor.strides[transposed ? ROWS : COLUMNS] = 1;
    return add_tensor(graph, tensor);
}

static descriptor write_formula(struct graph *graph, const tck_attention_problem *problem)
{
    const tck_heads_output out = problem->o;
    const tck_heads_input as_input = {out.data, out.type, out.batch_stride, out.head_stride, out.row_stride};
    descriptor q = add_heads(graph, problem, problem->q, problem->heads, problem->q_length, false);
    descriptor k = add_heads(graph, problem, problem->k, problem->kv_heads, problem->kv_length, true);
    descriptor v = add_heads(graph, problem, problem->v, problem->kv_heads, problem->kv_length, false);
    descriptor o = add_heads(graph, problem, as_input, problem->heads, problem->q_length, false);

    descriptor scores = multiply_into(graph, add_virtual(graph, problem, f32, problem->kv_length), q, k);
    scores = FOR_EACH_SCORE(f32, MUL, .x = scores, .b = add_scalar(graph, &graph->scale));
    if (problem->mask != TCK_MASK_NONE)
        scores = hide_later_keys(graph, problem, scores);
    descriptor top = reduce_into(graph, add_virtual(graph, problem, f32, 1), CUDNN_REDUCE_TENSOR_MAX, scores);
    scores = FOR_EACH_SCORE(f32, SUB, .x = scores, .b = top);
    descriptor weights = FOR_EACH_SCORE(f32, EXP, .x = scores);
    descriptor total =
        reduce_into(graph, add_virtual(graph, problem, f32, 1), CUDNN_REDUCE_TENSOR_ADD, weights);
    /* Nothing stores the log-sum-exp, but cuDNN does not know the formula without it. */
    descriptor logarithm = map_into(graph, add_virtual(graph, problem, f32, 1),
                                    (struct pointwise){CUDNN_POINTWISE_LOG, .x = total});
    map_into(graph, add_virtual(graph, problem, f32, 1),
             (struct pointwise){CUDNN_POINTWISE_ADD, .x = top, .b = logarithm});
    weights = FOR_EACH_SCORE(problem->v.type == TCK_F16 ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16, DIV,
                             .x = weights, .b = total);
    multiply_into(graph, o, weights, v);
    return MAKE(graph, OPERATIONGRAPH, ONE(OPERATIONGRAPH_HANDLE, HANDLE, dnn.handle),
                {CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, graph->operation_count,
                 graph->operations});
}

/* Takes the heuristic's first choice that can be built. */
static void make_plan(struct graph *graph, descriptor formula)
{
    const cudnnBackendHeurMode_t mode = CUDNN_HEUR_MODE_A;
    descriptor heuristic = MAKE(graph, ENGINEHEUR, LINK(ENGINEHEUR_OPERATION_GRAPH, formula),
                                ONE(ENGINEHEUR_MODE, HEUR_MODE, mode));
    descriptor engines[ENGINES];
    int64_t count = 0;
    for (int i = 0; i < ENGINES; i++)
        engines[i] = create(graph, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    if (!graph->status)
        graph->status = dnn.cudnnBackendGetAttribute(heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                                     CUDNN_TYPE_BACKEND_DESCRIPTOR, ENGINES, &count, engines);
    if (graph->status)
        return;
    graph->status = CUDNN_STATUS_NOT_SUPPORTED;
    for (int i = 0; i < count && i < ENGINES && graph->status; i++) {
        graph->status = CUDNN_STATUS_SUCCESS;
        graph->plan = MAKE(graph, EXECUTION_PLAN, ONE(EXECUTION_PLAN_HANDLE, HANDLE, dnn.handle),
                           LINK(EXECUTION_PLAN_ENGINE_CONFIG, engines[i]));
    }
}

static void bind_arguments(struct graph *graph)
{
    int64_t bytes = 0, count = 0;
    if (!graph->status)
        graph->status = dnn.cudnnBackendGetAttribute(graph->plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                                     CUDNN_TYPE_INT64, 1, &count, &bytes);
    graph->workspace = allocate_on_device((size_t)bytes);
    graph->arguments =
        MAKE(graph, VARIANT_PACK, ONE(VARIANT_PACK_WORKSPACE, VOID_PTR, graph->workspace),
             {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, graph->bound_count, graph->ids},
             {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, graph->bound_count, graph->data});
}

static void run_graph(const struct baseline *baseline)
{
    const struct graph *graph = (const struct graph *)baseline;
    cudnnStatus_t status = dnn.cudnnBackendExecute(dnn.handle, graph->plan, graph->arguments);
    if (status)
        quit(KERNEL_FAILED, "cuDNN failed: %s", dnn.cudnnGetErrorString(status));
}

static void free_graph(struct baseline *baseline)
{
    struct graph *graph = (struct graph *)baseline;
    while (graph->made_count)
        dnn.cudnnBackendDestroyDescriptor(graph->made[--graph->made_count]);
    check(cudaFree(graph->workspace), "cudaFree");
    free(graph);
}

static const char *start_library(void)
{
    cudnnStatus_t status = dnn.cudnnCreate(&dnn.handle);
    return status ? dnn.cudnnGetErrorString(status) : NULL;
}

#define FUNCTION_ROW(name) {#name, &dnn.name},
static const struct vendor_function functions[] = {FUNCTIONS(FUNCTION_ROW){0}};
static struct vendor_library library = {SONAME("libcudnn", CUDNN_MAJOR), functions, .start = start_library};

struct baseline *cudnn_prepare(const tck_attention_problem *problem)
{
    if (tck_type_bits(problem->q.type) != 16 ||
        (problem->mask == TCK_MASK_CAUSAL && problem->q_length != problem->kv_length))
        return no_baseline(problem->variant, "there is one for 16-bit types, with the mask at the top left");
    if (!vendor_library_is_ready(&library))
        return NULL;

    struct graph *graph = allocate_on_host(sizeof *graph);
    *graph = (struct graph){{"cuDNN", run_graph, free_graph}, .scale = problem->scale};
    make_plan(graph, write_formula(graph, problem));
    bind_arguments(graph);
    if (!graph->status)
        return &graph->baseline;
    const char *why = dnn.cudnnGetErrorString(graph->status);
    free_graph(&graph->baseline);
    return no_baseline(problem->variant, "%s", why);
}

#else

struct baseline *cudnn_prepare(const tck_attention_problem *problem)
{
    return no_baseline(problem->variant, "tcemu was built without cuDNN's headers");
}

#endif
