/* Where the elements of an operand lie in shared memory, according to a descriptor or to TMA boxes. */
#pragma once

#include "desc/matrix.h"
#include "desc/tensor_map.h"
#include "draw/picture.h"

/* Also a count of each. */
struct element {
    unsigned mn, k;
};

struct placement {
    enum arch arch;
    enum type type;
    const char *axis;      /* what to call `mn`: "m", "n" or "mn" */
    struct element step;   /* what one instruction reads */
    struct element size;   /* all that it places: a step, or the boxes */
    struct element origin; /* its first element, which is not 0,0 if a descriptor starts within boxes */
    bool has_given_mn;     /* else a step has as much as there is to read */
    bool padded;           /* a chunk has 16 sub-byte elements, then padding */
    bool mn_major;

    bool skips_xor; /* it has the strides of the descriptor's swizzle without its XOR */
    uint64_t descriptor;

    unsigned boxes; /* side by side in the tensor and one after another from `start`; 0 for a descriptor */
    uint32_t start;
    const char *swizzle; /* its name */
    struct tensor_map map;
};

/* A line runs along K, or along M or N if that is the major order. */
static inline unsigned line_of(const struct placement *placement, struct element element)
{
    return placement->mn_major ? element.k : element.mn;
}

static inline unsigned along_line(const struct placement *placement, struct element element)
{
    return placement->mn_major ? element.mn : element.k;
}

static inline struct element element_in_line(const struct placement *placement, unsigned line, unsigned along)
{
    return placement->mn_major ? (struct element){along, line} : (struct element){line, along};
}

static inline struct element element_plus(struct element first, struct element offset)
{
    return (struct element){first.mn + offset.mn, first.k + offset.k};
}

static inline struct element element_minus(struct element element, struct element first)
{
    return (struct element){element.mn - first.mn, element.k - first.k};
}

static inline unsigned elements_in_chunk(const struct placement *placement)
{
    return placement->padded ? CHUNK_BYTES : 8 * CHUNK_BYTES / type_bits(placement->type);
}

static inline uint32_t box_bytes(const struct placement *placement)
{
    return box_row_pitch(&placement->map) * placement->map.box[1];
}

static inline bool placement_has(const struct placement *placement, struct element element)
{
    return element.mn - placement->origin.mn < placement->size.mn &&
           element.k - placement->origin.k < placement->size.k;
}

/* Addresses count bits, since some elements are narrower than a byte. */
uint32_t element_bit(const struct placement *placement, struct element element);

/* The first element that starts at an address. False if none does. */
bool element_at(const struct placement *placement, uint32_t bit, struct element *element);

/* The lines of one core matrix: 8, or 4 with 32-byte atoms. */
unsigned core_lines(const struct placement *placement);

/* Within boxes, a descriptor starts at a multiple of this along M or N. */
static inline unsigned descriptor_mn_unit(const struct placement *boxes)
{
    return boxes->mn_major ? elements_in_chunk(boxes) : core_lines(boxes);
}

/* placement_settings.c: reads one placement, or two with `vs` between them, and counts them. */
tcemu_status placements_read(struct placement placements[2], unsigned *count, char *const *words,
                             struct findings *findings);

/* derive.c: the descriptor that reads boxes from the element `first` on. False if there is none, and then
 * `problem` gets why. */
bool derive_descriptor(const struct placement *boxes, struct element first, struct placement *reading,
                       struct text *problem);

/* shared.c */
void draw_reading(struct picture *picture, const struct placement *reading, bool by_element);
void draw_boxes(struct picture *picture, const struct placement *boxes, bool by_element);

/* Returns whether every element is read from where it was written. */
bool draw_comparison(struct picture *picture, const struct placement *written, const struct placement *read,
                     bool by_element);
