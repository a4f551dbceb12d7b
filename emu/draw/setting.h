/* The NAME=VALUE words of `tcemu layout`. */
#pragma once

#include "base/finding.h"

struct setting {
    const char *name;
    const char *const *words; /* its values, ending with NULL; or NULL for a number */
    uint64_t least, most, unit;
    bool is_pair;
};

struct setting_value {
    bool is_given;
    uint64_t number, second; /* a word gives its index */
};

/* `settings` ends with a zeroed row, and `values` has one for each of the others. */
tcemu_status setting_read(const struct setting *settings, struct setting_value *values, const char *word,
                          struct findings *findings);

static inline unsigned setting_or(struct setting_value value, unsigned otherwise)
{
    return value.is_given ? (unsigned)value.number : otherwise;
}
