/* What verify prints on standard output: a line for each trial as it ends, and a summary. */
#pragma once

#include "verify/tiles/plan.h"

struct table {
    int shape_width, kernel_width;
    bool has_gpu, colour;
    size_t planned, passed, failed, undecided;
    uint64_t tiles, elements; /* of the trials that passed */
};

void print_kernels(const struct plan *plan);

struct table table_begin(const struct plan *plan, const struct catalogue *catalogue, bool has_gpu);
void table_add(struct table *table, const struct trial *trial);
void table_end(const struct table *table, const struct catalogue *catalogue);
