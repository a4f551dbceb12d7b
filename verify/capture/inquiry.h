/* Goes through captures, one after another. */
#pragma once

#include "verify/capture/account.h"
#include "verify/capture/folder.h"

/* The first group of members is set, and the rest are zero. */
struct inquiry {
    struct cli *cli;
    enum type type;     /* of every output; TYPE_NONE to infer each */
    const char *folder; /* for a trace */
    bool keeps_folder;
    enum oracle_vote vote;
    /* If set, it is told of each output, or of a launch that has none, once its findings are there. */
    void (*on_account)(void *user, const struct account *account, size_t first_finding);
    void *user;

    bool has_looked_for_cause; /* which is costly, and done once */
};

/* Compares a launch, and reports what differs. */
tcemu_status inquiry_hear(struct inquiry *self, const struct capture *capture);
