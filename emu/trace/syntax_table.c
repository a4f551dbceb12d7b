/* The statements of a trace. Parts and operands are in the order of the PTX ISA. Rows that share a name are
 * told apart by their operands when parsing, and by FIXED parts and `applies` when printing. */
#include "trace/syntax.h"

/* clang-format off */
static const struct choice
    orders[] = {{"weak", ORDER_WEAK}, {"volatile", ORDER_VOLATILE}, {"relaxed", ORDER_RELAXED},
                {"acquire", ORDER_ACQUIRE}, {"release", ORDER_RELEASE}, {"acq_rel", ORDER_ACQ_REL},
                {"sc", ORDER_SC}, {0}},
    scopes[] = {{"cta", SCOPE_CTA}, {"cluster", SCOPE_CLUSTER}, {"gpu", SCOPE_GPU}, {"sys", SCOPE_SYS}, {0}},
    spaces[] = {{"global", SPACE_GLOBAL}, {"shared|shared::cta", SPACE_SHARED},
                {"shared::cluster", SPACE_CLUSTER}, {0}},
    shared_spaces[] = {{"shared::cta|shared", SPACE_SHARED}, {"shared::cluster", SPACE_CLUSTER}, {0}},
    map_spaces[] = {{"global", SPACE_GLOBAL}, {"shared::cta|shared", SPACE_SHARED}, {0}},
    vectors[] = {{"v2", 2}, {"v4", 4}, {"v8", 8}, {0}},
    matrices[] = {{"x1", 1}, {"x2", 2}, {"x4", 4}, {0}},
    ranks[] = {{"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}, {0}},
    reductions[] = {{"exch", REDUCE_NONE}, {"add", REDUCE_ADD}, {"min", REDUCE_MIN}, {"max", REDUCE_MAX},
                    {"inc", REDUCE_INC}, {"dec", REDUCE_DEC}, {"and", REDUCE_AND}, {"or", REDUCE_OR},
                    {"xor", REDUCE_XOR}, {0}},
    arrivals[] = {{"arrive", false}, {"arrive_drop", true}, {0}},
    votes[] = {{"popc", VOTE_COUNT}, {"and", VOTE_ALL}, {"or", VOTE_ANY}, {0}},
    directions[] = {{"inc", true}, {"dec", false}, {0}},
    async_proxies[] = {{"global", FENCE_PROXY_ASYNC_GLOBAL}, {"shared::cta|shared", FENCE_PROXY_ASYNC_SHARED},
                       {"shared::cluster", FENCE_PROXY_ASYNC_CLUSTER}, {0}},
    map_fields[] = {{"global_address", MAP_ADDRESS}, {"rank", MAP_RANK}, {"elemtype", MAP_TYPE},
                    {"interleave_layout", MAP_INTERLEAVE}, {"swizzle_mode", MAP_SWIZZLE}, {"fill_mode", MAP_FILL},
                    {"global_stride", MAP_STRIDE}, {"global_dim", MAP_DIM}, {"element_stride", MAP_STEP},
                    {"box_dim", MAP_BOX}, {0}};

static bool is_half(enum type type)
{
    return type_is_float(type) && type_bits(type_table[type].element) == 16;
}

static bool swaps(const struct op *op)            { return op->access.compare[0] != NULL; }
static bool exchanges(const struct op *op)        { return op->access.reduction == REDUCE_NONE; }
static bool returns(const struct op *op)          { return op->access.results[0] || exchanges(op); }
static bool on_halves(const struct op *op)        { return is_half(op->access.type); }
static bool copies_halves(const struct op *op)    { return is_half(op->bulk.type) && op->bulk.reduction == REDUCE_ADD; }
static bool expects_bytes(const struct op *op)    { return op->mbarrier.bytes != 0; }
static bool counts_votes(const struct op *op)     { return op->barrier.vote == VOTE_COUNT; }
static bool combines_votes(const struct op *op)   { return op->barrier.vote != VOTE_COUNT; }
static bool bulk_multicasts(const struct op *op)  { return op->bulk.multicast != 0; }
static bool tensor_multicasts(const struct op *op) { return op->tensor.multicast != 0; }
static bool has_ordinal(const struct op *op)      { return op->map_edit.field >= MAP_STRIDE; }
static bool is_wide(const struct op *op)          { return op->map_edit.field == MAP_ADDRESS || (has_ordinal(op) && op->map_edit.field < MAP_DIM); }
static bool is_narrow(const struct op *op)        { return !is_wide(op); }
static bool is_sparse(const struct op *op)        { return op->wgmma.form.sparse; }
static bool is_binary(const struct op *op)        { return op->wgmma.form.arithmetic.a == TYPE_B1; }
static bool has_scales(const struct op *op)       { return wgmma_has_scales(&op->wgmma.form); }
static bool has_transposes(const struct op *op)   { return wgmma_has_transposes(&op->wgmma.form); }
static bool transposes_a(const struct op *op)     { return has_transposes(op) && !op->wgmma.form.a_in_registers; }
static unsigned d_registers(const struct op *op)  { return wgmma_d_registers(&op->wgmma.form); }
static unsigned a_registers(const struct op *op)  { return op->wgmma.form.a_in_registers ? A_FRAGMENT_REGISTERS : 0; }

static bool fences_async_proxy(const struct op *op)
{
    return op->fence.kind >= FENCE_PROXY_ASYNC && op->fence.kind <= FENCE_PROXY_ASYNC_CLUSTER;
}

#define MEMBER(path) {offsetof(struct op, path), sizeof(((struct op *)0)->path)}

#define NAME(...)            .parts = (const struct part[]){__VA_ARGS__, {0}}
#define WORD(text)           {PART_WORD, .words = text}
#define PTX(text)            {PART_PTX, .words = text}
#define PTX_IF(test, text)   {PART_PTX, .words = text, .applies = test}
#define HINT(text)           {PART_HINT, .words = text}
#define FLAG(text, path)     {PART_FLAG, .words = text, .member = MEMBER(path), .value = 1}
#define ONE_OF(list, path)   {PART_CHOICE, .member = MEMBER(path), .choices = list, .required = true}
#define MAYBE(list, path, v) {PART_CHOICE, .member = MEMBER(path), .choices = list, .value = v}
#define TYPE(path)           {PART_TYPE, .member = MEMBER(path)}
#define FIXED(path, v)       {PART_FIXED, .member = MEMBER(path), .value = v}
#define DEFAULT(path, v)     {PART_DEFAULT, .member = MEMBER(path), .value = v}

#define ORDERED(order_, scope_) MAYBE(orders, order, order_), MAYBE(scopes, scope, scope_)
#define SYNC_ALIGNED            PTX("sync"), PTX("aligned")
#define CACHE_HINTS             HINT("ca|cg|cs|lu|cv|wb|wt"), HINT("nc"), HINT("L1::*"), HINT("L2::*"), HINT("L2::*")
#define ELEMENTS                MAYBE(vectors, access.count, 1), TYPE(access.type)
#define SIGNALS                 PTX("mbarrier::complete_tx::bytes")
#define CP_ASYNC                WORD("cp"), WORD("async")
#define CP_BULK                 CP_ASYNC, WORD("bulk")
#define CP_REDUCE               WORD("cp"), WORD("reduce"), WORD("async"), WORD("bulk")
#define TO_GLOBAL               PTX("global"), PTX("shared::cta|shared")
#define TO_CLUSTER              PTX("shared::cluster"), PTX("shared::cta|shared"), SIGNALS
#define OWN_MBARRIER            DEFAULT(mbarrier.space, SPACE_SHARED), PTX("shared::cta|shared"), PTX("b64")
#define ANY_MBARRIER            MAYBE(shared_spaces, mbarrier.space, SPACE_SHARED), PTX("b64")
#define WGMMA_NAME(in_registers)                                                                           \
    NAME(WORD("wgmma"), WORD("mma_async"), FLAG("sp", wgmma.form.sparse), SYNC_ALIGNED,                    \
         {.kind = PART_SHAPE}, FLAG("satfinite", wgmma.form.arithmetic.saturate),                          \
         TYPE(wgmma.form.arithmetic.d), TYPE(wgmma.form.arithmetic.a), TYPE(wgmma.form.arithmetic.b),      \
         PTX_IF(is_binary, "and"), PTX_IF(is_binary, "popc"), FIXED(wgmma.form.a_in_registers, in_registers))

#define OPERANDS(...)            .operands = (const struct operand[]){__VA_ARGS__, {0}}
#define NO_OPERANDS              .operands = (const struct operand[]){{0}}
#define AS(role_, what, path)    .role = ROLE_##role_, .name = what, .member = MEMBER(path)
#define SHARED(what, path)       {AS(ADDRESS, what, path), .space = SPACE_SHARED}
#define GLOBAL(what, path)       {AS(ADDRESS, what, path), .space = SPACE_GLOBAL}
#define NUMBER(what, path)       {AS(NUMBER, what, path)}
#define IN(path)                 .space_member = MEMBER(path)
#define TIMES(path)              .count_member = MEMBER(path)
#define IGNORED(what)            {ROLE_IGNORED, .name = what, .presence = OPTIONAL}
#define MAP_SIZE                 {ROLE_LITERAL, .name = "the size, 128", .presence = OPTIONAL_IN_TRACES, .fallback = 128}

#define LANE_ADDRESS    {AS(LANE_ADDRESS, "an address", access.address), IN(access.space)}
#define VALUES          {AS(VALUES, "the values", access.values[0]), TIMES(access.count)}
#define RESULTS         {AS(RESULTS, "the results", access.results[0]), TIMES(access.count)}
#define LANE_MBARRIER   {AS(LANE_ADDRESS, "an mbarrier", access.mbarrier), .space = SPACE_CLUSTER}
#define MATRIX_ROWS     {AS(LANE_ADDRESS, "the address of a row", matrix.address), .space = SPACE_SHARED}
#define MBARRIER        {AS(ADDRESS, "an mbarrier", mbarrier.address), IN(mbarrier.space)}
#define TOKEN           {AS(RESULTS, "the token", mbarrier.token), .presence = OPTIONAL_IN_TRACES, .bits = 64}
#define TX_BYTES        NUMBER("a byte count", mbarrier.bytes)
#define BARRIER         NUMBER("a barrier number", barrier.id)
#define THREADS         AS(NUMBER, "a thread count", barrier.threads)
#define BULK_ENDS       {AS(ADDRESS, "the destination", bulk.to), IN(bulk.to_space)},       \
                        {AS(ADDRESS, "the source", bulk.from), IN(bulk.from_space)},        \
                        NUMBER("a byte count", bulk.bytes)
#define BULK_MBARRIER   {AS(ADDRESS, "an mbarrier", bulk.mbarrier), IN(bulk.to_space)}
#define BOX             GLOBAL("a tensor map", tensor.map),                                 \
                        {AS(COORDINATES, "the coordinates", tensor.coordinates[0]), TIMES(tensor.rank)}
#define POLICY          IGNORED("a cache policy")
#define PENDING         {AS(IMMEDIATE, "how many groups may be pending", group.pending)}
#define ACCUMULATOR     {AS(ACCUMULATOR, "the accumulator", wgmma.d), .count = d_registers, .bits = 32}
#define WGMMA_OPTION(role_, what, path, test) \
    {AS(role_, what, wgmma.form.path), .presence = OPTIONAL_IN_TRACES, .applies = test}
#define FROM_B_ON                                                                           \
    {AS(DESCRIPTOR, "the descriptor of B", wgmma.b_descriptor)},                            \
    {AS(VALUES, "the sparsity metadata", wgmma.metadata), .bits = 32, .applies = is_sparse}, \
    {AS(IMMEDIATE, "the sparsity selector", wgmma.form.selector), .applies = is_sparse},    \
    NUMBER("scale-d", wgmma.accumulate),                                                    \
    WGMMA_OPTION(SIGN, "scale-a", arithmetic.negate_a, has_scales),                         \
    WGMMA_OPTION(SIGN, "scale-b", arithmetic.negate_b, has_scales),                         \
    WGMMA_OPTION(IMMEDIATE, "trans-a", transpose_a, transposes_a),                          \
    WGMMA_OPTION(IMMEDIATE, "trans-b", transpose_b, has_transposes)

const struct syntax syntax_table[] = {
    /* Loads, stores and atomics */
    {OP_LOAD, NAME(WORD("ld"), ORDERED(ORDER_WEAK, SCOPE_CTA), ONE_OF(spaces, access.space), CACHE_HINTS, ELEMENTS),
     OPERANDS(RESULTS, LANE_ADDRESS, POLICY)},
    {OP_STORE, NAME(WORD("st"), ORDERED(ORDER_WEAK, SCOPE_CTA), ONE_OF(spaces, access.space), CACHE_HINTS, ELEMENTS),
     OPERANDS(LANE_ADDRESS, VALUES, POLICY)},
    {OP_ATOMIC, NAME(WORD("atom"), ORDERED(ORDER_RELAXED, SCOPE_GPU), ONE_OF(spaces, access.space), WORD("cas"), ELEMENTS),
     OPERANDS(RESULTS, LANE_ADDRESS, {AS(VALUES, "the expected values", access.compare[0]), TIMES(access.count)}, VALUES),
     .applies = swaps},
    {OP_ATOMIC, NAME(WORD("atom"), ORDERED(ORDER_RELAXED, SCOPE_GPU), ONE_OF(spaces, access.space),
                     ONE_OF(reductions, access.reduction), PTX_IF(on_halves, "noftz"), HINT("L2::*"), ELEMENTS),
     OPERANDS(RESULTS, LANE_ADDRESS, VALUES, POLICY), .applies = returns},
    {OP_ATOMIC, NAME(WORD("red"), ORDERED(ORDER_RELAXED, SCOPE_GPU), ONE_OF(spaces, access.space),
                     ONE_OF(reductions + 1, access.reduction), PTX_IF(on_halves, "noftz"), HINT("L2::*"), ELEMENTS),
     OPERANDS(LANE_ADDRESS, VALUES, POLICY)},
    {OP_STORE_ASYNC, NAME(WORD("st"), WORD("async"), HINT("weak"), DEFAULT(access.space, SPACE_CLUSTER),
                          PTX("shared::cluster"), SIGNALS, ELEMENTS),
     OPERANDS(LANE_ADDRESS, VALUES, LANE_MBARRIER), .applies = exchanges},
    {OP_STORE_ASYNC, NAME(WORD("red"), WORD("async"), PTX("relaxed"), DEFAULT(order, ORDER_RELAXED), PTX("cluster"),
                          DEFAULT(scope, SCOPE_CLUSTER), DEFAULT(access.space, SPACE_CLUSTER), PTX("shared::cluster"),
                          SIGNALS, ONE_OF(reductions + 1, access.reduction), ELEMENTS),
     OPERANDS(LANE_ADDRESS, VALUES, LANE_MBARRIER)},
    {OP_CP_ASYNC, NAME(CP_ASYNC, PTX("ca|cg"), PTX("shared|shared::cta"), PTX("global"), HINT("L2::*")),
     OPERANDS({AS(LANE_ADDRESS, "the destination", cp_async.to), .space = SPACE_SHARED},
              {AS(LANE_ADDRESS, "the source", cp_async.from), .space = SPACE_GLOBAL},
              {AS(IMMEDIATE, "a byte count", cp_async.bytes)},
              {AS(VALUES, "the bytes to read", cp_async.source_bytes), .presence = OPTIONAL, .bits = 32})},

    /* Matrices of 8x8 */
    {OP_LDMATRIX, NAME(WORD("ldmatrix"), SYNC_ALIGNED, PTX("m8n8"), ONE_OF(matrices, matrix.count),
                       FLAG("trans", matrix.transpose), PTX("shared|shared::cta"), PTX("b16")),
     OPERANDS({AS(RESULTS, "the results", matrix.results[0]), TIMES(matrix.count), .bits = 32}, MATRIX_ROWS)},
    {OP_STMATRIX, NAME(WORD("stmatrix"), SYNC_ALIGNED, PTX("m8n8"), ONE_OF(matrices, matrix.count),
                       FLAG("trans", matrix.transpose), PTX("shared|shared::cta"), PTX("b16")),
     OPERANDS(MATRIX_ROWS, {AS(VALUES, "the values", matrix.values[0]), TIMES(matrix.count), .bits = 32})},
    {OP_MOVMATRIX, NAME(WORD("movmatrix"), SYNC_ALIGNED, PTX("m8n8"), PTX("trans"), PTX("b16"),
                        DEFAULT(matrix.count, 1), DEFAULT(matrix.transpose, true)),
     OPERANDS({AS(RESULTS, "the result", matrix.results[0]), .bits = 32},
              {AS(VALUES, "the value", matrix.values[0]), .bits = 32})},

    /* mbarriers */
    {OP_MBARRIER_INIT, NAME(WORD("mbarrier"), WORD("init"), OWN_MBARRIER),
     OPERANDS(MBARRIER, NUMBER("an arrival count", mbarrier.count)), .elected = true},
    {OP_MBARRIER_INVAL, NAME(WORD("mbarrier"), WORD("inval"), OWN_MBARRIER), OPERANDS(MBARRIER), .elected = true},
    {OP_MBARRIER_ARRIVE, NAME(WORD("mbarrier"), ONE_OF(arrivals, mbarrier.drop), WORD("expect_tx"),
                              ORDERED(ORDER_RELEASE, SCOPE_CTA), ANY_MBARRIER, DEFAULT(mbarrier.count, 1)),
     OPERANDS(TOKEN, MBARRIER, TX_BYTES), .elected = true, .applies = expects_bytes},
    {OP_MBARRIER_ARRIVE, NAME(WORD("mbarrier"), ONE_OF(arrivals, mbarrier.drop), FLAG("noComplete", mbarrier.no_complete),
                              ORDERED(ORDER_RELEASE, SCOPE_CTA), ANY_MBARRIER),
     OPERANDS(TOKEN, MBARRIER,
              {AS(NUMBER, "an arrival count", mbarrier.count), .presence = OPTIONAL_IN_TRACES, .fallback = 1}),
     .elected = true},
    {OP_MBARRIER_EXPECT_TX, NAME(WORD("mbarrier"), WORD("expect_tx"), ORDERED(ORDER_RELAXED, SCOPE_CTA), ANY_MBARRIER),
     OPERANDS(MBARRIER, TX_BYTES), .elected = true},
    {OP_MBARRIER_COMPLETE_TX, NAME(WORD("mbarrier"), WORD("complete_tx"), ORDERED(ORDER_RELAXED, SCOPE_CTA), ANY_MBARRIER),
     OPERANDS(MBARRIER, TX_BYTES), .elected = true},
    {OP_MBARRIER_WAIT, NAME(WORD("mbarrier"), WORD("try_wait|test_wait"), WORD("parity"),
                            ORDERED(ORDER_ACQUIRE, SCOPE_CTA), OWN_MBARRIER),
     OPERANDS({ROLE_PREDICATE, .name = "a predicate", .presence = OPTIONAL_IN_TRACES}, MBARRIER,
              NUMBER("a parity", mbarrier.parity), IGNORED("a time limit"))},
    {OP_CP_ASYNC_ARRIVE, NAME(CP_ASYNC, WORD("mbarrier"), WORD("arrive"), FLAG("noinc", mbarrier.no_increment),
                              OWN_MBARRIER, DEFAULT(mbarrier.count, 1)),
     OPERANDS(MBARRIER)},

    /* Barriers */
    {OP_BARRIER_SYNC, NAME(WORD("bar|barrier"), HINT("cta"), WORD("sync"), HINT("aligned"), FIXED(barrier.vote, VOTE_NONE)),
     OPERANDS(BARRIER, {THREADS, .presence = OPTIONAL})},
    {OP_BARRIER_SYNC, NAME(WORD("bar|barrier"), HINT("cta"), WORD("red"), ONE_OF(votes, barrier.vote), HINT("aligned"),
                           PTX_IF(counts_votes, "u32"), PTX_IF(combines_votes, "pred")),
     OPERANDS({AS(RESULTS, "the result", barrier.result), .bits = 32}, BARRIER, {THREADS, .presence = OPTIONAL_IN_PTX},
              {AS(MASK, "the lanes that vote yes", barrier.ayes)})},
    {OP_BARRIER_ARRIVE, NAME(WORD("bar|barrier"), HINT("cta"), WORD("arrive"), HINT("aligned")),
     OPERANDS(BARRIER, {THREADS})},
    {OP_CLUSTER_ARRIVE, NAME(WORD("barrier"), WORD("cluster"), WORD("arrive"), MAYBE(orders, order, ORDER_RELEASE),
                             HINT("aligned"), DEFAULT(scope, SCOPE_CLUSTER)), NO_OPERANDS},
    {OP_CLUSTER_WAIT, NAME(WORD("barrier"), WORD("cluster"), WORD("wait"), MAYBE(orders, order, ORDER_ACQUIRE),
                           HINT("aligned"), DEFAULT(scope, SCOPE_CLUSTER)), NO_OPERANDS},
    {OP_WARP_SYNC, NAME(WORD("bar"), WORD("warp"), WORD("sync")), OPERANDS(IGNORED("a mask of lanes"))},

    /* Bulk copies */
    {OP_BULK_COPY, NAME(CP_BULK, MAYBE(shared_spaces, bulk.to_space, SPACE_CLUSTER), PTX("global"), SIGNALS,
                        {PART_FLAG, .words = "multicast::cluster", .member = MEMBER(bulk.multicast), .value = 1},
                        HINT("L2::*"), FIXED(bulk.from_space, SPACE_GLOBAL)),
     OPERANDS(BULK_ENDS, BULK_MBARRIER, {AS(MASK, "a mask of CTAs", bulk.multicast), .applies = bulk_multicasts}, POLICY),
     .elected = true},
    {OP_BULK_COPY, NAME(CP_BULK, TO_GLOBAL, PTX("bulk_group"), HINT("L2::*"), FIXED(bulk.to_space, SPACE_GLOBAL),
                        DEFAULT(bulk.from_space, SPACE_SHARED), FIXED(bulk.reduction, REDUCE_NONE)),
     OPERANDS(BULK_ENDS, POLICY), .elected = true},
    {OP_BULK_COPY, NAME(CP_BULK, TO_CLUSTER, DEFAULT(bulk.to_space, SPACE_CLUSTER),
                        DEFAULT(bulk.from_space, SPACE_SHARED), FIXED(bulk.reduction, REDUCE_NONE)),
     OPERANDS(BULK_ENDS, BULK_MBARRIER), .elected = true},
    {OP_BULK_COPY, NAME(CP_REDUCE, TO_GLOBAL, PTX("bulk_group"), HINT("L2::*"), ONE_OF(reductions + 1, bulk.reduction),
                        PTX_IF(copies_halves, "noftz"), TYPE(bulk.type), FIXED(bulk.to_space, SPACE_GLOBAL),
                        DEFAULT(bulk.from_space, SPACE_SHARED)),
     OPERANDS(BULK_ENDS, POLICY), .elected = true},
    {OP_BULK_COPY, NAME(CP_REDUCE, TO_CLUSTER, ONE_OF(reductions + 1, bulk.reduction), TYPE(bulk.type),
                        DEFAULT(bulk.to_space, SPACE_CLUSTER), DEFAULT(bulk.from_space, SPACE_SHARED)),
     OPERANDS(BULK_ENDS, BULK_MBARRIER), .elected = true},

    /* TMA */
    {OP_TENSOR_LOAD, NAME(CP_BULK, WORD("tensor"), ONE_OF(ranks, tensor.rank),
                          MAYBE(shared_spaces, tensor.space, SPACE_CLUSTER), PTX("global"), HINT("tile"), SIGNALS,
                          {PART_FLAG, .words = "multicast::cluster", .member = MEMBER(tensor.multicast), .value = 1},
                          HINT("cta_group::1"), HINT("L2::*")),
     OPERANDS({AS(ADDRESS, "the destination", tensor.shared), IN(tensor.space)}, BOX,
              {AS(ADDRESS, "an mbarrier", tensor.mbarrier), IN(tensor.space)},
              {AS(MASK, "a mask of CTAs", tensor.multicast), .applies = tensor_multicasts}, POLICY),
     .elected = true},
    {OP_TENSOR_STORE, NAME(CP_BULK, WORD("tensor"), ONE_OF(ranks, tensor.rank), TO_GLOBAL, HINT("tile"),
                           PTX("bulk_group"), HINT("L2::*"), DEFAULT(tensor.space, SPACE_SHARED),
                           FIXED(tensor.reduction, REDUCE_NONE)),
     OPERANDS(BOX, SHARED("the source", tensor.shared), POLICY), .elected = true},
    {OP_TENSOR_STORE, NAME(CP_REDUCE, WORD("tensor"), ONE_OF(ranks, tensor.rank), TO_GLOBAL,
                           ONE_OF(reductions + 1, tensor.reduction), HINT("tile"), PTX("bulk_group"), HINT("L2::*"),
                           DEFAULT(tensor.space, SPACE_SHARED)),
     OPERANDS(BOX, SHARED("the source", tensor.shared), POLICY), .elected = true},
    {OP_TENSORMAP_REPLACE, NAME(WORD("tensormap"), WORD("replace"), PTX("tile"), ONE_OF(map_fields, map_edit.field),
                                ONE_OF(map_spaces, map_edit.space), PTX("b1024"), PTX_IF(is_narrow, "b32"),
                                PTX_IF(is_wide, "b64")),
     OPERANDS({AS(ADDRESS, "a tensor map", map_edit.map), IN(map_edit.space)},
              {AS(ORDINAL, "a dimension", map_edit.field), .applies = has_ordinal},
              {AS(NUMBER, "the new value", map_edit.value), .applies = is_narrow, .bits = 32},
              {AS(MASK, "the new value", map_edit.value), .applies = is_wide}),
     .elected = true},
    {OP_TENSORMAP_COPY, NAME(WORD("tensormap"), WORD("cp_fenceproxy"), TO_GLOBAL, PTX("tensormap::generic"),
                             PTX("release"), DEFAULT(order, ORDER_RELEASE), ONE_OF(scopes, scope), SYNC_ALIGNED),
     OPERANDS(GLOBAL("the destination", map_edit.map), SHARED("the source", map_edit.from), MAP_SIZE)},

    /* wgmma */
    {OP_WGMMA, WGMMA_NAME(false),
     OPERANDS(ACCUMULATOR, {AS(DESCRIPTOR, "the descriptor of A", wgmma.a_descriptor)}, FROM_B_ON)},
    {OP_WGMMA, WGMMA_NAME(true),
     OPERANDS(ACCUMULATOR, {AS(VALUES, "the registers of A", wgmma.a[0]), .count = a_registers, .bits = 32}, FROM_B_ON)},

    /* Groups */
    {OP_COMMIT_GROUP, NAME(CP_ASYNC, WORD("commit_group"), FIXED(group.kind, GROUP_CP_ASYNC)), NO_OPERANDS},
    {OP_COMMIT_GROUP, NAME(CP_BULK, WORD("commit_group"), FIXED(group.kind, GROUP_BULK)), NO_OPERANDS, .elected = true},
    {OP_COMMIT_GROUP, NAME(WORD("wgmma"), WORD("commit_group"), SYNC_ALIGNED, FIXED(group.kind, GROUP_WGMMA)), NO_OPERANDS},
    {OP_WAIT_GROUP, NAME(CP_ASYNC, WORD("wait_group"), FIXED(group.kind, GROUP_CP_ASYNC)), OPERANDS(PENDING)},
    {OP_WAIT_GROUP, NAME(CP_BULK, WORD("wait_group"), FLAG("read", group.reads_only), FIXED(group.kind, GROUP_BULK)),
     OPERANDS(PENDING), .elected = true},
    {OP_WAIT_GROUP, NAME(WORD("wgmma"), WORD("wait_group"), SYNC_ALIGNED, FIXED(group.kind, GROUP_WGMMA)),
     OPERANDS(PENDING)},

    /* Fences */
    {OP_FENCE, NAME(WORD("fence"), MAYBE(orders, order, ORDER_ACQ_REL), ONE_OF(scopes, scope),
                    FIXED(fence.kind, FENCE_MEMORY)), NO_OPERANDS},
    {OP_FENCE, NAME(WORD("fence"), WORD("mbarrier_init"), PTX("release"), PTX("cluster"), DEFAULT(order, ORDER_RELEASE),
                    DEFAULT(scope, SCOPE_CLUSTER), FIXED(fence.kind, FENCE_MBARRIER_INIT)), NO_OPERANDS},
    {OP_FENCE, NAME(WORD("fence"), WORD("proxy"), WORD("alias"), FIXED(fence.kind, FENCE_PROXY_ALIAS)), NO_OPERANDS},
    {OP_FENCE, NAME(WORD("fence"), WORD("proxy"), WORD("async"), MAYBE(async_proxies, fence.kind, FENCE_PROXY_ASYNC)),
     NO_OPERANDS, .applies = fences_async_proxy},
    {OP_FENCE, NAME(WORD("fence"), WORD("proxy"), WORD("tensormap::generic"), WORD("acquire"), ONE_OF(scopes, scope),
                    FIXED(order, ORDER_ACQUIRE), FIXED(fence.kind, FENCE_PROXY_TENSORMAP)),
     OPERANDS(GLOBAL("a tensor map", fence.map), MAP_SIZE)},
    {OP_FENCE, NAME(WORD("fence"), WORD("proxy"), WORD("tensormap::generic"), WORD("release"), ONE_OF(scopes, scope),
                    DEFAULT(order, ORDER_RELEASE), FIXED(fence.kind, FENCE_PROXY_TENSORMAP)), NO_OPERANDS},
    {OP_FENCE, NAME(WORD("wgmma"), WORD("fence"), SYNC_ALIGNED, FIXED(fence.kind, FENCE_WGMMA)), NO_OPERANDS},

    {OP_SETMAXNREG, NAME(WORD("setmaxnreg"), ONE_OF(directions, registers.increase), SYNC_ALIGNED, PTX("u32")),
     OPERANDS({AS(IMMEDIATE, "a register count", registers.count)})},
    {OP_EXIT, NAME(WORD("exit")), NO_OPERANDS},
    {0},
};
