/* "Did you mean": the closest known word to a mistyped one. */
#pragma once

#include <stddef.h>

struct findings;

struct suggestion {
    const char *typed;
    size_t typed_length;
    const char *best; /* NULL while nothing is close */
    size_t best_length, best_distance;
};

struct suggestion suggestion_for(const char *typed, size_t length);

/* The candidate must outlive the suggestion. */
void suggestion_offer(struct suggestion *suggestion, const char *candidate, size_t length);

/* Makes the best candidate, if there is one, the help of the latest finding. */
void suggestion_help(const struct suggestion *suggestion, struct findings *findings);
