/* The operands of an operation as lines of "label<TAB>value", in terms that do not depend on how the trace
 * spelt them or on where its global buffers are. */
#pragma once

#include "trace/replay.h"

/* Global buffers get the names of their counterparts in `namesake`, which may be the replay's own trace. */
void put_facts(struct text *text, const struct replay *replay, const struct trace *namesake,
               const struct op *op);
