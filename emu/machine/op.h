/* An operation: one instruction of one warp, with concrete operands. PTX execution and trace replay both
 * produce these, and the machine alone gives them meaning. */
#pragma once

#include "base/bits.h"
#include "desc/fragment.h"
#include "desc/im2col.h"
#include "desc/tmem.h"
#include "desc/warp_mma_form.h"
#include "desc/wgmma_form.h"
#include "num/reduce.h"

enum { WARP_LANES = 32, WARPGROUP_WARPS = 4, MAX_VECTOR = 8 };

#define ALL_LANES UINT32_MAX
#define FOR_EACH_LANE(lane, mask) FOR_EACH_BIT (lane, mask)

/* One register of a warp. Bits above a value's width are unspecified: whoever reads it masks them. */
struct row {
    uint64_t lane[WARP_LANES];
};

/* Part of one, for the host's vector instructions. */
typedef uint64_t four_lanes __attribute__((vector_size(32), aligned(8), may_alias));

/* An element of memory as a register holds it. */
static inline uint64_t load_element(const uint8_t *bytes, enum type type)
{
    uint64_t value = load_bytes(bytes, type_bytes(type));
    return type_is_signed(type) ? (uint64_t)sign_extend(value, type_bits(type)) : value;
}

/* A shared address is rank << 24 | offset. SPACE_SHARED is shared::cta: measured, any rank but the CTA's own
 * faults there, 0 too. */
enum space { SPACE_GLOBAL, SPACE_SHARED, SPACE_CLUSTER };

enum order {
    ORDER_WEAK,
    ORDER_VOLATILE,
    ORDER_RELAXED,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQ_REL,
    ORDER_SC
};
enum scope { SCOPE_CTA, SCOPE_CLUSTER, SCOPE_GPU, SCOPE_SYS };

enum op_kind {
    /* access */
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC,      /* atom and red */
    OP_STORE_ASYNC, /* st.async and red.async */
    /* cp_async */
    OP_CP_ASYNC,
    /* matrix */
    OP_LDMATRIX,
    OP_STMATRIX,
    OP_MOVMATRIX,
    /* mbarrier */
    OP_MBARRIER_INIT,
    OP_MBARRIER_INVAL,
    OP_MBARRIER_ARRIVE,
    OP_MBARRIER_EXPECT_TX,
    OP_MBARRIER_COMPLETE_TX,
    OP_MBARRIER_WAIT, /* never blocks: it sets `passed` */
    OP_CP_ASYNC_ARRIVE,
    /* barrier; all the warp's live lanes take part */
    OP_BARRIER_SYNC,
    OP_BARRIER_ARRIVE,
    /* no operands; all the warp's live lanes take part */
    OP_CLUSTER_ARRIVE,
    OP_CLUSTER_WAIT,
    /* bulk */
    OP_BULK_COPY,
    OP_BULK_CLEAR, /* st.bulk */
    /* tensor */
    OP_TENSOR_LOAD,
    OP_TENSOR_STORE,
    /* map_edit */
    OP_TENSORMAP_REPLACE,
    OP_TENSORMAP_COPY, /* tensormap.cp_fenceproxy */
    /* wgmma */
    OP_WGMMA,
    /* warp_mma */
    OP_WARP_MMA, /* mma.sync and wmma.mma */
    /* allocation; the whole warp takes part */
    OP_TMEM_ALLOC,
    OP_TMEM_DEALLOC,
    OP_TMEM_RELINQUISH,
    /* tmem_access */
    OP_TMEM_LOAD,
    OP_TMEM_STORE,
    /* tmem_copy */
    OP_TMEM_COPY,
    OP_TMEM_SHIFT,
    /* tcgen05 */
    OP_TCGEN05_MMA,
    /* commit */
    OP_TCGEN05_COMMIT,
    /* cancel */
    OP_TRY_CANCEL,
    /* group */
    OP_COMMIT_GROUP,
    OP_WAIT_GROUP,
    /* fence */
    OP_FENCE,
    /* registers */
    OP_SETMAXNREG,
    /* no operands */
    OP_WARP_SYNC,
    OP_EXIT,
    OP_KIND_COUNT
};

/* Each lane moves `count` consecutive elements, to or from as many registers. */
struct access_op {
    enum space space;
    enum type type; /* of at most 64 bits */
    unsigned count;
    const struct row *address;
    const struct row *values[MAX_VECTOR];
    struct row *results[MAX_VECTOR]; /* NULL discards */
    enum reduction reduction;
    const struct row *compare[2]; /* set for atom.cas, which swaps only if all the elements match */
    const struct row *mbarrier;   /* OP_STORE_ASYNC */
};

struct cp_async_op {
    const struct row *to, *from;
    unsigned bytes;
    const struct row *source_bytes; /* the rest is filled with zeros; NULL for all */
};

/* The elements of an 8x8 matrix have 16 bits, and those of the others 8. */
enum matrix_shape { MATRIX_8X8, MATRIX_16X16, MATRIX_8X16, MATRIX_16X8 };

