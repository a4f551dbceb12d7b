/* Runs a few lines of PTX through the public API. */
#pragma once

#include <tcemu.h>

#include "base/text.h"
#include "tests/support/suite.h"

#define PTX_HEADER ".version 8.8\n.target sm_90a\n.address_size 64\n"

enum { OUT_WORDS = 1 << 16 };

/* The body sees: t (its thread), b (its block), i (its number in the grid), out (a zeroed global buffer), and
 * the spare registers p, q, x, y, z, u, v (64 bits) and r, which is stored to out[i] if the body runs off its
 * end. The body starts on line BODY_LINE if there are no declarations. */
struct program {
    const char *declarations, *body;
    unsigned threads, blocks, cluster; /* 32, 1 and none if 0 */
    size_t dynamic_shared;
    const char *option, *value;
    const char *target; /* sm_90a if NULL */
};

enum { BODY_LINE = 6 };

struct outcome {
    tcemu_status status;
    uint32_t out[OUT_WORDS];
    char findings[4096], printed[4096];
};

/* The outcome lasts until the next call. */
const struct outcome *run(struct program program);
const struct outcome *run_clean(struct program program);

/* The findings of loading a whole module, as text. */
const struct outcome *load(const char *ptx, size_t size);

#define assert_out(outcome, count, expression)                                                      \
    do {                                                                                            \
        const uint32_t *const words = (outcome)->out;                                               \
        for (uint32_t i = 0; i < (count); i++)                                                      \
            ck_assert_msg(words[i] == (uint32_t)(expression), "out[%u] is %u, not %u", i, words[i], \
                          (uint32_t)(expression));                                                  \
    } while (0)
