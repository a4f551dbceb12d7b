/* What a report comes to, in the words that all its forms share. */
#pragma once

#include "api/report.h"
#include "base/text.h"

enum outcome { OUTCOME_PASSED, OUTCOME_FAILED, OUTCOME_UNDECIDED, OUTCOME_SKIPPED, OUTCOMES };

/* "passed", "failed", "undecided" and "skipped". */
extern const char *const outcome_names[OUTCOMES];

/* Of a case, or of a whole report. With no status it has not passed. */
enum outcome outcome_of(const json_t *object);

/* The status of two runs together: a fault comes first, then bad input. */
int worse_status(int first, int second);

struct tally {
    size_t cases, with[OUTCOMES];
    size_t tiles, on_gpu; /* tiles of the cases that passed; cases that were compared with a GPU */
    size_t sampled;       /* cases with tiles that were left out */
};

struct tally tally_cases(const json_t *document);

/* Appends a line such as "FAILED: 3 of 4 cases passed, 1 failed.", and one on what ran on a GPU. */
void put_verdict(struct text *text, const json_t *document);
void put_gpu_coverage(struct text *text, const json_t *document);

/* The members of a case that list bad tiles. */
enum { WITNESS_PAIRS = 3 };
extern const struct witness_pair {
    const char *key, *title;
} witness_pairs[WITNESS_PAIRS];

/* Appends "GPU against emulator: 2 of 6 tiles differ". */
void put_tile_count(struct text *text, const json_t *which, const struct witness_pair *pair);

/* Appends why a case did not pass. `findings` are the report's. */
void put_trouble(struct text *text, const json_t *which, const struct findings *findings);

/* The index in `findings` of a case's nth finding; SIZE_MAX if the report has none such. */
size_t case_finding(const json_t *which, size_t n, const struct findings *findings);

static inline size_t case_finding_count(const json_t *which)
{
    return json_array_size(json_object_get(which, "findings"));
}

/* Appends a finding as a terminal shows it, escaped for XML or HTML. */
void put_finding_markup(struct text *text, const tcemu_finding *finding);
