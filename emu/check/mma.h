/* What the checks of MMAs share. tcgen05.cp counts as one with only an A. */
#pragma once

#include "check/checker.h"
#include "desc/idesc.h"

/* An operand in shared memory under one descriptor, which may be one that is only being tried. */
struct reading {
    struct shared_operand operand;
    struct matrix_layout layout;
    bool ignores_swizzle;   /* it has the swizzle's strides without its XOR */
    unsigned lines, chunks; /* the latter in each line */
};

/* How the chunks of a reading lie in global memory. */
struct pattern {
    enum {
        PATTERN_UNKNOWN,
        PATTERN_SCRAMBLED,
        PATTERN_SEPARABLE, /* an offset for each line, plus one for each place along a line */
        PATTERN_REGULAR,   /* and both go up in equal steps: a piece of a matrix */
    } kind;
    struct origin first;
    int64_t pitch;     /* from the first line to the second */
    bool has_unknowns; /* chunks of no known origin */
    bool has_holes;    /* chunks that are out of range, or that nothing has written */
};

enum { OPERAND_MAX_MN = MMA_MAX_N + 32 };

struct fetched {
    struct reading reading;
    struct pattern pattern;
    uint32_t addresses[OPERAND_MAX_BYTES / CHUNK_BYTES]; /* line by line */
    bool may_pass_tile;                                  /* it is not regular, or not all of it is known */
    bool has_poison;
    uint64_t poison[OPERAND_MAX_MN]; /* for each row or column, the bytes along K; only if it has any */
    taint_id taints[OPERAND_MAX_MN];
};

/* The MMA under way. A pair has two of each operand, by rank. */
struct mma_reading {
    bool is_open;
    struct fetched a[2], b[2];
    unsigned a_count, b_count;
    struct idesc idesc;
    uint32_t first_d; /* the first element of D, beforehand */
    /* For the quarter of TMEM that is next: the lanes and columns whose operands there are poison. */
    uint32_t poisoned_lanes, poisoned_columns[MMA_MAX_N / QUARTER_LANES];
    taint_id lane_taint, column_taint;
    bool has_tiny_a_scales;
};

/* The MMAs that have added to one accumulator since it last started afresh. */
enum { CHAINS_KEPT = 4, PAIRS_KEPT = 64 };
struct chains {
    struct chain {
        uintptr_t accumulator;
        uint32_t first_d;   /* after the latest */
        uint32_t a_in_tmem; /* of the latest */
        unsigned length;
        bool wanders; /* it is no plain sum along K */
        struct link {
            struct pattern first, latest;
            uint64_t descriptor, lowest;
            bool has_been_natural; /* each step went on to the next piece of K */
        } links[2];                /* A and B */
        uint64_t pairs[PAIRS_KEPT];
        double exact, magnitude; /* of the first element of D, and the sum of its terms' */
    } list[CHAINS_KEPT];
    unsigned next;
};

static inline bool is_b(const struct reading *reading)
{
    return reading->operand.name[0] == 'B';
}

struct reading reading_of(const struct checker *checker, struct shared_operand operand);

static inline uint32_t reading_address(const struct reading *reading, unsigned line, unsigned chunk)
{
    const struct matrix_layout *layout = &reading->layout;
    uint32_t offset = operand_offset(layout, reading->operand.transposed, line, chunk * CHUNK_BYTES);
    if (reading->ignores_swizzle)
        offset = matrix_swizzle(layout, offset);
    return shared_address(reading->operand.rank, offset);
}

static inline bool is_in_range(const struct checker *checker, uint32_t address)
{
    return owns_shared(checker->cluster->shape, shared_offset(address), CHUNK_BYTES);
}

/* A plain bulk copy says nothing about layout: its source is already arranged for the MMA. */
static inline bool tells_layout(const struct origin *origin)
{
    return origin->known == UINT16_MAX && origin->kind != OP_BULK_COPY;
}

/* NULL unless a copy or store that knew its source wrote all of the chunk. */
static inline const struct origin *origin_at(const struct checker *checker, uint32_t address)
{
    const struct origin *origin = is_in_range(checker, address) ? chunk_origin(checker, address) : NULL;
    return origin && tells_layout(origin) ? origin : NULL;
}

/* The elements that a chunk has. */
static inline unsigned chunk_elements(const struct shared_operand *operand)
{
    return CHUNK_BYTES / operand->element_bytes << (operand->type == TYPE_E2M1 && !operand->padded_bits);
}

/* mma.c */
void mma_issue(struct checker *checker);
void mma_fetch(struct checker *checker, const struct shared_operand *operand, const uint32_t *offsets,
               bool is_all_in_range);
void mma_complete(struct checker *checker);

/* mma_poison.c */
void find_poison(struct checker *checker, struct fetched *fetched);
void copy_poison(struct checker *checker, const struct tmem_span *span, unsigned index,
                 struct tmem_column *column);
void mma_touch_tmem(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns);
void poison_accumulator(struct checker *checker);

/* pattern.c. `addresses` are the reading's, all in range, or NULL. */
struct pattern find_pattern(const struct checker *checker, const struct reading *reading,
                            const uint32_t *addresses);

/* Whether a chunk lies past the end of the tile that TMA brought for the operand. DeepGEMM lets an MMA read
 * on into the next stage and drops those rows, so such a chunk is not in a race; it is poison. */
bool is_past_tile(const struct checker *checker, const struct fetched *fetched, unsigned index);

/* The descriptor with the fewest changes under which the operand is regular. With `flipped`, only in the
 * other major order. False if there is none. */
bool solve_layout(const struct checker *checker, const struct reading *reading, bool flipped,
                  struct reading *solved);

/* The same reading from the start address at which its first chunk is the one from `source`. */
bool solve_start(const struct checker *checker, const struct reading *reading, uint64_t source,
                 struct reading *solved);

/* layout.c and steps.c. `other` is NULL if that operand is not in shared memory. */
void check_layout(struct checker *checker, const struct fetched *fetched, const struct fetched *other);
void help_with_descriptor(struct checker *checker, const struct reading *given, const struct reading *solved);
void note_example(struct checker *checker, const struct reading *given, const struct reading *solved);
void note_origin(struct checker *checker, const struct reading *reading, const struct origin *origin);
void check_steps(struct checker *checker, struct chain *chain, const struct fetched *operands[2]);
void check_same_k(struct checker *checker, const struct fetched *operands[2]);
void extend_chain(struct chain *chain, const struct fetched *operands[2]);

/* layout_data.c: the drafted finding gets both layouts, for `tcemu layout` and the HTML report to draw. The
 * written one is that of a descriptor that would read the operand rightly, or of the box that brought it. */
void attach_layouts(struct checker *checker, const struct reading *given, const struct reading *solved);
void attach_box_layout(struct checker *checker, const struct reading *given, const struct origin *first);

/* scales.c and precision.c */
void scales_read(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns,
                 bool of_b);
void scales_overwritten(struct checker *checker, unsigned rank, unsigned quarter, unsigned column);
void check_precision(struct checker *checker, struct chain *chain, uint32_t result);
