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
                    {"swizzle_atomicity", MAP_ATOMICITY}, {"global_stride", MAP_STRIDE}, {"global_dim", MAP_DIM},
                    {"element_stride", MAP_STEP}, {"box_dim", MAP_BOX}, {0}},
    paddings[] = {{"b4x16_p64", 4}, {"b6x16_p32", 6}, {0}},
    load_modes[] = {{"im2col", TENSOR_IM2COL}, {"im2col::w", TENSOR_IM2COL_W}, {"im2col::w::128", TENSOR_IM2COL_W128}, {0}},
    store_modes[] = {{"im2col_no_offs", TENSOR_IM2COL}, {0}},
    a_layouts[] = {{"row", false}, {"col", true}, {0}},
    b_layouts[] = {{"col", false}, {"row", true}, {0}},
    sparsities[] = {{"sp", false}, {"sp::ordered_metadata", true}, {0}},
    bit_operations[] = {{"and", false}, {"xor", true}, {0}},
    roundings[] = {{"rn", ROUND_NEAREST_EVEN}, {"rz", ROUND_TO_ZERO}, {"rm", ROUND_DOWN}, {"rp", ROUND_UP}, {0}},
    cta_groups[] = {{"cta_group::1", false}, {"cta_group::2", true}, {0}},
    tmem_shapes[] = {{"32x32b", SHAPE_32X32B}, {"16x64b", SHAPE_16X64B}, {"16x128b", SHAPE_16X128B},
                     {"16x256b", SHAPE_16X256B}, {"16x32bx2", SHAPE_16X32BX2}, {0}},
    repeats[] = {{"x1", 1}, {"x2", 2}, {"x4", 4}, {"x8", 8}, {"x16", 16}, {"x32", 32}, {"x64", 64}, {"x128", 128}, {0}},
    copy_shapes[] = {{"128x256b", COPY_128X256B}, {"128x128b", COPY_128X128B}, {"4x256b", COPY_4X256B}, {0}},
    warp_pairs[] = {{"warpx2::02_13", COPY_64X128B_02_13}, {"warpx2::01_23", COPY_64X128B_01_23}, {0}},
    plain_kinds[] = {{"kind::f16", MMA_F16}, {"kind::tf32", MMA_TF32}, {"kind::f8f6f4", MMA_F8F6F4},
                     {"kind::i8", MMA_I8}, {0}},
    scaled_kinds[] = {{"kind::mxf8f6f4", MMA_MXF8F6F4}, {"kind::mxf4", MMA_MXF4}, {"kind::mxf4nvf4", MMA_MXF4NVF4}, {0}},
    /* The parser turns the size of a block into a count. */
    scale_vectors[] = {{"scale_vec::1X", 1}, {"scale_vec::2X", 2}, {"scale_vec::4X", 4}, {"block16", 16},
                       {"block32", 32}, {0}};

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
static bool has_bits(const struct op *op)         { return op->warp_mma.form.arithmetic.a == TYPE_B1; }
static bool picks_from_b(const struct op *op)     { return op->warp_mma.form.arithmetic.sparse; }
static unsigned a_fragment(const struct op *op)   { return fragment_registers(&op->warp_mma.form, FRAGMENT_A); }
static unsigned b_fragment(const struct op *op)   { return fragment_registers(&op->warp_mma.form, FRAGMENT_B); }
static unsigned c_fragment(const struct op *op)   { return fragment_registers(&op->warp_mma.form, FRAGMENT_C); }
static unsigned d_fragment(const struct op *op)   { return fragment_registers(&op->warp_mma.form, FRAGMENT_D); }
static bool masks_bytes(const struct op *op)      { return op->bulk.skipped_bytes != 0; }
static bool copies_all(const struct op *op)       { return !masks_bytes(op); }
static bool has_offsets(const struct op *op)      { return op->tensor.mode != TENSOR_TILED; }
static unsigned offsets(const struct op *op)      { return tensor_offset_count(&op->tensor); }
static bool loads_paired(const struct op *op)     { return op->tensor.paired; }
static bool loads_alone(const struct op *op)      { return !loads_paired(op); }
static bool moves_bytes(const struct op *op)      { return op->matrix.padded_bits == 0; }
static bool splits_halves(const struct op *op)    { return op->tmem_access.shape == SHAPE_16X32BX2; }
static bool has_metadata(const struct op *op)     { return op->tcgen05.form.sparse; }
static bool commit_multicasts(const struct op *op) { return op->commit.multicast != 0; }
static unsigned coordinates(const struct op *op)  { return op->tensor.four_rows ? 1 + 4 : op->tensor.rank; }
static unsigned matrix_registers(const struct op *op)  { return op->matrix.count << (op->matrix.shape == MATRIX_16X16); }
static unsigned tmem_registers(const struct op *op)    { return op->tmem_access.repeats * tmem_shape_registers(op->tmem_access.shape); }
static unsigned mask_words(const struct op *op)   { return (unsigned)QUARTERS << op->tcgen05.form.paired; }
static unsigned block_axes(const struct op *op)   { return ARRAY_SIZE(op->cancel.first_block); }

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
#define WARP(path)              warp_mma.form.arithmetic.path
#define WARP_SHAPE                                                                                         \
    SYNC_ALIGNED, {.kind = PART_SHAPE}, ONE_OF(a_layouts, warp_mma.form.a_by_columns),                     \
    ONE_OF(b_layouts, warp_mma.form.b_by_rows)
