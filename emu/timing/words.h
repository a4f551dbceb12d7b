/* What the report and the timeline call things. */
#pragma once

#include <jansson.h>

#include "timing/action.h"

/* The instruction at which a warp waits. */
const char *wait_name(enum op_kind op, enum queue queue);

/* "gemm.cu:88": the line of the source, if that is known, and else of the PTX or the trace. */
json_t *place_name(const struct place *place);
