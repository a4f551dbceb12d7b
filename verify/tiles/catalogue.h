/* The catalogue program, run on either side. */
#pragma once

#include <jansson.h>

#include "base/arch.h"
#include "base/text.h"
#include "cli/command.h"
#include "verify/tiles/attention_oracle.h"
#include "verify/tiles/operand.h"
#include "verify/tiles/result.h"

enum side { EMULATOR, GPU, SIDES };

/* A kernel with two outputs is in the catalogue once for each. */
struct kernel {
    char name[72];
    char variant[64]; /* what the program calls it */
    enum result result;
    enum arch arch;
    const struct element_type *input, *output;
    const struct element_type *scale; /* or NULL */
    bool takes_alpha;
    size_t tile_m, tile_n, tile_k, stages, cluster_m, cluster_n;
    bool a_by_columns, b_by_rows; /* then K runs down the operand in memory */
    struct summation summation;
};

struct catalogue {
    struct cli *cli;
    char *tcemu, *program;
    struct text gpu_script; /* for sh -c; empty to start the program directly */
    uint64_t gpu_seconds;
    VEC(struct kernel) kernels;

    char gpu[256]; /* its name, or why there is none */
    enum arch gpu_arch;
    bool objected; /* the latest run gave its output, but has a finding that fails it */
};

/* Reads the command's options and the list of kernels. Close the catalogue even if this fails. */
tcemu_status catalogue_open(struct catalogue *catalogue, struct cli *cli);
void catalogue_close(struct catalogue *catalogue);

/* Sets `gpu` and `gpu_arch`. Returns TCEMU_NO_GPU, without a finding, if there is none that the kernels run
 * on. */
tcemu_status catalogue_find_gpu(struct catalogue *catalogue);

/* Settings of the emulator that differ from case to case. Zero leaves one as the command line has it. */
struct emulation {
    uint64_t schedule;
    size_t sms;
};

struct run {
    enum side side;
    struct emulation emulation;
    const struct kernel *kernel;
    struct matrix *output; /* is replaced, padding included, by what the kernel left there */
};

tcemu_status catalogue_multiply(struct catalogue *catalogue, struct run run, struct shape shape, double alpha,
                                const struct operand_image *a, const struct operand_image *b);
tcemu_status catalogue_attend(struct catalogue *catalogue, struct run run, const struct attention *attention);

struct timing_case {
    const struct kernel *kernel;
    struct shape shape;
};

/* Times all cases in one process on the GPU. `lines` gets a line for each that ended, even if this fails. */
tcemu_status catalogue_time(struct catalogue *catalogue, const struct timing_case *cases, size_t count,
                            uint64_t rounds, struct text *lines);
