/* What the parts of the checker share. Nothing outside emu/check includes this. */
#pragma once

#include "base/map.h"
#include "check/check.h"
#include "check/history.h"
#include "machine/describe.h"

/* Where a chunk of shared memory came from. */
struct origin {
    const struct place *place; /* of the copy or store */
    uint64_t address;          /* in global memory, of the chunk's first byte */
    uint32_t serial;           /* higher for later copies */
    uint16_t known;            /* the bytes that this holds for */
    uint8_t kind;              /* of operation */
    uint8_t bytes;             /* that the chunk has in global memory */
    /* For TMA. Dimension 0 is in bytes. */
    uint64_t tensor;
    int32_t box_origin[2];
    uint16_t box_size[2], in_box[2];
    uint8_t swizzle_bytes, atom_bytes, type;
    bool is_gathered; /* its rows lie anywhere: four at a time, or the pixels of im2col */
};

/* An index into checker->taints; 0 for none. */
typedef uint16_t taint_id;
enum { UNWRITTEN_REGISTER = 1 }; /* that nothing has read yet, either */

/* A plain TMA load. Its chunks share this, and get an origin of their own only when one is asked for. */
struct loaded_box {
    struct origin first;
    uint64_t stride; /* of its rows, in global memory */
    uint32_t tile;
    unsigned log2_row_bytes;
};

/* Where a chunk's origin is to be found. From FIRST_BOX on, that is in checker->boxes. */
enum { NO_ORIGIN, OWN_ORIGIN, FIRST_BOX };

/* Small, since every copy and MMA visits hundreds. */
struct chunk {
    struct history *history;
    uint16_t written; /* bytes that are not poison */
    taint_id taint;   /* of the others, if poison was stored there */
    uint16_t origin;
    bool has_barrier;
    bool off_period; /* TMA wrote it, in a tile that does not start where its swizzle's pattern does */
};

/* One column of one quarter. */
struct tmem_column {
    struct history *history;
    uint32_t written; /* lanes */
    taint_id taint;
    struct scale_use {
        const struct place *place;
        uint8_t bytes, count; /* that MMAs have taken scales from since it was written, and how many did */
        uint8_t per_mma;
    } scales;
};

/* An arrival, an expect_tx or a delivery; those of one warp at one place are added up. */
struct contribution {
    const struct place *place;
    uint16_t warp;
    uint8_t kind;
    uint32_t arrivals, expected, delivered;
    uint32_t time; /* when the latest of its instructions began */
};

struct phase {
    struct clock clock;
    VEC(struct contribution) contributions;
    bool is_asynchronous; /* a contribution lands later than it is issued */
};

/* A warp's latest wait that passed. */
struct waiter {
    const struct place *place;
    uint32_t time, phases; /* those that had completed */
    uint32_t lanes;        /* that have seen as many */
    uint16_t warp;
    bool is_repeat; /* it was for no more phases than the warp's wait before */
    bool is_stale;  /* that, or it was for none */
};

struct watched_barrier {
    uint32_t address, count;
    uint16_t actor, index;
    uint32_t base, phases; /* that completed before the latest init, and since */
    struct record init;
    const struct place *overwritten;
    struct phase open, last, before_last;
    struct record latest; /* the operation that last signalled it */
    VEC(struct waiter) waiters;
    struct findings overrun; /* which matters only if somebody waits */
};

struct register_shadow {
    uint32_t poisoned; /* lanes */
    taint_id taint;
    bool is_accumulator;
    uint32_t wgmma; /* the number of the one that has it, or 0 */
    const struct place *wgmma_place;
    uint32_t loaded; /* lanes that hold `loaded_bytes` from `addresses` in global memory */
    unsigned loaded_bytes;
    uint64_t *addresses;
};

/* What a wgmma does to the shadows of its registers. */
struct claim {
    const struct row *const *rows;
    unsigned count;
    bool is_accumulator, starts_afresh;
    uint32_t wgmma;
    const struct place *place;
};

