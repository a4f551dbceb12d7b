/* Which bytes of global memory a kernel has used, and how. A zeroed footprint is empty. */
#pragma once

#include "base/finding.h"
#include "base/map.h"

enum mark {
    MARK_WRITTEN,
    MARK_SIGNALLED, /* written by an atomic or another strong access */
    MARK_READ,
    MARKS
};

struct marking {
    enum mark mark;
    uint64_t start, end;
    const struct place *place;
};

struct footprint {
    struct map by_key;
    VEC(struct footprint_page *) pages;
    struct footprint_page *recent;
    VEC(struct marking) unfiled; /* the latest, which most clusters never have many of */
    bool failed;                 /* for want of memory */
};

/* `place` is not NULL, and must outlive the footprint. */
void footprint_mark(struct footprint *footprint, enum mark mark, uint64_t address, uint64_t size,
                    const struct place *place);

/* Of what has been moved into a footprint: if one of the bytes has the mark, the first instruction that gave
 * it to that byte or to one nearby. Else NULL. */
const struct place *footprint_find(const struct footprint *footprint, enum mark mark, uint64_t address,
                                   uint64_t size);

/* Leaves `from` empty. */
void footprint_move(struct footprint *to, struct footprint *from);
void footprint_free(struct footprint *footprint);
