/* A trace's statements as a person is shown them. */
#pragma once

#include "base/text.h"
#include "trace/trace.h"

/* Appends a line of a trace, with no indentation. A long one is cut. */
void put_trace_line(struct text *text, const char *line);

/* The same for a statement's line, less the source line that a recording ends it with. */
void put_step(struct text *text, const struct step *step);

/* Appends "warps 0-3", or in a cluster "CTA 1, warps 0-3". */
void put_warps(struct text *text, const struct trace *trace, uint32_t ctas, uint32_t warps);

/* Appends "line 24 (pass 2 of 8), from gemm.cu:88". */
void put_step_place(struct text *text, const struct trace *trace, const struct step *step);
