/* A cubin's line table: that of DWARF 2, with an opcode of NVIDIA's for inlined code. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

struct line_row {
    uint32_t sequence; /* each function has one, whose addresses start afresh */
    uint64_t address;
    uint32_t file, line; /* from 1 */
    size_t caller;       /* the earlier row at which this one is inlined, from 1; else 0 */
};

struct line_file {
    const char *folder, *name;
};

/* A zeroed one is empty. Its names point into the section. */
struct line_table {
    VEC(struct line_row) rows;
    VEC(struct line_file) files;
    uint32_t sequence_count;
};

/* False if the section is absent, damaged or of another kind, or when out of memory. */
bool line_table_read(const char *section, size_t size, struct line_table *table);
void line_table_free(struct line_table *table);
