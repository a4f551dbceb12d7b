/* What can be told of a differing tile from its values alone. */
#pragma once

#include "verify/compare/difference.h"

struct tile_pattern {
    const char *id; /* for JSON; NULL if none fits */
    char words[96];
};

struct tile_pattern tile_pattern_of(const struct output *output, const struct differing_tile *tile);
