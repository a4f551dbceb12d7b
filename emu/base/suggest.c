#include "base/suggest.h"

#include <ctype.h>

#include "base/finding.h"

enum { LONGEST_WORD = 63 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each cost one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                best = MIN(best, cost[i - 1][j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0U : 1U));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

struct suggestion suggestion_for(const char *typed, size_t length)
{
    size_t too_far = (length + 2) / 3 + 1;
    return (struct suggestion){.typed = typed, .typed_length = length, .best_distance = MIN(too_far, length)};
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate, size_t length)
{
    if (length > LONGEST_WORD || suggestion->typed_length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->typed, suggestion->typed_length, candidate, length);
    if (distance < suggestion->best_distance) {
        suggestion->best = candidate;
        suggestion->best_length = length;
        suggestion->best_distance = distance;
    }
}

void suggestion_help(const struct suggestion *suggestion, struct findings *findings)
{
    if (suggestion->best)
        report_help(findings, "did you mean `%.*s`?", (int)suggestion->best_length, suggestion->best);
}
