/* The table on standard output, and the cases of the JSON report. */
#pragma once

#include "verify/capture/account.h"

/* The first two members are set, and the rest are zero. */
struct ledger {
    struct cli *cli;
    json_t *cases;

    const char *saved_path; /* of the capture that is being heard, if it will stay there */
    bool has_heading, has_sample;
    uint64_t passed, failed, undecided, skipped; /* launches */
    uint64_t tiles, bytes, inexact;
};

/* For inquiry.on_account. */
void ledger_add_account(void *ledger, const struct account *account, size_t first_finding);

void ledger_count_launch(struct ledger *self, tcemu_status status);
void ledger_sum_up(const struct ledger *self);
