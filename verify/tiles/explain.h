/* What went wrong in a trial, as findings. */
#pragma once

#include "verify/tiles/trial.h"

void explain_trial(const struct trial *trial, struct findings *findings);