/* `count` matrices. movmatrix transposes values[0] into results[0]. */
struct matrix_op {
    enum matrix_shape shape;
    unsigned padded_bits; /* 4 or 6 if memory has elements that narrow, in padded chunks; else 0 */
    unsigned count;
    bool transpose;
    const struct row *address;
    const struct row *values[4];
    struct row *results[4]; /* NULL discards */
};

/* Every lane of the operation acts once, with these same operands. */
struct mbarrier_op {
    enum space space;
    uint32_t address;
    uint32_t count;    /* of arrivals */
    uint32_t bytes;    /* for the transaction count; an arrival expects them first */
    bool drop;         /* arrive_drop */
    bool no_complete;  /* .noComplete */
    bool no_increment; /* cp.async.mbarrier.arrive.noinc */
    struct row *token; /* what an arrival returns; NULL discards */
    unsigned parity;   /* of the phase that a wait is for */
    bool passed;       /* the result of a wait */
};

enum vote { VOTE_NONE, VOTE_COUNT, VOTE_ALL, VOTE_ANY };

struct barrier_op {
    unsigned id;
    unsigned threads; /* 0: every warp of the CTA that has not exited */
    enum vote vote;   /* bar.red */
    uint32_t ayes;
    struct row *result; /* written when the barrier completes; NULL discards */
};

/* A copy to global memory belongs to a bulk group; any other signals `mbarrier`. Each lane copies once. */
struct bulk_op {
    enum space to_space, from_space;
    uint64_t to, from;
    uint32_t bytes;
    uint32_t mbarrier;
    uint16_t multicast; /* ranks; 0 if it is no multicast */
    enum reduction reduction;
    enum type type;         /* of a reduction */
    uint16_t skipped_bytes; /* of every 16: the complement of .cp_mask */
};

/* Each lane copies once. */
struct tensor_op {
    uint64_t map; /* its global address */
    unsigned rank;
    int32_t coordinates[MAX_RANK];
    enum space space;
    uint32_t shared;
    uint32_t mbarrier;        /* loads */
    uint16_t multicast;       /* loads: ranks; 0 if it is no multicast */
    enum reduction reduction; /* stores */
    bool paired;              /* loads with cta_group::2: the mbarrier may be in the destination's peer */
    bool four_rows;           /* gather4 and scatter4: the coordinates are a column and four rows */
    enum tensor_mode mode;
    uint16_t offsets[MAX_RANK - 2]; /* im2col loads */
};

static inline unsigned tensor_offset_count(const struct tensor_op *load)
{
    return load->mode == TENSOR_TILED ? 0 : load->mode == TENSOR_IM2COL ? MAX(load->rank, 2) - 2 : 2;
}

struct map_edit_op {
    enum space space;
    uint64_t map;
    enum map_field field; /* replace: with the ordinal added */
    uint64_t value;       /* replace: as the instruction gives it */
    uint32_t from;        /* copy: the shared address of the source */
};

/* The warp blocks until all four of its warpgroup have issued it. */
struct wgmma_op {
    struct wgmma_form form;
    uint64_t a_descriptor, b_descriptor;
    bool accumulate;    /* scale-d */
    bool is_serialised; /* ptxas waits for it at once, as in a -G build, so its registers are never in flight
                         */
    /* The machine may keep the accumulator, and bring at most the first two values of each lane up to date,
     * for observers. The caller settles it before any use of those registers but as the same accumulator, and
     * before any other wgmma. */
    bool may_keep_d;
    const struct row *a[A_FRAGMENT_REGISTERS];
    const struct row *metadata;
    struct row *const *d; /* must last while the warp is blocked, and until it is settled */
};

enum { WARP_MMA_METADATA = FRAGMENT_D * FRAGMENT_MAX_REGISTERS };

/* What the form does not have is NULL. A result may be one of the values too. */
struct warp_mma_op {
    struct warp_mma_form form;
    const struct row *values[WARP_MMA_METADATA + 1]; /* with equal room for each of A, B and C */
    struct row *results[FRAGMENT_MAX_REGISTERS];     /* NULL discards */
};

static inline const struct row *const *warp_mma_rows(const struct warp_mma_op *mma, enum fragment fragment)
{
    return &mma->values[(size_t)fragment * FRAGMENT_MAX_REGISTERS];
}

/* In what follows, `paired` is cta_group::2. An allocation blocks until there is room; with a pair, it and a
 * deallocation also wait for a warp of the peer. */
struct allocation_op {
    bool paired;
    unsigned columns;
    enum space space; /* alloc: of `address` */
    uint32_t address; /* alloc: where in shared memory the result goes; dealloc: that result */
};

struct tmem_access_op {
    enum tmem_shape shape;
    unsigned repeats; /* the N of .xN */
    bool halves;      /* pack::16b or unpack::16b */
    uint32_t address;
    uint32_t split;               /* immHalfSplitoff */
    struct row *const *registers; /* repeats * tmem_shape_registers(shape); a store only reads them */
};