#define MMA_SYNC(sparse_)       WARP_SHAPE, FIXED(WARP(is_wmma), false), FIXED(WARP(sparse), sparse_)
#define WMMA                    WORD("wmma"), WORD("mma"), WARP_SHAPE, FIXED(WARP(is_wmma), true)
#define WARP_TYPES              FLAG("satfinite", WARP(saturate)), TYPE(WARP(d)), TYPE(WARP(a)), TYPE(WARP(b)), TYPE(WARP(c))
#define ON_BITS                 WARP_TYPES, ONE_OF(bit_operations, WARP(xor_bits)), PTX("popc")
#define DOUBLE(matrix)          WORD("f64"), FIXED(WARP(matrix), TYPE_F64)
#define ON_DOUBLES              MAYBE(roundings, WARP(rounding), ROUND_NEAREST_EVEN), DOUBLE(d), DOUBLE(a), DOUBLE(b), DOUBLE(c)
#define MAYBE_PADDED(path)      {PART_PREFIX, .words = "b8x16"}, MAYBE(paddings, path, 0)
#define TCGEN05(word)           WORD("tcgen05"), WORD(word)
#define CTA_GROUP(path)         MAYBE(cta_groups, path, false)
#define TMEM_ACCESS(word, packing)                                                                         \
    NAME(TCGEN05(word), SYNC_ALIGNED, ONE_OF(tmem_shapes, tmem_access.shape),                              \
         ONE_OF(repeats, tmem_access.repeats), FLAG(packing, tmem_access.halves), PTX("b32"))
#define TMEM_COPY(...)                                                                                     \
    NAME(TCGEN05("cp"), CTA_GROUP(tmem_copy.paired), __VA_ARGS__, MAYBE_PADDED(tmem_copy.padded_bits))
#define MMA_OPTIONS(kinds, in_tmem)                                                                        \
    FLAG("sp", tcgen05.form.sparse), CTA_GROUP(tcgen05.form.paired), ONE_OF(kinds, tcgen05.form.kind),     \
    HINT("collector::*"), FIXED(tcgen05.form.a_in_tmem, in_tmem)
#define PLAIN_MMA(in_tmem)                                                                                 \
    NAME(TCGEN05("mma"), MMA_OPTIONS(plain_kinds, in_tmem), FLAG("ashift", tcgen05.form.shift_a),          \
         FIXED(tcgen05.form.weight_stationary, false))
#define STATIONARY_MMA(in_tmem)                                                                            \
    NAME(TCGEN05("mma"), WORD("ws"), MMA_OPTIONS(plain_kinds, in_tmem), FIXED(tcgen05.form.weight_stationary, true))
