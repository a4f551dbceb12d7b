/* Runs one block's cluster again, with some of the block's MMAs done wrongly on purpose. */
#pragma once

#include "verify/capture/rerun.h"
#include "verify/replay/k_steps.h"

enum change { CHANGE_NONE, CHANGE_OMIT, CHANGE_REPEAT, CHANGE_BORROW, CHANGE_KEEP_OPERANDS };
enum { BORROWS_A = 1, BORROWS_B = 2 };

/* One call of the arithmetic. A tcgen05.mma may make several. */
struct product {
    struct k_position position;
    const struct place *place;
    size_t a_bytes, b_bytes;
    const uint8_t *a, *b; /* once they have been kept */

    /* For the next run only. */
    enum change change;
    const struct product *lender;
    unsigned borrows;
};

struct issuer {
    unsigned rank, warp;
    bool is_warpgroup;
    VEC(struct product) products;
    size_t done; /* in this run */
};

/* It must not be moved. */
struct experiment {
    struct observer observer;
    struct multiplier multiplier;
    struct rerun *rerun;
    tcemu_dim block;
    bool is_alone; /* no other cluster runs */
    struct k_counter counter;
    VEC(struct issuer) issuers;
    bool is_listing, out_of_memory;
};

#define FOR_EACH_PRODUCT(issuer, product, experiment) \
    VEC_FOR_EACH (issuer, &(experiment)->issuers)     \
        VEC_FOR_EACH (product, &(issuer)->products)

/* The first run, which changes nothing and lists the products. Like the next, it returns whether the kernel
 * ended. */
bool experiment_begin(struct experiment *self, struct rerun *rerun, tcemu_dim block, bool is_alone);
bool experiment_run(struct experiment *self);
void experiment_end(struct experiment *self);