struct watched_warp {
    struct warp_order *order;
    uint16_t index; /* in the cluster */
    VEC(struct register_shadow) registers;
    struct claim put_off; /* on an accumulator that the machine has kept, which nothing else can name */
    struct watched_barrier *awaited; /* by its latest wait that passed */
    struct record released;          /* its latest arrival */
    struct record arriving;          /* the instruction of that: its lanes so far, and when the first began */
    uint32_t committed;              /* the time of its latest tcgen05.commit */
    bool has_fenced;
    uint32_t wgmmas, wgmmas_done, wgmmas_at_wait; /* issued; awaited; issued before its latest wait */
    uint32_t wgmma_fence;                         /* the time of its latest, or 0 */
    uint32_t group_fences[8],
        wgmma_group_count; /* what that was when each of the latest groups was committed */
    const struct place *wgmma_wait, *bulk_wait; /* the latest */
    unsigned wgmma_depth, bulk_depth;
    uint32_t bulk_wait_lanes;
    struct record proxy_fence;      /* its latest */
    struct clock warpgroup;         /* the first warp's: what the four knew at their latest wgmma */
    struct clock after_thread_sync; /* what it knew at the latest such fence */
    struct record unread_store;     /* its latest bulk store */
    struct chains *chains;
    unsigned register_limit;
    struct record wants_registers; /* a setmaxnreg.inc that found too few */
};

struct watched_cta {
    struct chunk *chunks;   /* by offset */
    struct origin *origins; /* likewise; valid only for those with OWN_ORIGIN */
    size_t chunk_count;
    struct tmem_column (*tmem)[TMEM_COLUMNS];
    struct clock barriers[NAMED_BARRIERS];
    const struct place *barrier_places[NAMED_BARRIERS];
    struct clock exited;
    const struct place *exit;
    struct record *visits; /* the latest operation on it by each warp of the other CTAs */
};

/* Where poison was first picked up. */
struct taint {
    enum taint_source {
        TAINT_SHARED,
        TAINT_UNAWAITED,
        TAINT_GLOBAL,
        TAINT_TMEM,
        TAINT_TMEM_ACCUMULATOR,
        TAINT_ACCUMULATOR,
        TAINT_FRAGMENT, /* the accumulator of an mma.sync */
        TAINT_REGISTER
    } source;
    uint64_t address;
    const struct place *read_at, *carried_at;
    uint8_t kind;        /* of the operation that read it */
    bool may_be_padding; /* of a structure: it lay beside written bytes, and has only been copied since */
};

/* Part of an ordinary access, within one chunk. */
struct piece {
    uint32_t address; /* of the chunk */
    struct record record;
    uint8_t before[CHUNK_BYTES];
};

enum { FLAG_CLOCKS = 64, STORES_KEPT = 64 };

/* What an mma.sync makes poison, worked out before its results replace its C. */
struct warp_mma_poison {
    uint32_t lanes[FRAGMENT_MAX_REGISTERS];
    taint_id taint;
};

struct checker {
    struct observer observer;
    struct cluster *cluster;
    const struct run_options *options;
    struct arena arena;
    struct histories histories;
    struct cluster_order order;
    struct watched_warp *warps;
    struct watched_cta *ctas;
    struct clock cluster_barrier[2], flags[FLAG_CLOCKS];
    struct map barrier_at;
    VEC(struct watched_barrier *) barriers;
    VEC(struct taint) taints;
    VEC(struct loaded_box) boxes;
    uint32_t copies;

    struct publications *publications;
    struct pending_store {
        struct stored_rows rows;
        struct record record;
    } stores[STORES_KEPT];
    uint64_t store_count;
    struct address_range stored; /* around them all */
    VEC(struct publication) heard_of;
    VEC(struct watched_map *) maps;
    struct address_range edited; /* around those */

    /* The operation under way. */
    uint64_t operations; /* so far, with it */
    struct watched_warp *self;
    const struct op *op;
    VEC(struct piece) pieces; /* ordinary ones until it completes; others until it signals */
    VEC(uint32_t) box_chunks; /* that a TMA load has written, until it signals */
    struct origin box;
    uint32_t lane_addresses[WARP_LANES];
    bool read_poison;
    struct warp_mma_poison warp_mma;
    struct mma_reading *mma;
    struct map unsolved; /* for each MMA's place, how often no better descriptor was found */

    struct findings draft, warnings, error;
    enum finding_id drafted;
    struct findings hazards; /* the first with each id */
    bool has_hazard[FIRST_PEDANTIC_FINDING];
    struct findings ignored; /* those that were suppressed */
    /* Held back, since a better cause may turn up, or since they matter only if a barrier goes wrong. */
    struct findings poisoned, lanes_race, blind_read, drift;
    const struct watched_barrier *drifted; /* where that wait was, and whose */
    uint16_t drifter;
};

static inline struct watched_warp *watched(const struct checker *checker, const struct warp *warp)
{
    return &checker->warps[warp->cta->rank * warp->cta->warp_count + warp->index];
}

static inline const struct warp *machine_warp(const struct checker *checker, unsigned index)
{
    return checker->order.warps[index].warp;
}

static inline const struct cta *own_cta(const struct checker *checker)
{
    return checker->self->order->warp->cta;
}