#define SCALED_MMA(in_tmem)                                                                                \
    NAME(TCGEN05("mma"), MMA_OPTIONS(scaled_kinds, in_tmem), PTX("block_scale"),                           \
         MAYBE(scale_vectors, tcgen05.form.scale_count, 0))
#define TRY_CANCEL(answer)                                                                                 \
    NAME(WORD("clusterlaunchcontrol"), WORD("try_cancel"), PTX("async"), PTX("shared::cta|shared"), SIGNALS, \
         FLAG("multicast::cluster::all", cancel.multicast), PTX("b128"), FIXED(cancel.cancelled, answer))
#define STORE_BULK(...)                                                                                    \
    NAME(CP_BULK, TO_GLOBAL, PTX("bulk_group"), HINT("L2::*"), __VA_ARGS__, FIXED(bulk.to_space, SPACE_GLOBAL), \
         DEFAULT(bulk.from_space, SPACE_SHARED), FIXED(bulk.reduction, REDUCE_NONE))

#define OPERANDS(...)            .operands = (const struct operand[]){__VA_ARGS__, {0}}
#define NO_OPERANDS              .operands = (const struct operand[]){{0}}
#define AS(role_, what, path)    .role = ROLE_##role_, .name = what, .member = MEMBER(path)
#define SHARED(what, path)       {AS(ADDRESS, what, path), .space = SPACE_SHARED}
#define GLOBAL(what, path)       {AS(ADDRESS, what, path), .space = SPACE_GLOBAL}
#define NUMBER(what, path)       {AS(NUMBER, what, path)}
#define TMEM(what, path)         {AS(TMEM, what, path)}
#define IN(path)                 .space_member = MEMBER(path)
#define TIMES(path)              .count_member = MEMBER(path)
#define IGNORED(what)            {ROLE_IGNORED, .name = what, .presence = OPTIONAL}
#define MAP_SIZE                 {ROLE_LITERAL, .name = "the size", .presence = OPTIONAL_IN_TRACES, .fallback = 128}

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
                        {AS(COORDINATES, "the coordinates", tensor.coordinates[0]), .count = coordinates}
#define POLICY          IGNORED("a cache policy")
#define PENDING         {AS(IMMEDIATE, "how many groups may be pending", group.pending)}
#define ACCUMULATOR     {AS(ACCUMULATOR, "the accumulator", wgmma.d), .count = d_registers, .bits = 32, .indirect = true}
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
#define FRAGMENT(what, fragment, count_) \
    {AS(VALUES, what, warp_mma.values[fragment * FRAGMENT_MAX_REGISTERS]), .count = count_}
#define FRAGMENTS                                                                           \
    OPERANDS({AS(RESULTS, "the registers of D", warp_mma.results[0]), .count = d_fragment}, \
             FRAGMENT("the registers of A", FRAGMENT_A, a_fragment), FRAGMENT("the registers of B", FRAGMENT_B, b_fragment), \
             FRAGMENT("the registers of C", FRAGMENT_C, c_fragment),                        \
             {AS(VALUES, "the sparsity metadata", warp_mma.values[WARP_MMA_METADATA]), .applies = picks_from_b}, \
             {AS(IMMEDIATE, "the sparsity selector", warp_mma.form.selector), .applies = picks_from_b})
#define MATRIX_RESULTS  {AS(RESULTS, "the results", matrix.results[0]), .count = matrix_registers, .bits = 32}
#define MATRIX_VALUES   {AS(VALUES, "the values", matrix.values[0]), .count = matrix_registers, .bits = 32}
#define BYTE_MASK       {AS(COMPLEMENT, "a mask of bytes", bulk.skipped_bytes), .applies = masks_bytes}
#define COLUMNS         NUMBER("a number of columns", allocation.columns)
#define TMEM_REGISTERS  .count = tmem_registers, .bits = 32, .indirect = true
#define TMEM_CELLS      TMEM("a TMEM address", tmem_access.address),                        \
                        {AS(IMMEDIATE, "the offset of the second half", tmem_access.split), .applies = splits_halves}
