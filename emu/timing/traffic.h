/* What an access asks of the memory system. */
#pragma once

#include "machine/machine.h"

enum { LINE_BYTES = 128, SECTOR_BYTES = 32 };

/* Whole sectors. A request is for some of one line. */
struct traffic {
    uint32_t bytes, requests;
};

/* Some global memory that a launch works on. */
struct extent {
    uint64_t address, bytes;
    bool is_written;
};

/* The cycles for which a load, store, cp.async, ldmatrix or stmatrix holds the banks of shared memory. */
unsigned shared_wavefronts(const struct op *op);

/* Which sectors of each line an SM's L1 has. */
struct l1_line {
    uint64_t line;
    uint8_t sectors;
};

/* Of an access to global memory by each lane. With `lines`, what that cache lacks, and then has. */
struct traffic coalesce(const struct row *addresses, uint32_t lanes, struct l1_line *lines,
                        size_t line_count);

/* A TMA copy. Only what is inside the tensor is traffic, but every row of the box takes the engine's time. */
struct box_traffic {
    struct traffic inside;
    uint32_t rows; /* long ones count once for each line */
    uint64_t address;
    struct extent tensor;
};

struct box_traffic box_traffic(const struct cluster *cluster, const struct tensor_op *op);
