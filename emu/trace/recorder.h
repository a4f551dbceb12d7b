/* What the parts of the recorder share. */
#pragma once

#include "base/map.h"
#include "trace/bind.h"
#include "trace/record.h"

/* Registers, as the recording names them. Each warp has its own rows behind a name. */
struct recorded_array {
    char name[24];
    enum type type;
    unsigned count;
};

struct held_array {
    size_t array;
    const struct row *rows[MAX_LIST_ROWS]; /* the run's; they identify it, and are not read later */
    uint32_t (*values)[WARP_LANES];        /* what the replay will hold */
    uint64_t unchecked_group;              /* 1 + the wgmma group that wrote it since its last expect */
};

struct recorded_warp {
    VEC(struct held_array) arrays;
    uint64_t wgmma_groups;
    size_t blocked_line; /* 1 + the line at which it is blocked; or 0 */
};

/* What a statement does that another warp's can notice. */
enum effect {
    EFFECT_READS = 1 << 0,
    EFFECT_WRITES = 1 << 1,
    EFFECT_WAITS = 1 << 2,
    EFFECT_SIGNALS = 1 << 3,
    EFFECT_GATHERS = 1 << 4, /* it counts towards a named barrier */
    EFFECT_ANY = 1 << 5,
    LISTS_VALUES = 1 << 6, /* no effect, but its data is for one warp */
};

struct line {
    const char *text;
    const struct place *place;
    unsigned cta;
    uint32_t warps; /* none if it has moved */
    unsigned effects;
    uint32_t mbarrier; /* the offset that it waits on or signals */
};

/* A stretch of global memory, as the replay will hold it. */
enum { PAGE_BYTES = 256 };

struct page {
    uint64_t address;
    bool is_known[PAGE_BYTES];   /* it has been read or written */
    bool is_initial[PAGE_BYTES]; /* it was read first, so the recording must provide it */
    uint8_t initial[PAGE_BYTES], current[PAGE_BYTES];
};

struct recorded_map {
    uint64_t address;
    uint8_t bytes[TENSOR_MAP_BYTES];
};

struct extent_written {
    uint64_t address, size;
};

/* Findings use the name that a region has; statements use a shorter one if that is mangled. NULL for a region
 * that a trace could not declare. */
struct region_names {
    const char *declared, *used;
};

struct recorder {
    struct observer observer;
    struct cluster *cluster;
    struct arena arena;
    size_t most_lines; /* 0 for no limit */
    bool out_of_memory, gave_up;
    struct text heading, shared_data;
    struct region_names *regions;
    VEC(const char *) files;
    VEC(const struct place *) signallers; /* the instructions that have signalled an mbarrier, or waited */
    bool has_setmaxnreg;
    bool uses_staging[2]; /* the arrays of 32 and of 64 bits */

    VEC(struct line) lines;
    struct line pending;        /* issued, but not yet complete; no text if there is none */
    const struct warp *polling; /* whose wait `poll` is pending */
    struct op poll;
    const tcemu_finding *stop; /* what ended the run, if no statement did */
    struct recorded_warp *warps;
    VEC(struct recorded_array) arrays;
    unsigned register_count;
    enum type tmem_type; /* of the latest tcgen05.mma's D; a guess at what tcgen05.ld loads */

    VEC(tcemu_allocation) allocations;
    VEC(struct recorded_map) maps;
    struct map page_at;
    VEC(struct page *) pages;
    VEC(struct extent_written) written; /* by the pending operation */
};

static inline struct recorded_warp *recorded_warp(const struct recorder *recorder, const struct warp *warp)
{
    return &recorder->warps[warp->cta->rank * warp->cta->warp_count + warp->index];
}

/* record.c: takes the text, and adds it as a statement of the warp's that goes before its pending one. */
void record_line(struct recorder *recorder, const struct warp *warp, struct text *text, unsigned effects);

/* record_file.c */
void put_recording(struct recorder *recorder, struct text *text, const struct findings *found,
                   const struct run_options *options);

/* record_staging.c: adds the loads that a store's values came from. Returns the mask of the values that are
 * then in the staging array of their type. */
unsigned record_staging(struct recorder *recorder, const struct warp *warp, const struct op *op);
const char *staging_array(enum type type);
void put_staging_declarations(const struct recorder *recorder, struct text *text);

/* record_names.c */
bool name_regions(struct recorder *recorder);
size_t record_allocation(struct recorder *recorder, uint64_t address);
/* From 1; 0 if no tensor map is declared there. */
size_t map_number(const struct recorder *recorder, uint64_t address);
void put_address(struct recorder *recorder, struct text *text, const struct warp *warp, enum space space,
                 uint64_t address);
void put_in_allocation(struct recorder *recorder, struct text *text, uint64_t address);
void put_offset_in_cta(const struct recorder *recorder, struct text *text, uint32_t offset);

/* record_memory.c */
/* Appends hex(...), over several lines if it is long. */
void put_hex(struct text *text, const uint8_t *bytes, size_t size, const char *indent);
void record_shared_contents(struct recorder *recorder);
void record_tensor_map(struct recorder *recorder, uint64_t address);
void record_global_touch(struct recorder *recorder, const struct warp *warp, uint64_t address, uint64_t size,
                         enum access access);
void record_global_writes(struct recorder *recorder);
void put_memory_declarations(struct recorder *recorder, struct text *text);
void put_memory_contents(struct recorder *recorder, struct text *text);

/* record_fields.c: a descriptor or a TMEM address, by its fields. */
void put_fields(const struct recorder *recorder, struct text *text, const struct op *op, enum role role,
                uint64_t bits);

/* record_registers.c */
/* Whether the operand's registers get a name, which put_array appends after any `set` that they need. */
bool has_array(const struct operand *operand, const struct op *op);
void put_array(struct recorder *recorder, struct text *text, const struct warp *warp, const struct op *op,
               const struct operand *operand);
/* False, with nothing appended, unless a named register has the row's values in these lanes. */
bool put_named_register(const struct recorder *recorder, struct text *text, const struct warp *warp,
                        uint32_t lanes, const struct row *row, unsigned bits);
void record_results(struct recorder *recorder, const struct warp *warp, const struct op *op);

/* record_operands.c */
void put_statement(struct recorder *recorder, struct text *text, const struct warp *warp,
                   const struct op *op);
void put_lane_values(struct text *text, const uint64_t *values, uint32_t lanes, unsigned bits);
void put_lane_addresses(struct recorder *recorder, struct text *text, const struct warp *warp,
                        enum space space, const uint64_t *addresses, uint32_t lanes);
void put_guard(struct text *text, uint32_t lanes, uint32_t usual_lanes);