/* For an address that is in range. */
static inline struct chunk *chunk_at(const struct checker *checker, uint32_t address)
{
    return &checker->ctas[shared_rank(address)].chunks[shared_offset(address) / CHUNK_BYTES];
}

/* The row of a box, and the byte in that row, that an offset in shared memory holds. */
struct in_box {
    uint32_t row, byte;
};

static inline struct in_box place_in_box(const struct loaded_box *box, uint32_t offset)
{
    const uint32_t into =
        swizzle_atoms(offset, box->first.swizzle_bytes, box->first.atom_bytes, 0) - box->tile;
    return (struct in_box){into >> box->log2_row_bytes, into & ((1U << box->log2_row_bytes) - 1)};
}

static inline uint64_t source_in_box(const struct loaded_box *box, struct in_box place)
{
    return box->first.address + place.row * box->stride + place.byte;
}

static inline const uint8_t *shared_bytes(const struct checker *checker, uint32_t address)
{
    return checker->cluster->ctas[shared_rank(address)].shared + shared_offset(address);
}

static inline uint16_t byte_mask(uint64_t address, uint64_t size)
{
    return (uint16_t)(low_mask((unsigned)MIN(size, (uint64_t)CHUNK_BYTES)) << address % CHUNK_BYTES);
}

/* The operation under way, as its lanes have it. */
static inline struct record current_record(const struct checker *checker, enum channel channel, bool writes)
{
    return (struct record){checker->op->place,
                           checker->self->order->now,
                           checker->op->lanes,
                           .warp = checker->self->index,
                           .kind = (uint8_t)checker->op->kind,
                           .channel = (uint8_t)channel,
                           .writes = writes};
}

static inline struct viewer current_viewer(const struct checker *checker)
{
    return order_viewer(checker->self->order, checker->op->lanes);
}

/* Whether the access has finished in that way, for all the viewer knows. */
static inline bool knows(const struct checker *checker, const struct viewer *viewer,
                         const struct record *record, enum channel channel)
{
    if (channel == CHANNEL_PHASE)
        return clock_get(viewer->clock, checker->barriers.items[record->barrier]->actor).all >= record->time;
    return viewer_knows(viewer, &checker->order.warps[record->warp], channel, record->time, record->lanes);
}

/* Checking stops, with a warning, if this is given false. */
static inline bool have_memory(struct checker *checker, bool got_it)
{
    checker->order.failed |= !got_it;
    return got_it;
}

/* findings.c. A finding is drafted, given notes and help, and then published or held back. */
bool would_report(const struct checker *checker, enum finding_id id, const struct place *place);
PRINTF_LIKE(4)
bool draft(struct checker *checker, enum finding_id id, const struct place *place, const char *format, ...);
#define note(checker, ...) report_note(&(checker)->draft, __VA_ARGS__)
#define help(checker, ...) report_help(&(checker)->draft, __VA_ARGS__)
void publish(struct checker *checker);
void hold_back(struct checker *checker, struct findings *in);
void publish_held(struct checker *checker, struct findings *held);

/* Phrases for messages. "warp 4" or "lane 0 of warp 4 of rank 1", and "`tile`+64 (shared 0x440)". */
struct phrase {
    char text[160];
};
struct phrase name_lanes(const struct checker *checker, unsigned warp, uint32_t lanes);
struct phrase name_shared(const struct checker *checker, uint32_t address);
#define WHO(checker, record) name_lanes(checker, (record)->warp, (record)->lanes).text
#define WHERE(checker, address) name_shared(checker, address).text

static inline const char *noun_of(unsigned kind)
{
    return op_noun(&(struct op){.kind = (enum op_kind)kind});
}

/* sync.c: named barriers, the cluster barrier, groups, fences and flags. */
void sync_issue(struct checker *checker);
void sync_complete(struct checker *checker);
void sync_flags(struct checker *checker, uint64_t flags, bool reads, bool writes);

static inline uint64_t flag_bit(uint64_t address)
{
    return UINT64_C(1) << (address / 4 + address / 256) % FLAG_CLOCKS;
}

/* mbarriers.c and mbarrier_findings.c */
void mbarrier_operation(struct checker *checker);
void mbarrier_touched(struct checker *checker, uint32_t address);
void mbarrier_signalled(struct checker *checker, const struct mbarrier_event *event);
void mbarrier_overwritten(struct checker *checker, uint32_t chunk, uint16_t bytes);
struct watched_barrier *find_barrier(const struct checker *checker, uint32_t address);
struct waiter *find_waiter(const struct watched_barrier *barrier, unsigned warp);
void mbarriers_free(struct checker *checker);
void note_contributions(struct checker *checker, struct findings *findings, const struct phase *phase,
                        uint32_t number);
