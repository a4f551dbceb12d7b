/* The two ways to see a placement: by its elements, and by the bytes of shared memory. */
#pragma once

#include "draw/placement.h"

/* The part of a placement that is drawn. */
struct view {
    const struct placement *placement;
    struct element first, size;
    bool by_element;          /* a cell is one element, not a chunk */
    const struct view *other; /* of the same size, to be compared with; or NULL */
};

/* `offset` counts from the view's first element. */
bool view_agrees_at(const struct view *view, struct element offset);

static inline struct element view_element(const struct view *view, struct element offset)
{
    return element_plus(view->first, offset);
}

/* "m=3, k=8", and "0x4a0" or, within a byte, "0x4a0.4". */
const char *name_of_element(struct picture *picture, const struct placement *placement,
                            struct element element);
const char *name_of_bit(struct picture *picture, uint32_t bit);

/* Each cell is a piece of the matrix, labelled with its address. */
void add_address_grid(struct picture *picture, const struct view *view, const char *title, bool is_beside);

/* The same cells, labelled with the element that the other view has there. */
void add_result_grid(struct picture *picture, const struct view *view, const char *title);

/* Each cell is a chunk of memory, labelled with its first element. */
void add_memory_grid(struct picture *picture, const struct view *view, const char *title, bool is_beside);
