/* What a hearing found, for people and for programs. */
#pragma once

#include "verify/capture/cause.h"

/* One output of a launch. */
struct account {
    const struct hearing *hearing;
    const struct view *view;   /* NULL if the launch has no output */
    const struct cause *cause; /* of its first differing tile; NULL if that was not looked for */
    bool keeps_trace;
};

/* Such as "f32[256,256]"; a variable's has its name in front. */
void account_put_output(struct text *text, const struct account *self);

/* Such as "launch 3 of gemm, f32[256,256]". */
void account_put_name(struct text *text, const struct account *self);

/* Adds the mismatches as findings, and a note for what was compared within a bound. */
void account_report(const struct account *self, struct findings *findings);

/* An element of the report's "cases", less what only the caller knows. NULL when out of memory. */
json_t *account_json(const struct account *self);
