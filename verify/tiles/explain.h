/* What went wrong in a trial, as findings and as JSON. */
#pragma once

#include "verify/tiles/trial.h"

void explain_trial(const struct trial *trial, struct findings *findings);

/* An element of the report's "cases". NULL when out of memory. */
json_t *trial_json(const struct trial *trial);
