/* What observers see of a warp's registers. Most instructions are no operations and touch no register that
 * anyone cares about, so only those that touch a watched one are shown. */
#pragma once

#include "machine/op.h"

enum watch {
    WATCH_SHARED_LOAD = 1, /* it has the result of such a load, which nothing has used yet */
    WATCH_TMEM_LOAD = 2,
    WATCH_OBSERVER = 4, /* set and cleared by observers */
};

/* The first words of a thread's local memory count as registers, since arguments and spills pass through
 * them. */
enum { LOCAL_ROWS = 1024 };

/* Rows count from those of local memory. All zero if the cluster has no observers. */
struct register_file {
    const struct row *rows;
    uint32_t count;
    uint8_t *watched;       /* for each row */
    uint32_t *load_numbers; /* likewise */
    uint32_t loads[2], used_loads[2];
};

/* What each result of an ordinary instruction depends on. */
enum dependence {
    DEPENDS_ON_NONE,    /* it comes from memory, or from elsewhere */
    DEPENDS_ON_POISON,  /* no instruction: the register is read before anything writes it */
    DEPENDS_ON_ALL,     /* arithmetic */
    DEPENDS_ON_PARTS,   /* each bit comes from one source or another, or is masked by one */
    DEPENDS_ON_PACKED,  /* the same, by a mov */
    DEPENDS_ON_ITS_OWN, /* a mov: result i is source i */
    DEPENDS_ON_PICKED,  /* selp */
    DEPENDS_ON_A_LANE,  /* shfl */
    DEPENDS_ON_LANES,   /* redux */
};

#define NO_ROW UINT32_MAX /* a source that is a constant */

struct register_uses {
    enum dependence dependence;
    unsigned sources, results;
    const uint32_t *rows; /* the sources, then the results; counted from the computation's first row */
};

/* An ordinary instruction, before it executes. */
struct computation {
    const struct place *place;
    uint32_t lanes;
    uint32_t first_row;
    const struct register_uses *uses;
    uint32_t picks_first;     /* selp: the lanes that get its first source */
    uint8_t from[WARP_LANES]; /* shfl: the lane that each reads */
};

static inline uint32_t computation_row(const struct computation *computation, unsigned index)
{
    uint32_t row = computation->uses->rows[index];
    return row == NO_ROW ? NO_ROW : computation->first_row + row;
}

static inline bool is_move(const struct register_uses *uses)
{
    return uses->dependence == DEPENDS_ON_ITS_OWN || uses->dependence == DEPENDS_ON_PACKED;
}

/* NO_ROW if it is not one of the warp's registers. */
static inline uint32_t register_index(const struct register_file *file, const struct row *row)
{
    uintptr_t index = ((uintptr_t)row - (uintptr_t)file->rows) / sizeof *row;
    return file->count && index < file->count - LOCAL_ROWS ? LOCAL_ROWS + (uint32_t)index : NO_ROW;
}

/* The registers that an operation takes data from, or puts it in; entries may be NULL. The accumulator of a
 * wgmma is in neither. */
struct row_list {
    const struct row *const *rows;
    unsigned count;
};

struct row_list op_values(const struct op *op);
struct row_list op_results(const struct op *op);

struct warp;

/* Says where the registers are, at the start and whenever they move or grow. False when out of memory. */
bool warp_show_registers(struct warp *warp, const struct row *rows, uint32_t count);

/* For an instruction that has a watched register. */
void machine_compute(struct warp *warp, const struct computation *computation);

/* The same for one result and at most one source, which may be NO_ROW. */
void machine_assign(struct warp *warp, const struct place *place, uint32_t lanes, enum dependence dependence,
                    uint32_t to, uint32_t from);
