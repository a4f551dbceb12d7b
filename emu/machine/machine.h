/* A cluster of CTAs and their warps, and the one entry point that makes an operation take effect.
 *
 * Asynchronous operations move their data and signal their barriers when they are issued, which is one of the
 * orders that the ISA allows. Who runs next is up to the caller. */
#pragma once

#include "machine/global.h"
#include "machine/operand.h"
#include "machine/registers.h"

enum {
    SHARED_START = 0x400, /* the system keeps the first KiB */
    RANK_SHIFT = 24,
    MAX_CTA_WARPS = 32,
    NAMED_BARRIERS = 16,
};

/* A named part of shared memory, for findings. */
struct region {
    const char *name;
    uint32_t offset, size;
};

/* What the clusters of one launch have in common. It must outlive them. */
struct cluster_shape {
    enum arch arch;
    struct global_memory *global;
    unsigned cta_count, cta_threads;
    uint32_t shared_end; /* one past the last offset that a CTA owns */
    const struct region *regions;
    size_t region_count;
    bool uses_reserved_shared; /* the kernel asks where the first KiB has room, so it may go there */
    bool has_mma;              /* so it matters where shared memory got its data */
    unsigned thread_registers; /* that each thread starts with; 0 if that is not known */
};

/* The registers of a wgmma's D. */
struct accumulator {
    struct row *const *rows;
    unsigned n;
    bool has_halves; /* two f16 in each */
};

struct warp {
    struct cta *cta;
    unsigned index; /* in the CTA */
    uint32_t alive; /* lanes that exist and have not exited */
    bool blocked;   /* it must not be given operations until another warp releases it */
    /* What blocks it, or the last mbarrier wait that failed and cluster->changes at that time. */
    struct op waits_on;
    uint64_t waits_since;
    bool waits_to_copy;     /* for a deadlock's report: what comes after the wait is a copy */
    uint64_t cluster_phase; /* of barrier.cluster: one more than the phase that it last arrived in */
    struct register_file registers;
    struct accumulator kept; /* what is in its warpgroup's tile and not in registers; no rows if nothing is */
    uint32_t *d_tile;        /* in the first warp of a warpgroup; NULL until a wgmma needs it */
};

struct named_barrier {
    uint32_t arrived, waiting; /* warps */
    unsigned arrivals;         /* a warp may arrive more than once */
    unsigned threads;
    unsigned ayes, voters;
};

/* What the hardware's word does not keep and a finding needs. */
struct mbarrier_history {
    uint32_t offset;
    uint64_t phase;
    uint64_t bytes_expected, bytes_delivered; /* in this phase */
    const struct place *initialised, *expected_bytes;
};

/* Tensor memory is allocated in blocks of 32 columns. */
enum { TMEM_BLOCK_COLUMNS = 32, TMEM_BLOCKS = TMEM_COLUMNS / TMEM_BLOCK_COLUMNS };

struct tmem_allocator {
    uint32_t taken; /* blocks */
    struct tmem_allocation {
        unsigned columns; /* 0 unless a live allocation starts at this block */
        const struct place *made, *freed;
    } at[TMEM_BLOCKS];
    struct tmem_allocation latest;
    const struct place *relinquished;
};

struct cta {
    struct cluster *cluster;
    unsigned rank;
    tcemu_dim id;    /* for findings; starts as (rank, 0, 0) */
    uint8_t *shared; /* indexed by offset, from 0 */
    struct warp *warps;
    unsigned warp_count;
    uint32_t live_warps;
    struct named_barrier barriers[NAMED_BARRIERS];
    uint32_t at_wgmma; /* warps that wait for the rest of their warpgroup */
    VEC(struct mbarrier_history) mbarriers;
    uint32_t *tmem; /* [TMEM_LANES][TMEM_COLUMNS]; NULL until it is first used */
    struct tmem_allocator allocator;
    struct collected {
        bool is_filled;
        uint64_t operand;      /* its descriptor or address */
    } collectors[2][QUARTERS]; /* by whether it is B */
};

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE };

/* One row of a TMA copy's box, in global and in shared memory. */
struct box_row {
    const struct tensor_map *map;
    uint32_t index;               /* in the box */
    uint64_t start;               /* in global memory, even if that is outside the tensor */
    uint32_t skipped, inside;     /* the bytes before the tensor, and those in it */
    unsigned chunks, chunk_bytes; /* the latter in global memory */
    const uint32_t *shared;       /* the address of each chunk, with its rank */
};