/* Each lane copies or shifts once. A shift has only the first two. */
struct tmem_copy_op {
    bool paired;
    uint32_t address;
    enum tmem_copy_shape shape;
    unsigned padded_bits; /* 4 or 6 to decompress; else 0 */
    uint64_t descriptor;
};

enum collector_use { COLLECTOR_DISCARD, COLLECTOR_FILL, COLLECTOR_USE, COLLECTOR_LAST_USE };

/* Each lane multiplies once. What the form does not have is 0. */
struct tcgen05_op {
    struct tcgen05_form form;
    uint32_t d, a; /* in TMEM */
    uint64_t a_descriptor, b_descriptor;
    uint32_t idesc;
    uint32_t metadata, a_scales, b_scales; /* in TMEM */
    bool accumulate;                       /* enable-input-d */
    uint32_t disabled_lanes[2 * QUARTERS];
    uint64_t zero_columns;
    enum collector_use collector_use;
    unsigned collector; /* the buffer: of A, or one of the four of B with .ws */
};

/* Each lane arrives once. */
struct commit_op {
    bool paired;
    uint32_t mbarrier;  /* in shared::cluster */
    uint16_t multicast; /* ranks; 0 if it is no multicast */
};

/* clusterlaunchcontrol.try_cancel. Whoever runs the grid decides the answer, and the machine delivers it. */
struct cancel_op {
    uint32_t response, mbarrier; /* in shared::cta */
    bool multicast;
    bool cancelled;
    uint32_t first_block[3];
};

enum group_kind {
    GROUP_CP_ASYNC,
    GROUP_BULK,
    GROUP_WGMMA,
    /* In the rest, each instruction is a group of its own. */
    GROUP_TMEM_LOAD,
    GROUP_TMEM_STORE,
    /* No instruction names these: a warp waits for a load when it first uses what was loaded. */
    GROUP_USED_SHARED,
    GROUP_USED_TMEM,
};

struct group_op {
    enum group_kind kind;
    unsigned pending; /* a wait leaves this many of the newest groups */
    bool reads_only;  /* cp.async.bulk.wait_group.read */
};

enum fence_kind {
    FENCE_MEMORY,
    FENCE_MBARRIER_INIT,
    FENCE_PROXY_ALIAS,
    FENCE_PROXY_ASYNC,
    FENCE_PROXY_ASYNC_GLOBAL,
    FENCE_PROXY_ASYNC_SHARED,
    FENCE_PROXY_ASYNC_CLUSTER,
    FENCE_PROXY_TENSORMAP,
    FENCE_WGMMA,
    FENCE_BEFORE_THREAD_SYNC, /* tcgen05.fence */
    FENCE_AFTER_THREAD_SYNC,
};

struct fence_op {
    enum fence_kind kind;
    uint64_t map; /* the global address that a tensor-map acquire names */
};

struct registers_op {
    bool increase;
    unsigned count;
};

struct op {
    enum op_kind kind;
    const struct place *place; /* must outlive the cluster */
    uint32_t lanes;
    enum order order; /* with the instruction's default filled in */
    enum scope scope;
    union {
        struct access_op access;
        struct cp_async_op cp_async;
        struct matrix_op matrix;
        struct mbarrier_op mbarrier;
        struct barrier_op barrier;
        struct bulk_op bulk;
        struct tensor_op tensor;
        struct map_edit_op map_edit;
        struct wgmma_op wgmma;
        struct warp_mma_op warp_mma;
        struct allocation_op allocation;
        struct tmem_access_op tmem_access;
        struct tmem_copy_op tmem_copy;
        struct tcgen05_op tcgen05;
        struct commit_op commit;
        struct cancel_op cancel;
        struct group_op group;
        struct fence_op fence;
        struct registers_op registers;
    };
};

/* These always block, even if only to be released at once, and complete when they are released. */
static inline bool op_blocks(const struct op *op)
{
    return op->kind == OP_BARRIER_SYNC || op->kind == OP_CLUSTER_WAIT || op->kind == OP_WGMMA ||
           op->kind == OP_TMEM_ALLOC || op->kind == OP_TMEM_DEALLOC;
}

static inline bool op_loads_shared(const struct op *op)
{
    return op->kind == OP_LDMATRIX ||
           ((op->kind == OP_LOAD || op->kind == OP_ATOMIC) && op->access.space != SPACE_GLOBAL);
}

/* The lanes whose address counts: in ldmatrix and stmatrix, one that gives no row may hold anything. */
static inline uint32_t addressing_lanes(const struct op *op)
{
    if (op->kind != OP_LDMATRIX && op->kind != OP_STMATRIX)
        return op->lanes;
    return op->lanes & (uint32_t)low_mask((op->matrix.shape == MATRIX_16X16 ? 16 : 8) * op->matrix.count);
}