void report_overrun(struct checker *checker, struct watched_barrier *barrier,
                    const struct mbarrier_event *event, bool by_one_instruction);
void report_unsure_wait(struct checker *checker, struct watched_barrier *barrier, uint32_t target);
void report_lapped(struct checker *checker, const struct watched_barrier *barrier,
                   const struct waiter *waiter);
bool draft_stale_wait(struct checker *checker, const struct watched_barrier *barrier,
                      const struct waiter *waiter);
void explain_deadlock(struct checker *checker, struct findings *findings);

/* shared.c and races.c */
void shared_touch(struct checker *checker, uint32_t lanes, const struct span *span);
void shared_touch_box(struct checker *checker, const struct box_row *row);
void shared_touch_plain_box(struct checker *checker, const struct plain_box *box);
void shared_complete(struct checker *checker);
void shared_signalled(struct checker *checker, const struct watched_barrier *barrier);
void shared_check(struct checker *checker, const struct viewer *viewer, uint32_t address,
                  const struct record *record);
bool is_ordered(const struct checker *checker, const struct viewer *viewer, const struct record *earlier,
                const struct record *later, enum channel channel);
void report_race(struct checker *checker, const struct viewer *viewer, const char *where,
                 const struct history *history, const struct record *earlier, const struct record *later);
void check_proxies(struct checker *checker, const struct viewer *viewer, uint32_t address,
                   const struct record *earlier, const struct record *later);

/* origins.c */
/* The chunk has an origin of its own from then on. */
struct origin *chunk_origin(const struct checker *checker, uint32_t address);
void origins_overwritten(struct checker *checker, uint32_t address, uint16_t bytes);
void origins_copied(struct checker *checker, uint32_t lanes, const struct span *span);
void origins_stored(struct checker *checker, unsigned index, const struct register_shadow *shadow);
void origins_box_loaded(struct checker *checker, const struct box_row *row);
void origins_plain_box_loaded(struct checker *checker, const struct plain_box *box);
void origins_box_stored(struct checker *checker, const struct box_row *row);
void report_off_period(struct checker *checker, uint32_t address, const struct place *copy,
                       const struct place *access, unsigned swizzle_bytes);

/* tmem.c */
void tmem_touch(struct checker *checker, const struct tmem_span *span);
void tmem_operation(struct checker *checker);
void tmem_freed(struct checker *checker);
struct tmem_column *tmem_columns(struct checker *checker, unsigned rank, unsigned quarter);

/* global.c and tensor_maps.c */
void global_touch(struct checker *checker, uint32_t lanes, const struct span *span);
void global_touch_plain_box(struct checker *checker, const struct plain_box *box);
void maps_operation(struct checker *checker);
void maps_written(struct checker *checker, uint32_t lanes, const struct span *span);
void maps_signalled(struct checker *checker, const struct watched_barrier *barrier);

/* lifetime.c and register_budget.c */
void visit_peer(struct checker *checker, unsigned rank, bool at_mbarrier);
void check_peer_started(struct checker *checker);
void warp_exiting(struct checker *checker);
void set_register_limit(struct checker *checker);
void check_register_budget(struct checker *checker, const struct cta *cta);

/* registers.c */
struct register_shadow *shadow_of(struct checker *checker, struct watched_warp *warp, const struct row *row);
const struct register_shadow *peek_shadow(const struct watched_warp *warp, const struct row *row);
void shadow_changed(struct watched_warp *warp, const struct register_shadow *shadow);
void claim_registers(struct checker *checker); /* for the wgmma under way */
void registers_settle(struct checker *checker);
void registers_issue(struct checker *checker);
void registers_complete(struct checker *checker);
void registers_compute(struct checker *checker, const struct computation *computation);

/* warp_mma.c */
struct warp_mma_poison warp_mma_poison(struct checker *checker);

/* poison.c */
taint_id new_taint(struct checker *checker, enum taint_source source, uint64_t address,
                   const struct place *carried_at);
taint_id used_taint(struct checker *checker, taint_id id, const struct place *place); /* by arithmetic */
taint_id shared_taint(struct checker *checker, uint32_t address, uint16_t bytes);
taint_id tmem_taint(struct checker *checker, unsigned quarter, const struct tmem_column *column,
                    unsigned index, uint32_t lanes);
void poison_register(struct checker *checker, struct watched_warp *warp, const struct row *row,
                     uint32_t lanes, taint_id taint);
void poison_in_tmem(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns);
void poison_complete(struct checker *checker);
void poison_reaches_output(struct checker *checker, taint_id id, uint64_t address);