#define COPY_ENDS       TMEM("the destination", tmem_copy.address),                         \
                        {AS(DESCRIPTOR, "the descriptor of the source", tmem_copy.descriptor)}
#define A_DESCRIPTOR    {AS(DESCRIPTOR, "the descriptor of A", tcgen05.a_descriptor)}
#define A_IN_TMEM       {AS(TMEM, "the address of A", tcgen05.a), .brackets = BRACKETS_ALWAYS}
#define MATRICES(a)     TMEM("the address of D", tcgen05.d), a,                             \
                        {AS(DESCRIPTOR, "the descriptor of B", tcgen05.b_descriptor)},      \
                        {AS(TMEM, "the address of the metadata", tcgen05.metadata), .applies = has_metadata}, \
                        {AS(IDESC, "the instruction descriptor", tcgen05.idesc)}
#define INPUT_D         NUMBER("enable-input-d", tcgen05.accumulate)
#define PLAIN_INPUT_D   {AS(MASK, "disable-output-lane", tcgen05.disabled_lanes[0]), .count = mask_words,   \
                         .presence = OPTIONAL}, INPUT_D,                                    \
                        {AS(IMMEDIATE, "scale-input-d", tcgen05.form.d_shift), .presence = OPTIONAL}
#define ZERO_COLUMNS    {AS(ZERO_COLUMNS, "the zero-column mask", tcgen05.zero_columns), .presence = OPTIONAL}
#define SCALES          TMEM("the address of A's scales", tcgen05.a_scales),                \
                        TMEM("the address of B's scales", tcgen05.b_scales)