/* Those of a chunk's bytes that are in the tensor. They come first. */
static inline unsigned box_bytes_inside(const struct box_row *row, unsigned chunk)
{
    uint32_t first = chunk * row->chunk_bytes,
             end = MIN(first + row->chunk_bytes, row->skipped + row->inside);
    return first >= row->skipped && end > first ? end - first : 0;
}

/* The usual TMA load. Its rows are all in range, at equal distances in global memory, and one against the
 * next in shared memory, where each has a power of two of whole chunks. */
struct plain_box {
    struct box_row first; /* with no shared addresses */
    uint32_t rows;
    uint64_t stride; /* in global memory */
    uint32_t tile;   /* an offset in shared memory */
    uint32_t ranks;  /* that get it */
};

/* Some bytes of global or shared memory. A shared address includes its rank. */
struct span {
    enum space space;
    uint64_t address, size;
    unsigned alignment; /* a power of two */
    enum access access;
    bool is_mbarrier; /* and is accessed as one */
};

/* One change of an mbarrier's counts. */
struct mbarrier_event {
    uint32_t address;
    uint32_t arrivals;
    int64_t bytes; /* expected, or if negative delivered */
    bool completes;
};

enum tmem_operand { TMEM_DATA, TMEM_D, TMEM_A, TMEM_METADATA, TMEM_A_SCALES, TMEM_B_SCALES };

/* Some columns of tensor memory, in some lanes of one quarter. */
struct tmem_span {
    enum tmem_operand operand; /* of an MMA, or else TMEM_DATA */
    unsigned rank, quarter;
    uint32_t lanes;
    unsigned column, columns;
    enum access access;
};

/* Watches a cluster and changes nothing in it. Any callback may be NULL. */
struct observer {
    /* Before the operation has any effect, even if it then faults. */
    void (*issue)(struct observer *observer, const struct warp *warp, const struct op *op);
    /* After its effect. For one that blocks, that is when the warp is released. */
    void (*complete)(struct observer *observer, const struct warp *warp, const struct op *op);
    /* Before the operation touches bytes that are in range. */
    void (*touch)(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                  const struct span *span);
    struct observer *next;
    /* If given, called in place of `touch` for a load or store whose lanes are all in range. */
    void (*touch_lanes)(struct observer *observer, const struct warp *warp, const struct op *op,
                        enum access access);
    /* `touch` is not told of these two: the shared side of a TMA copy, and a matrix with a legal descriptor,
     * in range or not. */
    void (*touch_box)(struct observer *observer, const struct warp *warp, const struct op *op,
                      const struct box_row *row);
    void (*fetch)(struct observer *observer, const struct warp *warp, const struct op *op,
                  const struct shared_operand *operand,
                  const uint32_t *offsets, /* of its chunks, line by line */
                  bool is_all_in_range);
    void (*touch_tmem)(struct observer *observer, const struct warp *warp, const struct op *op,
                       const struct tmem_span *span);
    /* After an arrival, or a change of the transaction count. */
    void (*signal)(struct observer *observer, const struct warp *warp, const struct op *op,
                   const struct mbarrier_event *event);
    /* Before an ordinary instruction with a register that has WATCH_OBSERVER. */
    void (*compute)(struct observer *observer, const struct warp *warp,
                    const struct computation *computation);
    /* When the accumulator that the machine has kept goes back to its registers. */
    void (*settle)(struct observer *observer, const struct warp *warp);
    /* If given, called in place of `touch` and `touch_box` for all the rows of such a load. */
    void (*touch_plain_box)(struct observer *observer, const struct warp *warp, const struct op *op,
                            const struct plain_box *box);
    bool ignores_loads;      /* for now, it need not be shown weak ones */
    bool reads_accumulators; /* so every wgmma must put all its results in registers */
};

/* Does the arithmetic of a cluster's MMAs in the place of mma_compute, to try out a fault. */
struct multiplier {
    void (*multiply)(void *user, const struct warp *warp, const struct op *op,
                     const struct mma_arithmetic *arithmetic, const struct mma_tile *tile);
    void *user;
};

