/* Where some values of a trace are kept, and how to tell a person about them. */
#pragma once

#include "trace/element.h"
#include "trace/trace.h"

/* Part of a buffer, or some registers of one warp, lane after lane. */
struct site {
    const struct trace *trace;
    unsigned cta;
    const struct buffer *buffer;
    uint64_t offset; /* in the buffer */
    const struct register_array *array;
    unsigned warp, first, count;
};

/* Of one element; a packed register has two. */
enum type site_type(const struct site *site);

/* Reports the first element in which `actual` differs from `wanted`, if one does. `wanted_by` is a phrase
 * such as "the trace expects". */
tcemu_status site_compare(const struct site *site, const uint8_t *actual, const uint8_t *wanted,
                          uint64_t size, const char *wanted_by, struct findings *findings,
                          const struct place *place);

/* The same for the `size` bytes of an expect line's data that start at `offset`. */
tcemu_status site_check(const struct site *site, const uint8_t *actual, const struct step *step,
                        uint64_t offset, uint64_t size, struct findings *findings);
