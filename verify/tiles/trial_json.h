/* A trial as an element of the JSON report's "cases". docs/verify.md describes it. */
#pragma once

#include "verify/tiles/trial.h"

/* The trial gave the findings from `first_finding` on. NULL when out of memory. */
json_t *trial_json(const struct trial *trial, const struct cli *cli, size_t first_finding);
