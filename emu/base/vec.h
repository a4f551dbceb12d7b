/* Growable arrays. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `total` items. False when out of memory. */
#define VEC_RESERVE(vec, total)    \
    ((total) <= (vec)->capacity || \
     vec_reserve(&(vec)->items, &(vec)->capacity, (total), sizeof *(vec)->items))

/* Appends a value. False when out of memory. */
#define VEC_PUSH(vec, ...)                                 \
    (VEC_RESERVE(vec, (vec)->count + 1) && (vec)->items && \
     ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))

#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define VEC_FOR_EACH(item, vec) \
    for (__typeof__(&*(vec)->items) item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

bool vec_reserve(void *items_pointer, size_t *capacity, size_t total, size_t item_size);
