/* What verify prints on standard output: a line for each trial as it ends, and a summary. */
#pragma once

#include "verify/tiles/trial.h"

struct table {
    const struct plan *plan;
    const struct suite *suite;
    const struct catalogue *catalogue;
    bool has_gpu;

    int shape_width, kernel_width;
    bool colour, is_quiet, has_heading, has_schedules;
    size_t passed, failed, undecided;
    uint64_t tiles, all_tiles, elements;     /* of the trials that passed */
    const struct verify_case *first_trouble; /* or NULL */
};

void print_kernels(const struct plan *plan);

/* The table's first four members are set, and the rest are zero. */
void table_begin(struct table *table);
void table_add(struct table *table, const struct trial *trial);
void table_end(const struct table *table);