#define RESPONSE        SHARED("the response", cancel.response), SHARED("an mbarrier", cancel.mbarrier)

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

    /* Small matrices */
    {OP_LDMATRIX, NAME(WORD("ldmatrix"), SYNC_ALIGNED, PTX("m8n8"), ONE_OF(matrices, matrix.count),
                       FLAG("trans", matrix.transpose), PTX("shared|shared::cta"), PTX("b16"), FIXED(matrix.shape, MATRIX_8X8)),
     OPERANDS(MATRIX_RESULTS, MATRIX_ROWS)},
    {OP_LDMATRIX, NAME(WORD("ldmatrix"), SYNC_ALIGNED, WORD("m16n16"), ONE_OF(matrices, matrix.count), WORD("trans"),
                       PTX("shared|shared::cta"), PTX_IF(moves_bytes, "b8"), MAYBE_PADDED(matrix.padded_bits),
                       DEFAULT(matrix.transpose, true), FIXED(matrix.shape, MATRIX_16X16)),
     OPERANDS(MATRIX_RESULTS, MATRIX_ROWS)},
    {OP_LDMATRIX, NAME(WORD("ldmatrix"), SYNC_ALIGNED, WORD("m8n16"), ONE_OF(matrices, matrix.count),
                       PTX("shared|shared::cta"), PTX("b8x16"), ONE_OF(paddings, matrix.padded_bits),
                       FIXED(matrix.shape, MATRIX_8X16)),
     OPERANDS(MATRIX_RESULTS, MATRIX_ROWS)},
    {OP_STMATRIX, NAME(WORD("stmatrix"), SYNC_ALIGNED, PTX("m8n8"), ONE_OF(matrices, matrix.count),
                       FLAG("trans", matrix.transpose), PTX("shared|shared::cta"), PTX("b16"), FIXED(matrix.shape, MATRIX_8X8)),
     OPERANDS(MATRIX_ROWS, MATRIX_VALUES)},
    {OP_STMATRIX, NAME(WORD("stmatrix"), SYNC_ALIGNED, WORD("m16n8"), ONE_OF(matrices, matrix.count), WORD("trans"),
                       PTX("shared|shared::cta"), PTX("b8"), DEFAULT(matrix.transpose, true), FIXED(matrix.shape, MATRIX_16X8)),
     OPERANDS(MATRIX_ROWS, MATRIX_VALUES)},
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
    {OP_BULK_COPY, STORE_BULK(FLAG("cp_mask", bulk.skipped_bytes)),
     OPERANDS(BULK_ENDS, {ROLE_IGNORED, .name = "a cache policy", .presence = OPTIONAL, .applies = copies_all}, BYTE_MASK),
     .elected = true},
    {OP_BULK_COPY, STORE_BULK(WORD("cp_mask"), DEFAULT(bulk.skipped_bytes, 1)),
     OPERANDS(BULK_ENDS, POLICY, BYTE_MASK), .elected = true},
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
    {OP_BULK_CLEAR, NAME(WORD("st"), WORD("bulk"), HINT("weak"), PTX("shared::cta|shared"),
                         DEFAULT(bulk.to_space, SPACE_SHARED)),
     OPERANDS({AS(ADDRESS, "the destination", bulk.to), IN(bulk.to_space)}, NUMBER("a byte count", bulk.bytes),
              {ROLE_LITERAL, .name = "the value", .presence = OPTIONAL_IN_TRACES}),
     .elected = true},

    /* TMA */
    {OP_TENSOR_LOAD, NAME(CP_BULK, WORD("tensor"), ONE_OF(ranks, tensor.rank),
                          MAYBE(shared_spaces, tensor.space, SPACE_CLUSTER), PTX("global"), HINT("tile"),
                          FLAG("tile::gather4", tensor.four_rows), MAYBE(load_modes, tensor.mode, TENSOR_TILED), SIGNALS,
                          {PART_FLAG, .words = "multicast::cluster", .member = MEMBER(tensor.multicast), .value = 1},
                          HINT("cta_group::1"), FLAG("cta_group::2", tensor.paired), HINT("L2::*")),
     OPERANDS({AS(ADDRESS, "the destination", tensor.shared), IN(tensor.space)}, BOX,
              {AS(ADDRESS, "an mbarrier", tensor.mbarrier), IN(tensor.space), .applies = loads_alone},
              {AS(ADDRESS, "an mbarrier", tensor.mbarrier), .space = SPACE_CLUSTER, .applies = loads_paired},
              {AS(NUMBER, "the im2col offsets", tensor.offsets[0]), .count = offsets, .applies = has_offsets},
              {AS(MASK, "a mask of CTAs", tensor.multicast), .applies = tensor_multicasts}, POLICY),
     .elected = true},
    {OP_TENSOR_STORE, NAME(CP_BULK, WORD("tensor"), ONE_OF(ranks, tensor.rank), TO_GLOBAL, HINT("tile"),
                           FLAG("tile::scatter4", tensor.four_rows), MAYBE(store_modes, tensor.mode, TENSOR_TILED),
                           PTX("bulk_group"), HINT("L2::*"),
                           DEFAULT(tensor.space, SPACE_SHARED), FIXED(tensor.reduction, REDUCE_NONE)),
     OPERANDS(BOX, SHARED("the source", tensor.shared), POLICY), .elected = true},
    {OP_TENSOR_STORE, NAME(CP_REDUCE, WORD("tensor"), ONE_OF(ranks, tensor.rank), TO_GLOBAL,
                           ONE_OF(reductions + 1, tensor.reduction), HINT("tile"),
                           MAYBE(store_modes, tensor.mode, TENSOR_TILED), PTX("bulk_group"), HINT("L2::*"),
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

    /* mma.sync and wmma.mma */
    {OP_WARP_MMA, NAME(WORD("mma"), MMA_SYNC(false), ON_BITS), FRAGMENTS, .applies = has_bits},
    {OP_WARP_MMA, NAME(WORD("mma"), MMA_SYNC(false), ON_DOUBLES), FRAGMENTS},
    {OP_WARP_MMA, NAME(WORD("mma"), MMA_SYNC(false), WARP_TYPES), FRAGMENTS},
    {OP_WARP_MMA, NAME(WORD("mma"), ONE_OF(sparsities, warp_mma.form.ordered), MMA_SYNC(true), WARP_TYPES), FRAGMENTS},
    {OP_WARP_MMA, NAME(WMMA, TYPE(WARP(d)), TYPE(WARP(c)), FIXED(WARP(a), TYPE_F16), FIXED(WARP(b), TYPE_F16)), FRAGMENTS},
    {OP_WARP_MMA, NAME(WMMA, ON_BITS), FRAGMENTS, .applies = has_bits},
    {OP_WARP_MMA, NAME(WMMA, ON_DOUBLES), FRAGMENTS},
    {OP_WARP_MMA, NAME(WMMA, WARP_TYPES), FRAGMENTS},

    /* Tensor memory */
    {OP_TMEM_ALLOC, NAME(TCGEN05("alloc"), CTA_GROUP(allocation.paired), SYNC_ALIGNED, PTX("shared::cta|shared"), PTX("b32"),
                         DEFAULT(allocation.space, SPACE_SHARED)),
     OPERANDS({AS(ADDRESS, "the place for the result", allocation.address), IN(allocation.space)}, COLUMNS)},
    {OP_TMEM_DEALLOC, NAME(TCGEN05("dealloc"), CTA_GROUP(allocation.paired), SYNC_ALIGNED, PTX("b32")),
     OPERANDS({AS(TMEM, "the allocation", allocation.address), .brackets = BRACKETS_NEVER}, COLUMNS)},
    {OP_TMEM_RELINQUISH, NAME(TCGEN05("relinquish_alloc_permit"), CTA_GROUP(allocation.paired), SYNC_ALIGNED), NO_OPERANDS},
    {OP_TMEM_LOAD, TMEM_ACCESS("ld", "pack::16b"),
     OPERANDS({AS(RESULTS, "the results", tmem_access.registers), TMEM_REGISTERS}, TMEM_CELLS)},
    {OP_TMEM_STORE, TMEM_ACCESS("st", "unpack::16b"),
     OPERANDS(TMEM_CELLS, {AS(VALUES, "the values", tmem_access.registers), TMEM_REGISTERS})},
    {OP_TMEM_COPY, TMEM_COPY(ONE_OF(copy_shapes, tmem_copy.shape)), OPERANDS(COPY_ENDS), .elected = true},
    {OP_TMEM_COPY, TMEM_COPY(WORD("64x128b"), ONE_OF(warp_pairs, tmem_copy.shape)), OPERANDS(COPY_ENDS), .elected = true},
    {OP_TMEM_COPY, TMEM_COPY(WORD("32x128b"), WORD("warpx4"), FIXED(tmem_copy.shape, COPY_32X128B)), OPERANDS(COPY_ENDS),
     .elected = true},
    {OP_TMEM_SHIFT, NAME(TCGEN05("shift"), CTA_GROUP(tmem_copy.paired), PTX("down")),
     OPERANDS(TMEM("a TMEM address", tmem_copy.address)), .elected = true},

    /* tcgen05.mma */
    {OP_TCGEN05_MMA, PLAIN_MMA(false), OPERANDS(MATRICES(A_DESCRIPTOR), PLAIN_INPUT_D), .elected = true},
    {OP_TCGEN05_MMA, PLAIN_MMA(true), OPERANDS(MATRICES(A_IN_TMEM), PLAIN_INPUT_D), .elected = true},
    {OP_TCGEN05_MMA, STATIONARY_MMA(false), OPERANDS(MATRICES(A_DESCRIPTOR), INPUT_D, ZERO_COLUMNS), .elected = true},
    {OP_TCGEN05_MMA, STATIONARY_MMA(true), OPERANDS(MATRICES(A_IN_TMEM), INPUT_D, ZERO_COLUMNS), .elected = true},
    {OP_TCGEN05_MMA, SCALED_MMA(false), OPERANDS(MATRICES(A_DESCRIPTOR), SCALES, INPUT_D), .elected = true},
    {OP_TCGEN05_MMA, SCALED_MMA(true), OPERANDS(MATRICES(A_IN_TMEM), SCALES, INPUT_D), .elected = true},
    {OP_TCGEN05_COMMIT, NAME(TCGEN05("commit"), CTA_GROUP(commit.paired), PTX("mbarrier::arrive::one"), PTX("shared::cluster"),
                             FLAG("multicast::cluster", commit.multicast), PTX("b64"),
                             DEFAULT(order, ORDER_RELEASE), DEFAULT(scope, SCOPE_CLUSTER)),
     OPERANDS({AS(ADDRESS, "an mbarrier", commit.mbarrier), .space = SPACE_CLUSTER},
              {AS(MASK, "a mask of CTAs", commit.multicast), .applies = commit_multicasts}),
     .elected = true},

    /* Cluster launch control. A trace has no grid, so it gives the answer itself. */
    {OP_TRY_CANCEL, TRY_CANCEL(false), OPERANDS(RESPONSE), .elected = true},
    {OP_TRY_CANCEL, TRY_CANCEL(true),
     OPERANDS(RESPONSE, {AS(COORDINATES, "the cancelled block", cancel.first_block[0]), .count = block_axes}),
     .elected = true},

    /* Groups */
    {OP_COMMIT_GROUP, NAME(CP_ASYNC, WORD("commit_group"), FIXED(group.kind, GROUP_CP_ASYNC)), NO_OPERANDS},
    {OP_COMMIT_GROUP, NAME(CP_BULK, WORD("commit_group"), FIXED(group.kind, GROUP_BULK)), NO_OPERANDS, .elected = true},
    {OP_COMMIT_GROUP, NAME(WORD("wgmma"), WORD("commit_group"), SYNC_ALIGNED, FIXED(group.kind, GROUP_WGMMA)), NO_OPERANDS},
    {OP_WAIT_GROUP, NAME(CP_ASYNC, WORD("wait_group"), FIXED(group.kind, GROUP_CP_ASYNC)), OPERANDS(PENDING)},
    {OP_WAIT_GROUP, NAME(CP_BULK, WORD("wait_group"), FLAG("read", group.reads_only), FIXED(group.kind, GROUP_BULK)),
     OPERANDS(PENDING), .elected = true},
    {OP_WAIT_GROUP, NAME(WORD("wgmma"), WORD("wait_group"), SYNC_ALIGNED, FIXED(group.kind, GROUP_WGMMA)),
     OPERANDS(PENDING)},
    {OP_WAIT_GROUP, NAME(WORD("use"), WORD("shared"), FIXED(group.kind, GROUP_USED_SHARED)), OPERANDS(PENDING)},
    {OP_WAIT_GROUP, NAME(WORD("use"), WORD("tmem"), FIXED(group.kind, GROUP_USED_TMEM)), OPERANDS(PENDING)},
    {OP_WAIT_GROUP, NAME(TCGEN05("wait::ld"), SYNC_ALIGNED, FIXED(group.kind, GROUP_TMEM_LOAD)), NO_OPERANDS},
    {OP_WAIT_GROUP, NAME(TCGEN05("wait::st"), SYNC_ALIGNED, FIXED(group.kind, GROUP_TMEM_STORE)), NO_OPERANDS},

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
    {OP_FENCE, NAME(TCGEN05("fence::before_thread_sync"), FIXED(fence.kind, FENCE_BEFORE_THREAD_SYNC)), NO_OPERANDS},
    {OP_FENCE, NAME(TCGEN05("fence::after_thread_sync"), FIXED(fence.kind, FENCE_AFTER_THREAD_SYNC)), NO_OPERANDS},

    {OP_SETMAXNREG, NAME(WORD("setmaxnreg"), ONE_OF(directions, registers.increase), SYNC_ALIGNED, PTX("u32")),
     OPERANDS({AS(IMMEDIATE, "a register count", registers.count)})},
    {OP_EXIT, NAME(WORD("exit")), NO_OPERANDS},
    {0},
};
