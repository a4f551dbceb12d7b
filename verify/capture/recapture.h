/* Puts a mismatch that was found elsewhere through the comparison of captures. */
#pragma once

#include "base/text.h"
#include "cli/command.h"
#include "num/real.h"

/* What exact arithmetic says of the two results, where the operation is known. */
enum oracle_vote { ORACLE_ABSTAINS, ORACLE_WITH_EMULATOR, ORACLE_WITH_GPU };

struct recapture {
    enum type type; /* of the output */
    enum oracle_vote vote;
    /* Runs the program again, as the arguments of `sh -c SCRIPT`. */
    tcemu_status (*run)(void *user, struct text script);
    void *user;
};

/* Adds the findings of the launches that differ, or else a note to the latest finding. */
void recapture(const struct recapture *request, struct cli *cli);
