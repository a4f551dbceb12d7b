/* Which byte, register or cell of tensor memory holds each element of a matrix. */
#ifndef TCEMU_LAYOUT_H
#define TCEMU_LAYOUT_H

#include <tcemu/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tcemu_layout tcemu_layout;

/* `request` has the words of `tcemu layout`, such as "box=64,128 swizzle=128B type=bf16". With `by_element`,
 * its tables have a cell for each element, not for each 16-byte chunk. */
tcemu_status tcemu_create_layout(tcemu_context *context, const char *request, bool by_element,
                                 tcemu_layout **layout);

/* Takes NULL too. */
void tcemu_free_layout(tcemu_layout *layout);

typedef struct tcemu_layout_summary {
    bool differs;   /* "WRITTEN vs DESCRIPTOR" reads an element from where it was not written */
    unsigned mn, k; /* the elements in shared memory, after `vs` if there is one; 0 for an instruction */
    size_t tables;
} tcemu_layout_summary;

const tcemu_layout_summary *tcemu_get_layout_summary(const tcemu_layout *layout);

/* Where an element is in shared memory, in bits, since some are narrower than a byte. Returns UINT32_MAX for
 * one that the layout does not have. */
uint32_t tcemu_element_bit(const tcemu_layout *layout, unsigned mn, unsigned k);

/* The descriptor that reads a layout of TMA boxes from an element on. If none does, a finding says why. */
tcemu_status tcemu_derive_descriptor(tcemu_context *context, const tcemu_layout *layout, unsigned mn,
                                     unsigned k, uint64_t *descriptor);

/* The title and size of one of the picture's tables, and what a cell says. Both give NULL if there is no such
 * table or cell. */
const char *tcemu_get_layout_table(const tcemu_layout *layout, size_t table, unsigned *rows,
                                   unsigned *columns);
const char *tcemu_get_layout_cell(const tcemu_layout *layout, size_t table, unsigned row, unsigned column);

/* These return text for the caller to free(), or NULL when out of memory. A table is cut at `rows` rows and
 * `width` characters; 0 is no limit. */
char *tcemu_layout_text(const tcemu_layout *layout, unsigned rows, unsigned width, bool colour);
char *tcemu_layout_svg(const tcemu_layout *layout);

#ifdef __cplusplus
}
#endif

#endif
