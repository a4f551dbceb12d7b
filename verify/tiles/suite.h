/* The cases that verify runs. */
#pragma once

#include "verify/tiles/plan.h"

struct verify_case {
    const struct kernel *kernel;
    struct shape shape;
    const struct pattern *pattern;
    struct emulation emulation;
    size_t index; /* among those of all shards */
};

struct suite {
    VEC(struct verify_case) cases; /* of this shard; those that may share a problem are adjacent */
    size_t total;                  /* in all shards */
    uint64_t fingerprint;          /* the same for every shard of one sweep */
};

/* Free the suite even if this fails. */
tcemu_status suite_list(struct suite *suite, const struct plan *plan, const struct cli *cli);
void suite_free(struct suite *suite);

/* Such as "gemm_bf16_f32_128x128, 5x3x7, random, schedule 2". */
void case_put_name(struct text *text, const struct verify_case *which);

/* A command line that runs this case alone. */
void case_put_command(struct text *text, const struct verify_case *which, const struct cli *cli);