struct cluster {
    const struct cluster_shape *shape;
    struct cta *ctas;
    bool has_neighbours; /* other CTAs have the first columns of each tensor memory, if there is room for them
                          */
    bool check;          /* also report what the GPU would let pass */
    unsigned live_warps;
    uint64_t barrier_phase; /* of barrier.cluster */
    unsigned barrier_arrivals;
    uint64_t changes;      /* counts operations that changed memory or ended a thread */
    uint64_t global_reads; /* counts loads and atomics that another cluster could affect */
    struct observer *observers;
    const struct multiplier *multiplier; /* or NULL */
    struct findings findings;
    uint64_t stray_address; /* in global memory, if a finding says that it is out of range; else 0 */
    /* If set, called before anything whose outcome depends on the order in which clusters run. */
    void (*wait_turn)(void *user);
    void *wait_turn_user;
    const tcemu_allocation *recent_allocations[2];
    struct mma_buffers *mma_buffers;
    const struct place *first_tcgen05; /* of those that name a cta_group */
    bool paired;                       /* whether it named 2 */
};

/* Shared memory starts as poison. NULL when out of memory. */
struct cluster *cluster_create(const struct cluster_shape *shape);
void cluster_destroy(struct cluster *cluster);

/* Anything but TCEMU_OK comes with a finding in the cluster, which must then stop. Look at warp->blocked
 * afterwards: a blocked operation finishes by itself and is not given again. */
tcemu_status machine_execute(struct warp *warp, struct op *op);

/* Puts the accumulator that the machine has kept, if any, into its registers. */
void warp_settle_accumulator(struct warp *warp);

/* A short way for the commonest operation, where no observer wants to see it: a weak load of 32 bits by every
 * lane. It needs HAS_VECTOR_TARGET(). False, having done nothing, where the operation itself must be given.
 */
bool machine_load_words(struct warp *warp, enum space space, const struct row *bases, uint64_t offset,
                        struct row *result);

/* Of the warps that cannot move, the one whose wait is the likeliest cause; NULL if all have exited. */
const struct warp *deadlock_cause(const struct cluster *cluster);

/* Whether it waits for an mbarrier that nothing has signalled, though that of another CTA at the same offset
 * has. */
bool lags_behind_twin(const struct warp *warp);

/* For when no warp can move: reports who waits for what. */
tcemu_status cluster_report_deadlock(struct cluster *cluster);

/* Adds a finding to the warp's cluster, with a note that says which threads it concerns. */
PRINTF_LIKE(5)
tcemu_status warp_report(struct warp *warp, uint32_t lanes, enum finding_id id, const struct place *place,
                         const char *format, ...);

static inline void cluster_wait_turn(struct cluster *cluster)
{
    if (cluster->wait_turn)
        cluster->wait_turn(cluster->wait_turn_user);
}

static inline uint32_t shared_address(unsigned rank, uint32_t offset)
{
    return rank << RANK_SHIFT | offset;
}

static inline unsigned shared_rank(uint32_t address)
{
    return address >> RANK_SHIFT;
}

static inline uint32_t shared_offset(uint32_t address)
{
    return address & ((1U << RANK_SHIFT) - 1);
}

static inline bool owns_shared(const struct cluster_shape *shape, uint32_t offset, uint64_t size)
{
    return (offset >= SHARED_START || shape->uses_reserved_shared) && offset + size <= shape->shared_end;
}

static inline size_t plain_box_chunks(const struct plain_box *box)
{
    return (size_t)box->rows * box->first.chunks;
}

static inline struct span plain_row_span(const struct plain_box *box, uint32_t row)
{
    return (struct span){SPACE_GLOBAL, box->first.start + row * box->stride, box->first.inside, CHUNK_BYTES,
                         .access = ACCESS_READ};
}

/* From the start of its first row to the end of its last. */
static inline struct span plain_box_span(const struct plain_box *box)
{
    struct span span = plain_row_span(box, 0);
    span.size += (box->rows - 1) * box->stride;
    return span;
}

static inline struct span lane_span(const struct access_op *op, unsigned lane, enum access access)
{
    unsigned size = type_bytes(op->type) * op->count;
    return (struct span){op->space, op->address->lane[lane], size, size, .access = access};
}
